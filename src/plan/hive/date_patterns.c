/* Times to and from text by the patterns of Java's SimpleDateFormat, in US English. ICU's patterns
 * look alike, but give other meanings to u, S, Z and X, and its parser is lenient in other ways. */
#include "plan/hive/rules.h"
#include "plan/typing/moment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PATTERN_LETTERS "GyYMLwWDdFEuaHkKhmsSzZX"

enum {
    MICROS_PER_MILLISECOND = 1000,
    SHORT_NAME_LENGTH = 3,
    MAX_FIELD_DIGITS = 9,
    /* A year of two digits is at most this far ahead. */
    YEARS_AHEAD = 20,
};

static const char *const month_names[] = {"January",  "February", "March",  "April",     "May",
                                          "June",     "July",     "August", "September", "October",
                                          "November", "December", NULL};
static const char *const day_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday",    NULL};
static const char *const half_names[] = {"AM", "PM", NULL};
static const char *const era_names[] = {"BC", "AD", NULL};

/* A run of one letter, or else one byte that stands for itself. */
typedef struct Token {
    char letter; /* 0 for a literal */
    char literal;
    int count;
} Token;

typedef struct Pattern {
    Slice rest;
    bool quoted;
    bool invalid;
} Pattern;

static void skip(Slice *text, size_t count) {
    *text = (Slice){text->data + count, text->length - count};
}

static bool next_token(Pattern *pattern, Token *token) {
    Slice *rest = &pattern->rest;
    while (rest->length > 0 && *rest->data == '\'') {
        skip(rest, 1);
        if (rest->length > 0 && *rest->data == '\'') {
            break;
        }
        pattern->quoted = !pattern->quoted;
    }
    if (rest->length == 0) {
        pattern->invalid |= pattern->quoted;
        return false;
    }
    *token = (Token){.literal = *rest->data, .count = 1};
    if (!pattern->quoted && isalpha((uint8_t)*rest->data)) {
        token->letter = *rest->data;
        pattern->invalid |= !strchr(PATTERN_LETTERS, token->letter);
        while ((size_t)token->count < rest->length && rest->data[token->count] == token->letter) {
            token->count++;
        }
    }
    skip(rest, (size_t)token->count);
    return !pattern->invalid;
}

/* Weeks begin on Sunday, and the first of a year or a month is the one with its first day. */
static int32_t sunday_before(int32_t days) {
    return days - (weekday_of(days) + 1) % 7;
}

static int32_t week_since(int32_t days, int32_t first) {
    return (sunday_before(days) - sunday_before(first)) / 7 + 1;
}

static int32_t new_year(int32_t year) {
    return days_from_civil((CivilDate){year, 1, 1});
}

static int64_t field_of(const Clock *clock, char letter) {
    int32_t week_year = civil_from_days(sunday_before(clock->days) + 6).year;
    const int64_t fields[] = {
        ['y'] = clock->date.year,
        ['Y'] = week_year,
        ['M'] = clock->date.month,
        ['L'] = clock->date.month,
        ['w'] = week_since(clock->days, new_year(week_year)),
        ['W'] = week_since(clock->days, clock->days - clock->date.day + 1),
        ['D'] = clock->days - new_year(clock->date.year) + 1,
        ['d'] = clock->date.day,
        ['F'] = (clock->date.day - 1) / 7 + 1,
        ['u'] = weekday_of(clock->days) + 1,
        ['H'] = clock->hour,
        ['k'] = clock->hour == 0 ? 24 : clock->hour,
        ['K'] = clock->hour % 12,
        ['h'] = (clock->hour + 11) % 12 + 1,
        ['m'] = clock->minute,
        ['s'] = clock->second,
        ['S'] = clock->microsecond / MICROS_PER_MILLISECOND,
    };
    return fields[(uint8_t)letter];
}

static void append_zone(Buffer *out, Token token, int64_t offset) {
    if (offset == 0 && token.letter != 'Z') {
        buffer_append_text(out, token.letter == 'X' ? "Z" : "UTC");
        return;
    }
    long long minutes = llabs(offset / MICROS_PER_MINUTE);
    buffer_printf(out, "%s%c%02lld", token.letter == 'z' ? "GMT" : "", offset < 0 ? '-' : '+',
                  minutes / 60);
    if (token.letter != 'X' || token.count > 1) {
        bool colon = token.letter == 'z' || (token.letter == 'X' && token.count > 2);
        buffer_printf(out, "%s%02lld", colon ? ":" : "", minutes % 60);
    }
}

static const char *const *names_of(Token token) {
    if (token.letter == 'M' || token.letter == 'L') {
        return token.count >= SHORT_NAME_LENGTH ? month_names : NULL;
    }
    if (token.letter == 'a' || token.letter == 'G') {
        return token.letter == 'a' ? half_names : era_names;
    }
    return token.letter == 'E' ? day_names : NULL;
}

static bool is_zone(Token token) {
    return token.letter == 'z' || token.letter == 'Z' || token.letter == 'X';
}

static void append_token(Buffer *out, Token token, const Clock *clock, int64_t offset) {
    const char *const *names = names_of(token);
    if (!token.letter) {
        buffer_append(out, &token.literal, 1);
    } else if (names) {
        int64_t index = names == month_names ? clock->date.month - 1 : weekday_of(clock->days);
        index = names == half_names ? clock->hour / 12 : index;
        index = names == era_names ? clock->date.year > 0 : index;
        buffer_printf(out, "%.*s", token.count > SHORT_NAME_LENGTH ? -1 : SHORT_NAME_LENGTH,
                      names[index]);
    } else if (is_zone(token)) {
        append_zone(out, token, offset);
    } else {
        int64_t field = field_of(clock, token.letter);
        bool short_year = tolower(token.letter) == 'y' && token.count == 2;
        buffer_printf(out, "%0*lld", token.count, (long long)(short_year ? field % 100 : field));
    }
}

/* (wall-clock time or seconds since 1970, pattern, zone). NULL for a pattern that Java refuses. */
static Value format(Call *call) {
    const TimeZone *zone = call_zone(call, 2);
    Value moment = call->arguments[0];
    if (moment.kind == VALUE_INTEGER) {
        int64_t instant = 0;
        if (__builtin_mul_overflow(moment.integer, MICROS_PER_SECOND, &instant) ||
            !moment_is_valid(instant)) {
            return (Value){0};
        }
        moment = (Value){.kind = VALUE_DATETIME, .integer = time_zone_to_local(zone, instant)};
    }
    Clock clock = clock_of(moment);
    Pattern pattern = {.rest = call->arguments[1].bytes};
    for (Token token = {0}; next_token(&pattern, &token);) {
        int64_t offset = 0;
        if (is_zone(token)) {
            offset = time_zone_offset(zone, call->arguments[0].kind == VALUE_INTEGER
                                                ? call->arguments[0].integer * MICROS_PER_SECOND
                                                : time_zone_to_instant(zone, moment.integer));
        }
        append_token(call->buffer, token, &clock, offset);
    }
    return pattern.invalid ? (Value){0} : call_string(call);
}

/* What has been read of a text: each field under its letter. */
typedef struct Reading {
    Slice rest;
    int64_t fields['z' + 1];
    bool has['z' + 1];
    const TimeZone *zone;
    int32_t this_year;
} Reading;

static bool read_name(Reading *reading, const char *const *names, int64_t *index) {
    for (*index = 0; names[*index]; ++*index) {
        size_t lengths[] = {strlen(names[*index]),
                            MINIMUM(strlen(names[*index]), SHORT_NAME_LENGTH)};
        for (size_t i = 0; i < COUNT_OF(lengths); i++) {
            if (reading->rest.length >= lengths[i] &&
                strncasecmp(reading->rest.data, names[*index], lengths[i]) == 0) {
                skip(&reading->rest, lengths[i]);
                return true;
            }
        }
    }
    return false;
}

/* Returns how many digits there were. */
static int read_number(Slice *rest, int most, int64_t *number) {
    int count = 0;
    for (*number = 0; count < most && rest->length > 0 && isdigit((uint8_t)*rest->data); count++) {
        *number = *number * 10 + (*rest->data - '0');
        skip(rest, 1);
    }
    return count;
}

/* Z, a name such as PST, or an offset, which may follow GMT. */
static bool read_zone(Reading *reading) {
    Slice *rest = &reading->rest;
    Slice name = {rest->data, 0};
    while (name.length < rest->length && isalpha((uint8_t)name.data[name.length])) {
        name.length++;
    }
    skip(rest, name.length);
    bool has_offset = rest->length > 0 && (*rest->data == '+' || *rest->data == '-');
    reading->zone =
        name.length == 0 || slice_is(name, "Z") ? time_zone_utc() : time_zone_find(name);
    if (!has_offset) {
        return name.length > 0 && reading->zone;
    }
    int64_t sign = *rest->data == '-' ? -1 : 1;
    int64_t hours = 0;
    int64_t minutes = 0;
    skip(rest, 1);
    bool valid = read_number(rest, 2, &hours) > 0;
    skip(rest, rest->length > 0 && *rest->data == ':');
    read_number(rest, 2, &minutes);
    reading->fields['Z'] = sign * (hours * MICROS_PER_HOUR + minutes * MICROS_PER_MINUTE);
    return valid && reading->zone;
}

/* A number that another follows at once has exactly the pattern's width. */
static bool read_token(Reading *reading, Token token, Token following) {
    Slice *rest = &reading->rest;
    if (!token.letter) {
        bool matches = rest->length > 0 && *rest->data == token.literal;
        skip(rest, matches);
        return matches;
    }
    while (rest->length > 0 && (*rest->data == ' ' || *rest->data == '\t')) {
        skip(rest, 1);
    }
    if (is_zone(token)) {
        return read_zone(reading);
    }
    uint8_t letter = token.letter == 'L' ? 'M' : (uint8_t)token.letter;
    int64_t *field = &reading->fields[letter];
    reading->has[letter] = true;
    if (names_of(token)) {
        bool found = read_name(reading, names_of(token), field);
        *field += letter == 'M' || letter == 'E';
        return found;
    }
    bool abuts = following.letter && !names_of(following) && !is_zone(following);
    int digits =
        read_number(rest, abuts ? MINIMUM(token.count, MAX_FIELD_DIGITS) : MAX_FIELD_DIGITS, field);
    if (tolower(letter) == 'y' && token.count <= 2 && digits == 2) {
        int64_t latest = reading->this_year + YEARS_AHEAD;
        *field = latest - floor_remainder(latest - *field, 100);
    }
    return digits > 0;
}

/* As Java's lenient calendar, which carries a field that is too large into the next. */
static Int128 local_time_of(const Reading *reading) {
    const int64_t *fields = reading->fields;
    int64_t months = fields[reading->has['Y'] ? 'Y' : 'y'] * 12 + fields['M'] - 1;
    if (months < 0 || months >= INT64_C(10000) * 12) {
        return INT64_MAX;
    }
    int32_t year = (int32_t)(months / 12);
    int64_t days =
        days_from_civil((CivilDate){year, (int32_t)(months % 12) + 1, 1}) + fields['d'] - 1;
    if (reading->has['Y'] || reading->has['w']) {
        int64_t weekday = reading->has['u'] ? fields['u'] : fields['E'];
        days = sunday_before(new_year(year)) + (fields['w'] - 1) * 7 + weekday % 7;
    } else if (reading->has['D']) {
        days = new_year(year) + fields['D'] - 1;
    }
    int64_t hours = fields['a'] * 12 + fields['K'] + (fields['h'] == 12 ? 0 : fields['h']);
    if (reading->has['H'] || reading->has['k']) {
        hours = fields['H'] + (fields['k'] == 24 ? 0 : fields['k']);
    }
    return (Int128)days * MICROS_PER_DAY + (Int128)hours * MICROS_PER_HOUR +
           fields['m'] * MICROS_PER_MINUTE + fields['s'] * MICROS_PER_SECOND +
           fields['S'] * MICROS_PER_MILLISECOND;
}

/* (text or wall-clock time, pattern, zone, this year). Text after the pattern's end is ignored. */
static Value to_seconds(Call *call) {
    Value given = call->arguments[0];
    Reading reading = {.rest = given.bytes,
                       .fields = {['y'] = 1970, ['M'] = 1, ['d'] = 1, ['w'] = 1},
                       .zone = call_zone(call, 2),
                       .this_year = (int32_t)call->arguments[3].integer};
    Int128 local = given.integer;
    if (given.kind == VALUE_TEXT) {
        Pattern pattern = {.rest = call->arguments[1].bytes};
        for (Token token = {0}; next_token(&pattern, &token);) {
            Pattern ahead = pattern;
            Token following = {0};
            next_token(&ahead, &following);
            if (!read_token(&reading, token, following)) {
                return (Value){0};
            }
        }
        local = pattern.invalid ? INT64_MAX : local_time_of(&reading) - reading.fields['Z'];
    }
    if (local != (int64_t)local || !moment_is_valid((int64_t)local)) {
        return (Value){0};
    }
    return value_integer(
        floor_divide(time_zone_to_instant(reading.zone, (int64_t)local), MICROS_PER_SECOND));
}

static Expression *pattern_of(Typing *typing, Expressions arguments) {
    return arguments.count > 1 ? arguments.items[1] : text_constant(typing, "yyyy-MM-dd HH:mm:ss");
}

static Expression *build_format(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    (void)error;
    return hive_apply(
        typing, function, type_of(TYPE_TEXT),
        EXPRESSIONS(arguments.items[0], pattern_of(typing, arguments), zone_constant(typing)));
}

static Expression *build_to_seconds(Typing *typing, const Function *function, Expressions arguments,
                                    Error *error) {
    if (arguments.count == 0) {
        return integer_constant(typing, floor_divide(typing->now, MICROS_PER_SECOND));
    }
    Expression *value = arguments.items[0];
    if (value->type.kind == TYPE_TIMESTAMP) {
        return hive_convert(typing, value, type_of(TYPE_BIGINT));
    }
    value = hive_cast(typing, value,
                      type_is_temporal(value->type) ? hive_timestamp_type() : type_of(TYPE_TEXT),
                      error);
    int32_t year = civil_from_days((int32_t)floor_divide(typing->now, MICROS_PER_DAY)).year;
    return value ? hive_apply(typing, function, type_of(TYPE_BIGINT),
                              EXPRESSIONS(value, pattern_of(typing, arguments),
                                          zone_constant(typing), integer_constant(typing, year)))
                 : NULL;
}

const Function hive_date_pattern_functions[] = {
    {"hive.date_format", "Tt", .evaluate = format, .build = build_format},
    {"hive.from_unixtime", "i|t", .evaluate = format, .build = build_format},
    {"hive.unix_timestamp", "|pt", .evaluate = to_seconds, .build = build_to_seconds},
    {0},
};
