/* Parquet as a Format. DuckDB decodes it; footers are cached, and a row group is a unit. */
#include "format/format.h"

#include "db/bridge/bridge.h"
#include "db/files.h"
#include "format/convert.h"
#include "format/parquet/times.h"
#include "format/parquet/view.h"
#include "format/variant.h"

#include <inttypes.h>
#include <string.h>

/* What is cached. */
typedef struct Footer {
    const DbParquetFooter *decoded;
    Fields columns;
    int64_t row_count;
} Footer;

typedef struct ParquetFile {
    FormatFile base;
    StorageFile *file;
    duckdb_connection connection;
    void *readable;
    const DbParquetFooter *footer;
    ParquetTimes times;
} ParquetFile;

typedef struct ParquetUnit {
    const ParquetFile *file;
    size_t index;
    const FormatRequest *request;
    DbParquetGroup *group;      /* NULL if nothing is decoded */
    int64_t bare_rows;          /* those left, when no column is requested */
    bool *corrects;             /* for each requested column, whether its times need correcting */
    int64_t *counted_positions; /* the request's, unless the decoder gives them */
    uint64_t next_position;
} ParquetUnit;

static const struct {
    duckdb_type stored;
    TypeKind kind;
    bool is_unsigned;
} plain_types[] = {
    {DUCKDB_TYPE_BOOLEAN, TYPE_BOOLEAN, false},   {DUCKDB_TYPE_TINYINT, TYPE_TINYINT, false},
    {DUCKDB_TYPE_SMALLINT, TYPE_SMALLINT, false}, {DUCKDB_TYPE_INTEGER, TYPE_INT, false},
    {DUCKDB_TYPE_BIGINT, TYPE_BIGINT, false},     {DUCKDB_TYPE_UTINYINT, TYPE_TINYINT, true},
    {DUCKDB_TYPE_USMALLINT, TYPE_SMALLINT, true}, {DUCKDB_TYPE_UINTEGER, TYPE_INT, true},
    {DUCKDB_TYPE_UBIGINT, TYPE_BIGINT, true},     {DUCKDB_TYPE_FLOAT, TYPE_FLOAT, false},
    {DUCKDB_TYPE_DOUBLE, TYPE_DOUBLE, false},     {DUCKDB_TYPE_DATE, TYPE_DATE, false},
    {DUCKDB_TYPE_VARCHAR, TYPE_TEXT, false},      {DUCKDB_TYPE_BLOB, TYPE_BLOB, false},
};

static Type type_of_column(Arena *arena, const DbParquetColumn *column);

static Fields fields_of(Arena *arena, const DbParquetColumn *parent) {
    Fields fields = {0};
    for (size_t i = 0; i < parent->child_count; i++) {
        const DbParquetColumn *child = &parent->children[i];
        Field field = {
            .name = child->name,
            .type = type_of_column(arena, child),
            .id = parent->has_lone_field ? LONE_FIELD_ID : child->field_id,
        };
        vector_push(arena, &fields, field);
    }
    return fields;
}

static Type type_of_column(Arena *arena, const DbParquetColumn *column) {
    switch (column->type) {
    case DUCKDB_TYPE_DECIMAL:
        return type_decimal(column->precision, column->scale);
    case DUCKDB_TYPE_TIMESTAMP:
        return type_temporal(TYPE_DATETIME, TIME_MAX_SCALE);
    case DUCKDB_TYPE_TIMESTAMP_TZ:
        return type_temporal(TYPE_TIMESTAMP, TIME_MAX_SCALE);
    case DUCKDB_TYPE_LIST:
        return (Type){.kind = TYPE_ARRAY, .fields = fields_of(arena, column)};
    case DUCKDB_TYPE_MAP:
        return (Type){.kind = TYPE_MAP, .fields = fields_of(arena, column)};
    case DUCKDB_TYPE_STRUCT:
        return (Type){.kind = TYPE_STRUCT, .fields = fields_of(arena, column)};
    default:
        break;
    }
    if (column->time == DB_PARQUET_TIME_OF_DAY) {
        return type_temporal(TYPE_TIME, TIME_MAX_SCALE);
    }
    if (column->is_uuid && column->type == DUCKDB_TYPE_BLOB) {
        return type_sized(TYPE_BINARY, UUID_SIZE);
    }
    if (column->always_null && column->type == DUCKDB_TYPE_INTEGER) {
        return type_of(TYPE_NULL);
    }
    for (size_t i = 0; i < COUNT_OF(plain_types); i++) {
        if (plain_types[i].stored == column->type) {
            Type type = type_of(plain_types[i].kind);
            type.is_unsigned = plain_types[i].is_unsigned;
            return type;
        }
    }
    return (Type){.kind = TYPE_UNSUPPORTED, .name = column->type_name};
}

/* Puts the user's path into a failure of the decoder, which knows only its own name for it. */
static bool name_failure(const ParquetFile *parquet, Error *error) {
    if (error->code != ERROR_UNREADABLE_FILE ||
        strstr(error->message, storage_file_path(parquet->file))) {
        return false;
    }
    const char *name = strstr(error->message, BRIDGE_LOANED_NAME);
    int before = (int)(name ? (size_t)(name - error->message) : strlen(error->message));
    return storage_fail_damaged(
        parquet->file, error, "it is damaged, or not Parquet that Tarn can decode: %.*s%s%s",
        before, error->message, name ? path_name(storage_file_path(parquet->file)) : "",
        name ? name + strspn(name, BRIDGE_LOANED_NAME "0123456789") : "");
}

/* Some writers leave the footer's own total at 0, which is no damage. */
static bool count_rows(StorageFile *file, Footer *footer, Error *error) {
    for (size_t i = 0; i < db_parquet_group_count(footer->decoded); i++) {
        int64_t rows = db_parquet_group_rows(footer->decoded, i);
        if (rows < 0 || __builtin_add_overflow(footer->row_count, rows, &footer->row_count)) {
            return storage_fail_damaged(file, error, "a row group claims %" PRId64 " rows", rows);
        }
    }
    int64_t stated = db_parquet_row_count(footer->decoded);
    if (stated != 0 && stated != footer->row_count) {
        return storage_fail_damaged(
            file, error, "its footer states %" PRId64 " rows, but its row groups have %" PRId64,
            stated, footer->row_count);
    }
    return true;
}

static const void *decode_footer(void *context, StorageFile *file, Arena *arena,
                                 size_t *extra_bytes, Error *error) {
    const ParquetFile *parquet = context;
    DbParquetFooter *decoded =
        db_parquet_read_footer(parquet->connection, parquet->readable, error);
    if (!decoded) {
        name_failure(parquet, error);
        return NULL;
    }
    arena_defer(arena, db_parquet_free_footer, decoded);
    const char *codec = db_parquet_missing_codec(decoded);
    if (codec) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Cannot read '%s': Tarn does not support Parquet compressed with %s; rewrite it "
                  "with Snappy, zstd, gzip or LZ4",
                  storage_file_path(file), codec);
        return NULL;
    }
    *extra_bytes = db_parquet_footer_bytes(decoded);
    Footer *footer = arena_new(arena, Footer);
    footer->decoded = decoded;
    footer->columns = fields_of(arena, db_parquet_schema(decoded));
    return count_rows(file, footer, error) ? footer : NULL;
}

static FormatFile *parquet_open(Arena *arena, const FormatContext *context,
                                const FileLayout *layout, StorageFile *file, Error *error) {
    ParquetFile *parquet = arena_new(arena, ParquetFile);
    parquet->file = file;
    parquet->connection = db_connection_handle(context->connection);
    parquet->readable = db_readable_file(arena, file);
    const Footer *footer = storage_cached(file, arena, decode_footer, parquet, error);
    if (!footer) {
        return NULL;
    }
    const char *zone = NULL;
    if (layout->is_iceberg) {
        parquet->times.zone = time_zone_utc();
    } else if (!parquet_times_read(footer->decoded, layout->zone ? layout->zone : time_zone_utc(),
                                   &parquet->times, &zone)) {
        storage_fail_damaged(file, error, "its writer's time zone, '%s', is unknown", zone);
        return NULL;
    }
    parquet->footer = footer->decoded;
    parquet->base = (FormatFile){
        .columns = footer->columns,
        .unit_count = db_parquet_group_count(footer->decoded),
        .row_count = footer->row_count,
        .zone = parquet->times.zone,
    };
    return &parquet->base;
}

static const DbParquetColumn *stored_column(const ParquetFile *parquet, size_t column) {
    return &db_parquet_schema(parquet->footer)->children[column];
}

static bool needs_correction(const ParquetFile *parquet, size_t group, size_t column) {
    return parquet_times_apply_to(&parquet->times, stored_column(parquet, column),
                                  db_parquet_range(parquet->footer, group, column));
}

static Value stored_value(Type type, int64_t stored) {
    if (type.kind == TYPE_DECIMAL) {
        return value_decimal(stored, type.scale);
    }
    return (Value){.kind = value_kind_of(type), .integer = stored};
}

static Bounds group_bounds(const ParquetFile *parquet, size_t group, size_t column) {
    DbParquetRange range = db_parquet_range(parquet->footer, group, column);
    Bounds bounds = {.no_nulls = range.no_nulls};
    if (range.known && !needs_correction(parquet, group, column)) {
        Type type = parquet->base.columns.items[column].type;
        bounds.least = stored_value(type, range.least);
        bounds.greatest = stored_value(type, range.greatest);
    }
    return bounds;
}

static Bounds parquet_bounds(const FormatFile *file, size_t column) {
    Bounds bounds = bounds_of_no_rows();
    for (size_t group = 0; group < file->unit_count; group++) {
        bounds = bounds_union(bounds, group_bounds((const ParquetFile *)file, group, column));
    }
    return bounds;
}

static bool group_may_match(void *context, const Predicate *leaf) {
    const ParquetUnit *unit = context;
    Bounds bounds = group_bounds(unit->file, unit->index, leaf->column);
    return bounds_may_match(&bounds, leaf);
}

static bool parquet_may_match(Arena *arena, const FormatFile *file, size_t index,
                              const Predicate *predicate) {
    (void)arena;
    ParquetUnit unit = {.file = (const ParquetFile *)file, .index = index};
    return db_parquet_group_rows(unit.file->footer, index) > 0 &&
           predicate_may_match(predicate, group_may_match, &unit);
}

static void *parquet_start(Arena *arena, const FormatFile *file, size_t index,
                           const FormatRequest *request, Error *error) {
    const ParquetFile *parquet = (const ParquetFile *)file;
    ParquetUnit *unit = arena_new(arena, ParquetUnit);
    *unit = (ParquetUnit){
        .file = parquet,
        .index = index,
        .request = request,
        .corrects = arena_array(arena, bool, request->column_count),
        .counted_positions = request->positions,
    };
    for (size_t i = 0; request->positions && i < index; i++) {
        unit->next_position += (uint64_t)db_parquet_group_rows(parquet->footer, i);
    }
    if (!parquet_may_match(arena, file, index, request->predicate)) {
        return unit;
    }
    if (request->column_count == 0) {
        unit->bare_rows = db_parquet_group_rows(parquet->footer, index);
        return unit;
    }
    /* The decoder filters what is stored, which is right only if that is not corrected later. */
    const DbFilter **filters = arena_array(arena, const DbFilter *, request->column_count);
    for (size_t i = 0; i < request->column_count; i++) {
        unit->corrects[i] = needs_correction(parquet, index, request->columns[i]);
        if (!unit->corrects[i] && !stored_column(parquet, request->columns[i])->takes_no_filter) {
            filters[i] = request->filters[i];
            request->filters[i] = NULL;
            unit->counted_positions = filters[i] ? NULL : unit->counted_positions;
        }
    }
    DbParquetRequest decoding = {
        .file = parquet_view(arena, parquet->file, parquet->footer, index, request),
        .footer = parquet->footer,
        .group = index,
        .columns = request->columns,
        .column_count = request->column_count,
        .filters = filters,
        .positions = unit->counted_positions ? NULL : request->positions,
    };
    unit->group = db_parquet_open_group(parquet->connection, &decoding, error);
    if (!unit->group) {
        name_failure(parquet, error);
        return NULL;
    }
    arena_defer(arena, db_parquet_close_group, unit->group);
    return unit;
}

static bool parquet_next(void *state, const duckdb_vector *vectors, size_t *count, Error *error) {
    ParquetUnit *unit = state;
    *count = (size_t)MINIMUM(unit->bare_rows, BATCH_CAPACITY);
    unit->bare_rows -= (int64_t)*count;
    if (unit->group && !db_parquet_next(unit->group, vectors, count, error)) {
        return name_failure(unit->file, error);
    }
    format_number_rows(unit->counted_positions, unit->next_position, *count);
    unit->next_position += *count;
    for (size_t i = 0; i < unit->request->column_count; i++) {
        if (unit->corrects[i]) {
            parquet_times_correct(&unit->file->times,
                                  stored_column(unit->file, unit->request->columns[i]), vectors[i],
                                  *count);
        }
    }
    return true;
}

const Format parquet_format = {
    .name = "Parquet",
    .has_footer = true,
    .open = parquet_open,
    .bounds = parquet_bounds,
    .may_match = parquet_may_match,
    .start = parquet_start,
    .next = parquet_next,
};
