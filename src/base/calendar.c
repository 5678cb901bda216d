#include "base/calendar.h"

/* Both conversions count years from March, so that a leap day ends its year, and in eras of 400
 * years, after which the calendar repeats. */
enum {
    DAYS_PER_ERA = 146097,
    DAYS_FROM_YEAR_0_TO_1970 = 719468
};

int32_t days_from_civil(CivilDate date) {
    int64_t year = (int64_t)date.year - (date.month <= 2);
    int64_t year_of_era = floor_remainder(year, 400);
    int64_t day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    int64_t day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
    return (int32_t)(floor_divide(year, 400) * DAYS_PER_ERA + day_of_era -
                     DAYS_FROM_YEAR_0_TO_1970);
}

CivilDate civil_from_days(int32_t days) {
    int64_t shifted = (int64_t)days + DAYS_FROM_YEAR_0_TO_1970;
    int32_t era = (int32_t)floor_divide(shifted, DAYS_PER_ERA);
    int32_t day_of_era = (int32_t)floor_remainder(shifted, DAYS_PER_ERA);
    int32_t year_of_era =
        (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / 146096) / 365;
    int32_t day_of_year = day_of_era - (year_of_era * 365 + year_of_era / 4 - year_of_era / 100);
    int32_t month_from_march = (5 * day_of_year + 2) / 153;
    int32_t month = (month_from_march + 2) % 12 + 1;
    return (CivilDate){.year = era * 400 + year_of_era + (month <= 2),
                       .month = month,
                       .day = day_of_year - (153 * month_from_march + 2) / 5 + 1};
}

int32_t days_in_month(int32_t year, int32_t month) {
    static const int32_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return lengths[month - 1] + (month == 2 && leap);
}

bool civil_is_valid(CivilDate date) {
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= days_in_month(date.year, date.month);
}
