/* Each record's schema and its encoding stand side by side, and must list the same fields. */
#include "table/iceberg/write/manifests.h"

#include "table/iceberg/write/fields.h"

#include <ctype.h>
#include <math.h>

enum {
    V1_BLOCK_SIZE = 64 << 20, /* required then, and never used */
    UUID_SIZE = 16,
};

static size_t fixed_size(const IcebergType *type) {
    if (type->kind != ICEBERG_DECIMAL) {
        return type->kind == ICEBERG_UUID ? UUID_SIZE : type->length;
    }
    size_t size = 1;
    while (size < sizeof(Int128) && (Int128)1 << (8 * size - 1) < power_of_ten(type->precision)) {
        size++;
    }
    return size;
}

static json_t *fixed_of(Arena *arena, const IcebergType *type, int id) {
    json_t *fixed =
        json_pack("{s:s, s:s, s:I}", "type", "fixed", "name", arena_printf(arena, "fixed_%d", id),
                  "size", (json_int_t)fixed_size(type));
    if (type->kind == ICEBERG_DECIMAL) {
        json_object_update_new(fixed,
                               json_pack("{s:s, s:i, s:i}", "logicalType", "decimal", "precision",
                                         type->precision, "scale", type->scale));
    } else if (type->kind == ICEBERG_UUID) {
        json_object_set_new(fixed, "logicalType", json_string("uuid"));
    }
    return fixed;
}

static json_t *partition_type(Arena *arena, const IcebergType *type, int id) {
    IcebergKind kind = type->kind;
    switch (kind) {
    case ICEBERG_BOOLEAN:
    case ICEBERG_LONG:
    case ICEBERG_FLOAT:
    case ICEBERG_DOUBLE:
    case ICEBERG_STRING:
        return json_string(type->name);
    case ICEBERG_BINARY:
        return json_string("bytes");
    case ICEBERG_DECIMAL:
    case ICEBERG_UUID:
    case ICEBERG_FIXED:
        return fixed_of(arena, type, id);
    case ICEBERG_DATE:
        return json_pack("{s:s, s:s}", "type", "int", "logicalType", "date");
    case ICEBERG_TIME:
        return json_pack("{s:s, s:s}", "type", "long", "logicalType", "time-micros");
    case ICEBERG_TIMESTAMP:
    case ICEBERG_TIMESTAMPTZ:
    case ICEBERG_TIMESTAMP_NS:
    case ICEBERG_TIMESTAMPTZ_NS:
        return json_pack("{s:s, s:s, s:b}", "type", "long", "logicalType",
                         kind < ICEBERG_TIMESTAMP_NS ? "timestamp-micros" : "timestamp-nanos",
                         "adjust-to-utc",
                         kind == ICEBERG_TIMESTAMPTZ || kind == ICEBERG_TIMESTAMPTZ_NS);
    default:
        return json_string("int");
    }
}

static void put_partition_value(Buffer *out, const IcebergType *type, Value value) {
    if (!avro_put_presence(out, value.kind != VALUE_NULL)) {
        return;
    }
    switch (type->kind) {
    case ICEBERG_BOOLEAN:
    case ICEBERG_FLOAT:
    case ICEBERG_DOUBLE:
    case ICEBERG_UUID:
    case ICEBERG_FIXED:
        iceberg_value_encode(out, type, value);
        break;
    case ICEBERG_STRING:
    case ICEBERG_BINARY:
        avro_put_bytes(out, value.bytes);
        break;
    case ICEBERG_DECIMAL:
        for (size_t i = fixed_size(type); i-- > 0;) {
            buffer_append_byte(out, (uint8_t)((UInt128)value.unscaled >> (8 * i)));
        }
        break;
    default:
        avro_put_long(out, value.integer);
    }
}

/* Readers go by the field's id, so any valid name will do. */
static const char *avro_name(Arena *arena, const char *name) {
    Buffer valid = {0};
    buffer_append_text(&valid, isdigit((uint8_t)*name) ? "_" : "");
    for (const uint8_t *next = (const uint8_t *)name; *next; next++) {
        buffer_printf(&valid, *next < 0x80 && (isalnum(*next) || *next == '_') ? "%c" : "_x%X",
                      *next);
    }
    return buffer_finish(&valid, arena);
}

typedef struct ManifestShape {
    Arena *arena;
    int version;
    const IcebergSpec *spec;
    IcebergType *types; /* of the partition's fields */
} ManifestShape;

static json_t *file_schema(const ManifestShape *shape) {
    Arena *arena = shape->arena;
    json_t *partition = json_array();
    for (size_t i = 0; i < shape->spec->fields.count; i++) {
        const IcebergPartitionField *field = &shape->spec->fields.items[i];
        avro_add_optional(partition, avro_name(arena, field->name), field->id,
                          partition_type(arena, &shape->types[i], field->id));
    }
    json_t *fields = json_array();
    if (shape->version >= 2) {
        avro_add_required(fields, "content", 134, json_string("int"));
    }
    avro_add_required(fields, "file_path", 100, json_string("string"));
    avro_add_required(fields, "file_format", 101, json_string("string"));
    avro_add_required(fields, "partition", 102, avro_record_of("r102", partition));
    avro_add_required(fields, "record_count", 103, json_string("long"));
    avro_add_required(fields, "file_size_in_bytes", 104, json_string("long"));
    if (shape->version == 1) {
        avro_add_required(fields, "block_size_in_bytes", 105, json_string("long"));
    }
    avro_add_optional(fields, "column_sizes", 108, avro_map_of(arena, 117, 118, "long"));
    avro_add_optional(fields, "value_counts", 109, avro_map_of(arena, 119, 120, "long"));
    avro_add_optional(fields, "null_value_counts", 110, avro_map_of(arena, 121, 122, "long"));
    avro_add_optional(fields, "nan_value_counts", 137, avro_map_of(arena, 138, 139, "long"));
    avro_add_optional(fields, "lower_bounds", 125, avro_map_of(arena, 126, 127, "bytes"));
    avro_add_optional(fields, "upper_bounds", 128, avro_map_of(arena, 129, 130, "bytes"));
    avro_add_optional(fields, "key_metadata", 131, json_string("bytes"));
    avro_add_optional(fields, "split_offsets", 132, avro_list_of(133, json_string("long")));
    avro_add_optional(fields, "sort_order_id", 140, json_string("int"));
    if (shape->version >= 2) {
        avro_add_optional(fields, "equality_ids", 135, avro_list_of(136, json_string("int")));
        avro_add_optional(fields, "referenced_data_file", 143, json_string("string"));
    }
    if (shape->version >= 3) {
        avro_add_optional(fields, "first_row_id", 142, json_string("long"));
        avro_add_optional(fields, "content_offset", 144, json_string("long"));
        avro_add_optional(fields, "content_size_in_bytes", 145, json_string("long"));
    }
    return avro_record_of("r2", fields);
}

static void put_file(Buffer *out, const ManifestShape *shape, const IcebergEntry *entry) {
    if (shape->version >= 2) {
        avro_put_long(out, entry->content);
    }
    avro_put_bytes(out, slice_of(entry->path));
    avro_put_bytes(out, slice_of(iceberg_format_name(entry->format)));
    for (size_t i = 0; i < shape->spec->fields.count; i++) {
        put_partition_value(out, &shape->types[i], entry->partition[i]);
    }
    avro_put_long(out, entry->record_count);
    avro_put_long(out, entry->file_size);
    if (shape->version == 1) {
        avro_put_long(out, V1_BLOCK_SIZE);
    }
    avro_put_optional_array(out, entry->column_sizes);
    avro_put_optional_array(out, entry->value_counts);
    avro_put_optional_array(out, entry->null_value_counts);
    avro_put_optional_array(out, entry->nan_value_counts);
    avro_put_optional_array(out, entry->lower_bounds);
    avro_put_optional_array(out, entry->upper_bounds);
    avro_put_optional_bytes(out, (Slice){0});
    avro_put_optional_array(out, entry->split_offsets);
    avro_put_optional_number(out, entry->sort_order_id);
    if (shape->version >= 2) {
        avro_put_optional_array(out, entry->equality_ids);
        avro_put_optional_bytes(
            out, entry->referenced_data_file ? slice_of(entry->referenced_data_file) : (Slice){0});
    }
    if (shape->version >= 3) {
        avro_put_optional_number(out, entry->first_row_id);
        avro_put_optional_number(out, entry->content_offset);
        avro_put_optional_number(out, entry->content_size);
    }
}

static Slice entry_schema(const ManifestShape *shape) {
    json_t *fields = json_array();
    avro_add_required(fields, "status", 0, json_string("int"));
    if (shape->version == 1) {
        avro_add_required(fields, "snapshot_id", 1, json_string("long"));
    } else {
        avro_add_optional(fields, "snapshot_id", 1, json_string("long"));
        avro_add_optional(fields, "sequence_number", 3, json_string("long"));
        avro_add_optional(fields, "file_sequence_number", 4, json_string("long"));
    }
    avro_add_required(fields, "data_file", 2, file_schema(shape));
    return json_to_slice(shape->arena,
                         json_own(shape->arena, avro_record_of("manifest_entry", fields)));
}

static void put_entry(Buffer *out, const ManifestShape *shape, const IcebergEntry *entry) {
    avro_put_long(out, entry->status);
    if (shape->version == 1) {
        avro_put_long(out, entry->snapshot_id);
    } else {
        avro_put_optional_number(out, entry->snapshot_id);
        avro_put_optional_number(out, entry->sequence_number);
        avro_put_optional_number(out, entry->file_sequence_number);
    }
    put_file(out, shape, entry);
}

static bool is_real(Value value) {
    return value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE;
}

static bool is_below(Value a, Value b) {
    return is_real(a) && a.real == b.real ? signbit(a.real) && !signbit(b.real)
                                          : value_compare(a, b) < 0;
}

static Slice encode_bound(Arena *arena, const IcebergType *type, Value value) {
    if (value.kind == VALUE_NULL) {
        return (Slice){0};
    }
    Buffer bytes = {0};
    iceberg_value_encode(&bytes, type, value);
    size_t length = bytes.length;
    return (Slice){buffer_finish(&bytes, arena), length};
}

static IcebergFieldSummary summarise(Arena *arena, const IcebergType *type, size_t field,
                                     const IcebergEntry *entries, size_t count) {
    IcebergFieldSummary summary = {0};
    Value least = {0};
    Value greatest = {0};
    for (size_t i = 0; i < count; i++) {
        Value value = entries[i].partition[field];
        if (value.kind == VALUE_NULL) {
            summary.contains_null = true;
        } else if (is_real(value) && isnan(value.real)) {
            summary.may_contain_nan = true;
        } else {
            least = least.kind == VALUE_NULL || is_below(value, least) ? value : least;
            greatest = greatest.kind == VALUE_NULL || is_below(greatest, value) ? value : greatest;
        }
    }
    summary.lower_bound = encode_bound(arena, type, least);
    summary.upper_bound = encode_bound(arena, type, greatest);
    return summary;
}

static void count_entry(IcebergManifestFile *file, const IcebergEntry *entry) {
    int64_t *const files[] = {&file->existing_files, &file->added_files, &file->deleted_files};
    int64_t *const rows[] = {&file->existing_rows, &file->added_rows, &file->deleted_rows};
    ++*files[entry->status];
    *rows[entry->status] += entry->record_count;
    if (entry->status == ICEBERG_EXISTING) {
        file->min_sequence_number = MINIMUM(file->min_sequence_number, entry->sequence_number);
    }
}

static bool find_types(const IcebergTarget *target, ManifestShape *shape, Error *error) {
    shape->types = arena_array(shape->arena, IcebergType, shape->spec->fields.count);
    for (size_t i = 0; i < shape->spec->fields.count; i++) {
        const IcebergPartitionField *field = &shape->spec->fields.items[i];
        shape->types[i] = iceberg_transform_type(field->transform, &field->source_type);
        if (shape->types[i].kind == ICEBERG_UNSUPPORTED &&
            field->transform.kind != TRANSFORM_VOID) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Tarn cannot write partitions of table '%s' by the transform '%s'",
                        target->name, field->transform.name);
        }
    }
    return true;
}

static Properties manifest_header(const ManifestShape *shape, const IcebergSchema *schema,
                                  bool of_deletes) {
    Arena *arena = shape->arena;
    const json_t *spec = json_own(arena, iceberg_spec_fields_json(shape->spec));
    Properties header = {0};
    properties_set(arena, &header, "schema", json_to_slice(arena, schema->json).data);
    properties_set(arena, &header, "schema-id", arena_printf(arena, "%d", schema->id));
    properties_set(arena, &header, "partition-spec", json_to_slice(arena, spec).data);
    properties_set(arena, &header, "partition-spec-id", arena_printf(arena, "%d", shape->spec->id));
    properties_set(arena, &header, "format-version", arena_printf(arena, "%d", shape->version));
    if (shape->version >= 2) {
        properties_set(arena, &header, "content", of_deletes ? "deletes" : "data");
    }
    return header;
}

bool iceberg_write_manifest(IcebergTarget *target, const IcebergStamp *stamp,
                            const IcebergSpec *spec, const IcebergEntry *entries, size_t count,
                            IcebergManifestFile *file, Error *error) {
    Arena *arena = target->call.arena;
    const IcebergMetadata *metadata = target->files.metadata;
    ManifestShape shape = {.arena = arena, .version = metadata->format_version, .spec = spec};
    if (!find_types(target, &shape, error)) {
        return false;
    }
    *file = (IcebergManifestFile){
        .path = iceberg_new_avro_path(target, ""),
        .spec_id = spec->id,
        .content = entries[0].content != ICEBERG_DATA,
        .sequence_number = stamp->sequence_number,
        .min_sequence_number = stamp->sequence_number,
        .added_snapshot_id = stamp->snapshot_id,
        .first_row_id = ICEBERG_NONE,
    };
    for (size_t i = 0; i < spec->fields.count; i++) {
        vector_push(arena, &file->partitions, summarise(arena, &shape.types[i], i, entries, count));
    }
    shape.arena = arena_create();
    Properties header = manifest_header(&shape, metadata->schema, file->content);
    AvroContainerWriter writer = avro_begin_container(shape.arena, entry_schema(&shape), &header);
    for (size_t i = 0; i < count; i++) {
        put_entry(writer.records, &shape, &entries[i]);
        avro_end_record(&writer);
        count_entry(file, &entries[i]);
    }
    Slice bytes = avro_end_container(&writer);
    file->length = (int64_t)bytes.length;
    bool written = iceberg_write_file(target, file->path, bytes, error);
    arena_destroy(shape.arena);
    return written;
}
