/* Which writes to a transactional table are committed. */
#include "metastore/hms/client.h"

#include <inttypes.h>

static const HmsMethod GET_OPEN_TRANSACTIONS = {"get_open_txns", THRIFT_STRUCT, {0}, false};
static const HmsMethod GET_VALID_WRITE_IDS = {"get_valid_write_ids", THRIFT_STRUCT, {0}, false};

/* The bits are those of a java.util.BitSet, one for each invalid id. */
static bool is_aborted(Slice bits, size_t index) {
    return index / 8 < bits.length && ((uint8_t)bits.data[index / 8] >> index % 8 & 1);
}

static MetaWriteIds read_ids(Arena *arena, ThriftValue watermark, ThriftValue invalid,
                             Slice aborted) {
    MetaWriteIds ids = {.high_watermark = thrift_integer(watermark, 0), .least_open = INT64_MAX};
    ThriftItems items = thrift_items(invalid);
    ThriftValue item;
    while (thrift_next(&items, &item)) {
        int64_t id = thrift_integer(item, 0);
        if (!is_aborted(aborted, ids.invalid.count)) {
            ids.least_open = MINIMUM(ids.least_open, id);
        }
        vector_push(arena, &ids.invalid, id);
    }
    return ids;
}

/* Hive's ValidReadTxnList: "watermark:least open:open,...:aborted,...". */
static const char *transaction_list(Arena *arena, const MetaWriteIds *transactions, Slice aborted) {
    Buffer text = {0};
    buffer_printf(&text, "%" PRId64 ":%" PRId64, transactions->high_watermark,
                  transactions->least_open);
    for (int wanted = 0; wanted <= 1; wanted++) {
        const char *separator = "";
        buffer_append_byte(&text, ':');
        for (size_t i = 0; i < transactions->invalid.count; i++) {
            if (is_aborted(aborted, i) == wanted) {
                buffer_printf(&text, "%s%" PRId64, separator, transactions->invalid.items[i]);
                separator = ",";
            }
        }
    }
    return buffer_finish(&text, arena);
}

bool hms_get_write_ids(MetaCall *call, const MetaTable *table, MetaWriteIds *ids, Error *error) {
    Arena *arena = call->arena;
    HmsRequest request;
    if (!hms_begin(call, &request, error) || !hms_send(&request, &GET_OPEN_TRANSACTIONS, error)) {
        return false;
    }
    ThriftFields open = thrift_fields(request.result);
    Slice aborted = thrift_bytes(open.at[4]);
    *ids = read_ids(arena, open.at[1], open.at[2], aborted);
    ids->transaction_watermark = ids->high_watermark;
    ids->invalid_transactions = ids->invalid;

    const char *name = arena_printf(arena, "%s.%s", table->database, table->name);
    thrift_begin_struct(request.arguments, 1);
    thrift_put_text_list(request.arguments, 1, &(TextList){.items = &name, .count = 1});
    thrift_put_text(request.arguments, 2, transaction_list(arena, ids, aborted));
    thrift_end(request.arguments);
    if (!hms_send(&request, &GET_VALID_WRITE_IDS, error)) {
        return request.exception == HMS_UNKNOWN_METHOD;
    }
    ThriftItems tables = thrift_items(thrift_fields(request.result).at[1]);
    ThriftValue first;
    if (!thrift_next(&tables, &first)) {
        return fail(error, ERROR_METASTORE, "Metastore of catalog '%s' gave no write ids for '%s'",
                    call->store->catalog, name);
    }
    ThriftFields valid = thrift_fields(first);
    MetaWriteIds writes = read_ids(arena, valid.at[2], valid.at[3], thrift_bytes(valid.at[5]));
    ids->high_watermark = writes.high_watermark;
    ids->least_open = writes.least_open;
    ids->invalid = writes.invalid;
    return true;
}
