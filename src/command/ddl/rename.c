/* RENAME TABLE. The steps are worked out in order, then applied as one change for each table. */
#include "catalog/sync/sync.h"
#include "command/ddl/common.h"
#include "command/lake/lake.h"

typedef VECTOR(LocalChange) Changes;

static bool has_name(const LocalTable *table, ObjectName name) {
    return name_equals(table->database, name.database) && name_equals(table->name, name.table);
}

/* What has the name after the steps so far; its `before` is NULL if nothing does. */
static LocalChange find_holder(const Command *command, const Changes *changes, ObjectName name,
                               size_t *index) {
    bool vacated = false;
    for (*index = 0; *index < changes->count; ++*index) {
        if (has_name(changes->items[*index].after, name)) {
            return changes->items[*index];
        }
        vacated |= has_name(changes->items[*index].before, name);
    }
    return (LocalChange){.kind = LOCAL_ALTER_TABLE,
                         .before = vacated ? NULL : ddl_find(command, name)};
}

static bool add_step(const Command *command, Changes *changes, ObjectName from, ObjectName to,
                     Error *error) {
    Session *session = command->session;
    if (resolve_temporary(session, command->arena, from)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "'%s' is a temporary table. Rename it with ALTER TABLE ... RENAME TO",
                    from.table);
    }
    size_t index = 0;
    LocalChange change = find_holder(command, changes, from, &index);
    if (!change.before) {
        return resolve_fail_missing(session, command->arena, from, error);
    }
    if (!change.before->view && !change.before->external &&
        !sync_allow_rename(session->instance->sync, error)) {
        return false;
    }
    const LocalDatabase *database = ddl_database_for(command, to, error);
    if (!database) {
        return false;
    }
    const LocalTable *holder = find_holder(command, changes, to, &(size_t){0}).before;
    if (holder && holder->id != change.before->id) {
        return fail(error, ERROR_TABLE_EXISTS, "Table '%s' already exists", to.table);
    }
    LocalTable *after = local_table_copy(command->arena, change.before);
    after->database = database->name;
    after->name = to.table;
    change.after = after;
    if (index == changes->count) {
        vector_push(command->arena, changes, change);
    }
    changes->items[index] = change;
    return true;
}

bool command_rename_tables(Command *command, Error *error) {
    const TablesStatement *statement = command->statement->tables;
    if (is_external(command->session, statement->names.items[0])) {
        return command_lake_rename_table(command, error);
    }
    size_t count = statement->names.count;
    ObjectName *names = arena_array(command->arena, ObjectName, 2 * count);
    for (size_t i = 0; i < 2 * count; i++) {
        const TableNames *given = i % 2 == 0 ? &statement->names : &statement->new_names;
        if (!ddl_qualify(command, given->items[i / 2], "RENAME TABLE", &names[i], error)) {
            return false;
        }
    }
    if (!ddl_lock(command, names, 2 * count, error)) {
        return false;
    }
    Changes changes = {0};
    for (size_t i = 0; i < count; i++) {
        if (!add_step(command, &changes, names[2 * i], names[2 * i + 1], error)) {
            return false;
        }
    }
    return local_apply(command->session, command->arena, changes.items, changes.count, NULL, error);
}
