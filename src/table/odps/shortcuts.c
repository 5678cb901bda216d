/* The commonest values of a record, decoded straight into their vectors. Whatever is unusual, or
 * near the end of the bytes at hand, is left to decode.c. */
#include "table/odps/records.h"

enum {
    /* A shortcut takes no more, and may look at so many whatever the value's length. */
    SHORTCUT_BYTES = 160,
    SHORT_DECIMAL_DIGITS = 18,
};

typedef enum ShortcutKind {
    SHORTCUT_NONE,
    SHORTCUT_INT32, /* dates too */
    SHORTCUT_INT64,
    SHORTCUT_DOUBLE,
    SHORTCUT_DECIMAL, /* held in 64 bits */
    SHORTCUT_TEXT,    /* ASCII, and under 128 bytes */
} ShortcutKind;

typedef struct Shortcut {
    ShortcutKind kind;
    int64_t limit; /* of a decimal's magnitude, or a text's length */
} Shortcut;

static Shortcut shortcut_for(Type source, Type shown) {
    if (shown.kind == TYPE_INT || shown.kind == TYPE_DATE) {
        return (Shortcut){.kind = SHORTCUT_INT32};
    }
    if (shown.kind == TYPE_BIGINT || shown.kind == TYPE_DOUBLE) {
        return (Shortcut){.kind = shown.kind == TYPE_BIGINT ? SHORTCUT_INT64 : SHORTCUT_DOUBLE};
    }
    if (shown.kind == TYPE_DECIMAL && shown.precision > SHORT_DECIMAL_DIGITS / 2 &&
        shown.precision <= SHORT_DECIMAL_DIGITS) {
        return (Shortcut){SHORTCUT_DECIMAL, (int64_t)power_of_ten(shown.precision)};
    }
    bool is_text = type_is_text(shown) && source.kind != TYPE_CHAR && shown.kind != TYPE_JSON;
    return is_text ? (Shortcut){SHORTCUT_TEXT, MINIMUM(shown.length, INT8_MAX)} : (Shortcut){0};
}

void record_decoder_prepare(RecordDecoder *decoder, Arena *arena) {
    Shortcut *shortcuts = arena_array(arena, Shortcut, decoder->sources.count);
    for (size_t i = 0; i < decoder->sources.count; i++) {
        shortcuts[i] = shortcut_for(decoder->sources.items[i].type, decoder->builders[i].type);
    }
    decoder->shortcuts = shortcuts;
}

/* Where a run of shortcuts has got to, in the input and in what is summed. */
typedef struct Run {
    const uint8_t *next;
    char *summed;
} Run;

static inline bool take_integer(Run *run, ShortcutKind kind, void *values, size_t row) {
    Cursor bytes = {.next = run->next, .remaining = SHORTCUT_BYTES};
    int64_t value = cursor_zigzag(&bytes);
    if (bytes.failed || (kind == SHORTCUT_INT32 && (value <= -INT32_MAX || value >= INT32_MAX))) {
        return false;
    }
    if (kind == SHORTCUT_INT32) {
        ((int32_t *)values)[row] = (int32_t)value;
    } else {
        ((int64_t *)values)[row] = value;
    }
    memcpy(run->summed, &value, sizeof value);
    *run = (Run){bytes.next, run->summed + sizeof value};
    return true;
}

/* Sums a string of under 128 bytes a word at a time. Returns whether it is ASCII. */
static inline bool sum_short_string(const Run *run, size_t length) {
    uint64_t seen = 0;
    for (size_t i = 0; i < length; i += sizeof seen) {
        uint64_t word = 0;
        memcpy(&word, run->next + 1 + i, sizeof word);
        memcpy(run->summed + i, &word, sizeof word);
        seen |= length - i < sizeof word ? word << 8 * (sizeof word - (length - i)) : word;
    }
    return (seen & 0x8080808080808080) == 0;
}

static inline bool parse_short_decimal(const uint8_t *text, size_t length, int scale, int64_t limit,
                                       int64_t *value) {
    size_t first = text[0] == '-';
    size_t point = length;
    uint64_t number = 0;
    for (size_t i = first; i < length; i++) {
        unsigned digit = text[i] - (unsigned)'0';
        if (digit <= 9) {
            number = number * 10 + digit;
        } else if (text[i] == '.' && point == length && i > first) {
            point = i;
        } else {
            return false;
        }
    }
    int missing = scale - (point < length ? (int)(length - point - 1) : 0);
    for (; missing > 0 && number < (uint64_t)limit; missing--) {
        number *= 10;
    }
    *value = first ? -(int64_t)(number & INT64_MAX) : (int64_t)number;
    return length > first && missing == 0 && number < (uint64_t)limit;
}

/* False if the value needs decode.c; nothing is taken then. */
static inline bool take_shortcut(Run *run, const Shortcut *shortcut, Builder *builder, size_t row) {
    size_t length = run->next[0];
    switch (shortcut->kind) {
    case SHORTCUT_INT32:
    case SHORTCUT_INT64:
        return take_integer(run, shortcut->kind, builder->column.data, row);
    case SHORTCUT_DOUBLE:
        memcpy((double *)builder->column.data + row, run->next, sizeof(double));
        memcpy(run->summed, run->next, sizeof(double));
        *run = (Run){run->next + sizeof(double), run->summed + sizeof(double)};
        return true;
    case SHORTCUT_DECIMAL:
        if (length > SHORT_DECIMAL_DIGITS || !sum_short_string(run, length) ||
            !parse_short_decimal(run->next + 1, length, builder->type.scale, shortcut->limit,
                                 (int64_t *)builder->column.data + row)) {
            return false;
        }
        break;
    case SHORTCUT_TEXT:
        if ((int64_t)length > shortcut->limit || !sum_short_string(run, length)) {
            return false;
        }
        builder_set_bytes(builder, row, (Slice){(const char *)run->next + 1, length});
        break;
    default:
        return false;
    }
    *run = (Run){run->next + 1 + length, run->summed + length};
    return true;
}

uint32_t record_take_shortcuts(RecordDecoder *decoder, Cursor *input, uint32_t first, size_t row) {
    Buffer *summed = &decoder->tally.summed;
    size_t count = decoder->sources.count;
    if (summed->capacity - summed->length <= count * SHORTCUT_BYTES) {
        buffer_reserve(summed, count * SHORTCUT_BYTES);
    }
    const uint8_t *end = input->next + input->remaining;
    Run run = {input->next, summed->data + summed->length};
    uint32_t number = first;
    for (; number <= count && end - run.next > SHORTCUT_BYTES; number++) {
        Cursor tag = {.next = run.next, .remaining = SHORTCUT_BYTES};
        bool is_there = cursor_varint(&tag) >> WIRE_TYPE_BITS == number;
        Run value = {tag.next, run.summed + sizeof number};
        memcpy(run.summed, &number, sizeof number);
        if (!is_there || !take_shortcut(&value, &decoder->shortcuts[number - 1],
                                        &decoder->builders[number - 1], row)) {
            break;
        }
        run = value;
    }
    summed->length = (size_t)(run.summed - summed->data);
    cursor_take(input, (size_t)(run.next - input->next));
    return number;
}
