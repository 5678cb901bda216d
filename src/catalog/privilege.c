#include "catalog/privilege.h"

#include <strings.h>

enum {
    OF_TABLES = PRIVILEGE_SELECT | PRIVILEGE_INSERT | PRIVILEGE_UPDATE | PRIVILEGE_DELETE |
                PRIVILEGE_CREATE | PRIVILEGE_DROP | PRIVILEGE_REFERENCES | PRIVILEGE_INDEX |
                PRIVILEGE_ALTER | PRIVILEGE_CREATE_VIEW | PRIVILEGE_SHOW_VIEW,
    OF_DATABASES = OF_TABLES | PRIVILEGE_CREATE_TEMPORARY_TABLES | PRIVILEGE_LOCK_TABLES |
                   PRIVILEGE_EXECUTE | PRIVILEGE_CREATE_ROUTINE | PRIVILEGE_ALTER_ROUTINE,
};

/* In the order of their bits. */
static const char *const names[] = {
    "SELECT",        "INSERT",      "UPDATE",         "DELETE",       "CREATE",
    "DROP",          "RELOAD",      "PROCESS",        "FILE",         "REFERENCES",
    "INDEX",         "ALTER",       "SHOW DATABASES", "SUPER",        "CREATE TEMPORARY TABLES",
    "LOCK TABLES",   "EXECUTE",     "CREATE VIEW",    "SHOW VIEW",    "CREATE ROUTINE",
    "ALTER ROUTINE", "CREATE USER", "CREATE CATALOG", "USE CATALOG",  "CREATE LOCATION",
    "READ",          "WRITE",       "USE SPARK",      "ALTER SYSTEM", "GRANT OPTION",
    "OWNER",
};

PrivilegeSet privileges_all(SecurableLevel level) {
    static const PrivilegeSet all[] = {
        [ON_SERVER] = PRIVILEGE_GRANT_OPTION - 1,
        [ON_CATALOG] = OF_DATABASES | PRIVILEGE_USE_CATALOG,
        [ON_DATABASE] = OF_DATABASES,
        [ON_TABLE] = OF_TABLES,
        [ON_LOCATION] = PRIVILEGE_READ | PRIVILEGE_WRITE,
    };
    return all[level];
}

bool privileges_from_name(const char *name, SecurableLevel level, PrivilegeSet *privileges) {
    bool all = strcasecmp(name, "ALL") == 0 || strcasecmp(name, "ALL PRIVILEGES") == 0;
    *privileges = all ? privileges_all(level) : 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *privileges |= strcasecmp(name, names[i]) == 0 ? 1U << i : 0;
    }
    return *privileges != 0 || strcasecmp(name, "USAGE") == 0;
}

TextList privileges_names(Arena *arena, PrivilegeSet privileges, SecurableLevel level) {
    TextList list = {0};
    PrivilegeSet all = privileges_all(level);
    if ((privileges & all) == all) {
        vector_push(arena, &list, "ALL PRIVILEGES");
        privileges &= ~all;
    }
    for (; privileges; privileges &= privileges - 1) {
        vector_push(arena, &list, privilege_name(privileges));
    }
    return list;
}

const char *privilege_name(PrivilegeSet privileges) {
    return names[__builtin_ctz(privileges)];
}

Securable securable_catalog(const char *catalog) {
    return (Securable){.level = ON_CATALOG, .name = catalog};
}

Securable securable_database(const char *catalog, const char *database) {
    return (Securable){.level = ON_DATABASE, .name = catalog, .database = database};
}

Securable securable_table(const char *catalog, const char *database, const char *table) {
    return (Securable){.level = ON_TABLE, .name = catalog, .database = database, .table = table};
}

Securable securable_location(const char *location) {
    return (Securable){.level = ON_LOCATION, .name = location};
}

static bool covers(const char *outer, const char *inner) {
    return !outer || (inner && name_equals(outer, inner));
}

bool securable_contains(Securable outer, Securable inner) {
    return outer.level == ON_SERVER ||
           ((outer.level == ON_LOCATION) == (inner.level == ON_LOCATION) &&
            covers(outer.name, inner.name) && covers(outer.database, inner.database) &&
            covers(outer.table, inner.table));
}

bool securable_equals(Securable a, Securable b) {
    return a.level == b.level && securable_contains(a, b);
}

Securable securable_copy(Arena *arena, Securable object) {
    return (Securable){object.level, arena_text(arena, object.name),
                       arena_text(arena, object.database), arena_text(arena, object.table)};
}
