#include "format/orc/kernels.h"

#include <endian.h>
#include <string.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t load_word(const uint8_t *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* The 64 bits from this one on. */
static inline uint64_t bits_from(const uint64_t *words, size_t bit) {
    return words[bit / 64] >> (bit % 64) | words[bit / 64 + 1] << 1 << (63 - bit % 64);
}

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static inline bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

/* Eight numbers fill exactly `width` bytes, so one plan serves every eight. Each half of a register
 * loads two neighbours, shuffles each into a lane in big-endian order, and shifts off the rest. */
AVX2 static size_t unpack_avx2(const uint8_t *input, unsigned width, size_t count,
                               uint64_t *output) {
    const uint64_t reversed = UINT64_C(0x0001020304050607);
    size_t starts[8];
    uint64_t shuffles[8];
    uint64_t shifts[8];
    for (size_t i = 0; i < 8; i++) {
        starts[i] = i / 2 * 2 * width / 8;
        shuffles[i] = reversed + EACH_BYTE(i * width / 8 - starts[i]);
        shifts[i] = i * width % 8;
    }
    __m128i unused_bits = _mm_cvtsi32_si128((int)(64 - width));
    size_t whole = count / 8 * 8;
    for (size_t half = 0; half < 8; half += 4) {
        __m256i shuffle = _mm256_loadu_si256((const void *)(shuffles + half));
        __m256i shift = _mm256_loadu_si256((const void *)(shifts + half));
        const uint8_t *eight = input;
        for (size_t i = half; i < whole; i += 8, eight += width) {
            __m256i lanes = _mm256_loadu2_m128i((const void *)(eight + starts[half + 2]),
                                                (const void *)(eight + starts[half]));
            lanes = _mm256_sllv_epi64(_mm256_shuffle_epi8(lanes, shuffle), shift);
            _mm256_storeu_si256((void *)(output + i), _mm256_srl_epi64(lanes, unused_bits));
        }
    }
    return whole;
}

/* Finding all the ends in 64 bytes at once frees each varint from waiting for the one before. */
AVX2 static size_t take_varints_avx2(const uint8_t **input, const uint8_t *end, size_t count,
                                     uint64_t *output) {
    const uint8_t *block = *input;
    size_t done = 0;
    size_t start = 1;
    while (start > 0 && done < count && end - block >= 64) {
        uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)block));
        uint64_t high =
            (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)(block + 32)));
        start = 0;
        for (uint64_t ends = ~(high << 32 | low); ends && done < count; ends &= ends - 1) {
            size_t next = _tzcnt_u64(ends) + 1;
            if (next - start > 8) {
                break;
            }
            uint64_t bytes = _bzhi_u64(load_word(block + start), (next - start) * 8);
            output[done++] = _pext_u64(bytes, EACH_BYTE(0x7F));
            start = next;
        }
        block += start;
    }
    *input = block;
    return done;
}

AVX2 static uint64_t deposit_bmi2(uint64_t bits, uint64_t places) {
    return _pdep_u64(bits, places);
}
#endif

void orc_unpack(const uint8_t *input, unsigned width, size_t count, uint64_t *output) {
    size_t done = 0;
#if defined(__x86_64__)
    if (count >= 32 && has_avx2()) {
        done = unpack_avx2(input, width, count, output);
    }
#endif
    for (size_t bit = done * width; done < count; done++, bit += width) {
        output[done] = __builtin_bswap64(load_word(input + bit / 8)) << (bit % 8) >> (64 - width);
    }
}

VECTORISED void orc_unzigzag(uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = values[i] >> 1 ^ -(values[i] & 1);
    }
}

VECTORISED void orc_fill_sequence(uint64_t *output, size_t count, uint64_t first, uint64_t step) {
    for (size_t i = 0; i < count; i++, first += step) {
        output[i] = first;
    }
}

VECTORISED void orc_add_to_each(uint64_t *values, size_t count, uint64_t addend) {
    for (size_t i = 0; i < count; i++) {
        values[i] += addend;
    }
}

size_t orc_take_short_varints(const uint8_t **input, const uint8_t *end, size_t count,
                              uint64_t *output) {
    size_t done = 0;
#if defined(__x86_64__)
    if (has_avx2()) {
        done = take_varints_avx2(input, end, count, output);
    }
#endif
    while (done < count && end - *input >= 8) {
        uint64_t word = load_word(*input);
        uint64_t ends = ~word & EACH_BYTE(0x80);
        if (ends == 0) {
            break;
        }
        word &= (ends ^ (ends - 1)) & EACH_BYTE(0x7F);
        word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
        word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
        output[done++] = (word & 0x0FFFFFFF) | word >> 32 << 28;
        *input += __builtin_ctzll(ends) / 8 + 1;
    }
    return done;
}

VECTORISED bool orc_narrow(const uint64_t *values, size_t count, size_t size, void *output) {
    uint64_t excess = 0;
    if (size == sizeof(uint16_t)) {
        for (size_t i = 0; i < count; i++) {
            excess |= (values[i] + INT16_MAX + 1) >> 16;
            ((uint16_t *)output)[i] = (uint16_t)values[i];
        }
    } else if (size == sizeof(uint32_t)) {
        for (size_t i = 0; i < count; i++) {
            excess |= (values[i] + INT32_MAX + 1) >> 32;
            ((uint32_t *)output)[i] = (uint32_t)values[i];
        }
    } else {
        memcpy(output, values, count * size);
    }
    return excess == 0;
}

#define FIND_OUTSIDE(T)                                                                            \
    for (size_t i = 0; i < count; i++) {                                                           \
        outside |= (((const T *)values)[i] < (T)least) | (((const T *)values)[i] > (T)greatest);   \
    }

VECTORISED bool orc_are_within(const void *values, size_t size, size_t count, int64_t least,
                               int64_t greatest) {
    int outside = 0;
    if (size == sizeof(int8_t)) {
        FIND_OUTSIDE(int8_t)
    } else if (size == sizeof(int16_t)) {
        FIND_OUTSIDE(int16_t)
    } else if (size == sizeof(int32_t)) {
        FIND_OUTSIDE(int32_t)
    } else {
        FIND_OUTSIDE(int64_t)
    }
    return !outside;
}

VECTORISED uint64_t orc_greatest(const uint64_t *values, size_t count) {
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        greatest = MAXIMUM(greatest, values[i]);
    }
    return greatest;
}

VECTORISED bool orc_is_ascii(const uint8_t *bytes, size_t size) {
    uint8_t seen = 0;
    for (size_t i = 0; i < size; i++) {
        seen |= bytes[i];
    }
    return seen < 0x80;
}

static inline uint64_t reverse_each_byte(uint64_t word) {
    word = (word >> 1 & EACH_BYTE(0x55)) | (word & EACH_BYTE(0x55)) << 1;
    word = (word >> 2 & EACH_BYTE(0x33)) | (word & EACH_BYTE(0x33)) << 2;
    return (word >> 4 & EACH_BYTE(0x0F)) | (word & EACH_BYTE(0x0F)) << 4;
}

VECTORISED void orc_make_mask(const uint8_t *input, unsigned skipped, size_t count,
                              uint64_t *mask) {
    for (size_t i = 0; i < mask_words(count); i++) {
        uint64_t low = reverse_each_byte(load_word(input + 8 * i));
        uint64_t high = reverse_each_byte(load_word(input + 8 * i + 8));
        mask[i] = low >> skipped | high << 1 << (63 - skipped);
    }
    if (count % 64 != 0) {
        mask[count / 64] &= (UINT64_C(1) << count % 64) - 1;
    }
}

VECTORISED size_t orc_count_mask(const uint64_t *mask, size_t row_count) {
    size_t count = 0;
    for (size_t i = 0; i < mask_words(row_count); i++) {
        count += (size_t)__builtin_popcountll(mask[i]);
    }
    return count;
}

static uint64_t deposit(uint64_t bits, uint64_t places) {
#if defined(__x86_64__)
    if (has_avx2() && (places & (places - 1)) != 0) {
        return deposit_bmi2(bits, places);
    }
#endif
    uint64_t word = 0;
    for (; places != 0; places &= places - 1, bits >>= 1) {
        word |= places & -places & -(bits & 1);
    }
    return word;
}

void orc_deposit_mask(const uint64_t *dense, const uint64_t *parent, size_t row_count,
                      uint64_t *mask) {
    size_t taken = 0;
    for (size_t i = 0; i < mask_words(row_count); i++) {
        mask[i] = deposit(bits_from(dense, taken), parent[i]);
        taken += (size_t)__builtin_popcountll(parent[i]);
    }
}

/* From the back, so that no value is overwritten before it has moved. */
static inline __attribute__((always_inline)) void spread(char *values, size_t size,
                                                         const uint64_t *mask, size_t row_count) {
    size_t remaining = orc_count_mask(mask, row_count);
    for (size_t word = mask_words(row_count); word-- > 0;) {
        char dense[64 * sizeof(Int128)];
        char *rows = values + word * 64 * size;
        size_t count = (size_t)__builtin_popcountll(mask[word]);
        remaining -= count;
        if (count == 64) {
            memmove(rows, values + remaining * size, 64 * size);
            continue;
        }
        memcpy(dense, values + remaining * size, count * size);
        memset(rows, 0, MINIMUM(64, row_count - word * 64) * size);
        const char *next = dense;
        for (uint64_t places = mask[word]; places != 0; places &= places - 1, next += size) {
            memcpy(rows + (size_t)__builtin_ctzll(places) * size, next, size);
        }
    }
}

VECTORISED void orc_spread(void *values, size_t size, const uint64_t *mask, size_t row_count) {
    /* A constant size turns each copy into one move. */
    switch (size) {
    case 1:
        spread(values, 1, mask, row_count);
        break;
    case 2:
        spread(values, 2, mask, row_count);
        break;
    case 4:
        spread(values, 4, mask, row_count);
        break;
    case 8:
        spread(values, 8, mask, row_count);
        break;
    default:
        spread(values, 16, mask, row_count);
        break;
    }
}
