#include "server/channel.h"

#include "base/cursor.h"

#include <errno.h>
#include <openssl/err.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

enum {
    HEADER_SIZE = 4,
    LARGEST_FRAME = 0xFFFFFF, /* a payload of this size or more goes on in another frame */
    READ_SIZE = 16 * 1024,
    FLUSH_SIZE = 64 * 1024,
};

void channel_release(Channel *channel) {
    SSL_free(channel->tls);
    buffer_release(&channel->input);
    buffer_release(&channel->output);
}

static void set_timeout(int socket, int option, uint64_t *current, uint64_t seconds) {
    if (*current != seconds) {
        struct timeval timeout = {.tv_sec = (time_t)MINIMUM(seconds, INT32_MAX)};
        setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout);
        *current = seconds;
    }
}

void channel_set_timeouts(Channel *channel, uint64_t read_seconds, uint64_t write_seconds) {
    set_timeout(channel->socket, SO_RCVTIMEO, &channel->read_timeout, read_seconds);
    set_timeout(channel->socket, SO_SNDTIMEO, &channel->write_timeout, write_seconds);
}

bool channel_start_tls(Channel *channel, SSL_CTX *context, Error *error) {
    channel->tls = SSL_new(context);
    channel->broken = !channel->tls || !SSL_set_fd(channel->tls, channel->socket) ||
                      SSL_accept(channel->tls) != 1;
    const char *reason = ERR_reason_error_string(ERR_get_error());
    ERR_clear_error();
    return !channel->broken || fail(error, ERROR_BAD_HANDSHAKE, "The TLS handshake failed: %s",
                                    reason ? reason : "the client went away");
}

static bool refill(Channel *channel, size_t wanted) {
    channel->input.length = 0;
    channel->input_taken = 0;
    size_t size = channel->reads_ahead ? READ_SIZE : MINIMUM(wanted, READ_SIZE);
    char *room = buffer_reserve(&channel->input, size);
    ssize_t received = 0;
    do {
        errno = 0;
        received = channel->tls ? SSL_read(channel->tls, room, (int)size)
                                : recv(channel->socket, room, size, 0);
    } while (received < 0 && errno == EINTR);
    channel->input.length = received > 0 ? (size_t)received : 0;
    return received > 0;
}

/* Memory grows with the bytes that arrive, not with the size announced. A NULL `into` drops them.
 */
static bool receive(Channel *channel, size_t size, Buffer *into) {
    while (size > 0) {
        if (channel->input_taken == channel->input.length && !refill(channel, size)) {
            return false;
        }
        size_t piece = MINIMUM(size, channel->input.length - channel->input_taken);
        if (into) {
            buffer_append(into, channel->input.data + channel->input_taken, piece);
        }
        channel->input_taken += piece;
        size -= piece;
    }
    return true;
}

static bool receive_header(Channel *channel, Buffer *scratch, size_t *size) {
    size_t start = scratch->length;
    if (!receive(channel, HEADER_SIZE, scratch)) {
        return false;
    }
    Cursor header = cursor_over((Slice){scratch->data + start, HEADER_SIZE});
    *size = cursor_little_endian(&header, 3);
    channel->sequence = (uint8_t)(cursor_byte(&header) + 1);
    scratch->length = start;
    return true;
}

bool channel_receive(Channel *channel, size_t limit, Buffer *payload, Error *error) {
    if (payload->capacity > FLUSH_SIZE) {
        buffer_release(payload);
    }
    payload->length = 0;
    size_t total = 0;
    size_t size = LARGEST_FRAME;
    /* A client reads no error until it has sent all, so a moderate excess is read and dropped. */
    while (size == LARGEST_FRAME && total <= 2 * limit) {
        bool received = receive_header(channel, payload, &size);
        total += size;
        if (!received || !receive(channel, size, total <= limit ? payload : NULL)) {
            channel->broken = true;
            return fail(error, ERROR_CONNECTION_LOST, "The client closed the connection");
        }
    }
    return total <= limit ||
           fail(error, ERROR_PACKET_TOO_LARGE,
                "Got a packet bigger than 'max_allowed_packet' bytes (%zu)", limit);
}

Buffer *channel_begin(Channel *channel) {
    channel->packet_start = channel->output.length;
    buffer_reserve(&channel->output, HEADER_SIZE);
    channel->output.length += HEADER_SIZE;
    return &channel->output;
}

void channel_abandon(Channel *channel) {
    channel->output.length = channel->packet_start;
}

static void write_header(Channel *channel, size_t offset, size_t size) {
    uint8_t header[] = {(uint8_t)size, (uint8_t)(size >> 8), (uint8_t)(size >> 16),
                        channel->sequence++};
    memcpy(channel->output.data + offset, header, HEADER_SIZE);
}

void channel_end(Channel *channel) {
    Buffer *output = &channel->output;
    size_t start = channel->packet_start;
    size_t left = output->length - start - HEADER_SIZE;
    while (left >= LARGEST_FRAME) {
        write_header(channel, start, LARGEST_FRAME);
        start += HEADER_SIZE + LARGEST_FRAME;
        left -= LARGEST_FRAME;
        buffer_reserve(output, HEADER_SIZE);
        memmove(output->data + start + HEADER_SIZE, output->data + start, left);
        output->length += HEADER_SIZE;
    }
    write_header(channel, start, left);
    if (output->length >= FLUSH_SIZE) {
        channel_flush(channel);
    }
}

void channel_flush(Channel *channel) {
    Buffer *output = &channel->output;
    size_t sent = 0;
    while (sent < output->length && !channel->broken) {
        size_t size = MINIMUM(output->length - sent, INT32_MAX);
        errno = 0;
        ssize_t count = channel->tls
                            ? SSL_write(channel->tls, output->data + sent, (int)size)
                            : send(channel->socket, output->data + sent, size, MSG_NOSIGNAL);
        channel->broken = count <= 0 && errno != EINTR;
        sent += count > 0 ? (size_t)count : 0;
    }
    output->length = 0;
    if (output->capacity > 4 * FLUSH_SIZE) {
        buffer_release(output);
    }
}
