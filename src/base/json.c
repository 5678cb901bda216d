#include "base/json.h"

#include <stdlib.h>

static void release(void *value) {
    json_decref(value);
}

json_t *json_own(Arena *arena, json_t *value) {
    arena_defer(arena, release, value);
    return value;
}

const char *json_text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

Slice json_to_slice(Arena *arena, const json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    Slice copy = arena_slice(arena, slice_of(text ? text : "null"));
    free(text);
    return copy;
}
