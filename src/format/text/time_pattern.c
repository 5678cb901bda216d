#include "format/text/time_pattern.h"

#include "base/calendar.h"
#include "base/cursor.h"

#include <ctype.h>
#include <string.h>

typedef enum Part {
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_FRACTION,
    PART_LITERAL,
} Part;

/* In the order of Part. */
static const char part_letters[] = "yMdHmsS";

typedef struct Step {
    Part part;
    size_t width; /* how often its letter is repeated */
    char literal;
} Step;

/* No steps stands for "millis", which counts from 1970. */
typedef VECTOR(Step) Pattern;

struct TimePatterns {
    VECTOR(Pattern) list;
};

static bool is_implemented(Step step) {
    switch (step.part) {
    case PART_YEAR:
        return step.width == 4;
    case PART_MONTH:
        return step.width <= 3;
    case PART_FRACTION:
        return step.width <= 9;
    default:
        return step.width <= 2;
    }
}

/* Takes one pattern, and the comma after it, off `list`. */
static bool compile_pattern(Arena *arena, const char **list, Pattern *pattern) {
    const char *next = *list;
    bool is_quoted = false;
    while (*next && *next != ',') {
        next += next[0] == '\\' && next[1] == ',';
        Step step = {.part = PART_LITERAL, .width = 1, .literal = *next};
        if (*next == '\'' && next[1] != '\'') {
            is_quoted = !is_quoted;
            next++;
            continue;
        }
        if (!is_quoted && (isalpha((uint8_t)*next) || strchr("[]", *next))) {
            const char *letter = strchr(part_letters, *next);
            step.part = letter ? (Part)(letter - part_letters) : PART_LITERAL;
            step.width = strspn(next, (char[]){*next, 0});
            if (!letter || !is_implemented(step)) {
                return false;
            }
        }
        next += *next == '\'' ? 2 : step.width;
        vector_push(arena, pattern, step);
    }
    *list = next + (*next == ',');
    return !is_quoted && pattern->count > 0;
}

const TimePatterns *time_patterns_compile(Arena *arena, const char *list, Error *error) {
    TimePatterns *patterns = arena_new(arena, TimePatterns);
    for (const char *next = list; *next;) {
        Pattern pattern = {0};
        size_t length = strcspn(next, ",");
        if (slice_is_word((Slice){next, length}, "millis")) {
            next += length + (next[length] == ',');
        } else if (!compile_pattern(arena, &next, &pattern)) {
            error_set(error, ERROR_NOT_SUPPORTED,
                      "timestamp.formats '%s' is not supported: a format is millis, or is made of "
                      "yyyy, MM, MMM, dd, HH, mm, ss, S and quoted text",
                      list);
            return NULL;
        }
        vector_push(arena, &patterns->list, pattern);
    }
    return patterns;
}

static int32_t take_month_name(Cursor *text) {
    static const char *const names[] = {"jan", "feb", "mar", "apr", "may", "jun",
                                        "jul", "aug", "sep", "oct", "nov", "dec"};
    Slice name = cursor_take(text, 3);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (slice_is_word(name, names[i])) {
            return (int32_t)i + 1;
        }
    }
    return 0;
}

/* A fraction comes as nanoseconds. */
static int32_t take_part(Cursor *text, Step step) {
    if (step.part == PART_LITERAL) {
        if (cursor_byte(text) != (uint8_t)step.literal) {
            cursor_fail(text);
        }
        return 0;
    }
    if (step.part == PART_MONTH && step.width == 3) {
        return take_month_name(text);
    }
    size_t most = step.part == PART_FRACTION ? step.width : MAXIMUM(step.width, 2);
    size_t count = 0;
    int32_t number = 0;
    for (; count < most && text->remaining > 0 && isdigit(*text->next); count++) {
        number = number * 10 + cursor_byte(text) - '0';
    }
    if (count == 0) {
        cursor_fail(text);
    }
    for (; step.part == PART_FRACTION && count < 9; count++) {
        number *= 10;
    }
    return number;
}

static bool parse_by(const Pattern *pattern, Slice text, int64_t *micros) {
    int32_t parts[PART_LITERAL + 1] = {[PART_YEAR] = 1970, [PART_MONTH] = 1, [PART_DAY] = 1};
    Cursor cursor = cursor_over(text);
    for (size_t i = 0; i < pattern->count; i++) {
        parts[pattern->items[i].part] = take_part(&cursor, pattern->items[i]);
    }
    CivilDate date = {.year = parts[PART_YEAR], .month = parts[PART_MONTH], .day = parts[PART_DAY]};
    if (cursor.failed || cursor.remaining > 0 || !civil_is_valid(date) || parts[PART_HOUR] > 23 ||
        parts[PART_MINUTE] > 59 || parts[PART_SECOND] > 59) {
        return false;
    }
    *micros = days_from_civil(date) * MICROS_PER_DAY + parts[PART_HOUR] * MICROS_PER_HOUR +
              parts[PART_MINUTE] * MICROS_PER_MINUTE + parts[PART_SECOND] * MICROS_PER_SECOND +
              parts[PART_FRACTION] / 1000;
    return true;
}

/* A fraction of a millisecond is dropped. */
static bool parse_millis(Slice text, int64_t *micros) {
    Slice whole = {0};
    int64_t millis = 0;
    int64_t fraction = 0;
    if (!slice_split(&text, '.', &whole) || !slice_to_integer(whole, &millis) ||
        (text.length > 0 && !slice_to_integer(text, &fraction))) {
        return false;
    }
    return !__builtin_mul_overflow(millis, 1000, micros) &&
           *micros >= days_from_civil((CivilDate){0, 1, 1}) * MICROS_PER_DAY &&
           *micros < days_from_civil((CivilDate){10000, 1, 1}) * MICROS_PER_DAY;
}

bool time_patterns_parse(const TimePatterns *patterns, Slice text, int64_t *micros) {
    for (size_t i = 0; i < patterns->list.count; i++) {
        const Pattern *pattern = &patterns->list.items[i];
        if (pattern->count == 0 ? parse_millis(text, micros) : parse_by(pattern, text, micros)) {
            return true;
        }
    }
    return false;
}
