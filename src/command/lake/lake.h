/* Statements whose object is in an external catalog. The dispatcher decides where a name points,
 * and calls these with the statement in `command`; each resolves the name again by itself.
 * None is part of a local transaction, and none triggers sync. */
#pragma once

#include "command/command.h"

MUST_USE bool command_lake_create_database(Command *command, Error *error);
MUST_USE bool command_lake_drop_database(Command *command, Error *error);

MUST_USE bool command_lake_create_table(Command *command, Error *error);
/* Drops one of a DROP TABLE's names. A missing table is ERROR_UNKNOWN_TABLE, which the caller
 * turns into a note under IF EXISTS. */
MUST_USE bool command_lake_drop_table(Command *command, const char *catalog, const char *database,
                                      const char *table, Error *error);
MUST_USE bool command_lake_alter_table(Command *command, Error *error);
MUST_USE bool command_lake_rename_table(Command *command, Error *error);
/* Of any catalog. */
MUST_USE bool command_analyze_tables(Command *command, Error *error);
/* MSCK REPAIR TABLE. */
MUST_USE bool command_lake_repair_table(Command *command, Error *error);

MUST_USE bool command_lake_insert(Command *command, Error *error);
/* Only binds it. */
MUST_USE bool command_lake_check_insert(Command *command, Error *error);
MUST_USE bool command_lake_truncate(Command *command, Error *error);

/* These also take a remote table that is reached through the merged view. */
MUST_USE bool command_lake_show_create_table(Command *command, Error *error);
MUST_USE bool command_lake_describe(Command *command, Error *error);
MUST_USE bool command_lake_show_properties(Command *command, Error *error);
MUST_USE bool command_lake_show_partitions(Command *command, Error *error);
MUST_USE bool command_lake_show_table_statistics(Command *command, Error *error);
MUST_USE bool command_lake_show_column_statistics(Command *command, Error *error);
