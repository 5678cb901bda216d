/* What a Parquet file's dates and times mean, which depends on who wrote it. */
#pragma once

#include "base/error.h"
#include "base/time_zone.h"
#include "db/bridge/parquet.h"

typedef struct ParquetTimes {
    const TimeZone *zone; /* the writer's */
    /* Which kinds are in the hybrid calendar. */
    bool hybrid_dates;
    bool hybrid_int64;
    bool hybrid_int96;
    bool legacy_offsets; /* hybrid instants were made with java.util.TimeZone */
} ParquetTimes;

/* `zone` serves if the file names none. False if it names an unknown one, which `*named` then is.
 */
MUST_USE bool parquet_times_read(const DbParquetFooter *footer, const TimeZone *zone,
                                 ParquetTimes *times, const char **named);

/* Whether some value of the column may differ from what is stored. `range` may know nothing. */
bool parquet_times_apply_to(const ParquetTimes *times, const DbParquetColumn *column,
                            DbParquetRange range);
/* Corrects the values in place, at any depth. */
void parquet_times_correct(const ParquetTimes *times, const DbParquetColumn *column,
                           duckdb_vector vector, size_t count);
