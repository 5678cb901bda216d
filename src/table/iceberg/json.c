#include "table/iceberg/json.h"

static bool fail_member(const char *key, const char *expected, Error *error) {
    return fail(error, ERROR_UNREADABLE_FILE, "\"%s\" is missing or is not %s", key, expected);
}

const json_t *iceberg_json_member(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

int64_t iceberg_json_long_or(const json_t *object, const char *key, int64_t otherwise) {
    const json_t *member = json_object_get(object, key);
    return json_is_integer(member) ? json_integer_value(member) : otherwise;
}

bool iceberg_json_long(const json_t *object, const char *key, int64_t *value, Error *error) {
    const json_t *member = json_object_get(object, key);
    *value = json_integer_value(member);
    return json_is_integer(member) || fail_member(key, "an integer", error);
}

bool iceberg_json_int(const json_t *object, const char *key, int32_t *value, Error *error) {
    int64_t wide = iceberg_json_long_or(object, key, INT64_MAX);
    *value = (int32_t)wide;
    return *value == wide || fail_member(key, "a 32-bit integer", error);
}

bool iceberg_json_text(const json_t *object, const char *key, const char **value, Error *error) {
    *value = json_string_value(json_object_get(object, key));
    return *value || fail_member(key, "a string", error);
}

bool iceberg_json_array(const json_t *object, const char *key, const json_t **value, Error *error) {
    *value = json_object_get(object, key);
    return json_is_array(*value) || fail_member(key, "an array", error);
}
