/* Makes Tarn's own scalar functions callable from the SQL that it emits. */
#pragma once

#include "db/database.h"

/* Once, before any statement runs. */
MUST_USE bool engine_register_functions(DbDatabase *database, Error *error);
