/* BACKUP TO. */
#pragma once

#include "command/command.h"

MUST_USE bool command_backup(Command *command, Error *error);
