/* Opening DuckDB, its connections, and the thread that passes cancellations on to them. */
#include "db/database.h"

#include "base/condition.h"
#include "base/memory.h"
#include "db/connection.h"
#include "db/submit.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

struct DbDatabase {
    duckdb_database handle;
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t closing_changed;
    LIST_HEAD(, DbConnection) connections;
    bool closing;
    pthread_t watcher;
};

static const char *const fixed_settings[][2] = {
    /* Pinned, so that a newer DuckDB does not change the form of a data folder unasked. */
    {"storage_compatibility_version", "v2.0.0"},
    {"autoload_known_extensions", "false"},
    {"autoinstall_known_extensions", "false"},
    {"allow_community_extensions", "false"},
    {"allow_persistent_secrets", "false"},
    {"default_null_order", "nulls_first_on_asc_last_on_desc"},
    {"error_on_division_by_zero", "false"},
    {"ieee_floating_point_ops", "false"},
    {"catalog_error_max_schemas", "0"},
};

/* DuckDB forgets an interrupt when a statement starts, so it is repeated until the statement
 * ends. One that has only just started is spared: it may be the ROLLBACK after a KILL. */
static void interrupt_cancelled(DbDatabase *database) {
    int64_t spared_since = clock_monotonic() - CANCEL_POLL_MICROS;
    DbConnection *connection = NULL;
    LIST_FOREACH(connection, &database->connections, link) {
        int64_t since = connection->running_since;
        if (since != 0 && since < spared_since && !cancel_check(connection->cancel, &(Error){0})) {
            duckdb_interrupt(connection->handle);
        }
    }
}

static void *watch(void *argument) {
    DbDatabase *database = argument;
    pthread_mutex_lock(&database->lock);
    while (!database->closing) {
        interrupt_cancelled(database);
        condition_wait(&database->closing_changed, &database->lock, CANCEL_POLL_MICROS);
    }
    pthread_mutex_unlock(&database->lock);
    return NULL;
}

/* DuckDB counts neither file buffers nor what its allocator keeps, so it gets less than the limit,
 * unless that is already small. Each thread holds a share of a sort or a join in memory, so a small
 * limit cannot feed many. */
static bool limit_memory(duckdb_config config, uint64_t whole) {
    enum {
        BYTES_FOR_A_THREAD = 128 << 20,
        SMALL_LIMIT = 512 << 20,
    };
    uint64_t bytes = MAXIMUM(whole / 4 * 3, MINIMUM(whole, (uint64_t)SMALL_LIMIT));
    char limit[32];
    char threads[32];
    uint64_t fed = MAXIMUM(2, bytes / BYTES_FOR_A_THREAD);
    snprintf(limit, sizeof limit, "%" PRIu64 "B", bytes);
    snprintf(threads, sizeof threads, "%" PRIu64, fed);
    return duckdb_set_config(config, "memory_limit", limit) == DuckDBSuccess &&
           (fed >= (uint64_t)get_nprocs() ||
            duckdb_set_config(config, "threads", threads) == DuckDBSuccess);
}

static bool configure(duckdb_config config, const DbOptions *options) {
    bool taken =
        duckdb_set_config(config, "temp_directory", options->spill_folder) == DuckDBSuccess;
    for (size_t i = 0; taken && i < COUNT_OF(fixed_settings); i++) {
        taken =
            duckdb_set_config(config, fixed_settings[i][0], fixed_settings[i][1]) == DuckDBSuccess;
    }
    return taken && (options->memory_limit == 0 || limit_memory(config, options->memory_limit));
}

static duckdb_database open_file(const DbOptions *options, Error *error) {
    duckdb_config config = NULL;
    duckdb_database handle = NULL;
    char *message = NULL;
    if (duckdb_create_config(&config) != DuckDBSuccess || !configure(config, options) ||
        duckdb_open_ext(options->path, &handle, config, &message) != DuckDBSuccess) {
        error_set(error, ERROR_IO, "Cannot open %s: %s", options->path,
                  message ? message : "DuckDB refused a setting");
    }
    duckdb_free(message);
    duckdb_destroy_config(&config);
    return handle;
}

DbDatabase *db_open(const DbOptions *options, Error *error) {
    duckdb_database handle = open_file(options, error);
    if (!handle) {
        return NULL;
    }
    DbDatabase *database = memory_allocate(sizeof *database);
    *database = (DbDatabase){.handle = handle,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .closing_changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&database->watcher, NULL, watch, database) != 0) {
        error_set(error, ERROR_OUT_OF_MEMORY, "Cannot start a thread");
        duckdb_close(&handle);
        free(database);
        return NULL;
    }
    return database;
}

static bool run_once(DbDatabase *database, const char *sql, Error *error) {
    DbConnection *connection = db_connect(database, NULL, error);
    bool ran = connection && db_run(connection, sql, error);
    db_disconnect(connection);
    return ran;
}

/* DuckDB takes this setting at open too, but then ignores it. */
bool db_limit_spill(DbDatabase *database, uint64_t bytes, Error *error) {
    char setting[64];
    snprintf(setting, sizeof setting, "SET max_temp_directory_size = '%" PRIu64 "B'", bytes);
    return run_once(database, setting, error);
}

bool db_lock_down(DbDatabase *database, Error *error) {
    static const char settings[] = "SET GLOBAL TimeZone = 'UTC';"
                                   "SET GLOBAL Calendar = 'gregorian';"
                                   "SET allowed_directories = ['tarn://'];"
                                   "SET enable_external_access = false;";
    return run_once(database, settings, error);
}

void db_close(DbDatabase *database) {
    if (!database) {
        return;
    }
    pthread_mutex_lock(&database->lock);
    database->closing = true;
    pthread_cond_signal(&database->closing_changed);
    pthread_mutex_unlock(&database->lock);
    pthread_join(database->watcher, NULL);
    duckdb_close(&database->handle);
    free(database);
}

duckdb_database db_database_handle(const DbDatabase *database) {
    return database->handle;
}

DbConnection *db_connect(DbDatabase *database, const Cancel *cancel, Error *error) {
    duckdb_connection handle = NULL;
    if (duckdb_connect(database->handle, &handle) != DuckDBSuccess) {
        error_set(error, ERROR_INTERNAL, "The execution engine refused a connection");
        return NULL;
    }
    DbConnection *connection = memory_allocate(sizeof *connection);
    *connection = (DbConnection){.database = database, .handle = handle, .cancel = cancel};
    db_track_progress(handle);
    duckdb_client_context context = NULL;
    duckdb_connection_get_client_context(handle, &context);
    connection->id = duckdb_client_context_get_connection_id(context);
    duckdb_destroy_client_context(&context);

    pthread_mutex_lock(&database->lock);
    LIST_INSERT_HEAD(&database->connections, connection, link);
    pthread_mutex_unlock(&database->lock);
    return connection;
}

void db_disconnect(DbConnection *connection) {
    if (!connection) {
        return;
    }
    pthread_mutex_lock(&connection->database->lock);
    LIST_REMOVE(connection, link);
    pthread_mutex_unlock(&connection->database->lock);
    duckdb_disconnect(&connection->handle);
    free(connection);
}

duckdb_connection db_connection_handle(const DbConnection *connection) {
    return connection->handle;
}

double db_progress(const DbConnection *connection) {
    return duckdb_query_progress(connection->handle).percentage;
}

const Cancel *db_cancel_of(DbDatabase *database, uint64_t connection_id) {
    const Cancel *cancel = NULL;
    DbConnection *connection = NULL;
    pthread_mutex_lock(&database->lock);
    LIST_FOREACH(connection, &database->connections, link) {
        cancel = connection->id == connection_id ? connection->cancel : cancel;
    }
    pthread_mutex_unlock(&database->lock);
    return cancel;
}
