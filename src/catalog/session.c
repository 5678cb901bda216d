/* Sessions and the list of them. The list's lock guards whatever SHOW PROCESSLIST reads. */
#include "catalog/session.h"

#include "base/memory.h"
#include "catalog/local/catalog.h"
#include "catalog/transaction.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WARNINGS = 1024,
    LONGEST_SHOWN_STATEMENT = 65535,
};

struct SessionList {
    pthread_mutex_t lock;
    LIST_HEAD(, Session) all;
    uint32_t last_id;
    SessionCounts counts;
};

static Session *find(const SessionList *sessions, uint32_t id) {
    Session *session = NULL;
    LIST_FOREACH(session, &sessions->all, link) {
        if (session->id == id) {
            break;
        }
    }
    return session;
}

/* The text may be the field's present one. */
static void replace_text(const char **field, const char *text) {
    char *copy = text ? memory_copy_text(text) : NULL;
    free((char *)*field);
    *field = copy;
}

Session *session_open(Instance *instance, const char *address, void (*disconnect)(void *context),
                      void *context, Error *error) {
    Session *session = memory_allocate(sizeof *session);
    session->connection = db_connect(instance->database, &session->cancel, error);
    if (!session->connection) {
        free(session);
        return NULL;
    }
    session->instance = instance;
    session->address = memory_copy_text(address);
    session->catalog = memory_copy_text(INTERNAL_CATALOG);
    session->warning_arena = arena_create();
    session->row_count = -1;
    session->needs.to_read = PRIVILEGE_SELECT;
    session->since = clock_monotonic();
    session->disconnect = disconnect;
    session->disconnect_context = context;
    variables_start(session);

    SessionList *sessions = instance->sessions;
    pthread_mutex_lock(&sessions->lock);
    do {
        session->id = ++sessions->last_id;
    } while (session->id == 0 || find(sessions, session->id));
    LIST_INSERT_HEAD(&sessions->all, session, link);
    sessions->counts.open++;
    sessions->counts.ever_opened++;
    pthread_mutex_unlock(&sessions->lock);
    return session;
}

/* DuckDB drops the temporary tables with the connection. */
static void forget_state(Session *session) {
    local_close(session->temporary_tables);
    session->temporary_tables = NULL;
    transaction_roll_back(session);
    session_unlock_tables(session);
    db_disconnect(session->connection);
    variables_end(session);
}

void session_close(Session *session) {
    if (!session) {
        return;
    }
    session_show_statement(session, (Slice){0});
    forget_state(session);
    SessionList *sessions = session->instance->sessions;
    pthread_mutex_lock(&sessions->lock);
    LIST_REMOVE(session, link);
    sessions->counts.open--;
    pthread_mutex_unlock(&sessions->lock);

    const char **texts[] = {&session->user,         &session->address, &session->account.user,
                            &session->account.host, &session->catalog, &session->database};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        replace_text(texts[i], NULL);
    }
    arena_destroy(session->warning_arena);
    arena_destroy(session->rights.arena);
    free(session);
}

bool session_reset(Session *session, Error *error) {
    DbConnection *connection = db_connect(session->instance->database, &session->cancel, error);
    if (!connection) {
        return false;
    }
    forget_state(session);
    session->connection = connection;
    session->transaction = (Transaction){0};
    session->last_insert_id = 0;
    session_clear_warnings(session);
    variables_start(session);
    return true;
}

static uint64_t count_logged_in(const SessionList *sessions, AccountName account) {
    uint64_t count = 0;
    const Session *session = NULL;
    LIST_FOREACH(session, &sessions->all, link) {
        count += session->user && account_name_equals(session->account, account);
    }
    return count;
}

bool session_log_in_within(Session *session, const char *user, AccountName account,
                           uint64_t limit) {
    SessionList *sessions = session->instance->sessions;
    pthread_mutex_lock(&sessions->lock);
    bool fits = limit == 0 || count_logged_in(sessions, account) < limit;
    if (fits) {
        replace_text(&session->user, user);
        replace_text(&session->account.user, account.user);
        replace_text(&session->account.host, account.host);
    }
    pthread_mutex_unlock(&sessions->lock);
    return fits;
}

void session_log_in(Session *session, const char *user, AccountName account) {
    session_log_in_within(session, user, account, 0);
}

void session_use(Session *session, const char *catalog, const char *database) {
    pthread_mutex_lock(&session->instance->sessions->lock);
    replace_text(&session->catalog, catalog);
    replace_text(&session->database, database);
    pthread_mutex_unlock(&session->instance->sessions->lock);
}

void session_show_statement(Session *session, Slice text) {
    char *copy = NULL;
    if (text.data) {
        text.length = MINIMUM(text.length, LONGEST_SHOWN_STATEMENT);
        text.length = utf8_valid_length(text);
        copy = memcpy(memory_allocate(text.length + 1), text.data, text.length);
    }
    SessionList *sessions = session->instance->sessions;
    pthread_mutex_lock(&sessions->lock);
    char *old = session->statement;
    session->statement = copy;
    session->since = clock_monotonic();
    sessions->counts.statements += copy != NULL;
    sessions->counts.running += copy != NULL;
    sessions->counts.running -= old != NULL;
    pthread_mutex_unlock(&sessions->lock);
    free(old);
}

bool session_lock(Session *session, LockMode mode, const LockName *names, size_t count,
                  Error *error) {
    LockRequest request = {.owner = session,
                           .mode = mode,
                           .names = names,
                           .count = count,
                           .cancel = &session->cancel,
                           .timeout_seconds = session->settings.lock_wait_timeout};
    return locks_acquire(session->instance->locks, &request, error);
}

void session_unlock_tables(Session *session) {
    if (session->locks_tables) {
        locks_release(session->instance->locks, session, LOCK_TABLE_READ);
        locks_release(session->instance->locks, session, LOCK_TABLE_WRITE);
    }
    session->locks_tables = false;
}

void session_warn(Session *session, WarningLevel level, ErrorCode code, const char *format, ...) {
    session->warning_count++;
    if (session->warnings.count == MOST_WARNINGS) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(session->warning_arena, format, arguments);
    va_end(arguments);
    vector_push(session->warning_arena, &session->warnings, (Warning){level, code, message});
}

void session_forget_warnings(Session *session) {
    if (session->warning_count > 0) {
        arena_reset(session->warning_arena);
        memset(&session->warnings, 0, sizeof session->warnings);
        session->warning_count = 0;
    }
}

void session_clear_warnings(Session *session) {
    session->earlier_warning_count = session->warning_count;
    session->earlier_error_count = 0;
    for (size_t i = 0; i < session->warnings.count; i++) {
        session->earlier_error_count += session->warnings.items[i].level == WARNING_ERROR;
    }
    session_forget_warnings(session);
}

void session_record_error(Session *session, const Error *error) {
    session_clear_warnings(session);
    session_warn(session, WARNING_ERROR, error->code, "%s", error->message);
}

SessionList *sessions_create(void) {
    SessionList *sessions = memory_allocate(sizeof *sessions);
    *sessions = (SessionList){.lock = PTHREAD_MUTEX_INITIALIZER};
    return sessions;
}

void sessions_destroy(SessionList *sessions) {
    free(sessions);
}

static int compare_activities(const void *a, const void *b) {
    uint32_t left = ((const SessionActivity *)a)->id;
    uint32_t right = ((const SessionActivity *)b)->id;
    return (left > right) - (left < right);
}

SessionActivities sessions_list(SessionList *sessions, Arena *arena) {
    SessionActivities activities = {0};
    const Session *session = NULL;
    pthread_mutex_lock(&sessions->lock);
    LIST_FOREACH(session, &sessions->all, link) {
        SessionActivity activity = {
            .id = session->id,
            .user = arena_text(arena, session->user),
            .account = {arena_text(arena, session->account.user),
                        arena_text(arena, session->account.host)},
            .address = arena_text(arena, session->address),
            .catalog = arena_text(arena, session->catalog),
            .database = arena_text(arena, session->database),
            .statement = arena_text(arena, session->statement),
            .since = session->since,
            .queued = session->queued,
            .progress = session->statement ? db_progress(session->connection) : -1,
        };
        vector_push(arena, &activities, activity);
    }
    pthread_mutex_unlock(&sessions->lock);
    if (activities.count > 1) {
        qsort(activities.items, activities.count, sizeof *activities.items, compare_activities);
    }
    return activities;
}

static void kill_session(Session *session, bool disconnect) {
    cancel_request(&session->cancel);
    if (disconnect && session->disconnect) {
        session->disconnect(session->disconnect_context);
    }
}

bool sessions_kill(SessionList *sessions, uint32_t id, bool disconnect) {
    pthread_mutex_lock(&sessions->lock);
    Session *session = find(sessions, id);
    if (session) {
        kill_session(session, disconnect);
    }
    pthread_mutex_unlock(&sessions->lock);
    return session != NULL;
}

void sessions_kill_all(SessionList *sessions) {
    Session *session = NULL;
    pthread_mutex_lock(&sessions->lock);
    LIST_FOREACH(session, &sessions->all, link) {
        kill_session(session, true);
    }
    pthread_mutex_unlock(&sessions->lock);
}

Session *sessions_find(SessionList *sessions, uint32_t id) {
    pthread_mutex_lock(&sessions->lock);
    Session *session = find(sessions, id);
    pthread_mutex_unlock(&sessions->lock);
    return session;
}

SessionCounts sessions_count(SessionList *sessions) {
    pthread_mutex_lock(&sessions->lock);
    SessionCounts counts = sessions->counts;
    pthread_mutex_unlock(&sessions->lock);
    return counts;
}
