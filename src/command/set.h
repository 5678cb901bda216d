/* SET and ALTER SYSTEM SET. */
#pragma once

#include "command/command.h"

MUST_USE bool command_set(Command *command, Error *error);
MUST_USE bool command_alter_system(Command *command, Error *error);
