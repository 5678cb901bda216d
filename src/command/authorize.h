/* The privileges that each kind of statement needs. */
#pragma once

#include "command/command.h"

/* Checks what the statement's own text decides, before it runs. The tables that it reads are
 * checked as they are resolved, and locations as their paths are reached. */
MUST_USE bool command_authorize(const Command *command, Error *error);
