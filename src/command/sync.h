/* SHOW SYNC STATUS and REPAIR SYNC. */
#pragma once

#include "command/command.h"

MUST_USE bool command_show_sync_status(Command *command, Error *error);
MUST_USE bool command_repair_sync(Command *command, Error *error);
