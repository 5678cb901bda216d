/* Statements on whole objects: catalogs, databases, views, and tables by name. */
#include "sql/parser.h"

#include <ctype.h>

/* Commas between properties are optional, so a string after a value is the next key. */
static const char *read_one_string(Parser *parser, const char *what) {
    if (peek(parser)->kind != TOKEN_STRING) {
        parser_expected(parser, what);
        return "";
    }
    Token token = take_token(parser);
    return parser_checked_text(parser, parser_unquote(parser, &token), what);
}

Properties read_keyed_values(Parser *parser) {
    Properties properties = {0};
    take(parser, "=");
    expect(parser, "(");
    parser->holds_secrets = true;
    while (!parser->failed && !take(parser, ")")) {
        const char *key = parser_recase(parser, read_word(parser, "a key or ')'"), toupper);
        expect(parser, "=");
        parser_set_property(parser, &properties, key, read_property_value(parser, read_one_string));
        take(parser, ",");
    }
    return properties;
}

void read_catalog_statement(Parser *parser, Node *node) {
    CatalogStatement *catalog = arena_new(parser->arena, CatalogStatement);
    node->catalog = catalog;
    catalog->if_not_exists = node->kind == NODE_CREATE_CATALOG && take(parser, "IF NOT EXISTS");
    catalog->if_exists = node->kind == NODE_DROP_CATALOG && take(parser, "IF EXISTS");
    catalog->name = read_word(parser, "a catalog name");
    if (node->kind == NODE_ALTER_CATALOG) {
        expect(parser, "SET");
    }
    if (node->kind == NODE_CREATE_CATALOG || node->kind == NODE_ALTER_CATALOG) {
        expect(parser, "PROPERTIES");
        catalog->properties = read_keyed_values(parser);
    }
}

static DatabaseStatement *read_database(Parser *parser, Node *node) {
    DatabaseStatement *database = arena_new(parser->arena, DatabaseStatement);
    node->database = database;
    database->if_not_exists = node->kind == NODE_CREATE_DATABASE && take(parser, "IF NOT EXISTS");
    database->if_exists = node->kind == NODE_DROP_DATABASE && take(parser, "IF EXISTS");
    database->name = read_database_name(parser);
    return database;
}

void read_create_database(Parser *parser, Node *node) {
    DatabaseStatement *database = read_database(parser, node);
    for (;;) {
        REFUSE_ANY(parser, "MANAGEDLOCATION");
        if (take(parser, "COMMENT")) {
            take(parser, "=");
            database->comment = read_text(parser, "a comment");
        } else if (take(parser, "LOCATION")) {
            database->location = read_text(parser, "a path in quotes");
        } else if (database->properties.count == 0 && take(parser, "WITH DBPROPERTIES")) {
            database->properties = read_hive_properties(parser);
        } else if (TAKE_ANY(parser, "DEFAULT ENCRYPTION", "ENCRYPTION")) {
            take(parser, "=");
            parser_refuse(parser, name_equals(read_text(parser, "'N'"), "N") ? NULL : "ENCRYPTION");
        } else if (!try_character_option(parser, &database->collation)) {
            return;
        }
    }
}

void read_drop_database(Parser *parser, Node *node) {
    DatabaseStatement *database = read_database(parser, node);
    database->cascade = take(parser, "CASCADE");
    database->restricted = !database->cascade && take(parser, "RESTRICT");
}

void read_use(Parser *parser, Node *node) {
    read_database(parser, node);
}

static const char *read_comment(Parser *parser) {
    return take(parser, "COMMENT") ? read_text(parser, "a comment") : NULL;
}

static void read_hive_view_clauses(Parser *parser, CreateViewStatement *view) {
    if (take(parser, "(")) {
        do {
            vector_push(parser->arena, &view->columns, read_name(parser, "a column name"));
            vector_push(parser->arena, &view->column_comments, read_comment(parser));
        } while (take(parser, ","));
        expect(parser, ")");
    }
    view->comment = read_comment(parser);
    REFUSE_ANY(parser, "PARTITIONED ON", "RENAME TO", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES");
    if (take(parser, "TBLPROPERTIES")) {
        view->properties = read_hive_properties(parser);
    }
}

static void read_view(Parser *parser, Node *node, CreateViewStatement view) {
    if (take(parser, "ALGORITHM")) {
        expect(parser, "=");
        read_word(parser, "UNDEFINED, MERGE or TEMPTABLE");
    }
    if (take(parser, "DEFINER")) {
        expect(parser, "=");
        read_account(parser);
    }
    REFUSE_ANY(parser, "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT");
    TAKE_ANY(parser, "SQL SECURITY DEFINER", "SQL SECURITY INVOKER");
    if (!take(parser, "VIEW")) {
        parser_expected(parser, "the kind of object, such as TABLE, VIEW or DATABASE");
    }
    view.if_not_exists = !view.or_replace && take(parser, "IF NOT EXISTS");
    view.name = read_table_name(parser);
    if (is_hive(parser)) {
        read_hive_view_clauses(parser, &view);
    } else if (next_is(parser, "(")) {
        view.columns = read_column_names(parser);
    }
    expect(parser, "AS");
    Token start = *peek(parser);
    view.query = read_query(parser);
    view.query_text = parser_source(parser, &start, false);
    REFUSE_ANY(parser, "WITH CHECK OPTION", "WITH CASCADED CHECK OPTION",
               "WITH LOCAL CHECK OPTION");
    node->create_view = arena_copy(parser->arena, &view, sizeof view);
}

void read_create_view(Parser *parser, Node *node) {
    read_view(parser, node, (CreateViewStatement){.or_replace = take(parser, "OR REPLACE")});
}

void read_alter_view(Parser *parser, Node *node) {
    read_view(parser, node, (CreateViewStatement){.or_replace = true, .must_exist = true});
}

static TablesStatement *start_tables(Parser *parser, Node *node) {
    TablesStatement *tables = arena_new(parser->arena, TablesStatement);
    node->tables = tables;
    return tables;
}

static TablesStatement *read_dropped(Parser *parser, Node *node) {
    TablesStatement *tables = start_tables(parser, node);
    tables->if_exists = take(parser, "IF EXISTS");
    do {
        vector_push(parser->arena, &tables->names, read_table_name(parser));
    } while (take(parser, ","));
    /* MySQL gives these two no meaning. */
    TAKE_ANY(parser, "RESTRICT", "CASCADE");
    tables->purge = node->kind == NODE_DROP_TABLE && take(parser, "PURGE");
    return tables;
}

void read_drop_tables(Parser *parser, Node *node) {
    read_dropped(parser, node);
}

void read_drop_temporary_tables(Parser *parser, Node *node) {
    read_dropped(parser, node)->temporary = true;
}

void read_rename_tables(Parser *parser, Node *node) {
    TablesStatement *tables = start_tables(parser, node);
    do {
        vector_push(parser->arena, &tables->names, read_table_name(parser));
        expect(parser, "TO");
        vector_push(parser->arena, &tables->new_names, read_table_name(parser));
    } while (take(parser, ","));
}

void read_one_table(Parser *parser, Node *node) {
    vector_push(parser->arena, &start_tables(parser, node)->names, read_table_name(parser));
    if (next_is(parser, "PARTITION")) {
        parser_refuse(parser, "PARTITION in TRUNCATE or REFRESH");
    }
}

void read_repair_table(Parser *parser, Node *node) {
    RepairStatement repair = {.name = read_table_name(parser)};
    const char *mode = TAKE_ANY(parser, "ADD PARTITIONS", "DROP PARTITIONS", "SYNC PARTITIONS");
    repair.add_partitions = !mode || mode[0] != 'D';
    repair.drop_partitions = mode && mode[0] != 'A';
    node->repair = arena_copy(parser->arena, &repair, sizeof repair);
}

void read_repair_sync(Parser *parser, Node *node) {
    RepairStatement repair = {0};
    if (TAKE_ANY(parser, "FOR DATABASE", "FOR SCHEMA")) {
        repair.name = read_database_name(parser);
    } else if (take(parser, "FOR TABLE")) {
        repair.name = read_table_name(parser);
    }
    node->repair = arena_copy(parser->arena, &repair, sizeof repair);
}
