#include "catalog/access.h"

#include "catalog/users.h"

enum {
    MOST_AUDITED_TABLES = 1000
};

void access_set_roles(Session *session, const AccountNames *roles) {
    Users *users = session->instance->users;
    Rights rights = {.arena = arena_create(), .generation = users_generation(users)};
    const Accounts *accounts = users_snapshot(users, rights.arena);
    const Account *account = accounts_find(accounts, session->account);
    for (size_t i = 0; account && i < account->roles.count; i++) {
        RoleGrant held = account->roles.items[i];
        bool active = !roles && held.is_default;
        for (size_t role = 0; roles && role < roles->count; role++) {
            active |= account_name_equals(roles->items[role], held.role);
        }
        if (active) {
            vector_push(rights.arena, &rights.roles, held.role);
        }
    }
    if (account) {
        rights.grants = accounts_effective_grants(accounts, rights.arena, account, &rights.roles);
    }
    arena_destroy(session->rights.arena);
    session->rights = rights;
}

void access_refresh(Session *session) {
    const Rights *rights = &session->rights;
    if (session->account.user && rights->generation != users_generation(session->instance->users)) {
        access_set_roles(session, rights->generation ? &rights->roles : NULL);
    }
}

void access_act_as_server(Session *session) {
    arena_destroy(session->rights.arena);
    session->rights = (Rights){.arena = arena_create()};
    Grant everything = {.privileges = privileges_all(ON_SERVER)};
    grants_add(session->rights.arena, &session->rights.grants, everything);
}

static PrivilegeSet granted(const Session *session, Securable object, bool count_global) {
    PrivilegeSet held = 0;
    for (size_t i = 0; i < session->rights.grants.count; i++) {
        const Grant *grant = &session->rights.grants.items[i];
        if ((count_global || grant->object.level != ON_SERVER) &&
            securable_contains(grant->object, object)) {
            held |= grant->privileges;
        }
    }
    return held;
}

static bool is_external(Securable object) {
    return object.level != ON_SERVER && object.level != ON_LOCATION &&
           !name_equals(object.name, INTERNAL_CATALOG);
}

/* A grant on *.* reaches into an external catalog only for those who may use that catalog, so that
 * a reader of all local tables does not gain each lake that is added. */
static PrivilegeSet held_on(const Session *session, Securable object) {
    bool count_global =
        !is_external(object) ||
        (granted(session, securable_catalog(object.name), true) & PRIVILEGE_USE_CATALOG);
    return granted(session, object, count_global);
}

bool access_may_on(const Session *session, PrivilegeSet privileges, Securable object) {
    return (held_on(session, object) & privileges) == privileges;
}

bool access_may(const Session *session, PrivilegeSet privileges) {
    return access_may_on(session, privileges, (Securable){0});
}

bool access_check(const Session *session, PrivilegeSet privileges, Error *error) {
    PrivilegeSet missing = privileges & ~held_on(session, (Securable){0});
    return !missing || fail(error, ERROR_PRIVILEGE_NEEDED,
                            "Access denied; you need the %s privilege for this operation",
                            privilege_name(missing));
}

bool access_check_global_variables(const Session *session, Error *error) {
    return access_may(session, PRIVILEGE_SUPER) ||
           access_check(session, PRIVILEGE_ALTER_SYSTEM, error);
}

bool access_may_see(const Session *session, Securable object) {
    PrivilegeSet held = held_on(session, object) & privileges_all(object.level);
    for (size_t i = 0; !held && i < session->rights.grants.count; i++) {
        const Grant *grant = &session->rights.grants.items[i];
        held = securable_contains(object, grant->object) ? grant->privileges : 0;
    }
    return held || (object.level == ON_CATALOG && !is_external(object));
}

static bool deny(const Session *session, PrivilegeSet missing, Securable object, Error *error) {
    const char *need = privilege_name(missing);
    const char *user = session->account.user;
    const char *host = session->account.host;
    if (object.level == ON_SERVER) {
        return access_check(session, missing, error);
    }
    if (object.level == ON_LOCATION) {
        return fail(error, ERROR_LOCATION_ACCESS_DENIED,
                    "Access denied for user '%s'@'%s' to location '%s': it needs %s", user, host,
                    object.name, need);
    }
    if (object.level == ON_CATALOG || !access_may_see(session, securable_catalog(object.name))) {
        return fail(error, ERROR_CATALOG_ACCESS_DENIED,
                    "Access denied for user '%s'@'%s' to catalog '%s': it needs %s", user, host,
                    object.name, need);
    }
    if (object.level == ON_DATABASE) {
        return fail(error, ERROR_DATABASE_ACCESS_DENIED,
                    "Access denied for user '%s'@'%s' to database '%s'", user, host,
                    object.database);
    }
    return fail(error, ERROR_TABLE_ACCESS_DENIED,
                "%s command denied to user '%s'@'%s' for table '%s'", need, user, host,
                object.table);
}

static void note_table(Session *session, Securable object) {
    TouchedTables *touched = &session->touched;
    if (object.level != ON_TABLE || !touched->arena || touched->list.count == MOST_AUDITED_TABLES) {
        return;
    }
    for (size_t i = 0; i < touched->list.count; i++) {
        if (securable_equals(touched->list.items[i], object)) {
            return;
        }
    }
    vector_push(touched->arena, &touched->list, securable_copy(touched->arena, object));
}

bool access_check_on(Session *session, PrivilegeSet privileges, Securable object, Error *error) {
    note_table(session, object);
    PrivilegeSet missing = privileges & ~held_on(session, object);
    return !missing || deny(session, missing, object, error);
}

bool access_check_see(Session *session, Securable object, Error *error) {
    static const PrivilegeSet usual[] = {
        [ON_SERVER] = PRIVILEGE_SELECT,   [ON_CATALOG] = PRIVILEGE_USE_CATALOG,
        [ON_DATABASE] = PRIVILEGE_SELECT, [ON_TABLE] = PRIVILEGE_SELECT,
        [ON_LOCATION] = PRIVILEGE_READ,
    };
    note_table(session, object);
    return access_may_see(session, object) || deny(session, usual[object.level], object, error);
}

bool access_check_owner(const Session *session, Securable object, Error *error) {
    PrivilegeSet to_create =
        object.level == ON_CATALOG ? PRIVILEGE_CREATE_CATALOG : PRIVILEGE_CREATE_LOCATION;
    if (access_may(session, PRIVILEGE_ALTER_SYSTEM)) {
        return true;
    }
    return access_check(session, to_create, error) &&
           (access_may_on(session, PRIVILEGE_OWNER, object) ||
            fail(error,
                 object.level == ON_CATALOG ? ERROR_CATALOG_ACCESS_DENIED
                                            : ERROR_LOCATION_ACCESS_DENIED,
                 "Access denied for user '%s'@'%s': only the creator of '%s' may change it, or "
                 "someone with ALTER SYSTEM",
                 session->account.user, session->account.host, object.name));
}

typedef struct Handover {
    Securable object;
    const AccountName *owner; /* or NULL */
} Handover;

static bool hand_over(Accounts *accounts, void *context, Error *error) {
    (void)error;
    const Handover *handover = context;
    for (size_t i = 0; i < accounts->list.count; i++) {
        grants_forget(&accounts->list.items[i]->grants, handover->object);
    }
    Account *owner = handover->owner ? accounts_find(accounts, *handover->owner) : NULL;
    if (owner) {
        PrivilegeSet all = privileges_all(handover->object.level);
        grants_add(accounts->arena, &owner->grants,
                   (Grant){handover->object, all | PRIVILEGE_GRANT_OPTION | PRIVILEGE_OWNER});
    }
    return true;
}

/* An administrator has every right on it already, and needs no grant for each one made. */
bool access_note_created(Session *session, Securable object, Error *error) {
    bool owned = session->account.user && !access_may(session, privileges_all(ON_SERVER));
    Handover handover = {object, owned ? &session->account : NULL};
    return users_change(session->instance->users, hand_over, &handover, error);
}

bool access_note_dropped(Session *session, Securable object, Error *error) {
    return users_change(session->instance->users, hand_over, &(Handover){object, NULL}, error);
}
