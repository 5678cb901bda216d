/* CREATE and DROP DATABASE. */
#include "base/random.h"
#include "catalog/character_sets.h"
#include "catalog/sync/sync.h"
#include "command/ddl/common.h"
#include "command/lake/lake.h"

static bool lock_database(const Command *command, ObjectName *name, Error *error) {
    *name = object_name(command->statement->database->name);
    return resolve_qualify(command->session, name, error) && ddl_lock(command, name, 1, error);
}

static bool create_database(Command *command, Error *error) {
    const DatabaseStatement *statement = command->statement->database;
    if (statement->comment || statement->location || statement->properties.count > 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "COMMENT, LOCATION and DBPROPERTIES are for databases of external catalogs");
    }
    ObjectName name = {0};
    LocalDatabase database = {.id = random_id(), .name = statement->name.database};
    if (!ddl_check_name(database.name, "database", ERROR_BAD_DATABASE_NAME, error) ||
        (statement->collation &&
         !collation_find(statement->collation, &database.collation, error)) ||
        !lock_database(command, &name, error)) {
        return false;
    }
    if (local_find_database(command->session->instance->local, command->arena, database.name)) {
        return fail(error, ERROR_DATABASE_EXISTS, "Can't create database '%s'; database exists",
                    database.name);
    }
    command->outcome.affected_rows = 1;
    return ddl_apply(command, &(LocalChange){.kind = LOCAL_CREATE_DATABASE, .database = &database},
                     error);
}

bool command_create_database(Command *command, Error *error) {
    const DatabaseStatement *statement = command->statement->database;
    if (is_external(command->session, statement->name)) {
        return command_lake_create_database(command, error);
    }
    return create_database(command, error) ||
           ddl_excuse(command, statement->if_not_exists, ERROR_DATABASE_EXISTS, error);
}

static bool drop_database(Command *command, Error *error) {
    Session *session = command->session;
    ObjectName name = {0};
    if (!lock_database(command, &name, error)) {
        return false;
    }
    LocalCatalog *catalog = session->instance->local;
    const LocalDatabase *database = local_find_database(catalog, command->arena, name.database);
    if (!database) {
        bool removed = false;
        return sync_drop_missing(session, command->arena, name.database, NULL, &removed, error) &&
               (removed || fail(error, ERROR_DROP_MISSING_DATABASE,
                                "Can't drop database '%s'; database doesn't exist", name.database));
    }
    size_t table_count = local_list_tables(catalog, command->arena, name.database).count;
    if (command->statement->database->restricted && table_count > 0) {
        return fail(error, ERROR_DATABASE_NOT_EMPTY,
                    "Database '%s' is not empty. Drop its tables, or leave out RESTRICT",
                    name.database);
    }
    command->outcome.affected_rows = table_count;
    return ddl_apply(command, &(LocalChange){.kind = LOCAL_DROP_DATABASE, .database = database},
                     error);
}

bool command_drop_database(Command *command, Error *error) {
    Session *session = command->session;
    const DatabaseStatement *statement = command->statement->database;
    bool dropped =
        is_external(session, statement->name)
            ? command_lake_drop_database(command, error)
            : drop_database(command, error) ||
                  ddl_excuse(command, statement->if_exists, ERROR_DROP_MISSING_DATABASE, error);
    if (dropped && session->database && name_equals(session->database, statement->name.database) &&
        (!statement->name.catalog || name_equals(session->catalog, statement->name.catalog))) {
        session_use(session, session->catalog, NULL);
    }
    return dropped;
}
