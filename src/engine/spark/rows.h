/* HiveServer2's batches of columns, as rows of Tarn's values. */
#pragma once

#include "algebra/rows.h"
#include "net/thrift.h"

/* Sends the rows of a TRowSet, and counts them. */
MUST_USE bool spark_send_rows(Arena *arena, ThriftValue row_set, const ResultColumns *columns,
                              RowSink *sink, size_t *count, Error *error);
