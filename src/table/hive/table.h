/* Hive tables, and Spark's data-source tables, which a metastore holds in the same form. */
#pragma once

#include "table/hive/watch.h"
#include "table/table.h"

typedef struct HiveTable {
    Table table; /* its columns: the data columns, then the partition keys */
    size_t data_column_count;
    MetaColumns keys;
    const char *location;
    const char *provider; /* a data-source table's USING, in lower case; else NULL */
    /* Spark finds this table's partitions by their folders, and the metastore lists none. */
    bool untracked;
    bool has_spark_schema;
    const MetaWriteIds *write_ids; /* the snapshot of an insert-only transactional table */
    HiveWatch *watch;              /* or NULL */
} HiveTable;

/* A table whose rows Tarn cannot read still opens, to be described. Scanning it fails. */
Table *hive_table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                       Error *error);
/* NULL for another kind of table. */
const HiveTable *hive_table_of(const Table *table);

/* Refuses views, storage handlers, full ACID and whatever else is more than files in folders. */
MUST_USE bool hive_check_plain(const HiveTable *hive, Error *error);

/* Fails while the CREATE TABLE ... AS SELECT that makes the table has not ended. */
MUST_USE bool hive_check_finished(const HiveTable *hive, Error *error);

/* Whether dropping the table, or a partition of it, deletes its files. */
bool hive_owns_files(const MetaTable *definition);

MetaCall hive_call(const HiveTable *hive, Arena *arena);
/* Whether the parameter is "true", in any case. */
bool hive_flag(const Properties *parameters, const char *key);
