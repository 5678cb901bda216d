/* The thread that publishes tables when they are due, one at a time, in a session of its own. */
#include "base/calendar.h"
#include "base/condition.h"
#include "base/log.h"
#include "catalog/access.h"
#include "catalog/transaction.h"
#include "catalog/unfinished.h"
#include "command/publish/publish.h"
#include "command/publish/snapshot.h"

#include <string.h>

enum {
    TICK_MICROS = 200000
};

typedef struct Publisher {
    Instance *instance;
    TextList unfinished;
    pthread_t thread;
    Cancel stopping;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
    Session *session; /* while it publishes; under the mutex */
} Publisher;

/* A clock that was set back must not stop the schedule. */
static bool is_due(const Publication *publication) {
    int64_t waited = clock_wall() - publication->tried_at;
    return publication->every_seconds > 0 &&
           (waited < 0 || waited >= publication->every_seconds * MICROS_PER_SECOND);
}

static bool publish_and_record(Command *command, const LocalTable *table, Publication *publication,
                               Error *error) {
    Error failure = {0};
    const char *before = publication->failure;
    publication->tried_at = clock_wall();
    publication->failure =
        publish_snapshot(command, table, publication, NULL, &failure) ? NULL : failure.message;
    if (failure.code == ERROR_INTERRUPTED && publication->failure) {
        publication->failure = before;
    } else if (publication->failure && !(before && strcmp(before, failure.message) == 0)) {
        log_event(LOG_WARNING, "Table '%s.%s' was not published: %s", table->database, table->name,
                  failure.message);
    }
    return publication_store(command->session->instance->sync, publication, error);
}

/* Looks again under the lock, for a statement may have changed the schedule meanwhile. */
static bool publish_table(Command *command, int64_t table_id, Error *error) {
    const Instance *instance = command->session->instance;
    const LocalTable *table = local_find_table_by_id(instance->local, command->arena, table_id);
    if (!table) {
        return publications_remove(instance->sync, table_id, NULL, error);
    }
    table = publish_lock_table(command, table->database, table->name, error);
    Publications list = {0};
    bool done = table && publications_list(instance->sync, command->arena, table->id, &list, error);
    for (size_t i = 0; done && i < list.count; i++) {
        done = !is_due(&list.items[i]) || publish_and_record(command, table, &list.items[i], error);
    }
    return done;
}

static void set_session(Publisher *publisher, Session *session) {
    pthread_mutex_lock(&publisher->mutex);
    publisher->session = session;
    if (session && publisher->stopping.requested) {
        cancel_request(&session->cancel);
    }
    pthread_mutex_unlock(&publisher->mutex);
}

static void publish_in_session(Publisher *publisher, Publication *publication) {
    Error error = {0};
    Session *session = session_open(publisher->instance, "", NULL, NULL, &error);
    bool done = false;
    if (session) {
        Command command = {.session = session, .arena = arena_create()};
        access_act_as_server(session);
        session->statement_time = clock_wall();
        set_session(publisher, session);
        done = transaction_end_statement(
            session, publish_table(&command, publication->table_id, &error), &error);
        set_session(publisher, NULL);
        arena_destroy(command.arena);
        session_close(session);
    }
    publication->tried_at = clock_wall();
    if (!done && error.code != ERROR_INTERRUPTED) {
        log_event(LOG_WARNING, "'%s' was not published: %s", publication->name, error.message);
    }
}

static void clean_up_after_crash(Publisher *publisher) {
    for (size_t i = 0; i < publisher->unfinished.count; i++) {
        Error error = {0};
        if (!unfinished_clean(publisher->instance, &publisher->stopping,
                              publisher->unfinished.items[i], &error)) {
            log_event(LOG_WARNING, "Files of an unfinished write stay until the next start: %s",
                      error.message);
        }
    }
}

static void *keep_schedules(void *argument) {
    Publisher *publisher = argument;
    Sync *sync = publisher->instance->sync;
    Arena *arena = arena_create();
    Publications list = {0};
    uint64_t listed = UINT64_MAX;
    clean_up_after_crash(publisher);
    while (!publisher->stopping.requested) {
        uint64_t version = publications_version(sync);
        if (version != listed) {
            arena_reset(arena);
            listed = publications_list(sync, arena, 0, &list, &(Error){0}) ? version : UINT64_MAX;
        }
        for (size_t i = 0; i < list.count && !publisher->stopping.requested; i++) {
            if (is_due(&list.items[i])) {
                publish_in_session(publisher, &list.items[i]);
            }
        }
        pthread_mutex_lock(&publisher->mutex);
        if (!publisher->stopping.requested) {
            condition_wait(&publisher->stopped, &publisher->mutex, TICK_MICROS);
        }
        pthread_mutex_unlock(&publisher->mutex);
    }
    arena_destroy(arena);
    return NULL;
}

static void stop(void *argument) {
    Publisher *publisher = argument;
    pthread_mutex_lock(&publisher->mutex);
    cancel_request(&publisher->stopping);
    if (publisher->session) {
        cancel_request(&publisher->session->cancel);
    }
    pthread_cond_signal(&publisher->stopped);
    pthread_mutex_unlock(&publisher->mutex);
    pthread_join(publisher->thread, NULL);
}

bool publisher_start(Arena *arena, Instance *instance, Error *error) {
    Publisher *publisher = arena_new(arena, Publisher);
    *publisher = (Publisher){
        .instance = instance,
        .unfinished = unfinished_list(instance, arena),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .stopped = PTHREAD_COND_INITIALIZER,
    };
    int failure = pthread_create(&publisher->thread, NULL, keep_schedules, publisher);
    if (failure != 0) {
        return fail(error, ERROR_INTERNAL, "Cannot start a thread: %s", strerror(failure));
    }
    arena_defer(arena, stop, publisher);
    return true;
}
