/* AWS's Signature Version 4. Bodies are unsigned, as OSS requires; a signed Content-MD5 guards
 * them instead. */
#include "base/digest.h"
#include "storage/object/bucket.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ALGORITHM "AWS4-HMAC-SHA256"
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Property *)a)->key, ((const Property *)b)->key);
}

static void sort_by_key(Properties *properties) {
    if (properties->count > 1) {
        qsort(properties->items, properties->count, sizeof(Property), compare_keys);
    }
}

static const char *canonical_query(Arena *arena, const Properties *query) {
    Properties sorted = properties_copy(arena, query);
    sort_by_key(&sorted);
    Buffer text = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        buffer_printf(&text, "%s%s=%s", i > 0 ? "&" : "", sorted.items[i].key,
                      http_escape(arena, sorted.items[i].value, ""));
    }
    return buffer_finish(&text, arena);
}

static Slice signing_key(Arena *arena, const char *secret, const char *scope) {
    Slice key = slice_of(arena_printf(arena, "AWS4%s", secret));
    Slice rest = slice_of(scope);
    Slice part;
    while (slice_split(&rest, '/', &part)) {
        key = digest_hmac(arena, DIGEST_SHA256, key, part);
    }
    return key;
}

static void authorise(const ObjectCall *call, const char *path, const char *query,
                      Properties *headers) {
    const Bucket *bucket = call->bucket;
    Arena *arena = call->arena;
    char moment[sizeof "20000101T000000Z"];
    time_t now = time(NULL);
    (void)strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    properties_set(arena, headers, "host", bucket->host);
    properties_set(arena, headers, "x-amz-content-sha256", UNSIGNED_PAYLOAD);
    properties_set(arena, headers, "x-amz-date", arena_text(arena, moment));
    if (bucket->token) {
        properties_set(arena, headers, "x-amz-security-token", bucket->token);
    }
    sort_by_key(headers);
    Buffer *lines = buffer_create(arena);
    Buffer *names = buffer_create(arena);
    for (size_t i = 0; i < headers->count; i++) {
        buffer_printf(lines, "%s:%s\n", headers->items[i].key, headers->items[i].value);
        buffer_printf(names, "%s%s", i > 0 ? ";" : "", headers->items[i].key);
    }
    const char *request = arena_printf(arena, "%s\n%s\n%s\n%s\n%s\n" UNSIGNED_PAYLOAD, call->method,
                                       path, query, buffer_text(lines), buffer_text(names));
    const char *scope = arena_printf(arena, "%.8s/%s/s3/aws4_request", moment, bucket->region);
    const char *signed_text =
        arena_printf(arena, ALGORITHM "\n%s\n%s\n%s", moment, scope,
                     digest_hex(arena, digest_hash(arena, DIGEST_SHA256, slice_of(request))));
    Slice signature = digest_hmac(
        arena, DIGEST_SHA256, signing_key(arena, bucket->access_key, scope), slice_of(signed_text));
    properties_set(
        arena, headers, "Authorization",
        arena_printf(arena, ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                     bucket->access_id, scope, buffer_text(names), digest_hex(arena, signature)));
}

const char *object_sign(const ObjectCall *call, Properties *headers) {
    const Bucket *bucket = call->bucket;
    Arena *arena = call->arena;
    const char *key = call->key ? call->key : object_key(call->path);
    const char *path = *key || !*bucket->prefix ? arena_printf(arena, "%s/%s", bucket->prefix,
                                                               http_escape(arena, key, "/"))
                                                : bucket->prefix;
    const char *query = canonical_query(arena, &call->query);
    if (call->body.length > 0) {
        properties_set(arena, headers, "content-md5",
                       digest_base64(arena, digest_hash(arena, DIGEST_MD5, call->body)));
    }
    if (bucket->access_id) {
        authorise(call, path, query, headers);
    }
    return arena_printf(arena, "%s%s%s%s", bucket->origin, path, *query ? "?" : "", query);
}
