/* Granting roles, and choosing which are active. */
#include "catalog/access.h"
#include "command/account/account.h"

static bool contains(const AccountNames *names, AccountName name) {
    for (size_t i = 0; i < names->count; i++) {
        if (account_name_equals(names->items[i], name)) {
            return true;
        }
    }
    return false;
}

static AccountNames listed_roles(const Command *command) {
    const UserSpecifications *listed = &command->statement->user->roles;
    AccountNames roles = {0};
    for (size_t i = 0; i < listed->count; i++) {
        vector_push(command->arena, &roles, account_named(command->session, &listed->items[i]));
    }
    return roles;
}

static bool fail_not_granted(AccountName role, AccountName holder, Error *error) {
    return fail(error, ERROR_ROLE_NOT_GRANTED, "`%s`@`%s` is not granted to `%s`@`%s`", role.user,
                role.host, holder.user, holder.host);
}

bool choose_roles(const Command *command, const Account *account, AccountNames *roles,
                  Error *error) {
    RoleChoice choice = command->statement->user->role_choice;
    AccountNames listed = listed_roles(command);
    for (size_t i = 0; choice == ROLES_LISTED && i < listed.count; i++) {
        if (!account_find_role(account, listed.items[i])) {
            return fail_not_granted(listed.items[i], account->name, error);
        }
    }
    *roles = (AccountNames){0};
    for (size_t i = 0; i < account->roles.count; i++) {
        RoleGrant held = account->roles.items[i];
        if (choice == ROLES_DEFAULT ? held.is_default
                                    : contains(&listed, held.role) == (choice == ROLES_LISTED)) {
            vector_push(command->arena, roles, held.role);
        }
    }
    return true;
}

bool command_set_role(Command *command, Error *error) {
    Session *session = command->session;
    const Account *account =
        accounts_find(users_snapshot(session->instance->users, command->arena), session->account);
    AccountNames roles = {0};
    if (!account) {
        return fail_no_account(session->account, error);
    }
    if (!choose_roles(command, account, &roles, error)) {
        return false;
    }
    access_set_roles(session, &roles);
    return true;
}

static bool set_default_roles(const Command *command, Account *account, Error *error) {
    AccountNames roles = {0};
    if (!choose_roles(command, account, &roles, error)) {
        return false;
    }
    for (size_t i = 0; i < account->roles.count; i++) {
        account->roles.items[i].is_default = contains(&roles, account->roles.items[i].role);
    }
    return true;
}

static bool would_loop(const Accounts *accounts, const Account *role, AccountName holder) {
    AccountNames held = {0};
    for (size_t i = 0; i < role->roles.count; i++) {
        vector_push(accounts->arena, &held, role->roles.items[i].role);
    }
    AccountNames reached = accounts_expand_roles(accounts, accounts->arena, role, &held);
    return account_name_equals(role->name, holder) || contains(&reached, holder);
}

static bool change_role(const Command *command, Accounts *accounts, Account *account,
                        AccountName name, Error *error) {
    const Account *role = accounts_find(accounts, name);
    if (!role) {
        return fail(error, ERROR_UNKNOWN_ROLE, "Unknown authorization ID `%s`@`%s`", name.user,
                    name.host);
    }
    if (command->statement->kind == NODE_REVOKE_ROLE) {
        return account_remove_role(account, name) || command->statement->user->if_exists ||
               fail_not_granted(name, account->name, error);
    }
    if (would_loop(accounts, role, account->name)) {
        return fail(error, ERROR_USER_OPERATION_FAILED, "Granting `%s` to `%s` would make a loop",
                    name.user, account->name.user);
    }
    if (!account_find_role(account, name)) {
        vector_push(accounts->arena, &account->roles, (RoleGrant){.role = role->name});
    }
    account_find_role(account, name)->admin_option |= command->statement->user->grant_option;
    return true;
}

static bool change_roles(Accounts *accounts, void *context, Error *error) {
    const Command *command = context;
    const UserSpecifications *users = &command->statement->user->users;
    AccountNames roles = listed_roles(command);
    bool changed = true;
    for (size_t i = 0; changed && i < users->count; i++) {
        AccountName name = account_named(command->session, &users->items[i]);
        Account *account = accounts_find(accounts, name);
        if (!account) {
            return fail_no_account(name, error);
        }
        if (command->statement->kind == NODE_SET_DEFAULT_ROLE) {
            changed = set_default_roles(command, account, error);
            continue;
        }
        for (size_t role = 0; changed && role < roles.count; role++) {
            changed = change_role(command, accounts, account, roles.items[role], error);
        }
    }
    return changed;
}

static bool administers_roles(const Command *command) {
    const Session *session = command->session;
    const Account *own =
        accounts_find(users_snapshot(session->instance->users, command->arena), session->account);
    AccountNames roles = listed_roles(command);
    for (size_t i = 0; i < roles.count; i++) {
        const RoleGrant *held = own ? account_find_role(own, roles.items[i]) : NULL;
        if (!held || !held->admin_option) {
            return false;
        }
    }
    return true;
}

bool command_grant_role(Command *command, Error *error) {
    const Session *session = command->session;
    bool allowed =
        command->statement->kind == NODE_SET_DEFAULT_ROLE
            ? is_about_own_account(session, command->statement->user) ||
                  access_check(session, PRIVILEGE_CREATE_USER, error)
            : administers_roles(command) || access_check(session, PRIVILEGE_SUPER, error);
    return allowed && users_change(session->instance->users, change_roles, command, error);
}
