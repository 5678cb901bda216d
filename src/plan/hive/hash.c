/* hash and murmur_hash: the codes by which Hive puts rows in buckets, before and since Hive 3. */
#include "base/calendar.h"
#include "plan/hive/rules.h"
#include "plan/hive/text_form.h"

#include <math.h>
#include <string.h>

enum {
    MULTIPLIER = 31,
    MURMUR_SEED = 104729,
    NANOSECOND_BITS = 30,
};

static uint32_t rotate(uint32_t bits, int distance) {
    return bits << distance | bits >> (32 - distance);
}

static uint32_t scramble(uint32_t word) {
    return rotate(word * 0xcc9e2d51, 15) * 0x1b873593;
}

/* Not quite Murmur3: Hive takes the last bytes as signed. */
static uint32_t murmur(Slice bytes) {
    uint32_t hash = MURMUR_SEED;
    size_t whole = bytes.length / 4 * 4;
    for (size_t i = 0; i < whole; i += 4) {
        uint32_t word = 0;
        memcpy(&word, bytes.data + i, sizeof word);
        hash = rotate(hash ^ scramble(word), 13) * 5 + 0xe6546b64;
    }
    uint32_t tail = 0;
    for (size_t i = whole; i < bytes.length; i++) {
        tail ^= (uint32_t)((int8_t)bytes.data[i] * (1 << (i - whole) * 8));
    }
    hash ^= scramble(tail) ^ (uint32_t)bytes.length;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

static uint32_t fold(uint64_t bits) {
    return (uint32_t)(bits ^ bits >> 32);
}

/* That of Java's BigDecimal. */
static uint32_t hash_decimal(Value value) {
    value = hive_without_trailing_zeros(value);
    UInt128 magnitude = (UInt128)(value.unscaled < 0 ? -value.unscaled : value.unscaled);
    uint32_t hash = 0;
    for (int shift = 96; shift >= 0; shift -= 32) {
        hash = hash * MULTIPLIER + (uint32_t)(magnitude >> shift);
    }
    return (value.unscaled < 0 ? -hash : hash) * MULTIPLIER + value.scale;
}

/* The bits of a value that is no string, and how many bytes they fill. */
static uint64_t bits_of(Value value, TypeKind kind, size_t *size) {
    *size = kind == TYPE_BIGINT || kind == TYPE_DOUBLE ? 8 : 4;
    *size = kind == TYPE_SMALLINT ? 2 : *size;
    if (kind == TYPE_FLOAT) {
        float real = isnan(value.real) ? NAN : (float)value.real;
        uint32_t bits = 0;
        memcpy(&bits, &real, sizeof bits);
        return bits;
    }
    if (kind == TYPE_DATETIME || kind == TYPE_TIMESTAMP) {
        return fold((uint64_t)floor_divide(value.integer, MICROS_PER_SECOND) << NANOSECOND_BITS |
                    (uint64_t)floor_remainder(value.integer, MICROS_PER_SECOND) * 1000);
    }
    if (kind == TYPE_DOUBLE && isnan(value.real)) {
        value.real = NAN;
    }
    return kind == TYPE_DECIMAL ? hash_decimal(value) : value.natural;
}

static uint32_t hash_value(Call *call, Value value, TypeKind kind, bool by_murmur) {
    if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        uint32_t hash = kind == TYPE_TEXT ? 0 : 1;
        for (size_t i = 0; !by_murmur && i < value.bytes.length; i++) {
            hash = (uint32_t)((int64_t)hash * MULTIPLIER + (int8_t)value.bytes.data[i]);
        }
        return by_murmur ? murmur(value.bytes) : hash;
    }
    size_t size = 0;
    uint64_t bits = bits_of(value, kind, &size);
    if (!by_murmur || kind == TYPE_BOOLEAN || kind == TYPE_TINYINT) {
        return size == 8 ? fold(bits) : (uint32_t)bits;
    }
    if (kind == TYPE_FLOAT || kind == TYPE_DOUBLE) {
        /* Hive takes the bits for an integer, and that for a floating number again. */
        bits = bits_of(value_double(size == 8 ? (double)(int64_t)bits : (float)(int32_t)bits), kind,
                       &size);
    }
    buffer_append_big_endian(call->buffer, bits, size);
    return murmur(buffer_slice(call->buffer));
}

/* (value, its TypeKind, whether by Murmur3) */
static Value hash_scalar(Call *call) {
    Value value = call->arguments[0];
    return value_integer(value.kind == VALUE_NULL
                             ? 0
                             : (int32_t)hash_value(call, value,
                                                   (TypeKind)call->arguments[1].integer,
                                                   call->arguments[2].integer));
}

/* Of codes, or of one array of them. `variant` is what the code so far is multiplied by. */
static Value combine(Call *call) {
    Values codes = {.items = (Value *)call->arguments, .count = call->count};
    codes = call->arguments[0].kind == VALUE_INTEGER ? codes : call_items(call->arguments[0]);
    uint32_t hash = 0;
    for (size_t i = 0; i < codes.count; i++) {
        hash = hash * (uint32_t)call->function->variant + (uint32_t)codes.items[i].integer;
    }
    return value_integer((int32_t)hash);
}

static Expression *hash_of(Typing *typing, Expression *value, bool by_murmur);

static Expression *hash_of_all(Typing *typing, Expressions values, bool by_murmur) {
    Expressions codes = {0};
    for (size_t i = 0; i < values.count; i++) {
        Expression *code = hash_of(typing, values.items[i], by_murmur);
        vector_push(typing->arena, &codes, code);
    }
    return codes.count == 1 ? codes.items[0]
                            : hive_apply_named(typing, "hash_sequence", type_of(TYPE_INT), codes);
}

static Expression *hash_of(Typing *typing, Expression *value, bool by_murmur) {
    Type code = type_of(TYPE_INT);
    value = hive_value(typing, value);
    Type type = value->type;
    if (by_murmur && (type.kind == TYPE_DECIMAL || type_is_binary(type) ||
                      type.kind == TYPE_DATETIME || type.kind == TYPE_TIMESTAMP)) {
        return deferred_failure(
            typing, code, ERROR_NOT_SUPPORTED,
            "Tarn does not support Hive's Murmur hash of a decimal, a timestamp or binary data");
    }
    if (!type_is_nested(type)) {
        return hive_apply_named(typing, "hash_scalar", code,
                                EXPRESSIONS(value, integer_constant(typing, type.kind),
                                            integer_constant(typing, by_murmur)));
    }
    if (type.kind == TYPE_ARRAY) {
        Expression *each = hash_of(typing, hive_item(typing, type.fields.items[0].type), by_murmur);
        return hive_apply_named(typing, "hash_sequence", code,
                                EXPRESSIONS(hive_transform(typing, value, each)));
    }
    if (type.kind == TYPE_STRUCT) {
        Expressions fields = {0};
        for (size_t i = 0; i < type.fields.count; i++) {
            Expression *field = hive_field(typing, value, i);
            vector_push(typing->arena, &fields, field);
        }
        return hash_of_all(typing, fields, by_murmur);
    }
    /* Hive hashes a map's values in the older way, whichever it uses for the keys. */
    Type entry = {.kind = TYPE_STRUCT, .fields = type.fields};
    Expression *item = hive_item(typing, entry);
    Expression *entries = hive_native(typing, "map_entries($1)", type_array(typing->arena, entry),
                                      EXPRESSIONS(value));
    Expression *each =
        hive_native(typing, "xor($1,$2)", code,
                    EXPRESSIONS(hash_of(typing, hive_field(typing, item, 0), by_murmur),
                                hash_of(typing, hive_field(typing, item, 1), false)));
    return hive_apply_named(typing, "hash_sum", code,
                            EXPRESSIONS(hive_transform(typing, entries, each)));
}

static Expression *build_hash(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    (void)error;
    return hash_of_all(typing, arguments, function->variant);
}

Expression *hive_is_in_bucket(Typing *typing, Expressions keys, bool by_murmur, int64_t bucket,
                              int64_t buckets, Error *error) {
    Expression *code = hive_function_call(
        typing, "&",
        EXPRESSIONS(hash_of_all(typing, keys, by_murmur), integer_constant(typing, INT32_MAX)),
        error);
    code = code ? hive_function_call(typing, "%",
                                     EXPRESSIONS(code, integer_constant(typing, buckets)), error)
                : NULL;
    return code ? typing_compare(typing, OPERATION_EQUAL, code, integer_constant(typing, bucket))
                : NULL;
}

const Function hive_hash_functions[] = {
    {"hive.hash_scalar", .evaluate = hash_scalar, .flags = FUNCTION_TAKES_NULL},
    {"hive.hash_sequence", .evaluate = combine, .flags = FUNCTION_TAKES_NULL,
     .variant = MULTIPLIER},
    {"hive.hash_sum", .evaluate = combine, .flags = FUNCTION_TAKES_NULL, .variant = 1},
    {"hive.hash", "a*", .build = build_hash, .variant = false},
    {"hive.murmur_hash", "a*", .build = build_hash, .variant = true},
    {0},
};
