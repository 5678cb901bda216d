/* Outgoing TCP connections on which every wait has a time limit and can be cancelled.
 * A failure is ERROR_CONNECTION_LOST with the bare cause, or the Cancel's error. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

#include <sys/uio.h>

typedef struct NetAddress {
    const char *host; /* an IPv6 address has no brackets here */
    uint16_t port;
    const char *text; /* "host:port" */
} NetAddress;

/* Takes "host:port" and "[::1]:port". The port may be left out unless `default_port` is 0. */
MUST_USE bool net_address_parse(Arena *arena, Slice text, uint16_t default_port,
                                NetAddress *address);

typedef struct SocketLayer SocketLayer;

/* One thread at a time uses it, and may change the first two fields between calls. */
typedef struct Socket {
    int64_t timeout_micros; /* the longest silence to put up with */
    const Cancel *cancel;   /* or NULL */
    int descriptor;         /* -1 while closed */
    bool timed_out;         /* why the last call failed */
    SocketLayer *layer;     /* or NULL; closing destroys it */
} Socket;

/* Frames, signs or encrypts all that passes. It is the first member of a layer's own struct, and
 * its methods are given the socket without it. */
struct SocketLayer {
    bool (*send)(SocketLayer *layer, Socket *bare, Slice bytes, Error *error);
    /* Appends the next piece to `received`. */
    bool (*receive)(SocketLayer *layer, Socket *bare, Error *error);
    void (*destroy)(SocketLayer *layer);
    Buffer received;
    size_t taken;
};

/* Only whether the host's name resolves in time. */
MUST_USE bool socket_look_up(Socket *socket, const NetAddress *address, Error *error);
/* The time limit covers the look-up of the name too. A failure leaves the socket closed. */
MUST_USE bool socket_connect(Socket *socket, const NetAddress *address, Error *error);
void socket_close(Socket *socket);

MUST_USE bool socket_send(Socket *socket, Slice bytes, Error *error);
/* Appends at least one byte. The end of the stream is a failure. */
MUST_USE bool socket_receive(Socket *socket, Buffer *buffer, Error *error);
MUST_USE bool socket_receive_exactly(Socket *socket, void *bytes, size_t size, Error *error);
/* Fills each part in turn, and changes the array as it goes. */
MUST_USE bool socket_receive_parts(Socket *socket, struct iovec *parts, size_t count, Error *error);
/* A length of four bytes, big-endian, and that many bytes, which replace those of `frame`. */
MUST_USE bool socket_receive_frame(Socket *socket, size_t limit, Buffer *frame, Error *error);
/* Whether it is open, and the peer has neither sent anything nor hung up. */
bool socket_is_quiet(const Socket *socket);
