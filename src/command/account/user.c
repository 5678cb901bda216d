/* CREATE, ALTER and DROP of users and roles. */
#include "catalog/access.h"
#include "catalog/password.h"
#include "catalog/registry.h"
#include "catalog/resolve.h"
#include "command/account/account.h"

#include <string.h>

enum {
    LONGEST_USER_NAME = 32,
    LONGEST_HOST = 255
};

AccountName account_named(const Session *session, const UserSpecification *user) {
    return user->user ? (AccountName){user->user, user->host} : session->account;
}

bool is_about_own_account(const Session *session, const UserStatement *statement) {
    for (size_t i = 0; i < statement->users.count; i++) {
        if (!account_name_equals(account_named(session, &statement->users.items[i]),
                                 session->account)) {
            return false;
        }
    }
    return true;
}

bool fail_no_account(AccountName name, Error *error) {
    return fail(error, ERROR_USER_OPERATION_FAILED, "The account '%s'@'%s' does not exist",
                name.user, name.host);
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

static bool switched(Switch option, bool present) {
    return option == SWITCH_UNSTATED ? present : option == SWITCH_ON;
}

static void set_options(Arena *arena, Account *account, const UserStatement *statement,
                        const char *password) {
    for (PasswordMethod method = PASSWORD_NATIVE; password && method <= PASSWORD_SHA2; method++) {
        account->verifiers[method] = password_verifier(arena, method, slice_of(password));
    }
    account->locked = switched(statement->locked, account->locked);
    account->requires_tls = switched(statement->require_ssl, account->requires_tls);
    if (statement->has_max_connections) {
        account->connection_limit = statement->max_connections;
    }
    if (statement->default_catalog) {
        account->default_catalog = statement->default_catalog;
    }
}

static bool give_default_roles(const Command *command, Accounts *accounts, Account *account,
                               Error *error) {
    const UserSpecifications *roles = &command->statement->user->roles;
    for (size_t i = 0; i < roles->count; i++) {
        AccountName role = account_named(command->session, &roles->items[i]);
        if (!accounts_find(accounts, role) || account_name_equals(role, account->name)) {
            return fail(error, ERROR_UNKNOWN_ROLE, "Unknown authorization ID `%s`@`%s`", role.user,
                        role.host);
        }
        account_remove_role(account, role);
        vector_push(accounts->arena, &account->roles, (RoleGrant){role, .is_default = true});
    }
    return true;
}

static bool change_one(const Command *command, Accounts *accounts, const UserSpecification *user,
                       Error *error) {
    NodeKind kind = command->statement->kind;
    const UserStatement *statement = command->statement->user;
    AccountName name = account_named(command->session, user);
    Account *account = accounts_find(accounts, name);
    bool creates = kind == NODE_CREATE_USER || kind == NODE_CREATE_ROLE;
    if (creates == (account != NULL)) {
        error_set(error, ERROR_USER_OPERATION_FAILED, "The account '%s'@'%s' %s", name.user,
                  name.host, account ? "already exists" : "does not exist");
        bool passed_over = creates ? statement->if_not_exists : statement->if_exists;
        if (passed_over) {
            session_warn(command->session, WARNING_NOTE, error->code, "%s", error->message);
        }
        return passed_over;
    }
    if (kind == NODE_DROP_USER || kind == NODE_DROP_ROLE) {
        accounts_remove(accounts, name);
        return true;
    }
    account = creates ? accounts_add(accounts, name) : account;
    set_options(accounts->arena, account, statement, user->password);
    account->locked |= kind == NODE_CREATE_ROLE;
    return give_default_roles(command, accounts, account, error);
}

static bool change_all(Accounts *accounts, void *context, Error *error) {
    const Command *command = context;
    const UserSpecifications *users = &command->statement->user->users;
    for (size_t i = 0; i < users->count; i++) {
        const UserSpecification *user = &users->items[i];
        if (!check_user(account_named(command->session, user), user, error) ||
            !change_one(command, accounts, user, error)) {
            return false;
        }
    }
    return true;
}

/* One's own password and default catalog. */
static bool is_self_service(const Command *command) {
    const UserStatement *statement = command->statement->user;
    return command->statement->kind == NODE_ALTER_USER &&
           is_about_own_account(command->session, statement) && !statement->locked &&
           !statement->require_ssl && !statement->has_max_connections && !statement->roles.count;
}

bool command_user(Command *command, Error *error) {
    Session *session = command->session;
    const UserStatement *statement = command->statement->user;
    const char *catalog = statement->default_catalog;
    return (is_self_service(command) || access_check(session, PRIVILEGE_CREATE_USER, error)) &&
           (!statement->roles.count || access_check(session, PRIVILEGE_SUPER, error)) &&
           (!catalog || catalog_is_internal(catalog) ||
            registry_find(session->instance->registry, command->arena, catalog, error)) &&
           users_change(session->instance->users, change_all, command, error);
}
