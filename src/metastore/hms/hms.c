/* Opening an HMS catalog, and its databases and tables. */
#include "metastore/failure.h"
#include "metastore/hive_type.h"
#include "metastore/hms/client.h"
#include "metastore/hms/writers.h"

#include <string.h>

enum {
    DEFAULT_PORT = 9083,
    TABLES_PER_CALL = 100,
    CAPABILITY_INSERT_ONLY_TABLES = 2,
};

static const HmsMethod GET_ALL_DATABASES = {"get_all_databases", THRIFT_LIST, {0}, false};
static const HmsMethod GET_DATABASES = {"get_databases", THRIFT_LIST, {0}, false};
static const HmsMethod GET_DATABASE = {"get_database", THRIFT_STRUCT, {[1] = HMS_ABSENT}, false};
static const HmsMethod CREATE_DATABASE = {
    "create_database", THRIFT_ABSENT, {[1] = HMS_EXISTS, [2] = HMS_INVALID_OBJECT}, true};
static const HmsMethod DROP_DATABASE = {
    "drop_database", THRIFT_ABSENT, {[1] = HMS_ABSENT, [2] = HMS_INVALID_OPERATION}, true};
static const HmsMethod GET_ALL_TABLES = {"get_all_tables", THRIFT_LIST, {0}, false};
static const HmsMethod GET_TABLE = {"get_table", THRIFT_STRUCT, {[2] = HMS_ABSENT}, false};
static const HmsMethod GET_TABLE_REQ = {"get_table_req", THRIFT_STRUCT, {[2] = HMS_ABSENT}, false};
static const HmsMethod GET_TABLES = {
    "get_table_objects_by_name", THRIFT_LIST, {[3] = HMS_ABSENT}, false};
static const HmsMethod GET_TABLES_REQ = {
    "get_table_objects_by_name_req", THRIFT_STRUCT, {[3] = HMS_ABSENT}, false};
static const HmsMethod CREATE_TABLE = {
    "create_table",
    THRIFT_ABSENT,
    {[1] = HMS_EXISTS, [2] = HMS_INVALID_OBJECT, [4] = HMS_ABSENT},
    true};
static const HmsMethod ALTER_TABLE = {
    "alter_table_with_environment_context", THRIFT_ABSENT, {[1] = HMS_INVALID_OPERATION}, true};
static const HmsMethod GET_VERSION = {"getVersion", THRIFT_STRING, {0}, false};
static const HmsMethod DROP_TABLE = {"drop_table", THRIFT_ABSENT, {[1] = HMS_ABSENT}, true};

static bool list_databases(MetaCall *call, TextList *names, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    if (request.hive_catalog) {
        hms_put_database(&request, 1, "");
    }
    if (!hms_send(&request, request.hive_catalog ? &GET_DATABASES : &GET_ALL_DATABASES, error)) {
        return false;
    }
    *names = thrift_text_list(call->arena, request.result);
    return true;
}

static bool find_database(MetaCall *call, const char *name, MetaDatabase **database, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    hms_put_database(&request, 1, name);
    if (!hms_send(&request, &GET_DATABASE, error)) {
        return request.exception == HMS_ABSENT;
    }
    *database = meta_read_database(call->arena, request.result, error);
    return *database != NULL;
}

/* For calls that do not tell a missing database from an empty one, or from another refusal.
 * It leaves the error alone if the database is there. */
static bool require_database(MetaCall *call, const char *name, Error *error) {
    MetaDatabase *database = NULL;
    Error failure = {0};
    if (!find_database(call, name, &database, &failure)) {
        *error = failure;
        return false;
    }
    return database || meta_refuse_database(call, ERROR_UNKNOWN_DATABASE, name, error);
}

static bool create_database(MetaCall *call, const MetaDatabase *database, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    MetaDatabase folded = *database;
    folded.name = hive_name_fold(call->arena, database->name);
    thrift_begin_struct(request.arguments, 1);
    meta_write_database(request.arguments, &folded, request.hive_catalog);
    if (hms_send(&request, &CREATE_DATABASE, error)) {
        return true;
    }
    return request.exception == HMS_EXISTS &&
           meta_refuse_database(call, ERROR_DATABASE_EXISTS, database->name, error);
}

static bool drop_database(MetaCall *call, const char *name, bool delete_data, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    hms_put_database(&request, 1, name);
    thrift_put_integer(request.arguments, 2, THRIFT_BOOL, delete_data);
    thrift_put_integer(request.arguments, 3, THRIFT_BOOL, false);
    if (hms_send(&request, &DROP_DATABASE, error)) {
        return true;
    }
    if (request.exception == HMS_INVALID_OPERATION) {
        return meta_refuse_database(call, ERROR_DATABASE_NOT_EMPTY, name, error);
    }
    return request.exception == HMS_ABSENT &&
           meta_refuse_database(call, ERROR_UNKNOWN_DATABASE, name, error);
}

static bool list_tables(MetaCall *call, const char *database, TextList *names, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    hms_put_database(&request, 1, database);
    if (!hms_send(&request, &GET_ALL_TABLES, error)) {
        if (request.exception == HMS_FAILED) {
            (void)require_database(call, database, error);
        }
        return false;
    }
    *names = thrift_text_list(call->arena, request.result);
    return names->count > 0 || require_database(call, database, error);
}

/* Without this, Hive 3 refuses to describe an insert-only transactional table. */
static void end_request_with_capabilities(HmsRequest *request) {
    thrift_begin_struct(request->arguments, 3);
    thrift_begin_list(request->arguments, 1, THRIFT_I32, 1);
    buffer_append_big_endian(request->arguments, CAPABILITY_INSERT_ONLY_TABLES, 4);
    thrift_end(request->arguments);
    thrift_put_text(request->arguments, 4, request->hive_catalog);
    thrift_end(request->arguments);
}

/* A call that has an older and a newer form. It leaves the older one's result in the request. */
typedef bool (*TableFetch)(HmsRequest *request, bool older, const char *database,
                           const TextList *names, Error *error);

/* Tries the form that worked last, so that a metastore can be upgraded under a running server. */
static bool fetch_in_either_form(HmsRequest *request, TableFetch fetch, const char *database,
                                 const TextList *names, Error *error) {
    bool older = request->client->lacks_requests;
    if (fetch(request, older, database, names, error)) {
        return true;
    }
    if (request->exception != HMS_UNKNOWN_METHOD) {
        return false;
    }
    request->client->lacks_requests = !older;
    return fetch(request, !older, database, names, error);
}

static bool send_newer_form(HmsRequest *request, const HmsMethod *method, Error *error) {
    end_request_with_capabilities(request);
    if (!hms_send(request, method, error)) {
        return false;
    }
    request->result = thrift_fields(request->result).at[1];
    return true;
}

static bool fetch_table(HmsRequest *request, bool older, const char *database,
                        const TextList *names, Error *error) {
    if (older) {
        hms_put_table_arguments(request, database, names->items[0]);
        return hms_send(request, &GET_TABLE, error);
    }
    hms_begin_table_request(request, database, names->items[0]);
    return send_newer_form(request, &GET_TABLE_REQ, error);
}

static bool fetch_tables(HmsRequest *request, bool older, const char *database,
                         const TextList *names, Error *error) {
    if (!older) {
        thrift_begin_struct(request->arguments, 1);
    }
    thrift_put_text(request->arguments, 1, hive_name_fold(request->call->arena, database));
    thrift_put_text_list(request->arguments, 2, names);
    return older ? hms_send(request, &GET_TABLES, error)
                 : send_newer_form(request, &GET_TABLES_REQ, error);
}

static bool find_table(MetaCall *call, const char *database, const char *name, MetaTable **table,
                       Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    TextList names = {.items = &name, .count = 1};
    if (!fetch_in_either_form(&request, fetch_table, database, &names, error)) {
        return request.exception == HMS_ABSENT;
    }
    *table = meta_read_table(call->arena, request.result, error);
    return *table != NULL;
}

static bool get_tables(MetaCall *call, const char *database, const TextList *names,
                       MetaTables *tables, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    for (size_t start = 0; start < names->count; start += TABLES_PER_CALL) {
        TextList batch = hms_batch(names, start, TABLES_PER_CALL);
        if (!fetch_in_either_form(&request, fetch_tables, database, &batch, error)) {
            return request.exception == HMS_ABSENT &&
                   meta_refuse_database(call, ERROR_UNKNOWN_DATABASE, database, error);
        }
        ThriftItems items = thrift_items(request.result);
        ThriftValue item;
        while (thrift_next(&items, &item)) {
            const MetaTable *table = meta_read_table(call->arena, item, error);
            if (!table) {
                return false;
            }
            vector_push(call->arena, tables, *table);
        }
    }
    return true;
}

static void put_table(HmsRequest *request, int id, const MetaTable *table) {
    MetaTable complete = *table;
    complete.database = hive_name_fold(request->call->arena, table->database);
    complete.name = hive_name_fold(request->call->arena, table->name);
    complete.owner = table->owner ? table->owner : hms_pool_user(request->client->pool);
    thrift_begin_struct(request->arguments, id);
    meta_write_table(request->arguments, &complete, request->hive_catalog);
}

static bool create_table(MetaCall *call, const MetaTable *table, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    put_table(&request, 1, table);
    if (hms_send(&request, &CREATE_TABLE, error)) {
        return true;
    }
    if (request.exception == HMS_INVALID_OBJECT || request.exception == HMS_ABSENT) {
        (void)require_database(call, table->database, error);
    }
    return request.exception == HMS_EXISTS &&
           meta_refuse_table(call, ERROR_TABLE_EXISTS, table->database, table->name, error);
}

/* Replaces the table that `old` names. Given a base, metastores from 2.3.10 and 4.0 on check it
 * within their own transaction; the others ignore it. */
static bool replace_table(MetaCall *call, const MetaTable *old, const MetaTable *table,
                          const char *base, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    hms_put_table_arguments(&request, old->database, old->name);
    put_table(&request, 3, table);
    /* Otherwise the metastore lists the table's files to count them. */
    Properties context = {0};
    properties_set(call->arena, &context, "DO_NOT_UPDATE_STATS", "true");
    if (base) {
        properties_set(call->arena, &context, "expected_parameter_key", META_METADATA_LOCATION);
        properties_set(call->arena, &context, "expected_parameter_value", base);
    }
    thrift_begin_struct(request.arguments, 4);
    thrift_put_text_map(request.arguments, 1, &context);
    thrift_end(request.arguments);
    if (hms_send(&request, &ALTER_TABLE, error)) {
        return true;
    }
    if (request.exception == HMS_INVALID_OPERATION) {
        error->code = ERROR_WRONG_USAGE;
    }
    return false;
}

static bool alter_table(MetaCall *call, const MetaTable *table, Error *error) {
    return replace_table(call, table, table, NULL, error);
}

/* Under the lock, the metastore's own check only guards against a swap that arrives late. Hive 4.0
 * cannot make that check on Derby, so it is asked to only where the table takes no locks. */
static bool swap_table(MetaCall *call, const MetaTable *table, const char *base, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error) ||
        (!hms_send(&request, &GET_VERSION, error) && request.exception != HMS_UNKNOWN_METHOD)) {
        return false;
    }
    const char *version = thrift_text(call->arena, request.result);
    const char *locking = properties_get(&table->parameters, "engine.hive.lock-enabled");
    bool checked = !(version && text_starts_with(version, "4.0.")) ||
                   (locking && !name_equals(locking, "true"));
    return replace_table(call, table, table, checked ? base : NULL, error) ||
           (strstr(error->message, "The table has been modified") &&
            meta_refuse_swap(call, table->database, table->name, error));
}

/* The metastore words these refusals differently in each release, so they are looked for first. */
static bool rename_table(MetaCall *call, const MetaTable *table, const char *new_database,
                         const char *new_name, Error *error) {
    MetaTable *existing = NULL;
    if (!require_database(call, new_database, error) ||
        !find_table(call, new_database, new_name, &existing, error)) {
        return false;
    }
    if (existing) {
        return meta_refuse_table(call, ERROR_TABLE_EXISTS, new_database, new_name, error);
    }
    MetaTable renamed = *table;
    renamed.database = new_database;
    renamed.name = new_name;
    return replace_table(call, table, &renamed, NULL, error);
}

static bool drop_table(MetaCall *call, const char *database, const char *name, bool delete_data,
                       Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    hms_put_table_arguments(&request, database, name);
    thrift_put_integer(request.arguments, 3, THRIFT_BOOL, delete_data);
    if (hms_send(&request, &DROP_TABLE, error)) {
        return true;
    }
    return request.exception == HMS_ABSENT &&
           meta_refuse_table(call, ERROR_NO_SUCH_TABLE, database, name, error);
}

static void close_store(Metastore *store) {
    hms_pool_close(((HmsClient *)store)->pool);
}

static const MetastoreMethods METHODS = {
    .type = "HMS",
    .close = close_store,
    .list_databases = list_databases,
    .find_database = find_database,
    .create_database = create_database,
    .drop_database = drop_database,
    .list_tables = list_tables,
    .find_table = find_table,
    .get_tables = get_tables,
    .create_table = create_table,
    .alter_table = alter_table,
    .drop_table = drop_table,
    .list_partitions = hms_list_partitions,
    .get_partitions = hms_get_partitions,
    .add_partitions = hms_add_partitions,
    .alter_partitions = hms_alter_partitions,
    .drop_partition = hms_drop_partition,
    .get_statistics = hms_get_statistics,
    .get_write_ids = hms_get_write_ids,
    .rename_table = rename_table,
    .set_statistics = hms_set_statistics,
    .list_functions = hms_list_functions,
    .find_function = hms_find_function,
    .swap_table = swap_table,
    .lock = hms_lock,
    .heartbeat = hms_heartbeat,
    .unlock = hms_unlock,
};

bool hms_parse_uris(Arena *arena, const char *uris, NetAddresses *addresses) {
    const Slice scheme = slice_of("thrift://");
    Slice rest = slice_of(uris);
    Slice uri;
    while (slice_split(&rest, ',', &uri)) {
        uri = slice_trim(uri);
        if (uri.length <= scheme.length ||
            !slice_is_word((Slice){uri.data, scheme.length}, scheme.data)) {
            return false;
        }
        Slice authority = {uri.data + scheme.length, uri.length - scheme.length};
        authority.length -= uri.data[uri.length - 1] == '/';
        NetAddress address;
        if (!net_address_parse(arena, authority, DEFAULT_PORT, &address)) {
            return false;
        }
        vector_push(arena, addresses, address);
    }
    return addresses->count > 0;
}

Metastore *hms_open(Arena *arena, const HmsOptions *options) {
    HmsClient *client = arena_new(arena, HmsClient);
    client->store.methods = &METHODS;
    client->pool = hms_pool_create(arena, options);
    if (options->hive_catalog) {
        client->configured_catalog = hive_name_fold(arena, options->hive_catalog);
    }
    return &client->store;
}
