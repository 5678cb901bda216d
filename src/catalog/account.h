/* Accounts as plain values in an arena. A role is a locked account, as in MySQL. */
#pragma once

#include "catalog/privilege.h"

typedef struct AccountName {
    const char *user;
    const char *host; /* a pattern, such as "%" or "10.0.%" */
} AccountName;
typedef VECTOR(AccountName) AccountNames;

typedef struct RoleGrant {
    AccountName role;
    bool is_default;
    bool admin_option;
} RoleGrant;

typedef struct Account {
    AccountName name;
    const char *verifiers[2]; /* by PasswordMethod; empty for no password */
    bool locked;
    bool requires_tls;
    uint32_t connection_limit;   /* or 0 */
    const char *default_catalog; /* or NULL */
    Grants grants;               /* each object once */
    VECTOR(RoleGrant) roles;
} Account;

typedef struct Accounts {
    Arena *arena;
    VECTOR(Account *) list;
} Accounts;

bool account_name_equals(AccountName a, AccountName b);

/* NULL if absent, here and below. */
Account *accounts_find(const Accounts *accounts, AccountName name);
Account *accounts_add(Accounts *accounts, AccountName name);
/* Also takes it from those who hold it as a role. */
void accounts_remove(Accounts *accounts, AccountName name);

void grants_add(Arena *arena, Grants *grants, Grant grant);
/* False if there is no grant on that object. */
bool grants_remove(Grants *grants, Grant grant);
/* Removes those on the object and within it. */
void grants_forget(Grants *grants, Securable object);

RoleGrant *account_find_role(const Account *account, AccountName role);
bool account_remove_role(Account *account, AccountName role);
/* Those of `roles` that the account holds, and every role that they hold in turn. */
AccountNames accounts_expand_roles(const Accounts *accounts, Arena *arena, const Account *account,
                                   const AccountNames *roles);
/* Copies of the account's own grants, merged with those that it has through `roles`. */
Grants accounts_effective_grants(const Accounts *accounts, Arena *arena, const Account *account,
                                 const AccountNames *roles);
