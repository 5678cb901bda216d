/* The parts of dates and times, and dates and times made from parts. */
#include "plan/typing/function.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

/* Each is named by the letter that DATE_FORMAT has for it, where it has one. */
static Value take_part(Call *call) {
    Clock clock = clock_of(call->arguments[0]);
    switch (call->function->variant) {
    case 'Y':
        return value_integer(clock.date.year);
    case 'q':
        return value_integer((clock.date.month + 2) / 3);
    case 'm':
        return value_integer(clock.date.month);
    case 'd':
        return value_integer(clock.date.day);
    case 'j':
        return value_integer(clock.days - days_from_civil((CivilDate){clock.date.year, 1, 1}) + 1);
    case 'w':
        return value_integer((weekday_of(clock.days) + 1) % 7 + 1);
    case 'W':
        return value_integer(weekday_of(clock.days));
    case 'H':
        return value_integer(clock.hour);
    case 'i':
        return value_integer(clock.minute);
    case 's':
        return value_integer(clock.second);
    default:
        return value_integer(clock.microsecond);
    }
}

enum {
    WEEK_PLAIN,
    WEEK_ISO,
    WEEK_WITH_YEAR,
};

static Value take_week(Call *call) {
    int variant = call->function->variant;
    int mode = variant == WEEK_ISO ? 3 : (int)(call_integer(call, 1, 0) & 7);
    int32_t year = 0;
    int week = week_of((int32_t)call->arguments[0].integer,
                       variant == WEEK_WITH_YEAR ? mode | 2 : mode, &year);
    return value_integer(variant == WEEK_WITH_YEAR ? year * INT64_C(100) + week : week);
}

static Value last_day(Call *call) {
    CivilDate date = clock_of(call->arguments[0]).date;
    date.day = days_in_month(date.year, date.month);
    return value_integer(days_from_civil(date));
}

static Value to_days(Call *call) {
    return value_integer(call->arguments[0].integer - FIRST_DAY);
}

static Value from_days(Call *call) {
    int64_t days = call->arguments[0].integer;
    /* MySQL gives a zero date for year 0. */
    return days > 365 && days <= LAST_DAY - FIRST_DAY ? value_integer(days + FIRST_DAY)
                                                      : (Value){0};
}

static Value to_seconds(Call *call) {
    return value_integer(floor_divide(call->arguments[0].integer, MICROS_PER_SECOND) -
                         FIRST_DAY * (MICROS_PER_DAY / MICROS_PER_SECOND));
}

static Value time_to_seconds(Call *call) {
    return value_integer(call->arguments[0].integer / MICROS_PER_SECOND);
}

/* Too many become a count that is still too many for a TIME. */
static Int128 seconds_in_micros(Call *call, Value seconds) {
    Int128 micros = 0;
    bool fits = number_to_decimal(call, seconds, TIME_MAX_SCALE, &micros);
    return fits ? micros : micros / 2;
}

static Value seconds_to_time(Call *call) {
    return time_result(call, seconds_in_micros(call, call->arguments[0]));
}

static Value make_date(Call *call) {
    int64_t year = call->arguments[0].integer;
    int64_t day = call->arguments[1].integer;
    if (year < 0 || year > 9999 || day < 1) {
        return (Value){0};
    }
    int32_t first =
        days_from_civil((CivilDate){year < 100 ? full_year(year) : (int32_t)year, 1, 1});
    return day - 1 <= LAST_DAY - first ? value_integer(first + day - 1) : (Value){0};
}

static Value make_time(Call *call) {
    Int128 hours = call->arguments[0].integer;
    int64_t minutes = call->arguments[1].integer;
    Int128 micros = seconds_in_micros(call, call->arguments[2]);
    if (minutes < 0 || minutes > 59 || micros < 0 || micros >= MICROS_PER_MINUTE) {
        return (Value){0};
    }
    micros += minutes * MICROS_PER_MINUTE;
    return time_result(call, hours * MICROS_PER_HOUR + (hours < 0 ? -micros : micros));
}

/* DATE(), TIME() and TIMESTAMP() leave their work to the signature. */
static Expression *build_converted(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    (void)function;
    return arguments.count == 1 ? arguments.items[0]
                                : typing_call(typing, "addtime", arguments, error);
}

#define PART(letter) RESULT_INTEGER, take_part, .flags = FUNCTION_TOTAL, .variant = (letter)

const Function date_part_functions[] = {
    {"year", "D", PART('Y'), .sql = "year($1)"},
    {"quarter", "D", PART('q'), .sql = "quarter($1)"},
    {"month", "D", PART('m'), .sql = "month($1)"},
    {"dayofmonth", "D", PART('d'), .sql = "day($1)"},
    {"dayofyear", "D", PART('j'), .sql = "dayofyear($1)"},
    {"dayofweek", "D", PART('w')},
    {"weekday", "D", PART('W')},
    {"hour", "H", PART('H')},
    {"minute", "H", PART('i')},
    {"second", "H", PART('s')},
    {"microsecond", "H", PART('f')},
    {"week", "D|i", RESULT_INTEGER, take_week, .variant = WEEK_PLAIN},
    {"weekofyear", "D", RESULT_INTEGER, take_week, .variant = WEEK_ISO},
    {"yearweek", "D|i", RESULT_INTEGER, take_week, .variant = WEEK_WITH_YEAR},
    {"last_day", "D", RESULT_DATE, .evaluate = last_day},
    {"to_days", "D", RESULT_INTEGER, .evaluate = to_days},
    {"from_days", "i", RESULT_DATE, .evaluate = from_days},
    {"to_seconds", "T", RESULT_INTEGER, .evaluate = to_seconds},
    {"time_to_sec", "H", RESULT_INTEGER, .evaluate = time_to_seconds},
    {"sec_to_time", "n", RESULT_TIME, .evaluate = seconds_to_time},
    {"makedate", "ii", RESULT_DATE, .evaluate = make_date},
    {"maketime", "iin", RESULT_TIME, .evaluate = make_time},
    {"date", "D", .build = build_converted},
    {"time", "H", .build = build_converted},
    {"timestamp", "T|H", .build = build_converted},
    {0},
};
