/* ALTER TABLE, and CREATE and DROP INDEX, which are forms of it. */
#include "sql/parser.h"

enum {
    MAX_ACTIONS = 100000,
};

static void add_action(Parser *parser, AlterTableStatement *alter, AlterAction action) {
    if (alter->actions.count == MAX_ACTIONS) {
        parser_fail(parser, ERROR_TOO_BIG_SELECT,
                    "ALTER TABLE has more than %d actions; split it into several", MAX_ACTIONS);
    }
    vector_push(parser->arena, &alter->actions, action);
}

/* Takes the `a.b.` of a.b.c. */
static TextList read_parents(Parser *parser) {
    TextList parents = {0};
    while (token_is(peek_at(parser, 1), ".")) {
        vector_push(parser->arena, &parents, read_name(parser, "a column name"));
        expect(parser, ".");
    }
    return parents;
}

static AlterAction read_column_path(Parser *parser, AlterKind kind) {
    AlterAction action = {.kind = kind, .parents = read_parents(parser)};
    action.name = read_name(parser, "a column name");
    return action;
}

static void read_place(Parser *parser, AlterAction *action) {
    action->first = take(parser, "FIRST");
    if (!action->first && take(parser, "AFTER")) {
        action->after = read_name(parser, "a column name");
    }
}

/* Hive's CASCADE or RESTRICT, for the actions from `first` on. */
static void read_cascade(Parser *parser, AlterTableStatement *alter, size_t first) {
    bool cascade = !take(parser, "RESTRICT") && take(parser, "CASCADE");
    for (size_t i = first; i < alter->actions.count; i++) {
        alter->actions.items[i].cascade = cascade;
    }
}

/* Reads the action's column and its place, and adds it with the keys that it declares. */
static void read_column_action(Parser *parser, AlterTableStatement *alter, AlterAction action) {
    KeyDefinitions keys = {0};
    if (!action.name) {
        action.parents = read_parents(parser);
    }
    action.column = read_column_definition(parser, &keys);
    if (action.kind == ALTER_CHANGE_COLUMN && !action.name) {
        action.name = action.column.name;
    }
    read_place(parser, &action);
    add_action(parser, alter, action);
    for (size_t i = 0; i < keys.count; i++) {
        add_action(parser, alter, (AlterAction){.kind = ALTER_ADD_KEY, .key = keys.items[i]});
    }
}

/* Hive separates the partitions of one action by commas or by nothing. */
static void read_partition_actions(Parser *parser, AlterTableStatement *alter, AlterAction action) {
    while (TAKE_ANY(parser, "PARTITION", ", PARTITION")) {
        if (!next_is(parser, "(") || next_is(parser, "( PARTITION")) {
            parser_refuse(parser, "MySQL's named partitions");
        }
        action.partition = read_partition_keys(parser, true);
        bool has_location = action.kind == ALTER_ADD_PARTITION && take(parser, "LOCATION");
        action.location = has_location ? read_text(parser, "a path in quotes") : NULL;
        add_action(parser, alter, action);
    }
    REFUSE_ANY(parser, "PURGE");
}

static void read_add(Parser *parser, AlterTableStatement *alter) {
    AlterAction action = {.kind = ALTER_ADD_KEY};
    if (next_is(parser, "PARTITION") || next_is(parser, "IF NOT EXISTS PARTITION")) {
        action.kind = ALTER_ADD_PARTITION;
        action.if_not_exists = take(parser, "IF NOT EXISTS");
        read_partition_actions(parser, alter, action);
    } else if (try_key_definition(parser, &action.key)) {
        add_action(parser, alter, action);
    } else if (TAKE_ANY(parser, "COLUMN (", "COLUMNS (", "(")) {
        do {
            read_column_action(parser, alter, (AlterAction){.kind = ALTER_ADD_COLUMN});
        } while (take(parser, ","));
        expect(parser, ")");
    } else {
        take(parser, "COLUMN");
        read_column_action(parser, alter, (AlterAction){.kind = ALTER_ADD_COLUMN});
    }
}

static void read_drop(Parser *parser, AlterTableStatement *alter) {
    AlterAction action = {.kind = ALTER_DROP_KEY, .name = "PRIMARY"};
    if (next_is(parser, "PARTITION") || next_is(parser, "IF EXISTS PARTITION")) {
        read_partition_actions(
            parser, alter,
            (AlterAction){.kind = ALTER_DROP_PARTITION, .if_exists = take(parser, "IF EXISTS")});
        return;
    }
    REFUSE_ANY(parser, "FOREIGN KEY", "CHECK");
    if (TAKE_ANY(parser, "KEY", "INDEX", "CONSTRAINT")) {
        action.name = read_name(parser, "a key name");
    } else if (take(parser, "COLUMNS (")) {
        do {
            add_action(parser, alter, read_column_path(parser, ALTER_DROP_COLUMN));
        } while (take(parser, ","));
        expect(parser, ")");
        return;
    } else if (!take(parser, "PRIMARY KEY")) {
        take(parser, "COLUMN");
        action = read_column_path(parser, ALTER_DROP_COLUMN);
    }
    add_action(parser, alter, action);
}

static AlterAction read_rename(Parser *parser) {
    AlterAction action = {.kind = ALTER_RENAME_COLUMN};
    if (TAKE_ANY(parser, "KEY", "INDEX")) {
        action.kind = ALTER_RENAME_KEY;
    } else if (!take(parser, "COLUMN")) {
        TAKE_ANY(parser, "TO", "AS");
        return (AlterAction){.kind = ALTER_RENAME_TABLE, .new_table = read_table_name(parser)};
    }
    action = read_column_path(parser, action.kind);
    expect(parser, "TO");
    action.new_name = read_name(parser, "the new name");
    return action;
}

/* After ALTER [COLUMN]. */
static AlterAction read_column_change(Parser *parser) {
    AlterAction action = read_column_path(parser, ALTER_SET_DEFAULT);
    REFUSE_ANY(parser, "SET VISIBLE", "SET INVISIBLE");
    if (TAKE_ANY(parser, "TYPE", "SET DATA TYPE")) {
        action.kind = ALTER_SET_COLUMN_TYPE;
        action.column.name = action.name;
        read_column_type(parser, &action.column);
    } else if (take(parser, "COMMENT")) {
        action.kind = ALTER_SET_COLUMN_COMMENT;
        action.column.comment = read_text(parser, "a comment");
    } else if (next_is(parser, "SET NOT NULL") || next_is(parser, "DROP NOT NULL")) {
        action.kind = ALTER_SET_NULLABILITY;
        action.column.nullable = take(parser, "DROP NOT NULL");
        action.column.not_null = !action.column.nullable && take(parser, "SET NOT NULL");
    } else if (next_is(parser, "FIRST") || next_is(parser, "AFTER")) {
        action.kind = ALTER_MOVE_COLUMN;
        read_place(parser, &action);
    } else if (!take(parser, "DROP DEFAULT")) {
        expect(parser, "SET DEFAULT");
        read_default(parser, &action.column);
    }
    return action;
}

/* ALGORITHM and LOCK say how MySQL should make a change, not what changes. */
static bool skip_method(Parser *parser) {
    if (!TAKE_ANY(parser, "ALGORITHM", "LOCK")) {
        return false;
    }
    take(parser, "=");
    read_word(parser, "a method, such as DEFAULT");
    return true;
}

static void read_options(Parser *parser, AlterTableStatement *alter) {
    AlterAction action = {.kind = ALTER_SET_OPTIONS};
    if (!try_table_option(parser, &action.options)) {
        parser_expected(parser, "ADD, DROP, MODIFY, CHANGE, RENAME, ALTER or a table option");
    }
    while (try_table_option(parser, &action.options)) {
    }
    add_action(parser, alter, action);
}

static void read_action(Parser *parser, AlterTableStatement *alter) {
    AlterAction action;
    const char *refused = TAKE_ANY(
        parser, "SET FILEFORMAT", "SET SERDEPROPERTIES", "SET SERDE", "SET OWNER",
        "RECOVER PARTITIONS", "PARTITION BY", "ADD PARTITION FIELD", "DROP PARTITION FIELD",
        "EXCHANGE PARTITION", "TRUNCATE PARTITION", "CONVERT TO", "ORDER BY", "ALTER INDEX",
        "ALTER CHECK", "ALTER CONSTRAINT", "FORCE", "EXECUTE", "CREATE BRANCH", "CREATE TAG",
        "CONCATENATE", "COMPACT", "TOUCH", "ARCHIVE", "UNARCHIVE", "CLUSTERED BY", "NOT CLUSTERED",
        "NOT SORTED", "SKEWED BY", "UPDATE STATISTICS", "UPDATE COLUMNS");
    if (refused) {
        parser_refuse(parser, arena_printf(parser->arena, "ALTER TABLE ... %s", refused));
    } else if (try_lake_action(parser, &action)) {
        add_action(parser, alter, action);
    } else if (take(parser, "ADD")) {
        read_add(parser, alter);
    } else if (take(parser, "DROP")) {
        read_drop(parser, alter);
    } else if (TAKE_ANY(parser, "MODIFY COLUMN", "MODIFY")) {
        read_column_action(parser, alter, (AlterAction){.kind = ALTER_CHANGE_COLUMN});
    } else if (TAKE_ANY(parser, "CHANGE COLUMN", "CHANGE")) {
        read_column_action(parser, alter, read_column_path(parser, ALTER_CHANGE_COLUMN));
    } else if (take(parser, "RENAME")) {
        add_action(parser, alter, read_rename(parser));
    } else if (TAKE_ANY(parser, "ALTER COLUMN", "ALTER")) {
        add_action(parser, alter, read_column_change(parser));
    } else if (!skip_method(parser) && !TAKE_ANY(parser, "DISABLE KEYS", "ENABLE KEYS")) {
        read_options(parser, alter);
    }
}

static AlterTableStatement *read_altered_table(Parser *parser, Node *node) {
    AlterTableStatement *alter = arena_new(parser->arena, AlterTableStatement);
    alter->name = read_table_name(parser);
    node->alter_table = alter;
    return alter;
}

void read_alter_table(Parser *parser, Node *node) {
    AlterTableStatement *alter = read_altered_table(parser, node);
    do {
        size_t first = alter->actions.count;
        read_action(parser, alter);
        read_cascade(parser, alter, first);
    } while (take(parser, ","));
    if (alter->actions.count == 0) {
        add_action(parser, alter, (AlterAction){.kind = ALTER_SET_OPTIONS});
    }
}

static void read_index(Parser *parser, Node *node, KeyKind kind) {
    AlterAction action = {.kind = ALTER_ADD_KEY,
                          .key = {.kind = kind, .name = read_name(parser, "an index name")}};
    skip_index_type(parser);
    expect(parser, "ON");
    AlterTableStatement *alter = read_altered_table(parser, node);
    read_key_columns(parser, &action.key);
    add_action(parser, alter, action);
    while (skip_method(parser)) {
    }
}

void read_create_index(Parser *parser, Node *node) {
    read_index(parser, node, KEY_INDEX);
}

void read_create_unique_index(Parser *parser, Node *node) {
    read_index(parser, node, KEY_UNIQUE);
}

void read_drop_index(Parser *parser, Node *node) {
    AlterAction action = {.kind = ALTER_DROP_KEY, .name = read_name(parser, "an index name")};
    expect(parser, "ON");
    add_action(parser, read_altered_table(parser, node), action);
    while (skip_method(parser)) {
    }
}
