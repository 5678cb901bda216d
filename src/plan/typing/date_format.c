/* Dates and times to and from text, by a format of % specifiers. Names are English. */
#include "plan/typing/function.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum {
    SHORT_NAME = 3
};

static const char *const month_names[] = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};
static const char *const day_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday"};
static const char date_specifiers[] = "abcDdejMmUuVvWwXxYy";
static const char time_specifiers[] = "fHhIiklprSsT";

static bool is_among(char specifier, const char *specifiers) {
    return specifier != '\0' && strchr(specifiers, specifier);
}

/* What a specifier is short for, if anything. */
static const char *expansion(char specifier) {
    if (specifier == 'r') {
        return "%I:%i:%S %p";
    }
    return specifier == 'T' ? "%H:%i:%S" : NULL;
}

static const char *ordinal_suffix(int32_t day) {
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return day / 10 == 1 || day % 10 > 3 ? "th" : suffixes[day % 10];
}

static void append_week(Buffer *text, const Clock *clock, char specifier) {
    int mode = (islower((unsigned char)specifier) ? 1 : 0) + (is_among(specifier, "Uu") ? 0 : 2);
    int32_t year = 0;
    int week = week_of(clock->days, mode, &year);
    bool wants_year = is_among(specifier, "Xx");
    buffer_printf(text, "%0*d", wants_year ? 4 : 2, wants_year ? year : week);
}

static void append_date_part(Buffer *text, const Clock *clock, char specifier) {
    CivilDate date = clock->date;
    int width = is_among(specifier, "ceD") ? 1 : 2;
    int name_length = islower((unsigned char)specifier) ? SHORT_NAME : INT8_MAX;
    if (is_among(specifier, "aW")) {
        buffer_printf(text, "%.*s", name_length, day_names[weekday_of(clock->days)]);
    } else if (is_among(specifier, "bM")) {
        buffer_printf(text, "%.*s", name_length, month_names[date.month - 1]);
    } else if (is_among(specifier, "cm")) {
        buffer_printf(text, "%0*d", width, date.month);
    } else if (is_among(specifier, "deD")) {
        buffer_printf(text, "%0*d%s", width, date.day,
                      specifier == 'D' ? ordinal_suffix(date.day) : "");
    } else if (specifier == 'j') {
        buffer_printf(text, "%03d",
                      clock->days - days_from_civil((CivilDate){date.year, 1, 1}) + 1);
    } else if (specifier == 'w') {
        buffer_printf(text, "%d", (weekday_of(clock->days) + 1) % 7);
    } else if (specifier == 'Y') {
        buffer_printf(text, "%04d", date.year);
    } else if (specifier == 'y') {
        buffer_printf(text, "%02d", date.year % 100);
    } else {
        append_week(text, clock, specifier);
    }
}

static void append_time_part(Buffer *text, const Clock *clock, char specifier) {
    int width = is_among(specifier, "kl") ? 1 : 2;
    if (specifier == 'p') {
        buffer_append_text(text, clock->hour % 24 < 12 ? "AM" : "PM");
    } else if (specifier == 'f') {
        buffer_printf(text, "%06" PRId64, clock->microsecond);
    } else if (is_among(specifier, "Hk")) {
        buffer_printf(text, "%0*" PRId64, width, clock->hour);
    } else if (is_among(specifier, "hIl")) {
        buffer_printf(text, "%0*" PRId64, width, (clock->hour + 11) % 12 + 1);
    } else {
        buffer_printf(text, "%02" PRId64, specifier == 'i' ? clock->minute : clock->second);
    }
}

/* False if the format needs a date and the clock has none. */
static bool append_formatted(Buffer *text, const Clock *clock, Slice format) {
    for (size_t i = 0; i < format.length; i++) {
        bool is_specifier = format.data[i] == '%' && i + 1 < format.length;
        i += is_specifier;
        char letter = format.data[i];
        if (is_specifier && expansion(letter)) {
            append_formatted(text, clock, slice_of(expansion(letter)));
        } else if (is_specifier && is_among(letter, time_specifiers)) {
            append_time_part(text, clock, letter);
        } else if (!is_specifier || !is_among(letter, date_specifiers)) {
            buffer_append_byte(text, (uint8_t)letter);
        } else if (clock->date.month > 0 || is_among(letter, "cdemYy")) {
            append_date_part(text, clock, letter);
        } else {
            return false;
        }
    }
    return true;
}

static Value format_clock(Call *call) {
    Clock clock = clock_of(call->arguments[0]);
    Slice format = call->arguments[1].bytes;
    buffer_append(call->buffer, "-", clock.negative);
    return format.length > 0 && append_formatted(call->buffer, &clock, format) ? call_string(call)
                                                                               : (Value){0};
}

static Value name_part(Call *call) {
    Clock clock = clock_of(call->arguments[0]);
    append_date_part(call->buffer, &clock, (char)call->function->variant);
    return call_string(call);
}

/* What STR_TO_DATE has read so far. */
typedef struct Reading {
    Slice rest;
    int64_t numbers[128]; /* by the first specifier of each entry in `number_specifiers` */
    bool twelve_hours;
    bool afternoon;
    bool has_weekday;
    int weekday; /* from 0 for Monday */
    char week_specifier;
} Reading;

static const struct {
    const char *specifiers;
    size_t digits;
} number_specifiers[] = {{"Y", 4},  {"y", 2}, {"mc", 2}, {"deD", 2},  {"HkhIl", 2}, {"i", 2},
                         {"sS", 2}, {"f", 6}, {"j", 3},  {"UuVv", 2}, {"Xx", 4},    {"w", 1}};

static void advance(Reading *reading, size_t count) {
    count = MINIMUM(count, reading->rest.length);
    reading->rest = (Slice){reading->rest.data + count, reading->rest.length - count};
}

static size_t run_of(const Reading *reading, int (*belongs)(int)) {
    size_t length = 0;
    while (length < reading->rest.length && belongs((unsigned char)reading->rest.data[length])) {
        length++;
    }
    return length;
}

/* The name's index, or -1. */
static int read_name(Reading *reading, const char *const *names, int count, bool is_short) {
    size_t length = run_of(reading, isalpha);
    const char *word = reading->rest.data;
    advance(reading, length);
    for (int i = 0; length >= SHORT_NAME && (!is_short || length == SHORT_NAME) && i < count; i++) {
        if (strncasecmp(names[i], word, length) == 0) {
            return i;
        }
    }
    return -1;
}

static bool read_number(Reading *reading, char specifier) {
    size_t entry = 0;
    while (entry < COUNT_OF(number_specifiers) &&
           !is_among(specifier, number_specifiers[entry].specifiers)) {
        entry++;
    }
    if (entry == COUNT_OF(number_specifiers)) {
        return false;
    }
    size_t length = run_of(reading, isdigit);
    length = MINIMUM(length, number_specifiers[entry].digits);
    int64_t *number = &reading->numbers[(size_t)number_specifiers[entry].specifiers[0]];
    if (!slice_to_integer((Slice){reading->rest.data, length}, number)) {
        return false;
    }
    advance(reading, length + (specifier == 'D' ? strlen("th") : 0));
    if (is_among(specifier, "Yy")) {
        reading->numbers['Y'] = length <= 2 ? full_year(*number) : *number;
    } else if (specifier == 'f') {
        *number *= (int64_t)power_of_ten(TIME_MAX_SCALE - (int)length);
    } else if (is_among(specifier, "UuVv")) {
        reading->week_specifier = specifier;
    } else if (specifier == 'w') {
        reading->has_weekday = true;
        reading->weekday = (int)(*number + 6) % 7;
    }
    reading->twelve_hours |= is_among(specifier, "hIl");
    return specifier != 'w' || *number < 7;
}

static bool read_specifier(Reading *reading, char specifier) {
    if (is_among(specifier, "bM")) {
        reading->numbers['m'] = read_name(reading, month_names, 12, specifier == 'b') + 1;
        return reading->numbers['m'] > 0;
    }
    if (is_among(specifier, "aW")) {
        reading->has_weekday = true;
        reading->weekday = read_name(reading, day_names, 7, specifier == 'a');
        return reading->weekday >= 0;
    }
    if (specifier == 'p') {
        Slice word = {reading->rest.data, MINIMUM(reading->rest.length, strlen("PM"))};
        advance(reading, word.length);
        reading->afternoon = slice_is_word(word, "pm");
        return reading->twelve_hours && (reading->afternoon || slice_is_word(word, "am"));
    }
    if (is_among(specifier, ".@#")) {
        int (*skipped)(int) = specifier == '@' ? isalpha : isdigit;
        advance(reading, run_of(reading, specifier == '.' ? ispunct : skipped));
        return true;
    }
    return read_number(reading, specifier);
}

static bool read_formatted(Reading *reading, Slice format) {
    for (size_t i = 0; i < format.length; i++) {
        advance(reading, run_of(reading, isspace));
        char letter = format.data[i];
        if (reading->rest.length == 0) {
            return true;
        }
        if (letter == '%' && i + 1 < format.length) {
            letter = format.data[++i];
            if (expansion(letter) ? !read_formatted(reading, slice_of(expansion(letter)))
                                  : !read_specifier(reading, letter)) {
                return false;
            }
        } else if (letter == *reading->rest.data) {
            advance(reading, 1);
        } else if (!isspace((unsigned char)letter)) {
            return false;
        }
    }
    return true;
}

static bool days_read(const Reading *reading, int64_t *days) {
    const int64_t *numbers = reading->numbers;
    if (reading->week_specifier && reading->has_weekday) {
        bool from_monday = islower((unsigned char)reading->week_specifier);
        int64_t year = is_among(reading->week_specifier, "Vv") ? numbers['X'] : numbers['Y'];
        *days = first_week_start((int32_t)year, from_monday) + (numbers['U'] - 1) * 7 +
                (reading->weekday + !from_monday) % 7;
        return year > 0 && numbers['U'] <= 53;
    }
    CivilDate date = {(int32_t)numbers['Y'], (int32_t)numbers['m'], (int32_t)numbers['d']};
    if (numbers['j'] > 0) {
        date = (CivilDate){date.year, 1, 1};
    }
    bool valid = civil_is_valid(date);
    *days = valid ? days_from_civil(date) + MAXIMUM(numbers['j'] - 1, 0) : 0;
    return valid;
}

static Value parse_formatted(Call *call) {
    Reading reading = {.rest = call->arguments[0].bytes};
    const int64_t *numbers = reading.numbers;
    int64_t days = 0;
    bool valid = read_formatted(&reading, call->arguments[1].bytes) &&
                 (call->kind == VALUE_TIME || days_read(&reading, &days));
    int64_t hour = numbers['H'];
    if (reading.twelve_hours) {
        valid = valid && hour >= 1 && hour <= 12;
        hour = hour % 12 + (reading.afternoon ? 12 : 0);
    }
    if (!valid || hour > 23 || numbers['i'] > 59 || numbers['s'] > 59) {
        return call_warn(call, ERROR_BAD_FUNCTION_VALUE,
                         "Incorrect datetime value: '%s' for function str_to_date",
                         call_show(call, call->arguments[0]));
    }
    if (slice_trim(reading.rest).length > 0) {
        call_reject(call, "Truncated incorrect datetime", call->arguments[0]);
    }
    int64_t micros = days * MICROS_PER_DAY + hour * MICROS_PER_HOUR +
                     numbers['i'] * MICROS_PER_MINUTE + numbers['s'] * MICROS_PER_SECOND +
                     numbers['f'];
    return (call->kind == VALUE_TIME ? time_result : moment_result)(call, micros);
}

static bool mentions(Slice format, const char *specifiers) {
    for (size_t i = 0; i + 1 < format.length; i++) {
        if (format.data[i] == '%' && is_among(format.data[++i], specifiers)) {
            return true;
        }
    }
    return false;
}

static Expression *build_str_to_date(Typing *typing, const Function *function,
                                     Expressions arguments, Error *error) {
    (void)error;
    Type type = type_temporal(TYPE_DATETIME, TIME_MAX_SCALE);
    if (is_text_constant(arguments.items[1])) {
        Slice format = arguments.items[1]->value.bytes;
        type.scale = mentions(format, "f") ? TIME_MAX_SCALE : 0;
        if (!mentions(format, time_specifiers)) {
            type.kind = TYPE_DATE;
        } else if (!mentions(format, date_specifiers)) {
            type.kind = TYPE_TIME;
        }
    }
    return function_apply(typing, function, type, arguments);
}

static Value get_format(Call *call) {
    static const char *const formats[][4] = {
        {"usa", "%m.%d.%Y", "%h:%i:%s %p", "%Y-%m-%d %H.%i.%s"},
        {"jis", "%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"},
        {"iso", "%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"},
        {"eur", "%d.%m.%Y", "%H.%i.%s", "%Y-%m-%d %H.%i.%s"},
        {"internal", "%Y%m%d", "%H%i%s", "%Y%m%d%H%i%s"},
    };
    Slice kind = call->arguments[0].bytes;
    size_t column = slice_is_word(kind, "date") ? 1 : 3 - (size_t)slice_is_word(kind, "time");
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (slice_is_word(call->arguments[1].bytes, formats[i][0])) {
            return value_text(formats[i][column]);
        }
    }
    return (Value){0};
}

const Function date_format_functions[] = {
    {"date_format", "Tt", RESULT_TEXT, format_clock, .growth = 6},
    {"time_format", "Ht", RESULT_TEXT, format_clock, .growth = 6},
    {"dayname", "D", RESULT_TEXT, name_part, .length = 9, .variant = 'W'},
    {"monthname", "D", RESULT_TEXT, name_part, .length = 9, .variant = 'M'},
    {"str_to_date", "tt", .evaluate = parse_formatted, .build = build_str_to_date},
    {"get_format", "tt", RESULT_TEXT, get_format, .length = 17},
    {0},
};
