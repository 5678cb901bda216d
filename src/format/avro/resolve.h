/* Schema evolution: how a file's schema reads under a table's. */
#pragma once

#include "format/avro/schema.h"

/* A schema that decodes the writer's bytes. From `reader`, which may be NULL, it takes the new
 * names of fields, and the defaults of fields that the writer lacks. Its logical types suit
 * `wanted`. Widening values is left to format/convert.h. Fails with ERROR_FILE_TYPE_MISMATCH. */
const AvroSchema *avro_resolve(Arena *arena, const AvroSchema *writer, const AvroSchema *reader,
                               const Type *wanted, Error *error);
