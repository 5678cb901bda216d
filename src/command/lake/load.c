/* LOAD DATA INPATH: files join a Hive table as they are. They are copied, and without LOCAL the
 * originals are deleted once the copies are committed, so that no failure loses them. */
#include "command/files.h"
#include "command/lake/write.h"
#include "command/names.h"
#include "table/hive/layout.h"
#include "table/hive/listing.h"
#include "table/hive/writable.h"

#include <fnmatch.h>
#include <string.h>

enum {
    COPY_SIZE = 4 << 20
};

/* A file, a folder, or a pattern in the last segment. */
static bool find_sources(LakeTarget *target, const char *given, StorageEntries *sources,
                         Error *error) {
    Arena *arena = target->command->arena;
    StorageEntry entry = {0};
    StorageEntries entries = {0};
    if (!storage_stat(target->access, arena, given, &entry, error)) {
        return false;
    }
    bool is_pattern = entry.kind == ENTRY_MISSING;
    if (entry.kind == ENTRY_FILE) {
        vector_push(arena, sources, entry);
    } else if (!storage_list(target->access, arena,
                             is_pattern ? path_parent(arena, entry.path) : entry.path, &entries,
                             &(bool){false}, error)) {
        return false;
    }
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = path_name(entries.items[i].path);
        if (hive_is_hidden(name) || (is_pattern && fnmatch(path_name(entry.path), name, 0) != 0)) {
            continue;
        }
        if (entries.items[i].kind != ENTRY_FILE) {
            return fail(error, ERROR_BAD_ARGUMENT, "'%s' is not a file, so it cannot be loaded",
                        entries.items[i].path);
        }
        vector_push(arena, sources, entries.items[i]);
    }
    return sources->count > 0 || fail(error, ERROR_UNREADABLE_FILE, "No file matches '%s'", given);
}

/* As Hive does, so that a wrong file cannot spoil the table. */
static bool check_format(const LakeWrite *write, Arena *arena, const StorageEntry *source,
                         Error *error) {
    const HiveTable *hive = write->commit.hive;
    DataFile file = {0};
    if (!hive_describe_files(hive, arena, &hive->table.definition->storage, "The table", &file,
                             error)) {
        return false;
    }
    file.path = source->path;
    bool *needed = arena_array(arena, bool, hive->table.columns.count);
    memset(needed, true, hive->data_column_count);
    return reader_open(arena, &hive->table.context.files, &file, &hive->table.columns, needed,
                       error) != NULL;
}

static bool copy_file(StorageAccess *access, Arena *arena, const char *from, const char *to,
                      uint64_t *size, Error *error) {
    StorageFile *file = storage_open(access, arena, from, error);
    StorageWriter *copy = file ? storage_create_file(access, arena, to, error) : NULL;
    if (!copy) {
        return false;
    }
    *size = storage_file_size(file);
    char *bytes = arena_allocate(arena, MINIMUM(*size, COPY_SIZE), 1);
    for (uint64_t offset = 0; offset < *size; offset += COPY_SIZE) {
        size_t count = MINIMUM(*size - offset, COPY_SIZE);
        if (!cancel_check(storage_cancel(access), error) ||
            !storage_read(file, offset, bytes, count, error) ||
            !storage_write(copy, (Slice){bytes, count}, error)) {
            return false;
        }
    }
    return storage_finish(copy, error);
}

static bool stage(LakeWrite *write, const StorageEntries *sources, TextList partition,
                  Error *error) {
    Arena *arena = write->command->arena;
    StorageAccess *access = write->target->access;
    bool fine = lake_write_begin(write, write->commit.hive->location, error);
    for (size_t i = 0; fine && i < sources->count; i++) {
        const StorageEntry *source = &sources->items[i];
        /* The name's end may say how the file is compressed. */
        StagedFile file = {.name =
                               arena_printf(arena, "%s-%s", lake_write_file_name(write, arena, i),
                                            path_name(source->path)),
                           .partition = partition,
                           .row_count = -1};
        Arena *scratch = arena_create();
        fine = (!hive_is_hidden(file.name) ||
                fail(error, ERROR_BAD_ARGUMENT, "Readers would skip '%s' for its name",
                     source->path)) &&
               (write->command->statement->load->local ||
                storage_check_write(access, source->path, error)) &&
               check_format(write, scratch, source, error) &&
               copy_file(access, scratch, source->path,
                         path_join(scratch, write->commit.intent.staging, file.name), &file.size,
                         error);
        arena_destroy(scratch);
        vector_push(arena, &write->files, file);
    }
    return fine;
}

static void remove_sources(LakeTarget *target, const StorageEntries *sources) {
    Command *command = target->command;
    StorageAccess *despite_kill = storage_access_child(command->arena, target->access, NULL);
    for (size_t i = 0; i < sources->count; i++) {
        Error error = {0};
        if (!storage_delete(despite_kill, sources->items[i].path, &error)) {
            session_warn(command->session, WARNING_WARNING, error.code,
                         "A file was loaded, but its original remains: %s", error.message);
        }
    }
}

bool command_load_path(Command *command, Error *error) {
    const LoadStatement *statement = command->statement->load;
    if (!is_external(command->session, statement->table)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn supports LOAD DATA INPATH only for Hive tables; use LOAD DATA INFILE");
    }
    LakeTarget target = {0};
    const HiveTable *hive = lake_begin_change(command, statement->table, &target, error)
                                ? lake_open_target(&target, "load files into", error)
                                : NULL;
    const KeyChoice *choices =
        hive && hive_check_changeable(hive, error)
            ? lake_read_partition(command, hive, &statement->partition, error)
            : NULL;
    TextList partition = {0};
    StorageEntries sources = {0};
    if (!choices || !find_sources(&target, statement->path, &sources, error)) {
        return false;
    }
    if (!lake_partition_texts(hive, command->arena, choices, &partition)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "LOAD DATA needs PARTITION (...) with a value for key '%s' of table '%s'",
                    hive->keys.items[partition.count].name, hive->table.name);
    }
    LakeWrite write = {.command = command,
                       .target = &target,
                       .commit = {.hive = hive, .intent = {.overwrite = statement->overwrite}}};
    if (!lake_write_end(&write, stage(&write, &sources, partition, error), error)) {
        return false;
    }
    if (!statement->local) {
        remove_sources(&target, &sources);
    }
    return true;
}
