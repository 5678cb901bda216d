/* Digests, ciphers, bases and character sets. */
#include "plan/hive/rules.h"
#include "plan/typing/characters.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <unicode/ucnv.h>

enum {
    MAX_BYTES_PER_CHARACTER = 4
};

/* An integer's bits; the bytes of anything else. */
static Expression *build_hex(Typing *typing, const Function *function, Expressions arguments,
                             Error *error) {
    Type type = arguments.items[0]->type;
    if (!type_is_integer(type) && !type_is_binary(type)) {
        arguments.items[0] = hive_convert(typing, arguments.items[0], type_of(TYPE_TEXT));
    }
    return hive_build_as_mysql(typing, function, arguments, error);
}

/* MySQL's takes a negative base to read from. */
static Expression *build_conv(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    Expression *base = arguments.items[1];
    Expression *positive =
        typing_compare(typing, OPERATION_GREATER, base, integer_constant(typing, 0));
    arguments.items[1] = typing_case(typing, NULL, EXPRESSIONS(positive, base), NULL, error);
    return hive_build_as_mysql(typing, function, arguments, error);
}

static Value to_base64(Call *call) {
    append_base64(call->buffer, call->arguments[0].bytes);
    return call_string(call);
}

/* To the form that MySQL's from_base64 takes. Hive reads the URL alphabet too, needs no padding
 * and passes over other characters. */
static Value tidy_base64(Call *call) {
    Slice text = call->arguments[0].bytes;
    Buffer *out = call->buffer;
    for (size_t i = 0; i < text.length && text.data[i] != '='; i++) {
        char next = text.data[i];
        if (next == '-' || next == '_') {
            buffer_append_text(out, next == '-' ? "+" : "/");
        } else {
            buffer_append(out, &next, isalnum((uint8_t)next) || next == '+' || next == '/');
        }
    }
    out->length -= out->length % 4 == 1;
    buffer_append(out, "==", -out->length % 4);
    return call_string(call);
}

static Expression *build_from_base64(Typing *typing, const Function *function,
                                     Expressions arguments, Error *error) {
    Expression *tidy = hive_apply_named(typing, "tidy_base64", type_of(TYPE_TEXT), arguments);
    return hive_build_as_mysql(typing, function, EXPRESSIONS(tidy), error);
}

/* (string, character set). `variant` says that it is from UTF-8, rather than to it. */
static Value transcode(Call *call) {
    static const char *const sets[] = {"US-ASCII", "ISO-8859-1", "UTF-8",
                                       "UTF-16BE", "UTF-16LE",   "UTF-16"};
    Slice input = call->arguments[0].bytes;
    const char *set = NULL;
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        set = slice_is_word(call->arguments[1].bytes, sets[i]) ? sets[i] : set;
    }
    set = slice_is_word(call->arguments[1].bytes, "UTF8") ? "UTF-8" : set;
    if (!set) {
        return call_fail(call, ERROR_UNKNOWN_CHARACTER_SET, "Unknown character set: '%s'",
                         call_show(call, call->arguments[1]));
    }
    if (input.length > CALL_MAX_RESULT_LENGTH) {
        return call_too_long(call);
    }
    /* ICU's name for Java's UTF-16, which is big-endian after a mark. */
    set = name_equals(set, "UTF-16") ? "UTF-16,version=2" : set;
    bool encodes = call->function->variant;
    UErrorCode status = U_ZERO_ERROR;
    size_t room = (input.length + 1) * MAX_BYTES_PER_CHARACTER;
    int32_t length = ucnv_convert(
        encodes ? set : "UTF-8", encodes ? "UTF-8" : set, buffer_reserve(call->buffer, room),
        (int32_t)room, input.length > 0 ? input.data : "", (int32_t)input.length, &status);
    call->buffer->length = U_SUCCESS(status) ? (size_t)length : 0;
    return U_SUCCESS(status) ? call_string(call) : (Value){0};
}

/* (input, key): AES in ECB mode, as Java's plain "AES" is. NULL for a key of another length. */
static Value cipher(Call *call) {
    Slice input = call->arguments[0].bytes;
    Slice key = call->arguments[1].bytes;
    const EVP_CIPHER *kind = key.length == 16 ? EVP_aes_128_ecb() : NULL;
    kind = key.length == 24 ? EVP_aes_192_ecb() : kind;
    kind = key.length == 32 ? EVP_aes_256_ecb() : kind;
    if (input.length > CALL_MAX_RESULT_LENGTH) {
        return call_too_long(call);
    }
    EVP_CIPHER_CTX *context = kind ? EVP_CIPHER_CTX_new() : NULL;
    uint8_t *out = (uint8_t *)buffer_reserve(call->buffer, input.length + EVP_MAX_BLOCK_LENGTH);
    int written = 0;
    int last = 0;
    bool done =
        context &&
        EVP_CipherInit_ex(context, kind, NULL, (const uint8_t *)key.data, NULL,
                          call->function->variant) &&
        EVP_CipherUpdate(context, out, &written, (const uint8_t *)input.data, (int)input.length) &&
        EVP_CipherFinal_ex(context, out + written, &last);
    EVP_CIPHER_CTX_free(context);
    ERR_clear_error();
    call->buffer->length = (size_t)written + (size_t)last;
    return done ? call_string(call) : (Value){0};
}

const Function hive_encoding_functions[] = {
    {"hive.md5", "b", RESULT_TEXT, AS_MYSQL("md5")},
    {"hive.sha1", "b", RESULT_TEXT, AS_MYSQL("sha1")},
    {"hive.sha2", "bi", RESULT_TEXT, AS_MYSQL("sha2")},
    {"hive.crc32", "b", RESULT_INTEGER, AS_MYSQL("crc32")},
    {"hive.conv", "tii", RESULT_TEXT, .sql = "conv", .build = build_conv},
    {"hive.bin", "i", RESULT_TEXT, AS_MYSQL("bin")},
    {"hive.hex", "p", RESULT_TEXT, .sql = "hex", .build = build_hex},
    {"hive.unhex", "t", RESULT_BYTES, AS_MYSQL("unhex")},
    {"hive.base64", "b", RESULT_TEXT, .evaluate = to_base64},
    {"hive.unbase64", "t", RESULT_BYTES, .sql = "from_base64", .build = build_from_base64},
    {"hive.tidy_base64", .evaluate = tidy_base64},
    {"hive.encode", "tt", RESULT_BYTES, transcode, .variant = true},
    {"hive.decode", "bt", RESULT_TEXT, transcode, .variant = false},
    {"hive.aes_encrypt", "bb", RESULT_BYTES, cipher, .variant = true},
    {"hive.aes_decrypt", "bb", RESULT_BYTES, cipher, .variant = false},
    {0},
};
