/* A column's attributes in MySQL's words, for SHOW and information_schema alike. */
#pragma once

#include "catalog/resolve.h"

/* A lake table's columns, as those of a local one without keys or defaults. A nested column is
 * `json` to drivers, so its comment tells its true type. */
LocalTable *describe_lake_columns(Arena *arena, const Fields *columns);

/* "CURRENT_TIMESTAMP", with the column's precision. */
const char *describe_now(Arena *arena, Type type);
/* Appends a constant default, and returns whether it needs quotes to be a literal. */
bool describe_constant(Buffer *text, const Session *session, const LocalColumn *column);
/* NULL for none. */
const char *describe_default(const Session *session, Arena *arena, const LocalColumn *column);
/* "PRI", "UNI", "MUL" or "". */
const char *describe_key(const LocalTable *table, const LocalColumn *column);
const char *describe_extra(Arena *arena, const LocalColumn *column);
/* NULL for a type that has none. */
const char *describe_collation(Type type);
/* Such as "select,insert". The name is a full one. */
const char *describe_privileges(const Session *session, Arena *arena, ObjectName name);
/* The characters of the longest value of an ENUM or SET. */
uint64_t describe_members_width(Type type);
