#include "table/hive/commit_files.h"

#include "base/buffer.h"
#include "base/calendar.h"
#include "base/log.h"
#include "base/map.h"
#include "base/parallel.h"
#include "table/hive/listing.h"

#include <string.h>

enum {
    STEP_THREADS = 8
};

#define ABANDONED_AFTER (3 * MICROS_PER_DAY)

typedef bool (*DestinationStep)(const FileSteps *steps, HiveDestination *destination, Error *error);

typedef struct Round {
    const FileSteps *steps;
    DestinationStep step;
} Round;

static bool run_step(void *context, size_t index, Arena *arena, Error *error) {
    const Round *round = context;
    FileSteps steps = *round->steps;
    steps.arena = arena;
    return round->step(&steps, &steps.intent->destinations.items[index], error);
}

static bool for_each_destination(const FileSteps *steps, DestinationStep step, Error *error) {
    size_t count = steps->intent->destinations.count;
    return count == 0 || parallel_for(steps->arena, count, MINIMUM(count, STEP_THREADS), run_step,
                                      &(Round){steps, step}, error);
}

bool hive_refuse_marker(const char *path, Error *error) {
    return fail(error, ERROR_DEFINITION_CHANGED,
                "A write is changing the files beside '%s'; run the statement again. If that file "
                "stays, the write was interrupted: restart its server, or do as the file says",
                path);
}

static bool survey(const FileSteps *steps, HiveDestination *destination, Error *error) {
    StorageEntries entries = {0};
    if (!storage_check_write(steps->access, destination->folder, error) ||
        !storage_list(steps->access, steps->arena, destination->folder, &entries,
                      &destination->had_folder, error)) {
        return false;
    }
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = path_name(entries.items[i].path);
        if (text_starts_with(name, HIVE_MARKER_PREFIX)) {
            return hive_refuse_marker(entries.items[i].path, error);
        }
        if (!hive_is_hidden(name)) {
            vector_push(steps->arena, &destination->old, entries.items[i]);
        }
    }
    return !steps->intent->overwrite || destination->old.count == 0 ||
           storage_prepare_trash(steps->access, destination->folder, error);
}

bool hive_survey_folders(const FileSteps *steps, Error *error) {
    return for_each_destination(steps, survey, error);
}

static const char *staged_path(const FileSteps *steps, const char *name) {
    return path_join(steps->arena, steps->intent->staging, name);
}

static bool list_by_path(const FileSteps *steps, const char *folder, StorageEntries *entries,
                         Map *by_path, Error *error) {
    if (!storage_list(steps->access, steps->arena, folder, entries, &(bool){false}, error)) {
        return false;
    }
    for (size_t i = 0; i < entries->count; i++) {
        map_put(steps->arena, by_path, slice_of(entries->items[i].path), &entries->items[i]);
    }
    return true;
}

/* A folder's own time changes as it is emptied, and so says nothing once that has begun. */
static bool is_unchanged(const HiveIntent *intent, const StorageEntry *old,
                         const StorageEntry *now) {
    if (intent->phase == HIVE_PLACED && (!now || now->kind == ENTRY_FOLDER)) {
        return true;
    }
    return now && now->size == old->size && now->modified == old->modified;
}

static bool inspect(const FileSteps *steps, const HiveDestination *destination, const Map *staged,
                    const char **path, bool *all_placed, Error *error) {
    StorageEntries entries = {0};
    Map present = {0};
    Map known = {0};
    if (!list_by_path(steps, destination->folder, &entries, &present, error)) {
        return false;
    }
    for (size_t i = 0; i < destination->old.count; i++) {
        StorageEntry *old = &destination->old.items[i];
        map_put(steps->arena, &known, slice_of(old->path), old);
        if (!is_unchanged(steps->intent, old, map_get(&present, slice_of(old->path)))) {
            *path = old->path;
        }
    }
    for (size_t i = 0; i < destination->files.count; i++) {
        const char *name = destination->files.items[i];
        const char *placed = path_join(steps->arena, destination->folder, name);
        map_put(steps->arena, &known, slice_of(placed), &known);
        if (!map_get(&present, slice_of(placed))) {
            *all_placed = false;
            *path = map_get(staged, slice_of(staged_path(steps, name))) ? *path : placed;
        }
    }
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i].path;
        if (!hive_is_hidden(path_name(entry)) && !map_get(&known, slice_of(entry))) {
            *path = entry;
        }
    }
    return true;
}

bool hive_find_intrusion(const FileSteps *steps, const char **path, bool *all_placed,
                         Error *error) {
    *path = NULL;
    *all_placed = true;
    Map staged = {0};
    bool fine = list_by_path(steps, steps->intent->staging, &(StorageEntries){0}, &staged, error);
    for (size_t i = 0; fine && i < steps->intent->destinations.count; i++) {
        fine =
            inspect(steps, &steps->intent->destinations.items[i], &staged, path, all_placed, error);
    }
    return fine;
}

static const char *marker_path(const FileSteps *steps, const HiveDestination *destination) {
    return path_join(steps->arena, destination->folder,
                     arena_printf(steps->arena, HIVE_MARKER_PREFIX "%s", steps->intent->id));
}

static Slice marker_text(const FileSteps *steps, const HiveDestination *destination) {
    Buffer *text = buffer_create(steps->arena);
    buffer_append_text(text, "Tarn is committing a write here, and reads nothing while this file "
                             "exists.\nIf the write cannot be finished, keep either all of its new "
                             "files or\nall of those that they replace, and delete this file.\n");
    for (size_t i = 0; i < destination->files.count; i++) {
        buffer_printf(text, "new %s\n", destination->files.items[i]);
    }
    for (size_t i = 0; steps->intent->overwrite && i < destination->old.count; i++) {
        buffer_printf(text, "replaced %s\n", path_name(destination->old.items[i].path));
    }
    return buffer_slice(text);
}

static bool is_present(const FileSteps *steps, const char *path, bool *present, Error *error) {
    StorageEntry entry = {0};
    bool looked = storage_stat(steps->access, steps->arena, path, &entry, error);
    *present = entry.kind != ENTRY_MISSING;
    return looked;
}

static bool mark(const FileSteps *steps, HiveDestination *destination, Error *error) {
    if (!storage_make_folder(steps->access, destination->folder, error)) {
        return false;
    }
    const char *path = marker_path(steps, destination);
    bool present = true;
    if (destination->marked && !is_present(steps, path, &present, error)) {
        return false;
    }
    if (present) {
        return true;
    }
    Arena *arena = arena_create();
    StorageWriter *marker = storage_create_file(steps->access, arena, path, error);
    bool written = marker && storage_write(marker, marker_text(steps, destination), error) &&
                   storage_finish(marker, error);
    arena_destroy(arena);
    return written;
}

static bool move_files(const FileSteps *steps, HiveDestination *destination, bool resuming,
                       Error *error) {
    for (size_t i = 0; i < destination->files.count; i++) {
        const char *name = destination->files.items[i];
        const char *path = path_join(steps->arena, destination->folder, name);
        bool placed = false;
        if ((resuming && !is_present(steps, path, &placed, error)) ||
            (!placed && !storage_rename(steps->access, staged_path(steps, name), path, error))) {
            return false;
        }
    }
    return true;
}

static bool move_all(const FileSteps *steps, HiveDestination *destination, Error *error) {
    return move_files(steps, destination, false, error);
}

static bool move_rest(const FileSteps *steps, HiveDestination *destination, Error *error) {
    return move_files(steps, destination, true, error);
}

bool hive_place_files(const FileSteps *steps, bool resuming, Error *error) {
    return for_each_destination(steps, mark, error) &&
           for_each_destination(steps, resuming ? move_rest : move_all, error);
}

/* Hadoop's local file system keeps a checksum beside each file. */
static bool remove_old(const FileSteps *steps, HiveDestination *destination, Error *error) {
    for (size_t i = 0; i < destination->old.count; i++) {
        const char *path = destination->old.items[i].path;
        const char *checksum = path_join(steps->arena, destination->folder,
                                         arena_printf(steps->arena, ".%s.crc", path_name(path)));
        if (!storage_trash(steps->access, path, error) ||
            (path_is_local(path) && !storage_delete(steps->access, checksum, error))) {
            return false;
        }
    }
    return true;
}

bool hive_remove_old_files(const FileSteps *steps, Error *error) {
    return !steps->intent->overwrite || for_each_destination(steps, remove_old, error);
}

static bool unmark(const FileSteps *steps, HiveDestination *destination, Error *error) {
    return !destination->marked ||
           storage_delete(steps->access, marker_path(steps, destination), error);
}

bool hive_remove_markers(const FileSteps *steps, Error *error) {
    return for_each_destination(steps, unmark, error);
}

bool hive_remove_if_empty(StorageAccess *access, Arena *arena, const char *folder) {
    StorageEntries entries = {0};
    Error ignored = {0};
    bool found = false;
    return storage_list(access, arena, folder, &entries, &found, &ignored) && entries.count == 0 &&
           (!found || storage_delete(access, folder, &ignored));
}

static bool withdraw(const FileSteps *steps, HiveDestination *destination, Error *error) {
    for (size_t i = 0; i < destination->files.count; i++) {
        const char *path =
            path_join(steps->arena, destination->folder, destination->files.items[i]);
        if (!storage_delete(steps->access, path, error)) {
            return false;
        }
    }
    return true;
}

bool hive_withdraw_files(const FileSteps *steps, Error *error) {
    if (!for_each_destination(steps, withdraw, error) || !hive_remove_markers(steps, error)) {
        return false;
    }
    const HiveIntent *intent = steps->intent;
    for (size_t i = 0; i < intent->destinations.count; i++) {
        const char *folder = intent->destinations.items[i].folder;
        while (!intent->destinations.items[i].had_folder && strcmp(folder, intent->location) != 0 &&
               path_is_within(folder, intent->location) &&
               hive_remove_if_empty(steps->access, steps->arena, folder)) {
            folder = path_parent(steps->arena, folder);
        }
    }
    return true;
}

void hive_sweep_staging(StorageAccess *access, Arena *arena, const char *folder) {
    StorageEntries entries = {0};
    Error error = {0};
    bool swept = storage_list(access, arena, folder, &entries, &(bool){false}, &error);
    for (size_t i = 0; swept && i < entries.count; i++) {
        const StorageEntry *entry = &entries.items[i];
        const char *name = path_name(entry->path);
        if (entry->kind != ENTRY_FOLDER || !text_starts_with(name, HIVE_STAGING_PREFIX)) {
            continue;
        }
        int64_t begun = hive_intent_time(name + strlen(HIVE_STAGING_PREFIX));
        int64_t touched = MAXIMUM(begun, entry->modified);
        if (touched > 0 && touched < clock_wall() - ABANDONED_AFTER) {
            swept = storage_delete(access, entry->path, &error);
        }
    }
    if (!swept) {
        log_event(LOG_WARNING, "Cannot clear abandoned staging folders: %s", error.message);
    }
}
