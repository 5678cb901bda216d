#include "catalog/account.h"

#include <string.h>

bool account_name_equals(AccountName a, AccountName b) {
    return strcmp(a.user, b.user) == 0 && strcmp(a.host, b.host) == 0;
}

static AccountName account_name_copy(Arena *arena, AccountName name) {
    return (AccountName){arena_text(arena, name.user), arena_text(arena, name.host)};
}

Account *accounts_find(const Accounts *accounts, AccountName name) {
    for (size_t i = 0; i < accounts->list.count; i++) {
        if (account_name_equals(accounts->list.items[i]->name, name)) {
            return accounts->list.items[i];
        }
    }
    return NULL;
}

Account *accounts_add(Accounts *accounts, AccountName name) {
    Account *account = arena_new(accounts->arena, Account);
    *account = (Account){.name = account_name_copy(accounts->arena, name), .verifiers = {"", ""}};
    vector_push(accounts->arena, &accounts->list, account);
    return account;
}

void accounts_remove(Accounts *accounts, AccountName name) {
    size_t kept = 0;
    for (size_t i = 0; i < accounts->list.count; i++) {
        Account *account = accounts->list.items[i];
        account_remove_role(account, name);
        if (!account_name_equals(account->name, name)) {
            accounts->list.items[kept++] = account;
        }
    }
    accounts->list.count = kept;
}

static Grant *find_grant(const Grants *grants, Securable object) {
    for (size_t i = 0; i < grants->count; i++) {
        if (securable_equals(grants->items[i].object, object)) {
            return &grants->items[i];
        }
    }
    return NULL;
}

void grants_add(Arena *arena, Grants *grants, Grant grant) {
    Grant *existing = find_grant(grants, grant.object);
    if (existing) {
        existing->privileges |= grant.privileges;
    } else if (grant.privileges) {
        vector_push(arena, grants, (Grant){securable_copy(arena, grant.object), grant.privileges});
    }
}

static void drop_empty_grants(Grants *grants) {
    size_t kept = 0;
    for (size_t i = 0; i < grants->count; i++) {
        if (grants->items[i].privileges) {
            grants->items[kept++] = grants->items[i];
        }
    }
    grants->count = kept;
}

bool grants_remove(Grants *grants, Grant grant) {
    Grant *existing = find_grant(grants, grant.object);
    if (existing) {
        existing->privileges &= ~grant.privileges;
        drop_empty_grants(grants);
    }
    return existing != NULL;
}

void grants_forget(Grants *grants, Securable object) {
    for (size_t i = 0; i < grants->count; i++) {
        if (securable_contains(object, grants->items[i].object)) {
            grants->items[i].privileges = 0;
        }
    }
    drop_empty_grants(grants);
}

RoleGrant *account_find_role(const Account *account, AccountName role) {
    for (size_t i = 0; i < account->roles.count; i++) {
        if (account_name_equals(account->roles.items[i].role, role)) {
            return &account->roles.items[i];
        }
    }
    return NULL;
}

bool account_remove_role(Account *account, AccountName role) {
    RoleGrant *held = account_find_role(account, role);
    if (held) {
        size_t later = --account->roles.count - (size_t)(held - account->roles.items);
        memmove(held, held + 1, later * sizeof *held);
    }
    return held != NULL;
}

static void add_once(Arena *arena, AccountNames *names, AccountName name) {
    for (size_t i = 0; i < names->count; i++) {
        if (account_name_equals(names->items[i], name)) {
            return;
        }
    }
    vector_push(arena, names, name);
}

AccountNames accounts_expand_roles(const Accounts *accounts, Arena *arena, const Account *account,
                                   const AccountNames *roles) {
    AccountNames all = {0};
    for (size_t i = 0; i < roles->count; i++) {
        if (account_find_role(account, roles->items[i])) {
            add_once(arena, &all, roles->items[i]);
        }
    }
    for (size_t i = 0; i < all.count; i++) {
        const Account *role = accounts_find(accounts, all.items[i]);
        for (size_t held = 0; role && held < role->roles.count; held++) {
            add_once(arena, &all, role->roles.items[held].role);
        }
    }
    return all;
}

static void add_grants_of(Arena *arena, Grants *grants, const Account *account) {
    for (size_t i = 0; account && i < account->grants.count; i++) {
        grants_add(arena, grants, account->grants.items[i]);
    }
}

Grants accounts_effective_grants(const Accounts *accounts, Arena *arena, const Account *account,
                                 const AccountNames *roles) {
    Grants grants = {0};
    add_grants_of(arena, &grants, account);
    AccountNames all = accounts_expand_roles(accounts, arena, account, roles);
    for (size_t i = 0; i < all.count; i++) {
        add_grants_of(arena, &grants, accounts_find(accounts, all.items[i]));
    }
    return grants;
}
