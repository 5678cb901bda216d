/* The block cache. A remote file is read in aligned blocks, which are kept by the file's identity,
 * in memory and on disk. Any thread may call. Private to storage/. */
#pragma once

#include "storage/backend.h"
#include "storage/workers.h"

typedef struct Blocks Blocks;

Blocks *blocks_create(Arena *arena, const StorageOptions *options, Workers *workers);
/* For a file that has just been opened in the arena. */
CachedFile *blocks_open(Blocks *blocks, Arena *arena, StorageFile *file, Error *error);
/* The range lies within the file, and is not empty. */
MUST_USE bool blocks_read(CachedFile *file, uint64_t offset, void *bytes, size_t size,
                          Error *error);
/* Fetches the block at that offset, unless it is cached or on its way. A failure is dropped. */
void blocks_fetch(CachedFile *file, uint64_t offset);
void blocks_prefetch(CachedFile *file, uint64_t offset, uint64_t size);
