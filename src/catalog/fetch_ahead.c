#include "catalog/fetch_ahead.h"

#include "base/parallel.h"
#include "table/iceberg/inspect.h"

enum {
    /* Well below a pool's default size, so that one statement leaves room for others. */
    CALLS_AT_ONCE = 6
};

typedef struct Fetching {
    Session *session;
    const FetchedTables *tables;
} Fetching;

static bool fetch_one(void *context, size_t index, Arena *arena, Error *error) {
    const Fetching *fetching = context;
    FetchedTable *table = fetching->tables->items[index];
    table->catalog =
        registry_find(fetching->session->instance->registry, arena, table->name.catalog, error);
    if (!table->catalog) {
        return false;
    }
    MetaCall call = {
        .store = table->catalog->metastore, .arena = arena, .cancel = &fetching->session->cancel};
    const char *name = iceberg_inspected_name(arena, table->name.table);
    if (!metastore_find_table(&call, table->name.database, name, &table->definition, error)) {
        table->failure = arena_copy(arena, error, sizeof *error);
    }
    return !table->failure;
}

void fetch_ahead(Session *session, Arena *arena, const FetchedTables *tables) {
    /* A failure is reported when its name is resolved, so that errors come in the query's order. */
    bool all_fetched =
        tables->count > 1 && parallel_for(arena, tables->count, CALLS_AT_ONCE, fetch_one,
                                          &(Fetching){session, tables}, &(Error){0});
    (void)all_fetched;
}

bool fetched_definition(const FetchedTable *table, MetaTable **definition, Error *error) {
    *definition = table->definition;
    if (table->failure) {
        *error = *table->failure;
    }
    return !table->failure;
}
