/* Catalogs of TYPE REST: Iceberg's REST catalog protocol. */
#pragma once

#include "metastore/metastore.h"

/* All but `uri` may be NULL. */
typedef struct RestOptions {
    const char *uri;
    const char *warehouse;
    const char *prefix;
    const char *client_id;
    const char *client_secret;
    const char *scope;
    const char *token_uri;
    const char *token;
} RestOptions;

/* From a catalog's keys; ERROR_BAD_ARGUMENT if they do not fit together. */
MUST_USE bool rest_read_options(Arena *arena, const Properties *properties, RestOptions *options,
                                Error *error);
/* Does not connect. The store lives in the arena, and the keys must too. If they do not fit
 * together, every call says so. */
Metastore *rest_open(Arena *arena, const Properties *properties);
