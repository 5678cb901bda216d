#include "base/properties.h"

#include <string.h>

static Property *find(const Properties *properties, const char *key) {
    for (size_t i = 0; i < properties->count; i++) {
        if (strcmp(properties->items[i].key, key) == 0) {
            return &properties->items[i];
        }
    }
    return NULL;
}

const char *properties_get(const Properties *properties, const char *key) {
    const Property *property = find(properties, key);
    return property ? property->value : NULL;
}

void properties_set(Arena *arena, Properties *properties, const char *key, const char *value) {
    Property *property = find(properties, key);
    if (property) {
        property->value = value;
    } else {
        vector_push(arena, properties, (Property){.key = key, .value = value});
    }
}

void properties_remove(Properties *properties, const char *key) {
    Property *property = find(properties, key);
    if (property) {
        properties->count--;
        size_t following = properties->count - (size_t)(property - properties->items);
        memmove(property, property + 1, following * sizeof *property);
    }
}

Properties properties_copy(Arena *arena, const Properties *properties) {
    Properties copy = {0};
    for (size_t i = 0; i < properties->count; i++) {
        Property property = {.key = arena_text(arena, properties->items[i].key),
                             .value = arena_text(arena, properties->items[i].value)};
        vector_push(arena, &copy, property);
    }
    return copy;
}
