/* SASL's DIGEST-MD5 mechanism (RFC 2831), with the cipher 3des, which every Java server offers.
 * Cyrus SASL's would look up this machine's name for each connection, with no time limit. */
#include "base/digest.h"
#include "base/random.h"
#include "net/sasl.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <string.h>

enum {
    HASH_SIZE = 16,
    MAC_SIZE = 10,
    TRAILER_SIZE = 6, /* the message type, which is 1, and the sequence number */
    BLOCK_SIZE = 8,
};

typedef struct Direction {
    Slice signing_key;
    EVP_CIPHER_CTX *cipher; /* for privacy; it chains from one message to the next */
    uint32_t sequence;
} Direction;

typedef struct Digest {
    Sasl sasl;
    Arena *arena;
    const char *user;
    const char *password;
    const char *uri;
    const char *expected_proof; /* once the challenge is answered */
    Direction out;
    Direction in;
} Digest;

static const char *const QUALITIES[] = {
    [SASL_AUTHENTICATION] = "auth", [SASL_INTEGRITY] = "auth-int", [SASL_PRIVACY] = "auth-conf"};

static Slice md5(Arena *arena, Slice first, const char *then) {
    Buffer *input = buffer_create(arena);
    buffer_append_slice(input, first);
    buffer_append_text(input, then);
    return digest_hash(arena, DIGEST_MD5, buffer_slice(input));
}

/* The value of `key` in a list such as `realm="0",qop="auth,auth-int",charset=utf-8`, or "". */
static const char *directive(Arena *arena, Slice list, const char *key) {
    bool quoted = false;
    for (size_t start = 0, end = 0; end <= list.length; end++) {
        if (end < list.length && (quoted || list.data[end] != ',')) {
            quoted = quoted != (list.data[end] == '"');
            continue;
        }
        Slice value = {list.data + start, end - start};
        Slice name;
        if (slice_split(&value, '=', &name) && value.data && slice_is_word(slice_trim(name), key)) {
            bool in_quotes = value.length >= 2 && value.data[0] == '"';
            return arena_slice_text(arena,
                                    in_quotes ? (Slice){value.data + 1, value.length - 2} : value);
        }
        start = end + 1;
    }
    return "";
}

static bool lists(const char *list, const char *wanted) {
    Slice rest = slice_of(list);
    for (Slice item; slice_split(&rest, ',', &item);) {
        if (slice_is(slice_trim(item), wanted)) {
            return true;
        }
    }
    return false;
}

static void free_cipher(void *cipher) {
    EVP_CIPHER_CTX_free(cipher);
}

static bool derive_keys(Digest *digest, Slice session, Direction *direction, const char *way) {
    Arena *arena = digest->arena;
    direction->signing_key =
        md5(arena, session,
            arena_printf(arena, "Digest session key to %s signing key magic constant", way));
    if (digest->sasl.protection != SASL_PRIVACY) {
        return true;
    }
    const uint8_t *sealing =
        (const uint8_t *)md5(
            arena, session,
            arena_printf(arena, "Digest H(A1) to %s sealing key magic constant", way))
            .data;
    /* DES takes seven bits from each byte of its key. */
    uint8_t key[2 * BLOCK_SIZE];
    for (size_t i = 0; i < sizeof key; i++) {
        size_t bit = i * 7;
        key[i] = (uint8_t)((sealing[bit / 8] << 8 | sealing[bit / 8 + 1]) >> (8 - bit % 8));
    }
    direction->cipher = EVP_CIPHER_CTX_new();
    arena_defer(arena, free_cipher, direction->cipher);
    return EVP_CipherInit_ex(direction->cipher, EVP_des_ede_cbc(), NULL, key, sealing + BLOCK_SIZE,
                             direction == &digest->out) &&
           EVP_CIPHER_CTX_set_padding(direction->cipher, 0);
}

static const char *proof(Digest *digest, Slice session, const char *nonces, const char *method) {
    Arena *arena = digest->arena;
    bool wraps = digest->sasl.protection != SASL_AUTHENTICATION;
    Slice request = md5(arena, slice_of(arena_printf(arena, "%s:%s", method, digest->uri)),
                        wraps ? ":00000000000000000000000000000000" : "");
    const char *rest = arena_printf(arena, ":%s:%s:%s", nonces, QUALITIES[digest->sasl.protection],
                                    digest_hex(arena, request));
    return digest_hex(arena, md5(arena, slice_of(digest_hex(arena, session)), rest));
}

static unsigned offered_levels(Arena *arena, Slice challenge) {
    const char *qualities = directive(arena, challenge, "qop");
    unsigned offered = *qualities ? 0 : SASL_AUTHENTICATION;
    for (unsigned level = SASL_AUTHENTICATION; level <= SASL_PRIVACY; level <<= 1) {
        offered |= lists(qualities, QUALITIES[level]) ? level : 0;
    }
    return offered;
}

static bool answer_challenge(Digest *digest, Slice challenge, Buffer *response, Error *error) {
    Arena *arena = digest->arena;
    if (!sasl_choose_protection(&digest->sasl, offered_levels(arena, challenge), error)) {
        return false;
    }
    bool privacy = digest->sasl.protection == SASL_PRIVACY;
    const char *realm = directive(arena, challenge, "realm");
    const char *nonce = directive(arena, challenge, "nonce");
    char random[HASH_SIZE];
    random_bytes(random, sizeof random);
    const char *own_nonce = digest_hex(arena, (Slice){random, sizeof random});
    Slice secret =
        md5(arena, slice_of(arena_printf(arena, "%s:%s:", digest->user, realm)), digest->password);
    Slice session = md5(arena, secret, arena_printf(arena, ":%s:%s", nonce, own_nonce));
    if ((privacy && !lists(directive(arena, challenge, "cipher"), "3des")) ||
        !derive_keys(digest, session, &digest->out, "client-to-server") ||
        !derive_keys(digest, session, &digest->in, "server-to-client")) {
        return fail(error, ERROR_LOGIN_DENIED, "privacy needs the cipher 3des on both sides");
    }
    const char *nonces = arena_printf(arena, "%s:00000001:%s", nonce, own_nonce);
    digest->expected_proof = proof(digest, session, nonces, "");
    buffer_printf(response,
                  "charset=utf-8,username=\"%s\",realm=\"%s\",nonce=\"%s\",nc=00000001,"
                  "cnonce=\"%s\",digest-uri=\"%s\",maxbuf=65536,response=%s,qop=%s%s",
                  digest->user, realm, nonce, own_nonce, digest->uri,
                  proof(digest, session, nonces, "AUTHENTICATE"),
                  QUALITIES[digest->sasl.protection], privacy ? ",cipher=\"3des\"" : "");
    return true;
}

static bool step(Sasl *sasl, Slice challenge, Buffer *response, Error *error) {
    Digest *digest = (Digest *)sasl;
    if (!digest->expected_proof) {
        return answer_challenge(digest, challenge, response, error);
    }
    sasl->complete =
        strcmp(directive(digest->arena, challenge, "rspauth"), digest->expected_proof) == 0;
    return sasl->complete ||
           fail(error, ERROR_LOGIN_DENIED, "it did not prove that it knows the secret");
}

/* Appends the next message's MAC and trailer. */
static void sign(Direction *direction, Slice message, Buffer *out) {
    Buffer input = {0};
    buffer_append_big_endian(&input, direction->sequence, 4);
    buffer_append_slice(&input, message);
    unsigned char mac[HASH_SIZE] = {0};
    HMAC(EVP_md5(), direction->signing_key.data, HASH_SIZE, (const unsigned char *)input.data,
         input.length, mac, NULL);
    buffer_release(&input);
    buffer_append(out, mac, MAC_SIZE);
    buffer_append_big_endian(out, 1, 2);
    buffer_append_big_endian(out, direction->sequence++, 4);
}

static bool run_cipher(const Direction *direction, char *bytes, size_t size) {
    int done = 0;
    return size % BLOCK_SIZE == 0 && EVP_CipherUpdate(direction->cipher, (unsigned char *)bytes,
                                                      &done, (unsigned char *)bytes, (int)size);
}

/* Privacy pads between the message and its MAC, and encrypts all but the trailer. */
static bool wrap(Sasl *sasl, Slice plain, Buffer *wrapped, Error *error) {
    Direction *out = &((Digest *)sasl)->out;
    size_t start = wrapped->length;
    buffer_append_slice(wrapped, plain);
    size_t padding = out->cipher ? BLOCK_SIZE - (plain.length + MAC_SIZE) % BLOCK_SIZE : 0;
    for (size_t i = 0; i < padding; i++) {
        buffer_append_byte(wrapped, (uint8_t)padding);
    }
    sign(out, plain, wrapped);
    return !out->cipher ||
           run_cipher(out, wrapped->data + start, plain.length + padding + MAC_SIZE) ||
           fail(error, ERROR_CONNECTION_LOST, "OpenSSL could not encrypt a message");
}

static bool fail_signature(Error *error) {
    return fail(error, ERROR_CONNECTION_LOST, "a message from it has a wrong signature");
}

static bool unwrap(Sasl *sasl, Slice wrapped, Buffer *plain, Error *error) {
    Direction *in = &((Digest *)sasl)->in;
    if (wrapped.length <= MAC_SIZE + TRAILER_SIZE) {
        return fail_signature(error);
    }
    char *message = buffer_reserve(plain, wrapped.length);
    memcpy(message, wrapped.data, wrapped.length);
    size_t end = wrapped.length - MAC_SIZE - TRAILER_SIZE;
    if (in->cipher && !run_cipher(in, message, end + MAC_SIZE)) {
        return fail_signature(error);
    }
    size_t padding = in->cipher ? MINIMUM((uint8_t)message[end - 1], end) : 0;
    Buffer expected = {0};
    sign(in, (Slice){message, end - padding}, &expected);
    bool genuine = CRYPTO_memcmp(expected.data, message + end, expected.length) == 0;
    buffer_release(&expected);
    plain->length += genuine ? end - padding : 0;
    return genuine || fail_signature(error);
}

static void destroy(Sasl *sasl) {
    arena_destroy(((Digest *)sasl)->arena);
}

Sasl *sasl_digest_md5(const char *user, const char *password, const char *uri, unsigned accepted) {
    Arena *arena = arena_create();
    Digest *digest = arena_new(arena, Digest);
    *digest = (Digest){
        .sasl =
            {
                .mechanism = "DIGEST-MD5",
                .step = step,
                .wrap = wrap,
                .unwrap = unwrap,
                .destroy = destroy,
                .accepted = accepted,
            },
        .arena = arena,
        .user = arena_text(arena, user),
        .password = arena_text(arena, password),
        .uri = arena_text(arena, uri),
    };
    return &digest->sasl;
}
