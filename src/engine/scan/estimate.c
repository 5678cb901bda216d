/* What the optimiser is told of a scan. Estimates come from the metastore, else from footers and
 * file sizes. Bounds come only from files that are held open, or that the table vouches for, since
 * DuckDB relies on them. */
#include "engine/scan/state.h"

#include "base/map.h"
#include "base/parallel.h"
#include "table/estimates.h"

enum {
    /* For files without a footer. */
    GUESSED_BYTES_PER_COLUMN = 8,
    MOST_FILES_BOUNDED = 10000,
};

#define LARGEST_ESTIMATE 1e18

static bool is_all_listed(const Scan *scan) {
    return scan->listed_count == scan->partitions.count;
}

static bool is_all_counted(const Scan *scan) {
    bool counted = is_all_listed(scan);
    for (size_t i = 0; counted && i < scan->files.count; i++) {
        counted = scan_file_row_count(&scan->files.items[i]) >= 0;
    }
    return counted;
}

static double rows_by_files(const Scan *scan) {
    double counted_rows = 0;
    double counted_bytes = 0;
    double other_bytes = 0;
    for (size_t i = 0; i < scan->files.count; i++) {
        const PlannedFile *file = &scan->files.items[i];
        if (scan_file_row_count(file) >= 0) {
            counted_rows += (double)scan_file_row_count(file);
            counted_bytes += (double)file->split->file.size;
        } else {
            other_bytes += (double)file->split->file.size;
        }
    }
    double rows_per_byte =
        counted_rows > 0 && counted_bytes > 0
            ? counted_rows / counted_bytes
            : 1.0 / (double)(GUESSED_BYTES_PER_COLUMN * scan->table->columns.count);
    double rows = counted_rows + other_bytes * rows_per_byte;
    return is_all_listed(scan) ? rows
                               : rows * (double)scan->partitions.count / (double)scan->listed_count;
}

static double rows_by_statistics(const Scan *scan, const TableStatistics *statistics) {
    double rows = (double)statistics->row_count;
    size_t kept = scan->partitions.count;
    size_t skipped = scan->figures.skipped_partitions;
    if (scan->figures.skipped_files == 0 && skipped == 0) {
        return rows;
    }
    if (statistics->byte_count > 0 && is_all_listed(scan)) {
        return rows * MINIMUM((double)scan->figures.kept_bytes / (double)statistics->byte_count, 1);
    }
    return skipped > 0 ? rows * (double)kept / (double)(kept + skipped) : rows_by_files(scan);
}

static uint64_t count_distinct_values(const Scan *scan, size_t place) {
    Arena *arena = arena_create();
    Buffer *text = buffer_create(arena);
    Map seen = {0};
    for (size_t i = 0; i < scan->partitions.count; i++) {
        text->length = 0;
        value_append_text(text, scan->partitions.items[i].values[place], NULL);
        map_put(arena, &seen, arena_slice(arena, buffer_slice(text)), text);
    }
    size_t count = seen.count;
    arena_destroy(arena);
    return count;
}

static void set_bounds(const Scan *scan, Arena *arena, size_t index, DbScanColumn *column) {
    Bounds bounds = bounds_of_no_rows();
    for (size_t i = 0; i < scan->files.count; i++) {
        bounds = bounds_union(bounds, scan_file_bounds(scan->table, &scan->files.items[i], index));
    }
    column->no_nulls = bounds.no_nulls && !bounds.only_nulls;
    ValueKind kind = bounds.least.kind;
    bool is_exact = kind == VALUE_INTEGER || kind == VALUE_DECIMAL || kind == VALUE_DATE;
    if (is_exact && bounds.greatest.kind == kind) {
        column->least = db_arena_value(arena, bounds.least);
        column->greatest = db_arena_value(arena, bounds.greatest);
    }
}

static void describe_columns(Scan *scan, Arena *arena, const ScanOptions *options,
                             const TableStatistics *statistics) {
    DbScanColumn *columns = arena_array(arena, DbScanColumn, scan->columns.count);
    for (size_t i = 0; i < scan->columns.count; i++) {
        size_t index = scan->columns.items[i];
        DbScanColumn *column = &columns[i];
        *column = db_scan_column(arena, arena_printf(arena, "c%zu", index),
                                 scan->fields.items[index].type);
        size_t place = 0;
        if (options->joined && scan_partition_place(scan->table, index, &place)) {
            column->distinct_count = count_distinct_values(scan, place);
        } else if (index < scan->table->columns.count &&
                   statistics->columns[index].distinct_count > 0) {
            column->distinct_count = MINIMUM((uint64_t)statistics->columns[index].distinct_count,
                                             scan->base.row_estimate);
        }
        if (scan->prunes && is_all_listed(scan) && scan->files.count <= MOST_FILES_BOUNDED) {
            set_bounds(scan, arena, index, column);
        }
    }
    scan->base.columns = columns;
    scan->base.column_count = scan->columns.count;
}

static size_t thread_limit(const Scan *scan, const ScanOptions *options) {
    int64_t limit = options->source->lake.limit;
    if (limit >= 0 && limit <= BATCH_CAPACITY && options->source->lake.filters.count == 0) {
        return 1;
    }
    size_t most = processor_count();
    size_t units = is_all_listed(scan) ? 0 : most;
    for (size_t i = 0; i < scan->files.count && units < most; i++) {
        const FileReader *reader = scan->files.items[i].reader;
        units += reader ? reader_unit_count(reader) : most;
    }
    return MAXIMUM(units, 1);
}

bool scan_estimate(Scan *scan, Arena *arena, const ScanOptions *options, Error *error) {
    TableStatistics statistics = table_unknown_statistics(scan->table, arena);
    if ((options->joined || options->explained) &&
        !table_get_estimates(scan->table, arena, scan->request.needed, &statistics, error)) {
        return false;
    }
    /* Writers that keep no statistics leave a count of 0 behind. */
    double by_files = rows_by_files(scan);
    bool is_counted_by_table =
        scan->files.count > 0 && scan->files.items[0].split->counted != ROW_COUNT_UNKNOWN;
    double rows = statistics.row_count > 0 && !is_counted_by_table
                      ? rows_by_statistics(scan, &statistics)
                      : by_files;
    scan->base.row_estimate = (uint64_t)MINIMUM(rows + 0.5, LARGEST_ESTIMATE);
    scan->base.row_estimate_is_bound =
        is_all_counted(scan) && (double)scan->base.row_estimate >= by_files;
    scan->base.thread_limit = thread_limit(scan, options);
    describe_columns(scan, arena, options, &statistics);
    return true;
}
