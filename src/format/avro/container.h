/* Avro's object container file: a header, then blocks of rows, each followed by a marker. */
#pragma once

#include "base/compression.h"
#include "base/properties.h"
#include "format/avro/datum.h"
#include "storage/storage.h"

/* Any thread may use an open one. Every failure names the file. */
typedef struct AvroContainer {
    StorageFile *file;
    Properties metadata;
    const AvroSchema *schema;
    Codec codec;
    Slice marker;
    uint64_t data_start;
} AvroContainer;

MUST_USE bool avro_container_open(Arena *arena, StorageFile *file, AvroContainer *container,
                                  Error *error);

typedef struct AvroBlocks AvroBlocks;

/* Reads the blocks that begin from `start` up to `end`, which may be any offsets. */
AvroBlocks *avro_blocks_open(Arena *arena, const AvroContainer *container, uint64_t start,
                             uint64_t end, Error *error);
/* The next block that has rows, good until the next call; `row_count` gets 0 at the end. */
MUST_USE bool avro_blocks_next(AvroBlocks *blocks, AvroInput *rows, uint64_t *row_count,
                               Error *error);
