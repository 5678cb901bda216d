#include "net/socket.h"

#include "base/condition.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RECEIVE_SIZE = 64 * 1024,
    HOST_MAX_LENGTH = 253,
};

static bool is_host(Slice host, bool bracketed) {
    for (size_t i = 0; i < host.length; i++) {
        char c = host.data[i];
        if (!isalnum((unsigned char)c) && c != '.' && c != '-' && c != '_' &&
            !(bracketed && c == ':')) {
            return false;
        }
    }
    return host.length > 0 && host.length <= HOST_MAX_LENGTH;
}

bool net_address_parse(Arena *arena, Slice text, uint16_t default_port, NetAddress *address) {
    if (text.length == 0) {
        return false;
    }
    Slice host = text;
    int64_t port = default_port;
    const char *colon = memrchr(text.data, ':', text.length);
    if (colon && text.data[text.length - 1] != ']') {
        host.length = (size_t)(colon - text.data);
        if (!slice_to_integer((Slice){colon + 1, text.length - host.length - 1}, &port)) {
            return false;
        }
    }
    bool bracketed = host.length > 2 && host.data[0] == '[' && host.data[host.length - 1] == ']';
    Slice bare = bracketed ? (Slice){host.data + 1, host.length - 2} : host;
    if (!is_host(bare, bracketed) || port < 1 || port > UINT16_MAX) {
        return false;
    }
    *address = (NetAddress){
        .host = arena_slice_text(arena, bare),
        .port = (uint16_t)port,
        .text = arena_printf(arena, "%.*s:%d", SLICE_FORMAT(host), (int)port),
    };
    return true;
}

static bool fail_system(Error *error, int number) {
    return fail(error, ERROR_CONNECTION_LOST, "%s", strerror(number));
}

/* How long the next sleep may last, or a failure once there is no more waiting. */
static bool next_sleep(Socket *socket, int64_t deadline, int64_t *micros, Error *error) {
    if (!cancel_check(socket->cancel, error)) {
        return false;
    }
    int64_t left = deadline - clock_monotonic();
    if (left <= 0) {
        socket->timed_out = true;
        return fail(error, ERROR_CONNECTION_LOST, "no answer within %g s",
                    (double)socket->timeout_micros / 1e6);
    }
    *micros = MINIMUM(left, CANCEL_POLL_MICROS);
    return true;
}

static bool wait_until_ready(Socket *socket, short events, int64_t deadline, Error *error) {
    int64_t micros = 0;
    while (next_sleep(socket, deadline, &micros, error)) {
        struct pollfd watched = {.fd = socket->descriptor, .events = events};
        int ready = poll(&watched, 1, (int)((micros + 999) / 1000));
        if (ready > 0) {
            return true;
        }
        if (ready < 0 && errno != EINTR) {
            return fail_system(error, errno);
        }
    }
    return false;
}

/* getaddrinfo has no time limit, so it runs on a thread that the caller can leave behind.
 * Whichever of the two lets go last frees this. */
typedef struct Lookup {
    pthread_mutex_t mutex;
    pthread_cond_t finished;
    int holders;
    char host[HOST_MAX_LENGTH + 1];
    char port[8];
    int status;
    struct addrinfo *found;
} Lookup;

/* The caller holds the mutex. */
static void let_go(Lookup *lookup) {
    bool last = --lookup->holders == 0;
    pthread_cond_signal(&lookup->finished);
    pthread_mutex_unlock(&lookup->mutex);
    if (last) {
        if (lookup->found) {
            freeaddrinfo(lookup->found);
        }
        free(lookup);
    }
}

static void *run_lookup(void *argument) {
    Lookup *lookup = argument;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    lookup->status = getaddrinfo(lookup->host, lookup->port, &hints, &lookup->found);
    pthread_mutex_lock(&lookup->mutex);
    let_go(lookup);
    return NULL;
}

static struct addrinfo *look_up(Socket *socket, const NetAddress *address, int64_t deadline,
                                Error *error) {
    Lookup *lookup = memory_allocate(sizeof *lookup);
    *lookup = (Lookup){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .finished = PTHREAD_COND_INITIALIZER,
        .holders = 2,
    };
    snprintf(lookup->host, sizeof lookup->host, "%s", address->host);
    snprintf(lookup->port, sizeof lookup->port, "%d", address->port);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run_lookup, lookup);
    if (failure != 0) {
        free(lookup);
        (void)fail_system(error, failure);
        return NULL;
    }
    pthread_detach(thread);

    pthread_mutex_lock(&lookup->mutex);
    int64_t micros = 0;
    while (lookup->holders == 2 && next_sleep(socket, deadline, &micros, error)) {
        condition_wait(&lookup->finished, &lookup->mutex, micros);
    }
    struct addrinfo *found = NULL;
    if (lookup->holders == 1 && lookup->status != 0) {
        error_set(error, ERROR_CONNECTION_LOST, "%s", gai_strerror(lookup->status));
    } else if (lookup->holders == 1) {
        found = lookup->found;
        lookup->found = NULL;
    }
    let_go(lookup);
    return found;
}

static bool connect_to(Socket *connection, const struct addrinfo *peer, int64_t deadline,
                       Error *error) {
    int descriptor = socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) {
        return fail_system(error, errno);
    }
    connection->descriptor = descriptor;
    int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    if (connect(descriptor, peer->ai_addr, peer->ai_addrlen) != 0 && errno != EINPROGRESS) {
        return fail_system(error, errno);
    }
    if (!wait_until_ready(connection, POLLOUT, deadline, error)) {
        return false;
    }
    int failure = 0;
    socklen_t size = sizeof failure;
    getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &failure, &size);
    return failure == 0 || fail_system(error, failure);
}

bool socket_connect(Socket *socket, const NetAddress *address, Error *error) {
    int64_t deadline = clock_monotonic() + socket->timeout_micros;
    socket->timed_out = false;
    struct addrinfo *peers = look_up(socket, address, deadline, error);
    if (!peers) {
        return false;
    }
    bool connected = false;
    for (const struct addrinfo *peer = peers; peer && !connected; peer = peer->ai_next) {
        socket_close(socket);
        connected = connect_to(socket, peer, deadline, error);
    }
    freeaddrinfo(peers);
    if (!connected) {
        socket_close(socket);
    }
    return connected;
}

void socket_close(Socket *socket) {
    if (socket->descriptor >= 0) {
        close(socket->descriptor);
        socket->descriptor = -1;
    }
}

bool socket_send(Socket *socket, Slice bytes, Error *error) {
    socket->timed_out = false;
    while (bytes.length > 0) {
        ssize_t sent = send(socket->descriptor, bytes.data, bytes.length, MSG_NOSIGNAL);
        if (sent >= 0) {
            bytes = (Slice){bytes.data + sent, bytes.length - (size_t)sent};
        } else if (errno != EAGAIN && errno != EINTR) {
            return fail_system(error, errno);
        } else if (!wait_until_ready(socket, POLLOUT, clock_monotonic() + socket->timeout_micros,
                                     error)) {
            return false;
        }
    }
    return true;
}

bool socket_receive(Socket *socket, Buffer *buffer, Error *error) {
    int64_t deadline = clock_monotonic() + socket->timeout_micros;
    socket->timed_out = false;
    while (wait_until_ready(socket, POLLIN, deadline, error)) {
        char *room = buffer_reserve(buffer, RECEIVE_SIZE);
        ssize_t received = recv(socket->descriptor, room, RECEIVE_SIZE, 0);
        if (received > 0) {
            buffer->length += (size_t)received;
            return true;
        }
        if (received == 0) {
            return fail(error, ERROR_CONNECTION_LOST, "it closed the connection");
        }
        if (errno != EAGAIN && errno != EINTR) {
            return fail_system(error, errno);
        }
    }
    return false;
}

bool socket_is_quiet(const Socket *socket) {
    struct pollfd watched = {.fd = socket->descriptor, .events = POLLIN};
    return socket->descriptor >= 0 && poll(&watched, 1, 0) == 0;
}
