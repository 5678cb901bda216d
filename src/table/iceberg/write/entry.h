/* An Iceberg table's entry in a metastore, kept as Iceberg's own Hive catalog keeps it. */
#pragma once

#include "metastore/model.h"
#include "table/iceberg/metadata.h"

/* Whether the entry's parameter of this name is Iceberg's own, and so no table's property. */
bool iceberg_is_reserved_property(const char *key);

/* `entry`, pointed at the metadata in `location`. `base` is what it points at now, or NULL for a
 * new entry. */
MetaTable iceberg_entry_of(Arena *arena, const MetaTable *entry, const IcebergMetadata *base,
                           const IcebergMetadata *next, const char *location);
