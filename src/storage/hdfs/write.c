/* Writing a new file: asking the NameNode for blocks, filling them, and closing it. */
#include "storage/hdfs/pipeline.h"

enum {
    MAX_EXCLUDED = 8,
    FIRST_PAUSE_MICROS = 2000,
    LONGEST_PAUSE_MICROS = 500000,
};

typedef struct HdfsWriter {
    StorageWriter writer;
    HdfsTask task;
    const char *path;
    uint64_t file_id;
    uint64_t block_size;
    Buffer pending; /* less than a packet */
    Pipeline pipeline;
    bool in_block;
    Hdfs__Block *previous;
    VECTOR(Hdfs__Node *) excluded;
    bool finished;
} HdfsWriter;

static void release_writer(void *object) {
    HdfsWriter *writer = object;
    const Backend *backend = &writer->task.hdfs->backend;
    if (!writer->finished) {
        keeper_remove(writer->task.hdfs->keeper, &writer->pipeline);
        pipeline_close(&writer->pipeline);
    }
    if (!writer->finished && writer->file_id != 0) {
        backend->methods->remove(backend, writer->path, &(Error){0});
    }
    buffer_release(&writer->pending);
    arena_destroy(writer->task.arena);
}

static bool create_file(HdfsWriter *writer, Error *error) {
    HdfsTask *task = &writer->task;
    const HdfsSettings *settings = &task->hdfs->settings;
    ClusterFacts facts;
    if (!name_node_facts(task, &facts, error)) {
        return false;
    }
    writer->block_size = settings->block_size ? (uint64_t)settings->block_size : facts.block_size;
    if (writer->block_size == 0 || writer->block_size % PIPELINE_CHUNK_SIZE != 0) {
        return fail(error, ERROR_IO, "the NameNode's block size is unusable; set dfs.blocksize");
    }
    Hdfs__CreateRequest request = HDFS__CREATE_REQUEST__INIT;
    request.path = (char *)path_inside(writer->path);
    request.client = (char *)task->hdfs->name;
    request.masked = hdfs_permission(task->arena, 0666 & ~settings->umask);
    request.unmasked = hdfs_permission(task->arena, 0666);
    request.replication =
        settings->replication ? (uint32_t)settings->replication : facts.replication;
    request.block_size = writer->block_size;
    const Hdfs__StatusReply *reply =
        name_node_call(task, "create", &request, &hdfs__status_reply__descriptor, error);
    if (!reply) {
        return name_node_threw(task, "UnknownCryptoProtocolVersionException") &&
               hdfs_fail_encrypted(error);
    }
    if (!reply->status) {
        return fail(error, ERROR_IO, "the NameNode did not describe the new file");
    }
    writer->file_id = reply->status->file_id;
    return !reply->status->erasure_coding || hdfs_fail_erasure_coded(error);
}

StorageWriter *hdfs_create(const Backend *backend, const Cancel *cancel, Arena *arena,
                           const char *path, Error *error) {
    Hdfs *hdfs = (Hdfs *)backend;
    HdfsWriter *writer = arena_new(arena, HdfsWriter);
    *writer = (HdfsWriter){.path = path, .pipeline = PIPELINE_CLOSED};
    if (keeper_add(hdfs->keeper, &writer->pipeline, error)) {
        writer->task = (HdfsTask){.hdfs = hdfs, .cancel = cancel, .arena = arena_create()};
        arena_defer(arena, release_writer, writer);
        if (create_file(writer, error)) {
            return &writer->writer;
        }
    }
    hdfs_name_path(error, "create", path);
    return NULL;
}

static const Hdfs__LocatedBlock *add_block(HdfsWriter *writer, Error *error) {
    Hdfs__AddBlockRequest request = HDFS__ADD_BLOCK_REQUEST__INIT;
    request.path = (char *)path_inside(writer->path);
    request.client = (char *)writer->task.hdfs->name;
    request.previous = writer->previous;
    request.n_excluded = writer->excluded.count;
    request.excluded = writer->excluded.items;
    request.file_id = writer->file_id;
    const Hdfs__AddBlockReply *reply = name_node_call(&writer->task, "addBlock", &request,
                                                      &hdfs__add_block_reply__descriptor, error);
    if (reply && reply->located->n_nodes == 0) {
        error_set(error, ERROR_IO, "the NameNode chose no DataNode");
        return NULL;
    }
    return reply ? reply->located : NULL;
}

static bool abandon_block(HdfsWriter *writer, const Hdfs__LocatedBlock *located, Error *error) {
    Hdfs__AbandonBlockRequest request = HDFS__ABANDON_BLOCK_REQUEST__INIT;
    request.block = located->block;
    request.path = (char *)path_inside(writer->path);
    request.client = (char *)writer->task.hdfs->name;
    request.file_id = writer->file_id;
    return name_node_call(&writer->task, "abandonBlock", &request, &hdfs__empty__descriptor,
                          error) != NULL;
}

/* Adds the pipeline's failure to the causes, and gives it a number that fits a write. */
static const char *blame(HdfsWriter *writer, const char *causes, Error *error) {
    const Pipeline *pipeline = &writer->pipeline;
    NetAddress address =
        data_node_address(&writer->task, pipeline->located->nodes[pipeline->culprit]);
    error->code = error->code == ERROR_UNREADABLE_FILE ? ERROR_CONNECTION_LOST : error->code;
    return arena_printf(writer->task.arena, "%sDataNode %s: %s; ", causes, address.text,
                        error->message);
}

/* The NameNode offers a dead DataNode for ten minutes, so it is told which ones failed. */
static bool begin_block(HdfsWriter *writer, Error *error) {
    const char *causes = "";
    Error failure = {0};
    for (size_t i = 0; i < MAX_EXCLUDED; i++) {
        const Hdfs__LocatedBlock *located = add_block(writer, error);
        if (!located && (i == 0 || error->code != ERROR_IO)) {
            return false;
        }
        if (!located) {
            break;
        }
        writer->in_block = pipeline_open(&writer->task, &writer->pipeline, located, &failure);
        if (writer->in_block) {
            return true;
        }
        if (!data_node_is_at_fault(&failure)) {
            *error = failure;
            return false;
        }
        causes = blame(writer, causes, &failure);
        vector_push(writer->task.arena, &writer->excluded,
                    located->nodes[writer->pipeline.culprit]);
        if (!abandon_block(writer, located, error)) {
            return false;
        }
    }
    *error = failure;
    return data_node_explain(&writer->task, causes, error);
}

static bool send_packet(HdfsWriter *writer, Slice data, Error *error) {
    return pipeline_send(&writer->pipeline, data, error) ||
           (data_node_is_at_fault(error) &&
            data_node_explain(&writer->task, blame(writer, "", error), error));
}

static bool end_block(HdfsWriter *writer, Error *error) {
    writer->in_block = false;
    writer->previous = writer->pipeline.located->block;
    writer->previous->has_size = true;
    writer->previous->size = writer->pipeline.size;
    return send_packet(writer, (Slice){"", 0}, error);
}

static bool flush(HdfsWriter *writer, Error *error) {
    bool ok = (writer->in_block || begin_block(writer, error)) &&
              send_packet(writer, buffer_slice(&writer->pending), error) &&
              (writer->pipeline.size < writer->block_size || end_block(writer, error));
    writer->pending.length = 0;
    return ok;
}

bool hdfs_write(StorageWriter *base, Slice bytes, Error *error) {
    HdfsWriter *writer = (HdfsWriter *)base;
    while (bytes.length > 0) {
        uint64_t room = writer->block_size - (writer->in_block ? writer->pipeline.size : 0);
        size_t packet_size = MINIMUM(room, PIPELINE_PACKET_SIZE);
        size_t taken = MINIMUM(bytes.length, packet_size - writer->pending.length);
        buffer_append(&writer->pending, bytes.data, taken);
        bytes = (Slice){bytes.data + taken, bytes.length - taken};
        if (writer->pending.length == packet_size && !flush(writer, error)) {
            return hdfs_name_path(error, "write", writer->path);
        }
    }
    return true;
}

/* The NameNode declines until DataNodes have told it of the last block. */
static bool complete(HdfsWriter *writer, Error *error) {
    HdfsTask *task = &writer->task;
    Hdfs__CompleteRequest request = HDFS__COMPLETE_REQUEST__INIT;
    request.path = (char *)path_inside(writer->path);
    request.client = (char *)task->hdfs->name;
    request.last = writer->previous;
    request.file_id = writer->file_id;
    int64_t deadline = clock_monotonic() + task->hdfs->settings.rpc_micros;
    for (int64_t pause = FIRST_PAUSE_MICROS; clock_monotonic() < deadline;
         pause = MINIMUM(pause * 2, LONGEST_PAUSE_MICROS)) {
        const Hdfs__Outcome *outcome =
            name_node_call(task, "complete", &request, &hdfs__outcome__descriptor, error);
        if (!outcome || outcome->done) {
            return outcome != NULL;
        }
        if (!cancel_sleep(task->cancel, pause, error)) {
            return false;
        }
    }
    return fail(error, ERROR_HDFS_CONNECT,
                "too few DataNodes reported its last block to the NameNode in time");
}

bool hdfs_finish(StorageWriter *base, Error *error) {
    HdfsWriter *writer = (HdfsWriter *)base;
    if (!((writer->pending.length == 0 || flush(writer, error)) &&
          (!writer->in_block || end_block(writer, error)) && complete(writer, error))) {
        return hdfs_name_path(error, "write", writer->path);
    }
    writer->finished = true;
    keeper_remove(writer->task.hdfs->keeper, &writer->pipeline);
    buffer_release(&writer->pending);
    return true;
}
