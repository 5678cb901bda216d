/* Reading files: where their blocks are, which replica to ask, and checking what it sends. */
#include "base/cursor.h"
#include "storage/hdfs/data_node.h"

#include <inttypes.h>
#include <string.h>

enum {
    IDLE_MICROS = 3 * 1000000, /* a DataNode hangs up after 4 s */
    MAX_PACKET = 16 * 1024 * 1024,
    LENGTHS_SIZE = 6,
    SHORTEST_HEADER = 25,
    STATUS_CHECKSUMS_HELD = 6,
};

typedef struct HdfsFile {
    StorageFile file;
    const char *path;
    size_t count;
    /* An entry is replaced when its token has expired or its replicas have moved. */
    const Hdfs__LocatedBlock *_Atomic *blocks;
    pthread_mutex_t mutex;
    Arena *replacements;
} HdfsFile;

/* The part of one block that is still wanted. It shrinks as checked bytes arrive. */
typedef struct Range {
    const Hdfs__LocatedBlock *located;
    uint64_t offset;
    char *bytes;
    size_t size;
} Range;

static const Hdfs__LocatedBlocks *locate(HdfsTask *task, const char *path, uint64_t offset,
                                         uint64_t size, Error *error) {
    Hdfs__LocateRequest request = HDFS__LOCATE_REQUEST__INIT;
    request.path = (char *)path_inside(path);
    request.offset = offset;
    request.size = size;
    const Hdfs__LocateReply *reply =
        name_node_call(task, "getBlockLocations", &request, &hdfs__locate_reply__descriptor, error);
    if (reply && !reply->located) {
        error_set(error, ERROR_HDFS_MISSING_PATH, "it does not exist");
    }
    return reply ? reply->located : NULL;
}

static bool check_readable(const Hdfs__LocatedBlocks *located, uint64_t *size, Error *error) {
    if (located->erasure_coding) {
        return hdfs_fail_erasure_coded(error);
    }
    if (located->encryption) {
        return hdfs_fail_encrypted(error);
    }
    /* The NameNode does not know its length, and what there is may end inside a row. */
    if (located->being_written) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "it is still being written; if its writer has died, run hdfs debug "
                    "recoverLease on it");
    }
    for (size_t i = 0; i < located->n_blocks && located->blocks[i]->offset == *size; i++) {
        *size += located->blocks[i]->block->size;
    }
    return *size >= located->file_size ||
           fail(error, ERROR_UNREADABLE_FILE, "the NameNode lists no block at offset %" PRIu64,
                *size);
}

/* A block's number is never used again, and its generation rises when it is cut or added to. */
static const char *version_of(Arena *arena, const Hdfs__LocatedBlocks *located) {
    if (located->n_blocks == 0) {
        return "empty";
    }
    const Hdfs__Block *first = located->blocks[0]->block;
    const Hdfs__Block *last = located->blocks[located->n_blocks - 1]->block;
    return arena_printf(arena, "%s/%" PRIu64 "/%" PRIu64 "/%" PRIu64, first->pool, first->id,
                        last->id, last->generation);
}

StorageFile *hdfs_open(const Backend *backend, const Cancel *cancel, Arena *arena, const char *path,
                       Error *error) {
    HdfsTask task = {.hdfs = (Hdfs *)backend, .cancel = cancel, .arena = arena};
    const Hdfs__LocatedBlocks *located = locate(&task, path, 0, INT64_MAX, error);
    uint64_t size = 0;
    if (!located || !check_readable(located, &size, error)) {
        hdfs_name_path(error, "read", path);
        return NULL;
    }
    HdfsFile *file = arena_new(arena, HdfsFile);
    *file = (HdfsFile){
        .file = {.size = size, .version = version_of(arena, located)},
        .path = path,
        .count = located->n_blocks,
        .blocks = arena_allocate(arena, located->n_blocks, sizeof *file->blocks),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .replacements = arena_create_child(arena),
    };
    for (size_t i = 0; i < file->count; i++) {
        file->blocks[i] = located->blocks[i];
    }
    return &file->file;
}

static bool verify(const Hdfs__Checksum *checksum, Slice sums, Slice data, Error *error) {
    if (checksum->type == CHECKSUM_NONE) {
        return true;
    }
    Cursor expected = cursor_over(sums);
    for (Cursor rest = cursor_over(data); rest.remaining > 0;) {
        Slice chunk = cursor_take(&rest, MINIMUM(rest.remaining, checksum->chunk_size));
        if (data_node_checksum(checksum->type, chunk) !=
                cursor_big_endian(&expected, CHECKSUM_SIZE) ||
            expected.failed) {
            return fail(error, ERROR_UNREADABLE_FILE, "its replica fails the checksum");
        }
    }
    return true;
}

/* A packet is two lengths, a header, checksums and data, and the last has no data. So the start of
 * the next can be received along with each, which makes one system call a packet. */
typedef struct Packets {
    Arena *arena;
    Socket *socket;
    const Hdfs__Checksum *checksum;
    char start[LENGTHS_SIZE + SHORTEST_HEADER];
    Buffer *sums;
    Buffer *spare;
} Packets;

static const Hdfs__PacketHeader *receive_header(Packets *packets, size_t *sums_size, Error *error) {
    Cursor cursor = cursor_over((Slice){packets->start, LENGTHS_SIZE});
    uint64_t payload = cursor_big_endian(&cursor, 4) - 4;
    size_t size = cursor_big_endian(&cursor, 2);
    size = MAXIMUM(size, SHORTEST_HEADER);
    char *encoded = buffer_reserve(packets->spare, size);
    memcpy(encoded, packets->start + LENGTHS_SIZE, SHORTEST_HEADER);
    if (!socket_receive_exactly(packets->socket, encoded + SHORTEST_HEADER, size - SHORTEST_HEADER,
                                error)) {
        return NULL;
    }
    const Hdfs__PacketHeader *header = protobuf_parse(
        packets->arena, &hdfs__packet_header__descriptor, (Slice){encoded, size}, HDFS_MAX_PARSED);
    if (!header || payload > MAX_PACKET || header->size < 0 || (uint64_t)header->size > payload) {
        data_node_fail_protocol(error);
        return NULL;
    }
    *sums_size = payload - (size_t)header->size;
    return header;
}

/* Packets hold whole chunks, so the first and last may reach outside the range. The others are
 * received in place. */
static bool receive_data(Packets *packets, const Hdfs__PacketHeader *header, size_t sums_size,
                         Range *range, Error *error) {
    size_t size = (size_t)header->size;
    uint64_t surplus = range->offset - (uint64_t)header->offset;
    if (surplus >= size || range->size == 0) {
        return data_node_fail_protocol(error);
    }
    size_t wanted = MINIMUM(size - surplus, range->size);
    char *data = wanted == size ? range->bytes : buffer_reserve(packets->spare, size);
    char *sums = buffer_reserve(packets->sums, sums_size + 1);
    struct iovec parts[] = {
        {sums, sums_size}, {data, size}, {packets->start, sizeof packets->start}};
    if (!socket_receive_parts(packets->socket, parts, COUNT_OF(parts), error) ||
        !verify(packets->checksum, (Slice){sums, sums_size}, (Slice){data, size}, error)) {
        return false;
    }
    if (data != range->bytes) {
        memcpy(range->bytes, data + surplus, wanted);
    }
    range->offset += wanted;
    range->bytes += wanted;
    range->size -= wanted;
    return true;
}

static bool receive_packets(Arena *arena, Socket *socket, const Hdfs__Checksum *checksum,
                            Range *range, Error *error) {
    Packets packets = {
        .arena = arena,
        .socket = socket,
        .checksum = checksum,
        .sums = buffer_create(arena),
        .spare = buffer_create(arena),
    };
    bool ok = socket_receive_exactly(socket, packets.start, sizeof packets.start, error);
    while (ok) {
        size_t sums_size = 0;
        const Hdfs__PacketHeader *header = receive_header(&packets, &sums_size, error);
        if (header && header->size == 0) {
            return (header->last && range->size == 0) ||
                   fail(error, ERROR_UNREADABLE_FILE, "its replica is too short");
        }
        ok = header && receive_data(&packets, header, sums_size, range, error);
    }
    return false;
}

/* Opens the socket unless it is open, and leaves it closed. */
static bool transfer(HdfsTask *task, Socket *socket, const NetAddress *address, Range *range,
                     Error *error) {
    Hdfs__ReadBlock request = HDFS__READ_BLOCK__INIT;
    request.header = data_node_header(task, range->located);
    request.offset = range->offset;
    request.size = range->size;
    Hdfs__OperationReply thanks = HDFS__OPERATION_REPLY__INIT;
    thanks.status = STATUS_CHECKSUMS_HELD;
    const Hdfs__OperationReply *reply = NULL;
    bool ok = (socket->descriptor >= 0 ||
               data_node_connect(task, socket, address, range->located->token, error)) &&
              data_node_start(task, socket, OPERATION_READ_BLOCK, &request, &reply, error);
    const Hdfs__Checksum *checksum = ok && reply->start ? reply->start->checksum : NULL;
    if (ok && (!checksum || checksum->type > CHECKSUM_CRC32C || checksum->chunk_size == 0)) {
        ok = data_node_fail_protocol(error);
    }
    if (ok && receive_packets(task->arena, socket, checksum, range, error) &&
        data_node_send(socket, (Slice){0}, &thanks, error)) {
        peers_keep(task->hdfs->peers, address, socket, IDLE_MICROS);
    }
    socket_close(socket);
    return range->size == 0;
}

static bool read_replica(HdfsTask *task, const NetAddress *address, Range *range, bool *silent,
                         Error *error) {
    Socket socket = data_node_socket(task);
    bool reused = peers_take(task->hdfs->peers, address, &socket);
    bool read = transfer(task, &socket, address, range, error) ||
                (reused && error->code == ERROR_CONNECTION_LOST && !socket.timed_out &&
                 transfer(task, &socket, address, range, error));
    *silent = socket.timed_out;
    return read;
}

/* In the NameNode's order, which is by distance, but with those that failed lately last. */
static NetAddress *order_replicas(HdfsTask *task, const Hdfs__LocatedBlock *located) {
    NetAddress *ordered = arena_array(task->arena, NetAddress, located->n_nodes);
    size_t front = 0;
    size_t back = located->n_nodes;
    for (size_t i = 0; i < located->n_nodes; i++) {
        NetAddress address = data_node_address(task, located->nodes[i]);
        ordered[peers_failed_lately(task->hdfs->peers, &address) ? --back : front++] = address;
    }
    return ordered;
}

/* `silent` holds the DataNodes that have already cost a whole time limit. */
static bool read_any_replica(HdfsTask *task, Range *range, Properties *silent, Error *error) {
    const Hdfs__LocatedBlock *located = range->located;
    const char *block = arena_printf(task->arena, "its block blk_%" PRIu64, located->block->id);
    if (located->n_nodes == 0) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "%s is missing: no DataNode has a replica; run hdfs fsck on it", block);
    }
    const char *causes = arena_printf(task->arena, "no DataNode could serve %s: ", block);
    const NetAddress *addresses = order_replicas(task, located);
    for (const NetAddress *address = addresses; address < addresses + located->n_nodes; address++) {
        const char *known = properties_get(silent, address->text);
        bool timed_out = false;
        if (known) {
            error_set(error, ERROR_CONNECTION_LOST, "%s", known);
        } else if (read_replica(task, address, range, &timed_out, error)) {
            return true;
        } else if (!data_node_is_at_fault(error)) {
            return false;
        }
        if (timed_out) {
            properties_set(task->arena, silent, address->text,
                           arena_text(task->arena, error->message));
        }
        peers_note_failure(task->hdfs->peers, address);
        causes = arena_printf(task->arena, "%s%s: %s; ", causes, address->text, error->message);
    }
    return data_node_explain(task, causes, error);
}

static bool locate_again(HdfsTask *task, HdfsFile *file, size_t index, Range *range, Error *error) {
    const Hdfs__LocatedBlocks *fresh = locate(task, file->path, range->located->offset, 1, error);
    if (!fresh) {
        return false;
    }
    const Hdfs__Block *old = range->located->block;
    if (fresh->n_blocks == 0 || fresh->blocks[0]->block->id != old->id ||
        fresh->blocks[0]->offset != range->located->offset ||
        fresh->blocks[0]->block->generation != old->generation) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "it was changed while it was being read; run the statement again");
    }
    range->located = fresh->blocks[0];
    Buffer *packed = buffer_create(task->arena);
    protobuf_append(packed, range->located);
    pthread_mutex_lock(&file->mutex);
    file->blocks[index] = protobuf_parse(file->replacements, &hdfs__located_block__descriptor,
                                         buffer_slice(packed), SIZE_MAX);
    pthread_mutex_unlock(&file->mutex);
    return true;
}

static bool read_block(HdfsTask *task, HdfsFile *file, size_t index, Range *range, Error *error) {
    Properties silent = {0};
    if (read_any_replica(task, range, &silent, error)) {
        return true;
    }
    return !hdfs_is_cancelled(error) && locate_again(task, file, index, range, error) &&
           read_any_replica(task, range, &silent, error);
}

/* The last block that starts at or before the offset. */
static size_t find_block(HdfsFile *file, uint64_t offset) {
    size_t low = 0;
    for (size_t high = file->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        const Hdfs__LocatedBlock *located = file->blocks[middle];
        *(located->offset <= offset ? &low : &high) = middle;
    }
    return low;
}

bool hdfs_read(StorageFile *base, uint64_t offset, void *bytes, size_t size, Error *error) {
    HdfsFile *file = (HdfsFile *)base;
    HdfsTask task = {
        .hdfs = (Hdfs *)base->backend, .cancel = base->cancel, .arena = arena_create()};
    Error failure = {0};
    bool ok = true;
    for (size_t done = 0, index = find_block(file, offset); ok && done < size; index++) {
        Range range = {.located = file->blocks[index], .bytes = (char *)bytes + done};
        range.offset = offset + done - range.located->offset;
        range.size = MINIMUM(size - done, range.located->block->size - range.offset);
        done += range.size;
        ok = range.size == 0 || read_block(&task, file, index, &range, &failure);
    }
    arena_destroy(task.arena);
    if (!ok) {
        *error = failure;
    }
    return ok || hdfs_name_path(error, "read", file->path);
}
