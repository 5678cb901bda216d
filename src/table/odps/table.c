#include "table/odps/table.h"

#include "base/parallel.h"
#include "table/odps/tunnel.h"
#include "table/odps/values.h"

#include <string.h>

enum {
    SESSIONS_AT_ONCE = 8
};

static bool read_partition(const OdpsTable *odps, Arena *arena, const Properties *keys,
                           Partition *partition, Error *error) {
    const Table *table = &odps->table;
    Value *values = arena_array(arena, Value, table->partition_columns.count);
    Buffer *name = buffer_create(arena);
    bool has_keys = keys->count == table->partition_columns.count;
    for (size_t i = 0; has_keys && i < keys->count; i++) {
        const OdpsColumn *column = &odps->columns.items[table->partition_columns.items[i]];
        const char *text = properties_get(keys, column->source);
        has_keys = text != NULL;
        if (text && !(value_parse(slice_of(text), column->field.type, &values[i]) &&
                      odps_fit_value(&values[i], &column->field.type))) {
            return fail(error, ERROR_ODPS_TYPE_MISMATCH,
                        "Column '%s' of %s cannot hold the partition value '%s'",
                        column->field.name, table->name, text);
        }
        buffer_printf(name, "%s%s=%s", i > 0 ? "," : "", keys->items[i].key, keys->items[i].value);
    }
    *partition = (Partition){.values = values, .handle = buffer_finish(name, arena)};
    return has_keys || fail(error, ERROR_ODPS_TYPE_MISMATCH,
                            "MaxCompute's table has other partition keys than %s; define the "
                            "table again",
                            table->name);
}

static bool list_partitions(const Table *table, Arena *arena, const TableRequest *request,
                            Partitions *partitions, Error *error) {
    (void)request;
    const OdpsTable *odps = (const OdpsTable *)table;
    MetaCall call = {.store = table->context.store,
                     .arena = arena,
                     .cancel = storage_cancel(table->context.files.access)};
    OdpsPartitions listed = {0};
    bool ok = odps_list_partitions(&call, odps->schema, odps->name, &listed, error);
    for (size_t i = 0; ok && i < listed.count; i++) {
        vector_push(arena, partitions, (Partition){0});
        ok = read_partition(odps, arena, &listed.items[i],
                            &partitions->items[partitions->count - 1], error);
    }
    return ok;
}

typedef struct Listing {
    const OdpsTable *table;
    const bool *needed;
    const Partition *partitions;
    Split *splits;
} Listing;

static bool open_split(void *context, size_t index, Arena *arena, Error *error) {
    const Listing *listing = context;
    const Table *table = &listing->table->table;
    const Partition *partition = &listing->partitions[index];
    Split *split = &listing->splits[index];
    bool ok =
        odps_download(listing->table, arena, partition->handle, listing->needed, split, error);
    for (size_t i = 0; ok && i < table->partition_columns.count; i++) {
        vector_push(
            arena, &split->fills,
            (Fill){.column = table->partition_columns.items[i], .value = partition->values[i]});
    }
    return ok;
}

static bool list_splits(const Table *table, Arena *arena, const TableRequest *request,
                        const Partition *partitions, size_t count, SplitList *list, Error *error) {
    static const Partition whole = {.handle = ""};
    count = table->partition_columns.count > 0 ? count : 1;
    Listing listing = {
        .table = (const OdpsTable *)table,
        .needed = request->needed,
        .partitions = table->partition_columns.count > 0 ? partitions : &whole,
        .splits = arena_array(arena, Split, count),
    };
    bool ok = parallel_for(arena, count, SESSIONS_AT_ONCE, open_split, &listing, error);
    for (size_t i = 0; ok && i < count; i++) {
        vector_push(arena, &list->splits, listing.splits[i]);
    }
    return ok;
}

static int64_t figure(const Table *table, const char *key) {
    const char *text = properties_get(&table->definition->parameters, key);
    int64_t number = 0;
    return text && slice_to_integer(slice_of(text), &number) ? number : -1;
}

static bool get_statistics(const Table *table, Arena *arena, const bool *needed,
                           TableStatistics *statistics, Error *error) {
    (void)arena;
    (void)needed;
    (void)error;
    statistics->row_count = figure(table, "numRows");
    statistics->byte_count = figure(table, "totalSize");
    return true;
}

static const TableMethods methods = {
    .kind = "MaxCompute",
    .list_partitions = list_partitions,
    .list_splits = list_splits,
    .get_statistics = get_statistics,
};

OdpsTable *odps_table_create(Arena *arena, const TableContext *context, const MetaTable *definition,
                             const char *schema, const char *name, OdpsColumns columns) {
    OdpsTable *odps = arena_new(arena, OdpsTable);
    *odps = (OdpsTable){
        .table = table_base(arena, &methods, context, definition),
        .client = odps_client_of(context->store),
        .schema = schema,
        .name = name,
        .columns = columns,
        .downloads = odps_downloads_create(arena),
    };
    for (size_t i = 0; i < columns.count; i++) {
        vector_push(arena, &odps->table.columns, columns.items[i].field);
        if (columns.items[i].is_partition) {
            vector_push(arena, &odps->table.partition_columns, i);
        }
    }
    return odps;
}

OdpsColumns odps_columns_of(Arena *arena, const MetaTable *definition) {
    const MetaColumns *data = &definition->storage.columns;
    OdpsColumns columns = {0};
    for (size_t i = 0; i < data->count + definition->partition_keys.count; i++) {
        const MetaColumn *source =
            i < data->count ? &data->items[i] : &definition->partition_keys.items[i - data->count];
        Field field = {.name = source->name,
                       .type = odps_type_parse(arena, source->type),
                       .comment = source->comment};
        vector_push(
            arena, &columns,
            (OdpsColumn){.field = field, .source = source->name, .is_partition = i >= data->count});
    }
    return columns;
}

bool odps_check_downloadable(const MetaTable *definition, Error *error) {
    return strcmp(definition->kind, ODPS_VIEW) != 0 ||
           fail(error, ERROR_NOT_SUPPORTED,
                "'%s.%s' is a MaxCompute view, which cannot be downloaded; query its tables",
                definition->database, definition->name);
}

Table *odps_table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                       Error *error) {
    if (!odps_check_downloadable(definition, error)) {
        return NULL;
    }
    return &odps_table_create(arena, context, definition, definition->database, definition->name,
                              odps_columns_of(arena, definition))
                ->table;
}

const OdpsTable *odps_table_of(const Table *table) {
    return table && table->methods == &methods ? (const OdpsTable *)table : NULL;
}
