/* Statements about a session or the server: SET, transactions and KILL. */
#include "sql/parser.h"

#include <string.h>

static void assign_text(Parser *parser, SetStatement *set, const Token *start, const char *name,
                        const char *text) {
    vector_push(
        parser->arena, &set->assignments,
        (VariableAssignment){.scope = NAMED_SESSION,
                             .name = name,
                             .value = text ? parser_text_literal(parser, start, text) : NULL});
}

/* After NAMES or CHARACTER SET. */
static void read_names(Parser *parser, SetStatement *set) {
    Token start = *peek(parser);
    const char *name = take(parser, "DEFAULT") ? NULL : read_lower_word(parser, "a character set");
    assign_text(parser, set, &start, "character_set_client", name);
    assign_text(parser, set, &start, "character_set_connection", name);
    assign_text(parser, set, &start, "character_set_results", name);
    if (!take(parser, "COLLATE DEFAULT") && take(parser, "COLLATE")) {
        assign_text(parser, set, &start, "collation_connection",
                    read_lower_word(parser, "a collation"));
    }
}

static void read_characteristic(Parser *parser, SetStatement *set, NamedScope scope) {
    static const Property LEVELS[] = {{"READ UNCOMMITTED", "READ-UNCOMMITTED"},
                                      {"READ COMMITTED", "READ-COMMITTED"},
                                      {"REPEATABLE READ", "REPEATABLE-READ"},
                                      {"SERIALIZABLE", "SERIALIZABLE"}};
    Token start = *peek(parser);
    VariableAssignment assignment = {.scope = scope,
                                     .name = "transaction_read_only",
                                     .next_transaction_only = scope == NAMED_NO_SCOPE};
    const char *value = NULL;
    if (take(parser, "READ ONLY")) {
        value = "ON";
    } else if (take(parser, "READ WRITE")) {
        value = "OFF";
    } else {
        expect(parser, "ISOLATION LEVEL");
        assignment.name = "transaction_isolation";
        for (size_t i = 0; !value && i < COUNT_OF(LEVELS); i++) {
            value = take(parser, LEVELS[i].key) ? LEVELS[i].value : NULL;
        }
    }
    if (!value) {
        parser_expected(parser, "an isolation level");
    }
    assignment.value = parser_text_literal(parser, &start, value);
    vector_push(parser->arena, &set->assignments, assignment);
}

/* Keeps `scope` if none is stated: in MySQL a scope holds for the assignments after it too. */
static NamedScope read_scope(Parser *parser, NamedScope scope) {
    if (token_is(peek_at(parser, 1), "=")) {
        return scope;
    }
    REFUSE_ANY(parser, "PERSIST_ONLY");
    if (TAKE_ANY(parser, "SESSION", "LOCAL")) {
        return NAMED_SESSION;
    }
    if (take(parser, "GLOBAL")) {
        return NAMED_GLOBAL;
    }
    return take(parser, "PERSIST") ? NAMED_PERSIST : scope;
}

static const Node *read_setting(Parser *parser) {
    Token start = *peek(parser);
    if (take(parser, "DEFAULT")) {
        return NULL;
    }
    const Token *after = peek_at(parser, 1);
    bool is_last = after->kind == TOKEN_END || token_is(after, ",") || token_is(after, ";");
    const char *keyword = is_last ? TAKE_ANY(parser, "ON", "ALL", "BINARY") : NULL;
    if (keyword) {
        return parser_text_literal(parser, &start, keyword);
    }
    const Node *value = read_expression(parser);
    if (value->kind == NODE_COLUMN && value->column.parts.count == 1) {
        return parser_text_literal(parser, &start, value->column.parts.items[0]);
    }
    return value;
}

static VariableAssignment read_assignment(Parser *parser, NamedScope scope) {
    VariableReference variable = {.scope = scope};
    if (next_is(parser, "@") || next_is(parser, "@@")) {
        variable = read_variable(parser);
    } else {
        variable.name = read_dotted_word(parser, "a variable name");
    }
    if (!take(parser, ":=")) {
        expect(parser, "=");
    }
    return (VariableAssignment){.scope = variable.scope,
                                .name = variable.name,
                                .value = variable.scope == NAMED_USER ? read_expression(parser)
                                                                      : read_setting(parser)};
}

/* Hive's SET takes its name and value as they are written, without quotes. */
static const char *read_raw_text(Parser *parser, const char *end, const char *what) {
    const char *start = peek(parser)->text.data;
    const char *after = start;
    while (peek(parser)->kind != TOKEN_END && !next_is(parser, ";") && !next_is(parser, end)) {
        Token token = take_token(parser);
        if (token.kind == TOKEN_UNCLOSED) {
            parser_expected_at(parser, &token, what);
        }
        after = token.text.data + token.text.length;
    }
    return parser_checked_text(parser, (Slice){start, (size_t)(after - start)}, what);
}

static bool next_is_hive_setting(Parser *parser) {
    static const char *const PREFIXES[] = {"hive",  "mapred",  "mapreduce", "tez",
                                           "spark", "yarn",    "dfs",       "fs",
                                           "io",    "parquet", "orc",       "avro"};
    Slice first = peek(parser)->text;
    const Token *second = peek_at(parser, 1);
    if (token_is(second, ":")) {
        return true;
    }
    if (!token_is(second, ".")) {
        bool (*is_known)(const char *) = parser->lexer.options.is_system_variable;
        return is_hive(parser) && is_known && token_is(second, "=") &&
               peek(parser)->kind == TOKEN_WORD &&
               !is_known(arena_slice_text(parser->arena, first));
    }
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (slice_is_word(first, PREFIXES[i])) {
            return true;
        }
    }
    return is_hive(parser) && !slice_is_word(first, "tajo");
}

/* Without a value, it shows the variable. */
static void read_hive_setting(Parser *parser, Node *node, SetStatement *set) {
    Token start = *peek(parser);
    parser->holds_secrets = true;
    const char *name = read_raw_text(parser, "=", "a name");
    if (!strchr(name, ':')) {
        name = arena_printf(parser->arena, "hiveconf:%s", name);
    } else if (!text_starts_with(name, "hivevar:") && !text_starts_with(name, "hiveconf:")) {
        parser_refuse(parser, "variables other than hivevar:name and hiveconf:name");
    }
    if (!take(parser, "=")) {
        ShowStatement show = {.kind = SHOW_VARIABLES, .like = name, .limit = UINT64_MAX};
        *node = (Node){.kind = NODE_SHOW, .show = arena_copy(parser->arena, &show, sizeof show)};
        return;
    }
    const Node *value = parser_text_literal(parser, &start, read_raw_text(parser, ";", "a value"));
    vector_push(parser->arena, &set->assignments,
                (VariableAssignment){.scope = NAMED_HIVE, .name = name, .value = value});
}

void read_set(Parser *parser, Node *node) {
    SetStatement *set = arena_new(parser->arena, SetStatement);
    node->set = set;
    if (node->kind == NODE_ALTER_SYSTEM) {
        do {
            VariableAssignment assignment = {.name = read_dotted_word(parser, "a parameter name")};
            expect(parser, "=");
            assignment.value = read_setting(parser);
            vector_push(parser->arena, &set->assignments, assignment);
        } while (take(parser, ","));
        return;
    }
    if (next_is_hive_setting(parser)) {
        read_hive_setting(parser, node, set);
        return;
    }
    NamedScope scope = read_scope(parser, NAMED_NO_SCOPE);
    bool is_transaction = take(parser, "TRANSACTION");
    do {
        if (is_transaction) {
            read_characteristic(parser, set, scope);
        } else if (TAKE_ANY(parser, "NAMES", "CHARACTER SET", "CHAR SET", "CHARSET")) {
            read_names(parser, set);
        } else {
            scope = read_scope(parser, scope);
            vector_push(parser->arena, &set->assignments, read_assignment(parser, scope));
        }
    } while (take(parser, ","));
}

void read_begin(Parser *parser, Node *node) {
    TransactionStatement begin = {0};
    bool more = next_is(parser, "READ") || next_is(parser, "WITH");
    for (; more; more = take(parser, ",")) {
        if (!begin.read_write && take(parser, "READ ONLY")) {
            begin.read_only = true;
        } else if (!begin.read_only && take(parser, "READ WRITE")) {
            begin.read_write = true;
        } else {
            expect(parser, "WITH CONSISTENT SNAPSHOT");
            begin.snapshot = true;
        }
    }
    node->transaction = arena_copy(parser->arena, &begin, sizeof begin);
}

void read_savepoint(Parser *parser, Node *node) {
    TransactionStatement statement = {.savepoint = read_name(parser, "a savepoint's name")};
    node->transaction = arena_copy(parser->arena, &statement, sizeof statement);
}

void read_transaction_end(Parser *parser, Node *node) {
    take(parser, "WORK");
    if (node->kind == NODE_ROLLBACK && TAKE_ANY(parser, "TO SAVEPOINT", "TO")) {
        node->kind = NODE_ROLLBACK_TO_SAVEPOINT;
        read_savepoint(parser, node);
        return;
    }
    TransactionStatement end = {.chain =
                                    !take(parser, "AND NO CHAIN") && take(parser, "AND CHAIN")};
    REFUSE_ANY(parser, "RELEASE");
    take(parser, "NO RELEASE");
    node->transaction = arena_copy(parser->arena, &end, sizeof end);
}

void read_kill(Parser *parser, Node *node) {
    KillStatement kill = {.query_only = !take(parser, "CONNECTION") && take(parser, "QUERY")};
    kill.id = read_expression(parser);
    node->kill = arena_copy(parser->arena, &kill, sizeof kill);
}
