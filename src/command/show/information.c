/* The kinds of SHOW that are a view of information_schema under other headings. */
#include "catalog/information/information.h"
#include "command/show/parts.h"

#define ROUTINE_HEADINGS                                                                           \
    "Db=ROUTINE_SCHEMA,Name=ROUTINE_NAME,Type=ROUTINE_TYPE,Definer,Modified=LAST_ALTERED,Created," \
    "Security_type,Comment=ROUTINE_COMMENT,character_set_client,collation_connection,Database "    \
    "Collation=DATABASE_COLLATION"

/* A heading, and after `=` the view's column if that has another name. */
static const struct {
    const char *view;
    const char *headings;
    bool of_database;
} forms[] = {
    [SHOW_TABLE_STATUS] =
        {"TABLES",
         "Name=TABLE_NAME,Engine,Version,Row_format,Rows=TABLE_ROWS,Avg_row_length,Data_length,Max_"
         "data_length,Index_length,Data_free,Auto_increment,Create_time,Update_time,Check_time,"
         "Collation=TABLE_COLLATION,Checksum,Create_options,Comment=TABLE_COMMENT",
         true},
    [SHOW_ENGINES] = {"ENGINES", "Engine,Support,Comment,Transactions,XA,Savepoints", false},
    [SHOW_CHARACTER_SETS] =
        {"CHARACTER_SETS",
         "Charset=CHARACTER_SET_NAME,Description,Default collation=DEFAULT_COLLATE_NAME,Maxlen",
         false},
    [SHOW_COLLATIONS] = {"COLLATIONS",
                         "Collation=COLLATION_NAME,Charset=CHARACTER_SET_NAME,Id,Default=IS_"
                         "DEFAULT,Compiled=IS_COMPILED,Sortlen,Pad_attribute",
                         false},
    [SHOW_TRIGGERS] =
        {"TRIGGERS",
         "Trigger=TRIGGER_NAME,Event=EVENT_MANIPULATION,Table=EVENT_OBJECT_TABLE,Statement=ACTION_"
         "STATEMENT,Timing=ACTION_TIMING,Created,sql_mode,Definer,character_set_client,collation_"
         "connection,Database Collation=DATABASE_COLLATION",
         true},
    [SHOW_EVENTS] =
        {"EVENTS",
         "Db=EVENT_SCHEMA,Name=EVENT_NAME,Definer,Time zone=TIME_ZONE,Type=EVENT_TYPE,Execute "
         "at=EXECUTE_AT,Interval value=INTERVAL_VALUE,Interval "
         "field=INTERVAL_FIELD,Starts,Ends,Status,Originator,character_set_client,collation_"
         "connection,Database Collation=DATABASE_COLLATION",
         true},
    [SHOW_FUNCTION_STATUS] = {"ROUTINES", ROUTINE_HEADINGS, false},
    [SHOW_PROCEDURE_STATUS] = {"ROUTINES", ROUTINE_HEADINGS, false},
    [SHOW_PLUGINS] = {"PLUGINS",
                      "Name=PLUGIN_NAME,Status=PLUGIN_STATUS,Type=PLUGIN_TYPE,Library=PLUGIN_"
                      "LIBRARY,License=PLUGIN_LICENSE",
                      false},
};

typedef struct Choice {
    const char *database; /* or NULL */
    bool takes_none;      /* no routine is a procedure */
    const char *like;     /* or NULL */
} Choice;

static bool wants(void *context, InformationName kind, const char *name) {
    const Choice *choice = context;
    if (choice->takes_none || !choice->database) {
        return !choice->takes_none;
    }
    return kind == INFORMATION_DATABASE ? name_equals(name, choice->database)
                                        : !choice->like || name_like(name, choice->like);
}

/* The name in `Db = 'name'`, which spares listing the functions of other databases; or NULL. */
static const char *database_in(Arena *arena, const Node *where) {
    if (where && where->kind == NODE_AND) {
        return database_in(arena, where->binary.left);
    }
    const Binary *sides = where && where->kind == NODE_EQUALS ? &where->binary : NULL;
    bool names_one = sides && sides->left->kind == NODE_COLUMN &&
                     name_equals(sides->left->column.parts.items[0], "Db") &&
                     sides->right->kind == NODE_LITERAL &&
                     sides->right->literal.value.kind == VALUE_TEXT;
    return names_one ? arena_slice_text(arena, sides->right->literal.value.bytes) : NULL;
}

static bool send_rows(const Command *command, const char *headings, const RowCollector *rows,
                      Error *error) {
    Arena *arena = command->arena;
    ResultColumns *columns = arena_new(arena, ResultColumns);
    VECTOR(size_t) places = {0};
    Slice rest = slice_of(headings);
    for (Slice entry; slice_split(&rest, ',', &entry);) {
        Slice heading = {0};
        slice_split(&entry, '=', &heading);
        for (size_t i = 0; i < rows->columns.count; i++) {
            if (slice_is_word(entry.length > 0 ? entry : heading, rows->columns.items[i].name)) {
                vector_push(arena, &places, i);
                vector_push(arena, columns,
                            (ResultColumn){.name = arena_slice_text(arena, heading),
                                           .type = rows->columns.items[i].type});
            }
        }
    }
    Value *row = arena_array(arena, Value, places.count);
    bool sent = command->sink->begin(command->sink, columns, error);
    for (size_t i = 0; sent && i < rows->rows.count; i++) {
        for (size_t j = 0; j < places.count; j++) {
            row[j] = rows->rows.items[i][places.items[j]];
        }
        sent = command->sink->row(command->sink, row, error);
    }
    return sent;
}

bool show_information(Command *command, Error *error) {
    const ShowStatement *show = command->statement->show;
    ObjectName name = object_name(show->name);
    if (forms[show->kind].of_database &&
        (!resolve_qualify(command->session, &name, error) ||
         !resolve_database(command->session, command->arena, &name, error))) {
        return false;
    }
    Choice choice = {.database =
                         name.database ? name.database : database_in(command->arena, show->where),
                     .takes_none = show->kind == SHOW_PROCEDURE_STATUS,
                     .like = show->hive_pattern ? NULL : show->like};
    InformationRequest request = {.session = command->session,
                                  .arena = command->arena,
                                  .catalog = show->name.catalog,
                                  .wants = wants,
                                  .context = &choice};
    const RowCollector *rows =
        information_rows(&request, information_find_view(forms[show->kind].view, error), error);
    return rows && send_rows(command, forms[show->kind].headings, rows, error);
}
