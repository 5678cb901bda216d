#include "server/server.h"

#include "base/log.h"
#include "base/memory.h"
#include "server/reply.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
    int listener;
    Worker *workers;
} Server;

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET) {
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    }
    const struct in6_addr *host = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(host) ||
           (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
}

static bool listen_at(Server *server, const struct addrinfo *address, Error *error) {
    const InstanceOptions *options = &server->instance->options;
    if (!is_loopback(address->ai_addr) && !users_root_has_password(server->instance->users)) {
        return fail(error, ERROR_OPTION_PREVENTS,
                    "Refusing to listen on %s while root has no password. Start without --bind, "
                    "and run ALTER USER root IDENTIFIED BY '...'",
                    options->bind_address);
    }
    server->listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (server->listener < 0 ||
        setsockopt(server->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(server->listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(server->listener, SOMAXCONN) != 0) {
        return fail(error, ERROR_IO,
                    "Cannot listen on %s port %d: %s. Choose another --port or --bind",
                    options->bind_address, options->port, strerror(errno));
    }
    log_event(LOG_INFO, "Listening on %s port %d", options->bind_address, options->port);
    return true;
}

static bool start_listening(Server *server, Error *error) {
    const InstanceOptions *options = &server->instance->options;
    char port[8];
    snprintf(port, sizeof port, "%d", options->port);
    struct addrinfo *addresses = NULL;
    int status = getaddrinfo(options->bind_address, port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status != 0) {
        return fail(error, ERROR_BAD_ARGUMENT, "Cannot use --bind %s: %s", options->bind_address,
                    gai_strerror(status));
    }
    bool listening = listen_at(server, addresses, error);
    freeaddrinfo(addresses);
    return listening;
}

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
    client->from_loopback = is_loopback(address);
    getnameinfo(address, size, client->address, sizeof client->address, NULL, 0, NI_NUMERICHOST);

    Error error = {0};
    if (start_worker(server, worker, &error)) {
        worker->next = server->workers;
        server->workers = worker;
    } else {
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

static void accept_until(Server *server, int stop) {
    enum {
        JOIN_INTERVAL_MILLISECONDS = 1000
    };
    struct pollfd watched[] = {{.fd = stop, .events = POLLIN},
                               {.fd = server->listener, .events = POLLIN}};
    while (!watched[0].revents) {
        if (poll(watched, COUNT_OF(watched), JOIN_INTERVAL_MILLISECONDS) > 0 &&
            watched[1].revents) {
            accept_client(server);
        }
        join_workers(server, false);
    }
}

bool server_run(Instance *instance, int stop, Error *error) {
    Server server = {.instance = instance, .listener = -1};
    bool listening = start_listening(&server, error);
    if (listening) {
        accept_until(&server, stop);
        log_event(LOG_INFO, "Shutting down");
    }
    if (server.listener >= 0) {
        close(server.listener);
    }
    sessions_kill_all(instance->sessions);
    join_workers(&server, true);
    return listening;
}
