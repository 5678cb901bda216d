/* String functions that measure, cut, join and pad. */
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

#include <ctype.h>
#include <unicode/uchar.h>

enum {
    LEFT,
    RIGHT,
};

static Value count_bytes(Call *call) {
    return value_integer((int64_t)call->arguments[0].bytes.length * call->function->variant);
}

static Value count_characters(Call *call) {
    return value_integer((int64_t)character_count(call->arguments[0]));
}

/* ASCII takes the first byte, and ORD all bytes of the first character. */
static Value first_code(Call *call) {
    Value string = call->arguments[0];
    string.kind = call->function->variant ? string.kind : VALUE_BYTES;
    int64_t code = 0;
    for (size_t i = 0, end = character_skip(string, 0, 1); i < end; i++) {
        code = code << 8 | (uint8_t)string.bytes.data[i];
    }
    return value_integer(code);
}

static Value from_codes(Call *call) {
    for (size_t i = 0; i < call->count; i++) {
        uint32_t code = (uint32_t)call->arguments[i].natural;
        size_t size = (size_t)1 + (code > 0xFF) + (code > 0xFFFF) + (code > 0xFFFFFF);
        buffer_append_big_endian(call->buffer, code,
                                 call->arguments[i].kind == VALUE_NULL ? 0 : size);
    }
    return call_string(call);
}

static Value change_case(Call *call) {
    if (call->kind == VALUE_BYTES) {
        return call->arguments[0];
    }
    append_mapped(call->buffer, call->arguments[0].bytes,
                  call->function->variant ? u_toupper : u_tolower);
    return call_string(call);
}

/* False once the result is too long. */
static bool append(Call *call, Slice piece) {
    buffer_append_slice(call->buffer, piece);
    return call->buffer->length <= CALL_MAX_RESULT_LENGTH;
}

static Value concatenate(Call *call) {
    bool has_room = true;
    for (size_t i = 0; has_room && i < call->count; i++) {
        has_room = append(call, call->arguments[i].bytes);
    }
    return call_string(call);
}

/* Joins those of the arguments after the first that are not NULL, and whose bit is set. */
static Value join_chosen(Call *call, Slice separator, uint64_t chosen, bool all) {
    bool first = true;
    for (size_t i = 1; i < call->count; i++, chosen >>= 1) {
        if (call->arguments[i].kind == VALUE_NULL || !(all || chosen & 1)) {
            continue;
        }
        if (!(first || append(call, separator)) || !append(call, call->arguments[i].bytes)) {
            break;
        }
        first = false;
    }
    return call->arguments[0].kind == VALUE_NULL ? (Value){0} : call_string(call);
}

static Value concatenate_with(Call *call) {
    return join_chosen(call, call->arguments[0].bytes, 0, true);
}

static Value make_set(Call *call) {
    return join_chosen(call, slice_of(","), call->arguments[0].natural, false);
}

/* (bits, on, off[, separator[, count]]) */
static Value export_set(Call *call) {
    Slice separator = call->count > 3 ? call->arguments[3].bytes : slice_of(",");
    uint64_t count = (uint64_t)call_integer(call, 4, 64);
    for (uint64_t i = 0; i < MINIMUM(count, 64); i++) {
        bool on = call->arguments[0].natural >> i & 1;
        if (!(i == 0 || append(call, separator)) ||
            !append(call, call->arguments[on ? 1 : 2].bytes)) {
            break;
        }
    }
    return call_string(call);
}

static Value pick(Call *call) {
    int64_t position = call->arguments[0].integer;
    return position >= 1 && (size_t)position < call->count ? call->arguments[position] : (Value){0};
}

static Value take_end(Call *call) {
    Value string = call->arguments[0];
    uint64_t wanted = (uint64_t)MAXIMUM(call->arguments[1].integer, 0);
    if (call->function->variant == LEFT) {
        return string_part(string, 0, character_skip(string, 0, wanted));
    }
    size_t count = character_count(string);
    return string_part(string, character_skip(string, 0, count - MINIMUM(wanted, count)),
                       string.bytes.length);
}

static Value substring(Call *call) {
    Value string = call->arguments[0];
    int64_t position = call->arguments[1].integer;
    int64_t length = call_integer(call, 2, INT64_MAX);
    int64_t skipped = position < 0 ? (int64_t)character_count(string) + position : position - 1;
    if (skipped < 0 || length <= 0) {
        return string_part(string, 0, 0);
    }
    size_t start = character_skip(string, 0, (uint64_t)skipped);
    return string_part(string, start, character_skip(string, start, (uint64_t)length));
}

static Expression *build_substring(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    (void)error;
    Type type = function_result_type(function, arguments);
    bool bounded = arguments.count > 2 && is_constant_within(arguments.items[2], 0, INT32_MAX);
    if (bounded && (uint64_t)arguments.items[2]->value.integer < type.length) {
        Collation collation = type.collation;
        type = string_type(type_is_binary(type), (uint64_t)arguments.items[2]->value.integer);
        type.collation = collation;
    }
    bool duckdb_agrees = !type_is_binary(type) && (bounded || arguments.count == 2) &&
                         is_constant_within(arguments.items[1], 1, INT32_MAX);
    const char *sql = list_template(typing, "substr(", ",", ")", 1, arguments.count);
    return function_apply_as(typing, function, duckdb_agrees ? sql : NULL, type, arguments);
}

/* (string, position, length, replacement) */
static Value insert(Call *call) {
    Value string = call->arguments[0];
    int64_t position = call->arguments[1].integer;
    size_t start = character_skip(string, 0, (uint64_t)position - 1);
    if (position < 1 || start == string.bytes.length) {
        return string;
    }
    size_t end = character_skip(string, start, (uint64_t)call->arguments[2].integer);
    buffer_append(call->buffer, string.bytes.data, start);
    buffer_append_slice(call->buffer, call->arguments[3].bytes);
    buffer_append_slice(call->buffer, string_part(string, end, string.bytes.length).bytes);
    return call_string(call);
}

/* False, with nothing appended, if the copies would be too long. */
static bool append_copies(Call *call, Slice piece, int64_t count) {
    if (piece.length > 0 && count > (int64_t)(CALL_MAX_RESULT_LENGTH / piece.length)) {
        return false;
    }
    for (int64_t i = 0; piece.length > 0 && i < count; i++) {
        buffer_append_slice(call->buffer, piece);
    }
    return true;
}

/* REPEAT(string, count) and SPACE(count). */
static Value repeat(Call *call) {
    Slice piece = call->count == 1 ? slice_of(" ") : call->arguments[0].bytes;
    return append_copies(call, piece, call->arguments[call->count - 1].integer)
               ? call_string(call)
               : call_too_long(call);
}

static Value pad(Call *call) {
    Value string = call->arguments[0];
    Value filler = call->arguments[2];
    int64_t length = call->arguments[1].integer;
    if (length < 0) {
        return (Value){0};
    }
    int64_t missing = length - (int64_t)character_count(string);
    int64_t period = (int64_t)character_count(filler);
    if (missing <= 0 || period == 0) {
        return string_part(string, 0,
                           missing > 0 ? 0 : character_skip(string, 0, (uint64_t)length));
    }
    bool on_left = call->function->variant == LEFT;
    buffer_append(call->buffer, string.bytes.data, on_left ? 0 : string.bytes.length);
    if (!append_copies(call, filler.bytes, missing / period)) {
        return call_too_long(call);
    }
    buffer_append(call->buffer, filler.bytes.data,
                  character_skip(filler, 0, (uint64_t)(missing % period)));
    buffer_append(call->buffer, string.bytes.data, on_left ? string.bytes.length : 0);
    return call_string(call);
}

/* For a result as long as its second argument says. */
static Expression *build_sized(Typing *typing, const Function *function, Expressions arguments,
                               Error *error) {
    (void)error;
    Type type = function_result_type(function, arguments);
    if (is_constant_within(arguments.items[1], 0, VARCHAR_MAX_LENGTH)) {
        type.kind = type_is_binary(type) ? TYPE_VARBINARY : TYPE_VARCHAR;
        type.length = (uint32_t)arguments.items[1]->value.integer;
    }
    return function_apply(typing, function, type, arguments);
}

static Value reverse(Call *call) {
    Value string = call->arguments[0];
    size_t length = string.bytes.length;
    char *reversed = buffer_reserve(call->buffer, length);
    for (size_t start = 0, end = 0; start < length; start = end) {
        end = character_skip(string, start, 1);
        for (size_t i = start; i < end; i++) {
            reversed[length - end + i - start] = string.bytes.data[i];
        }
    }
    call->buffer->length = length;
    return call_string(call);
}

static Value quote(Call *call) {
    if (call->arguments[0].kind == VALUE_NULL) {
        return value_text("NULL");
    }
    Slice text = call->arguments[0].bytes;
    buffer_append_byte(call->buffer, '\'');
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (byte == '\0' || byte == '\032') {
            buffer_append_text(call->buffer, byte == '\0' ? "\\0" : "\\Z");
        } else {
            buffer_append(call->buffer, "\\", byte == '\\' || byte == '\'');
            buffer_append_byte(call->buffer, (uint8_t)byte);
        }
    }
    buffer_append_byte(call->buffer, '\'');
    return call_string(call);
}

/* MySQL's variant: vowels go before repeats do, and the code is not cut to four characters. */
static Value soundex(Call *call) {
    static const char codes[] = "01230120022455012623010202";
    Value text = call->arguments[0];
    size_t count = 0;
    char last = '0';
    for (size_t start = 0, end = 0; start < text.bytes.length; start = end) {
        end = character_skip(text, start, 1);
        int letter = toupper((unsigned char)text.bytes.data[start]);
        bool is_ascii = letter >= 'A' && letter <= 'Z';
        char code = is_ascii ? codes[letter - 'A'] : '0';
        if (count == 0 && (is_ascii || letter >= 0xC3)) {
            buffer_append_byte(call->buffer, (uint8_t)letter);
            buffer_append_slice(call->buffer, string_part(text, start + 1, end).bytes);
        } else if (count > 0 && code != '0' && code != last) {
            buffer_append_byte(call->buffer, (uint8_t)code);
        } else {
            continue;
        }
        last = code;
        count++;
    }
    buffer_append(call->buffer, "000", count > 0 && count < 4 ? 4 - count : 0);
    return call_string(call);
}

/* The separator occurs once for each piece. */
static Expression *build_concat_ws(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    (void)error;
    Expressions repeated = {0};
    for (size_t i = 1; i < arguments.count; i++) {
        vector_push(typing->arena, &repeated, arguments.items[0]);
        vector_push(typing->arena, &repeated, arguments.items[i]);
    }
    return function_apply(typing, function, function_result_type(function, repeated), arguments);
}

#define COUNTING RESULT_INTEGER, .flags = FUNCTION_TOTAL

const Function text_functions[] = {
    {"length", "b", COUNTING, .evaluate = count_bytes, .sql = "strlen($1)", .variant = 1},
    {"bit_length", "b", COUNTING, .evaluate = count_bytes, .variant = 8},
    {"char_length", "b", COUNTING, .evaluate = count_characters, .sql = "length($1)"},
    {"ascii", "b", COUNTING, .evaluate = first_code, .variant = false},
    {"ord", "b", COUNTING, .evaluate = first_code, .variant = true},
    {"char", "u*", RESULT_BYTES, from_codes, .growth = 1, .flags = FUNCTION_TAKES_NULL},
    {"lower", "s", RESULT_STRING, change_case, .growth = 1, .variant = false},
    {"upper", "s", RESULT_STRING, change_case, .growth = 1, .variant = true},
    {"concat", "s*", RESULT_STRING, concatenate, .growth = 1},
    {"concat_ws", "ss*", RESULT_STRING, concatenate_with, .build = build_concat_ws, .growth = 1,
     .flags = FUNCTION_TAKES_NULL},
    {"make_set", "us*", RESULT_STRING, make_set, .length = 64, .growth = 1,
     .flags = FUNCTION_TAKES_NULL},
    {"export_set", "uss|si", RESULT_STRING, export_set, .length = 64, .growth = 64},
    {"elt", "is*", RESULT_STRING, pick, .growth = 1, .flags = FUNCTION_TAKES_NULL},
    {"left", "si", RESULT_STRING, take_end, .build = build_sized, .growth = 1, .variant = LEFT},
    {"right", "si", RESULT_STRING, take_end, .build = build_sized, .growth = 1, .variant = RIGHT},
    {"substring", "si|i", RESULT_STRING, substring, .build = build_substring, .growth = 1},
    {"insert", "siis", RESULT_STRING, insert, .growth = 1},
    {"repeat", "si", RESULT_STRING, .evaluate = repeat},
    {"space", "i", RESULT_TEXT, .evaluate = repeat},
    {"lpad", "sis", RESULT_STRING, pad, .build = build_sized, .variant = LEFT},
    {"rpad", "sis", RESULT_STRING, pad, .build = build_sized, .variant = RIGHT},
    {"reverse", "s", RESULT_STRING, reverse, .growth = 1},
    {"quote", "s", RESULT_STRING, quote, .length = 4, .growth = 2, .flags = FUNCTION_TAKES_NULL},
    {"soundex", "t", RESULT_TEXT, soundex, .length = 4, .growth = 1},
    {0},
};
