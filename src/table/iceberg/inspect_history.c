/* The `$` tables that come from the metadata file alone. */
#include "base/map.h"
#include "table/iceberg/inspect_rows.h"
#include "table/iceberg/json.h"

#include <string.h>

static void add_snapshot(Inspection *inspection, const IcebergSnapshot *snapshot) {
    inspection_add_time(inspection, "committed_at", snapshot->timestamp_ms);
    inspection_add_long(inspection, "snapshot_id", snapshot->id);
    inspection_add_long(inspection, "parent_id", snapshot->parent_id);
    inspection_add_text(inspection, "operation",
                        json_string_value(json_object_get(snapshot->summary, "operation")));
    inspection_add_text(inspection, "manifest_list", snapshot->manifest_list);
    NestedValue summary = {.is_nested = snapshot->summary != NULL};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(snapshot->json, "summary"), key, value) {
        if (strcmp(key, "operation") != 0 && inspection_wants_cell(inspection)) {
            inspection_push(inspection, &summary, value_text(key));
            inspection_push(inspection, &summary, value_text(json_string_value(value)));
        }
    }
    Type text = type_of(TYPE_TEXT);
    inspection_add(inspection, "summary", type_map(inspection->arena, text, text), summary);
}

bool inspect_snapshots(Inspection *inspection, Error *error) {
    (void)error;
    const IcebergMetadata *metadata = inspection->table->files.metadata;
    if (inspection->columns) {
        add_snapshot(inspection, &(IcebergSnapshot){0});
    }
    for (size_t i = 0; !inspection->columns && i < metadata->snapshots.count; i++) {
        add_snapshot(inspection, &metadata->snapshots.items[i]);
    }
    return true;
}

static void add_history(Inspection *inspection, const IcebergLogEntry *entry,
                        const Map *ancestors) {
    const IcebergSnapshot *snapshot =
        iceberg_find_snapshot(inspection->table->files.metadata, entry->snapshot_id);
    Slice key = {(const char *)&entry->snapshot_id, sizeof entry->snapshot_id};
    inspection_add_time(inspection, "made_current_at", entry->timestamp_ms);
    inspection_add_long(inspection, "snapshot_id", entry->snapshot_id);
    inspection_add_long(inspection, "parent_id", snapshot ? snapshot->parent_id : ICEBERG_NONE);
    inspection_add(inspection, "is_current_ancestor", type_of(TYPE_BOOLEAN),
                   (NestedValue){.scalar = value_boolean(map_get(ancestors, key) != NULL)});
}

bool inspect_history(Inspection *inspection, Error *error) {
    (void)error;
    const IcebergMetadata *metadata = inspection->table->files.metadata;
    Map ancestors = {0};
    if (inspection->columns) {
        add_history(inspection, &(IcebergLogEntry){0}, &ancestors);
        return true;
    }
    const IcebergSnapshot *snapshot = metadata->snapshot;
    for (size_t steps = 0; snapshot && steps < metadata->snapshots.count; steps++) {
        Slice key = {(const char *)&snapshot->id, sizeof snapshot->id};
        map_put(inspection->arena, &ancestors, key, inspection);
        snapshot = iceberg_find_snapshot(metadata, snapshot->parent_id);
    }
    for (size_t i = 0; i < metadata->snapshot_log.count; i++) {
        add_history(inspection, &metadata->snapshot_log.items[i], &ancestors);
    }
    return true;
}

static void add_ref(Inspection *inspection, const IcebergRef *ref) {
    inspection_add_text(inspection, "name", ref->name);
    inspection_add_text(inspection, "type", ref->is_tag ? "TAG" : "BRANCH");
    inspection_add_long(inspection, "snapshot_id", ref->snapshot_id);
    inspection_add_long(inspection, "max_reference_age_in_ms",
                        iceberg_json_long_or(ref->json, "max-ref-age-ms", ICEBERG_NONE));
    inspection_add_int(inspection, "min_snapshots_to_keep",
                       iceberg_json_long_or(ref->json, "min-snapshots-to-keep", ICEBERG_NONE));
    inspection_add_long(inspection, "max_snapshot_age_in_ms",
                        iceberg_json_long_or(ref->json, "max-snapshot-age-ms", ICEBERG_NONE));
}

bool inspect_refs(Inspection *inspection, Error *error) {
    (void)error;
    const IcebergMetadata *metadata = inspection->table->files.metadata;
    if (inspection->columns) {
        add_ref(inspection, &(IcebergRef){0});
    }
    for (size_t i = 0; !inspection->columns && i < metadata->refs.count; i++) {
        add_ref(inspection, &metadata->refs.items[i]);
    }
    return true;
}
