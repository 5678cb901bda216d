/* catalog-site.xml in --conf-dir: the catalog that connections start in. */
#pragma once

#include "base/properties.h"
#include "catalog/instance.h"

typedef struct SiteCatalog {
    const char *name; /* NULL if the file names none */
    Properties properties;
} SiteCatalog;

/* Also adds its local warehouses to the options' file roots. All lives in the arena. */
MUST_USE bool site_read(Arena *arena, InstanceOptions *options, SiteCatalog *site, Error *error);
