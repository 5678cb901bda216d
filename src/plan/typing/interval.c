/* Arithmetic on dates and times: intervals, differences, and EXTRACT, which shares their units. */
#include "plan/typing/function.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <ctype.h>
#include <string.h>

typedef enum Part {
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MICROSECOND,
    PART_COUNT,
} Part;

/* In months for the first two, and else in microseconds. */
static const int64_t part_sizes[PART_COUNT] = {
    12, 1, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, 1};

typedef struct Unit {
    const char *name;
    Part first;
    Part last;
    int multiple;
} Unit;

static const Unit units[] = {
    {"year", PART_YEAR, PART_YEAR, 1},
    {"quarter", PART_MONTH, PART_MONTH, 3},
    {"month", PART_MONTH, PART_MONTH, 1},
    {"week", PART_DAY, PART_DAY, 7},
    {"day", PART_DAY, PART_DAY, 1},
    {"hour", PART_HOUR, PART_HOUR, 1},
    {"minute", PART_MINUTE, PART_MINUTE, 1},
    {"second", PART_SECOND, PART_SECOND, 1},
    {"microsecond", PART_MICROSECOND, PART_MICROSECOND, 1},
    {"year_month", PART_YEAR, PART_MONTH, 1},
    {"day_hour", PART_DAY, PART_HOUR, 1},
    {"day_minute", PART_DAY, PART_MINUTE, 1},
    {"day_second", PART_DAY, PART_SECOND, 1},
    {"day_microsecond", PART_DAY, PART_MICROSECOND, 1},
    {"hour_minute", PART_HOUR, PART_MINUTE, 1},
    {"hour_second", PART_HOUR, PART_SECOND, 1},
    {"hour_microsecond", PART_HOUR, PART_MICROSECOND, 1},
    {"minute_second", PART_MINUTE, PART_SECOND, 1},
    {"minute_microsecond", PART_MINUTE, PART_MICROSECOND, 1},
    {"second_microsecond", PART_SECOND, PART_MICROSECOND, 1},
};

/* Longer than any span of dates, and safe to add to one. */
#define LONGEST_INTERVAL (INT64_MAX / 4)

static const Unit *find_unit(const Expression *name, Error *error) {
    for (size_t i = 0; is_text_constant(name) && i < COUNT_OF(units); i++) {
        if (slice_is_word(name->value.bytes, units[i].name)) {
            return &units[i];
        }
    }
    error_set(error, ERROR_BAD_ARGUMENT, "Expected a unit of time, such as DAY or HOUR_MINUTE");
    return NULL;
}

static Expression *unit_constant(Typing *typing, const Unit *unit) {
    return integer_constant(typing, unit - units);
}

/* Reads '1 2:30'. Numbers that are missing are the first ones. False if there are too many. */
static bool read_compound(Slice text, const Unit *unit, Int128 *total) {
    Int128 numbers[PART_COUNT] = {0};
    int count = 0;
    int digits = 0;
    text = slice_trim(text);
    for (size_t i = 0; i < text.length; i++) {
        if (!isdigit((unsigned char)text.data[i])) {
            continue;
        }
        if (i == 0 || !isdigit((unsigned char)text.data[i - 1])) {
            digits = 0;
            if (count++ > (int)(unit->last - unit->first)) {
                return false;
            }
        }
        numbers[count - 1] = MINIMUM(numbers[count - 1] * 10 + text.data[i] - '0', INT64_MAX);
        digits++;
    }
    if (unit->last == PART_MICROSECOND && count > 0 && digits < TIME_MAX_SCALE) {
        numbers[count - 1] *= power_of_ten(TIME_MAX_SCALE - digits);
    }
    for (int i = 0; i < count; i++) {
        *total += numbers[i] * part_sizes[(int)unit->last - count + 1 + i];
    }
    *total *= text.length > 0 && text.data[0] == '-' ? -1 : 1;
    return true;
}

/* (amount, unit, sign) */
static Value measure_interval(Call *call) {
    Value amount = call->arguments[0];
    const Unit *unit = &units[call->arguments[1].integer];
    Int128 total = 0;
    bool valid = true;
    if (unit->first != unit->last) {
        valid = read_compound(amount.bytes, unit, &total);
    } else if (unit->first == PART_SECOND) {
        valid = number_to_decimal(call, amount, TIME_MAX_SCALE, &total);
    } else {
        total = number_clamp(amount.integer, -LONGEST_INTERVAL, LONGEST_INTERVAL) * unit->multiple *
                part_sizes[unit->first];
    }
    total = number_clamp(total, -LONGEST_INTERVAL, LONGEST_INTERVAL) * call->arguments[2].integer;
    return valid ? value_integer((int64_t)total) : call_reject(call, "Incorrect INTERVAL", amount);
}

static Expression *measure(Typing *typing, Expression *amount, const Unit *unit, int sign) {
    if (unit->first != unit->last) {
        amount = as_string(typing, amount);
    } else {
        amount =
            unit->first == PART_SECOND ? as_number(typing, amount) : as_integer(typing, amount);
    }
    return function_apply_named(
        typing, "measure_interval", type_of(TYPE_BIGINT),
        EXPRESSIONS(amount, unit_constant(typing, unit), integer_constant(typing, sign)));
}

Expression *typing_interval(Typing *typing, Expression *amount, const char *unit, bool *in_months,
                            Error *error) {
    const Unit *found = find_unit(text_constant(typing, unit), error);
    *in_months = found && found->first <= PART_MONTH;
    return found ? measure(typing, amount, found, 1) : NULL;
}

/* The day of the month stays, unless the new month is too short for it. */
static Int128 months_later(int64_t micros, int64_t months) {
    Clock clock = clock_of((Value){.kind = VALUE_DATETIME, .integer = micros});
    int64_t month = clock.date.year * INT64_C(12) + clock.date.month - 1 + months;
    if (month < 0 || month / 12 > 9999) {
        return INT64_MAX;
    }
    CivilDate date = {.year = (int32_t)(month / 12), .month = (int32_t)(month % 12) + 1};
    date.day = MINIMUM(clock.date.day, days_in_month(date.year, date.month));
    return days_from_civil(date) * MICROS_PER_DAY + floor_remainder(micros, MICROS_PER_DAY);
}

/* Text shows a fraction only if there is one. */
static Value as_shown(Call *call, ValueKind kind, Int128 micros) {
    Call typed = *call;
    typed.kind = kind;
    typed.scale = micros % MICROS_PER_SECOND == 0 ? 0 : TIME_MAX_SCALE;
    Value value = (kind == VALUE_TIME ? time_result : moment_result)(&typed, micros);
    if (value.kind == VALUE_NULL) {
        return value;
    }
    value = (Value){.kind = kind, .scale = (uint8_t)typed.scale, .integer = value.integer};
    value_append_text(call->buffer, value, NULL);
    return call_string(call);
}

/* (start, amount[, whether the unit is a day or more]). Text gives text. */
static Value add_interval(Call *call) {
    int64_t amount = call->arguments[1].integer;
    if (call->kind == VALUE_TIME) {
        Int128 sum = (Int128)call->arguments[0].integer + amount;
        return sum == number_clamp(sum, -TIME_MAX_MICROS, TIME_MAX_MICROS)
                   ? time_result(call, sum)
                   : call_warn(call, ERROR_INCORRECT_VALUE,
                               "Datetime function: time field overflow");
    }
    Moment start = {0};
    if (!moment_from_value(call, call->arguments[0], &start)) {
        return (Value){0};
    }
    if (start.has_offset) {
        return call_fail(call, ERROR_NOT_SUPPORTED, "Cast a time with an offset to DATETIME first");
    }
    bool in_months = call->function->variant;
    Int128 end = in_months ? months_later(start.micros, amount) : (Int128)start.micros + amount;
    if (call->kind != VALUE_TEXT) {
        return moment_result(call, end);
    }
    bool stays_date = !start.has_time && call->arguments[2].integer;
    return as_shown(call, stays_date ? VALUE_DATE : VALUE_DATETIME, end);
}

static Type sum_type(const Expression *start, const Expression *amount, const Unit *unit) {
    int scale = unit->last == PART_MICROSECOND ? TIME_MAX_SCALE : 0;
    if (unit->first == PART_SECOND && unit->last == PART_SECOND) {
        scale = is_string(amount->type) ? TIME_MAX_SCALE : time_scale(amount);
    }
    scale = MAXIMUM(scale, start->type.scale);
    if (!type_is_temporal(start->type)) {
        return type_sized(TYPE_VARCHAR, 29);
    }
    if (start->type.kind == TYPE_DATE && unit->last <= PART_DAY) {
        return start->type;
    }
    return type_temporal(start->type.kind == TYPE_TIME ? TYPE_TIME : TYPE_DATETIME, scale);
}

/* (start, amount[, unit]) */
static Expression *build_date_add(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    const Unit *unit =
        find_unit(arguments.count > 2 ? arguments.items[2] : text_constant(typing, "day"), error);
    if (!unit) {
        return NULL;
    }
    Expression *start = arguments.items[0];
    if (start->type.kind != TYPE_TIME || unit->last <= PART_DAY) {
        start = conversion_source(typing, start, type_of(TYPE_DATETIME));
    }
    Expression *amount = arguments.items[1];
    return function_apply_named(typing, unit->first <= PART_MONTH ? "add_months" : "add_micros",
                                sum_type(start, amount, unit),
                                EXPRESSIONS(start, measure(typing, amount, unit, function->variant),
                                            integer_constant(typing, unit->last <= PART_DAY)));
}

static Expression *build_timestampadd(Typing *typing, const Function *function,
                                      Expressions arguments, Error *error) {
    Expression **given = arguments.items;
    return build_date_add(typing, function, EXPRESSIONS(given[2], given[1], given[0]), error);
}

/* Whole months, where `from` is not after `to`. */
static int64_t months_between(Value from, Value to) {
    CivilDate first = clock_of(from).date;
    CivilDate last = clock_of(to).date;
    int64_t short_of = (first.day - last.day) * MICROS_PER_DAY +
                       floor_remainder(from.integer, MICROS_PER_DAY) -
                       floor_remainder(to.integer, MICROS_PER_DAY);
    return (last.year - first.year) * INT64_C(12) + last.month - first.month - (short_of > 0);
}

static Value count_units(Call *call) {
    const Unit *unit = &units[call->arguments[0].integer];
    Value from = call->arguments[1];
    Value to = call->arguments[2];
    Int128 span = (Int128)to.integer - from.integer;
    if (unit->first <= PART_MONTH) {
        span = span >= 0 ? months_between(from, to) : -months_between(to, from);
    }
    return number_result(call, span / part_sizes[unit->first] / unit->multiple);
}

static Expression *build_timestampdiff(Typing *typing, const Function *function,
                                       Expressions arguments, Error *error) {
    const Unit *unit = find_unit(arguments.items[0], error);
    if (!unit || unit->first != unit->last) {
        return wrong_argument(function->name, "it takes a simple unit, such as DAY", error);
    }
    arguments.items[0] = unit_constant(typing, unit);
    return function_apply(typing, function, type_of(TYPE_BIGINT), arguments);
}

/* A moment if the value has both a date and a time, or is of a date's type; else a time. */
static bool read_either(Call *call, Value value, Moment *moment) {
    bool is_moment = value.kind == VALUE_DATE || value.kind == VALUE_DATETIME;
    if (!is_moment && !time_from_value(call, value, moment)) {
        return false;
    }
    return !(is_moment || moment->has_date) || moment_from_value(call, value, moment);
}

/* (value, unit): the parts' digits side by side. */
static Value extract_compound(Call *call) {
    const Unit *unit = &units[call->arguments[1].integer];
    Moment moment = {0};
    if (!read_either(call, call->arguments[0], &moment)) {
        return (Value){0};
    }
    Clock clock = clock_of(
        (Value){.kind = moment.has_date ? VALUE_DATETIME : VALUE_TIME, .integer = moment.micros});
    const int64_t parts[PART_COUNT] = {clock.date.year,  clock.date.month, clock.date.day,
                                       clock.hour,       clock.minute,     clock.second,
                                       clock.microsecond};
    int64_t number = 0;
    for (Part part = unit->first; part <= unit->last && part < PART_COUNT; part++) {
        number = number * (part == PART_MICROSECOND ? MICROS_PER_SECOND : 100) + parts[part];
    }
    return value_integer(clock.negative ? -number : number);
}

static Expression *build_extract(Typing *typing, const Function *function, Expressions arguments,
                                 Error *error) {
    const Unit *unit = find_unit(arguments.items[0], error);
    Expression *value = arguments.items[1];
    if (!unit) {
        return NULL;
    }
    if (unit->first == unit->last && unit->last <= PART_DAY) {
        return typing_call(typing, unit->name, EXPRESSIONS(value), error);
    }
    value = unit->first < PART_DAY ? as_temporal(typing, value, TYPE_DATE)
                                   : conversion_source(typing, value, type_of(TYPE_TIME));
    return function_apply(typing, function, type_of(TYPE_BIGINT),
                          EXPRESSIONS(value, unit_constant(typing, unit)));
}

static Value add_time(Call *call) {
    Moment start = {0};
    Moment time = {0};
    if (!read_either(call, call->arguments[0], &start) ||
        !read_either(call, call->arguments[1], &time) || time.has_date) {
        return (Value){0};
    }
    Int128 sum = (Int128)start.micros + (Int128)time.micros * call->function->variant;
    if (call->kind == VALUE_TEXT) {
        return as_shown(call, start.has_date ? VALUE_DATETIME : VALUE_TIME, sum);
    }
    return (call->kind == VALUE_TIME ? time_result : moment_result)(call, sum);
}

/* NULL unless both are times, or both are moments. */
static Value subtract_times(Call *call) {
    Moment first = {0};
    Moment second = {0};
    bool alike = read_either(call, call->arguments[0], &first) &&
                 read_either(call, call->arguments[1], &second) &&
                 first.has_date == second.has_date && first.has_time == second.has_time;
    return alike ? time_result(call, (Int128)first.micros - second.micros) : (Value){0};
}

static Expression *build_on_times(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    (void)error;
    int scale = MAXIMUM(time_scale(arguments.items[0]), time_scale(arguments.items[1]));
    for (size_t i = 0; i < arguments.count; i++) {
        arguments.items[i] = conversion_source(typing, arguments.items[i], type_of(TYPE_TIME));
    }
    Type start = arguments.items[0]->type;
    Type type = type_sized(TYPE_VARCHAR, 29);
    if (function->result == RESULT_TIME || start.kind == TYPE_TIME) {
        type = type_temporal(TYPE_TIME, scale);
    } else if (type_is_temporal(start)) {
        type = type_temporal(TYPE_DATETIME, scale);
    }
    return function_apply(typing, function, type, arguments);
}

static Value subtract_dates(Call *call) {
    return value_integer(call->arguments[0].integer - call->arguments[1].integer);
}

/* Of YYYYMM or YYMM, counted from year 0; negative if it is neither. */
static Int128 period_months(int64_t period) {
    int64_t year = period / 100;
    int64_t month = period % 100;
    bool valid = period > 0 && month >= 1 && month <= 12;
    return valid ? (Int128)(year < 100 ? full_year(year) : year) * 12 + month - 1 : -1;
}

static Value compute_period(Call *call) {
    bool adds = call->function->variant;
    Int128 first = period_months(call->arguments[0].integer);
    Int128 second = adds ? call->arguments[1].integer : period_months(call->arguments[1].integer);
    if (first < 0 || (adds ? first + second : second) < 0) {
        return call_fail(call, ERROR_BAD_ARGUMENT,
                         "Incorrect arguments to %s: a period is YYYYMM or YYMM",
                         call->function->name);
    }
    Int128 sum = first + second;
    return number_result(call, adds ? sum / 12 * 100 + sum % 12 + 1 : first - second);
}

const Function interval_functions[] = {
    {"measure_interval", .evaluate = measure_interval},
    {"add_micros", .evaluate = add_interval, .variant = false},
    {"add_months", .evaluate = add_interval, .variant = true},
    {"date_add", "aa|a", .build = build_date_add, .variant = 1},
    {"date_sub", "aa|a", .build = build_date_add, .variant = -1},
    {"timestampadd", "aaa", .build = build_timestampadd, .variant = 1},
    {"timestampdiff", "aTT", .evaluate = count_units, .build = build_timestampdiff},
    {"extract", "aa", .evaluate = extract_compound, .build = build_extract},
    {"addtime", "aa", .evaluate = add_time, .build = build_on_times, .variant = 1},
    {"subtime", "aa", .evaluate = add_time, .build = build_on_times, .variant = -1},
    {"timediff", "aa", RESULT_TIME, subtract_times, .build = build_on_times},
    {"datediff", "DD", RESULT_INTEGER, subtract_dates, "($1 - $2)", .flags = FUNCTION_TOTAL},
    {"period_add", "ii", RESULT_INTEGER, compute_period, .variant = true},
    {"period_diff", "ii", RESULT_INTEGER, compute_period, .variant = false},
    {0},
};
