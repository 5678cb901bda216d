#include "table/hive/commit.h"

#include "metastore/cache.h"
#include "metastore/lock.h"
#include "metastore/partition_name.h"
#include "table/hive/commit_files.h"
#include "table/hive/commit_metastore.h"
#include "table/hive/partition.h"
#include "table/hive/statistics.h"

#include <string.h>

enum {
    /* A metastore stores a row for each lock, so for more than this the table is locked. */
    MOST_PARTITION_LOCKS = 64
};

/* One attempt to bring a commit to its end. */
typedef struct Attempt {
    HiveCommit *commit;
    HiveIntent *intent;
    FileSteps files;
    MetaSteps meta;
    MetaLock *lock;
    Arena *announcement;
} Attempt;

static Attempt attempt_of(HiveCommit *commit) {
    StorageAccess *access = commit->context.files.access;
    return (Attempt){
        .commit = commit,
        .intent = &commit->intent,
        .files = {.access = access, .arena = commit->arena, .intent = &commit->intent},
        .meta = {.call = {.store = commit->context.store,
                          .arena = commit->arena,
                          .cancel = storage_cancel(access),
                          .fresh = true},
                 .hive = commit->hive,
                 .intent = &commit->intent},
    };
}

static void ignore_kill(Attempt *attempt) {
    attempt->meta.call.cancel = NULL;
    attempt->files.access = storage_access_child(attempt->files.arena, attempt->files.access, NULL);
}

static void end_attempt(Attempt *attempt) {
    if (attempt->meta.call.store) {
        meta_cache_clear(attempt->meta.call.store->cache);
    }
    arena_destroy(attempt->announcement);
    metastore_unlock(attempt->lock);
}

static const char *subject_of(const HiveCommit *commit) {
    const HiveIntent *intent = &commit->intent;
    return intent->table ? arena_printf(commit->arena, "%s.%s.%s", commit->context.store->catalog,
                                        intent->database, intent->table)
                         : intent->location;
}

static bool enter_phase(HiveCommit *commit, HivePhase phase, Error *error) {
    commit->intent.phase = phase;
    return commit->journal.record(commit->journal.context, &commit->intent, error);
}

bool hive_commit_begin(HiveCommit *commit, const char *parent, Error *error) {
    HiveIntent *intent = &commit->intent;
    StorageAccess *access = commit->context.files.access;
    commit->settled = true;
    parent = path_normalise(commit->arena, parent, error);
    if (!parent) {
        return false;
    }
    intent->id = hive_intent_id(commit->arena);
    intent->location = parent;
    intent->staging = path_join(commit->arena, parent,
                                arena_printf(commit->arena, HIVE_STAGING_PREFIX "%s", intent->id));
    if (!storage_check_write(access, intent->staging, error)) {
        return false;
    }
    hive_sweep_staging(access, commit->arena, parent);
    commit->settled = false;
    return enter_phase(commit, HIVE_STAGING, error) &&
           storage_make_folder(access, intent->staging, error);
}

static bool lock(Attempt *attempt, Error *error) {
    if (!attempt->meta.hive) {
        return true;
    }
    TextList names = hive_destination_names(&attempt->meta);
    bool narrow = names.count > 0 && names.count <= MOST_PARTITION_LOCKS;
    attempt->lock = metastore_lock(&attempt->meta.call, attempt->intent->database,
                                   attempt->intent->table, narrow ? &names : NULL, error);
    return attempt->lock != NULL;
}

static void announce(Attempt *attempt) {
    const HiveIntent *intent = attempt->intent;
    HiveWatches *watches = attempt->commit->context.watches;
    if (!intent->table || !watches) {
        return;
    }
    Arena *arena = attempt->announcement = arena_create();
    HiveChange *change = arena_new(arena, HiveChange);
    *change = (HiveChange){.database = intent->database, .table = intent->table, .id = intent->id};
    for (size_t i = 0; intent->overwrite && i < intent->destinations.count; i++) {
        vector_push(arena, &change->replaced, intent->destinations.items[i].folder);
    }
    hive_watches_announce(watches, arena, change);
}

/* Planning */

static void collect_destinations(HiveCommit *commit, const StagedFiles *files) {
    HiveIntent *intent = &commit->intent;
    Arena *arena = commit->arena;
    Map places = {0};
    for (size_t i = 0; i < files->count; i++) {
        const StagedFile *file = &files->items[i];
        const char *name = file->partition.count > 0
                               ? partition_name_make(arena, &commit->hive->keys, &file->partition)
                               : "";
        size_t *place = map_get(&places, slice_of(name));
        if (!place) {
            place = arena_copy(arena, &intent->destinations.count, sizeof *place);
            map_put(arena, &places, slice_of(name), place);
            const char *folder =
                *name ? path_join(arena, intent->location, name) : intent->location;
            vector_push(arena, &intent->destinations,
                        (HiveDestination){.values = file->partition, .folder = folder});
        }
        HiveDestination *destination = &intent->destinations.items[*place];
        if (file->name) {
            vector_push(arena, &destination->files, file->name);
            destination->file_count++;
            destination->byte_count += (int64_t)file->size;
            bool known = file->row_count >= 0 && destination->row_count >= 0;
            destination->row_count = known ? destination->row_count + file->row_count : -1;
        }
    }
}

static bool adopt_partition(Attempt *attempt, HiveDestination *destination,
                            const MetaPartition *partition, Error *error) {
    const HiveTable *hive = attempt->meta.hive;
    if (!partition) {
        destination->is_new = hive->keys.count > 0 && !hive->untracked;
        return true;
    }
    if (!partition->storage.location) {
        return fail(error, ERROR_METASTORE,
                    "A partition of table '%s' has no location in the metastore", hive->table.name);
    }
    destination->folder = path_normalise(attempt->files.arena, partition->storage.location, error);
    return destination->folder &&
           (attempt->intent->overwrite || hive_check_appendable(&attempt->meta, partition, error));
}

/* The stored row count holds only if the stored files and bytes are those that are there. */
static void count_old_files(HiveDestination *destination, const Properties *parameters) {
    HiveFigures stated = hive_stated_figures(parameters);
    int64_t bytes = 0;
    bool flat = true;
    for (size_t i = 0; i < destination->old.count; i++) {
        bytes += (int64_t)destination->old.items[i].size;
        flat = flat && destination->old.items[i].kind == ENTRY_FILE;
    }
    int64_t files = (int64_t)destination->old.count;
    bool current =
        flat && stated.row_count > 0 && stated.file_count == files && stated.byte_count == bytes;
    if (files > 0 && destination->row_count >= 0) {
        destination->row_count = current ? destination->row_count + stated.row_count : -1;
    }
    destination->file_count += files;
    destination->byte_count += bytes;
}

static bool complete_plan(Attempt *attempt, const MetaTable *table, MetaPartition **definitions,
                          Error *error) {
    HiveIntent *intent = attempt->intent;
    for (size_t i = 0; i < intent->destinations.count; i++) {
        HiveDestination *destination = &intent->destinations.items[i];
        if (intent->creates_table && destination->old.count > 0) {
            return fail(error, ERROR_WRONG_USAGE,
                        "The folder '%s' already holds files; empty it, or give table '%s' another "
                        "LOCATION",
                        destination->folder, subject_of(attempt->commit));
        }
        if (!intent->overwrite) {
            const Properties none = {0};
            const Properties *own = destination->values.count > 0 ? &none : &table->parameters;
            count_old_files(destination, definitions[i] ? &definitions[i]->parameters : own);
        }
        /* One file's arrival is atomic, and nobody reads a partition before it is registered. */
        size_t changes =
            destination->files.count + (intent->overwrite ? destination->old.count : 0);
        bool atomic = !intent->overwrite && intent->destinations.count == 1 && changes == 1;
        destination->marked = !destination->is_new && changes > 0 && !atomic;
    }
    return true;
}

static bool plan(Attempt *attempt, Error *error) {
    HiveIntent *intent = attempt->intent;
    MetaSteps *meta = &attempt->meta;
    MetaPartition **definitions =
        arena_array(attempt->files.arena, MetaPartition *, intent->destinations.count);
    if (!meta->hive) {
        return hive_survey_folders(&attempt->files, error);
    }
    MetaTable *table = hive_refetch_table(meta, error);
    bool fine = table && hive_fetch_destinations(meta, definitions, error);
    for (size_t i = 0; fine && i < intent->destinations.count; i++) {
        fine = adopt_partition(attempt, &intent->destinations.items[i], definitions[i], error);
    }
    return fine && hive_survey_folders(&attempt->files, error) &&
           complete_plan(attempt, table, definitions, error) &&
           hive_prepare_definitions(meta, table, definitions, error);
}

/* Ending */

static bool settle(Attempt *attempt, Error *error) {
    attempt->commit->settled =
        storage_delete(attempt->files.access, attempt->intent->staging, error);
    return attempt->commit->settled;
}

static bool drop_created_table(Attempt *attempt, Error *error) {
    const HiveIntent *intent = attempt->intent;
    MetaTable *table = NULL;
    if (!metastore_find_table(&attempt->meta.call, intent->database, intent->table, &table,
                              error)) {
        return false;
    }
    const char *id = table ? properties_get(&table->parameters, HIVE_UNFINISHED_KEY) : NULL;
    if (!id || strcmp(id, intent->id) != 0) {
        return true;
    }
    if (!metastore_drop_table(&attempt->meta.call, intent->database, intent->table, false, error)) {
        return false;
    }
    if (table->storage.location && hive_owns_files(table)) {
        hive_remove_if_empty(attempt->files.access, attempt->files.arena, table->storage.location);
    }
    return true;
}

static bool undo(Attempt *attempt, Error *error) {
    HiveIntent *intent = attempt->intent;
    bool moved = intent->phase != HIVE_STAGING;
    /* Even if this cannot be recorded: recovery finishes nothing whose files have gone. */
    bool recorded = !moved || enter_phase(attempt->commit, HIVE_UNDOING, &(Error){0});
    (void)recorded;
    if (moved && !hive_withdraw_files(&attempt->files, error)) {
        return false;
    }
    bool undone =
        settle(attempt, error) && (!intent->creates_table || drop_created_table(attempt, error));
    attempt->commit->settled = undone;
    return undone;
}

/* Keeps the error that made it necessary, and returns false. */
static bool undo_after(Attempt *attempt, Error *error) {
    Error failure = {0};
    if (!undo(attempt, &failure)) {
        error_set(error, error->code, "%s. Tarn keeps trying to undo the write: %s", error->message,
                  failure.message);
    }
    return false;
}

/* Only an overwrite and a CTAS depend on the metastore's last step. */
static bool finish(Attempt *attempt, Error *error) {
    const HiveIntent *intent = attempt->intent;
    HiveCommit *commit = attempt->commit;
    if (!hive_remove_old_files(&attempt->files, error)) {
        return false;
    }
    if (commit->hive && !hive_complete_definitions(&attempt->meta, error)) {
        if (intent->creates_table || (intent->overwrite && commit->hive->keys.count > 0)) {
            return false;
        }
        commit->warning = *error;
        error_prefix(&commit->warning, "The rows are written, but not their statistics");
    }
    return hive_remove_markers(&attempt->files, error) && settle(attempt, error);
}

static bool place(Attempt *attempt, bool resuming, bool *unknown, Error *error) {
    return hive_place_files(&attempt->files, resuming, error) &&
           (!attempt->lock || metastore_check_lock(&attempt->meta.call, attempt->lock, error)) &&
           (!attempt->meta.hive || hive_register_partitions(&attempt->meta, unknown, error));
}

static bool carry_out(Attempt *attempt, Error *error) {
    HiveCommit *commit = attempt->commit;
    bool unknown = false;
    announce(attempt);
    if (!enter_phase(commit, HIVE_MOVING, error) || !place(attempt, false, &unknown, error)) {
        if (!unknown) {
            return undo_after(attempt, error);
        }
        error_prefix(error,
                     "The outcome of the write to '%s' is unknown. Its files are kept, and Tarn "
                     "finishes it once the metastore answers; do not repeat it",
                     subject_of(commit));
        return false;
    }
    if (enter_phase(commit, HIVE_PLACED, error) && finish(attempt, error)) {
        return true;
    }
    error_prefix(error,
                 "The new rows of '%s' are in place, and Tarn keeps trying to finish the write; "
                 "do not repeat it",
                 subject_of(commit));
    return false;
}

bool hive_commit(HiveCommit *commit, const StagedFiles *files, Error *error) {
    Attempt attempt = attempt_of(commit);
    HiveIntent *intent = &commit->intent;
    if (commit->hive) {
        intent->create_time = commit->hive->table.definition->create_time;
        intent->location = path_normalise(commit->arena, commit->hive->location, error);
    }
    bool planned = intent->location != NULL;
    if (planned) {
        collect_destinations(commit, files);
        planned = lock(&attempt, error) && plan(&attempt, error) &&
                  cancel_check(attempt.meta.call.cancel, error);
    }
    ignore_kill(&attempt);
    bool done = planned ? carry_out(&attempt, error) : undo_after(&attempt, error);
    end_attempt(&attempt);
    return done;
}

bool hive_commit_abandon(HiveCommit *commit, Error *error) {
    Attempt attempt = attempt_of(commit);
    ignore_kill(&attempt);
    return undo(&attempt, error);
}

/* Recovery */

/* Leaves `hive` NULL if the table is no longer the one that was written. */
static bool reopen(Attempt *attempt, Error *error) {
    HiveCommit *commit = attempt->commit;
    const HiveIntent *intent = attempt->intent;
    MetaTable *definition = NULL;
    if (!metastore_find_table(&attempt->meta.call, intent->database, intent->table, &definition,
                              error)) {
        return false;
    }
    if (!definition || definition->create_time != intent->create_time) {
        return true;
    }
    const Table *table = hive_table_open(commit->arena, &commit->context, definition, error);
    const HiveTable *hive = table ? hive_table_of(table) : NULL;
    const char *location =
        hive && hive->location ? path_normalise(commit->arena, hive->location, error) : NULL;
    if (location && strcmp(location, intent->location) == 0) {
        commit->hive = attempt->meta.hive = hive;
    }
    return table != NULL;
}

/* An append whose files all arrived has deleted nothing, and may have been seen: it stays. Once an
 * overwrite has begun to delete there is no way back, so its markers stay to warn readers. */
static bool yield_to_other_writer(Attempt *attempt, const char *cause, bool all_placed,
                                  Error *error) {
    const HiveIntent *intent = attempt->intent;
    const char *outcome = "It was undone";
    bool done = false;
    if (intent->overwrite && intent->phase == HIVE_PLACED) {
        outcome = "Nothing more was deleted; see the " HIVE_MARKER_PREFIX " files in its folders";
        done = settle(attempt, error);
    } else if (!intent->overwrite && (all_placed || intent->phase == HIVE_PLACED)) {
        outcome = "Its files were left in place";
        done = hive_remove_markers(&attempt->files, error) && settle(attempt, error);
    } else {
        done = undo(attempt, error);
    }
    return done && fail(error, ERROR_CONFLICT,
                        "The interrupted write to '%s' conflicts with a later change: %s. %s",
                        subject_of(attempt->commit), cause, outcome);
}

static bool resume(Attempt *attempt, Error *error) {
    HiveIntent *intent = attempt->intent;
    const char *intruder = NULL;
    bool all_placed = false;
    if ((intent->table && !reopen(attempt, error)) || !lock(attempt, error) ||
        !hive_find_intrusion(&attempt->files, &intruder, &all_placed, error)) {
        return false;
    }
    announce(attempt);
    if (intent->table && !attempt->meta.hive) {
        return yield_to_other_writer(attempt, "the table was dropped or moved", all_placed, error);
    }
    if (intruder && (intent->overwrite || !all_placed)) {
        const char *cause =
            arena_printf(attempt->files.arena, "'%s' was written or removed", intruder);
        return yield_to_other_writer(attempt, cause, all_placed, error);
    }
    for (size_t i = 0; intruder && i < intent->destinations.count; i++) {
        intent->destinations.items[i].row_count = -1;
    }
    bool unknown = false;
    if (intent->phase == HIVE_MOVING && !place(attempt, true, &unknown, error)) {
        bool refused = error->code == ERROR_DEFINITION_CHANGED && !unknown;
        return refused && undo_after(attempt, error);
    }
    return enter_phase(attempt->commit, HIVE_PLACED, error) && finish(attempt, error);
}

bool hive_commit_recover(HiveCommit *commit, Error *error) {
    Attempt attempt = attempt_of(commit);
    HivePhase phase = commit->intent.phase;
    bool done = phase == HIVE_STAGING || phase == HIVE_UNDOING ? undo(&attempt, error)
                                                               : resume(&attempt, error);
    end_attempt(&attempt);
    return done;
}
