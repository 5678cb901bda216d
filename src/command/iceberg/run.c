#include "command/iceberg/run.h"

#include "base/calendar.h"
#include "base/random.h"
#include "catalog/unfinished.h"
#include "engine/engine.h"
#include "metastore/cache.h"
#include "metastore/failure.h"
#include "metastore/hive_type.h"

enum {
    /* Later runs hold the table's lock throughout, so that a long statement is not overtaken for
     * ever. A REST catalog has no lock against other processes. */
    HOPEFUL_RUNS = 2,
    MAX_RUNS = 10,
    BACKOFF_MICROS = 20000,
};

static FormatContext files_of(const IcebergRun *run) {
    return (FormatContext){.access = run->lake->access, .connection = run->session->connection};
}

static IcebergTarget *take_target(IcebergRun *run, IcebergTarget *target) {
    if (target) {
        target->lock = run->lock;
    }
    return run->target = target;
}

IcebergTarget *iceberg_run_adopt(IcebergRun *run, const Table *table, Error *error) {
    return take_target(run, iceberg_target_of(run->call, iceberg_table_of(table), error));
}

IcebergTarget *iceberg_run_open(IcebergRun *run, Error *error) {
    ObjectName name = run->lake->name;
    MetaTable *definition = NULL;
    if (!metastore_find_table(&run->call, name.database, name.table, &definition, error)) {
        return NULL;
    }
    if (!definition) {
        meta_refuse_table(&run->call, ERROR_NO_SUCH_TABLE, name.database, name.table, error);
        return NULL;
    }
    if (!iceberg_is_table(definition)) {
        error_set(
            error, ERROR_NOT_SUPPORTED,
            "'%s.%s.%s' is not an Iceberg table, and Tarn supports this statement for no other",
            name.catalog, name.database, name.table);
        return NULL;
    }
    TableContext context = {.store = run->call.store, .files = files_of(run)};
    run->table = iceberg_table_open(run->arena, &context, definition, error);
    return run->table ? iceberg_run_adopt(run, run->table, error) : NULL;
}

IcebergTarget *iceberg_run_create(IcebergRun *run) {
    MetaTable *definition = arena_new(run->arena, MetaTable);
    *definition = (MetaTable){
        .database = run->lake->name.database,
        .name = hive_name_fold(run->arena, run->lake->name.table),
        .kind = META_EXTERNAL_TABLE,
        .owner = run->session->user,
        .create_time = (int32_t)(clock_wall() / MICROS_PER_SECOND),
    };
    return take_target(run, iceberg_target_create(run->call, files_of(run), definition));
}

static bool forget_files(void *context, Error *error) {
    const IcebergRun *run = context;
    return unfinished_forget(run->session->instance, run->target->write_id, error);
}

IcebergChange *iceberg_run_change(IcebergRun *run, Error *error) {
    IcebergTarget *target = run->target;
    const char *folders[] = {iceberg_data_folder(target), iceberg_metadata_folder(target)};
    if (!storage_check_write(target->files.access, folders[0], error) ||
        !storage_check_write(target->files.access, folders[1], error)) {
        return NULL;
    }
    target->before_commit = forget_files;
    target->before_commit_context = run;
    return unfinished_note(run->session->instance, target->write_id,
                           &(TextList){.items = folders, .count = COUNT_OF(folders)}, error)
               ? iceberg_change_create(target)
               : NULL;
}

bool iceberg_run_query(IcebergRun *run, IcebergChange *change, Query *query, Lineage lineage,
                       uint64_t *row_count, Error *error) {
    const char *sql = query ? engine_sql(run->binder, query, error) : NULL;
    return sql && engine_write_iceberg(run->session, change, sql, lineage, row_count, error);
}

static bool run_once(IcebergRun *run, bool (*body)(IcebergRun *, Error *), bool locked,
                     Error *error) {
    ObjectName name = run->lake->name;
    run->call = run->lake->call;
    run->call.arena = run->arena;
    run->binder = binder_create(run->session, run->arena, run->lake->command->parameters);
    /* The binder would take a definition that is out of date. */
    meta_cache_clear(run->call.store->cache);
    run->lock = locked ? metastore_lock(&run->call, name.database, name.table, NULL, error) : NULL;
    bool done = (run->lock || !locked) && body(run, error);
    metastore_unlock(run->lock);
    if (run->target) {
        iceberg_abandon(run->target, 0);
    }
    if (run->target && run->target->before_commit) {
        (void)!forget_files(run, &(Error){0});
    }
    return done;
}

bool iceberg_run(LakeTarget *lake, bool (*body)(IcebergRun *run, Error *error), const void *context,
                 Error *error) {
    Session *session = lake->command->session;
    Outcome before = lake->command->outcome;
    for (int64_t number = 1;; number++) {
        IcebergRun run = {
            .lake = lake, .session = session, .arena = arena_create(), .context = context};
        lake->command->outcome = before;
        bool done = run_once(&run, body, number > HOPEFUL_RUNS, error);
        arena_destroy(run.arena);
        if (done || error->code != ERROR_CONFLICT || number == MAX_RUNS ||
            !cancel_sleep(&session->cancel, random_id() % (number * BACKOFF_MICROS), error)) {
            return done;
        }
        session_clear_warnings(session);
    }
}
