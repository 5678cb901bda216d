/* SHOW CATALOG STATUS and SHOW DATABASE STATUS: each hop on the way to the data. */
#pragma once

#include "command/command.h"

MUST_USE bool command_diagnose(Command *command, Error *error);
