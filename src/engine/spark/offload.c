#include "engine/spark/offload.h"

#include "catalog/access.h"
#include "catalog/parameters.h"
#include "engine/scan/state.h"
#include "engine/spark/client.h"
#include "engine/spark/emit.h"

#include <inttypes.h>
#include <string.h>

static const char *parameter(Binder *binder, Parameter name) {
    return parameters_get(binder_session(binder)->instance->parameters, binder_arena(binder), name);
}

static bool is_forced(const Binder *binder) {
    return binder_session(binder)->settings.execution_engine == EXECUTION_SPARK;
}

/* What keeps a query from Spark is an error under 'spark', and under 'auto' a reason to run here.
 */
static bool stay(Binder *binder, Offload *offload, const Error *error) {
    offload->reason = arena_printf(binder_arena(binder), "Runs locally: %s", error->message);
    return !is_forced(binder);
}

static const Catalog *find_catalog(Binder *binder, Error *error) {
    const char *name = parameter(binder, PARAMETER_SPARK_CATALOG);
    if (!*name || !*parameter(binder, PARAMETER_SPARK_URI)) {
        error_set(
            error, ERROR_SPARK,
            "No Spark is set up. Use ALTER SYSTEM SET spark_thrift_uri and spark_catalog_name");
        return NULL;
    }
    return registry_find(binder_session(binder)->instance->registry, binder_arena(binder), name,
                         error);
}

/* The name of a table that is local, or if there is a catalog not in it; else NULL. */
static const char *other_table(const Compiled *compiled, const Catalog *catalog) {
    for (size_t i = 0; i < compiled->tables.count; i++) {
        const Source *table = compiled->tables.items[i];
        if (table->kind != SOURCE_LAKE ||
            (catalog && table->lake.table->context.store != catalog->metastore)) {
            return table->name ? table->name : "";
        }
    }
    return NULL;
}

/* Spark reads as its own user, so Tarn checks each file that it would have opened itself. */
static bool measure_input(const Compiled *compiled, uint64_t *bytes, Error *error) {
    *bytes = 0;
    for (size_t i = 0; i < compiled->scans.count; i++) {
        const Scan *scan = compiled->scans.items[i];
        *bytes += scan->figures.kept_bytes;
        for (size_t file = 0; file < scan->files.count; file++) {
            if (!storage_check(scan->table->context.files.access,
                               scan->files.items[file].split->file.path, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool choose(Binder *binder, const Query *query, const Compiled *compiled, Offload *offload,
                   Error *error) {
    Session *session = binder_session(binder);
    Arena *arena = binder_arena(binder);
    const char *other = other_table(compiled, NULL);
    if (!other && compiled->tables.count > 0) {
        offload->catalog = find_catalog(binder, error);
        if (!offload->catalog) {
            return stay(binder, offload, error);
        }
        other = other_table(compiled, offload->catalog);
    }
    if (other || !offload->catalog) {
        offload->reason =
            other ? arena_printf(arena, "Runs locally: '%s' is not in Spark's catalog", other)
                  : "Runs locally: it reads no table";
        return true;
    }
    uint64_t bytes = 0;
    if (!measure_input(compiled, &bytes, error)) {
        return false;
    }
    int64_t limit = parameters_number(session->instance->parameters, PARAMETER_SPARK_OFFLOAD_BYTES);
    bool large = bytes > (uint64_t)limit;
    const char *size = arena_printf(
        arena, "its input of %" PRIu64 " bytes is %s spark_offload_bytes (%" PRId64 ")", bytes,
        large ? "over" : "within", limit);
    if (!large && !is_forced(binder)) {
        offload->reason = arena_printf(arena, "Runs locally: %s", size);
        return true;
    }
    if (!access_check(session, PRIVILEGE_USE_SPARK, error)) {
        return stay(binder, offload, error);
    }
    SparkEmitter emitter = {.arena = arena,
                            .sql = buffer_create(arena),
                            .iceberg_catalog = parameter(binder, PARAMETER_SPARK_ICEBERG_CATALOG)};
    spark_emit_result(&emitter, query);
    if (emitter.obstacle) {
        error_set(error, ERROR_NOT_SUPPORTED, "Spark has no form with the same meaning for %s%s",
                  emitter.obstacle,
                  is_forced(binder) ? ". SET execution_engine = 'auto' or 'local'" : "");
        return stay(binder, offload, error);
    }
    offload->sql = buffer_text(emitter.sql);
    offload->reason = arena_printf(arena, "Runs on Spark: %s",
                                   is_forced(binder) ? "execution_engine is 'spark'" : size);
    return true;
}

bool offload_compile(Binder *binder, Query *query, bool explained, Compiled *compiled,
                     Offload *offload, Error *error) {
    bool is_local = binder_session(binder)->settings.execution_engine == EXECUTION_LOCAL;
    bool may_leave = !is_local && *parameter(binder, PARAMETER_SPARK_URI);
    *offload = (Offload){0};
    if (!compile_query(binder, query, explained || may_leave, compiled, error)) {
        return false;
    }
    Error obstacle = {0};
    if (!is_local && !choose(binder, query, compiled, offload, &obstacle)) {
        *error = obstacle;
        return false;
    }
    return true;
}

bool offload_run(Binder *binder, Offload *offload, const ResultColumns *columns, RowSink *sink,
                 Error *error) {
    if (!offload->sql) {
        return true;
    }
    Session *session = binder_session(binder);
    SparkRun run = {.uri = parameter(binder, PARAMETER_SPARK_URI),
                    .keys = &offload->catalog->properties,
                    .settings = spark_settings(binder_arena(binder)),
                    .sql = offload->sql,
                    .columns = columns,
                    .sink = sink,
                    .cancel = &session->cancel};
    if (spark_run(&run, error)) {
        return true;
    }
    /* Spark finds these while it plans, so the sink has not been begun. */
    bool refused = error->code == ERROR_SPARK &&
                   (strstr(error->message, "[UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.") ||
                    strstr(error->message, "[UNRESOLVED_COLUMN."));
    if (!refused || is_forced(binder)) {
        return false;
    }
    session_warn(session, WARNING_NOTE, error->code, "The query ran locally. %s", error->message);
    *error = (Error){0};
    offload->sql = NULL;
    return true;
}
