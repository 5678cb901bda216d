/* Opens download sessions, each of which pins a partition's rows and tells their number. */
#include "base/map.h"
#include "table/odps/tunnel.h"

enum {
    /* A range costs a request, and a thread has the same one until it ends. */
    FEWEST_UNIT_ROWS = 32768,
    MOST_UNITS = 256,
    FIRST_POLL_MICROS = 20000,
    LONGEST_POLL_MICROS = 2000000,
};

typedef struct Download {
    const char *id;
    int64_t row_count;
    MetaColumns columns;
} Download;

struct OdpsDownloads {
    pthread_mutex_t lock; /* guards the rest */
    Arena *arena;
    Map by_partition;
};

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

struct OdpsDownloads *odps_downloads_create(Arena *arena) {
    struct OdpsDownloads *downloads = arena_new(arena, struct OdpsDownloads);
    downloads->arena = arena_create_child(arena);
    pthread_mutex_init(&downloads->lock, NULL);
    arena_defer(arena, destroy_lock, &downloads->lock);
    return downloads;
}

static const json_t *open_session(const OdpsTable *table, Arena *arena, const char *partition,
                                  Error *error) {
    OdpsRequest request = tunnel_request(table, arena, partition);
    request.method = "POST";
    properties_set(arena, &request.query, "downloads", "");
    properties_set(arena, &request.query, "asyncmode", "true");
    const json_t *session = tunnel_call(table, arena, &request, error);
    const char *id = json_string_value(json_object_get(session, "DownloadID"));
    request = tunnel_request(table, arena, partition);
    properties_set(arena, &request.query, "downloadid", id);
    for (int64_t pause = FIRST_POLL_MICROS; id && tunnel_status_is(session, "initiating");
         pause = MINIMUM(pause * 2, LONGEST_POLL_MICROS)) {
        session = cancel_sleep(request.cancel, pause, error)
                      ? tunnel_call(table, arena, &request, error)
                      : NULL;
    }
    return session;
}

static const Download *read_session(Arena *arena, const json_t *session, Error *error) {
    Download *download = arena_new(arena, Download);
    const json_t *count = json_object_get(session, "RecordCount");
    download->id = arena_text(arena, json_string_value(json_object_get(session, "DownloadID")));
    download->row_count = json_is_integer(count) ? json_integer_value(count) : -1;
    if (!download->id || download->row_count < 0 || !tunnel_status_is(session, "normal")) {
        const char *status = json_string_value(json_object_get(session, "Status"));
        error_set(error, ERROR_ODPS, "MaxCompute gave no usable download: its status is '%s'",
                  status ? status : "");
        return NULL;
    }
    return odps_read_columns(arena, json_object_get(session, "Schema"), "columns",
                             &download->columns, error)
               ? download
               : NULL;
}

/* If two threads open one at once, the first to finish counts. */
static const Download *find_download(const OdpsTable *table, const char *partition, Error *error) {
    struct OdpsDownloads *downloads = table->downloads;
    Slice key = slice_of(partition);
    pthread_mutex_lock(&downloads->lock);
    const Download *download = map_get(&downloads->by_partition, key);
    pthread_mutex_unlock(&downloads->lock);
    if (download) {
        return download;
    }
    Arena *scratch = arena_create();
    const json_t *session = open_session(table, scratch, partition, error);
    pthread_mutex_lock(&downloads->lock);
    download = map_get(&downloads->by_partition, key);
    if (!download && session) {
        download = read_session(downloads->arena, session, error);
        map_put(downloads->arena, &downloads->by_partition, arena_slice(downloads->arena, key),
                (void *)download);
    }
    pthread_mutex_unlock(&downloads->lock);
    arena_destroy(scratch);
    return download;
}

bool odps_download(const OdpsTable *table, Arena *arena, const char *partition, const bool *needed,
                   Split *split, Error *error) {
    static const FileLayout layout = {.format = &odps_format};
    OdpsFile *file = arena_new(arena, OdpsFile);
    *file = (OdpsFile){
        .base.columns = table->table.columns,
        .table = table,
        .partition = partition,
        .label = tunnel_label(table, arena, partition),
        .places = arena_array(arena, size_t, table->columns.count),
        .types = arena_array(arena, Type, table->columns.count),
    };
    const Download *download = find_download(table, partition, error);
    bool ok = download != NULL;
    for (size_t i = 0; ok && i < table->columns.count; i++) {
        const OdpsColumn *column = &table->columns.items[i];
        ok = !needed[i] || column->is_partition ||
             tunnel_find_source(arena, &download->columns, column, &file->places[i],
                                &file->types[i], error);
    }
    if (!ok) {
        error_prefix(error, "Cannot read %s", file->label);
        return false;
    }
    uint64_t rows = (uint64_t)download->row_count;
    file->session = download->id;
    file->unit_rows = MAXIMUM(rows / MOST_UNITS + 1, (uint64_t)FEWEST_UNIT_ROWS);
    file->base.unit_count = (rows + file->unit_rows - 1) / file->unit_rows;
    file->base.row_count = download->row_count;
    *split = (Split){
        .file = {.path = file->label,
                 .layout = &layout,
                 .match = MATCH_BY_POSITION,
                 .opened = &file->base},
        .counted = ROW_COUNT_EXACT,
        .row_count = rows,
    };
    return true;
}
