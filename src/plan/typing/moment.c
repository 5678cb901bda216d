#include "plan/typing/moment.h"

#include "plan/typing/number.h"

#include <ctype.h>
#include <string.h>

enum {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    PART_COUNT,
};

static char peek(Slice rest, size_t ahead) {
    return ahead < rest.length ? rest.data[ahead] : '\0';
}

static bool is_digit_at(Slice rest, size_t ahead) {
    return isdigit((unsigned char)peek(rest, ahead));
}

static void skip(Slice *rest, size_t count) {
    rest->data += count;
    rest->length -= count;
}

/* Stops growing once it is too great for any part of a time. */
static int64_t take_number(Slice *rest, size_t most_digits) {
    int64_t number = 0;
    for (size_t i = 0; i < most_digits && is_digit_at(*rest, 0); i++) {
        number = number > INT32_MAX ? number : number * 10 + *rest->data - '0';
        skip(rest, 1);
    }
    return number;
}

/* Microseconds, rounded by the seventh digit. */
static int64_t take_fraction(Slice *rest, int *scale) {
    if (peek(*rest, 0) != '.') {
        return 0;
    }
    skip(rest, 1);
    size_t before = rest->length;
    int64_t micros = take_number(rest, TIME_MAX_SCALE);
    *scale = (int)(before - rest->length);
    micros = micros * (int64_t)power_of_ten(TIME_MAX_SCALE - *scale) +
             (is_digit_at(*rest, 0) && *rest->data >= '5');
    take_number(rest, SIZE_MAX);
    return micros;
}

static void take_offset(Slice *rest, Moment *moment) {
    char sign = peek(*rest, 0);
    if ((sign != '+' && sign != '-') || rest->length != strlen("+08:00") || peek(*rest, 3) != ':') {
        return;
    }
    Slice offset = {rest->data + 1, rest->length - 1};
    int64_t hours = take_number(&offset, 2);
    skip(&offset, 1);
    int64_t minutes = take_number(&offset, 2);
    if (offset.length == 0 && minutes < 60 && hours * 60 + minutes <= 14 * 60) {
        moment->has_offset = true;
        moment->offset = (hours * 60 + minutes) * MICROS_PER_MINUTE * (sign == '-' ? -1 : 1);
        *rest = offset;
    }
}

int32_t full_year(int64_t two_digits) {
    return (int32_t)two_digits + (two_digits < 70 ? 2000 : 1900);
}

static bool assemble(const int64_t parts[PART_COUNT], int64_t fraction, Moment *moment) {
    if (parts[YEAR] > 9999 || parts[MONTH] > 12 || parts[DAY] > 31 || parts[HOUR] > 23 ||
        parts[MINUTE] > 59 || parts[SECOND] > 59) {
        return false;
    }
    CivilDate date = {(int32_t)parts[YEAR], (int32_t)parts[MONTH], (int32_t)parts[DAY]};
    if (!civil_is_valid(date)) {
        return false;
    }
    moment->has_date = true;
    moment->micros = days_from_civil(date) * MICROS_PER_DAY + parts[HOUR] * MICROS_PER_HOUR +
                     parts[MINUTE] * MICROS_PER_MINUTE + parts[SECOND] * MICROS_PER_SECOND +
                     fraction;
    return moment_is_valid(moment->micros);
}

/* The digits of 20240131 or 240131T120000; 0 if the text has separators. */
static size_t packed_digits(Slice text) {
    size_t length = 0;
    size_t digits = 0;
    for (; is_digit_at(text, length) || peek(text, length) == 'T'; length++) {
        digits += is_digit_at(text, length);
    }
    bool dotted_date = digits <= 4;
    return length == text.length || (peek(text, length) == '.' && !dotted_date) ? digits : 0;
}

/* Any punctuation parts the fields; white space or a T only the date from the time. */
static bool skip_separator(Slice *rest, int next_part) {
    size_t length = next_part == HOUR && peek(*rest, 0) == 'T';
    while (ispunct((unsigned char)peek(*rest, length)) ||
           (next_part == HOUR && isspace((unsigned char)peek(*rest, length)))) {
        length++;
    }
    if (!is_digit_at(*rest, length)) {
        return false;
    }
    skip(rest, length);
    return true;
}

bool moment_from_text(Slice text, Moment *moment) {
    Slice rest = slice_trim(text);
    *moment = (Moment){0};
    if (!is_digit_at(rest, 0)) {
        return false;
    }
    size_t packed = packed_digits(rest);
    size_t packed_year = packed == 4 || packed == 8 || packed >= 14 ? 4 : 2;
    size_t before = rest.length;
    int64_t parts[PART_COUNT] = {take_number(&rest, packed ? packed_year : SIZE_MAX)};
    if (before - rest.length == 2) {
        parts[YEAR] = full_year(parts[YEAR]);
    }
    int count = MONTH;
    for (; count < PART_COUNT && skip_separator(&rest, count); count++) {
        parts[count] = take_number(&rest, packed ? 2 : SIZE_MAX);
    }
    int64_t fraction = count == PART_COUNT ? take_fraction(&rest, &moment->scale) : 0;
    if (count == PART_COUNT) {
        take_offset(&rest, moment);
    }
    moment->has_time = count > HOUR;
    moment->truncated = rest.length > 0;
    return count > DAY && assemble(parts, fraction, moment);
}

static bool assemble_time(int64_t hours, int64_t minutes, int64_t seconds, int64_t fraction,
                          Moment *time) {
    time->has_time = true;
    time->micros = MINIMUM(hours, 1000) * MICROS_PER_HOUR + minutes % 60 * MICROS_PER_MINUTE +
                   seconds % 60 * MICROS_PER_SECOND + fraction;
    time->truncated |= time->micros > TIME_MAX_MICROS;
    time->micros = MINIMUM(time->micros, TIME_MAX_MICROS);
    return minutes < 60 && seconds < 60;
}

static bool skip_before_digit(Slice *rest, char separator) {
    bool found = peek(*rest, 0) == separator && is_digit_at(*rest, 1);
    skip(rest, found);
    return found;
}

bool time_from_text(Slice text, Moment *time) {
    Slice rest = slice_trim(text);
    bool may_have_date = rest.length >= strlen("240131120000") &&
                         (packed_digits(rest) >= 12 || memchr(rest.data, ' ', rest.length) ||
                          memchr(rest.data, 'T', rest.length));
    if (may_have_date && moment_from_text(rest, time) && time->has_time) {
        time->micros = floor_remainder(time->micros, MICROS_PER_DAY);
        return true;
    }
    *time = (Moment){0};
    bool negative = peek(rest, 0) == '-';
    skip(&rest, negative);
    if (!is_digit_at(rest, 0) && !(peek(rest, 0) == '.' && is_digit_at(rest, 1))) {
        return false;
    }
    int64_t hours = take_number(&rest, SIZE_MAX);
    int64_t minutes = 0;
    int64_t seconds = 0;
    bool has_days = skip_before_digit(&rest, ' ');
    if (has_days) {
        hours = hours * 24 + take_number(&rest, SIZE_MAX);
    }
    if (skip_before_digit(&rest, ':')) {
        minutes = take_number(&rest, SIZE_MAX);
        seconds = skip_before_digit(&rest, ':') ? take_number(&rest, SIZE_MAX) : 0;
    } else if (!has_days) {
        seconds = hours % 100;
        minutes = hours / 100 % 100;
        hours /= 10000;
    }
    int64_t fraction = take_fraction(&rest, &time->scale);
    time->truncated = rest.length > 0;
    bool valid = assemble_time(hours, minutes, seconds, fraction, time);
    time->micros *= negative ? -1 : 1;
    return valid;
}

/* YYMMDD, YYYYMMDD, YYMMDDhhmmss or YYYYMMDDhhmmss, given in millionths. */
static bool moment_from_number(Int128 millionths, Moment *moment) {
    if (millionths < 0 || !number_fits(millionths, 14 + TIME_MAX_SCALE)) {
        return false;
    }
    int64_t digits = (int64_t)(millionths / MICROS_PER_SECOND);
    moment->has_time = digits > 99991231;
    bool short_year = digits <= (moment->has_time ? 991231235959 : 991231);
    digits *= moment->has_time ? 1 : 1000000;
    int64_t parts[PART_COUNT];
    for (int part = SECOND; part > YEAR; part--) {
        parts[part] = digits % 100;
        digits /= 100;
    }
    parts[YEAR] = short_year ? full_year(digits) : digits;
    return assemble(parts, moment->has_time ? (int64_t)(millionths % MICROS_PER_SECOND) : 0,
                    moment);
}

static bool time_from_number(Int128 millionths, Moment *time) {
    if (!number_fits(millionths, 10 + TIME_MAX_SCALE) && moment_from_number(millionths, time)) {
        time->micros = floor_remainder(time->micros, MICROS_PER_DAY);
        return true;
    }
    if (!number_fits(millionths, 7 + TIME_MAX_SCALE)) {
        return false;
    }
    int64_t magnitude = (int64_t)(millionths < 0 ? -millionths : millionths);
    int64_t digits = magnitude / MICROS_PER_SECOND;
    bool valid = assemble_time(digits / 10000, digits / 100 % 100, digits % 100,
                               magnitude % MICROS_PER_SECOND, time);
    time->micros *= millionths < 0 ? -1 : 1;
    return valid && !time->truncated;
}

bool moment_from_value(Call *call, Value value, Moment *moment) {
    *moment = (Moment){.scale = MINIMUM(value.scale, TIME_MAX_SCALE), .has_date = true};
    bool valid = false;
    Int128 millionths = 0;
    if (value.kind == VALUE_DATE) {
        valid = !__builtin_mul_overflow(value.integer, MICROS_PER_DAY, &moment->micros);
    } else if (value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP) {
        moment->micros = value.integer;
        moment->has_time = true;
        valid = true;
    } else if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        valid = moment_from_text(value.bytes, moment);
    } else {
        valid = number_to_decimal(call, value, TIME_MAX_SCALE, &millionths) &&
                moment_from_number(millionths, moment);
    }
    if (!valid || moment->truncated) {
        call_reject(call, valid ? "Truncated incorrect datetime" : "Incorrect datetime", value);
    }
    return valid;
}

bool time_from_value(Call *call, Value value, Moment *time) {
    *time = (Moment){.scale = MINIMUM(value.scale, TIME_MAX_SCALE), .has_time = true};
    bool valid = true;
    Int128 millionths = 0;
    if (value.kind == VALUE_TIME) {
        time->micros = value.integer;
    } else if (value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP) {
        time->micros = floor_remainder(value.integer, MICROS_PER_DAY);
    } else if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        valid = time_from_text(value.bytes, time);
    } else if (value.kind != VALUE_DATE) {
        valid = number_to_decimal(call, value, TIME_MAX_SCALE, &millionths) &&
                time_from_number(millionths, time);
    }
    if (!valid || time->truncated) {
        call_reject(call, "Truncated incorrect time", value);
    }
    return valid;
}

Clock clock_of(Value value) {
    Clock clock = {.negative = value.kind == VALUE_TIME && value.integer < 0};
    int64_t micros = 0;
    if (value.kind == VALUE_TIME) {
        micros = clock.negative ? -value.integer : value.integer;
    } else {
        bool is_date = value.kind == VALUE_DATE;
        micros = is_date ? 0 : floor_remainder(value.integer, MICROS_PER_DAY);
        clock.days = (int32_t)floor_divide(value.integer, is_date ? 1 : MICROS_PER_DAY);
        clock.date = civil_from_days(clock.days);
    }
    clock.hour = micros / MICROS_PER_HOUR;
    clock.minute = micros / MICROS_PER_MINUTE % 60;
    clock.second = micros / MICROS_PER_SECOND % 60;
    clock.microsecond = micros % MICROS_PER_SECOND;
    return clock;
}

Value moment_to_number(Value value) {
    Clock clock = clock_of(value);
    Int128 number = (Int128)clock.date.year * 10000 + clock.date.month * 100 + clock.date.day;
    if (value.kind == VALUE_DATE) {
        return value_decimal(number, 0);
    }
    number = number * 1000000 + clock.hour * 10000 + clock.minute * 100 + clock.second;
    number = number * MICROS_PER_SECOND + clock.microsecond;
    return value_decimal(clock.negative ? -number : number, TIME_MAX_SCALE);
}

bool moment_is_valid(int64_t micros) {
    return micros >= FIRST_DAY * MICROS_PER_DAY && micros < (LAST_DAY + 1) * MICROS_PER_DAY;
}

int64_t moment_round(int64_t micros, int scale) {
    int64_t unit = (int64_t)power_of_ten(TIME_MAX_SCALE - scale);
    return moment_is_valid(micros) ? floor_divide(micros + unit / 2, unit) * unit : micros;
}

int64_t time_round(int64_t micros, int scale) {
    return micros < 0 ? -moment_round(-micros, scale) : moment_round(micros, scale);
}

Value moment_result(Call *call, Int128 micros) {
    int64_t moment = (int64_t)number_clamp(micros, INT64_MIN, INT64_MAX);
    moment = call->kind == VALUE_DATE ? moment : moment_round(moment, call->scale);
    if (!moment_is_valid(moment)) {
        return call_warn(call, ERROR_INCORRECT_VALUE, "Datetime function: datetime field overflow");
    }
    return value_integer(call->kind == VALUE_DATE ? floor_divide(moment, MICROS_PER_DAY) : moment);
}

Value moment_in_zone(Call *call, const Moment *moment, const TimeZone *zone) {
    if (call->kind != VALUE_TIMESTAMP) {
        return moment_result(call, moment->has_offset
                                       ? time_zone_to_local(zone, moment->micros - moment->offset)
                                       : moment->micros);
    }
    Value local = moment_result(call, moment->micros);
    if (local.kind != VALUE_NULL) {
        local.integer = moment->has_offset ? local.integer - moment->offset
                                           : time_zone_to_instant(zone, local.integer);
    }
    return local;
}

bool year_from_number(Int128 number, Value written, int64_t *year) {
    bool zero_is_2000 = written.kind == VALUE_TEXT && written.bytes.length != strlen("0000");
    bool two_digits = number < 100 && (number > 0 || (number == 0 && zero_is_2000));
    *year = two_digits ? full_year((int64_t)number) : (int64_t)number_clamp(number, -1, INT32_MAX);
    return *year == 0 || (*year >= FIRST_YEAR && *year <= LAST_YEAR);
}

Value time_result(Call *call, Int128 micros) {
    int64_t time = (int64_t)number_clamp(micros, -TIME_MAX_MICROS, TIME_MAX_MICROS);
    if (time != micros) {
        call_warn(call, ERROR_INCORRECT_VALUE, "Truncated incorrect time value: beyond 838:59:59");
    }
    return value_integer(time_round(time, call->scale));
}

int weekday_of(int32_t days) {
    return (int)floor_remainder((int64_t)days + 3, 7);
}

int32_t first_week_start(int32_t year, int mode) {
    bool from_monday = mode & 1;
    bool needs_four_days = from_monday != ((mode & 4) != 0);
    int32_t new_year = days_from_civil((CivilDate){year, 1, 1});
    int into_week = (weekday_of(new_year) + !from_monday) % 7;
    bool counts = needs_four_days ? into_week < 4 : into_week == 0;
    return new_year - into_week + (counts ? 0 : 7);
}

int week_of(int32_t days, int mode, int32_t *year) {
    bool spans_years = mode & 2;
    *year = civil_from_days(days).year;
    if (days < first_week_start(*year, mode)) {
        if (!spans_years) {
            return 0;
        }
        (*year)--;
    } else if (spans_years && days >= first_week_start(*year + 1, mode)) {
        (*year)++;
    }
    return (days - first_week_start(*year, mode)) / 7 + 1;
}
