#include "metastore/odps/signature.h"

#include "base/buffer.h"
#include "base/digest.h"

#include <time.h>

static const char *or_empty(const Properties *properties, const char *key) {
    const char *value = properties_get(properties, key);
    return value ? value : "";
}

static const char *signature_of(Arena *arena, Slice key, const char *text) {
    return digest_base64(arena, digest_hmac(arena, DIGEST_SHA1, key, slice_of(text)));
}

static const char *text_to_sign(Arena *arena, const char *method, const char *resource,
                                const Properties *headers) {
    Buffer text = {0};
    buffer_printf(&text, "%s\n\n%s\n%s\n", method, or_empty(headers, "Content-Type"),
                  or_empty(headers, "Date"));
    for (size_t i = 0; i < headers->count; i++) {
        if (text_starts_with(headers->items[i].key, "x-odps-")) {
            buffer_printf(&text, "%s:%s\n", headers->items[i].key, headers->items[i].value);
        }
    }
    buffer_append_text(&text, resource);
    return buffer_finish(&text, arena);
}

void odps_sign(Arena *arena, const Properties *catalog, const char *region, const char *method,
               const char *resource, Properties *headers) {
    struct tm now;
    gmtime_r(&(time_t){time(NULL)}, &now);
    char date[sizeof "Thu, 01 Jan 1970 00:00:00 GMT"];
    char day[sizeof "19700101"];
    (void)strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", &now);
    (void)strftime(day, sizeof day, "%Y%m%d", &now);
    properties_set(arena, headers, "Date", arena_text(arena, date));

    const char *id = or_empty(catalog, "ACCESSID");
    const char *secret = or_empty(catalog, "ACCESSKEY");
    const char *scope = id;
    Slice key = slice_of(region ? arena_printf(arena, "aliyun_v4%s", secret) : secret);
    const char *const steps[] = {day, region, "odps", "aliyun_v4_request"};
    for (size_t i = 0; region && i < COUNT_OF(steps); i++) {
        key = digest_hmac(arena, DIGEST_SHA256, key, slice_of(steps[i]));
        scope = arena_printf(arena, "%s/%s", scope, steps[i]);
    }
    const char *authorization =
        arena_printf(arena, "ODPS %s:%s", scope,
                     signature_of(arena, key, text_to_sign(arena, method, resource, headers)));
    properties_set(arena, headers, "Authorization", authorization);

    if (properties_get(catalog, "STSTOKEN")) {
        properties_set(arena, headers, "authorization-sts-token", or_empty(catalog, "STSTOKEN"));
    }
    if (name_equals(or_empty(catalog, "ACCESSTYPE"), "app")) {
        properties_set(
            arena, headers, "application-authentication",
            arena_printf(arena,
                         "account_provider:aliyun,signature_method:hmac-sha1,access_id:%s,"
                         "signature:%s",
                         id, signature_of(arena, slice_of(secret), authorization)));
    }
}
