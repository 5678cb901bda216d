/* A data file's deletes, as a scan takes them. */
#pragma once

#include "format/reader.h"
#include "table/iceberg/plan.h"

/* Shares each delete file among the data files that it applies to. Any thread may use it. The
 * arena owns it; the arguments must last as long. */
typedef struct IcebergDeletes IcebergDeletes;
IcebergDeletes *iceberg_deletes_create(Arena *arena, const IcebergFiles *files,
                                       const FormatContext *context);

bool iceberg_task_has_deletes(const IcebergTask *task);
MUST_USE bool iceberg_deletes_load(IcebergDeletes *shared, Arena *arena, const IcebergTask *task,
                                   Deletes *deletes, Error *error);
