/* SHOW DATABASES, TABLES, TABLE STATUS, COLUMNS and INDEX, for local and lake objects. */
#include "base/calendar.h"
#include "catalog/character_sets.h"
#include "catalog/local/write.h"
#include "command/show/parts.h"
#include "metastore/hive_type.h"
#include "table/table.h"

static const Value no_value = {0};

/* MySQL puts the LIKE pattern in the heading. */
static const char *with_pattern(const Command *command, const char *heading) {
    const char *like = command->statement->show->like;
    return like ? arena_printf(command->arena, "%s (%s)", heading, like) : heading;
}

bool show_databases(Command *command, Error *error) {
    TextList names = {0};
    Heading heading = {.name = with_pattern(command, "Database")};
    bool sent = resolve_list_databases(command->session, command->arena,
                                       command->statement->show->name.catalog, &names, error) &&
                show_begin(command, &heading, 1, error);
    for (size_t i = 0; sent && i < names.count; i++) {
        sent = SHOW_ROW(command, error, value_text(names.items[i]));
    }
    return sent;
}

static bool list_tables(const Command *command, bool tell_views, ObjectName *database,
                        LocalNames *names, Error *error) {
    TableName given = command->statement->show->name;
    *database = object_name(given);
    return resolve_qualify(command->session, database, error) &&
           resolve_list_tables(command->session, command->arena, given.catalog, given.database,
                               tell_views, names, error);
}

bool show_tables(Command *command, Error *error) {
    bool full = command->statement->show->full;
    ObjectName database = {0};
    LocalNames names = {0};
    if (!list_tables(command, full, &database, &names, error)) {
        return false;
    }
    const char *first = arena_printf(command->arena, "Tables_in_%s", database.database);
    Heading headings[] = {{.name = with_pattern(command, first)}, {.name = "Table_type"}};
    bool sent = show_begin(command, headings, full ? 2 : 1, error);
    for (size_t i = 0; sent && i < names.count; i++) {
        sent = SHOW_ROW(command, error, value_text(names.items[i].name),
                        value_text(names.items[i].view ? "VIEW" : "BASE TABLE"));
    }
    return sent;
}

typedef enum StatusColumn {
    STATUS_NAME = 0,
    STATUS_ENGINE = 1,
    STATUS_AUTO_INCREMENT = 10,
    STATUS_CREATED = 11,
    STATUS_COLLATION = 14,
    STATUS_COMMENT = 17,
    STATUS_COLUMN_COUNT,
} StatusColumn;

static bool describe_status(const Command *command, ObjectName name, Value *row, Error *error) {
    Session *session = command->session;
    if (!session_lock(session, LOCK_READ, &(LockName){name.database, name.table}, 1, error)) {
        return false;
    }
    const LocalTable *table =
        local_find_table(session->instance->local, command->arena, name.database, name.table);
    if (!table || table->view) {
        return true;
    }
    Buffer created = {0};
    Value time = {.kind = VALUE_TIMESTAMP,
                  .integer = table->created - table->created % MICROS_PER_SECOND};
    value_append_text(&created, time, session->settings.time_zone);
    row[STATUS_ENGINE] = value_text("InnoDB");
    row[STATUS_CREATED] = value_text(buffer_finish(&created, command->arena));
    row[STATUS_COLLATION] = value_text(collation_name(table->collation));
    row[STATUS_COMMENT] = value_text(table->comment ? table->comment : "");
    if (!local_auto_increment_column(table)) {
        return true;
    }
    row[STATUS_AUTO_INCREMENT].kind = VALUE_UNSIGNED;
    return local_next_auto_increment(session, table, &row[STATUS_AUTO_INCREMENT].natural, error);
}

/* Sizes and row counts are NULL: unknown. */
bool show_table_status(Command *command, Error *error) {
    static const Heading headings[STATUS_COLUMN_COUNT] = {
        {.name = "Name"},
        {.name = "Engine"},
        {"Version", true},
        {.name = "Row_format"},
        {"Rows", true},
        {"Avg_row_length", true},
        {"Data_length", true},
        {"Max_data_length", true},
        {"Index_length", true},
        {"Data_free", true},
        {"Auto_increment", true},
        {.name = "Create_time"},
        {.name = "Update_time"},
        {.name = "Check_time"},
        {.name = "Collation"},
        {"Checksum", true},
        {.name = "Create_options"},
        {.name = "Comment"},
    };
    const char *like = command->statement->show->like;
    ObjectName name = {0};
    LocalNames names = {0};
    bool sent = list_tables(command, true, &name, &names, error) &&
                show_begin(command, headings, COUNT_OF(headings), error);
    for (size_t i = 0; sent && i < names.count; i++) {
        name.table = names.items[i].name;
        if (like && !name_like(name.table, like)) {
            continue;
        }
        Value row[STATUS_COLUMN_COUNT] = {
            [STATUS_NAME] = value_text(name.table),
            [STATUS_COMMENT] = value_text(names.items[i].view ? "VIEW" : ""),
        };
        sent = (!catalog_is_internal(name.catalog) || describe_status(command, name, row, error)) &&
               command->sink->row(command->sink, row, error);
        locks_release(command->session->instance->locks, command->session, LOCK_READ);
    }
    return sent;
}

/* A lake table's columns, as those of a local one without keys or defaults. A nested column is
 * `json` to drivers, so its comment tells its true type. */
static const LocalTable *describe_lake(Arena *arena, const Table *lake) {
    LocalTable *table = arena_new(arena, LocalTable);
    for (size_t i = 0; i < lake->columns.count; i++) {
        Field field = lake->columns.items[i];
        if (type_is_nested(field.type)) {
            field.comment =
                arena_printf(arena, "%s%s%s", hive_type_text(arena, field.type),
                             field.comment ? ": " : "", field.comment ? field.comment : "");
        }
        vector_push(arena, &table->columns, (LocalColumn){.field = field});
    }
    return table;
}

static const LocalTable *find_shown(const Command *command, Error *error) {
    Resolved resolved = {0};
    if (!resolve_definition(command->session, command->arena,
                            object_name(command->statement->show->name), &resolved, error)) {
        return NULL;
    }
    return resolved.local ? resolved.local : describe_lake(command->arena, resolved.lake);
}

/* The keys are in order of rank. */
static const char *key_mark(const LocalTable *table, const LocalColumn *column) {
    const char *mark = "";
    for (size_t i = 0; i < table->keys.count; i++) {
        const LocalKey *key = &table->keys.items[i];
        for (size_t j = 0; j < key->parts.count; j++) {
            if (key->parts.items[j].column_id != column->field.id) {
                continue;
            }
            if (key->kind == LOCAL_KEY_PRIMARY) {
                return "PRI";
            }
            if (key->kind == LOCAL_KEY_UNIQUE && key->parts.count == 1) {
                return "UNI";
            }
            mark = j == 0 ? "MUL" : mark;
        }
    }
    return mark;
}

static const char *extra_of(Arena *arena, const LocalColumn *column) {
    bool generated =
        column->default_kind == DEFAULT_NOW || column->default_kind == DEFAULT_EXPRESSION;
    if (!column->on_update_now) {
        return column->auto_increment ? "auto_increment" : generated ? "DEFAULT_GENERATED" : "";
    }
    return arena_printf(arena, "%son update %s", generated ? "DEFAULT_GENERATED " : "",
                        show_now(arena, column->field.type));
}

static bool send_column(const Command *command, const LocalTable *table, const LocalColumn *column,
                        Error *error) {
    const Field *field = &column->field;
    Value name = value_text(field->name);
    Value type = value_text(type_name(command->arena, field->type));
    Value nullable = value_text(field->required ? "NO" : "YES");
    Value key = value_text(key_mark(table, column));
    Value initial = value_text(show_default(command, column));
    Value extra = value_text(extra_of(command->arena, column));
    if (!command->statement->show->full) {
        return SHOW_ROW(command, error, name, type, nullable, key, initial, extra);
    }
    bool collated = type_is_text(field->type) && field->type.kind != TYPE_JSON;
    Value collation = collated ? value_text(collation_name(field->type.collation)) : no_value;
    bool writes =
        users_is_administrator(command->session->instance->users, command->session->account);
    return SHOW_ROW(command, error, name, type, collation, nullable, key, initial, extra,
                    value_text(writes ? "select,insert,update,references" : "select"),
                    value_text(field->comment ? field->comment : ""));
}

bool show_columns(Command *command, Error *error) {
    static const char *const brief[] = {"Field", "Type", "Null", "Key", "Default", "Extra"};
    static const char *const all[] = {"Field",   "Type",  "Collation",  "Null",   "Key",
                                      "Default", "Extra", "Privileges", "Comment"};
    bool full = command->statement->show->full;
    const LocalTable *table = find_shown(command, error);
    bool sent = table && rows_begin_text(command->sink, command->arena, full ? all : brief,
                                         full ? COUNT_OF(all) : COUNT_OF(brief), error);
    for (size_t i = 0; sent && i < table->columns.count; i++) {
        sent = send_column(command, table, &table->columns.items[i], error);
    }
    return sent;
}

bool show_index(Command *command, Error *error) {
    static const Heading headings[] = {
        {.name = "Table"},         {"Non_unique", true},    {.name = "Key_name"},
        {"Seq_in_index", true},    {.name = "Column_name"}, {.name = "Collation"},
        {"Cardinality", true},     {"Sub_part", true},      {.name = "Packed"},
        {.name = "Null"},          {.name = "Index_type"},  {.name = "Comment"},
        {.name = "Index_comment"}, {.name = "Visible"},     {.name = "Expression"},
    };
    const LocalTable *table = find_shown(command, error);
    bool sent = table && show_begin(command, headings, COUNT_OF(headings), error);
    for (size_t i = 0; sent && i < table->keys.count; i++) {
        const LocalKey *key = &table->keys.items[i];
        for (size_t j = 0; sent && j < key->parts.count; j++) {
            LocalKeyPart part = key->parts.items[j];
            const Field *field = &local_column_by_id(table, part.column_id)->field;
            Value prefix = part.prefix > 0 ? value_unsigned(part.prefix) : no_value;
            sent =
                SHOW_ROW(command, error, value_text(table->name),
                         value_unsigned(key->kind == LOCAL_KEY_PLAIN), value_text(key->name),
                         value_unsigned(j + 1), value_text(field->name), value_text("A"), no_value,
                         prefix, no_value, value_text(field->required ? "" : "YES"),
                         value_text("BTREE"), value_text(""),
                         value_text(key->comment ? key->comment : ""), value_text("YES"), no_value);
        }
    }
    return sent;
}
