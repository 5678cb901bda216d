#include "base/digest.h"

#include "base/log.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdlib.h>

static const EVP_MD *algorithm_of(DigestKind kind) {
    return kind == DIGEST_MD5 ? EVP_md5() : kind == DIGEST_SHA1 ? EVP_sha1() : EVP_sha256();
}

/* OpenSSL fails here only when it has no memory. */
static void require(bool ok) {
    if (!ok) {
        log_event(LOG_ERROR, "OpenSSL cannot compute a hash");
        abort();
    }
}

Slice digest_hash(Arena *arena, DigestKind kind, Slice bytes) {
    unsigned char *sum = arena_array(arena, unsigned char, EVP_MAX_MD_SIZE);
    unsigned size = 0;
    require(EVP_Digest(bytes.data, bytes.length, sum, &size, algorithm_of(kind), NULL) == 1);
    return (Slice){(const char *)sum, size};
}

Slice digest_hmac(Arena *arena, DigestKind kind, Slice key, Slice bytes) {
    unsigned char *sum = arena_array(arena, unsigned char, EVP_MAX_MD_SIZE);
    unsigned size = 0;
    require(HMAC(algorithm_of(kind), key.data ? key.data : "", (int)key.length,
                 (const unsigned char *)bytes.data, bytes.length, sum, &size) != NULL);
    return (Slice){(const char *)sum, size};
}

const char *digest_hex(Arena *arena, Slice bytes) {
    static const char digits[] = "0123456789abcdef";
    char *text = arena_array(arena, char, bytes.length * 2 + 1);
    for (size_t i = 0; i < bytes.length; i++) {
        text[2 * i] = digits[(uint8_t)bytes.data[i] >> 4];
        text[2 * i + 1] = digits[(uint8_t)bytes.data[i] & 15];
    }
    return text;
}

const char *digest_base64(Arena *arena, Slice bytes) {
    unsigned char *text = arena_array(arena, unsigned char, (bytes.length + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, (const unsigned char *)bytes.data, (int)bytes.length);
    return (const char *)text;
}
