/* KILL and SHOW PROCESSLIST. */
#pragma once

#include "command/command.h"

MUST_USE bool command_kill(Command *command, Error *error);
MUST_USE bool command_show_processes(Command *command, Error *error);
