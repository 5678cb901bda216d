/* Which manifests and files may hold rows that a predicate wants. */
#pragma once

#include "table/iceberg/metrics.h"

/* Immutable; any thread may use it. */
typedef struct IcebergPruner IcebergPruner;

/* The predicate is as iceberg_plan's. The arguments must last as long as the arena. */
const IcebergPruner *iceberg_pruner_create(Arena *arena, const IcebergMetadata *metadata,
                                           const IcebergSchema *schema, const Predicate *predicate);

bool iceberg_manifest_may_match(const IcebergPruner *pruner, const IcebergManifestFile *manifest);
/* The spec is one of the metadata's own. */
bool iceberg_partition_may_match(const IcebergPruner *pruner, const IcebergSpec *spec,
                                 const Value *partition);
bool iceberg_metrics_may_match(const IcebergPruner *pruner, const IcebergEntry *entry);
