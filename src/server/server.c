#include "server/server.h"

#include "base/log.h"
#include "base/memory.h"
#include "db/health.h"
#include "server/listen.h"
#include "server/reply.h"
#include "server/tls.h"
#include "storage/storage.h"

#include <errno.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

/* The parser's limit on depth assumes this much, whatever `ulimit -s` says. */
enum {
    STACK_SIZE = 32 * 1024 * 1024
};

typedef struct Worker {
    Client client;
    pthread_t thread;
    atomic_bool finished;
    struct Worker *next;
} Worker;

typedef struct Server {
    Instance *instance;
    Services services;
    int listener;
    int departures; /* an epoll of the clients' sockets, for those that close */
    Worker *workers;
} Server;

static void disconnect(void *context) {
    Client *client = context;
    client->disconnected = true;
    shutdown(client->channel.socket, SHUT_RDWR);
}

static void hang_up(Client *client) {
    session_close(client->session);
    close(client->channel.socket);
    channel_release(&client->channel);
}

static void *run_worker(void *argument) {
    Worker *worker = argument;
    client_serve(&worker->client);
    hang_up(&worker->client);
    worker->finished = true;
    return NULL;
}

static bool start_worker(Server *server, Worker *worker, Error *error) {
    Instance *instance = server->instance;
    if (sessions_count(instance->sessions).open >=
        variables_global_settings(instance->variables).max_connections) {
        return fail(error, ERROR_TOO_MANY_CONNECTIONS, "Too many connections");
    }
    Client *client = &worker->client;
    client->session = session_open(instance, client->address, disconnect, client, error);
    if (!client->session) {
        return false;
    }
    struct epoll_event departure = {.events = EPOLLRDHUP | EPOLLONESHOT,
                                    .data.u32 = client->session->id};
    epoll_ctl(server->departures, EPOLL_CTL_ADD, client->channel.socket, &departure);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int status = pthread_create(&worker->thread, &attributes, run_worker, worker);
    pthread_attr_destroy(&attributes);
    return status == 0 ||
           fail(error, ERROR_TOO_MANY_CONNECTIONS, "Too many connections: %s", strerror(status));
}

static void accept_client(Server *server) {
    union {
        struct sockaddr any;
        struct sockaddr_storage room;
    } peer = {0};
    struct sockaddr *address = &peer.any;
    socklen_t size = sizeof peer;
    int socket = accept4(server->listener, address, &size, SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno == EMFILE || errno == ENFILE) {
            log_event(LOG_WARNING, "Cannot accept a client: %s", strerror(errno));
            usleep(CANCEL_POLL_MICROS); /* the client stays queued, so poll would spin */
        }
        return;
    }
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    Worker *worker = memory_allocate(sizeof *worker);
    Client *client = &worker->client;
    client->channel.socket = socket;
    client->from_loopback = address->sa_family == AF_UNIX || address_is_loopback(address);
    client->services = &server->services;
    memcpy(client->address, "127.0.0.1", sizeof "127.0.0.1");
    if (address->sa_family != AF_UNIX) {
        getnameinfo(address, size, client->address, sizeof client->address, NULL, 0,
                    NI_NUMERICHOST);
    }

    Error error = {0};
    if (start_worker(server, worker, &error)) {
        worker->next = server->workers;
        server->workers = worker;
    } else {
        server->services.metrics.refused_connections++;
        reply_error(&client->channel, &error);
        channel_flush(&client->channel);
        hang_up(client);
        free(worker);
    }
}

static void join_workers(Server *server, bool wait_for_all) {
    Worker **link = &server->workers;
    while (*link) {
        Worker *worker = *link;
        if (wait_for_all || worker->finished) {
            pthread_join(worker->thread, NULL);
            *link = worker->next;
            free(worker);
        } else {
            link = &worker->next;
        }
    }
}

/* Nobody awaits the answer of a client that has gone, so its statement need not finish. */
static void cancel_departed(Server *server) {
    struct epoll_event events[64];
    int count = epoll_wait(server->departures, events, COUNT_OF(events), 0);
    for (int i = 0; i < count; i++) {
        sessions_kill(server->instance->sessions, events[i].data.u32, true);
    }
}

/* False if it ended because DuckDB stopped. */
static bool accept_until(Server *server, int stop) {
    enum {
        JOIN_INTERVAL_MILLISECONDS = 1000
    };
    struct pollfd watched[] = {{.fd = stop, .events = POLLIN},
                               {.fd = server->listener, .events = POLLIN},
                               {.fd = server->departures, .events = POLLIN}};
    while (!watched[0].revents) {
        if (poll(watched, COUNT_OF(watched), JOIN_INTERVAL_MILLISECONDS) > 0 &&
            watched[1].revents) {
            accept_client(server);
        }
        if (watched[2].revents) {
            cancel_departed(server);
        }
        join_workers(server, false);
        if (db_has_stopped(db_database_handle(server->instance->database))) {
            return false;
        }
    }
    return true;
}

static bool check_key_is_private(const Instance *instance, Arena *arena, Error *error) {
    char path[PATH_MAX];
    return !realpath(instance->options.tls_key, path) ||
           !storage_check(storage_access(arena, instance->storage, NULL), path, error) ||
           fail(error, ERROR_BAD_ARGUMENT,
                "--tls-key %s lies under a --file-root, where a table could read it. Move it",
                path);
}

static bool start_services(Server *server, Arena *arena, Error *error) {
    const InstanceOptions *options = &server->instance->options;
    Services *services = &server->services;
    if (options->tls_certificate) {
        if (!check_key_is_private(server->instance, arena, error)) {
            return false;
        }
        services->tls = tls_load(arena, options->tls_certificate, options->tls_key, error);
        if (!services->tls) {
            return false;
        }
    }
    services->audit = audit_open(arena, server->instance, error);
    if (!services->audit || !options->metrics_port) {
        return services->audit != NULL;
    }
    int listener = listen_on(server->instance, options->metrics_port, "--metrics-port", error);
    return listener >= 0 &&
           metrics_serve(arena, server->instance, &services->metrics, listener, error);
}

static bool serve(Server *server, int stop, Error *error) {
    const InstanceOptions *options = &server->instance->options;
    if (server->listener >= 0) {
        accept_until(server, stop);
        return true;
    }
    server->listener = listen_on(server->instance, options->port, "--port", error);
    if (server->listener < 0) {
        return false;
    }
    log_event(LOG_INFO, "Listening on %s port %d", options->bind_address, options->port);
    bool healthy = accept_until(server, stop);
    log_event(LOG_INFO, "Shutting down");
    close(server->listener);
    return healthy ||
           fail(error, ERROR_SHUTTING_DOWN, "The local database stopped after a fatal error");
}

bool server_run(Instance *instance, int stop, Error *error) {
    return server_run_on(instance, -1, stop, error);
}

bool server_run_on(Instance *instance, int listener, int stop, Error *error) {
    Server server = {
        .instance = instance, .listener = listener, .departures = epoll_create1(EPOLL_CLOEXEC)};
    if (server.departures < 0) {
        return fail(error, ERROR_IO, "Cannot watch for clients: %m");
    }
    Arena *arena = arena_create();
    bool served = start_services(&server, arena, error) && serve(&server, stop, error);
    sessions_kill_all(instance->sessions);
    join_workers(&server, true);
    arena_destroy(arena);
    close(server.departures);
    return served;
}
