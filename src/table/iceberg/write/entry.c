#include "table/iceberg/write/entry.h"

#include "base/json.h"
#include "metastore/hive_type.h"
#include "table/iceberg/write/updates.h"

#include <inttypes.h>
#include <string.h>

#define HIVE_PACKAGE "org.apache.iceberg.mr.hive."

/* What the oldest metastores' columns hold. */
enum {
    MAX_PARAMETER = 4000,
    MAX_COMMENT = 255,
};

bool iceberg_is_reserved_property(const char *key) {
    static const char *const keys[] = {
        META_METADATA_LOCATION,
        "previous_metadata_location",
        "table_type",
        "EXTERNAL",
        "storage_handler",
        "uuid",
        "snapshot-count",
        "current-snapshot-id",
        "current-snapshot-summary",
        "current-schema",
        "default-partition-spec",
        "current-snapshot-timestamp-ms",
        "default-sort-order",
        "format-version",
        "transactional",
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (name_equals(key, keys[i])) {
            return true;
        }
    }
    return false;
}

/* A parameter that cannot be kept up to date is left out. */
static void set_parameter(Arena *arena, MetaTable *entry, const char *key, const char *value) {
    if (value && strlen(value) <= MAX_PARAMETER) {
        properties_set(arena, &entry->parameters, key, value);
    } else {
        properties_remove(&entry->parameters, key);
    }
}

static const char *number_text(Arena *arena, int64_t number) {
    return number == ICEBERG_NONE ? NULL : arena_printf(arena, "%" PRId64, number);
}

static void describe_snapshot(Arena *arena, MetaTable *entry, const IcebergMetadata *next) {
    static const Property totals[] = {
        {"numFiles", "total-data-files"},
        {"numRows", "total-records"},
        {"totalSize", "total-files-size"},
    };
    const IcebergSnapshot *snapshot = next->snapshot;
    set_parameter(arena, entry, "snapshot-count",
                  number_text(arena, (int64_t)next->snapshots.count));
    if (!snapshot) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        set_parameter(arena, entry, totals[i].key,
                      number_text(arena, iceberg_summary_count(snapshot, totals[i].value)));
    }
    set_parameter(arena, entry, "current-snapshot-id", number_text(arena, snapshot->id));
    set_parameter(arena, entry, "current-snapshot-timestamp-ms",
                  number_text(arena, snapshot->timestamp_ms));
    set_parameter(arena, entry, "current-snapshot-summary",
                  snapshot->summary ? json_to_slice(arena, snapshot->summary).data : NULL);
}

static void mirror_properties(Arena *arena, MetaTable *entry, const IcebergMetadata *base,
                              const IcebergMetadata *next) {
    for (size_t i = 0; base && i < base->properties.count; i++) {
        const char *key = base->properties.items[i].key;
        if (!iceberg_is_reserved_property(key) && !properties_get(&next->properties, key)) {
            properties_remove(&entry->parameters, key);
        }
    }
    for (size_t i = 0; i < next->properties.count; i++) {
        Property property = next->properties.items[i];
        const char *before = base ? properties_get(&base->properties, property.key) : NULL;
        if (!iceberg_is_reserved_property(property.key) &&
            !(before && strcmp(before, property.value) == 0)) {
            set_parameter(arena, entry, property.key, property.value);
        }
    }
}

static MetaColumns columns_of(Arena *arena, const IcebergSchema *schema) {
    Fields fields = iceberg_sql_fields(arena, &schema->fields);
    for (size_t i = 0; i < fields.count; i++) {
        Field *field = &fields.items[i];
        if (field->type.kind == TYPE_UUID || field->type.kind == TYPE_NULL ||
            !type_is_supported(field->type)) {
            field->type = type_of(TYPE_TEXT);
        }
        if (field->comment && strlen(field->comment) > MAX_COMMENT) {
            Slice start = {field->comment, MAX_COMMENT};
            start.length = utf8_valid_length(start);
            field->comment = arena_slice_text(arena, start);
        }
    }
    return hive_columns_from_fields(arena, &fields);
}

/* Without the handler's classes, an engine that lacks Iceberg fails on the table rather than
 * reading its folder. Hive needs them, and Spark's own catalog cannot load them. */
static void name_classes(Arena *arena, MetaTable *entry, bool for_hive) {
    MetaStorage *storage = &entry->storage;
    storage->input_format = for_hive ? HIVE_PACKAGE "HiveIcebergInputFormat"
                                     : "org.apache.hadoop.mapred.FileInputFormat";
    storage->output_format = for_hive ? HIVE_PACKAGE "HiveIcebergOutputFormat"
                                      : "org.apache.hadoop.mapred.FileOutputFormat";
    storage->serde = for_hive ? HIVE_PACKAGE "HiveIcebergSerDe"
                              : "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
    set_parameter(arena, entry, "storage_handler",
                  for_hive ? HIVE_PACKAGE "HiveIcebergStorageHandler" : NULL);
}

MetaTable iceberg_entry_of(Arena *arena, const MetaTable *entry, const IcebergMetadata *base,
                           const IcebergMetadata *next, const char *location) {
    MetaTable result = *entry;
    result.parameters = properties_copy(arena, &entry->parameters);
    mirror_properties(arena, &result, base, next);
    describe_snapshot(arena, &result, next);
    bool for_hive = iceberg_flag_property(next, "engine.hive.enabled", false);
    if (!base || for_hive != iceberg_flag_property(base, "engine.hive.enabled", false)) {
        name_classes(arena, &result, for_hive);
    }
    if (base) {
        set_parameter(arena, &result, "previous_metadata_location",
                      properties_get(&entry->parameters, META_METADATA_LOCATION));
    } else {
        result.kind = META_EXTERNAL_TABLE;
        set_parameter(arena, &result, "EXTERNAL", "TRUE");
    }
    if (!base || base->schema->id != next->schema->id) {
        result.storage.columns = columns_of(arena, next->schema);
        set_parameter(arena, &result, "current-schema",
                      json_to_slice(arena, next->schema->json).data);
    }
    if (base && base->spec->id != next->spec->id) {
        set_parameter(arena, &result, "default-partition-spec", NULL);
    }
    result.storage.location = next->location;
    set_parameter(arena, &result, "uuid", next->uuid);
    set_parameter(arena, &result, "table_type", "ICEBERG");
    properties_set(arena, &result.parameters, META_METADATA_LOCATION, location);
    return result;
}
