/* From a location's URL and CREDENTIAL to the address of its bucket. */
#include "storage/object/bucket.h"

#include <string.h>

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define DEFAULT_REGION "us-east-1"

static bool consists_of(const char *text, const char *characters) {
    return text[strspn(text, characters)] == '\0';
}

/* Of hosts such as s3.eu-west-1.amazonaws.com and oss-cn-hangzhou-internal.aliyuncs.com. */
static const char *region_in(Arena *arena, const char *host) {
    const char *service = strstr(host, ".aliyuncs.com") ? strstr(host, "oss-") : NULL;
    const char *domain = strstr(host, ".amazonaws.com");
    if (service) {
        const char *start = service + strlen("oss-");
        const char *internal = strstr(start, "-internal.");
        size_t length = internal ? (size_t)(internal - start) : strcspn(start, ".");
        return arena_slice_text(arena, (Slice){start, length});
    }
    if (!domain) {
        return DEFAULT_REGION;
    }
    const char *labels = arena_slice_text(arena, (Slice){host, (size_t)(domain - host)});
    const char *last = strrchr(labels, '.') ? strrchr(labels, '.') + 1 : labels;
    last += text_starts_with(last, "s3-") ? strlen("s3-") : 0;
    return strchr(last, '-') ? last : DEFAULT_REGION;
}

static const char *default_host(Arena *arena, const Bucket *bucket, Error *error) {
    const char *region = bucket->region;
    if (bucket->is_oss && !region) {
        error_set(error, ERROR_BAD_ARGUMENT,
                  "OSS needs a LOCATION whose CREDENTIAL has a HOST, such as "
                  "s3.oss-cn-hangzhou.aliyuncs.com, or an S3_REGION");
        return NULL;
    }
    if (bucket->is_oss) {
        return arena_printf(arena, "s3.oss-%s.aliyuncs.com", region);
    }
    return region ? arena_printf(arena, "s3.%s.amazonaws.com%s", region,
                                 text_starts_with(region, "cn-") ? ".cn" : "")
                  : "s3.amazonaws.com";
}

/* Whether "<bucket>.<host>" can be a name at all, and one that a wildcard certificate covers. */
static bool suits_virtual_addressing(const Bucket *bucket, const HttpUrl *endpoint) {
    return strchr(endpoint->host, '.') && !consists_of(endpoint->host, DIGITS ".") &&
           endpoint->host[0] != '[' && consists_of(bucket->name, LOWER_CASE DIGITS "-");
}

static bool set_address(Arena *arena, Bucket *bucket, const char *host, const char *addressing,
                        Error *error) {
    HttpUrl endpoint;
    if (!http_parse_url(arena, host, &endpoint) || *endpoint.path) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect HOST: give host, host:port or http[s]://host:port, with no path");
    }
    if (addressing && !name_equals(addressing, "virtual") && !name_equals(addressing, "path")) {
        return fail(error, ERROR_BAD_ARGUMENT, "Incorrect ADDRESSING '%s': give virtual or path",
                    addressing);
    }
    bool is_virtual = addressing ? name_equals(addressing, "virtual")
                                 : suits_virtual_addressing(bucket, &endpoint);
    bucket->host = is_virtual ? arena_printf(arena, "%s.%s", bucket->name, endpoint.authority)
                              : endpoint.authority;
    bucket->origin = arena_printf(arena, "%s://%s", endpoint.scheme, bucket->host);
    bucket->prefix = is_virtual ? "" : arena_printf(arena, "/%s", bucket->name);
    bucket->region = bucket->region ? bucket->region : region_in(arena, endpoint.host);
    return true;
}

/* A key that was pasted with a space or a line break would only ever be called wrong. */
static bool check_printable(const char *key, const char *value, Error *error) {
    for (const char *at = value; at && *at; at++) {
        if (*at <= ' ' || *at > '~') {
            return fail(error, ERROR_BAD_ARGUMENT,
                        "Incorrect %s: it has a space, a line break or a character outside ASCII",
                        key);
        }
    }
    return true;
}

static bool check_keys(const Bucket *bucket, Error *error) {
    if (!bucket->access_id != !bucket->access_key || (bucket->token && !bucket->access_id)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "%s is missing: give ACCESSID and ACCESSKEY together, or no secret at all for "
                    "anonymous access",
                    bucket->access_id ? "ACCESSKEY" : "ACCESSID");
    }
    if (bucket->region && !consists_of(bucket->region, LOWER_CASE DIGITS "-_")) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect S3_REGION '%s': give a name such as eu-west-1", bucket->region);
    }
    return check_printable("ACCESSID", bucket->access_id, error) &&
           check_printable("ACCESSKEY", bucket->access_key, error) &&
           check_printable("STSTOKEN", bucket->token, error);
}

bool bucket_configure(Arena *arena, const BackendSetup *setup, Bucket *bucket, Error *error) {
    const Properties *credential = &setup->credential;
    char *name = arena_text(arena, setup->authority);
    *bucket = (Bucket){
        .name = name,
        .is_oss = strcmp(setup->scheme, "oss") == 0,
        .region = properties_get(credential, "S3_REGION"),
        .access_id = properties_get(credential, "ACCESSID"),
        .access_key = properties_get(credential, "ACCESSKEY"),
        .token = properties_get(credential, "STSTOKEN"),
    };
    if (!*name || !consists_of(name, LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._") ||
        name[0] == '.') {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect bucket: write %s://bucket/path, with keys and HOST in a LOCATION's "
                    "CREDENTIAL",
                    setup->scheme);
    }
    /* Hadoop's connectors write oss://bucket.endpoint/path. A path never chooses the host. */
    if (bucket->is_oss) {
        name[strcspn(name, ".")] = '\0';
    }
    if (!check_keys(bucket, error)) {
        return false;
    }
    const char *host = properties_get(credential, "HOST");
    host = host ? host : default_host(arena, bucket, error);
    return host &&
           set_address(arena, bucket, host, properties_get(credential, "ADDRESSING"), error);
}
