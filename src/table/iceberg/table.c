/* Opens an Iceberg table, at its current snapshot or at another. */
#include "table/iceberg/table.h"

#include "base/calendar.h"
#include "table/iceberg/columns.h"
#include "table/iceberg/deletes.h"
#include "table/iceberg/splits.h"
#include "table/iceberg/statistics.h"

#include <inttypes.h>

static const TableMethods methods = {
    .kind = "Iceberg",
    .list_splits = iceberg_list_splits,
    .get_statistics = iceberg_get_statistics,
    .load_deletes = iceberg_load_deletes,
    .split_bounds = iceberg_split_bounds,
    .split_may_match = iceberg_split_may_match,
    .measure_columns = iceberg_measure_columns,
};

static bool parameter_is(const MetaTable *definition, const char *key, const char *word) {
    const char *value = properties_get(&definition->parameters, key);
    return value && slice_is_word(slice_of(value), word);
}

bool iceberg_is_table(const MetaTable *definition) {
    return properties_get(&definition->parameters, ICEBERG_METADATA_LOCATION) ||
           parameter_is(definition, "table_type", "iceberg");
}

const IcebergTable *iceberg_table_of(const Table *table) {
    return table->methods == &methods ? (const IcebergTable *)table : NULL;
}

static Table *pin(Arena *arena, IcebergTable *table, const IcebergSnapshot *snapshot,
                  const IcebergSchema *schema, Error *error) {
    const IcebergMetadata *metadata = table->files.metadata;
    Table *base = &table->base;
    table->snapshot = snapshot;
    table->schema = schema;
    base->columns = iceberg_sql_fields(arena, &schema->fields);
    base->hidden_columns = iceberg_hidden_columns(arena, metadata->format_version, &base->columns);
    base->version =
        snapshot ? arena_printf(arena, "snapshot %" PRId64, snapshot->id) : "no snapshot";
    if (!iceberg_field_ids(arena, metadata, &schema->fields, &table->ids, error)) {
        error_prefix(error, "Cannot read '%s': ", table->metadata_location);
        return NULL;
    }
    return base;
}

static bool read_metadata(Arena *arena, IcebergTable *table, Error *error) {
    const Table *base = &table->base;
    IcebergFiles *files = &table->files;
    if (parameter_is(base->definition, "table_type", "iceberg-view")) {
        return fail(error, ERROR_NOT_SUPPORTED, "%s is an Iceberg view, which Tarn does not read",
                    base->name);
    }
    if (!table->metadata_location) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s is an Iceberg table without the parameter " ICEBERG_METADATA_LOCATION
                    ", so another catalog keeps it; read it through a catalog of TYPE FILESYSTEM "
                    "or REST",
                    base->name);
    }
    files->access = base->context.files.access;
    files->metadata_path = path_normalise(arena, table->metadata_location, error);
    if (!files->metadata_path) {
        return false;
    }
    if (parameter_is(base->definition, ICEBERG_RELOCATE, "true")) {
        files->relocated_to = path_parent(arena, path_parent(arena, files->metadata_path));
    }
    iceberg_declare_if_unique(files->access, files->metadata_path);
    files->metadata = iceberg_metadata_read(files->access, arena, files->metadata_path, error);
    return files->metadata != NULL;
}

Table *iceberg_table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                          Error *error) {
    IcebergTable *table = arena_new(arena, IcebergTable);
    table->base = table_base(arena, &methods, context, definition);
    table->metadata_location = properties_get(&definition->parameters, ICEBERG_METADATA_LOCATION);
    if (!read_metadata(arena, table, error)) {
        return NULL;
    }
    table->deletes = iceberg_deletes_create(arena, &table->files, &table->base.context.files);
    const IcebergMetadata *metadata = table->files.metadata;
    return pin(arena, table, metadata->snapshot, metadata->schema, error);
}

/* By the log rather than the snapshots' own times, which know nothing of rollbacks and branches. */
static int64_t snapshot_at(const IcebergMetadata *metadata, int64_t micros) {
    int64_t id = ICEBERG_NONE;
    for (size_t i = 0; i < metadata->snapshot_log.count; i++) {
        const IcebergLogEntry *entry = &metadata->snapshot_log.items[i];
        id = entry->timestamp_ms <= floor_divide(micros, 1000) ? entry->snapshot_id : id;
    }
    return id;
}

static bool fail_no_snapshot(Arena *arena, const Table *table, Value when, Error *error) {
    Buffer *text = buffer_create(arena);
    value_append_text(text, when, NULL);
    return when.kind == VALUE_TIMESTAMP
               ? fail(error, ERROR_UNKNOWN_SNAPSHOT,
                      "%s has no snapshot as of %s UTC; its table $history has the times",
                      table->name, buffer_text(text))
               : fail(error, ERROR_UNKNOWN_SNAPSHOT,
                      "%s has no snapshot, branch or tag '%s'; its tables $snapshots and $refs "
                      "list them",
                      table->name, buffer_text(text));
}

static bool fail_to_list(const Table *table, Arena *arena, const TableRequest *request,
                         const Partition *partitions, size_t count, SplitList *list, Error *error) {
    (void)request, (void)partitions, (void)count, (void)list;
    return fail_no_snapshot(arena, table, (Value){0}, error);
}

/* A statement is prepared with NULL for each parameter, so this has columns, and fails if read. */
static Table *as_of_null(Arena *arena, const IcebergTable *current) {
    static const TableMethods unreadable = {
        .kind = "Iceberg", .list_splits = fail_to_list, .get_statistics = iceberg_get_statistics};
    IcebergTable *table = arena_copy(arena, current, sizeof *current);
    table->base.methods = &unreadable;
    return &table->base;
}

Table *iceberg_table_as_of(Arena *arena, const Table *table, Value when, Error *error) {
    const IcebergTable *current = iceberg_table_of(table);
    if (!current) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Time travel (AS OF) needs an Iceberg table, and %s is a %s table", table->name,
                  table->methods->kind);
        return NULL;
    }
    if (when.kind == VALUE_NULL) {
        return as_of_null(arena, current);
    }
    const IcebergMetadata *metadata = current->files.metadata;
    const IcebergRef *ref = when.kind == VALUE_TEXT
                                ? iceberg_find_ref(metadata, arena_slice_text(arena, when.bytes))
                                : NULL;
    int64_t id = when.kind == VALUE_INTEGER ? when.integer : ICEBERG_NONE;
    if (ref) {
        id = ref->snapshot_id;
    } else if (when.kind == VALUE_TIMESTAMP) {
        id = snapshot_at(metadata, when.integer);
    } else if (when.kind == VALUE_TEXT && !slice_to_integer(when.bytes, &id)) {
        id = ICEBERG_NONE;
    }
    const IcebergSnapshot *snapshot = iceberg_find_snapshot(metadata, id);
    if (!snapshot) {
        fail_no_snapshot(arena, table, when, error);
        return NULL;
    }
    /* A branch can still be written to, so it has the table's schema and not its snapshot's. */
    const IcebergSchema *schema =
        ref && !ref->is_tag ? NULL : iceberg_find_schema(metadata, snapshot->schema_id);
    return pin(arena, arena_copy(arena, current, sizeof *current), snapshot,
               schema ? schema : metadata->schema, error);
}
