/* Hive's functions of dates and timestamps, but for those that take a pattern. A timestamp is a
 * wall-clock time. */
#include "plan/hive/rules.h"
#include "plan/hive/text_form.h"
#include "plan/typing/moment.h"

#include <string.h>
#include <strings.h>

enum {
    MONTHS_PER_YEAR = 12,
    DAYS_PER_WEEK = 7,
    SECONDS_PER_LONG_MONTH = 31 * 86400,
    MONTHS_BETWEEN_PLACES = 8,
};

static Value date_result(Int128 days) {
    return days >= FIRST_DAY && days <= LAST_DAY ? value_integer((int64_t)days) : (Value){0};
}

/* As the call's DATE or timestamp. */
static Value moment_or_null(const Call *call, Int128 micros) {
    if (micros != (int64_t)micros || !moment_is_valid((int64_t)micros)) {
        return (Value){0};
    }
    return value_integer(call->kind == VALUE_DATE ? floor_divide((int64_t)micros, MICROS_PER_DAY)
                                                  : (int64_t)micros);
}

static int64_t time_of_day(Value moment) {
    return moment.kind == VALUE_DATE ? 0 : floor_remainder(moment.integer, MICROS_PER_DAY);
}

static bool is_last_day(CivilDate date) {
    return date.day == days_in_month(date.year, date.month);
}

/* A day that the new month lacks becomes its last. With `keeps_end`, so does a last day. */
static Value shift_months(Call *call, Value moment, Int128 months, bool keeps_end) {
    CivilDate date = clock_of(moment).date;
    months += (Int128)date.year * MONTHS_PER_YEAR + date.month - 1;
    if (months < 0 || months >= (Int128)10000 * MONTHS_PER_YEAR) {
        return (Value){0};
    }
    CivilDate moved = {(int32_t)(months / MONTHS_PER_YEAR), (int32_t)(months % MONTHS_PER_YEAR) + 1,
                       date.day};
    int32_t last = days_in_month(moved.year, moved.month);
    moved.day = keeps_end && is_last_day(date) ? last : MINIMUM(date.day, last);
    return moment_or_null(call,
                          (Int128)days_from_civil(moved) * MICROS_PER_DAY + time_of_day(moment));
}

static Value add_months(Call *call) {
    return shift_months(call, call->arguments[0], call->arguments[1].integer,
                        call->function->variant);
}

static Value add_micros(Call *call) {
    return moment_or_null(call, (Int128)call->arguments[0].integer + call->arguments[1].integer);
}

static Value add_days(Call *call) {
    return date_result(call->arguments[0].integer +
                       (Int128)call->arguments[1].integer * call->function->variant);
}

static Value days_between(Call *call) {
    return value_integer(call->arguments[0].integer - call->arguments[1].integer);
}

/* (later, earlier[, whether to round]). What is left over counts in months of 31 days. */
static Value months_between(Call *call) {
    CivilDate a = clock_of(call->arguments[0]).date;
    CivilDate b = clock_of(call->arguments[1]).date;
    double months = (a.year - b.year) * MONTHS_PER_YEAR + a.month - b.month;
    if (a.day != b.day && !(is_last_day(a) && is_last_day(b))) {
        int64_t seconds = (a.day - b.day) * (MICROS_PER_DAY / MICROS_PER_SECOND) +
                          time_of_day(call->arguments[0]) / MICROS_PER_SECOND -
                          time_of_day(call->arguments[1]) / MICROS_PER_SECOND;
        months += (double)seconds / SECONDS_PER_LONG_MONTH;
    }
    return value_double(call_integer(call, 2, true)
                            ? hive_round_double(months, false, MONTHS_BETWEEN_PLACES, false)
                            : months);
}

static Value last_day(Call *call) {
    CivilDate date = clock_of(call->arguments[0]).date;
    return date_result(call->arguments[0].integer + days_in_month(date.year, date.month) -
                       date.day);
}

/* The day is named by two letters, three, or in full. */
static Value next_day(Call *call) {
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    int32_t days = (int32_t)call->arguments[0].integer;
    Slice name = call->arguments[1].bytes;
    for (int i = 0; i < DAYS_PER_WEEK; i++) {
        bool fits = name.length == 2 || name.length == 3 || name.length == strlen(names[i]);
        if (fits && strncasecmp(name.data, names[i], name.length) == 0) {
            return date_result(days + 1 + floor_remainder(i - weekday_of(days) - 1, DAYS_PER_WEEK));
        }
    }
    return (Value){0};
}

static int32_t start_of_period(CivilDate date, int32_t months) {
    return days_from_civil((CivilDate){date.year, (date.month - 1) / months * months + 1, 1});
}

static Value truncate_date(Call *call) {
    static const struct {
        const char *name;
        int32_t months;
    } periods[] = {{"MM", 1},      {"MON", 1}, {"MONTH", 1}, {"Q", 3},
                   {"QUARTER", 3}, {"YY", 12}, {"YYYY", 12}, {"YEAR", 12}};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        if (slice_is_word(call->arguments[1].bytes, periods[i].name)) {
            return date_result(
                start_of_period(clock_of(call->arguments[0]).date, periods[i].months));
        }
    }
    return (Value){0};
}

/* `variant` is a length in seconds, or if negative in months. Weeks begin on Monday. */
static Value floor_moment(Call *call) {
    enum {
        FIRST_MONDAY = 4
    };
    int length = call->function->variant;
    Value moment = call->arguments[0];
    if (length < 0) {
        return value_integer(start_of_period(clock_of(moment).date, -length) * MICROS_PER_DAY);
    }
    return value_integer(moment.integer -
                         floor_remainder(moment.integer - FIRST_MONDAY * MICROS_PER_DAY,
                                         length * MICROS_PER_SECOND));
}

/* Hive gives these dates as strings, where Spark gives dates. */
static Expression *build_date_as_text(Typing *typing, const Function *function,
                                      Expressions arguments, Error *error) {
    (void)error;
    Expression *date = hive_apply(typing, function, type_of(TYPE_DATE), arguments);
    return is_spark(typing) ? date : hive_convert(typing, date, type_of(TYPE_TEXT));
}

/* (time, months[, pattern]) */
static Expression *build_add_months(Typing *typing, const Function *function, Expressions arguments,
                                    Error *error) {
    Expressions operands = EXPRESSIONS(arguments.items[0], arguments.items[1]);
    if (is_spark(typing)) {
        return hive_apply_named(typing, "shift_months", type_of(TYPE_DATE), operands);
    }
    if (arguments.count == 2) {
        return build_date_as_text(typing, function, operands, error);
    }
    Expression *moved = hive_apply(typing, function, hive_timestamp_type(), operands);
    return hive_function_call(typing, "date_format", EXPRESSIONS(moved, arguments.items[2]), error);
}

/* `variant` is the part's length in seconds. Text may be a time of day alone. */
static Value clock_part(Call *call) {
    Value value = call->arguments[0];
    int64_t micros = value.integer;
    if (value.kind == VALUE_TEXT && !hive_parse_timestamp(value.bytes, &micros) &&
        !hive_parse_time(value.bytes, &micros)) {
        return (Value){0};
    }
    int64_t seconds = floor_remainder(micros, MICROS_PER_DAY) / MICROS_PER_SECOND;
    return value_integer(seconds / call->function->variant % 60);
}

static Expression *build_clock_part(Typing *typing, const Function *function, Expressions arguments,
                                    Error *error) {
    Expression *value = arguments.items[0];
    value =
        type_is_text(value->type) ? value : hive_cast(typing, value, hive_timestamp_type(), error);
    return value ? hive_apply(typing, function, type_of(TYPE_INT), EXPRESSIONS(value)) : NULL;
}

/* (unit, time) */
static Expression *build_extract(Typing *typing, const Function *function, Expressions arguments,
                                 Error *error) {
    static const char *const units[] = {"year", "quarter", "month",  "day",
                                        "hour", "minute",  "second", "dayofweek"};
    (void)function;
    Slice unit =
        is_text_constant(arguments.items[0]) ? arguments.items[0]->value.bytes : (Slice){0};
    const char *name = slice_is_word(unit, "week") ? "weekofyear" : NULL;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        name = slice_is_word(unit, units[i]) ? units[i] : name;
    }
    return name ? hive_function_call(typing, name, EXPRESSIONS(arguments.items[1]), error)
                : wrong_argument("EXTRACT", "HiveQL has no such unit", error);
}

static Expression *build_argument(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    (void)typing, (void)function, (void)error;
    return arguments.items[0];
}

static Expression *build_now(Typing *typing, const Function *function, Expressions arguments,
                             Error *error) {
    enum {
        MICROS_PER_MILLISECOND = 1000
    };
    (void)arguments, (void)error;
    int64_t local = time_zone_to_local(typing->zone, typing->now);
    Value now = {.kind = VALUE_DATETIME,
                 .scale = TIME_MAX_SCALE,
                 .integer = local - floor_remainder(local, MICROS_PER_MILLISECOND)};
    return hive_convert(typing, typing_constant(typing, now), hive_result_type(typing, function));
}

/* (time, zone). As in Java, a zone that is not known is UTC. */
static Value change_zone(Call *call) {
    const TimeZone *zone = time_zone_find(call->arguments[1].bytes);
    return moment_or_null(call,
                          (call->function->variant ? time_zone_to_local : time_zone_to_instant)(
                              zone ? zone : time_zone_utc(), call->arguments[0].integer));
}

#define CLOCK_PART(seconds)                                                                        \
    "p", RESULT_INT, clock_part, .build = build_clock_part, .variant = (seconds)
#define FLOOR(length) "T", RESULT_DATETIME, floor_moment, .variant = (length)

const Function hive_date_functions[] = {
    {"hive.date_add", "Di", RESULT_DATE, add_days, .variant = 1},
    {"hive.date_sub", "Di", RESULT_DATE, add_days, .variant = -1},
    {"hive.datediff", "DD", RESULT_INT, .evaluate = days_between},
    {"hive.to_date", "D", .build = build_argument},
    {"hive.year", "D", RESULT_INT, AS_MYSQL("year")},
    {"hive.quarter", "D", RESULT_INT, AS_MYSQL("quarter")},
    {"hive.month", "D", RESULT_INT, AS_MYSQL("month")},
    {"hive.day", "D", RESULT_INT, AS_MYSQL("dayofmonth")},
    {"hive.dayofweek", "D", RESULT_INT, AS_MYSQL("dayofweek")},
    {"hive.weekofyear", "D", RESULT_INT, AS_MYSQL("weekofyear")},
    {"hive.hour", CLOCK_PART(3600)},
    {"hive.minute", CLOCK_PART(60)},
    {"hive.second", CLOCK_PART(1)},
    {"hive.extract", "tp", .build = build_extract},
    {"hive.add_months", "Ti|t", .evaluate = add_months, .build = build_add_months, .variant = true},
    {"hive.shift_months", .evaluate = add_months, .variant = false},
    {"hive.shift_micros", .evaluate = add_micros},
    {"hive.months_between", "TT|c", RESULT_DOUBLE, .evaluate = months_between},
    {"hive.last_day", "D", .evaluate = last_day, .build = build_date_as_text},
    {"hive.next_day", "Dt", .evaluate = next_day, .build = build_date_as_text},
    {"hive.trunc_date", "Dt", .evaluate = truncate_date, .build = build_date_as_text},
    {"hive.floor_year", FLOOR(-12)},
    {"hive.floor_quarter", FLOOR(-3)},
    {"hive.floor_month", FLOOR(-1)},
    {"hive.floor_week", FLOOR(7 * 86400)},
    {"hive.floor_day", FLOOR(86400)},
    {"hive.floor_hour", FLOOR(3600)},
    {"hive.floor_minute", FLOOR(60)},
    {"hive.floor_second", FLOOR(1)},
    {"hive.from_utc_timestamp", "Tt", RESULT_DATETIME, change_zone, .variant = true},
    {"hive.to_utc_timestamp", "Tt", RESULT_DATETIME, change_zone, .variant = false},
    {"hive.current_date", "", RESULT_DATE, .build = build_now},
    {"hive.current_timestamp", "", RESULT_DATETIME, .build = build_now},
    {0},
};
