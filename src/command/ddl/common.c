#include "command/ddl/common.h"

#include "base/random.h"
#include "catalog/sync/sync.h"

enum {
    LONGEST_NAME = 64
};

bool ddl_check_name(const char *name, const char *kind, ErrorCode code, Error *error) {
    if (utf8_character_count(slice_of(name)) > LONGEST_NAME) {
        return fail(error, ERROR_NAME_TOO_LONG,
                    "Identifier name '%s' is too long: a %s name has at most %d characters", name,
                    kind, LONGEST_NAME);
    }
    if (!*name || text_ends_with(name, " ")) {
        return fail(error, code, "Incorrect %s name '%s': it is empty or ends in a space", kind,
                    name);
    }
    return true;
}

bool ddl_qualify(const Command *command, TableName given, const char *statement, ObjectName *name,
                 Error *error) {
    *name = object_name(given);
    if (!resolve_qualify(command->session, name, error)) {
        return false;
    }
    if (catalog_is_internal(name->catalog)) {
        return true;
    }
    return registry_find(command->session->instance->registry, command->arena, name->catalog,
                         error) &&
           fail(error, ERROR_NOT_SUPPORTED, "%s is not supported in the external catalog '%s'",
                statement, name->catalog);
}

bool ddl_lock(const Command *command, const ObjectName *names, size_t count, Error *error) {
    LockName *locks = arena_array(command->arena, LockName, count);
    for (size_t i = 0; i < count; i++) {
        locks[i] = (LockName){names[i].database, names[i].table};
    }
    return session_lock(command->session, LOCK_DEFINE, locks, count, error);
}

LocalTable *ddl_find(const Command *command, ObjectName name) {
    return local_find_table(command->session->instance->local, command->arena, name.database,
                            name.table);
}

LocalTable *ddl_open_table(const Command *command, ObjectName name, Error *error) {
    LocalTable *table = resolve_temporary(command->session, command->arena, name);
    if (table || !ddl_lock(command, &name, 1, error)) {
        return table;
    }
    table = ddl_find(command, name);
    if (!table) {
        resolve_fail_missing(command->session, command->arena, name, error);
    } else if (table->view) {
        error_set(error, ERROR_WRONG_OBJECT, "'%s.%s' is not BASE TABLE", table->database,
                  table->name);
        return NULL;
    } else if (table->external) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Tarn does not support ALTER or TRUNCATE on the external table '%s.%s'; drop it "
                  "and create it again, which leaves its rows",
                  table->database, table->name);
        return NULL;
    }
    return table;
}

const LocalDatabase *ddl_database_for(const Command *command, ObjectName name, Error *error) {
    Instance *instance = command->session->instance;
    if (!ddl_check_name(name.table, "table", ERROR_BAD_TABLE_NAME, error)) {
        return NULL;
    }
    const LocalDatabase *database =
        local_find_database(instance->local, command->arena, name.database);
    if (!database) {
        error_set(error, ERROR_UNKNOWN_DATABASE, "Unknown database '%s'%s", name.database,
                  sync_target(instance->sync, command->arena)
                      ? " in `internal`. If the sync target has it, CREATE DATABASE adopts it"
                      : "");
    }
    return database;
}

LocalTable *ddl_new_table(const Command *command, const LocalDatabase *database, const char *name) {
    LocalTable *table = arena_new(command->arena, LocalTable);
    *table = (LocalTable){.id = random_id(),
                          .database = database->name,
                          .name = name,
                          .schema_version = 1,
                          .created = command->session->statement_time,
                          .collation = database->collation,
                          .auto_increment_start = 1};
    return table;
}

bool ddl_apply(const Command *command, const LocalChange *change, Error *error) {
    const LocalTable *table = change->before ? change->before : change->after;
    if (table && (table->view || table->external || table->temporary ||
                  change->kind == LOCAL_TRUNCATE_TABLE)) {
        return local_apply(command->session, command->arena, change, 1, NULL, error);
    }
    return sync_apply(command->session, command->arena, change, error);
}

bool ddl_excuse(const Command *command, bool allowed, ErrorCode code, const Error *error) {
    if (!allowed || error->code != code) {
        return false;
    }
    session_warn(command->session, WARNING_NOTE, code, "%s", error->message);
    return true;
}
