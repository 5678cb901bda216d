/* Julian dates as Gregorian ones of the same spelling. */
#include "format/rebase.h"

#include "base/calendar.h"

enum {
    JULIAN_MARCH_OF_YEAR_ZERO = -719470, /* 0000-03-01 in the Julian calendar */
    DAYS_IN_FOUR_YEARS = 1461,
    /* Far before any date that a writer means, and where the arithmetic is still safe. */
    EARLIEST_DAY = -100000000,
};

/* Years are counted from March, so that a leap day comes last. */
static CivilDate julian_date(int32_t days) {
    int64_t since_zero = (int64_t)days - JULIAN_MARCH_OF_YEAR_ZERO;
    int64_t year = floor_divide(4 * since_zero + 3, DAYS_IN_FOUR_YEARS);
    int64_t day_of_year = since_zero - floor_divide(DAYS_IN_FOUR_YEARS * year, 4);
    int64_t month = (5 * day_of_year + 2) / 153;
    return (CivilDate){
        .year = (int32_t)(year + (month >= 10)),
        .month = (int32_t)(month < 10 ? month + 3 : month - 9),
        .day = (int32_t)(day_of_year - (153 * month + 2) / 5 + 1),
    };
}

int32_t rebase_julian_days(int32_t days) {
    if (days >= GREGORIAN_FIRST_DAY || days < EARLIEST_DAY) {
        return days;
    }
    /* Counted from the month's start, a 29 February that only Julians have becomes 1 March. */
    CivilDate date = julian_date(days);
    return days_from_civil((CivilDate){date.year, date.month, 1}) + date.day - 1;
}

int64_t rebase_julian_micros(int64_t micros) {
    int32_t days = (int32_t)floor_divide(micros, MICROS_PER_DAY);
    return micros + (rebase_julian_days(days) - days) * MICROS_PER_DAY;
}
