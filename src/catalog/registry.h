/* The external catalogs: durable definitions, each with its metastore. `internal` is not one of
 * them. Any thread may call these; none waits for a metastore. */
#pragma once

#include "catalog/instance.h"
#include "catalog/site.h"
#include "metastore/metastore.h"

/* Never changes: ALTER CATALOG makes a new one. */
typedef struct Catalog {
    const char *name;
    const char *type;      /* "HMS", "TARN", ... */
    Properties properties; /* keys in upper case, secrets in the clear */
    const char *store_key; /* equal for catalogs that stand for the same metastore */
    Slice stored;          /* its durable form, with the secrets encrypted */
    Metastore *metastore;  /* also holds READ_ONLY, TIME_ZONE and the cache */
} Catalog;

/* Needs the instance's database, system schema, data folder and file roots. */
Registry *registry_open(Instance *instance, Error *error);
/* Adds the catalog of catalog-site.xml, if there is one, before any other thread has the registry.
 * It is not stored, and cannot be altered or dropped. */
MUST_USE bool registry_configure(Registry *registry, const SiteCatalog *site, Error *error);
/* Its name, or NULL: connections start in its database `default`. */
const char *registry_first_catalog(const Registry *registry);
/* After every arena that holds one of its catalogs. Takes NULL. */
void registry_close(Registry *registry);

/* The catalog stays usable until the arena ends, even if it is dropped meanwhile.
 * ERROR_UNKNOWN_CATALOG. */
const Catalog *registry_find(Registry *registry, Arena *arena, const char *name, Error *error);
/* The metastore of a catalog's `stored` form, even if that has since been altered or dropped. */
const Catalog *registry_revive(Registry *registry, Arena *arena, Slice stored, Error *error);
bool registry_contains(Registry *registry, const char *name);
/* In no order. */
TextList registry_names(Registry *registry, Arena *arena);

/* ERROR_CATALOG_EXISTS. */
MUST_USE bool registry_create(Registry *registry, const char *name, const Properties *properties,
                              Error *error);
MUST_USE bool registry_alter(Registry *registry, const char *name, const Properties *changes,
                             Error *error);
MUST_USE bool registry_drop(Registry *registry, const char *name, Error *error);

/* Whether some type of catalog keeps a secret under this key, in any case. */
bool registry_key_is_secret(Slice key);
