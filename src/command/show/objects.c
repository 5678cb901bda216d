/* SHOW DATABASES, TABLES, COLUMNS and INDEX, for local and lake objects. */
#include "catalog/information/describe.h"
#include "catalog/information/information.h"
#include "command/show/parts.h"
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

static bool in_information_schema(const Command *command) {
    const char *database = command->statement->show->name.database;
    return information_is_schema(database ? database : command->session->database);
}

static bool list_tables(const Command *command, ObjectName *database, LocalNames *names,
                        Error *error) {
    const ShowStatement *show = command->statement->show;
    *database = object_name(show->name);
    if (!in_information_schema(command)) {
        return resolve_qualify(command->session, database, error) &&
               resolve_list_tables(command->session, command->arena, show->name.catalog,
                                   show->name.database, show->full, names, error);
    }
    database->database = "information_schema";
    TextList views = information_view_names(command->arena);
    for (size_t i = 0; i < views.count; i++) {
        vector_push(command->arena, names, (LocalName){.name = views.items[i], .view = true});
    }
    return true;
}

bool show_tables(Command *command, Error *error) {
    bool full = command->statement->show->full;
    ObjectName database = {0};
    LocalNames names = {0};
    if (!list_tables(command, &database, &names, error)) {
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

static const LocalTable *describe_information(const Command *command, const char *name,
                                              Error *error) {
    const InformationView *view = information_find_view(name, error);
    if (!view) {
        return NULL;
    }
    ResultColumns columns = information_columns(command->arena, view);
    Fields fields = {0};
    for (size_t i = 0; i < columns.count; i++) {
        vector_push(command->arena, &fields,
                    (Field){.name = columns.items[i].name, .type = columns.items[i].type});
    }
    return describe_lake_columns(command->arena, &fields);
}

static const LocalTable *find_shown(const Command *command, const char **privileges, Error *error) {
    TableName name = command->statement->show->name;
    Resolved resolved = {0};
    *privileges = "select";
    if (in_information_schema(command)) {
        return describe_information(command, name.table, error);
    }
    if (!resolve_definition(command->session, command->arena, object_name(name), &resolved,
                            error)) {
        return NULL;
    }
    *privileges = describe_privileges(command->session, command->arena, resolved.name);
    return resolved.local ? resolved.local
                          : describe_lake_columns(command->arena, &resolved.lake->columns);
}

static bool send_column(const Command *command, const LocalTable *table, const LocalColumn *column,
                        const char *privileges, Error *error) {
    const Field *field = &column->field;
    Value name = value_text(field->name);
    Value type = value_text(type_name(command->arena, field->type));
    Value nullable = value_text(field->required ? "NO" : "YES");
    Value key = value_text(describe_key(table, column));
    Value initial = value_text(describe_default(command->session, command->arena, column));
    Value extra = value_text(describe_extra(command->arena, column));
    if (!command->statement->show->full) {
        return SHOW_ROW(command, error, name, type, nullable, key, initial, extra);
    }
    return SHOW_ROW(command, error, name, type, value_text(describe_collation(field->type)),
                    nullable, key, initial, extra, value_text(privileges),
                    value_text(field->comment ? field->comment : ""));
}

bool show_columns(Command *command, Error *error) {
    static const char *const brief[] = {"Field", "Type", "Null", "Key", "Default", "Extra"};
    static const char *const all[] = {"Field",   "Type",  "Collation",  "Null",   "Key",
                                      "Default", "Extra", "Privileges", "Comment"};
    bool full = command->statement->show->full;
    const char *privileges = NULL;
    const LocalTable *table = find_shown(command, &privileges, error);
    bool sent = table && rows_begin_text(command->sink, command->arena, full ? all : brief,
                                         full ? COUNT_OF(all) : COUNT_OF(brief), error);
    for (size_t i = 0; sent && i < table->columns.count; i++) {
        sent = send_column(command, table, &table->columns.items[i], privileges, error);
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
    const char *privileges = NULL;
    const LocalTable *table = find_shown(command, &privileges, error);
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
