/* How to reach one HDFS: a location's CONFIGS, over Hadoop's site files, over Tarn's defaults. */
#pragma once

#include "net/sasl.h"
#include "storage/backend.h"

typedef struct HdfsSettings {
    VECTOR(NetAddress) name_nodes;
    KerberosIdentity *identity;    /* NULL for SIMPLE authentication */
    const char *user;              /* with an identity, its short name */
    const char *service_principal; /* NULL to take the NameNode's word for it */
    unsigned rpc_protection;
    unsigned transfer_protection; /* 0 if not set */
    bool use_host_names;          /* of DataNodes, rather than their addresses */
    bool use_block_cache;
    int64_t connect_micros;
    int64_t rpc_micros;
    int64_t transfer_micros;
    int64_t replication; /* these two are 0 for the NameNode's default */
    int64_t block_size;
    unsigned umask;
    bool trash; /* even if the NameNode has no interval set */
    const char *homes;
} HdfsSettings;

/* Fails with ERROR_BAD_ARGUMENT. */
MUST_USE bool hdfs_read_settings(Arena *arena, const BackendSetup *setup, HdfsSettings *settings,
                                 Error *error);
