/* What a file format implements for writing. Rows come in blocks. Several threads encode blocks at
 * once, each as a piece (a row group, a stripe, a run of lines) that fits any file of the same
 * shape; one thread at a time appends the pieces to a file. */
#pragma once

#include "db/bridge/block.h"
#include "format/format.h"

typedef struct WriterFormat WriterFormat;

/* What the files of one write have in common. */
typedef struct FileShape {
    const WriterFormat *format;
    /* NULL is refused in a `required` field. With `iceberg`, a DATETIME or TIMESTAMP whose scale is
     * NANOSECOND_SCALE is stored in nanoseconds. */
    Fields columns;
    /* Iceberg's forms: every field's id, zoneless timestamps, TIME, UUID and VARIANT. */
    bool iceberg;
    const char *compression; /* "zstd", "snappy", "gzip", "none", ...; NULL for the format's own */
    Properties options;      /* the SerDe's and the table's, such as field.delim */
    /* Where a file keeps wall-clock times as instants, or instants as wall-clock times, it does so
     * in this zone. NULL with `iceberg`. */
    const TimeZone *zone;
    bool spark_types; /* DATETIME is Spark's TIMESTAMP_NTZ, not Hive's timestamp */
    /* For text files: appends a number, boolean or time as Hive prints it. */
    void (*append_text)(Buffer *text, Value value);
} FileShape;

enum {
    NANOSECOND_SCALE = 9
};

/* Whatever a method returns lives in the arena that it was given, which also does its clean-up. */
struct WriterFormat {
    const char *name;
    size_t block_rows;
    /* Optional: the DuckDB SQL of a scalar as `encode` takes it, or NULL if that is `sql` itself.
     */
    const char *(*stored_sql)(Arena *arena, const FileShape *shape, const char *sql, Type type);
    /* Returns the state that all files share, and sets their `extension`, such as ".orc". Refuses
     * by name a type or an option that it cannot write. The shape outlives the arena. */
    void *(*begin)(Arena *arena, DbConnection *connection, const FileShape *shape,
                   const char **extension, Error *error);
    /* Returns a piece. The block has the shape's columns and some rows, and is used up. */
    void *(*encode)(Arena *arena, const void *shared, DbBlock *block, Error *error);
    /* Returns the state of one file, whose bytes go to `output`. */
    void *(*open)(Arena *arena, const void *shared, StorageWriter *output, Error *error);
    bool (*append)(void *file, void *piece, Error *error);
    /* Writes what ends the file; the caller then finishes `output`. */
    bool (*close)(void *file, Error *error);
    /* The bytes written so far. */
    uint64_t (*size)(const void *file);
    /* Optional, after `close`: those of the scalar that these fields lead to through structs. */
    uint64_t (*column_size)(const void *file, const TextList *path);
};

/* For `stored_sql`: the value itself, unless it is outside Iceberg's type. NULL if none can be. */
const char *writer_checked_sql(Arena *arena, const char *sql, Type type);

extern const WriterFormat parquet_writer;
