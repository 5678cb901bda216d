/* One run of a scan, on DuckDB's threads. Units are handed out in the order of the files, so that
 * rows have one order however many threads read them; files are opened a little ahead. */
#include "engine/scan/state.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    FILES_OPENED_AHEAD = 16,
    LARGEST_PARTITION_BATCH = 1024,
    BATCH_GROWTH = 4,
};

/* Lives in its own arena, with the reader if the run opened it. */
typedef struct OpenFile {
    Arena *arena;
    PlannedFile file;
    size_t unit_count; /* 0 if the file is skipped */
    size_t next_unit;
    atomic_size_t references; /* the run's, and one for each unit being read */
} OpenFile;

typedef struct Run {
    Scan *scan;
    const DbScanRequest *request;
    const Predicate *predicate; /* the scan's, and what the pushed filters add */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    Arena *arena;
    VECTOR(PlannedFile) files;
    size_t current;                      /* the file whose units are being handed out */
    size_t next_to_open;                 /* those from `current` to here are open or being opened */
    OpenFile *ahead[FILES_OPENED_AHEAD]; /* file i, once open, is at i % FILES_OPENED_AHEAD */
    size_t next_to_announce;
    size_t next_partition;
    size_t listed_count;
    uint64_t sequence;
    Error failure;
    double known_weight; /* of the files: see weight_of */
    double passed_weight;
    _Atomic double progress;
} Run;

typedef struct Worker {
    Run *run;
    Arena *arena; /* for one unit */
    bool is_busy;
    UnitReader *unit; /* NULL if the file is only counted */
    uint64_t rows_to_count;
    uint64_t sequence;
    /* These three have an entry for each requested column. */
    const Fill **fills;
    duckdb_value *constants;
    const DbFilter **filters_left;
    duckdb_vector *file_vectors;
} Worker;

static size_t table_column(const Run *run, size_t place) {
    return run->scan->columns.items[run->request->columns[place]];
}

/* Its size; rows that are not in a file have only their number. */
static double weight_of(const Split *split) {
    return (double)MAXIMUM(split->file.opened ? split->row_count : split->file.size, 1);
}

static void add_file(Run *run, PlannedFile file) {
    vector_push(run->arena, &run->files, file);
    run->known_weight += weight_of(file.split);
}

static void *begin_run(DbScan *base, const DbScanRequest *request) {
    Arena *arena = arena_create();
    Scan *scan = (Scan *)base;
    Run *run = arena_new(arena, Run);
    *run = (Run){
        .scan = scan,
        .request = request,
        .predicate = scan->request.predicate,
        .arena = arena,
        .next_partition = scan->listed_count,
        .listed_count = scan->listed_count,
    };
    pthread_mutex_init(&run->lock, NULL);
    pthread_cond_init(&run->changed, NULL);
    for (size_t i = 0; i < scan->files.count; i++) {
        add_file(run, scan->files.items[i]);
    }
    for (size_t i = 0; scan->prunes && i < request->column_count; i++) {
        if (request->filters[i]) {
            size_t column = table_column(run, i);
            const Predicate *pushed = scan_predicate_of_pushed(arena, request->filters[i], column,
                                                               scan->fields.items[column].type);
            run->predicate = predicate_and(arena, run->predicate, pushed);
        }
    }
    return run;
}

static void release_file(void *object) {
    OpenFile *file = object;
    if (file && atomic_fetch_sub(&file->references, 1) == 1) {
        arena_destroy(file->arena);
    }
}

static void end_run(void *object) {
    Run *run = object;
    for (size_t i = 0; i < FILES_OPENED_AHEAD; i++) {
        release_file(run->ahead[i]);
    }
    pthread_cond_destroy(&run->changed);
    pthread_mutex_destroy(&run->lock);
    arena_destroy(run->arena);
}

/* A join with many keys pushes down a hash filter, which has no form as a predicate. */
static bool filter_may_pass(const Run *run, Arena *arena, size_t place, Value value) {
    const DbFilter *filter = run->request->filters[place];
    return !run->scan->prunes || !filter ||
           db_filter_may_pass(filter, db_arena_value(arena, value));
}

static bool partition_is_wanted(const Run *run, const Partition *partition) {
    const Table *table = run->scan->table;
    Arena *arena = arena_create();
    bool wanted = scan_partition_may_match(table, partition, run->predicate);
    for (size_t i = 0; wanted && i < run->request->column_count; i++) {
        size_t place = 0;
        wanted = !scan_partition_place(table, table_column(run, i), &place) ||
                 filter_may_pass(run, arena, i, partition->values[place]);
    }
    arena_destroy(arena);
    return wanted;
}

static bool file_is_wanted(const Run *run, Arena *arena, const PlannedFile *file) {
    const Table *table = run->scan->table;
    bool wanted = scan_file_may_match(table, file, run->predicate);
    if (wanted && table->methods->split_may_match &&
        run->predicate != run->scan->request.predicate) {
        wanted = table->methods->split_may_match(table, arena, file->split, run->predicate);
    }
    for (size_t i = 0; wanted && i < run->request->column_count; i++) {
        const Fill *fill = scan_find_fill(file->split, table_column(run, i));
        wanted = !fill || filter_may_pass(run, arena, i, fill->value);
    }
    return wanted;
}

/* Batches start small, for LIMIT's sake, and grow. */
static bool list_more(Run *run, Error *error) {
    Scan *scan = run->scan;
    size_t size = MINIMUM(run->listed_count * BATCH_GROWTH, (size_t)LARGEST_PARTITION_BATCH);
    if (scan->partition_limit > run->listed_count) {
        size = MINIMUM(size, scan->partition_limit - run->listed_count);
    }
    Partitions batch = {0};
    while (batch.count < size && run->next_partition < scan->partitions.count) {
        const Partition *partition = &scan->partitions.items[run->next_partition++];
        if (partition_is_wanted(run, partition)) {
            vector_push(run->arena, &batch, *partition);
        }
    }
    run->listed_count += batch.count;
    SplitList list = {0};
    if (batch.count > 0 &&
        !(scan_check_partition_count(scan, run->listed_count, error) &&
          scan_list_splits(scan, run->arena, batch.items, batch.count, &list, error))) {
        return false;
    }
    for (size_t i = 0; i < list.splits.count; i++) {
        add_file(run, (PlannedFile){.split = &list.splits.items[i]});
    }
    return true;
}

static bool needs_only_count(const Run *run, const Split *split) {
    bool only = split->counted != ROW_COUNT_UNKNOWN;
    for (size_t i = 0; only && i < run->request->column_count; i++) {
        only = scan_find_fill(split, table_column(run, i)) != NULL;
    }
    return only;
}

static OpenFile *open_file(const Run *run, PlannedFile planned, Error *error) {
    const Scan *scan = run->scan;
    Arena *arena = arena_create();
    OpenFile *file = arena_new(arena, OpenFile);
    file->arena = arena;
    atomic_init(&file->references, 1);
    if (!file_is_wanted(run, arena, &planned)) {
        return file;
    }
    if (!scan_prepare_file(scan, arena, needs_only_count(run, planned.split), &planned, error)) {
        arena_destroy(arena);
        return NULL;
    }
    file->file = planned;
    file->unit_count = planned.reader ? reader_unit_count(planned.reader) : 1;
    run->scan->work.files += planned.reader != NULL;
    return file;
}

/* There are fewer threads than an object store needs requests in flight. */
static void announce_files(Run *run) {
    size_t end = MINIMUM(run->files.count, run->next_to_open + MINIMUM(run->next_to_open,
                                                                       (size_t)FILES_OPENED_AHEAD));
    for (size_t i = MAXIMUM(run->next_to_announce, run->next_to_open); i < end; i++) {
        const PlannedFile *file = &run->files.items[i];
        if (!file->reader && !file->split->file.opened && !path_is_local(file->split->file.path) &&
            !needs_only_count(run, file->split) && file_is_wanted(run, run->arena, file)) {
            storage_open_ahead(run->scan->reading.access, run->arena, file->split->file.path);
        }
    }
    run->next_to_announce = end;
}

/* Lets go of the lock meanwhile. */
static void open_next(Run *run) {
    size_t index = run->next_to_open++;
    announce_files(run);
    PlannedFile planned = run->files.items[index];
    pthread_mutex_unlock(&run->lock);
    Error error = {0};
    OpenFile *file = open_file(run, planned, &error);
    pthread_mutex_lock(&run->lock);
    run->ahead[index % FILES_OPENED_AHEAD] = file;
    if (!file && run->failure.code == ERROR_NONE) {
        run->failure = error;
    }
    pthread_cond_broadcast(&run->changed);
}

/* With the lock held. NULL at the end, and after a failure. */
static OpenFile *find_work(Run *run) {
    while (run->failure.code == ERROR_NONE) {
        OpenFile **current = &run->ahead[run->current % FILES_OPENED_AHEAD];
        if (*current && (*current)->next_unit < (*current)->unit_count) {
            return *current;
        }
        if (*current) {
            release_file(*current);
            *current = NULL;
            run->passed_weight += weight_of(run->files.items[run->current++].split);
        } else if (run->next_to_open <
                   MINIMUM(run->files.count, run->current + FILES_OPENED_AHEAD)) {
            open_next(run);
        } else if (run->current < run->files.count) {
            pthread_cond_wait(&run->changed, &run->lock);
        } else if (run->next_partition == run->scan->partitions.count ||
                   !list_more(run, &run->failure)) {
            break;
        }
    }
    return NULL;
}

static const Predicate *leaf_for_split(void *context, Arena *arena, const Predicate *leaf) {
    (void)arena;
    const Fill *fill = scan_find_fill(((const PlannedFile *)context)->split, leaf->column);
    if (!fill) {
        return leaf;
    }
    Bounds bounds = bounds_of_value(fill->value);
    return bounds_may_match(&bounds, leaf) ? NULL : predicate_never();
}

static bool start_unit(Worker *worker, PlannedFile *file, size_t unit, Error *error) {
    const Run *run = worker->run;
    Arena *arena = worker->arena;
    size_t count = run->request->column_count;
    worker->fills = arena_array(arena, const Fill *, count);
    worker->constants = arena_array(arena, duckdb_value, count);
    worker->filters_left = arena_array(arena, const DbFilter *, count);
    worker->file_vectors = arena_array(arena, duckdb_vector, count);
    size_t *columns = arena_array(arena, size_t, count);
    FormatRequest request = {
        .columns = columns,
        .predicate = predicate_rewrite(arena, run->predicate, leaf_for_split, file),
        .filters = arena_array(arena, const DbFilter *, count),
        .bytes_received = &run->scan->work.bytes_received,
        .cache = run->scan->cache,
        .units_from_cache = &run->scan->work.units_from_cache,
    };
    for (size_t i = 0; i < count; i++) {
        worker->fills[i] = scan_find_fill(file->split, table_column(run, i));
        worker->filters_left[i] = run->request->filters[i];
        if (worker->fills[i]) {
            worker->constants[i] = db_arena_value(arena, worker->fills[i]->value);
        } else {
            request.filters[request.column_count] =
                run->scan->prunes ? run->request->filters[i] : NULL;
            columns[request.column_count++] = table_column(run, i);
        }
    }
    worker->is_busy = true;
    if (!file->reader) {
        worker->rows_to_count = file->bare_rows;
        return true;
    }
    worker->unit = reader_start(arena, file->reader, unit, &request, error);
    for (size_t i = 0, place = 0; run->scan->prunes && i < count; i++) {
        if (!worker->fills[i]) {
            worker->filters_left[i] = request.filters[place++];
        }
    }
    return worker->unit != NULL;
}

/* Partitions that are not yet listed are taken to be like the others. */
static void note_progress(Run *run, const OpenFile *file) {
    size_t partitions = run->scan->partitions.count;
    double within =
        weight_of(file->file.split) * (double)file->next_unit / (double)file->unit_count;
    double listed = partitions > 0 ? (double)run->next_partition / (double)partitions : 1;
    double share = (run->passed_weight + within) / run->known_weight * listed;
    run->progress = MAXIMUM(share, (double)run->progress);
}

static double progress_of(const void *run) {
    return ((const Run *)run)->progress;
}

/* Leaves the worker idle if there is no more. */
static bool take_unit(Worker *worker, Error *error) {
    Run *run = worker->run;
    worker->unit = NULL;
    arena_reset(worker->arena);
    pthread_mutex_lock(&run->lock);
    OpenFile *file = find_work(run);
    size_t unit = 0;
    if (file) {
        note_progress(run, file);
        unit = file->next_unit++;
        worker->sequence = run->sequence++;
        atomic_fetch_add(&file->references, 1);
        arena_defer(worker->arena, release_file, file);
    } else {
        run->progress = 1;
        *error = run->failure;
    }
    pthread_mutex_unlock(&run->lock);
    return file ? start_unit(worker, &file->file, unit, error) : error->code == ERROR_NONE;
}

static bool read_batch(Worker *worker, const duckdb_vector *vectors, DbScanBatch *batch,
                       Error *error) {
    size_t column_count = worker->run->request->column_count;
    for (size_t i = 0, place = 0; i < column_count; i++) {
        if (!worker->fills[i]) {
            worker->file_vectors[place++] = vectors[i];
        }
    }
    if (!worker->unit) {
        batch->count = MINIMUM(worker->rows_to_count, (uint64_t)BATCH_CAPACITY);
        worker->rows_to_count -= batch->count;
    } else if (reader_next(worker->unit, worker->file_vectors, &batch->count, error)) {
        batch->selection = reader_selection(worker->unit, &batch->selected_count);
    } else {
        return false;
    }
    for (size_t i = 0; batch->count > 0 && i < column_count; i++) {
        if (worker->fills[i]) {
            db_vector_set_constant(vectors[i], worker->constants[i], batch->count);
        }
    }
    return true;
}

/* A unit's end comes as an empty batch, so that the next unit gets fresh vectors. */
static bool next_batch(void *thread, const duckdb_vector *vectors, DbScanBatch *batch,
                       Error *error) {
    Worker *worker = thread;
    int64_t start = clock_monotonic();
    if (!cancel_check(&worker->run->scan->session->cancel, error) ||
        (!worker->is_busy && !take_unit(worker, error))) {
        return false;
    }
    batch->finished = !worker->is_busy;
    batch->sequence = worker->sequence;
    batch->filters_left = worker->filters_left;
    bool ok = batch->finished || read_batch(worker, vectors, batch, error);
    worker->is_busy = batch->count > 0;
    ScanWork *work = &worker->run->scan->work;
    work->rows += batch->selection && worker->is_busy ? batch->selected_count : batch->count;
    work->micros += clock_monotonic() - start;
    return ok;
}

static void *begin_thread(void *run) {
    Worker *worker = memory_allocate(sizeof *worker);
    worker->run = run;
    worker->arena = arena_create();
    return worker;
}

static void end_thread(void *thread) {
    Worker *worker = thread;
    arena_destroy(worker->arena);
    free(worker);
}

const DbScanMethods scan_methods = {
    .begin_run = begin_run,
    .end_run = end_run,
    .begin_thread = begin_thread,
    .end_thread = end_thread,
    .next = next_batch,
    .progress = progress_of,
};
