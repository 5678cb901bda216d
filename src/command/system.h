/* ALTER SYSTEM SET. */
#pragma once

#include "command/command.h"

MUST_USE bool command_set_parameters(Command *command, Error *error);
