/* The server's accounts: durable, shared, and changed all at once. Any thread may call these. */
#pragma once

#include "catalog/account.h"
#include "db/database.h"

typedef struct Users Users;

/* Loads the accounts from the system schema, which must exist; on first start it makes root. */
Users *users_open(DbDatabase *database, Error *error);
/* Takes NULL. */
void users_close(Users *users);

/* Differs after every change. */
uint64_t users_generation(Users *users);
/* The accounts as they are now, which no later change touches; they last as long as the arena. */
const Accounts *users_snapshot(Users *users, Arena *arena);

/* Has `change` alter a copy, and keeps that durably if it succeeds. */
typedef bool (*AccountsChange)(Accounts *accounts, void *context, Error *error);
MUST_USE bool users_change(Users *users, AccountsChange change, void *context, Error *error);

typedef enum PasswordMethod {
    PASSWORD_NATIVE,
    PASSWORD_SHA2
} PasswordMethod;

typedef struct Login {
    const char *user;
    const char *address;
    bool from_loopback;
    bool encrypted;
    PasswordMethod method;
    Slice challenge;
    Slice response;
} Login;

/* The account that a login claims, from its user and address alone; or NULL. */
const Account *users_find_for_login(Users *users, Arena *arena, const Login *login);
/* Whether the login proves that account, which may be NULL, and may use it. */
MUST_USE bool users_authenticate(const Account *account, const Login *login, Error *error);
bool users_root_has_password(Users *users);
