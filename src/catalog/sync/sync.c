/* Sync's life, and its parameters. */
#include "base/log.h"
#include "base/memory.h"
#include "base/random.h"
#include "catalog/locks.h"
#include "catalog/sync/publication.h"
#include "catalog/sync/settle.h"
#include "catalog/system.h"
#include "net/socket.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TENANT_FACT "sync_tenant_id"

enum {
    DEFAULT_PORT = 2881
};

static bool load_tenant_id(Sync *sync, Arena *arena, Error *error) {
    const char *stored = NULL;
    if (!system_get(sync->connection, arena, TENANT_FACT, &stored, error)) {
        return false;
    }
    if (stored) {
        return slice_to_integer(slice_of(stored), &sync->tenant_id) ||
               fail(error, ERROR_INTERNAL, "The stored tenant id '%s' is damaged", stored);
    }
    sync->tenant_id = random_id();
    return system_put(sync->connection, TENANT_FACT,
                      arena_printf(arena, "%" PRId64, sync->tenant_id), error);
}

Sync *sync_open(Instance *instance, Error *error) {
    Sync *sync = memory_allocate(sizeof *sync);
    *sync = (Sync){
        .instance = instance,
        .target_lock = PTHREAD_MUTEX_INITIALIZER,
        .connection_lock = PTHREAD_MUTEX_INITIALIZER,
        .connection = db_connect(instance->database, NULL, error),
        .settler_lock = PTHREAD_MUTEX_INITIALIZER,
        .settler_woken = PTHREAD_COND_INITIALIZER,
    };
    Arena *arena = arena_create();
    bool opened = sync->connection && db_run(sync->connection, "BEGIN", error) &&
                  system_finish(sync->connection,
                                load_tenant_id(sync, arena, error) &&
                                    intents_prepare(sync->connection, error) &&
                                    publications_prepare(sync->connection, error),
                                error) &&
                  settler_start(sync, error);
    arena_destroy(arena);
    if (!opened) {
        sync_close(sync);
        return NULL;
    }
    return sync;
}

void sync_close(Sync *sync) {
    if (sync) {
        settler_stop(sync);
        db_disconnect(sync->connection);
        free(sync);
    }
}

const Catalog *sync_target(Sync *sync, Arena *arena) {
    const char *name = parameters_get(sync->instance->parameters, arena, PARAMETER_SYNC_TARGET);
    return *name ? registry_find(sync->instance->registry, arena, name, &(Error){0}) : NULL;
}

static bool set_target(Sync *sync, Arena *arena, const char *name, Error *error) {
    const Catalog *catalog = NULL;
    if (name_equals(name, INTERNAL_CATALOG)) {
        return fail(error, ERROR_INTERNAL_CATALOG,
                    "catalog_sync_target cannot be 'internal': name an HMS or TARN catalog");
    }
    if (*name && !(catalog = registry_find(sync->instance->registry, arena, name, error))) {
        return false;
    }
    if (catalog && strcmp(catalog->type, "HMS") != 0 && strcmp(catalog->type, "TARN") != 0) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "catalog_sync_target must be an HMS or TARN catalog, and '%s' is of TYPE %s",
                    catalog->name, catalog->type);
    }
    return parameters_store(sync->instance->parameters, sync->connection, PARAMETER_SYNC_TARGET,
                            catalog ? catalog->name : "", error);
}

static bool set_address(Sync *sync, Arena *arena, const char *text, Error *error) {
    NetAddress address;
    if (*text && !net_address_parse(arena, slice_of(text), 0, &address)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect catalog_sync_address: give host:port, or '' for the server's own");
    }
    return parameters_store(sync->instance->parameters, sync->connection, PARAMETER_SYNC_ADDRESS,
                            *text ? address.text : "", error);
}

bool sync_set_parameter(Session *session, Arena *arena, Parameter parameter, const char *value,
                        Error *error) {
    Sync *sync = session->instance->sync;
    pthread_mutex_lock(&sync->target_lock);
    pthread_mutex_lock(&sync->connection_lock);
    bool stored = parameter == PARAMETER_SYNC_TARGET ? set_target(sync, arena, value, error)
                                                     : set_address(sync, arena, value, error);
    pthread_mutex_unlock(&sync->connection_lock);
    pthread_mutex_unlock(&sync->target_lock);
    return stored;
}

bool sync_drop_catalog(Sync *sync, const char *name, Error *error) {
    Arena *arena = arena_create();
    pthread_mutex_lock(&sync->target_lock);
    const Catalog *target = sync_target(sync, arena);
    bool dropped = target && name_equals(target->name, name)
                       ? fail(error, ERROR_NOT_SUPPORTED,
                              "Catalog '%s' cannot be dropped while it is the sync target; first "
                              "run ALTER SYSTEM SET catalog_sync_target = ''",
                              target->name)
                       : registry_drop(sync->instance->registry, name, error);
    pthread_mutex_unlock(&sync->target_lock);
    arena_destroy(arena);
    return dropped;
}

const char *sync_address(const Sync *sync, Arena *arena) {
    const char *set = parameters_get(sync->instance->parameters, arena, PARAMETER_SYNC_ADDRESS);
    if (*set) {
        return set;
    }
    const InstanceOptions *options = &sync->instance->options;
    const char *host = options->bind_address ? options->bind_address : "127.0.0.1";
    char own_name[HOST_NAME_MAX + 1] = "";
    bool everywhere = strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
    if (everywhere && gethostname(own_name, sizeof own_name - 1) == 0) {
        host = own_name;
    }
    int port = options->port ? options->port : DEFAULT_PORT;
    return strchr(host, ':') ? arena_printf(arena, "[%s]:%d", host, port)
                             : arena_printf(arena, "%s:%d", host, port);
}

static bool refuse_while_on(Sync *sync, const char *statement, const char *remedy, Error *error) {
    Arena *arena = arena_create();
    bool on = sync_target(sync, arena) != NULL;
    arena_destroy(arena);
    return !on || fail(error, ERROR_NOT_SUPPORTED,
                       "%s is not supported while catalog sync is on: %s", statement, remedy);
}

bool sync_allow_rename(Sync *sync, Error *error) {
    return refuse_while_on(sync, "Renaming a table",
                           "CREATE TABLE with the new name, INSERT ... SELECT, and DROP the old "
                           "one; or set catalog_sync_target = '', rename, set it again and run "
                           "REPAIR SYNC",
                           error);
}

bool sync_allow_create_as_select(Sync *sync, Error *error) {
    return refuse_while_on(sync, "CREATE TABLE ... AS SELECT",
                           "use CREATE TABLE, and then INSERT ... SELECT", error);
}

SyncWork sync_work(Sync *sync, Arena *arena, Session *session, const Catalog *target) {
    return (SyncWork){
        .sync = sync,
        .arena = arena,
        .session = session,
        .target = target,
        .call = {.store = target->metastore,
                 .arena = arena,
                 .cancel = session ? &session->cancel : &sync->stopping,
                 .fresh = true},
    };
}

void sync_warn(SyncWork *work, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(work->arena, format, arguments);
    va_end(arguments);
    if (work->session) {
        session_warn(work->session, WARNING_WARNING, code, "%s", message);
    } else {
        log_event(LOG_INFO, "Sync: %s", message);
    }
}

bool sync_lock_name(Sync *sync, Session *session, const void *owner, const char *database,
                    const char *table, Error *error) {
    LockRequest request = {
        .owner = owner,
        .mode = LOCK_DEFINE,
        .names = &(LockName){database, table},
        .count = 1,
        .cancel = session ? &session->cancel : NULL,
        .timeout_seconds = session ? session->settings.lock_wait_timeout : 0,
    };
    return locks_acquire(sync->instance->locks, &request, error);
}
