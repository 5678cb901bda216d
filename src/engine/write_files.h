/* Runs a query and writes its rows as files, for Hive and Iceberg alike. Rows are sorted by their
 * partition key, on disk if need be, so one file is open at a time however many keys there are.
 * Committing the files is the caller's business. */
#pragma once

#include "catalog/session.h"
#include "format/writer.h"

/* A DuckDB expression over the query's columns, in the form of a scalar type. */
typedef struct WriteKey {
    const char *sql;
    Type type;
} WriteKey;
typedef VECTOR(WriteKey) WriteKeys;

/* The path of a new file, without the format's extension; its folder is made if it is missing.
 * `key` has a value for each of the request's keys, and `number` counts the files from 0. Called on
 * DuckDB's threads, one at a time. */
typedef const char *(*FileNamer)(void *context, Arena *arena, const Value *key, size_t number,
                                 Error *error);

typedef struct FilesRequest {
    /* A DuckDB SELECT, as from engine_sql. Its columns o0, o1, ... are the shape's, each in its
     * type's form; more may follow, for the keys to use. */
    const char *sql;
    FileShape shape;
    WriteKeys keys; /* rows with different keys go to different files */
    /* DuckDB sort keys for the rows of one file, such as "o0, o1 DESC". If NULL, the query's order
     * holds when there are no keys. */
    const char *order;
    uint64_t target_size; /* a file ends once it has this many bytes; 0 for never */
    bool with_metrics;
    StorageAccess *access;
    FileNamer name_file;
    void *context;
} FilesRequest;

/* Of a scalar field that is in no array or map. */
typedef struct ColumnMetrics {
    const Field *field;   /* in the request's shape */
    uint64_t size;        /* bytes in the file; 0 if the format does not tell */
    uint64_t value_count; /* with NULLs and NaNs */
    uint64_t null_count;  /* a NULL struct counts for its fields */
    uint64_t nan_count;
    /* Exact and whole, of the field's ValueKind; -0.0 is below 0.0. NULL if all values are NULL or
     * NaN, and for a VARIANT. */
    Value least;
    Value greatest;
} ColumnMetrics;

typedef struct WrittenFile {
    const char *path;
    uint64_t size;
    uint64_t row_count; /* never 0 */
    const Value *key;
    VECTOR(uint64_t) piece_offsets; /* where its row groups or stripes start */
    VECTOR(ColumnMetrics) metrics;  /* if asked for */
} WrittenFile;
typedef VECTOR(WrittenFile) WrittenFiles;

/* Runs on the session's connection, and appends the finished files. A failure deletes them. */
MUST_USE bool engine_write_files(Session *session, Arena *arena, const FilesRequest *request,
                                 WrittenFiles *files, Error *error);
/* Deletes files that will not be committed, even after KILL, and logs any that remain. */
void engine_discard_files(Session *session, Arena *arena, const WrittenFiles *files);
