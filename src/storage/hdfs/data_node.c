#include "storage/hdfs/data_node.h"

#include "base/cursor.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <string.h>

enum {
    PROTOCOL_VERSION = 28,
    STATUS_BAD_TOKEN = 5,
    MAX_MESSAGE = 1024 * 1024,
};

NetAddress data_node_address(const HdfsTask *task, const Hdfs__Node *node) {
    const char *host =
        task->hdfs->settings.use_host_names ? node->address->host : node->address->ip;
    return (NetAddress){
        .host = host,
        .port = (uint16_t)node->address->port,
        .text = arena_printf(task->arena, "%s:%" PRIu32, host, node->address->port),
    };
}

Socket data_node_socket(const HdfsTask *task) {
    return (Socket){
        .descriptor = -1,
        .timeout_micros = task->hdfs->settings.transfer_micros,
        .cancel = task->cancel,
    };
}

Hdfs__OperationHeader *data_node_header(const HdfsTask *task, const Hdfs__LocatedBlock *located) {
    Hdfs__OperationHeader *header = arena_new(task->arena, Hdfs__OperationHeader);
    hdfs__operation_header__init(header);
    header->client = (char *)task->hdfs->name;
    header->access = arena_new(task->arena, Hdfs__BlockAccess);
    hdfs__block_access__init(header->access);
    header->access->block = located->block;
    header->access->token = located->token;
    return header;
}

bool data_node_fail_protocol(Error *error) {
    return fail(error, ERROR_CONNECTION_LOST, "its reply breaks the data transfer protocol");
}

bool data_node_send(Socket *socket, Slice prefix, const void *message, Error *error) {
    Buffer out = {0};
    buffer_append_slice(&out, prefix);
    protobuf_append_delimited(&out, message);
    bool sent = socket_send(socket, buffer_slice(&out), error);
    buffer_release(&out);
    return sent;
}

void *data_node_receive(Arena *arena, Socket *socket, const ProtobufCMessageDescriptor *descriptor,
                        Error *error) {
    char varint[3];
    size_t length = 0;
    do {
        if (!socket_receive_exactly(socket, &varint[length++], 1, error)) {
            return NULL;
        }
    } while (varint[length - 1] & 0x80 && length < sizeof varint);
    Cursor cursor = cursor_over((Slice){varint, length});
    size_t size = cursor_varint(&cursor);
    void *message = NULL;
    if (!cursor.failed && size <= MAX_MESSAGE) {
        char *bytes = arena_array(arena, char, size + 1);
        if (!socket_receive_exactly(socket, bytes, size, error)) {
            return NULL;
        }
        message = protobuf_parse(arena, descriptor, (Slice){bytes, size}, HDFS_MAX_PARSED);
    }
    if (!message) {
        data_node_fail_protocol(error);
    }
    return message;
}

bool data_node_start(HdfsTask *task, Socket *socket, uint8_t operation, const void *request,
                     const Hdfs__OperationReply **reply, Error *error) {
    const char prefix[] = {0, PROTOCOL_VERSION, (char)operation};
    *reply = data_node_send(socket, (Slice){prefix, sizeof prefix}, request, error)
                 ? data_node_receive(task->arena, socket, &hdfs__operation_reply__descriptor, error)
                 : NULL;
    if (!*reply || (*reply)->status == 0) {
        return *reply != NULL;
    }
    if ((*reply)->status == STATUS_BAD_TOKEN) {
        return fail(error, ERROR_LOGIN_DENIED, "it refused the block's token");
    }
    const char *message = (*reply)->message ? (*reply)->message : "it refused the block";
    return fail(error, ERROR_UNREADABLE_FILE, "%.*s", (int)MINIMUM(strcspn(message, "\n"), 200),
                message);
}

uint32_t data_node_checksum(uint32_t type, Slice chunk) {
    unsigned char *bytes = (unsigned char *)chunk.data;
    return type == CHECKSUM_CRC32 ? crc32_gzip_refl(0, bytes, chunk.length)
                                  : ~crc32_iscsi(bytes, (int)chunk.length, UINT32_MAX);
}

bool data_node_is_at_fault(const Error *error) {
    return error->code == ERROR_CONNECTION_LOST || error->code == ERROR_LOGIN_DENIED ||
           error->code == ERROR_UNREADABLE_FILE;
}

bool data_node_explain(const HdfsTask *task, const char *causes, Error *error) {
    const HdfsSettings *settings = &task->hdfs->settings;
    if (error->code == ERROR_LOGIN_DENIED) {
        return fail(error, ERROR_HDFS_AUTHENTICATION,
                    "%scheck that dfs.data.transfer.protection is as the DataNodes have it",
                    causes);
    }
    if (error->code != ERROR_CONNECTION_LOST) {
        return fail(error, ERROR_UNREADABLE_FILE, "%srun hdfs fsck on it", causes);
    }
    return fail(error, ERROR_HDFS_CONNECT, "%scheck that the DataNodes run and can be reached%s",
                causes,
                settings->identity && !settings->transfer_protection
                    ? ", and whether they need dfs.data.transfer.protection in CONFIGS"
                    : "");
}
