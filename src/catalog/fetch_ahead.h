/* Fetches the definitions of a statement's lake tables side by side, so that a join waits for its
 * metastore once and not once for each table. It checks no right: resolving the name does. */
#pragma once

#include "catalog/registry.h"
#include "catalog/resolve.h"
#include "metastore/model.h"

struct FetchedTable {
    ObjectName name;        /* in full, in an external catalog */
    const Catalog *catalog; /* the one that was asked; NULL if none was */
    MetaTable *definition;  /* NULL if absent */
    const Error *failure;   /* or NULL */
};
typedef VECTOR(FetchedTable *) FetchedTables;

/* Fills in each table from its name. What it fetches lasts as long as the arena. */
void fetch_ahead(Session *session, Arena *arena, const FetchedTables *tables);
/* Gives what the metastore answered, or its failure. */
MUST_USE bool fetched_definition(const FetchedTable *table, MetaTable **definition, Error *error);
