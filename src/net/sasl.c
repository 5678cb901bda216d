/* What SASL's mechanisms share, its framing, and PLAIN (RFC 4616). */
#include "net/sasl.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static const char *const LEVEL_NAMES[] = {"authentication", "integrity", "privacy"};

unsigned sasl_parse_protection(const char *text) {
    unsigned levels = 0;
    Slice rest = slice_of(text);
    for (Slice word; slice_split(&rest, ',', &word);) {
        size_t i = 0;
        while (i < COUNT_OF(LEVEL_NAMES) && !slice_is_word(slice_trim(word), LEVEL_NAMES[i])) {
            i++;
        }
        if (i == COUNT_OF(LEVEL_NAMES)) {
            return 0;
        }
        levels |= 1U << i;
    }
    return levels;
}

static const char *name_levels(Buffer *text, unsigned levels) {
    for (size_t i = 0; i < COUNT_OF(LEVEL_NAMES); i++) {
        if (levels & 1U << i) {
            buffer_printf(text, "%s%s", text->length > 0 ? "," : "", LEVEL_NAMES[i]);
        }
    }
    return buffer_text(text);
}

bool sasl_choose_protection(Sasl *sasl, unsigned offered, Error *error) {
    for (unsigned level = SASL_PRIVACY; level != 0; level >>= 1) {
        if (level & offered & sasl->accepted) {
            sasl->protection = level;
            return true;
        }
    }
    Buffer theirs = {0};
    Buffer ours = {0};
    error_set(error, ERROR_LOGIN_DENIED, "it offers the protection '%s', but Tarn is set to '%s'",
              name_levels(&theirs, offered), name_levels(&ours, sasl->accepted));
    buffer_release(&theirs);
    buffer_release(&ours);
    return false;
}

typedef struct Plain {
    Sasl sasl;
    Buffer message;
} Plain;

static bool plain_step(Sasl *sasl, Slice challenge, Buffer *response, Error *error) {
    (void)challenge;
    (void)error;
    buffer_append_slice(response, buffer_slice(&((Plain *)sasl)->message));
    sasl->complete = true;
    return true;
}

static void plain_destroy(Sasl *sasl) {
    buffer_release(&((Plain *)sasl)->message);
    free(sasl);
}

Sasl *sasl_plain(const char *user, const char *password) {
    Plain *plain = memory_allocate(sizeof *plain);
    plain->sasl = (Sasl){
        .mechanism = "PLAIN",
        .step = plain_step,
        .destroy = plain_destroy,
        .protection = SASL_AUTHENTICATION,
    };
    buffer_append_byte(&plain->message, 0);
    buffer_append(&plain->message, user, strlen(user) + 1);
    buffer_append_text(&plain->message, password);
    return &plain->sasl;
}

typedef struct Frames {
    SocketLayer layer;
    Sasl *sasl;
} Frames;

static bool send_frame(SocketLayer *layer, Socket *bare, Slice bytes, Error *error) {
    Sasl *sasl = ((Frames *)layer)->sasl;
    Buffer wrapped = {0};
    Buffer frame = {0};
    bool sent = true;
    if (sasl->protection != SASL_AUTHENTICATION) {
        sent = sasl->wrap(sasl, bytes, &wrapped, error);
        bytes = buffer_slice(&wrapped);
    }
    buffer_append_big_endian(&frame, bytes.length, 4);
    buffer_append_slice(&frame, bytes);
    sent = sent && socket_send(bare, buffer_slice(&frame), error);
    buffer_release(&wrapped);
    buffer_release(&frame);
    return sent;
}

static bool receive_frame(SocketLayer *layer, Socket *bare, Error *error) {
    Sasl *sasl = ((Frames *)layer)->sasl;
    if (sasl->protection == SASL_AUTHENTICATION) {
        return socket_receive_frame(bare, SASL_MAX_MESSAGE, &layer->received, error);
    }
    Buffer frame = {0};
    bool received = socket_receive_frame(bare, SASL_MAX_MESSAGE, &frame, error) &&
                    sasl->unwrap(sasl, buffer_slice(&frame), &layer->received, error);
    buffer_release(&frame);
    return received;
}

static void destroy_frames(SocketLayer *layer) {
    Sasl *sasl = ((Frames *)layer)->sasl;
    sasl->destroy(sasl);
    free(layer);
}

void sasl_frame_socket(Socket *socket, Sasl *sasl) {
    Frames *frames = memory_allocate(sizeof *frames);
    *frames = (Frames){
        .layer = {.send = send_frame, .receive = receive_frame, .destroy = destroy_frames},
        .sasl = sasl,
    };
    socket->layer = &frames->layer;
}
