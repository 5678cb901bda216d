/* The keys of an equality delete file. Any number of files and threads may share a set. */
#pragma once

#include "format/reader.h"

/* Reads nothing: the first scan that needs the keys loads them, once, and they are freed with the
 * arena. The file is MATCH_BY_ID. `key` has the key's top-level columns, each struct cut down to
 * the fields that lead to key fields; the table need not have them any more. NULL equals NULL.
 * The structs are copied, but what they point to must outlive the arena. */
KeySet *key_set_create(Arena *arena, const FormatContext *context, const DataFile *file,
                       Fields key);
