/* Signed requests to MaxCompute's REST and Tunnel services. Any thread may use a client. */
#pragma once

#include "base/compression.h"
#include "net/http.h"

typedef struct OdpsClient OdpsClient;

/* What a catalog's keys must satisfy together. */
MUST_USE bool odps_check_properties(Arena *arena, const Properties *properties, Error *error);

/* `properties` are an ODPS catalog's, checked, and must outlive the arena. It does not connect. */
OdpsClient *odps_client_create(Arena *arena, const Properties *properties);
const char *odps_project(const OdpsClient *client);
/* The Content-Encoding that COMPRESSION stands for, or NULL. */
const char *odps_encoding(const OdpsClient *client);
/* False for an encoding that Tarn does not know. NULL means none. */
MUST_USE bool odps_codec_of(const char *encoding, Codec *codec);

typedef struct OdpsRequest {
    const char *method; /* NULL for GET */
    bool to_tunnel;
    const char *path; /* below the project, and not escaped: "/tables/t" */
    Properties query; /* a key with an empty value is sent alone */
    Slice body;       /* in the client's encoding */
    const Cancel *cancel;
} OdpsRequest;

typedef struct OdpsReply {
    HttpResponse http;
    const char *code; /* after a refusal, the service's, such as "NoSuchObject"; else "" */
} OdpsReply;

/* Throttling and passing faults are tried again, so the request must bear repeating. A failure is
 * ERROR_ODPS or the Cancel's. */
MUST_USE bool odps_send(OdpsClient *client, Arena *arena, const OdpsRequest *request,
                        OdpsReply *reply, Error *error);
/* The same, but leaves the body to be read, in whatever encoding the reply names. */
HttpStream *odps_open(OdpsClient *client, Arena *arena, const OdpsRequest *request,
                      OdpsReply *reply, Error *error);
