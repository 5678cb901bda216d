/* A scan's parts, shared by the files of this folder and by engine/scan.c. */
#pragma once

#include "db/files.h"
#include "engine/scan.h"

#include <pthread.h>

/* A file that planning listed. If planning opened it too, the run reads that same version. */
typedef struct PlannedFile {
    const Split *split;
    const FileReader *reader; /* or NULL */
    uint64_t bare_rows;
} PlannedFile;

typedef struct ScanFigures {
    size_t skipped_partitions;
    size_t skipped_files;
    uint64_t kept_bytes;
    uint64_t skipped_bytes;
    const char *of_table; /* or NULL */
} ScanFigures;

/* What its runs have done. */
typedef struct ScanWork {
    _Atomic uint64_t files;
    _Atomic uint64_t rows;
    _Atomic uint64_t units_from_cache;
    _Atomic uint64_t bytes_received; /* beside those from storage/ */
    _Atomic int64_t micros;          /* summed over the threads */
} ScanWork;

/* Once planned, only the warnings and the work change. */
struct Scan {
    DbScan base;
    Session *session;
    const Table *table;
    FormatContext reading; /* the table's, with figures of its own */
    bool prunes;
    ColumnCacheUse cache;
    uint64_t partition_limit; /* 0 for none */
    Fields fields;            /* the table's columns, then its hidden ones */
    TableRequest request;
    VECTOR(size_t) columns; /* the table's index of each of base.columns */

    Partitions partitions; /* those that the filters kept */
    size_t listed_count;   /* the first so many are in `files`; a run lists the rest */
    VECTOR(PlannedFile) files;
    ScanFigures figures;
    const char *sql;
    int64_t planning_micros;
    ScanWork work;

    pthread_mutex_t lock; /* guards the next two */
    Arena *warning_arena;
    TextList warnings;
};

/* conditions.c. `exact` tells whether the predicate holds for no other rows than the filter. */
const Predicate *scan_predicate_of(Arena *arena, const Expression *filter, bool *exact);
/* What a filter that DuckDB pushed down implies of the table's `column`. */
const Predicate *scan_predicate_of_pushed(Arena *arena, const DbFilter *filter, size_t column,
                                          Type type);

/* partitions.c. Sets `request.predicate` and `partitions`. */
MUST_USE bool scan_choose_partitions(Scan *scan, Arena *arena, const ScanOptions *options,
                                     Error *error);
/* Whether the table's column is a partition column, and which. */
bool scan_partition_place(const Table *table, size_t column, size_t *place);
bool scan_partition_may_match(const Table *table, const Partition *partition,
                              const Predicate *predicate);
/* Refuses a scan that reads this many partitions if max_scan_partitions says so. */
MUST_USE bool scan_check_partition_count(const Scan *scan, size_t count, Error *error);
/* Appends to the list, and keeps the table's warnings. Any thread may call it. */
MUST_USE bool scan_list_splits(Scan *scan, Arena *arena, const Partition *partitions, size_t count,
                               SplitList *list, Error *error);

/* files.c. NULL if the column comes from the file. */
const Fill *scan_find_fill(const Split *split, size_t column);
/* Judged by its partition values, and by its footer if there is a reader, else by the table. */
bool scan_file_may_match(const Table *table, const PlannedFile *file, const Predicate *predicate);
Bounds scan_file_bounds(const Table *table, const PlannedFile *file, size_t column);
/* Opens it for the columns that are needed and have no fill. */
const FileReader *scan_open_split(const Scan *scan, Arena *arena, const Split *split, Error *error);
/* Makes it ready to be read: open, and with its deletes. If only `counted`, and the table can tell
 * how many rows are left, it has no reader but gets that number. */
MUST_USE bool scan_prepare_file(const Scan *scan, Arena *arena, bool counted, PlannedFile *file,
                                Error *error);
/* At most, or -1. */
int64_t scan_file_row_count(const PlannedFile *file);

/* estimate.c. Sets the columns, the row estimate and the thread limit of `base`. */
MUST_USE bool scan_estimate(Scan *scan, Arena *arena, const ScanOptions *options, Error *error);

/* run.c */
extern const DbScanMethods scan_methods;
