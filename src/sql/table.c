/* CREATE TABLE: columns, keys and MySQL's table options. */
#include "sql/parser.h"

static bool is_current_time(const Node *node) {
    if (node->kind != NODE_FUNCTION) {
        return false;
    }
    Slice name = slice_of(node->function.name);
    return slice_is(name, "current_timestamp") || slice_is(name, "now") ||
           slice_is(name, "localtime") || slice_is(name, "localtimestamp");
}

/* CURRENT_TIMESTAMP or a synonym. */
static const Node *read_current_time(Parser *parser, const char *what) {
    Token start = *peek(parser);
    const Node *call = try_call(parser);
    if (!call || !is_current_time(call)) {
        parser_expected_at(parser, &start, what);
        return parser_no_node();
    }
    FunctionCall function = call->function;
    function.name = "current_timestamp";
    return NEW_NODE(parser, start, NODE_FUNCTION, .function = function);
}

void read_default(Parser *parser, ColumnDefinition *column) {
    Token start = *peek(parser);
    const Node *value = try_literal(parser);
    if (!value && take(parser, "(")) {
        value = read_expression(parser);
        expect(parser, ")");
    } else if (!value && start.kind == TOKEN_WORD) {
        value = read_current_time(parser,
                                  "a constant, CURRENT_TIMESTAMP or an expression in parentheses");
    } else if (!value) {
        value = read_constant(parser);
    }
    column->default_value = value;
    column->default_text = parser_source(parser, &start, true);
}

static void add_column_key(Parser *parser, KeyDefinitions *keys, KeyKind kind, const char *column) {
    KeyDefinition key = {.kind = kind};
    vector_push(parser->arena, &key.columns, column);
    vector_push(parser->arena, &key.prefixes, 0);
    vector_push(parser->arena, keys, key);
}

static void refuse_constraints(Parser *parser) {
    if (next_is(parser, "CHECK")) {
        parser_refuse(parser, "CHECK constraints");
    }
    if (next_is(parser, "FOREIGN") || next_is(parser, "REFERENCES")) {
        parser_refuse(parser, "FOREIGN KEY constraints");
    }
}

static bool try_column_attribute(Parser *parser, ColumnDefinition *column, KeyDefinitions *keys) {
    if (next_is(parser, "NOT") || next_is(parser, "NULL")) {
        column->not_null = take(parser, "NOT");
        column->nullable = !column->not_null;
        expect(parser, "NULL");
    } else if (take(parser, "DEFAULT")) {
        read_default(parser, column);
    } else if (take(parser, "ON UPDATE")) {
        column->on_update = read_current_time(parser, "CURRENT_TIMESTAMP");
    } else if (take(parser, "AUTO_INCREMENT")) {
        column->auto_increment = true;
    } else if (TAKE_ANY(parser, "PRIMARY KEY", "KEY")) {
        add_column_key(parser, keys, KEY_PRIMARY, column->name);
    } else if (TAKE_ANY(parser, "UNIQUE KEY", "UNIQUE")) {
        add_column_key(parser, keys, KEY_UNIQUE, column->name);
    } else if (take(parser, "COMMENT")) {
        column->comment = read_text(parser, "a comment");
    } else if (take(parser, "COLLATE")) {
        read_column_collation(parser, column);
    } else {
        return take(parser, "VISIBLE");
    }
    return true;
}

/* AS (external$tablecol1), in an ODPS table. */
static void read_mapping(Parser *parser, ColumnDefinition *column) {
    if (parser->in_external_table && !column->mapped_to && take(parser, "AS (")) {
        column->mapped_to = read_lower_word(parser, "external$tablecolN or the like");
        expect(parser, ")");
    }
}

ColumnDefinition read_column_definition(Parser *parser, KeyDefinitions *keys) {
    if (++parser->defined_columns > MAX_DEFINED_COLUMNS) {
        parser_fail(parser, ERROR_TOO_MANY_COLUMNS, "Too many columns: a statement may define %d",
                    MAX_DEFINED_COLUMNS);
    }
    ColumnDefinition column = {.name = read_name(parser, "a column name")};
    if (take(parser, "SERIAL")) {
        column.type = type_unsigned(TYPE_BIGINT);
        column.not_null = true;
        column.auto_increment = true;
        add_column_key(parser, keys, KEY_UNIQUE, column.name);
    } else {
        read_column_type(parser, &column);
    }
    do {
        read_mapping(parser, &column);
    } while (try_column_attribute(parser, &column, keys));
    refuse_constraints(parser);
    if (next_is(parser, "GENERATED") || next_is(parser, "AS")) {
        parser_refuse(parser, "generated columns");
    }
    if (next_is(parser, "CONSTRAINT")) {
        parser_refuse(parser, "a CONSTRAINT inside a column, such as CHECK");
    }
    REFUSE_ANY(parser, "INVISIBLE", "SRID", "COLUMN_FORMAT", "STORAGE");
    return column;
}

void skip_index_type(Parser *parser) {
    TAKE_ANY(parser, "USING BTREE", "USING HASH");
}

void read_key_columns(Parser *parser, KeyDefinition *key) {
    expect(parser, "(");
    do {
        if (next_is(parser, "(")) {
            parser_refuse(parser, "keys on expressions");
        }
        vector_push(parser->arena, &key->columns, read_name(parser, "a column name"));
        uint64_t prefix = 0;
        if (take(parser, "(")) {
            prefix = read_count(parser, "a length");
            expect(parser, ")");
        }
        vector_push(parser->arena, &key->prefixes, prefix);
        TAKE_ANY(parser, "ASC", "DESC");
    } while (take(parser, ","));
    expect(parser, ")");
    do {
        skip_index_type(parser);
        if (take(parser, "COMMENT")) {
            key->comment = read_text(parser, "a comment");
        }
    } while (next_is(parser, "USING BTREE") || next_is(parser, "USING HASH") ||
             TAKE_ANY(parser, "VISIBLE", "INVISIBLE"));
}

/* As in many Hive tables. */
static bool next_is_column_named_key(Parser *parser) {
    return is_hive(parser) || next_is(parser, "KEY STRING") || next_is(parser, "KEY INT") ||
           next_is(parser, "KEY BIGINT") || next_is(parser, "KEY DOUBLE");
}

bool try_key_definition(Parser *parser, KeyDefinition *key) {
    *key = (KeyDefinition){0};
    bool is_constraint = take(parser, "CONSTRAINT");
    if (is_constraint && next_is_name(parser)) {
        key->name = read_name(parser, "a constraint name");
    }
    refuse_constraints(parser);
    REFUSE_ANY(parser, "FULLTEXT", "SPATIAL");
    if (take(parser, "PRIMARY KEY")) {
        key->kind = KEY_PRIMARY;
    } else if (TAKE_ANY(parser, "UNIQUE KEY", "UNIQUE INDEX", "UNIQUE")) {
        key->kind = KEY_UNIQUE;
    } else if (is_constraint) {
        parser_expected(parser, "PRIMARY KEY or UNIQUE");
    } else if (!next_is_column_named_key(parser) && TAKE_ANY(parser, "KEY", "INDEX")) {
        key->kind = KEY_INDEX;
    } else {
        return false;
    }
    if (next_is_name(parser)) {
        key->name = read_name(parser, "a key name");
    }
    skip_index_type(parser);
    read_key_columns(parser, key);
    if (next_is(parser, "DISABLE")) {
        parser_refuse(parser, "constraints that are declared and not enforced (DISABLE)");
    }
    return true;
}

/* Takes a phrase and the `=` that may follow it. */
static bool take_option(Parser *parser, const char *phrase) {
    bool found = take(parser, phrase);
    if (found) {
        take(parser, "=");
    }
    return found;
}

bool try_character_option(Parser *parser, const char **collation) {
    if (TAKE_ANY(parser, "DEFAULT CHARACTER SET", "DEFAULT CHARSET", "CHARACTER SET", "CHARSET")) {
        take(parser, "=");
        if (read_character_set(parser)) {
            parser_refuse(parser, "binary as a default character set");
        }
    } else if (take_option(parser, "DEFAULT COLLATE") || take_option(parser, "COLLATE")) {
        *collation = read_collation(parser);
    } else {
        return false;
    }
    return true;
}

bool try_table_option(Parser *parser, TableOptions *options) {
    REFUSE_ANY(parser, "PARTITION BY", "TABLESPACE", "DATA DIRECTORY", "INDEX DIRECTORY",
               "ENCRYPTION", "CONNECTION");
    if (take_option(parser, "COMMENT")) {
        options->comment = read_text(parser, "a comment");
    } else if (take_option(parser, "ENGINE")) {
        options->engine = read_word(parser, "an engine");
    } else if (take_option(parser, "AUTO_INCREMENT")) {
        options->auto_increment = read_count(parser, "a number");
    } else if (TAKE_ANY(parser, "ROW_FORMAT", "KEY_BLOCK_SIZE", "AVG_ROW_LENGTH", "MAX_ROWS",
                        "MIN_ROWS", "PACK_KEYS", "CHECKSUM", "COMPRESSION", "DELAY_KEY_WRITE",
                        "STATS_AUTO_RECALC", "STATS_PERSISTENT", "STATS_SAMPLE_PAGES")) {
        /* These tune MySQL's storage engines. */
        take(parser, "=");
        if (peek(parser)->kind == TOKEN_NUMBER) {
            take_token(parser);
        } else {
            read_word(parser, "the option's value");
        }
    } else {
        return try_character_option(parser, &options->collation);
    }
    return true;
}

static void read_elements(Parser *parser, CreateTableStatement *create) {
    expect(parser, "(");
    do {
        KeyDefinition key;
        if (try_key_definition(parser, &key)) {
            vector_push(parser->arena, &create->keys, key);
        } else {
            vector_push(parser->arena, &create->columns,
                        read_column_definition(parser, &create->keys));
        }
    } while (take(parser, ","));
    expect(parser, ")");
}

/* After PROPERTIES. */
static void read_odps_clauses(Parser *parser, CreateTableStatement *create) {
    create->external_properties = read_keyed_values(parser);
    if (take(parser, "PARTITION BY")) {
        create->external_partitions = read_column_names(parser);
    }
    if (take_option(parser, "COMMENT")) {
        create->options.comment = read_text(parser, "a comment");
    }
    const TableOptions *options = &create->options;
    if (!parser->in_external_table) {
        parser_refuse(parser, "PROPERTIES in CREATE TABLE; write CREATE EXTERNAL TABLE");
    } else if (create->lake.first_clause || create->like.table || create->keys.count > 0 ||
               options->engine || options->collation || options->auto_increment > 0) {
        parser_refuse(parser,
                      "keys, LIKE, or MySQL's or Hive's options in a table with PROPERTIES");
    }
}

static CreateTableStatement *read_table(Parser *parser, Node *node) {
    CreateTableStatement *create = arena_new(parser->arena, CreateTableStatement);
    node->create_table = create;
    create->if_not_exists = take(parser, "IF NOT EXISTS");
    create->name = read_table_name(parser);
    if (take(parser, "( LIKE")) {
        create->like = read_table_name(parser);
        expect(parser, ")");
        return create;
    }
    if (take(parser, "LIKE")) {
        create->like = read_table_name(parser);
    } else if (next_is(parser, "(") && !next_is_query(parser)) {
        read_elements(parser, create);
    }
    unsigned lake_clauses = 0;
    while (try_table_option(parser, &create->options) ||
           try_lake_clause(parser, &create->lake, &lake_clauses)) {
        take(parser, ",");
    }
    if (take(parser, "PROPERTIES")) {
        node->kind = NODE_CREATE_ODPS_TABLE;
        read_odps_clauses(parser, create);
        return create;
    }
    for (size_t i = 0; i < create->columns.count; i++) {
        parser_refuse(parser, create->columns.items[i].mapped_to ? "generated columns" : NULL);
    }
    if (TAKE_ANY(parser, "IGNORE", "REPLACE")) {
        parser_refuse(parser, "IGNORE or REPLACE in CREATE TABLE ... SELECT");
    }
    if (!create->like.table && (take(parser, "AS") || next_is_query(parser))) {
        create->query = read_query(parser);
    }
    return create;
}

void read_create_table(Parser *parser, Node *node) {
    read_table(parser, node);
}

void read_create_temporary_table(Parser *parser, Node *node) {
    read_table(parser, node)->temporary = true;
}

void read_create_external_table(Parser *parser, Node *node) {
    parser->in_external_table = true;
    LakeOptions *lake = &read_table(parser, node)->lake;
    lake->external = true;
    lake->first_clause = "EXTERNAL";
}
