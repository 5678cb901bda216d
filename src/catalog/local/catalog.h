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

/* Loads what the system schema holds. */
LocalCatalog *local_open(DbConnection *connection, Error *error);
/* Holds nothing, not even databases: for a session's temporary tables. */
LocalCatalog *local_create_empty(void);
/* Takes NULL. */
void local_close(LocalCatalog *catalog);

/* NULL if absent. */
LocalDatabase *local_find_database(LocalCatalog *catalog, Arena *arena, const char *name);
LocalTable *local_find_table(LocalCatalog *catalog, Arena *arena, const char *database,
                             const char *name);
LocalTable *local_find_table_by_id(LocalCatalog *catalog, Arena *arena, int64_t id);

/* In order of name. */
TextList local_list_databases(LocalCatalog *catalog, Arena *arena);
LocalNames local_list_tables(LocalCatalog *catalog, Arena *arena, const char *database);
/* Every table and view, in no order. */
typedef VECTOR(LocalTable *) LocalTables;
LocalTables local_all_tables(LocalCatalog *catalog, Arena *arena);

/* Rises whenever a DuckDB table is made or altered: compare it with a table's. */
uint64_t local_epoch(LocalCatalog *catalog);
