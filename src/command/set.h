/* SET. */
#pragma once

#include "command/command.h"

MUST_USE bool command_set(Command *command, Error *error);
