#include "catalog/sync/status.h"

#include "base/map.h"
#include "catalog/locks.h"
#include "catalog/sync/apply.h"
#include "catalog/sync/placeholder.h"
#include "catalog/sync/publication.h"
#include "catalog/sync/remote.h"
#include "catalog/sync/settle.h"

#include <stdlib.h>

static bool begin_work(Session *session, Arena *arena, SyncWork *work, Error *error) {
    const Catalog *target = sync_target(session->instance->sync, arena);
    if (!target) {
        return fail(error, ERROR_OPTION_PREVENTS,
                    "Catalog sync is off; turn it on with ALTER SYSTEM SET catalog_sync_target");
    }
    *work = sync_work(session->instance->sync, arena, session, target);
    return true;
}

/* Views are never synced. */
static const LocalTable *find_base_table(SyncWork *work, const char *database, const char *name) {
    const LocalTable *table =
        local_find_table(work->sync->instance->local, work->arena, database, name);
    return table && !table->view && !table->external ? table : NULL;
}

/* Either may be NULL. False if neither is sync's concern. */
static bool compare(SyncWork *work, const LocalTable *table, const MetaTable *entry,
                    SyncStatus *status) {
    bool own = placeholder_is_own(work->sync, entry);
    if (!table) {
        if (entry && own) {
            *status = (SyncStatus){entry->database, entry->name, SYNC_ORPHAN,
                                   "the placeholder's local table is gone"};
        }
        return entry && own;
    }
    *status = (SyncStatus){table->database, table->name, SYNC_MISSING,
                           "the metastore holds no placeholder"};
    Error refusal = {0};
    if (!entry && !placeholder_check_names(table, &refusal)) {
        status->detail = arena_text(work->arena, refusal.message);
    } else if (entry && !own) {
        status->state = SYNC_CONFLICT;
        status->detail = arena_printf(work->arena, "the name is taken by %s",
                                      placeholder_describe(work->sync, work->arena, entry));
    } else if (entry) {
        const char *difference = placeholder_difference(work->sync, work->arena, table, entry);
        status->state = difference ? SYNC_STALE : SYNC_SYNCED;
        status->detail = difference ? difference : "";
    }
    return true;
}

static bool survey_database(SyncWork *work, const char *database, bool exists_remotely,
                            SyncStatuses *statuses, Error *error) {
    Arena *arena = work->arena;
    MetaTables entries = {0};
    if (exists_remotely && !remote_tables(work, database, &entries, error)) {
        return false;
    }
    Map compared = {.names = true};
    SyncStatus status;
    for (size_t i = 0; i < entries.count; i++) {
        MetaTable *entry = &entries.items[i];
        map_put(arena, &compared, slice_of(entry->name), entry);
        if (compare(work, find_base_table(work, database, entry->name), entry, &status)) {
            vector_push(arena, statuses, status);
        }
    }
    LocalNames names = local_list_tables(work->sync->instance->local, arena, database);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i].name;
        if (!map_get(&compared, slice_of(name)) &&
            compare(work, find_base_table(work, database, name), NULL, &status)) {
            vector_push(arena, statuses, status);
        }
    }
    return true;
}

static int compare_statuses(const void *left, const void *right) {
    const SyncStatus *a = left;
    const SyncStatus *b = right;
    int order = name_compare(a->database, b->database);
    return order != 0 ? order : name_compare(a->table, b->table);
}

static bool survey(SyncWork *work, SyncStatuses *statuses, Error *error) {
    Arena *arena = work->arena;
    TextList databases = local_list_databases(work->sync->instance->local, arena);
    TextList remote_names = {0};
    if (!dropped_databases_load(work->sync, arena, &databases, error) ||
        !metastore_list_databases(&work->call, &remote_names, error)) {
        return false;
    }
    Map remote = {.names = true};
    for (size_t i = 0; i < remote_names.count; i++) {
        map_put(arena, &remote, slice_of(remote_names.items[i]), work);
    }
    Map surveyed = {.names = true};
    for (size_t i = 0; i < databases.count; i++) {
        Slice name = slice_of(databases.items[i]);
        if (!map_get(&surveyed, name) &&
            !survey_database(work, name.data, map_get(&remote, name) != NULL, statuses, error)) {
            return false;
        }
        map_put(arena, &surveyed, name, work);
    }
    if (statuses->count > 1) {
        qsort(statuses->items, statuses->count, sizeof *statuses->items, compare_statuses);
    }
    return true;
}

static bool add_publications(SyncWork *work, SyncStatuses *statuses, Error *error) {
    Arena *arena = work->arena;
    Publications list = {0};
    if (!publications_list(work->sync, arena, 0, &list, error)) {
        return false;
    }
    for (size_t i = 0; i < list.count && statuses->count > 0; i++) {
        const LocalTable *table =
            local_find_table_by_id(work->sync->instance->local, arena, list.items[i].table_id);
        SyncStatus *status =
            table ? bsearch(&(SyncStatus){.database = table->database, .table = table->name},
                            statuses->items, statuses->count, sizeof *status, compare_statuses)
                  : NULL;
        if (status) {
            status->detail =
                arena_printf(arena, "%s%s%s", status->detail, *status->detail ? "; " : "",
                             publication_describe(arena, &list.items[i]));
        }
    }
    return true;
}

bool sync_status(Session *session, Arena *arena, SyncStatuses *statuses, Error *error) {
    SyncWork work;
    return begin_work(session, arena, &work, error) && survey(&work, statuses, error) &&
           add_publications(&work, statuses, error);
}

static bool leave_unmended(SyncWork *work, const SyncStatus *status, const char *why) {
    sync_warn(work, ERROR_METASTORE, "Table '%s.%s' was not repaired: %s", status->database,
              status->table, why);
    return true;
}

/* Looks again, because the survey held no lock. */
static bool mend_locked(SyncWork *work, const char *database, const char *name, bool must_exist,
                        uint64_t *mended, Error *error) {
    MetaTable *entry = NULL;
    if (!settle_name(work, database, name, &(bool){false}, error) ||
        !metastore_find_table(&work->call, database, name, &entry, error)) {
        return false;
    }
    const LocalTable *table = find_base_table(work, database, name);
    SyncStatus status;
    if (!compare(work, table, entry, &status)) {
        return !must_exist ||
               fail(error, ERROR_NO_SUCH_TABLE,
                    "'%s.%s' is neither a local table nor a placeholder of this server", database,
                    name);
    }
    Error refusal = {0};
    if (status.state == SYNC_SYNCED) {
        return true;
    }
    if (status.state == SYNC_CONFLICT) {
        return leave_unmended(work, &status, status.detail);
    }
    if (table && !placeholder_check_names(table, &refusal)) {
        return leave_unmended(work, &status, refusal.message);
    }
    ++*mended;
    if (!table) {
        return apply_remove_orphan(work, entry, error);
    }
    return entry ? apply_update_placeholder(work, table, entry, NULL, error)
                 : apply_create_placeholder(work, table, NULL, error);
}

static bool mend(SyncWork *work, const char *database, const char *name, bool must_exist,
                 uint64_t *mended, Error *error) {
    if (!sync_lock_name(work->sync, work->session, work, database, name, error)) {
        return false;
    }
    bool done = mend_locked(work, database, name, must_exist, mended, error);
    locks_release(work->sync->instance->locks, work, LOCK_DEFINE);
    return done;
}

/* Registers a local database, so that an empty one can be too. */
static bool mend_database(SyncWork *work, const char *name, Error *error) {
    MetaDatabase *remote = NULL;
    if (!sync_lock_name(work->sync, work->session, work, name, NULL, error)) {
        return false;
    }
    bool done = metastore_find_database(&work->call, name, &remote, error);
    if (done && !remote) {
        done = local_find_database(work->sync->instance->local, work->arena, name)
                   ? apply_create_database(work, name, NULL, error)
                   : fail(error, ERROR_UNKNOWN_DATABASE, "Unknown database '%s'", name);
    }
    locks_release(work->sync->instance->locks, work, LOCK_DEFINE);
    return done;
}

bool sync_repair(Session *session, Arena *arena, const char *database, const char *table,
                 uint64_t *mended, Error *error) {
    SyncWork work;
    if (!begin_work(session, arena, &work, error) ||
        !metastore_check_writable(work.call.store, error)) {
        return false;
    }
    if (table) {
        return mend(&work, database, table, true, mended, error);
    }
    SyncStatuses statuses = {0};
    bool done = database ? mend_database(&work, database, error) &&
                               survey_database(&work, database, true, &statuses, error)
                         : survey(&work, &statuses, error);
    for (size_t i = 0; done && i < statuses.count; i++) {
        const SyncStatus *status = &statuses.items[i];
        done = status->state == SYNC_SYNCED ||
               mend(&work, status->database, status->table, false, mended, error);
    }
    return done;
}
