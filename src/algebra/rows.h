/* Where a statement's rows go, as they are produced. */
#pragma once

#include "algebra/value.h"
#include "base/error.h"

typedef struct ResultColumn {
    const char *name;
    Type type;
    bool required; /* never NULL */
    /* Where the column comes straight from a table; else NULL. */
    const char *database;
    const char *table_alias;
    const char *table;
    const char *column;
    const char *key; /* of a local table's column: "PRI", "UNI", "MUL" or "" */
    bool auto_increment;
} ResultColumn;
typedef VECTOR(ResultColumn) ResultColumns;

/* A producer calls `begin` once, then `row` for each row, and stops when either fails. It may
 * still fail after some rows: the client then gets the error in place of the result's end. */
typedef struct RowSink RowSink;
struct RowSink {
    /* The columns stay valid until the statement ends. */
    bool (*begin)(RowSink *sink, const ResultColumns *columns, Error *error);
    /* One value a column, of its type's kind (nested ones as JSON text), valid during the call. */
    bool (*row)(RowSink *sink, const Value *values, Error *error);
};

/* A sink that keeps everything, for results known to be small. */
typedef struct RowCollector {
    RowSink sink;
    Arena *arena;
    ResultColumns columns;
    VECTOR(Value *) rows;
} RowCollector;

RowCollector *row_collector_create(Arena *arena);

/* Begins a result whose columns are all text, as most of SHOW's are. */
MUST_USE bool rows_begin_text(RowSink *sink, Arena *arena, const char *const *names, size_t count,
                              Error *error);

/* What a statement without rows reports. */
typedef struct Outcome {
    uint64_t affected_rows; /* for UPDATE, those that changed */
    uint64_t matched_rows;  /* UPDATE only */
    uint64_t last_insert_id;
    const char *info; /* or NULL */
} Outcome;
