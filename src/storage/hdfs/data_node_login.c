/* Logging in to a DataNode with DIGEST-MD5, and then protecting the connection with that or AES. */
#include "base/digest.h"
#include "base/memory.h"
#include "storage/hdfs/data_node.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_UNPRIVILEGED_PORT = 1024,
    IV_SIZE = 16,
};

/* Each direction is one stream in counter mode, with no frames. */
typedef struct Aes {
    SocketLayer layer;
    EVP_CIPHER_CTX *out;
    EVP_CIPHER_CTX *in;
} Aes;

static bool apply(EVP_CIPHER_CTX *cipher, Slice from, char *to, Error *error) {
    int size = 0;
    return EVP_EncryptUpdate(cipher, (unsigned char *)to, &size, (const unsigned char *)from.data,
                             (int)from.length) ||
           fail(error, ERROR_CONNECTION_LOST, "OpenSSL could not apply AES");
}

static bool send_aes(SocketLayer *layer, Socket *bare, Slice bytes, Error *error) {
    Buffer encrypted = {0};
    char *room = buffer_reserve(&encrypted, bytes.length);
    bool sent = apply(((Aes *)layer)->out, bytes, room, error) &&
                socket_send(bare, (Slice){room, bytes.length}, error);
    buffer_release(&encrypted);
    return sent;
}

static bool receive_aes(SocketLayer *layer, Socket *bare, Error *error) {
    return socket_receive(bare, &layer->received, error) &&
           apply(((Aes *)layer)->in, buffer_slice(&layer->received), layer->received.data, error);
}

static void destroy_aes(SocketLayer *layer) {
    EVP_CIPHER_CTX_free(((Aes *)layer)->out);
    EVP_CIPHER_CTX_free(((Aes *)layer)->in);
    free(layer);
}

static bool set_key(Arena *arena, Sasl *sasl, EVP_CIPHER_CTX *context, ProtobufCBinaryData wrapped,
                    ProtobufCBinaryData iv, Error *error) {
    Buffer *key = buffer_create(arena);
    if (!sasl->unwrap(sasl, protobuf_slice(wrapped), key, error)) {
        return false;
    }
    const EVP_CIPHER *cipher =
        EVP_get_cipherbyname(arena_printf(arena, "aes-%zu-ctr", key->length * 8));
    return (cipher && iv.len == IV_SIZE &&
            EVP_EncryptInit_ex(context, cipher, NULL, (unsigned char *)key->data, iv.data)) ||
           data_node_fail_protocol(error);
}

/* "In" and "out" are the DataNode's. */
static bool start_aes(Arena *arena, Socket *socket, Sasl *sasl, const Hdfs__Cipher *cipher,
                      Error *error) {
    Aes *aes = memory_allocate(sizeof *aes);
    *aes = (Aes){
        .layer = {.send = send_aes, .receive = receive_aes, .destroy = destroy_aes},
        .out = EVP_CIPHER_CTX_new(),
        .in = EVP_CIPHER_CTX_new(),
    };
    socket->layer = &aes->layer;
    return set_key(arena, sasl, aes->out, cipher->in_key, cipher->in_iv, error) &&
           set_key(arena, sasl, aes->in, cipher->out_key, cipher->out_iv, error);
}

/* Sends what is in `payload`, and replaces it with the answer to the DataNode's reply. */
static const Hdfs__Handshake *exchange(Arena *arena, Socket *socket, Sasl *sasl, Slice prefix,
                                       Buffer *payload, Error *error) {
    Hdfs__Cipher *offer = &(Hdfs__Cipher)HDFS__CIPHER__INIT;
    Hdfs__Handshake message = HDFS__HANDSHAKE__INIT;
    message.has_payload = true;
    message.payload = protobuf_bytes(buffer_slice(payload));
    message.n_ciphers = sasl->protection == SASL_PRIVACY;
    message.ciphers = &offer;
    const Hdfs__Handshake *reply =
        data_node_send(socket, prefix, &message, error)
            ? data_node_receive(arena, socket, &hdfs__handshake__descriptor, error)
            : NULL;
    if (reply && reply->status != 0) {
        const char *cause = reply->message ? reply->message : "it refused the login";
        error_set(error, ERROR_LOGIN_DENIED, "%.*s", (int)strcspn(cause, "\n"), cause);
        return NULL;
    }
    payload->length = 0;
    return reply && sasl->step(sasl, protobuf_slice(reply->payload), payload, error) ? reply : NULL;
}

static bool log_in(Arena *arena, Socket *socket, Sasl *sasl, Error *error) {
    Buffer *payload = buffer_create(arena);
    const Hdfs__Handshake *last =
        exchange(arena, socket, sasl, slice_of("\xDE\xAD\xBE\xEF"), payload, error)
            ? exchange(arena, socket, sasl, (Slice){0}, payload, error)
            : NULL;
    bool uses_aes = last && last->n_ciphers > 0 && sasl->protection == SASL_PRIVACY;
    if (last && !uses_aes && sasl->protection != SASL_AUTHENTICATION) {
        sasl_frame_socket(socket, sasl);
        return true;
    }
    bool logged_in = last && (!uses_aes || start_aes(arena, socket, sasl, last->ciphers[0], error));
    sasl->destroy(sasl);
    return logged_in;
}

/* NULL if the DataNode expects no login: one on a privileged port has proved itself by that. */
static Sasl *choose_login(HdfsTask *task, const ClusterFacts *facts, const NetAddress *address,
                          const Hdfs__Token *token) {
    const HdfsSettings *settings = &task->hdfs->settings;
    if (facts->encrypts) {
        return sasl_digest_md5(facts->key_name, facts->key, "hdfs/0", SASL_PRIVACY);
    }
    if (!settings->identity || !settings->transfer_protection || token->identifier.len == 0 ||
        address->port < FIRST_UNPRIVILEGED_PORT) {
        return NULL;
    }
    return sasl_digest_md5(digest_base64(task->arena, protobuf_slice(token->identifier)),
                           digest_base64(task->arena, protobuf_slice(token->password)), "hdfs/0",
                           settings->transfer_protection);
}

bool data_node_connect(HdfsTask *task, Socket *socket, const NetAddress *address,
                       const Hdfs__Token *token, Error *error) {
    const HdfsSettings *settings = &task->hdfs->settings;
    ClusterFacts facts;
    socket->timeout_micros = MINIMUM(settings->connect_micros, settings->transfer_micros);
    if (!name_node_facts(task, &facts, error) || !socket_connect(socket, address, error)) {
        return false;
    }
    socket->timeout_micros = settings->transfer_micros;
    Sasl *sasl = choose_login(task, &facts, address, token);
    if (sasl && !log_in(task->arena, socket, sasl, error)) {
        /* The key may have been rolled. */
        task->hdfs->facts_until = 0;
        return false;
    }
    return true;
}
