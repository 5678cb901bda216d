/* A lake table, as one statement sees it: handle -> partitions -> splits.
 * A handle pins its definition and snapshot, and lives in the statement's arena. Its methods may
 * be called from DuckDB's threads, several at once: they change nothing in the handle without a
 * lock, and allocate only in the arena that they are given. */
#pragma once

#include "metastore/metastore.h"
#include "table/deletes.h"

typedef struct Table Table;

typedef struct TableContext {
    Metastore *store;
    FormatContext files; /* its access also carries the statement's Cancel */
} TableContext;

typedef struct Partition {
    const Value *values; /* one for each partition column, of its kind and scale */
    const void *handle;  /* the table's own, such as the partition's name */
} Partition;
typedef VECTOR(Partition) Partitions;

typedef enum FillKind {
    FILL_CONSTANT, /* the column is `value`, whatever the file holds: a partition value */
    /* For row lineage, in BIGINT columns: where the file has NULL or no such column, `value`... */
    FILL_NULLS,
    FILL_NULLS_BY_POSITION, /* ...plus the row's position in the file */
} FillKind;

typedef struct Fill {
    size_t column; /* among the table's */
    FillKind kind;
    Value value;
} Fill;
typedef VECTOR(Fill) Fills;

/* One file's worth of rows. Splits may share any of their parts. */
typedef struct Split Split;
struct Split {
    DataFile file; /* with a NULL path, the rows are `rows` */
    Fills fills;
    /* With `counted`, exactly the rows that a scan gives, so COUNT(*) need not open the file. Never
     * from statistics that may be stale. Otherwise an estimate, or 0. */
    uint64_t row_count;
    bool counted;
    /* NULL, or one for each of the table's columns, of which only needed ones are looked at.
     * Joins skip files by them. */
    const Bounds *bounds;
    /* NULL if no row is deleted. Called once, when the file is opened; the arena lasts as long as
     * the file is being read. */
    bool (*load_deletes)(const Split *split, Arena *arena, Deletes *deletes, Error *error);
    void *handle;               /* for load_deletes */
    VECTOR(const Value *) rows; /* a value for each of the table's columns, none of them nested */
};
typedef VECTOR(Split) Splits;

/* What a scan wants. */
typedef struct TableRequest {
    const bool *needed;         /* for each of the table's columns */
    const Predicate *predicate; /* over the table's columns; NULL too when pruning is off */
} TableRequest;

typedef struct SplitList {
    Splits splits;
    /* For EXPLAIN: add what was left out without being returned, as far as that is known. */
    uint64_t skipped_files;
    uint64_t skipped_bytes;
    /* Only for a table that prunes partitions by itself, having no partition columns. */
    uint64_t kept_partitions;
    uint64_t skipped_partitions;
    TextList warnings; /* they reach the client as ERROR_UNREADABLE_FILE */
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

typedef enum AsOfKind {
    AS_OF_SNAPSHOT,  /* `number` */
    AS_OF_REFERENCE, /* `name`: a branch or tag */
    AS_OF_TIME,      /* `number`: an instant, in microseconds */
} AsOfKind;

typedef struct AsOf {
    AsOfKind kind;
    int64_t number;
    const char *name;
} AsOf;

typedef struct TableMethods {
    const char *kind; /* "Hive", "Iceberg" */
    /* Only for a table with partition columns. Cheap: values, with no fetch for each partition.
     * The predicate is a hint, and the caller checks each partition against it. */
    bool (*list_partitions)(const Table *table, Arena *arena, const TableRequest *request,
                            Partitions *partitions, Error *error);
    /* Appends the splits of a batch of partitions, each with FILL_CONSTANT for the partition
     * columns. A table without such columns is asked once, with none. */
    bool (*list_splits)(const Table *table, Arena *arena, const TableRequest *request,
                        const Partition *partitions, size_t count, SplitList *list, Error *error);
    /* The rest may be NULL. This one sets what it knows cheaply, of the whole table and its needed
     * columns; all comes as unknown. Asked for joins, EXPLAIN and SHOW ... STATS. */
    bool (*get_statistics)(const Table *table, Arena *arena, const bool *needed,
                           TableStatistics *statistics, Error *error);
    Table *(*as_of)(const Table *table, Arena *arena, const AsOf *as_of, Error *error);
    /* `name` is "snapshots" for t$snapshots. */
    Table *(*open_metadata_table)(const Table *table, Arena *arena, const char *name, Error *error);
} TableMethods;

/* The first member of each kind's own struct. */
struct Table {
    const TableMethods *methods;
    TableContext context;
    const MetaTable *definition;
    const char *name; /* "catalog.database.table", for messages */
    Fields columns;
    size_t hidden_count;              /* the last so many are not part of `*`: _row_id, say */
    VECTOR(size_t) partition_columns; /* in the order of a Partition's values */
};

/* Reads no data file, and refuses by name a table that Tarn cannot read. Copies the context; the
 * definition must live as long as the arena. */
Table *table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                  Error *error);
/* For each kind's own `open`: all but the columns. */
Table table_base(Arena *arena, const TableMethods *methods, const TableContext *context,
                 const MetaTable *definition);

/* These two give a new handle, or refuse a table that has no such thing. */
Table *table_as_of(const Table *table, Arena *arena, const AsOf *as_of, Error *error);
Table *table_open_metadata_table(const Table *table, Arena *arena, const char *name, Error *error);

/* What the table says of itself. `needed` may be NULL, for all columns. */
MUST_USE bool table_get_statistics(const Table *table, Arena *arena, const bool *needed,
                                   TableStatistics *statistics, Error *error);
