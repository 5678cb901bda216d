/* Views of bytes, and comparisons of text and names. */
#pragma once

#include "base/common.h"

/* A view: it owns nothing, may hold NULs and need not end in one. */
typedef struct Slice {
    const char *data;
    size_t length;
} Slice;

/* printf("%.*s", SLICE_FORMAT(slice)) */
#define SLICE_FORMAT(slice) (int)MINIMUM((slice).length, INT32_MAX), (slice).data

Slice slice_of(const char *text);
bool slice_equals(Slice a, Slice b);
bool slice_is(Slice slice, const char *text);
/* Ignores ASCII case: for keywords. */
bool slice_is_word(Slice slice, const char *word);
/* By unsigned bytes, as utf8mb4_0900_bin orders text. */
int slice_compare(Slice a, Slice b);
/* Without ASCII white space at either end. */
Slice slice_trim(Slice slice);
/* Takes the piece before the next separator off `rest`. False once all pieces are taken. */
bool slice_split(Slice *rest, char separator, Slice *piece);
/* The whole slice must be digits, with an optional sign, and fit. */
MUST_USE bool slice_to_integer(Slice slice, int64_t *value);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* For qsort on an array of `const char *`. */
int text_pointer_compare(const void *a, const void *b);

/* Names of catalogs, databases, tables and columns compare without case, in any script. */
int name_compare(const char *a, const char *b);
bool name_equals(const char *a, const char *b);
uint64_t name_hash(const char *name);
/* SHOW's LIKE: % and _ with a backslash as escape, without case. */
bool name_like(const char *name, const char *pattern);

/* The length of the longest prefix that is well-formed UTF-8. */
size_t utf8_valid_length(Slice text);
bool utf8_is_valid(Slice text);
size_t utf8_character_count(Slice text);
