/* Converts the character set that serialization.encoding names. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Charset Charset;

/* For one thread. Refuses one that is unknown, or in which ASCII's bytes mean something else:
 * lines are found before they are decoded, as in Hive. */
Charset *charset_open(Arena *arena, const char *name, Error *error);
/* Appends UTF-8, with U+FFFD for each byte that is not of the character set. */
void charset_decode(Charset *charset, Slice input, Buffer *output);

/* From UTF-8 to a character set that charset_open takes. Fails on a character that it lacks. */
MUST_USE bool charset_encode(const char *name, Slice text, Buffer *output, Error *error);
