/* One interface to every kind of metastore. Any thread may use a Metastore at any time.
 * Names are passed in any case. Something absent is a NULL result where a function says so;
 * otherwise it is ERROR_UNKNOWN_DATABASE or ERROR_NO_SUCH_TABLE, never an empty list. */
#pragma once

#include "base/cancel.h"
#include "metastore/model.h"

#include <pthread.h>

typedef struct Metastore Metastore;

/* Who is asking: MetaCall call = {.store = ..., .arena = ..., .cancel = ...}. One thread may use
 * it for any number of calls. Results live in the arena, and are the caller's to change. */
typedef struct MetaCall {
    Metastore *store;
    Arena *arena;
    const Cancel *cancel; /* or NULL */
    /* The rights with which a TARN catalog makes, moves and deletes folders; NULL for the server's.
     */
    struct StorageAccess *access;
    bool fresh; /* ignore CACHE_REFRESH_INTERVAL_SEC: set it in whatever writes */

    /* After a failed change: false if it was certainly not applied. If true it may have been: look
     * to find out, and until then delete no file that it names. */
    bool in_doubt;
    /* With `in_doubt`: no answer came, so it may yet be applied after any look. */
    bool pending;
    /* After any failure: the metastore was silent for its whole time limit. */
    bool timed_out;
} MetaCall;

/* Lists of names ascend. */
MUST_USE bool metastore_list_databases(MetaCall *call, TextList *names, Error *error);
/* NULL if absent. */
MUST_USE bool metastore_find_database(MetaCall *call, const char *name, MetaDatabase **database,
                                      Error *error);
/* ERROR_DATABASE_EXISTS. */
MUST_USE bool metastore_create_database(MetaCall *call, const MetaDatabase *database, Error *error);
/* Never cascades: ERROR_DATABASE_NOT_EMPTY. */
MUST_USE bool metastore_drop_database(MetaCall *call, const char *name, bool delete_data,
                                      Error *error);

MUST_USE bool metastore_list_tables(MetaCall *call, const char *database, TextList *names,
                                    Error *error);
/* NULL if it or its database is absent. */
MUST_USE bool metastore_find_table(MetaCall *call, const char *database, const char *name,
                                   MetaTable **table, Error *error);
/* Those of the names that exist, in any order, fetched in batches. */
MUST_USE bool metastore_get_tables(MetaCall *call, const char *database, const TextList *names,
                                   MetaTables *tables, Error *error);
/* ERROR_TABLE_EXISTS. Read the table again afterwards: the metastore fills in the location, and
 * Hive 4 turns a managed table into an external one. */
MUST_USE bool metastore_create_table(MetaCall *call, const MetaTable *table, Error *error);
/* Replaces the definition. ERROR_WRONG_USAGE if the metastore rules the change out, as it does
 * when the column at some position gets an incompatible type. */
MUST_USE bool metastore_alter_table(MetaCall *call, const MetaTable *table, Error *error);
/* `table` is the definition as it was read. ERROR_TABLE_EXISTS. A Hive Metastore moves the files of
 * a managed table that lies at its default location. */
MUST_USE bool metastore_rename_table(MetaCall *call, const MetaTable *table,
                                     const char *new_database, const char *new_name, Error *error);
/* With `delete_data`, the metastore deletes the files of a managed table. */
MUST_USE bool metastore_drop_table(MetaCall *call, const char *database, const char *name,
                                   bool delete_data, Error *error);

/* Names such as "day=1/city=a%2Fb" (see partition_name.h). `wanted` is NULL, or has for each key
 * the exact text of its value or NULL for any: a hint, so others may be listed too. */
MUST_USE bool metastore_list_partitions(MetaCall *call, const MetaTable *table,
                                        const TextList *wanted, TextList *names, Error *error);
/* Appends those of the names that exist, in any order, fetched in batches. */
MUST_USE bool metastore_get_partitions(MetaCall *call, const MetaTable *table,
                                       const TextList *names, MetaPartitions *partitions,
                                       Error *error);
/* All or none. ERROR_PARTITION_EXISTS, unless `if_not_exists`. */
MUST_USE bool metastore_add_partitions(MetaCall *call, const MetaTable *table,
                                       const MetaPartitions *partitions, bool if_not_exists,
                                       Error *error);
/* Replaces the definitions of partitions that exist: all or none. */
MUST_USE bool metastore_alter_partitions(MetaCall *call, const MetaTable *table,
                                         const MetaPartitions *partitions, Error *error);
/* ERROR_UNKNOWN_PARTITION. */
MUST_USE bool metastore_drop_partition(MetaCall *call, const MetaTable *table,
                                       const TextList *values, bool delete_data, Error *error);

/* Appends what is known of the columns: of the table if `partitions` is NULL, else of each
 * partition so named. A kind of metastore that keeps none appends nothing. */
MUST_USE bool metastore_get_statistics(MetaCall *call, const MetaTable *table,
                                       const TextList *partitions, const TextList *columns,
                                       MetaStatistics *statistics, Error *error);
/* Replaces the statistics of those columns. Either every entry names a partition, with those of one
 * partition adjacent, or none does. A column of a type that has no statistics is skipped. */
MUST_USE bool metastore_set_statistics(MetaCall *call, const MetaTable *table,
                                       const MetaStatistics *statistics, Error *error);
MUST_USE bool metastore_get_write_ids(MetaCall *call, const MetaTable *table, MetaWriteIds *ids,
                                      Error *error);

/* A kind of metastore that keeps no functions lists and finds none. */
MUST_USE bool metastore_list_functions(MetaCall *call, const char *database, TextList *names,
                                       Error *error);
/* NULL if it or its database is absent. */
MUST_USE bool metastore_find_function(MetaCall *call, const char *database, const char *name,
                                      MetaFunction **function, Error *error);
/* ERROR_FUNCTION_EXISTS. */
MUST_USE bool metastore_create_function(MetaCall *call, const MetaFunction *function, Error *error);
/* ERROR_UNKNOWN_FUNCTION. */
MUST_USE bool metastore_drop_function(MetaCall *call, const char *database, const char *name,
                                      Error *error);

/* Iceberg tables change in one of two ways. Most metastores only point at a metadata file, which
 * the writer makes. A REST catalog is sent the changes, and writes that file itself. */
bool metastore_takes_updates(const Metastore *store);
/* Replaces the definition if its `metadata_location` is still `base`: else ERROR_CONFLICT. Hold the
 * table's lock (lock.h) from before reading the definition. */
MUST_USE bool metastore_swap_table(MetaCall *call, const MetaTable *table, const char *base,
                                   Error *error);
/* `request` is the JSON of the REST protocol's CreateTableRequest, and `metadata` receives that of
 * the table's metadata. ERROR_TABLE_EXISTS. */
MUST_USE bool metastore_create_iceberg(MetaCall *call, const char *database, const char *name,
                                       Slice request, Slice *metadata, Error *error);
/* `request` is a CommitTableRequest. ERROR_CONFLICT if one of its requirements is not met. */
MUST_USE bool metastore_update_iceberg(MetaCall *call, const char *database, const char *name,
                                       Slice request, Error *error);

struct MetaLock;

/* For the implementations. A method that is NULL gives ERROR_NOT_SUPPORTED, except that
 * get_tables then uses find_table. Database and table names arrive as the user wrote them; lists
 * may be returned in any order. `close` may be NULL too. */
typedef struct MetastoreMethods {
    const char *type;         /* "HMS" */
    const char *how_to_write; /* set by a kind that takes no change: what to do instead */
    void (*close)(Metastore *store);
    bool (*list_databases)(MetaCall *call, TextList *names, Error *error);
    bool (*find_database)(MetaCall *call, const char *name, MetaDatabase **database, Error *error);
    bool (*create_database)(MetaCall *call, const MetaDatabase *database, Error *error);
    bool (*drop_database)(MetaCall *call, const char *name, bool delete_data, Error *error);
    bool (*list_tables)(MetaCall *call, const char *database, TextList *names, Error *error);
    bool (*find_table)(MetaCall *call, const char *database, const char *name, MetaTable **table,
                       Error *error);
    bool (*get_tables)(MetaCall *call, const char *database, const TextList *names,
                       MetaTables *tables, Error *error);
    bool (*create_table)(MetaCall *call, const MetaTable *table, Error *error);
    bool (*alter_table)(MetaCall *call, const MetaTable *table, Error *error);
    bool (*drop_table)(MetaCall *call, const char *database, const char *name, bool delete_data,
                       Error *error);
    bool (*list_partitions)(MetaCall *call, const MetaTable *table, const TextList *wanted,
                            TextList *names, Error *error);
    bool (*get_partitions)(MetaCall *call, const MetaTable *table, const TextList *names,
                           MetaPartitions *partitions, Error *error);
    bool (*add_partitions)(MetaCall *call, const MetaTable *table, const MetaPartitions *partitions,
                           bool if_not_exists, Error *error);
    bool (*alter_partitions)(MetaCall *call, const MetaTable *table,
                             const MetaPartitions *partitions, Error *error);
    bool (*drop_partition)(MetaCall *call, const MetaTable *table, const TextList *values,
                           bool delete_data, Error *error);
    bool (*get_statistics)(MetaCall *call, const MetaTable *table, const TextList *partitions,
                           const TextList *columns, MetaStatistics *statistics, Error *error);
    bool (*get_write_ids)(MetaCall *call, const MetaTable *table, MetaWriteIds *ids, Error *error);
    bool (*rename_table)(MetaCall *call, const MetaTable *table, const char *new_database,
                         const char *new_name, Error *error);
    bool (*set_statistics)(MetaCall *call, const MetaTable *table, const MetaStatistics *statistics,
                           Error *error);
    bool (*list_functions)(MetaCall *call, const char *database, TextList *names, Error *error);
    bool (*find_function)(MetaCall *call, const char *database, const char *name,
                          MetaFunction **function, Error *error);
    bool (*create_function)(MetaCall *call, const MetaFunction *function, Error *error);
    bool (*drop_function)(MetaCall *call, const char *database, const char *name, Error *error);
    bool (*swap_table)(MetaCall *call, const MetaTable *table, const char *base, Error *error);
    bool (*create_iceberg)(MetaCall *call, const char *database, const char *name, Slice request,
                           Slice *metadata, Error *error);
    bool (*update_iceberg)(MetaCall *call, const char *database, const char *name, Slice request,
                           Error *error);
    /* For a store that other processes share; lock.c excludes this one's threads by itself.
     * `heartbeat` runs on any thread, and fails with ERROR_CONFLICT once the lock is lost. */
    bool (*lock)(MetaCall *call, struct MetaLock *lock, Error *error);
    bool (*heartbeat)(MetaCall *call, const struct MetaLock *lock, Error *error);
    bool (*unlock)(MetaCall *call, const struct MetaLock *lock, Error *error);
} MetastoreMethods;

/* The first member of every implementation, which sets `methods`. The catalog registry sets the
 * rest, and none of it changes afterwards. */
struct Metastore {
    const MetastoreMethods *methods;
    const char *catalog;       /* the name, for messages */
    bool read_only;            /* every change above then fails with ERROR_READ_ONLY */
    const TimeZone *time_zone; /* of INT96 files that name none; never NULL */
    struct MetaCache *cache;   /* cache.h */

    /* lock.c's, which do change. They start zeroed. */
    pthread_mutex_t locks_mutex;
    struct MetaLock *locks;
    int64_t lock_owner; /* random, drawn for the first lock */
};

/* Fails as a change would in a read-only catalog: ask before writing any file. */
MUST_USE bool metastore_check_writable(const Metastore *store, Error *error);
