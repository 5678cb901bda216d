/* Literals: strings and their escapes, numbers, bit patterns, dates and parameters. */
#include "sql/parser.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf8.h>

enum {
    /* The top six bits of the two halves of a character in UTF-16. */
    LEAD_SURROGATE = 0x36,
    TRAIL_SURROGATE = 0x37,
};

static int digit_value(char digit) {
    int byte = tolower((uint8_t)digit);
    if (!isxdigit(byte)) {
        return 16;
    }
    return isdigit(byte) ? byte - '0' : byte - 'a' + 10;
}

/* The value of the first `count` digits, or -1 if there are fewer. */
static int leading_digits(Slice text, size_t count, int base) {
    int value = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= text.length || digit_value(text.data[i]) >= base) {
            return -1;
        }
        value = value * base + digit_value(text.data[i]);
    }
    return value;
}

/* The code unit of the `uXXXX` at that offset, or -1. */
static int code_unit(Slice text, size_t offset) {
    return offset < text.length && text.data[offset] == 'u'
               ? leading_digits((Slice){text.data + offset + 1, text.length - offset - 1}, 4, 16)
               : -1;
}

/* Hive's octal and Unicode escapes. Returns the length of what follows the backslash, or 0. */
static size_t append_code_point(Buffer *text, Slice rest) {
    int code = code_unit(rest, 0);
    size_t length = 5;
    if (code < 0) {
        code = rest.data[0] <= '1' ? leading_digits(rest, 3, 8) : -1;
        length = 3;
    } else if (code >> 10 == LEAD_SURROGATE && code_unit(rest, 6) >> 10 == TRAIL_SURROGATE &&
               rest.data[5] == '\\') {
        code = 0x10000 + (code & 0x3FF) * 0x400 + (code_unit(rest, 6) & 0x3FF);
        length = 11;
    }
    if (code < 0) {
        return 0;
    }
    uint8_t *end = (uint8_t *)buffer_reserve(text, U8_MAX_LENGTH);
    size_t size = 0;
    U8_APPEND_UNSAFE(end, size, (uint32_t)code);
    text->length += size;
    return length;
}

/* Decodes what follows a backslash, and returns its length. */
static size_t append_escape(Buffer *text, Slice rest, bool as_hive) {
    static const char LETTERS[] = {'0', 'b', 'n', 'r', 't', 'Z'};
    static const uint8_t MEANINGS[] = {0, '\b', '\n', '\r', '\t', 26};
    char first = rest.data[0];
    size_t length = as_hive ? append_code_point(text, rest) : 0;
    if (length > 0) {
        return length;
    }
    if (first == '%' || first == '_') {
        /* The backslash stays, for LIKE. */
        buffer_append_byte(text, '\\');
    }
    const char *letter = memchr(LETTERS, first, sizeof LETTERS);
    buffer_append_byte(text, letter ? MEANINGS[letter - LETTERS] : (uint8_t)first);
    return 1;
}

static Slice finish_slice(Parser *parser, Buffer *buffer) {
    size_t length = buffer->length;
    return (Slice){buffer_finish(buffer, parser->arena), length};
}

static void append_unquoted(Parser *parser, Buffer *text, const Token *token, bool as_hive) {
    as_hive |= is_hive(parser);
    bool has_escapes = token->kind == TOKEN_STRING && !parser->lexer.options.no_backslash_escapes;
    const char *source = token->text.data;
    size_t end = token->text.length - 1;
    for (size_t i = 1; i < end; i++) {
        if (source[i] == '\\' && has_escapes) {
            i += append_escape(text, (Slice){source + i + 1, end - i - 1}, as_hive);
        } else {
            buffer_append_byte(text, (uint8_t)source[i]);
            i += source[i] == source[0];
        }
    }
}

Slice parser_unquote(Parser *parser, const Token *token) {
    Buffer text = {0};
    append_unquoted(parser, &text, token, false);
    return finish_slice(parser, &text);
}

/* Strings that follow each other are one. */
static Slice read_strings(Parser *parser, const char *what, bool as_hive) {
    if (peek(parser)->kind != TOKEN_STRING) {
        parser_expected(parser, what);
    }
    Buffer text = {0};
    while (peek(parser)->kind == TOKEN_STRING) {
        Token token = take_token(parser);
        append_unquoted(parser, &text, &token, as_hive);
    }
    return finish_slice(parser, &text);
}

const char *parser_checked_text(Parser *parser, Slice text, const char *what) {
    bool has_nul = memchr(text.data, '\0', text.length) != NULL;
    if (has_nul || !utf8_is_valid(text)) {
        Position position = peek(parser)->position;
        parser_fail(parser, ERROR_INVALID_CHARACTERS,
                    "Invalid utf8mb4 character string before line %u, column %u: %s %s",
                    position.line, position.column, what,
                    has_nul ? "cannot hold a NUL" : "must be UTF-8");
        return "";
    }
    return arena_slice_text(parser->arena, text);
}

Slice read_string_bytes(Parser *parser, const char *what) {
    return read_strings(parser, what, false);
}

const char *read_text(Parser *parser, const char *what) {
    return parser_checked_text(parser, read_strings(parser, what, false), what);
}

const char *read_hive_text(Parser *parser, const char *what) {
    return parser_checked_text(parser, read_strings(parser, what, true), what);
}

static Value double_value(Parser *parser, Slice text) {
    double real = strtod(arena_slice_text(parser->arena, text), NULL);
    if (isinf(real)) {
        parser_fail(parser, ERROR_OUT_OF_RANGE, "DOUBLE value is out of range in '%.*s'",
                    SLICE_FORMAT(text));
    }
    return value_double(real);
}

static bool has_exponent(Slice text) {
    return memchr(text.data, 'e', text.length) || memchr(text.data, 'E', text.length);
}

/* Hive rounds a long fraction, and makes a DOUBLE of a long whole part. */
static Value hive_long_number(Parser *parser, Slice text) {
    Value value = {0};
    for (int scale = DECIMAL_MAX_PRECISION; scale >= 0; scale--) {
        if (value_parse(text, type_decimal(DECIMAL_MAX_PRECISION, scale), &value)) {
            return value;
        }
    }
    return double_value(parser, text);
}

static Value plain_number_value(Parser *parser, Slice text) {
    if (has_exponent(text)) {
        return double_value(parser, text);
    }
    Int128 unscaled = 0;
    int digits = 0;
    int scale = 0;
    bool in_fraction = false;
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '.') {
            in_fraction = true;
        } else if (digits < DECIMAL_MAX_PRECISION) {
            unscaled = unscaled * 10 + (text.data[i] - '0');
            digits += in_fraction || unscaled != 0;
            scale += in_fraction;
        } else if (is_hive(parser)) {
            return hive_long_number(parser, text);
        } else if (!in_fraction || text.data[i] != '0') {
            parser_refuse(parser, "exact numbers of more than 38 digits; add e0 to make a DOUBLE");
            break;
        }
    }
    if (scale > 0 || unscaled > (is_hive(parser) ? INT64_MAX : UINT64_MAX)) {
        return value_decimal(unscaled, scale);
    }
    return unscaled > INT64_MAX ? value_unsigned((uint64_t)unscaled)
                                : value_integer((int64_t)unscaled);
}

static Value hive_decimal(Parser *parser, Slice text) {
    Value value =
        has_exponent(text) ? hive_long_number(parser, text) : plain_number_value(parser, text);
    while (has_exponent(text) && value.kind == VALUE_DECIMAL && value.scale > 0 &&
           value.unscaled % 10 == 0) {
        value = value_decimal(value.unscaled / 10, value.scale - 1);
    }
    if (value.kind == VALUE_DOUBLE) {
        parser_fail(parser, ERROR_OUT_OF_RANGE, "DECIMAL value is out of range in '%.*sBD'",
                    SLICE_FORMAT(text));
    }
    return value.kind == VALUE_INTEGER ? value_decimal(value.integer, 0) : value;
}

/* The last letter of HiveQL's suffix, in upper case; or a digit or a point. */
static int suffix_of(Slice number) {
    return toupper((uint8_t)number.data[number.length - 1]);
}

static Value number_value(Parser *parser, Slice text) {
    int suffix = suffix_of(text);
    if (!isalpha(suffix)) {
        return plain_number_value(parser, text);
    }
    text.length--;
    if (suffix != 'D') {
        return plain_number_value(parser, text);
    }
    return suffix_of(text) == 'B' ? hive_decimal(parser, (Slice){text.data, text.length - 1})
                                  : double_value(parser, text);
}

const Node *parser_suffixed(Parser *parser, const Token *number, const Node *literal) {
    int suffix = number->kind == TOKEN_NUMBER ? suffix_of(number->text) : 0;
    if (suffix != 'Y' && suffix != 'S' && suffix != 'L') {
        return literal;
    }
    Type type = type_of(suffix == 'L' ? TYPE_BIGINT : suffix == 'S' ? TYPE_SMALLINT : TYPE_TINYINT);
    Value value;
    if (!value_parse((Slice){number->text.data, number->text.length - 1}, type, &value)) {
        parser_fail(parser, ERROR_OUT_OF_RANGE, "%.*s is out of the range of %s",
                    SLICE_FORMAT(number->text), type_name(parser->arena, type));
    }
    return parser_cast(parser, number, literal, type);
}

uint64_t read_count(Parser *parser, const char *what) {
    const Token *token = peek(parser);
    Value value = token->kind == TOKEN_NUMBER ? number_value(parser, token->text) : (Value){0};
    if (value.kind != VALUE_INTEGER && value.kind != VALUE_UNSIGNED) {
        parser_expected(parser, what);
        return 0;
    }
    take_token(parser);
    return value.natural;
}

static Slice read_bit_pattern(Parser *parser) {
    const Token *token = peek(parser);
    bool is_quoted = token->text.data[1] == '\'';
    Slice digits = {token->text.data + 2, token->text.length - 2 - is_quoted};
    size_t width = token->kind == TOKEN_HEX ? 4 : 1;
    size_t size = (digits.length * width + 7) / 8;
    uint8_t *bytes = arena_array(parser->arena, uint8_t, size + 1);
    bool valid = !(token->kind == TOKEN_HEX && is_quoted && digits.length % 2 != 0);
    for (size_t i = 0; valid && i < digits.length; i++) {
        int digit = digit_value(digits.data[digits.length - 1 - i]);
        valid = digit < 1 << width;
        bytes[size - 1 - i * width / 8] |= (uint8_t)(digit << (i * width % 8));
    }
    if (!valid) {
        parser_expected(parser, width == 4 ? "pairs of hexadecimal digits" : "binary digits");
    }
    take_token(parser);
    return (Slice){(const char *)bytes, size};
}

static Value text_value(Parser *parser, const Token *start, Slice text) {
    size_t valid = utf8_valid_length(text);
    if (valid < text.length) {
        parser_fail(parser, ERROR_INVALID_CHARACTERS,
                    "Invalid utf8mb4 character string at line %u, column %u: byte %zu is not "
                    "UTF-8; write binary data as _binary'...' or x'...'",
                    start->position.line, start->position.column, valid + 1);
    }
    return value_text_slice(text);
}

static bool is_bit_pattern(const Token *token) {
    return token->kind == TOKEN_HEX || token->kind == TOKEN_BITS;
}

/* _utf8mb4'text', _binary x'00', N'text'. */
static bool try_introduced(Parser *parser, Value *value) {
    Token start = *peek(parser);
    bool touches = start.text.data + start.text.length == peek_at(parser, 1)->text.data;
    const char *single_byte = TAKE_ANY(parser, "_LATIN1", "_ASCII");
    bool is_binary = !single_byte && take(parser, "_BINARY");
    if (!single_byte && !is_binary && !TAKE_ANY(parser, "_UTF8MB4", "_UTF8MB3", "_UTF8") &&
        !(touches && take(parser, "N"))) {
        return false;
    }
    Slice bytes = is_bit_pattern(peek(parser)) ? read_bit_pattern(parser)
                                               : read_strings(parser, "a string", false);
    if (single_byte && (!utf8_is_valid(bytes) || utf8_character_count(bytes) != bytes.length)) {
        parser_refuse(parser, "text in character sets other than UTF-8");
    }
    *value = is_binary ? value_bytes(bytes) : text_value(parser, &start, bytes);
    return true;
}

/* DATE '...', TIME '...', TIMESTAMP '...', and ODBC's {d '...'}. */
static Value read_temporal(Parser *parser, TypeKind kind) {
    const char *text = read_text(parser, "a date or time in quotes");
    const char *point = strchr(text, '.');
    size_t scale = point ? MINIMUM(strspn(point + 1, "0123456789"), TIME_MAX_SCALE) : 0;
    Type type = type_temporal(kind, (int)scale);
    Value value = {0};
    if (!value_parse(slice_trim(slice_of(text)), type, &value)) {
        parser_fail(parser, ERROR_INCORRECT_LITERAL, "Incorrect %s value: '%s'",
                    parser_recase(parser, type_name(parser->arena, type_of(kind)), toupper), text);
    }
    return value;
}

static bool try_temporal(Parser *parser, Value *value) {
    static const struct {
        const char *keyword;
        const char *escape;
        TypeKind kind;
    } FORMS[] = {{"DATE", "{ D", TYPE_DATE},
                 {"TIME", "{ T", TYPE_TIME},
                 {"TIMESTAMP", "{ TS", TYPE_DATETIME}};
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        bool is_escape = take(parser, FORMS[i].escape);
        if (is_escape || take(parser, FORMS[i].keyword)) {
            *value = read_temporal(parser, FORMS[i].kind);
            if (is_escape) {
                expect(parser, "}");
            }
            return true;
        }
    }
    return false;
}

static bool try_value(Parser *parser, Literal *literal) {
    Token start = *peek(parser);
    if (start.kind == TOKEN_NUMBER) {
        literal->value = number_value(parser, take_token(parser).text);
    } else if (start.kind == TOKEN_STRING) {
        literal->value = text_value(parser, &start, read_strings(parser, "a string", false));
    } else if (is_bit_pattern(&start)) {
        *literal = (Literal){value_bytes(read_bit_pattern(parser)), .is_bit_pattern = true};
    } else if (TAKE_ANY(parser, "TRUE", "FALSE")) {
        literal->value = value_boolean(token_is(&start, "TRUE"));
    } else if (!take(parser, "NULL")) {
        const Token *second = peek_at(parser, 1);
        bool has_string = second->kind == TOKEN_STRING;
        return ((has_string || token_is(&start, "{")) && try_temporal(parser, &literal->value)) ||
               ((has_string || is_bit_pattern(second)) && try_introduced(parser, &literal->value));
    }
    return true;
}

const Node *try_literal(Parser *parser) {
    Token start = *peek(parser);
    if (parser->lexer.options.allow_parameters && take(parser, "?")) {
        if (parser->parameter_count == MAX_PARAMETERS) {
            parser_fail(parser, ERROR_TOO_MANY_PARAMETERS,
                        "Prepared statement contains more than %d placeholders", MAX_PARAMETERS);
        }
        return NEW_NODE(parser, start, NODE_PARAMETER, .parameter = {parser->parameter_count++});
    }
    Literal literal = {0};
    return try_value(parser, &literal) ? NEW_NODE(parser, start, NODE_LITERAL, .literal = literal)
                                       : NULL;
}

static Value negated(Value value) {
    switch (value.kind) {
    case VALUE_INTEGER:
        return value_integer(-value.integer);
    case VALUE_UNSIGNED:
        return value.natural == (uint64_t)INT64_MAX + 1 ? value_integer(INT64_MIN)
                                                        : value_decimal(-(Int128)value.natural, 0);
    case VALUE_DECIMAL:
        return value_decimal(-value.unscaled, value.scale);
    default:
        return value_double(-value.real);
    }
}

const Node *read_constant(Parser *parser) {
    Token start = *peek(parser);
    if (peek_at(parser, 1)->kind == TOKEN_NUMBER && TAKE_ANY(parser, "-", "+")) {
        Value value = number_value(parser, take_token(parser).text);
        return NEW_NODE(parser, start, NODE_LITERAL,
                        .literal = {.value = token_is(&start, "-") ? negated(value) : value});
    }
    const Node *literal = try_literal(parser);
    if (!literal) {
        parser_expected(parser, "a constant");
        return parser_no_node();
    }
    return literal;
}

const Node *parser_text_literal(Parser *parser, const Token *start, const char *text) {
    return NEW_NODE(parser, *start, NODE_LITERAL, .literal = {.value = value_text(text)});
}
