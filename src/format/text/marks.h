/* Finds delimiters by comparing 64 bytes at a time, and hands them out from the bit mask. */
#pragma once

#include "base/common.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    /* This many bytes past the end of the text must be readable. */
    MARKS_WINDOW = 64
};

typedef struct Marks {
    char wanted[3];
    uintptr_t window; /* the address that bit 0 stands for */
    uint64_t bits;
} Marks;

/* Good until the text in memory changes. Repeat a byte to look for fewer. */
static inline Marks marks_of(char first, char second, char third) {
    return (Marks){.wanted = {first, second, third}};
}

static inline uint64_t marks_compare(const Marks *marks, const char *text) {
    uint64_t bits = 0;
#ifdef __SSE2__
    __m128i first = _mm_set1_epi8(marks->wanted[0]);
    __m128i second = _mm_set1_epi8(marks->wanted[1]);
    __m128i third = _mm_set1_epi8(marks->wanted[2]);
#pragma GCC unroll 4
    for (size_t i = 0; i < MARKS_WINDOW; i += sizeof first) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + i));
        __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, first), _mm_cmpeq_epi8(bytes, second));
        found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, third));
        bits |= (uint64_t)_mm_movemask_epi8(found) << i;
    }
#else
    for (size_t i = 0; i < MARKS_WINDOW; i++) {
        bool found = (text[i] == marks->wanted[0]) | (text[i] == marks->wanted[1]) |
                     (text[i] == marks->wanted[2]);
        bits |= (uint64_t)found << i;
    }
#endif
    return bits;
}

/* The first wanted byte from `from` on, or `end`. */
static inline const char *marks_find(Marks *marks, const char *from, const char *end) {
    while (from < end) {
        size_t offset = (uintptr_t)from - marks->window;
        if (offset >= MARKS_WINDOW) {
            marks->window = (uintptr_t)from;
            marks->bits = marks_compare(marks, from);
            offset = 0;
        }
        uint64_t ahead = marks->bits >> offset;
        if (ahead) {
            from += __builtin_ctzll(ahead);
            break;
        }
        from += MARKS_WINDOW - offset;
    }
    return MINIMUM(from, end);
}
