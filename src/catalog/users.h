/* Accounts, their passwords and what they may do. Any thread may call these.
 * An account holds either every privilege, or SELECT on some local databases and tables. */
#pragma once

#include "db/database.h"

typedef struct Users Users;

typedef struct AccountName {
    const char *user;
    const char *host; /* a pattern, such as "%" or "10.0.%" */
} AccountName;

/* Loads the accounts from the system schema, which must exist; on first start it makes root. */
Users *users_open(DbDatabase *database, Error *error);
/* Takes NULL. */
void users_close(Users *users);

typedef enum PasswordMethod {
    PASSWORD_NATIVE,
    PASSWORD_SHA2
} PasswordMethod;

typedef struct Login {
    const char *user;
    const char *address;
    bool from_loopback;
    PasswordMethod method;
    Slice challenge;
    Slice response;
} Login;

/* Names the account that a login proves, in the arena. */
MUST_USE bool users_authenticate(Users *users, Arena *arena, const Login *login,
                                 AccountName *account, Error *error);
bool users_root_has_password(Users *users);

bool users_is_administrator(Users *users, AccountName account);
/* Whether it may read a local table or view; with a NULL table, anything in the database. */
bool users_may_read(Users *users, AccountName account, const char *database, const char *table);

/* SELECT on `*.*` (both NULL), `database.*` or `database.table`; or, with `all`, everything. */
typedef struct Grant {
    bool all;
    const char *database;
    const char *table;
} Grant;
typedef VECTOR(Grant) Grants;

typedef enum AccountAction {
    ACCOUNT_CREATE,
    ACCOUNT_SET_PASSWORD,
    ACCOUNT_DROP,
    ACCOUNT_GRANT,
    ACCOUNT_REVOKE,
} AccountAction;

typedef struct AccountChange {
    AccountAction action;
    AccountName name;
    Slice password; /* empty for none */
    Grant grant;
} AccountChange;

/* Makes all of the changes, durably, or none. */
MUST_USE bool users_change(Users *users, const AccountChange *changes, size_t count, Error *error);
/* Copies them into the arena. False if there is no such account. */
bool users_grants(Users *users, Arena *arena, AccountName account, Grants *grants);
