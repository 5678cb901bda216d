/* Stored functions: those of `internal` in a system table, and the others in their metastore.
 * A function's name is the `table` of an ObjectName, which is given in full. */
#pragma once

#include "catalog/resolve.h"

typedef struct StoredFunction {
    const char *catalog;
    const char *database;
    const char *name;
    const char *java_class; /* of a Hive Metastore's function, which has none of the rest */
    Fields parameters;
    Type result;
    const char *body;     /* for parse_expression, with parse_options_of(sql_mode) */
    const char *sql_mode; /* as it was at CREATE; it has HIVEQL if `hive` */
    bool hive;
    const char *comment;    /* or NULL */
    const char *definition; /* as it is stored */
} StoredFunction;

MUST_USE bool functions_prepare(DbConnection *connection, Error *error);

/* `*found` is NULL if it or its database is absent. One that is found takes EXECUTE. */
MUST_USE bool functions_find(Session *session, Arena *arena, ObjectName name,
                             const StoredFunction **found, Error *error);

typedef VECTOR(StoredFunction) StoredFunctions;

/* Those of a database that exists, in order of name. */
MUST_USE bool functions_list(Session *session, Arena *arena, ObjectName database,
                             StoredFunctions *list, Error *error);

/* What the session's CREATE FUNCTION statement of this text would store. */
const StoredFunction *functions_describe(Session *session, Arena *arena, ObjectName name,
                                         Slice statement, Error *error);
/* ERROR_FUNCTION_EXISTS, unless `replacing`. */
MUST_USE bool functions_create(Session *session, Arena *arena, const StoredFunction *function,
                               bool replacing, Error *error);
/* ERROR_UNKNOWN_FUNCTION. */
MUST_USE bool functions_drop(Session *session, Arena *arena, ObjectName name, Error *error);
