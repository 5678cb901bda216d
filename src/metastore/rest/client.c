#include "metastore/rest/client.h"

#include "base/calendar.h"
#include "base/json.h"

#include <stdlib.h>
#include <string.h>

enum {
    READ_ATTEMPTS = 3,
    REPLY_LIMIT = 512 << 20,
    DEFAULT_TOKEN_SECONDS = 3600,

    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_TOKEN_EXPIRED = 419,
};

static RestClient *client_of(const MetaCall *call) {
    return (RestClient *)call->store;
}

static const char *recall(const MetaCall *call, char *const *kept) {
    pthread_mutex_lock(&client_of(call)->mutex);
    const char *text = arena_text(call->arena, *kept);
    pthread_mutex_unlock(&client_of(call)->mutex);
    return text;
}

static void keep(RestClient *client, char **kept, const char *text) {
    pthread_mutex_lock(&client->mutex);
    free(*kept);
    *kept = text ? strdup(text) : NULL;
    pthread_mutex_unlock(&client->mutex);
}

bool rest_refuse_reply(const MetaCall *call, const char *what, Error *error) {
    return fail(error, ERROR_METASTORE,
                "REST catalog '%s' at %s gave a reply without %s; check that URI names an Iceberg "
                "REST catalog",
                call->store->catalog, client_of(call)->options.uri, what);
}

/* A server may quote the request in its complaint. */
static const char *without_secrets(const MetaCall *call, const char *text) {
    const RestOptions *options = &client_of(call)->options;
    const char *const secrets[] = {options->client_secret, options->client_id, options->token,
                                   recall(call, &client_of(call)->token)};
    for (size_t i = 0; i < COUNT_OF(secrets); i++) {
        Buffer masked = {0};
        for (const char *found; secrets[i] && (found = strstr(text, secrets[i]));) {
            buffer_append(&masked, text, (size_t)(found - text));
            buffer_append_text(&masked, "********");
            text = found + strlen(secrets[i]);
        }
        buffer_append_text(&masked, text);
        text = buffer_finish(&masked, call->arena);
    }
    return text;
}

static bool refuse_status(const MetaCall *call, const HttpRequest *request, RestExchange *exchange,
                          Error *error) {
    const json_t *problem = json_object_get(exchange->reply, "error");
    const char *type = json_text_at(problem, "type");
    /* OAuth2's errors have their own shape. */
    const char *cause = json_is_object(problem)
                            ? json_text_at(problem, "message")
                            : json_text_at(exchange->reply, "error_description");
    cause = cause ? cause : json_string_value(problem);
    cause = without_secrets(call, cause ? cause : "no reason given");
    bool denied = exchange->status == STATUS_UNAUTHORIZED || exchange->status == STATUS_FORBIDDEN;
    exchange->refusal = type ? type : "";
    return fail(error, ERROR_METASTORE, "REST catalog '%s' refused %s %.*s with status %d: %.*s%s",
                call->store->catalog, request->method ? request->method : "GET",
                (int)strcspn(request->url, "?"), request->url, exchange->status,
                (int)MINIMUM(strcspn(cause, "\n"), 500), cause,
                denied ? "; check TOKEN, or ACCESSID, ACCESSKEY and SCOPE" : "");
}

/* A request that is tried only once changes something. */
static bool transfer(MetaCall *call, HttpRequest *request, RestExchange *exchange, Error *error) {
    bool changes = request->attempts == 1;
    HttpResponse response = {0};
    request->cancel = call->cancel;
    request->body_limit = REPLY_LIMIT;
    exchange->status = 0;
    exchange->refusal = "";
    if (!http_send(client_of(call)->http, call->arena, request, &response, error)) {
        call->in_doubt = call->pending = changes && !response.unsent;
        return error->code == ERROR_CONNECTION_LOST &&
               fail(error, ERROR_METASTORE, "Cannot reach REST catalog '%s' at %.*s: %s",
                    call->store->catalog, (int)strcspn(request->url, "?"), request->url,
                    error->message);
    }
    exchange->status = response.status;
    exchange->reply = json_own(
        call->arena, json_loadb(response.body.data, response.body.length, JSON_ALLOW_NUL, NULL));
    if (response.status / 100 != 2) {
        /* A gateway can give up on a request that the catalog goes on with. */
        call->in_doubt = call->pending = changes && response.status / 100 == 5;
        return refuse_status(call, request, exchange, error);
    }
    if (json_is_object(exchange->reply) || (changes && response.body.length == 0)) {
        return true;
    }
    call->in_doubt = changes;
    return rest_refuse_reply(call, "a JSON object", error);
}

static const char *fetch_token(MetaCall *call, Error *error) {
    RestClient *client = client_of(call);
    const RestOptions *options = &client->options;
    Arena *arena = call->arena;
    Buffer *form = buffer_create(arena);
    buffer_printf(form, "grant_type=client_credentials&scope=%s&client_secret=%s",
                  http_escape(arena, options->scope ? options->scope : "catalog", ""),
                  http_escape(arena, options->client_secret, ""));
    if (options->client_id) {
        buffer_printf(form, "&client_id=%s", http_escape(arena, options->client_id, ""));
    }
    HttpRequest request = {
        .method = "POST",
        .url = options->token_uri ? options->token_uri
                                  : arena_printf(arena, "%s/v1/oauth/tokens", options->uri),
        .body = buffer_slice(form),
        .attempts = READ_ATTEMPTS,
    };
    properties_set(arena, &request.headers, "Content-Type", "application/x-www-form-urlencoded");
    RestExchange exchange = {0};
    int64_t asked_at = clock_monotonic();
    if (!transfer(call, &request, &exchange, error)) {
        return NULL;
    }
    const char *token = json_text_at(exchange.reply, "access_token");
    if (!token || !*token) {
        rest_refuse_reply(call, "an access token", error);
        return NULL;
    }
    int64_t seconds = json_integer_value(json_object_get(exchange.reply, "expires_in"));
    seconds = seconds > 0 ? MINIMUM(seconds, INT32_MAX) : DEFAULT_TOKEN_SECONDS;
    keep(client, &client->token, token);
    pthread_mutex_lock(&client->mutex);
    client->token_expiry = asked_at + seconds * MICROS_PER_SECOND / 10 * 9;
    pthread_mutex_unlock(&client->mutex);
    return token;
}

/* TOKEN serves until the catalog refuses it; then the client's secret gets others. */
static const char *current_token(const MetaCall *call) {
    RestClient *client = client_of(call);
    pthread_mutex_lock(&client->mutex);
    const char *token = client->options.token;
    if (client->token) {
        token = clock_monotonic() < client->token_expiry ? arena_text(call->arena, client->token)
                                                         : NULL;
    }
    pthread_mutex_unlock(&client->mutex);
    return token;
}

static bool send_with_token(MetaCall *call, const char *url, const char *token,
                            RestExchange *exchange, Error *error) {
    HttpRequest request = {
        .method = exchange->method,
        .url = url,
        .body = exchange->body,
        .attempts = exchange->method ? 1 : READ_ATTEMPTS,
    };
    properties_set(call->arena, &request.headers, "Accept", "application/json");
    if (exchange->body.length > 0) {
        properties_set(call->arena, &request.headers, "Content-Type", "application/json");
    }
    if (token) {
        properties_set(call->arena, &request.headers, "Authorization",
                       arena_printf(call->arena, "Bearer %s", token));
    }
    return transfer(call, &request, exchange, error);
}

static bool send_authorised(MetaCall *call, const char *url, RestExchange *exchange, Error *error) {
    bool renewable = client_of(call)->options.client_secret != NULL;
    const char *token = current_token(call);
    if (token || !renewable) {
        if (send_with_token(call, url, token, exchange, error)) {
            return true;
        }
        if (!renewable ||
            (exchange->status != STATUS_UNAUTHORIZED && exchange->status != STATUS_TOKEN_EXPIRED)) {
            return false;
        }
    }
    token = fetch_token(call, error);
    return token && send_with_token(call, url, token, exchange, error);
}

/* The server's overrides win over the catalog's keys, and those over the server's defaults. */
static const char *setting(const json_t *configuration, const char *key, const char *own) {
    const char *value = json_text_at(json_object_get(configuration, "overrides"), key);
    value = value ? value : own;
    return value ? value : json_text_at(json_object_get(configuration, "defaults"), key);
}

static const char *configure(MetaCall *call, Error *error) {
    RestClient *client = client_of(call);
    const RestOptions *options = &client->options;
    Arena *arena = call->arena;
    if (!client->usable) {
        *error = client->fault;
        error_prefix(error, "Catalog '%s'", call->store->catalog);
        return NULL;
    }
    const char *base = recall(call, &client->base);
    if (base) {
        return base;
    }
    const char *url = arena_printf(
        arena, "%s/v1/config%s%s", options->uri, options->warehouse ? "?warehouse=" : "",
        options->warehouse ? http_escape(arena, options->warehouse, "") : "");
    RestExchange exchange = {0};
    if (!send_authorised(call, url, &exchange, error)) {
        return NULL;
    }
    const char *prefix = setting(exchange.reply, "prefix", options->prefix);
    const char *separator = setting(exchange.reply, "namespace-separator", NULL);
    base = prefix && *prefix
               ? arena_printf(arena, "%s/v1/%s", options->uri, http_escape(arena, prefix, "/%:"))
               : arena_printf(arena, "%s/v1", options->uri);
    keep(client, &client->separator, separator ? http_escape(arena, separator, "%") : "%1F");
    keep(client, &client->base, base);
    return base;
}

bool rest_send(MetaCall *call, RestExchange *exchange, Error *error) {
    exchange->refusal = "";
    const char *base = configure(call, error);
    return base && send_authorised(call, arena_printf(call->arena, "%s/%s", base, exchange->path),
                                   exchange, error);
}

const char *rest_namespace_path(MetaCall *call, const char *name, Error *error) {
    if (!configure(call, error)) {
        return NULL;
    }
    const char *separator = recall(call, &client_of(call)->separator);
    Buffer *path = buffer_create(call->arena);
    Slice rest = slice_of(name);
    Slice level;
    while (slice_split(&rest, '.', &level)) {
        buffer_append_text(path, path->length > 0 ? separator : "namespaces/");
        buffer_append_text(path,
                           http_escape(call->arena, arena_slice_text(call->arena, level), ""));
    }
    return buffer_text(path);
}

void rest_close(Metastore *store) {
    RestClient *client = (RestClient *)store;
    free(client->base);
    free(client->separator);
    free(client->token);
    pthread_mutex_destroy(&client->mutex);
}

static bool read_url(Arena *arena, const Properties *properties, const char *key, const char **url,
                     Error *error) {
    const char *text = properties_get(properties, key);
    HttpUrl parts;
    if (!text) {
        return true;
    }
    if (!http_parse_url(arena, text, &parts)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect %s: give http[s]://host[:port][/path], with no user or query", key);
    }
    *url = arena_printf(arena, "%s://%s%s", parts.scheme, parts.authority, parts.path);
    return true;
}

bool rest_read_options(Arena *arena, const Properties *properties, RestOptions *options,
                       Error *error) {
    *options = (RestOptions){
        .warehouse = properties_get(properties, "WAREHOUSE"),
        .prefix = properties_get(properties, "PREFIX"),
        .client_id = properties_get(properties, "ACCESSID"),
        .client_secret = properties_get(properties, "ACCESSKEY"),
        .scope = properties_get(properties, "SCOPE"),
        .token = properties_get(properties, "TOKEN"),
    };
    const char *authentication = properties_get(properties, "AUTH_TYPE");
    if (authentication && name_equals(authentication, "none") &&
        (options->client_id || options->client_secret || options->token)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "ACCESSID, ACCESSKEY and TOKEN are only for AUTH_TYPE = 'oauth2'");
    }
    return read_url(arena, properties, "URI", &options->uri, error) &&
           read_url(arena, properties, "OAUTH2_SVR_URI", &options->token_uri, error);
}
