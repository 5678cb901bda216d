/* CREATE, ALTER and DROP CATALOG, SHOW CATALOGS, SHOW CREATE CATALOG and REFRESH. */
#pragma once

#include "base/buffer.h"
#include "command/command.h"

MUST_USE bool command_catalog(Command *command, Error *error);

/* IF EXISTS and IF NOT EXISTS turn their one error into a note. Returns whether it did. */
bool command_forgive(Command *command, bool asked, ErrorCode code, const Error *error);
/* As the session would read it back. */
void command_append_literal(const Command *command, Buffer *sql, const char *text);
/* " PROPERTIES (...)", with the secrets masked. */
void command_append_properties(const Command *command, Buffer *sql, const Properties *properties);
