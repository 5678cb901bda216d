/* Plans a lake scan: chooses its partitions, lists their files and looks at some footers. */
#include "engine/scan/state.h"

#include "format/column_cache.h"

#include <inttypes.h>

enum {
    /* What is listed before the run, when the run may turn out not to need the rest. */
    PARTITIONS_FOR_LIMIT = 2,
    PARTITIONS_FOR_JOIN = 16,
    /* A scan of so few files holds them all open; of more, the largest stands for the others. */
    FILES_HELD_OPEN = 32,
    GUESSED_BYTES_PER_VALUE = 8,
};

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

static Scan *create_scan(Session *session, Arena *arena, const Source *source) {
    const Table *table = source->lake.table;
    Scan *scan = arena_new(arena, Scan);
    Fields fields = table_all_columns(table, arena);
    bool *needed = arena_array(arena, bool, fields.count);
    *scan = (Scan){
        .base = {.methods = &scan_methods, .table = table->name},
        .session = session,
        .table = table,
        .reading = {storage_access_child(arena, table->context.files.access, &session->cancel),
                    table->context.files.connection},
        .prunes = session->settings.enable_pruning,
        .partition_limit = session->settings.max_scan_partitions,
        .fields = fields,
        .request = {.needed = needed},
        .warning_arena = arena_create_child(arena),
    };
    pthread_mutex_init(&scan->lock, NULL);
    arena_defer(arena, destroy_lock, &scan->lock);
    for (size_t i = 0; i < source->columns.count; i++) {
        size_t index = source->columns.items[i]->index;
        if (source->columns.items[i]->needed) {
            needed[index] = true;
            vector_push(arena, &scan->columns, index);
        }
    }
    return scan;
}

static bool may_stop_early(const ScanOptions *options) {
    return options->source->lake.limit >= 0 && !options->explained;
}

/* A join may rule out partitions by its keys, which only the run knows. */
static bool may_join_on_partitions(const Scan *scan, const ScanOptions *options) {
    bool reads_one = false;
    for (size_t i = 0; i < scan->table->partition_columns.count; i++) {
        reads_one = reads_one || scan->request.needed[scan->table->partition_columns.items[i]];
    }
    return reads_one && options->joined && !options->explained && scan->partitions.count > 1;
}

static bool list_files(Scan *scan, Arena *arena, const ScanOptions *options, Error *error) {
    size_t count = scan->partitions.count;
    if (may_stop_early(options)) {
        count = MINIMUM(count, (size_t)PARTITIONS_FOR_LIMIT);
        count = scan->partition_limit > 0 ? MINIMUM(count, scan->partition_limit) : count;
    } else if (!scan_check_partition_count(scan, count, error)) {
        return false;
    } else if (may_join_on_partitions(scan, options)) {
        count = MINIMUM(count, (size_t)PARTITIONS_FOR_JOIN);
    }
    scan->listed_count = count;
    SplitList list = {0};
    if ((count > 0 || scan->table->partition_columns.count == 0) &&
        !scan_list_splits(scan, arena, scan->partitions.items, count, &list, error)) {
        return false;
    }
    for (size_t i = 0; i < list.splits.count; i++) {
        vector_push(arena, &scan->files, (PlannedFile){.split = &list.splits.items[i]});
    }
    scan->figures.skipped_files = list.skipped_files;
    scan->figures.skipped_bytes = list.skipped_bytes;
    scan->figures.of_table = list.figures;
    return true;
}

static bool needs_footer(const PlannedFile *file) {
    return file->split->counted == ROW_COUNT_UNKNOWN &&
           file->split->file.layout->format->has_footer;
}

/* A file that fails here fails again if the run needs it. */
static void try_to_open(const Scan *scan, Arena *arena, PlannedFile *file) {
    Error ignored = {0};
    if (needs_footer(file)) {
        file->reader = scan_open_split(scan, arena, file->split, &ignored);
    }
}

static void read_footers(Scan *scan, Arena *arena, const ScanOptions *options) {
    bool opens_all = scan->files.count <= FILES_HELD_OPEN && !may_stop_early(options) &&
                     !may_join_on_partitions(scan, options);
    for (size_t i = 1; opens_all && i < scan->files.count; i++) {
        if (needs_footer(&scan->files.items[i])) {
            storage_open_ahead(scan->reading.access, arena, scan->files.items[i].split->file.path);
        }
    }
    PlannedFile *largest = scan->files.items;
    for (size_t i = 0; i < scan->files.count; i++) {
        PlannedFile *file = &scan->files.items[i];
        largest = file->split->file.size > largest->split->file.size ? file : largest;
        if (opens_all) {
            try_to_open(scan, arena, file);
        }
    }
    if (!opens_all && largest && (options->joined || options->explained)) {
        try_to_open(scan, arena, largest);
    }
}

static void prune_files(Scan *scan) {
    size_t kept = 0;
    for (size_t i = 0; i < scan->files.count; i++) {
        const PlannedFile *file = &scan->files.items[i];
        if (scan_file_may_match(scan->table, file, scan->request.predicate)) {
            scan->figures.kept_bytes += file->split->file.size;
            scan->files.items[kept++] = *file;
        } else {
            scan->figures.skipped_bytes += file->split->file.size;
            scan->figures.skipped_files++;
        }
    }
    scan->files.count = kept;
}

/* Filling decodes whole units, which a LIMIT should not wait for. */
static ColumnCacheUse choose_cache_use(const Scan *scan, const ScanOptions *options) {
    if (!scan->session->settings.enable_column_cache) {
        return COLUMN_CACHE_OFF;
    }
    double bytes =
        (double)scan->base.row_estimate * (double)scan->columns.count * GUESSED_BYTES_PER_VALUE;
    bool fits = bytes <= (double)column_cache_scan_limit(&scan->reading);
    return fits && options->source->lake.limit < 0 ? COLUMN_CACHE_FILL : COLUMN_CACHE_READ;
}

static const char *describe_figures(const Scan *scan, Arena *arena) {
    const ScanFigures *figures = &scan->figures;
    Buffer text = {0};
    if (scan->table->version) {
        buffer_printf(&text, "%s; ", scan->table->version);
    }
    buffer_printf(&text, "%" PRIu64 " rows estimated; ", scan->base.row_estimate);
    if (scan->table->partition_columns.count > 0) {
        buffer_printf(&text, "partitions %zu kept, %zu skipped; ", scan->partitions.count,
                      figures->skipped_partitions);
    }
    if (figures->of_table) {
        buffer_printf(&text, "%s; ", figures->of_table);
    }
    buffer_printf(&text, "files %zu kept, %zu skipped; bytes %" PRIu64 " kept, %" PRIu64 " skipped",
                  scan->files.count, figures->skipped_files, figures->kept_bytes,
                  figures->skipped_bytes);
    return buffer_finish(&text, arena);
}

Scan *scan_plan(Session *session, Arena *arena, const ScanOptions *options, Error *error) {
    int64_t start = clock_monotonic();
    Scan *scan = create_scan(session, arena, options->source);
    if (!scan_choose_partitions(scan, arena, options, error) ||
        !list_files(scan, arena, options, error)) {
        return NULL;
    }
    read_footers(scan, arena, options);
    prune_files(scan);
    if (!scan_estimate(scan, arena, options, error)) {
        return NULL;
    }
    scan->cache = choose_cache_use(scan, options);
    scan->base.figures = describe_figures(scan, arena);
    scan->sql = db_scan_sql(session->connection, arena, &scan->base);
    scan_finish(scan);
    scan->planning_micros = clock_monotonic() - start;
    return scan;
}

const char *scan_sql(const Scan *scan) {
    return scan->sql;
}

void scan_finish(Scan *scan) {
    pthread_mutex_lock(&scan->lock);
    for (size_t i = 0; i < scan->warnings.count; i++) {
        session_warn(scan->session, WARNING_WARNING, ERROR_UNREADABLE_FILE, "%s",
                     scan->warnings.items[i]);
    }
    scan->warnings.count = 0;
    pthread_mutex_unlock(&scan->lock);
}

const char *scan_describe(Scan *scan, Arena *arena) {
    return arena_printf(arena, "%s %s: %s", scan->table->methods->kind, scan->table->name,
                        scan->base.figures);
}

const char *scan_describe_work(Scan *scan, Arena *arena) {
    const ScanWork *work = &scan->work;
    StorageFigures storage = storage_figures(scan->reading.access);
    uint64_t units = work->units_from_cache;
    const char *kept =
        units > 0 ? arena_printf(arena, "; %" PRIu64 " units from the column cache", units) : "";
    return arena_printf(
        arena,
        "  read %" PRIu64 " rows, %" PRIu64 " files, %" PRIu64 " bytes (%" PRIu64
        " fetched); cache %" PRIu64 " hits, %" PRIu64
        " misses; planning %.1f ms, reading %.1f ms%s",
        (uint64_t)work->rows, (uint64_t)work->files, storage.bytes_read + work->bytes_received,
        storage.bytes_fetched + work->bytes_received, storage.cache_hits, storage.cache_misses,
        (double)scan->planning_micros / 1000, (double)work->micros / 1000, kept);
}
