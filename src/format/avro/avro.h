/* Avro files as a table's rows, as Hive's AvroSerDe reads them. */
#pragma once

#include "format/format.h"

extern const Format avro_format;

/* Sets `columns` from avro.schema.literal or avro.schema.url, which Hive prefers to the columns in
 * the metastore. With neither among the options, it leaves them alone. */
MUST_USE bool avro_declared_columns(Arena *arena, StorageAccess *access, const Properties *options,
                                    Fields *columns, Error *error);
