/* What all connections of a server share: the data folder, and everything opened from it.
 * The fields do not change between open and close, and any thread may use what they point to. */
#pragma once

#include "db/database.h"

typedef struct Admission Admission;
typedef struct GlobalVariables GlobalVariables;
typedef struct HiveWatches HiveWatches;
typedef struct HiveWrites HiveWrites;
typedef struct LocalCatalog LocalCatalog;
typedef struct Locations Locations;
typedef struct Locks Locks;
typedef struct Parameters Parameters;
typedef struct Registry Registry;
typedef struct SessionList SessionList;
typedef struct Storage Storage;
typedef struct Sync Sync;
typedef struct Users Users;

typedef struct InstanceOptions {
    const char *data_folder;
    TextList file_roots;
    const char *conf_folder; /* of Hadoop's and Hive's XML files, or NULL */
    const char *bind_address;
    uint16_t port;
    uint64_t memory_limit;       /* bytes; 0 for the engine's default */
    uint64_t spill_limit;        /* bytes; 0 for half of the disk's free space */
    uint16_t metrics_port;       /* or 0 */
    const char *tls_certificate; /* with `tls_key`, or both NULL */
    const char *tls_key;
    bool require_tls;
    uint64_t block_memory; /* these two bound the block cache; 0 for the default */
    uint64_t block_disk;
    bool no_block_disk;
} InstanceOptions;

typedef struct Instance {
    Arena *arena;            /* only for use while opening */
    InstanceOptions options; /* `data_folder` is absolute, with links resolved */
    int64_t started;         /* on clock_monotonic */
    int folder_lock;
    DbDatabase *database;
    Storage *storage;
    Parameters *parameters;
    GlobalVariables *variables;
    Users *users;
    Locks *locks;
    LocalCatalog *local;
    Locations *locations;
    Registry *registry;
    Sync *sync;
    HiveWatches *hive_watches;
    HiveWrites *hive_writes;
    SessionList *sessions;
    Admission *admission;
} Instance;

/* Creates the folder if it is absent, locks it, and recovers. The options' texts and lists must
 * outlive it. */
Instance *instance_open(const InstanceOptions *options, Error *error);
/* After all of its sessions. Takes NULL. */
void instance_close(Instance *instance);
