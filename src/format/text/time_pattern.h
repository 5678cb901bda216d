/* The Java date patterns of timestamp.formats. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct TimePatterns TimePatterns;

/* From a list with commas between. Refuses a pattern with a letter that Tarn does not support. */
const TimePatterns *time_patterns_compile(Arena *arena, const char *list, Error *error);
/* The wall-clock time by the first pattern that fits the whole text. */
MUST_USE bool time_patterns_parse(const TimePatterns *patterns, Slice text, int64_t *micros);
