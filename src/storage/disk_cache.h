/* Blocks of remote files in a local folder, within a bound; the least recently used go first. They
 * outlast the server. Trouble with the disk is never a failure, only a miss. Any thread may call.
 * Private to storage/. */
#pragma once

#include "base/arena.h"

typedef struct DiskCache DiskCache;

/* Touches no file until it is first used. A limit of 0 keeps nothing. */
DiskCache *disk_cache_create(Arena *arena, const char *folder, uint64_t byte_limit);

/* A name is at most 79 letters, digits and dashes. */
bool disk_cache_has(DiskCache *cache, const char *name);
/* False unless the block is there, whole and of this size. */
MUST_USE bool disk_cache_read(DiskCache *cache, const char *name, void *bytes, size_t size);
void disk_cache_write(DiskCache *cache, const char *name, Slice bytes);
