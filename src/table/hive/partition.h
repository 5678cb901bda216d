/* A Hive table's partitions: their names, typed values and definitions. */
#pragma once

#include "table/hive/table.h"

/* What a Partition's `handle` points to. */
typedef struct HivePartition {
    const char
        *name;      /* as listed; also the folder below the table's, if that is how it was found */
    TextList texts; /* its values, unescaped */
} HivePartition;

MUST_USE bool hive_list_partitions(const Table *table, Arena *arena, const TableRequest *request,
                                   Partitions *partitions, Error *error);

/* Sets `definitions[i]` for each partition: NULL for one that was dropped since it was listed. */
MUST_USE bool hive_fetch_partitions(const HiveTable *hive, Arena *arena,
                                    const Partition *partitions, size_t count,
                                    const MetaPartition **definitions, Error *error);

/* The folders below the table's that are named as partitions, whatever the metastore knows.
 * `strays` gets each other file or folder that is not hidden. */
MUST_USE bool hive_discover_partitions(const HiveTable *hive, Arena *arena, TextList *names,
                                       TextList *strays, Error *error);

/* The value that a text stands for in the key. As in Hive, it is NULL if the text is none of the
 * key's type, and this then returns false. */
bool hive_partition_value(const HiveTable *hive, size_t key, const char *text, Value *value);

/* The one text by which Tarn writes a key's value. As in Hive, an empty string becomes NULL. */
const char *hive_partition_text(const HiveTable *hive, Arena *arena, Value value);

/* A definition that is not yet in the metastore, with the table's format and columns.
 * A NULL location stands for its usual folder. */
MetaPartition hive_new_partition(const HiveTable *hive, Arena *arena, TextList texts,
                                 const char *location);
