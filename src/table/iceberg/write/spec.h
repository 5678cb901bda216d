/* From PARTITIONED BY SPEC to the fields of a partition spec. */
#pragma once

#include "algebra/statement.h"
#include "table/iceberg/write/updates.h"

/* The array, in the arena. With the table's `metadata` (NULL for a new table), a field that an
 * earlier spec had keeps its id; in V1, one that goes stays in its place, as void. */
json_t *iceberg_spec_json(Arena *arena, const IcebergMetadata *metadata,
                          const IcebergSchema *schema, const PartitionTransforms *transforms,
                          Error *error);
