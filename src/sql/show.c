/* SHOW, DESC and EXPLAIN. */
#include "sql/parser.h"

/* What follows a form's keywords. */
enum {
    OF_CATALOG = 1 << 0,
    OF_DATABASE = 1 << 1,
    OF_TABLE = 1 << 2,
    FROM_CATALOG = 1 << 3,
    FROM_DATABASE = 1 << 4,
    FROM_TABLE = 1 << 5,
    FILTERED = 1 << 6,
    LIMITED = 1 << 7,
    MAY_BE_FULL = 1 << 8,
    SCOPED = 1 << 9,
};

typedef struct ShowForm {
    const char *phrase;
    ShowKind kind;
    unsigned syntax;
} ShowForm;

static const ShowForm FORMS[] = {
    {"CATALOGS", SHOW_CATALOGS, FILTERED},
    {"CATALOG STATUS", SHOW_HOPS, OF_CATALOG},
    {"DATABASE STATUS", SHOW_HOPS, OF_DATABASE},
    {"CREATE CATALOG", SHOW_CREATE_CATALOG, OF_CATALOG},
    {"CREATE EXTERNAL CATALOG", SHOW_CREATE_CATALOG, OF_CATALOG},
    {"DATABASES", SHOW_DATABASES, FROM_CATALOG | FILTERED},
    {"SCHEMAS", SHOW_DATABASES, FROM_CATALOG | FILTERED},
    {"CREATE DATABASE", SHOW_CREATE_DATABASE, OF_DATABASE},
    {"CREATE SCHEMA", SHOW_CREATE_DATABASE, OF_DATABASE},
    {"TABLES", SHOW_TABLES, FROM_DATABASE | FILTERED | MAY_BE_FULL},
    {"TABLE STATUS", SHOW_TABLE_STATUS, FROM_DATABASE | FILTERED},
    {"COLUMNS", SHOW_COLUMNS, FROM_TABLE | FILTERED | MAY_BE_FULL},
    {"FIELDS", SHOW_COLUMNS, FROM_TABLE | FILTERED | MAY_BE_FULL},
    {"INDEX", SHOW_INDEX, FROM_TABLE | FILTERED},
    {"INDEXES", SHOW_INDEX, FROM_TABLE | FILTERED},
    {"KEYS", SHOW_INDEX, FROM_TABLE | FILTERED},
    {"CREATE TABLE", SHOW_CREATE_TABLE, OF_TABLE},
    {"CREATE VIEW", SHOW_CREATE_VIEW, OF_TABLE},
    {"PARTITIONS", SHOW_PARTITIONS, OF_TABLE},
    {"TABLE STATS", SHOW_TABLE_STATS, OF_TABLE},
    {"COLUMN STATS", SHOW_COLUMN_STATS, OF_TABLE},
    {"VARIABLES", SHOW_VARIABLES, FILTERED | SCOPED},
    {"STATUS", SHOW_STATUS, FILTERED | SCOPED},
    {"WARNINGS", SHOW_WARNINGS, LIMITED},
    {"ERRORS", SHOW_ERRORS, LIMITED},
    {"PROCESSLIST", SHOW_PROCESSLIST, MAY_BE_FULL},
    {"PARAMETERS", SHOW_PARAMETERS, FILTERED},
    {"SYNC STATUS", SHOW_SYNC_STATUS, FILTERED},
    {"ENGINES", SHOW_ENGINES, 0},
    {"STORAGE ENGINES", SHOW_ENGINES, 0},
    {"CHARACTER SET", SHOW_CHARACTER_SETS, FILTERED},
    {"CHARSET", SHOW_CHARACTER_SETS, FILTERED},
    {"COLLATION", SHOW_COLLATIONS, FILTERED},
    {"TRIGGERS", SHOW_TRIGGERS, FROM_DATABASE | FILTERED | MAY_BE_FULL},
    {"EVENTS", SHOW_EVENTS, FROM_DATABASE | FILTERED},
    {"PLUGINS", SHOW_PLUGINS, 0},
    {"FUNCTION STATUS", SHOW_FUNCTION_STATUS, FILTERED},
    {"PROCEDURE STATUS", SHOW_PROCEDURE_STATUS, FILTERED},
    {"CREATE FUNCTION", SHOW_CREATE_FUNCTION, OF_TABLE},
    {"FUNCTIONS", SHOW_FUNCTIONS, FROM_DATABASE | FILTERED},
    {"TBLPROPERTIES", SHOW_PROPERTIES, OF_TABLE},
};

static const ShowForm *read_form(Parser *parser, unsigned needed) {
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        if ((FORMS[i].syntax & needed) == needed && take(parser, FORMS[i].phrase)) {
            return &FORMS[i];
        }
    }
    const char *refused =
        TAKE_ANY(parser, "PRIVILEGES", "PROFILES", "PROFILE", "OPEN TABLES", "ENGINE", "EXTENDED",
                 "MASTER STATUS", "SLAVE STATUS", "REPLICA STATUS", "REPLICAS", "BINARY LOGS",
                 "BINLOG EVENTS", "CREATE USER", "CREATE PROCEDURE", "CREATE TRIGGER",
                 "CREATE EVENT", "COUNT");
    if (refused) {
        parser_refuse(parser, arena_printf(parser->arena, "SHOW %s", refused));
    }
    parser_expected(parser, "what to show, such as TABLES, DATABASES or CATALOGS");
    return &FORMS[0];
}

static TableName read_subject(Parser *parser, unsigned syntax) {
    bool has_from =
        (syntax & (FROM_CATALOG | FROM_DATABASE | FROM_TABLE)) && TAKE_ANY(parser, "FROM", "IN");
    if (syntax & (has_from ? FROM_CATALOG : OF_CATALOG)) {
        return (TableName){.catalog = read_word(parser, "a catalog name")};
    }
    if (syntax & (has_from ? FROM_DATABASE : OF_DATABASE)) {
        return read_database_name(parser);
    }
    if (!has_from && (syntax & FROM_TABLE)) {
        expect(parser, "FROM");
    }
    TableName name = syntax & (OF_TABLE | FROM_TABLE) ? read_table_name(parser) : (TableName){0};
    if (has_from && TAKE_ANY(parser, "FROM", "IN")) {
        const char *table = name.table;
        name = read_database_name(parser);
        name.table = table;
    }
    return name;
}

static void read_limit(Parser *parser, ShowStatement *show) {
    show->limit = read_count(parser, "a number of rows");
    if (take(parser, ",")) {
        show->offset = show->limit;
        show->limit = read_count(parser, "a number of rows");
    } else if (take(parser, "OFFSET")) {
        show->offset = read_count(parser, "a number of rows");
    }
}

static ShowStatement *start_show(Parser *parser, Node *node) {
    ShowStatement *show = arena_new(parser->arena, ShowStatement);
    show->limit = UINT64_MAX;
    node->kind = NODE_SHOW;
    node->show = show;
    return show;
}

void read_show(Parser *parser, Node *node) {
    ShowStatement *show = start_show(parser, node);
    show->full = take(parser, "FULL");
    show->global = take(parser, "GLOBAL");
    bool is_scoped = show->global || TAKE_ANY(parser, "SESSION", "LOCAL");
    const ShowForm *form =
        read_form(parser, (show->full ? MAY_BE_FULL : 0U) | (is_scoped ? SCOPED : 0U));
    show->kind = form->kind;
    show->if_not_exists = form->kind == SHOW_CREATE_DATABASE && take(parser, "IF NOT EXISTS");
    show->name = read_subject(parser, form->syntax);
    if ((form->syntax & FILTERED) &&
        (take(parser, "LIKE") || (is_hive(parser) && peek(parser)->kind == TOKEN_STRING))) {
        show->like = read_text(parser, "a pattern in quotes");
        show->hive_pattern = is_hive(parser);
    } else if ((form->syntax & FILTERED) && take(parser, "WHERE")) {
        show->where = read_expression(parser);
    } else if ((form->syntax & LIMITED) && take(parser, "LIMIT")) {
        read_limit(parser, show);
    } else if (form->kind == SHOW_PARTITIONS && take(parser, "PARTITION")) {
        show->partition = read_partition_keys(parser, true);
    } else if (form->kind == SHOW_PROPERTIES && take(parser, "(")) {
        show->like = read_text(parser, "a key in quotes");
        expect(parser, ")");
    }
}

static bool next_is_explainable(Parser *parser) {
    return next_is_query(parser) || next_is(parser, "INSERT") || next_is(parser, "REPLACE") ||
           next_is(parser, "UPDATE") || next_is(parser, "DELETE") ||
           next_is(parser, "MERGE INTO") || next_is(parser, "EXECUTE ALGEBRA");
}

static void read_described_table(Parser *parser, Node *node) {
    bool is_formatted = false;
    if (peek_at(parser, 1)->kind != TOKEN_END && !token_is(peek_at(parser, 1), ";")) {
        is_formatted = TAKE_ANY(parser, "FORMATTED", "EXTENDED") != NULL;
        const char *refused =
            TAKE_ANY(parser, "DATABASE", "FUNCTION", "FOR CONNECTION", "CREATE", "ALTER", "DROP");
        if (refused) {
            parser_refuse(parser, arena_printf(parser->arena, "DESC or EXPLAIN %s", refused));
        }
    }
    ShowStatement *show = start_show(parser, node);
    show->kind = is_formatted ? SHOW_FORMATTED : SHOW_COLUMNS;
    show->name = read_table_name(parser);
    if (is_formatted) {
        if (take(parser, "PARTITION")) {
            show->partition = read_partition_keys(parser, true);
        }
        parser_refuse(parser, next_is_name(parser) ? "DESCRIBE FORMATTED of one column" : NULL);
    } else if (next_is_name(parser) || peek(parser)->kind == TOKEN_STRING) {
        show->like = read_word(parser, "a column name or pattern");
    }
}

void read_describe(Parser *parser, Node *node) {
    if (is_hive(parser) && query_starts_at(parser, 1)) {
        take(parser, "EXTENDED");
    }
    ExplainStatement explain = {.analyze = take(parser, "ANALYZE")};
    bool has_format = take(parser, "FORMAT =");
    if (has_format) {
        const char *format = read_word(parser, "a format");
        if (!name_equals(format, "tree") && !name_equals(format, "traditional")) {
            parser_refuse(parser, arena_printf(parser->arena, "EXPLAIN FORMAT = %s", format));
        }
    }
    if (!next_is_explainable(parser)) {
        if (explain.analyze || has_format) {
            parser_expected(parser, "a query, INSERT, UPDATE or DELETE");
        }
        read_described_table(parser, node);
        return;
    }
    explain.statement = read_statement(parser);
    NodeKind kind = explain.statement->kind;
    if (kind > NODE_DELETE && kind != NODE_MERGE) {
        parser_refuse(
            parser,
            "EXPLAIN of a statement that writes files or several tables; explain its query");
    }
    node->explain = arena_copy(parser->arena, &explain, sizeof explain);
}
