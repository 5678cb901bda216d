/* CREATE DATABASE, DROP DATABASE and DROP TABLE in an external catalog. */
#include "catalog/sync/sync.h"
#include "command/iceberg/iceberg.h"
#include "command/lake/lake.h"
#include "command/lake/target.h"
#include "metastore/hive_type.h"

#include <string.h>

bool command_lake_create_database(Command *command, Error *error) {
    const DatabaseStatement *statement = command->statement->database;
    LakeTarget target = {0};
    if (!lake_begin_change(command, statement->name, &target, error) ||
        !lake_check_name("database", target.name.database, ERROR_BAD_DATABASE_NAME, error) ||
        !sync_check_user_parameters(&statement->properties, error)) {
        return false;
    }
    if (statement->collation && !text_ends_with(statement->collation, "_bin")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support the collation %s in an external catalog",
                    statement->collation);
    }
    MetaDatabase database = {
        .name = hive_name_fold(command->arena, target.name.database),
        .comment = statement->comment,
        .parameters = statement->properties,
    };
    if (statement->location) {
        database.location = lake_check_location(&target, statement->location, error);
        if (!database.location) {
            return false;
        }
    }
    if (metastore_create_database(&target.call, &database, error)) {
        command->outcome.affected_rows = 1;
        return true;
    }
    if (error->code != ERROR_DATABASE_EXISTS || !statement->if_not_exists) {
        return false;
    }
    session_warn(command->session, WARNING_NOTE, error->code, "%s", error->message);
    return true;
}

static bool check_droppable(LakeTarget *target, const MetaTable *table, Error *error) {
    Command *command = target->command;
    return sync_protect_placeholder(command->session, command->arena, table, "drop", error) &&
           lake_check_deletable(target, table, error);
}

static bool drop_table(LakeTarget *target, const MetaTable *table, Error *error) {
    if (iceberg_is_table(table)) {
        return command_iceberg_drop_table(target, table, error);
    }
    return metastore_drop_table(&target->call, table->database, table->name, hive_owns_files(table),
                                error);
}

bool command_lake_drop_table(Command *command, const char *catalog, const char *database,
                             const char *table, Error *error) {
    LakeTarget target = {0};
    MetaTable *definition = NULL;
    if (!lake_begin_change(command, (TableName){catalog, database, table}, &target, error) ||
        !metastore_find_table(&target.call, target.name.database, table, &definition, error)) {
        return false;
    }
    if (definition && strcmp(definition->kind, META_VIEW) == 0) {
        return fail(error, ERROR_WRONG_OBJECT, "'%s.%s.%s' is a Hive view, not a table",
                    target.name.catalog, target.name.database, table);
    }
    if (definition) {
        if (!check_droppable(&target, definition, error) || !lake_lock(&target, error)) {
            return false;
        }
        bool dropped = drop_table(&target, definition, error);
        lake_unlock(&target);
        if (dropped || error->code != ERROR_NO_SUCH_TABLE) {
            return dropped;
        }
    }
    return fail(error, ERROR_UNKNOWN_TABLE, "Unknown table '%s.%s.%s'", target.name.catalog,
                target.name.database, table);
}

static bool drop_all_tables(LakeTarget *target, Error *error) {
    TextList names = {0};
    MetaTables tables = {0};
    if (!metastore_list_tables(&target->call, target->name.database, &names, error) ||
        !metastore_get_tables(&target->call, target->name.database, &names, &tables, error)) {
        return false;
    }
    for (size_t i = 0; i < tables.count; i++) {
        if (!check_droppable(target, &tables.items[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < tables.count; i++) {
        if (!drop_table(target, &tables.items[i], error)) {
            return false;
        }
        target->command->outcome.affected_rows++;
    }
    return true;
}

/* A metastore deletes a database's folder whole, with what external tables have left in it. */
static bool has_empty_folder(LakeTarget *target, const MetaDatabase *database) {
    StorageEntries entries = {0};
    Error ignored = {0};
    return database->location &&
           storage_list(target->access, target->command->arena, database->location, &entries, NULL,
                        &ignored) &&
           entries.count == 0;
}

bool command_lake_drop_database(Command *command, Error *error) {
    const DatabaseStatement *statement = command->statement->database;
    Session *session = command->session;
    LakeTarget target = {0};
    MetaDatabase *database = NULL;
    if (!lake_begin_change(command, statement->name, &target, error) ||
        !metastore_find_database(&target.call, target.name.database, &database, error)) {
        return false;
    }
    if (!database) {
        error_set(error, ERROR_DROP_MISSING_DATABASE,
                  "Can't drop database '%s.%s'; database doesn't exist", target.name.catalog,
                  target.name.database);
        if (statement->if_exists) {
            session_warn(session, WARNING_NOTE, error->code, "%s", error->message);
        }
        return statement->if_exists;
    }
    if (name_equals(database->name, "default")) {
        return fail(error, ERROR_WRONG_USAGE, "The database '%s.default' cannot be dropped",
                    target.name.catalog);
    }
    if ((statement->cascade && !drop_all_tables(&target, error)) ||
        !metastore_drop_database(&target.call, database->name, has_empty_folder(&target, database),
                                 error)) {
        return false;
    }
    if (session->database && name_equals(session->catalog, target.name.catalog) &&
        name_equals(session->database, database->name)) {
        session_use(session, arena_text(command->arena, session->catalog), NULL);
    }
    return true;
}
