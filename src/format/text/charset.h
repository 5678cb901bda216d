/* Decodes the character set that serialization.encoding names. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Charset Charset;

/* For one thread. Refuses one that is unknown, or in which ASCII's bytes mean something else:
 * lines are found before they are decoded, as in Hive. */
Charset *charset_open(Arena *arena, const char *name, Error *error);
/* Appends UTF-8, with U+FFFD for each byte that is not of the character set. */
void charset_decode(Charset *charset, Slice input, Buffer *output);
