/* The bytes of a text file, decompressed piece by piece. */
#pragma once

#include "base/compression.h"
#include "storage/storage.h"

/* By the file's extension, as Hadoop chooses. Snappy and LZ4 mean Hadoop's framing of them. */
MUST_USE bool text_codec_of(const char *path, Codec *codec, Error *error);

typedef struct TextSource TextSource;

/* Reads the file from `start` up to `end`. */
TextSource *text_source_open(Arena *arena, StorageFile *file, Codec codec, uint64_t start,
                             uint64_t end);
/* Appends the next piece; nothing only at the end. */
MUST_USE bool text_source_read(TextSource *source, Buffer *output, Error *error);
