/* Sending a request to a bucket, and saying what its failure means. */
#include "storage/object/bucket.h"

#include <string.h>

enum {
    ATTEMPTS = 8,
    TIMEOUT_MICROS = 10 * 1000 * 1000,
    SLOW_TIMEOUT_MICROS = 300 * 1000 * 1000,
    CLEAN_UP_TIMEOUT_MICROS = 2 * 1000 * 1000,
};

typedef struct Refusal {
    const char *codes; /* the store's, each between spaces */
    ErrorCode code;
    const char *meaning;
} Refusal;

static const Refusal refusals[] = {
    {" InvalidAccessKeyId ", ERROR_OBJECT_AUTHENTICATION,
     "the store knows no such ACCESSID; check it, and give a temporary one its STSTOKEN"},
    {" SignatureDoesNotMatch ", ERROR_OBJECT_AUTHENTICATION,
     "the store rejects the signature; check ACCESSKEY"},
    {" ExpiredToken SecurityTokenExpired TokenRefreshRequired ", ERROR_OBJECT_AUTHENTICATION,
     "the STSTOKEN has expired; give a new one with ALTER LOCATION"},
    {" InvalidToken InvalidSecurityToken ", ERROR_OBJECT_AUTHENTICATION,
     "the store rejects the STSTOKEN; check that it belongs to the ACCESSID"},
    {" RequestTimeTooSkewed ", ERROR_OBJECT_AUTHENTICATION,
     "this server's clock is too far from the store's; set it right"},
    {" AuthorizationHeaderMalformed PermanentRedirect TemporaryRedirect "
     "IllegalLocationConstraintException ",
     ERROR_OBJECT_STORE, "the bucket is in another region; check S3_REGION and HOST"},
    {" SecondLevelDomainForbidden ", ERROR_OBJECT_STORE, "the store needs ADDRESSING = 'virtual'"},
    {" NoSuchBucket ", ERROR_OBJECT_STORE, "the bucket does not exist; check the URL and HOST"},
    {" NoSuchKey ", ERROR_UNREADABLE_FILE, "it does not exist"},
    {" InvalidRange ", ERROR_UNREADABLE_FILE,
     "it changed while it was being read; run the statement again, after REFRESH TABLE "
     "if the catalog has a cache interval"},
    {" InvalidObjectState ", ERROR_UNREADABLE_FILE, "it is archived; restore it in the store"},
    {" XMinioStorageFull QuotaExceeded ", ERROR_DISK_FULL, "the store is full"},
};

const char *object_key(const char *path) {
    return path_inside(path) + 1;
}

static HttpRequest make_request(const ObjectCall *call) {
    HttpRequest request = {
        .method = call->method,
        .headers = properties_copy(call->arena, &call->headers),
        .body = call->body,
        .cancel = call->cancel,
        .timeout_micros = call->is_cleaning_up ? CLEAN_UP_TIMEOUT_MICROS
                          : call->is_slow      ? SLOW_TIMEOUT_MICROS
                                               : TIMEOUT_MICROS,
        .attempts = call->is_cleaning_up ? 1 : ATTEMPTS,
    };
    request.url = object_sign(call, &request.headers);
    return request;
}

bool object_fail_unanswered(const ObjectCall *call, Error *error) {
    return error->code == ERROR_CONNECTION_LOST &&
           fail(error, ERROR_OBJECT_CONNECT,
                "Cannot %s '%s': the connection to %s failed: %s; check HOST and the network",
                call->verb, call->path, call->bucket->origin, error->message);
}

bool object_fail_garbled(const ObjectCall *call, const char *what, Error *error) {
    return fail(error, ERROR_OBJECT_STORE,
                "Cannot %s '%s': the answer of %s %s; check that HOST is an object store",
                call->verb, call->path, call->bucket->origin, what);
}

static Refusal refusal_of(const ObjectCall *call, const char *code) {
    const char *word = arena_printf(call->arena, " %s ", code);
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (strstr(refusals[i].codes, word)) {
            return refusals[i];
        }
    }
    int status = call->response.status;
    if (status == 401 || status == 403) {
        return (Refusal){.code = ERROR_OBJECT_PERMISSION,
                         .meaning = call->bucket->access_id
                                        ? "the store denies it to these keys; check their policy"
                                        : "the store denies it without ACCESSID and ACCESSKEY"};
    }
    return (Refusal){.code = ERROR_OBJECT_STORE,
                     .meaning = status == 429 || status == 503
                                    ? "the store is still throttling after several tries; try later"
                                    : "the store refuses the request"};
}

static bool holds_secret(const Bucket *bucket, const char *text) {
    const char *secrets[] = {bucket->access_id, bucket->access_key, bucket->token};
    for (size_t i = 0; i < COUNT_OF(secrets); i++) {
        if (secrets[i] && strstr(text, secrets[i])) {
            return true;
        }
    }
    return false;
}

/* A store may quote the request, and so the keys. */
static const char *safe_text(const ObjectCall *call, const XmlElement *answer, const char *name) {
    const char *text = xml_child_text(call->arena, answer, name);
    return text && !holds_secret(call->bucket, text) ? text : "";
}

bool object_fail_refused(const ObjectCall *call, Error *error) {
    const XmlElement *answer =
        xml_parse(call->arena, call->response.body, ERROR_OBJECT_STORE, &(Error){0});
    const char *code = safe_text(call, answer, "Code");
    const char *message = safe_text(call, answer, "Message");
    Refusal refusal = refusal_of(call, code);
    return fail(error, refusal.code, "Cannot %s '%s': %s (HTTP %d%s%.60s%s%.300s)", call->verb,
                call->path, refusal.meaning, call->response.status, *code ? " " : "", code,
                *message ? ": " : "", message);
}

bool object_ask(ObjectCall *call, Error *error) {
    HttpRequest request = make_request(call);
    return http_send(call->bucket->client, call->arena, &request, &call->response, error) ||
           object_fail_unanswered(call, error);
}

bool object_send(ObjectCall *call, Error *error) {
    return object_ask(call, error) &&
           (call->response.status / 100 == 2 || object_fail_refused(call, error));
}

/* A slow call has sent its 200 before it knows the outcome, so a failure may come in the body. */
const XmlElement *object_send_for(ObjectCall *call, const char *element, Error *error) {
    for (unsigned attempt = 1; object_send(call, error); attempt++) {
        const XmlElement *answer =
            xml_parse(call->arena, call->response.body, ERROR_OBJECT_STORE, error);
        const char *name = answer ? xml_name(answer) : "";
        if (strcmp(name, element) == 0) {
            return answer;
        }
        if (strcmp(name, "Error") != 0) {
            object_fail_garbled(call, arena_printf(call->arena, "is no %s", element), error);
            break;
        }
        const char *code = safe_text(call, answer, "Code");
        object_fail_refused(call, error);
        if (attempt == ATTEMPTS ||
            (strcmp(code, "InternalError") != 0 && strcmp(code, "SlowDown") != 0) ||
            !http_back_off(call->cancel, attempt, error)) {
            break;
        }
    }
    return NULL;
}

HttpStream *object_open(ObjectCall *call, Error *error) {
    HttpRequest request = make_request(call);
    HttpStream *stream =
        http_open(call->bucket->client, call->arena, &request, &call->response, error);
    bool ok = (stream || object_fail_unanswered(call, error)) &&
              (call->response.status / 100 == 2 || object_fail_refused(call, error));
    return ok ? stream : NULL;
}
