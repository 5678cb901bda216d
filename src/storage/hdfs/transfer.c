#include "storage/hdfs/transfer.h"

#include "base/cursor.h"

#include <string.h>

enum {
    IDLE_MICROS = 3 * 1000000, /* a DataNode hangs up after 4 s */
    MAX_PACKET = 16 * 1024 * 1024,
    LENGTHS_SIZE = 6,
    SHORTEST_HEADER = 25,
    STATUS_CHECKSUMS_HELD = 6,
    /* Each one that waits holds a thread of its DataNode. */
    MOST_WAITING = 8,
};

/* A packet is two lengths, a header, checksums and data, and the last has no data. So the start of
 * the next can be received along with each, which makes one system call a packet. */
typedef struct Transfer {
    Arena *arena; /* its own */
    NetAddress address;
    Socket socket;
    const Hdfs__LocatedBlock *located;
    uint64_t offset; /* of the next byte to hand out */
    uint64_t end;    /* of what was asked for */
    Hdfs__Checksum checksum;
    char start[LENGTHS_SIZE + SHORTEST_HEADER];
    Buffer *sums;
    Buffer *spare;
    Slice unread; /* checked bytes of the last packet, in `spare` */
} Transfer;

struct Transfers {
    pthread_mutex_t lock;
    Transfer *items[MOST_WAITING];
    atomic_size_t count;
};

static void discard(Transfer *transfer) {
    socket_close(&transfer->socket);
    arena_destroy(transfer->arena);
}

static void discard_all(void *object) {
    Transfers *waiting = object;
    for (size_t i = 0; i < waiting->count; i++) {
        discard(waiting->items[i]);
    }
    pthread_mutex_destroy(&waiting->lock);
}

Transfers *transfers_create(Arena *arena) {
    Transfers *waiting = arena_new(arena, Transfers);
    pthread_mutex_init(&waiting->lock, NULL);
    arena_defer(arena, discard_all, waiting);
    return waiting;
}

static bool leave_waiting(Transfers *waiting, Transfer *transfer) {
    pthread_mutex_lock(&waiting->lock);
    bool has_room = waiting->count < MOST_WAITING;
    if (has_room) {
        waiting->items[waiting->count++] = transfer;
    }
    pthread_mutex_unlock(&waiting->lock);
    return has_room;
}

static Transfer *take_waiting(Transfers *waiting, const BlockRange *range) {
    Transfer *found = NULL;
    pthread_mutex_lock(&waiting->lock);
    for (size_t i = 0; !found && i < waiting->count; i++) {
        if (waiting->items[i]->located == range->located &&
            waiting->items[i]->offset == range->offset) {
            found = waiting->items[i];
            waiting->items[i] = waiting->items[--waiting->count];
        }
    }
    pthread_mutex_unlock(&waiting->lock);
    return found;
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

static const Hdfs__PacketHeader *receive_header(Transfer *transfer, size_t *sums_size,
                                                Error *error) {
    Cursor cursor = cursor_over((Slice){transfer->start, LENGTHS_SIZE});
    uint64_t payload = cursor_big_endian(&cursor, 4) - 4;
    size_t size = cursor_big_endian(&cursor, 2);
    size = MAXIMUM(size, SHORTEST_HEADER);
    char *encoded = buffer_reserve(transfer->spare, size);
    memcpy(encoded, transfer->start + LENGTHS_SIZE, SHORTEST_HEADER);
    if (!socket_receive_exactly(&transfer->socket, encoded + SHORTEST_HEADER,
                                size - SHORTEST_HEADER, error)) {
        return NULL;
    }
    const Hdfs__PacketHeader *header = protobuf_parse(
        transfer->arena, &hdfs__packet_header__descriptor, (Slice){encoded, size}, HDFS_MAX_PARSED);
    if (!header || payload > MAX_PACKET || header->size < 0 || (uint64_t)header->size > payload) {
        data_node_fail_protocol(error);
        return NULL;
    }
    *sums_size = payload - (size_t)header->size;
    return header;
}

/* Packets hold whole chunks, so the first and last may reach outside what was asked for. Those
 * that lie within the range are received in place. */
static bool receive_packet(Transfer *transfer, const BlockRange *range, Error *error) {
    size_t sums_size = 0;
    const Hdfs__PacketHeader *header = receive_header(transfer, &sums_size, error);
    if (!header) {
        return false;
    }
    size_t size = (size_t)header->size;
    uint64_t surplus = transfer->offset - (uint64_t)header->offset;
    if (size == 0) {
        return fail(error, ERROR_UNREADABLE_FILE, "its replica is too short");
    }
    if (surplus >= size) {
        return data_node_fail_protocol(error);
    }
    size_t useful = MINIMUM(size - surplus, transfer->end - transfer->offset);
    bool fits = useful == size && size <= range->size;
    char *data = fits ? range->bytes : buffer_reserve(transfer->spare, size);
    char *sums = buffer_reserve(transfer->sums, sums_size + 1);
    struct iovec parts[] = {
        {sums, sums_size}, {data, size}, {transfer->start, sizeof transfer->start}};
    transfer->unread = (Slice){data + surplus, useful};
    return socket_receive_parts(&transfer->socket, parts, COUNT_OF(parts), error) &&
           verify(&transfer->checksum, (Slice){sums, sums_size}, (Slice){data, size}, error);
}

static bool fill(Transfer *transfer, BlockRange *range, Error *error) {
    while (range->size > 0 && transfer->offset < transfer->end) {
        if (transfer->unread.length == 0 && !receive_packet(transfer, range, error)) {
            return false;
        }
        size_t size = MINIMUM(transfer->unread.length, range->size);
        if (transfer->unread.data != range->bytes) {
            memcpy(range->bytes, transfer->unread.data, size);
        }
        transfer->unread = (Slice){transfer->unread.data + size, transfer->unread.length - size};
        transfer->offset += size;
        range->offset += size;
        range->bytes += size;
        range->size -= size;
    }
    return true;
}

/* All of the bytes are here, so a failure costs only the connection. */
static void keep_connection(HdfsTask *task, Transfer *transfer) {
    Hdfs__OperationReply thanks = HDFS__OPERATION_REPLY__INIT;
    thanks.status = STATUS_CHECKSUMS_HELD;
    Error ignored = {0};
    const Hdfs__PacketHeader *header = receive_header(transfer, &(size_t){0}, &ignored);
    if (header && header->size == 0 && header->last &&
        data_node_send(&transfer->socket, (Slice){0}, &thanks, &ignored)) {
        peers_keep(task->hdfs->peers, &transfer->address, &transfer->socket, IDLE_MICROS);
    }
}

/* Takes over the transfer. */
static void put_away(HdfsTask *task, Transfers *waiting, Transfer *transfer, bool is_sound) {
    if (is_sound && transfer->offset == transfer->end) {
        keep_connection(task, transfer);
    } else if (is_sound && leave_waiting(waiting, transfer)) {
        return;
    }
    discard(transfer);
}

/* Opens the socket unless it is open. */
static bool ask(HdfsTask *task, Transfer *transfer, Error *error) {
    Hdfs__ReadBlock request = HDFS__READ_BLOCK__INIT;
    request.header = data_node_header(task, transfer->located);
    request.offset = transfer->offset;
    request.size = transfer->end - transfer->offset;
    Socket *socket = &transfer->socket;
    const Hdfs__OperationReply *reply = NULL;
    if ((socket->descriptor < 0 &&
         !data_node_connect(task, socket, &transfer->address, transfer->located->token, error)) ||
        !data_node_start(task, socket, OPERATION_READ_BLOCK, &request, &reply, error)) {
        return false;
    }
    const Hdfs__Checksum *checksum = reply->start ? reply->start->checksum : NULL;
    if (!checksum || checksum->type > CHECKSUM_CRC32C || checksum->chunk_size == 0) {
        return data_node_fail_protocol(error);
    }
    transfer->checksum = *checksum;
    return socket_receive_exactly(socket, transfer->start, sizeof transfer->start, error);
}

/* Takes over the socket. */
static bool read_from(HdfsTask *task, Transfers *waiting, const NetAddress *address, Socket socket,
                      BlockRange *range, bool *silent, Error *error) {
    Arena *arena = arena_create();
    Transfer *transfer = arena_new(arena, Transfer);
    *transfer = (Transfer){
        .arena = arena,
        .address = {.host = arena_text(arena, address->host),
                    .port = address->port,
                    .text = arena_text(arena, address->text)},
        .socket = socket,
        .located = range->located,
        .offset = range->offset,
        .end = range->offset + range->size + (waiting->count < MOST_WAITING ? range->following : 0),
        .sums = buffer_create(arena),
        .spare = buffer_create(arena),
    };
    bool read = ask(task, transfer, error) && fill(transfer, range, error);
    *silent = transfer->socket.timed_out;
    put_away(task, waiting, transfer, read);
    return read;
}

bool transfer_read(HdfsTask *task, Transfers *waiting, const NetAddress *address, BlockRange *range,
                   bool *silent, Error *error) {
    Socket socket = data_node_socket(task);
    bool reused = peers_take(task->hdfs->peers, address, &socket);
    return read_from(task, waiting, address, socket, range, silent, error) ||
           (reused && error->code == ERROR_CONNECTION_LOST && !*silent &&
            read_from(task, waiting, address, data_node_socket(task), range, silent, error));
}

bool transfer_resume(HdfsTask *task, Transfers *waiting, BlockRange *range) {
    Transfer *transfer = take_waiting(waiting, range);
    if (transfer) {
        put_away(task, waiting, transfer, fill(transfer, range, &(Error){0}));
    }
    return range->size == 0;
}
