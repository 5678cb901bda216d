/* String functions that look for one string in another. */
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

#include <string.h>

enum {
    TRIM_START = 1,
    TRIM_END = 2,
};

/* LOCATE(needle, string[, from]) and INSTR(string, needle). `variant` is the string's place. */
static Value locate(Call *call) {
    Value string = call->arguments[call->function->variant];
    Slice needle = call->arguments[!call->function->variant].bytes;
    int64_t from = call_integer(call, 2, 1);
    if (from < 1 || (from > 1 && (uint64_t)from - 1 > character_count(string))) {
        return value_integer(0);
    }
    size_t found = string_find(string.bytes, needle, character_skip(string, 0, (uint64_t)from - 1));
    return value_integer(
        found == SIZE_MAX ? 0 : (int64_t)character_count(string_part(string, 0, found)) + 1);
}

static Value find_in_set(Call *call) {
    Slice rest = call->arguments[1].bytes;
    Slice member = {0};
    for (int64_t position = 1;
         call->arguments[1].bytes.length > 0 && slice_split(&rest, ',', &member); position++) {
        if (slice_equals(member, call->arguments[0].bytes)) {
            return value_integer(position);
        }
    }
    return value_integer(0);
}

/* For the functions that follow the collation. The others always match case, as in MySQL. */
static Expression *build_collated(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    (void)error;
    if (!type_is_binary(arguments.items[0]->type) &&
        common_collation(arguments) == COLLATION_IGNORING_CASE) {
        arguments.items[0] = as_folded(typing, arguments.items[0]);
        arguments.items[1] = as_folded(typing, arguments.items[1]);
    }
    return function_apply(typing, function, type_of(TYPE_BIGINT), arguments);
}

static Value replace(Call *call) {
    Value string = call->arguments[0];
    Slice old = call->arguments[1].bytes;
    size_t start = 0;
    while (old.length > 0 && call->buffer->length <= CALL_MAX_RESULT_LENGTH) {
        size_t found = string_find(string.bytes, old, start);
        if (found == SIZE_MAX) {
            break;
        }
        buffer_append_slice(call->buffer, string_part(string, start, found).bytes);
        buffer_append_slice(call->buffer, call->arguments[2].bytes);
        start = found + old.length;
    }
    buffer_append_slice(call->buffer, string_part(string, start, string.bytes.length).bytes);
    return call_string(call);
}

static Expression *build_replace(Typing *typing, const Function *function, Expressions arguments,
                                 Error *error) {
    (void)error;
    uint64_t most_per_character = MINIMUM(MAXIMUM(text_length(arguments.items[2]), 1), UINT16_MAX);
    Type type = string_type(type_is_binary(arguments.items[0]->type),
                            text_length(arguments.items[0]) * most_per_character);
    type.collation = function_result_type(function, arguments).collation;
    return function_apply(typing, function, type, arguments);
}

/* The end of the `count`th delimiter, or SIZE_MAX; `count` is lessened by those that are found. */
static size_t pass_delimiters(Slice string, Slice delimiter, uint64_t *count) {
    size_t end = 0;
    for (; *count > 0; (*count)--) {
        size_t found = string_find(string, delimiter, end);
        if (found == SIZE_MAX) {
            return SIZE_MAX;
        }
        end = found + delimiter.length;
    }
    return end;
}

static Value substring_index(Call *call) {
    Value string = call->arguments[0];
    Slice delimiter = call->arguments[1].bytes;
    int64_t position = call->arguments[2].integer;
    if (delimiter.length == 0 || position == 0) {
        return string_part(string, 0, 0);
    }
    uint64_t count = position > 0 ? (uint64_t)position : UINT64_MAX;
    size_t end = pass_delimiters(string.bytes, delimiter, &count);
    if (position > 0) {
        return end == SIZE_MAX ? string : string_part(string, 0, end - delimiter.length);
    }
    int64_t before = (int64_t)(UINT64_MAX - count) + position + 1;
    count = (uint64_t)MAXIMUM(before, 0);
    return string_part(string, pass_delimiters(string.bytes, delimiter, &count),
                       string.bytes.length);
}

static Value trim(Call *call) {
    Value string = call->arguments[0];
    Slice unwanted = call->count > 1 ? call->arguments[1].bytes : slice_of(" ");
    size_t size = unwanted.length;
    size_t start = 0;
    size_t end = string.bytes.length;
    while (call->function->variant & TRIM_START && size > 0 && end - start >= size &&
           memcmp(string.bytes.data + start, unwanted.data, size) == 0) {
        start += size;
    }
    while (call->function->variant & TRIM_END && size > 0 && end - start >= size &&
           memcmp(string.bytes.data + end - size, unwanted.data, size) == 0) {
        end -= size;
    }
    return string_part(string, start, end);
}

const Function search_functions[] = {
    {"locate", "ss|i", .evaluate = locate, .build = build_collated, .variant = 1},
    {"instr", "ss", .evaluate = locate, .build = build_collated, .variant = 0},
    {"find_in_set", "ss", .evaluate = find_in_set, .build = build_collated},
    {"replace", "sss", RESULT_STRING, replace, .build = build_replace},
    {"substring_index", "ssi", RESULT_STRING, substring_index, .growth = 1},
    {"trim", "s|s", RESULT_STRING, trim, .growth = 1, .variant = TRIM_START | TRIM_END},
    {"ltrim", "s|s", RESULT_STRING, trim, .growth = 1, .variant = TRIM_START},
    {"rtrim", "s|s", RESULT_STRING, trim, .growth = 1, .variant = TRIM_END},
    {0},
};
