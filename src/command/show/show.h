/* SHOW and DESC. */
#pragma once

#include "command/command.h"

/* Whichever file makes the rows, LIKE (on the first column) and WHERE are applied here. */
MUST_USE bool command_show(Command *command, Error *error);
