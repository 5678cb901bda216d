/* Listens for MySQL clients, and serves each on a thread of its own. */
#pragma once

#include "catalog/instance.h"

/* Serves on the instance's address until `stop`, a descriptor, becomes readable. It then cancels
 * running statements and returns once every connection has ended. It does the same, and fails with
 * ERROR_SHUTTING_DOWN, if DuckDB stops: the instance must then be opened anew. */
MUST_USE bool server_run(Instance *instance, int stop, Error *error);
/* The same, silently, on a listening Unix socket that does not block and stays the caller's. Its
 * clients count as coming from loopback. */
MUST_USE bool server_run_on(Instance *instance, int listener, int stop, Error *error);
