/* What writing data files and writing delete files share. Private to engine/iceberg/. */
#pragma once

#include "engine/iceberg/iceberg.h"
#include "engine/write_files.h"

/* The DuckDB function (value, transform, Iceberg type) that gives a partition value in its binary
 * form, as a BLOB. */
#define PARTITION_FUNCTION "tarn_partition"

/* By the table's properties; the columns are left to the caller. */
FileShape iceberg_choose_shape(Session *session, const IcebergTarget *target,
                               IcebergFormat *format);
/* For a FileNamer. */
const char *iceberg_new_data_path(IcebergTarget *target, Arena *arena, const char *data_folder,
                                  const IcebergSpec *spec, const Value *partition,
                                  const char *suffix);
/* engine_write_files, with the files noted in the target. */
MUST_USE bool iceberg_run_request(Session *session, IcebergTarget *target, FilesRequest *request,
                                  WrittenFiles *files, Error *error);

/* metrics.c: sets the entry's sizes, counts and bounds. With no `schema`, all bounds are whole. */
MUST_USE bool iceberg_describe_file(const IcebergTarget *target, const IcebergSchema *schema,
                                    const WrittenFile *file, IcebergEntry *entry, Error *error);
