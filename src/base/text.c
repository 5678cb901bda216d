#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

Slice slice_of(const char *text) {
    return (Slice){text, strlen(text)};
}

bool slice_equals(Slice a, Slice b) {
    return a.length == b.length && slice_compare(a, b) == 0;
}

bool slice_is(Slice slice, const char *text) {
    return slice_equals(slice, slice_of(text));
}

bool slice_is_word(Slice slice, const char *word) {
    return slice.length == strlen(word) &&
           (slice.length == 0 || strncasecmp(slice.data, word, slice.length) == 0);
}

int slice_compare(Slice a, Slice b) {
    size_t shared = MINIMUM(a.length, b.length);
    int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

Slice slice_trim(Slice slice) {
    while (slice.length > 0 && isspace((unsigned char)slice.data[0])) {
        slice.data++;
        slice.length--;
    }
    while (slice.length > 0 && isspace((unsigned char)slice.data[slice.length - 1])) {
        slice.length--;
    }
    return slice;
}

bool slice_split(Slice *rest, char separator, Slice *piece) {
    if (!rest->data) {
        return false;
    }
    const char *end = memchr(rest->data, separator, rest->length);
    *piece = (Slice){rest->data, end ? (size_t)(end - rest->data) : rest->length};
    *rest = end ? (Slice){end + 1, rest->length - piece->length - 1} : (Slice){0};
    return true;
}

bool slice_to_integer(Slice slice, int64_t *value) {
    bool negative = slice.length > 0 && slice.data[0] == '-';
    size_t start = negative || (slice.length > 0 && slice.data[0] == '+');
    int64_t result = 0;
    for (size_t i = start; i < slice.length; i++) {
        int digit = slice.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(result, 10, &result) ||
            __builtin_add_overflow(result, negative ? -digit : digit, &result)) {
            return false;
        }
    }
    *value = result;
    return slice.length > start;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

int text_pointer_compare(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Negative for a malformed sequence. `length` is negative for text that a NUL ends. */
static UChar32 decode(const char **text, int32_t length) {
    int32_t offset = 0;
    UChar32 character = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
    U8_NEXT((const uint8_t *)*text, offset, length, character);
#pragma GCC diagnostic pop
    *text += offset;
    return character;
}

static UChar32 next_folded(const char **name) {
    unsigned char first = (unsigned char)**name;
    if (first < 0x80) {
        ++*name;
        return tolower(first);
    }
    UChar32 character = decode(name, -1);
    return character < 0 ? -first : u_tolower(character);
}

int name_compare(const char *a, const char *b) {
    for (;;) {
        UChar32 left = next_folded(&a);
        UChar32 right = next_folded(&b);
        if (left != right || left == 0) {
            return left - right;
        }
    }
}

bool name_equals(const char *a, const char *b) {
    return name_compare(a, b) == 0;
}

uint64_t name_hash(const char *name) {
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    while (*name) {
        hash = (hash ^ (uint32_t)next_folded(&name)) * 0x100000001b3;
    }
    return hash;
}

static bool next_matches(const char **name, const char **pattern) {
    bool any = **pattern == '_';
    if (**pattern == '\\' && (*pattern)[1]) {
        ++*pattern;
    }
    return **pattern && (next_folded(name) == next_folded(pattern) || any);
}

bool name_like(const char *name, const char *pattern) {
    const char *retry_name = NULL;
    const char *retry_pattern = NULL;
    while (*name) {
        if (*pattern == '%') {
            retry_pattern = ++pattern;
            retry_name = name;
        } else if (!next_matches(&name, &pattern)) {
            if (!retry_name) {
                return false;
            }
            next_folded(&retry_name);
            name = retry_name;
            pattern = retry_pattern;
        }
    }
    return pattern[strspn(pattern, "%")] == '\0';
}

size_t utf8_valid_length(Slice text) {
    size_t valid = 0;
    while (valid < text.length) {
        uint64_t word = 0;
        if (text.length - valid >= sizeof word) {
            memcpy(&word, text.data + valid, sizeof word);
            if ((word & 0x8080808080808080) == 0) {
                valid += sizeof word;
                continue;
            }
        }
        const char *next = text.data + valid;
        if (decode(&next, (int32_t)MINIMUM(text.length - valid, 4)) < 0) {
            break;
        }
        valid = (size_t)(next - text.data);
    }
    return valid;
}

bool utf8_is_valid(Slice text) {
    return utf8_valid_length(text) == text.length;
}

size_t utf8_character_count(Slice text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        count += !U8_IS_TRAIL(text.data[i]);
    }
    return count;
}
