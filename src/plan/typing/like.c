/* LIKE. */
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

#include <string.h>

enum {
    /* With a _ in the pattern, DuckDB's time grows as the text's length to this power. */
    MAX_NATIVE_WILDCARDS = 2
};

static bool has_at(Slice string, size_t offset, Slice part) {
    return part.length > 0 && string.length - offset >= part.length &&
           memcmp(string.data + offset, part.data, part.length) == 0;
}

/* (text, pattern, escape). On a mismatch only the latest % needs to take one more character. */
static Value match_like(Call *call) {
    Value text = call->arguments[0];
    Value pattern = call->arguments[1];
    Slice escape = call->arguments[2].bytes;
    size_t at = 0;
    size_t next = 0;
    size_t retry_at = 0;
    size_t retry_next = SIZE_MAX;
    while (at < text.bytes.length || next < pattern.bytes.length) {
        bool escaped =
            has_at(pattern.bytes, next, escape) && next + escape.length < pattern.bytes.length;
        size_t start = next + (escaped ? escape.length : 0);
        next = character_skip(pattern, start, 1);
        Slice wanted = string_part(pattern, start, next).bytes;
        if (!escaped && slice_is(wanted, "%")) {
            retry_at = at;
            retry_next = next;
        } else if (at < text.bytes.length &&
                   ((!escaped && slice_is(wanted, "_")) || has_at(text.bytes, at, wanted))) {
            at = character_skip(text, at, 1);
        } else if (retry_next != SIZE_MAX && at < text.bytes.length) {
            retry_at = character_skip(text, retry_at, 1);
            at = retry_at;
            next = retry_next;
            if (!cancel_check(retry_at % 1024 == 0 ? call->cancel : NULL, call->error)) {
                return (Value){0};
            }
        } else {
            return value_boolean(false);
        }
    }
    return value_boolean(true);
}

static bool duckdb_agrees(const Expression *pattern, Slice escape) {
    if (!is_text_constant(pattern)) {
        return false;
    }
    Slice text = pattern->value.bytes;
    size_t wildcards = 0;
    for (size_t i = 0; i < text.length; i++) {
        wildcards += text.data[i] == '%';
    }
    return (escape.length == 0 || string_find(text, escape, 0) == SIZE_MAX) &&
           (wildcards <= MAX_NATIVE_WILDCARDS || string_find(text, slice_of("_"), 0) == SIZE_MAX);
}

static Expression *build_like(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    Expression *text = arguments.items[0];
    Expression *pattern = arguments.items[1];
    Expression *escape = arguments.count > 2 ? arguments.items[2] : text_constant(typing, "\\");
    if (!is_text_constant(escape) || character_count(escape->value) > 1) {
        return wrong_argument("ESCAPE", "it takes a constant of one character", error);
    }
    if (!type_is_binary(text->type) &&
        common_collation(EXPRESSIONS(text, pattern)) == COLLATION_IGNORING_CASE) {
        text = as_folded(typing, text);
        pattern = as_folded(typing, pattern);
        escape = as_folded(typing, escape);
    }
    if (expression_is_constant(text) || !duckdb_agrees(pattern, escape->value.bytes)) {
        return function_apply(typing, function, type_of(TYPE_BOOLEAN),
                              EXPRESSIONS(text, pattern, escape));
    }
    Expression *like = expression_call(typing->arena, "($1 LIKE $2)", type_of(TYPE_BOOLEAN),
                                       EXPRESSIONS(text, pattern));
    like->operation = OPERATION_LIKE;
    return like;
}

const Function like_functions[] = {
    {"like", "ss|t", .evaluate = match_like, .build = build_like, .flags = FUNCTION_TOTAL},
    {0},
};
