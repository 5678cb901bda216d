/* The partitions and column statistics of an HMS catalog's tables. */
#include "metastore/failure.h"
#include "metastore/hms/client.h"
#include "metastore/hms/writers.h"

#include <ctype.h>

enum {
    PARTITIONS_PER_CALL = 300,
    ALL_PARTITIONS = -1,
};

/* These two number their exceptions differently from version to version. */
static const HmsMethod GET_NAMES = {"get_partition_names", THRIFT_LIST, {0}, false};
static const HmsMethod GET_MATCHING_NAMES = {"get_partition_names_ps", THRIFT_LIST, {0}, false};
static const HmsMethod GET_PARTITIONS = {
    "get_partitions_by_names", THRIFT_LIST, {[2] = HMS_ABSENT}, false};
static const HmsMethod ADD_PARTITIONS = {
    "add_partitions_req", THRIFT_STRUCT, {[1] = HMS_INVALID_OBJECT, [2] = HMS_EXISTS}, true};
static const HmsMethod ALTER_PARTITIONS = {
    "alter_partitions", THRIFT_ABSENT, {[1] = HMS_INVALID_OPERATION}, true};
static const HmsMethod DROP_PARTITION = {"drop_partition", THRIFT_BOOL, {[1] = HMS_ABSENT}, true};
static const HmsMethod GET_TABLE_STATISTICS = {
    "get_table_statistics_req", THRIFT_STRUCT, {[1] = HMS_ABSENT}, false};
static const HmsMethod GET_PARTITION_STATISTICS = {
    "get_partitions_statistics_req", THRIFT_STRUCT, {[1] = HMS_ABSENT}, false};
static const HmsMethod SET_TABLE_STATISTICS = {
    "update_table_column_statistics", THRIFT_BOOL, {[1] = HMS_ABSENT}, true};
static const HmsMethod SET_PARTITION_STATISTICS = {
    "set_aggr_stats_for", THRIFT_BOOL, {[1] = HMS_ABSENT}, true};

/* The metastore matches values as a pattern, whose escaping varies with its version and database.
 * So only a value that needs none is sent; "" stands for any. */
static const char *value_to_match(const char *value) {
    for (const char *next = value; next && *next; next++) {
        if (!isalnum((unsigned char)*next) && *next != '-' && *next != '_') {
            return "";
        }
    }
    return value ? value : "";
}

static TextList values_to_match(Arena *arena, const TextList *wanted) {
    TextList values = {0};
    for (size_t i = 0; wanted && i < wanted->count; i++) {
        vector_push(arena, &values, value_to_match(wanted->items[i]));
    }
    while (values.count > 0 && !*values.items[values.count - 1]) {
        values.count--;
    }
    return values;
}

bool hms_list_partitions(MetaCall *call, const MetaTable *table, const TextList *wanted,
                         TextList *names, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    TextList values = values_to_match(call->arena, wanted);
    bool matching = values.count > 0;
    hms_put_table_arguments(&request, table->database, table->name);
    if (matching) {
        thrift_put_text_list(request.arguments, 3, &values);
    }
    thrift_put_integer(request.arguments, matching ? 4 : 3, THRIFT_I16, ALL_PARTITIONS);
    if (!hms_send(&request, matching ? &GET_MATCHING_NAMES : &GET_NAMES, error)) {
        return false;
    }
    *names = thrift_text_list(call->arena, request.result);
    if (names->count > 0) {
        return true;
    }
    /* A table that has just been dropped lists nothing, with no complaint. */
    MetaTable *current = NULL;
    return metastore_find_table(call, table->database, table->name, &current, error) &&
           (current ||
            meta_refuse_table(call, ERROR_NO_SUCH_TABLE, table->database, table->name, error));
}

static bool send_for_table(HmsRequest *request, const HmsMethod *method, const MetaTable *table,
                           Error *error) {
    return hms_send(request, method, error) ||
           (request->exception == HMS_ABSENT &&
            meta_refuse_table(request->call, ERROR_NO_SUCH_TABLE, table->database, table->name,
                              error));
}

bool hms_get_partitions(MetaCall *call, const MetaTable *table, const TextList *names,
                        MetaPartitions *partitions, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    for (size_t start = 0; start < names->count; start += PARTITIONS_PER_CALL) {
        TextList batch = hms_batch(names, start, PARTITIONS_PER_CALL);
        hms_put_table_arguments(&request, table->database, table->name);
        thrift_put_text_list(request.arguments, 3, &batch);
        if (!send_for_table(&request, &GET_PARTITIONS, table, error)) {
            return false;
        }
        ThriftItems items = thrift_items(request.result);
        ThriftValue item;
        while (thrift_next(&items, &item)) {
            MetaPartition partition;
            if (!meta_read_partition(call->arena, item, table, &partition, error)) {
                return false;
            }
            vector_push(call->arena, partitions, partition);
        }
    }
    return true;
}

static void put_partitions(HmsRequest *request, const MetaTable *table,
                           const MetaPartitions *partitions) {
    thrift_begin_list(request->arguments, 3, THRIFT_STRUCT, partitions->count);
    for (size_t i = 0; i < partitions->count; i++) {
        meta_write_partition(request->arguments, table, &partitions->items[i],
                             request->hive_catalog);
    }
}

bool hms_add_partitions(MetaCall *call, const MetaTable *table, const MetaPartitions *partitions,
                        bool if_not_exists, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    Buffer *out = request.arguments;
    hms_begin_table_request(&request, table->database, table->name);
    put_partitions(&request, table, partitions);
    thrift_put_integer(out, 4, THRIFT_BOOL, if_not_exists);
    thrift_put_integer(out, 5, THRIFT_BOOL, false); /* needResult */
    thrift_put_text(out, 6, request.hive_catalog);
    thrift_end(out);
    if (hms_send(&request, &ADD_PARTITIONS, error)) {
        return true;
    }
    if (request.exception != HMS_EXISTS) {
        return false;
    }
    if (partitions->count == 1) {
        return meta_refuse_partition(call, ERROR_PARTITION_EXISTS, table,
                                     &partitions->items[0].values, error);
    }
    error->code = ERROR_PARTITION_EXISTS;
    return false;
}

bool hms_alter_partitions(MetaCall *call, const MetaTable *table, const MetaPartitions *partitions,
                          Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    hms_put_table_arguments(&request, table->database, table->name);
    put_partitions(&request, table, partitions);
    return hms_send(&request, &ALTER_PARTITIONS, error);
}

bool hms_drop_partition(MetaCall *call, const MetaTable *table, const TextList *values,
                        bool delete_data, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    hms_put_table_arguments(&request, table->database, table->name);
    thrift_put_text_list(request.arguments, 3, values);
    thrift_put_integer(request.arguments, 4, THRIFT_BOOL, delete_data);
    return hms_send(&request, &DROP_PARTITION, error) ||
           (request.exception == HMS_ABSENT &&
            meta_refuse_partition(call, ERROR_UNKNOWN_PARTITION, table, values, error));
}

/* Hive 4 keeps statistics by engine; older versions skip that field. */
static bool fetch_statistics(HmsRequest *request, const MetaTable *table,
                             const TextList *partitions, const TextList *columns, Error *error) {
    Buffer *out = request->arguments;
    hms_begin_table_request(request, table->database, table->name);
    thrift_put_text_list(out, 3, columns);
    if (partitions) {
        thrift_put_text_list(out, 4, partitions);
    }
    thrift_put_text(out, partitions ? 5 : 4, request->hive_catalog);
    thrift_put_text(out, partitions ? 7 : 6, "hive");
    thrift_end(out);
    if (!send_for_table(request, partitions ? &GET_PARTITION_STATISTICS : &GET_TABLE_STATISTICS,
                        table, error)) {
        return false;
    }
    request->result = thrift_fields(request->result).at[1];
    return true;
}

bool hms_get_statistics(MetaCall *call, const MetaTable *table, const TextList *partitions,
                        const TextList *columns, MetaStatistics *statistics, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    if (!partitions) {
        if (!fetch_statistics(&request, table, NULL, columns, error)) {
            return false;
        }
        meta_read_statistics(call->arena, request.result, NULL, statistics);
        return true;
    }
    for (size_t start = 0; start < partitions->count; start += PARTITIONS_PER_CALL) {
        TextList batch = hms_batch(partitions, start, PARTITIONS_PER_CALL);
        if (!fetch_statistics(&request, table, &batch, columns, error)) {
            return false;
        }
        ThriftItems items = thrift_items(request.result);
        ThriftValue name;
        ThriftValue list;
        while (thrift_next(&items, &name) && thrift_next(&items, &list)) {
            meta_read_statistics(call->arena, list, thrift_text(call->arena, name), statistics);
        }
    }
    return true;
}

/* One ColumnStatistics struct. */
static void write_statistics(HmsRequest *request, Buffer *out, const MetaTable *table,
                             const MetaStatistics *statistics, size_t *next) {
    const char *partition = statistics->items[*next].partition;
    thrift_begin_struct(out, 1);
    thrift_put_integer(out, 1, THRIFT_BOOL, !partition);
    thrift_put_text(out, 2, table->database);
    thrift_put_text(out, 3, table->name);
    thrift_put_text(out, 4, partition);
    thrift_put_integer(out, 5, THRIFT_I64, clock_wall() / 1000000);
    thrift_put_text(out, 6, request->hive_catalog);
    thrift_end(out);
    meta_put_statistics(request->call->arena, out, 2, table, statistics, next);
    thrift_put_text(out, 4, "hive");
    thrift_end(out);
}

bool hms_set_statistics(MetaCall *call, const MetaTable *table, const MetaStatistics *statistics,
                        Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    size_t next = 0;
    if (!statistics->items[0].partition) {
        thrift_begin_struct(request.arguments, 1);
        write_statistics(&request, request.arguments, table, statistics, &next);
        return hms_send(&request, &SET_TABLE_STATISTICS, error);
    }
    Buffer *batch = buffer_create(call->arena);
    while (next < statistics->count) {
        size_t count = 0;
        for (batch->length = 0; count < PARTITIONS_PER_CALL && next < statistics->count; count++) {
            write_statistics(&request, batch, table, statistics, &next);
        }
        thrift_begin_struct(request.arguments, 1);
        thrift_begin_list(request.arguments, 1, THRIFT_STRUCT, count);
        buffer_append_slice(request.arguments, buffer_slice(batch));
        thrift_put_text(request.arguments, 5, "hive");
        thrift_end(request.arguments);
        if (!hms_send(&request, &SET_PARTITION_STATISTICS, error)) {
            return false;
        }
    }
    return true;
}
