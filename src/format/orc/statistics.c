/* Turns a column's recorded statistics into bounds on the values that the reader gives. */
#include "format/orc/statistics.h"

#include "base/calendar.h"
#include "format/rebase.h"

#include <math.h>
#include <string.h>

enum {
    /* Writer versions. The first recorded wrong maximums for stripes and files. */
    VERSION_FIRST = 0,
    /* Times in UTC begin here. Java's writer of this version broke the bounds of short decimals. */
    VERSION_UTC_TIMES = 6,
    SHORT_DECIMAL_DIGITS = 18,
    MICROS_PER_MILLI = 1000,
};
#define MILLIS_LIMIT INT64_C(9000000000000000)
#define YEAR_1901 (-25202 * MICROS_PER_DAY)

static bool is_apache(const OrcTail *tail) {
    return tail->footer->writer == ORC_WRITER_JAVA || tail->footer->writer == ORC_WRITER_CPP;
}

static void bound_integers(const Orc__IntegerRange *range, ValueKind kind, Bounds *bounds) {
    if (range && range->has_least && range->has_greatest) {
        bounds->least = (Value){.kind = kind, .integer = range->least};
        bounds->greatest = (Value){.kind = kind, .integer = range->greatest};
    }
}

static void bound_booleans(const Orc__Statistics *statistics, Bounds *bounds) {
    if (statistics->booleans && statistics->booleans->n_trues == 1) {
        bounds->least = value_boolean(statistics->booleans->trues[0] == statistics->value_count);
        bounds->greatest = value_boolean(statistics->booleans->trues[0] > 0);
    }
}

/* A NaN can hide other values from the bounds, and only the sum shows that there was one. */
static void bound_reals(const Orc__RealRange *range, ValueKind kind, Bounds *bounds) {
    if (range && range->has_least && range->has_greatest && range->has_sum && !isnan(range->sum) &&
        !isnan(range->least) && !isnan(range->greatest)) {
        bounds->least = (Value){.kind = kind, .real = range->least};
        bounds->greatest = (Value){.kind = kind, .real = range->greatest};
        bounds->no_nans = true;
    }
}

static void bound_decimals(const OrcSummary *summary, Type type, Bounds *bounds) {
    const Orc__DecimalRange *range = summary->statistics->decimals;
    bool is_broken = summary->tail->footer->writer == ORC_WRITER_JAVA &&
                     summary->tail->postscript->writer_version == VERSION_UTC_TIMES &&
                     type.precision <= SHORT_DECIMAL_DIGITS;
    Value least = {0};
    Value greatest = {0};
    if (range && !is_broken && value_parse(orc_slice(range->least), type, &least) &&
        value_parse(orc_slice(range->greatest), type, &greatest)) {
        bounds->least = least;
        bounds->greatest = greatest;
    }
}

static void bound_dates(const OrcSummary *summary, Bounds *bounds) {
    const Orc__IntegerRange *range = summary->statistics->dates;
    if (!range || !range->has_least || !range->has_greatest ||
        range->least != (int32_t)range->least || range->greatest != (int32_t)range->greatest) {
        return;
    }
    bound_integers(range, VALUE_DATE, bounds);
    if (summary->tail->is_hybrid) {
        bounds->least.integer = rebase_julian_days((int32_t)range->least);
        bounds->greatest.integer = rebase_julian_days((int32_t)range->greatest);
    }
}

/* How far a recorded bound may be from what is read. Any writer may be a second out just before
 * 1970; and Java's takes the wrong offset near a change of the clocks. */
static int64_t time_slack(const OrcSummary *summary, ValueKind kind, int64_t time) {
    const int64_t near = 3 * MICROS_PER_DAY;
    const TimeZone *zone = summary->zone;
    bool is_steady = kind == VALUE_TIMESTAMP || (zone && time_zone_is_utc(zone)) ||
                     (zone && is_apache(summary->tail) &&
                      time_zone_offset(zone, time - near) == time_zone_offset(zone, time + near));
    return is_steady && time > YEAR_1901 ? MICROS_PER_SECOND + MICROS_PER_MILLI : near;
}

static Value time_bound(const OrcSummary *summary, ValueKind kind, int64_t millis, int direction) {
    if (millis < -MILLIS_LIMIT || millis > MILLIS_LIMIT) {
        return (Value){0};
    }
    int64_t time = millis * MICROS_PER_MILLI;
    time += direction * time_slack(summary, kind, time);
    return (Value){.kind = kind,
                   .integer = summary->tail->is_hybrid ? rebase_julian_micros(time) : time};
}

static void bound_times(const OrcSummary *summary, ValueKind kind, Bounds *bounds) {
    const Orc__TimeRange *range = summary->statistics->times;
    if (range && range->has_least && range->has_greatest &&
        summary->tail->postscript->writer_version >= VERSION_UTC_TIMES) {
        bounds->least = time_bound(summary, kind, range->least, -1);
        bounds->greatest = time_bound(summary, kind, range->greatest, 1);
    }
}

bool orc_text_may_be_mended(Slice text) {
    return text.length > 0 && memmem(text.data, text.length, "\xEF\xBF\xBD", 3) != NULL;
}

static Slice ascii_prefix(Slice text) {
    size_t length = 0;
    while (length < text.length && (uint8_t)text.data[length] < 0x80) {
        length++;
    }
    return (Slice){text.data, length};
}

static bool seeks_intact_text(const Predicate *leaf) {
    bool is_intact = leaf->kind == PREDICATE_IN;
    for (size_t i = 0; is_intact && i < leaf->values.count; i++) {
        const Value *value = &leaf->values.items[i];
        is_intact = value->kind == VALUE_TEXT && !orc_text_may_be_mended(value->bytes);
    }
    return is_intact;
}

/* Mending malformed text moves it among other text that is not ASCII, and so does a writer that
 * orders by UTF-16. So only a bound's ASCII prefix is safe, except to find text that is intact. */
static void bound_texts(Arena *arena, const OrcSummary *summary, const Predicate *leaf,
                        Bounds *bounds) {
    const Orc__TextRange *range = summary->statistics->texts;
    if (!range) {
        return;
    }
    Slice least = orc_slice(range->has_least ? range->least : range->lower_bound);
    Slice greatest = orc_slice(range->has_greatest ? range->greatest : range->upper_bound);
    if (!is_apache(summary->tail) || !seeks_intact_text(leaf) || orc_text_may_be_mended(least) ||
        orc_text_may_be_mended(greatest)) {
        least = ascii_prefix(least);
        size_t length = ascii_prefix(greatest).length;
        if (length < greatest.length) {
            char *raised = arena_copy(arena, greatest.data, length + 1);
            raised[length] = '\xFF';
            greatest = (Slice){raised, length + 1};
        }
    }
    bounds->least = value_text_slice(least);
    if (range->has_greatest || range->has_upper_bound) {
        bounds->greatest = value_text_slice(greatest);
    }
}

static void bound_values(const OrcSummary *summary, Bounds *bounds) {
    const Orc__Statistics *statistics = summary->statistics;
    Type type = summary->tail->types[summary->column];
    switch (summary->tail->footer->types[summary->column]->kind) {
    case ORC_BOOLEAN:
        bound_booleans(statistics, bounds);
        break;
    case ORC_BYTE:
        /* Where `char` is unsigned, the C++ writer records negative bytes as large ones. */
        if (statistics->integers && statistics->integers->greatest <= INT8_MAX) {
            bound_integers(statistics->integers, VALUE_INTEGER, bounds);
        }
        break;
    case ORC_SHORT:
    case ORC_INT:
    case ORC_LONG:
        bound_integers(statistics->integers, value_kind_of(type), bounds);
        break;
    case ORC_FLOAT:
    case ORC_DOUBLE:
        bound_reals(statistics->reals, value_kind_of(type), bounds);
        break;
    case ORC_DECIMAL:
        if (type.kind == TYPE_DECIMAL) {
            bound_decimals(summary, type, bounds);
        }
        break;
    case ORC_DATE:
        bound_dates(summary, bounds);
        break;
    case ORC_TIMESTAMP:
    case ORC_INSTANT:
        bound_times(summary, value_kind_of(type), bounds);
        break;
    default:
        break;
    }
}

/* Some writers leave out the flag or the count, so each must bear out the other. */
static Bounds bound_nulls(const OrcSummary *summary) {
    const Orc__Statistics *statistics = summary->statistics;
    if (!statistics || !statistics->has_value_count) {
        return (Bounds){0};
    }
    return (Bounds){.no_nulls = statistics->has_any_null && !statistics->any_null &&
                                statistics->value_count == summary->row_count,
                    .only_nulls = statistics->any_null && statistics->value_count == 0};
}

static bool has_value_bounds(const OrcSummary *summary) {
    return summary->statistics && summary->statistics->value_count > 0 &&
           summary->tail->postscript->writer_version != VERSION_FIRST;
}

bool orc_statistics_may_match(Arena *arena, const OrcSummary *summary, const Predicate *leaf) {
    Bounds bounds = bound_nulls(summary);
    OrcKind kind = summary->tail->footer->types[summary->column]->kind;
    /* Not CHAR, whose bounds are of the padded text. */
    if (has_value_bounds(summary) && (kind == ORC_STRING || kind == ORC_VARCHAR)) {
        bound_texts(arena, summary, leaf, &bounds);
    } else if (has_value_bounds(summary)) {
        bound_values(summary, &bounds);
    }
    return bounds_may_match(&bounds, leaf);
}

static bool is_plausible(Type type, const Bounds *bounds) {
    Int128 least = INT64_MIN;
    Int128 greatest = INT64_MAX;
    if (type_is_integer(type)) {
        type_integer_range(type, &least, &greatest);
    }
    return value_compare(bounds->least, bounds->greatest) <= 0 &&
           orc_bound_number(bounds->least) >= least &&
           orc_bound_number(bounds->greatest) <= greatest;
}

Bounds orc_promised_bounds(const OrcTail *tail, uint32_t column) {
    const Orc__Footer *footer = tail->footer;
    if (!is_apache(tail) || footer->n_statistics != footer->n_types ||
        tail->types[column].kind == TYPE_UNSUPPORTED) {
        return (Bounds){0};
    }
    OrcSummary summary = {.tail = tail,
                          .column = column,
                          .statistics = footer->statistics[column],
                          .row_count = tail->row_count};
    Bounds bounds = {.no_nulls = bound_nulls(&summary).no_nulls};
    Type type = tail->types[column];
    bool is_short_decimal = type.kind == TYPE_DECIMAL && type.precision <= SHORT_DECIMAL_DIGITS;
    if (has_value_bounds(&summary) &&
        (type_is_integer(type) || type.kind == TYPE_DATE || is_short_decimal)) {
        bound_values(&summary, &bounds);
    }
    if (value_is_comparable(bounds.least, bounds.greatest) && !is_plausible(type, &bounds)) {
        return (Bounds){0};
    }
    return bounds;
}
