#include "catalog/external.h"

#include "base/json.h"
#include "catalog/locations.h"
#include "catalog/registry_types.h"
#include "catalog/resolve.h"
#include "catalog/secret.h"
#include "metastore/hive_type.h"

#include <string.h>

static bool check_name(Arena *arena, const Properties *given, const char *key, Properties *checked,
                       Error *error) {
    const char *name = properties_get(given, key);
    if (!name || !*name) {
        return true;
    }
    properties_set(arena, checked, key, hive_name_fold(arena, name));
    return hive_name_is_valid(name) ||
           fail(error, ERROR_BAD_ARGUMENT,
                "Incorrect %s '%s': MaxCompute's names have letters, digits and underscores", key,
                name);
}

static bool require(const Properties *properties, const char *key, Error *error) {
    return properties_get(properties, key) ||
           fail(error, ERROR_BAD_ARGUMENT, "An external table of TYPE ODPS needs the key %s", key);
}

bool external_check_properties(const Session *session, Arena *arena, const Properties *given,
                               Properties *checked, Error *error) {
    const char *type = properties_get(given, "TYPE");
    if (!type || !name_equals(type, "ODPS")) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect TYPE '%s': a table with PROPERTIES needs TYPE = 'ODPS'",
                    type ? type : "");
    }
    Properties of_catalog = properties_copy(arena, given);
    properties_remove(&of_catalog, "TABLE_NAME");
    properties_remove(&of_catalog, "SCHEMA_NAME");
    const char *access = properties_get(given, "ACCESSTYPE");
    CatalogHost host = {.instance = session->instance};
    return catalog_type_check(&host, arena, &of_catalog, checked, error) &&
           check_name(arena, given, "SCHEMA_NAME", checked, error) &&
           check_name(arena, given, "TABLE_NAME", checked, error) &&
           require(checked, "TABLE_NAME", error) && require(checked, "ACCESSID", error) &&
           require(checked, "ACCESSKEY", error) &&
           (!access || !name_equals(access, "sts") || require(checked, "STSTOKEN", error));
}

static const char *schema_of(const Properties *properties) {
    const char *schema = properties_get(properties, "SCHEMA_NAME");
    return schema ? schema : ODPS_DEFAULT_SCHEMA;
}

static Metastore *open_project(Arena *arena, const Properties *properties) {
    Metastore *store = odps_metastore_open(arena, properties);
    const char *read_only = properties_get(properties, "READ_ONLY");
    store->catalog = INTERNAL_CATALOG;
    store->read_only = read_only && (name_equals(read_only, "true") || strcmp(read_only, "1") == 0);
    store->time_zone = time_zone_utc();
    return store;
}

MetaTable *external_fetch_source(Session *session, Arena *arena, const Properties *properties,
                                 Error *error) {
    MetaCall call = {
        .store = open_project(arena, properties), .arena = arena, .cancel = &session->cancel};
    MetaTable *source = NULL;
    return odps_require_table(&call, schema_of(properties),
                              properties_get(properties, "TABLE_NAME"), &source, error) &&
                   odps_check_downloadable(source, error)
               ? source
               : NULL;
}

const char *external_store(const Session *session, Arena *arena, const ExternalTable *external,
                           Error *error) {
    json_t *properties = json_own(arena, json_object());
    json_t *columns = json_own(arena, json_array());
    for (size_t i = 0; i < external->properties.count; i++) {
        Property property = external->properties.items[i];
        const char *value =
            registry_key_is_secret(slice_of(property.key))
                ? secret_seal(arena, session->instance->options.data_folder, property.value, error)
                : property.value;
        if (!value) {
            return NULL;
        }
        json_object_set_new(properties, property.key, json_string(value));
    }
    for (size_t i = 0; i < external->columns.count; i++) {
        const ExternalColumn *column = &external->columns.items[i];
        json_array_append_new(columns, json_pack("{ss ss ss}", "as", column->mapped_to, "name",
                                                 column->source.name, "type", column->source.type));
    }
    json_t *whole = json_pack("{sO sO}", "properties", properties, "columns", columns);
    return json_to_slice(arena, json_own(arena, whole)).data;
}

bool external_load(Arena *arena, const LocalTable *table, ExternalTable *external, Error *error) {
    json_t *whole = json_own(arena, json_loads(table->external, 0, NULL));
    const json_t *columns = json_object_get(whole, "columns");
    bool ok = json_array_size(columns) == table->columns.count;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(whole, "properties"), key, value) {
        ok = ok && json_is_string(value);
        properties_set(arena, &external->properties, key, json_string_value(value));
    }
    for (size_t i = 0; ok && i < table->columns.count; i++) {
        ExternalColumn column = {0};
        ok = json_unpack(json_array_get(columns, i), "{ss ss ss}", "as", &column.mapped_to, "name",
                         &column.source.name, "type", &column.source.type) == 0;
        vector_push(arena, &external->columns, column);
    }
    return ok || fail(error, ERROR_INTERNAL,
                      "The stored definition of '%s.%s' is damaged; drop it and create it again",
                      table->database, table->name);
}

static bool unseal(const Session *session, Arena *arena, Properties *properties, Error *error) {
    for (size_t i = 0; i < properties->count; i++) {
        Property *property = &properties->items[i];
        if (registry_key_is_secret(slice_of(property->key))) {
            property->value = secret_unseal(arena, session->instance->options.data_folder,
                                            property->value, error);
        }
        if (!property->value) {
            return false;
        }
    }
    return true;
}

Table *external_open(Session *session, Arena *arena, const LocalTable *table, Error *error) {
    ExternalTable *external = arena_new(arena, ExternalTable);
    if (!external_load(arena, table, external, error) ||
        !unseal(session, arena, &external->properties, error)) {
        return NULL;
    }
    OdpsColumns columns = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const ExternalColumn *stored = &external->columns.items[i];
        OdpsColumn column = {
            .field = table->columns.items[i].field,
            .source = stored->source.name,
            .is_partition = text_starts_with(stored->mapped_to, EXTERNAL_PARTITION_COLUMN),
        };
        /* A local table holds a nested type as JSON. */
        column.field.id = 0;
        if (column.field.type.kind == TYPE_JSON) {
            column.field.type = odps_type_parse(arena, stored->source.type);
        }
        vector_push(arena, &columns, column);
    }
    MetaTable *definition = arena_new(arena, MetaTable);
    *definition =
        (MetaTable){.database = table->database, .name = table->name, .kind = META_EXTERNAL_TABLE};
    TableContext context = {
        .store = open_project(arena, &external->properties),
        .files = {locations_access(session, arena), session->connection},
    };
    return &odps_table_create(arena, &context, definition, schema_of(&external->properties),
                              properties_get(&external->properties, "TABLE_NAME"), columns)
                ->table;
}
