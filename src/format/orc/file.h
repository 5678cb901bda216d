/* An open ORC file: its checked tail, and its schema. Any thread may read one. */
#pragma once

#include "format/format.h"
#include "format/orc/orc.pb-c.h"
#include "format/orc/stream.h"

/* In the order of their numbers in a file. */
typedef enum OrcKind {
    ORC_BOOLEAN,
    ORC_BYTE,
    ORC_SHORT,
    ORC_INT,
    ORC_LONG,
    ORC_FLOAT,
    ORC_DOUBLE,
    ORC_STRING,
    ORC_BINARY,
    ORC_TIMESTAMP,
    ORC_LIST,
    ORC_MAP,
    ORC_STRUCT,
    ORC_UNION,
    ORC_DECIMAL,
    ORC_DATE,
    ORC_VARCHAR,
    ORC_CHAR,
    ORC_INSTANT,
} OrcKind;

enum {
    ORC_WRITER_JAVA = 0,
    ORC_WRITER_CPP = 1,
};

/* Columns are numbered depth first; 0 is the whole row. */
typedef struct OrcTail {
    const Orc__Postscript *postscript;
    const Orc__Footer *footer;
    OrcExtent stripe_statistics;
    uint64_t row_count;
    bool is_hybrid;    /* its calendar is Julian before October 1582 */
    const Type *types; /* by column number */
    Fields columns;    /* the top level */
    const uint32_t *column_ids;
} OrcTail;

typedef struct OrcFile {
    FormatFile base;
    OrcSource source;
    const OrcTail *tail;
    const TimeZone *default_zone; /* of a stripe that names none */
} OrcFile;

/* Format.open. */
FormatFile *orc_open(Arena *arena, const FormatContext *context, const FileLayout *layout,
                     StorageFile *storage_file, Error *error);

/* Checks the footer's tree of types, and sets the tail's `types`, `columns` and `column_ids`. */
MUST_USE bool orc_read_schema(Arena *arena, const StorageFile *file, OrcTail *tail, Error *error);
