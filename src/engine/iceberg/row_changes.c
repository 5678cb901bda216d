/* DELETE, UPDATE and MERGE. The statement's query runs once, into a temporary table; from there its
 * positions become deletion vectors or position delete files, and its values data files. */
#include "db/batch.h"
#include "db/quote.h"
#include "engine/engine.h"
#include "engine/iceberg/files.h"
#include "engine/scan/state.h"

/* With the columns of a LakeChange. */
#define STAGED "temp.changed_rows"

typedef struct Collector {
    IcebergChange *change;
    bool may_repeat;
    IcebergTouch *touch; /* the last row's */
    uint64_t count;
} Collector;

static bool collect_row(Collector *collector, Slice path, int64_t position, Error *error) {
    const char *table = collector->change->target->name;
    if (!collector->touch || !slice_is(path, collector->touch->task->file.entry->path)) {
        collector->touch = iceberg_change_touch(collector->change, path, error);
        if (!collector->touch) {
            return false;
        }
    }
    if (position > UINT32_MAX) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn cannot change a file of table '%s' that has over 2^32 rows", table);
    }
    bool first = roaring_bitmap_add_checked(collector->touch->rows, (uint32_t)position);
    collector->count += first;
    return first || collector->may_repeat ||
           fail(error, ERROR_SUBQUERY_ROWS,
                "MERGE matched one row of table '%s' with more than one row of the source; make "
                "the source's keys unique",
                table);
}

static bool collect_batch(void *context, duckdb_data_chunk batch, Error *error) {
    BatchColumn paths = batch_column(duckdb_data_chunk_get_vector(batch, 0));
    BatchColumn positions = batch_column(duckdb_data_chunk_get_vector(batch, 1));
    for (size_t row = 0, count = duckdb_data_chunk_get_size(batch); row < count; row++) {
        if (!collect_row(context, batch_get(&paths, row).bytes, batch_get(&positions, row).integer,
                         error)) {
            return false;
        }
    }
    return true;
}

typedef struct DeleteNaming {
    IcebergChange *change;
    const char *folder;
} DeleteNaming;

static const IcebergFile *data_file_of(const IcebergChange *change, const Value *key) {
    const IcebergTouch *touch = map_get(&change->touches, key->bytes);
    return &touch->task->file;
}

static const char *name_delete_file(void *context, Arena *arena, const Value *key, size_t number,
                                    Error *error) {
    (void)number;
    (void)error;
    const DeleteNaming *naming = context;
    const IcebergFile *data = data_file_of(naming->change, key);
    return iceberg_new_data_path(naming->change->target, arena, naming->folder, data->spec,
                                 data->entry->partition, "-deletes");
}

/* NULL if no touched file stays. */
static const char *positions_sql(const IcebergChange *change) {
    Buffer *sql = buffer_create(change->target->call.arena);
    size_t staying = 0;
    buffer_append_text(sql, "SELECT DISTINCT o0, o1 FROM " STAGED " WHERE o0 IN (");
    for (size_t i = 0; i < change->touched.count; i++) {
        const IcebergTouch *touch = change->touched.items[i];
        if (!touch->removed) {
            buffer_append_text(sql, staying++ > 0 ? ", " : "");
            sql_append_string(sql, slice_of(touch->task->file.entry->path));
        }
    }
    buffer_append_text(sql, ")");
    return staying > 0 ? buffer_text(sql) : NULL;
}

/* One for each data file, so that readers and compactions can tell whose it is unopened. */
static bool write_position_deletes(Session *session, IcebergChange *change, Error *error) {
    IcebergTarget *target = change->target;
    Arena *arena = target->call.arena;
    FilesRequest request = {
        .sql = positions_sql(change),
        .order = "o1",
        .name_file = name_delete_file,
        .context = &(DeleteNaming){change, iceberg_data_folder(target)},
    };
    IcebergFormat format;
    WrittenFiles files = {0};
    if (!request.sql) {
        return true;
    }
    request.shape = iceberg_choose_shape(session, target, &format);
    vector_push(arena, &request.shape.columns,
                (Field){"file_path", type_of(TYPE_TEXT), ICEBERG_DELETE_PATH_ID, .required = true});
    vector_push(arena, &request.shape.columns,
                (Field){"pos", type_of(TYPE_BIGINT), ICEBERG_DELETE_POSITION_ID, .required = true});
    vector_push(arena, &request.keys, (WriteKey){"o0", type_of(TYPE_TEXT)});
    if (!iceberg_run_request(session, target, &request, &files, error)) {
        return false;
    }
    for (size_t i = 0; i < files.count; i++) {
        const IcebergFile *data = data_file_of(change, files.items[i].key);
        IcebergEntry entry = iceberg_new_entry(ICEBERG_POSITION_DELETES, format,
                                               files.items[i].path, data->entry->partition);
        entry.referenced_data_file = data->entry->path;
        if (!iceberg_describe_file(target, NULL, &files.items[i], &entry, error)) {
            return false;
        }
        vector_push(arena, &change->delta.added, (IcebergNewFile){data->spec, entry});
    }
    return true;
}

static const char *values_sql(Arena *arena, const LakeChange *plan) {
    Buffer *sql = buffer_create(arena);
    for (size_t i = LAKE_CHANGE_VALUES; i < plan->rows->columns.count; i++) {
        buffer_printf(sql, "%s s.o%zu AS o%zu", sql->length ? "," : "SELECT", i,
                      i - LAKE_CHANGE_VALUES);
    }
    buffer_printf(sql, " FROM " STAGED " AS s WHERE s.o%d", LAKE_CHANGE_WRITES);
    return buffer_text(sql);
}

static bool write_staged(Session *session, const LakeChange *plan, IcebergChange *change,
                         uint64_t *row_count, Error *error) {
    Arena *arena = change->target->call.arena;
    bool has_vectors = change->base.metadata->format_version >= 3;
    Collector collector = {.change = change, .may_repeat = !plan->updates};
    DbRows added = {0};
    if (!db_stream(session->connection, "SELECT o0, o1 FROM " STAGED " WHERE o0 IS NOT NULL",
                   DB_NO_PARAMETERS, collect_batch, &collector, error) ||
        !db_query(session->connection, arena, "SELECT count(*) FROM " STAGED " WHERE o0 IS NULL",
                  DB_NO_PARAMETERS, &added, error) ||
        !iceberg_change_merge_deletes(change, error) ||
        !(has_vectors ? iceberg_change_write_vectors(change, error)
                      : write_position_deletes(session, change, error))) {
        return false;
    }
    *row_count = collector.count + (uint64_t)added.items[0][0].integer;
    return plan->rows->columns.count <= LAKE_CHANGE_VALUES ||
           engine_write_iceberg(session, change, values_sql(arena, plan),
                                plan->keeps_row_ids ? LINEAGE_OF_UPDATES : LINEAGE_NEW,
                                &(uint64_t){0}, error);
}

/* Other writers' files that this rules out are no conflict. */
static const Predicate *filter_of(Arena *arena, const Source *target) {
    Expressions filters = target->lake.filters;
    bool exact = false;
    return filters.count == 0
               ? NULL
               : scan_predicate_of(arena, plan_junction(arena, OPERATION_AND, &filters), &exact);
}

bool engine_change_iceberg(Binder *binder, const LakeChange *plan, IcebergChange *change,
                           uint64_t *row_count, Error *error) {
    Session *session = binder_session(binder);
    Arena *arena = binder_arena(binder);
    const char *sql = !plan->updates || engine_check_rewritable(change->target, error)
                          ? engine_sql(binder, plan->rows, error)
                          : NULL;
    if (!sql) {
        return false;
    }
    change->filter = filter_of(arena, plan->target);
    bool written =
        db_run(session->connection,
               arena_printf(arena, "CREATE OR REPLACE TEMP TABLE changed_rows AS %s", sql),
               error) &&
        write_staged(session, plan, change, row_count, error);
    (void)!db_run(session->connection, "DROP TABLE IF EXISTS " STAGED, &(Error){0});
    return written;
}
