/* What reader.c, which opens a file, shares with unit_reader.c, which reads its rows. */
#pragma once

#include "format/convert.h"
#include "format/reader.h"

/* Where one of the table's columns comes from. */
typedef struct Match {
    const Field *field;
    const Conversion *conversion; /* NULL if the column is not needed */
    bool is_stored;               /* else the conversion gives a constant */
    size_t file_column;
    int32_t reserved_id; /* of a column that is computed where it is NULL, or 0 */
} Match;

/* Equality deletes that share a key. */
typedef struct KeyedDeletes {
    Fields key;
    Match *matches; /* one for each of its columns */
    KeySets sets;
} KeyedDeletes;

struct FileReader {
    const DataFile *data;
    const FormatContext *context;
    StorageFile *stored; /* NULL if the rows are not in storage */
    const FormatFile *file;
    const char *path;
    FieldFinder finder;
    Match *matches;
    const roaring_bitmap_t *deleted;
    VECTOR(KeyedDeletes) keyed;
};

/* `what` is "the" or "every value of the". Returns false. */
bool reader_fail_to_fit(const FileReader *reader, const Match *match, const char *what,
                        Error *error);
