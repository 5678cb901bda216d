/* The privileges, and the objects that they are granted on. */
#pragma once

#include "base/buffer.h"

/* Bits, which combine into a PrivilegeSet. They are stored by name, never by number. */
typedef enum Privilege {
    PRIVILEGE_SELECT = 1 << 0,
    PRIVILEGE_INSERT = 1 << 1,
    PRIVILEGE_UPDATE = 1 << 2,
    PRIVILEGE_DELETE = 1 << 3,
    PRIVILEGE_CREATE = 1 << 4,
    PRIVILEGE_DROP = 1 << 5,
    PRIVILEGE_RELOAD = 1 << 6,
    PRIVILEGE_PROCESS = 1 << 7,
    PRIVILEGE_FILE = 1 << 8,
    PRIVILEGE_REFERENCES = 1 << 9,
    PRIVILEGE_INDEX = 1 << 10,
    PRIVILEGE_ALTER = 1 << 11,
    PRIVILEGE_SHOW_DATABASES = 1 << 12,
    PRIVILEGE_SUPER = 1 << 13,
    PRIVILEGE_CREATE_TEMPORARY_TABLES = 1 << 14,
    PRIVILEGE_LOCK_TABLES = 1 << 15,
    PRIVILEGE_EXECUTE = 1 << 16,
    PRIVILEGE_CREATE_VIEW = 1 << 17,
    PRIVILEGE_SHOW_VIEW = 1 << 18,
    PRIVILEGE_CREATE_ROUTINE = 1 << 19,
    PRIVILEGE_ALTER_ROUTINE = 1 << 20,
    PRIVILEGE_CREATE_USER = 1 << 21,
    PRIVILEGE_CREATE_CATALOG = 1 << 22,
    PRIVILEGE_USE_CATALOG = 1 << 23,
    PRIVILEGE_CREATE_LOCATION = 1 << 24,
    PRIVILEGE_READ = 1 << 25,
    PRIVILEGE_WRITE = 1 << 26,
    PRIVILEGE_USE_SPARK = 1 << 27,
    PRIVILEGE_ALTER_SYSTEM = 1 << 28,
    /* These two are no part of ALL. No statement grants the second: it marks a creator. */
    PRIVILEGE_GRANT_OPTION = 1 << 29,
    PRIVILEGE_OWNER = 1 << 30,
} Privilege;
typedef uint32_t PrivilegeSet;

typedef enum SecurableLevel {
    ON_SERVER, /* *.* */
    ON_CATALOG,
    ON_DATABASE,
    ON_TABLE,
    ON_LOCATION,
} SecurableLevel;

/* What a grant is on. The names that its level lacks are NULL. */
typedef struct Securable {
    SecurableLevel level;
    const char *name; /* of the catalog or the location */
    const char *database;
    const char *table;
} Securable;

typedef struct Grant {
    Securable object;
    PrivilegeSet privileges;
} Grant;
typedef VECTOR(Grant) Grants;

/* What ALL means at a level. */
PrivilegeSet privileges_all(SecurableLevel level);
/* Takes the names of GRANT, "ALL" and "USAGE" among them, in any case. False if it is none. */
bool privileges_from_name(const char *name, SecurableLevel level, PrivilegeSet *privileges);
/* With "ALL PRIVILEGES" for the whole of the level's. */
TextList privileges_names(Arena *arena, PrivilegeSet privileges, SecurableLevel level);
/* The name of the first in the set, which is not empty. */
const char *privilege_name(PrivilegeSet privileges);

Securable securable_catalog(const char *catalog);
Securable securable_database(const char *catalog, const char *database);
Securable securable_table(const char *catalog, const char *database, const char *table);
Securable securable_location(const char *location);
bool securable_equals(Securable a, Securable b);
/* Whether `inner` is `outer` or lies within it. */
bool securable_contains(Securable outer, Securable inner);
Securable securable_copy(Arena *arena, Securable object);
