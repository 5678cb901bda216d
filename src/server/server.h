/* Listens for MySQL clients, and serves each on a thread of its own. */
#pragma once

#include "catalog/instance.h"

/* Serves on the instance's address until `stop`, a descriptor, becomes readable. It then cancels
 * running statements and returns once every connection has ended. It does the same, and fails with
 * ERROR_SHUTTING_DOWN, if DuckDB stops: the instance must then be opened anew. */
MUST_USE bool server_run(Instance *instance, int stop, Error *error);
