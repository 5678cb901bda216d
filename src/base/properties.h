/* Keys with text values, in the order given. */
#pragma once

#include "base/arena.h"

typedef struct Property {
    const char *key;
    const char *value;
} Property;
typedef VECTOR(Property) Properties;

/* Keys compare exactly, as the metastore's do. NULL if absent. */
const char *properties_get(const Properties *properties, const char *key);
/* Adds or replaces; copies neither text. */
void properties_set(Arena *arena, Properties *properties, const char *key, const char *value);
void properties_remove(Properties *properties, const char *key);
/* A deep copy. */
Properties properties_copy(Arena *arena, const Properties *properties);
