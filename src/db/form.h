/* Each type's form in DuckDB. Private to db/. */
#pragma once

#include "algebra/type.h"

#include <duckdb.h>

typedef struct DbForm {
    duckdb_type id;
    const char *name;
} DbForm;

DbForm db_form(Type type);
