/* Calendars, zones and nanoseconds in the Parquet files of Hive and Spark. */
#include "format/parquet/times.h"

#include "base/calendar.h"
#include "db/batch.h"
#include "format/rebase.h"

#include <string.h>

/* From 1900-01-02 on, Java's old and new time classes agree. */
#define FIRST_UNCHANGED_MICROS (-25566 * MICROS_PER_DAY)
/* Far earlier than any time that a writer means; the arithmetic is safe from here on. */
#define EARLIEST_MICROS (INT64_MIN / 2)

static bool property_is(const DbParquetFooter *footer, const char *key, const char *value) {
    const char *found = db_parquet_property(footer, key);
    return found && strcmp(found, value) == 0;
}

static bool is_before(const char *version, const char *release) {
    return !version || strverscmp(version, release) < 0;
}

static void read_spark_calendars(const DbParquetFooter *footer, ParquetTimes *times) {
    const char *version = db_parquet_property(footer, "org.apache.spark.version");
    times->hybrid_dates =
        is_before(version, "3.0") || db_parquet_property(footer, "org.apache.spark.legacyDateTime");
    times->hybrid_int64 = times->hybrid_dates;
    times->hybrid_int96 =
        is_before(version, "3.1") || db_parquet_property(footer, "org.apache.spark.legacyINT96");
}

bool parquet_times_read(const DbParquetFooter *footer, const TimeZone *zone, ParquetTimes *times,
                        const char **named) {
    *times = (ParquetTimes){
        .legacy_offsets = !property_is(footer, "writer.zone.conversion.legacy", "false"),
    };
    if (db_parquet_property(footer, "org.apache.spark.version") ||
        db_parquet_property(footer, "org.apache.spark.sql.parquet.row.metadata")) {
        read_spark_calendars(footer, times);
    } else if (strcmp(db_parquet_schema(footer)->name, "hive_schema") == 0) {
        times->hybrid_dates = !property_is(footer, "writer.date.proleptic", "true");
        times->hybrid_int96 = true;
    }
    *named = db_parquet_property(footer, "writer.time.zone");
    if (!*named) {
        *named = db_parquet_property(footer, "org.apache.spark.timeZone");
    }
    times->zone = *named ? time_zone_find(slice_of(*named)) : zone;
    return times->zone != NULL;
}

static bool is_hybrid_time(const ParquetTimes *times, const DbParquetColumn *column) {
    return column->type == DUCKDB_TYPE_TIMESTAMP_TZ &&
           (column->time == DB_PARQUET_INT96 ? times->hybrid_int96 : times->hybrid_int64);
}

bool parquet_times_apply_to(const ParquetTimes *times, const DbParquetColumn *column,
                            DbParquetRange range) {
    for (size_t i = 0; i < column->child_count; i++) {
        if (parquet_times_apply_to(times, &column->children[i], (DbParquetRange){0})) {
            return true;
        }
    }
    if (column->type == DUCKDB_TYPE_DATE) {
        return times->hybrid_dates && !(range.known && range.least >= GREGORIAN_FIRST_DAY);
    }
    return column->time == DB_PARQUET_NANOS ||
           (is_hybrid_time(times, column) &&
            !(range.known && range.least >= FIRST_UNCHANGED_MICROS));
}

/* The instant that has, by today's rules, the wall-clock time that the writer meant. */
static int64_t rebase_instant(const ParquetTimes *times, int64_t micros) {
    if (micros >= FIRST_UNCHANGED_MICROS || micros < EARLIEST_MICROS) {
        return micros;
    }
    int64_t offset = times->legacy_offsets ? time_zone_legacy_offset(times->zone, micros)
                                           : time_zone_offset(times->zone, micros);
    return time_zone_to_instant(times->zone, rebase_julian_micros(micros + offset));
}

static void correct_leaf(const ParquetTimes *times, const DbParquetColumn *column,
                         duckdb_vector vector, size_t count) {
    BatchColumn values = batch_column(vector);
    int32_t *days = values.data;
    int64_t *micros = values.data;
    for (size_t row = 0; row < count; row++) {
        if (batch_is_null(&values, row)) {
            continue;
        }
        if (column->type == DUCKDB_TYPE_DATE) {
            days[row] = rebase_julian_days(days[row]);
        } else if (column->time == DB_PARQUET_NANOS) {
            micros[row] = floor_divide(micros[row], 1000);
        } else {
            micros[row] = rebase_instant(times, micros[row]);
        }
    }
}

void parquet_times_correct(const ParquetTimes *times, const DbParquetColumn *column,
                           duckdb_vector vector, size_t count) {
    if (count == 0 || !parquet_times_apply_to(times, column, (DbParquetRange){0})) {
        return;
    }
    db_vector_flatten(vector);
    if (column->child_count == 0) {
        correct_leaf(times, column, vector, count);
        return;
    }
    if (column->type != DUCKDB_TYPE_STRUCT) {
        count = duckdb_list_vector_get_size(vector);
        vector = duckdb_list_vector_get_child(vector);
        db_vector_flatten(vector);
    }
    for (size_t i = 0; i < column->child_count; i++) {
        duckdb_vector part =
            column->type == DUCKDB_TYPE_LIST ? vector : duckdb_struct_vector_get_child(vector, i);
        parquet_times_correct(times, &column->children[i], part, count);
    }
}
