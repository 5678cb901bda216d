/* Completion. Names are asked for at each Tab, so none is stale, and on the side connection, so a
 * wrong guess cannot touch the user's transaction or warnings. */
#include "cli/shell/shell.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char KEYWORDS[] =
    "ALTER ANALYZE BACKUP BEGIN BETWEEN CATALOG CATALOGS COLUMN COLUMNS COMMIT COUNT CREATE "
    "CREDENTIAL DATABASE DATABASES DELETE DESCRIBE DISTINCT DROP EXISTS EXPLAIN EXTERNAL FROM "
    "FUNCTION GRANT GRANTS GROUP HAVING ICEBERG INNER INSERT INTERVAL INTO JOIN LEFT LIMIT LOAD "
    "LOCATION LOCATIONS MERGE NULL OPTIMIZE ORDER OUTFILE OVERWRITE PARQUET PARTITION PARTITIONED "
    "PARTITIONS PRIMARY PROCESSLIST PROPERTIES PUBLISH REFRESH RENAME REPLACE REVOKE RIGHT "
    "ROLLBACK "
    "SELECT SHOW STATUS STORED TABLE TABLES TBLPROPERTIES TRUNCATE UNION UPDATE USING VALUES "
    "VARIABLES VIEW WARNINGS WHERE WITH";

typedef struct Search {
    Arena *arena;
    MYSQL *side; /* or NULL */
    Slice typed;
    TextList found;
} Search;

static void offer(Search *search, const char *word) {
    if (word && strncasecmp(word, search->typed.data, search->typed.length) == 0) {
        vector_push(search->arena, &search->found, word);
    }
}

/* A failure only means that the guess at what a name stands for was wrong. */
static TextRows ask(Search *search, const char *statement, const char *name) {
    TextRows rows = {0};
    const char *sql = arena_printf(search->arena, "%s %s", statement, name);
    return search->side && link_query(search->side, search->arena, sql, &rows, &(Error){0})
               ? rows
               : (TextRows){0};
}

static void offer_listed(Search *search, const char *statement, const char *name) {
    TextRows rows = ask(search, statement, name);
    for (size_t i = 0; i < rows.count; i++) {
        offer(search, rows.items[i][0]);
    }
}

static bool is_name_byte(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '.' || (c & 0x80);
}

static const char *quote_parts(Arena *arena, Slice name) {
    Buffer quoted = {0};
    for (Slice part; slice_split(&name, '.', &part);) {
        buffer_append_quoted(&quoted, part, '`');
        buffer_append_text(&quoted, name.data ? "." : "");
    }
    return buffer_finish(&quoted, arena);
}

static void offer_columns_of_named_tables(Search *search, const Shell *shell, Slice statement) {
    Lexer lexer = lexer_start((Script){.text = statement}, shell->splitter.options);
    Token before = {0};
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;
         before = token, token = lexer_next(&lexer)) {
        Slice name = {token.text.data, 0};
        while (name.data + name.length < statement.data + statement.length &&
               is_name_byte(name.data[name.length])) {
            name.length++;
        }
        if (name.length > 0 && (token_is(&before, "FROM") || token_is(&before, "JOIN") ||
                                token_is(&before, "UPDATE") || token_is(&before, "INTO"))) {
            offer_listed(search, "SHOW COLUMNS FROM", quote_parts(search->arena, name));
        }
    }
}

static TextList sorted_without_repeats(TextList words) {
    if (words.count > 1) {
        qsort(words.items, words.count, sizeof *words.items, text_pointer_compare);
    }
    size_t kept = 0;
    for (size_t i = 0; i < words.count; i++) {
        if (kept == 0 || strcmp(words.items[kept - 1], words.items[i]) != 0) {
            words.items[kept++] = words.items[i];
        }
    }
    words.count = kept;
    return words;
}

TextList shell_complete(Shell *shell, Arena *arena, Slice before_cursor, Slice statement,
                        Slice *typed) {
    const char *end = before_cursor.data + before_cursor.length;
    const char *start = end;
    while (start > before_cursor.data && is_name_byte(start[-1])) {
        start--;
    }
    const char *dot = memrchr(start, '.', (size_t)(end - start));
    *typed =
        dot ? (Slice){dot + 1, (size_t)(end - dot - 1)} : (Slice){start, (size_t)(end - start)};
    Search search = {.arena = arena, .side = link_side(shell->link), .typed = *typed};
    ask(&search, "SET CATALOG", link_quote_name(arena, shell->catalog));
    if (shell->database) {
        ask(&search, "USE", link_quote_name(arena, shell->database));
    }
    if (dot) {
        const char *owner = quote_parts(arena, (Slice){start, (size_t)(dot - start)});
        offer_listed(&search, "SHOW DATABASES FROM", owner);
        offer_listed(&search, "SHOW TABLES FROM", owner);
    } else {
        Slice rest = slice_of(KEYWORDS);
        for (Slice keyword; slice_split(&rest, ' ', &keyword);) {
            offer(&search, arena_slice_text(arena, keyword));
        }
        offer_listed(&search, "SHOW CATALOGS", "");
        offer_listed(&search, "SHOW DATABASES", "");
        offer_listed(&search, "SHOW TABLES", "");
    }
    /* What stands before a dot may be a table's alias. */
    if (!dot || search.found.count == 0) {
        offer_columns_of_named_tables(&search, shell, statement);
    }
    return sorted_without_repeats(search.found);
}
