/* Dates and times from text and numbers, as MySQL reads them. A "moment" is a wall-clock time in
 * microseconds since 1970; a "time" is a TIME, in microseconds. Zero dates are invalid. */
#pragma once

#include "base/calendar.h"
#include "plan/typing/call.h"

#define TIME_MAX_MICROS (839 * MICROS_PER_HOUR - MICROS_PER_SECOND)

enum {
    FIRST_DAY = -719528, /* 0000-01-01 */
    LAST_DAY = 2932896,  /* 9999-12-31 */
    FIRST_YEAR = 1901,   /* of the type YEAR */
    LAST_YEAR = 2155,
};

typedef struct Moment {
    int64_t micros;
    int scale; /* digits of fraction that were written, at most 6 */
    bool has_date;
    bool has_time;
    bool truncated; /* something else followed, or a time was out of range */
    bool has_offset;
    int64_t offset; /* a trailing +08:00 */
} Moment;

/* A moment's parts; a time's too, with no date and hours up to 838. */
typedef struct Clock {
    CivilDate date;
    int32_t days; /* the date, since 1970 */
    bool negative;
    int64_t hour;
    int64_t minute;
    int64_t second;
    int64_t microsecond;
} Clock;

MUST_USE bool moment_from_text(Slice text, Moment *moment);
/* Text that holds a date and a time gives the time of day. */
MUST_USE bool time_from_text(Slice text, Moment *time);

/* These take any value but NULL, and warn of a bad one. A TIME is not taken as a moment. */
MUST_USE bool moment_from_value(Call *call, Value value, Moment *moment);
MUST_USE bool time_from_value(Call *call, Value value, Moment *time);

/* Of a DATE, TIME or DATETIME: a decimal such as 20240131120000.5. */
Value moment_to_number(Value value);
Clock clock_of(Value value);

bool moment_is_valid(int64_t micros);
/* To `scale` digits of a second: a moment's half upwards, a time's away from zero. */
int64_t moment_round(int64_t micros, int scale);
int64_t time_round(int64_t micros, int scale);
/* The result of a call that gives a DATE or DATETIME, or a TIME. It warns if out of range. */
Value moment_result(Call *call, Int128 micros);
Value time_result(Call *call, Int128 micros);
/* As moment_result, for a call that may give a TIMESTAMP too. The moment is local to `zone`, unless
 * it has an offset. */
Value moment_in_zone(Call *call, const Moment *moment, const TimeZone *zone);

/* The YEAR that a number means; whether 0 is 2000 depends on how it was `written`. */
MUST_USE bool year_from_number(Int128 number, Value written, int64_t *year);
/* Years of two digits run from 1970 to 2069. */
int32_t full_year(int64_t two_digits);
/* From 0 for Monday. */
int weekday_of(int32_t days);
/* WEEK's `mode` is from 0 to 7. `year` gets the year that the week belongs to. */
int week_of(int32_t days, int mode, int32_t *year);
/* The first day of the year's week 1. */
int32_t first_week_start(int32_t year, int mode);
