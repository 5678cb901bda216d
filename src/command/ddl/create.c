/* CREATE TABLE, with LIKE and AS SELECT, and CREATE VIEW. */
#include "catalog/sync/sync.h"
#include "command/ddl/definition.h"
#include "command/lake/lake.h"
#include "engine/engine.h"
#include "table/table.h"

static bool fail_exists(const char *name, Error *error) {
    return fail(error, ERROR_TABLE_EXISTS, "Table '%s' already exists", name);
}

static bool copy_definition(const Command *command, TableName like, LocalTable *table,
                            Error *error) {
    Resolved model = {0};
    if (!resolve_definition(command->session, command->arena, object_name(like), &model, error)) {
        return false;
    }
    if (model.lake) {
        for (size_t i = 0; i < model.lake->columns.count; i++) {
            const Field *field = &model.lake->columns.items[i];
            LocalColumn column = definition_column_of_result(
                &(ResultColumn){.name = field->name, .type = field->type});
            column.field.comment = field->comment;
            definition_append(command->arena, table, column);
        }
        return true;
    }
    if (model.local->view) {
        return fail(error, ERROR_WRONG_OBJECT, "'%s.%s' is not BASE TABLE", model.local->database,
                    model.local->name);
    }
    const LocalTable *copy = local_table_copy(command->arena, model.local);
    table->columns = copy->columns;
    table->keys = copy->keys;
    table->comment = copy->comment;
    table->collation = copy->collation;
    table->last_column_id = copy->last_column_id;
    return true;
}

static const ColumnDefinition *find_definition(const CreateTableStatement *statement,
                                               const char *name) {
    for (size_t i = 0; i < statement->columns.count; i++) {
        if (name_equals(statement->columns.items[i].name, name)) {
            return &statement->columns.items[i];
        }
    }
    return NULL;
}

static const ResultColumn *find_result(const Query *query, const char *name) {
    for (size_t i = 0; query && i < query->columns.count; i++) {
        if (name_equals(query->columns.items[i].name, name)) {
            return &query->columns.items[i];
        }
    }
    return NULL;
}

static bool append_defined(const Command *command, LocalTable *table, const ColumnDefinition *given,
                           Error *error) {
    LocalColumn column = {0};
    if (!definition_column(command, table, given, &column, error)) {
        return false;
    }
    definition_append(command->arena, table, column);
    return true;
}

/* As in MySQL: the columns that only the statement defines, then the query's. */
static bool add_columns(const Command *command, const Query *query, LocalTable *table,
                        Error *error) {
    const CreateTableStatement *statement = command->statement->create_table;
    for (size_t i = 0; i < statement->columns.count; i++) {
        const ColumnDefinition *given = &statement->columns.items[i];
        if (!find_result(query, given->name) && !append_defined(command, table, given, error)) {
            return false;
        }
    }
    for (size_t i = 0; query && i < query->columns.count; i++) {
        const ResultColumn *result = &query->columns.items[i];
        const ColumnDefinition *given = find_definition(statement, result->name);
        if (!given) {
            definition_append(command->arena, table, definition_column_of_result(result));
        } else if (!append_defined(command, table, given, error)) {
            return false;
        }
    }
    return true;
}

static bool add_keys(const Command *command, LocalTable *table, Error *error) {
    const CreateTableStatement *statement = command->statement->create_table;
    for (size_t i = 0; i < statement->keys.count; i++) {
        const KeyDefinition *key = &statement->keys.items[i];
        for (size_t j = 0; key->kind == KEY_PRIMARY && j < key->columns.count; j++) {
            const ColumnDefinition *column = find_definition(statement, key->columns.items[j]);
            if (column && column->nullable) {
                return fail(error, ERROR_NULL_IN_PRIMARY_KEY,
                            "All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a "
                            "key, use UNIQUE instead");
            }
        }
        if (!definition_add_key(command->arena, table, key, error)) {
            return false;
        }
    }
    return true;
}

static bool source_of(const Command *command, Binder *binder, const Query *query,
                      const LocalColumn *column, const char **sql, Error *error) {
    const Field *field = &column->field;
    const ResultColumn *result = find_result(query, field->name);
    if (result) {
        *sql = arena_printf(command->arena, "o%td", result - query->columns.items);
        if (!type_equals(result->type, field->type)) {
            *sql = engine_conversion_sql(binder, *sql, result->type, field, error);
        }
        return *sql != NULL;
    }
    if (!definition_default_sql(command, column, sql, error)) {
        return false;
    }
    if (!*sql && field->required) {
        error_set(error, ERROR_NO_DEFAULT, "Field '%s' doesn't have a default value", field->name);
        *sql = definition_failing_sql(command->arena, field->type, error);
    }
    return true;
}

static bool create_from_query(Command *command, Binder *binder, Query *query,
                              const LocalTable *table, Error *error) {
    const char **sources = arena_array(command->arena, const char *, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        if (!source_of(command, binder, query, &table->columns.items[i], &sources[i], error)) {
            return false;
        }
    }
    LocalChange change = {.kind = LOCAL_CREATE_TABLE,
                          .after = table,
                          .sources = sources,
                          .query = engine_sql(binder, query, error),
                          .copied_rows = &command->outcome.affected_rows};
    return change.query && ddl_apply(command, &change, error);
}

static LocalTable *start_table(const Command *command, Error *error) {
    const CreateTableStatement *statement = command->statement->create_table;
    ObjectName name = {0};
    if (!ddl_qualify(command, statement->name, "CREATE TABLE", &name, error) ||
        (!statement->temporary && !ddl_lock(command, &name, 1, error))) {
        return NULL;
    }
    const LocalDatabase *database = ddl_database_for(command, name, error);
    if (!database) {
        return NULL;
    }
    if (statement->temporary ? resolve_temporary(command->session, command->arena, name)
                             : ddl_find(command, name)) {
        fail_exists(name.table, error);
        return NULL;
    }
    LocalTable *table = ddl_new_table(command, database, name.table);
    table->temporary = statement->temporary;
    return table;
}

static bool create_table(Command *command, Error *error) {
    const CreateTableStatement *statement = command->statement->create_table;
    if (statement->lake.first_clause || statement->lake.external) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s is for lake tables. Name an external catalog, or run SET CATALOG first",
                    statement->lake.first_clause ? statement->lake.first_clause : "EXTERNAL");
    }
    if (statement->query && !statement->temporary &&
        !sync_allow_create_as_select(command->session->instance->sync, error)) {
        return false;
    }
    LocalTable *table = start_table(command, error);
    if (!table ||
        (statement->like.table && !copy_definition(command, statement->like, table, error))) {
        return false;
    }
    Binder *binder = binder_create(command->session, command->arena, command->parameters);
    Query *query = statement->query ? bind_query(binder, statement->query, error) : NULL;
    if ((statement->query && !query) ||
        !definition_options(command, table, &statement->options, error) ||
        !add_columns(command, query, table, error) || !add_keys(command, table, error) ||
        !definition_finish(command->arena, table, error)) {
        return false;
    }
    return query ? create_from_query(command, binder, query, table, error)
                 : ddl_apply(command, &(LocalChange){.kind = LOCAL_CREATE_TABLE, .after = table},
                             error);
}

bool command_create_table(Command *command, Error *error) {
    const CreateTableStatement *statement = command->statement->create_table;
    if (is_external(command->session, statement->name)) {
        return command_lake_create_table(command, error);
    }
    return create_table(command, error) ||
           ddl_excuse(command, statement->if_not_exists, ERROR_TABLE_EXISTS, error);
}

static bool describe_view(const Command *command, LocalTable *table, Error *error) {
    const CreateViewStatement *statement = command->statement->create_view;
    Session *session = command->session;
    Arena *arena = command->arena;
    const Query *query =
        bind_query(binder_create(session, arena, (Values){0}), statement->query, error);
    Value sql_mode = {0};
    if (!query || !variables_get(session, arena, VARIABLE_SESSION, "sql_mode", &sql_mode, error)) {
        return false;
    }
    /* Binding has locked every name that the query reads, through other views too. */
    if (locks_holds(session->instance->locks, session, LOCK_READ,
                    (LockName){table->database, table->name})) {
        return fail(error, ERROR_VIEW_RECURSION, "The view '%s.%s' would read itself",
                    table->database, table->name);
    }
    if (statement->columns.count > 0 && statement->columns.count != query->columns.count) {
        return fail(error, ERROR_COLUMN_LIST_COUNT,
                    "In definition of view, SELECT list and column names list have different "
                    "column counts");
    }
    LocalView *view = arena_new(arena, LocalView);
    *view = (LocalView){.text = statement->query_text,
                        .dialect = session->settings.hive ? "hive" : "mysql",
                        .sql_mode = arena_slice_text(arena, sql_mode.bytes),
                        .catalog = session->catalog,
                        .database = session->database};
    table->view = view;
    for (size_t i = 0; i < query->columns.count; i++) {
        LocalColumn column = definition_column_of_result(&query->columns.items[i]);
        vector_push(arena, &view->query_columns, column.field.name);
        if (statement->columns.count > 0) {
            column.field.name = statement->columns.items[i];
        } else if (!ddl_check_name(column.field.name, "column", ERROR_BAD_COLUMN_NAME, error)) {
            column.field.name = arena_printf(arena, "Name_exp_%zu", i + 1);
        }
        definition_append(arena, table, column);
    }
    return definition_finish(arena, table, error);
}

static bool create_view(Command *command, Error *error) {
    const CreateViewStatement *statement = command->statement->create_view;
    ObjectName name = {0};
    if (!ddl_qualify(command, statement->name, "CREATE VIEW", &name, error) ||
        !ddl_lock(command, &name, 1, error)) {
        return false;
    }
    const LocalDatabase *database = ddl_database_for(command, name, error);
    if (!database) {
        return false;
    }
    const LocalTable *before = ddl_find(command, name);
    if (before && !statement->or_replace && !statement->must_exist) {
        return fail_exists(name.table, error);
    }
    if (before && !before->view) {
        return fail(error, ERROR_WRONG_OBJECT, "'%s.%s' is not VIEW", name.database, name.table);
    }
    if (!before && statement->must_exist) {
        return fail(error, ERROR_NO_SUCH_TABLE, "Table '%s.%s' doesn't exist", name.database,
                    name.table);
    }
    LocalTable *view = ddl_new_table(command, database, name.table);
    LocalChange change = {
        .kind = before ? LOCAL_ALTER_TABLE : LOCAL_CREATE_TABLE, .before = before, .after = view};
    return describe_view(command, view, error) && ddl_apply(command, &change, error);
}

bool command_create_view(Command *command, Error *error) {
    return create_view(command, error) ||
           ddl_excuse(command, command->statement->create_view->if_not_exists, ERROR_TABLE_EXISTS,
                      error);
}
