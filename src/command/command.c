/* The dispatcher: what happens around every statement, and which file runs it. */
#include "command/command.h"

#include "catalog/admission.h"
#include "catalog/transaction.h"
#include "command/account/account.h"
#include "command/authorize.h"
#include "command/backup.h"
#include "command/catalog.h"
#include "command/ddl/ddl.h"
#include "command/external.h"
#include "command/files.h"
#include "command/function.h"
#include "command/iceberg/iceberg.h"
#include "command/lake/lake.h"
#include "command/location.h"
#include "command/locks.h"
#include "command/process.h"
#include "command/publish/publish.h"
#include "command/query.h"
#include "command/set.h"
#include "command/show/show.h"
#include "command/sync.h"
#include "command/system.h"
#include "command/view.h"

typedef bool (*Handler)(Command *command, Error *error);

static bool begin(Command *command, Error *error) {
    const TransactionStatement *statement = command->statement->transaction;
    Transaction *transaction = &command->session->transaction;
    if (!transaction_begin(command->session, error)) {
        return false;
    }
    session_unlock_tables(command->session);
    transaction->read_only =
        statement->read_only || (transaction->read_only && !statement->read_write);
    return !statement->snapshot || transaction_take_snapshot(command->session, error);
}

static bool end(Command *command, Error *error) {
    Session *session = command->session;
    bool read_only = session->transaction.read_only;
    if (command->statement->kind == NODE_ROLLBACK) {
        transaction_roll_back(session);
    } else if (!transaction_commit(session, error)) {
        return false;
    }
    if (!command->statement->transaction->chain) {
        return true;
    }
    session->transaction.next_read_only = read_only;
    return transaction_begin(session, error);
}

static bool use(Command *command, Error *error) {
    TableName name = command->statement->database->name;
    return resolve_use(command->session, name.catalog, name.database, error);
}

static bool set_catalog(Command *command, Error *error) {
    return resolve_use(command->session, command->statement->catalog->name, NULL, error);
}

static const struct {
    Handler run;
    bool defines; /* it commits the open transaction first, as MySQL's DDL does */
} statements[] = {
    [NODE_INSERT] = {.run = command_modify},
    [NODE_UPDATE] = {.run = command_change_rows},
    [NODE_DELETE] = {.run = command_change_rows},
    [NODE_MERGE] = {.run = command_change_rows},
    [NODE_OPTIMIZE_TABLE] = {.run = command_optimize},
    [NODE_PUBLISH_TABLE] = {.run = command_publish, .defines = true},
    [NODE_UNPUBLISH_TABLE] = {.run = command_publish, .defines = true},
    [NODE_CREATE_DATABASE] = {.run = command_create_database, .defines = true},
    [NODE_DROP_DATABASE] = {.run = command_drop_database, .defines = true},
    [NODE_USE] = {.run = use},
    [NODE_CREATE_TABLE] = {.run = command_create_table, .defines = true},
    [NODE_CREATE_ODPS_TABLE] = {.run = command_create_external_table, .defines = true},
    [NODE_ALTER_TABLE] = {.run = command_alter_table, .defines = true},
    [NODE_CREATE_VIEW] = {.run = command_create_any_view, .defines = true},
    [NODE_DROP_TABLE] = {.run = command_drop_tables, .defines = true},
    [NODE_DROP_VIEW] = {.run = command_drop_any_views, .defines = true},
    [NODE_RENAME_TABLE] = {.run = command_rename_tables, .defines = true},
    [NODE_TRUNCATE] = {.run = command_truncate, .defines = true},
    [NODE_REFRESH_TABLE] = {.run = command_catalog},
    [NODE_BEGIN] = {.run = begin},
    [NODE_COMMIT] = {.run = end},
    [NODE_ROLLBACK] = {.run = end},
    [NODE_SAVEPOINT] = {.run = command_savepoint},
    [NODE_ROLLBACK_TO_SAVEPOINT] = {.run = command_savepoint},
    [NODE_RELEASE_SAVEPOINT] = {.run = command_savepoint},
    [NODE_LOCK_TABLES] = {.run = command_lock_tables},
    [NODE_UNLOCK_TABLES] = {.run = command_lock_tables},
    [NODE_SET] = {.run = command_set},
    [NODE_ALTER_SYSTEM] = {.run = command_set_parameters, .defines = true},
    [NODE_SHOW] = {.run = command_show},
    [NODE_EXPLAIN] = {.run = command_explain},
    [NODE_DO] = {.run = command_do},
    [NODE_KILL] = {.run = command_kill},
    [NODE_CREATE_CATALOG] = {.run = command_catalog, .defines = true},
    [NODE_ALTER_CATALOG] = {.run = command_catalog, .defines = true},
    [NODE_DROP_CATALOG] = {.run = command_catalog, .defines = true},
    [NODE_CREATE_LOCATION] = {.run = command_location, .defines = true},
    [NODE_ALTER_LOCATION] = {.run = command_location, .defines = true},
    [NODE_DROP_LOCATION] = {.run = command_location, .defines = true},
    [NODE_SHOW_LOCATIONS] = {.run = command_location},
    [NODE_SHOW_CREATE_LOCATION] = {.run = command_location},
    [NODE_SHOW_FILES] = {.run = command_location},
    [NODE_CREATE_FUNCTION] = {.run = command_create_function, .defines = true},
    [NODE_DROP_FUNCTION] = {.run = command_drop_function, .defines = true},
    [NODE_BACKUP] = {.run = command_backup},
    [NODE_SET_CATALOG] = {.run = set_catalog},
    [NODE_REFRESH_CATALOG] = {.run = command_catalog},
    [NODE_REPAIR_TABLE] = {.run = command_lake_repair_table, .defines = true},
    [NODE_ANALYZE_TABLE] = {.run = command_analyze_tables, .defines = true},
    [NODE_LOAD_DATA] = {.run = command_load_data},
    [NODE_LOAD_PATH] = {.run = command_load_path},
    [NODE_SELECT_OUTFILE] = {.run = command_select_outfile},
    [NODE_INSERT_DIRECTORY] = {.run = command_multi_insert},
    [NODE_MULTI_INSERT] = {.run = command_multi_insert},
    [NODE_REPAIR_SYNC] = {.run = command_sync, .defines = true},
    [NODE_CREATE_USER] = {.run = command_user, .defines = true},
    [NODE_ALTER_USER] = {.run = command_user, .defines = true},
    [NODE_DROP_USER] = {.run = command_user, .defines = true},
    [NODE_CREATE_ROLE] = {.run = command_user, .defines = true},
    [NODE_DROP_ROLE] = {.run = command_user, .defines = true},
    [NODE_GRANT] = {.run = command_grant, .defines = true},
    [NODE_REVOKE] = {.run = command_grant, .defines = true},
    [NODE_GRANT_ROLE] = {.run = command_grant_role, .defines = true},
    [NODE_REVOKE_ROLE] = {.run = command_grant_role, .defines = true},
    [NODE_SET_DEFAULT_ROLE] = {.run = command_grant_role, .defines = true},
    [NODE_SET_ROLE] = {.run = command_set_role},
    [NODE_SHOW_GRANTS] = {.run = command_show_grants},
};

static bool refuse(Command *command, Error *error) {
    return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support %s",
                node_kind_name(command->statement->kind));
}

static NodeKind kind_of(const Node *statement) {
    return statement->kind == NODE_WITH ? statement->with.child->kind : statement->kind;
}

static Handler handler_of(const Node *statement) {
    NodeKind kind = kind_of(statement);
    if (kind < COUNT_OF(statements) && statements[kind].run) {
        return statements[kind].run;
    }
    return kind < NODE_INSERT ? command_query : refuse;
}

static bool commits_first(const Node *statement) {
    NodeKind kind = kind_of(statement);
    bool temporary = (kind == NODE_CREATE_TABLE && statement->create_table->temporary) ||
                     (kind == NODE_DROP_TABLE && statement->tables->temporary);
    return kind < COUNT_OF(statements) && statements[kind].defines && !temporary;
}

static bool writes_lake(const Session *session, const Node *statement) {
    if (statement->kind == NODE_CREATE_TABLE) {
        return statement->create_table->query &&
               is_external(session, statement->create_table->name);
    }
    return statement->kind == NODE_INSERT &&
           (is_external(session, statement->insert->table) ||
            command_names_external_table(session, statement->insert->table));
}

static bool write_lake(Command *command, Error *error) {
    const Transaction *transaction = &command->session->transaction;
    if (transaction->wrote || transaction->failed) {
        return fail(error, ERROR_IN_TRANSACTION,
                    "A write to a lake table commits by itself, so it cannot join this "
                    "transaction's local writes. COMMIT or ROLLBACK first");
    }
    if (!transaction_check_writable(command->session, error)) {
        return false;
    }
    if (command->statement->kind != NODE_INSERT) {
        return command_lake_create_table(command, error);
    }
    return is_external(command->session, command->statement->insert->table)
               ? command_lake_insert(command, error)
               : command_external_insert(command, error);
}

static bool dispatch(Command *command, Error *error) {
    Session *session = command->session;
    Handler run = handler_of(command->statement);
    if (writes_lake(session, command->statement)) {
        return write_lake(command, error);
    }
    if (!commits_first(command->statement)) {
        return run(command, error);
    }
    if (!transaction_check_writable(session, error) || !transaction_commit(session, error)) {
        return false;
    }
    bool succeeded = run(command, error);
    transaction_roll_back(session); /* With autocommit off, binding a query has begun one. */
    return succeeded;
}

static bool shows_warnings(const Node *statement) {
    return statement->kind == NODE_SHOW &&
           (statement->show->kind == SHOW_WARNINGS || statement->show->kind == SHOW_ERRORS);
}

static bool start(Command *command, Error *error) {
    Session *session = command->session;
    if (!shows_warnings(command->statement)) {
        session_clear_warnings(session);
    }
    session->statement_time = clock_wall();
    resolve_leave_dropped_catalog(session);
    return command_authorize(command, error);
}

static bool has_no_table(const Node *node, void *context) {
    return node->kind != NODE_RELATION && node_each_child(node, has_no_table, context);
}

/* Whether it may keep the engine busy for long. Writes of given rows, and the SELECTs with which
 * drivers test a connection, never wait behind such queries. */
static bool scans_tables(const Node *statement) {
    switch (kind_of(statement)) {
    case NODE_INSERT:
        return statement->kind == NODE_WITH || !has_no_table(statement->insert->source, NULL);
    case NODE_CREATE_TABLE:
        return statement->create_table->query != NULL;
    case NODE_EXPLAIN:
        return statement->explain->analyze;
    case NODE_MERGE:
    case NODE_MULTI_INSERT:
    case NODE_INSERT_DIRECTORY:
    case NODE_SELECT_OUTFILE:
    case NODE_OPTIMIZE_TABLE:
    case NODE_ANALYZE_TABLE:
        return true;
    default:
        return node_is_query(statement) && !has_no_table(statement, NULL);
    }
}

/* As in MySQL, max_execution_time limits only what reads. */
static bool run_in_turn(Command *command, Error *error) {
    Session *session = command->session;
    const Node *statement = command->statement;
    bool reads = node_is_query(statement) || statement->kind == NODE_EXPLAIN;
    if (reads && session->settings.max_execution_time > 0) {
        session->cancel.deadline =
            clock_monotonic() + (int64_t)session->settings.max_execution_time * 1000;
    }
    /* A transaction's writes hold locks, which a query with a slot may be waiting for. */
    bool waits = scans_tables(statement) && !session->transaction.wrote;
    Arena *slot = arena_create();
    bool ran = (!waits || admission_enter(session, slot, error)) && dispatch(command, error);
    arena_destroy(slot);
    session->cancel.deadline = 0;
    return ran;
}

static bool finish(Session *session, bool succeeded, Error *error) {
    succeeded = transaction_end_statement(session, succeeded, error);
    if (!succeeded) {
        session_warn(session, WARNING_ERROR, error->code, "%s", error->message);
    }
    return succeeded;
}

bool command_execute(Command *command, Error *error) {
    Session *session = command->session;
    bool succeeded = finish(session, start(command, error) && run_in_turn(command, error), error);
    bool has_rows =
        handler_of(command->statement) == command_query || command->statement->kind == NODE_SHOW;
    session->row_count = succeeded && !has_rows ? (int64_t)command->outcome.affected_rows : -1;
    return succeeded;
}

static bool describe(Command *command, Error *error) {
    Handler run = handler_of(command->statement);
    if (run == command_query) {
        return command_describe_query(command, error);
    }
    if (run == command_change_rows) {
        return command_describe_change(command, error);
    }
    return run != command_modify || writes_lake(command->session, command->statement) ||
           command_describe_modify(command, error);
}

bool command_describe(Command *command, Error *error) {
    Session *session = command->session;
    Transaction before = session->transaction;
    bool succeeded = finish(session, start(command, error) && describe(command, error), error);
    if (!before.active) {
        transaction_roll_back(session); /* With autocommit off, binding has begun one. */
        session->transaction = before;
    }
    return succeeded;
}
