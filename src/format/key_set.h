/* The keys of an equality delete file. Any number of files and threads may share a set. */
#pragma once

#include "format/reader.h"

/* Reads nothing: the first scan that needs the keys loads them, once, and they are freed with the
 * arena. The file is MATCH_BY_ID. `key` has the key's top-level columns, each struct cut down to
 * the fields that lead to key fields; the table need not have them any more. NULL equals NULL.
 * The structs are copied, but what they point to must outlive the arena. */
KeySet *key_set_create(Arena *arena, const FormatContext *context, const DataFile *file,
                       Fields key);

Fields key_set_key(const KeySet *set);
/* The same fields, by id, with the same types. */
bool key_equals(const Fields *a, const Fields *b);
MUST_USE bool key_set_load(KeySet *set, Error *error);

/* These take loaded sets of one key, at least one. */
KeySet *key_sets_merge(Arena *arena, const KeySets *sets);
/* Removes from the `count` rows in `selection` those whose key is in a set, and returns how many
 * are left. There is a vector for each of the key's columns. */
size_t key_sets_reject(const KeySets *sets, const duckdb_vector *vectors, uint32_t *selection,
                       size_t count);
