/* The TYPEs of catalog: which keys each takes, and how its metastore is opened. */
#pragma once

#include "catalog/registry.h"

#include <pthread.h>

typedef enum KeyKind {
    KEY_TEXT,
    KEY_SECRET,
    KEY_ENDPOINT, /* where secrets are sent, so changing it clears them */
    KEY_BOOLEAN,
    KEY_NUMBER,
    KEY_CHOICE,
} KeyKind;

typedef struct CatalogKey {
    const char *name;
    KeyKind kind;
    bool required;
    int64_t least; /* these three: KEY_NUMBER */
    int64_t greatest;
    int64_t default_number;
    const char *choices; /* KEY_CHOICE: with ", " between */
} CatalogKey;

/* What a metastore may use of the server. */
typedef struct CatalogHost {
    const Instance *instance;
    pthread_mutex_t embedded_lock;
} CatalogHost;

typedef struct CatalogType {
    const char *name;
    const CatalogKey *keys; /* ends with a NULL name */
    /* What the keys' own rows cannot say. May be NULL. */
    bool (*check)(const CatalogHost *host, Arena *arena, const Properties *properties,
                  Error *error);
    /* Sets the catalog's metastore, and its store key if it has none. It does not connect. */
    bool (*open)(CatalogHost *host, Arena *arena, Catalog *catalog, Error *error);
} CatalogType;

MUST_USE bool catalog_types_prepare(DbConnection *connection, Error *error);

/* The type that the key TYPE names. */
const CatalogType *catalog_type_of(const Properties *properties, Error *error);
/* NULL if the type has no such key. */
const CatalogKey *catalog_type_key(const CatalogType *type, const char *name);

/* Checks a whole definition, and copies it in the order of the type's keys, without the unset. */
MUST_USE bool catalog_type_check(const CatalogHost *host, Arena *arena, const Properties *given,
                                 Properties *checked, Error *error);
/* Completes a catalog that has its name and checked properties. The arena closes it. */
MUST_USE bool catalog_type_open(CatalogHost *host, Arena *arena, Catalog *catalog, Error *error);
