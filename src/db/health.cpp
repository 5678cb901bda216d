#include "db/health.h"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/capi/capi_internal.hpp>
#include <duckdb/main/database_manager.hpp>

using duckdb::ValidChecker;

bool db_has_stopped(duckdb_database database) {
    auto &instance = *reinterpret_cast<duckdb::DatabaseWrapper *>(database)->database->instance;
    bool stopped = ValidChecker::IsInvalidated(instance);
    for (auto &attached : duckdb::DatabaseManager::Get(instance).GetDatabases()) {
        stopped = stopped || ValidChecker::IsInvalidated(*attached);
    }
    return stopped;
}
