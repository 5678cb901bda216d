#include "storage/hdfs/rpc.h"

#include "base/cursor.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    CONTEXT_CALL = -3,
    SASL_CALL = -33,
};

enum {
    STATE_SUCCESS,
    STATE_NEGOTIATE,
    STATE_INITIATE,
    STATE_CHALLENGE,
    STATE_RESPONSE,
    STATE_WRAP,
};

/* A frame is its length and then delimited messages. `method` may be NULL. */
static bool send_frame(Socket *socket, const Hdfs__RequestHeader *header, const char *method,
                       const void *message, Error *error) {
    Buffer body = {0};
    protobuf_append_delimited(&body, header);
    if (method) {
        Hdfs__MethodHeader named = HDFS__METHOD_HEADER__INIT;
        named.method = (char *)method;
        protobuf_append_delimited(&body, &named);
    }
    protobuf_append_delimited(&body, message);
    Buffer frame = {0};
    buffer_append_big_endian(&frame, body.length, 4);
    buffer_append_slice(&frame, buffer_slice(&body));
    bool sent = socket_send(socket, buffer_slice(&frame), error);
    buffer_release(&body);
    buffer_release(&frame);
    return sent;
}

static Hdfs__RequestHeader header_for(const Hdfs *hdfs, int32_t call_id) {
    Hdfs__RequestHeader header = HDFS__REQUEST_HEADER__INIT;
    header.call_id = call_id;
    header.client_id = protobuf_bytes((Slice){hdfs->id, sizeof hdfs->id});
    return header;
}

static bool fail_protocol(Error *error) {
    return fail(error, ERROR_CONNECTION_LOST, "its reply is not Hadoop's RPC");
}

static bool receive_reply(Arena *arena, Socket *socket, RpcCall *call, Error *error) {
    Buffer *frame = buffer_create(arena);
    if (!socket_receive_frame(socket, HDFS_MAX_REPLY, frame, error)) {
        return false;
    }
    Cursor cursor = cursor_over(buffer_slice(frame));
    const Hdfs__ResponseHeader *header =
        protobuf_parse(arena, &hdfs__response_header__descriptor,
                       cursor_take(&cursor, cursor_varint(&cursor)), HDFS_MAX_PARSED);
    if (header && header->status == RPC_SUCCESS) {
        call->reply = cursor_take(&cursor, cursor_varint(&cursor));
    }
    if (!header || cursor.failed ||
        (header->call_id != (uint32_t)call->id && header->status != RPC_FATAL)) {
        return fail_protocol(error);
    }
    call->header = header;
    return true;
}

static bool send_sasl(Socket *socket, uint32_t state, Slice token, Hdfs__SaslOffer *offer,
                      Error *error) {
    Hdfs__RequestHeader header = HDFS__REQUEST_HEADER__INIT;
    header.call_id = SASL_CALL;
    Hdfs__SaslMessage message = HDFS__SASL_MESSAGE__INIT;
    message.state = state;
    message.has_token = state != STATE_NEGOTIATE;
    message.token = protobuf_bytes(token);
    message.n_offers = offer != NULL;
    message.offers = &offer;
    return send_frame(socket, &header, NULL, &message, error);
}

/* If the server threw, `thrown` is set too. */
static const Hdfs__SaslMessage *receive_sasl(Arena *arena, Socket *socket,
                                             const Hdfs__ResponseHeader **thrown, Error *error) {
    RpcCall call = {.id = SASL_CALL};
    if (!receive_reply(arena, socket, &call, error)) {
        return NULL;
    }
    if (call.header->status != RPC_SUCCESS) {
        *thrown = call.header;
        error_set(error, ERROR_LOGIN_DENIED, "%.*s", (int)strcspn(call.header->message, "\n"),
                  call.header->message);
        return NULL;
    }
    const Hdfs__SaslMessage *message =
        protobuf_parse(arena, &hdfs__sasl_message__descriptor, call.reply, HDFS_MAX_PARSED);
    if (!message) {
        fail_protocol(error);
    }
    return message;
}

/* With integrity or privacy, the stream of frames travels wrapped, inside frames of its own. */
typedef struct Wrapping {
    SocketLayer layer;
    Sasl *sasl;
} Wrapping;

static bool send_wrapped(SocketLayer *layer, Socket *bare, Slice bytes, Error *error) {
    Sasl *sasl = ((Wrapping *)layer)->sasl;
    Buffer wrapped = {0};
    bool sent = sasl->wrap(sasl, bytes, &wrapped, error) &&
                send_sasl(bare, STATE_WRAP, buffer_slice(&wrapped), NULL, error);
    buffer_release(&wrapped);
    return sent;
}

static bool receive_wrapped(SocketLayer *layer, Socket *bare, Error *error) {
    Sasl *sasl = ((Wrapping *)layer)->sasl;
    Arena *arena = arena_create();
    const Hdfs__ResponseHeader *thrown = NULL;
    const Hdfs__SaslMessage *message = receive_sasl(arena, bare, &thrown, error);
    bool received =
        message && sasl->unwrap(sasl, protobuf_slice(message->token), &layer->received, error);
    arena_destroy(arena);
    return received;
}

static void destroy_wrapping(SocketLayer *layer) {
    Sasl *sasl = ((Wrapping *)layer)->sasl;
    sasl->destroy(sasl);
    free(layer);
}

static void start_wrapping(Socket *socket, Sasl *sasl) {
    Wrapping *wrapping = memory_allocate(sizeof *wrapping);
    *wrapping = (Wrapping){
        .layer = {.send = send_wrapped, .receive = receive_wrapped, .destroy = destroy_wrapping},
        .sasl = sasl,
    };
    socket->layer = &wrapping->layer;
}

static Hdfs__SaslOffer *find_kerberos(const Hdfs__SaslMessage *message, Error *error) {
    for (size_t i = 0; i < message->n_offers; i++) {
        Hdfs__SaslOffer *offer = message->offers[i];
        if (strcmp(offer->method, "KERBEROS") == 0 && offer->service) {
            return offer;
        }
    }
    error_set(error, ERROR_LOGIN_DENIED, "it does not use Kerberos, but the location does");
    return NULL;
}

static Sasl *get_ticket(HdfsTask *task, const NetAddress *address, const Hdfs__SaslOffer *offer,
                        Error *error) {
    const HdfsSettings *settings = &task->hdfs->settings;
    KerberosRequest request = {
        .identity = settings->identity,
        .service = offer->service,
        .timeout_micros = settings->connect_micros,
        .cancel = task->cancel,
    };
    if (settings->service_principal) {
        request.service =
            kerberos_service_name(task->arena, settings->service_principal, address->host);
    } else if (offer->host && *offer->host) {
        request.service = arena_printf(task->arena, "%s/%s", offer->service, offer->host);
    }
    return sasl_gssapi(&request, settings->rpc_protection, error);
}

static bool converse(Arena *arena, Socket *socket, Sasl *sasl, Hdfs__SaslOffer *offer,
                     RpcCall *call, Error *error) {
    Slice challenge = {"", 0};
    for (; !sasl->complete; offer = NULL) {
        Buffer *response = buffer_create(arena);
        if (!sasl->step(sasl, challenge, response, error) ||
            !send_sasl(socket, offer ? STATE_INITIATE : STATE_RESPONSE, buffer_slice(response),
                       offer, error)) {
            return false;
        }
        const Hdfs__SaslMessage *message = receive_sasl(arena, socket, &call->header, error);
        if (!message) {
            return false;
        }
        if (message->state != (sasl->complete ? STATE_SUCCESS : STATE_CHALLENGE)) {
            return fail(error, ERROR_LOGIN_DENIED, "it ended the SASL exchange out of turn");
        }
        challenge = protobuf_slice(message->token);
    }
    return true;
}

static bool log_in(HdfsTask *task, Socket *socket, const NetAddress *address, RpcCall *call,
                   Error *error) {
    if (!send_sasl(socket, STATE_NEGOTIATE, (Slice){0}, NULL, error)) {
        return false;
    }
    const Hdfs__SaslMessage *offers = receive_sasl(task->arena, socket, &call->header, error);
    Hdfs__SaslOffer *offer = offers ? find_kerberos(offers, error) : NULL;
    Sasl *sasl = offer ? get_ticket(task, address, offer, error) : NULL;
    if (!sasl) {
        return false;
    }
    bool logged_in = converse(task->arena, socket, sasl, offer, call, error);
    if (logged_in && sasl->protection != SASL_AUTHENTICATION) {
        start_wrapping(socket, sasl);
    } else {
        sasl->destroy(sasl);
    }
    return logged_in;
}

bool rpc_open(HdfsTask *task, Socket *socket, const NetAddress *address, RpcCall *call,
              Error *error) {
    const HdfsSettings *settings = &task->hdfs->settings;
    /* The version, the service class, and whether SASL follows. */
    Slice preamble = {settings->identity ? "hrpc\x09\x00\xDF" : "hrpc\x09\x00\x00", 7};
    socket->timeout_micros = MINIMUM(settings->connect_micros, settings->rpc_micros);
    if (!socket_connect(socket, address, error) || !socket_send(socket, preamble, error) ||
        (settings->identity && !log_in(task, socket, address, call, error))) {
        return false;
    }
    /* After a Kerberos login the server knows the user, and the context must name no other. */
    Hdfs__Name user = HDFS__NAME__INIT;
    user.name = (char *)settings->user;
    Hdfs__ConnectionContext context = HDFS__CONNECTION_CONTEXT__INIT;
    context.user = settings->identity ? NULL : &user;
    Hdfs__RequestHeader header = header_for(task->hdfs, CONTEXT_CALL);
    return send_frame(socket, &header, NULL, &context, error);
}

bool rpc_exchange(HdfsTask *task, Socket *socket, RpcCall *call, Error *error) {
    socket->timeout_micros = task->hdfs->settings.rpc_micros;
    Hdfs__RequestHeader header = header_for(task->hdfs, call->id);
    header.retry_count = call->retries++;
    /* A server that has turned the connection away says why before it hangs up. */
    bool sent = send_frame(socket, &header, call->method, call->request, error);
    return (sent || (!socket->timed_out && !hdfs_is_cancelled(error))) &&
           receive_reply(task->arena, socket, call, error);
}
