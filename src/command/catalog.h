/* Statements about external catalogs themselves. */
#pragma once

#include "command/command.h"

MUST_USE bool command_create_catalog(Command *command, Error *error);
MUST_USE bool command_alter_catalog(Command *command, Error *error);
MUST_USE bool command_drop_catalog(Command *command, Error *error);
MUST_USE bool command_show_catalogs(Command *command, Error *error);
MUST_USE bool command_show_create_catalog(Command *command, Error *error);
/* REFRESH CATALOG and REFRESH TABLE. */
MUST_USE bool command_refresh(Command *command, Error *error);
