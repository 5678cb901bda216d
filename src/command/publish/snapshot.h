/* Brings an Iceberg table up to date with its local table. Private to command/publish/. */
#pragma once

#include "catalog/local/table.h"
#include "catalog/sync/publication.h"
#include "command/command.h"

/* The table of that name, which no DDL and no other publisher touches until the statement ends. */
const LocalTable *publish_lock_table(Command *command, const char *database, const char *name,
                                     Error *error);
/* Sets the publication's `published_at`, and stores nothing. `location` may be NULL. */
MUST_USE bool publish_snapshot(Command *command, const LocalTable *table, Publication *publication,
                               const char *location, Error *error);
