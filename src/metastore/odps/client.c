#include "metastore/odps/client.h"

#include "base/xml.h"
#include "metastore/odps/signature.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    ATTEMPTS_WHEN_THROTTLED = 12,
    ATTEMPTS_AFTER_FAULTS = 4,
    STATUS_TOO_MANY_REQUESTS = 429,
    STATUS_SERVER_ERROR = 500,
    LONGEST_QUOTED_BODY = 200,
    LONGEST_SILENCE_MICROS = 120000000,
};

struct OdpsClient {
    const Properties *properties;
    HttpClient *http;
    atomic_bool refuses_v4;
    pthread_mutex_t lock; /* guards the next two */
    Arena *arena;
    const char *routed_tunnel; /* or NULL, until it is needed and after it has failed */
};

static const struct {
    const char *name;
    const char *encoding;
    Codec codec;
} compressions[] = {
    {"zlib", "deflate", CODEC_ZLIB},
    {"zstd", "zstd", CODEC_ZSTD},
    {"lz4", "x-lz4-frame", CODEC_LZ4_FRAME},
    {"odps_lz4", "x-odps-lz4-frame", CODEC_LZ4_FRAME},
};

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

bool odps_check_properties(Arena *arena, const Properties *properties, Error *error) {
    static const char *const addresses[] = {"ENDPOINT", "TUNNEL_ENDPOINT"};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        const char *address = properties_get(properties, addresses[i]);
        if (address && !http_parse_url(arena, address, &(HttpUrl){0})) {
            return fail(error, ERROR_BAD_ARGUMENT,
                        "Incorrect %s: it must be http:// or https://, a host and perhaps a path",
                        addresses[i]);
        }
    }
    const char *name = properties_get(properties, "COMPRESSION");
    const char *code = properties_get(properties, "COMPRESSION_CODE");
    if (name && code && !name_equals(name, code)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "COMPRESSION and COMPRESSION_CODE are one setting, and must not differ");
    }
    const char *access = properties_get(properties, "ACCESSTYPE");
    return !properties_get(properties, "STSTOKEN") || (access && name_equals(access, "sts")) ||
           fail(error, ERROR_BAD_ARGUMENT, "STSTOKEN is only for ACCESSTYPE = 'sts'");
}

OdpsClient *odps_client_create(Arena *arena, const Properties *properties) {
    OdpsClient *client = arena_new(arena, OdpsClient);
    client->properties = properties;
    client->http = http_client_create(arena);
    client->arena = arena_create_child(arena);
    pthread_mutex_init(&client->lock, NULL);
    arena_defer(arena, destroy_lock, &client->lock);
    return client;
}

const char *odps_project(const OdpsClient *client) {
    return properties_get(client->properties, "PROJECT_NAME");
}

const char *odps_encoding(const OdpsClient *client) {
    const char *name = properties_get(client->properties, "COMPRESSION");
    name = name ? name : properties_get(client->properties, "COMPRESSION_CODE");
    for (size_t i = 0; name && i < COUNT_OF(compressions); i++) {
        if (name_equals(name, compressions[i].name)) {
            return compressions[i].encoding;
        }
    }
    return NULL;
}

bool odps_codec_of(const char *encoding, Codec *codec) {
    *codec = CODEC_NONE;
    for (size_t i = 0; encoding && i < COUNT_OF(compressions); i++) {
        *codec = name_equals(encoding, compressions[i].encoding) ? compressions[i].codec : *codec;
    }
    return *codec != CODEC_NONE || !encoding || name_equals(encoding, "identity");
}

/* One request, over its attempts. */
typedef struct Exchange {
    OdpsClient *client;
    Arena *arena;
    const OdpsRequest *request;
    bool streams;
    HttpUrl endpoint;
    const char *region; /* with which the last attempt was signed */
    OdpsReply *reply;
    HttpStream *stream;
} Exchange;

static bool parse_endpoint(Arena *arena, const char *text, HttpUrl *url, Error *error) {
    return http_parse_url(arena, text, url) ||
           fail(error, ERROR_ODPS, "'%s' is not the address of a MaxCompute service", text);
}

static const char *route_tunnel(const Exchange *exchange, const char *scheme, Error *error) {
    OdpsClient *client = exchange->client;
    Arena *arena = exchange->arena;
    pthread_mutex_lock(&client->lock);
    const char *tunnel = arena_text(arena, client->routed_tunnel);
    pthread_mutex_unlock(&client->lock);
    if (tunnel) {
        return tunnel;
    }
    OdpsRequest request = {.path = "/tunnel", .cancel = exchange->request->cancel};
    properties_set(arena, &request.query, "service", "");
    const char *quota = properties_get(client->properties, "QUOTA_NAME");
    if (quota) {
        properties_set(arena, &request.query, "quotaName", quota);
    }
    if (!odps_send(client, arena, &request, exchange->reply, error)) {
        return NULL;
    }
    tunnel = arena_printf(arena, "%s://%.*s", scheme,
                          SLICE_FORMAT(slice_trim(exchange->reply->http.body)));
    pthread_mutex_lock(&client->lock);
    arena_reset(client->arena);
    client->routed_tunnel = arena_text(client->arena, tunnel);
    pthread_mutex_unlock(&client->lock);
    return tunnel;
}

static void forget_tunnel(OdpsClient *client) {
    pthread_mutex_lock(&client->lock);
    client->routed_tunnel = NULL;
    pthread_mutex_unlock(&client->lock);
}

static bool find_endpoint(Exchange *exchange, Error *error) {
    const Properties *properties = exchange->client->properties;
    HttpUrl *url = &exchange->endpoint;
    if (!parse_endpoint(exchange->arena, properties_get(properties, "ENDPOINT"), url, error)) {
        return false;
    }
    if (!exchange->request->to_tunnel) {
        return true;
    }
    const char *tunnel = properties_get(properties, "TUNNEL_ENDPOINT");
    tunnel = tunnel ? tunnel : route_tunnel(exchange, url->scheme, error);
    return tunnel && parse_endpoint(exchange->arena, tunnel, url, error);
}

/* As it is signed, and as it is sent. */
static void spell_resource(const Exchange *exchange, Buffer *plain, Buffer *escaped) {
    Arena *arena = exchange->arena;
    const OdpsRequest *request = exchange->request;
    const char *project = odps_project(exchange->client);
    const char *quota = properties_get(exchange->client->properties, "QUOTA_NAME");
    Properties query = properties_copy(arena, &request->query);
    properties_set(arena, &query, "curr_project", project);
    if (quota && request->to_tunnel) {
        properties_set(arena, &query, "quotaName", quota);
    }
    qsort(query.items, query.count, sizeof(Property), text_pointer_compare);
    buffer_printf(plain, "/projects/%s%s", project, request->path);
    buffer_printf(escaped, "/projects/%s%s", http_escape(arena, project, ""),
                  http_escape(arena, request->path, "/"));
    for (size_t i = 0; i < query.count; i++) {
        const Property *item = &query.items[i];
        const char *key =
            arena_printf(arena, "%c%s%s", i == 0 ? '?' : '&', item->key, *item->value ? "=" : "");
        buffer_printf(plain, "%s%s", key, item->value);
        buffer_printf(escaped, "%s%s", key, http_escape(arena, item->value, ""));
    }
}

static HttpRequest sign(Exchange *exchange) {
    Arena *arena = exchange->arena;
    OdpsClient *client = exchange->client;
    const OdpsRequest *request = exchange->request;
    HttpRequest http = {.method = request->method ? request->method : "GET",
                        .body = request->body,
                        .cancel = request->cancel,
                        .timeout_micros = LONGEST_SILENCE_MICROS};
    Buffer *resource = buffer_create(arena);
    Buffer *url = buffer_create(arena);
    const HttpUrl *endpoint = &exchange->endpoint;
    buffer_printf(url, "%s://%s%s", endpoint->scheme, endpoint->authority, endpoint->path);
    spell_resource(exchange, resource, url);
    http.url = buffer_text(url);
    if (request->to_tunnel) {
        properties_set(arena, &http.headers, "x-odps-tunnel-version", "6");
        properties_set(arena, &http.headers, "odps-tunnel-date-transform", "v1");
    }
    if (request->method) {
        properties_set(arena, &http.headers, "Content-Type", "application/octet-stream");
    }
    if (odps_encoding(client) && (exchange->streams || request->body.length > 0)) {
        properties_set(arena, &http.headers,
                       exchange->streams ? "Accept-Encoding" : "Content-Encoding",
                       odps_encoding(client));
    }
    exchange->region = request->to_tunnel || client->refuses_v4
                           ? NULL
                           : properties_get(client->properties, "REGION");
    odps_sign(arena, client->properties, exchange->region, http.method, buffer_text(resource),
              &http.headers);
    return http;
}

/* REST refuses in XML, and Tunnel in JSON. NULL if absent. */
static const char *refusal_part(Arena *arena, Slice body, const char *name) {
    json_t *json = json_loadb(body.data, body.length, 0, NULL);
    const char *text =
        json ? arena_text(arena, json_string_value(json_object_get(json, name)))
             : xml_child_text(arena, xml_parse(arena, body, ERROR_ODPS, &(Error){0}), name);
    json_decref(json);
    return text;
}

/* The service quotes the id or token that it refuses. */
static const char *without_secrets(const Exchange *exchange, const char *text) {
    static const char *const keys[] = {"STSTOKEN", "ACCESSKEY", "ACCESSID"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *secret = properties_get(exchange->client->properties, keys[i]);
        Buffer masked = {0};
        for (const char *found; secret && (found = strstr(text, secret));) {
            buffer_printf(&masked, "%.*s********", (int)(found - text), text);
            text = found + strlen(secret);
        }
        buffer_append_as_utf8(&masked, slice_of(text));
        text = buffer_finish(&masked, exchange->arena);
    }
    return text;
}

static bool fail_refused(const Exchange *exchange, Error *error) {
    Arena *arena = exchange->arena;
    OdpsReply *reply = exchange->reply;
    const char *code = refusal_part(arena, reply->http.body, "Code");
    const char *message = refusal_part(arena, reply->http.body, "Message");
    const char *id = properties_get(&reply->http.headers, "x-odps-request-id");
    id = id ? id : refusal_part(arena, reply->http.body, "RequestId");
    reply->code = code ? code : arena_printf(arena, "HTTP %d", reply->http.status);
    return fail(error, ERROR_ODPS, "MaxCompute refused (request id %s): %s: %.*s", id ? id : "none",
                reply->code, message ? INT32_MAX : LONGEST_QUOTED_BODY,
                without_secrets(exchange, message ? message : reply->http.body.data));
}

static bool attempt(Exchange *exchange, Error *error) {
    HttpRequest request = sign(exchange);
    HttpClient *http = exchange->client->http;
    HttpResponse *response = &exchange->reply->http;
    *exchange->reply = (OdpsReply){.code = ""};
    if (exchange->streams) {
        exchange->stream = http_open(http, exchange->arena, &request, response, error);
    }
    if (exchange->streams ? exchange->stream != NULL
                          : http_send(http, exchange->arena, &request, response, error)) {
        return response->status / 100 == 2 || fail_refused(exchange, error);
    }
    response->status = 0;
    if (error->code == ERROR_CONNECTION_LOST) {
        error_set(error, ERROR_ODPS, "MaxCompute at %s gave no answer: %s",
                  exchange->endpoint.authority, error->message);
    }
    return false;
}

/* These are the ways in which older services say that they know only V2. */
static bool is_refusal_of_v4(const Exchange *exchange, const Error *error) {
    static const char *const signs[] = {"ODPS-0410051", "need ak v3 support",
                                        "accesskey acl denied", "invalid or missing"};
    bool found = false;
    for (size_t i = 0; exchange->region && i < COUNT_OF(signs); i++) {
        found = found || strcasestr(error->message, signs[i]);
    }
    return found;
}

static unsigned attempts_allowed(const OdpsReply *reply) {
    static const char *const throttles[] = {"FlowExceeded", "SlotExceeded", "QPSExceeded"};
    bool is_throttled = reply->http.status == STATUS_TOO_MANY_REQUESTS;
    for (size_t i = 0; i < COUNT_OF(throttles); i++) {
        is_throttled = is_throttled || strcmp(reply->code, throttles[i]) == 0;
    }
    if (is_throttled) {
        return ATTEMPTS_WHEN_THROTTLED;
    }
    bool may_pass = reply->http.status == 0 || reply->http.status >= STATUS_SERVER_ERROR;
    return may_pass ? ATTEMPTS_AFTER_FAULTS : 1;
}

static bool run_exchange(Exchange *exchange, Error *error) {
    OdpsClient *client = exchange->client;
    *exchange->reply = (OdpsReply){.code = ""};
    for (unsigned count = 1; find_endpoint(exchange, error); count++) {
        if (attempt(exchange, error)) {
            return true;
        }
        if (exchange->reply->http.status == 0 && exchange->request->to_tunnel) {
            forget_tunnel(client);
        }
        if (is_refusal_of_v4(exchange, error)) {
            client->refuses_v4 = true;
        } else if (error->code != ERROR_ODPS || count >= attempts_allowed(exchange->reply) ||
                   !http_back_off(exchange->request->cancel, count, error)) {
            break;
        }
    }
    return false;
}

bool odps_send(OdpsClient *client, Arena *arena, const OdpsRequest *request, OdpsReply *reply,
               Error *error) {
    Exchange exchange = {.client = client, .arena = arena, .request = request, .reply = reply};
    return run_exchange(&exchange, error);
}

HttpStream *odps_open(OdpsClient *client, Arena *arena, const OdpsRequest *request,
                      OdpsReply *reply, Error *error) {
    Exchange exchange = {
        .client = client, .arena = arena, .request = request, .streams = true, .reply = reply};
    return run_exchange(&exchange, error) ? exchange.stream : NULL;
}
