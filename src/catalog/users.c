/* The system tables hold the accounts. A copy in memory, loaded anew after each change, answers
 * the checks that every statement makes. */
#include "catalog/users.h"

#include "base/memory.h"
#include "catalog/password.h"
#include "catalog/system.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define ACCOUNTS SYSTEM_SCHEMA ".accounts"
#define GRANTS SYSTEM_SCHEMA ".grants"
#define OF_ACCOUNT " WHERE account_user = $1 AND account_host = $2"

/* A grant's empty database or table name stands for `*`. */
static const char create_tables[] =
    "CREATE TABLE IF NOT EXISTS " ACCOUNTS " (account_user VARCHAR, account_host VARCHAR,"
    " native_verifier VARCHAR, sha2_verifier VARCHAR);"
    "CREATE TABLE IF NOT EXISTS " GRANTS " (account_user VARCHAR, account_host VARCHAR,"
    " privilege VARCHAR, database_name VARCHAR, table_name VARCHAR)";

typedef struct Account {
    AccountName name;
    const char *verifiers[2]; /* by PasswordMethod */
    Grants grants;
} Account;

typedef struct Accounts {
    Arena *arena;
    VECTOR(Account) list; /* the most specific host first */
} Accounts;

struct Users {
    pthread_mutex_t change_lock; /* guards the connection */
    DbConnection *connection;
    pthread_rwlock_t lock; /* guards the accounts */
    Accounts accounts;
};

static Account *find(const Accounts *accounts, AccountName name) {
    for (size_t i = 0; i < accounts->list.count; i++) {
        Account *account = &accounts->list.items[i];
        if (strcmp(account->name.user, name.user) == 0 &&
            strcmp(account->name.host, name.host) == 0) {
            return account;
        }
    }
    return NULL;
}

static const char *unless_empty(Value value) {
    return value.bytes.length > 0 ? value.bytes.data : NULL;
}

static bool load(DbConnection *connection, Accounts *accounts, Error *error) {
    static const char query[] =
        "SELECT account_user, account_host, native_verifier, sha2_verifier, privilege,"
        " database_name, table_name FROM " ACCOUNTS " LEFT JOIN " GRANTS
        " USING (account_user, account_host)"
        " ORDER BY contains(account_host, '%'), length(account_host) DESC, 1, 2, 6, 7";
    DbRows rows;
    if (!db_query(connection, accounts->arena, query, DB_NO_PARAMETERS, &rows, error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const Value *row = rows.items[i];
        Account account = {.name = {row[0].bytes.data, row[1].bytes.data},
                           .verifiers = {row[2].bytes.data, row[3].bytes.data}};
        if (!find(accounts, account.name)) {
            vector_push(accounts->arena, &accounts->list, account);
        }
        if (row[4].kind != VALUE_NULL) {
            Grant grant = {.all = slice_is(row[4].bytes, "ALL"),
                           .database = unless_empty(row[5]),
                           .table = unless_empty(row[6])};
            vector_push(accounts->arena, &find(accounts, account.name)->grants, grant);
        }
    }
    return true;
}

static bool store_account(DbConnection *connection, Arena *arena, const AccountChange *change,
                          Error *error) {
    Value user = value_text(change->name.user);
    Value host = value_text(change->name.host);
    uint64_t removed = 0;
    if (!db_execute(connection, "DELETE FROM " ACCOUNTS OF_ACCOUNT, DB_PARAMETERS(user, host),
                    &removed, error)) {
        return false;
    }
    if ((removed > 0) == (change->action == ACCOUNT_CREATE)) {
        return fail(error, ERROR_USER_OPERATION_FAILED, "The account '%s'@'%s' %s",
                    change->name.user, change->name.host,
                    removed > 0 ? "already exists" : "does not exist");
    }
    if (change->action == ACCOUNT_DROP) {
        return db_execute(connection, "DELETE FROM " GRANTS OF_ACCOUNT, DB_PARAMETERS(user, host),
                          NULL, error);
    }
    Value native = value_text(password_verifier(arena, PASSWORD_NATIVE, change->password));
    Value sha2 = value_text(password_verifier(arena, PASSWORD_SHA2, change->password));
    return db_execute(connection, "INSERT INTO " ACCOUNTS " VALUES ($1, $2, $3, $4)",
                      DB_PARAMETERS(user, host, native, sha2), NULL, error);
}

static bool store_grant(DbConnection *connection, const AccountChange *change, Error *error) {
    const Grant *grant = &change->grant;
    DbParameters row = DB_PARAMETERS(value_text(change->name.user), value_text(change->name.host),
                                     value_text(grant->all ? "ALL" : "SELECT"),
                                     value_text(grant->database ? grant->database : ""),
                                     value_text(grant->table ? grant->table : ""));
    /* Revoking everything takes the narrower grants too. */
    if (grant->all && change->action == ACCOUNT_REVOKE) {
        return db_execute(connection, "DELETE FROM " GRANTS OF_ACCOUNT,
                          (DbParameters){row.values, 2}, NULL, error);
    }
    uint64_t count = 0;
    if (!db_execute(connection,
                    "DELETE FROM " GRANTS OF_ACCOUNT " AND privilege = $3"
                    " AND lower(database_name) = lower($4) AND lower(table_name) = lower($5)",
                    row, &count, error)) {
        return false;
    }
    if (change->action == ACCOUNT_REVOKE) {
        return count > 0 || fail(error, ERROR_NO_SUCH_GRANT,
                                 "There is no such grant defined for user '%s' on host '%s'",
                                 change->name.user, change->name.host);
    }
    return db_execute(connection,
                      "INSERT INTO " GRANTS " SELECT $1, $2, $3, $4, $5 FROM " ACCOUNTS OF_ACCOUNT,
                      row, &count, error) &&
           (count > 0 ||
            fail(error, ERROR_USER_OPERATION_FAILED, "The account '%s'@'%s' does not exist",
                 change->name.user, change->name.host));
}

static bool holds_all(const Account *account) {
    for (size_t i = 0; account && i < account->grants.count; i++) {
        if (account->grants.items[i].all) {
            return true;
        }
    }
    return false;
}

static bool check_administrator_remains(const Accounts *accounts, Error *error) {
    for (size_t i = 0; i < accounts->list.count; i++) {
        if (holds_all(&accounts->list.items[i])) {
            return true;
        }
    }
    return fail(error, ERROR_USER_OPERATION_FAILED,
                "That would leave no account with all privileges. Grant them to another first");
}

static bool store(DbConnection *connection, Accounts *result, const AccountChange *changes,
                  size_t count, Error *error) {
    bool stored = true;
    for (size_t i = 0; stored && i < count; i++) {
        bool is_grant = changes[i].action == ACCOUNT_GRANT || changes[i].action == ACCOUNT_REVOKE;
        stored = is_grant ? store_grant(connection, &changes[i], error)
                          : store_account(connection, result->arena, &changes[i], error);
    }
    return stored && load(connection, result, error) && check_administrator_remains(result, error);
}

bool users_change(Users *users, const AccountChange *changes, size_t count, Error *error) {
    Accounts accounts = {.arena = arena_create()};
    pthread_mutex_lock(&users->change_lock);
    DbConnection *connection = users->connection;
    bool changed =
        db_run(connection, "BEGIN", error) &&
        system_finish(connection, store(connection, &accounts, changes, count, error), error);
    if (changed) {
        pthread_rwlock_wrlock(&users->lock);
        Accounts old = users->accounts;
        users->accounts = accounts;
        accounts = old;
        pthread_rwlock_unlock(&users->lock);
    }
    pthread_mutex_unlock(&users->change_lock);
    arena_destroy(accounts.arena);
    return changed;
}

Users *users_open(DbDatabase *database, Error *error) {
    static const AccountChange create_root[] = {
        {.action = ACCOUNT_CREATE, .name = {"root", "%"}},
        {.action = ACCOUNT_GRANT, .name = {"root", "%"}, .grant = {.all = true}},
    };
    Users *users = memory_allocate(sizeof *users);
    *users = (Users){.change_lock = PTHREAD_MUTEX_INITIALIZER,
                     .connection = db_connect(database, NULL, error),
                     .lock = PTHREAD_RWLOCK_INITIALIZER,
                     .accounts = {.arena = arena_create()}};
    if (users->connection && db_run(users->connection, create_tables, error) &&
        load(users->connection, &users->accounts, error) &&
        (users->accounts.list.count > 0 ||
         users_change(users, create_root, COUNT_OF(create_root), error))) {
        return users;
    }
    users_close(users);
    return NULL;
}

void users_close(Users *users) {
    if (users) {
        db_disconnect(users->connection);
        arena_destroy(users->accounts.arena);
        free(users);
    }
}

static const Account *find_for_login(const Accounts *accounts, const Login *login) {
    for (size_t i = 0; i < accounts->list.count; i++) {
        const Account *account = &accounts->list.items[i];
        if (strcmp(account->name.user, login->user) == 0 &&
            (name_like(login->address, account->name.host) ||
             (login->from_loopback && name_equals(account->name.host, "localhost")))) {
            return account;
        }
    }
    return NULL;
}

bool users_authenticate(Users *users, Arena *arena, const Login *login, AccountName *account,
                        Error *error) {
    bool sent_password = login->response.length > 0;
    pthread_rwlock_rdlock(&users->lock);
    const Account *found = find_for_login(&users->accounts, login);
    bool proven = found && password_matches(login, found->verifiers[login->method]) &&
                  (sent_password || login->from_loopback);
    if (proven) {
        *account =
            (AccountName){arena_text(arena, found->name.user), arena_text(arena, found->name.host)};
    }
    pthread_rwlock_unlock(&users->lock);
    return proven ||
           fail(error, ERROR_LOGIN_DENIED, "Access denied for user '%s'@'%s' (using password: %s)",
                login->user, login->address, sent_password ? "YES" : "NO");
}

bool users_root_has_password(Users *users) {
    pthread_rwlock_rdlock(&users->lock);
    const Account *root = find(&users->accounts, (AccountName){"root", "%"});
    bool has_password = !root || root->verifiers[PASSWORD_NATIVE][0];
    pthread_rwlock_unlock(&users->lock);
    return has_password;
}

bool users_is_administrator(Users *users, AccountName account) {
    pthread_rwlock_rdlock(&users->lock);
    bool all = holds_all(find(&users->accounts, account));
    pthread_rwlock_unlock(&users->lock);
    return all;
}

bool users_may_read(Users *users, AccountName account, const char *database, const char *table) {
    pthread_rwlock_rdlock(&users->lock);
    const Account *found = find(&users->accounts, account);
    bool allowed = false;
    for (size_t i = 0; found && !allowed && i < found->grants.count; i++) {
        const Grant *grant = &found->grants.items[i];
        allowed = (!grant->database || name_equals(grant->database, database)) &&
                  (!grant->table || !table || name_equals(grant->table, table));
    }
    pthread_rwlock_unlock(&users->lock);
    return allowed;
}

bool users_grants(Users *users, Arena *arena, AccountName account, Grants *grants) {
    *grants = (Grants){0};
    pthread_rwlock_rdlock(&users->lock);
    const Account *found = find(&users->accounts, account);
    for (size_t i = 0; found && i < found->grants.count; i++) {
        Grant grant = found->grants.items[i];
        grant.database = arena_text(arena, grant.database);
        grant.table = arena_text(arena, grant.table);
        vector_push(arena, grants, grant);
    }
    pthread_rwlock_unlock(&users->lock);
    return found != NULL;
}
