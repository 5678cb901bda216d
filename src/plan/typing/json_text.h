/* JSON text as MySQL writes it: a space after each comma and colon, and short keys first. */
#pragma once

#include "algebra/value.h"

#include <jansson.h>

/* The text is valid UTF-8. */
void json_append_string(Buffer *json, Slice text);
/* Times become strings, and bytes strings of Base64. Only a TIMESTAMP uses the zone. */
void json_append_value(Buffer *json, Value value, const TimeZone *zone);
void json_append_document(Buffer *json, json_t *document);

/* An object's keys, in order. The caller frees the array; the keys are the object's. */
Slice *json_ordered_keys(json_t *object);
