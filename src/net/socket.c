#include "net/socket.h"

#include "base/cursor.h"
#include "base/errand.h"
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

typedef struct Lookup {
    char host[HOST_MAX_LENGTH + 1];
    char port[8];
    int status;
    struct addrinfo *found;
} Lookup;

static void run_lookup(void *data) {
    Lookup *lookup = data;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    lookup->status = getaddrinfo(lookup->host, lookup->port, &hints, &lookup->found);
}

static void release_lookup(void *data) {
    Lookup *lookup = data;
    if (lookup->found) {
        freeaddrinfo(lookup->found);
    }
    free(lookup);
}

/* The caller releases the result. */
static Lookup *look_up(Socket *socket, const NetAddress *address, Error *error) {
    int64_t deadline = clock_monotonic() + socket->timeout_micros;
    Lookup *lookup = memory_allocate(sizeof *lookup);
    snprintf(lookup->host, sizeof lookup->host, "%s", address->host);
    snprintf(lookup->port, sizeof lookup->port, "%d", address->port);
    Errand errand = {
        .run = run_lookup,
        .release = release_lookup,
        .data = lookup,
        .timeout_micros = socket->timeout_micros,
        .cancel = socket->cancel,
    };
    if (!errand_run(&errand, error)) {
        socket->timed_out = clock_monotonic() >= deadline;
        return NULL;
    }
    if (lookup->status != 0) {
        error_set(error, ERROR_CONNECTION_LOST, "%s", gai_strerror(lookup->status));
        release_lookup(lookup);
        return NULL;
    }
    return lookup;
}

bool socket_look_up(Socket *socket, const NetAddress *address, Error *error) {
    Lookup *lookup = look_up(socket, address, error);
    if (!lookup) {
        return false;
    }
    release_lookup(lookup);
    return true;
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
    Lookup *lookup = look_up(socket, address, error);
    if (!lookup) {
        return false;
    }
    bool connected = false;
    for (const struct addrinfo *peer = lookup->found; peer && !connected; peer = peer->ai_next) {
        socket_close(socket);
        connected = connect_to(socket, peer, deadline, error);
    }
    release_lookup(lookup);
    if (!connected) {
        socket_close(socket);
    }
    return connected;
}

void socket_close(Socket *socket) {
    if (socket->layer) {
        buffer_release(&socket->layer->received);
        socket->layer->destroy(socket->layer);
        socket->layer = NULL;
    }
    if (socket->descriptor >= 0) {
        close(socket->descriptor);
        socket->descriptor = -1;
    }
}

bool socket_send(Socket *socket, Slice bytes, Error *error) {
    socket->timed_out = false;
    SocketLayer *layer = socket->layer;
    if (layer) {
        socket->layer = NULL;
        bool sent = layer->send(layer, socket, bytes, error);
        socket->layer = layer;
        return sent;
    }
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

/* These two give the number of bytes received, which is 0 only after a failure. */
static size_t receive_bare(Socket *socket, const struct iovec *parts, size_t count, Error *error) {
    int64_t deadline = clock_monotonic() + socket->timeout_micros;
    for (bool ready = cancel_check(socket->cancel, error); ready;
         ready = wait_until_ready(socket, POLLIN, deadline, error)) {
        ssize_t received = readv(socket->descriptor, parts, (int)count);
        if (received > 0) {
            return (size_t)received;
        }
        if (received == 0) {
            return fail(error, ERROR_CONNECTION_LOST, "it closed the connection");
        }
        if (errno != EAGAIN && errno != EINTR) {
            return fail_system(error, errno);
        }
    }
    return 0;
}

static size_t receive_some(Socket *socket, const struct iovec *parts, size_t count, Error *error) {
    socket->timed_out = false;
    SocketLayer *layer = socket->layer;
    if (!layer) {
        return receive_bare(socket, parts, count, error);
    }
    while (layer->taken == layer->received.length) {
        layer->taken = 0;
        layer->received.length = 0;
        socket->layer = NULL;
        bool received = layer->receive(layer, socket, error);
        socket->layer = layer;
        if (!received) {
            return 0;
        }
    }
    size_t size = MINIMUM(parts->iov_len, layer->received.length - layer->taken);
    memcpy(parts->iov_base, layer->received.data + layer->taken, size);
    layer->taken += size;
    return size;
}

bool socket_receive(Socket *socket, Buffer *buffer, Error *error) {
    struct iovec room = {buffer_reserve(buffer, RECEIVE_SIZE), RECEIVE_SIZE};
    size_t size = receive_some(socket, &room, 1, error);
    buffer->length += size;
    return size > 0;
}

bool socket_receive_parts(Socket *socket, struct iovec *parts, size_t count, Error *error) {
    for (size_t received = 0; count > 0;) {
        if (received >= parts->iov_len) {
            received -= parts->iov_len;
            parts++;
            count--;
            continue;
        }
        *parts = (struct iovec){(char *)parts->iov_base + received, parts->iov_len - received};
        received = receive_some(socket, parts, count, error);
        if (received == 0) {
            return false;
        }
    }
    return true;
}

bool socket_receive_exactly(Socket *socket, void *bytes, size_t size, Error *error) {
    return socket_receive_parts(socket, &(struct iovec){bytes, size}, 1, error);
}

bool socket_receive_frame(Socket *socket, size_t limit, Buffer *frame, Error *error) {
    char prefix[4];
    if (!socket_receive_exactly(socket, prefix, sizeof prefix, error)) {
        return false;
    }
    Cursor cursor = cursor_over((Slice){prefix, sizeof prefix});
    size_t size = cursor_big_endian(&cursor, sizeof prefix);
    if (size > limit) {
        return fail(error, ERROR_CONNECTION_LOST,
                    "it announced a message of %zu bytes, over the limit of %zu; it may speak "
                    "another protocol",
                    size, limit);
    }
    frame->length = 0;
    if (!socket_receive_exactly(socket, buffer_reserve(frame, size + 1), size, error)) {
        return false;
    }
    frame->length = size;
    return true;
}

bool socket_is_quiet(const Socket *socket) {
    struct pollfd watched = {.fd = socket->descriptor, .events = POLLIN};
    bool unread = socket->layer && socket->layer->taken < socket->layer->received.length;
    return socket->descriptor >= 0 && !unread && poll(&watched, 1, 0) == 0;
}
