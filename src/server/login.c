#include "server/login.h"

#include "base/random.h"
#include "catalog/access.h"
#include "catalog/parameters.h"
#include "catalog/registry.h"
#include "catalog/resolve.h"
#include "server/protocol.h"
#include "server/reply.h"

#define NATIVE_PLUGIN "mysql_native_password"
#define SHA2_PLUGIN "caching_sha2_password"

enum {
    PROTOCOL_VERSION = 10,
    CHALLENGE_SIZE = 20,
    CHALLENGE_FIRST_PART = 8,
    LOGIN_SECONDS = 10,
    LARGEST_LOGIN_PACKET = 128 * 1024,
    OFFERED_CAPABILITIES = CLIENT_LONG_PASSWORD | CLIENT_LOCAL_FILES | CLIENT_FOUND_ROWS |
                           CLIENT_LONG_FLAG | CLIENT_CONNECT_WITH_DB | CLIENT_PROTOCOL_41 |
                           CLIENT_INTERACTIVE | CLIENT_TRANSACTIONS | CLIENT_SECURE_CONNECTION |
                           CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS |
                           CLIENT_PS_MULTI_RESULTS | CLIENT_PLUGIN_AUTH | CLIENT_CONNECT_ATTRS |
                           CLIENT_PLUGIN_AUTH_LENENC_DATA,
};

typedef struct Handshake {
    Arena *arena;
    char challenge[CHALLENGE_SIZE + 1]; /* sent with its NUL */
    const char *user;
    Slice response;
    const char *database;
    const char *plugin;
} Handshake;

/* Printable, because some drivers treat it as text. */
static void draw_challenge(char *challenge) {
    random_bytes(challenge, CHALLENGE_SIZE);
    for (size_t i = 0; i < CHALLENGE_SIZE; i++) {
        challenge[i] = (char)('0' + (challenge[i] & 63));
    }
}

static void send_greeting(Client *client, const Handshake *handshake) {
    Buffer *packet = channel_begin(&client->channel);
    buffer_append_byte(packet, PROTOCOL_VERSION);
    buffer_append(packet, SERVER_VERSION, sizeof SERVER_VERSION);
    buffer_append_little_endian(packet, client->session->id, 4);
    buffer_append(packet, handshake->challenge, CHALLENGE_FIRST_PART);
    buffer_append_byte(packet, 0);
    buffer_append_little_endian(packet,
                                OFFERED_CAPABILITIES | (client->services->tls ? CLIENT_SSL : 0), 2);
    buffer_append_byte(packet, CHARSET_UTF8_BIN);
    buffer_append_little_endian(packet, reply_status(client, false), 2);
    buffer_append_little_endian(packet, OFFERED_CAPABILITIES >> 16, 2);
    buffer_append_byte(packet, sizeof handshake->challenge);
    buffer_append(packet, (char[10]){0}, 10);
    buffer_append(packet, handshake->challenge + CHALLENGE_FIRST_PART,
                  sizeof handshake->challenge - CHALLENGE_FIRST_PART);
    buffer_append(packet, NATIVE_PLUGIN, sizeof NATIVE_PLUGIN);
    channel_end(&client->channel);
}

static bool await_answer(Client *client, Error *error) {
    channel_flush(&client->channel);
    return channel_receive(&client->channel, LARGEST_LOGIN_PACKET, &client->request, error);
}

/* A client that wants TLS sends only the start of its answer, and the whole again once encrypted.
 */
static bool settle_encryption(Client *client, Error *error) {
    Cursor packet = cursor_over(buffer_slice(&client->request));
    if (!(cursor_little_endian(&packet, 4) & CLIENT_SSL)) {
        return true;
    }
    if (!client->services->tls) {
        return fail(error, ERROR_BAD_HANDSHAKE,
                    "This server does not offer TLS. Start it with --tls-cert and --tls-key");
    }
    if (!channel_start_tls(&client->channel, client->services->tls, error)) {
        return false;
    }
    client->session->tls_version = SSL_get_version(client->channel.tls);
    client->session->tls_cipher = SSL_get_cipher_name(client->channel.tls);
    return await_answer(client, error);
}

static const char *take_text(Arena *arena, Cursor *packet, bool present) {
    return present ? arena_slice_text(arena, wire_take_terminated(packet)) : "";
}

static bool read_answer(Client *client, Handshake *handshake, Error *error) {
    enum {
        PACKET_SIZE_CHARSET_AND_FILLER = 28
    };
    Cursor packet = cursor_over(buffer_slice(&client->request));
    uint64_t asked = cursor_little_endian(&packet, 4);
    client->capabilities = asked & OFFERED_CAPABILITIES;
    cursor_take(&packet, PACKET_SIZE_CHARSET_AND_FILLER);
    handshake->user = take_text(handshake->arena, &packet, true);
    uint64_t size =
        asked & CLIENT_PLUGIN_AUTH_LENENC_DATA ? wire_take_length(&packet) : cursor_byte(&packet);
    handshake->response = cursor_take(&packet, size);
    handshake->database = take_text(handshake->arena, &packet, asked & CLIENT_CONNECT_WITH_DB);
    handshake->plugin = take_text(handshake->arena, &packet, asked & CLIENT_PLUGIN_AUTH);
    return (!packet.failed && (asked & CLIENT_PROTOCOL_41)) ||
           fail(error, ERROR_BAD_HANDSHAKE, "Bad handshake");
}

/* A client that prefers another method than the greeting's may have sent no proof, or one made for
 * that method. Either way it is asked again, by the method that it is sure to have. */
static bool settle_method(Client *client, Handshake *handshake, PasswordMethod *method,
                          Error *error) {
    *method = name_equals(handshake->plugin, SHA2_PLUGIN) ? PASSWORD_SHA2 : PASSWORD_NATIVE;
    if (!handshake->plugin[0] || name_equals(handshake->plugin, NATIVE_PLUGIN)) {
        return true;
    }
    Buffer *packet = channel_begin(&client->channel);
    buffer_append_byte(packet, REPLY_END);
    buffer_append_text(packet, *method == PASSWORD_SHA2 ? SHA2_PLUGIN : NATIVE_PLUGIN);
    buffer_append_byte(packet, 0);
    buffer_append(packet, handshake->challenge, sizeof handshake->challenge);
    channel_end(&client->channel);
    bool answered = await_answer(client, error);
    handshake->response = buffer_slice(&client->request);
    return answered;
}

static bool enter(Client *client, const Handshake *handshake, const Account *account,
                  Error *error) {
    Session *session = client->session;
    int64_t limit = account->connection_limit;
    limit = limit
                ? limit
                : parameters_number(session->instance->parameters, PARAMETER_MAX_USER_CONNECTIONS);
    if (!session_log_in_within(session, handshake->user, account->name, (uint64_t)limit)) {
        return fail(
            error, account->connection_limit ? ERROR_USER_LIMIT : ERROR_TOO_MANY_USER_CONNECTIONS,
            "User '%s' has exceeded the 'max_user_connections' resource (current value: %lld)",
            handshake->user, (long long)limit);
    }
    access_refresh(session);
    const char *first = registry_first_catalog(session->instance->registry);
    if (first && access_may_on(session, PRIVILEGE_USE_CATALOG, securable_catalog(first))) {
        session_use(session, first, "default");
    }
    /* A default that is gone or forbidden must not shut the account out. */
    if (account->default_catalog && !resolve_use(session, account->default_catalog, NULL, error)) {
        session_warn(session, WARNING_WARNING, error->code, "%s", error->message);
    }
    return !handshake->database[0] || resolve_use_text(session, handshake->database, error);
}

static bool authenticate(Client *client, Handshake *handshake, Error *error) {
    static const char sha2_accepted[] = {1, 3};
    Login proof = {.user = handshake->user,
                   .address = client->address,
                   .from_loopback = client->from_loopback,
                   .encrypted = client->channel.tls != NULL,
                   .challenge = {handshake->challenge, CHALLENGE_SIZE}};
    if (client->session->instance->options.require_tls && !proof.encrypted) {
        return fail(error, ERROR_INSECURE_TRANSPORT,
                    "This server takes only connections with TLS, as it runs with --require-tls");
    }
    if (!settle_method(client, handshake, &proof.method, error)) {
        return false;
    }
    /* Some clients send one NUL for an empty password. */
    proof.response = handshake->response.length > 1 ? handshake->response : (Slice){0};
    const Account *account =
        users_find_for_login(client->session->instance->users, handshake->arena, &proof);
    if (!users_authenticate(account, &proof, error)) {
        return false;
    }
    if (proof.method == PASSWORD_SHA2 && proof.response.length > 0) {
        buffer_append(channel_begin(&client->channel), sha2_accepted, sizeof sha2_accepted);
        channel_end(&client->channel);
    }
    return enter(client, handshake, account, error);
}

bool login(Client *client, Error *error) {
    Handshake handshake = {.arena = arena_create()};
    draw_challenge(handshake.challenge);
    channel_set_timeouts(&client->channel, LOGIN_SECONDS, LOGIN_SECONDS);
    send_greeting(client, &handshake);
    bool accepted = await_answer(client, error) && settle_encryption(client, error) &&
                    read_answer(client, &handshake, error) &&
                    authenticate(client, &handshake, error);
    client->channel.reads_ahead = true;
    /* A probe of the port names no user. */
    if (handshake.user) {
        client->services->metrics.refused_connections += !accepted;
        audit_login(client->services->audit, client->session, handshake.user,
                    accepted ? NULL : error);
    }
    arena_destroy(handshake.arena);
    return accepted;
}
