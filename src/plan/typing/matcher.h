/* One of ICU's regular expressions at work on one text, for either dialect's functions. */
#pragma once

#include "plan/typing/call.h"

#include <unicode/uregex.h>
#include <unicode/utext.h>

typedef struct Matcher {
    URegularExpression *compiled;
    Slice pattern;
    Slice shown; /* the pattern as a message names it */
    uint32_t flags;
    UText text;
    Slice subject;
    UErrorCode status; /* once it is a failure, nothing more is found */
} Matcher;

/* `*kept` is NULL at first. It holds the latest pattern, compiled, for the rest of the batch, and
 * the pattern's text must last as long. */
Matcher *matcher_start(Call *call, Matcher **kept, Slice pattern, uint32_t flags, Slice subject);
/* Moves to the next match. */
bool matcher_find(Matcher *matcher);
/* Where the present match begins, or ends, in bytes. */
size_t matcher_offset(Matcher *matcher, bool of_end);
/* A view of the subject; NULL for a group that took no part in the match. */
Value matcher_group(Matcher *matcher, int group);
/* The subject with the present match replaced, if there is one, and with `all` the later ones too.
 * $1 is a group, and a backslash quotes the next character. */
Value matcher_replace(Call *call, Matcher *matcher, Slice replacement, bool found, bool all);
/* `result`, unless the matcher has failed: then the call fails. */
Value matcher_result(Call *call, const Matcher *matcher, Value result);
