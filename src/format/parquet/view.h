/* One row group's file as DuckDB's decoder is shown it. Pages that have checksums are verified as
 * they pass, and chunks that the decoder cannot read appear, recoded, after the file's end. */
#pragma once

#include "db/bridge/parquet.h"
#include "format/format.h"

/* For DbParquetRequest.file, and one thread at a time. */
void *parquet_view(Arena *arena, StorageFile *file, const DbParquetFooter *footer, size_t group,
                   const FormatRequest *request);

/* Appends the chunk's pages uncompressed, with PLAIN in the place of BYTE_STREAM_SPLIT. Fails
 * without naming the file. */
MUST_USE bool parquet_recode(const DbParquetChunk *chunk, Slice stored, Buffer *recoded,
                             Error *error);
