/* The embedded store's databases and tables. */
#include "metastore/embedded/records.h"
#include "metastore/failure.h"
#include "metastore/hive_type.h"

#include <string.h>

/* Every store has it, at the warehouse itself, so it has no record. */
#define DEFAULT_DATABASE "default"

bool embedded_check_name(const char *name, ErrorCode code, Error *error) {
    return hive_name_is_valid(name) ||
           fail(error, code,
                "Incorrect name '%s': a metastore takes up to 128 ASCII letters, digits and "
                "underscores",
                name);
}

static bool read_database(Records *records, const char *name, MetaDatabase **database,
                          Error *error) {
    if (name_equals(name, DEFAULT_DATABASE)) {
        *database = arena_new(records->arena, MetaDatabase);
        **database = (MetaDatabase){
            .name = DEFAULT_DATABASE,
            .location = arena_text(records->arena, records->options->warehouse),
        };
        return true;
    }
    TextList names = records_only_name(records->arena, name);
    RecordList found = {0};
    if (!records_get(records, (RecordParent){0}, &names, &found, error)) {
        return false;
    }
    *database = NULL;
    return found.count == 0 ||
           (*database = meta_read_database(records->arena, found.items[0].definition, error));
}

MetaDatabase *embedded_require_database(Records *records, const char *name, Error *error) {
    MetaDatabase *database = NULL;
    if (read_database(records, name, &database, error) && !database) {
        meta_refuse_database(records->call, ERROR_UNKNOWN_DATABASE, name, error);
    }
    return database;
}

static bool list_databases(MetaCall *call, TextList *names, Error *error) {
    Records records;
    vector_push(call->arena, names, DEFAULT_DATABASE);
    bool done = records_begin(call, false, &records, error) &&
                records_names(&records, (RecordParent){0}, names, error);
    return records_end(&records, done, error);
}

static bool find_database(MetaCall *call, const char *name, MetaDatabase **database, Error *error) {
    Records records;
    bool done = records_begin(call, false, &records, error) &&
                read_database(&records, name, database, error);
    return records_end(&records, done, error);
}

static bool add_database(Records *records, MetaDatabase database, Error *error) {
    Arena *arena = records->arena;
    MetaDatabase *existing = NULL;
    if (!embedded_check_name(database.name, ERROR_BAD_DATABASE_NAME, error) ||
        !read_database(records, database.name, &existing, error)) {
        return false;
    }
    if (existing) {
        return meta_refuse_database(records->call, ERROR_DATABASE_EXISTS, database.name, error);
    }
    database.name = hive_name_fold(arena, database.name);
    if (!database.location) {
        database.location = path_join(arena, records->options->warehouse,
                                      arena_printf(arena, "%s.db", database.name));
    }
    if (!embedded_make_location(records, &database.location, error)) {
        return false;
    }
    Buffer *definition = buffer_create(arena);
    meta_write_database(definition, &database, NULL);
    return records_insert_one(records, (RecordParent){0}, database.name, definition, error);
}

static bool create_database(MetaCall *call, const MetaDatabase *database, Error *error) {
    Records records;
    bool done =
        records_begin(call, true, &records, error) && add_database(&records, *database, error);
    return records_end(&records, done, error);
}

static bool remove_database(Records *records, const MetaDatabase *database, Error *error) {
    if (strcmp(database->name, DEFAULT_DATABASE) == 0) {
        return fail(error, ERROR_METASTORE, "Can't drop database 'default' of catalog '%s'",
                    records->call->store->catalog);
    }
    TextList tables = {0};
    if (!records_names(records, (RecordParent){.database = database->name}, &tables, error)) {
        return false;
    }
    if (tables.count > 0) {
        return meta_refuse_database(records->call, ERROR_DATABASE_NOT_EMPTY, database->name, error);
    }
    TextList names = records_only_name(records->arena, database->name);
    return records_delete(records, embedded_functions_of(database->name), NULL, error) &&
           records_delete(records, (RecordParent){0}, &names, error);
}

static bool drop_database(MetaCall *call, const char *name, bool delete_data, Error *error) {
    Records records;
    const MetaDatabase *database = records_begin(call, true, &records, error)
                                       ? embedded_require_database(&records, name, error)
                                       : NULL;
    bool done =
        records_end(&records, database && remove_database(&records, database, error), error);
    /* Unlike Hive, keep a folder that still holds something, such as an external table's files. */
    StorageEntries entries = {0};
    if (done && database && delete_data &&
        storage_list(records.access, call->arena, database->location, &entries, NULL,
                     &(Error){0}) &&
        entries.count == 0) {
        embedded_delete_files(&records, database->location);
    }
    return done;
}

static bool list_tables(MetaCall *call, const char *database, TextList *names, Error *error) {
    Records records;
    bool done = records_begin(call, false, &records, error) &&
                embedded_require_database(&records, database, error) &&
                records_names(&records, (RecordParent){.database = database}, names, error);
    return records_end(&records, done, error);
}

static bool read_tables(Records *records, const char *database, const TextList *names,
                        MetaTables *tables, Error *error) {
    RecordList found = {0};
    /* An empty name would be taken for no parent at all. */
    if (*database &&
        !records_get(records, (RecordParent){.database = database}, names, &found, error)) {
        return false;
    }
    for (size_t i = 0; i < found.count; i++) {
        const MetaTable *table = meta_read_table(records->arena, found.items[i].definition, error);
        if (!table) {
            return false;
        }
        vector_push(records->arena, tables, *table);
    }
    return true;
}

static bool read_table(Records *records, const char *database, const char *name, MetaTable **table,
                       Error *error) {
    TextList names = records_only_name(records->arena, name);
    MetaTables tables = {0};
    bool done = read_tables(records, database, &names, &tables, error);
    *table = tables.items;
    return done;
}

MetaTable *embedded_require_table(Records *records, const char *database, const char *name,
                                  Error *error) {
    MetaTable *table = NULL;
    if (read_table(records, database, name, &table, error) && !table) {
        meta_refuse_table(records->call, ERROR_NO_SUCH_TABLE, database, name, error);
    }
    return table;
}

static bool find_table(MetaCall *call, const char *database, const char *name, MetaTable **table,
                       Error *error) {
    Records records;
    bool done = records_begin(call, false, &records, error) &&
                read_table(&records, database, name, table, error);
    return records_end(&records, done, error);
}

static bool get_tables(MetaCall *call, const char *database, const TextList *names,
                       MetaTables *tables, Error *error) {
    Records records;
    bool done = records_begin(call, false, &records, error) &&
                read_tables(&records, database, names, tables, error);
    return records_end(&records, done, error);
}

static bool parameter_is_true(const MetaTable *table, const char *key) {
    const char *value = properties_get(&table->parameters, key);
    return value && name_equals(value, "true");
}

bool embedded_owns_files(const MetaTable *table) {
    return strcmp(table->kind, META_MANAGED_TABLE) == 0 ||
           parameter_is_true(table, "external.table.purge");
}

static MetaColumns fold_columns(Arena *arena, const MetaColumns *columns) {
    MetaColumns folded = {0};
    for (size_t i = 0; i < columns->count; i++) {
        vector_push(arena, &folded, columns->items[i]);
        folded.items[i].name = hive_name_fold(arena, columns->items[i].name);
    }
    return folded;
}

static bool write_table(Records *records, MetaTable table, Error *error) {
    Arena *arena = records->arena;
    table.database = hive_name_fold(arena, table.database);
    table.name = hive_name_fold(arena, table.name);
    table.storage.columns = fold_columns(arena, &table.storage.columns);
    table.partition_keys = fold_columns(arena, &table.partition_keys);
    if (strcmp(table.kind, META_VIEW) != 0) {
        table.kind =
            parameter_is_true(&table, "EXTERNAL") ? META_EXTERNAL_TABLE : META_MANAGED_TABLE;
    }
    Buffer *definition = buffer_create(arena);
    meta_write_table(definition, &table, NULL);
    return records_insert_one(records, (RecordParent){.database = table.database}, table.name,
                              definition, error);
}

MetaDatabase *embedded_require_free_name(Records *records, const char *database, const char *name,
                                         Error *error) {
    MetaDatabase *found = embedded_require_database(records, database, error);
    MetaTable *existing = NULL;
    bool is_free =
        found && embedded_check_name(name, ERROR_BAD_TABLE_NAME, error) &&
        read_table(records, database, name, &existing, error) &&
        (!existing || meta_refuse_table(records->call, ERROR_TABLE_EXISTS, database, name, error));
    return is_free ? found : NULL;
}

static bool add_table(Records *records, MetaTable table, Error *error) {
    const MetaDatabase *database =
        embedded_require_free_name(records, table.database, table.name, error);
    if (!database) {
        return false;
    }
    table.create_time = (int32_t)(clock_wall() / 1000000);
    if (strcmp(table.kind, META_VIEW) != 0) {
        if (!table.storage.location) {
            table.storage.location = path_join(records->arena, database->location,
                                               hive_name_fold(records->arena, table.name));
        }
        if (!embedded_make_location(records, &table.storage.location, error)) {
            return false;
        }
    }
    return write_table(records, table, error);
}

static bool create_table(MetaCall *call, const MetaTable *table, Error *error) {
    Records records;
    bool done = records_begin(call, true, &records, error) && add_table(&records, *table, error);
    return records_end(&records, done, error);
}

static bool delete_table_record(Records *records, const MetaTable *table, Error *error) {
    TextList names = records_only_name(records->arena, table->name);
    return records_delete(records, (RecordParent){.database = table->database}, &names, error);
}

bool embedded_replace_table(Records *records, const MetaTable *old, MetaTable new, Error *error) {
    return embedded_forget_stale_statistics(records, old, &new, error) &&
           delete_table_record(records, old, error) && write_table(records, new, error);
}

static bool check_base(const MetaCall *call, const MetaTable *table, const char *base,
                       Error *error) {
    const char *current = properties_get(&table->parameters, "metadata_location");
    return !base || (current && strcmp(current, base) == 0) ||
           meta_refuse_swap(call, table->database, table->name, error);
}

/* With no base, whatever is there. */
static bool swap_table(MetaCall *call, const MetaTable *table, const char *base, Error *error) {
    Records records;
    const MetaTable *old =
        records_begin(call, true, &records, error)
            ? embedded_require_table(&records, table->database, table->name, error)
            : NULL;
    bool done = old && check_base(call, old, base, error) &&
                embedded_replace_table(&records, old, *table, error);
    return records_end(&records, done, error);
}

static bool alter_table(MetaCall *call, const MetaTable *table, Error *error) {
    return swap_table(call, table, NULL, error);
}

/* Lists the folders that then go: a partition may lie outside its table's. */
static bool remove_table(Records *records, const char *database, const char *name, bool delete_data,
                         TextList *folders, Error *error) {
    const MetaTable *table = embedded_require_table(records, database, name, error);
    if (!table) {
        return false;
    }
    if (delete_data && embedded_owns_files(table)) {
        MetaPartitions partitions = {0};
        if (!embedded_get_partitions(records->call, table, NULL, &partitions, error)) {
            return false;
        }
        vector_push(records->arena, folders, table->storage.location);
        for (size_t i = 0; i < partitions.count; i++) {
            vector_push(records->arena, folders, partitions.items[i].storage.location);
        }
    }
    for (size_t i = 0; i < folders->count; i++) {
        if (!embedded_check_may_delete(records, folders->items[i], error)) {
            return false;
        }
    }
    return delete_table_record(records, table, error) &&
           records_delete(records, embedded_statistics_of(records->arena, table), NULL, error) &&
           records_delete(records, (RecordParent){table->database, table->name}, NULL, error);
}

static bool drop_table(MetaCall *call, const char *database, const char *name, bool delete_data,
                       Error *error) {
    Records records;
    TextList folders = {0};
    bool done = records_begin(call, true, &records, error) &&
                remove_table(&records, database, name, delete_data, &folders, error);
    done = records_end(&records, done, error);
    for (size_t i = 0; done && i < folders.count; i++) {
        embedded_delete_files(&records, folders.items[i]);
    }
    return done;
}

static RecordDriver *driver_of(const MetaCall *call) {
    return ((EmbeddedStore *)call->store)->options.driver;
}

static bool take_lock(MetaCall *call, MetaLock *lock, Error *error) {
    return driver_of(call)->lock(driver_of(call), call, lock, error);
}

static bool release_lock(MetaCall *call, const MetaLock *lock, Error *error) {
    (void)error;
    driver_of(call)->unlock(call, lock);
    return true;
}

static const MetastoreMethods METHODS = {
    .type = "TARN",
    .list_databases = list_databases,
    .find_database = find_database,
    .create_database = create_database,
    .drop_database = drop_database,
    .list_tables = list_tables,
    .find_table = find_table,
    .get_tables = get_tables,
    .create_table = create_table,
    .alter_table = alter_table,
    .drop_table = drop_table,
    .list_partitions = embedded_list_partitions,
    .get_partitions = embedded_get_partitions,
    .add_partitions = embedded_add_partitions,
    .alter_partitions = embedded_alter_partitions,
    .drop_partition = embedded_drop_partition,
    .rename_table = embedded_rename_table,
    .swap_table = swap_table,
    .get_statistics = embedded_get_statistics,
    .set_statistics = embedded_set_statistics,
    .list_functions = embedded_list_functions,
    .find_function = embedded_find_function,
    .create_function = embedded_create_function,
    .drop_function = embedded_drop_function,
};

Metastore *embedded_open(Arena *arena, const EmbeddedOptions *options) {
    EmbeddedStore *store = arena_new(arena, EmbeddedStore);
    MetastoreMethods *methods = arena_copy(arena, &METHODS, sizeof METHODS);
    if (options->driver->lock) {
        methods->lock = take_lock;
        methods->heartbeat = options->driver->heartbeat;
        methods->unlock = release_lock;
    }
    *store = (EmbeddedStore){.store.methods = methods, .options = *options};
    return &store->store;
}
