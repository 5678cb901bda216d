/* The login of Thrift's SASL transport. Each message is a status byte, a length and a payload. */
#include "net/sasl.h"

enum {
    STATUS_START = 1,
    STATUS_OK = 2,
    STATUS_BAD = 3,
    STATUS_ERROR = 4,
    STATUS_COMPLETE = 5,
    MAX_PAYLOAD = 1024 * 1024,
};

static void put_message(Buffer *out, uint8_t status, Slice payload) {
    buffer_append_byte(out, status);
    buffer_append_big_endian(out, payload.length, 4);
    buffer_append_slice(out, payload);
}

/* Sends what is in `out` too. */
static bool answer(Socket *socket, Sasl *sasl, Slice challenge, Buffer *out, Error *error) {
    Buffer response = {0};
    bool answered = sasl->step(sasl, challenge, &response, error);
    put_message(out, sasl->complete ? STATUS_COMPLETE : STATUS_OK, buffer_slice(&response));
    answered = answered && socket_send(socket, buffer_slice(out), error);
    out->length = 0;
    buffer_release(&response);
    return answered;
}

static bool receive_message(Socket *socket, uint8_t *status, Buffer *payload, Error *error) {
    if (!socket_receive_exactly(socket, status, 1, error)) {
        return false;
    }
    if (*status < STATUS_OK || *status > STATUS_COMPLETE) {
        return fail(error, ERROR_LOGIN_DENIED, "it does not speak SASL");
    }
    if (!socket_receive_frame(socket, MAX_PAYLOAD, payload, error)) {
        return false;
    }
    return (*status != STATUS_BAD && *status != STATUS_ERROR) ||
           fail(error, ERROR_LOGIN_DENIED, "%s", buffer_text(payload));
}

bool sasl_open_thrift(Socket *socket, Sasl *sasl, Error *error) {
    Buffer out = {0};
    Buffer challenge = {0};
    put_message(&out, STATUS_START, slice_of(sasl->mechanism));
    uint8_t status = STATUS_OK;
    bool opened = true;
    while (opened && status == STATUS_OK && !sasl->complete) {
        opened = answer(socket, sasl, buffer_slice(&challenge), &out, error) &&
                 receive_message(socket, &status, &challenge, error);
    }
    if (opened && (status != STATUS_COMPLETE || !sasl->complete)) {
        opened = fail(error, ERROR_LOGIN_DENIED, "it ended the SASL exchange out of turn");
    }
    buffer_release(&out);
    buffer_release(&challenge);
    sasl_frame_socket(socket, sasl);
    return opened;
}
