/* The deleted positions of data files, from deletion vectors and position delete files. */
#pragma once

#include "format/format.h"
#include "format/puffin.h"
#include "table/iceberg/plan.h"

/* Reads each position delete file once, however many data files it covers. Any thread may use it.
 * The arena owns it; the arguments must last as long. */
typedef struct IcebergPositions IcebergPositions;
IcebergPositions *iceberg_positions_create(Arena *arena, const IcebergFiles *files,
                                           const FormatContext *context);

/* Adds the task's deleted positions to the bitmap. */
MUST_USE bool iceberg_positions_add(IcebergPositions *positions, const IcebergTask *task,
                                    roaring_bitmap_t *deleted, Error *error);
/* The data files that a position delete file names, each as iceberg_path_key gives it. They last
 * as long as `positions`. */
MUST_USE bool iceberg_positions_paths(IcebergPositions *positions, const IcebergFile *delete_file,
                                      TextList *paths, Error *error);
