#include "plan/typing/matcher.h"

#include "plan/typing/characters.h"

enum {
    /* In ICU's steps, of about a millisecond each; it ends a match that would take ages. */
    MATCH_TIME_LIMIT = 10000
};

static void release(void *object) {
    Matcher *matcher = object;
    uregex_close(matcher->compiled);
    utext_close(&matcher->text);
}

static UBool keep_matching(const void *cancel, int32_t steps) {
    (void)steps;
    Error ignored;
    return cancel_check(cancel, &ignored);
}

static void open_text(Matcher *matcher, Slice bytes) {
    matcher->subject = bytes.length > 0 ? bytes : slice_of("");
    utext_openUTF8(&matcher->text, matcher->subject.data, (int64_t)bytes.length, &matcher->status);
}

Matcher *matcher_start(Call *call, Matcher **kept, Slice pattern, uint32_t flags, Slice subject) {
    if (!*kept) {
        *kept = arena_new(call->arena, Matcher);
        (*kept)->text = (UText)UTEXT_INITIALIZER;
        arena_defer(call->arena, release, *kept);
    }
    Matcher *matcher = *kept;
    UErrorCode *status = &matcher->status;
    *status = U_ZERO_ERROR;
    if (!matcher->compiled || matcher->flags != flags || !slice_equals(matcher->pattern, pattern)) {
        uregex_close(matcher->compiled);
        open_text(matcher, pattern);
        matcher->compiled = uregex_openUText(&matcher->text, flags, NULL, status);
        matcher->pattern = pattern;
        matcher->shown = pattern;
        matcher->flags = flags;
        uregex_setTimeLimit(matcher->compiled, MATCH_TIME_LIMIT, status);
        uregex_setMatchCallback(matcher->compiled, keep_matching, call->cancel, status);
    }
    open_text(matcher, subject);
    uregex_setUText(matcher->compiled, &matcher->text, status);
    return matcher;
}

bool matcher_find(Matcher *matcher) {
    return uregex_findNext(matcher->compiled, &matcher->status) && U_SUCCESS(matcher->status);
}

size_t matcher_offset(Matcher *matcher, bool of_end) {
    UErrorCode status = U_ZERO_ERROR;
    return (size_t)(of_end ? uregex_end64 : uregex_start64)(matcher->compiled, 0, &status);
}

Value matcher_group(Matcher *matcher, int group) {
    int64_t start = uregex_start64(matcher->compiled, group, &matcher->status);
    int64_t end = uregex_end64(matcher->compiled, group, &matcher->status);
    return start < 0 || U_FAILURE(matcher->status)
               ? (Value){0}
               : string_part(value_text_slice(matcher->subject), (size_t)start, (size_t)end);
}

static void append_replacement(Buffer *buffer, Matcher *matcher, Slice replacement) {
    int groups = uregex_groupCount(matcher->compiled, &matcher->status);
    for (size_t i = 0; i < replacement.length && buffer->length <= CALL_MAX_RESULT_LENGTH; i++) {
        if (replacement.data[i] != '$') {
            i += replacement.data[i] == '\\';
            buffer_append(buffer, replacement.data + i, i < replacement.length);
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
        buffer_append_slice(buffer, matcher_group(matcher, group).bytes);
    }
}

Value matcher_replace(Call *call, Matcher *matcher, Slice replacement, bool found, bool all) {
    Value text = value_text_slice(matcher->subject);
    size_t copied = 0;
    for (; found && call->buffer->length <= CALL_MAX_RESULT_LENGTH;
         found = all && matcher_find(matcher)) {
        buffer_append_slice(call->buffer,
                            string_part(text, copied, matcher_offset(matcher, false)).bytes);
        append_replacement(call->buffer, matcher, replacement);
        copied = matcher_offset(matcher, true);
    }
    buffer_append_slice(call->buffer, string_part(text, copied, text.bytes.length).bytes);
    return matcher_result(call, matcher, call_string(call));
}

Value matcher_result(Call *call, const Matcher *matcher, Value result) {
    if (U_SUCCESS(matcher->status)) {
        return result;
    }
    if (!cancel_check(call->cancel, call->error)) {
        return (Value){0};
    }
    return call_fail(call, ERROR_BAD_REGEXP, "The regular expression '%s' failed with %s",
                     call_show(call, value_text_slice(matcher->shown)),
                     u_errorName(matcher->status));
}
