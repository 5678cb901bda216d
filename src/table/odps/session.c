#include "table/odps/session.h"

#include "table/odps/tunnel.h"

#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

enum {
    FASTEST_LEVEL = 1,
    STATUS_SERVER_ERROR = 500,
};

static OdpsRequest session_request(const UploadSession *session, Arena *arena, const char *method) {
    OdpsRequest request = tunnel_request(session->table, arena, session->partition);
    request.method = method;
    properties_set(arena, &request.query, session->id ? "uploadid" : "uploads",
                   session->id ? session->id : "");
    return request;
}

/* Records number their fields, so a column that has moved would get another's values. */
static bool check_columns(const UploadSession *session, Arena *arena, const json_t *reply,
                          Error *error) {
    MetaColumns found = {0};
    if (!odps_read_columns(arena, json_object_get(reply, "Schema"), "columns", &found, error)) {
        return false;
    }
    bool same = found.count >= session->columns->count;
    for (size_t i = 0; same && i < session->columns->count; i++) {
        const MetaColumn *expected = &session->columns->items[i];
        Type type = odps_type_parse(arena, expected->type);
        same = name_equals(found.items[i].name, expected->name) &&
               (!type_is_supported(type) ||
                type_equals(odps_type_parse(arena, found.items[i].type), type));
    }
    return same || fail(error, ERROR_ODPS_TYPE_MISMATCH,
                        "MaxCompute's table was altered meanwhile; run the statement again");
}

bool upload_open(UploadSession *session, Arena *arena, bool overwrites, Error *error) {
    Arena *scratch = arena_create();
    OdpsRequest request = session_request(session, scratch, "POST");
    if (overwrites) {
        properties_set(scratch, &request.query, "overwrite", "true");
    }
    if (*session->partition) {
        properties_set(scratch, &request.query, "create_partition", "true");
    }
    const json_t *reply = tunnel_call(session->table, scratch, &request, error);
    session->id = arena_text(arena, json_string_value(json_object_get(reply, "UploadID")));
    bool ok = reply && check_columns(session, scratch, reply, error) &&
              (session->id || fail(error, ERROR_ODPS, "MaxCompute gave the upload no id"));
    arena_destroy(scratch);
    return ok;
}

/* Empty if the library fails, which it does only for want of memory. */
static Slice compress_whole(Arena *arena, Codec codec, Slice input) {
    size_t room = LZ4F_compressFrameBound(input.length, NULL) + ZSTD_compressBound(input.length) -
                  input.length;
    char *output = buffer_reserve(buffer_create(arena), room);
    size_t size = room;
    bool failed = false;
    if (codec == CODEC_ZSTD) {
        size = ZSTD_compress(output, room, input.data, input.length, FASTEST_LEVEL);
        failed = ZSTD_isError(size);
    } else if (codec == CODEC_LZ4_FRAME) {
        size = LZ4F_compressFrame(output, room, input.data, input.length, NULL);
        failed = LZ4F_isError(size);
    } else {
        failed = compress2((Bytef *)output, &size, (const Bytef *)input.data, input.length,
                           FASTEST_LEVEL) != Z_OK;
    }
    return (Slice){output, failed ? 0 : size};
}

bool upload_block(const UploadSession *session, size_t number, Slice records, Error *error) {
    Arena *arena = arena_create();
    OdpsClient *client = session->table->client;
    OdpsRequest request = session_request(session, arena, "PUT");
    properties_set(arena, &request.query, "blockid", arena_printf(arena, "%zu", number));
    Codec codec = CODEC_NONE;
    bool compresses = odps_codec_of(odps_encoding(client), &codec) && codec != CODEC_NONE;
    request.body = compresses ? compress_whole(arena, codec, records) : records;
    bool ok = request.body.length > 0
                  ? odps_send(client, arena, &request, &(OdpsReply){0}, error)
                  : fail(error, ERROR_OUT_OF_MEMORY, "No memory to compress a block");
    arena_destroy(arena);
    return ok;
}

bool upload_verify(const UploadSession *session, Error *error) {
    Arena *arena = arena_create();
    OdpsRequest request = session_request(session, arena, NULL);
    const json_t *reply = tunnel_call(session->table, arena, &request, error);
    const json_t *blocks = json_object_get(reply, "UploadedBlockList");
    bool *seen = arena_array(arena, bool, session->block_count);
    size_t arrived = 0;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *id = json_object_get(json_array_get(blocks, i), "BlockID");
        int64_t number = json_is_integer(id) ? json_integer_value(id) : -1;
        bool is_number =
            !json_is_string(id) || slice_to_integer(slice_of(json_string_value(id)), &number);
        if (is_number && (uint64_t)number < session->block_count && !seen[number]) {
            seen[number] = true;
            arrived++;
        }
    }
    bool ok = reply && ((arrived == session->block_count && arrived == json_array_size(blocks)) ||
                        fail(error, ERROR_ODPS, "MaxCompute has %zu blocks, but %zu were sent",
                             json_array_size(blocks), session->block_count));
    arena_destroy(arena);
    return ok;
}

/* A reply may have been lost, and a repeat then refused: the session's status has the last word. */
bool upload_commit(const UploadSession *session, bool *in_doubt, Error *error) {
    Arena *arena = arena_create();
    OdpsRequest request = session_request(session, arena, "POST");
    request.cancel = NULL;
    OdpsReply reply = {0};
    bool ok = odps_send(session->table->client, arena, &request, &reply, error);
    if (!ok) {
        request.method = NULL;
        const json_t *status = tunnel_call(session->table, arena, &request, &(Error){0});
        bool was_refused = reply.http.status > 0 && reply.http.status < STATUS_SERVER_ERROR;
        ok = tunnel_status_is(status, "closed");
        *in_doubt = !status || tunnel_status_is(status, "closing") || !was_refused;
    }
    arena_destroy(arena);
    return ok;
}
