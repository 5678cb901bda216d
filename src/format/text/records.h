/* Cuts a stream of text into records by MySQL's FIELDS and LINES clauses. It also takes what
 * spreadsheets add: a byte order mark, a "sep=" line, any line ending, and blank lines. */
#pragma once

#include "algebra/node.h"
#include "base/error.h"

typedef struct RecordReader RecordReader;
/* Gives the next piece, which is empty only at the end. */
typedef bool (*RecordSource)(void *context, Slice *piece, Error *error);

RecordReader *record_reader_open(Arena *arena, const TextLayout *layout, RecordSource read,
                                 void *context, Error *error);

typedef struct Record {
    Values fields; /* NULL, text, or bytes that are not UTF-8; none at the end of the stream */
    uint64_t line; /* where it starts, from 1 */
    bool is_blank; /* an empty line, which has one empty field */
} Record;

/* The record lies in `arena`. An error names the line. */
MUST_USE bool record_reader_next(RecordReader *reader, Arena *arena, Record *record, Error *error);

/* The iconv name of one of MySQL's character sets: NULL for UTF-8 and binary. */
MUST_USE bool record_encoding(const char *character_set, const char **encoding, Error *error);
