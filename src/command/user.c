#include "command/user.h"

#include <string.h>

enum {
    LONGEST_USER_NAME = 32,
    LONGEST_HOST = 255
};

static AccountName account_of(const Session *session, const UserSpecification *user) {
    return user->user ? (AccountName){user->user, user->host} : session->account;
}

static bool is_about_own_account(const Session *session, const UserStatement *statement) {
    for (size_t i = 0; i < statement->users.count; i++) {
        AccountName name = account_of(session, &statement->users.items[i]);
        if (strcmp(name.user, session->account.user) != 0 ||
            strcmp(name.host, session->account.host) != 0) {
            return false;
        }
    }
    return true;
}

static bool sets_only_the_session(const SetStatement *statement) {
    for (size_t i = 0; i < statement->assignments.count; i++) {
        NamedScope scope = statement->assignments.items[i].scope;
        if (scope == NAMED_GLOBAL || scope == NAMED_PERSIST) {
            return false;
        }
    }
    return true;
}

static bool is_open_to_all(const Session *session, const Node *statement) {
    switch (statement->kind) {
    case NODE_USE:
    case NODE_SET_CATALOG:
    case NODE_BEGIN:
    case NODE_COMMIT:
    case NODE_ROLLBACK:
    case NODE_DO:
    case NODE_KILL:
        return true;
    case NODE_WITH:
        return is_open_to_all(session, statement->with.child);
    case NODE_EXPLAIN:
        return is_open_to_all(session, statement->explain->statement);
    case NODE_SET:
        return sets_only_the_session(statement->set);
    case NODE_SHOW:
        return statement->show->kind != SHOW_CREATE_CATALOG &&
               statement->show->kind != SHOW_CATALOGS && statement->show->kind != SHOW_SYNC_STATUS;
    case NODE_ALTER_USER:
    case NODE_SHOW_GRANTS:
        return is_about_own_account(session, statement->user);
    default:
        return node_is_query(statement);
    }
}

bool command_authorize(const Command *command, Error *error) {
    const Session *session = command->session;
    NodeKind kind = command->statement->kind;
    if (is_open_to_all(session, command->statement) ||
        users_is_administrator(session->instance->users, session->account)) {
        return true;
    }
    if (kind == NODE_INSERT || kind == NODE_UPDATE || kind == NODE_DELETE) {
        return fail(error, ERROR_TABLE_ACCESS_DENIED, "%s command denied to user '%s'@'%s'",
                    node_kind_name(kind), session->user, session->address);
    }
    return fail(error, ERROR_PRIVILEGE_NEEDED,
                "Access denied; you need ALL PRIVILEGES ON *.* for this operation");
}

static const char *grant_text(Arena *arena, AccountName account, const char *privilege,
                              Grant grant) {
    Buffer text = {0};
    const char *parts[] = {grant.database, grant.table, account.user, account.host};
    const char *before[] = {" ON ", ".", " TO ", "@"};
    buffer_printf(&text, "GRANT %s", privilege);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buffer_append_text(&text, before[i]);
        if (parts[i]) {
            buffer_append_quoted(&text, slice_of(parts[i]), '`');
        } else {
            buffer_append_byte(&text, '*');
        }
    }
    buffer_append_text(&text, grant.all ? " WITH GRANT OPTION" : "");
    return buffer_finish(&text, arena);
}

static bool send_grant(Command *command, AccountName account, const char *privilege, Grant grant,
                       Error *error) {
    Value cell = value_text(grant_text(command->arena, account, privilege, grant));
    return command->sink->row(command->sink, &cell, error);
}

static bool show_grants(Command *command, Error *error) {
    AccountName account = account_of(command->session, &command->statement->user->users.items[0]);
    Grants grants;
    if (!users_grants(command->session->instance->users, command->arena, account, &grants)) {
        return fail(error, ERROR_NO_SUCH_GRANT,
                    "There is no such grant defined for user '%s' on host '%s'", account.user,
                    account.host);
    }
    const char *title =
        arena_printf(command->arena, "Grants for %s@%s", account.user, account.host);
    bool sent = rows_begin_text(command->sink, command->arena, &title, 1, error);
    if (grants.count == 0 || grants.items[0].database) {
        sent = sent && send_grant(command, account, "USAGE", (Grant){0}, error);
    }
    for (size_t i = 0; sent && i < grants.count; i++) {
        sent = send_grant(command, account, grants.items[i].all ? "ALL PRIVILEGES" : "SELECT",
                          grants.items[i], error);
    }
    return sent;
}

static bool read_grant(const Session *session, const UserStatement *statement, Grant *grant,
                       Error *error) {
    const char *privilege = statement->privileges.count == 1 ? statement->privileges.items[0] : "";
    const TableName *object = &statement->object;
    *grant = (Grant){.all = statement->on_everything && strcmp(privilege, "ALL") == 0,
                     .table = object->table};
    const char *catalog = object->catalog ? object->catalog : session->catalog;
    bool is_local = statement->on_everything || name_equals(catalog, INTERNAL_CATALOG);
    if (!grant->all && (strcmp(privilege, "SELECT") != 0 || statement->grant_option || !is_local)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support that grant. It has ALL PRIVILEGES ON *.*, and SELECT on "
                    "local databases and tables without GRANT OPTION");
    }
    if (statement->on_everything) {
        return true;
    }
    grant->database = object->database ? object->database : session->database;
    if (!grant->database) {
        return fail(error, ERROR_NO_DATABASE_SELECTED, "No database selected");
    }
    /* Stored, an empty name would stand for `*`. */
    return (grant->database[0] && (!grant->table || grant->table[0])) ||
           fail(error, ERROR_BAD_TABLE_NAME, "A grant cannot name an empty database or table");
}

static bool check_user(AccountName name, const UserSpecification *user, Error *error) {
    size_t length = utf8_character_count(slice_of(name.user));
    if (length == 0 || length > LONGEST_USER_NAME || strlen(name.host) > LONGEST_HOST) {
        return fail(error, ERROR_USER_OPERATION_FAILED,
                    "A user name has 1 to %d characters, and a host at most %d", LONGEST_USER_NAME,
                    LONGEST_HOST);
    }
    /* Every account takes both methods. */
    return !user->plugin || name_equals(user->plugin, "mysql_native_password") ||
           name_equals(user->plugin, "caching_sha2_password") ||
           fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support the login method '%s'",
                user->plugin);
}

static bool is_passed_over(Command *command, AccountName name) {
    const UserStatement *statement = command->statement->user;
    bool exists =
        users_grants(command->session->instance->users, command->arena, name, &(Grants){0});
    bool passed = exists ? statement->if_not_exists : statement->if_exists;
    if (passed) {
        session_warn(command->session, WARNING_NOTE, ERROR_USER_OPERATION_FAILED,
                     "The account '%s'@'%s' %s", name.user, name.host,
                     exists ? "already exists" : "does not exist");
    }
    return passed;
}

static bool change_accounts(Command *command, AccountAction action, Error *error) {
    const UserStatement *statement = command->statement->user;
    AccountChange change = {.action = action};
    if (statement->default_catalog) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support DEFAULT CATALOG");
    }
    if ((action == ACCOUNT_GRANT || action == ACCOUNT_REVOKE) &&
        !read_grant(command->session, statement, &change.grant, error)) {
        return false;
    }
    VECTOR(AccountChange) changes = {0};
    for (size_t i = 0; i < statement->users.count; i++) {
        const UserSpecification *user = &statement->users.items[i];
        change.name = account_of(command->session, user);
        change.password = slice_of(user->password ? user->password : "");
        if (!check_user(change.name, user, error)) {
            return false;
        }
        if (!is_passed_over(command, change.name) &&
            (action != ACCOUNT_SET_PASSWORD || user->password)) {
            vector_push(command->arena, &changes, change);
        }
    }
    return users_change(command->session->instance->users, changes.items, changes.count, error);
}

bool command_user(Command *command, Error *error) {
    switch (command->statement->kind) {
    case NODE_CREATE_USER:
        return change_accounts(command, ACCOUNT_CREATE, error);
    case NODE_ALTER_USER:
        return change_accounts(command, ACCOUNT_SET_PASSWORD, error);
    case NODE_DROP_USER:
        return change_accounts(command, ACCOUNT_DROP, error);
    case NODE_GRANT:
        return change_accounts(command, ACCOUNT_GRANT, error);
    case NODE_REVOKE:
        return change_accounts(command, ACCOUNT_REVOKE, error);
    default:
        return show_grants(command, error);
    }
}
