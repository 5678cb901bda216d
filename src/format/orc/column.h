/* Decodes one column of one stripe, with all that is nested in it, into DuckDB's vectors. */
#pragma once

#include "db/dictionary.h"
#include "format/orc/runs.h"
#include "format/orc/stripe.h"

typedef struct OrcColumn OrcColumn;
struct OrcColumn {
    const OrcStripe *stripe;
    uint32_t id;
    OrcKind kind;
    Type type;
    bool is_top_level;
    Bounds promised;
    /* Those that its kind uses, in the order of their positions in a row index. */
    OrcBits *present;
    OrcBits *booleans;
    OrcBytes *bytes;
    OrcStream *raw;
    OrcIntegers *integers;
    OrcIntegers *nanoseconds;
    /* Of dictionary strings. The entries are decoded by the first read. */
    OrcStream *entry_bytes;
    OrcIntegers *entry_lengths;
    DbDictionary *dictionary;
    VECTOR(OrcColumn *) children;
};

/* Where one read puts its values. */
typedef struct OrcRows {
    duckdb_vector vector;
    size_t first;
    size_t count;         /* at most BATCH_CAPACITY */
    const uint64_t *mask; /* the rows that are not NULL; or NULL, if that is all of them */
    size_t value_count;   /* how many those are */
} OrcRows;

/* The whole row, as a struct of only the requested columns. Nothing is read yet; the streams that
 * will be are appended to `streams`. */
OrcColumn *orc_row_create(const OrcStripe *stripe, const FormatRequest *request,
                          OrcStreams *streams, Error *error);
/* Fills a vector for each requested column. */
MUST_USE bool orc_row_read(OrcColumn *row, const duckdb_vector *vectors, size_t count,
                           Error *error);

/* Appends the columns, here and below, whose row indexes a seek needs. */
void orc_column_list(const OrcColumn *column, OrcColumnIds *ids);
/* Whether those indexes, once loaded, give a place in each stream for each group. */
bool orc_column_can_seek(const OrcColumn *column, size_t group_count);
MUST_USE bool orc_column_seek(OrcColumn *column, size_t group, Error *error);

/* Reports the column's values as damaged, and returns false. */
bool orc_column_fail(const OrcColumn *column, const char *cause, Error *error);

/* The readers of values. Only the first handles a row's being NULL, and none sets validity. */
MUST_USE bool orc_read_strings(OrcColumn *column, const OrcRows *rows, Error *error);
/* The bytes of each value in a vector of any other simple type. */
size_t orc_value_size(const OrcColumn *column);
MUST_USE bool orc_read_values(OrcColumn *column, size_t count, void *output, Error *error);
