/* The client's side of SASL: logging in over a connection, then signing or encrypting it.
 * A login that either side refuses is ERROR_LOGIN_DENIED with the bare cause; a damaged message is
 * ERROR_CONNECTION_LOST. One thread at a time uses a Sasl. */
#pragma once

#include "net/kerberos.h"
#include "net/socket.h"

/* Bits, so that they also make sets. Of the levels that both sides accept, the highest is used. */
enum {
    SASL_AUTHENTICATION = 1,
    SASL_INTEGRITY = 2,
    SASL_PRIVACY = 4,
    SASL_ANY_PROTECTION = 7,
};

enum {
    SASL_MAX_MESSAGE = 256 * 1024 * 1024
};

/* The first member of a mechanism's own struct. The methods append to their buffers. */
typedef struct Sasl Sasl;
struct Sasl {
    const char *mechanism;
    /* The first challenge is empty, unless the mechanism has the server speak first. */
    bool (*step)(Sasl *sasl, Slice challenge, Buffer *response, Error *error);
    /* Only once it is complete, and only above SASL_AUTHENTICATION. */
    bool (*wrap)(Sasl *sasl, Slice plain, Buffer *wrapped, Error *error);
    bool (*unwrap)(Sasl *sasl, Slice wrapped, Buffer *plain, Error *error);
    void (*destroy)(Sasl *sasl);

    unsigned accepted;
    unsigned protection; /* the level agreed on */
    bool complete;       /* the server has proved itself too, where the mechanism has it do so */
};

/* Gets the service's ticket, and fails as kerberos_open does. */
Sasl *sasl_gssapi(const KerberosRequest *request, unsigned accepted, Error *error);
/* The server speaks first. `uri` is "service/host". */
Sasl *sasl_digest_md5(const char *user, const char *password, const char *uri, unsigned accepted);
Sasl *sasl_plain(const char *user, const char *password);

/* For mechanisms: agrees on a level out of those that the server offers. */
MUST_USE bool sasl_choose_protection(Sasl *sasl, unsigned offered, Error *error);
/* Hadoop's words for levels, such as "integrity,privacy". 0 if any is unknown. */
unsigned sasl_parse_protection(const char *text);

/* From now on each send is one frame: its length, then its bytes, wrapped if that was agreed.
 * The socket takes over the Sasl. */
void sasl_frame_socket(Socket *socket, Sasl *sasl);

/* Thrift's SASL transport, on a socket that has just connected; thrift_call then works as before.
 * Takes over the Sasl, also on failure. */
MUST_USE bool sasl_open_thrift(Socket *socket, Sasl *sasl, Error *error);
