/* What the parts of the HDFS client share. Private to storage/hdfs/. */
#pragma once

#include "base/protobuf.h"
#include "storage/hdfs/peers.h"
#include "storage/hdfs/settings.h"
#include "storage/hdfs/wire.pb-c.h"

#include <pthread.h>

enum {
    HDFS_CLIENT_ID_SIZE = 16,
    HDFS_MAX_REPLY = 128 * 1024 * 1024,
    HDFS_MAX_PARSED = 4 * HDFS_MAX_REPLY,
};

typedef struct Keeper Keeper;

/* What the NameNode tells its clients. A plain value. */
typedef struct ClusterFacts {
    uint64_t block_size;
    uint32_t replication;
    bool trash;
    bool encrypts;      /* dfs.encrypt.data.transfer; DataNodes then want the next two */
    char key_name[256]; /* DIGEST-MD5's user and password */
    char key[256];
} ClusterFacts;

/* One identity's client of one name service. Any thread may use it. */
typedef struct Hdfs {
    Backend backend;
    HdfsSettings settings;
    char id[HDFS_CLIENT_ID_SIZE];
    const char *name; /* which holds its leases */
    Peers *peers;
    Keeper *keeper;
    _Atomic uint32_t calls;
    _Atomic size_t active; /* the NameNode to try first */

    pthread_mutex_t mutex;
    ClusterFacts facts;
    _Atomic int64_t facts_until; /* on clock_monotonic; 0 to have them fetched again */
} Hdfs;

/* One operation on one thread. Replies live in its arena. */
typedef struct HdfsTask {
    Hdfs *hdfs;
    const Cancel *cancel;
    Arena *arena;
    const char *exception; /* the class that the last call threw, without its package; or "" */
} HdfsTask;

/* Calls a method of the active NameNode, failing over as needed. Returns the reply. */
void *name_node_call(HdfsTask *task, const char *method, const void *request,
                     const ProtobufCMessageDescriptor *reply, Error *error);
bool name_node_threw(const HdfsTask *task, const char *exception);
MUST_USE bool name_node_facts(HdfsTask *task, ClusterFacts *facts, Error *error);

Hdfs__Permission *hdfs_permission(Arena *arena, unsigned bits);

bool hdfs_is_cancelled(const Error *error);
/* Puts "Cannot <verb> '<path>'" before the cause, unless it is a cancellation. Returns false. */
bool hdfs_name_path(Error *error, const char *verb, const char *path);
/* Both refuse with ERROR_NOT_SUPPORTED. */
bool hdfs_fail_erasure_coded(Error *error);
bool hdfs_fail_encrypted(Error *error);

/* The back end's methods for files. */
StorageFile *hdfs_open(const Backend *backend, const Cancel *cancel, Arena *arena, const char *path,
                       Error *error);
bool hdfs_read(StorageFile *base, uint64_t offset, void *bytes, size_t size, uint64_t following,
               Error *error);
StorageWriter *hdfs_create(const Backend *backend, const Cancel *cancel, Arena *arena,
                           const char *path, Error *error);
bool hdfs_write(StorageWriter *base, Slice bytes, Error *error);
bool hdfs_finish(StorageWriter *base, Error *error);
