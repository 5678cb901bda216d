/* Catalogs of TYPE HMS: a Hive Metastore, 1.2 to 4.x, over Thrift. */
#pragma once

#include "metastore/metastore.h"
#include "net/kerberos.h"
#include "net/socket.h"

typedef VECTOR(NetAddress) NetAddresses;

typedef struct HmsOptions {
    NetAddresses addresses;
    size_t pool_size;
    int64_t timeout_micros;
    const char *hive_catalog;      /* the catalog inside a Hive 3 metastore, or NULL */
    KerberosIdentity *identity;    /* NULL for SIMPLE authentication */
    const char *service_principal; /* may hold _HOST; NULL for the identity's first part and that */
} HmsOptions;

/* Takes "thrift://host:port, ...". */
MUST_USE bool hms_parse_uris(Arena *arena, const char *uris, NetAddresses *addresses);

/* Does not connect. The store lives in the arena, and the options must too. */
Metastore *hms_open(Arena *arena, const HmsOptions *options);
