#include "catalog/transaction.h"

#include "catalog/local/change.h"
#include "catalog/system.h"

static bool would_be_read_only(const Session *session) {
    const Transaction *transaction = &session->transaction;
    if (transaction->active) {
        return transaction->read_only;
    }
    return transaction->next_read_only ||
           (session->settings.transaction_read_only && !transaction->next_read_write);
}

static void activate(Session *session) {
    const Transaction *wishes = &session->transaction;
    session->transaction = (Transaction){
        .active = true,
        .read_only = would_be_read_only(session),
        .read_committed = wishes->next_read_committed ||
                          (session->settings.read_committed && !wishes->next_repeatable_read),
    };
}

static bool open_engine(Session *session, Error *error) {
    Transaction *transaction = &session->transaction;
    if (!transaction->engine_open) {
        transaction->epoch = local_epoch(session->instance->local);
        transaction->engine_open = db_run(session->connection, "BEGIN", error);
        transaction->statement_opened = true;
    }
    return transaction->engine_open;
}

/* Returns whether it committed. */
static bool close_engine(Session *session, bool commit, Error *error) {
    Transaction *transaction = &session->transaction;
    if (!transaction->engine_open) {
        return commit;
    }
    bool committed = system_finish(session->connection, commit, error);
    if (!committed && transaction->made_temporary_table) {
        local_restore_temporary_tables(session);
    }
    transaction->engine_open = false;
    transaction->made_temporary_table = false;
    transaction->wrote = false;
    locks_release(session->instance->locks, session, LOCK_WRITE);
    return committed;
}

static void discard_engine(Session *session) {
    close_engine(session, false, &(Error){0});
}

static void deactivate(Session *session) {
    if (session->transaction.active) {
        session->transaction = (Transaction){0};
    }
}

static void explain_conflict(Error *error) {
    if (error->code == ERROR_CONFLICT) {
        error_set(error, ERROR_CONFLICT,
                  "Another transaction changed the same rows or keys, so this one was rolled back; "
                  "try restarting transaction");
    }
}

bool transaction_commit(Session *session, Error *error) {
    bool failed = session->transaction.failed;
    bool committed = close_engine(session, true, error);
    deactivate(session);
    if (failed) {
        return fail(error, ERROR_TRANSACTION_ROLLED_BACK,
                    "Nothing was committed: an earlier error rolled the transaction back. Run the "
                    "whole transaction again");
    }
    if (!committed) {
        explain_conflict(error);
    }
    return committed;
}

void transaction_roll_back(Session *session) {
    discard_engine(session);
    deactivate(session);
}

bool transaction_begin(Session *session, Error *error) {
    if (!transaction_commit(session, error)) {
        return false;
    }
    activate(session);
    return true;
}

/* DuckDB takes it when the transaction first names a table. */
bool transaction_take_snapshot(Session *session, Error *error) {
    return open_engine(session, error) &&
           db_run(session->connection, "SELECT 1 FROM " SYSTEM_SCHEMA ".facts LIMIT 0", error);
}

bool transaction_check_writable(const Session *session, Error *error) {
    return !would_be_read_only(session) ||
           fail(error, ERROR_READ_ONLY_TRANSACTION,
                "Cannot execute statement in a READ ONLY transaction");
}

bool transaction_read(Session *session, const LocalTable *table, Error *error) {
    Transaction *transaction = &session->transaction;
    if (transaction->failed) {
        return fail(error, ERROR_TRANSACTION_ROLLED_BACK,
                    "An earlier error rolled this transaction back. Issue ROLLBACK, then run the "
                    "whole transaction again");
    }
    if (!transaction->active && !session->settings.autocommit) {
        activate(session);
    }
    if (!transaction->active) {
        return true;
    }
    if (transaction->engine_open && !table->temporary && table->epoch > transaction->epoch) {
        if (!transaction->statement_opened) {
            return fail(error, ERROR_DEFINITION_CHANGED,
                        "Table definition has changed, please retry transaction: '%s.%s' was "
                        "created or altered after this transaction began",
                        table->database, table->name);
        }
        discard_engine(session); /* Nothing has been read from that snapshot. */
    }
    return open_engine(session, error);
}

bool transaction_write(Session *session, const LocalTable *table, Error *error) {
    LockName name = {table->database, table->name};
    if (!transaction_read(session, table, error) || !open_engine(session, error)) {
        return false;
    }
    if (!table->temporary && (!transaction_check_writable(session, error) ||
                              !session_lock(session, LOCK_WRITE, &name, 1, error))) {
        return false;
    }
    session->transaction.statement_wrote = true;
    return true;
}

static void recover(Session *session, Error *error) {
    Transaction *transaction = &session->transaction;
    if (error->code == ERROR_CONFLICT) {
        transaction_roll_back(session);
        explain_conflict(error);
        return;
    }
    if (!transaction->statement_wrote && db_run(session->connection, "SELECT 1", &(Error){0})) {
        return;
    }
    transaction->failed = transaction->wrote;
    discard_engine(session);
    if (transaction->failed) {
        error_set(
            error, error->code,
            "%.900s. The whole transaction was rolled back: issue ROLLBACK, then run it again",
            error->message);
    } else if (!transaction->statement_opened) {
        session_warn(session, WARNING_WARNING, ERROR_TRANSACTION_ROLLED_BACK,
                     "The transaction lost its snapshot to the error, and goes on with a new one");
    }
}

bool transaction_end_statement(Session *session, bool succeeded, Error *error) {
    Transaction *transaction = &session->transaction;
    if (!transaction->active) {
        succeeded = close_engine(session, succeeded, error);
        if (!succeeded) {
            explain_conflict(error);
        }
    } else if (succeeded) {
        transaction->wrote |= transaction->statement_wrote;
    } else if (transaction->engine_open) {
        recover(session, error);
    }
    if (transaction->read_committed && !transaction->wrote) {
        discard_engine(session);
    }
    transaction->statement_opened = false;
    transaction->statement_wrote = false;
    locks_release(session->instance->locks, session, LOCK_READ);
    locks_release(session->instance->locks, session, LOCK_DEFINE);
    return succeeded;
}
