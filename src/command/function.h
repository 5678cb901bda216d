/* CREATE FUNCTION, DROP FUNCTION and SHOW FUNCTIONS. */
#pragma once

#include "command/command.h"

MUST_USE bool command_create_function(Command *command, Error *error);
MUST_USE bool command_drop_function(Command *command, Error *error);
MUST_USE bool command_show_functions(Command *command, Error *error);
