/* CREATE VIEW, ALTER VIEW and DROP VIEW, in whichever catalog the name is. */
#pragma once

#include "command/command.h"

bool command_create_any_view(Command *command, Error *error);
bool command_drop_any_views(Command *command, Error *error);
