/* Intervals. No client has such a type, so one is the text that Hive prints for it, in a type whose
 * `precision` says which kind it is. What computes with one first takes it back to a count of
 * months or of microseconds. */
#include "base/calendar.h"
#include "plan/hive/rules.h"
#include "plan/hive/text_form.h"
#include "plan/typing/number.h"

#include <string.h>

typedef enum IntervalKind {
    NO_INTERVAL,
    YEAR_MONTH,
    DAY_TIME,
} IntervalKind;

enum {
    MONTHS_PER_YEAR = 12,
    MAX_AMOUNT_DIGITS = 20,
};

static IntervalKind kind_of(Type type) {
    return type.kind == TYPE_TEXT ? (IntervalKind)type.precision : NO_INTERVAL;
}

bool hive_is_interval(Type type) {
    return kind_of(type) != NO_INTERVAL;
}

static bool read_amount(Slice text, int64_t worth, Int128 *total) {
    Numeral numeral = numeral_scan(text);
    bool valid = numeral.complete && numeral.text.length > 0 &&
                 (worth == MICROS_PER_SECOND || numeral.fraction.length == 0) &&
                 numeral_to_decimal(&numeral, TIME_MAX_SCALE, total) &&
                 number_fits(*total, MAX_AMOUNT_DIGITS);
    *total = valid ? *total * worth / MICROS_PER_SECOND : 0;
    return valid;
}

/* 'years-months' or 'days hours:minutes:seconds', after an optional sign. */
static bool read_fields(Slice text, IntervalKind kind, Int128 *total) {
    bool negative = text.length > 0 && *text.data == '-';
    Slice rest = {text.data + negative, text.length - negative};
    Slice first = {0};
    int64_t major = 0;
    int64_t minor = 0;
    bool valid = slice_split(&rest, kind == YEAR_MONTH ? '-' : ' ', &first) && rest.data &&
                 slice_to_integer(first, &major) && major >= 0 &&
                 (kind == YEAR_MONTH
                      ? slice_to_integer(rest, &minor) && minor >= 0 && minor < MONTHS_PER_YEAR
                      : hive_parse_time(rest, &minor));
    *total = (Int128)major * (kind == YEAR_MONTH ? MONTHS_PER_YEAR : MICROS_PER_DAY) + minor;
    *total = negative ? -*total : *total;
    return valid;
}

/* (text, IntervalKind, what one of a plain amount is worth or else 0) */
static Value measure(Call *call) {
    Slice text = slice_trim(call->arguments[0].bytes);
    int64_t worth = call->arguments[2].integer;
    Int128 total = 0;
    bool valid = text.length > 0 &&
                 (worth > 0 ? read_amount(text, worth, &total)
                            : read_fields(text, (IntervalKind)call->arguments[1].integer, &total));
    return valid && total == (int64_t)total ? value_integer((int64_t)total) : (Value){0};
}

/* (count, IntervalKind) */
static Value spell(Call *call) {
    Value given = call->arguments[0];
    unsigned long long count = given.integer < 0 ? -given.natural : given.natural;
    buffer_append(call->buffer, "-", given.integer < 0);
    if (call->arguments[1].integer == YEAR_MONTH) {
        buffer_printf(call->buffer, "%llu-%llu", count / MONTHS_PER_YEAR, count % MONTHS_PER_YEAR);
    } else {
        buffer_printf(call->buffer, "%llu ", count / MICROS_PER_DAY);
        Value time = {
            .kind = VALUE_TIME, .scale = TIME_MAX_SCALE, .natural = count % MICROS_PER_DAY};
        value_append_text(call->buffer, time, NULL);
        buffer_append_text(call->buffer, "000");
    }
    return call_string(call);
}

static Value micros_between(Call *call) {
    return value_integer(call->arguments[0].integer - call->arguments[1].integer);
}

static Expression *count_of(Typing *typing, Expression *text, IntervalKind kind, int64_t worth) {
    if (kind_of(text->type) == kind && text->function &&
        strcmp(text->function, "hive.interval_text") == 0) {
        return text->arguments.items[0];
    }
    return hive_apply_named(typing, "interval_count", type_of(TYPE_BIGINT),
                            EXPRESSIONS(hive_convert(typing, text, type_of(TYPE_TEXT)),
                                        integer_constant(typing, kind),
                                        integer_constant(typing, worth)));
}

static Expression *interval_of(Typing *typing, Expression *count, IntervalKind kind) {
    Type type = type_of(TYPE_TEXT);
    type.precision = (uint8_t)kind;
    return count ? hive_apply_named(typing, "interval_text", type,
                                    EXPRESSIONS(count, integer_constant(typing, kind)))
                 : NULL;
}

Expression *hive_interval_key(Typing *typing, Expression *value, Type interval) {
    return count_of(typing, value, kind_of(interval), 0);
}

Expression *hive_interval(Typing *typing, Expression *amount, const char *unit, Error *error) {
    static const struct {
        const char *name;
        IntervalKind kind;
        int64_t worth;
    } units[] = {
        {"YEAR", YEAR_MONTH, MONTHS_PER_YEAR},
        {"MONTH", YEAR_MONTH, 1},
        {"YEAR_MONTH", YEAR_MONTH, 0},
        {"WEEK", DAY_TIME, 7 * MICROS_PER_DAY},
        {"DAY", DAY_TIME, MICROS_PER_DAY},
        {"HOUR", DAY_TIME, MICROS_PER_HOUR},
        {"MINUTE", DAY_TIME, MICROS_PER_MINUTE},
        {"SECOND", DAY_TIME, MICROS_PER_SECOND},
        {"DAY_SECOND", DAY_TIME, 0},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (name_equals(units[i].name, unit)) {
            Expression *count = count_of(typing, amount, units[i].kind, units[i].worth);
            if (expression_is_null(count) && !expression_is_null(amount)) {
                error_set(error, ERROR_INCORRECT_LITERAL,
                          "Incorrect INTERVAL value for the unit %s", unit);
                return NULL;
            }
            return interval_of(typing, count, units[i].kind);
        }
    }
    return wrong_argument("INTERVAL", "HiveQL has no such unit", error);
}

/* A date stays one if whole months are added, or in Spark whole days. */
static Expression *shift(Typing *typing, Expression *time, Expression *count, IntervalKind kind,
                         Error *error) {
    bool whole_days = expression_is_constant(count) && count->value.integer % MICROS_PER_DAY == 0;
    bool stays_date =
        time->type.kind == TYPE_DATE && (kind == YEAR_MONTH || (is_spark(typing) && whole_days));
    time = hive_cast(typing, time, hive_timestamp_type(), error);
    return time ? hive_apply_named(typing, kind == YEAR_MONTH ? "shift_months" : "shift_micros",
                                   stays_date ? type_of(TYPE_DATE) : time->type,
                                   EXPRESSIONS(time, count))
                : NULL;
}

static Expression *negated(Typing *typing, Expression *count, bool negates, Error *error) {
    return negates ? hive_function_call(typing, "-", EXPRESSIONS(count), error) : count;
}

Expression *hive_add_times(Typing *typing, Expressions operands, bool subtracts, Error *error) {
    Expression *left = operands.items[0];
    Expression *right = operands.items[operands.count - 1];
    if (!subtracts && !hive_is_interval(right->type)) {
        left = right;
        right = operands.items[0];
    }
    IntervalKind kind = kind_of(right->type);
    if (kind == NO_INTERVAL && subtracts && operands.count == 2 && type_is_temporal(left->type) &&
        type_is_temporal(right->type)) {
        Expressions times = EXPRESSIONS(hive_convert(typing, left, hive_timestamp_type()),
                                        hive_convert(typing, right, hive_timestamp_type()));
        return interval_of(typing,
                           hive_apply_named(typing, "micros_between", type_of(TYPE_BIGINT), times),
                           DAY_TIME);
    }
    if (kind == NO_INTERVAL || type_is_numeric(left->type) ||
        (hive_is_interval(left->type) && kind_of(left->type) != kind)) {
        return wrong_argument(subtracts ? "-" : "+",
                              "a time takes an INTERVAL, and an interval one of its own kind. To "
                              "add days, use date_add",
                              error);
    }
    Expression *count = negated(typing, count_of(typing, right, kind, 0), subtracts, error);
    if (operands.count == 1) {
        return interval_of(typing, count, kind);
    }
    if (!hive_is_interval(left->type)) {
        return shift(typing, left, count, kind, error);
    }
    return interval_of(
        typing,
        hive_function_call(typing, "+", EXPRESSIONS(count_of(typing, left, kind, 0), count), error),
        kind);
}

Expression *hive_interval_part(Typing *typing, Expression *interval, const char *part,
                               Error *error) {
    static const struct {
        const char *name;
        IntervalKind kind;
        int64_t worth;
        int64_t cycle;
    } parts[] = {
        {"year", YEAR_MONTH, MONTHS_PER_YEAR, INT32_MAX},
        {"month", YEAR_MONTH, 1, MONTHS_PER_YEAR},
        {"day", DAY_TIME, MICROS_PER_DAY, INT32_MAX},
        {"hour", DAY_TIME, MICROS_PER_HOUR, 24},
        {"minute", DAY_TIME, MICROS_PER_MINUTE, 60},
        {"second", DAY_TIME, MICROS_PER_SECOND, 60},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strcmp(parts[i].name, part) == 0 && parts[i].kind == kind_of(interval->type)) {
            Expression *count = count_of(typing, interval, parts[i].kind, 0);
            count = hive_function_call(
                typing, "div", EXPRESSIONS(count, integer_constant(typing, parts[i].worth)), error);
            count = hive_function_call(
                typing, "%", EXPRESSIONS(count, integer_constant(typing, parts[i].cycle)), error);
            return hive_convert(typing, count, type_of(TYPE_INT));
        }
    }
    return wrong_argument(part, "it takes no interval of this kind", error);
}

static Expression *build_from_text(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    (void)error;
    IntervalKind kind = (IntervalKind)function->variant;
    return interval_of(typing, count_of(typing, arguments.items[0], kind, 0), kind);
}

const Function hive_interval_functions[] = {
    {"hive.interval_count", .evaluate = measure},
    {"hive.interval_text", .evaluate = spell},
    {"hive.micros_between", .evaluate = micros_between},
    {"hive.interval_year_month", "t", .build = build_from_text, .variant = YEAR_MONTH},
    {"hive.interval_day_time", "t", .build = build_from_text, .variant = DAY_TIME},
    {0},
};
