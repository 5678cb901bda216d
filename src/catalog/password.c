#include "catalog/password.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <stdlib.h>

static Slice hash(Arena *arena, PasswordMethod method, Slice first, Slice second) {
    Buffer *input = buffer_create(arena);
    buffer_append_slice(input, first);
    buffer_append_slice(input, second);
    unsigned char *digest = arena_array(arena, unsigned char, EVP_MAX_MD_SIZE);
    unsigned size = 0;
    const EVP_MD *algorithm = method == PASSWORD_SHA2 ? EVP_sha256() : EVP_sha1();
    if (!EVP_Digest(input->data, input->length, digest, &size, algorithm, NULL)) {
        abort(); /* only for want of memory; an empty verifier would mean no password */
    }
    return (Slice){(const char *)digest, size};
}

static Slice hash_once(Arena *arena, PasswordMethod method, Slice input) {
    return hash(arena, method, input, (Slice){0});
}

const char *password_verifier(Arena *arena, PasswordMethod method, Slice password) {
    Buffer text = {0};
    if (password.length > 0) {
        buffer_append_hex(&text, hash_once(arena, method, hash_once(arena, method, password)));
    }
    return buffer_finish(&text, arena);
}

/* The response is the password's hash, masked by a hash of the challenge and the verifier. */
static bool response_proves(Arena *arena, const Login *login, Slice verifier) {
    Slice mask = login->method == PASSWORD_SHA2
                     ? hash(arena, login->method, verifier, login->challenge)
                     : hash(arena, login->method, login->challenge, verifier);
    if (login->response.length != mask.length || verifier.length != mask.length) {
        return false;
    }
    char *unmasked = arena_array(arena, char, mask.length);
    for (size_t i = 0; i < mask.length; i++) {
        unmasked[i] = (char)(login->response.data[i] ^ mask.data[i]);
    }
    Slice proof = hash_once(arena, login->method, (Slice){unmasked, mask.length});
    return CRYPTO_memcmp(proof.data, verifier.data, verifier.length) == 0;
}

bool password_matches(const Login *login, const char *verifier) {
    if (!verifier[0]) {
        return login->response.length == 0;
    }
    unsigned char bytes[EVP_MAX_MD_SIZE];
    size_t size = 0;
    Arena *arena = arena_create();
    bool matches = OPENSSL_hexstr2buf_ex(bytes, sizeof bytes, &size, verifier, '\0') &&
                   response_proves(arena, login, (Slice){(const char *)bytes, size});
    arena_destroy(arena);
    return matches;
}
