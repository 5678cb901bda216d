/* Missing blocks that lie together are fetched in one request, and a long range in several at once.
 * A reader that goes on where it left off is fetched ahead of. Statements that want the same block
 * share one fetch. */
#include "storage/blocks.h"

#include "base/condition.h"
#include "base/digest.h"
#include "base/memory.h"
#include "storage/access.h"
#include "storage/disk_cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_MEMORY_BYTES (UINT64_C(512) << 20)
#define DEFAULT_DISK_BYTES (UINT64_C(10) << 30)
#define LARGEST_FILE (UINT64_C(1) << 44)

enum {
    BLOCK_SIZE = 1 << 20,
    BLOCKS_PER_FETCH = 4,
    MOST_BLOCKS_AHEAD = 32,
    MOST_BLOCKS_IN_FLIGHT = 128,
    TRACKED_READERS = 8,
    DIGEST_BYTES = 20,
};

typedef struct BlockName {
    char text[2 * DIGEST_BYTES + 24];
} BlockName;

typedef struct Fetch {
    Job job;
    CachedFile *file;
    uint64_t first;
    size_t count;
    LIST_ENTRY(Fetch) link;
} Fetch;

struct Blocks {
    Cache *memory;
    DiskCache *disk;
    Workers *workers;
    size_t flight_limit;  /* in blocks: more would be evicted before they were read */
    pthread_mutex_t lock; /* guards the rest, and what it says in CachedFile */
    pthread_cond_t fetched;
    LIST_HEAD(, Fetch) fetches; /* queued or running */
    size_t in_flight;
};

/* A run of reads, each beginning where the last ended. */
typedef struct Reader {
    uint64_t start;
    uint64_t end;
} Reader;

struct CachedFile {
    Blocks *blocks;
    StorageFile *file;
    const char *digest; /* of its identity */
    uint64_t block_count;
    atomic_bool *counted; /* each block is one hit or one miss, however often it is read */
    /* Under the lock. */
    Error failure;
    size_t fetch_count;
    Reader readers[TRACKED_READERS];
    size_t next_reader;
};

static void destroy_blocks(void *object) {
    Blocks *blocks = object;
    pthread_cond_destroy(&blocks->fetched);
    pthread_mutex_destroy(&blocks->lock);
}

Blocks *blocks_create(Arena *arena, const StorageOptions *options, Workers *workers) {
    Blocks *blocks = arena_new(arena, Blocks);
    const char *folder = arena_printf(arena, "%s/cache", options->data_folder);
    size_t memory =
        options->block_memory_bytes ? options->block_memory_bytes : DEFAULT_MEMORY_BYTES;
    uint64_t disk = options->block_disk_bytes ? options->block_disk_bytes : DEFAULT_DISK_BYTES;
    blocks->memory = cache_create(arena, memory);
    blocks->disk = disk_cache_create(arena, folder, options->no_block_disk ? 0 : disk);
    blocks->workers = workers;
    blocks->flight_limit = MINIMUM(memory / BLOCK_SIZE / 2, (size_t)MOST_BLOCKS_IN_FLIGHT);
    pthread_mutex_init(&blocks->lock, NULL);
    pthread_cond_init(&blocks->fetched, NULL);
    arena_defer(arena, destroy_blocks, blocks);
    return blocks;
}

static BlockName name_of(const CachedFile *file, uint64_t index) {
    BlockName name;
    (void)snprintf(name.text, sizeof name.text, "%s-%" PRIu64, file->digest, index);
    return name;
}

static size_t size_of(const CachedFile *file, uint64_t first, size_t count) {
    return MINIMUM(count * BLOCK_SIZE, file->file->size - first * BLOCK_SIZE);
}

static void count_block(CachedFile *file, uint64_t index, Figure figure) {
    if (!atomic_exchange_explicit(&file->counted[index], true, memory_order_relaxed)) {
        access_count(file->file->access, figure, 1);
    }
}

/* Takes over `bytes`, which then last as long as `user`. */
static void keep_in_memory(const CachedFile *file, Arena *user, uint64_t index, char *bytes) {
    Arena *home = arena_create();
    arena_defer(home, free, bytes);
    cache_add(file->blocks->memory, user, name_of(file, index).text, bytes, home,
              size_of(file, index, 1));
}

static const char *find_block(const CachedFile *file, Arena *user, uint64_t index) {
    Blocks *blocks = file->blocks;
    BlockName name = name_of(file, index);
    const char *found = cache_find(blocks->memory, user, name.text);
    if (found || !disk_cache_has(blocks->disk, name.text)) {
        return found;
    }
    size_t size = size_of(file, index, 1);
    char *bytes = memory_resize(NULL, size);
    if (!disk_cache_read(blocks->disk, name.text, bytes, size)) {
        free(bytes);
        return NULL;
    }
    keep_in_memory(file, user, index, bytes);
    return bytes;
}

/* These four take the lock as held. */

static Fetch *find_fetch(const CachedFile *file, uint64_t index) {
    Fetch *fetch = LIST_FIRST(&file->blocks->fetches);
    while (fetch && !(index - fetch->first < fetch->count &&
                      strcmp(fetch->file->digest, file->digest) == 0)) {
        fetch = LIST_NEXT(fetch, link);
    }
    return fetch;
}

static bool is_missing(const CachedFile *file, uint64_t index) {
    BlockName name = name_of(file, index);
    return !cache_has(file->blocks->memory, name.text) && !find_fetch(file, index) &&
           !disk_cache_has(file->blocks->disk, name.text);
}

/* Of `first` and the missing blocks that follow it, before `end`. */
static Fetch *begin_fetch(CachedFile *file, uint64_t first, uint64_t end) {
    Fetch *fetch = memory_allocate(sizeof *fetch);
    *fetch = (Fetch){.file = file, .first = first, .count = 1};
    while (fetch->count < BLOCKS_PER_FETCH && first + fetch->count < end &&
           is_missing(file, first + fetch->count)) {
        fetch->count++;
    }
    LIST_INSERT_HEAD(&file->blocks->fetches, fetch, link);
    file->blocks->in_flight += fetch->count;
    file->fetch_count++;
    return fetch;
}

static void end_fetch(Fetch *fetch) {
    Blocks *blocks = fetch->file->blocks;
    LIST_REMOVE(fetch, link);
    blocks->in_flight -= fetch->count;
    fetch->file->fetch_count--;
    free(fetch);
    pthread_cond_broadcast(&blocks->fetched);
}

/* Ends the fetch. Gives the block `wanted` if it fetched that, to last as long as `user`. */
static const char *run_fetch(Fetch *fetch, Arena *user, uint64_t wanted) {
    CachedFile *file = fetch->file;
    Blocks *blocks = file->blocks;
    size_t size = size_of(file, fetch->first, fetch->count);
    char *bytes = memory_resize(NULL, size);
    Error error = {0};
    bool ok = file->file->backend->methods->read(file->file, fetch->first * BLOCK_SIZE, bytes, size,
                                                 0, &error);
    const char *result = NULL;
    for (size_t i = 0; ok && i < fetch->count; i++) {
        uint64_t index = fetch->first + i;
        size_t length = size_of(file, index, 1);
        char *block = memcpy(memory_resize(NULL, length), bytes + i * BLOCK_SIZE, length);
        count_block(file, index, FIGURE_CACHE_MISSES);
        access_count(file->file->access, FIGURE_BYTES_FETCHED, length);
        keep_in_memory(file, user, index, block);
        pthread_cond_broadcast(&blocks->fetched);
        disk_cache_write(blocks->disk, name_of(file, index).text, (Slice){block, length});
        result = index == wanted ? block : result;
    }
    free(bytes);
    pthread_mutex_lock(&blocks->lock);
    if (!ok && file->failure.code == ERROR_NONE) {
        file->failure = error;
    }
    end_fetch(fetch);
    pthread_mutex_unlock(&blocks->lock);
    return result;
}

static void run_job(Job *job) {
    Arena *arena = arena_create();
    run_fetch((Fetch *)job, arena, UINT64_MAX);
    arena_destroy(arena);
}

/* With the lock held. */
static void queue_fetches(CachedFile *file, uint64_t first, uint64_t end, bool is_urgent) {
    Blocks *blocks = file->blocks;
    end = MINIMUM(MINIMUM(end, file->block_count), first + MOST_BLOCKS_AHEAD);
    for (uint64_t index = first; index < end && blocks->in_flight < blocks->flight_limit &&
                                 file->failure.code == ERROR_NONE;
         index++) {
        if (is_missing(file, index)) {
            Fetch *fetch = begin_fetch(file, index, end);
            fetch->job.run = run_job;
            workers_submit(blocks->workers, &fetch->job, is_urgent);
        }
    }
}

/* With the lock held: a fetch of the block for the caller to run, or NULL after waiting a while for
 * another thread's. */
static Fetch *claim(CachedFile *file, uint64_t index, uint64_t end) {
    Blocks *blocks = file->blocks;
    Fetch *fetch = find_fetch(file, index);
    if (fetch && workers_withdraw(blocks->workers, &fetch->job)) {
        end = MAXIMUM(end, fetch->first + fetch->count);
        end_fetch(fetch);
        fetch = NULL;
    }
    if (cache_has(blocks->memory, name_of(file, index).text)) {
        return NULL;
    }
    if (fetch) {
        condition_wait(&blocks->fetched, &blocks->lock, CANCEL_POLL_MICROS);
        return NULL;
    }
    fetch = begin_fetch(file, index, end);
    queue_fetches(file, index + fetch->count, end, true);
    return fetch;
}

/* The reader goes on to the blocks before `end`. */
static const char *obtain(CachedFile *file, Arena *user, uint64_t index, uint64_t end,
                          Error *error) {
    const char *block = find_block(file, user, index);
    while (!block && cancel_check(file->file->cancel, error)) {
        pthread_mutex_lock(&file->blocks->lock);
        bool has_failed = file->failure.code != ERROR_NONE;
        Fetch *fetch = has_failed ? NULL : claim(file, index, end);
        pthread_mutex_unlock(&file->blocks->lock);
        if (has_failed) {
            *error = file->failure;
            break;
        }
        block = fetch ? run_fetch(fetch, user, index) : find_block(file, user, index);
    }
    return block;
}

/* Fetches as far ahead as the reader has come, each time that it enters a block. */
static void follow_reader(CachedFile *file, uint64_t offset, size_t size) {
    pthread_mutex_lock(&file->blocks->lock);
    Reader *reader = file->readers;
    while (reader < file->readers + TRACKED_READERS && (reader->end != offset || offset == 0)) {
        reader++;
    }
    if (reader == file->readers + TRACKED_READERS) {
        file->readers[file->next_reader++ % TRACKED_READERS] = (Reader){offset, offset + size};
    } else {
        reader->end += size;
        uint64_t last = (reader->end - 1) / BLOCK_SIZE;
        uint64_t ahead = 2 * (offset - reader->start) / BLOCK_SIZE;
        /* Ending on a multiple keeps the requests whole, rather than one for each new block. */
        uint64_t end = last + 1 + MINIMUM(ahead, (uint64_t)MOST_BLOCKS_AHEAD / 2);
        if (last != (offset - 1) / BLOCK_SIZE) {
            queue_fetches(file, last, ahead < BLOCKS_PER_FETCH ? end : end - end % BLOCKS_PER_FETCH,
                          false);
        }
    }
    pthread_mutex_unlock(&file->blocks->lock);
}

bool blocks_read(CachedFile *file, uint64_t offset, void *bytes, size_t size, Error *error) {
    follow_reader(file, offset, size);
    uint64_t end = (offset + size - 1) / BLOCK_SIZE + 1;
    Arena *arena = arena_create();
    size_t done = 0;
    while (done < size) {
        uint64_t index = (offset + done) / BLOCK_SIZE;
        size_t skipped = (offset + done) % BLOCK_SIZE;
        const char *block = obtain(file, arena, index, end, error);
        if (!block) {
            break;
        }
        size_t length = MINIMUM(size - done, BLOCK_SIZE - skipped);
        memcpy((char *)bytes + done, block + skipped, length);
        count_block(file, index, FIGURE_CACHE_HITS);
        done += length;
        arena_reset(arena);
    }
    arena_destroy(arena);
    return done == size;
}

void blocks_fetch(CachedFile *file, uint64_t offset) {
    uint64_t index = offset / BLOCK_SIZE;
    pthread_mutex_lock(&file->blocks->lock);
    Fetch *fetch = is_missing(file, index) ? begin_fetch(file, index, index + 1) : NULL;
    pthread_mutex_unlock(&file->blocks->lock);
    if (fetch) {
        run_job(&fetch->job);
    }
}

void blocks_prefetch(CachedFile *file, uint64_t offset, uint64_t size) {
    pthread_mutex_lock(&file->blocks->lock);
    queue_fetches(file, offset / BLOCK_SIZE, (offset + size - 1) / BLOCK_SIZE + 1, false);
    pthread_mutex_unlock(&file->blocks->lock);
}

static void close_file(void *object) {
    CachedFile *file = object;
    Blocks *blocks = file->blocks;
    pthread_mutex_lock(&blocks->lock);
    for (Fetch *fetch = LIST_FIRST(&blocks->fetches), *next = NULL; fetch; fetch = next) {
        next = LIST_NEXT(fetch, link);
        if (fetch->file == file && workers_withdraw(blocks->workers, &fetch->job)) {
            end_fetch(fetch);
        }
    }
    while (file->fetch_count > 0) {
        pthread_cond_wait(&blocks->fetched, &blocks->lock);
    }
    pthread_mutex_unlock(&blocks->lock);
}

CachedFile *blocks_open(Blocks *blocks, Arena *arena, StorageFile *file, Error *error) {
    if (file->size > LARGEST_FILE) {
        storage_fail_damaged(file, error, "it is larger than 16 TiB");
        return NULL;
    }
    Slice digest = digest_hash(arena, DIGEST_SHA256, slice_of(file->identity));
    uint64_t block_count = (file->size + BLOCK_SIZE - 1) / BLOCK_SIZE;
    CachedFile *cached = arena_new(arena, CachedFile);
    *cached = (CachedFile){
        .blocks = blocks,
        .file = file,
        .digest = digest_hex(arena, (Slice){digest.data, DIGEST_BYTES}),
        .block_count = block_count,
        .counted = arena_array(arena, atomic_bool, block_count),
    };
    arena_defer(arena, close_file, cached);
    return cached;
}
