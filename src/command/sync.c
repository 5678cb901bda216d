#include "command/sync.h"

#include "catalog/resolve.h"
#include "catalog/sync/status.h"

static bool show_status(Command *command, Error *error) {
    static const char *const headings[] = {"Database", "Table", "State", "Detail"};
    static const char *const states[] = {
        [SYNC_SYNCED] = "synced", [SYNC_MISSING] = "missing",   [SYNC_STALE] = "stale",
        [SYNC_ORPHAN] = "orphan", [SYNC_CONFLICT] = "conflict",
    };
    SyncStatuses statuses = {0};
    bool shown =
        sync_status(command->session, command->arena, &statuses, error) &&
        rows_begin_text(command->sink, command->arena, headings, COUNT_OF(headings), error);
    for (size_t i = 0; shown && i < statuses.count; i++) {
        const SyncStatus *status = &statuses.items[i];
        Value row[] = {value_text(status->database), value_text(status->table),
                       value_text(states[status->state]), value_text(status->detail)};
        shown = command->sink->row(command->sink, row, error);
    }
    return shown;
}

static bool repair(Command *command, TableName given, Error *error) {
    ObjectName name = {given.catalog, given.database, given.table};
    if (name.table && !name.database && !resolve_qualify(command->session, &name, error)) {
        return false;
    }
    if (name.catalog && !catalog_is_internal(name.catalog)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "REPAIR SYNC takes names in catalog 'internal', not in '%s'", name.catalog);
    }
    return sync_repair(command->session, command->arena, name.database, name.table,
                       &command->outcome.affected_rows, error);
}

bool command_sync(Command *command, Error *error) {
    const Node *statement = command->statement;
    return statement->kind == NODE_REPAIR_SYNC ? repair(command, statement->repair->name, error)
                                               : show_status(command, error);
}
