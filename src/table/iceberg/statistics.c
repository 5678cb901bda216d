/* Totals from the snapshot's summary or its manifests, bounds from the manifests, and distinct
 * counts from Puffin statistics. */
#include "table/iceberg/statistics.h"

#include "base/map.h"
#include "format/puffin.h"
#include "table/iceberg/json.h"

static int64_t sum_or_unknown(int64_t total, int64_t more) {
    return total < 0 || more < 0 || __builtin_add_overflow(total, more, &total) ? -1 : total;
}

/* Each position delete file counts once. What equality deletes remove, only reading tells. */
static void total_files(Arena *arena, const IcebergPlan *plan, TableStatistics *statistics) {
    Map seen = {0};
    int64_t rows = 0;
    int64_t deleted = 0;
    statistics->file_count = (int64_t)plan->tasks.count;
    statistics->byte_count = 0;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const IcebergTask *task = &plan->tasks.items[i];
        rows = sum_or_unknown(rows, task->file.entry->record_count);
        statistics->byte_count =
            sum_or_unknown(statistics->byte_count, MAXIMUM(task->file.entry->file_size, 0));
        deleted = sum_or_unknown(deleted, task->vector ? task->vector->entry->record_count : 0);
        for (size_t j = 0; j < task->position_deletes.count; j++) {
            const IcebergEntry *entry = task->position_deletes.items[j]->entry;
            if (!map_get(&seen, slice_of(entry->path))) {
                map_put(arena, &seen, slice_of(entry->path), &seen);
                deleted = sum_or_unknown(deleted, entry->record_count);
            }
        }
    }
    statistics->byte_count = MAXIMUM(statistics->byte_count, 0);
    statistics->row_count = rows < 0 || deleted < 0 ? rows : MAXIMUM(rows - deleted, 0);
}

static bool take_summary(const IcebergSnapshot *snapshot, TableStatistics *statistics) {
    statistics->row_count = iceberg_summary_count(snapshot, "total-records");
    statistics->byte_count = iceberg_summary_count(snapshot, "total-files-size");
    statistics->file_count = iceberg_summary_count(snapshot, "total-data-files");
    return statistics->row_count >= 0 && statistics->byte_count >= 0 &&
           statistics->file_count >= 0 &&
           iceberg_summary_count(snapshot, "total-delete-files") == 0;
}

/* That of the snapshot, or else of its nearest ancestor that has one. */
static const json_t *find_statistics_file(const IcebergTable *table) {
    const IcebergMetadata *metadata = table->files.metadata;
    const json_t *files = json_object_get(metadata->json, "statistics");
    const IcebergSnapshot *snapshot = json_array_size(files) > 0 ? table->snapshot : NULL;
    for (size_t steps = 0; snapshot && steps < metadata->snapshots.count; steps++) {
        for (size_t i = json_array_size(files); i-- > 0;) {
            const json_t *file = json_array_get(files, i);
            if (iceberg_json_long_or(file, "snapshot-id", ICEBERG_NONE) == snapshot->id) {
                return file;
            }
        }
        snapshot = iceberg_find_snapshot(metadata, snapshot->parent_id);
    }
    return NULL;
}

static bool take_distinct_counts(const Table *table, const json_t *blobs,
                                 TableStatistics *statistics) {
    bool found = false;
    for (size_t i = 0; i < json_array_size(blobs); i++) {
        const json_t *blob = json_array_get(blobs, i);
        const json_t *ids = json_object_get(blob, "fields");
        const char *text =
            json_string_value(json_object_get(json_object_get(blob, "properties"), "ndv"));
        int64_t count = 0;
        if (json_array_size(ids) != 1 || !text || !slice_to_integer(slice_of(text), &count) ||
            count < 0) {
            continue;
        }
        for (size_t column = 0; column < table->columns.count; column++) {
            if (table->columns.items[column].id == json_integer_value(json_array_get(ids, 0))) {
                statistics->columns[column].distinct_count = count;
                found = true;
            }
        }
    }
    return found;
}

/* The metadata repeats the Puffin footer, though not always with the counts. They only steer
 * plans, so a file that cannot be read is passed over. */
static void add_distinct_counts(const IcebergTable *table, TableStatistics *statistics) {
    const json_t *listed = find_statistics_file(table);
    const char *path = json_string_value(json_object_get(listed, "statistics-path"));
    if (take_distinct_counts(&table->base, json_object_get(listed, "blob-metadata"), statistics) ||
        !path) {
        return;
    }
    Arena *arena = arena_create();
    Error ignored = {0};
    StorageFile *file = iceberg_open(&table->files, arena, path, &ignored);
    const json_t *footer = file ? puffin_read_footer(file, arena, &ignored) : NULL;
    take_distinct_counts(&table->base, json_object_get(footer, "blobs"), statistics);
    arena_destroy(arena);
}

bool iceberg_get_statistics(const Table *base, Arena *arena, const bool *needed,
                            TableStatistics *statistics, Error *error) {
    (void)needed;
    const IcebergTable *table = (const IcebergTable *)base;
    add_distinct_counts(table, statistics);
    if (table->snapshot && take_summary(table->snapshot, statistics)) {
        return true;
    }
    IcebergPlan plan = {0};
    if (!iceberg_plan(&table->files, arena, table->snapshot, table->schema, NULL, &plan, error)) {
        return false;
    }
    total_files(arena, &plan, statistics);
    return true;
}

static Value shown_bound(Value bound) {
    return bound.kind == VALUE_TEXT && !utf8_is_valid(bound.bytes) ? (Value){0} : bound;
}

bool iceberg_measure_columns(const Table *base, Arena *arena, TableStatistics *statistics,
                             Error *error) {
    const IcebergTable *table = (const IcebergTable *)base;
    IcebergPlan plan = {0};
    if (!iceberg_plan(&table->files, arena, table->snapshot, table->schema, NULL, &plan, error)) {
        return false;
    }
    for (size_t column = 0; column < base->columns.count; column++) {
        const IcebergField *field = &table->schema->fields.items[column];
        Bounds bounds = bounds_of_no_rows();
        int64_t nulls = 0;
        for (size_t i = 0; i < plan.tasks.count; i++) {
            const IcebergEntry *entry = plan.tasks.items[i].file.entry;
            bounds = bounds_union(bounds, iceberg_entry_bounds(entry, field));
            nulls =
                sum_or_unknown(nulls, iceberg_metric_count(entry->null_value_counts, field->id));
        }
        statistics->columns[column].null_count = nulls;
        statistics->columns[column].least = shown_bound(bounds.least);
        statistics->columns[column].greatest = shown_bound(bounds.greatest);
    }
    return true;
}
