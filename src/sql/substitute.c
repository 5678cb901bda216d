/* Hive's ${name} references, which are replaced in a statement's text before it is parsed. */
#include "sql/parser.h"

#include <string.h>

enum {
    MAX_GROWTH = 16 << 20,
};

typedef struct Substitution {
    Arena *arena;
    const Properties *variables;
    Buffer *text;
    size_t growth;
} Substitution;

/* The length of the reference that starts the text; or 0. */
static size_t reference_length(Slice text) {
    if (text.length < 2 || memcmp(text.data, "${", 2) != 0) {
        return 0;
    }
    size_t end = 2;
    while (end < text.length && !strchr("}$ ", text.data[end])) {
        end++;
    }
    return end > 2 && end < text.length && text.data[end] == '}' ? end + 1 : 0;
}

static const char *find_value(const Substitution *substitution, const char *prefix,
                              const char *name) {
    return properties_get(substitution->variables,
                          arena_printf(substitution->arena, "%s%s", prefix, name));
}

static bool append_value(Substitution *substitution, Slice reference, Error *error) {
    const char *name =
        arena_slice_text(substitution->arena, (Slice){reference.data + 2, reference.length - 3});
    if (text_starts_with(name, "env:") || text_starts_with(name, "system:")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support ${env:...} and ${system:...}; SET hivevar:name = value");
    }
    bool is_qualified = text_starts_with(name, "hivevar:") || text_starts_with(name, "hiveconf:");
    const char *value = find_value(substitution, is_qualified ? "" : "hivevar:", name);
    if (!value && is_qualified) {
        return fail(error, ERROR_UNKNOWN_VARIABLE, "${%s} has no value; SET %s = ... first", name,
                    name);
    }
    value = value ? value : find_value(substitution, "hiveconf:", name);
    Slice replacement = value ? slice_of(value) : reference;
    substitution->growth += replacement.length;
    if (substitution->growth > MAX_GROWTH) {
        return fail(error, ERROR_TOO_BIG_SELECT, "Variables add more than %d MB to the statement",
                    MAX_GROWTH >> 20);
    }
    buffer_append_slice(substitution->text, replacement);
    return true;
}

static bool append_substituted(Substitution *substitution, const char *start, const char *end,
                               Error *error) {
    while (start < end) {
        size_t length = reference_length((Slice){start, (size_t)(end - start)});
        if (length == 0) {
            buffer_append_byte(substitution->text, (uint8_t)*start++);
        } else if (append_value(substitution, (Slice){start, length}, error)) {
            start += length;
        } else {
            return false;
        }
    }
    return true;
}

/* Comments are left alone, so references are sought in runs of tokens that touch. */
bool parser_substitute(Parser *parser, Slice *text) {
    Substitution substitution = {.arena = parser->arena,
                                 .variables = parser->lexer.options.hive_variables,
                                 .text = buffer_create(parser->arena)};
    const char *run = peek(parser)->text.data;
    const char *end = run;
    while (peek(parser)->kind != TOKEN_END && !next_is(parser, ";")) {
        Slice token = take_token(parser).text;
        if (token.data != end) {
            if (!append_substituted(&substitution, run, end, parser->error)) {
                return false;
            }
            buffer_append(substitution.text, end, (size_t)(token.data - end));
            run = token.data;
        }
        end = token.data + token.length;
    }
    bool substituted = append_substituted(&substitution, run, end, parser->error);
    *text = buffer_slice(substitution.text);
    return substituted;
}
