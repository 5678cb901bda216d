/* Members of the JSON objects in table metadata. A required one that is absent or of another type
 * fails with ERROR_UNREADABLE_FILE; the caller says whose JSON it is. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* NULL if absent or null. */
const json_t *iceberg_json_member(const json_t *object, const char *key);
int64_t iceberg_json_long_or(const json_t *object, const char *key, int64_t otherwise);

MUST_USE bool iceberg_json_long(const json_t *object, const char *key, int64_t *value,
                                Error *error);
MUST_USE bool iceberg_json_int(const json_t *object, const char *key, int32_t *value, Error *error);
MUST_USE bool iceberg_json_text(const json_t *object, const char *key, const char **value,
                                Error *error);
MUST_USE bool iceberg_json_array(const json_t *object, const char *key, const json_t **value,
                                 Error *error);
