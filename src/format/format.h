/* What a file format implements. A format reads a file as the file is: its own columns, in its own
 * types. Matching those to a table's columns, and converting them, is done once, in reader.h. */
#pragma once

#include "base/properties.h"
#include "db/batch.h"
#include "db/bridge/vector.h"
#include "db/database.h"
#include "format/predicate.h"
#include "storage/storage.h"

typedef struct Format Format;

/* How files are written; many files share one. */
typedef struct FileLayout {
    const Format *format;
    Properties options; /* the SerDe's and the table's, such as field.delim */
    /* The columns that the partition declares: the schema of a file that has none of its own. */
    Fields columns;
    const TimeZone *zone; /* of a writer that named none; NULL means UTC */
    /* Types mean what Iceberg says: it has times of day, UUIDs, variants and one calendar. */
    bool is_iceberg;
} FileLayout;

/* A statement's means of reading. Any thread may use them. */
typedef struct FormatContext {
    StorageAccess *access;
    DbConnection *connection; /* only for its Parquet decoder: run no SQL on it */
} FormatContext;

/* An open file: the first member of a format's own struct. Several threads read its units at
 * once, so it does not change after `open`. */
typedef struct FormatFile {
    /* One that the format cannot decode is TYPE_UNSUPPORTED, and is then never asked for. */
    Fields columns;
    size_t unit_count; /* stripes, row groups or byte ranges */
    int64_t row_count; /* exact, or -1 if only reading tells */
    /* Where its instants are read as wall-clock times; NULL for the layout's zone. */
    const TimeZone *zone;
    bool depends_on_other_files; /* its values could change while it and its layout do not */
} FormatFile;

/* See column_cache.h. */
typedef enum ColumnCacheUse {
    COLUMN_CACHE_OFF,
    COLUMN_CACHE_READ,
    COLUMN_CACHE_FILL,
} ColumnCacheUse;

typedef struct FormatRequest {
    const size_t *columns; /* distinct indexes into the file's columns; there may be none */
    size_t column_count;
    /* To skip by, or ignore. Its leaves index the file's columns, and only requested ones. */
    const Predicate *predicate;
    /* For each requested column, a filter or NULL. `start` may take one over, by setting it to
     * NULL; the caller applies the rest. */
    const DbFilter **filters;
    /* Or NULL. Iceberg's formats put here, for each row of a batch, its number in the file. */
    int64_t *positions;
    /* Or NULL. A format whose bytes do not come from storage/ adds them here. */
    _Atomic uint64_t *bytes_received;
    /* Formats ignore these two. The count may be NULL while the cache is off. */
    ColumnCacheUse cache;
    _Atomic uint64_t *units_from_cache;
} FormatRequest;

/* For rows that follow one another. Takes NULL. */
static inline void format_number_rows(int64_t *positions, uint64_t first, size_t count) {
    for (size_t row = 0; positions && row < count; row++) {
        positions[row] = (int64_t)(first + row);
    }
}

/* Failures caused by the file are ERROR_UNREADABLE_FILE: see storage_fail_damaged. Whatever a
 * method returns lives in the arena that it was given, which also does its clean-up. */
struct Format {
    const char *name;
    /* Whether `open` is cheap and gives a row count, so that planning may use it. */
    bool has_footer;
    /* The file is never empty. The arguments outlive the arena. */
    FormatFile *(*open)(Arena *arena, const FormatContext *context, const FileLayout *layout,
                        StorageFile *file, Error *error);
    /* Optional: what the footer says of a column in the whole file. Queries are planned on it, so
     * it must be certain. */
    Bounds (*bounds)(const FormatFile *file, size_t column);
    /* Optional: false if the unit's statistics show that no row matches. */
    bool (*may_match)(Arena *arena, const FormatFile *file, size_t unit,
                      const Predicate *predicate);
    /* Returns the state of reading one unit, on one thread at a time. */
    void *(*start)(Arena *arena, const FormatFile *file, size_t unit, const FormatRequest *request,
                   Error *error);
    /* Fills one vector for each requested column, in the DuckDB form of its type in the file.
     * They come flat, empty and without NULLs; they may be left as dictionaries or constants, and
     * may point into memory that the next call changes. Text must be valid UTF-8.
     * `count` gets at most BATCH_CAPACITY, and 0 only at the end of the unit. */
    bool (*next)(void *state, const duckdb_vector *vectors, size_t *count, Error *error);
};

extern const Format parquet_format;
