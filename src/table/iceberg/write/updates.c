#include "table/iceberg/write/updates.h"

#include <stdarg.h>
#include <string.h>

enum {
    NO_PARTITION_ID = 999,
    DEFAULT_PREVIOUS_VERSIONS = 100,
    DEFAULT_FILE_SIZE = 512 << 20,
};

static json_int_t number_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static void set_number(json_t *object, const char *key, json_int_t number) {
    json_object_set_new(object, key, json_integer(number));
}

static void raise_number(json_t *object, const char *key, json_int_t number) {
    set_number(object, key, MAXIMUM(number_at(object, key), number));
}

/* Takes `empty`, and puts it there if the member is missing or null. */
static json_t *member(json_t *object, const char *key, json_t *empty) {
    json_t *value = json_object_get(object, key);
    if (value && json_typeof(value) == json_typeof(empty)) {
        json_decref(empty);
        return value;
    }
    json_object_set_new(object, key, empty);
    return empty;
}

int64_t iceberg_number_property(const IcebergMetadata *metadata, const char *key, int64_t absent) {
    const char *text = properties_get(&metadata->properties, key);
    int64_t number = 0;
    return text && slice_to_integer(slice_of(text), &number) ? number : absent;
}

bool iceberg_flag_property(const IcebergMetadata *metadata, const char *key, bool absent) {
    const char *text = properties_get(&metadata->properties, key);
    return text ? name_equals(text, "true") : absent;
}

int64_t iceberg_target_file_size(const IcebergMetadata *metadata) {
    int64_t size = iceberg_number_property(metadata, "write.target-file-size-bytes", 0);
    return size > 0 ? size : DEFAULT_FILE_SIZE;
}

int64_t iceberg_commit_time(const IcebergMetadata *base) {
    int64_t now = clock_wall() / 1000;
    return base ? MAXIMUM(now, (int64_t)number_at(base->json, "last-updated-ms")) : now;
}

/* The greatest field id in a schema or a type. */
static int32_t iceberg_greatest_id(const json_t *type) {
    static const char *const ids[] = {"id", "element-id", "key-id", "value-id"};
    static const char *const parts[] = {"fields", "type", "element", "key", "value"};
    int32_t greatest = 0;
    for (size_t i = 0; i < json_array_size(type); i++) {
        int32_t inner = iceberg_greatest_id(json_array_get(type, i));
        greatest = MAXIMUM(greatest, inner);
    }
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        greatest = MAXIMUM(greatest, (int32_t)number_at(type, ids[i]));
    }
    for (size_t i = 0; json_is_object(type) && i < COUNT_OF(parts); i++) {
        int32_t inner = iceberg_greatest_id(json_object_get(type, parts[i]));
        greatest = MAXIMUM(greatest, inner);
    }
    return greatest;
}

int32_t iceberg_last_column_id(const IcebergMetadata *metadata) {
    int32_t last = (int32_t)number_at(metadata->json, "last-column-id");
    for (size_t i = 0; i < metadata->schemas.count; i++) {
        int32_t greatest = iceberg_greatest_id(metadata->schemas.items[i].json);
        last = MAXIMUM(last, greatest);
    }
    return last;
}

int32_t iceberg_last_partition_id(const IcebergMetadata *metadata) {
    int32_t last =
        MAXIMUM((int32_t)number_at(metadata->json, "last-partition-id"), NO_PARTITION_ID);
    for (size_t i = 0; i < metadata->specs.count; i++) {
        for (size_t j = 0; j < metadata->specs.items[i].fields.count; j++) {
            last = MAXIMUM(last, metadata->specs.items[i].fields.items[j].id);
        }
    }
    return last;
}

/* Early V1 tables left the ids out. */
json_t *iceberg_spec_fields_json(const IcebergSpec *spec) {
    json_t *fields = spec->fields_json ? json_deep_copy(spec->fields_json) : json_array();
    for (size_t i = 0; i < spec->fields.count; i++) {
        set_number(json_array_get(fields, i), "field-id", spec->fields.items[i].id);
    }
    return fields;
}

void iceberg_add_update(json_t *updates, const char *action, const char *members, ...) {
    va_list arguments;
    va_start(arguments, members);
    json_t *update = json_vpack_ex(NULL, 0, members, arguments);
    va_end(arguments);
    json_object_set_new(update, "action", json_string(action));
    /* Text that JSON cannot hold must fail the commit, not drop out of it. */
    json_array_append_new(updates, update ? update : json_null());
}

static json_t *find_by_id(const json_t *array, const char *key, json_int_t id) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (number_at(json_array_get(array, i), key) == id) {
            return json_array_get(array, i);
        }
    }
    return NULL;
}

static json_t *current_schema(const json_t *metadata) {
    return find_by_id(json_object_get(metadata, "schemas"), "schema-id",
                      number_at(metadata, "current-schema-id"));
}

static json_t *default_spec(const json_t *metadata) {
    return find_by_id(json_object_get(metadata, "partition-specs"), "spec-id",
                      number_at(metadata, "default-spec-id"));
}

void iceberg_add_schema(json_t *updates, const IcebergMetadata *metadata, json_t *schema,
                        int32_t last_column_id) {
    if (json_equal(json_object_get(schema, "fields"),
                   json_object_get(metadata->schema->json, "fields"))) {
        return;
    }
    int32_t id = 0;
    for (size_t i = 0; i < metadata->schemas.count; i++) {
        id = MAXIMUM(id, metadata->schemas.items[i].id + 1);
    }
    set_number(schema, "schema-id", id);
    iceberg_add_update(updates, "add-schema", "{s:O, s:i}", "schema", schema, "last-column-id",
                       last_column_id);
    iceberg_add_update(updates, "set-current-schema", "{s:i}", "schema-id", ICEBERG_LAST_ADDED);
}

void iceberg_add_creation(json_t *updates, const json_t *metadata) {
    iceberg_add_update(updates, "assign-uuid", "{s:O}", "uuid",
                       json_object_get(metadata, "table-uuid"));
    iceberg_add_update(updates, "upgrade-format-version", "{s:O}", "format-version",
                       json_object_get(metadata, "format-version"));
    iceberg_add_update(updates, "add-schema", "{s:O, s:i}", "schema", current_schema(metadata),
                       "last-column-id", iceberg_greatest_id(current_schema(metadata)));
    iceberg_add_update(updates, "set-current-schema", "{s:i}", "schema-id", ICEBERG_LAST_ADDED);
    iceberg_add_update(updates, "add-spec", "{s:O}", "spec", default_spec(metadata));
    iceberg_add_update(updates, "set-default-spec", "{s:i}", "spec-id", ICEBERG_LAST_ADDED);
    iceberg_add_update(updates, "add-sort-order", "{s:{s:i, s:[]}}", "sort-order", "order-id", 0,
                       "fields");
    iceberg_add_update(updates, "set-default-sort-order", "{s:i}", "sort-order-id",
                       ICEBERG_LAST_ADDED);
    iceberg_add_update(updates, "set-location", "{s:O}", "location",
                       json_object_get(metadata, "location"));
    if (json_object_size(json_object_get(metadata, "properties")) > 0) {
        iceberg_add_update(updates, "set-properties", "{s:O}", "updates",
                           json_object_get(metadata, "properties"));
    }
}

static void choose(json_t *next, const json_t *update, const char *id_key, const char *list,
                   const char *item_key, const char *choice) {
    json_int_t id = number_at(update, id_key);
    const json_t *items = json_object_get(next, list);
    const json_t *last = json_array_get(items, json_array_size(items) - 1);
    set_number(next, choice, id == ICEBERG_LAST_ADDED ? number_at(last, item_key) : id);
}

static void assign_uuid(json_t *next, const json_t *update) {
    json_object_set(next, "table-uuid", json_object_get(update, "uuid"));
}

static void upgrade(json_t *next, const json_t *update) {
    set_number(next, "format-version", number_at(update, "format-version"));
}

static void add_schema(json_t *next, const json_t *update) {
    json_array_append(member(next, "schemas", json_array()), json_object_get(update, "schema"));
    raise_number(next, "last-column-id", number_at(update, "last-column-id"));
}

static void set_current_schema(json_t *next, const json_t *update) {
    choose(next, update, "schema-id", "schemas", "schema-id", "current-schema-id");
}

static void add_spec(json_t *next, const json_t *update) {
    json_t *spec = json_object_get(update, "spec");
    const json_t *fields = json_object_get(spec, "fields");
    json_array_append(member(next, "partition-specs", json_array()), spec);
    raise_number(next, "last-partition-id", NO_PARTITION_ID);
    for (size_t i = 0; i < json_array_size(fields); i++) {
        raise_number(next, "last-partition-id", number_at(json_array_get(fields, i), "field-id"));
    }
}

static void set_default_spec(json_t *next, const json_t *update) {
    choose(next, update, "spec-id", "partition-specs", "spec-id", "default-spec-id");
}

static void add_sort_order(json_t *next, const json_t *update) {
    json_array_append(member(next, "sort-orders", json_array()),
                      json_object_get(update, "sort-order"));
}

static void set_default_sort_order(json_t *next, const json_t *update) {
    choose(next, update, "sort-order-id", "sort-orders", "order-id", "default-sort-order-id");
}

static void set_location(json_t *next, const json_t *update) {
    json_object_set(next, "location", json_object_get(update, "location"));
}

static void set_properties(json_t *next, const json_t *update) {
    json_object_update(member(next, "properties", json_object()),
                       json_object_get(update, "updates"));
}

static void remove_properties(json_t *next, const json_t *update) {
    const json_t *keys = json_object_get(update, "removals");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_object_del(json_object_get(next, "properties"),
                        json_string_value(json_array_get(keys, i)));
    }
}

static void add_snapshot(json_t *next, const json_t *update) {
    json_t *snapshot = json_object_get(update, "snapshot");
    json_array_append(member(next, "snapshots", json_array()), snapshot);
    raise_number(next, "last-updated-ms", number_at(snapshot, "timestamp-ms"));
    if (json_object_get(snapshot, "sequence-number")) {
        set_number(next, "last-sequence-number", number_at(snapshot, "sequence-number"));
    }
    if (json_object_get(snapshot, "first-row-id")) {
        set_number(next, "next-row-id",
                   number_at(snapshot, "first-row-id") + number_at(snapshot, "added-rows"));
    }
}

/* Tarn moves only the main branch. */
static void set_snapshot_ref(json_t *next, const json_t *update) {
    json_int_t id = number_at(update, "snapshot-id");
    json_t *ref = json_deep_copy(update);
    json_object_del(ref, "action");
    json_object_del(ref, "ref-name");
    json_object_set_new(member(next, "refs", json_object()), "main", ref);
    set_number(next, "current-snapshot-id", id);
    const json_t *snapshot = find_by_id(json_object_get(next, "snapshots"), "snapshot-id", id);
    json_array_append_new(member(next, "snapshot-log", json_array()),
                          json_pack("{s:I, s:I}", "timestamp-ms",
                                    number_at(snapshot, "timestamp-ms"), "snapshot-id", id));
}

/* The log loses all up to a removed snapshot, so that time travel never skips over a gap. */
static void remove_snapshots(json_t *next, const json_t *update) {
    static const char *const lists[] = {"snapshots", "statistics", "partition-statistics",
                                        "snapshot-log"};
    const json_t *ids = json_object_get(update, "snapshot-ids");
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        json_t *items = json_object_get(next, lists[list]);
        bool cut = false;
        for (size_t i = json_array_size(items); i-- > 0;) {
            const json_t *id = json_object_get(json_array_get(items, i), "snapshot-id");
            bool removed = cut;
            for (size_t j = 0; !removed && j < json_array_size(ids); j++) {
                removed = json_equal(id, json_array_get(ids, j));
            }
            if (removed) {
                json_array_remove(items, i);
                cut = list == COUNT_OF(lists) - 1;
            }
        }
    }
}

static const struct {
    const char *name;
    void (*apply)(json_t *next, const json_t *update);
} ACTIONS[] = {
    {"assign-uuid", assign_uuid},
    {"upgrade-format-version", upgrade},
    {"add-schema", add_schema},
    {"set-current-schema", set_current_schema},
    {"add-spec", add_spec},
    {"set-default-spec", set_default_spec},
    {"add-sort-order", add_sort_order},
    {"set-default-sort-order", set_default_sort_order},
    {"set-location", set_location},
    {"set-properties", set_properties},
    {"remove-properties", remove_properties},
    {"add-snapshot", add_snapshot},
    {"set-snapshot-ref", set_snapshot_ref},
    {"remove-snapshots", remove_snapshots},
};

/* With the lists and ids that V1 may leave out. */
static json_t *copy_in_full(const IcebergMetadata *base) {
    json_t *next = json_deep_copy(base->json);
    json_t *schemas = json_array();
    for (size_t i = 0; i < base->schemas.count; i++) {
        json_t *schema = json_deep_copy(base->schemas.items[i].json);
        set_number(schema, "schema-id", base->schemas.items[i].id);
        json_array_append_new(schemas, schema);
    }
    json_t *specs = json_array();
    for (size_t i = 0; i < base->specs.count; i++) {
        const IcebergSpec *spec = &base->specs.items[i];
        json_array_append_new(specs, json_pack("{s:i, s:o}", "spec-id", spec->id, "fields",
                                               iceberg_spec_fields_json(spec)));
    }
    json_object_set_new(next, "schemas", schemas);
    json_object_set_new(next, "partition-specs", specs);
    set_number(next, "current-schema-id", base->schema->id);
    set_number(next, "default-spec-id", base->spec->id);
    set_number(next, "last-partition-id", iceberg_last_partition_id(base));
    if (json_array_size(json_object_get(next, "sort-orders")) == 0) {
        json_object_set_new(next, "sort-orders",
                            json_pack("[{s:i, s:[]}]", "order-id", 0, "fields"));
        set_number(next, "default-sort-order-id", 0);
    }
    return next;
}

static void fit_to_version(json_t *next) {
    json_int_t version = number_at(next, "format-version");
    if (version == 1) {
        json_object_set(next, "schema", current_schema(next));
        json_object_set(next, "partition-spec", json_object_get(default_spec(next), "fields"));
    } else {
        json_object_del(next, "schema");
        json_object_del(next, "partition-spec");
        raise_number(next, "last-sequence-number", 0);
    }
    if (version >= 3) {
        raise_number(next, "next-row-id", 0);
    }
    if (!json_object_get(next, "current-snapshot-id") && version < 3) {
        set_number(next, "current-snapshot-id", -1);
    }
    (void)member(next, "properties", json_object());
    (void)member(next, "snapshots", json_array());
}

static void log_version(Arena *arena, json_t *next, const IcebergMetadata *base,
                        const char *base_location, TextList *expired) {
    json_t *log = member(next, "metadata-log", json_array());
    json_array_append_new(log, json_pack("{s:I, s:s}", "timestamp-ms",
                                         number_at(base->json, "last-updated-ms"), "metadata-file",
                                         base_location));
    int64_t kept = iceberg_number_property(base, "write.metadata.previous-versions-max",
                                           DEFAULT_PREVIOUS_VERSIONS);
    while ((int64_t)json_array_size(log) > MAXIMUM(kept, 1)) {
        const char *path = json_text_at(json_array_get(log, 0), "metadata-file");
        if (path) {
            vector_push(arena, expired, arena_text(arena, path));
        }
        json_array_remove(log, 0);
    }
}

const IcebergMetadata *iceberg_apply_updates(Arena *arena, const IcebergMetadata *base,
                                             const char *base_location, const json_t *updates,
                                             TextList *expired, Error *error) {
    json_t *next = json_own(arena, base ? copy_in_full(base) : json_object());
    set_number(next, "last-updated-ms", iceberg_commit_time(base));
    for (size_t i = 0; i < json_array_size(updates); i++) {
        const json_t *update = json_array_get(updates, i);
        const char *action = json_text_at(update, "action");
        size_t found = 0;
        while (found < COUNT_OF(ACTIONS) && !(action && strcmp(ACTIONS[found].name, action) == 0)) {
            found++;
        }
        if (found == COUNT_OF(ACTIONS)) {
            error_set(error, ERROR_INVALID_CHARACTERS,
                      "A name, a path or a property of an Iceberg table is not UTF-8");
            return NULL;
        }
        ACTIONS[found].apply(next, update);
    }
    fit_to_version(next);
    if (base) {
        log_version(arena, next, base, base_location, expired);
    }
    return iceberg_metadata_parse(arena, next, error);
}

static bool has_action(const json_t *updates, const char *action) {
    for (size_t i = 0; i < json_array_size(updates); i++) {
        const char *name = json_text_at(json_array_get(updates, i), "action");
        if (name && strcmp(name, action) == 0) {
            return true;
        }
    }
    return false;
}

static void require(json_t *requirements, const char *type, const char *key, json_t *value) {
    json_array_append_new(requirements, json_pack("{s:s, s:o}", "type", type, key, value));
}

json_t *iceberg_requirements(Arena *arena, const IcebergMetadata *base, const json_t *updates) {
    json_t *requirements = json_own(arena, json_array());
    if (!base) {
        json_array_append_new(requirements, json_pack("{s:s}", "type", "assert-create"));
        return requirements;
    }
    if (base->uuid) {
        require(requirements, "assert-table-uuid", "uuid", json_string(base->uuid));
    }
    require(requirements, "assert-current-schema-id", "current-schema-id",
            json_integer(base->schema->id));
    require(requirements, "assert-default-spec-id", "default-spec-id",
            json_integer(base->spec->id));
    if (has_action(updates, "add-schema")) {
        require(requirements, "assert-last-assigned-field-id", "last-assigned-field-id",
                json_integer(iceberg_last_column_id(base)));
    }
    if (has_action(updates, "add-spec")) {
        require(requirements, "assert-last-assigned-partition-id", "last-assigned-partition-id",
                json_integer(iceberg_last_partition_id(base)));
    }
    if (has_action(updates, "set-snapshot-ref") || has_action(updates, "remove-snapshots")) {
        json_array_append_new(
            requirements,
            json_pack("{s:s, s:s, s:o}", "type", "assert-ref-snapshot-id", "ref", "main",
                      "snapshot-id",
                      base->snapshot ? json_integer(base->snapshot->id) : json_null()));
    }
    return requirements;
}
