#include "plan/typing/json_text.h"

#include "base/memory.h"
#include "plan/typing/characters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void json_append_string(Buffer *json, Slice text) {
    static const char special[] = "\"\\\b\f\n\r\t";
    static const char escapes[] = "\"\\bfnrt";
    buffer_append_byte(json, '"');
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        const char *found = byte ? strchr(special, byte) : NULL;
        if (found) {
            buffer_printf(json, "\\%c", escapes[found - special]);
        } else if (byte < ' ') {
            buffer_printf(json, "\\u%04x", byte);
        } else {
            buffer_append_byte(json, byte);
        }
    }
    buffer_append_byte(json, '"');
}

void json_append_value(Buffer *json, Value value, const TimeZone *zone) {
    bool is_real = value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE;
    bool quoted = value.kind >= VALUE_DATE || (is_real && !isfinite(value.real));
    size_t start = json->length;
    if (value.kind == VALUE_NULL || value.kind == VALUE_BOOLEAN) {
        const char *truth = value.integer ? "true" : "false";
        buffer_append_text(json, value.kind == VALUE_NULL ? "null" : truth);
    } else if (value.kind == VALUE_TEXT) {
        json_append_string(json, value.bytes);
    } else {
        buffer_append(json, "\"", quoted);
        if (value.kind == VALUE_BYTES) {
            append_base64(json, value.bytes);
        } else {
            value_append_text(json, value, zone);
        }
        bool looks_whole = is_real && !quoted && !strpbrk(buffer_text(json) + start, ".e");
        buffer_append_text(json, looks_whole ? ".0" : "");
        buffer_append(json, "\"", quoted);
    }
}

static int compare_keys(const void *a, const void *b) {
    const Slice *left = a;
    const Slice *right = b;
    int by_length = (left->length > right->length) - (left->length < right->length);
    return by_length != 0 ? by_length : slice_compare(*left, *right);
}

Slice *json_ordered_keys(json_t *object) {
    Slice *keys = memory_allocate((json_object_size(object) + 1) * sizeof *keys);
    size_t count = 0;
    for (void *next = json_object_iter(object); next; next = json_object_iter_next(object, next)) {
        keys[count++] = (Slice){json_object_iter_key(next), json_object_iter_key_len(next)};
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    return keys;
}

static void append_object(Buffer *json, json_t *object) {
    Slice *keys = json_ordered_keys(object);
    buffer_append_byte(json, '{');
    for (size_t i = 0; i < json_object_size(object); i++) {
        buffer_append_text(json, i > 0 ? ", " : "");
        json_append_string(json, keys[i]);
        buffer_append_text(json, ": ");
        json_append_document(json, json_object_getn(object, keys[i].data, keys[i].length));
    }
    buffer_append_byte(json, '}');
    free(keys);
}

void json_append_document(Buffer *json, json_t *document) {
    switch (json_typeof(document)) {
    case JSON_OBJECT:
        append_object(json, document);
        break;
    case JSON_ARRAY:
        buffer_append_byte(json, '[');
        for (size_t i = 0; i < json_array_size(document); i++) {
            buffer_append_text(json, i > 0 ? ", " : "");
            json_append_document(json, json_array_get(document, i));
        }
        buffer_append_byte(json, ']');
        break;
    case JSON_STRING:
        json_append_string(json,
                           (Slice){json_string_value(document), json_string_length(document)});
        break;
    case JSON_INTEGER:
        json_append_value(json, value_integer(json_integer_value(document)), NULL);
        break;
    case JSON_REAL:
        json_append_value(json, value_double(json_real_value(document)), NULL);
        break;
    default:
        json_append_value(
            json, json_is_null(document) ? (Value){0} : value_boolean(json_is_true(document)),
            NULL);
    }
}
