#include "catalog/sync/settle.h"

#include "base/condition.h"
#include "base/log.h"
#include "base/map.h"
#include "catalog/locks.h"
#include "catalog/sync/placeholder.h"
#include "catalog/sync/remote.h"
#include "metastore/codec.h"

#include <string.h>

#define SECOND INT64_C(1000000)
/* How long after an unanswered call the settler keeps looking for it to land. */
#define WATCH_TIME (600 * SECOND)
/* How long a repeated DROP succeeds though the settler got there first. */
#define AWAIT_DROP_TIME (86400 * SECOND)
/* How long one intent may hold up the server's start. */
#define START_PATIENCE (5 * SECOND)
#define SHORTEST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE_AFTER_FAILURE (2 * SECOND)
#define LONGEST_PAUSE (30 * SECOND)
#define NO_PAUSE_LIMIT INT64_MAX

static bool exists_locally(SyncWork *work, const char *database) {
    return local_find_database(work->sync->instance->local, work->arena, database) != NULL;
}

static bool undo_create_database(SyncWork *work, const Intent *intent, bool *found, Error *error) {
    MetaDatabase *database = NULL;
    if (!metastore_find_database(&work->call, intent->database, &database, error)) {
        return false;
    }
    *found =
        database && placeholder_number(&database->parameters, PARAMETER_CHANGE_ID) == intent->id;
    return !*found || exists_locally(work, intent->database) ||
           remote_remove_database(work, intent->database, error);
}

static bool finish_drop_database(SyncWork *work, const Intent *intent, bool *found, Error *error) {
    MetaTables tables = {0};
    if (!remote_tables(work, intent->database, &tables, error)) {
        return false;
    }
    for (size_t i = 0; i < tables.count; i++) {
        const MetaTable *entry = &tables.items[i];
        if (placeholder_is_own(work->sync, entry) &&
            !placeholder_live_table(work->sync, work->arena, entry) &&
            !remote_remove_placeholder(work, entry, error)) {
            return false;
        }
    }
    *found = true;
    return exists_locally(work, intent->database) ||
           remote_remove_database(work, intent->database, error);
}

static bool undo_alter(SyncWork *work, const Intent *intent, const MetaTable *entry, Error *error) {
    /* If the call landed late, it may have overwritten the work of a later ALTER or CREATE. */
    const LocalTable *table =
        local_find_table(work->sync->instance->local, work->arena, intent->database, intent->table);
    MetaTable *wanted = NULL;
    if (table && !table->view && !table->external &&
        (table->id != intent->table_id || table->schema_version != intent->schema_version)) {
        wanted = placeholder_make(work->sync, work->arena, table, entry);
        properties_remove(&wanted->parameters, PARAMETER_CHANGE_ID);
    } else {
        wanted = meta_read_table(work->arena, (ThriftValue){THRIFT_STRUCT, intent->old_definition},
                                 error);
    }
    return wanted && remote_replace_placeholder(work, wanted, intent->id, error);
}

static bool settle_table(SyncWork *work, const Intent *intent, bool *found, Error *error) {
    MetaTable *entry = NULL;
    if (!metastore_find_table(&work->call, intent->database, intent->table, &entry, error)) {
        return false;
    }
    if (!entry) {
        return true;
    }
    if (intent->kind == INTENT_ALTER_TABLE) {
        *found = placeholder_is_own(work->sync, entry) &&
                 placeholder_number(&entry->parameters, PARAMETER_CHANGE_ID) == intent->id;
        return !*found || undo_alter(work, intent, entry, error);
    }
    /* REPAIR SYNC creates placeholders for tables that are live, and those may stay. */
    *found = placeholder_stands_for(work->sync, entry, intent->table_id);
    return !*found || placeholder_live_table(work->sync, work->arena, entry) ||
           remote_remove_placeholder(work, entry, error);
}

bool settle_remotely(SyncWork *work, const Intent *intent, bool *found, Error *error) {
    *found = false;
    switch (intent->kind) {
    case INTENT_CREATE_DATABASE:
        return undo_create_database(work, intent, found, error);
    case INTENT_DROP_DATABASE:
        return finish_drop_database(work, intent, found, error);
    default:
        return settle_table(work, intent, found, error);
    }
}

/* A call that was never answered may be queued somewhere, and land after any look. Once a CREATE
 * has been seen it cannot land again; an ALTER may be several calls. */
static bool may_yet_land(const Intent *intent, bool found) {
    bool creates = intent->kind == INTENT_CREATE_DATABASE || intent->kind == INTENT_CREATE_TABLE;
    return intent->state == INTENT_OPEN && clock_wall() - intent->created < WATCH_TIME &&
           (intent->kind == INTENT_ALTER_TABLE || (creates && !found));
}

void settle_forget(SyncWork *work, const Intent *intent) {
    Error error = {0};
    if (!intent_erase(work->sync, intent, &error)) {
        work->sync->may_have_leftovers = true;
        log_event(LOG_WARNING, "Sync could not erase a settled intent: %s", error.message);
    }
}

bool settle_name(SyncWork *work, const char *database, const char *table, bool *removed,
                 Error *error) {
    Intents intents = {0};
    if (work->sync->may_have_leftovers &&
        !intents_load(work->sync, work->arena, database, table, &intents, error)) {
        return false;
    }
    for (size_t i = 0; i < intents.count; i++) {
        const Intent *intent = &intents.items[i];
        bool found = false;
        if (strcmp(intent->store_key, work->target->store_key) != 0) {
            continue;
        }
        if (intent->state != INTENT_AWAITING_DROP &&
            !settle_remotely(work, intent, &found, error)) {
            return false;
        }
        *removed |= intent->state != INTENT_OPEN || (found && intent->kind != INTENT_ALTER_TABLE);
        if (!may_yet_land(intent, found)) {
            settle_forget(work, intent);
        }
    }
    return true;
}

static void wake_settler(Sync *sync) {
    pthread_mutex_lock(&sync->settler_lock);
    sync->settler_has_news = true;
    pthread_cond_signal(&sync->settler_woken);
    pthread_mutex_unlock(&sync->settler_lock);
}

void settle_later(SyncWork *work, Intent *intent, bool reported) {
    Error error = {0};
    if (reported && !intent_set_state(work->sync, intent, INTENT_REPORTED, &error)) {
        log_event(LOG_WARNING, "Sync could not mark an intent: %s", error.message);
    }
    work->sync->may_have_leftovers = true;
    wake_settler(work->sync);
}

void settle_failed_statement(SyncWork *work, Intent *intent, bool applied) {
    bool in_doubt = !applied && work->call.in_doubt;
    if (!applied && !in_doubt) {
        settle_forget(work, intent);
        return;
    }
    bool pending = in_doubt && work->call.pending;
    bool found = false;
    bool settled = !work->call.timed_out && settle_remotely(work, intent, &found, &(Error){0});
    if (settled && !(pending && may_yet_land(intent, found))) {
        settle_forget(work, intent);
    } else {
        settle_later(work, intent, applied && intent->kind == INTENT_CREATE_TABLE);
    }
}

/* One pass of the settler over all intents. */
typedef struct Round {
    Sync *sync;
    Arena *arena;
    bool starting;
    Map silent_stores; /* by store key: they are not waited for twice */
    int64_t pause;     /* until the next round */
} Round;

/* A young intent is looked at often, an old one seldom. */
static void come_back(Round *round, const Intent *intent, int64_t longest) {
    int64_t pause = MAXIMUM((clock_wall() - intent->created) / 4, SHORTEST_PAUSE);
    round->pause = MINIMUM(round->pause, MINIMUM(pause, longest));
}

static bool settle_in_background(Round *round, Arena *arena, Intent *intent, Error *error) {
    Sync *sync = round->sync;
    const Catalog *target = registry_revive(sync->instance->registry, arena, intent->target, error);
    if (!target) {
        return false;
    }
    SyncWork work = sync_work(sync, arena, NULL, target);
    Cancel patience = {.deadline = clock_monotonic() + START_PATIENCE};
    if (round->starting) {
        work.call.cancel = &patience;
    }
    bool found = false;
    if (!settle_remotely(&work, intent, &found, error)) {
        if (work.call.timed_out || error->code == ERROR_TIMEOUT) {
            Slice key = arena_slice(round->arena, slice_of(intent->store_key));
            map_put(round->arena, &round->silent_stores, key, round);
        }
        return false;
    }
    if (found) {
        sync_warn(&work, ERROR_NONE, "settled an interrupted change of '%s%s%s' in catalog '%s'",
                  intent->database, intent->table ? "." : "", intent->table ? intent->table : "",
                  target->name);
    }
    if (may_yet_land(intent, found)) {
        come_back(round, intent, LONGEST_PAUSE);
        return true;
    }
    return intent->state == INTENT_REPORTED
               ? intent_set_state(sync, intent, INTENT_AWAITING_DROP, error)
               : intent_erase(sync, intent, error);
}

/* Under the name's lock the intent is read again: it may have been a running statement's. */
static bool visit_locked(Round *round, Arena *arena, const Intent *listed, Error *error) {
    Intents current = {0};
    if (!intents_load(round->sync, arena, listed->database, listed->table, &current, error)) {
        return false;
    }
    for (size_t i = 0; i < current.count; i++) {
        if (current.items[i].id == listed->id) {
            return settle_in_background(round, arena, &current.items[i], error);
        }
    }
    return true;
}

static void visit(Round *round, const Intent *intent) {
    Sync *sync = round->sync;
    Error error = {0};
    bool done = false;
    if (intent->state == INTENT_AWAITING_DROP) {
        done =
            clock_wall() - intent->created < AWAIT_DROP_TIME || intent_erase(sync, intent, &error);
    } else if (!map_get(&round->silent_stores, slice_of(intent->store_key)) &&
               sync_lock_name(sync, NULL, round, intent->database, intent->table, &error)) {
        Arena *arena = arena_create();
        done = visit_locked(round, arena, intent, &error);
        arena_destroy(arena);
        locks_release(sync->instance->locks, round, LOCK_DEFINE);
    }
    if (!done) {
        come_back(round, intent, LONGEST_PAUSE_AFTER_FAILURE);
    }
    if (!done && round->starting && error.code != ERROR_NONE) {
        log_event(LOG_WARNING, "Sync will settle a change in database '%s' later: %s",
                  intent->database, error.message);
    }
}

/* Returns the pause until the next. */
static int64_t make_round(Sync *sync, bool starting) {
    Round round = {
        .sync = sync,
        .arena = arena_create(),
        .starting = starting,
        .pause = NO_PAUSE_LIMIT,
    };
    Intents intents = {0};
    Error error = {0};
    if (!intents_load(sync, round.arena, NULL, NULL, &intents, &error)) {
        log_event(LOG_WARNING, "Sync could not read its intents: %s", error.message);
        round.pause = LONGEST_PAUSE;
    }
    if (starting && (intents.count > 0 || error.code != ERROR_NONE)) {
        sync->may_have_leftovers = true;
    }
    for (size_t i = 0; i < intents.count && !sync->stopping.requested; i++) {
        visit(&round, &intents.items[i]);
    }
    arena_destroy(round.arena);
    return round.pause;
}

/* False once the server is stopping. News brings the next round forward, but not to the very
 * moment at which the metastore failed. */
static bool pause_settler(Sync *sync, int64_t pause) {
    int64_t until = pause == NO_PAUSE_LIMIT ? INT64_MAX : clock_monotonic() + pause;
    pthread_mutex_lock(&sync->settler_lock);
    for (int64_t now = clock_monotonic(); !sync->stopping.requested; now = clock_monotonic()) {
        if (sync->settler_has_news) {
            sync->settler_has_news = false;
            until = MINIMUM(until, now + SHORTEST_PAUSE);
        }
        if (now >= until) {
            break;
        }
        condition_wait(&sync->settler_woken, &sync->settler_lock, MINIMUM(until - now, WATCH_TIME));
    }
    pthread_mutex_unlock(&sync->settler_lock);
    return !sync->stopping.requested;
}

static void *run_settler(void *argument) {
    Sync *sync = argument;
    int64_t pause = NO_PAUSE_LIMIT;
    while (pause_settler(sync, pause)) {
        pause = make_round(sync, false);
    }
    return NULL;
}

bool settler_start(Sync *sync, Error *error) {
    sync->settler_has_news = make_round(sync, true) != NO_PAUSE_LIMIT;
    int failure = pthread_create(&sync->settler, NULL, run_settler, sync);
    sync->settler_started = failure == 0;
    return failure == 0 ||
           fail(error, ERROR_INTERNAL, "Cannot start sync's thread: %s", strerror(failure));
}

void settler_stop(Sync *sync) {
    if (sync->settler_started) {
        cancel_request(&sync->stopping);
        wake_settler(sync);
        pthread_join(sync->settler, NULL);
    }
}
