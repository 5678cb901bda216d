/* Regular expressions. They are ICU's, as MySQL's are. Each function's arguments are brought to one
 * form: (text, pattern, replacement, position, occurrence, wants_end, options). */
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/matcher.h"
#include "plan/typing/operand.h"

#include <string.h>

enum {
    TEXT,
    PATTERN,
    REPLACEMENT,
    POSITION,
    OCCURRENCE,
    WANTS_END,
    OPTIONS,
    SLOT_COUNT,
};

static bool read_options(Call *call, uint32_t *flags) {
    static const char letters[] = "imnu";
    static const uint32_t meanings[] = {UREGEX_CASE_INSENSITIVE, UREGEX_MULTILINE, UREGEX_DOTALL,
                                        UREGEX_UNIX_LINES};
    Slice options = call->arguments[OPTIONS].bytes;
    for (size_t i = 0; i < options.length; i++) {
        const char *letter = options.data[i] ? strchr(letters, options.data[i]) : NULL;
        if (!letter && options.data[i] != 'c') {
            return fail(call->error, ERROR_BAD_ARGUMENT,
                        "Incorrect arguments to %s: the options are c, i, m, n and u",
                        call->function->name);
        }
        *flags = letter ? *flags | meanings[letter - letters] : *flags & ~meanings[0];
    }
    return true;
}

/* Moves to the wanted occurrence, if there is one. NULL if the call has failed. */
static Matcher *find_occurrence(Call *call, bool *found) {
    Value text = call->arguments[TEXT];
    int64_t position = call->arguments[POSITION].integer;
    uint32_t flags = 0;
    if (position < 1 || (position > 1 && (uint64_t)position - 1 > character_count(text))) {
        call_fail(call, ERROR_BAD_ARGUMENT, "Index out of bounds in regular expression search");
        return NULL;
    }
    if (!read_options(call, &flags)) {
        return NULL;
    }
    Matcher *matcher = call->state;
    call->state = matcher_start(call, &matcher, call->arguments[PATTERN].bytes, flags, text.bytes);
    int64_t start = (int64_t)character_skip(text, 0, (uint64_t)position - 1);
    *found =
        uregex_find64(matcher->compiled, start, &matcher->status) && U_SUCCESS(matcher->status);
    for (int64_t i = 1; *found && i < call->arguments[OCCURRENCE].integer; i++) {
        *found = matcher_find(matcher);
    }
    return matcher;
}

static Value search(Call *call) {
    bool found = false;
    Matcher *matcher = find_occurrence(call, &found);
    if (!matcher) {
        return (Value){0};
    }
    Value result = value_integer(found);
    if (call->kind == VALUE_TEXT) {
        result = found ? matcher_group(matcher, 0) : (Value){0};
    } else if (call->kind == VALUE_INTEGER && found) {
        size_t offset = matcher_offset(matcher, call->arguments[WANTS_END].integer);
        result.integer += (int64_t)character_count(string_part(call->arguments[TEXT], 0, offset));
    }
    return matcher_result(call, matcher, result);
}

static Value replace(Call *call) {
    bool found = false;
    Matcher *matcher = find_occurrence(call, &found);
    return matcher ? matcher_replace(call, matcher, call->arguments[REPLACEMENT].bytes, found,
                                     call->arguments[OCCURRENCE].integer == 0)
                   : (Value){0};
}

/* `variant` has a bit for each slot that the function has a parameter for. */
static Expression *build_regexp(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    Expression *zero = integer_constant(typing, 0);
    Expression *empty = text_constant(typing, "");
    Expression *slots[SLOT_COUNT] = {empty, empty, empty, integer_constant(typing, 1),
                                     zero,  zero,  empty};
    for (size_t slot = 0, next = 0; slot < SLOT_COUNT && next < arguments.count; slot++) {
        slots[slot] = function->variant >> slot & 1 ? arguments.items[next++] : slots[slot];
    }
    if (common_collation(EXPRESSIONS(slots[TEXT], slots[PATTERN])) == COLLATION_IGNORING_CASE) {
        slots[OPTIONS] = typing_call(
            typing, "concat", EXPRESSIONS(text_constant(typing, "i"), slots[OPTIONS]), error);
    }
    return function_apply(typing, function, function_result_type(function, arguments),
                          (Expressions){.items = slots, .count = SLOT_COUNT});
}

#define SLOTS(extra)                                                                               \
    .build = build_regexp, .variant = 1 << TEXT | 1 << PATTERN | 1 << OPTIONS | (extra)
#define SEARCH (1 << POSITION | 1 << OCCURRENCE)

const Function regexp_functions[] = {
    {"regexp_like", "tt|t", RESULT_BOOLEAN, search, SLOTS(0)},
    {"regexp_instr", "tt|iiit", RESULT_INTEGER, search, SLOTS(SEARCH | 1 << WANTS_END)},
    {"regexp_substr", "tt|iit", RESULT_STRING, search, SLOTS(SEARCH), .growth = 1},
    {"regexp_replace", "ttt|iit", RESULT_STRING, replace, SLOTS(SEARCH | 1 << REPLACEMENT)},
    {0},
};
