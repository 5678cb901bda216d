/* Jansson's values, tied to arenas. */
#pragma once

#include "base/arena.h"

#include <jansson.h>

/* The arena takes over the reference. Returns the value, which may be NULL. */
json_t *json_own(Arena *arena, json_t *value);
/* A member that is a string; else NULL. The object may be NULL, or no object. */
const char *json_text_at(const json_t *object, const char *key);
/* Compact, and followed by a NUL. */
Slice json_to_slice(Arena *arena, const json_t *value);
