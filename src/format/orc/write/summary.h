/* The statistics of a column in a group of rows, a stripe or a file. */
#pragma once

#include "format/orc/write/schema.h"

/* `{0}` is of no rows. Only the bounds of the column's kind are used, once it has a value. */
typedef struct OrcSummary {
    uint64_t value_count; /* without NULLs */
    bool has_null;
    Int128 least; /* times are in microseconds */
    Int128 greatest;
    Int128 sum; /* of integers, of booleans, or of strings' lengths */
    double least_real;
    double greatest_real;
    double real_sum;
    Slice least_text;
    Slice greatest_text;
} OrcSummary;

/* Copies the text that it keeps. */
void orc_summary_merge(Arena *arena, OrcSummary *into, const OrcSummary *from);
/* Appends a ColumnStatistics message as that field. */
void orc_summary_append(const OrcSummary *summary, const OrcNode *node, Buffer *message,
                        uint32_t field);
