/* What the HMS methods share: making one call, and telling its exceptions apart. */
#pragma once

#include "metastore/codec.h"
#include "metastore/hms/pool.h"

typedef enum HmsException {
    HMS_FAILED, /* MetaException, or one that the method does not declare */
    HMS_ABSENT, /* NoSuchObjectException, UnknownDBException */
    HMS_EXISTS,
    HMS_INVALID_OBJECT,
    HMS_INVALID_OPERATION,
    HMS_UNKNOWN_METHOD,
    HMS_UNANSWERED,
} HmsException;

typedef struct HmsMethod {
    const char *name;
    ThriftType result;          /* THRIFT_ABSENT for void */
    HmsException exceptions[5]; /* by field id, which differs from method to method */
    bool changes;
} HmsMethod;

typedef struct HmsClient {
    Metastore store;
    HmsPool *pool;
    const char *configured_catalog;
    _Atomic(const char *) hive_catalog; /* valid after hms_begin; NULL for the default */
    atomic_bool catalog_checked;
    /* Hive 1.2 lacks get_table_req and its like; from 4.0.1, the calls that they replaced. */
    atomic_bool lacks_requests;
} HmsClient;

/* One call: write the arguments' fields, then hms_send. */
typedef struct HmsRequest {
    MetaCall *call;
    HmsClient *client;
    const char *hive_catalog;
    Buffer *arguments;
    ThriftValue result;
    HmsException exception; /* why hms_send failed */
} HmsRequest;

MUST_USE bool hms_begin(MetaCall *call, HmsRequest *request, Error *error);
/* Any exception is ERROR_METASTORE. The request can then be used for another call. */
MUST_USE bool hms_send(HmsRequest *request, const HmsMethod *method, Error *error);

/* A database's name for the calls that have no argument for Hive's catalog. */
void hms_put_database(HmsRequest *request, int id, const char *database);
/* Fields 1 and 2: the names of a table, as arguments or as the start of a request struct. */
void hms_put_table_arguments(HmsRequest *request, const char *database, const char *table);
void hms_begin_table_request(HmsRequest *request, const char *database, const char *table);

/* A view of up to `size` of the names, from `start` on. */
TextList hms_batch(const TextList *names, size_t start, size_t size);

/* partitions.c */
bool hms_list_partitions(MetaCall *call, const MetaTable *table, const TextList *wanted,
                         TextList *names, Error *error);
bool hms_get_partitions(MetaCall *call, const MetaTable *table, const TextList *names,
                        MetaPartitions *partitions, Error *error);
bool hms_add_partitions(MetaCall *call, const MetaTable *table, const MetaPartitions *partitions,
                        bool if_not_exists, Error *error);
bool hms_alter_partitions(MetaCall *call, const MetaTable *table, const MetaPartitions *partitions,
                          Error *error);
bool hms_drop_partition(MetaCall *call, const MetaTable *table, const TextList *values,
                        bool delete_data, Error *error);
bool hms_get_statistics(MetaCall *call, const MetaTable *table, const TextList *partitions,
                        const TextList *columns, MetaStatistics *statistics, Error *error);
/* write_ids.c */
bool hms_get_write_ids(MetaCall *call, const MetaTable *table, MetaWriteIds *ids, Error *error);
