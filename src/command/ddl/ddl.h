/* DDL. Each statement runs here for `internal`, and is handed to lake.h for other catalogs. */
#pragma once

#include "command/command.h"
#include "command/names.h"

MUST_USE bool command_create_database(Command *command, Error *error);
MUST_USE bool command_drop_database(Command *command, Error *error);
MUST_USE bool command_create_table(Command *command, Error *error);
MUST_USE bool command_alter_table(Command *command, Error *error);
MUST_USE bool command_create_view(Command *command, Error *error);
/* DROP TABLE and DROP VIEW. */
MUST_USE bool command_drop_tables(Command *command, Error *error);
MUST_USE bool command_rename_tables(Command *command, Error *error);
MUST_USE bool command_truncate(Command *command, Error *error);
