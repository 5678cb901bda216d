/* SASL's GSSAPI mechanism (RFC 4752). Cyrus SASL's cannot be given a principal or a krb5.conf. */
#include "base/memory.h"
#include "net/sasl.h"

#include <stdlib.h>

enum {
    LARGEST_BUFFER = 0xFFFFFF
};

typedef enum Stage {
    STAGE_SEND_TICKET,
    STAGE_VERIFY_SERVICE,
    STAGE_CHOOSE_PROTECTION,
} Stage;

typedef struct Gssapi {
    Sasl sasl;
    KerberosOpening opening;
    Stage stage;
} Gssapi;

static bool take_output(OM_uint32 major, OM_uint32 minor, gss_buffer_desc *output, Buffer *out,
                        Error *error) {
    /* A token out of sequence is only a supplementary status, but no less an attack. */
    bool taken =
        major == GSS_S_COMPLETE || kerberos_fail_status(error, ERROR_CONNECTION_LOST, major, minor);
    if (taken) {
        buffer_append(out, output->value, output->length);
    }
    gss_release_buffer(&minor, output);
    return taken;
}

static bool wrap(Sasl *sasl, Slice plain, Buffer *wrapped, Error *error) {
    OM_uint32 minor = 0;
    gss_buffer_desc input = {.length = plain.length, .value = (void *)plain.data};
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    bool encrypt = sasl->complete && sasl->protection == SASL_PRIVACY;
    OM_uint32 major = gss_wrap(&minor, ((Gssapi *)sasl)->opening.context, encrypt,
                               GSS_C_QOP_DEFAULT, &input, NULL, &output);
    return take_output(major, minor, &output, wrapped, error);
}

static bool unwrap(Sasl *sasl, Slice wrapped, Buffer *plain, Error *error) {
    OM_uint32 minor = 0;
    gss_buffer_desc input = {.length = wrapped.length, .value = (void *)wrapped.data};
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    int encrypted = 0;
    OM_uint32 major =
        gss_unwrap(&minor, ((Gssapi *)sasl)->opening.context, &input, &output, &encrypted, NULL);
    return take_output(major, minor, &output, plain, error) &&
           (encrypted || sasl->protection != SASL_PRIVACY ||
            fail(error, ERROR_CONNECTION_LOST, "it sent a message in the clear"));
}

/* Each side sends a byte of levels and three of the longest message that it takes. */
static bool choose_protection(Sasl *sasl, Slice challenge, Buffer *response, Error *error) {
    Buffer message = {0};
    bool chosen = unwrap(sasl, challenge, &message, error) &&
                  sasl_choose_protection(sasl, (uint8_t)buffer_text(&message)[0], error);
    if (chosen) {
        message.length = 0;
        buffer_append_byte(&message, (uint8_t)sasl->protection);
        buffer_append_big_endian(&message,
                                 sasl->protection == SASL_AUTHENTICATION ? 0 : LARGEST_BUFFER, 3);
        chosen = wrap(sasl, buffer_slice(&message), response, error);
    }
    buffer_release(&message);
    sasl->complete = chosen;
    return chosen;
}

static bool step(Sasl *sasl, Slice challenge, Buffer *response, Error *error) {
    Gssapi *gssapi = (Gssapi *)sasl;
    if (gssapi->stage == STAGE_CHOOSE_PROTECTION) {
        return choose_protection(sasl, challenge, response, error);
    }
    if (gssapi->stage == STAGE_VERIFY_SERVICE &&
        !kerberos_finish(&gssapi->opening, challenge, error)) {
        return false;
    }
    buffer_append(response, gssapi->opening.token.value, gssapi->opening.token.length);
    gssapi->stage++;
    return true;
}

static void destroy(Sasl *sasl) {
    kerberos_opening_release(&((Gssapi *)sasl)->opening);
    free(sasl);
}

Sasl *sasl_gssapi(const KerberosRequest *request, unsigned accepted, Error *error) {
    KerberosOpening opening = {0};
    if (!kerberos_open(request, &opening, error)) {
        return NULL;
    }
    Gssapi *gssapi = memory_allocate(sizeof *gssapi);
    gssapi->opening = opening;
    gssapi->sasl = (Sasl){
        .mechanism = "GSSAPI",
        .step = step,
        .wrap = wrap,
        .unwrap = unwrap,
        .destroy = destroy,
        .accepted = accepted,
    };
    return &gssapi->sasl;
}
