#include "cli/shell/split.h"

#include <string.h>

void splitter_add(Splitter *splitter, Slice lines) {
    Buffer *text = &splitter->text;
    if (splitter->start > 0) {
        text->length -= splitter->start;
        memmove(text->data, text->data + splitter->start, text->length);
        splitter->scanned.offset -= splitter->start;
        splitter->start = 0;
    }
    buffer_append_slice(text, lines);
    splitter->scanned.text = buffer_slice(text);
}

static void move_start(Splitter *splitter, size_t offset) {
    for (; splitter->start < offset; splitter->start++) {
        splitter->lines += splitter->text.data[splitter->start] == '\n';
    }
}

void splitter_clear(Splitter *splitter) {
    move_start(splitter, splitter->text.length);
    splitter->scanned = (Script){.text = buffer_slice(&splitter->text), .offset = splitter->start};
    splitter->begun = false;
}

/* ';', the letter after a backslash, or 0 for a token that ends nothing. */
static char ending_of(const Splitter *splitter, const Token *token, size_t offset) {
    if (token->kind != TOKEN_SYMBOL || token->in_versioned_comment) {
        return 0;
    }
    if (token->text.data[0] == '\\' && offset + 1 < splitter->text.length) {
        char letter = token->text.data[1];
        return letter == 'g' || letter == 'G' || letter == 'c' ? letter : 0;
    }
    return token->text.data[0] == ';' ? ';' : 0;
}

static Statement statement_before(const Splitter *splitter, size_t end) {
    return (Statement){
        .text = {splitter->text.data + splitter->start, end - splitter->start},
        .line = splitter->lines + 1,
    };
}

bool splitter_next(Splitter *splitter, bool at_end, Statement *statement) {
    while (splitter->start < splitter->text.length) {
        Lexer lexer = lexer_start(splitter->scanned, splitter->options);
        Token token = lexer_next(&lexer);
        if (token.kind == TOKEN_END || token.kind == TOKEN_UNCLOSED) {
            bool has_rest = splitter->begun || token.kind == TOKEN_UNCLOSED ||
                            lexer.script.in_versioned_comment;
            *statement = statement_before(splitter, splitter->text.length);
            if (at_end || !has_rest) {
                splitter_clear(splitter);
            }
            return at_end && has_rest;
        }
        splitter->scanned = lexer.script;
        size_t offset = (size_t)(token.text.data - splitter->text.data);
        char ending = ending_of(splitter, &token, offset);
        if (!ending) {
            /* Comments before it are left out, so that errors count lines from its first word. */
            if (!splitter->begun && !token.in_versioned_comment) {
                move_start(splitter, offset);
            }
            splitter->begun = true;
            continue;
        }
        bool found = splitter->begun && ending != 'c';
        *statement = statement_before(splitter, offset);
        statement->vertical = ending == 'G';
        splitter->scanned.offset = offset + (ending == ';' ? 1 : 2);
        move_start(splitter, splitter->scanned.offset);
        splitter->begun = false;
        if (found) {
            return true;
        }
    }
    return false;
}

bool splitter_is_midway(const Splitter *splitter) {
    return splitter->start < splitter->text.length;
}
