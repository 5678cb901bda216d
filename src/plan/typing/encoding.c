/* Hashes, and other spellings of bytes and numbers: hexadecimal, Base64, addresses and UUIDs. */
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <openssl/evp.h>
#include <string.h>
#include <zlib.h>

enum {
    BASE64_LINE_BYTES = 57,
    UUID_BYTES = 16,
};

static Value append_hex(Call *call, Slice bytes, int (*change_case)(int)) {
    size_t start = call->buffer->length;
    buffer_append_hex(call->buffer, bytes);
    for (size_t i = start; i < call->buffer->length; i++) {
        call->buffer->data[i] = (char)change_case(call->buffer->data[i]);
    }
    return call_string(call);
}

/* `variant` is the digest's bits, unless an argument gives them. */
static const EVP_MD *choose_digest(const Call *call) {
    if (call->count == 1) {
        return call->function->variant == 128 ? EVP_md5() : EVP_sha1();
    }
    switch (call->arguments[1].integer) {
    case 224:
        return EVP_sha224();
    case 0:
    case 256:
        return EVP_sha256();
    case 384:
        return EVP_sha384();
    case 512:
        return EVP_sha512();
    default:
        return NULL;
    }
}

static Value digest(Call *call) {
    const EVP_MD *kind = choose_digest(call);
    Slice bytes = call->arguments[0].bytes;
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    if (!kind) {
        return call_warn(call, ERROR_BAD_ARGUMENT, "SHA2 takes 224, 256, 384 or 512 bits");
    }
    if (!EVP_Digest(bytes.data, bytes.length, sum, &length, kind, NULL)) {
        return call_fail(call, ERROR_INTERNAL, "OpenSSL refused to compute %s",
                         call->function->name);
    }
    return append_hex(call, (Slice){(const char *)sum, length}, tolower);
}

static Value checksum(Call *call) {
    Slice bytes = call->arguments[0].bytes;
    return value_unsigned(crc32_z(0, (const Bytef *)bytes.data, bytes.length));
}

static Value spell_in_base(Call *call, uint64_t number, unsigned base) {
    char digits[64];
    size_t start = sizeof digits;
    do {
        digits[--start] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number % base];
        number /= base;
    } while (number > 0);
    buffer_append(call->buffer, digits + start, sizeof digits - start);
    return call_string(call);
}

static Value to_hex(Call *call) {
    Value value = call->arguments[0];
    return value.kind == VALUE_UNSIGNED ? spell_in_base(call, value.natural, 16)
                                        : append_hex(call, value.bytes, toupper);
}

static Expression *build_hex(Typing *typing, const Function *function, Expressions arguments,
                             Error *error) {
    (void)error;
    Expression *value = arguments.items[0];
    arguments.items[0] = type_is_numeric(value->type)
                             ? as_bits(typing, value, type_unsigned(TYPE_BIGINT))
                             : as_string(typing, value);
    return function_apply(typing, function, function_result_type(function, arguments), arguments);
}

static Value from_hex(Call *call) {
    return append_unhexed(call->buffer, call->arguments[0].bytes)
               ? call_string(call)
               : call_warn(call, ERROR_BAD_FUNCTION_VALUE,
                           "Incorrect string value: '%s' for function unhex",
                           call_show(call, call->arguments[0]));
}

/* Reads as many digits as there are. A signed number stops at the ends of its range. */
static uint64_t read_in_base(Slice text, unsigned base, bool is_signed) {
    text = slice_trim(text);
    bool negative = text.length > 0 && *text.data == '-';
    UInt128 magnitude = 0;
    for (size_t i = negative || (text.length > 0 && *text.data == '+'); i < text.length; i++) {
        int letter = toupper((unsigned char)text.data[i]);
        unsigned digit = (unsigned)(isdigit(letter) ? letter - '0' : letter - 'A' + 10);
        if (!isalnum(letter) || digit >= base || magnitude > UINT64_MAX) {
            break;
        }
        magnitude = magnitude * base + digit;
    }
    if (is_signed) {
        magnitude = MINIMUM(magnitude, (UInt128)INT64_MAX + negative);
    } else if (magnitude > UINT64_MAX) {
        return UINT64_MAX;
    }
    return negative ? -(uint64_t)magnitude : (uint64_t)magnitude;
}

static bool is_base(int64_t base) {
    return (base >= 2 && base <= 36) || (base >= -36 && base <= -2);
}

/* CONV(digits, from, to), where a negative base means a signed number; BIN and OCT are from 10. */
static Value change_base(Call *call) {
    int64_t from = call_integer(call, 1, 10);
    int64_t to = call_integer(call, 2, call->function->variant);
    Slice digits = call->arguments[0].bytes;
    if (!is_base(from) || !is_base(to) || digits.length == 0) {
        return (Value){0};
    }
    uint64_t number = read_in_base(digits, (unsigned)(from < 0 ? -from : from), from < 0);
    bool negative = to < 0 && (int64_t)number < 0;
    buffer_append(call->buffer, "-", negative);
    return spell_in_base(call, negative ? -number : number, (unsigned)(to < 0 ? -to : to));
}

static Expression *build_change_base(Typing *typing, const Function *function,
                                     Expressions arguments, Error *error) {
    (void)error;
    Expression *digits = arguments.items[0];
    if (digits->origin == ORIGIN_HEX_LITERAL) {
        digits = as_number(typing, digits);
        arguments.items[arguments.count > 1] = integer_constant(typing, 10);
    }
    arguments.items[0] = as_string(typing, digits);
    return function_apply(typing, function, function_result_type(function, arguments), arguments);
}

static Value to_base64(Call *call) {
    Slice bytes = call->arguments[0].bytes;
    for (size_t start = 0; start < bytes.length; start += BASE64_LINE_BYTES) {
        buffer_append(call->buffer, "\n", start > 0);
        append_base64(call->buffer, (Slice){bytes.data + start,
                                            MINIMUM(bytes.length - start, BASE64_LINE_BYTES)});
    }
    return call_string(call);
}

static Value from_base64(Call *call) {
    Slice text = call->arguments[0].bytes;
    Buffer digits = {0};
    for (size_t i = 0; i < text.length; i++) {
        buffer_append(&digits, text.data + i, !isspace((unsigned char)text.data[i]));
    }
    const char *start = buffer_text(&digits);
    size_t padding = digits.length - strcspn(start, "=");
    unsigned char *room = (unsigned char *)buffer_reserve(call->buffer, digits.length + 1);
    int length = EVP_DecodeBlock(room, (const unsigned char *)start, (int)digits.length);
    bool valid = length >= (int)padding && padding <= 2 &&
                 strspn(start + digits.length - padding, "=") == padding;
    buffer_release(&digits);
    call->buffer->length = valid ? (size_t)length - padding : 0;
    return valid ? call_string(call) : (Value){0};
}

/* 1.2.3.4; in a shorter form the last number is still the last byte. */
static Value address_to_number(Call *call) {
    Slice rest = call->arguments[0].bytes;
    uint64_t address = 0;
    int count = 0;
    for (Slice part = {0}; slice_split(&rest, '.', &part);) {
        int64_t byte = 0;
        if (++count > 4 || !slice_to_integer(part, &byte) || !isdigit((unsigned char)*part.data) ||
            byte > UINT8_MAX) {
            return (Value){0};
        }
        address |= (uint64_t)byte << (rest.data ? 32 - 8 * count : 0);
    }
    return count > 0 ? value_unsigned(address) : (Value){0};
}

static Value number_to_address(Call *call) {
    if (call->arguments[0].natural > UINT32_MAX) {
        return (Value){0};
    }
    uint32_t address = htonl((uint32_t)call->arguments[0].natural);
    char text[INET_ADDRSTRLEN];
    buffer_append_text(call->buffer, inet_ntop(AF_INET, &address, text, sizeof text));
    return call_string(call);
}

/* The length of the address, or 0 if the text is not one. */
static size_t read_address(Call *call, uint8_t address[sizeof(struct in6_addr)]) {
    buffer_append_slice(call->buffer, call->arguments[0].bytes);
    const char *text = buffer_text(call->buffer);
    bool whole = strlen(text) == call->buffer->length;
    call->buffer->length = 0;
    if (whole && inet_pton(AF_INET, text, address) == 1) {
        return sizeof(struct in_addr);
    }
    return whole && inet_pton(AF_INET6, text, address) == 1 ? sizeof(struct in6_addr) : 0;
}

static Value is_address(Call *call) {
    uint8_t address[sizeof(struct in6_addr)];
    return value_boolean(read_address(call, address) == (size_t)call->function->variant);
}

static Value address_to_bytes(Call *call) {
    uint8_t address[sizeof(struct in6_addr)];
    size_t length = read_address(call, address);
    buffer_append(call->buffer, address, length);
    return length > 0 ? call_string(call) : (Value){0};
}

static Value bytes_to_address(Call *call) {
    Slice bytes = call->arguments[0].bytes;
    struct in6_addr address = {0};
    char text[INET6_ADDRSTRLEN];
    if (bytes.length != sizeof(struct in_addr) && bytes.length != sizeof address) {
        return (Value){0};
    }
    memcpy(&address, bytes.data, bytes.length);
    int family = bytes.length == sizeof address ? AF_INET6 : AF_INET;
    buffer_append_text(call->buffer, inet_ntop(family, &address, text, sizeof text));
    return call_string(call);
}

static const size_t uuid_groups[] = {4, 2, 2, 2, 6};

/* Takes 32 digits, bare or in groups, and the groups in braces. */
static bool read_uuid(Buffer *bytes, Slice text) {
    if (text.length == 38 && text.data[0] == '{' && text.data[37] == '}') {
        text = (Slice){text.data + 1, 36};
    }
    if (text.length != 36) {
        return text.length == 32 && append_unhexed(bytes, text);
    }
    Slice group = {0};
    for (size_t i = 0; i < COUNT_OF(uuid_groups); i++) {
        if (!slice_split(&text, '-', &group) || group.length != uuid_groups[i] * 2 ||
            !append_unhexed(bytes, group)) {
            return false;
        }
    }
    return true;
}

static Value not_a_uuid(Call *call) {
    return call_fail(call, ERROR_BAD_FUNCTION_VALUE, "Incorrect string value: '%s' for function %s",
                     call_show(call, call->arguments[0]), call->function->name);
}

static Value is_uuid(Call *call) {
    return value_boolean(read_uuid(call->buffer, call->arguments[0].bytes));
}

/* With the swap flag, the slowly changing parts of the time come first. */
static const size_t swapped_order[UUID_BYTES] = {6, 7, 4,  5,  0,  1,  2,  3,
                                                 8, 9, 10, 11, 12, 13, 14, 15};

static Value uuid_to_bytes(Call *call) {
    if (!read_uuid(call->buffer, call->arguments[0].bytes)) {
        return not_a_uuid(call);
    }
    char plain[UUID_BYTES];
    memcpy(plain, call->buffer->data, UUID_BYTES);
    for (size_t i = 0; call_integer(call, 1, 0) && i < UUID_BYTES; i++) {
        call->buffer->data[i] = plain[swapped_order[i]];
    }
    return call_string(call);
}

static Value bytes_to_uuid(Call *call) {
    Slice bytes = call->arguments[0].bytes;
    if (bytes.length != UUID_BYTES) {
        return not_a_uuid(call);
    }
    char plain[UUID_BYTES];
    for (size_t i = 0; i < UUID_BYTES; i++) {
        plain[call_integer(call, 1, 0) ? swapped_order[i] : i] = bytes.data[i];
    }
    for (size_t i = 0, start = 0; i < COUNT_OF(uuid_groups); start += uuid_groups[i++]) {
        buffer_append(call->buffer, "-", i > 0);
        append_hex(call, (Slice){plain + start, uuid_groups[i]}, tolower);
    }
    return call_string(call);
}

const Function encoding_functions[] = {
    {"md5", "b", RESULT_TEXT, digest, "md5($1)", .length = 32, .variant = 128},
    {"sha1", "b", RESULT_TEXT, digest, "sha1($1)", .length = 40, .variant = 160},
    {"sha2", "bi", RESULT_TEXT, digest, .length = 128},
    {"crc32", "b", RESULT_UNSIGNED, .evaluate = checksum},
    {"hex", "a", RESULT_TEXT, to_hex, .build = build_hex, .growth = 8},
    {"unhex", "b", RESULT_BYTES, from_hex, .growth = 1},
    {"conv", "aii", RESULT_TEXT, change_base, .build = build_change_base, .length = 65},
    {"bin", "a", RESULT_TEXT, change_base, .build = build_change_base, .length = 64, .variant = 2},
    {"oct", "a", RESULT_TEXT, change_base, .build = build_change_base, .length = 22, .variant = 8},
    {"to_base64", "b", RESULT_TEXT, to_base64, .length = 4, .growth = 6},
    {"from_base64", "b", RESULT_BYTES, from_base64, .growth = 1},
    {"inet_aton", "b", RESULT_UNSIGNED, .evaluate = address_to_number},
    {"inet_ntoa", "u", RESULT_TEXT, number_to_address, .length = INET_ADDRSTRLEN},
    {"inet6_aton", "b", RESULT_BYTES, address_to_bytes, .length = sizeof(struct in6_addr)},
    {"inet6_ntoa", "b", RESULT_TEXT, bytes_to_address, .length = INET6_ADDRSTRLEN},
    {"is_ipv4", "b", RESULT_BOOLEAN, is_address, .variant = sizeof(struct in_addr)},
    {"is_ipv6", "b", RESULT_BOOLEAN, is_address, .variant = sizeof(struct in6_addr)},
    {"uuid", "", RESULT_TEXT, .sql = "CAST(uuid() AS VARCHAR)", .length = 36,
     .flags = FUNCTION_VOLATILE | FUNCTION_TOTAL},
    {"is_uuid", "b", RESULT_BOOLEAN, .evaluate = is_uuid},
    {"uuid_to_bin", "b|i", RESULT_BYTES, uuid_to_bytes, .length = UUID_BYTES},
    {"bin_to_uuid", "b|i", RESULT_TEXT, bytes_to_uuid, .length = 36},
    {0},
};
