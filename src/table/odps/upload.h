/* One statement's write to a MaxCompute table. Rows go up in blocks, a session for each partition,
 * and count only once every block of every session has arrived. One thread uses it. */
#pragma once

#include "table/odps/table.h"

typedef struct OdpsUpload OdpsUpload;

/* Where one of the table's columns comes from. */
typedef struct OdpsInput {
    bool is_given;  /* by the batches; else it is `constant` */
    size_t place;   /* among their columns */
    Value constant; /* NULL, but for a partition column */
} OdpsInput;

/* `inputs` has an entry for each column. Reads MaxCompute's definition, and changes nothing. */
OdpsUpload *odps_upload_begin(Arena *arena, const OdpsTable *table, const OdpsInput *inputs,
                              bool overwrites, Error *error);
/* A DbConsumer. */
MUST_USE bool odps_upload_add(void *upload, duckdb_data_chunk batch, Error *error);
/* A failure says which partitions, if any, were committed. */
MUST_USE bool odps_upload_commit(OdpsUpload *upload, uint64_t *row_count, Error *error);
