/* A lake table, as one statement sees it: handle -> partitions -> splits.
 * A handle pins its definition, and lives in the statement's arena. Its methods may
 * be called from DuckDB's threads, several at once: they change nothing in the handle without a
 * lock, and allocate only in the arena that they are given. */
#pragma once

#include "format/reader.h"
#include "metastore/metastore.h"

typedef struct Table Table;

typedef struct TableContext {
    Metastore *store;
    FormatContext files;         /* its access also carries the statement's Cancel */
    struct HiveWatches *watches; /* table/hive/watch.h; may be NULL */
} TableContext;

typedef struct Partition {
    const Value *values; /* one for each partition column, of its kind and scale */
    const void *handle;  /* the table's own, such as the partition's name */
} Partition;
typedef VECTOR(Partition) Partitions;

/* A column that has one value in a whole file, whatever the file holds: a partition value. */
typedef struct Fill {
    size_t column; /* among the table's */
    Value value;
} Fill;
typedef VECTOR(Fill) Fills;

typedef enum RowCountKind {
    ROW_COUNT_UNKNOWN,
    ROW_COUNT_AT_MOST, /* the file's own, before deletes */
    ROW_COUNT_EXACT,   /* after deletes: a scan that needs only fills does not open the file */
} RowCountKind;

/* One file's worth of rows. Splits may share any of their parts. */
typedef struct Split {
    DataFile file;
    Fills fills;
    RowCountKind counted; /* planning opens no file that is counted */
    uint64_t row_count;
    bool has_deletes;   /* see load_deletes */
    const void *handle; /* the table's own */
} Split;
typedef VECTOR(Split) Splits;

/* What a scan wants. */
typedef struct TableRequest {
    const bool *needed;         /* for each of the table's columns, then each hidden one */
    const Predicate *predicate; /* over the table's columns; NULL too when pruning is off */
} TableRequest;

typedef struct SplitList {
    Splits splits;
    TextList warnings; /* they reach the client as ERROR_UNREADABLE_FILE */
    /* For EXPLAIN: what the table itself left out, and more to say, such as "manifests 1 kept, 3
     * skipped", or NULL. */
    uint64_t skipped_files;
    uint64_t skipped_bytes;
    const char *figures;
} SplitList;

/* Statistics steer plans, and never answer a query. -1 and NULL mean unknown. */
typedef struct ColumnStatistics {
    int64_t distinct_count;
    int64_t null_count;
    Value least;
    Value greatest;
} ColumnStatistics;

typedef struct TableStatistics {
    int64_t row_count;
    int64_t byte_count;
    int64_t file_count;
    ColumnStatistics *columns; /* one for each of the table's */
} TableStatistics;

typedef struct TableMethods {
    const char *kind; /* "Hive" */
    /* Only for a table with partition columns. Cheap: values, with no fetch for each partition.
     * The predicate is a hint, and the caller checks each partition against it. */
    bool (*list_partitions)(const Table *table, Arena *arena, const TableRequest *request,
                            Partitions *partitions, Error *error);
    /* Appends the splits of a batch of partitions, each with fills for the partition
     * columns. A table without such columns is asked once, with none. */
    bool (*list_splits)(const Table *table, Arena *arena, const TableRequest *request,
                        const Partition *partitions, size_t count, SplitList *list, Error *error);
    /* Sets what it knows cheaply, of the whole table and its needed
     * columns; all comes as unknown. Asked for joins, EXPLAIN and SHOW ... STATS. */
    bool (*get_statistics)(const Table *table, Arena *arena, const bool *needed,
                           TableStatistics *statistics, Error *error);

    bool statistics_are_fetched; /* they cost a call to the metastore, so plans remember them */

    /* The rest are optional. Asked when a split that `has_deletes` is about to be read; the arena
     * ends with that reading. */
    bool (*load_deletes)(const Table *table, Arena *arena, const Split *split, Deletes *deletes,
                         Error *error);
    /* Of a column that is not hidden. Queries are planned on them, so they must be certain. */
    Bounds (*split_bounds)(const Table *table, const Split *split, size_t column);
    /* False only if no row matches. Asked during the run, when a join's keys have narrowed the
     * predicate; split_bounds is tried too. */
    bool (*split_may_match)(const Table *table, Arena *arena, const Split *split,
                            const Predicate *predicate);
    /* Bounds and null counts that cost too much for planning: only SHOW COLUMN STATS asks. */
    bool (*measure_columns)(const Table *table, Arena *arena, TableStatistics *statistics,
                            Error *error);
} TableMethods;

/* The first member of each kind's own struct. */
struct Table {
    const TableMethods *methods;
    TableContext context;
    const MetaTable *definition;
    const char *name; /* "catalog.database.table", for messages */
    Fields columns;
    VECTOR(size_t) partition_columns; /* in the order of a Partition's values */
    /* Those that only their names select, such as _file. Their indexes follow the others'. Each
     * comes from a fill, or has a reserved id (format/field_ids.h). */
    Fields hidden_columns;
    const char *version; /* for EXPLAIN, such as "snapshot 123"; or NULL */
};

/* Reads no data file, and refuses by name a table that Tarn cannot read. Copies the context; the
 * definition must live as long as the arena. */
Table *table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                  Error *error);
/* For each kind's own `open`: all but the columns. */
Table table_base(Arena *arena, const TableMethods *methods, const TableContext *context,
                 const MetaTable *definition);

/* Its columns, then its hidden ones. */
Fields table_all_columns(const Table *table, Arena *arena);

TableStatistics table_unknown_statistics(const Table *table, Arena *arena);
/* What the table says of itself. `needed` may be NULL, for all columns. */
MUST_USE bool table_get_statistics(const Table *table, Arena *arena, const bool *needed,
                                   TableStatistics *statistics, Error *error);
