/* Reads a file of any format as a table's columns: finds each in the file, converts its type, and
 * gives NULL for what the file lacks. */
#pragma once

#include "format/field_ids.h"
#include "format/format.h"

#include <roaring/roaring.h>

typedef enum MatchBy {
    MATCH_BY_NAME,     /* without case, at every depth */
    MATCH_BY_POSITION, /* top-level columns by their place in the table; nested by name */
    /* As Hive reads ORC: by position if every name is _col<n>, else by name. */
    MATCH_BY_NAME_UNLESS_UNNAMED,
    MATCH_BY_ID, /* by Field.id, at every depth */
} MatchBy;

typedef struct DataFile {
    const char *path;
    uint64_t size; /* only for estimates */
    const FileLayout *layout;
    MatchBy match;
    const FieldIds *ids; /* for MATCH_BY_ID; NULL for no mapping and no defaults */
    /* Row lineage. While `first_row_id` is NULL, rows inherit neither. */
    Value first_row_id;
    Value sequence_number;
    /* For rows that are not in storage: what the layout's format reads. `path` only names them. */
    const FormatFile *opened;
} DataFile;

typedef struct KeySet KeySet;
typedef VECTOR(KeySet *) KeySets;

/* The rows of a file that no longer count. */
typedef struct Deletes {
    /* Or NULL. Only read, so files may share one. A file that has some and over 2^32 rows is
     * refused, so larger positions may be left out. */
    const roaring_bitmap_t *positions;
    KeySets keys; /* see key_set.h */
} Deletes;

typedef struct FileReader FileReader;
typedef struct UnitReader UnitReader;

/* Opens the file to read those of a table's `columns` that are `needed`. The arguments must outlive
 * the arena. A type that does not fit is ERROR_FILE_TYPE_MISMATCH. An empty file has no units. */
FileReader *reader_open(Arena *arena, const FormatContext *context, const DataFile *file,
                        const Fields *columns, const bool *needed, Error *error);
/* A reader of the same MATCH_BY_ID file, which tells deleted rows. Loads the key sets. `constants`
 * stand for key fields that the file lacks, before any default. */
FileReader *reader_with_deletes(Arena *arena, const FileReader *whole, const Deletes *deletes,
                                FieldDefaults constants, Error *error);
size_t reader_unit_count(const FileReader *reader);
/* Exact, or -1. */
int64_t reader_row_count(const FileReader *reader);
/* The values may be of a narrower kind than the column's. */
Bounds reader_bounds(const FileReader *reader, size_t column);

/* The request is a format's, but its columns and its predicate's are the table's. Threads may start
 * units of one reader at once, each with an arena of its own. */
UnitReader *reader_start(Arena *arena, const FileReader *reader, size_t unit,
                         const FormatRequest *request, Error *error);
/* As Format.next. */
MUST_USE bool reader_next(UnitReader *unit, const duckdb_vector *vectors, size_t *count,
                          Error *error);
/* The rows of the last batch that are not deleted, and how many; NULL if there are no deletes. */
const uint32_t *reader_selection(const UnitReader *unit, size_t *count);

/* The vectors, one for each column, need not be flat. */
typedef bool (*BatchVisitor)(void *context, const duckdb_vector *vectors, size_t count,
                             Error *error);
/* Reads every row, on this thread. The file must have all the columns, at least one. */
MUST_USE bool reader_read_all(const FormatContext *context, const DataFile *file,
                              const Fields *columns, BatchVisitor visit, void *visit_context,
                              Error *error);
