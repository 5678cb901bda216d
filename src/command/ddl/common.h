/* Steps that the local DDL statements share. Private to command/ddl. */
#pragma once

#include "catalog/local/change.h"
#include "command/ddl/ddl.h"

/* `kind` is "table", "column" and so on, and `code` the error for a bad name of that kind. */
MUST_USE bool ddl_check_name(const char *name, const char *kind, ErrorCode code, Error *error);

/* Makes the name full. It must lie in `internal`: `statement` names what is refused otherwise. */
MUST_USE bool ddl_qualify(const Command *command, TableName given, const char *statement,
                          ObjectName *name, Error *error);
/* Keeps other DDL off the names until the statement ends. */
MUST_USE bool ddl_lock(const Command *command, const ObjectName *names, size_t count, Error *error);

/* The permanent table or view of a full name, or NULL. */
LocalTable *ddl_find(const Command *command, ObjectName name);
/* Locks and finds a table that must exist, a temporary one first. It refuses a view. */
LocalTable *ddl_open_table(const Command *command, ObjectName name, Error *error);
/* Checks a new table's or view's name, and finds its database. */
const LocalDatabase *ddl_database_for(const Command *command, ObjectName name, Error *error);
/* With its identity, and no columns. */
LocalTable *ddl_new_table(const Command *command, const LocalDatabase *database, const char *name);

/* Through sync, unless the change is to a view or a temporary table. */
MUST_USE bool ddl_apply(const Command *command, const LocalChange *change, Error *error);

/* Under IF [NOT] EXISTS, an error of that code becomes a note. Returns whether it did. */
bool ddl_excuse(const Command *command, bool allowed, ErrorCode code, const Error *error);
