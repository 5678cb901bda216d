#include "format/writer.h"

#include "base/calendar.h"

#include <inttypes.h>

const char *writer_checked_sql(Arena *arena, const char *sql, Type type) {
    if (type.kind == TYPE_TIME) {
        return arena_printf(arena,
                            "CASE WHEN %s NOT BETWEEN 0 AND %" PRId64 " THEN error('[tarn:%d] An "
                            "Iceberg time must lie between 00:00:00 and 23:59:59.999999') ELSE %s "
                            "END",
                            sql, MICROS_PER_DAY - 1, ERROR_INCORRECT_VALUE, sql);
    }
    if (type.kind == TYPE_BINARY) {
        return arena_printf(arena,
                            "CASE WHEN octet_length(%s) <> %u THEN error('[tarn:%d] A fixed[%u] "
                            "value must have exactly that many bytes') ELSE %s END",
                            sql, type.length, ERROR_INCORRECT_VALUE, type.length, sql);
    }
    return NULL;
}
