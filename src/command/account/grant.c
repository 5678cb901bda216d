/* GRANT and REVOKE of privileges. */
#include "catalog/access.h"
#include "catalog/locations.h"
#include "catalog/registry.h"
#include "catalog/resolve.h"
#include "command/account/account.h"

typedef struct GrantChange {
    const Command *command;
    Grant grant;
    bool everything; /* REVOKE ALL ON *.*, which takes the narrower grants too */
} GrantChange;

static bool read_tables(const Session *session, TableName given, Securable *object, Error *error) {
    ObjectName name = {given.catalog, given.database, given.table};
    name.catalog = name.catalog ? name.catalog : session->catalog;
    name.database = name.database ? name.database : session->database;
    if (!name.database) {
        return fail(error, ERROR_NO_DATABASE_SELECTED, "No database selected");
    }
    *object = name.table ? securable_table(name.catalog, name.database, name.table)
                         : securable_database(name.catalog, name.database);
    return (name.database[0] && (!name.table || name.table[0])) ||
           fail(error, ERROR_BAD_TABLE_NAME, "A grant cannot name an empty database or table");
}

static bool read_object(const Command *command, Securable *object, Error *error) {
    const UserStatement *statement = command->statement->user;
    switch (statement->level) {
    case GRANT_ON_CATALOG:
        *object = securable_catalog(statement->object.catalog);
        return true;
    case GRANT_ON_LOCATION:
        *object = securable_location(statement->location);
        return true;
    default:
        return statement->on_everything ||
               read_tables(command->session, statement->object, object, error);
    }
}

static bool read_privileges(const UserStatement *statement, Grant *grant, Error *error) {
    PrivilegeSet allowed = privileges_all(grant->object.level) | PRIVILEGE_GRANT_OPTION;
    grant->privileges = statement->grant_option ? PRIVILEGE_GRANT_OPTION : 0;
    for (size_t i = 0; i < statement->privileges.count; i++) {
        const char *name = statement->privileges.items[i];
        PrivilegeSet named = 0;
        if (!privileges_from_name(name, grant->object.level, &named) || named == PRIVILEGE_OWNER) {
            return fail(error, ERROR_NOT_SUPPORTED, "Tarn has no privilege %s", name);
        }
        if (named & ~allowed) {
            return fail(error, ERROR_BAD_GRANT_LEVEL, "%s cannot be granted on that kind of object",
                        name);
        }
        grant->privileges |= named;
    }
    return true;
}

/* A grant on a name that does not exist would be forgotten when it is created. */
static bool check_exists(const Command *command, Securable object, Error *error) {
    if (object.level == ON_LOCATION) {
        return locations_find(command->session->instance->locations, command->arena, object.name,
                              error);
    }
    return object.level == ON_SERVER || catalog_is_internal(object.name) ||
           registry_find(command->session->instance->registry, command->arena, object.name, error);
}

static bool revoke(const GrantChange *change, Account *account, Error *error) {
    if (change->everything) {
        account->grants.count = 0;
        return true;
    }
    return grants_remove(&account->grants, change->grant) ||
           change->command->statement->user->if_exists ||
           fail(error, ERROR_NO_SUCH_GRANT,
                "There is no such grant defined for user '%s' on host '%s'", account->name.user,
                account->name.host);
}

static bool apply(Accounts *accounts, void *context, Error *error) {
    const GrantChange *change = context;
    const Node *statement = change->command->statement;
    for (size_t i = 0; i < statement->user->users.count; i++) {
        AccountName name =
            account_named(change->command->session, &statement->user->users.items[i]);
        Account *account = accounts_find(accounts, name);
        if (!account && statement->kind == NODE_GRANT) {
            return fail_no_account(name, error);
        }
        if (statement->kind == NODE_GRANT) {
            grants_add(accounts->arena, &account->grants, change->grant);
        } else if (!revoke(change, account ? account : &(Account){.name = name}, error)) {
            return false;
        }
    }
    return true;
}

static bool says_all(const UserStatement *statement) {
    return statement->privileges.count > 0 && name_equals(statement->privileges.items[0], "ALL");
}

bool command_grant(Command *command, Error *error) {
    GrantChange change = {.command = command};
    Grant *grant = &change.grant;
    bool granting = command->statement->kind == NODE_GRANT;
    if (!read_object(command, &grant->object, error) ||
        !read_privileges(command->statement->user, grant, error)) {
        return false;
    }
    bool is_all = says_all(command->statement->user);
    /* ALL ON *.* makes an administrator, who grants too. */
    change.everything = is_all && grant->object.level == ON_SERVER;
    grant->privileges |= change.everything ? PRIVILEGE_GRANT_OPTION : 0;
    PrivilegeSet needed = grant->privileges | PRIVILEGE_GRANT_OPTION;
    grant->privileges |= is_all && !granting ? PRIVILEGE_OWNER : 0;
    return access_check_on(command->session, needed, grant->object, error) &&
           (!granting || check_exists(command, grant->object, error)) &&
           users_change(command->session->instance->users, apply, &change, error);
}
