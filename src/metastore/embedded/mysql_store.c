/* A store's records in MySQL. Each change first locks the one row of `tarn_store`, so that the
 * changes of all servers have one order. A table's lock is one of MySQL's named locks, which ends
 * with its connection, so a server that crashes leaves none behind. */
#include "base/calendar.h"
#include "base/digest.h"
#include "metastore/embedded/mysql_client.h"

#include <mysqld_error.h>

#define FORMAT "1"

enum {
    CHANGE_WAIT_SECONDS = 60,
    LOCK_POLL_MICROS = 10000,
};

/* Together the key's columns fill the 3072 bytes that InnoDB allows. */
static const char *const schema[] = {
    "CREATE TABLE IF NOT EXISTS tarn_records (store VARBINARY(16) NOT NULL,"
    " parent_database VARBINARY(128) NOT NULL, parent_table VARBINARY(160) NOT NULL,"
    " name VARBINARY(2760) NOT NULL, definition LONGBLOB NOT NULL,"
    " PRIMARY KEY (store, parent_database, parent_table, name)) ENGINE = InnoDB ROW_FORMAT = "
    "DYNAMIC",
    "CREATE TABLE IF NOT EXISTS tarn_store (id INT PRIMARY KEY, format INT NOT NULL) ENGINE = "
    "InnoDB",
    "INSERT IGNORE INTO tarn_store VALUES (1, " FORMAT ")",
};

typedef struct Driver {
    RecordDriver base;
    MysqlPool *pool;
    const char *database;
    atomic_bool is_checked;
} Driver;

typedef struct Link {
    MetaCall *call;
    MysqlClient *client;
    bool changing;
} Link;

static bool run(RecordLink *base, const char *sql, DbParameters parameters, DbRows *rows,
                Error *error) {
    const Link *link = (Link *)base;
    return (link->changing || cancel_check(link->call->cancel, error)) &&
           mysql_client_run(link->client, link->call, sql, parameters, rows, error);
}

static bool run_plain(const Link *link, const char *sql, DbRows *rows, Error *error) {
    return mysql_client_run(link->client, link->call, sql, DB_NO_PARAMETERS, rows, error);
}

static bool is_answer(const DbRows *rows, const char *expected) {
    return rows->count == 1 && slice_is(rows->items[0][0].bytes, expected);
}

static bool check_format(const Link *link, const DbRows *rows, Error *error) {
    return is_answer(rows, FORMAT) ||
           fail(error, ERROR_METASTORE,
                "The store of catalog '%s' is not in format " FORMAT
                ", the one that this version of Tarn knows; upgrade this server",
                link->call->store->catalog);
}

/* It creates nothing that is there, so a user with only SELECT can read a store. */
static bool prepare_store(const Link *link, Error *error) {
    static const char question[] = "SELECT format FROM tarn_store";
    DbRows rows = {0};
    bool ok = run_plain(link, question, &rows, error);
    if (ok ? rows.count == 0 : mysql_client_failure(link->client) == ER_NO_SUCH_TABLE) {
        ok = true;
        for (size_t i = 0; ok && i < COUNT_OF(schema); i++) {
            ok = run_plain(link, schema[i], NULL, error) ||
                 mysql_client_failure(link->client) == ER_LOCK_WAIT_TIMEOUT;
        }
        ok = ok && run_plain(link, question, &rows, error);
    }
    return ok && check_format(link, &rows, error);
}

static bool begin_change(const Link *link, Error *error) {
    int64_t deadline = clock_monotonic() + CHANGE_WAIT_SECONDS * MICROS_PER_SECOND;
    DbRows rows = {0};
    /* InnoDB takes the snapshot at the first plain read, which comes after the lock. */
    while (
        !run_plain(link, "BEGIN", NULL, error) ||
        !run_plain(link, "SELECT format FROM tarn_store WHERE id = 1 FOR UPDATE", &rows, error)) {
        unsigned failure = mysql_client_failure(link->client);
        if ((failure != ER_LOCK_WAIT_TIMEOUT && failure != ER_LOCK_DEADLOCK) ||
            !cancel_check(link->call->cancel, error)) {
            return false;
        }
        if (clock_monotonic() > deadline) {
            return fail(error, ERROR_LOCK_TIMEOUT,
                        "Lock wait timeout exceeded: another change holds the store of catalog "
                        "'%s'; try again later",
                        link->call->store->catalog);
        }
    }
    return check_format(link, &rows, error);
}

static RecordLink *begin(RecordDriver *base, MetaCall *call, bool changing, Error *error) {
    Driver *driver = (Driver *)base;
    Link *link = arena_new(call->arena, Link);
    *link = (Link){call, mysql_pool_borrow(driver->pool, call, error), changing};
    if (!link->client) {
        return NULL;
    }
    if (!(driver->is_checked || prepare_store(link, error)) ||
        (changing && !begin_change(link, error))) {
        mysql_pool_return(link->client, false);
        return NULL;
    }
    driver->is_checked = true;
    return (RecordLink *)link;
}

static bool end(RecordLink *base, bool commit, Error *error) {
    const Link *link = (Link *)base;
    bool ended = !link->changing || (commit ? run_plain(link, "COMMIT", NULL, error)
                                            : !mysql_client_is_broken(link->client) &&
                                                  run_plain(link, "ROLLBACK", NULL, &(Error){0}));
    if (commit && !ended) {
        link->call->in_doubt = true;
        link->call->pending = mysql_client_is_broken(link->client);
    }
    mysql_pool_return(link->client, ended);
    return ended || !commit;
}

typedef struct HeldLock {
    pthread_mutex_t mutex; /* heartbeats share the client with the holder */
    MysqlClient *client;
    const char *name;
} HeldLock;

static bool ask(HeldLock *held, MetaCall *call, const char *question, bool *yes, Error *error) {
    DbRows rows = {0};
    pthread_mutex_lock(&held->mutex);
    bool ok = mysql_client_run(held->client, call, question, DB_NO_PARAMETERS, &rows, error);
    pthread_mutex_unlock(&held->mutex);
    *yes = is_answer(&rows, "1");
    return ok;
}

/* A lock on some partitions takes the whole table. Names are server-wide, and at most 64 long. */
static bool take_lock(RecordDriver *base, MetaCall *call, MetaLock *lock, Error *error) {
    const Driver *driver = (Driver *)base;
    Arena *arena = call->arena;
    const char *subject =
        arena_printf(arena, "%s/%s/%s", driver->database, lock->database, lock->table);
    HeldLock *held = arena_new(arena, HeldLock);
    *held = (HeldLock){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .client = mysql_pool_borrow(driver->pool, call, error),
        .name = digest_hex(arena, digest_hash(arena, DIGEST_SHA256, slice_of(subject))),
    };
    if (!held->client) {
        return false;
    }
    bool is_taken = false;
    const char *question = arena_printf(arena, "SELECT GET_LOCK('%s', 0)", held->name);
    while (ask(held, call, question, &is_taken, error) && !is_taken) {
        if (clock_monotonic() > lock->deadline) {
            meta_refuse_lock(lock, "another writer of its store", error);
            break;
        }
        if (!cancel_sleep(call->cancel, LOCK_POLL_MICROS, error)) {
            break;
        }
    }
    if (!is_taken) {
        mysql_pool_return(held->client, false);
    }
    lock->state = held;
    return is_taken;
}

static bool keep_lock(MetaCall *call, const MetaLock *lock, Error *error) {
    HeldLock *held = lock->state;
    const char *question =
        arena_printf(call->arena, "SELECT IS_USED_LOCK('%s') = CONNECTION_ID()", held->name);
    bool is_held = false;
    return (ask(held, call, question, &is_held, error) && is_held) ||
           fail(error, ERROR_CONFLICT,
                "The lock on table '%s.%s.%s' was lost with its connection to the store; run the "
                "statement again",
                lock->store->catalog, lock->database, lock->table);
}

static void release_lock(MetaCall *call, const MetaLock *lock) {
    HeldLock *held = lock->state;
    const char *question = arena_printf(call->arena, "SELECT RELEASE_LOCK('%s')", held->name);
    bool was_held = false;
    mysql_pool_return(held->client, ask(held, call, question, &was_held, &(Error){0}));
}

RecordDriver *mysql_store_open(Arena *arena, const MysqlStoreOptions *options) {
    Driver *driver = arena_new(arena, Driver);
    driver->base = (RecordDriver){
        .table = "tarn_records",
        .key = "",
        .begin = begin,
        .run = run,
        .end = end,
        .lock = take_lock,
        .heartbeat = keep_lock,
        .unlock = release_lock,
    };
    driver->pool = mysql_pool_create(arena, options);
    driver->database = options->database;
    return &driver->base;
}
