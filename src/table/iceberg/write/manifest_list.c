/* Writes manifest lists. The schema and the encoding must list the same fields. */
#include "table/iceberg/write/fields.h"
#include "table/iceberg/write/manifests.h"

#include <inttypes.h>

static Slice list_schema(Arena *arena, int version) {
    /* V1 may leave these out, but Tarn always knows them. */
    void (*add_count)(json_t *, const char *, int, json_t *) =
        version == 1 ? avro_add_optional : avro_add_required;
    json_t *summary = json_array();
    avro_add_required(summary, "contains_null", 509, json_string("boolean"));
    avro_add_optional(summary, "contains_nan", 518, json_string("boolean"));
    avro_add_optional(summary, "lower_bound", 510, json_string("bytes"));
    avro_add_optional(summary, "upper_bound", 511, json_string("bytes"));
    json_t *fields = json_array();
    avro_add_required(fields, "manifest_path", 500, json_string("string"));
    avro_add_required(fields, "manifest_length", 501, json_string("long"));
    avro_add_required(fields, "partition_spec_id", 502, json_string("int"));
    if (version >= 2) {
        avro_add_required(fields, "content", 517, json_string("int"));
        avro_add_required(fields, "sequence_number", 515, json_string("long"));
        avro_add_required(fields, "min_sequence_number", 516, json_string("long"));
    }
    add_count(fields, "added_snapshot_id", 503, json_string("long"));
    add_count(fields, "added_files_count", 504, json_string("int"));
    add_count(fields, "existing_files_count", 505, json_string("int"));
    add_count(fields, "deleted_files_count", 506, json_string("int"));
    add_count(fields, "added_rows_count", 512, json_string("long"));
    add_count(fields, "existing_rows_count", 513, json_string("long"));
    add_count(fields, "deleted_rows_count", 514, json_string("long"));
    avro_add_optional(fields, "partitions", 507,
                      avro_list_of(508, avro_record_of("r508", summary)));
    if (version >= 3) {
        avro_add_optional(fields, "first_row_id", 520, json_string("long"));
    }
    return json_to_slice(arena, json_own(arena, avro_record_of("manifest_file", fields)));
}

static void put_manifest(Buffer *out, int version, const IcebergManifestFile *file) {
    avro_put_bytes(out, slice_of(file->path));
    avro_put_long(out, file->length);
    avro_put_long(out, file->spec_id);
    if (version >= 2) {
        avro_put_long(out, file->content);
        avro_put_long(out, file->sequence_number);
        avro_put_long(out, file->min_sequence_number);
    }
    const int64_t counts[] = {file->added_snapshot_id, file->added_files, file->existing_files,
                              file->deleted_files,     file->added_rows,  file->existing_rows,
                              file->deleted_rows};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        (version == 1 ? avro_put_optional_number : avro_put_long)(out, counts[i]);
    }
    /* Without summaries, readers must open the manifest; an empty list would mislead them. */
    if (avro_put_presence(out, file->partitions.count > 0)) {
        avro_put_long(out, (int64_t)file->partitions.count);
        for (size_t i = 0; i < file->partitions.count; i++) {
            const IcebergFieldSummary *summary = &file->partitions.items[i];
            buffer_append_byte(out, summary->contains_null);
            avro_put_presence(out, true);
            buffer_append_byte(out, summary->may_contain_nan);
            avro_put_optional_bytes(out, summary->lower_bound);
            avro_put_optional_bytes(out, summary->upper_bound);
        }
        avro_put_long(out, 0);
    }
    if (version >= 3) {
        avro_put_optional_number(out, file->first_row_id);
    }
}

static void set_header_number(Arena *arena, Properties *header, const char *key, int64_t number) {
    properties_set(arena, header, key,
                   number == ICEBERG_NONE ? "null" : arena_printf(arena, "%" PRId64, number));
}

const char *iceberg_write_manifest_list(IcebergTarget *target, const IcebergStamp *stamp,
                                        const IcebergManifestList *manifests, Error *error) {
    Arena *arena = target->call.arena;
    int version = target->files.metadata->format_version;
    Properties header = {0};
    set_header_number(arena, &header, "snapshot-id", stamp->snapshot_id);
    set_header_number(arena, &header, "parent-snapshot-id", stamp->parent_id);
    set_header_number(arena, &header, "format-version", version);
    if (version >= 2) {
        set_header_number(arena, &header, "sequence-number", stamp->sequence_number);
    }
    if (version >= 3) {
        set_header_number(arena, &header, "first-row-id", stamp->first_row_id);
    }
    AvroContainerWriter writer = avro_begin_container(arena, list_schema(arena, version), &header);
    for (size_t i = 0; i < manifests->count; i++) {
        put_manifest(writer.records, version, &manifests->items[i]);
        avro_end_record(&writer);
    }
    const char *path =
        iceberg_new_avro_path(target, arena_printf(arena, "snap-%" PRId64 "-", stamp->snapshot_id));
    return iceberg_write_file(target, path, avro_end_container(&writer), error) ? path : NULL;
}
