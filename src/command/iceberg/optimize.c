/* OPTIMIZE TABLE: rewrites each partition's small files as few, without their deleted rows. */
#include "command/iceberg/run.h"
#include "command/names.h"

typedef struct Candidates {
    size_t count;
    bool has_urgent; /* a file that is worth rewriting even alone */
} Candidates;

static bool is_urgent(const IcebergMetadata *metadata, const IcebergTask *task) {
    return task->vector || task->position_deletes.count > 0 || task->equality_deletes.count > 0 ||
           task->file.spec->id != metadata->spec->id;
}

static bool choose_files(IcebergChange *change, TextList *paths, Error *error) {
    Arena *arena = change->target->call.arena;
    const IcebergMetadata *metadata = change->base.metadata;
    int64_t small = iceberg_target_file_size(metadata) / 4 * 3;
    const IcebergPlan *plan = iceberg_change_plan(change, error);
    if (!plan) {
        return false;
    }
    Map partitions = {0};
    Candidates **groups = arena_array(arena, Candidates *, plan->tasks.count);
    Buffer *key = buffer_create(arena);
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const IcebergTask *task = &plan->tasks.items[i];
        if (task->file.entry->file_size >= small && !is_urgent(metadata, task)) {
            continue;
        }
        key->length = 0;
        iceberg_append_partition_key(key, task->file.spec, task->file.entry->partition);
        groups[i] = map_get(&partitions, buffer_slice(key));
        if (!groups[i]) {
            groups[i] = arena_new(arena, Candidates);
            map_put(arena, &partitions, arena_slice(arena, buffer_slice(key)), groups[i]);
        }
        groups[i]->count++;
        groups[i]->has_urgent |= is_urgent(metadata, task);
    }
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const char *path = plan->tasks.items[i].file.entry->path;
        if (groups[i] && (groups[i]->count > 1 || groups[i]->has_urgent)) {
            vector_push(arena, paths, path);
            iceberg_change_touch(change, slice_of(path), error)->removed = true;
        }
    }
    return true;
}

static bool compact(IcebergRun *run, Error *error) {
    Query *rows = bind_lake_rows(run->binder, *(const TableName *)run->context, error);
    IcebergChange *change = rows && iceberg_run_adopt(run, rows->from->lake.table, error)
                                ? iceberg_run_change(run, error)
                                : NULL;
    TextList paths = {0};
    if (!change || !choose_files(change, &paths, error)) {
        return false;
    }
    if (paths.count == 0) {
        return true;
    }
    bind_only_files(run->binder, rows, &paths);
    change->delta.keeps_rows = true;
    Lineage lineage = change->base.metadata->format_version >= 3 ? LINEAGE_KEPT : LINEAGE_NEW;
    if (!engine_check_rewritable(run->target, error) ||
        !iceberg_run_query(run, change, rows, lineage, &(uint64_t){0}, error)) {
        return false;
    }
    return iceberg_commit(run->target, iceberg_change_propose, change, error);
}

/* Fills a row of MySQL's result. */
static bool optimize(Command *command, TableName name, Value *row, Error *error) {
    LakeTarget lake;
    if (!is_external(command->session, name)) {
        return fail(
            error, ERROR_NOT_SUPPORTED,
            "OPTIMIZE TABLE is supported only on Iceberg tables, named in their own catalog; "
            "'%s' is not",
            name.table);
    }
    if (!lake_begin_change(command, name, &lake, error) ||
        !iceberg_run(&lake, compact, &name, error)) {
        return false;
    }
    row[0] = value_text(arena_printf(command->arena, "%s.%s", lake.name.database, lake.name.table));
    row[1] = value_text("optimize");
    row[2] = value_text("status");
    row[3] = value_text("OK");
    return true;
}

bool command_optimize(Command *command, Error *error) {
    static const char *const names[] = {"Table", "Op", "Msg_type", "Msg_text"};
    const MaintainStatement *statement = command->statement->maintain;
    if (statement->partition.count > 0) {
        return fail(error, ERROR_NOT_SUPPORTED, "OPTIMIZE TABLE ... PARTITION is not supported");
    }
    Value *cells = arena_array(command->arena, Value, statement->names.count * COUNT_OF(names));
    bool done = true;
    for (size_t i = 0; done && i < statement->names.count; i++) {
        done = optimize(command, statement->names.items[i], cells + i * COUNT_OF(names), error);
    }
    done = done && rows_begin_text(command->sink, command->arena, names, COUNT_OF(names), error);
    for (size_t i = 0; done && i < statement->names.count; i++) {
        done = command->sink->row(command->sink, cells + i * COUNT_OF(names), error);
    }
    return done;
}
