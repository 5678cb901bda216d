/* A REST catalog's namespaces and tables. Its names keep their case and Tarn's do not, so a name
 * that is not found as it was written is looked for in the listing. */
#include "base/json.h"
#include "metastore/failure.h"
#include "metastore/hive_type.h"
#include "metastore/rest/client.h"

#include <string.h>

enum {
    STATUS_NOT_FOUND = 404,
    STATUS_CONFLICT = 409,
    MAX_PAGES = 100000,
};

/* Such a name would make another resource's path. */
static bool is_addressable(const char *name) {
    return *name && *name != '.' && !text_ends_with(name, ".") && utf8_is_valid(slice_of(name));
}

static json_t *levels_of(const char *name) {
    json_t *levels = json_array();
    Slice rest = slice_of(name);
    Slice level;
    while (slice_split(&rest, '.', &level)) {
        json_array_append_new(levels, json_stringn(level.data, level.length));
    }
    return levels;
}

/* Of a namespace, which is an array of levels, or of a table's identifier. */
static const char *listed_name(Arena *arena, const json_t *item) {
    if (!json_is_array(item)) {
        return json_text_at(item, "name");
    }
    const char *name = NULL;
    for (size_t i = 0; i < json_array_size(item); i++) {
        const char *level = json_string_value(json_array_get(item, i));
        if (!level) {
            return NULL;
        }
        name = name ? arena_printf(arena, "%s.%s", name, level) : level;
    }
    return name;
}

/* An empty token asks a server that pages for its first page. */
static bool list_pages(MetaCall *call, const char *path, const char *key, TextList *names,
                       RestExchange *exchange, Error *error) {
    const char *token = "";
    for (size_t page = 0; page < MAX_PAGES; page++) {
        *exchange = (RestExchange){.path = arena_printf(call->arena, "%s?pageToken=%s", path,
                                                        http_escape(call->arena, token, ""))};
        if (!rest_send(call, exchange, error)) {
            return false;
        }
        const json_t *items = json_object_get(exchange->reply, key);
        if (!json_is_array(items)) {
            return rest_refuse_reply(call, key, error);
        }
        for (size_t i = 0; i < json_array_size(items); i++) {
            const char *name = listed_name(call->arena, json_array_get(items, i));
            if (!name) {
                return rest_refuse_reply(call, "names", error);
            }
            vector_push(call->arena, names, name);
        }
        const char *next = json_text_at(exchange->reply, "next-page-token");
        if (!next || !*next) {
            return true;
        }
        if (strcmp(next, token) == 0) {
            break;
        }
        token = next;
    }
    return rest_refuse_reply(call, "a last page", error);
}

static bool list_databases(MetaCall *call, TextList *names, Error *error) {
    return list_pages(call, "namespaces", "namespaces", names, &(RestExchange){0}, error);
}

/* `*found` is NULL if no other spelling is listed. */
static bool find_spelling(const MetaCall *call, const TextList *names, const char *name,
                          const char **found, Error *error) {
    *found = NULL;
    for (size_t i = 0; i < names->count; i++) {
        if (!name_equals(names->items[i], name) || strcmp(names->items[i], name) == 0) {
            continue;
        }
        if (*found) {
            return fail(error, ERROR_METASTORE,
                        "REST catalog '%s' has both '%s' and '%s'; write one of them exactly",
                        call->store->catalog, *found, names->items[i]);
        }
        *found = names->items[i];
    }
    return true;
}

/* `*reply` is NULL if there is no such resource. */
static bool get_if_present(MetaCall *call, const char *path, const json_t **reply, Error *error) {
    RestExchange exchange = {.path = path};
    bool found = path && rest_send(call, &exchange, error);
    *reply = found ? exchange.reply : NULL;
    return found || exchange.status == STATUS_NOT_FOUND;
}

static Properties properties_of(Arena *arena, const json_t *object) {
    Properties properties = {0};
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        if (json_is_string(value)) {
            vector_push(arena, &properties, (Property){key, json_string_value(value)});
        }
    }
    return properties;
}

static bool load_database(MetaCall *call, const char *name, MetaDatabase **database, Error *error) {
    const json_t *reply = NULL;
    if (is_addressable(name) &&
        !get_if_present(call, rest_namespace_path(call, name, error), &reply, error)) {
        return false;
    }
    if (reply) {
        Properties properties = properties_of(call->arena, json_object_get(reply, "properties"));
        *database = arena_new(call->arena, MetaDatabase);
        **database = (MetaDatabase){
            .name = arena_text(call->arena, name),
            .comment = properties_get(&properties, "comment"),
            .location = properties_get(&properties, "location"),
        };
        properties_remove(&properties, "comment");
        properties_remove(&properties, "location");
        (*database)->parameters = properties;
    }
    return true;
}

static bool find_database(MetaCall *call, const char *name, MetaDatabase **database, Error *error) {
    TextList names = {0};
    const char *spelling = NULL;
    *database = NULL;
    return load_database(call, name, database, error) &&
           (*database || (list_databases(call, &names, error) &&
                          find_spelling(call, &names, name, &spelling, error) &&
                          (!spelling || load_database(call, spelling, database, error))));
}

/* As the catalog spells it. */
static const char *require_database(MetaCall *call, const char *name, Error *error) {
    MetaDatabase *database = NULL;
    if (find_database(call, name, &database, error) && !database) {
        meta_refuse_database(call, ERROR_UNKNOWN_DATABASE, name, error);
    }
    return database ? database->name : NULL;
}

/* The path of `tail` within a namespace. */
static const char *path_within(MetaCall *call, const char *database, const char *tail,
                               Error *error) {
    const char *path = database ? rest_namespace_path(call, database, error) : NULL;
    return path ? arena_printf(call->arena, "%s%s", path, tail) : NULL;
}

static const char *table_path(MetaCall *call, const char *database, const char *name,
                              Error *error) {
    return path_within(call, database,
                       arena_printf(call->arena, "/tables/%s", http_escape(call->arena, name, "")),
                       error);
}

/* Takes the body. */
static bool post(MetaCall *call, const char *path, json_t *body, RestExchange *exchange,
                 Error *error) {
    *exchange = (RestExchange){.method = "POST", .path = path};
    if (!body) {
        return fail(error, ERROR_INVALID_CHARACTERS, "A name or a property is not UTF-8");
    }
    exchange->body = json_to_slice(call->arena, json_own(call->arena, body));
    return path && rest_send(call, exchange, error);
}

static bool create_database(MetaCall *call, const MetaDatabase *database, Error *error) {
    MetaDatabase *existing = NULL;
    if (!find_database(call, database->name, &existing, error)) {
        return false;
    }
    json_t *properties =
        json_own(call->arena, json_pack("{s:s*, s:s*}", "comment", database->comment, "location",
                                        database->location));
    for (size_t i = 0; i < database->parameters.count; i++) {
        const Property *property = &database->parameters.items[i];
        json_object_set_new(properties, property->key, json_string(property->value));
    }
    RestExchange exchange = {0};
    if (!existing && post(call, "namespaces",
                          json_pack("{s:o, s:O}", "namespace",
                                    levels_of(hive_name_fold(call->arena, database->name)),
                                    "properties", properties),
                          &exchange, error)) {
        return true;
    }
    return (existing || exchange.status == STATUS_CONFLICT) &&
           meta_refuse_database(call, ERROR_DATABASE_EXISTS, database->name, error);
}

static bool drop_database(MetaCall *call, const char *name, bool delete_data, Error *error) {
    (void)delete_data;
    RestExchange exchange = {
        .method = "DELETE",
        .path = path_within(call, require_database(call, name, error), "", error),
    };
    if (!exchange.path || rest_send(call, &exchange, error)) {
        return exchange.path;
    }
    return (exchange.status == STATUS_CONFLICT ||
            strcmp(exchange.refusal, "NamespaceNotEmptyException") == 0) &&
           meta_refuse_database(call, ERROR_DATABASE_NOT_EMPTY, name, error);
}

static bool list_exactly(MetaCall *call, const char *database, TextList *names, Error *error) {
    const char *path = path_within(call, database, "/tables", error);
    RestExchange exchange = {0};
    return (path && list_pages(call, path, "identifiers", names, &exchange, error)) ||
           (exchange.status == STATUS_NOT_FOUND &&
            meta_refuse_database(call, ERROR_UNKNOWN_DATABASE, database, error));
}

static bool list_tables(MetaCall *call, const char *database, TextList *names, Error *error) {
    return list_exactly(call, require_database(call, database, error), names, error);
}

static bool load_table(MetaCall *call, const char *database, const char *name, MetaTable **table,
                       Error *error) {
    Arena *arena = call->arena;
    const json_t *reply = NULL;
    if (is_addressable(database) && is_addressable(name) &&
        !get_if_present(call, table_path(call, database, name, error), &reply, error)) {
        return false;
    }
    if (!reply) {
        return true;
    }
    const json_t *metadata = json_object_get(reply, "metadata");
    const char *location = json_text_at(reply, "metadata-location");
    if (!location) {
        return rest_refuse_reply(call, "the table's metadata-location", error);
    }
    *table = arena_new(arena, MetaTable);
    **table = (MetaTable){
        .database = arena_text(arena, database),
        .name = arena_text(arena, name),
        .kind = META_EXTERNAL_TABLE,
        .storage.location = json_text_at(metadata, "location"),
        .parameters = properties_of(arena, json_object_get(metadata, "properties")),
    };
    properties_set(arena, &(*table)->parameters, "table_type", "ICEBERG");
    properties_set(arena, &(*table)->parameters, META_METADATA_LOCATION, location);
    return true;
}

static bool find_table(MetaCall *call, const char *database, const char *name, MetaTable **table,
                       Error *error) {
    MetaDatabase *owner = NULL;
    *table = NULL;
    if (!load_table(call, database, name, table, error) ||
        (!*table && !find_database(call, database, &owner, error))) {
        return false;
    }
    if (!owner) {
        return true;
    }
    TextList names = {0};
    const char *spelling = NULL;
    return (strcmp(owner->name, database) == 0 ||
            load_table(call, owner->name, name, table, error)) &&
           (*table || (list_exactly(call, owner->name, &names, error) &&
                       find_spelling(call, &names, name, &spelling, error) &&
                       (!spelling || load_table(call, owner->name, spelling, table, error))));
}

/* The database as the catalog spells it, if it has no table of that name. */
static const char *require_free_name(MetaCall *call, const char *database, const char *name,
                                     Error *error) {
    MetaTable *existing = NULL;
    if (!find_table(call, database, name, &existing, error) ||
        (existing && !meta_refuse_table(call, ERROR_TABLE_EXISTS, database, name, error))) {
        return NULL;
    }
    return require_database(call, database, error);
}

static bool explain_taken(const MetaCall *call, const RestExchange *exchange, const char *database,
                          const char *name, Error *error) {
    return exchange->status == STATUS_CONFLICT &&
           meta_refuse_table(call, ERROR_TABLE_EXISTS, database, name, error);
}

/* Registers an existing table; a new one comes by create_iceberg. */
static bool create_table(MetaCall *call, const MetaTable *table, Error *error) {
    const char *location = properties_get(&table->parameters, META_METADATA_LOCATION);
    if (!location) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "REST catalog '%s' holds only Iceberg tables; use STORED BY ICEBERG",
                    call->store->catalog);
    }
    const char *database = require_free_name(call, table->database, table->name, error);
    RestExchange exchange;
    return post(call, path_within(call, database, "/register", error),
                json_pack("{s:s, s:s}", "name", table->name, "metadata-location", location),
                &exchange, error) ||
           explain_taken(call, &exchange, table->database, table->name, error);
}

static bool create_iceberg(MetaCall *call, const char *database, const char *name, Slice request,
                           Slice *metadata, Error *error) {
    RestExchange exchange = {
        .method = "POST",
        .path = path_within(call, require_free_name(call, database, name, error), "/tables", error),
        .body = request,
    };
    if (!exchange.path || !rest_send(call, &exchange, error)) {
        return explain_taken(call, &exchange, database, name, error);
    }
    const json_t *created = json_object_get(exchange.reply, "metadata");
    if (!json_is_object(created)) {
        return rest_refuse_reply(call, "the table's metadata", error);
    }
    *metadata = json_to_slice(call->arena, created);
    return true;
}

static bool update_iceberg(MetaCall *call, const char *database, const char *name, Slice request,
                           Error *error) {
    RestExchange exchange = {
        .method = "POST",
        .path = table_path(call, database, name, error),
        .body = request,
    };
    if (exchange.path && rest_send(call, &exchange, error)) {
        return true;
    }
    if (exchange.status == STATUS_NOT_FOUND) {
        return meta_refuse_table(call, ERROR_NO_SUCH_TABLE, database, name, error);
    }
    return exchange.status == STATUS_CONFLICT && meta_refuse_swap(call, database, name, error);
}

static json_t *identifier_of(const char *database, const char *name) {
    return json_pack("{s:o, s:s}", "namespace", levels_of(database), "name", name);
}

static bool rename_table(MetaCall *call, const MetaTable *table, const char *new_database,
                         const char *new_name, Error *error) {
    const char *database = require_free_name(call, new_database, new_name, error);
    RestExchange exchange;
    return database &&
           (post(call, "tables/rename",
                 json_pack("{s:o, s:o}", "source", identifier_of(table->database, table->name),
                           "destination",
                           identifier_of(database, hive_name_fold(call->arena, new_name))),
                 &exchange, error) ||
            explain_taken(call, &exchange, new_database, new_name, error));
}

static bool drop_table(MetaCall *call, const char *database, const char *name, bool delete_data,
                       Error *error) {
    MetaTable *table = NULL;
    if (!find_table(call, database, name, &table, error)) {
        return false;
    }
    RestExchange exchange = {.method = "DELETE"};
    const char *path = table ? table_path(call, table->database, table->name, error) : NULL;
    if (path) {
        exchange.path =
            arena_printf(call->arena, "%s?purgeRequested=%s", path, delete_data ? "true" : "false");
    }
    return (path && rest_send(call, &exchange, error)) ||
           ((!table || exchange.status == STATUS_NOT_FOUND) &&
            meta_refuse_table(call, ERROR_NO_SUCH_TABLE, database, name, error));
}

static const MetastoreMethods METHODS = {
    .type = "REST",
    .close = rest_close,
    .list_databases = list_databases,
    .find_database = find_database,
    .create_database = create_database,
    .drop_database = drop_database,
    .list_tables = list_tables,
    .find_table = find_table,
    .create_table = create_table,
    .drop_table = drop_table,
    .rename_table = rename_table,
    .create_iceberg = create_iceberg,
    .update_iceberg = update_iceberg,
};

Metastore *rest_open(Arena *arena, const Properties *properties) {
    RestClient *client = arena_new(arena, RestClient);
    client->store.methods = &METHODS;
    client->usable = rest_read_options(arena, properties, &client->options, &client->fault);
    client->http = http_client_create(arena);
    pthread_mutex_init(&client->mutex, NULL);
    return &client->store;
}
