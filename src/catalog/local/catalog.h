/* The databases, tables and views of `internal`. Definitions are kept in memory, so these calls
 * never read DuckDB. Any thread may call them; they return copies in the arena, and take no name
 * lock: statements go through catalog/resolve.h. */
#pragma once

#include "catalog/instance.h"
#include "catalog/local/table.h"

typedef struct LocalDatabase {
    int64_t id;
    const char *name;
    Collation collation; /* of tables that name none */
} LocalDatabase;

typedef struct LocalName {
    const char *name;
    bool view;
} LocalName;
typedef VECTOR(LocalName) LocalNames;

LocalCatalog *local_open(Instance *instance, DbConnection *connection, Error *error);
/* Takes NULL. */
void local_close(LocalCatalog *catalog);

/* NULL if absent. Temporary tables are not among these. */
LocalDatabase *local_find_database(LocalCatalog *catalog, Arena *arena, const char *name);
LocalTable *local_find_table(LocalCatalog *catalog, Arena *arena, const char *database,
                             const char *name);
LocalTable *local_find_table_by_id(LocalCatalog *catalog, Arena *arena, int64_t id);

/* In order of name. */
TextList local_list_databases(LocalCatalog *catalog, Arena *arena);
LocalNames local_list_tables(LocalCatalog *catalog, Arena *arena, const char *database);
