/* A view in an external catalog is stored as Hive stores one, so that Hive and Spark read it. */
#include "command/view.h"

#include "base/calendar.h"
#include "command/ddl/common.h"
#include "command/ddl/ddl.h"
#include "command/lake/target.h"
#include "metastore/hive_type.h"
#include "plan/bind.h"
#include "table/view.h"

static bool is_local(const Command *command, TableName name) {
    return catalog_is_internal(name.catalog ? name.catalog : command->session->catalog);
}

/* `*view` is NULL if nothing has the name. */
static bool find_view(Command *command, TableName name, LakeTarget *target, MetaTable **view,
                      Error *error) {
    if (!lake_begin_change(command, name, target, error) ||
        !metastore_find_table(&target->call, target->name.database, name.table, view, error)) {
        return false;
    }
    return !*view || definition_is_view(*view) ||
           fail(error, ERROR_WRONG_OBJECT, "'%s.%s' is not VIEW", (*view)->database, (*view)->name);
}

static bool describe_columns(const Command *command, const Query *query, MetaTable *view,
                             Error *error) {
    const TextList *comments = &command->statement->create_view->column_comments;
    Fields fields = {0};
    for (size_t i = 0; i < query->columns.count; i++) {
        const ResultColumn *column = &query->columns.items[i];
        if (!lake_check_name("column", column->name, ERROR_BAD_COLUMN_NAME, error)) {
            return false;
        }
        vector_push(command->arena, &fields,
                    (Field){.name = column->name,
                            .type = column->type,
                            .comment = i < comments->count ? comments->items[i] : NULL});
    }
    view->storage.columns = hive_columns_from_fields(command->arena, &fields);
    return true;
}

static bool describe_view(Command *command, ObjectName name, MetaTable *view, Error *error) {
    const CreateViewStatement *statement = command->statement->create_view;
    Arena *arena = command->arena;
    *view =
        (MetaTable){.database = hive_name_fold(arena, name.database),
                    .name = hive_name_fold(arena, name.table),
                    .kind = META_VIEW,
                    .owner = command->session->account.user,
                    .create_time = (int32_t)(command->session->statement_time / MICROS_PER_SECOND),
                    .parameters = properties_copy(arena, &statement->properties)};
    if (statement->comment) {
        properties_set(arena, &view->parameters, "comment", statement->comment);
    }
    /* Spark then gives NULL for a failed cast, as Hive does, and casts to the stored types. */
    properties_set(arena, &view->parameters, "view.sqlConfig.spark.sql.ansi.enabled", "false");
    properties_set(arena, &view->parameters, "view.schemaMode", "COMPENSATION");
    const Query *query =
        bind_view_to_store(binder_create(command->session, arena, (Values){0}), name,
                           statement->query_text, &statement->columns, &view->view_text, error);
    return query && describe_columns(command, query, view, error);
}

static bool create_view(Command *command, Error *error) {
    const CreateViewStatement *statement = command->statement->create_view;
    bool replaces = statement->or_replace || statement->must_exist;
    LakeTarget target = {0};
    MetaTable *before = NULL;
    MetaTable view = {0};
    bool found = find_view(command, statement->name, &target, &before, error);
    if (before && !replaces) {
        return fail(error, ERROR_TABLE_EXISTS, "Table '%s' already exists", before->name);
    }
    if (!found || !lake_check_name("table", target.name.table, ERROR_BAD_TABLE_NAME, error)) {
        return false;
    }
    if (!command->session->settings.hive) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Other engines read a view in catalog '%s' as HiveQL. To create one, first run "
                    "SET sql_dialect = 'hive'",
                    target.name.catalog);
    }
    if (!before && statement->must_exist) {
        return fail(error, ERROR_NO_SUCH_TABLE, "Table '%s.%s' doesn't exist", target.name.database,
                    target.name.table);
    }
    return describe_view(command, target.name, &view, error) &&
           (before ? metastore_alter_table : metastore_create_table)(&target.call, &view, error);
}

bool command_create_any_view(Command *command, Error *error) {
    const CreateViewStatement *statement = command->statement->create_view;
    if (!is_local(command, statement->name)) {
        return create_view(command, error) ||
               ddl_excuse(command, statement->if_not_exists, ERROR_TABLE_EXISTS, error);
    }
    if (statement->comment || statement->column_comments.count > 0 ||
        statement->properties.count > 0) {
        return fail(error, ERROR_NOT_SUPPORTED, "A local view takes no COMMENT or TBLPROPERTIES");
    }
    return command_create_view(command, error);
}

static bool drop_view(Command *command, TableName name, Error *error) {
    LakeTarget target = {0};
    MetaTable *view = NULL;
    if (!find_view(command, name, &target, &view, error)) {
        return false;
    }
    return view ? metastore_drop_table(&target.call, view->database, view->name, false, error)
                : fail(error, ERROR_UNKNOWN_TABLE, "Unknown table '%s.%s'", target.name.database,
                       name.table);
}

bool command_drop_any_views(Command *command, Error *error) {
    const TablesStatement *statement = command->statement->tables;
    bool external = true;
    for (size_t i = 0; i < statement->names.count; i++) {
        external &= !is_local(command, statement->names.items[i]);
    }
    for (size_t i = 0; external && i < statement->names.count; i++) {
        if (!drop_view(command, statement->names.items[i], error) &&
            !ddl_excuse(command, statement->if_exists, ERROR_UNKNOWN_TABLE, error)) {
            return false;
        }
    }
    return external || command_drop_tables(command, error);
}
