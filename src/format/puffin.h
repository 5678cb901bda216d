/* Puffin, Iceberg's file of blobs, and the deletion vectors in it. Every failure names the file. */
#pragma once

#include "base/buffer.h"
#include "storage/storage.h"

#include <jansson.h>
#include <roaring/roaring.h>

#define PUFFIN_MAGIC "PFA1"
#define PUFFIN_DELETION_VECTOR "deletion-vector-v1"

/* The footer's JSON, whose "blobs" is an array. The arena owns it. */
const json_t *puffin_read_footer(StorageFile *file, Arena *arena, Error *error);

/* Adds the positions of the vector at that place to the bitmap, after checking its length, magic
 * and CRC. It must hold `count`, with any past 32 bits, which are not added. That bounds the work.
 */
MUST_USE bool puffin_read_vector(StorageFile *file, int64_t offset, int64_t size, uint64_t count,
                                 roaring_bitmap_t *positions, Error *error);

/* A file is PUFFIN_MAGIC, blobs, and a footer. */
void puffin_append_vector(Buffer *file, const roaring_bitmap_t *positions);
void puffin_append_footer(Buffer *file, const json_t *footer);
