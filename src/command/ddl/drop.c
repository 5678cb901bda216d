/* DROP TABLE, DROP VIEW and TRUNCATE. */
#include "catalog/sync/sync.h"
#include "command/ddl/common.h"
#include "command/lake/lake.h"

static bool fail_unknown(ObjectName name, Error *error) {
    return fail(error, ERROR_UNKNOWN_TABLE, "Unknown table '%s.%s'", name.database, name.table);
}

static const LocalTable *find_dropped(const Command *command, ObjectName name) {
    bool drops_view = command->statement->kind == NODE_DROP_VIEW;
    const LocalTable *temporary =
        drops_view ? NULL : resolve_temporary(command->session, command->arena, name);
    return temporary || command->statement->tables->temporary ? temporary : ddl_find(command, name);
}

static bool check_kind(const Command *command, const LocalTable *table, Error *error) {
    if (command->statement->kind == NODE_DROP_VIEW && !table->view) {
        return fail(error, ERROR_WRONG_OBJECT, "'%s.%s' is not VIEW", table->database, table->name);
    }
    if (command->statement->kind == NODE_DROP_TABLE && table->view) {
        return fail(error, ERROR_UNKNOWN_TABLE,
                    "Unknown table '%s.%s': it is a view. Use DROP VIEW", table->database,
                    table->name);
    }
    return true;
}

static bool may_be_synced(const Command *command) {
    return command->statement->kind == NODE_DROP_TABLE && !command->statement->tables->temporary;
}

/* Without a local table, the statement may still remove a placeholder that an earlier DROP left. */
static bool check_one(Command *command, ObjectName name, Error *error) {
    const LocalTable *table = find_dropped(command, name);
    if (table) {
        return check_kind(command, table, error);
    }
    bool removed = false;
    if (may_be_synced(command) && !sync_drop_missing(command->session, command->arena,
                                                     name.database, name.table, &removed, error)) {
        return false;
    }
    return removed || fail_unknown(name, error);
}

static bool drop_one(Command *command, ObjectName name, Error *error) {
    if (!catalog_is_internal(name.catalog)) {
        return command_lake_drop_table(command, name.catalog, name.database, name.table, error);
    }
    LocalChange change = {.kind = LOCAL_DROP_TABLE, .before = find_dropped(command, name)};
    return !change.before || ddl_apply(command, &change, error);
}

static bool qualify_all(const Command *command, ObjectName *names, Error *error) {
    const TableNames *given = &command->statement->tables->names;
    const char *statement =
        command->statement->kind == NODE_DROP_VIEW ? "DROP VIEW" : "DROP TEMPORARY TABLE";
    VECTOR(ObjectName) locked = {0};
    for (size_t i = 0; i < given->count; i++) {
        names[i] = object_name(given->items[i]);
        if (may_be_synced(command)
                ? !resolve_qualify(command->session, &names[i], error)
                : !ddl_qualify(command, given->items[i], statement, &names[i], error)) {
            return false;
        }
        if (catalog_is_internal(names[i].catalog) && !command->statement->tables->temporary) {
            vector_push(command->arena, &locked, names[i]);
        }
    }
    return ddl_lock(command, locked.items, locked.count, error);
}

/* Every local name is checked before anything is dropped. */
bool command_drop_tables(Command *command, Error *error) {
    const TablesStatement *statement = command->statement->tables;
    size_t count = statement->names.count;
    ObjectName *names = arena_array(command->arena, ObjectName, count);
    bool *skipped = arena_array(command->arena, bool, count);
    if (!qualify_all(command, names, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        skipped[i] = catalog_is_internal(names[i].catalog) && !check_one(command, names[i], error);
        if (skipped[i] && !ddl_excuse(command, statement->if_exists, ERROR_UNKNOWN_TABLE, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!skipped[i] && !drop_one(command, names[i], error) &&
            !ddl_excuse(command, statement->if_exists, ERROR_UNKNOWN_TABLE, error)) {
            return false;
        }
    }
    return true;
}

bool command_truncate(Command *command, Error *error) {
    if (is_external(command->session, command->statement->tables->names.items[0])) {
        return command_lake_truncate(command, error);
    }
    ObjectName name = {0};
    if (!ddl_qualify(command, command->statement->tables->names.items[0], "TRUNCATE", &name,
                     error)) {
        return false;
    }
    const LocalTable *before = ddl_open_table(command, name, error);
    if (!before) {
        return false;
    }
    LocalTable after = *before;
    after.auto_increment_start = 1;
    LocalChange change = {
        .kind = LOCAL_TRUNCATE_TABLE, .before = before, .after = &after, .restarts_counter = true};
    return ddl_apply(command, &change, error);
}
