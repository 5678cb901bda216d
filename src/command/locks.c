#include "command/locks.h"

#include "catalog/transaction.h"
#include "command/names.h"

#include <string.h>

static bool lock_table(const Command *command, TableName name, LockMode mode, Error *error) {
    Session *session = command->session;
    Resolved resolved = {0};
    if (!resolve_definition(session, command->arena, object_name(name), &resolved, error)) {
        return false;
    }
    const LocalTable *table = resolved.local;
    if (!table || table->view) {
        session_warn(session, WARNING_WARNING, ERROR_NOT_SUPPORTED,
                     "'%s' is not locked: LOCK TABLES holds only local tables", name.table);
        return true;
    }
    /* Two sessions that both waited with the resolver's lock would wait for each other. */
    locks_release(session->instance->locks, session, LOCK_READ);
    return table->temporary ||
           session_lock(session, mode, &(LockName){table->database, table->name}, 1, error);
}

static bool lock_tables(const Command *command, const TableNames *names, LockMode mode,
                        Error *error) {
    bool locked = true;
    for (size_t i = 0; locked && i < names->count; i++) {
        locked = lock_table(command, names->items[i], mode, error);
    }
    return locked;
}

bool command_lock_tables(Command *command, Error *error) {
    Session *session = command->session;
    const LockStatement *lock = command->statement->lock;
    bool locks = command->statement->kind == NODE_LOCK_TABLES;
    bool committed = !(locks || session->locks_tables) || transaction_commit(session, error);
    session_unlock_tables(session);
    session->locks_tables = locks;
    if (committed && lock_tables(command, &lock->written, LOCK_TABLE_WRITE, error) &&
        lock_tables(command, &lock->read, LOCK_TABLE_READ, error)) {
        return true;
    }
    session_unlock_tables(session);
    return false;
}

/* DuckDB has no savepoints. One that is set before any write needs none: going back to it is
 * starting the transaction again. */
static bool set_savepoint(Session *session, uint64_t name, Error *error) {
    Transaction *transaction = &session->transaction;
    if (transaction->wrote || transaction->failed ||
        transaction->savepoint_count == MAX_SAVEPOINTS) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support SAVEPOINT after a transaction's first write, or more "
                    "than %d of them",
                    MAX_SAVEPOINTS);
    }
    if (!transaction->active && !session->settings.autocommit &&
        !transaction_begin(session, error)) {
        return false;
    }
    if (transaction->active) {
        transaction->savepoints[transaction->savepoint_count++] = name;
    }
    return true;
}

static bool restart(Session *session, Error *error) {
    Transaction before = session->transaction;
    transaction_roll_back(session);
    if (!transaction_begin(session, error)) {
        return false;
    }
    session->transaction.read_committed = before.read_committed;
    memcpy(session->transaction.savepoints, before.savepoints, sizeof before.savepoints);
    return true;
}

bool command_savepoint(Command *command, Error *error) {
    Session *session = command->session;
    Transaction *transaction = &session->transaction;
    const char *name = command->statement->transaction->savepoint;
    if (command->statement->kind == NODE_SAVEPOINT) {
        return set_savepoint(session, name_hash(name), error);
    }
    size_t count = transaction->savepoint_count;
    while (count > 0 && transaction->savepoints[count - 1] != name_hash(name)) {
        count--;
    }
    if (count == 0) {
        return fail(error, ERROR_UNKNOWN_FUNCTION, "SAVEPOINT %s does not exist", name);
    }
    bool releases = command->statement->kind == NODE_RELEASE_SAVEPOINT;
    if (!releases && (transaction->wrote || transaction->failed) && !restart(session, error)) {
        return false;
    }
    transaction->savepoint_count = count - releases;
    return true;
}
