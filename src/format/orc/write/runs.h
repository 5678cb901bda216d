/* Encodes ORC's runs. Each call ends its last run, so that a reader can seek to the next. */
#pragma once

#include "base/buffer.h"

void orc_encode_bytes(const uint8_t *values, size_t count, Buffer *output);
/* In version 2 of the encoding. */
void orc_encode_integers(const int64_t *values, size_t count, bool is_signed, Buffer *output);
