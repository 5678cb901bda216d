#include "format/orc/write/summary.h"

#include "base/calendar.h"
#include "format/orc/write/message.h"

#include <math.h>

/* Field numbers of ColumnStatistics, and of the messages in it. */
enum {
    VALUE_COUNT = 1,
    INTEGERS = 2,
    REALS = 3,
    TEXTS = 4,
    BOOLEANS = 5,
    DECIMALS = 6,
    DATES = 7,
    BINARIES = 8,
    TIMES = 9,
    HAS_NULL = 10,

    LEAST = 1,
    GREATEST = 2,
    SUM = 3,
    LEAST_UTC = 3,
    GREATEST_UTC = 4,
};

void orc_summary_merge(Arena *arena, OrcSummary *into, const OrcSummary *from) {
    into->has_null = into->has_null || from->has_null;
    if (from->value_count == 0) {
        return;
    }
    bool first = into->value_count == 0;
    into->value_count += from->value_count;
    into->sum += from->sum;
    into->real_sum += from->real_sum;
    into->least = first ? from->least : MINIMUM(into->least, from->least);
    into->greatest = first ? from->greatest : MAXIMUM(into->greatest, from->greatest);
    into->least_real = first ? from->least_real : MINIMUM(into->least_real, from->least_real);
    into->greatest_real =
        first ? from->greatest_real : MAXIMUM(into->greatest_real, from->greatest_real);
    if (!from->least_text.data) {
        return;
    }
    if (first || slice_compare(from->least_text, into->least_text) < 0) {
        into->least_text = arena_slice(arena, from->least_text);
    }
    if (first || slice_compare(from->greatest_text, into->greatest_text) > 0) {
        into->greatest_text = arena_slice(arena, from->greatest_text);
    }
}

static void append_signed(Buffer *message, uint32_t field, Int128 value) {
    message_number(message, field, zigzag_encode((int64_t)value));
}

static void append_decimal(Buffer *message, uint32_t field, Int128 unscaled, int scale) {
    Buffer text = {0};
    value_append_text(&text, value_decimal(unscaled, scale), NULL);
    message_nest(message, field, &text);
}

/* Newer readers know a NaN by the sum; bounds that hold everything keep older ones right. Java
 * orders -0.0 below 0.0, and compares them as unequal. */
static void append_reals(const OrcSummary *summary, Buffer *part) {
    bool unknown = isnan(summary->real_sum);
    double least = summary->least_real == 0 ? -0.0 : summary->least_real;
    double greatest = summary->greatest_real == 0 ? 0.0 : summary->greatest_real;
    message_real(part, LEAST, unknown ? -(double)INFINITY : least);
    message_real(part, GREATEST, unknown ? (double)INFINITY : greatest);
    message_real(part, SUM, summary->real_sum);
}

static void append_times(const OrcSummary *summary, Buffer *part) {
    int64_t least = floor_divide((int64_t)summary->least, 1000);
    int64_t greatest = floor_divide((int64_t)summary->greatest, 1000);
    append_signed(part, LEAST, least);
    append_signed(part, GREATEST, greatest);
    append_signed(part, LEAST_UTC, least);
    append_signed(part, GREATEST_UTC, greatest);
}

/* Returns the field that takes the part, or 0 if the kind has none. */
static uint32_t append_bounds(const OrcSummary *summary, const OrcNode *node, Buffer *part) {
    Buffer trues = {0};
    switch (node->kind) {
    case ORC_BOOLEAN:
        append_varint(&trues, (UInt128)summary->sum);
        message_nest(part, 1, &trues);
        return BOOLEANS;
    case ORC_BYTE:
    case ORC_SHORT:
    case ORC_INT:
    case ORC_LONG:
    case ORC_DATE:
        append_signed(part, LEAST, summary->least);
        append_signed(part, GREATEST, summary->greatest);
        if (node->kind != ORC_DATE && summary->sum == (int64_t)summary->sum) {
            append_signed(part, SUM, summary->sum);
        }
        return node->kind == ORC_DATE ? DATES : INTEGERS;
    case ORC_FLOAT:
    case ORC_DOUBLE:
        append_reals(summary, part);
        return REALS;
    case ORC_DECIMAL:
        append_decimal(part, LEAST, summary->least, node->field->type.scale);
        append_decimal(part, GREATEST, summary->greatest, node->field->type.scale);
        return DECIMALS;
    case ORC_TIMESTAMP:
    case ORC_INSTANT:
        append_times(summary, part);
        return TIMES;
    case ORC_STRING:
    case ORC_VARCHAR:
    case ORC_CHAR:
        /* Whole, however long: readers before ORC 1.6 take cut bounds for a column of NULLs. */
        message_bytes(part, LEAST, summary->least_text);
        message_bytes(part, GREATEST, summary->greatest_text);
        append_signed(part, SUM, summary->sum);
        return TEXTS;
    case ORC_BINARY:
        append_signed(part, 1, summary->sum);
        return BINARIES;
    default:
        return 0;
    }
}

void orc_summary_append(const OrcSummary *summary, const OrcNode *node, Buffer *message,
                        uint32_t field) {
    Buffer statistics = {0};
    Buffer part = {0};
    message_number(&statistics, VALUE_COUNT, summary->value_count);
    uint32_t part_field = append_bounds(summary, node, &part);
    if (summary->value_count == 0 && node->kind != ORC_BOOLEAN) {
        part.length = 0;
    }
    if (part_field != 0) {
        message_nest(&statistics, part_field, &part);
    }
    message_number(&statistics, HAS_NULL, summary->has_null);
    message_nest(message, field, &statistics);
}
