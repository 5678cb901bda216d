/* Splits SQL text into tokens. It allocates nothing and never fails: bad text is a token too. */
#pragma once

#include "sql/parse.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_UNCLOSED, /* a quote or comment that runs to the end of the text */
    TOKEN_WORD,     /* a keyword or a name */
    TOKEN_NAME,     /* a word that touches a dot, and so is no keyword */
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_HEX,  /* x'41' or 0x41 */
    TOKEN_BITS, /* b'01' or 0b01 */
    TOKEN_SYMBOL,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    bool in_versioned_comment;
    Position position;
    Slice text; /* as written, quotes included */
} Token;

typedef struct Lexer {
    Script script;
    ParseOptions options;
} Lexer;

Lexer lexer_start(Script script, ParseOptions options);
Token lexer_next(Lexer *lexer);

/* Whether it is that keyword or symbol. */
bool token_is(const Token *token, const char *text);
/* Whether it is a word that needs quotes to be a name. */
bool token_is_reserved(const Token *token);
/* Of a reserved word: whether HiveQL takes it as a name. */
bool token_is_free_in_hive(const Token *token);
/* In lower case and in order; NULL after the last. */
const char *lexer_reserved_word(size_t index);
