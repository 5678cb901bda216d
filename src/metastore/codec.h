/* The model in the Hive Metastore's Thrift structs. The embedded store and sync's intents keep
 * definitions in this form too.
 * A writer appends a whole struct. `hive_catalog` is the catalog inside a Hive 3 metastore, or
 * NULL. A reader fails if the struct lacks its name; its result points into the value's bytes. */
#pragma once

#include "metastore/model.h"
#include "net/thrift.h"

void meta_write_database(Buffer *out, const MetaDatabase *database, const char *hive_catalog);
void meta_write_table(Buffer *out, const MetaTable *table, const char *hive_catalog);
void meta_write_partition(Buffer *out, const MetaTable *table, const MetaPartition *partition,
                          const char *hive_catalog);

MetaDatabase *meta_read_database(Arena *arena, ThriftValue value, Error *error);
MetaTable *meta_read_table(Arena *arena, ThriftValue value, Error *error);
/* Also fails unless it has a value for each of the table's keys. */
MUST_USE bool meta_read_partition(Arena *arena, ThriftValue value, const MetaTable *table,
                                  MetaPartition *partition, Error *error);
/* Appends a list of ColumnStatisticsObj. */
void meta_read_statistics(Arena *arena, ThriftValue list, const char *partition,
                          MetaStatistics *statistics);
/* Writes such a list as field `id`, from the entries of one partition or of the table, which start
 * at `*next`. Moves that past them. */
void meta_put_statistics(Arena *arena, Buffer *out, int id, const MetaTable *table,
                         const MetaStatistics *statistics, size_t *next);

void meta_write_function(Buffer *out, const MetaFunction *function);
MetaFunction *meta_read_function(Arena *arena, ThriftValue value, Error *error);
