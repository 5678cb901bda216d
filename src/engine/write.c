#include "engine/write.h"

#include "base/random.h"
#include "db/batch.h"
#include "db/files.h"
#include "db/quote.h"
#include "engine/engine.h"
#include "table/hive/partition.h"
#include "table/hive/spark.h"

#include <string.h>

/* Followed by the key's index. No metastore takes such a name for a column. */
#define KEY_COLUMN "tarn partition key "

/* The columns of COPY's RETURN_STATS. */
enum {
    STATS_FILE = 0,
    STATS_ROWS = 1,
    STATS_PARTITION = 5,
};

typedef struct Writer {
    const WriteRequest *request;
    Arena *arena;
    Buffer *sql;
    /* Hive's timestamps are stored as instants in this zone; NULL for Spark's, which are typed. */
    const TimeZone *zone;
    StagedFiles *files;
    uint64_t *row_count;
} Writer;

static bool holds_datetime(Type type) {
    for (size_t i = 0; type_is_nested(type) && i < type.fields.count; i++) {
        if (holds_datetime(type.fields.items[i].type)) {
            return true;
        }
    }
    return type.kind == TYPE_DATETIME;
}

/* A time that the zone skips has no instant, and would read back as another. */
static void append_instant(Writer *writer, const char *value) {
    Buffer *zone = buffer_create(writer->arena);
    sql_append_string(zone, slice_of(time_zone_name(writer->zone)));
    const char *name = buffer_text(zone);
    const char *instant = arena_printf(writer->arena, "timezone(%s, %s)", name, value);
    buffer_printf(writer->sql,
                  "CASE WHEN timezone(%s, %s) <> %s THEN error('[tarn:%d] The time ' || %s || "
                  "' does not exist in the catalog''s TIME_ZONE, ' || %s) ELSE %s::TIMESTAMP END",
                  name, instant, value, ERROR_INCORRECT_VALUE, value, name, instant);
}

static void append_stored(Writer *writer, const char *value, Type type, int depth);

static void append_stored_struct(Writer *writer, const char *value, Type type, int depth) {
    buffer_printf(writer->sql, "CASE WHEN %s IS NOT NULL THEN {", value);
    for (size_t i = 0; i < type.fields.count; i++) {
        const Field *field = &type.fields.items[i];
        Buffer *member = buffer_create(writer->arena);
        buffer_printf(member, "struct_extract(%s, ", value);
        sql_append_string(member, slice_of(field->name));
        buffer_append_byte(member, ')');
        buffer_append_text(writer->sql, i > 0 ? ", " : "");
        sql_append_name(writer->sql, field->name);
        buffer_append_text(writer->sql, ": ");
        append_stored(writer, buffer_text(member), field->type, depth);
    }
    buffer_append_text(writer->sql, "} END");
}

static void append_stored(Writer *writer, const char *value, Type type, int depth) {
    const char *item = arena_printf(writer->arena, "item%d", depth);
    if (!writer->zone || time_zone_is_utc(writer->zone) || !holds_datetime(type)) {
        buffer_append_text(writer->sql, value);
    } else if (type.kind == TYPE_DATETIME) {
        append_instant(writer, value);
    } else if (type.kind == TYPE_STRUCT) {
        append_stored_struct(writer, value, type, depth);
    } else if (type.kind == TYPE_ARRAY) {
        buffer_printf(writer->sql, "list_transform(%s, lambda %s: ", value, item);
        append_stored(writer, item, type.fields.items[0].type, depth + 1);
        buffer_append_byte(writer->sql, ')');
    } else {
        Field parts[] = {{.name = "key", .type = type.fields.items[0].type},
                         {.name = "value", .type = type.fields.items[1].type}};
        Type entry = {.kind = TYPE_STRUCT, .fields = {.items = parts, .count = COUNT_OF(parts)}};
        buffer_append_text(writer->sql, "map_from_entries(");
        append_stored(writer, arena_printf(writer->arena, "map_entries(%s)", value),
                      type_array(writer->arena, entry), depth);
        buffer_append_byte(writer->sql, ')');
    }
}

static void append_column(Writer *writer, size_t index) {
    const HiveTable *hive = writer->request->hive;
    const Field *field = &hive->table.columns.items[index];
    const WrittenColumn *column = &writer->request->columns[index];
    Buffer *value = buffer_create(writer->arena);
    if (column->from_query) {
        buffer_printf(value, "o%zu", column->output);
    } else {
        sql_append_value(value, column->constant, field->type);
    }
    if (index < hive->data_column_count) {
        append_stored(writer, buffer_text(value), field->type, 0);
        buffer_append_text(writer->sql, " AS ");
        sql_append_name(writer->sql, field->name);
    } else {
        buffer_printf(writer->sql, "coalesce(%s::VARCHAR, '') AS \"" KEY_COLUMN "%zu\"",
                      buffer_text(value), index - hive->data_column_count);
    }
}

static const char *choose_codec(const HiveTable *hive, Error *error) {
    static const Property codecs[] = {
        {"snappy", "snappy"},     {"gzip", "gzip"},
        {"zstd", "zstd"},         {"uncompressed", "uncompressed"},
        {"none", "uncompressed"},
    };
    const char *name = hive->provider ? spark_option(hive, "compression") : NULL;
    name = name ? name : properties_get(&hive->table.definition->parameters, "parquet.compression");
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (!name || name_equals(name, codecs[i].key)) {
            return codecs[i].value;
        }
    }
    error_set(error, ERROR_NOT_SUPPORTED,
              "Table '%s' asks for the compression %s; Tarn supports writing SNAPPY, GZIP, ZSTD "
              "and UNCOMPRESSED",
              hive->table.name, name);
    return NULL;
}

static void append_destination(Writer *writer, Session *session, const char *codec) {
    const HiveTable *hive = writer->request->hive;
    Buffer *sql = writer->sql;
    const char *stem = arena_printf(writer->arena, "part-%016lx", (uint64_t)random_id());
    const char *folder = db_file_name(session->connection, writer->arena,
                                      hive->table.context.files.access, writer->request->folder);
    sql_append_string(sql,
                      slice_of(hive->keys.count > 0
                                   ? folder
                                   : arena_printf(writer->arena, "%s/%s.parquet", folder, stem)));
    buffer_printf(sql, " (FORMAT parquet, COMPRESSION %s, RETURN_STATS", codec);
    if (writer->zone) {
        buffer_append_text(sql, ", WRITE_TIMESTAMP_AS_INT96 true, KV_METADATA "
                                "{'writer.date.proleptic': 'true', 'writer.time.zone': ");
        sql_append_string(sql, slice_of(time_zone_name(writer->zone)));
        buffer_append_byte(sql, '}');
    }
    if (hive->keys.count == 0) {
        buffer_append_text(sql, ", USE_TMP_FILE false)");
        return;
    }
    /* DuckDB's own partition folders are escaped as URLs are, not as Hive's. */
    buffer_printf(sql, ", HIVE_FILE_PATTERN false, FILENAME_PATTERN '%s-{uuid}', APPEND", stem);
    for (size_t key = 0; key < hive->keys.count; key++) {
        buffer_printf(sql, "%s\"" KEY_COLUMN "%zu\"", key > 0 ? ", " : ", PARTITION_BY (", key);
    }
    buffer_append_text(sql, "))");
}

static bool read_key(Writer *writer, size_t key, Slice text, TextList *texts, Error *error) {
    const HiveTable *hive = writer->request->hive;
    Value value = {0};
    if (memchr(text.data, '\0', text.length) ||
        (text.length > 0 &&
         !hive_partition_value(hive, key, arena_slice_text(writer->arena, text), &value))) {
        return fail(error, ERROR_INCORRECT_VALUE,
                    "The value '%.*s' cannot name a partition by key '%s' of table '%s'",
                    SLICE_FORMAT(text), hive->keys.items[key].name, hive->table.name);
    }
    texts->items[key] = hive_partition_text(hive, writer->arena, value);
    return true;
}

static bool read_partition(Writer *writer, duckdb_vector map, size_t row, TextList *texts,
                           Error *error) {
    size_t count = writer->request->hive->keys.count;
    if (count == 0) {
        return true;
    }
    *texts = (TextList){.items = arena_array(writer->arena, const char *, count), .count = count};
    duckdb_list_entry list = ((duckdb_list_entry *)duckdb_vector_get_data(map))[row];
    duckdb_vector entries = duckdb_list_vector_get_child(map);
    BatchColumn names = batch_column(duckdb_struct_vector_get_child(entries, 0));
    BatchColumn values = batch_column(duckdb_struct_vector_get_child(entries, 1));
    for (size_t key = 0; key < count; key++) {
        const char *name = arena_printf(writer->arena, KEY_COLUMN "%zu", key);
        size_t entry = list.offset;
        while (entry < list.offset + list.length &&
               !slice_is(batch_get(&names, entry).bytes, name)) {
            entry++;
        }
        if (entry == list.offset + list.length || batch_is_null(&values, entry)) {
            return fail(error, ERROR_INTERNAL, "DuckDB did not say which partition a file is of");
        }
        if (!read_key(writer, key, batch_get(&values, entry).bytes, texts, error)) {
            return false;
        }
    }
    return true;
}

static bool collect_files(void *context, duckdb_data_chunk batch, Error *error) {
    Writer *writer = context;
    BatchColumn paths = batch_column(duckdb_data_chunk_get_vector(batch, STATS_FILE));
    BatchColumn counts = batch_column(duckdb_data_chunk_get_vector(batch, STATS_ROWS));
    duckdb_vector partitions = duckdb_data_chunk_get_vector(batch, STATS_PARTITION);
    for (size_t row = 0; row < duckdb_data_chunk_get_size(batch); row++) {
        uint64_t count = batch_get(&counts, row).natural;
        if (count == 0) {
            continue;
        }
        const char *name = path_name(arena_slice_text(writer->arena, batch_get(&paths, row).bytes));
        StagedFile file = {.path = path_join(writer->arena, writer->request->folder, name)};
        if (!read_partition(writer, partitions, row, &file.partition, error)) {
            return false;
        }
        vector_push(writer->arena, writer->files, file);
        *writer->row_count += count;
    }
    return true;
}

bool engine_write(Binder *binder, const WriteRequest *request, StagedFiles *files,
                  uint64_t *row_count, Error *error) {
    const HiveTable *hive = request->hive;
    const char *codec = choose_codec(hive, error);
    const char *query = codec ? engine_sql(binder, request->query, error) : NULL;
    if (!query) {
        return false;
    }
    *row_count = 0;
    Writer writer = {
        .request = request,
        .arena = binder_arena(binder),
        .sql = buffer_create(binder_arena(binder)),
        .zone = hive->has_spark_schema ? NULL : hive->table.context.store->time_zone,
        .files = files,
        .row_count = row_count,
    };
    buffer_append_text(writer.sql, "COPY (SELECT ");
    for (size_t i = 0; i < hive->table.columns.count; i++) {
        buffer_append_text(writer.sql, i > 0 ? ", " : "");
        append_column(&writer, i);
    }
    buffer_printf(writer.sql, " FROM (%s)) TO ", query);
    Session *session = binder_session(binder);
    append_destination(&writer, session, codec);
    return db_stream(session->connection, buffer_text(writer.sql), DB_NO_PARAMETERS, collect_files,
                     &writer, error);
}
