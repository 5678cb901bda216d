/* Sending one block to the chain of DataNodes that will hold it. Fails as data_node.h says. */
#pragma once

#include "storage/hdfs/data_node.h"

#include <sys/queue.h>

enum {
    PIPELINE_CHUNK_SIZE = 512,
    PIPELINE_PACKET_SIZE = 126 * PIPELINE_CHUNK_SIZE,
};

/* Its writer uses it on one thread at a time; the mutex is against the Keeper. */
typedef struct Pipeline {
    pthread_mutex_t mutex;
    Socket socket;
    const Hdfs__LocatedBlock *located;
    uint64_t size;
    int64_t sent; /* packets */
    int64_t acknowledged;
    size_t culprit; /* after a failure, the index of the DataNode that is most likely to blame */
    LIST_ENTRY(Pipeline) link;
} Pipeline;

#define PIPELINE_CLOSED ((Pipeline){.mutex = PTHREAD_MUTEX_INITIALIZER, .socket.descriptor = -1})

/* A failure of either closes it. */
MUST_USE bool pipeline_open(HdfsTask *task, Pipeline *pipeline, const Hdfs__LocatedBlock *located,
                            Error *error);
/* One packet: whole chunks, unless no more data follows. An empty one ends the block, waits until
 * every DataNode has all of it on disk, and closes the pipeline. */
MUST_USE bool pipeline_send(Pipeline *pipeline, Slice data, Error *error);
void pipeline_close(Pipeline *pipeline);

/* A writer may pause for longer than DataNodes wait for a packet, or the NameNode for its lease to
 * be renewed. A client's Keeper does both, on a thread that starts with the first writer. */
Keeper *keeper_create(Arena *arena, Hdfs *hdfs);
MUST_USE bool keeper_add(Keeper *keeper, Pipeline *pipeline, Error *error);
void keeper_remove(Keeper *keeper, Pipeline *pipeline);
