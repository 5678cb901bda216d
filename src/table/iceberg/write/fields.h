/* The Avro schemas and encodings that manifests and their lists are made of, with field ids.
 * Types are new references. */
#pragma once

#include "format/avro/writer.h"
#include "table/iceberg/write/target.h"

/* These take the type. */
void avro_add_required(json_t *fields, const char *name, int id, json_t *type);
void avro_add_optional(json_t *fields, const char *name, int id, json_t *type);
json_t *avro_record_of(const char *name, json_t *fields);
json_t *avro_list_of(int element_id, json_t *element);
json_t *avro_map_of(Arena *arena, int key_id, int value_id, const char *value_type);
/* A union's first branch is null. */
bool avro_put_presence(Buffer *out, bool present);
void avro_put_optional_number(Buffer *out, int64_t number);
void avro_put_optional_bytes(Buffer *out, Slice bytes);
void avro_put_optional_array(Buffer *out, Slice encoded);
const char *iceberg_new_avro_path(IcebergTarget *target, const char *prefix);
