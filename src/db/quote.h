/* The only ways by which a name, a value or a type enters DuckDB's SQL. */
#pragma once

#include "algebra/value.h"

void sql_append_name(Buffer *sql, const char *name);
/* A VARCHAR, whatever it holds. Malformed UTF-8 becomes U+FFFD. */
void sql_append_string(Buffer *sql, Slice text);
void sql_append_type(Buffer *sql, Type type);
/* A constant that has exactly the DuckDB form of `type`, and needs no parentheses around it.
 * The value is NULL or of that type's kind. */
void sql_append_value(Buffer *sql, Value value, Type type);
