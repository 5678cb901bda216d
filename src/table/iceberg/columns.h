/* How a table's columns are found in its data and delete files. */
#pragma once

#include "format/reader.h"
#include "table/iceberg/manifest.h"

/* The name mapping and the schema's initial defaults. The caller says whose they are. */
MUST_USE bool iceberg_field_ids(Arena *arena, const IcebergMetadata *metadata,
                                const IcebergFields *fields, FieldIds *ids, Error *error);

/* The file of an entry that is not a deletion vector. `ids` must last as long. */
DataFile iceberg_data_file(const IcebergFiles *files, Arena *arena, const IcebergEntry *entry,
                           const FieldIds *ids);
