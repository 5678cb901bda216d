/* printf, by Java's Formatter, and format_number, by its DecimalFormat. */
#include "plan/hive/rules.h"
#include "plan/hive/text_form.h"
#include "plan/typing/characters.h"
#include "plan/typing/number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/unum.h>
#include <unicode/ustring.h>

enum {
    MAX_WIDTH = 100000,
    DEFAULT_PRECISION = 6,
    MAX_PLACES = 340, /* of DecimalFormat */
    MAX_NUMBER_LENGTH = 2048,
};

/* %[index$][flags][width][.precision]conversion */
typedef struct Specifier {
    size_t index; /* from 1; 0 for the next argument */
    Slice flags;
    int width;
    int precision; /* -1 if none */
    char conversion;
} Specifier;

static int take_count(Slice *rest) {
    int count = 0;
    for (; rest->length > 0 && isdigit((uint8_t)*rest->data); rest->data++, rest->length--) {
        count = MINIMUM(count * 10 + (*rest->data - '0'), MAX_WIDTH);
    }
    return count;
}

static bool take_any(Slice *rest, const char *characters) {
    bool found = rest->length > 0 && *rest->data && strchr(characters, *rest->data);
    *rest = (Slice){rest->data + found, rest->length - found};
    return found;
}

static bool take_specifier(Slice *rest, Specifier *specifier) {
    Slice ahead = *rest;
    int index = take_count(&ahead);
    *specifier = (Specifier){0};
    if (take_any(&ahead, "$")) {
        specifier->index = (size_t)index;
        *rest = ahead;
    }
    for (specifier->flags.data = rest->data; take_any(rest, "-+ 0,(#");) {
        specifier->flags.length++;
    }
    specifier->width = take_count(rest);
    specifier->precision = take_any(rest, ".") ? take_count(rest) : -1;
    if (!take_any(rest, "sSbBcdoxXfeE%n")) {
        return false;
    }
    specifier->conversion = rest->data[-1];
    return true;
}

static bool has_flag(const Specifier *specifier, char flag) {
    return memchr(specifier->flags.data, flag, specifier->flags.length);
}

/* Java rounds the digits that the number prints as, and half away from zero. */
static void append_real(Buffer *out, const Specifier *specifier, double magnitude) {
    int places = specifier->precision < 0 ? DEFAULT_PRECISION : specifier->precision;
    if (!isfinite(magnitude)) {
        hive_append_value(out, value_double(magnitude));
    } else if (specifier->conversion == 'f') {
        buffer_printf(out, "%.*f", places, hive_round_double(magnitude, false, places, false));
    } else {
        Digits number = magnitude > 0 ? value_digits(magnitude, false, true) : (Digits){0};
        int64_t kept = places - (number.count - 1 + number.exponent);
        buffer_printf(out, "%.*e", places, hive_round_double(magnitude, false, kept, false));
    }
}

static void append_repeated(Buffer *out, char filler, int64_t count) {
    for (; count > 0; count--) {
        buffer_append(out, &filler, 1);
    }
}

static void append_signed(Buffer *out, const Specifier *specifier, bool negative, Slice digits) {
    Buffer grouped = {0};
    size_t whole = 0;
    while (whole < digits.length && isdigit((uint8_t)digits.data[whole])) {
        whole++;
    }
    for (size_t i = 0; i < digits.length; i++) {
        buffer_append(&grouped, ",",
                      has_flag(specifier, ',') && i > 0 && i < whole && (whole - i) % 3 == 0);
        buffer_append(&grouped, digits.data + i, 1);
    }
    bool bracketed = negative && has_flag(specifier, '(');
    buffer_append(&grouped, ")", bracketed);
    if (negative) {
        buffer_append_text(out, bracketed ? "(" : "-");
    } else if (has_flag(specifier, '+') || has_flag(specifier, ' ')) {
        buffer_append_text(out, has_flag(specifier, '+') ? "+" : " ");
    }
    if (has_flag(specifier, '0')) {
        append_repeated(out, '0', specifier->width - (int64_t)(out->length + grouped.length));
    }
    buffer_append_slice(out, buffer_slice(&grouped));
    buffer_release(&grouped);
}

/* False if the value is not of the conversion's kind. */
static bool append_number(Call *call, Buffer *out, const Specifier *specifier, Value value,
                          TypeKind kind) {
    Buffer digits = {0};
    bool negative = false;
    if (strchr("feE", specifier->conversion) &&
        (number_is_real(value) || value.kind == VALUE_DECIMAL)) {
        double real = number_to_double(call, value);
        negative = signbit(real) && !isnan(real);
        append_real(&digits, specifier, fabs(real));
    } else if (value.kind != VALUE_INTEGER || strchr("feE", specifier->conversion)) {
        return false;
    } else if (specifier->conversion == 'd') {
        negative = value.integer < 0;
        buffer_printf(&digits, "%llu",
                      (unsigned long long)(negative ? -value.natural : value.natural));
    } else {
        Int128 least = 0;
        Int128 greatest = 0;
        type_integer_range(type_of(kind), &least, &greatest);
        if (has_flag(specifier, '#')) {
            buffer_append_text(out, specifier->conversion == 'o' ? "0" : "0x");
        }
        buffer_printf(&digits, specifier->conversion == 'o' ? "%llo" : "%llx",
                      (unsigned long long)(value.natural & (uint64_t)(greatest - least)));
    }
    append_signed(out, specifier, negative, buffer_slice(&digits));
    buffer_release(&digits);
    return true;
}

static bool append_argument(Call *call, Buffer *out, const Specifier *specifier, Value value,
                            TypeKind kind) {
    int conversion = tolower(specifier->conversion);
    if (conversion == 'b') {
        value = value.kind == VALUE_BOOLEAN ? value : value_boolean(value.kind != VALUE_NULL);
    } else if (value.kind == VALUE_NULL) {
        value = value_text("null");
    } else if (conversion == 'c') {
        bool valid = value.kind == VALUE_INTEGER && value.natural <= UCHAR_MAX_VALUE &&
                     !U_IS_SURROGATE(value.natural);
        character_append(out, valid ? (int32_t)value.integer : 0);
        return valid;
    } else if (conversion != 's') {
        return append_number(call, out, specifier, value, kind);
    }
    if (value.kind == VALUE_BYTES) {
        buffer_append_as_utf8(out, value.bytes);
    } else {
        hive_append_value(out, value);
    }
    if (specifier->precision >= 0) {
        out->length =
            character_skip(value_text_slice(buffer_slice(out)), 0, (uint64_t)specifier->precision);
    }
    return true;
}

static void append_padded(Buffer *out, const Specifier *specifier, Slice text) {
    int64_t padding = specifier->width - (int64_t)utf8_character_count(text);
    append_repeated(out, ' ', has_flag(specifier, '-') ? 0 : padding);
    if (isupper(specifier->conversion)) {
        append_mapped(out, text, u_toupper);
    } else {
        buffer_append_slice(out, text);
    }
    append_repeated(out, ' ', has_flag(specifier, '-') ? padding : 0);
}

/* (format, value, ..., a byte for the TypeKind of each of those) */
static Value print_formatted(Call *call) {
    Slice rest = call->arguments[0].bytes;
    Slice kinds = call->arguments[call->count - 1].bytes;
    Buffer piece = {0};
    size_t used = 0;
    bool valid = true;
    while (valid && rest.length > 0 && call->buffer->length <= CALL_MAX_RESULT_LENGTH) {
        Specifier specifier = {0};
        if (!take_any(&rest, "%")) {
            character_append(call->buffer, character_take(&rest));
            continue;
        }
        valid = take_specifier(&rest, &specifier);
        piece.length = 0;
        if (specifier.conversion == '%' || specifier.conversion == 'n') {
            buffer_append_text(&piece, specifier.conversion == 'n' ? "\n" : "%");
        } else {
            size_t index = specifier.index > 0 ? specifier.index : ++used;
            valid = valid && index < kinds.length &&
                    append_argument(call, &piece, &specifier, call->arguments[index],
                                    (TypeKind)kinds.data[index]);
        }
        append_padded(call->buffer, &specifier, buffer_slice(&piece));
    }
    buffer_release(&piece);
    if (!valid) {
        return call_fail(
            call, ERROR_BAD_ARGUMENT,
            "Incorrect arguments to printf: '%s' needs an argument of the right type "
            "for each of %%s, %%b, %%c, %%d, %%o, %%x, %%f and %%e, and takes no others",
            call_show(call, call->arguments[0]));
    }
    return call->arguments[0].kind == VALUE_NULL ? (Value){0} : call_string(call);
}

static Expression *build_printf(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    (void)error;
    char *kinds = arena_array(typing->arena, char, arguments.count);
    for (size_t i = 0; i < arguments.count; i++) {
        kinds[i] = (char)arguments.items[i]->type.kind;
    }
    Expression *last = typing_constant(typing, value_bytes((Slice){kinds, arguments.count}));
    vector_push(typing->arena, &arguments, last);
    return hive_apply(typing, function, type_of(TYPE_TEXT), arguments);
}

/* The latest pattern of format_number, compiled. */
typedef struct NumberFormat {
    UNumberFormat *compiled;
    Value given;
} NumberFormat;

static void close_format(void *object) {
    unum_close(((NumberFormat *)object)->compiled);
}

static UNumberFormat *number_format(Call *call, Value given, UErrorCode *status) {
    NumberFormat *format = call->state;
    if (!format) {
        call->state = format = arena_new(call->arena, NumberFormat);
        arena_defer(call->arena, close_format, format);
    }
    if (!format->compiled || value_compare(format->given, given) != 0) {
        Slice text = given.kind == VALUE_TEXT ? given.bytes : slice_of("#,##0");
        UChar pattern[MAX_NUMBER_LENGTH];
        int32_t length = 0;
        u_strFromUTF8(pattern, MAX_NUMBER_LENGTH, &length, text.data,
                      (int32_t)MINIMUM(text.length, INT32_MAX), status);
        unum_close(format->compiled);
        *format = (NumberFormat){
            unum_open(UNUM_PATTERN_DECIMAL, pattern, length, "en_US", NULL, status), given};
        if (format->compiled && given.kind != VALUE_TEXT) {
            unum_setAttribute(format->compiled, UNUM_FRACTION_DIGITS,
                              (int32_t)MINIMUM(given.integer, MAX_PLACES));
        }
    }
    return format->compiled;
}

/* (number, places or pattern). A tie goes to the even digit; a double is one only if exactly so. */
static Value format_number(Call *call) {
    Value number = call->arguments[0];
    Value given = call->arguments[1];
    UErrorCode status =
        given.kind != VALUE_TEXT && given.integer < 0 ? U_ILLEGAL_ARGUMENT_ERROR : U_ZERO_ERROR;
    const UNumberFormat *format = number_format(call, given, &status);
    bool whole_or_exact =
        !number_is_real(number) || !isfinite(number.real) || fabs(number.real) >= 0x1p53;
    if (whole_or_exact) {
        hive_append_value(call->buffer, number);
    } else {
        Digits shortest =
            number.real == 0 ? (Digits){0} : value_digits(fabs(number.real), false, true);
        buffer_printf(call->buffer, "%.*e",
                      shortest.digits % 10 == 5 ? 24 : MAXIMUM(shortest.count - 1, 0), number.real);
    }
    UChar text[MAX_NUMBER_LENGTH];
    int32_t length = unum_formatDecimal(format, buffer_text(call->buffer), -1, text,
                                        MAX_NUMBER_LENGTH, NULL, &status);
    call->buffer->length = 0;
    size_t room = (size_t)MAX_NUMBER_LENGTH * U8_MAX_LENGTH;
    u_strToUTF8(buffer_reserve(call->buffer, room), (int32_t)room, &length, text, length, &status);
    if (U_FAILURE(status)) {
        return call_fail(call, ERROR_BAD_ARGUMENT,
                         "Incorrect arguments to format_number: '%s' is neither a number of places "
                         "nor a pattern",
                         call_show(call, given));
    }
    call->buffer->length = (size_t)length;
    return call_string(call);
}

static Expression *build_format_number(Typing *typing, const Function *function,
                                       Expressions arguments, Error *error) {
    if (!type_is_text(arguments.items[1]->type)) {
        arguments.items[1] = hive_cast(typing, arguments.items[1], type_of(TYPE_BIGINT), error);
    }
    return arguments.items[1] ? hive_apply(typing, function, type_of(TYPE_TEXT), arguments) : NULL;
}

const Function hive_formatting_functions[] = {
    {"hive.printf", "t|p*", .evaluate = print_formatted, .build = build_printf,
     .flags = FUNCTION_TAKES_NULL},
    {"hive.format_number", "np", .evaluate = format_number, .build = build_format_number},
    {0},
};
