/* Cuts typed or piped lines into statements, by the server's own lexer. */
#pragma once

#include "base/buffer.h"
#include "sql/lexer.h"

/* `{0}` is empty. Its owner releases `text`, and may change `options` between statements. */
typedef struct Splitter {
    ParseOptions options;
    Buffer text;
    size_t start;   /* of what is not yet taken */
    size_t lines;   /* that come before `start` */
    Script scanned; /* up to the last whole token */
    bool begun;     /* a token has been seen since `start` */
} Splitter;

typedef struct Statement {
    Slice text; /* a view, until more is added */
    size_t line;
    bool vertical; /* it ended in \G */
} Statement;

/* Whole lines. */
void splitter_add(Splitter *splitter, Slice lines);
/* The next that ends in `;`, `\g` or `\G`; one that ends in `\c` is dropped. `at_end` takes the
 * rest as well. */
bool splitter_next(Splitter *splitter, bool at_end, Statement *statement);
/* After splitter_next gave false: whether a statement or a comment is unfinished. */
bool splitter_is_midway(const Splitter *splitter);
void splitter_clear(Splitter *splitter);
