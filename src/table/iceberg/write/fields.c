#include "table/iceberg/write/fields.h"

void avro_add_required(json_t *fields, const char *name, int id, json_t *type) {
    json_array_append_new(fields,
                          json_pack("{s:s, s:o, s:i}", "name", name, "type", type, "field-id", id));
}

void avro_add_optional(json_t *fields, const char *name, int id, json_t *type) {
    json_array_append_new(fields, json_pack("{s:s, s:[s, o], s:n, s:i}", "name", name, "type",
                                            "null", type, "default", "field-id", id));
}

json_t *avro_record_of(const char *name, json_t *fields) {
    return json_pack("{s:s, s:s, s:o}", "type", "record", "name", name, "fields", fields);
}

json_t *avro_list_of(int element_id, json_t *element) {
    return json_pack("{s:s, s:o, s:i}", "type", "array", "items", element, "element-id",
                     element_id);
}

json_t *avro_map_of(Arena *arena, int key_id, int value_id, const char *value_type) {
    json_t *fields = json_array();
    avro_add_required(fields, "key", key_id, json_string("int"));
    avro_add_required(fields, "value", value_id, json_string(value_type));
    return json_pack("{s:s, s:s, s:o}", "type", "array", "logicalType", "map", "items",
                     avro_record_of(arena_printf(arena, "k%d_v%d", key_id, value_id), fields));
}

bool avro_put_presence(Buffer *out, bool present) {
    avro_put_long(out, present);
    return present;
}

void avro_put_optional_number(Buffer *out, int64_t number) {
    if (avro_put_presence(out, number != ICEBERG_NONE)) {
        avro_put_long(out, number);
    }
}

void avro_put_optional_bytes(Buffer *out, Slice bytes) {
    if (avro_put_presence(out, bytes.data != NULL)) {
        avro_put_bytes(out, bytes);
    }
}

void avro_put_optional_array(Buffer *out, Slice encoded) {
    if (avro_put_presence(out, encoded.length > 0)) {
        buffer_append_slice(out, encoded);
    }
}

const char *iceberg_new_avro_path(IcebergTarget *target, const char *prefix) {
    Arena *arena = target->call.arena;
    return path_join(arena, iceberg_metadata_folder(target),
                     iceberg_new_file_name(target, arena, prefix, ".avro"));
}
