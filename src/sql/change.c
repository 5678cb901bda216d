/* INSERT, REPLACE, UPDATE and DELETE. */
#include "sql/parser.h"

enum {
    MAX_INSERTS = 1000,
};

Assignments read_assignments(Parser *parser) {
    Assignments assignments = {0};
    do {
        const Node *column = read_column(parser);
        if (!take(parser, ":=")) {
            expect(parser, "=");
        }
        vector_push(parser->arena, &assignments,
                    (Assignment){column, read_value_or_default(parser)});
    } while (take(parser, ","));
    return assignments;
}

/* After SET. */
static void read_assigned_row(Parser *parser, InsertStatement *insert) {
    Token start = *peek(parser);
    Nodes cells = {0};
    do {
        vector_push(parser->arena, &insert->columns, read_name(parser, "a column name"));
        expect(parser, "=");
        vector_push(parser->arena, &cells, read_value_or_default(parser));
    } while (take(parser, ","));
    Nodes rows = {0};
    vector_push(parser->arena, &rows, NEW_NODE(parser, start, NODE_ROW, .list = cells));
    insert->source = NEW_NODE(parser, start, NODE_VALUES, .list = rows);
}

static void read_on_duplicate(Parser *parser, InsertStatement *insert) {
    if (insert->source->kind == NODE_VALUES && take(parser, "AS")) {
        parser->row_alias = read_name(parser, "an alias for the new row");
        if (next_is(parser, "(")) {
            parser_refuse(parser, "column aliases for the new row; write alias.column");
        }
    }
    if (take(parser, "ON DUPLICATE KEY UPDATE")) {
        parser->in_on_duplicate = true;
        insert->on_duplicate = read_assignments(parser);
    }
}

static void read_destination(Parser *parser, InsertStatement *insert) {
    insert->table = read_table_name(parser);
    if (take(parser, "PARTITION")) {
        insert->partition = read_partition_keys(parser, false);
        insert->if_not_exists = insert->overwrite && take(parser, "IF NOT EXISTS");
    }
    if (!take(parser, "( )") && next_is(parser, "(") && !next_is_query(parser)) {
        insert->columns = read_column_names(parser);
    }
}

/* `from` is a FROM that came first, or NULL. */
static void read_source(Parser *parser, InsertStatement *insert, const Node *from) {
    if (from) {
        insert->source = read_select_over(parser, from);
        return;
    }
    if (insert->columns.count == 0 && take(parser, "SET")) {
        read_assigned_row(parser, insert);
        return;
    }
    if (TAKE_ANY(parser, "VALUES", "VALUE")) {
        insert->source = read_rows(parser);
        return;
    }
    if (!next_is_query(parser)) {
        parser_expected(parser, "VALUES, SET or a query");
    }
    insert->source = read_query(parser);
}

static InsertStatement *start_insert(Parser *parser, Node *node) {
    InsertStatement *insert = arena_new(parser->arena, InsertStatement);
    node->insert = insert;
    TAKE_ANY(parser, "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED");
    return insert;
}

static void read_insert_over(Parser *parser, Node *node, const Node *from) {
    DirectoryStatement *directory = try_directory(parser);
    if (directory) {
        directory->query = from ? read_select_over(parser, from) : read_query(parser);
        *node = (Node){.kind = NODE_INSERT_DIRECTORY, .directory = directory};
        return;
    }
    InsertStatement *insert = start_insert(parser, node);
    insert->ignore = take(parser, "IGNORE");
    insert->overwrite = take(parser, "OVERWRITE");
    take(parser, "INTO");
    take(parser, "TABLE");
    read_destination(parser, insert);
    read_source(parser, insert, from);
    read_on_duplicate(parser, insert);
}

void read_insert(Parser *parser, Node *node) {
    read_insert_over(parser, node, NULL);
}

const Node *read_inserts_over(Parser *parser, const Token *start, const Node *from) {
    Nodes inserts = {0};
    parser_enter(parser);
    for (Token next = *peek(parser); take(parser, "INSERT"); next = *peek(parser)) {
        Node node = {.kind = NODE_INSERT};
        read_insert_over(parser, &node, from);
        vector_push(parser->arena, &inserts, parser_node(parser, &next, &node));
        if (inserts.count > MAX_INSERTS) {
            parser_refuse(parser, "more than 1000 INSERTs after one FROM");
        }
    }
    parser_leave(parser);
    return inserts.count == 1 ? inserts.items[0]
                              : NEW_NODE(parser, *start, NODE_MULTI_INSERT, .list = inserts);
}

const Node *parser_with(Parser *parser, const Token *start, With with) {
    Node node = *with.child;
    if (node.kind == NODE_MULTI_INSERT) {
        Nodes inserts = node.list;
        node.list = (Nodes){0};
        for (size_t i = 0; i < inserts.count; i++) {
            with.child = inserts.items[i];
            vector_push(parser->arena, &node.list, parser_with(parser, start, with));
        }
    } else if (node.kind == NODE_INSERT) {
        InsertStatement *insert = arena_copy(parser->arena, node.insert, sizeof *insert);
        with.child = insert->source;
        insert->source = NEW_NODE(parser, *start, NODE_WITH, .with = with);
        node.insert = insert;
    } else if (node.kind == NODE_INSERT_DIRECTORY) {
        DirectoryStatement *directory =
            arena_copy(parser->arena, node.directory, sizeof *directory);
        with.child = directory->query;
        directory->query = NEW_NODE(parser, *start, NODE_WITH, .with = with);
        node.directory = directory;
    } else {
        return NEW_NODE(parser, *start, NODE_WITH, .with = with);
    }
    return parser_node(parser, start, &node);
}

void read_replace(Parser *parser, Node *node) {
    InsertStatement *insert = start_insert(parser, node);
    insert->replace = true;
    take(parser, "INTO");
    read_destination(parser, insert);
    read_source(parser, insert, NULL);
}

static bool is_one_table(const Node *from) {
    return from->kind == NODE_RELATION_LIST && from->list.count == 1 &&
           from->list.items[0]->kind == NODE_RELATION;
}

static void read_row_choice(Parser *parser, ChangeStatement *change) {
    change->condition = take(parser, "WHERE") ? read_expression(parser) : NULL;
    change->order = read_order_by(parser);
    change->limit = take(parser, "LIMIT") ? read_limit_value(parser) : NULL;
    if ((change->order.count > 0 || change->limit) &&
        (change->targets.count > 0 || !is_one_table(change->from))) {
        parser_fail(parser, ERROR_WRONG_USAGE,
                    "Incorrect usage of ORDER BY or LIMIT: they need the single-table form of "
                    "UPDATE or DELETE");
    }
}

static ChangeStatement *start_change(Parser *parser, Node *node) {
    ChangeStatement *change = arena_new(parser->arena, ChangeStatement);
    node->change = change;
    take(parser, "LOW_PRIORITY");
    if (node->kind == NODE_DELETE) {
        take(parser, "QUICK");
    }
    change->ignore = take(parser, "IGNORE");
    return change;
}

void read_update(Parser *parser, Node *node) {
    ChangeStatement *change = start_change(parser, node);
    change->from = read_relation_list(parser);
    expect(parser, "SET");
    change->assignments = read_assignments(parser);
    read_row_choice(parser, change);
}

static void read_delete_targets(Parser *parser, ChangeStatement *change) {
    do {
        vector_push(parser->arena, &change->targets, read_table_name(parser));
        take(parser, ". *");
    } while (take(parser, ","));
}

/* After DELETE FROM and a name, with no USING. */
static const Node *read_single_table(Parser *parser, const Token *start, TableName name) {
    Relation relation = {.name = name, .alias = read_alias(parser)};
    REFUSE_ANY(parser, "PARTITION");
    Nodes relations = {0};
    vector_push(parser->arena, &relations,
                NEW_NODE(parser, *start, NODE_RELATION, .relation = relation));
    return NEW_NODE(parser, *start, NODE_RELATION_LIST, .list = relations);
}

void read_delete(Parser *parser, Node *node) {
    ChangeStatement *change = start_change(parser, node);
    bool starts_with_from = take(parser, "FROM");
    Token start = *peek(parser);
    read_delete_targets(parser, change);
    if (starts_with_from && change->targets.count == 1 && !next_is(parser, "USING")) {
        change->from = read_single_table(parser, &start, change->targets.items[0]);
        change->targets = (TableNames){0};
    } else {
        expect(parser, starts_with_from ? "USING" : "FROM");
        change->from = read_relation_list(parser);
    }
    read_row_choice(parser, change);
}
