/* LOCK TABLES and savepoints, as far as dumps and their restores use them. */
#pragma once

#include "command/command.h"

/* LOCK TABLES and UNLOCK TABLES. */
MUST_USE bool command_lock_tables(Command *command, Error *error);
/* SAVEPOINT, ROLLBACK TO and RELEASE. */
MUST_USE bool command_savepoint(Command *command, Error *error);
