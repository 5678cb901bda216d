/* Looks values up in ORC's bloom filters, with the hashes that its specification names. */
#include "base/cursor.h"
#include "format/orc/statistics.h"
#include "format/rebase.h"

enum {
    MOST_HASHES = 64,
    MURMUR_SEED = 104729,
};

/* Up to 1.6.11, and in 1.7.0, the C++ library hashed numbers its own way. */
static bool writer_hashes_well(const Orc__Footer *footer) {
    if (footer->writer != ORC_WRITER_CPP) {
        return footer->writer == ORC_WRITER_JAVA;
    }
    const char *version = footer->software_version;
    return version && !text_starts_with(version, "1.6.") && !text_starts_with(version, "1.7.0");
}

static bool value_is_reliable(const OrcTail *tail, uint32_t column, bool is_old, Value value) {
    switch (tail->footer->types[column]->kind) {
    case ORC_BYTE:
        /* The C++ writer packs its bytes in place before it hashes them. */
        return value.kind == VALUE_INTEGER && tail->footer->writer == ORC_WRITER_JAVA;
    case ORC_SHORT:
    case ORC_INT:
    case ORC_LONG:
        return value.kind == VALUE_INTEGER;
    case ORC_DOUBLE:
        /* Zero has two forms, which hash apart. */
        return value.kind == VALUE_DOUBLE && value.real != 0;
    case ORC_DATE:
        return value.kind == VALUE_DATE &&
               (!tail->is_hybrid || value.integer >= GREGORIAN_FIRST_DAY);
    case ORC_STRING:
    case ORC_VARCHAR:
        return value.kind == VALUE_TEXT &&
               (is_old ? orc_is_ascii((const uint8_t *)value.bytes.data, value.bytes.length)
                       : !orc_text_may_be_mended(value.bytes));
    case ORC_BINARY:
        return value.kind == VALUE_BYTES && !is_old;
    default:
        /* Writers disagree on the form in which the other types are hashed. */
        return false;
    }
}

bool orc_bloom_is_reliable(const OrcTail *tail, uint32_t column, bool is_old,
                           const Predicate *leaf) {
    bool is_reliable = leaf->kind == PREDICATE_IN && writer_hashes_well(tail->footer);
    for (size_t i = 0; is_reliable && i < leaf->values.count; i++) {
        is_reliable = value_is_reliable(tail, column, is_old, leaf->values.items[i]);
    }
    return is_reliable;
}

static uint64_t fold_signed(uint64_t bits, int shift) {
    return bits ^ (uint64_t)((int64_t)bits >> shift);
}

/* Thomas Wang's hash, with the signed shifts that Java gives it. */
static uint64_t hash_number(uint64_t number) {
    uint64_t hash = fold_signed((number << 21) - number - 1, 24);
    hash = fold_signed(hash * 265, 14);
    hash = fold_signed(hash * 21, 28);
    return hash + (hash << 31);
}

static uint64_t rotate_left(uint64_t bits, int count) {
    return bits << count | bits >> (64 - count);
}

static uint64_t scramble(uint64_t word) {
    return rotate_left(word * 0x87C37B91114253D5, 31) * 0x4CF5AD432745937F;
}

/* Hive's variant of Murmur3, which has one lane of 64 bits. */
static uint64_t hash_bytes(Slice bytes) {
    Cursor cursor = cursor_over(bytes);
    uint64_t hash = MURMUR_SEED;
    while (cursor.remaining >= 8) {
        hash = rotate_left(hash ^ scramble(cursor_little_endian(&cursor, 8)), 27) * 5 + 0x52DCE729;
    }
    hash ^= scramble(cursor_little_endian(&cursor, cursor.remaining)) ^ bytes.length;
    hash = (hash ^ hash >> 33) * 0xFF51AFD7ED558CCD;
    hash = (hash ^ hash >> 33) * 0xC4CEB9FE1A85EC53;
    return hash ^ hash >> 33;
}

static uint64_t hash_value(Value value) {
    if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        return hash_bytes(value.bytes);
    }
    /* Through the union, this is also a double's bits. */
    return hash_number(value.natural);
}

static bool holds_hash(Slice bits, uint32_t hash_count, uint64_t hash) {
    uint32_t combined = (uint32_t)hash;
    for (uint32_t i = 0; i < hash_count; i++) {
        combined += (uint32_t)(hash >> 32);
        size_t bit = (combined > INT32_MAX ? ~combined : combined) % (bits.length * 8);
        if (!((uint8_t)bits.data[bit / 8] >> (bit % 8) & 1)) {
            return false;
        }
    }
    return true;
}

bool orc_bloom_may_match(const Orc__Bloom *bloom, const Predicate *leaf) {
    Slice bits = bloom->has_bits ? orc_slice(bloom->bits)
                                 : (Slice){(const char *)bloom->words, bloom->n_words * 8};
    if (bits.length == 0 || bits.length % 8 != 0 || bloom->hash_count > MOST_HASHES) {
        return true;
    }
    for (size_t i = 0; i < leaf->values.count; i++) {
        if (holds_hash(bits, bloom->hash_count, hash_value(leaf->values.items[i]))) {
            return true;
        }
    }
    return false;
}
