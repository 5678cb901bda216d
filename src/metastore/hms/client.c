#include "metastore/hms/client.h"

#include "metastore/cache.h"
#include "metastore/hive_type.h"

#include <string.h>

enum {
    APPLICATION_UNKNOWN_METHOD = 1
};

static const HmsMethod GET_CATALOG = {"get_catalog", THRIFT_STRUCT, {[1] = HMS_ABSENT}, false};

static bool refuse(HmsRequest *request, const HmsMethod *method, const HmsExchange *exchange,
                   HmsException exception, Slice cause, Error *error) {
    request->exception = exception;
    /* The metastore can throw MetaException after its commit, from a listener for example. */
    request->call->in_doubt = method->changes && exception == HMS_FAILED;
    /* Some messages go on with a whole Java stack trace. */
    Slice line = cause;
    (void)slice_split(&cause, '\n', &line);
    return fail(error, ERROR_METASTORE, "Metastore of catalog '%s' at %s refused %s: %.*s",
                request->call->store->catalog, exchange->address->text, method->name,
                SLICE_FORMAT(line));
}

static bool read_reply(HmsRequest *request, const HmsMethod *method, const HmsExchange *exchange,
                       Error *error) {
    ThriftFields reply = thrift_fields((ThriftValue){THRIFT_STRUCT, exchange->reply});
    if (exchange->rejected) {
        bool unknown = thrift_integer(reply.at[2], 0) == APPLICATION_UNKNOWN_METHOD;
        return refuse(request, method, exchange, unknown ? HMS_UNKNOWN_METHOD : HMS_FAILED,
                      thrift_bytes(reply.at[1]), error);
    }
    for (size_t id = 1; id < THRIFT_FIELD_LIMIT; id++) {
        if (reply.at[id].type != THRIFT_ABSENT) {
            HmsException thrown =
                id < COUNT_OF(method->exceptions) ? method->exceptions[id] : HMS_FAILED;
            return refuse(request, method, exchange, thrown,
                          thrift_bytes(thrift_fields(reply.at[id]).at[1]), error);
        }
    }
    request->result = reply.at[0];
    return request->result.type == method->result ||
           refuse(request, method, exchange, HMS_FAILED, slice_of("its reply holds no result"),
                  error);
}

static bool send_arguments(HmsRequest *request, const HmsMethod *method, Slice arguments,
                           Error *error) {
    MetaCall *call = request->call;
    MetaCache *cache = call->store->cache;
    bool cacheable = !method->changes && meta_cache_is_on(cache);
    Buffer *key = buffer_create(call->arena);
    if (cacheable) {
        buffer_printf(key, "hms %s ", method->name);
        buffer_append_slice(key, arguments);
    }
    request->result.type = method->result;
    if (cacheable && !call->fresh &&
        meta_cache_find(cache, call->arena, buffer_slice(key), &request->result.bytes)) {
        return true;
    }
    HmsExchange exchange = {
        .method = method->name,
        .arguments = arguments,
        .changes = method->changes,
    };
    request->exception = HMS_UNANSWERED;
    if (!hms_pool_exchange(request->client->pool, call, &exchange, error) ||
        !read_reply(request, method, &exchange, error)) {
        return false;
    }
    if (cacheable) {
        meta_cache_keep(cache, buffer_slice(key), request->result.bytes, exchange.sent_at);
    }
    return true;
}

bool hms_send(HmsRequest *request, const HmsMethod *method, Error *error) {
    thrift_end(request->arguments);
    bool succeeded = send_arguments(request, method, buffer_slice(request->arguments), error);
    request->arguments->length = 0;
    return succeeded;
}

/* An older metastore ignores the catalog in a request, and would answer from its only one. */
static bool check_hive_catalog(HmsRequest *request, Error *error) {
    HmsClient *client = request->client;
    const char *name = client->configured_catalog;
    thrift_begin_struct(request->arguments, 1);
    thrift_put_text(request->arguments, 1, name);
    thrift_end(request->arguments);
    if (hms_send(request, &GET_CATALOG, error)) {
        client->hive_catalog = name;
    } else if (request->exception == HMS_ABSENT) {
        return fail(error, ERROR_METASTORE,
                    "Metastore of catalog '%s' has no Hive catalog '%s': check HMS_CATALOG_NAME",
                    client->store.catalog, name);
    } else if (request->exception != HMS_UNKNOWN_METHOD) {
        return false;
    } else if (strcmp(name, "hive") != 0) {
        return fail(error, ERROR_METASTORE,
                    "Metastore of catalog '%s' is older than Hive 3, so it has no Hive catalog "
                    "'%s': unset HMS_CATALOG_NAME",
                    client->store.catalog, name);
    }
    client->catalog_checked = true;
    return true;
}

bool hms_begin(MetaCall *call, HmsRequest *request, Error *error) {
    HmsClient *client = (HmsClient *)call->store;
    *request = (HmsRequest){
        .call = call,
        .client = client,
        .arguments = buffer_create(call->arena),
    };
    if (client->configured_catalog && !client->catalog_checked &&
        !check_hive_catalog(request, error)) {
        return false;
    }
    request->hive_catalog = client->hive_catalog;
    return true;
}

void hms_put_database(HmsRequest *request, int id, const char *database) {
    Arena *arena = request->call->arena;
    const char *name = hive_name_fold(arena, database);
    /* Hive 3 reads "@catalog#database" here, so a name that looks like that is wrapped as well. */
    if (request->hive_catalog || name[0] == '@') {
        name = arena_printf(arena, "@%s#%s", request->hive_catalog ? request->hive_catalog : "hive",
                            name);
    }
    thrift_put_text(request->arguments, id, name);
}

void hms_put_table_arguments(HmsRequest *request, const char *database, const char *table) {
    hms_put_database(request, 1, database);
    thrift_put_text(request->arguments, 2, hive_name_fold(request->call->arena, table));
}

void hms_begin_table_request(HmsRequest *request, const char *database, const char *table) {
    thrift_begin_struct(request->arguments, 1);
    thrift_put_text(request->arguments, 1, hive_name_fold(request->call->arena, database));
    thrift_put_text(request->arguments, 2, hive_name_fold(request->call->arena, table));
}

TextList hms_batch(const TextList *names, size_t start, size_t size) {
    return (TextList){.items = names->items + start, .count = MINIMUM(size, names->count - start)};
}
