/* The common spellings of numbers and dates have short paths of their own; the rest go to
 * value_parse. */
#include "format/text/scalar.h"

#include "base/calendar.h"
#include "format/builder.h"

#include <math.h>
#include <openssl/evp.h>

enum {
    /* So many digits always fit in 63 bits. */
    SHORT_DIGITS = 18,
    DATE_LENGTH = 10,
    DATETIME_LENGTH = 19,
};

bool scalar_flag(const Properties *options, const char *key, bool otherwise) {
    const char *text = properties_get(options, key);
    return text ? name_equals(text, "true") : otherwise;
}

bool scalar_rules_read(Arena *arena, const FileLayout *layout, const StorageFile *file,
                       ScalarRules *rules, Error *error) {
    const char *formats = properties_get(&layout->options, "timestamp.formats");
    rules->zone = layout->zone ? layout->zone : time_zone_utc();
    rules->time_patterns = formats ? time_patterns_compile(arena, formats, error) : NULL;
    if (formats && !rules->time_patterns) {
        error_prefix(error, "Cannot read '%s'", storage_file_path(file));
        return false;
    }
    return true;
}

static inline int64_t power(size_t exponent) {
    return (int64_t)power_of_ten((int)exponent);
}

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* A sign, digits, a point and more digits. The numbers wrap round if there are too many. */
typedef struct Numeral {
    bool is_negative;
    uint64_t whole;
    uint64_t digits; /* those on both sides of the point */
    size_t whole_count;
    size_t fraction_count;
    size_t length; /* of the text that it takes up */
} Numeral;

static inline size_t add_digits(Slice text, size_t *position, uint64_t *number) {
    size_t start = *position;
    for (; *position < text.length && is_digit(text.data[*position]); ++*position) {
        *number = *number * 10 + (uint64_t)(text.data[*position] - '0');
    }
    return *position - start;
}

/* The text is not empty. */
static inline Numeral scan_numeral(Slice text) {
    Numeral numeral = {.is_negative = text.data[0] == '-'};
    numeral.length = numeral.is_negative || text.data[0] == '+';
    numeral.whole_count = add_digits(text, &numeral.length, &numeral.whole);
    numeral.digits = numeral.whole;
    if (numeral.length < text.length && text.data[numeral.length] == '.') {
        numeral.length++;
        numeral.fraction_count = add_digits(text, &numeral.length, &numeral.digits);
    }
    return numeral;
}

static inline bool is_all_of(const Numeral *numeral, Slice text) {
    return numeral->length == text.length && numeral->whole_count + numeral->fraction_count > 0;
}

/* Hive drops a fraction, and allows no spaces. */
static inline bool parse_integer(Slice text, int64_t greatest, int64_t *integer) {
    Numeral numeral = scan_numeral(text);
    if (!is_all_of(&numeral, text)) {
        return false;
    }
    if (numeral.whole_count <= SHORT_DIGITS) {
        *integer = numeral.is_negative ? -(int64_t)numeral.whole : (int64_t)numeral.whole;
    } else if (!slice_to_integer((Slice){text.data, numeral.whole_count + !is_digit(text.data[0])},
                                 integer)) {
        return false;
    }
    return *integer <= greatest && *integer >= -greatest - 1;
}

static bool parse_decimal(Slice text, const Type *type, Value *value) {
    Numeral numeral = scan_numeral(text);
    if (!is_all_of(&numeral, text) || numeral.fraction_count > type->scale ||
        numeral.whole_count + type->scale > MINIMUM(type->precision, SHORT_DIGITS)) {
        return value_parse(text, *type, value);
    }
    int64_t unscaled = (int64_t)numeral.digits * power(type->scale - numeral.fraction_count);
    value->unscaled = numeral.is_negative ? -unscaled : unscaled;
    return true;
}

/* As Java's Double.parseDouble, which spells the special values one way and allows a suffix. */
static bool parse_any_real(Slice text, const Type *type, Value *value) {
    text = slice_trim(text);
    size_t sign = text.length > 0 && (text.data[0] == '-' || text.data[0] == '+');
    Slice body = {text.data + sign, text.length - sign};
    if (slice_is(body, "NaN") || slice_is(body, "Infinity")) {
        value->real = body.data[0] == 'N' ? NAN : (text.data[0] == '-' ? -INFINITY : INFINITY);
        return true;
    }
    if (body.length == 0 || (!is_digit(body.data[0]) && body.data[0] != '.')) {
        return false;
    }
    bool is_hexadecimal = body.length > 1 && (body.data[1] | ' ') == 'x';
    if (is_hexadecimal && !memchr(body.data, 'p', body.length) &&
        !memchr(body.data, 'P', body.length)) {
        return false;
    }
    char last = (char)(text.data[text.length - 1] | ' ');
    text.length -= last == 'd' || last == 'f';
    return value_parse(text, *type, value);
}

/* One division rounds correctly when both of its operands are exact. */
static bool parse_real(Slice text, const Type *type, Value *value) {
    Numeral numeral = scan_numeral(text);
    bool is_float = type->kind == TYPE_FLOAT;
    if (!is_all_of(&numeral, text) ||
        numeral.whole_count + numeral.fraction_count > (is_float ? 7 : 15)) {
        return parse_any_real(text, type, value);
    }
    int64_t divisor = power(numeral.fraction_count);
    double real = is_float ? (float)numeral.digits / (float)divisor
                           : (double)numeral.digits / (double)divisor;
    value->real = numeral.is_negative ? -real : real;
    return true;
}

static bool parse_boolean(Slice text, const ScalarRules *rules, int64_t *truth) {
    if (rules->has_short_booleans && text.length == 1) {
        *truth = slice_is_word(text, "t") || slice_is(text, "1");
        return *truth || slice_is_word(text, "f") || slice_is(text, "0");
    }
    *truth = slice_is_word(text, "true");
    return *truth || slice_is_word(text, "false");
}

/* A negative number if they are not digits. */
static inline int32_t two_digits(const char *text) {
    return is_digit(text[0]) && is_digit(text[1]) ? (text[0] - '0') * 10 + text[1] - '0' : -10000;
}

/* Reads "yyyy-mm-dd" at the start of the text. */
static inline bool parse_padded_date(Slice text, int64_t *days) {
    const char *data = text.data;
    if (text.length < DATE_LENGTH || data[4] != '-' || data[7] != '-') {
        return false;
    }
    CivilDate date = {
        .year = two_digits(data) * 100 + two_digits(data + 2),
        .month = two_digits(data + 5),
        .day = two_digits(data + 8),
    };
    if (date.year < 0 || !civil_is_valid(date)) {
        return false;
    }
    *days = days_from_civil(date);
    return true;
}

static bool parse_padded_datetime(Slice text, int64_t *micros) {
    const char *data = text.data;
    int64_t days = 0;
    if (text.length < DATETIME_LENGTH || !parse_padded_date(text, &days) || data[10] != ' ' ||
        data[13] != ':' || data[16] != ':' || two_digits(data + 17) < 0) {
        return false;
    }
    int32_t hour = two_digits(data + 11);
    int32_t minute = two_digits(data + 14);
    Slice rest = {data + 17, text.length - 17};
    Numeral second = scan_numeral(rest);
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || !is_all_of(&second, rest) ||
        second.whole_count != 2 || second.whole > 59 || second.fraction_count > 9) {
        return false;
    }
    int64_t nanos = (int64_t)second.digits * power(9 - second.fraction_count);
    *micros =
        days * MICROS_PER_DAY + hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + nanos / 1000;
    return true;
}

static bool parse_datetime(Slice text, int64_t *micros) {
    if (parse_padded_datetime(text, micros)) {
        return true;
    }
    text = slice_trim(text);
    Value value = {0};
    bool has_year = text.length > 4 && is_digit(text.data[0]) && text.data[4] == '-' &&
                    !memchr(text.data, '-', 4);
    if (!has_year || !value_parse(text, type_of(TYPE_DATETIME), &value)) {
        return false;
    }
    *micros = value.integer;
    return true;
}

static bool parse_date(Slice text, int64_t *days) {
    if (text.length == DATE_LENGTH && parse_padded_date(text, days)) {
        return true;
    }
    int64_t micros = 0;
    bool parsed = parse_datetime(text, &micros);
    *days = floor_divide(micros, MICROS_PER_DAY);
    return parsed;
}

/* A time, then perhaps a zone: "2024-01-31 12:00:00.0 Asia/Shanghai". */
static bool parse_instant(Slice text, const ScalarRules *rules, int64_t *instant) {
    text = slice_trim(text);
    size_t end = MINIMUM(text.length, DATE_LENGTH + 1);
    while (end < text.length &&
           (is_digit(text.data[end]) || text.data[end] == ':' || text.data[end] == '.')) {
        end++;
    }
    Slice name = slice_trim((Slice){text.data + end, text.length - end});
    const TimeZone *zone = rules->zone;
    if (name.length > 0) {
        zone = slice_is(name, "Z") ? time_zone_utc() : time_zone_find(name);
    }
    if (!zone || !parse_datetime((Slice){text.data, end}, instant)) {
        return false;
    }
    *instant = time_zone_to_instant(zone, *instant);
    return true;
}

/* Text that is not Base64 stands for itself. The padding is optional. */
static Slice decode_base64(Arena *arena, Slice text) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *padded = arena_allocate(arena, text.length + 4, 1);
    memcpy(padded, text.data, text.length);
    size_t letters = strspn(padded, alphabet);
    size_t padding = strspn(padded + letters, "=");
    size_t missing = -letters % 4;
    if (letters + padding != text.length || missing == 3 || (padding > 0 && padding != missing)) {
        return text;
    }
    memset(padded + letters, '=', missing);
    uint8_t *decoded = arena_allocate(arena, letters + missing + 1, 1);
    EVP_DecodeBlock(decoded, (const uint8_t *)padded, (int)(letters + missing));
    return (Slice){(const char *)decoded, letters * 3 / 4};
}

static inline bool parse_filled(const ScalarRules *rules, const Type *type, Slice text,
                                Value *value) {
    value->kind = VALUE_INTEGER;
    switch (type->kind) {
    case TYPE_TINYINT:
        return parse_integer(text, INT8_MAX, &value->integer);
    case TYPE_SMALLINT:
        return parse_integer(text, INT16_MAX, &value->integer);
    case TYPE_INT:
        return parse_integer(text, INT32_MAX, &value->integer);
    case TYPE_BIGINT:
        return parse_integer(text, INT64_MAX, &value->integer);
    case TYPE_BOOLEAN:
        value->kind = VALUE_BOOLEAN;
        return parse_boolean(text, rules, &value->integer);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        value->kind = type->kind == TYPE_FLOAT ? VALUE_FLOAT : VALUE_DOUBLE;
        return parse_real(text, type, value);
    case TYPE_DECIMAL:
        value->kind = VALUE_DECIMAL;
        return parse_decimal(text, type, value);
    case TYPE_DATE:
        value->kind = VALUE_DATE;
        return parse_date(text, &value->integer);
    case TYPE_DATETIME:
        value->kind = VALUE_DATETIME;
        return (rules->time_patterns &&
                time_patterns_parse(rules->time_patterns, text, &value->integer)) ||
               parse_datetime(text, &value->integer);
    case TYPE_TIMESTAMP:
        value->kind = VALUE_TIMESTAMP;
        return parse_instant(text, rules, &value->integer);
    default:
        return value_parse(text, *type, value);
    }
}

void scalar_parse(Arena *arena, const ScalarRules *rules, const Type *type, Slice text,
                  Value *value) {
    *value = (Value){.scale = type->scale};
    if (type->kind == TYPE_TEXT || type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR) {
        *value = value_text_slice(builder_fit_text(arena, type, text));
    } else if (type->kind == TYPE_BLOB) {
        *value = value_bytes(rules->is_binary_base64 ? decode_base64(arena, text) : text);
    } else if (text.length == 0 || !parse_filled(rules, type, text, value)) {
        value->kind = VALUE_NULL;
    }
}

bool scalar_is_new_key(Arena *arena, Map *seen, const Value *key) {
    if (key->kind == VALUE_NULL) {
        return false;
    }
    Slice identity = key->bytes;
    if (key->kind != VALUE_TEXT && key->kind != VALUE_BYTES) {
        identity.length = key->kind == VALUE_DECIMAL ? sizeof key->unscaled : sizeof key->integer;
        identity.data = arena_copy(arena, &key->unscaled, identity.length);
    }
    if (map_get(seen, identity)) {
        return false;
    }
    map_put(arena, seen, identity, seen);
    return true;
}
