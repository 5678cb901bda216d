#include "command/lake/write.h"

#include "base/log.h"
#include "catalog/hive_journal.h"
#include "catalog/locations.h"
#include "db/quote.h"
#include "engine/engine.h"
#include "plan/hive/text_form.h"
#include "table/hive/partition.h"

#include <string.h>

#define TARGET_SIZE_KEY "write.target-file-size-bytes"

enum {
    DEFAULT_TARGET_SIZE = 512 << 20
};

bool lake_write_begin(LakeWrite *write, const char *parent, Error *error) {
    Session *session = write->command->session;
    Arena *arena = write->command->arena;
    const LakeTarget *target = write->target;
    HiveCommit *commit = &write->commit;
    commit->arena = arena;
    commit->context = target
                          ? lake_table_context(target)
                          : (TableContext){.files = {.access = locations_access(session, arena)}};
    commit->journal =
        hive_writes_journal(session->instance->hive_writes, arena, target ? target->catalog : NULL);
    if (target) {
        commit->intent.database = target->name.database;
        commit->intent.table = target->name.table;
    }
    return hive_commit_begin(commit, parent, error);
}

const char *lake_write_file_name(const LakeWrite *write, Arena *arena, size_t number) {
    return arena_printf(arena, "part-%s-%05zu", write->commit.intent.id, number);
}

void lake_write_include(LakeWrite *write, TextList partition) {
    vector_push(write->command->arena, &write->files, (StagedFile){.partition = partition});
}

typedef struct Fanning {
    LakeWrite *write;
    const LakeRows *rows;
} Fanning;

static bool key_text(const HiveTable *hive, Arena *arena, size_t key, Value value,
                     const char **text, Error *error) {
    *text = hive_partition_text(hive, arena, value);
    bool has_nul = value.kind == VALUE_TEXT && memchr(value.bytes.data, '\0', value.bytes.length);
    return (!has_nul && hive_partition_value(hive, key, *text, &value)) ||
           fail(error, ERROR_INCORRECT_VALUE,
                "The value '%s' cannot name a partition by key '%s' of table '%s'", *text,
                hive->keys.items[key].name, hive->table.name);
}

/* `dynamic` has the values of those keys that come from the query. */
static bool partition_of(const LakeRows *rows, Arena *arena, const Value *dynamic, TextList *texts,
                         Error *error) {
    const HiveTable *hive = rows->hive;
    for (size_t key = 0; key < hive->keys.count; key++) {
        const WrittenColumn *column = &rows->columns[hive->data_column_count + key];
        const char *text = NULL;
        if (!key_text(hive, arena, key, column->from_query ? *dynamic++ : column->constant, &text,
                      error)) {
            return false;
        }
        vector_push(arena, texts, text);
    }
    return true;
}

static const char *name_file(void *context, Arena *arena, const Value *key, size_t number,
                             Error *error) {
    const Fanning *fanning = context;
    /* So that a bad key ends the query early. */
    if (!partition_of(fanning->rows, arena, key, &(TextList){0}, error)) {
        return NULL;
    }
    return path_join(arena, fanning->write->commit.intent.staging,
                     lake_write_file_name(fanning->write, arena, number));
}

static const char *select_columns(const LakeRows *rows, Arena *arena, const char *query,
                                  WriteKeys *keys) {
    const Fields *columns = &rows->hive->table.columns;
    Buffer *sql = buffer_create(arena);
    for (size_t i = 0; i < columns->count; i++) {
        const WrittenColumn *column = &rows->columns[i];
        buffer_append_text(sql, i > 0 ? ", " : "SELECT ");
        if (column->from_query) {
            buffer_printf(sql, "q.o%zu", column->output);
        } else {
            sql_append_value(sql, column->constant, columns->items[i].type);
        }
        buffer_printf(sql, " AS o%zu", i);
        if (column->from_query && i >= rows->hive->data_column_count) {
            vector_push(arena, keys,
                        (WriteKey){arena_printf(arena, "o%zu", i), columns->items[i].type});
        }
    }
    buffer_printf(sql, " FROM (%s) AS q", query);
    return buffer_text(sql);
}

static bool read_target_size(const FileShape *shape, uint64_t *size, Error *error) {
    const char *text = properties_get(&shape->options, TARGET_SIZE_KEY);
    int64_t stated = DEFAULT_TARGET_SIZE;
    if (text && !(slice_to_integer(slice_of(text), &stated) && stated > 0)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "The property " TARGET_SIZE_KEY " must be a number of bytes, not '%s'", text);
    }
    *size = (uint64_t)stated;
    return true;
}

bool lake_write_rows(LakeWrite *write, const LakeRows *rows, Error *error) {
    Arena *arena = write->command->arena;
    FilesRequest request = {
        .shape = rows->shape,
        .access = write->commit.context.files.access,
        .name_file = name_file,
        .context = &(Fanning){write, rows},
    };
    request.shape.append_text = hive_append_value;
    const char *query = engine_sql(rows->binder, rows->query, error);
    if (!query || !read_target_size(&rows->shape, &request.target_size, error)) {
        return false;
    }
    request.sql = select_columns(rows, arena, query, &request.keys);
    WrittenFiles written = {0};
    if (!engine_write_files(write->command->session, arena, &request, &written, error)) {
        return false;
    }
    for (size_t i = 0; i < written.count; i++) {
        const WrittenFile *file = &written.items[i];
        StagedFile staged = {.name = path_name(file->path),
                             .size = file->size,
                             .row_count = (int64_t)file->row_count};
        if (!partition_of(rows, arena, file->key, &staged.partition, error)) {
            return false;
        }
        vector_push(arena, &write->files, staged);
        write->row_count += file->row_count;
    }
    return true;
}

static void abandon(HiveCommit *commit) {
    Error failure = {0};
    if (!commit->settled && !hive_commit_abandon(commit, &failure)) {
        log_event(LOG_WARNING, "Hive write %s is not yet cleaned up: %s", commit->intent.id,
                  failure.message);
    }
}

bool lake_write_end(LakeWrite *write, bool staged, Error *error) {
    Command *command = write->command;
    HiveCommit *commit = &write->commit;
    bool done = staged && (!write->target || lake_lock(write->target, error));
    if (done && (write->files.count > 0 || commit->intent.creates_table)) {
        done = hive_commit(commit, &write->files, error);
    } else {
        abandon(commit);
    }
    if (write->target) {
        lake_unlock(write->target);
    }
    hive_writes_release(command->session->instance->hive_writes, commit);
    if (done && commit->warning.code != ERROR_NONE) {
        session_warn(command->session, WARNING_WARNING, commit->warning.code, "%s",
                     commit->warning.message);
    }
    command->outcome.affected_rows += done ? write->row_count : 0;
    return done;
}
