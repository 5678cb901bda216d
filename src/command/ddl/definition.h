/* From a statement's columns, keys and options to a valid LocalTable. Private to command/ddl. */
#pragma once

#include "command/ddl/common.h"

/* The column has no id yet, and is not part of the table. */
MUST_USE bool definition_column(const Command *command, const LocalTable *table,
                                const ColumnDefinition *given, LocalColumn *column, Error *error);
/* Takes only the default from `given`; with none, the column has none. */
MUST_USE bool definition_default(const Command *command, const ColumnDefinition *given,
                                 LocalColumn *column, Error *error);
/* A column that holds the values of a query's. */
LocalColumn definition_column_of_result(const ResultColumn *result);
/* Gives the column its id. */
void definition_append(Arena *arena, LocalTable *table, LocalColumn column);

/* NULL if absent. */
LocalKey *definition_find_key(const LocalTable *table, const char *name);
MUST_USE bool definition_check_key_name(const LocalTable *table, const char *name, Error *error);
MUST_USE bool definition_add_key(Arena *arena, LocalTable *table, const KeyDefinition *given,
                                 Error *error);
MUST_USE bool definition_options(const Command *command, LocalTable *table,
                                 const TableOptions *options, Error *error);

/* Checks the table as a whole, and sets in its columns what follows from its keys. */
MUST_USE bool definition_finish(Arena *arena, LocalTable *table, Error *error);

/* DuckDB SQL for a new column's default in rows that exist already. `*sql` is NULL for NULL, and
 * for a column without a default. */
MUST_USE bool definition_default_sql(const Command *command, const LocalColumn *column,
                                     const char **sql, Error *error);
/* DuckDB SQL that fails as `error` says, once it is evaluated for some row. */
const char *definition_failing_sql(Arena *arena, Type type, const Error *error);
