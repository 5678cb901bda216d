/* Receiving part of a block from one DataNode, and checking what it sends. */
#pragma once

#include "storage/hdfs/data_node.h"

/* The part of one block that is still wanted. It shrinks as checked bytes arrive. */
typedef struct BlockRange {
    const Hdfs__LocatedBlock *located;
    uint64_t offset;
    char *bytes;
    size_t size;
    uint64_t following; /* how much of the block the reader expects to want next */
} BlockRange;

/* One file's transfers that wait for their readers' next reads. Any thread may use them. */
typedef struct Transfers Transfers;

/* The arena closes their connections. */
Transfers *transfers_create(Arena *arena);
/* `silent` tells whether the DataNode let a time limit pass. */
MUST_USE bool transfer_read(HdfsTask *task, Transfers *waiting, const NetAddress *address,
                            BlockRange *range, bool *silent, Error *error);
/* Goes on with a transfer that stopped where the range starts. If none did, or it breaks, this
 * gives false, and what is left of the range is to be asked for anew. */
MUST_USE bool transfer_resume(HdfsTask *task, Transfers *waiting, BlockRange *range);
