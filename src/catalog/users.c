#include "catalog/users.h"

#include "base/memory.h"
#include "catalog/account_store.h"
#include "catalog/password.h"
#include "catalog/system.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Snapshot {
    Accounts accounts;
    atomic_size_t holders;
} Snapshot;

struct Users {
    pthread_mutex_t change_lock; /* guards the connection */
    DbConnection *connection;
    pthread_mutex_t lock; /* guards `current` */
    Snapshot *current;
    _Atomic uint64_t generation;
};

static const AccountName root_name = {"root", "%"};

static Snapshot *create_snapshot(void) {
    Arena *arena = arena_create();
    Snapshot *snapshot = arena_new(arena, Snapshot);
    snapshot->accounts.arena = arena;
    snapshot->holders = 1;
    return snapshot;
}

static void release_snapshot(void *object) {
    Snapshot *snapshot = object;
    if (snapshot && --snapshot->holders == 0) {
        arena_destroy(snapshot->accounts.arena);
    }
}

uint64_t users_generation(Users *users) {
    return users->generation;
}

const Accounts *users_snapshot(Users *users, Arena *arena) {
    pthread_mutex_lock(&users->lock);
    Snapshot *snapshot = users->current;
    snapshot->holders++;
    pthread_mutex_unlock(&users->lock);
    arena_defer(arena, release_snapshot, snapshot);
    return &snapshot->accounts;
}

static bool check_administrator_remains(const Accounts *accounts, Error *error) {
    PrivilegeSet all = privileges_all(ON_SERVER) | PRIVILEGE_GRANT_OPTION;
    for (size_t i = 0; i < accounts->list.count; i++) {
        const Account *account = accounts->list.items[i];
        for (size_t grant = 0; !account->locked && grant < account->grants.count; grant++) {
            if (account->grants.items[grant].privileges == all) {
                return true;
            }
        }
    }
    return fail(error, ERROR_USER_OPERATION_FAILED,
                "That would leave no account with all privileges. Grant them to another first");
}

/* The result is loaded anew, so that it is just what the next start will find. */
static bool store_change(DbConnection *connection, AccountsChange change, void *context,
                         Accounts *result, Error *error) {
    Accounts draft = {.arena = arena_create()};
    bool stored = account_store_load(connection, &draft, error) && change(&draft, context, error) &&
                  check_administrator_remains(&draft, error) &&
                  account_store_save(connection, &draft, error) &&
                  account_store_load(connection, result, error);
    arena_destroy(draft.arena);
    return stored;
}

bool users_change(Users *users, AccountsChange change, void *context, Error *error) {
    Snapshot *snapshot = create_snapshot();
    pthread_mutex_lock(&users->change_lock);
    DbConnection *connection = users->connection;
    bool changed =
        db_run(connection, "BEGIN", error) &&
        system_finish(connection,
                      store_change(connection, change, context, &snapshot->accounts, error), error);
    if (changed) {
        pthread_mutex_lock(&users->lock);
        Snapshot *old = users->current;
        users->current = snapshot;
        snapshot = old;
        pthread_mutex_unlock(&users->lock);
        users->generation++;
    }
    pthread_mutex_unlock(&users->change_lock);
    release_snapshot(snapshot);
    return changed;
}

static bool add_root(Accounts *accounts, void *context, Error *error) {
    (void)context;
    (void)error;
    Grant everything = {.privileges = privileges_all(ON_SERVER) | PRIVILEGE_GRANT_OPTION};
    grants_add(accounts->arena, &accounts_add(accounts, root_name)->grants, everything);
    return true;
}

static bool load(Users *users, Error *error) {
    DbConnection *connection = users->connection;
    Accounts *accounts = &users->current->accounts;
    return db_run(connection, "BEGIN", error) &&
           system_finish(connection, account_store_open(connection, error), error) &&
           account_store_load(connection, accounts, error) &&
           (accounts->list.count > 0 || users_change(users, add_root, NULL, error));
}

Users *users_open(DbDatabase *database, Error *error) {
    Users *users = memory_allocate(sizeof *users);
    *users = (Users){.change_lock = PTHREAD_MUTEX_INITIALIZER,
                     .connection = db_connect(database, NULL, error),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .current = create_snapshot(),
                     .generation = 1};
    if (!users->connection || !load(users, error)) {
        users_close(users);
        return NULL;
    }
    return users;
}

void users_close(Users *users) {
    if (users) {
        db_disconnect(users->connection);
        release_snapshot(users->current);
        free(users);
    }
}

const Account *users_find_for_login(Users *users, Arena *arena, const Login *login) {
    const Accounts *accounts = users_snapshot(users, arena);
    for (size_t i = 0; i < accounts->list.count; i++) {
        const Account *account = accounts->list.items[i];
        if (strcmp(account->name.user, login->user) == 0 &&
            (name_like(login->address, account->name.host) ||
             (login->from_loopback && name_equals(account->name.host, "localhost")))) {
            return account;
        }
    }
    return NULL;
}

bool users_authenticate(const Account *account, const Login *login, Error *error) {
    bool sent_password = login->response.length > 0;
    if (!account || !password_matches(login, account->verifiers[login->method]) ||
        !(sent_password || login->from_loopback)) {
        return fail(error, ERROR_LOGIN_DENIED,
                    "Access denied for user '%s'@'%s' (using password: %s)", login->user,
                    login->address, sent_password ? "YES" : "NO");
    }
    if (account->locked) {
        return fail(error, ERROR_ACCOUNT_LOCKED,
                    "Access denied for user '%s'@'%s'. Account is locked.", login->user,
                    login->address);
    }
    return login->encrypted || !account->requires_tls ||
           fail(error, ERROR_LOGIN_DENIED,
                "Access denied for user '%s'@'%s': the account must connect with TLS", login->user,
                login->address);
}

bool users_root_has_password(Users *users) {
    Arena *arena = arena_create();
    const Account *root = accounts_find(users_snapshot(users, arena), root_name);
    bool has_password = !root || root->verifiers[PASSWORD_NATIVE][0];
    arena_destroy(arena);
    return has_password;
}
