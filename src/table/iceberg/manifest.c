/* Reads a manifest's entries. */
#include "table/iceberg/manifest.h"

#include "table/iceberg/records.h"

#include <inttypes.h>

enum {
    STATUS,
    SNAPSHOT_ID,
    SEQUENCE_NUMBER,
    FILE_SEQUENCE_NUMBER,
    DATA_FILE,
    CONTENT,
    PATH,
    FORMAT,
    PARTITION,
    RECORD_COUNT,
    FILE_SIZE,
    COLUMN_SIZES,
    VALUE_COUNTS,
    NULL_COUNTS,
    NAN_COUNTS,
    LOWER_BOUNDS,
    UPPER_BOUNDS,
    KEY_METADATA,
    SPLIT_OFFSETS,
    EQUALITY_IDS,
    SORT_ORDER_ID,
    FIRST_ROW_ID,
    REFERENCED_FILE,
    CONTENT_OFFSET,
    CONTENT_SIZE,
};

static const RecordField fields[] = {
    [STATUS] = {0, "status", SHAPE_NUMBER, true},
    [SNAPSHOT_ID] = {1, "snapshot_id", SHAPE_NUMBER, false},
    [SEQUENCE_NUMBER] = {3, "sequence_number", SHAPE_NUMBER, false},
    [FILE_SEQUENCE_NUMBER] = {4, "file_sequence_number", SHAPE_NUMBER, false},
    [DATA_FILE] = {2, "data_file", SHAPE_INLINE, true},
    [CONTENT] = {134, "content", SHAPE_NUMBER, false},
    [PATH] = {100, "file_path", SHAPE_BYTES, true},
    [FORMAT] = {101, "file_format", SHAPE_BYTES, true},
    [PARTITION] = {102, "partition", SHAPE_ENCODED, false},
    [RECORD_COUNT] = {103, "record_count", SHAPE_NUMBER, true},
    [FILE_SIZE] = {104, "file_size_in_bytes", SHAPE_NUMBER, true},
    [COLUMN_SIZES] = {108, "column_sizes", SHAPE_COUNTS, false},
    [VALUE_COUNTS] = {109, "value_counts", SHAPE_COUNTS, false},
    [NULL_COUNTS] = {110, "null_value_counts", SHAPE_COUNTS, false},
    [NAN_COUNTS] = {137, "nan_value_counts", SHAPE_COUNTS, false},
    [LOWER_BOUNDS] = {125, "lower_bounds", SHAPE_BOUNDS, false},
    [UPPER_BOUNDS] = {128, "upper_bounds", SHAPE_BOUNDS, false},
    [KEY_METADATA] = {131, "key_metadata", SHAPE_BYTES, false},
    [SPLIT_OFFSETS] = {132, "split_offsets", SHAPE_NUMBERS, false},
    [EQUALITY_IDS] = {135, "equality_ids", SHAPE_NUMBERS, false},
    [SORT_ORDER_ID] = {140, "sort_order_id", SHAPE_NUMBER, false},
    [FIRST_ROW_ID] = {142, "first_row_id", SHAPE_NUMBER, false},
    [REFERENCED_FILE] = {143, "referenced_data_file", SHAPE_BYTES, false},
    [CONTENT_OFFSET] = {144, "content_offset", SHAPE_NUMBER, false},
    [CONTENT_SIZE] = {145, "content_size_in_bytes", SHAPE_NUMBER, false},
};

static const char *const format_names[] = {
    [ICEBERG_PARQUET] = "PARQUET",
    [ICEBERG_ORC] = "ORC",
    [ICEBERG_AVRO] = "AVRO",
    [ICEBERG_PUFFIN] = "PUFFIN",
};

/* What is cached: it depends on the file alone. */
typedef struct Decoded {
    const IcebergEntry *entries;
    size_t count;
    size_t live_count;
    VECTOR(int64_t) partition_ids; /* of the tuples' fields; 0 where the file gives none */
    bool holds[2];                 /* data files, and delete files */
    bool lacks_sequence_number;    /* an existing entry does, and only added ones inherit it */
} Decoded;

typedef struct Decoding {
    Arena *arena;
    Decoded *decoded;
    Buffer entries;
    /* Neighbours are mostly of one partition, and then share its values. */
    Buffer last_partition;
    const Value *last_values;
} Decoding;

const char *iceberg_format_name(IcebergFormat format) {
    return format_names[format];
}

static bool read_format(Slice name, IcebergEntry *entry, Error *error) {
    for (size_t format = 0; format < COUNT_OF(format_names); format++) {
        if (slice_is_word(name, format_names[format])) {
            entry->format = (IcebergFormat)format;
            return true;
        }
    }
    return fail(error, ERROR_NOT_SUPPORTED, "the format of '%s', %.*s, is not supported",
                entry->path, (int)utf8_valid_length(name), name.data);
}

static bool read_partition(Decoding *decoding, const Record *record, IcebergEntry *entry,
                           Error *error) {
    const AvroSchema *schema = record->schemas[PARTITION];
    Slice bytes = record->values[PARTITION].bytes;
    if (!schema || schema->kind != AVRO_RECORD || schema->fields.count == 0) {
        return true;
    }
    if (decoding->last_values && slice_equals(bytes, buffer_slice(&decoding->last_partition))) {
        entry->partition = decoding->last_values;
        return true;
    }
    AvroInput input = avro_input(bytes);
    Value *values = arena_array(decoding->arena, Value, schema->fields.count);
    for (size_t i = 0; i < schema->fields.count; i++) {
        const AvroField *field = &schema->fields.items[i];
        values[i] = value_copy(decoding->arena, record_read_value(&input, field->schema));
        if (!decoding->last_values) {
            vector_push(decoding->arena, &decoding->decoded->partition_ids,
                        json_integer_value(json_object_get(field->json, "field-id")));
        }
    }
    decoding->last_partition.length = 0;
    buffer_append_slice(&decoding->last_partition, bytes);
    entry->partition = decoding->last_values = values;
    return !input.bytes.failed ||
           fail(error, ERROR_UNREADABLE_FILE, "the partition of '%s' is damaged", entry->path);
}

static bool check_entry(const Value *values, const IcebergEntry *entry, Error *error) {
    const char *fault = NULL;
    if (values[STATUS].natural > ICEBERG_DELETED) {
        fault = "has an unknown status";
    } else if (values[CONTENT].natural > ICEBERG_EQUALITY_DELETES) {
        fault = "has an unknown content";
    } else if (entry->format == ICEBERG_PUFFIN &&
               (entry->content != ICEBERG_POSITION_DELETES || !entry->referenced_data_file ||
                entry->content_offset < 0 || entry->content_size < 0)) {
        fault = "is a deletion vector without referenced_data_file, content_offset or "
                "content_size_in_bytes";
    } else if (entry->content == ICEBERG_EQUALITY_DELETES && entry->equality_ids.length <= 1) {
        fault = "is an equality delete file without equality_ids";
    }
    return !fault || fail(error, ERROR_UNREADABLE_FILE, "the entry of '%s' %s", entry->path, fault);
}

static bool add_entry(void *context, const Record *record, Error *error) {
    Decoding *decoding = context;
    Arena *arena = decoding->arena;
    const Value *values = record->values;
    IcebergEntry entry = {
        .status = (IcebergStatus)values[STATUS].integer,
        .content = (IcebergContent)values[CONTENT].integer,
        .snapshot_id = record_number(values[SNAPSHOT_ID]),
        .sequence_number = record_number(values[SEQUENCE_NUMBER]),
        .file_sequence_number = record_number(values[FILE_SEQUENCE_NUMBER]),
        .path = record_text(arena, values[PATH]),
        .record_count = values[RECORD_COUNT].integer,
        .file_size = values[FILE_SIZE].integer,
        .sort_order_id = record_number(values[SORT_ORDER_ID]),
        .first_row_id = record_number(values[FIRST_ROW_ID]),
        .referenced_data_file = record_text(arena, values[REFERENCED_FILE]),
        .content_offset = record_number(values[CONTENT_OFFSET]),
        .content_size = record_number(values[CONTENT_SIZE]),
        .column_sizes = record_bytes(arena, values[COLUMN_SIZES]),
        .value_counts = record_bytes(arena, values[VALUE_COUNTS]),
        .null_value_counts = record_bytes(arena, values[NULL_COUNTS]),
        .nan_value_counts = record_bytes(arena, values[NAN_COUNTS]),
        .lower_bounds = record_bytes(arena, values[LOWER_BOUNDS]),
        .upper_bounds = record_bytes(arena, values[UPPER_BOUNDS]),
        .split_offsets = record_bytes(arena, values[SPLIT_OFFSETS]),
        .equality_ids = record_bytes(arena, values[EQUALITY_IDS]),
    };
    if (!utf8_is_valid(values[PATH].bytes)) {
        return fail(error, ERROR_UNREADABLE_FILE, "a file's path is not UTF-8");
    }
    if (!read_format(values[FORMAT].bytes, &entry, error) || !check_entry(values, &entry, error) ||
        !record_check_unencrypted(values[KEY_METADATA], entry.path, error) ||
        !read_partition(decoding, record, &entry, error)) {
        return false;
    }
    Decoded *decoded = decoding->decoded;
    decoded->count++;
    decoded->live_count += entry.status != ICEBERG_DELETED;
    decoded->holds[entry.content != ICEBERG_DATA] = true;
    decoded->lacks_sequence_number |=
        entry.status == ICEBERG_EXISTING && entry.sequence_number == ICEBERG_NONE;
    buffer_append(&decoding->entries, &entry, sizeof entry);
    return true;
}

static const void *decode(void *context, StorageFile *file, Arena *arena, size_t *extra_bytes,
                          Error *error) {
    (void)context;
    *extra_bytes = 0;
    Arena *scratch = arena_create();
    AvroContainer container = {0};
    Decoding decoding = {.arena = arena, .decoded = arena_new(arena, Decoded)};
    bool ok = avro_container_open(scratch, file, &container, error) &&
              records_read(&container, fields, COUNT_OF(fields), add_entry, &decoding, error);
    decoding.decoded->entries = (const void *)buffer_finish(&decoding.entries, arena);
    buffer_release(&decoding.last_partition);
    arena_destroy(scratch);
    return ok ? decoding.decoded : NULL;
}

/* Fields are matched by place: early V1 writers numbered them anew in each manifest. */
static bool fits_spec(const Decoded *decoded, const IcebergSpec *spec, int format_version) {
    if (decoded->partition_ids.count != spec->fields.count) {
        return decoded->count == 0;
    }
    for (size_t i = 0; format_version > 1 && i < spec->fields.count; i++) {
        for (size_t other = 0; other < spec->fields.count; other++) {
            if (other != i && decoded->partition_ids.items[i] == spec->fields.items[other].id) {
                return false;
            }
        }
    }
    return true;
}

static const char *find_fault(const IcebergMetadata *metadata, const IcebergManifestFile *file,
                              const IcebergSpec *spec, const Decoded *decoded) {
    if (!spec) {
        return "the table has no partition spec of its id";
    }
    if (!fits_spec(decoded, spec, metadata->format_version)) {
        return "its partition values do not fit its partition spec";
    }
    if (decoded->holds[!file->content]) {
        return "its content is not what the manifest list says";
    }
    if (decoded->lacks_sequence_number && file->sequence_number != 0) {
        return "an existing entry has no sequence number";
    }
    if (file->added_files >= 0 && file->existing_files >= 0 &&
        (Int128)file->added_files + file->existing_files > (Int128)decoded->live_count) {
        return "it has fewer entries than the manifest list counts, so it may have been cut short";
    }
    return NULL;
}

bool iceberg_read_manifest(const IcebergFiles *files, Arena *arena, const IcebergManifestFile *file,
                           IcebergManifest *manifest, Error *error) {
    const Decoded *decoded = iceberg_cached(files, arena, file->path, decode, NULL, error);
    if (!decoded) {
        return false;
    }
    *manifest = (IcebergManifest){
        .spec = iceberg_find_spec(files->metadata, (int32_t)file->spec_id),
        .entries = decoded->entries,
        .count = decoded->count,
    };
    const char *fault = find_fault(files->metadata, file, manifest->spec, decoded);
    return !fault || fail(error, ERROR_UNREADABLE_FILE, "Cannot read '%s': %s",
                          iceberg_locate(files, arena, file->path), fault);
}

static int64_t inherited(int64_t own, int64_t from_manifest) {
    return own == ICEBERG_NONE ? from_manifest : own;
}

IcebergFile iceberg_inherit(const IcebergManifestFile *file, const IcebergManifest *manifest,
                            size_t index, int64_t *next_row_id) {
    const IcebergEntry *entry = &manifest->entries[index];
    bool inherits = entry->status == ICEBERG_ADDED || file->sequence_number == 0;
    IcebergFile result = {
        .entry = entry,
        .manifest = file,
        .spec = manifest->spec,
        .snapshot_id = inherited(entry->snapshot_id, file->added_snapshot_id),
        .sequence_number = inherited(entry->sequence_number, file->sequence_number),
        .file_sequence_number =
            inherited(entry->file_sequence_number, inherits ? file->sequence_number : ICEBERG_NONE),
        .first_row_id = entry->first_row_id,
    };
    if (entry->first_row_id == ICEBERG_NONE && *next_row_id != ICEBERG_NONE &&
        entry->content == ICEBERG_DATA && entry->status != ICEBERG_DELETED) {
        result.first_row_id = *next_row_id;
        *next_row_id = (int64_t)((uint64_t)*next_row_id + (uint64_t)entry->record_count);
    }
    return result;
}
