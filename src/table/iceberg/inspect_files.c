/* The `$` tables that come from a snapshot's manifests. */
#include "base/map.h"
#include "table/iceberg/inspect_rows.h"

static Value bound_text(Inspection *inspection, const IcebergPartitionField *field, Slice bound) {
    IcebergType type = iceberg_transform_type(field->transform, &field->source_type);
    Buffer text = {0};
    iceberg_transform_append_text(&text, field->transform, &field->source_type,
                                  iceberg_value_decode(&type, bound));
    size_t length = text.length;
    return inspection_text(inspection, (Slice){buffer_finish(&text, inspection->arena), length});
}

static void add_summaries(Inspection *inspection, const IcebergManifestFile *manifest) {
    Arena *arena = inspection->arena;
    const IcebergSpec *spec =
        iceberg_find_spec(inspection->table->files.metadata, (int32_t)manifest->spec_id);
    NestedValue all = {.is_nested = spec && spec->fields.count == manifest->partitions.count};
    for (size_t i = 0; all.is_nested && i < manifest->partitions.count; i++) {
        const IcebergFieldSummary *summary = &manifest->partitions.items[i];
        const IcebergPartitionField *field = &spec->fields.items[i];
        NestedValue one = {.is_nested = true};
        inspection_push(inspection, &one, value_boolean(summary->contains_null));
        inspection_push(inspection, &one, value_boolean(summary->may_contain_nan));
        inspection_push(inspection, &one, bound_text(inspection, field, summary->lower_bound));
        inspection_push(inspection, &one, bound_text(inspection, field, summary->upper_bound));
        vector_push(arena, &all.items, one);
    }
    static const char *const names[] = {"contains_null", "contains_nan", "lower_bound",
                                        "upper_bound"};
    Type type = {.kind = TYPE_STRUCT};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        vector_push(arena, &type.fields,
                    (Field){.name = names[i], .type = type_of(i < 2 ? TYPE_BOOLEAN : TYPE_TEXT)});
    }
    inspection_add(inspection, "partition_summaries", type_array(arena, type), all);
}

static void add_manifest(Inspection *inspection, const IcebergManifestFile *file) {
    bool data = file->content == 0;
    inspection_add_int(inspection, "content", file->content);
    inspection_add_text(inspection, "path", file->path);
    inspection_add_long(inspection, "length", file->length);
    inspection_add_int(inspection, "partition_spec_id", file->spec_id);
    inspection_add_long(inspection, "added_snapshot_id", file->added_snapshot_id);
    inspection_add_int(inspection, "added_data_files_count", data ? file->added_files : 0);
    inspection_add_int(inspection, "existing_data_files_count", data ? file->existing_files : 0);
    inspection_add_int(inspection, "deleted_data_files_count", data ? file->deleted_files : 0);
    inspection_add_int(inspection, "added_delete_files_count", data ? 0 : file->added_files);
    inspection_add_int(inspection, "existing_delete_files_count", data ? 0 : file->existing_files);
    inspection_add_int(inspection, "deleted_delete_files_count", data ? 0 : file->deleted_files);
    add_summaries(inspection, file);
}

bool inspect_manifests(Inspection *inspection, Error *error) {
    const IcebergTable *table = inspection->table;
    IcebergManifestList list = {0};
    if (inspection->columns) {
        add_manifest(inspection, &(IcebergManifestFile){0});
    } else if (!iceberg_read_manifest_list(&table->files, inspection->arena, table->snapshot, &list,
                                           error)) {
        return false;
    }
    for (size_t i = 0; i < list.count; i++) {
        add_manifest(inspection, &list.items[i]);
    }
    return true;
}

/* The fields of all of the table's specs, each once, by id and under its latest name. */
typedef struct Partitioning {
    IcebergFields fields;
    Type type;
} Partitioning;

static void add_partition_field(Arena *arena, const IcebergPartitionField *field,
                                IcebergFields *fields) {
    IcebergField added = {.id = field->id,
                          .name = field->name,
                          .type = iceberg_transform_type(field->transform, &field->source_type)};
    size_t place = 0;
    while (place < fields->count && fields->items[place].id != field->id) {
        place++;
    }
    if (place == fields->count) {
        vector_push(arena, fields, added);
    } else if (field->transform.kind != TRANSFORM_VOID) {
        fields->items[place] = added;
    }
}

static Partitioning partitioning_of(const Inspection *inspection) {
    Arena *arena = inspection->arena;
    const IcebergMetadata *metadata = inspection->table->files.metadata;
    Partitioning all = {.type.kind = TYPE_STRUCT};
    for (size_t i = 0; i < metadata->specs.count; i++) {
        const IcebergSpec *spec = &metadata->specs.items[i];
        for (size_t j = 0; j < spec->fields.count; j++) {
            const IcebergPartitionField *field = &spec->fields.items[j];
            if (field->transform.kind != TRANSFORM_UNKNOWN &&
                iceberg_find_field(&metadata->schema->fields, field->source_id)) {
                add_partition_field(arena, field, &all.fields);
            }
        }
    }
    for (size_t i = 0; i < all.fields.count; i++) {
        IcebergField *field = &all.fields.items[i];
        for (size_t later = i + 1; later < all.fields.count; later++) {
            if (name_equals(field->name, all.fields.items[later].name)) {
                field->name = arena_printf(arena, "%s_%d", field->name, field->id);
            }
        }
    }
    all.type.fields = iceberg_sql_fields(arena, &all.fields);
    return all;
}

static NestedValue partition_of(Inspection *inspection, const Partitioning *all,
                                const IcebergFile *file) {
    NestedValue partition = {.is_nested = true};
    for (size_t i = 0; i < all->fields.count; i++) {
        Value value = {0};
        for (size_t j = 0; j < file->spec->fields.count; j++) {
            if (file->spec->fields.items[j].id == all->fields.items[i].id &&
                !iceberg_value_to_sql(inspection->arena, &all->fields.items[i].type,
                                      file->entry->partition[j], &value)) {
                value = (Value){0};
            }
        }
        inspection_push(inspection, &partition,
                        value.kind == VALUE_TEXT ? inspection_text(inspection, value.bytes)
                                                 : value);
    }
    return partition;
}

static void add_partition(Inspection *inspection, const Partitioning *all,
                          const IcebergFile *file) {
    if (all->fields.count > 0) {
        inspection_add(inspection, "partition", all->type,
                       inspection_wants_cell(inspection) ? partition_of(inspection, all, file)
                                                         : (NestedValue){0});
    }
}

static void add_metrics(Inspection *inspection, const char *name, Slice array, TypeKind kind) {
    NestedValue map = {.is_nested = array.data && inspection_wants_cell(inspection)};
    IcebergMetrics metrics = iceberg_metrics(array);
    int64_t id = 0;
    int64_t count = 0;
    Slice bound = {0};
    bool of_bounds = kind == TYPE_BLOB;
    while (map.is_nested && iceberg_metric_next(&metrics, &id, of_bounds ? NULL : &count,
                                                of_bounds ? &bound : NULL)) {
        inspection_push(inspection, &map, value_integer((int32_t)id));
        inspection_push(inspection, &map, of_bounds ? value_bytes(bound) : value_integer(count));
    }
    Type type = inspection->columns ? type_map(inspection->arena, type_of(TYPE_INT), type_of(kind))
                                    : (Type){0};
    inspection_add(inspection, name, type, map);
}

static void add_numbers(Inspection *inspection, const char *name, Slice array, TypeKind kind) {
    NestedValue list = {.is_nested = array.data && inspection_wants_cell(inspection)};
    IcebergNumbers numbers =
        iceberg_numbers(inspection->arena, list.is_nested ? array : (Slice){0});
    for (size_t i = 0; i < numbers.count; i++) {
        inspection_push(inspection, &list, value_integer(numbers.items[i]));
    }
    Type type = inspection->columns ? type_array(inspection->arena, type_of(kind)) : (Type){0};
    inspection_add(inspection, name, type, list);
}

static void add_file(Inspection *inspection, const Partitioning *all, const IcebergFile *file) {
    const IcebergEntry *entry = file->entry;
    inspection_add_int(inspection, "content", entry->content);
    inspection_add_text(inspection, "file_path", entry->path);
    inspection_add_text(inspection, "file_format", iceberg_format_name(entry->format));
    inspection_add_int(inspection, "spec_id", file->spec->id);
    add_partition(inspection, all, file);
    inspection_add_long(inspection, "record_count", entry->record_count);
    inspection_add_long(inspection, "file_size_in_bytes", entry->file_size);
    add_metrics(inspection, "column_sizes", entry->column_sizes, TYPE_BIGINT);
    add_metrics(inspection, "value_counts", entry->value_counts, TYPE_BIGINT);
    add_metrics(inspection, "null_value_counts", entry->null_value_counts, TYPE_BIGINT);
    add_metrics(inspection, "nan_value_counts", entry->nan_value_counts, TYPE_BIGINT);
    add_metrics(inspection, "lower_bounds", entry->lower_bounds, TYPE_BLOB);
    add_metrics(inspection, "upper_bounds", entry->upper_bounds, TYPE_BLOB);
    add_numbers(inspection, "split_offsets", entry->split_offsets, TYPE_BIGINT);
    add_numbers(inspection, "equality_ids", entry->equality_ids, TYPE_INT);
    inspection_add_int(inspection, "sort_order_id", entry->sort_order_id);
    inspection_add_long(inspection, "first_row_id", file->first_row_id);
    inspection_add_text(inspection, "referenced_data_file", entry->referenced_data_file);
    inspection_add_long(inspection, "content_offset", entry->content_offset);
    inspection_add_long(inspection, "content_size_in_bytes", entry->content_size);
}

/* The live data files and then the delete files; or one blank file, for declaring columns. */
static bool list_files(Inspection *inspection, IcebergFileRefs *files, Error *error) {
    static const IcebergEntry no_entry = {0};
    static const IcebergSpec no_spec = {0};
    static const IcebergFile blank = {.entry = &no_entry, .spec = &no_spec};
    Arena *arena = inspection->arena;
    const IcebergTable *table = inspection->table;
    IcebergPlan plan = {0};
    if (inspection->columns) {
        vector_push(arena, files, &blank);
    } else if (!iceberg_plan(&table->files, arena, table->snapshot, table->schema, NULL, &plan,
                             error)) {
        return false;
    }
    for (size_t i = 0; i < plan.tasks.count; i++) {
        vector_push(arena, files, &plan.tasks.items[i].file);
    }
    for (size_t i = 0; i < plan.deletes.count; i++) {
        vector_push(arena, files, &plan.deletes.items[i]);
    }
    return true;
}

bool inspect_files(Inspection *inspection, Error *error) {
    Partitioning all = partitioning_of(inspection);
    IcebergFileRefs files = {0};
    bool ok = list_files(inspection, &files, error);
    for (size_t i = 0; i < files.count; i++) {
        add_file(inspection, &all, files.items[i]);
    }
    return ok;
}

typedef struct Tally {
    const IcebergFile *first;
    uint64_t records[ICEBERG_EQUALITY_DELETES + 1]; /* these two: by content */
    int64_t files[ICEBERG_EQUALITY_DELETES + 1];
    uint64_t data_bytes;
    const IcebergSnapshot *last_updated;
} Tally;

static void count_file(const IcebergMetadata *metadata, const IcebergFile *file, Tally *tally) {
    const IcebergEntry *entry = file->entry;
    tally->records[entry->content] += (uint64_t)entry->record_count;
    tally->files[entry->content]++;
    tally->data_bytes += entry->content == ICEBERG_DATA ? (uint64_t)entry->file_size : 0;
    const IcebergSnapshot *snapshot = iceberg_find_snapshot(metadata, file->snapshot_id);
    if (snapshot &&
        (!tally->last_updated || snapshot->timestamp_ms > tally->last_updated->timestamp_ms)) {
        tally->last_updated = snapshot;
    }
}

static void add_tally(Inspection *inspection, const Partitioning *all, const Tally *tally) {
    const IcebergSnapshot *updated = tally->last_updated;
    add_partition(inspection, all, tally->first);
    if (all->fields.count > 0) {
        inspection_add_int(inspection, "spec_id", tally->first->spec->id);
    }
    inspection_add_long(inspection, "record_count", (int64_t)tally->records[ICEBERG_DATA]);
    inspection_add_int(inspection, "file_count", tally->files[ICEBERG_DATA]);
    inspection_add_long(inspection, "total_data_file_size_in_bytes", (int64_t)tally->data_bytes);
    inspection_add_long(inspection, "position_delete_record_count",
                        (int64_t)tally->records[ICEBERG_POSITION_DELETES]);
    inspection_add_int(inspection, "position_delete_file_count",
                       tally->files[ICEBERG_POSITION_DELETES]);
    inspection_add_long(inspection, "equality_delete_record_count",
                        (int64_t)tally->records[ICEBERG_EQUALITY_DELETES]);
    inspection_add_int(inspection, "equality_delete_file_count",
                       tally->files[ICEBERG_EQUALITY_DELETES]);
    inspection_add_time(inspection, "last_updated_at",
                        updated ? updated->timestamp_ms : ICEBERG_NONE);
    inspection_add_long(inspection, "last_updated_snapshot_id",
                        updated ? updated->id : ICEBERG_NONE);
}

bool inspect_partitions(Inspection *inspection, Error *error) {
    Arena *arena = inspection->arena;
    IcebergFileRefs files = {0};
    if (!list_files(inspection, &files, error)) {
        return false;
    }
    Map by_key = {0};
    VECTOR(Tally *) tallies = {0};
    Buffer *key = buffer_create(arena);
    for (size_t i = 0; i < files.count; i++) {
        const IcebergFile *file = files.items[i];
        key->length = 0;
        iceberg_append_partition_key(key, file->spec, file->entry->partition);
        Tally *tally = map_get(&by_key, buffer_slice(key));
        if (!tally) {
            tally = arena_new(arena, Tally);
            tally->first = file;
            map_put(arena, &by_key, arena_slice(arena, buffer_slice(key)), tally);
            vector_push(arena, &tallies, tally);
        }
        count_file(inspection->table->files.metadata, file, tally);
    }
    Partitioning all = partitioning_of(inspection);
    for (size_t i = 0; i < tallies.count; i++) {
        add_tally(inspection, &all, tallies.items[i]);
    }
    return true;
}
