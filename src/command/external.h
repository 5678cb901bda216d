/* The statements that are particular to external tables of `internal`. */
#pragma once

#include "catalog/local/table.h"
#include "command/command.h"
#include "table/table.h"

MUST_USE bool command_create_external_table(Command *command, Error *error);

/* Whether the name, as of now, is an external table's. It takes no lock and checks no right. */
bool command_names_external_table(const Session *session, TableName name);
MUST_USE bool command_external_insert(Command *command, Error *error);
MUST_USE bool command_show_create_external_table(Command *command, const LocalTable *table,
                                                 Error *error);
/* Also of a catalog's table. */
MUST_USE bool command_show_odps_partitions(Command *command, const Table *table, Error *error);
