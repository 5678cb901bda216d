#include "catalog/account_store.h"

#include "catalog/system.h"
#include "db/quote.h"

#define ACCOUNTS SYSTEM_SCHEMA ".accounts"
#define PRIVILEGES SYSTEM_SCHEMA ".privileges"
#define ROLES SYSTEM_SCHEMA ".roles"
#define FORMAT_1_GRANTS SYSTEM_SCHEMA ".grants"
#define HOLDER "account_user VARCHAR, account_host VARCHAR"

/* Format 1 had the first four columns of an account, and grants of either everything or SELECT on
 * local objects, in which an empty name stood for `*`. */
static const char open_tables[] =
    "CREATE TABLE IF NOT EXISTS " ACCOUNTS " (" HOLDER ", native_verifier VARCHAR,"
    " sha2_verifier VARCHAR);"
    "CREATE TABLE IF NOT EXISTS " FORMAT_1_GRANTS " (" HOLDER ", privilege VARCHAR,"
    " database_name VARCHAR, table_name VARCHAR);"
    "ALTER TABLE " ACCOUNTS " ADD COLUMN locked BOOLEAN DEFAULT false;"
    "ALTER TABLE " ACCOUNTS " ADD COLUMN requires_tls BOOLEAN DEFAULT false;"
    "ALTER TABLE " ACCOUNTS " ADD COLUMN connection_limit BIGINT DEFAULT 0;"
    "ALTER TABLE " ACCOUNTS " ADD COLUMN default_catalog VARCHAR;"
    "CREATE TABLE " ROLES " (" HOLDER ", role_user VARCHAR, role_host VARCHAR,"
    " is_default BOOLEAN, admin_option BOOLEAN);"
    "CREATE TABLE " PRIVILEGES " (" HOLDER ", privilege VARCHAR, object_level VARCHAR,"
    " object_name VARCHAR, database_name VARCHAR, table_name VARCHAR);"
    "INSERT INTO " PRIVILEGES " SELECT account_user, account_host,"
    " unnest(if(privilege = 'ALL', ['ALL', 'GRANT OPTION'], [privilege])),"
    " CASE WHEN table_name <> '' THEN 'table' WHEN database_name <> '' THEN 'database'"
    " ELSE 'server' END, if(database_name <> '', 'internal', NULL),"
    " nullif(database_name, ''), nullif(table_name, '') FROM " FORMAT_1_GRANTS ";"
    "DROP TABLE " FORMAT_1_GRANTS;

static const char *const level_names[] = {
    [ON_SERVER] = "server", [ON_CATALOG] = "catalog",   [ON_DATABASE] = "database",
    [ON_TABLE] = "table",   [ON_LOCATION] = "location",
};

bool account_store_open(DbConnection *connection, Error *error) {
    static const char key[] = "account_tables";
    Arena *arena = arena_create();
    const char *version = NULL;
    bool opened = system_get(connection, arena, key, &version, error) &&
                  (version || (db_run(connection, open_tables, error) &&
                               system_put(connection, key, "2", error)));
    arena_destroy(arena);
    return opened;
}

static const char *text_of(Value value) {
    return value.kind == VALUE_NULL ? NULL : value.bytes.data;
}

static AccountName name_at(const Value *cells) {
    return (AccountName){cells[0].bytes.data, cells[1].bytes.data};
}

static void read_account(Accounts *accounts, const Value *row) {
    *accounts_add(accounts, name_at(row)) = (Account){
        .name = name_at(row),
        .verifiers = {text_of(row[2]), text_of(row[3])},
        .locked = row[4].integer != 0,
        .requires_tls = row[5].integer != 0,
        .connection_limit = (uint32_t)row[6].integer,
        .default_catalog = text_of(row[7]),
    };
}

static void read_privilege(Accounts *accounts, const Value *row) {
    Account *account = accounts_find(accounts, name_at(row));
    for (size_t level = 0; account && level < COUNT_OF(level_names); level++) {
        Grant grant = {{(SecurableLevel)level, text_of(row[4]), text_of(row[5]), text_of(row[6])},
                       0};
        if (slice_is(row[3].bytes, level_names[level]) &&
            privileges_from_name(text_of(row[2]), grant.object.level, &grant.privileges)) {
            grants_add(accounts->arena, &account->grants, grant);
        }
    }
}

static void read_role(Accounts *accounts, const Value *row) {
    Account *account = accounts_find(accounts, name_at(row));
    if (account) {
        vector_push(accounts->arena, &account->roles,
                    (RoleGrant){name_at(row + 2), row[4].integer != 0, row[5].integer != 0});
    }
}

bool account_store_load(DbConnection *connection, Accounts *accounts, Error *error) {
    static const struct {
        const char *query;
        void (*read)(Accounts *accounts, const Value *row);
    } tables[] = {
        {"FROM " ACCOUNTS " ORDER BY contains(account_host, '%'), length(account_host) DESC, 1, 2",
         read_account},
        {"FROM " PRIVILEGES " ORDER BY 5, 6, 7", read_privilege},
        {"FROM " ROLES " ORDER BY 3, 4", read_role},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        DbRows rows;
        if (!db_query(connection, accounts->arena, tables[i].query, DB_NO_PARAMETERS, &rows,
                      error)) {
            return false;
        }
        for (size_t row = 0; row < rows.count; row++) {
            tables[i].read(accounts, rows.items[row]);
        }
    }
    return true;
}

/* One INSERT of all of a table's rows. */
typedef struct Insertion {
    const char *table;
    Buffer *sql;
} Insertion;

static void append_cell(Buffer *sql, Value cell) {
    TypeKind kind = cell.kind == VALUE_BOOLEAN ? TYPE_BOOLEAN : TYPE_TEXT;
    sql_append_value(sql, cell, (Type){.kind = cell.kind == VALUE_INTEGER ? TYPE_BIGINT : kind});
}

static void add_row(Insertion into, const Account *account, DbParameters cells) {
    if (into.sql->length == 0) {
        buffer_printf(into.sql, "INSERT INTO %s VALUES (", into.table);
    } else {
        buffer_append_text(into.sql, ", (");
    }
    append_cell(into.sql, value_text(account->name.user));
    buffer_append_byte(into.sql, ',');
    append_cell(into.sql, value_text(account->name.host));
    for (size_t i = 0; i < cells.count; i++) {
        buffer_append_byte(into.sql, ',');
        append_cell(into.sql, cells.values[i]);
    }
    buffer_append_byte(into.sql, ')');
}

static void write_account(Arena *arena, Insertion into, const Account *account) {
    (void)arena;
    add_row(into, account,
            DB_PARAMETERS(value_text(account->verifiers[0]), value_text(account->verifiers[1]),
                          value_boolean(account->locked), value_boolean(account->requires_tls),
                          value_integer(account->connection_limit),
                          value_text(account->default_catalog)));
}

static void write_privileges(Arena *arena, Insertion into, const Account *account) {
    for (size_t i = 0; i < account->grants.count; i++) {
        Securable object = account->grants.items[i].object;
        TextList names = privileges_names(arena, account->grants.items[i].privileges, object.level);
        for (size_t name = 0; name < names.count; name++) {
            add_row(into, account,
                    DB_PARAMETERS(value_text(names.items[name]),
                                  value_text(level_names[object.level]), value_text(object.name),
                                  value_text(object.database), value_text(object.table)));
        }
    }
}

static void write_roles(Arena *arena, Insertion into, const Account *account) {
    (void)arena;
    for (size_t i = 0; i < account->roles.count; i++) {
        RoleGrant held = account->roles.items[i];
        add_row(into, account,
                DB_PARAMETERS(value_text(held.role.user), value_text(held.role.host),
                              value_boolean(held.is_default), value_boolean(held.admin_option)));
    }
}

bool account_store_save(DbConnection *connection, const Accounts *accounts, Error *error) {
    static const struct {
        const char *name;
        void (*write)(Arena *arena, Insertion into, const Account *account);
    } tables[] = {{ACCOUNTS, write_account}, {PRIVILEGES, write_privileges}, {ROLES, write_roles}};
    Arena *arena = accounts->arena;
    bool saved = true;
    for (size_t i = 0; saved && i < COUNT_OF(tables); i++) {
        Insertion into = {tables[i].name, buffer_create(arena)};
        for (size_t account = 0; account < accounts->list.count; account++) {
            tables[i].write(arena, into, accounts->list.items[account]);
        }
        saved = db_run(connection, arena_printf(arena, "DELETE FROM %s", into.table), error) &&
                (into.sql->length == 0 || db_run(connection, buffer_text(into.sql), error));
    }
    return saved;
}
