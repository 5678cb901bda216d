/* CREATE, ALTER, DROP and SHOW of locations, and SHOW FILES. */
#pragma once

#include "command/command.h"

MUST_USE bool command_location(Command *command, Error *error);
