/* Reading files: where their blocks are, and which replica to ask. */
#include "storage/hdfs/transfer.h"

#include <inttypes.h>

typedef struct HdfsFile {
    StorageFile file;
    const char *path;
    size_t count;
    /* An entry is replaced when its token has expired or its replicas have moved. */
    const Hdfs__LocatedBlock *_Atomic *blocks;
    pthread_mutex_t mutex;
    Arena *replacements;
    Transfers *transfers;
} HdfsFile;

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
        .transfers = transfers_create(arena),
    };
    for (size_t i = 0; i < file->count; i++) {
        file->blocks[i] = located->blocks[i];
    }
    return &file->file;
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
static bool read_any_replica(HdfsTask *task, HdfsFile *file, BlockRange *range, Properties *silent,
                             Error *error) {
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
        } else if (transfer_read(task, file->transfers, address, range, &timed_out, error)) {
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

static bool locate_again(HdfsTask *task, HdfsFile *file, size_t index, BlockRange *range,
                         Error *error) {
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
    Buffer *packed = buffer_create(task->arena);
    protobuf_append(packed, fresh->blocks[0]);
    pthread_mutex_lock(&file->mutex);
    file->blocks[index] = protobuf_parse(file->replacements, &hdfs__located_block__descriptor,
                                         buffer_slice(packed), SIZE_MAX);
    range->located = file->blocks[index];
    pthread_mutex_unlock(&file->mutex);
    return true;
}

static bool read_block(HdfsTask *task, HdfsFile *file, size_t index, BlockRange *range,
                       Error *error) {
    Properties silent = {0};
    if (transfer_resume(task, file->transfers, range) ||
        read_any_replica(task, file, range, &silent, error)) {
        return true;
    }
    return !hdfs_is_cancelled(error) && locate_again(task, file, index, range, error) &&
           read_any_replica(task, file, range, &silent, error);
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

bool hdfs_read(StorageFile *base, uint64_t offset, void *bytes, size_t size, uint64_t following,
               Error *error) {
    HdfsFile *file = (HdfsFile *)base;
    HdfsTask task = {
        .hdfs = (Hdfs *)base->backend, .cancel = base->cancel, .arena = arena_create()};
    Error failure = {0};
    bool ok = true;
    for (size_t done = 0, index = find_block(file, offset); ok && done < size; index++) {
        BlockRange range = {.located = file->blocks[index], .bytes = (char *)bytes + done};
        range.offset = offset + done - range.located->offset;
        range.size = MINIMUM(size - done, range.located->block->size - range.offset);
        range.following =
            MINIMUM(following, range.located->block->size - range.offset - range.size);
        done += range.size;
        ok = range.size == 0 || read_block(&task, file, index, &range, &failure);
    }
    arena_destroy(task.arena);
    if (!ok) {
        *error = failure;
    }
    return ok || hdfs_name_path(error, "read", file->path);
}
