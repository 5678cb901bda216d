#include "format/text/split.h"

#include <ctype.h>
#include <string.h>

void splitter_begin(Splitter *splitter) {
    const TextDialect *dialect = splitter->dialect;
    if (dialect->serde == SERDE_LAZY_SIMPLE) {
        char separator = dialect->separators[0];
        char other = dialect->has_escape ? dialect->escape : separator;
        splitter->marks = marks_of(separator, other, other);
    } else if (dialect->serde == SERDE_MULTI_DELIMIT) {
        char first = dialect->delimiter.data[0];
        splitter->marks = marks_of(first, first, first);
    } else {
        splitter->marks = marks_of(dialect->delimiter.data[0], dialect->quote, dialect->escape);
    }
}

static inline Slice between(const char *start, const char *end) {
    return (Slice){start, (size_t)(end - start)};
}

static size_t split_lazy(Splitter *splitter, const char *start, const char *end) {
    Marks marks = splitter->marks;
    char separator = splitter->dialect->separators[0];
    size_t wanted = splitter->wanted;
    Slice *cells = splitter->cells;
    size_t count = 0;
    for (; count < wanted && start <= end; count++) {
        const char *mark = marks_find(&marks, start, end);
        while (mark < end && *mark != separator) {
            mark = marks_find(&marks, mark + 2, end);
        }
        cells[count] = between(start, mark);
        start = mark + 1;
    }
    if (splitter->takes_rest && count == wanted) {
        cells[count - 1] = between(cells[count - 1].data, end);
    }
    splitter->marks = marks;
    return count;
}

static inline bool is_delimiter(const TextDialect *dialect, const char *at, const char *end) {
    Slice delimiter = dialect->delimiter;
    return (size_t)(end - at) >= delimiter.length && *at == delimiter.data[0] &&
           (delimiter.length == 1 || memcmp(at, delimiter.data, delimiter.length) == 0);
}

static size_t split_multiple(Splitter *splitter, const char *start, const char *end) {
    size_t count = 0;
    while (count < splitter->wanted) {
        const char *mark = marks_find(&splitter->marks, start, end);
        while (mark < end && !is_delimiter(splitter->dialect, mark, end)) {
            mark = marks_find(&splitter->marks, mark + 1, end);
        }
        splitter->cells[count++] = between(start, mark);
        if (mark == end) {
            break;
        }
        start = mark + splitter->dialect->delimiter.length;
    }
    return count;
}

/* The state of opencsv 2.3 within a line. Its answers for stray quotes are odd, and are Hive's. */
typedef struct CsvLine {
    const char *start;
    const char *next;
    const char *end;
    char *output; /* room for all that is left of the line, once a cell needs it */
} CsvLine;

/* A cell with no quote or escape in it, or with just one pair of quotes round it. */
static inline bool take_simple_cell(Splitter *splitter, CsvLine *line, Slice *cell) {
    const TextDialect *dialect = splitter->dialect;
    const char *start = line->next;
    bool is_quoted = start < line->end && *start == dialect->quote;
    const char *mark = marks_find(&splitter->marks, start + is_quoted, line->end);
    while (is_quoted && mark < line->end && *mark == dialect->delimiter.data[0]) {
        mark = marks_find(&splitter->marks, mark + 1, line->end);
    }
    if (is_quoted && (mark == line->end || *mark != dialect->quote)) {
        return false;
    }
    const char *after = mark + is_quoted;
    if (after < line->end && !is_delimiter(dialect, after, line->end)) {
        return false;
    }
    *cell = between(start + is_quoted, mark);
    line->next = after;
    return true;
}

/* A quote stays in the text unless it touches a delimiter or an end of the line. The line's first
 * three characters count as its start. */
static bool is_inner_quote(const TextDialect *dialect, const CsvLine *line, const char *quote) {
    Slice before = between(line->start, quote);
    size_t width = dialect->delimiter.length;
    if (utf8_character_count((Slice){before.data, MINIMUM(before.length, 12)}) < 3 ||
        quote + 1 == line->end || is_delimiter(dialect, quote + 1, line->end)) {
        return false;
    }
    return before.length < width || !is_delimiter(dialect, quote - width, quote);
}

static bool is_blank(Slice text) {
    size_t count = 0;
    while (count < text.length && isspace((uint8_t)text.data[count])) {
        count++;
    }
    return count > 0 && count == text.length;
}

/* False if the line ends inside quotes: such a cell is lost. */
static bool take_any_cell(Splitter *splitter, CsvLine *line, Slice *cell) {
    const TextDialect *dialect = splitter->dialect;
    if (!line->output) {
        line->output = arena_allocate(splitter->scratch, (size_t)(line->end - line->next) + 1, 1);
    }
    char *text = line->output;
    size_t length = 0;
    bool in_quotes = false;
    bool in_field = false;
    const char *at = line->next;
    for (; at < line->end && (in_quotes || !is_delimiter(dialect, at, line->end)); at++) {
        bool may_escape = (in_quotes || in_field) && at + 1 < line->end;
        if (*at == dialect->escape) {
            if (may_escape && (at[1] == dialect->quote || at[1] == dialect->escape)) {
                text[length++] = *++at;
            }
        } else if (*at != dialect->quote) {
            text[length++] = *at;
            in_field = true;
        } else if (may_escape && at[1] == dialect->quote) {
            text[length++] = *++at;
            in_field = !in_field;
        } else {
            if (is_inner_quote(dialect, line, at)) {
                text[length] = *at;
                length = is_blank((Slice){text, length}) ? 0 : length + 1;
            }
            in_quotes = !in_quotes;
            in_field = !in_field;
        }
    }
    *cell = (Slice){text, length};
    line->output += length;
    line->next = at;
    return !in_quotes;
}

static size_t split_csv(Splitter *splitter, const char *start, const char *end) {
    CsvLine line = {.start = start, .next = start, .end = end};
    size_t count = 0;
    while (start < end && count < splitter->wanted) {
        Slice *cell = &splitter->cells[count];
        if (!take_simple_cell(splitter, &line, cell) && !take_any_cell(splitter, &line, cell)) {
            break;
        }
        count++;
        if (line.next == end) {
            break;
        }
        line.next += splitter->dialect->delimiter.length;
    }
    return count;
}

size_t splitter_split(Splitter *splitter, Slice line) {
    const char *end = line.data + line.length;
    switch (splitter->dialect->serde) {
    case SERDE_LAZY_SIMPLE:
        return split_lazy(splitter, line.data, end);
    case SERDE_MULTI_DELIMIT:
        return split_multiple(splitter, line.data, end);
    default:
        return split_csv(splitter, line.data, end);
    }
}
