#include "metastore/odps/odps.h"

#include "base/json.h"
#include "base/map.h"
#include "base/xml.h"
#include "metastore/hive_type.h"

#include <string.h>

enum {
    STATUS_NOT_FOUND = 404,
    MILLISECOND_DIGITS = 3,
    /* A DECIMAL without digits has these after the point, and more before it than Tarn holds. */
    UNDECLARED_SCALE = 18,
};

typedef struct OdpsMetastore {
    Metastore base;
    OdpsClient *client;
} OdpsMetastore;

static bool fail_malformed(const char *what, Error *error) {
    return fail(error, ERROR_ODPS, "MaxCompute sent %s; check that ENDPOINT names its service",
                what);
}

const json_t *odps_parse_json(Arena *arena, Slice text, Error *error) {
    json_t *json = json_own(arena, json_loadb(text.data, text.length, 0, NULL));
    if (!json) {
        fail_malformed("malformed JSON", error);
    }
    return json;
}

static const char *member_text(Arena *arena, const json_t *json, const char *key) {
    const char *text = json_text_at(json, key);
    return text && *text ? arena_text(arena, text) : NULL;
}

bool odps_read_columns(Arena *arena, const json_t *schema, const char *key, MetaColumns *columns,
                       Error *error) {
    const json_t *list = json_object_get(schema, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i);
        MetaColumn column = {.name = member_text(arena, json, "name"),
                             .type = member_text(arena, json, "type"),
                             .comment = member_text(arena, json, "comment")};
        if (!column.name || !column.type) {
            return fail_malformed("a column without a name or a type", error);
        }
        vector_push(arena, columns, column);
    }
    return columns->count > 0 || strcmp(key, "columns") != 0 ||
           fail_malformed("a schema without columns", error);
}

Type odps_type_parse(Arena *arena, const char *text) {
    Field words[] = {
        {.name = "datetime", .type = type_temporal(TYPE_TIMESTAMP, MILLISECOND_DIGITS)},
        {.name = "timestamp", .type = type_temporal(TYPE_TIMESTAMP, TIME_MAX_SCALE)},
        {.name = "decimal", .type = type_decimal(DECIMAL_MAX_PRECISION, UNDECLARED_SCALE)},
        {.name = "json", .type = type_of(TYPE_JSON)},
    };
    return hive_type_parse_with(arena, text, &(Fields){.items = words, .count = COUNT_OF(words)});
}

static OdpsRequest request_in(const MetaCall *call, const char *schema, const char *path) {
    OdpsRequest request = {.path = path, .cancel = call->cancel};
    if (!name_equals(schema, ODPS_DEFAULT_SCHEMA)) {
        properties_set(call->arena, &request.query, "curr_schema", schema);
    }
    return request;
}

/* A page of something else, such as a proxy's, must not pass for an empty list. */
static const XmlElement *fetch_xml(const MetaCall *call, const OdpsRequest *request,
                                   const char *name, OdpsReply *reply, Error *error) {
    if (!odps_send(odps_client_of(call->store), call->arena, request, reply, error)) {
        return NULL;
    }
    const XmlElement *root = xml_parse(call->arena, reply->http.body, ERROR_ODPS, error);
    if (!root || !text_starts_with(xml_name(root), name)) {
        fail_malformed(arena_printf(call->arena, "a reply that is no <%s>", name), error);
        return NULL;
    }
    return root;
}

/* Gathers the elements of this name from every page. */
static bool fetch_list(const MetaCall *call, OdpsRequest request, const char *name,
                       XmlElements *items, OdpsReply *reply, Error *error) {
    Arena *arena = call->arena;
    Map markers = {0};
    properties_set(arena, &request.query, "expectmarker", "true");
    for (;;) {
        const XmlElement *page = fetch_xml(call, &request, name, reply, error);
        XmlElements found = xml_children(arena, page, name);
        for (size_t i = 0; i < found.count; i++) {
            vector_push(arena, items, found.items[i]);
        }
        const char *marker = xml_child_text(arena, page, "Marker");
        if (!marker || !*marker) {
            return page != NULL;
        }
        if (map_get(&markers, slice_of(marker))) {
            return fail_malformed("a list whose pages never end", error);
        }
        map_put(arena, &markers, slice_of(marker), &markers);
        properties_set(arena, &request.query, "marker", marker);
    }
}

static bool take_names(Arena *arena, const XmlElements *items, TextList *names, Error *error) {
    for (size_t i = 0; i < items->count; i++) {
        const char *name = xml_child_text(arena, items->items[i], "Name");
        if (!name) {
            return fail_malformed("a list entry without a name", error);
        }
        vector_push(arena, names, name);
    }
    return true;
}

static bool list_databases(MetaCall *call, TextList *names, Error *error) {
    XmlElements schemas = {0};
    OdpsReply reply = {0};
    if (!fetch_list(call, request_in(call, ODPS_DEFAULT_SCHEMA, "/schemas"), "Schema", &schemas,
                    &reply, error)) {
        bool has_no_schemas = strcmp(reply.code, "InvalidParameter") == 0 ||
                              strcmp(reply.code, "MethodNotAllowed") == 0;
        if (!has_no_schemas || schemas.count > 0) {
            return false;
        }
        *error = (Error){0};
    }
    if (schemas.count == 0) {
        vector_push(call->arena, names, ODPS_DEFAULT_SCHEMA);
    }
    return take_names(call->arena, &schemas, names, error);
}

static bool find_database(MetaCall *call, const char *name, MetaDatabase **database, Error *error) {
    TextList names = {0};
    bool ok = list_databases(call, &names, error);
    *database = NULL;
    for (size_t i = 0; ok && i < names.count; i++) {
        if (name_equals(names.items[i], name)) {
            *database = arena_new(call->arena, MetaDatabase);
            (*database)->name = names.items[i];
        }
    }
    return ok;
}

static bool list_tables(MetaCall *call, const char *database, TextList *names, Error *error) {
    MetaDatabase *schema = NULL;
    if (!find_database(call, database, &schema, error)) {
        return false;
    }
    if (!schema) {
        return fail(error, ERROR_UNKNOWN_DATABASE, "Unknown database '%s.%s'", call->store->catalog,
                    database);
    }
    XmlElements tables = {0};
    return fetch_list(call, request_in(call, schema->name, "/tables"), "Table", &tables,
                      &(OdpsReply){0}, error) &&
           take_names(call->arena, &tables, names, error);
}

static void copy_figure(Arena *arena, const json_t *schema, const char *from, const char *to,
                        MetaTable *table) {
    const json_t *figure = json_object_get(schema, from);
    if (json_is_integer(figure) && json_integer_value(figure) >= 0) {
        properties_set(arena, &table->parameters, to,
                       arena_printf(arena, "%lld", json_integer_value(figure)));
    }
}

static bool read_table(Arena *arena, const XmlElement *root, MetaTable *table, Error *error) {
    const char *text = xml_child_text(arena, root, "Schema");
    const json_t *schema = odps_parse_json(arena, slice_of(text ? text : ""), error);
    if (!schema) {
        return false;
    }
    table->kind =
        json_is_true(json_object_get(schema, "isVirtualView")) ? ODPS_VIEW : META_MANAGED_TABLE;
    table->owner = member_text(arena, schema, "owner");
    table->create_time = (int32_t)json_integer_value(json_object_get(schema, "createTime"));
    const char *comment = member_text(arena, schema, "comment");
    if (comment) {
        properties_set(arena, &table->parameters, "comment", comment);
    }
    copy_figure(arena, schema, "size", "totalSize", table);
    copy_figure(arena, schema, "recordNum", "numRows", table);
    return odps_read_columns(arena, schema, "columns", &table->storage.columns, error) &&
           odps_read_columns(arena, schema, "partitionKeys", &table->partition_keys, error);
}

/* A project without schemas might ignore the one that is named, so that is looked up first. */
static bool find_table(MetaCall *call, const char *database, const char *name, MetaTable **table,
                       Error *error) {
    Arena *arena = call->arena;
    MetaDatabase *schema = &(MetaDatabase){.name = ODPS_DEFAULT_SCHEMA};
    *table = NULL;
    if (!name_equals(database, schema->name) && !find_database(call, database, &schema, error)) {
        return false;
    }
    if (!schema || !hive_name_is_valid(name)) {
        return true;
    }
    name = hive_name_fold(arena, name);
    OdpsRequest request = request_in(call, schema->name, arena_printf(arena, "/tables/%s", name));
    OdpsReply reply = {0};
    const XmlElement *root = fetch_xml(call, &request, "Table", &reply, error);
    if (!root) {
        /* The reply is the same when the project is missing, which a list then reports. */
        return reply.http.status == STATUS_NOT_FOUND && text_starts_with(reply.code, "NoSuch") &&
               list_databases(call, &(TextList){0}, error);
    }
    *table = arena_new(arena, MetaTable);
    **table = (MetaTable){.database = schema->name, .name = name};
    return read_table(arena, root, *table, error);
}

bool odps_list_partitions(MetaCall *call, const char *schema, const char *table,
                          OdpsPartitions *partitions, Error *error) {
    Arena *arena = call->arena;
    OdpsRequest request = request_in(call, schema, arena_printf(arena, "/tables/%s", table));
    properties_set(arena, &request.query, "partitions", "");
    XmlElements items = {0};
    if (!fetch_list(call, request, "Partition", &items, &(OdpsReply){0}, error)) {
        return false;
    }
    for (size_t i = 0; i < items.count; i++) {
        XmlElements columns = xml_children(arena, items.items[i], "Column");
        Properties partition = {0};
        for (size_t key = 0; key < columns.count; key++) {
            Property pair = {.key = xml_attribute(arena, columns.items[key], "Name"),
                             .value = xml_attribute(arena, columns.items[key], "Value")};
            if (!pair.key || !pair.value) {
                return fail_malformed("a partition without a key or a value", error);
            }
            vector_push(arena, &partition, pair);
        }
        vector_push(arena, partitions, partition);
    }
    return true;
}

static const MetastoreMethods methods = {
    .type = "ODPS",
    .how_to_write = "write to MaxCompute through CREATE EXTERNAL TABLE ... PROPERTIES (TYPE = "
                    "'ODPS', ...) in the catalog `internal`",
    .list_databases = list_databases,
    .find_database = find_database,
    .list_tables = list_tables,
    .find_table = find_table,
};

Metastore *odps_metastore_open(Arena *arena, const Properties *properties) {
    OdpsMetastore *store = arena_new(arena, OdpsMetastore);
    store->base.methods = &methods;
    store->client = odps_client_create(arena, properties);
    return &store->base;
}

OdpsClient *odps_client_of(const Metastore *store) {
    return store->methods == &methods ? ((const OdpsMetastore *)store)->client : NULL;
}

bool odps_require_table(MetaCall *call, const char *schema, const char *name, MetaTable **table,
                        Error *error) {
    return find_table(call, schema, name, table, error) &&
           (*table || fail(error, ERROR_NO_SUCH_TABLE, "MaxCompute has no table '%s.%s.%s'",
                           odps_project(odps_client_of(call->store)), schema, name));
}
