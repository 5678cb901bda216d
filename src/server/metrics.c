#include "server/metrics.h"

#include "base/calendar.h"
#include "catalog/admission.h"
#include "catalog/system.h"
#include "storage/storage.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    FIRST_BUCKET_MICROS = 1000,
    MOST_HTTP_CLIENTS = 16,
    HTTP_IDLE_SECONDS = 10,
};

typedef struct Endpoint {
    Instance *instance;
    const Metrics *metrics;
} Endpoint;

void metrics_count_duration(Metrics *metrics, int64_t micros) {
    size_t bucket = 0;
    for (int64_t bound = FIRST_BUCKET_MICROS; micros > bound && bucket < DURATION_BUCKETS - 1;
         bound *= 10) {
        bucket++;
    }
    metrics->durations[bucket]++;
    metrics->statement_micros += (uint64_t)micros;
}

static void write_heading(Buffer *page, const char *name, const char *type, const char *help) {
    buffer_printf(page, "# HELP tarn_%s %s\n# TYPE tarn_%s %s\n", name, help, name, type);
}

static void write_metric(Buffer *page, const char *name, uint64_t value, const char *help) {
    write_heading(page, name, text_ends_with(name, "_total") ? "counter" : "gauge", help);
    buffer_printf(page, "tarn_%s %" PRIu64 "\n", name, value);
}

static void write_durations(Buffer *page, const Metrics *metrics) {
    write_heading(page, "statement_seconds", "histogram", "How long statements took.");
    uint64_t count = 0;
    double bound = (double)FIRST_BUCKET_MICROS / MICROS_PER_SECOND;
    for (size_t i = 0; i + 1 < DURATION_BUCKETS; i++) {
        count += metrics->durations[i];
        buffer_printf(page, "tarn_statement_seconds_bucket{le=\"%g\"} %" PRIu64 "\n", bound, count);
        bound *= 10;
    }
    count += metrics->durations[DURATION_BUCKETS - 1];
    buffer_printf(page,
                  "tarn_statement_seconds_bucket{le=\"+Inf\"} %" PRIu64 "\n"
                  "tarn_statement_seconds_count %" PRIu64 "\ntarn_statement_seconds_sum %.6f\n",
                  count, count, (double)metrics->statement_micros / MICROS_PER_SECOND);
}

static bool ask_engine(const Endpoint *endpoint, Arena *arena, const char *sql, DbRows *rows,
                       Error *error) {
    DbConnection *connection = db_connect(endpoint->instance->database, NULL, error);
    bool answered = connection && db_query(connection, arena, sql, DB_NO_PARAMETERS, rows, error);
    db_disconnect(connection);
    return answered;
}

static void write_resources(const Endpoint *endpoint, Arena *arena, Buffer *page) {
    static const char query[] = "SELECT sum(memory_usage_bytes)::BIGINT,"
                                " sum(temporary_storage_bytes)::BIGINT FROM duckdb_memory()";
    DbRows rows;
    if (ask_engine(endpoint, arena, query, &rows, &(Error){0})) {
        write_metric(page, "engine_memory_bytes", (uint64_t)rows.items[0][0].integer,
                     "Memory held under --memory-limit.");
        write_metric(page, "spill_bytes", (uint64_t)rows.items[0][1].integer,
                     "What running queries have spilled to disk.");
    }
    struct statvfs disk;
    if (statvfs(endpoint->instance->options.data_folder, &disk) == 0) {
        write_metric(page, "data_folder_free_bytes", disk.f_bavail * disk.f_frsize,
                     "Free space on the data folder's disk.");
    }
}

static void write_storage(const Instance *instance, Buffer *page) {
    StorageFigures figures = storage_total_figures(instance->storage);
    write_metric(page, "lake_read_bytes_total", figures.bytes_read, "Read from lake files.");
    write_metric(page, "lake_written_bytes_total", figures.bytes_written, "Written to lake files.");
    write_metric(page, "block_cache_hits_total", figures.cache_hits,
                 "Blocks of remote files that were cached.");
    write_metric(page, "block_cache_misses_total", figures.cache_misses,
                 "Blocks of remote files that were fetched.");
}

static void write_metrics(const Endpoint *endpoint, Arena *arena, Buffer *page) {
    const Instance *instance = endpoint->instance;
    const Metrics *metrics = endpoint->metrics;
    SessionCounts sessions = sessions_count(instance->sessions);
    AdmissionCounts queries = admission_count(instance->admission);
    write_metric(page, "uptime_seconds",
                 (uint64_t)(clock_monotonic() - instance->started) / MICROS_PER_SECOND,
                 "Time since the start.");
    write_metric(page, "connections", sessions.open, "Open connections.");
    write_metric(page, "connections_total", sessions.ever_opened, "Connections opened.");
    write_metric(page, "refused_connections_total", metrics->refused_connections,
                 "Connections refused by a limit or at login.");
    write_metric(page, "running_statements", sessions.running, "Statements under way.");
    write_metric(page, "running_queries", queries.running, "Queries that hold a slot.");
    write_metric(page, "queued_queries", queries.queued, "Queries that wait for a slot.");
    write_metric(page, "statements_total", sessions.statements, "Statements begun.");
    write_metric(page, "failed_statements_total", metrics->failed_statements,
                 "Statements that ended in an error.");
    write_metric(page, "denied_statements_total", metrics->denials,
                 "Statements that lacked a privilege.");
    write_metric(page, "slow_statements_total", metrics->slow_statements,
                 "Statements that took slow_query_milliseconds or more.");
    write_metric(page, "rows_sent_total", metrics->rows_sent, "Rows sent to clients.");
    write_durations(page, metrics);
    write_resources(endpoint, arena, page);
    write_storage(instance, page);
}

static unsigned write_page(const Endpoint *endpoint, Arena *arena, const char *path, Buffer *page) {
    if (strcmp(path, "/metrics") == 0) {
        write_metrics(endpoint, arena, page);
        return MHD_HTTP_OK;
    }
    if (strcmp(path, "/health") != 0) {
        buffer_append_text(page, "Ask for /metrics or /health\n");
        return MHD_HTTP_NOT_FOUND;
    }
    Error error = {0};
    bool healthy = ask_engine(endpoint, arena, "SELECT count(*) FROM " SYSTEM_SCHEMA ".accounts",
                              &(DbRows){0}, &error);
    buffer_printf(page, "%s\n", healthy ? "ok" : error.message);
    return healthy ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

static enum MHD_Result answer(void *endpoint, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              // NOLINTNEXTLINE(readability-non-const-parameter): the library's type
                              size_t *upload_size, void **state) {
    (void)method, (void)version, (void)upload, (void)upload_size, (void)state;
    Arena *arena = arena_create();
    Buffer *page = buffer_create(arena);
    unsigned status = write_page(endpoint, arena, path, page);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(page->length, page->data, MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; version=0.0.4");
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    arena_destroy(arena);
    return queued;
}

static void stop(void *daemon) {
    MHD_stop_daemon(daemon);
}

bool metrics_serve(Arena *arena, Instance *instance, const Metrics *metrics, int listener,
                   Error *error) {
    Endpoint *endpoint = arena_new(arena, Endpoint);
    *endpoint = (Endpoint){instance, metrics};
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, endpoint, MHD_OPTION_LISTEN_SOCKET,
        listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_HTTP_CLIENTS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)HTTP_IDLE_SECONDS, MHD_OPTION_END);
    if (!daemon) {
        close(listener);
        return fail(error, ERROR_IO, "Cannot serve --metrics-port");
    }
    arena_defer(arena, stop, daemon);
    return true;
}
