/* Regular expressions. They are ICU's, as MySQL's are. Each function's arguments are brought to one
 * form: (text, pattern, replacement, position, occurrence, wants_end, options). */
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

#include <string.h>
#include <unicode/uregex.h>
#include <unicode/utext.h>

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

enum {
    /* In ICU's steps, of about a millisecond each; it ends a match that would take ages. */
    MATCH_TIME_LIMIT = 10000
};

/* The latest pattern, compiled. */
typedef struct Matcher {
    URegularExpression *compiled;
    Slice pattern;
    uint32_t flags;
    UText text;
} Matcher;

static void release_matcher(void *object) {
    Matcher *matcher = object;
    uregex_close(matcher->compiled);
    utext_close(&matcher->text);
}

static UBool keep_matching(const void *cancel, int32_t steps) {
    (void)steps;
    Error ignored;
    return cancel_check(cancel, &ignored);
}

static Value regexp_failure(Call *call, UErrorCode status) {
    if (!cancel_check(call->cancel, call->error)) {
        return (Value){0};
    }
    return call_fail(call, ERROR_BAD_REGEXP, "The regular expression '%s' failed with %s",
                     call_show(call, call->arguments[PATTERN]), u_errorName(status));
}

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

static void open_text(UText *text, Slice bytes, UErrorCode *status) {
    utext_openUTF8(text, bytes.length > 0 ? bytes.data : "", (int64_t)bytes.length, status);
}

static Matcher *prepare_matcher(Call *call, uint32_t flags, UErrorCode *status) {
    Matcher *matcher = call->state;
    if (!matcher) {
        matcher = arena_new(call->arena, Matcher);
        matcher->text = (UText)UTEXT_INITIALIZER;
        arena_defer(call->arena, release_matcher, matcher);
        call->state = matcher;
    }
    Slice pattern = call->arguments[PATTERN].bytes;
    if (!matcher->compiled || matcher->flags != flags || !slice_equals(matcher->pattern, pattern)) {
        uregex_close(matcher->compiled);
        open_text(&matcher->text, pattern, status);
        matcher->compiled = uregex_openUText(&matcher->text, flags, NULL, status);
        matcher->pattern = pattern;
        matcher->flags = flags;
        uregex_setTimeLimit(matcher->compiled, MATCH_TIME_LIMIT, status);
        uregex_setMatchCallback(matcher->compiled, keep_matching, call->cancel, status);
    }
    open_text(&matcher->text, call->arguments[TEXT].bytes, status);
    uregex_setUText(matcher->compiled, &matcher->text, status);
    return matcher;
}

/* Moves to the wanted occurrence. NULL if there is none, or if the call has failed. */
static URegularExpression *find_occurrence(Call *call, UErrorCode *status) {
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
    URegularExpression *compiled = prepare_matcher(call, flags, status)->compiled;
    bool found =
        uregex_find64(compiled, (int64_t)character_skip(text, 0, (uint64_t)position - 1), status);
    for (int64_t i = 1; found && i < call->arguments[OCCURRENCE].integer; i++) {
        found = uregex_findNext(compiled, status);
    }
    return found && U_SUCCESS(*status) ? compiled : NULL;
}

static Value group_text(Call *call, URegularExpression *match, int group, UErrorCode *status) {
    int64_t start = uregex_start64(match, group, status);
    int64_t end = uregex_end64(match, group, status);
    return string_part(call->arguments[TEXT], (size_t)start, (size_t)end);
}

static Value search(Call *call) {
    UErrorCode status = U_ZERO_ERROR;
    URegularExpression *match = find_occurrence(call, &status);
    Value result = value_integer(match != NULL);
    if (call->kind == VALUE_TEXT) {
        result = match ? group_text(call, match, 0, &status) : (Value){0};
    } else if (call->kind == VALUE_INTEGER && match) {
        int64_t offset = call->arguments[WANTS_END].integer ? uregex_end64(match, 0, &status)
                                                            : uregex_start64(match, 0, &status);
        result.integer +=
            (int64_t)character_count(string_part(call->arguments[TEXT], 0, (size_t)offset));
    }
    return U_SUCCESS(status) ? result : regexp_failure(call, status);
}

/* $1 is a group, and a backslash quotes the next character. */
static void append_replacement(Call *call, URegularExpression *match, UErrorCode *status) {
    Slice replacement = call->arguments[REPLACEMENT].bytes;
    int groups = uregex_groupCount(match, status);
    for (size_t i = 0; i < replacement.length && call->buffer->length <= CALL_MAX_RESULT_LENGTH;
         i++) {
        if (replacement.data[i] != '$') {
            i += replacement.data[i] == '\\';
            buffer_append(call->buffer, replacement.data + i, i < replacement.length);
            continue;
        }
        int group = -1;
        while (i + 1 < replacement.length && replacement.data[i + 1] >= '0' &&
               replacement.data[i + 1] <= '9') {
            int longer = MAXIMUM(group, 0) * 10 + replacement.data[i + 1] - '0';
            if (group >= 0 && longer > groups) {
                break;
            }
            group = longer;
            i++;
        }
        buffer_append_slice(call->buffer, group_text(call, match, group, status).bytes);
    }
}

static Value replace(Call *call) {
    UErrorCode status = U_ZERO_ERROR;
    Value text = call->arguments[TEXT];
    size_t copied = 0;
    URegularExpression *match = find_occurrence(call, &status);
    while (match && U_SUCCESS(status) && call->buffer->length <= CALL_MAX_RESULT_LENGTH) {
        size_t start = (size_t)uregex_start64(match, 0, &status);
        buffer_append_slice(call->buffer, string_part(text, copied, start).bytes);
        append_replacement(call, match, &status);
        copied = (size_t)uregex_end64(match, 0, &status);
        bool more = call->arguments[OCCURRENCE].integer == 0 && uregex_findNext(match, &status);
        match = more ? match : NULL;
    }
    buffer_append_slice(call->buffer, string_part(text, copied, text.bytes.length).bytes);
    return U_SUCCESS(status) ? call_string(call) : regexp_failure(call, status);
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
