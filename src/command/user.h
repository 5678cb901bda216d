/* CREATE, ALTER and DROP USER, GRANT, REVOKE and SHOW GRANTS. */
#pragma once

#include "command/command.h"

MUST_USE bool command_user(Command *command, Error *error);

/* The dispatcher asks this before every statement. An account without all privileges may run
 * only statements that read; name resolution checks which tables. */
MUST_USE bool command_authorize(const Command *command, Error *error);
