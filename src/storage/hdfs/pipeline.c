#include "storage/hdfs/pipeline.h"

#include "base/condition.h"
#include "base/cursor.h"

#include <string.h>

enum {
    WINDOW = 80, /* packets sent ahead of their acknowledgements */
    HEARTBEAT = -1,
    LEASE_MICROS = 30 * 1000000,
};

static Hdfs__WriteBlock write_request(HdfsTask *task, const Hdfs__LocatedBlock *located,
                                      Hdfs__Checksum *checksum) {
    Hdfs__WriteBlock request = HDFS__WRITE_BLOCK__INIT;
    request.header = data_node_header(task, located);
    request.checksum = checksum;
    request.pipeline_size = (uint32_t)located->n_nodes;
    request.n_targets = located->n_nodes - 1;
    request.targets = located->nodes + 1;
    if (located->n_storage_types == located->n_nodes) {
        request.has_storage_type = true;
        request.storage_type = located->storage_types[0];
        request.n_target_storage_types = request.n_targets;
        request.target_storage_types = located->storage_types + 1;
    }
    if (located->n_storage_ids == located->n_nodes) {
        request.storage_id = located->storage_ids[0];
        request.n_target_storage_ids = request.n_targets;
        request.target_storage_ids = located->storage_ids + 1;
    }
    return request;
}

static size_t find_node(Arena *arena, const Hdfs__LocatedBlock *located, const char *name) {
    for (size_t i = 0; name && i < located->n_nodes; i++) {
        const Hdfs__NodeAddress *address = located->nodes[i]->address;
        if (strcmp(name, arena_printf(arena, "%s:%u", address->ip, address->port)) == 0) {
            return i;
        }
    }
    return 0;
}

bool pipeline_open(HdfsTask *task, Pipeline *pipeline, const Hdfs__LocatedBlock *located,
                   Error *error) {
    Hdfs__Checksum checksum = HDFS__CHECKSUM__INIT;
    checksum.type = CHECKSUM_CRC32C;
    checksum.chunk_size = PIPELINE_CHUNK_SIZE;
    Hdfs__WriteBlock request = write_request(task, located, &checksum);
    NetAddress address = data_node_address(task, located->nodes[0]);
    Socket socket = data_node_socket(task);
    const Hdfs__OperationReply *reply = NULL;
    bool opened = data_node_connect(task, &socket, &address, located->token, error) &&
                  data_node_start(task, &socket, OPERATION_WRITE_BLOCK, &request, &reply, error);
    if (!opened) {
        socket_close(&socket);
    }
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->socket = socket;
    pipeline->located = located;
    pipeline->size = 0;
    pipeline->sent = pipeline->acknowledged = 0;
    pipeline->culprit = find_node(task->arena, located, reply ? reply->bad_node : NULL);
    pthread_mutex_unlock(&pipeline->mutex);
    return opened;
}

static bool send_packet(Socket *socket, const Hdfs__PacketHeader *header, Slice data,
                        Error *error) {
    size_t chunks = (data.length + PIPELINE_CHUNK_SIZE - 1) / PIPELINE_CHUNK_SIZE;
    Buffer packet = {0};
    buffer_append_big_endian(&packet, 4 + chunks * CHECKSUM_SIZE + data.length, 4);
    buffer_append_big_endian(&packet, hdfs__packet_header__get_packed_size(header), 2);
    protobuf_append(&packet, header);
    for (Cursor rest = cursor_over(data); rest.remaining > 0;) {
        Slice chunk = cursor_take(&rest, MINIMUM(rest.remaining, PIPELINE_CHUNK_SIZE));
        buffer_append_big_endian(&packet, data_node_checksum(CHECKSUM_CRC32C, chunk),
                                 CHECKSUM_SIZE);
    }
    buffer_append_slice(&packet, data);
    bool sent = socket_send(socket, buffer_slice(&packet), error);
    buffer_release(&packet);
    return sent;
}

static bool check_acknowledgement(Pipeline *pipeline, const Hdfs__Acknowledgement *reply,
                                  Error *error) {
    for (size_t i = 0; i < reply->n_statuses && i < pipeline->located->n_nodes; i++) {
        if (reply->statuses[i] != 0) {
            pipeline->culprit = i;
            return fail(error, ERROR_CONNECTION_LOST, "it did not store a packet (status %u)",
                        reply->statuses[i]);
        }
    }
    return reply->number == HEARTBEAT ||
           (reply->number == pipeline->acknowledged++ &&
            reply->n_statuses == pipeline->located->n_nodes) ||
           data_node_fail_protocol(error);
}

static bool await_acknowledgements(Pipeline *pipeline, int64_t count, Error *error) {
    bool ok = true;
    while (ok && pipeline->acknowledged < count) {
        Arena *arena = arena_create();
        const Hdfs__Acknowledgement *reply =
            data_node_receive(arena, &pipeline->socket, &hdfs__acknowledgement__descriptor, error);
        ok = reply && check_acknowledgement(pipeline, reply, error);
        arena_destroy(arena);
    }
    return ok;
}

bool pipeline_send(Pipeline *pipeline, Slice data, Error *error) {
    pthread_mutex_lock(&pipeline->mutex);
    Hdfs__PacketHeader header = HDFS__PACKET_HEADER__INIT;
    header.offset = (int64_t)pipeline->size;
    header.number = pipeline->sent++;
    header.size = (int32_t)data.length;
    header.last = header.has_sync = header.sync = data.length == 0;
    bool ok = (pipeline->socket.descriptor >= 0 ||
               fail(error, ERROR_CONNECTION_LOST, "the connection broke during a pause")) &&
              await_acknowledgements(pipeline, header.number - (header.last ? 0 : WINDOW), error) &&
              send_packet(&pipeline->socket, &header, data, error) &&
              (!header.last || await_acknowledgements(pipeline, pipeline->sent, error));
    pipeline->size += data.length;
    if (!ok || header.last) {
        socket_close(&pipeline->socket);
    }
    pthread_mutex_unlock(&pipeline->mutex);
    return ok;
}

void pipeline_close(Pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->mutex);
    socket_close(&pipeline->socket);
    pthread_mutex_unlock(&pipeline->mutex);
}

struct Keeper {
    Hdfs *hdfs;
    Cancel stop;
    pthread_mutex_t mutex;
    pthread_cond_t stopping;
    bool started;
    pthread_t thread;
    LIST_HEAD(, Pipeline) pipelines;
};

/* One that is locked is in use, and needs none. */
static void send_heartbeat(Pipeline *pipeline) {
    if (pthread_mutex_trylock(&pipeline->mutex) != 0) {
        return;
    }
    Hdfs__PacketHeader header = HDFS__PACKET_HEADER__INIT;
    header.number = HEARTBEAT;
    if (pipeline->socket.descriptor >= 0 &&
        !send_packet(&pipeline->socket, &header, (Slice){"", 0}, &(Error){0})) {
        socket_close(&pipeline->socket);
    }
    pthread_mutex_unlock(&pipeline->mutex);
}

/* If this keeps failing, the writers learn of it from their own calls. */
static void renew_lease(Keeper *keeper) {
    HdfsTask task = {.hdfs = keeper->hdfs, .cancel = &keeper->stop, .arena = arena_create()};
    Hdfs__Name request = HDFS__NAME__INIT;
    request.name = (char *)keeper->hdfs->name;
    name_node_call(&task, "renewLease", &request, &hdfs__empty__descriptor, &(Error){0});
    arena_destroy(task.arena);
}

static void *keep(void *argument) {
    Keeper *keeper = argument;
    int64_t period = MINIMUM(keeper->hdfs->settings.transfer_micros / 3, LEASE_MICROS);
    pthread_mutex_lock(&keeper->mutex);
    while (!keeper->stop.requested) {
        condition_wait(&keeper->stopping, &keeper->mutex, period);
        Pipeline *pipeline = NULL;
        LIST_FOREACH(pipeline, &keeper->pipelines, link) {
            send_heartbeat(pipeline);
        }
        if (!LIST_EMPTY(&keeper->pipelines)) {
            pthread_mutex_unlock(&keeper->mutex);
            renew_lease(keeper);
            pthread_mutex_lock(&keeper->mutex);
        }
    }
    pthread_mutex_unlock(&keeper->mutex);
    return NULL;
}

static void stop_keeper(void *object) {
    Keeper *keeper = object;
    pthread_mutex_lock(&keeper->mutex);
    cancel_request(&keeper->stop);
    pthread_cond_signal(&keeper->stopping);
    pthread_mutex_unlock(&keeper->mutex);
    if (keeper->started) {
        pthread_join(keeper->thread, NULL);
    }
}

Keeper *keeper_create(Arena *arena, Hdfs *hdfs) {
    Keeper *keeper = arena_new(arena, Keeper);
    *keeper = (Keeper){
        .hdfs = hdfs,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .stopping = PTHREAD_COND_INITIALIZER,
    };
    arena_defer(arena, stop_keeper, keeper);
    return keeper;
}

bool keeper_add(Keeper *keeper, Pipeline *pipeline, Error *error) {
    pthread_mutex_lock(&keeper->mutex);
    int failure = keeper->started ? 0 : pthread_create(&keeper->thread, NULL, keep, keeper);
    keeper->started = failure == 0;
    if (failure == 0) {
        LIST_INSERT_HEAD(&keeper->pipelines, pipeline, link);
    }
    pthread_mutex_unlock(&keeper->mutex);
    return failure == 0 || fail(error, ERROR_IO, "no thread could start: %s", strerror(failure));
}

void keeper_remove(Keeper *keeper, Pipeline *pipeline) {
    pthread_mutex_lock(&keeper->mutex);
    LIST_REMOVE(pipeline, link);
    pthread_mutex_unlock(&keeper->mutex);
}
