/* SHOW GRANTS: statements that would give the account its rights again. */
#include "catalog/access.h"
#include "catalog/resolve.h"
#include "command/account/account.h"

static void append_name(Buffer *text, const char *name) {
    if (name) {
        buffer_append_quoted(text, slice_of(name), '`');
    } else {
        buffer_append_byte(text, '*');
    }
}

static void append_account(Buffer *text, AccountName name) {
    append_name(text, name.user);
    buffer_append_byte(text, '@');
    append_name(text, name.host);
}

static void append_object(Buffer *text, Securable object) {
    if (object.level == ON_CATALOG || object.level == ON_LOCATION) {
        buffer_append_text(text, object.level == ON_CATALOG ? "CATALOG " : "LOCATION ");
        append_name(text, object.name);
        return;
    }
    if (object.name && !catalog_is_internal(object.name)) {
        append_name(text, object.name);
        buffer_append_byte(text, '.');
    }
    append_name(text, object.database);
    buffer_append_byte(text, '.');
    append_name(text, object.table);
}

static bool send(Command *command, Buffer *text, AccountName account, const char *ending,
                 Error *error) {
    buffer_append_text(text, " TO ");
    append_account(text, account);
    buffer_append_text(text, ending);
    Value cell = value_text(buffer_finish(text, command->arena));
    return command->sink->row(command->sink, &cell, error);
}

static bool send_grant(Command *command, AccountName account, Grant grant, Error *error) {
    SecurableLevel level = grant.object.level;
    TextList names =
        privileges_names(command->arena, grant.privileges & privileges_all(level), level);
    Buffer text = {0};
    buffer_append_text(&text, names.count ? "GRANT " : "GRANT USAGE");
    for (size_t i = 0; i < names.count; i++) {
        buffer_printf(&text, "%s%s", i ? ", " : "", names.items[i]);
    }
    buffer_append_text(&text, " ON ");
    append_object(&text, grant.object);
    bool grants = grant.privileges & PRIVILEGE_GRANT_OPTION;
    return send(command, &text, account, grants ? " WITH GRANT OPTION" : "", error);
}

static bool send_grants(Command *command, AccountName account, const Grants *grants, Error *error) {
    Grant global = {0};
    for (size_t i = 0; i < grants->count; i++) {
        global = grants->items[i].object.level == ON_SERVER ? grants->items[i] : global;
    }
    bool sent = send_grant(command, account, global, error);
    for (size_t i = 0; sent && i < grants->count; i++) {
        sent = grants->items[i].object.level == ON_SERVER ||
               send_grant(command, account, grants->items[i], error);
    }
    return sent;
}

static bool send_roles(Command *command, const Account *account, Error *error) {
    bool sent = true;
    for (size_t i = 0; sent && i < account->roles.count; i++) {
        RoleGrant held = account->roles.items[i];
        Buffer text = {0};
        buffer_append_text(&text, "GRANT ");
        append_account(&text, held.role);
        sent = send(command, &text, account->name, held.admin_option ? " WITH ADMIN OPTION" : "",
                    error);
    }
    return sent;
}

bool command_show_grants(Command *command, Error *error) {
    const Session *session = command->session;
    const UserStatement *statement = command->statement->user;
    bool own = is_about_own_account(session, statement);
    if (!own && !access_check(session, PRIVILEGE_CREATE_USER, error)) {
        return false;
    }
    AccountName name = account_named(session, &statement->users.items[0]);
    const Accounts *accounts = users_snapshot(session->instance->users, command->arena);
    const Account *account = accounts_find(accounts, name);
    if (!account) {
        return fail(error, ERROR_NO_SUCH_GRANT,
                    "There is no such grant defined for user '%s' on host '%s'", name.user,
                    name.host);
    }
    AccountNames roles = session->rights.roles;
    if ((!own || statement->roles.count) && !choose_roles(command, account, &roles, error)) {
        return false;
    }
    Grants grants = accounts_effective_grants(accounts, command->arena, account, &roles);
    const char *title = arena_printf(command->arena, "Grants for %s@%s", name.user, name.host);
    return rows_begin_text(command->sink, command->arena, &title, 1, error) &&
           send_grants(command, name, &grants, error) && send_roles(command, account, error);
}
