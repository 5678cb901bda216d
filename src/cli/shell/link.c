#include "cli/shell/link.h"

#include "base/buffer.h"
#include "server/server.h"

#include <errmsg.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    CONNECT_SECONDS = 10,
    SIDE_SECONDS = 15,
    LARGEST_PACKET = 1 << 30,
};

typedef struct OwnServer {
    Instance *instance;
    int listener;
    int stop;
    pthread_t thread;
    bool running;
} OwnServer;

static void *serve(void *argument) {
    OwnServer *server = argument;
    Error error = {0};
    if (!server_run_on(server->instance, server->listener, server->stop, &error)) {
        fprintf(stderr, "tarn: %s\n", error.message);
    }
    /* After a failure, so that the connections that wait to be accepted give up. */
    close(server->listener);
    return NULL;
}

static void stop_server(void *object) {
    OwnServer *server = object;
    if (server->running) {
        eventfd_write(server->stop, 1);
        pthread_join(server->thread, NULL);
    } else {
        close(server->listener);
    }
    close(server->stop);
}

static bool start_server(Arena *arena, Link *link, Error *error) {
    OwnServer *server = arena_new(arena, OwnServer);
    server->instance = cli_open_instance(arena, &link->options.own, error);
    if (!server->instance) {
        return false;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", link->socket_path);
    server->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    server->stop = eventfd(0, EFD_CLOEXEC);
    arena_defer(arena, stop_server, server);
    server->running = server->stop >= 0 && server->listener >= 0 &&
                      bind(server->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                      listen(server->listener, 2) == 0 &&
                      pthread_create(&server->thread, NULL, serve, server) == 0;
    return server->running || fail(error, ERROR_IO, "Cannot serve on %s: %m", link->socket_path);
}

bool link_fail(MYSQL *connection, Error *error) {
    return fail(error, ERROR_IO, "ERROR %u (%s): %s", mysql_errno(connection),
                mysql_sqlstate(connection), mysql_error(connection));
}

bool link_is_lost(MYSQL *connection) {
    return mysql_errno(connection) == CR_SERVER_LOST ||
           mysql_errno(connection) == CR_SERVER_GONE_ERROR;
}

static MYSQL *connect_to(const Link *link, bool is_side, Error *error) {
    const LinkOptions *options = &link->options;
    MYSQL *connection = mysql_init(NULL);
    unsigned protocol = link->socket_path ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    mysql_options(connection, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(connection, MYSQL_OPT_MAX_ALLOWED_PACKET, &(size_t){LARGEST_PACKET});
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_SECONDS});
    if (is_side && !link->socket_path) {
        mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &(unsigned){SIDE_SECONDS});
    }
    if (options->tls) {
        mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &(my_bool){1});
        mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){1});
        mysql_options(connection, MYSQL_OPT_SSL_CA, options->tls_authority);
    }
    if (mysql_real_connect(connection, link->socket_path ? "localhost" : options->host,
                           options->user, options->password, is_side ? NULL : options->database,
                           options->port, link->socket_path, 0)) {
        return connection;
    }
    link_fail(connection, error);
    if (mysql_errno(connection) == CR_CONNECTION_ERROR) {
        error_set(
            error, ERROR_IO,
            "No server answers on %s port %d. Start one with `tarn serve`, or give --data DIR",
            options->host, options->port);
    }
    mysql_close(connection);
    return NULL;
}

/* Its socket lies in a private folder, and goes once both connections are made. Its threads inherit
 * a mask that leaves Ctrl-C to the shell's. */
static bool connect_to_own(Arena *arena, Link *link, Error *error) {
    char folder[] = P_tmpdir "/tarn-sql-XXXXXX";
    if (!mkdtemp(folder)) {
        return fail(error, ERROR_IO, "Cannot make a folder in " P_tmpdir ": %m");
    }
    link->socket_path = arena_printf(arena, "%s/socket", folder);
    sigset_t interrupt;
    sigset_t before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    link->main = start_server(arena, link, error) ? connect_to(link, false, error) : NULL;
    link->side = link->main ? connect_to(link, true, error) : NULL;
    unlink(link->socket_path);
    rmdir(folder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return link->main != NULL;
}

static void close_link(void *object) {
    Link *link = object;
    mysql_close(link->main);
    mysql_close(link->side);
}

Link *link_open(Arena *arena, const LinkOptions *options, Error *error) {
    signal(SIGPIPE, SIG_IGN);
    Link *link = arena_new(arena, Link);
    link->options = *options;
    if (options->asks_password) {
        link->options.password = arena_text(arena, getpass("Password: "));
    }
    bool opened = options->own.data_folder ? connect_to_own(arena, link, error)
                                           : (link->main = connect_to(link, false, error)) != NULL;
    arena_defer(arena, close_link, link);
    return opened ? link : NULL;
}

MYSQL *link_side(Link *link) {
    if (link->side && mysql_ping(link->side) != 0) {
        mysql_close(link->side);
        link->side = NULL;
    }
    if (!link->side) {
        link->side = connect_to(link, true, &(Error){0});
    }
    return link->side;
}

bool link_query(MYSQL *connection, Arena *arena, const char *sql, TextRows *rows, Error *error) {
    *rows = (TextRows){0};
    MYSQL_RES *result = mysql_query(connection, sql) == 0 ? mysql_store_result(connection) : NULL;
    if (!result) {
        return mysql_errno(connection) == 0 || link_fail(connection, error);
    }
    unsigned count = mysql_num_fields(result);
    for (MYSQL_ROW row; (row = mysql_fetch_row(result));) {
        const char **cells = arena_array(arena, const char *, count);
        for (unsigned i = 0; i < count; i++) {
            cells[i] = arena_text(arena, row[i]);
        }
        vector_push(arena, rows, cells);
    }
    mysql_free_result(result);
    return true;
}

const char *link_quote_name(Arena *arena, const char *name) {
    Buffer quoted = {0};
    buffer_append_quoted(&quoted, slice_of(name), '`');
    return buffer_finish(&quoted, arena);
}
