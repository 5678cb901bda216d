/* The functions that hide a value's characters or digits. */
#include "base/calendar.h"
#include "plan/hive/rules.h"
#include "plan/typing/characters.h"

#include <unicode/uchar.h>

/* Which characters a row's function hides. */
typedef enum Extent {
    HIDE_ALL,
    HIDE_FIRST,
    HIDE_LAST,
    SHOW_FIRST,
    SHOW_LAST,
} Extent;

/* The arguments after the value and the count. */
enum {
    UPPER,
    LOWER,
    DIGIT,
    OTHER,
    NUMBER,
    DAY,
    MONTH,
    YEAR,
};

enum {
    UNMASKED = -1,
    DEFAULT_COUNT = 4,
};

/* A number, or the first character of a text. */
static int64_t setting(const Call *call, size_t index, int64_t otherwise) {
    Value value = index < call->count ? call->arguments[index] : (Value){0};
    if (value.kind == VALUE_TEXT) {
        return value.bytes.length > 0 ? character_take(&value.bytes) : otherwise;
    }
    return value.kind == VALUE_INTEGER ? value.integer : otherwise;
}

static int64_t option(const Call *call, size_t option, int64_t otherwise) {
    return setting(call, option + (call->function->variant == HIDE_ALL ? 1 : 2), otherwise);
}

static bool is_hidden(const Call *call, size_t place, size_t length) {
    Extent extent = (Extent)call->function->variant;
    size_t count = (size_t)MAXIMUM(setting(call, 1, DEFAULT_COUNT), 0);
    bool within =
        extent == HIDE_FIRST || extent == SHOW_FIRST ? place < count : length - place <= count;
    return extent == HIDE_ALL || within == (extent == HIDE_FIRST || extent == HIDE_LAST);
}

static int64_t stand_in(const Call *call, int32_t character) {
    switch (u_charType(character)) {
    case U_UPPERCASE_LETTER:
        return option(call, UPPER, 'X');
    case U_LOWERCASE_LETTER:
        return option(call, LOWER, 'x');
    case U_DECIMAL_DIGIT_NUMBER:
        return option(call, DIGIT, 'n');
    default:
        return option(call, OTHER, UNMASKED);
    }
}

static Value mask_text(Call *call, Slice text) {
    size_t length = utf8_character_count(text);
    for (size_t place = 0; place < length; place++) {
        int32_t character = character_take(&text);
        int64_t image = is_hidden(call, place, length) ? stand_in(call, character) : UNMASKED;
        bool usable = image >= 0 && image <= UCHAR_MAX_VALUE && !U_IS_SURROGATE(image);
        character_append(call->buffer, usable ? (int32_t)image : character);
    }
    return call_string(call);
}

static Value mask_integer(Call *call, int64_t number) {
    int64_t digit = option(call, NUMBER, 1);
    digit = digit >= 0 && digit <= 9 ? digit : 1;
    buffer_printf(call->buffer, "%llu",
                  (unsigned long long)(number < 0 ? -(Int128)number : number));
    Slice digits = buffer_slice(call->buffer);
    Int128 masked = 0;
    for (size_t i = 0; i < digits.length; i++) {
        masked = masked * 10 + (is_hidden(call, i, digits.length) ? digit : digits.data[i] - '0');
    }
    return value_integer((int64_t)(number < 0 ? -masked : masked));
}

static Value mask_date(Call *call, int64_t days) {
    CivilDate date = civil_from_days((int32_t)days);
    int64_t day = option(call, DAY, 1);
    int64_t month = option(call, MONTH, 0);
    int64_t year = option(call, YEAR, 1);
    date.day = day == UNMASKED ? date.day : (int32_t)(day >= 1 && day <= 31 ? day : 1);
    date.month =
        month == UNMASKED ? date.month : (int32_t)(month >= 0 && month <= 11 ? month + 1 : 1);
    date.year = year == UNMASKED ? date.year : (int32_t)(year >= 0 && year <= 9999 ? year : 1);
    return civil_is_valid(date) ? value_integer(days_from_civil(date)) : (Value){0};
}

/* Hive gives NULL for a type that it cannot mask. */
static Value mask(Call *call) {
    Value value = call->arguments[0];
    if (value.kind == VALUE_TEXT) {
        return mask_text(call, value.bytes);
    }
    if (value.kind == VALUE_DATE) {
        return mask_date(call, value.integer);
    }
    return value.kind == VALUE_INTEGER ? mask_integer(call, value.integer) : (Value){0};
}

static Expression *build_mask(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    (void)error;
    Type type = arguments.items[0]->type;
    Type computed = type_is_integer(type) ? type_of(TYPE_BIGINT) : type;
    return hive_convert(typing, hive_apply(typing, function, computed, arguments), type);
}

static Expression *build_mask_hash(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    (void)function;
    Expression *value = arguments.items[0];
    return type_is_text(value->type)
               ? hive_function_call(typing, "sha2",
                                    EXPRESSIONS(value, integer_constant(typing, 256)), error)
               : null_constant(typing, value->type);
}

#define MASK(extent)                                                                               \
    "p|p*", .evaluate = mask, .build = build_mask, .flags = FUNCTION_TAKES_NULL, .variant = (extent)

const Function hive_mask_functions[] = {
    {"hive.mask", MASK(HIDE_ALL)},
    {"hive.mask_first_n", MASK(HIDE_FIRST)},
    {"hive.mask_last_n", MASK(HIDE_LAST)},
    {"hive.mask_show_first_n", MASK(SHOW_FIRST)},
    {"hive.mask_show_last_n", MASK(SHOW_LAST)},
    {"hive.mask_hash", "p", .build = build_mask_hash},
    {0},
};
