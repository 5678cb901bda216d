/* The ORC reader's inner loops. On x86-64 each has an AVX2 form, chosen at run time.
 * A mask has one bit a row, lowest first, as DuckDB's validity has. */
#pragma once

#include "base/common.h"

#if defined(__x86_64__) && !defined(__clang__)
/* For a loop that the compiler can vectorise: it is built twice, and the loader picks one.
 * Clang 14 does not export such a function. */
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* Kernels may read this far past the end of their input. */
enum {
    ORC_PADDING = 80
};

static inline size_t mask_words(size_t row_count) {
    return (row_count + 63) / 64;
}

static inline bool mask_has(const uint64_t *mask, size_t row) {
    return mask[row / 64] >> (row % 64) & 1;
}

/* Numbers of `width` bits, highest bit first. Past 32, the width is a multiple of 8. */
void orc_unpack(const uint8_t *input, unsigned width, size_t count, uint64_t *output);
void orc_unzigzag(uint64_t *values, size_t count);
void orc_fill_sequence(uint64_t *output, size_t count, uint64_t first, uint64_t step);
void orc_add_to_each(uint64_t *values, size_t count, uint64_t addend);
/* Decodes up to `count` varints off the front of the input, and returns how many. It may stop
 * early, and always does before one that is cut or longer than 8 bytes. */
size_t orc_take_short_varints(const uint8_t **input, const uint8_t *end, size_t count,
                              uint64_t *output);

/* Stores signed numbers in `size` bytes each: 2, 4 or 8. False if one does not fit. */
MUST_USE bool orc_narrow(const uint64_t *values, size_t count, size_t size, void *output);
/* Of signed numbers of 1, 2, 4 or 8 bytes. The bounds fit that size. */
bool orc_are_within(const void *values, size_t size, size_t count, int64_t least, int64_t greatest);
uint64_t orc_greatest(const uint64_t *values, size_t count);
bool orc_is_ascii(const uint8_t *bytes, size_t size);

/* Makes a mask of `count` bits, stored highest first, that begin `skipped` bits into the input.
 * The rest of its last word is zero. */
void orc_make_mask(const uint8_t *input, unsigned skipped, size_t count, uint64_t *mask);
size_t orc_count_mask(const uint64_t *mask, size_t row_count);
/* Deals the bits of `dense` out to the rows that `parent` has. `dense` has a spare word. */
void orc_deposit_mask(const uint64_t *dense, const uint64_t *parent, size_t row_count,
                      uint64_t *mask);
/* Moves values of 1, 2, 4, 8 or 16 bytes from the front of the array to the rows that the mask
 * has, and zeroes the other rows. */
void orc_spread(void *values, size_t size, const uint64_t *mask, size_t row_count);
