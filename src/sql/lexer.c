/* Both dialects' rules for tokens, comments and reserved words. */
#include "sql/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    /* Versioned comments up to this MySQL version are read as SQL. */
    ANNOUNCED_VERSION = 80036,
    VERSION_DIGITS = 5,
    END_OF_TEXT = -1,
};

/* Those of MySQL's reserved words that the grammar needs, in order. Lake tables often have columns
 * named after the others, such as `key` and `rank`. */
static const char *const RESERVED_WORDS[] = {
    "add",      "all",    "alter",   "and",       "as",        "asc",           "between",
    "binary",   "by",     "case",    "check",     "collate",   "column",        "constraint",
    "create",   "cross",  "default", "delete",    "desc",      "distinct",      "distinctrow",
    "div",      "drop",   "dual",    "else",      "except",    "exists",        "false",
    "fetch",    "for",    "force",   "foreign",   "from",      "grant",         "group",
    "having",   "if",     "ignore",  "in",        "inner",     "insert",        "intersect",
    "interval", "into",   "is",      "join",      "lateral",   "left",          "like",
    "limit",    "lock",   "mod",     "natural",   "not",       "null",          "on",
    "or",       "order",  "outer",   "over",      "partition", "primary",       "regexp",
    "right",    "rlike",  "select",  "separator", "set",       "straight_join", "table",
    "then",     "to",     "true",    "union",     "unique",    "update",        "use",
    "using",    "values", "when",    "where",     "window",    "with",          "xor",
};

/* Longest first. */
static const char *const LONG_SYMBOLS[] = {"<=>", "->>", "<=", ">=", "<>", "!=", "<<",
                                           ">>",  "&&",  "||", ":=", "->", "@@"};

static int compare_word(const void *key, const void *element) {
    const Slice *word = key;
    const char *reserved = *(const char *const *)element;
    int order = strncasecmp(word->data, reserved, word->length);
    return order != 0 ? order : -(reserved[word->length] != '\0');
}

bool token_is_reserved(const Token *token) {
    return token->kind == TOKEN_WORD &&
           bsearch(&token->text, RESERVED_WORDS, COUNT_OF(RESERVED_WORDS), sizeof *RESERVED_WORDS,
                   compare_word);
}

const char *lexer_reserved_word(size_t index) {
    return index < COUNT_OF(RESERVED_WORDS) ? RESERVED_WORDS[index] : NULL;
}

bool token_is_free_in_hive(const Token *token) {
    static const char *const WORDS[] = {
        "add",    "check", "collate", "default",   "distinctrow",   "dual", "force",
        "ignore", "lock",  "mod",     "separator", "straight_join", "use",  "xor"};
    return bsearch(&token->text, WORDS, COUNT_OF(WORDS), sizeof *WORDS, compare_word) != NULL;
}

bool token_is(const Token *token, const char *text) {
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) &&
           slice_is_word(token->text, text);
}

/* The byte at a distance from the current one, which may be negative. */
static int byte_at(const Lexer *lexer, ptrdiff_t distance) {
    size_t offset = lexer->script.offset + (size_t)distance;
    return offset < lexer->script.text.length ? (uint8_t)lexer->script.text.data[offset]
                                              : END_OF_TEXT;
}

static bool bytes_are(const Lexer *lexer, const char *text) {
    for (ptrdiff_t i = 0; text[i] != '\0'; i++) {
        if (byte_at(lexer, i) != (unsigned char)text[i]) {
            return false;
        }
    }
    return true;
}

static void skip(Lexer *lexer, ptrdiff_t count) {
    Script *script = &lexer->script;
    for (; count > 0 && script->offset < script->text.length; count--) {
        uint8_t byte = (uint8_t)script->text.data[script->offset++];
        if (byte == '\n') {
            script->position = (Position){.line = script->position.line + 1, .column = 1};
        } else if ((byte & 0xC0) != 0x80) {
            script->position.column++;
        }
    }
}

static int is_name_byte(int byte) {
    return isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

static int is_bit(int byte) {
    return byte == '0' || byte == '1';
}

/* The distance to the first byte, from `distance` on, that is not of the class. */
static ptrdiff_t span(const Lexer *lexer, ptrdiff_t distance, int (*in_class)(int)) {
    while (in_class(byte_at(lexer, distance))) {
        distance++;
    }
    return distance;
}

/* Enters a versioned comment that applies to this server. */
static bool enter_versioned_comment(Lexer *lexer) {
    if (!bytes_are(lexer, "/*!") || lexer->script.in_versioned_comment || lexer->options.hive) {
        return false;
    }
    ptrdiff_t digits = span(lexer, 3, isdigit) - 3;
    if (digits < VERSION_DIGITS) {
        digits = 0;
    } else if (digits != VERSION_DIGITS + 1 || !isspace(byte_at(lexer, 3 + digits))) {
        digits = VERSION_DIGITS;
    }
    int version = 0;
    for (ptrdiff_t i = 0; i < digits; i++) {
        version = version * 10 + byte_at(lexer, 3 + i) - '0';
    }
    if (version > ANNOUNCED_VERSION) {
        return false;
    }
    skip(lexer, 3 + digits);
    lexer->script.in_versioned_comment = true;
    return true;
}

/* False, without moving, if the comment never ends. */
static bool skip_block_comment(Lexer *lexer) {
    for (ptrdiff_t i = 2; byte_at(lexer, i) != END_OF_TEXT; i++) {
        if (byte_at(lexer, i) == '*' && byte_at(lexer, i + 1) == '/') {
            skip(lexer, i + 2);
            return true;
        }
    }
    return false;
}

static int is_within_line(int byte) {
    return byte != '\n' && byte != END_OF_TEXT;
}

static bool at_line_comment(const Lexer *lexer) {
    if (lexer->options.hive) {
        return bytes_are(lexer, "--");
    }
    return byte_at(lexer, 0) == '#' || (bytes_are(lexer, "--") && byte_at(lexer, 2) <= ' ');
}

/* False at a comment that never ends. */
static bool skip_space_and_comments(Lexer *lexer) {
    for (;;) {
        int byte = byte_at(lexer, 0);
        if (isspace(byte)) {
            skip(lexer, 1);
        } else if (at_line_comment(lexer)) {
            skip(lexer, span(lexer, 0, is_within_line));
        } else if (bytes_are(lexer, "/*")) {
            if (!enter_versioned_comment(lexer) && !skip_block_comment(lexer)) {
                return false;
            }
        } else if (lexer->script.in_versioned_comment && bytes_are(lexer, "*/")) {
            skip(lexer, 2);
            lexer->script.in_versioned_comment = false;
        } else {
            return byte != END_OF_TEXT || !lexer->script.in_versioned_comment;
        }
    }
}

static TokenKind scan_quoted(Lexer *lexer, TokenKind kind) {
    int quote = byte_at(lexer, 0);
    bool has_escapes = kind == TOKEN_STRING && !lexer->options.no_backslash_escapes;
    bool doubles_quotes = kind != TOKEN_STRING || !lexer->options.hive;
    ptrdiff_t length = 1;
    for (int byte; (byte = byte_at(lexer, length)) != END_OF_TEXT; length++) {
        if (byte == quote && !(doubles_quotes && byte_at(lexer, length + 1) == quote)) {
            skip(lexer, length + 1);
            return kind;
        }
        if (byte == quote || (byte == '\\' && has_escapes)) {
            length++;
        }
    }
    skip(lexer, length);
    return TOKEN_UNCLOSED;
}

/* Whether the byte at that distance is a dot that follows a name or a subscript. */
static bool is_qualifying_dot(const Lexer *lexer, ptrdiff_t distance) {
    int before = byte_at(lexer, distance - 1);
    return byte_at(lexer, distance) == '.' &&
           (is_name_byte(before) || before == '`' || before == '"' || before == ']');
}

static TokenKind scan_word(Lexer *lexer) {
    bool follows_dot = is_qualifying_dot(lexer, -1);
    skip(lexer, span(lexer, 0, is_name_byte));
    bool precedes_dot = byte_at(lexer, 0) == '.' && is_name_byte(byte_at(lexer, 1));
    return follows_dot || precedes_dot ? TOKEN_NAME : TOKEN_WORD;
}

/* The length of a suffix such as 1L's or 1.5BD's, at that distance. */
static ptrdiff_t hive_suffix_length(const Lexer *lexer, ptrdiff_t distance, bool is_whole) {
    ptrdiff_t length = span(lexer, distance, is_name_byte) - distance;
    Slice suffix = {lexer->script.text.data + lexer->script.offset + distance, (size_t)length};
    bool is_integer =
        slice_is_word(suffix, "Y") || slice_is_word(suffix, "S") || slice_is_word(suffix, "L");
    return (is_whole && is_integer) || slice_is_word(suffix, "D") || slice_is_word(suffix, "BD")
               ? length
               : 0;
}

/* Digits may also begin a name, as in `1st`. */
static TokenKind scan_number(Lexer *lexer) {
    if (bytes_are(lexer, "0x") || bytes_are(lexer, "0b")) {
        bool is_hex = byte_at(lexer, 1) == 'x';
        ptrdiff_t end = span(lexer, 2, is_hex ? isxdigit : is_bit);
        if (end > 2 && !is_name_byte(byte_at(lexer, end))) {
            skip(lexer, end);
            return is_hex ? TOKEN_HEX : TOKEN_BITS;
        }
    }
    ptrdiff_t whole = span(lexer, 0, isdigit);
    ptrdiff_t end = byte_at(lexer, whole) == '.' ? span(lexer, whole + 1, isdigit) : whole;
    if (tolower(byte_at(lexer, end)) == 'e') {
        int sign = byte_at(lexer, end + 1);
        ptrdiff_t exponent = end + 1 + (sign == '+' || sign == '-');
        if (isdigit(byte_at(lexer, exponent))) {
            end = span(lexer, exponent, isdigit);
        }
    }
    end += lexer->options.hive ? hive_suffix_length(lexer, end, end == whole) : 0;
    if (end == whole && is_name_byte(byte_at(lexer, end))) {
        return scan_word(lexer);
    }
    skip(lexer, end);
    return TOKEN_NUMBER;
}

static TokenKind scan_symbol(Lexer *lexer) {
    ptrdiff_t length = lexer->options.hive && bytes_are(lexer, "==") ? 2 : 1;
    for (size_t i = 0; length == 1 && i < COUNT_OF(LONG_SYMBOLS); i++) {
        if (bytes_are(lexer, LONG_SYMBOLS[i])) {
            length = (ptrdiff_t)strlen(LONG_SYMBOLS[i]);
        }
    }
    skip(lexer, length);
    return TOKEN_SYMBOL;
}

static TokenKind scan(Lexer *lexer) {
    int byte = byte_at(lexer, 0);
    if (byte == END_OF_TEXT) {
        return TOKEN_END;
    }
    if (byte == '`' || (byte == '"' && lexer->options.ansi_quotes)) {
        return scan_quoted(lexer, TOKEN_QUOTED_NAME);
    }
    if (byte == '\'' || byte == '"') {
        return scan_quoted(lexer, TOKEN_STRING);
    }
    if ((tolower(byte) == 'x' || tolower(byte) == 'b') && byte_at(lexer, 1) == '\'') {
        skip(lexer, 1);
        return scan_quoted(lexer, tolower(byte) == 'x' ? TOKEN_HEX : TOKEN_BITS);
    }
    if ((isdigit(byte) && !is_qualifying_dot(lexer, -1)) ||
        (byte == '.' && isdigit(byte_at(lexer, 1)) && !is_qualifying_dot(lexer, 0))) {
        return scan_number(lexer);
    }
    return is_name_byte(byte) ? scan_word(lexer) : scan_symbol(lexer);
}

Lexer lexer_start(Script script, ParseOptions options) {
    Lexer lexer = {.script = script, .options = options};
    if (options.hive) {
        lexer.options.ansi_quotes = false;
        lexer.options.no_backslash_escapes = false;
        lexer.options.pipes_as_concat = true;
    }
    if (!script.text.data) {
        lexer.script.text.data = "";
    }
    if (script.position.line == 0) {
        /* Editors put a byte order mark before a script. */
        lexer.script.offset += bytes_are(&lexer, "\xEF\xBB\xBF") ? 3 : 0;
        lexer.script.position = (Position){.line = 1, .column = 1};
    }
    return lexer;
}

Token lexer_next(Lexer *lexer) {
    Script *script = &lexer->script;
    bool comments_end = skip_space_and_comments(lexer);
    size_t start = script->offset;
    Token token = {.kind = TOKEN_UNCLOSED,
                   .in_versioned_comment = script->in_versioned_comment,
                   .position = script->position};
    if (comments_end) {
        token.kind = scan(lexer);
    } else {
        script->offset = script->text.length;
        script->in_versioned_comment = false;
    }
    token.text = (Slice){script->text.data + start, script->offset - start};
    return token;
}
