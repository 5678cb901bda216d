/* One connection's state. It belongs to the connection's thread; other threads reach it only
 * through the sessions_ calls and its Cancel. */
#pragma once

#include "catalog/instance.h"
#include "catalog/locks.h"
#include "catalog/users.h"
#include "catalog/variables.h"
#include "storage/storage.h"

#include <sys/queue.h>

#define INTERNAL_CATALOG "internal"

typedef struct SessionVariables SessionVariables;

typedef enum WarningLevel {
    WARNING_NOTE,
    WARNING_WARNING,
    WARNING_ERROR,
} WarningLevel;

typedef struct Warning {
    WarningLevel level;
    ErrorCode code;
    const char *message;
} Warning;

enum {
    MAX_SAVEPOINTS = 8,
};

typedef struct Transaction {
    bool active; /* as the client sees it: the protocol's IN_TRANS flag */
    bool read_only;
    bool read_committed; /* each statement takes a new snapshot, until the first write */
    bool wrote;          /* it holds uncommitted local writes */
    bool failed;         /* its writes were lost to an error, and it awaits ROLLBACK */
    uint64_t savepoints[MAX_SAVEPOINTS]; /* the hashes of their names, oldest first */
    size_t savepoint_count;
    /* The rest is transaction.c's. */
    bool engine_open;
    bool statement_opened;
    bool statement_wrote;
    bool made_temporary_table;
    uint64_t epoch;
    /* SET TRANSACTION, for the next one alone. */
    bool next_read_only;
    bool next_read_write;
    bool next_read_committed;
    bool next_repeatable_read;
} Transaction;

/* Private to access.c. */
typedef struct Rights {
    Arena *arena;
    uint64_t generation; /* of the accounts that they came from; 0 until then */
    AccountNames roles;  /* the active ones */
    Grants grants;
} Rights;

/* What the running statement must hold on each table that it resolves. */
typedef struct Needs {
    PrivilegeSet to_read;
    PrivilegeSet to_write;
} Needs;

/* The tables whose privileges a statement asked about, for the audit log. */
typedef struct TouchedTables {
    Arena *arena; /* the statement's; NULL between statements */
    VECTOR(Securable) list;
} TouchedTables;

/* What SHOW PROCESSLIST tells of a session. */
typedef struct SessionActivity {
    uint32_t id;
    const char *user; /* NULL until it has logged in */
    AccountName account;
    const char *address;
    const char *catalog;
    const char *database;  /* or NULL */
    const char *statement; /* NULL while idle */
    int64_t since;         /* on clock_monotonic */
    bool queued;
    double progress; /* see db_progress */
} SessionActivity;
typedef VECTOR(SessionActivity) SessionActivities;

struct Session {
    Instance *instance;
    uint32_t id;
    DbConnection *connection;
    Cancel cancel;
    atomic_bool queued;      /* its query waits for a slot */
    const char *tls_version; /* these two are NULL without TLS */
    const char *tls_cipher;

    /* Set by session_log_in and session_use. */
    const char *user;
    const char *address;
    AccountName account;
    const char *catalog;  /* INTERNAL_CATALOG or an external one */
    const char *database; /* or NULL */

    Settings settings;
    Rights rights;
    Needs needs;
    TouchedTables touched;
    Transaction transaction;
    StorageGuesses *guesses;        /* while a query that can be run again is bound; else NULL */
    bool locks_tables;              /* LOCK TABLES is in force */
    VECTOR(Warning) warnings;       /* the first few */
    uint64_t warning_count;         /* all of them */
    uint64_t earlier_warning_count; /* these two: of the previous statement */
    uint64_t earlier_error_count;
    int64_t statement_time;  /* on clock_wall: NOW() */
    uint64_t last_insert_id; /* LAST_INSERT_ID() */
    int64_t row_count;       /* ROW_COUNT() */
    uint64_t found_rows;     /* FOUND_ROWS() */
    /* The first AUTO_INCREMENT value that this statement generated, and the last it was given. */
    _Atomic uint64_t generated_id;
    _Atomic uint64_t given_id;

    /* Private to catalog/. */
    Arena *warning_arena;
    _Atomic uint64_t *counter; /* the AUTO_INCREMENT of the table that it writes */
    SessionVariables *variables;
    LocalCatalog *temporary_tables; /* NULL until it makes one */
    char *statement;
    int64_t since;
    void (*disconnect)(void *context);
    void *disconnect_context;
    LIST_ENTRY(Session) link;
};

/* `disconnect` (or NULL) makes the connection's thread stop waiting for its client. Other threads
 * call it, but never after session_close has begun to free the session. */
Session *session_open(Instance *instance, const char *address, void (*disconnect)(void *context),
                      void *context, Error *error);
/* Rolls back, and drops temporary tables. Takes NULL. */
void session_close(Session *session);
/* These two copy their texts, and check nothing: see resolve_use. */
void session_log_in(Session *session, const char *user, AccountName account);
/* False if the account has `limit` sessions already; 0 is no limit. */
bool session_log_in_within(Session *session, const char *user, AccountName account, uint64_t limit);
void session_use(Session *session, const char *catalog, const char *database);
/* As new, but for its account and database: COM_RESET_CONNECTION. */
MUST_USE bool session_reset(Session *session, Error *error);

/* What other sessions see it run; the caller has masked any secret. A NULL `data` means idle. */
void session_show_statement(Session *session, Slice text);

/* Within its lock_wait_timeout. LOCK_WRITE lasts as long as the transaction, and the others as
 * long as the statement. */
MUST_USE bool session_lock(Session *session, LockMode mode, const LockName *names, size_t count,
                           Error *error);
void session_unlock_tables(Session *session);

void session_warn(Session *session, WarningLevel level, ErrorCode code, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* The first is for a new statement, and the second for another attempt at the same one. */
void session_clear_warnings(Session *session);
void session_forget_warnings(Session *session);
/* Makes an error that never reached command_execute, such as a syntax error, the only warning. */
void session_record_error(Session *session, const Error *error);

SessionList *sessions_create(void);
/* Takes NULL. */
void sessions_destroy(SessionList *sessions);
/* Copies, in order of id. */
SessionActivities sessions_list(SessionList *sessions, Arena *arena);
/* Cancels that session's statement and, if asked, disconnects it. False if there is none. */
bool sessions_kill(SessionList *sessions, uint32_t id, bool disconnect);
/* Cancels and disconnects every session: for shutdown. */
void sessions_kill_all(SessionList *sessions);
/* For a function that DuckDB runs on behalf of that session, which therefore stays open. */
Session *sessions_find(SessionList *sessions, uint32_t id);

typedef struct SessionCounts {
    uint64_t open;
    uint64_t running;
    uint64_t ever_opened;
    uint64_t statements;
} SessionCounts;
SessionCounts sessions_count(SessionList *sessions);
