/* SHOW SYNC STATUS and REPAIR SYNC. */
#pragma once

#include "command/command.h"

MUST_USE bool command_sync(Command *command, Error *error);
