/* Which partitions a scan reads. Simple filters are checked here; DuckDB evaluates any
 * other that reads only partition columns, over the partitions' values. */
#include "engine/scan/state.h"

#include <inttypes.h>

bool scan_partition_place(const Table *table, size_t column, size_t *place) {
    for (size_t i = 0; i < table->partition_columns.count; i++) {
        if (table->partition_columns.items[i] == column) {
            *place = i;
            return true;
        }
    }
    return false;
}

typedef struct PartitionTest {
    const Table *table;
    const Partition *partition;
} PartitionTest;

static bool partition_passes(void *context, const Predicate *leaf) {
    const PartitionTest *test = context;
    size_t place = 0;
    if (!scan_partition_place(test->table, leaf->column, &place)) {
        return true;
    }
    Bounds bounds = bounds_of_value(test->partition->values[place]);
    return bounds_may_match(&bounds, leaf);
}

bool scan_partition_may_match(const Table *table, const Partition *partition,
                              const Predicate *predicate) {
    return predicate_may_match(predicate, partition_passes, &(PartitionTest){table, partition});
}

/* The partitions as rows: the values of each, then its number. One thread reads them, once. */
typedef struct PartitionRows {
    DbScan base;
    const Partitions *partitions;
    const DbScanRequest *request;
    size_t next;
    bool *kept;
} PartitionRows;

static void *begin_rows(DbScan *scan, const DbScanRequest *request) {
    PartitionRows *rows = (PartitionRows *)scan;
    rows->request = request;
    return rows;
}

static void *share_rows(void *rows) {
    return rows;
}

static void end_rows(void *rows) {
    (void)rows;
}

static bool next_rows(void *thread, const duckdb_vector *vectors, DbScanBatch *batch,
                      Error *error) {
    (void)error;
    PartitionRows *rows = thread;
    batch->count = MINIMUM(rows->partitions->count - rows->next, (size_t)BATCH_CAPACITY);
    for (size_t i = 0; i < rows->request->column_count; i++) {
        size_t place = rows->request->columns[i];
        BatchColumn column = batch_column(vectors[i]);
        for (size_t row = 0; row < batch->count; row++) {
            size_t number = rows->next + row;
            batch_set(&column, row,
                      place + 1 < rows->base.column_count
                          ? rows->partitions->items[number].values[place]
                          : value_integer((int64_t)number));
        }
    }
    rows->next += batch->count;
    batch->finished = batch->count == 0;
    return true;
}

static const DbScanMethods row_methods = {
    .begin_run = begin_rows,
    .end_run = end_rows,
    .begin_thread = share_rows,
    .end_thread = end_rows,
    .next = next_rows,
};

static bool mark_kept(void *context, duckdb_data_chunk batch, Error *error) {
    (void)error;
    PartitionRows *rows = context;
    BatchColumn numbers = batch_column(duckdb_data_chunk_get_vector(batch, 0));
    for (size_t row = 0; row < duckdb_data_chunk_get_size(batch); row++) {
        rows->kept[batch_get(&numbers, row).integer] = true;
    }
    return true;
}

static PartitionRows *create_rows(const Scan *scan, Arena *arena) {
    const Table *table = scan->table;
    size_t count = table->partition_columns.count;
    DbScanColumn *columns = arena_array(arena, DbScanColumn, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t index = table->partition_columns.items[i];
        columns[i] = db_scan_column(arena, arena_printf(arena, "c%zu", index),
                                    table->columns.items[index].type);
    }
    columns[count] = db_scan_column(arena, "place", type_of(TYPE_BIGINT));
    PartitionRows *rows = arena_new(arena, PartitionRows);
    rows->base = (DbScan){
        .methods = &row_methods,
        .columns = columns,
        .column_count = count + 1,
        .row_estimate = scan->partitions.count,
        .thread_limit = 1,
        .table = table->name,
        .figures = "partitions",
    };
    rows->partitions = &scan->partitions;
    rows->kept = arena_array(arena, bool, scan->partitions.count);
    return rows;
}

/* A filter may fail for a partition whose rows would never have met it. Nothing is pruned then,
 * and the query itself shows whether the failure is real. */
static bool evaluate(Scan *scan, Arena *arena, const char *alias, const char *condition,
                     Error *error) {
    DbConnection *connection = scan->session->connection;
    PartitionRows *rows = create_rows(scan, arena);
    const char *sql = arena_printf(arena, "SELECT place FROM %s AS %s WHERE %s",
                                   db_scan_sql(connection, arena, &rows->base), alias, condition);
    Error ignored = {0};
    if (!db_stream(connection, sql, DB_NO_PARAMETERS, mark_kept, rows, &ignored)) {
        return cancel_check(&scan->session->cancel, error);
    }
    size_t kept = 0;
    for (size_t i = 0; i < scan->partitions.count; i++) {
        if (rows->kept[i]) {
            scan->partitions.items[kept++] = scan->partitions.items[i];
        }
    }
    scan->partitions.count = kept;
    return true;
}

static bool reads_only_partitions(const Table *table, const Expression *expression) {
    size_t place = 0;
    if (expression->kind == EXPRESSION_COLUMN) {
        return scan_partition_place(table, expression->column->index, &place);
    }
    bool only = expression->kind == EXPRESSION_CONSTANT || expression->kind == EXPRESSION_CALL;
    for (size_t i = 0; only && i < expression->arguments.count; i++) {
        only = reads_only_partitions(table, expression->arguments.items[i]);
    }
    return only;
}

/* Sets the predicate, and returns what is left for DuckDB to say of the partitions, or "". */
static const char *split_filters(Scan *scan, Arena *arena, const ScanOptions *options) {
    const Expressions *filters = &options->source->lake.filters;
    Buffer condition = {0};
    for (size_t i = 0; scan->prunes && i < filters->count; i++) {
        const Expression *filter = filters->items[i];
        bool exact = false;
        scan->request.predicate =
            predicate_and(arena, scan->request.predicate, scan_predicate_of(arena, filter, &exact));
        if (!exact && !filter->is_volatile && options->filter_sql[i] &&
            reads_only_partitions(scan->table, filter)) {
            buffer_printf(&condition, "%s(%s)", condition.length > 0 ? " AND " : "",
                          options->filter_sql[i]);
        }
    }
    return buffer_finish(&condition, arena);
}

bool scan_choose_partitions(Scan *scan, Arena *arena, const ScanOptions *options, Error *error) {
    const Table *table = scan->table;
    const char *condition = split_filters(scan, arena, options);
    if (table->partition_columns.count == 0) {
        return true;
    }
    /* EXPLAIN counts the skipped ones, so it gives no hint. */
    TableRequest request = scan->request;
    request.predicate = options->explained ? NULL : request.predicate;
    Partitions all = {0};
    if (!table->methods->list_partitions(table, arena, &request, &all, error)) {
        return false;
    }
    for (size_t i = 0; i < all.count; i++) {
        if (scan_partition_may_match(table, &all.items[i], scan->request.predicate)) {
            vector_push(arena, &scan->partitions, all.items[i]);
        }
    }
    if (*condition && scan->partitions.count > 0 &&
        !evaluate(scan, arena, options->alias, condition, error)) {
        return false;
    }
    scan->figures.skipped_partitions = all.count - scan->partitions.count;
    return true;
}

bool scan_check_partition_count(const Scan *scan, size_t count, Error *error) {
    if (scan->partition_limit > 0 && count > scan->partition_limit) {
        return fail(error, ERROR_TOO_BIG_SELECT,
                    "The query would read %zu partitions of %s, but max_scan_partitions is %" PRIu64
                    "; filter on the partition columns, or raise that variable",
                    scan->partitions.count, scan->table->name, scan->partition_limit);
    }
    return true;
}

bool scan_list_splits(Scan *scan, Arena *arena, const Partition *partitions, size_t count,
                      SplitList *list, Error *error) {
    const Table *table = scan->table;
    bool ok =
        table->methods->list_splits(table, arena, &scan->request, partitions, count, list, error);
    pthread_mutex_lock(&scan->lock);
    for (size_t i = 0; i < list->warnings.count; i++) {
        const char *warning = arena_text(scan->warning_arena, list->warnings.items[i]);
        vector_push(scan->warning_arena, &scan->warnings, warning);
    }
    pthread_mutex_unlock(&scan->lock);
    return ok;
}
