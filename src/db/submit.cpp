#include "db/submit.h"

#include <duckdb/main/capi/capi_internal.hpp>
#include <duckdb/main/client_context.hpp>

using duckdb::make_uniq;

void db_submit(duckdb_connection connection, const char *sql, const duckdb_value *parameters,
               size_t parameter_count, duckdb_result *result) {
    try {
        duckdb::vector<duckdb::Value> values;
        for (size_t i = 0; i < parameter_count; i++) {
            values.push_back(*reinterpret_cast<duckdb::Value *>(parameters[i]));
        }
        auto query = reinterpret_cast<duckdb::Connection *>(connection)->Submit(sql, values);
        if (!query->HasError() && duckdb::StreamsByDefault(query->GetStatementType(), *query)) {
            duckdb::DuckDBTranslateStreamResult(
                make_uniq<duckdb::QueryResultStream<>>(std::move(query)), result);
        } else {
            query->Complete();
            duckdb::DuckDBTranslateResult(std::move(query), result);
        }
    } catch (const std::exception &exception) {
        duckdb::DuckDBTranslateResult(make_uniq<duckdb::QueryResult>(duckdb::ErrorData(exception)),
                                      result);
    }
}

void db_track_progress(duckdb_connection connection) {
    auto &config = reinterpret_cast<duckdb::Connection *>(connection)->context->config;
    config.enable_progress_bar = true;
    config.print_progress_bar = false;
}
