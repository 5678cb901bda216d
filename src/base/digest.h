/* Hashes, HMACs and their text forms, for signing requests. Results live in the arena. */
#pragma once

#include "base/arena.h"

typedef enum DigestKind {
    DIGEST_MD5,
    DIGEST_SHA1,
    DIGEST_SHA256,
} DigestKind;

Slice digest_hash(Arena *arena, DigestKind kind, Slice bytes);
Slice digest_hmac(Arena *arena, DigestKind kind, Slice key, Slice bytes);

/* In lower case. */
const char *digest_hex(Arena *arena, Slice bytes);
/* The standard alphabet, padded, on one line. */
const char *digest_base64(Arena *arena, Slice bytes);
