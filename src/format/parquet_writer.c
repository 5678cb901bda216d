/* Parquet files as Hive, Spark and Iceberg expect them. DuckDB does the encoding. */
#include "db/bridge/parquet_encoder.h"
#include "db/files.h"
#include "db/quote.h"
#include "format/writer.h"

enum {
    ROW_GROUP_ROWS = 122880
};

typedef struct Shared {
    DbConnection *connection;
    DbParquetEncoder *encoder;
} Shared;

static bool uses_int96(const FileShape *shape) {
    return shape->zone && !shape->spark_types;
}

/* A time that the zone skips has no instant, and would read back as another. */
static const char *instant_sql(Arena *arena, const char *value, const TimeZone *zone) {
    Buffer *quoted = buffer_create(arena);
    sql_append_string(quoted, slice_of(time_zone_name(zone)));
    const char *name = buffer_text(quoted);
    const char *instant = arena_printf(arena, "timezone(%s, %s)", name, value);
    return arena_printf(
        arena,
        "CASE WHEN timezone(%s, %s) <> %s THEN error('[tarn:%d] The time ' || %s || "
        "' does not exist in the catalog''s TIME_ZONE, ' || %s) ELSE %s::TIMESTAMP END",
        name, instant, value, ERROR_INCORRECT_VALUE, value, name, instant);
}

static const char *iceberg_sql(Arena *arena, const char *sql, Type type) {
    switch (type.kind) {
    case TYPE_TIME:
        return arena_printf(arena, "(TIME '00:00:00' + to_microseconds(%s))",
                            writer_checked_sql(arena, sql, type));
    case TYPE_BINARY:
        return writer_checked_sql(arena, sql, type);
    case TYPE_UUID:
        return arena_printf(arena, "%s::UUID", sql);
    case TYPE_VARIANT:
        return arena_printf(arena, "%s::JSON::VARIANT", sql);
    case TYPE_DATETIME:
        return type.scale == NANOSECOND_SCALE ? arena_printf(arena, "%s::TIMESTAMP_NS", sql) : NULL;
    case TYPE_TIMESTAMP:
        return type.scale == NANOSECOND_SCALE
                   ? arena_printf(arena, "%s::TIMESTAMP::TIMESTAMP_NS::TIMESTAMPTZ_NS", sql)
                   : NULL;
    default:
        return NULL;
    }
}

static const char *stored_sql(Arena *arena, const FileShape *shape, const char *sql, Type type) {
    if (shape->iceberg) {
        return iceberg_sql(arena, sql, type);
    }
    bool shifted =
        type.kind == TYPE_DATETIME && uses_int96(shape) && !time_zone_is_utc(shape->zone);
    return shifted ? instant_sql(arena, sql, shape->zone) : NULL;
}

/* A struct value in the making. */
typedef struct Record {
    TextList names;
    VECTOR(duckdb_value) values;
} Record;

static void record_add(Arena *arena, Record *record, const char *name, duckdb_value value) {
    vector_push(arena, &record->names, name);
    vector_push(arena, &record->values, value);
}

static void destroy_value(void *object) {
    duckdb_value value = object;
    duckdb_destroy_value(&value);
}

static duckdb_value record_finish(Arena *arena, const Record *record) {
    duckdb_logical_type *types = arena_array(arena, duckdb_logical_type, record->values.count);
    for (size_t i = 0; i < record->values.count; i++) {
        types[i] = duckdb_get_value_type(record->values.items[i]);
    }
    duckdb_logical_type type =
        duckdb_create_struct_type(types, record->names.items, record->names.count);
    duckdb_value value = duckdb_create_struct_value(type, record->values.items);
    duckdb_destroy_logical_type(&type);
    arena_defer(arena, destroy_value, value);
    return value;
}

static const char *part_name(Type parent, size_t index) {
    if (parent.kind == TYPE_ARRAY) {
        return "element";
    }
    if (parent.kind == TYPE_MAP) {
        return index == 0 ? "key" : "value";
    }
    return parent.fields.items[index].name;
}

/* `id` is 0 for the whole row. */
static duckdb_value field_ids(Arena *arena, Type type, int32_t id) {
    duckdb_value own = db_arena_value(arena, value_integer(id));
    if (!type_is_nested(type)) {
        return own;
    }
    Record record = {0};
    if (id != 0) {
        record_add(arena, &record, "__duckdb_field_id", own);
    }
    for (size_t i = 0; i < type.fields.count; i++) {
        const Field *field = &type.fields.items[i];
        record_add(arena, &record, part_name(type, i), field_ids(arena, field->type, field->id));
    }
    return record_finish(arena, &record);
}

static const char *choose_codec(const char *name, Error *error) {
    static const Property codecs[] = {
        {"snappy", "snappy"},     {"gzip", "gzip"},
        {"zstd", "zstd"},         {"uncompressed", "uncompressed"},
        {"none", "uncompressed"},
    };
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (!name || name_equals(name, codecs[i].key)) {
            return codecs[i].value;
        }
    }
    error_set(error, ERROR_NOT_SUPPORTED,
              "The table asks for the compression %s; Tarn supports writing Parquet with SNAPPY, "
              "GZIP, ZSTD and UNCOMPRESSED",
              name);
    return NULL;
}

typedef VECTOR(DbParquetOption) Options;

static void add_option(Arena *arena, Options *options, const char *name, duckdb_value value) {
    vector_push(arena, options, (DbParquetOption){name, value});
}

/* Left alone, DuckDB shreds a variant by the first rows' looks, which few readers follow. */
static void forbid_shredding(Arena *arena, const Fields *columns, Options *options) {
    Record record = {0};
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->items[i].type.kind == TYPE_VARIANT) {
            record_add(arena, &record, columns->items[i].name,
                       db_arena_value(arena, value_text("NULL")));
        }
    }
    if (record.names.count > 0) {
        add_option(arena, options, "shredding", record_finish(arena, &record));
    }
}

static Options options_of(Arena *arena, const FileShape *shape, const char *codec) {
    Options options = {0};
    add_option(arena, &options, "compression", db_arena_value(arena, value_text(codec)));
    if (shape->iceberg) {
        Type row = {.kind = TYPE_STRUCT, .fields = shape->columns};
        add_option(arena, &options, "field_ids", field_ids(arena, row, 0));
        forbid_shredding(arena, &shape->columns, &options);
    } else if (uses_int96(shape)) {
        Record notes = {0};
        record_add(arena, &notes, "writer.date.proleptic",
                   db_arena_value(arena, value_text("true")));
        record_add(arena, &notes, "writer.time.zone",
                   db_arena_value(arena, value_text(time_zone_name(shape->zone))));
        add_option(arena, &options, "kv_metadata", record_finish(arena, &notes));
        add_option(arena, &options, "write_timestamp_as_int96",
                   db_arena_value(arena, value_boolean(true)));
    }
    return options;
}

static void *begin(Arena *arena, DbConnection *connection, const FileShape *shape,
                   const char **extension, Error *error) {
    const char *codec = choose_codec(shape->compression, error);
    if (!codec) {
        return NULL;
    }
    size_t count = shape->columns.count;
    const char **names = arena_array(arena, const char *, count);
    bool *required = arena_array(arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = shape->columns.items[i].name;
        required[i] = shape->columns.items[i].required;
    }
    Options options = options_of(arena, shape, codec);
    DbParquetShape parquet = {
        .names = names,
        .required = required,
        .column_count = count,
        .options = options.items,
        .option_count = options.count,
        .nowhere = db_output_name(connection, arena, NULL),
    };
    Shared *shared = arena_new(arena, Shared);
    shared->connection = connection;
    shared->encoder = db_parquet_encoder_create(db_connection_handle(connection), &parquet, error);
    if (!shared->encoder) {
        return NULL;
    }
    arena_defer(arena, db_parquet_encoder_free, shared->encoder);
    *extension = ".parquet";
    return shared;
}

static void *encode(Arena *arena, const void *state, DbBlock *block, Error *error) {
    const Shared *shared = state;
    DbParquetPiece *group = db_parquet_encode(shared->encoder, block, error);
    arena_defer(arena, db_parquet_piece_free, group);
    return group;
}

static void *open_file(Arena *arena, const void *state, StorageWriter *output, Error *error) {
    const Shared *shared = state;
    const char *name = db_output_name(shared->connection, arena, output);
    DbParquetOutput *file = db_parquet_output_open(shared->encoder, name, error);
    arena_defer(arena, db_parquet_output_free, file);
    return file;
}

static bool append(void *file, void *piece, Error *error) {
    return db_parquet_output_append(file, piece, error);
}

static bool close_file(void *file, Error *error) {
    return db_parquet_output_close(file, error);
}

static uint64_t size(const void *file) {
    return db_parquet_output_size(file);
}

static uint64_t column_size(const void *file, const TextList *path) {
    return db_parquet_output_column_size(file, path->items, path->count);
}

const WriterFormat parquet_writer = {
    .name = "Parquet",
    .block_rows = ROW_GROUP_ROWS,
    .stored_sql = stored_sql,
    .begin = begin,
    .encode = encode,
    .open = open_file,
    .append = append,
    .close = close_file,
    .size = size,
    .column_size = column_size,
};
