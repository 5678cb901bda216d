/* A file as lines, as Hadoop's TextInputFormat reads it: each ends in LF, CR or CRLF, and the last
 * may end in nothing. Takes off the byte order mark, header and footer, and decodes to UTF-8. */
#pragma once

#include "base/compression.h"
#include "format/format.h"

/* The first member of the file of a format that is made of lines. */
typedef struct LineFile {
    FormatFile base;
    StorageFile *storage;
    const Cancel *cancel;
    Codec codec;
    const char *encoding; /* NULL for UTF-8 */
    size_t header_count;
    size_t footer_count;
    uint64_t header_end; /* in a file of several units */
} LineFile;

/* The columns are the layout's. A large plain file without a footer has several units. */
MUST_USE bool line_file_open(Arena *arena, const FormatContext *context, const FileLayout *layout,
                             StorageFile *storage, LineFile *file, Error *error);

/* Good until the next batch. MARKS_WINDOW bytes after each line are readable. */
typedef struct LineBatch {
    const Slice *lines;
    size_t count; /* at most BATCH_CAPACITY; 0 at the end */
    Slice text;   /* from the first line to the last */
} LineBatch;

typedef struct LineReader LineReader;

LineReader *line_reader_start(Arena *arena, const LineFile *file, size_t unit, Error *error);
MUST_USE bool line_reader_next(LineReader *reader, LineBatch *batch, Error *error);
