/* What the targets share: an instance, files, columns, and a check of decoded batches. */
#include "fuzz.h"

#include "base/random.h"
#include "cli/cli.h"
#include "command/command.h"
#include "metastore/hive_type.h"
#include "sql/parse.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static Arena *lasting;
static Instance *instance;
static DbConnection *connection;
static const char *files;

static void close_session(void *session) {
    session_close(session);
}

Session *fuzz_session(Arena *arena, const char *user) {
    Error error = {0};
    Session *session = session_open(fuzz_instance(), DEFAULT_BIND_ADDRESS, NULL, NULL, &error);
    fuzz_require(session, error.message);
    arena_defer(arena, close_session, session);
    session_log_in(session, user, (AccountName){user, "%"});
    return session;
}

void fuzz_run(Session *session, const char *sql) {
    Arena *arena = arena_create();
    Error error = {0};
    ParsedStatement parsed;
    Command command = {.session = session, .arena = arena};
    bool ran = parse_next_statement(arena, &(Script){.text = slice_of(sql)},
                                    session_parse_options(session), &parsed, &error);
    command.statement = parsed.node;
    fuzz_require(ran && command_execute(&command, &error), error.message);
    arena_destroy(arena);
}

static void fill(Session *root) {
    fuzz_run(root, "CREATE DATABASE d");
    fuzz_run(root, "CREATE TABLE d.t (id INT PRIMARY KEY, a BIGINT, b DECIMAL(12,2), n DOUBLE, "
                   "s VARCHAR(20), k TEXT COLLATE utf8mb4_0900_ai_ci, day DATE, ts TIMESTAMP(6), "
                   "j JSON, x BLOB)");
    fuzz_run(root, "INSERT INTO d.t (id, a, s) VALUES (1, 2, 'x'), (2, NULL, 'y')");
    fuzz_run(root, "CREATE USER guest");
    fuzz_run(root, "GRANT SELECT ON d.t TO guest");
    fuzz_run(root, arena_printf(lasting, "ALTER USER root IDENTIFIED BY '%" PRId64 "'",
                                (int64_t)random_id()));
}

Instance *fuzz_instance(void) {
    if (instance) {
        return instance;
    }
    lasting = arena_create();
    files = path_join(lasting, getenv("TARN_FUZZ_FOLDER"), "files");
    fuzz_require(mkdir(files, 0700) == 0, "an empty folder");
    InstanceOptions options = {
        .data_folder = path_join(lasting, getenv("TARN_FUZZ_FOLDER"), "data"),
        .bind_address = DEFAULT_BIND_ADDRESS,
        .memory_limit = 256 << 20,
        .spill_limit = 256 << 20,
    };
    vector_push(lasting, &options.file_roots, files);
    Error error = {0};
    instance = cli_open_instance(lasting, &options, &error);
    connection = instance ? db_connect(instance->database, NULL, &error) : NULL;
    fuzz_require(connection, error.message);
    fill(fuzz_session(lasting, "root"));
    return instance;
}

FormatContext fuzz_context(Arena *arena) {
    return (FormatContext){storage_access(arena, fuzz_instance()->storage, NULL), connection};
}

static void remove_file(void *path) {
    unlink(path);
}

/* No name comes twice, so nothing that was cached of an earlier input is found. */
const char *fuzz_file(Arena *arena, Slice bytes, const char *ending) {
    static uint64_t count;
    char *path = arena_printf(arena, "%s/%" PRIu64 "%s", files, count++, ending);
    FILE *file = fopen(path, "w");
    fuzz_require(file && fwrite(bytes.data, 1, bytes.length, file) == bytes.length &&
                     fclose(file) == 0,
                 "room for a file");
    arena_defer(arena, remove_file, path);
    return path;
}

Fields fuzz_columns(Arena *arena) {
    static const char row[] =
        "struct<a:bigint,s:string,b:decimal(12,2),n:double,day:date,ts:timestamp,yes:boolean,"
        "x:binary,v:varchar(3),xs:array<int>,m:map<string,int>,r:struct<p:int,q:array<string>>>";
    return hive_type_parse(arena, row).fields;
}

static void inspect_vector(duckdb_vector vector, Type type, size_t count);

static void inspect_items(const BatchColumn *column, Type type, size_t count) {
    size_t item_count = duckdb_list_vector_get_size(column->vector);
    for (size_t row = 0; row < count; row++) {
        duckdb_list_entry entry = ((const duckdb_list_entry *)column->data)[row];
        fuzz_require(batch_is_null(column, row) || entry.length == 0 ||
                         entry.offset + entry.length <= item_count,
                     "a list lies within its items");
    }
    Type item = type.kind == TYPE_ARRAY ? type.fields.items[0].type
                                        : (Type){.kind = TYPE_STRUCT, .fields = type.fields};
    inspect_vector(duckdb_list_vector_get_child(column->vector), item, item_count);
}

static void inspect_vector(duckdb_vector vector, Type type, size_t count) {
    db_vector_flatten(vector);
    BatchColumn column = batch_column(vector);
    if (type.kind == TYPE_ARRAY || type.kind == TYPE_MAP) {
        inspect_items(&column, type, count);
        return;
    }
    for (size_t i = 0; type.kind == TYPE_STRUCT && i < type.fields.count; i++) {
        inspect_vector(duckdb_struct_vector_get_child(vector, i), type.fields.items[i].type, count);
    }
    Buffer text = {0};
    for (size_t row = 0; type.kind != TYPE_STRUCT && row < MINIMUM(count, BATCH_CAPACITY); row++) {
        Value value = batch_get(&column, row);
        text.length = 0;
        value_append_text(&text, value, NULL);
        fuzz_require(value.kind != VALUE_TEXT || utf8_is_valid(value.bytes), "text is UTF-8");
    }
    buffer_release(&text);
}

void fuzz_inspect(duckdb_data_chunk batch, const Fields *columns, size_t count) {
    fuzz_require(count <= BATCH_CAPACITY, "a batch has room for its rows");
    duckdb_data_chunk_set_size(batch, count);
    for (size_t i = 0; count > 0 && i < columns->count; i++) {
        inspect_vector(duckdb_data_chunk_get_vector(batch, i), columns->items[i].type, count);
    }
}
