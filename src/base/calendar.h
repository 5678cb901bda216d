/* The proleptic Gregorian calendar. Days and microseconds count from 1970-01-01. */
#pragma once

#include "base/common.h"

#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_MINUTE (60 * MICROS_PER_SECOND)
#define MICROS_PER_HOUR (60 * MICROS_PER_MINUTE)
#define MICROS_PER_DAY (24 * MICROS_PER_HOUR)

typedef struct CivilDate {
    int32_t year;
    int32_t month; /* from 1 */
    int32_t day;   /* from 1 */
} CivilDate;

int32_t days_from_civil(CivilDate date);
CivilDate civil_from_days(int32_t days);
int32_t days_in_month(int32_t year, int32_t month);
bool civil_is_valid(CivilDate date);

/* Rounded towards minus infinity, as times before 1970 need. The divisor is positive. */
static inline int64_t floor_divide(int64_t dividend, int64_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t floor_remainder(int64_t dividend, int64_t divisor) {
    return dividend % divisor + (dividend % divisor < 0 ? divisor : 0);
}
