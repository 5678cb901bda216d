/* MySQL's dialect and HiveQL, from text to algebra. Nodes live in the arena, and their `text` is a
 * view of the parsed text, which must outlive them; all else is copied. Safe from any thread.
 *
 * Errors: ERROR_SYNTAX with line and column; ERROR_NOT_SUPPORTED for SQL that Tarn does not run;
 * ERROR_TOO_DEEP; ERROR_INVALID_CHARACTERS; and MySQL's own for a bad name, type or literal. */
#pragma once

#include "algebra/node.h"
#include "base/error.h"

/* `{0}` is MySQL's default. */
typedef struct ParseOptions {
    bool ansi_quotes;
    bool pipes_as_concat;
    bool no_backslash_escapes;
    bool hive;                                    /* HiveQL, which has its own quotes and escapes */
    const Properties *hive_variables;             /* for ${hivevar:x}, keyed "hivevar:x"; or NULL */
    bool (*is_system_variable)(const char *name); /* else HiveQL's SET makes one; or NULL */
    bool allow_parameters;                        /* else `?` is a syntax error */
} ParseOptions;

/* From a comma list of modes, as @@sql_mode holds it. A stored text may add HIVEQL. */
ParseOptions parse_options_of(const char *sql_mode);

/* A text of statements, and how far it has been read. Set `text`, and leave the rest zero. */
typedef struct Script {
    Slice text;
    size_t offset;
    Position position;
    bool in_versioned_comment;
} Script;

typedef struct ParsedStatement {
    const Node *node;
    Slice text; /* without its semicolon */
    size_t parameter_count;
    bool is_last; /* only semicolons, comments and white space follow */
} ParsedStatement;

/* Parses the next statement and moves past it; nothing after it can make this fail.
 * With no statement left, the error is ERROR_EMPTY_QUERY. A text of comments alone is a DO of
 * nothing, since MySQL accepts it. */
MUST_USE bool parse_next_statement(Arena *arena, Script *script, ParseOptions options,
                                   ParsedStatement *statement, Error *error);

/* Each of these takes the whole text. */
const Node *parse_query(Arena *arena, Slice text, ParseOptions options, Error *error);
const Node *parse_expression(Arena *arena, Slice text, ParseOptions options, Error *error);
/* As a column's type, in MySQL's or Hive's spelling, with an optional COLLATE. */
MUST_USE bool parse_type(Arena *arena, Slice text, Type *type, Error *error);
/* In the spelling that parse_type reads. */
void type_to_text(Buffer *text, Type type);

/* The text as it may be shown or logged: valid UTF-8, with '********' for each password and secret
 * property, cut to about `limit` bytes. The text need not parse. */
const char *parse_mask_secrets(Arena *arena, Slice text, ParseOptions options, size_t limit);
/* Whether a key's value is to be hidden. */
bool parse_names_secret(Slice text);
