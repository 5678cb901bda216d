/* The embedded store's rows: one for each database, table, partition and function, holding its
 * definition as the Hive Metastore's Thrift struct. */
#pragma once

#include "metastore/codec.h"
#include "metastore/embedded/embedded.h"

typedef struct EmbeddedStore {
    Metastore store;
    EmbeddedOptions options;
} EmbeddedStore;

/* One operation on a store. */
typedef struct Records {
    MetaCall *call;
    Arena *arena;
    const EmbeddedOptions *options;
    RecordLink *link;
    StorageAccess *access;
    bool changing;
} Records;

/* Records are siblings under a parent: databases under none, tables under a database, and
 * partitions under a table. Functions and statistics have parents with a '#', which no table's
 * name has. Names of databases and tables are kept in lower case. */
typedef struct RecordParent {
    const char *database;
    const char *table;
} RecordParent;

typedef struct Record {
    const char *name;
    ThriftValue definition;
} Record;
typedef VECTOR(Record) RecordList;

/* A change is one transaction, and cannot be cancelled.
 * Call records_end even if this fails. */
MUST_USE bool records_begin(MetaCall *call, bool changing, Records *records, Error *error);
/* Commits if `succeeded`, and returns whether all went well. */
MUST_USE bool records_end(Records *records, bool succeeded, Error *error);

MUST_USE bool records_names(Records *records, RecordParent parent, TextList *names, Error *error);
/* Those of the names that exist; with NULL, all. */
MUST_USE bool records_get(Records *records, RecordParent parent, const TextList *names,
                          RecordList *found, Error *error);
MUST_USE bool records_insert(Records *records, RecordParent parent, const RecordList *list,
                             Error *error);
MUST_USE bool records_insert_one(Records *records, RecordParent parent, const char *name,
                                 const Buffer *definition, Error *error);
/* With NULL, all. */
MUST_USE bool records_delete(Records *records, RecordParent parent, const TextList *names,
                             Error *error);

/* A list of one, in lower case. */
TextList records_only_name(Arena *arena, const char *name);

/* For the files of the kinds of record. */
MUST_USE bool embedded_check_name(const char *name, ErrorCode code, Error *error);
MetaDatabase *embedded_require_database(Records *records, const char *name, Error *error);
/* The database, if a table of that name could be made in it. */
MetaDatabase *embedded_require_free_name(Records *records, const char *database, const char *name,
                                         Error *error);
MUST_USE bool embedded_replace_table(Records *records, const MetaTable *old, MetaTable new,
                                     Error *error);
Record embedded_partition_record(Arena *arena, const MetaTable *table, const char *name,
                                 const MetaPartition *partition);
RecordParent embedded_functions_of(const char *database);
RecordParent embedded_statistics_of(Arena *arena, const MetaTable *table);
MUST_USE bool embedded_forget_partition_statistics(Records *records, const MetaTable *table,
                                                   const char *partition, Error *error);
/* All of them, unless the columns were only added to. */
MUST_USE bool embedded_forget_stale_statistics(Records *records, const MetaTable *before,
                                               const MetaTable *after, Error *error);
MetaTable *embedded_require_table(Records *records, const char *database, const char *name,
                                  Error *error);
/* Whether dropping the table, or a partition of it, may delete files. */
bool embedded_owns_files(const MetaTable *table);
/* Normalises a location, and makes its folder. */
MUST_USE bool embedded_make_location(Records *records, const char **location, Error *error);

bool embedded_list_partitions(MetaCall *call, const MetaTable *table, const TextList *wanted,
                              TextList *names, Error *error);
/* With NULL names, all of them. */
bool embedded_get_partitions(MetaCall *call, const MetaTable *table, const TextList *names,
                             MetaPartitions *partitions, Error *error);
bool embedded_add_partitions(MetaCall *call, const MetaTable *table,
                             const MetaPartitions *partitions, bool if_not_exists, Error *error);
bool embedded_alter_partitions(MetaCall *call, const MetaTable *table,
                               const MetaPartitions *partitions, Error *error);
bool embedded_drop_partition(MetaCall *call, const MetaTable *table, const TextList *values,
                             bool delete_data, Error *error);
bool embedded_rename_table(MetaCall *call, const MetaTable *table, const char *new_database,
                           const char *new_name, Error *error);
bool embedded_get_statistics(MetaCall *call, const MetaTable *table, const TextList *partitions,
                             const TextList *columns, MetaStatistics *statistics, Error *error);
bool embedded_set_statistics(MetaCall *call, const MetaTable *table,
                             const MetaStatistics *statistics, Error *error);
bool embedded_list_functions(MetaCall *call, const char *database, TextList *names, Error *error);
bool embedded_find_function(MetaCall *call, const char *database, const char *name,
                            MetaFunction **function, Error *error);
bool embedded_create_function(MetaCall *call, const MetaFunction *function, Error *error);
bool embedded_drop_function(MetaCall *call, const char *database, const char *name, Error *error);
/* Before a drop: only a missing right on the location stops it. */
MUST_USE bool embedded_check_may_delete(Records *records, const char *location, Error *error);
/* After the drop has committed; as in Hive, a failure is only logged. */
void embedded_delete_files(Records *records, const char *location);
