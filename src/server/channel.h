/* MySQL's packets on a client's socket: framing, sequence numbers and buffering. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <openssl/ssl.h>

/* Set `socket` and leave the rest zero. Its owner closes the socket. */
typedef struct Channel {
    int socket;
    SSL *tls; /* or NULL */
    uint8_t sequence;
    bool reads_ahead; /* not before login, where the next bytes may be TLS's */
    bool broken;      /* nothing more can be sent */
    Buffer input;
    size_t input_taken;
    Buffer output;
    size_t packet_start;
    uint64_t read_timeout;
    uint64_t write_timeout;
} Channel;

void channel_release(Channel *channel);
/* How long a silent client, and one that does not read, are waited for. */
void channel_set_timeouts(Channel *channel, uint64_t read_seconds, uint64_t write_seconds);

/* From here on, all is encrypted. After a failure the connection must end. */
MUST_USE bool channel_start_tls(Channel *channel, SSL_CTX *context, Error *error);

/* Replaces `payload` with the next packet's. After a failure the connection must end. */
MUST_USE bool channel_receive(Channel *channel, size_t limit, Buffer *payload, Error *error);

/* Append a payload to the returned buffer, then call channel_end or channel_abandon. */
Buffer *channel_begin(Channel *channel);
/* Sends once enough has gathered. A failure sets `broken`. */
void channel_end(Channel *channel);
void channel_abandon(Channel *channel);
void channel_flush(Channel *channel);
