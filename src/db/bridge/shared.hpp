/* What the C++ bridges share. Include it after DuckDB's headers, which Tarn's macros would upset.
 */
#pragma once

#include <duckdb/main/capi/capi_internal.hpp>
#include <duckdb/planner/table_filter.hpp>

extern "C" {
#include "db/bridge/bridge.h"
#include "db/bridge/vector.h"
}

struct DbFilter {
    duckdb::ClientContext &context;
    const duckdb::TableFilter &filter;
    duckdb::LogicalType type;
};

namespace tarn {

inline duckdb::ClientContext &context_of(duckdb_connection connection) {
    return *reinterpret_cast<duckdb::Connection *>(connection)->context;
}

inline duckdb::DatabaseInstance &instance_of(duckdb_database database) {
    return *reinterpret_cast<duckdb::DatabaseWrapper *>(database)->database->instance;
}

inline duckdb::Vector &unwrap(duckdb_vector vector) {
    return *reinterpret_cast<duckdb::Vector *>(vector);
}

inline duckdb_vector wrap(duckdb::Vector &vector) {
    return reinterpret_cast<duckdb_vector>(&vector);
}

inline const duckdb::Value &unwrap(duckdb_value value) {
    return *reinterpret_cast<duckdb::Value *>(value);
}

/* Throws if there is none. */
void *find_object(duckdb::ClientContext &context, uint64_t id);

/* While it lives, BRIDGE_LOANED_NAME means `file` on this thread. So a name that is cached along
 * with a footer leads each statement to the file as that statement opened it. */
class Loan {
  public:
    Loan(duckdb::ClientContext &client, void *file);
    Loan(const Loan &) = delete;
    ~Loan();

  private:
    duckdb::ClientContext &context;
};

/* Sends an Error through DuckDB. */
inline void check(bool ok, const Error &error) {
    if (!ok) {
        throw duckdb::IOException(duckdb::string(db_error_text(&error).text));
    }
}

/* Keeps exceptions from reaching C. */
template <class Work> bool guarded(Error *error, Work work) {
    try {
        work();
        return true;
    } catch (const std::exception &exception) {
        duckdb::ErrorData data(exception);
        return db_fail(error, duckdb::ErrorTypeToC(data.Type()), data.Message().c_str());
    }
}

} // namespace tarn
