#include "metastore/metastore.h"

#include "metastore/cache.h"

#include <stdlib.h>

bool metastore_check_writable(const Metastore *store, Error *error) {
    if (store->methods->how_to_write) {
        return fail(error, ERROR_NOT_SUPPORTED, "Catalog '%s' of TYPE %s is read-only: %s",
                    store->catalog, store->methods->type, store->methods->how_to_write);
    }
    return !store->read_only ||
           fail(error, ERROR_READ_ONLY, "Catalog '%s' is read-only: it has READ_ONLY = true",
                store->catalog);
}

static bool begin_read(MetaCall *call, bool implemented, const char *action, Error *error) {
    call->in_doubt = false;
    call->pending = false;
    call->timed_out = false;
    return implemented ||
           fail(error, ERROR_NOT_SUPPORTED,
                "This version of Tarn cannot %s in catalog '%s', which is of TYPE %s", action,
                call->store->catalog, call->store->methods->type);
}

static bool begin_change(MetaCall *call, bool implemented, const char *action, Error *error) {
    return begin_read(call, implemented, action, error) &&
           metastore_check_writable(call->store, error);
}

/* A failed change may have been applied too, or show that the cache is out of date. */
static bool end_change(MetaCall *call, bool succeeded) {
    meta_cache_clear(call->store->cache);
    return succeeded;
}

#define READ(method, action, ...)                                                                  \
    (begin_read(call, call->store->methods->method != NULL, action, error) &&                      \
     call->store->methods->method(call, __VA_ARGS__, error))

#define CHANGE(method, action, ...)                                                                \
    (begin_change(call, call->store->methods->method != NULL, action, error) &&                    \
     end_change(call, call->store->methods->method(call, __VA_ARGS__, error)))

static bool sort_names(TextList *names) {
    if (names->count > 1) {
        qsort(names->items, names->count, sizeof *names->items, text_pointer_compare);
    }
    return true;
}

bool metastore_list_databases(MetaCall *call, TextList *names, Error *error) {
    *names = (TextList){0};
    return READ(list_databases, "list databases", names) && sort_names(names);
}

bool metastore_find_database(MetaCall *call, const char *name, MetaDatabase **database,
                             Error *error) {
    *database = NULL;
    return READ(find_database, "describe a database", name, database);
}

bool metastore_create_database(MetaCall *call, const MetaDatabase *database, Error *error) {
    return CHANGE(create_database, "create a database", database);
}

bool metastore_drop_database(MetaCall *call, const char *name, bool delete_data, Error *error) {
    return CHANGE(drop_database, "drop a database", name, delete_data);
}

bool metastore_list_tables(MetaCall *call, const char *database, TextList *names, Error *error) {
    *names = (TextList){0};
    return READ(list_tables, "list tables", database, names) && sort_names(names);
}

bool metastore_find_table(MetaCall *call, const char *database, const char *name, MetaTable **table,
                          Error *error) {
    *table = NULL;
    return READ(find_table, "describe a table", database, name, table);
}

bool metastore_get_tables(MetaCall *call, const char *database, const TextList *names,
                          MetaTables *tables, Error *error) {
    *tables = (MetaTables){0};
    if (call->store->methods->get_tables) {
        return READ(get_tables, "describe tables", database, names, tables);
    }
    for (size_t i = 0; i < names->count; i++) {
        MetaTable *table = NULL;
        if (!metastore_find_table(call, database, names->items[i], &table, error)) {
            return false;
        }
        if (table) {
            vector_push(call->arena, tables, *table);
        }
    }
    return true;
}

bool metastore_create_table(MetaCall *call, const MetaTable *table, Error *error) {
    return CHANGE(create_table, "create a table", table);
}

bool metastore_alter_table(MetaCall *call, const MetaTable *table, Error *error) {
    return CHANGE(alter_table, "alter a table", table);
}

bool metastore_rename_table(MetaCall *call, const MetaTable *table, const char *new_database,
                            const char *new_name, Error *error) {
    return CHANGE(rename_table, "rename a table", table, new_database, new_name);
}

bool metastore_drop_table(MetaCall *call, const char *database, const char *name, bool delete_data,
                          Error *error) {
    return CHANGE(drop_table, "drop a table", database, name, delete_data);
}

bool metastore_list_partitions(MetaCall *call, const MetaTable *table, const TextList *wanted,
                               TextList *names, Error *error) {
    *names = (TextList){0};
    return READ(list_partitions, "list partitions", table, wanted, names) && sort_names(names);
}

bool metastore_get_partitions(MetaCall *call, const MetaTable *table, const TextList *names,
                              MetaPartitions *partitions, Error *error) {
    return READ(get_partitions, "describe partitions", table, names, partitions);
}

bool metastore_add_partitions(MetaCall *call, const MetaTable *table,
                              const MetaPartitions *partitions, bool if_not_exists, Error *error) {
    return partitions->count == 0 ||
           CHANGE(add_partitions, "add partitions", table, partitions, if_not_exists);
}

bool metastore_alter_partitions(MetaCall *call, const MetaTable *table,
                                const MetaPartitions *partitions, Error *error) {
    return partitions->count == 0 ||
           CHANGE(alter_partitions, "alter partitions", table, partitions);
}

bool metastore_drop_partition(MetaCall *call, const MetaTable *table, const TextList *values,
                              bool delete_data, Error *error) {
    return CHANGE(drop_partition, "drop a partition", table, values, delete_data);
}

bool metastore_get_statistics(MetaCall *call, const MetaTable *table, const TextList *partitions,
                              const TextList *columns, MetaStatistics *statistics, Error *error) {
    return !call->store->methods->get_statistics || columns->count == 0 ||
           READ(get_statistics, "give statistics", table, partitions, columns, statistics);
}

bool metastore_get_write_ids(MetaCall *call, const MetaTable *table, MetaWriteIds *ids,
                             Error *error) {
    *ids = (MetaWriteIds){.least_open = INT64_MAX};
    return READ(get_write_ids, "hold transactional tables", table, ids);
}

bool metastore_set_statistics(MetaCall *call, const MetaTable *table,
                              const MetaStatistics *statistics, Error *error) {
    return statistics->count == 0 ||
           CHANGE(set_statistics, "store column statistics", table, statistics);
}

bool metastore_list_functions(MetaCall *call, const char *database, TextList *names, Error *error) {
    *names = (TextList){0};
    return !call->store->methods->list_functions ||
           (READ(list_functions, "list functions", database, names) && sort_names(names));
}

bool metastore_find_function(MetaCall *call, const char *database, const char *name,
                             MetaFunction **function, Error *error) {
    *function = NULL;
    return !call->store->methods->find_function ||
           READ(find_function, "describe a function", database, name, function);
}

bool metastore_create_function(MetaCall *call, const MetaFunction *function, Error *error) {
    return CHANGE(create_function, "create a function", function);
}

bool metastore_drop_function(MetaCall *call, const char *database, const char *name, Error *error) {
    return CHANGE(drop_function, "drop a function", database, name);
}

bool metastore_takes_updates(const Metastore *store) {
    return store->methods->update_iceberg != NULL;
}

bool metastore_swap_table(MetaCall *call, const MetaTable *table, const char *base, Error *error) {
    return CHANGE(swap_table, "commit to an Iceberg table", table, base);
}

bool metastore_create_iceberg(MetaCall *call, const char *database, const char *name, Slice request,
                              Slice *metadata, Error *error) {
    return CHANGE(create_iceberg, "create an Iceberg table", database, name, request, metadata);
}

bool metastore_update_iceberg(MetaCall *call, const char *database, const char *name, Slice request,
                              Error *error) {
    return CHANGE(update_iceberg, "commit to an Iceberg table", database, name, request);
}
