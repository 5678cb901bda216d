#include "metastore/embedded/mysql_client.h"

#include "base/calendar.h"
#include "base/memory.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <stdlib.h>
#include <string.h>

enum {
    IDLE_LIMIT = 8,
    TIMEOUT_SECONDS = 10,
    DEFAULT_PORT = 3306,
};

/* The last setting frees the locks of a server that has vanished without closing its sockets. */
static const char session_settings[] =
    "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1,"
    " sql_select_limit = 18446744073709551615, innodb_lock_wait_timeout = 1, wait_timeout = 120";

struct MysqlClient {
    MysqlPool *pool;
    MYSQL *handle;
};

struct MysqlPool {
    MysqlStoreOptions options;
    pthread_mutex_t lock; /* guards the rest */
    MysqlClient *idle[IDLE_LIMIT];
    size_t idle_count;
};

bool mysql_store_parse_url(Arena *arena, const char *url, MysqlStoreOptions *options) {
    if (!text_starts_with(url, "mysql://")) {
        return false;
    }
    Slice rest = slice_of(url + strlen("mysql://"));
    Slice address = {0};
    Slice database = {0};
    Slice query = {0};
    if (!slice_split(&rest, '/', &address) || !slice_split(&rest, '?', &database) ||
        memchr(address.data, '@', address.length) ||
        !net_address_parse(arena, address, DEFAULT_PORT, &options->address)) {
        return false;
    }
    options->database = arena_slice_text(arena, database);
    options->needs_tls = slice_split(&rest, '\0', &query);
    return database.length > 0 && !strchr(options->database, '/') &&
           (!options->needs_tls || slice_is(query, "ssl=true"));
}

static void close_client(MysqlClient *client) {
    mysql_close(client->handle);
    free(client);
}

static void destroy_pool(void *object) {
    MysqlPool *pool = object;
    for (size_t i = 0; i < pool->idle_count; i++) {
        close_client(pool->idle[i]);
    }
    pthread_mutex_destroy(&pool->lock);
}

MysqlPool *mysql_pool_create(Arena *arena, const MysqlStoreOptions *options) {
    MysqlPool *pool = arena_new(arena, MysqlPool);
    pool->options = *options;
    pthread_mutex_init(&pool->lock, NULL);
    arena_defer(arena, destroy_pool, pool);
    return pool;
}

unsigned mysql_client_failure(MysqlClient *client) {
    return mysql_errno(client->handle);
}

bool mysql_client_is_broken(MysqlClient *client) {
    unsigned number = mysql_client_failure(client);
    return (number >= CR_MIN_ERROR && number <= CR_MAX_ERROR) || number == ER_CONNECTION_KILLED ||
           number == ER_SERVER_SHUTDOWN;
}

static bool fail_call(MysqlClient *client, MetaCall *call, int64_t began, Error *error) {
    const MysqlStoreOptions *options = &client->pool->options;
    bool is_broken = mysql_client_is_broken(client);
    call->timed_out = is_broken && clock_monotonic() - began >= TIMEOUT_SECONDS * MICROS_PER_SECOND;
    const char *remedy = mysql_client_failure(client) == ER_ACCESS_DENIED_ERROR
                             ? "; check USER and PASSWORD"
                         : is_broken ? "; check STORE, and that MySQL is running"
                                     : "";
    return fail(error, ERROR_METASTORE, "The store of catalog '%s', mysql://%s/%s, failed: %s%s",
                call->store->catalog, options->address.text, options->database,
                mysql_error(client->handle), remedy);
}

/* A hexadecimal literal means the same in every character set and SQL mode. */
static void fill_in(Buffer *text, const char *sql, DbParameters parameters) {
    for (const char *mark = NULL; parameters.count > 0 && (mark = strchr(sql, '$'));) {
        char *after = NULL;
        size_t number = strtoul(mark + 1, &after, 10);
        buffer_append(text, sql, (size_t)(mark - sql));
        buffer_append_text(text, "X'");
        buffer_append_hex(text, parameters.values[number - 1].bytes);
        buffer_append_byte(text, '\'');
        sql = after;
    }
    buffer_append_text(text, sql);
}

static void copy_rows(MYSQL_RES *result, Arena *arena, DbRows *rows) {
    unsigned count = mysql_num_fields(result);
    for (MYSQL_ROW cells = mysql_fetch_row(result); cells; cells = mysql_fetch_row(result)) {
        const unsigned long *lengths = mysql_fetch_lengths(result);
        Value *row = arena_array(arena, Value, count);
        for (unsigned i = 0; i < count; i++) {
            row[i] = cells[i] ? value_bytes(arena_slice(arena, (Slice){cells[i], lengths[i]}))
                              : (Value){0};
        }
        vector_push(arena, rows, row);
    }
}

bool mysql_client_run(MysqlClient *client, MetaCall *call, const char *sql, DbParameters parameters,
                      DbRows *rows, Error *error) {
    Buffer text = {0};
    fill_in(&text, sql, parameters);
    int64_t began = clock_monotonic();
    bool sent = mysql_real_query(client->handle, text.data, text.length) == 0;
    buffer_release(&text);
    MYSQL_RES *result = sent ? mysql_store_result(client->handle) : NULL;
    if (!sent || (!result && mysql_field_count(client->handle) > 0)) {
        return fail_call(client, call, began, error);
    }
    if (result && rows) {
        copy_rows(result, call->arena, rows);
    }
    mysql_free_result(result);
    return true;
}

static void set_options(MYSQL *handle, bool needs_tls) {
    const unsigned timeout = TIMEOUT_SECONDS;
    mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &timeout);
    mysql_options(handle, MYSQL_OPT_READ_TIMEOUT, &timeout);
    mysql_options(handle, MYSQL_OPT_WRITE_TIMEOUT, &timeout);
    mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    /* Else "localhost" would mean a socket file, and the server could ask for any file of ours. */
    mysql_options(handle, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    if (needs_tls) {
        mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){1});
        mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){1});
        mysql_options(handle, MYSQL_OPT_SSL_CA, getenv("SSL_CERT_FILE"));
    }
}

static bool enter_database(MysqlClient *client, MetaCall *call, Error *error) {
    Buffer *name = buffer_create(call->arena);
    buffer_append_quoted(name, slice_of(client->pool->options.database), '`');
    const char *use = arena_printf(call->arena, "USE %s", buffer_text(name));
    const char *create =
        arena_printf(call->arena, "CREATE DATABASE IF NOT EXISTS %s", buffer_text(name));
    return mysql_client_run(client, call, use, DB_NO_PARAMETERS, NULL, error) ||
           (mysql_client_failure(client) == ER_BAD_DB_ERROR &&
            mysql_client_run(client, call, create, DB_NO_PARAMETERS, NULL, error) &&
            mysql_client_run(client, call, use, DB_NO_PARAMETERS, NULL, error));
}

static MysqlClient *connect_client(MysqlPool *pool, MetaCall *call, Error *error) {
    const MysqlStoreOptions *options = &pool->options;
    MysqlClient *client = memory_allocate(sizeof *client);
    *client = (MysqlClient){pool, mysql_init(NULL)};
    set_options(client->handle, options->needs_tls);
    int64_t began = clock_monotonic();
    /* With no password at all, the library would take one from the environment. */
    bool connected =
        (mysql_real_connect(client->handle, options->address.host, options->user,
                            options->password ? options->password : "", NULL, options->address.port,
                            NULL, 0) ||
         fail_call(client, call, began, error)) &&
        mysql_client_run(client, call, session_settings, DB_NO_PARAMETERS, NULL, error) &&
        enter_database(client, call, error);
    if (!connected) {
        close_client(client);
        return NULL;
    }
    return client;
}

MysqlClient *mysql_pool_borrow(MysqlPool *pool, MetaCall *call, Error *error) {
    while (cancel_check(call->cancel, error)) {
        pthread_mutex_lock(&pool->lock);
        MysqlClient *client = pool->idle_count > 0 ? pool->idle[--pool->idle_count] : NULL;
        pthread_mutex_unlock(&pool->lock);
        if (!client) {
            return connect_client(pool, call, error);
        }
        /* The server may have closed it meanwhile. */
        if (socket_is_quiet(&(Socket){.descriptor = mysql_get_socket(client->handle)})) {
            return client;
        }
        close_client(client);
    }
    return NULL;
}

void mysql_pool_return(MysqlClient *client, bool is_reusable) {
    MysqlPool *pool = client->pool;
    pthread_mutex_lock(&pool->lock);
    bool kept = is_reusable && !mysql_client_is_broken(client) && pool->idle_count < IDLE_LIMIT;
    if (kept) {
        pool->idle[pool->idle_count++] = client;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!kept) {
        close_client(client);
    }
}
