/* Hides secrets in a statement's text. It works on tokens, since the text need not parse, and
 * would rather hide too much than too little. */
#include "sql/lexer.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_KEY_LENGTH = 256,
};

typedef struct Masker {
    Token previous;
    bool after_secret_key; /* with at most `=` or `(` since */
    bool in_password_statement;
    bool previous_was_hidden;
} Masker;

static bool holds_word(Slice text, const char *word) {
    size_t length = strlen(word);
    for (size_t i = 0; i + length <= text.length; i++) {
        if (strncasecmp(text.data + i, word, length) == 0) {
            return true;
        }
    }
    return false;
}

bool parse_names_secret(Slice text) {
    static const char *const WORDS[] = {"password",  "secret",     "token",      "accessid",
                                        "accesskey", "access.key", "access_key", "access-key"};
    for (size_t i = 0; text.length <= MAX_KEY_LENGTH && i < COUNT_OF(WORDS); i++) {
        if (holds_word(text, WORDS[i])) {
            return true;
        }
    }
    return false;
}

/* As in CONFIGS = 'a=b#secret.key=c'. */
static bool holds_secret_setting(Slice text) {
    for (Slice setting; slice_split(&text, '#', &setting);) {
        const char *equals = memchr(setting.data, '=', setting.length);
        if (equals && parse_names_secret((Slice){setting.data, (size_t)(equals - setting.data)})) {
            return true;
        }
    }
    return false;
}

/* scheme://user:password@host */
static bool is_address_with_password(Slice text) {
    const char *end = text.data + text.length;
    const char *scheme_end = memchr(text.data, ':', text.length);
    const char *at_sign = memchr(text.data, '@', text.length);
    return scheme_end && at_sign && end - scheme_end > 3 && memcmp(scheme_end, "://", 3) == 0 &&
           at_sign > scheme_end + 3 &&
           memchr(scheme_end + 3, ':', (size_t)(at_sign - scheme_end - 3));
}

static bool should_hide(const Masker *masker, const Token *token) {
    const Token *previous = &masker->previous;
    bool is_string = token->kind == TOKEN_STRING;
    if (masker->previous_was_hidden && previous->kind != TOKEN_STRING &&
        previous->text.data + previous->text.length == token->text.data) {
        /* Hive's SET takes a value without quotes, which may be many tokens. */
        return !token_is(token, ";") && !token_is(token, ",") && !token_is(token, ")");
    }
    if (token->kind == TOKEN_SYMBOL) {
        return false;
    }
    if (is_string && (masker->previous_was_hidden || is_address_with_password(token->text) ||
                      holds_secret_setting(token->text))) {
        return true;
    }
    if (masker->after_secret_key &&
        (is_string || token_is(previous, "=") || token_is(previous, ":="))) {
        return true;
    }
    return masker->in_password_statement &&
           (token_is(previous, "BY") || token_is(previous, "AS") || token_is(previous, "REPLACE") ||
            token_is(previous, "=") || token_is(previous, "(") ||
            (is_string && token_is(previous, "IDENTIFIED")));
}

static void note_token(Masker *masker, const Token *token, bool hidden) {
    bool is_link = token_is(token, "=") || token_is(token, ":=") || token_is(token, "(");
    bool continues_key = token_is(token, ".") || token_is(&masker->previous, ".");
    masker->after_secret_key =
        ((is_link || continues_key) && masker->after_secret_key) || parse_names_secret(token->text);
    if (token_is(token, "IDENTIFIED") ||
        (token_is(token, "PASSWORD") && token_is(&masker->previous, "SET"))) {
        masker->in_password_statement = true;
    } else if (token_is(token, ";")) {
        masker->in_password_statement = false;
    }
    masker->previous = *token;
    masker->previous_was_hidden = hidden;
}

static void append_within(Buffer *shown, Slice text, size_t limit) {
    size_t room = limit - MINIMUM(shown->length, limit);
    buffer_append_as_utf8(shown, (Slice){text.data, MINIMUM(text.length, room)});
}

const char *parse_mask_secrets(Arena *arena, Slice text, ParseOptions options, size_t limit) {
    Lexer lexer = lexer_start((Script){.text = text}, options);
    Masker masker = {0};
    Buffer shown = {0};
    const char *copied_end = lexer.script.text.data;
    while (shown.length < limit) {
        Token token = lexer_next(&lexer);
        append_within(&shown, (Slice){copied_end, (size_t)(token.text.data - copied_end)}, limit);
        if (token.kind == TOKEN_END) {
            break;
        }
        /* A missing quote earlier can leave any secret inside the one that is never closed. */
        bool hidden = token.kind == TOKEN_UNCLOSED || should_hide(&masker, &token);
        append_within(&shown, hidden ? slice_of("'********'") : token.text, limit);
        note_token(&masker, &token, hidden);
        copied_end = token.text.data + token.text.length;
    }
    return buffer_finish(&shown, arena);
}
