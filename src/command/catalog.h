/* CREATE, ALTER and DROP CATALOG, SHOW CATALOGS, SHOW CREATE CATALOG and REFRESH. */
#pragma once

#include "command/command.h"

MUST_USE bool command_catalog(Command *command, Error *error);
