/* Strings as runs of characters. In a VALUE_BYTES each byte is one. */
#pragma once

#include "algebra/value.h"

size_t character_count(Value string);
/* The offset that lies `count` characters after the offset `from`, or the string's length. */
size_t character_skip(Value string, size_t from, uint64_t count);
/* The bytes from one offset to another. */
Value string_part(Value string, size_t from, size_t to);
/* The offset of the first `needle` at or after `from`; SIZE_MAX if there is none. */
size_t string_find(Slice string, Slice needle, size_t from);

/* Takes the first character off valid UTF-8 that is not empty. */
int32_t character_take(Slice *text);
void character_append(Buffer *buffer, int32_t character);
/* Appends valid UTF-8 with each character replaced by its image, such as u_toupper's. */
void append_mapped(Buffer *buffer, Slice text, int32_t (*image)(int32_t character));
/* The character without case or accent: what a _ci collation compares. */
int32_t character_fold(int32_t character);

/* Appends the bytes that hexadecimal digits stand for. False if there is anything else. */
MUST_USE bool append_unhexed(Buffer *buffer, Slice digits);
void append_base64(Buffer *buffer, Slice bytes);
