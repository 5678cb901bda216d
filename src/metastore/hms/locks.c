/* The Hive Metastore's locks, outside any transaction, as Iceberg's writers take them.
 * Most metastores never expire a lock by themselves, so a waiter clears those that a dead Tarn
 * left. It knows them by their agent, "Tarn <machine> <process id> <catalog> <random>". */
#include "base/log.h"
#include "base/random.h"
#include "metastore/hms/client.h"
#include "metastore/hms/writers.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define AGENT_PREFIX "Tarn "

enum {
    TYPE_EXCLUSIVE = 3,
    LEVEL_TABLE = 2,
    LEVEL_PARTITION = 3,
    STATE_ACQUIRED = 1,
    STATE_WAITING = 2,

    MAX_PARTITIONS = 100, /* past this the whole table is locked */
    FIRST_POLL_MICROS = 10000,
    LAST_POLL_MICROS = 250000,
    SILENCE_MICROS = 60000000, /* a dozen missed heartbeats */
};

/* All but the first can be sent again safely. */
static const HmsMethod LOCK = {"lock", THRIFT_STRUCT, {0}, true};
static const HmsMethod CHECK_LOCK = {"check_lock", THRIFT_STRUCT, {[3] = HMS_ABSENT}, false};
static const HmsMethod UNLOCK = {"unlock", THRIFT_ABSENT, {[1] = HMS_ABSENT}, false};
static const HmsMethod HEARTBEAT = {"heartbeat", THRIFT_ABSENT, {[1] = HMS_ABSENT}, false};
static const HmsMethod SHOW_LOCKS = {"show_locks", THRIFT_STRUCT, {0}, false};

typedef struct Holder {
    int64_t id;
    int64_t heartbeat;
    int64_t heard_at; /* when `heartbeat` last moved, on clock_monotonic */
    const char *agent;
    const char *user;
    const char *host;
} Holder;
typedef VECTOR(Holder) Holders;

static bool send_for_lock(HmsRequest *request, const HmsMethod *method, int64_t id, Error *error) {
    thrift_begin_struct(request->arguments, 1);
    thrift_put_integer(request->arguments, 1, THRIFT_I64, id);
    thrift_end(request->arguments);
    return hms_send(request, method, error);
}

/* Names the set of processes whose ids mean the same as this one's. */
static const char *agent_of_machine(Arena *arena) {
    char boot[37] = {0};
    struct stat processes;
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    bool known = file && fread(boot, 1, sizeof boot - 1, file) == sizeof boot - 1 &&
                 stat("/proc/self/ns/pid", &processes) == 0;
    if (file) {
        (void)fclose(file);
    }
    return arena_printf(arena, AGENT_PREFIX "%s/%" PRId64 " ", boot,
                        known ? (int64_t)processes.st_ino : random_id());
}

static bool list_holders(HmsRequest *request, const MetaLock *lock, Holders *holders,
                         Error *error) {
    Arena *arena = request->call->arena;
    hms_begin_table_request(request, lock->database, lock->table);
    thrift_end(request->arguments);
    if (!hms_send(request, &SHOW_LOCKS, error)) {
        return false;
    }
    *holders = (Holders){0};
    ThriftItems items = thrift_items(thrift_fields(request->result).at[1]);
    ThriftValue item;
    while (thrift_next(&items, &item)) {
        ThriftFields fields = thrift_fields(item);
        /* Hive 1.2 lists the locks of every table. */
        if (slice_is(thrift_bytes(fields.at[2]), lock->database) &&
            slice_is(thrift_bytes(fields.at[3]), lock->table)) {
            Holder holder = {
                .id = thrift_integer(fields.at[1], 0),
                .heartbeat = thrift_integer(fields.at[8], 0),
                .heard_at = clock_monotonic(),
                .user = arena_slice_text(arena, thrift_bytes(fields.at[10])),
                .host = arena_slice_text(arena, thrift_bytes(fields.at[11])),
                .agent = arena_slice_text(arena, thrift_bytes(fields.at[13])),
            };
            vector_push(arena, holders, holder);
        }
    }
    return true;
}

static bool is_abandoned(const Holder *holder, const char *machine) {
    if (!text_starts_with(holder->agent, AGENT_PREFIX)) {
        return false;
    }
    if (clock_monotonic() - holder->heard_at > SILENCE_MICROS) {
        return true;
    }
    Slice rest =
        slice_of(text_starts_with(holder->agent, machine) ? holder->agent + strlen(machine) : "");
    Slice digits;
    int64_t process = 0;
    return slice_split(&rest, ' ', &digits) && slice_to_integer(digits, &process) && process > 0 &&
           process <= INT32_MAX && kill((pid_t)process, 0) != 0 && errno == ESRCH;
}

/* A lock of this catalog that blocks a whole-table lock is one that it failed to release, since
 * lock.c lets no other overlap. */
static bool is_forgotten(const Holder *holder, const MetaLock *lock, const char *self) {
    return lock->partitions.count == 0 && text_starts_with(holder->agent, self);
}

/* `holders` is the previous look, and becomes this one. */
static bool clear_abandoned(HmsRequest *request, const MetaLock *lock, const char *machine,
                            const char *self, Holders *holders, Error *error) {
    Holders before = *holders;
    if (!list_holders(request, lock, holders, error)) {
        return false;
    }
    for (size_t i = 0; i < holders->count; i++) {
        Holder *holder = &holders->items[i];
        for (size_t j = 0; j < before.count; j++) {
            if (before.items[j].id == holder->id &&
                before.items[j].heartbeat == holder->heartbeat) {
                holder->heard_at = before.items[j].heard_at;
            }
        }
        if (holder->id != lock->id &&
            (is_abandoned(holder, machine) || is_forgotten(holder, lock, self)) &&
            send_for_lock(request, &UNLOCK, holder->id, &(Error){0})) {
            log_event(LOG_INFO, "Released an abandoned lock on table '%s.%s.%s'",
                      lock->store->catalog, lock->database, lock->table);
        }
    }
    return true;
}

static bool refuse_wait(Arena *arena, const MetaLock *lock, const Holders *holders, Error *error) {
    for (size_t i = 0; i < holders->count; i++) {
        const Holder *holder = &holders->items[i];
        if (holder->id != lock->id) {
            return meta_refuse_lock(lock,
                                    arena_printf(arena, "%s@%s (metastore lock %" PRId64 ")",
                                                 holder->user, holder->host, holder->id),
                                    error);
        }
    }
    return meta_refuse_lock(lock, "another writer", error);
}

static bool refuse_lost(const MetaLock *lock, Error *error) {
    return fail(error, ERROR_CONFLICT,
                "The metastore took away the lock on table '%s.%s.%s'; run the statement again",
                lock->store->catalog, lock->database, lock->table);
}

static bool await_lock(HmsRequest *request, const MetaLock *lock, const char *machine,
                       const char *self, Error *error) {
    Holders holders = {0};
    for (int64_t pause = FIRST_POLL_MICROS;; pause = MINIMUM(pause * 3 / 2, LAST_POLL_MICROS)) {
        int64_t state = thrift_integer(thrift_fields(request->result).at[2], 0);
        if (state != STATE_WAITING) {
            return state == STATE_ACQUIRED || refuse_lost(lock, error);
        }
        if (clock_monotonic() > lock->deadline) {
            return refuse_wait(request->call->arena, lock, &holders, error);
        }
        if (!clear_abandoned(request, lock, machine, self, &holders, error) ||
            !cancel_sleep(request->call->cancel, pause, error)) {
            return false;
        }
        if (!send_for_lock(request, &CHECK_LOCK, lock->id, error)) {
            return request->exception == HMS_ABSENT && refuse_lost(lock, error);
        }
    }
}

static bool request_lock(HmsRequest *request, MetaLock *lock, const char *agent, Error *error) {
    Buffer *out = request->arguments;
    size_t partitions = lock->partitions.count <= MAX_PARTITIONS ? lock->partitions.count : 0;
    char host[256] = {0};
    (void)gethostname(host, sizeof host - 1);
    thrift_begin_struct(out, 1);
    thrift_begin_list(out, 1, THRIFT_STRUCT, MAXIMUM(partitions, 1));
    for (size_t i = 0; i < MAXIMUM(partitions, 1); i++) {
        thrift_put_integer(out, 1, THRIFT_I32, TYPE_EXCLUSIVE);
        thrift_put_integer(out, 2, THRIFT_I32, partitions ? LEVEL_PARTITION : LEVEL_TABLE);
        thrift_put_text(out, 3, lock->database);
        thrift_put_text(out, 4, lock->table);
        thrift_put_text(out, 5, partitions ? lock->partitions.items[i] : NULL);
        thrift_end(out);
    }
    thrift_put_text(out, 3, hms_pool_user(request->client->pool));
    thrift_put_text(out, 4, host);
    thrift_put_text(out, 5, agent);
    thrift_end(out);
    if (!hms_send(request, &LOCK, error)) {
        return false;
    }
    lock->id = thrift_integer(thrift_fields(request->result).at[1], 0);
    return true;
}

/* The request may have arrived though its reply did not, so the lock is found by its agent. */
static void withdraw(const MetaCall *failed, MetaLock *lock, const char *agent) {
    MetaCall call = {.store = failed->store, .arena = failed->arena, .fresh = true};
    HmsRequest request;
    Holders holders = {0};
    Error ignored = {0};
    if (lock->id == 0 && failed->in_doubt && !failed->timed_out &&
        hms_begin(&call, &request, &ignored) && list_holders(&request, lock, &holders, &ignored)) {
        for (size_t i = 0; i < holders.count; i++) {
            if (strcmp(holders.items[i].agent, agent) == 0) {
                lock->id = holders.items[i].id;
            }
        }
    }
    if (lock->id != 0) {
        (void)hms_unlock(&call, lock, &ignored);
    }
}

bool hms_lock(MetaCall *caller, MetaLock *lock, Error *error) {
    MetaCall call = *caller;
    call.fresh = true;
    const char *machine = agent_of_machine(call.arena);
    const char *self = arena_printf(call.arena, "%s%d %" PRIx64 " ", machine, (int)getpid(),
                                    call.store->lock_owner);
    const char *agent = arena_printf(call.arena, "%s%" PRIx64, self, random_id());
    HmsRequest request;
    if (hms_begin(&call, &request, error) && request_lock(&request, lock, agent, error) &&
        await_lock(&request, lock, machine, self, error)) {
        return true;
    }
    withdraw(&call, lock, agent);
    return false;
}

bool hms_heartbeat(MetaCall *call, const MetaLock *lock, Error *error) {
    HmsRequest request;
    return hms_begin(call, &request, error) &&
           (send_for_lock(&request, &HEARTBEAT, lock->id, error) ||
            (request.exception == HMS_ABSENT && refuse_lost(lock, error)));
}

bool hms_unlock(MetaCall *call, const MetaLock *lock, Error *error) {
    HmsRequest request;
    return hms_begin(call, &request, error) &&
           (send_for_lock(&request, &UNLOCK, lock->id, error) || request.exception == HMS_ABSENT);
}
