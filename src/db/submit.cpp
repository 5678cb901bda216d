#include "db/submit.h"

#include <duckdb/main/capi/capi_internal.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

#include <chrono>
#include <thread>

namespace duckdb {
namespace {

constexpr size_t MOST_PARSED_STATEMENTS = 16;
constexpr size_t LONGEST_PARSED_STATEMENT = 4096;

/* Parsing is a third of a key lookup's time. Nothing here is bound, so DDL cannot outdate it. */
struct ParsedStatements : ClientContextState {
    unordered_map<string, unique_ptr<SQLStatement>> by_text;
};

unique_ptr<SQLStatement> parse_once(Connection &connection, const string &sql) {
    auto &known =
        connection.context->registered_state->GetOrCreate<ParsedStatements>("tarn_parsed")->by_text;
    auto found = known.find(sql);
    if (found == known.end()) {
        if (known.size() == MOST_PARSED_STATEMENTS) {
            known.clear();
        }
        found = known.emplace(sql, std::move(connection.ExtractStatements(sql).at(0))).first;
    }
    return found->second->Copy();
}

unique_ptr<QueryResult> submit(Connection &connection, const string &sql, vector<Value> &values) {
    bool recurs = !values.empty() && sql.size() <= LONGEST_PARSED_STATEMENT;
    return recurs ? connection.Submit(parse_once(connection, sql), values)
                  : connection.Submit(sql, values);
}

/* DuckDB's own fetch spins for as long as other threads have all of the query's tasks. This one
 * dozes, for a small share of the time that it has been idle. */
void work_until_observable(QueryResultStream<> &stream) {
    using namespace std::chrono_literals;
    using Clock = std::chrono::steady_clock;
    auto idle_since = Clock::now();
    for (auto state = stream.ExecuteTask(); !IsObservable(state); state = stream.ExecuteTask()) {
        auto idle = Clock::now() - idle_since;
        if (state == QueryResultState::BLOCKED) {
            stream.WaitForTask();
        } else if (state != QueryResultState::NO_TASKS_AVAILABLE) {
            idle_since += idle;
        } else if (idle > 100us) {
            std::this_thread::sleep_for(std::min<Clock::duration>(idle / 32, 2ms));
        }
    }
}

} // namespace
} // namespace duckdb

using duckdb::make_uniq;

void db_submit(duckdb_connection connection, const char *sql, const duckdb_value *parameters,
               size_t parameter_count, duckdb_result *result) {
    try {
        duckdb::vector<duckdb::Value> values;
        for (size_t i = 0; i < parameter_count; i++) {
            values.push_back(*reinterpret_cast<duckdb::Value *>(parameters[i]));
        }
        auto query =
            duckdb::submit(*reinterpret_cast<duckdb::Connection *>(connection), sql, values);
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

duckdb_data_chunk db_fetch(duckdb_result *result) {
    auto &stream = static_cast<duckdb::DuckDBResultData *>(result->internal_data)->stream;
    try {
        if (stream) {
            duckdb::work_until_observable(*stream);
        }
    } catch (const std::exception &exception) {
        stream->SetError(duckdb::ErrorData(exception));
    }
    return duckdb_result_error(result) ? nullptr : duckdb_fetch_chunk(*result);
}

void db_track_progress(duckdb_connection connection) {
    auto &config = reinterpret_cast<duckdb::Connection *>(connection)->context->config;
    config.enable_progress_bar = true;
    config.print_progress_bar = false;
}
