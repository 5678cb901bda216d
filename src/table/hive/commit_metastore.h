/* The steps of a commit that touch the metastore. Private to table/hive/. */
#pragma once

#include "base/map.h"
#include "table/hive/intent.h"
#include "table/hive/table.h"

typedef struct MetaSteps {
    MetaCall call;
    const HiveTable *hive;
    HiveIntent *intent;
} MetaSteps;

/* The destinations' partition names; none if the metastore lists no partitions for this table. */
TextList hive_destination_names(const MetaSteps *steps);

/* The table as it is now, which must still be the one that the files were written for. */
MetaTable *hive_refetch_table(MetaSteps *steps, Error *error);
/* Sets `definitions[i]` for each destination that is a registered partition. */
MUST_USE bool hive_fetch_destinations(MetaSteps *steps, MetaPartition **definitions, Error *error);
/* Fails unless files of the table's shape can join the partition's. */
MUST_USE bool hive_check_appendable(const MetaSteps *steps, const MetaPartition *partition,
                                    Error *error);

/* Before any file moves: drops statistics, so that no crash leaves wrong ones marked as accurate,
 * and gives the partitions that are appended to the table's newer columns. */
MUST_USE bool hive_prepare_definitions(MetaSteps *steps, MetaTable *table,
                                       MetaPartition **definitions, Error *error);
/* Sets `unknown` if the partitions may be registered despite the failure. */
MUST_USE bool hive_register_partitions(MetaSteps *steps, bool *unknown, Error *error);
/* Stores statistics, gives replaced partitions the table's format, and ends a CTAS. */
MUST_USE bool hive_complete_definitions(MetaSteps *steps, Error *error);
