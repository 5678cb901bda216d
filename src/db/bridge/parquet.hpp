/* What parquet_footer.cpp, which reads a footer, shares with parquet.cpp, which decodes rows. */
#pragma once

#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/common/multi_file/table_function_multi_file.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/execution_context.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parallel/thread_context.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/table_filter_set.hpp>
#include <duckdb/storage/object_cache.hpp>
#include <parquet_file_metadata_cache.hpp>
#include <parquet_types.h>

#include <algorithm>
#include <list>

#include "db/bridge/shared.hpp"

extern "C" {
#include "db/bridge/parquet.h"
}

struct DbParquetFooter {
    duckdb::string name; /* by which `bound` opens the file */
    duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> cached;
    duckdb::unique_ptr<duckdb::FunctionData> bound;
    duckdb::vector<duckdb::LogicalType> types;
    DbParquetColumn schema = {};
    std::list<std::vector<DbParquetColumn>> owned_columns;
    std::list<std::string> owned_texts;
    std::vector<DbParquetRange> ranges; /* by group, then by column */
    std::vector<DbParquetChunk> chunks; /* by group, then by leaf */

    const duckdb_parquet::FileMetaData &metadata() const {
        return *cached->metadata;
    }
    /* Only while the footer is being read, when nothing else has it. */
    duckdb_parquet::FileMetaData &unshared_metadata() {
        return const_cast<duckdb_parquet::FileMetaData &>(metadata());
    }
};

namespace duckdb::parquet_bridge {

struct Binding {
    unique_ptr<FunctionData> data;
    vector<LogicalType> types;
    vector<Identifier> names;
};

Binding bind_function(ClientContext &context, const TableFunction &unbound, const string &name,
                      named_argument_map_t options, const FunctionData *earlier);

struct Decoder : ClientContextState {
    TableFunction function;
    TableFunctionMultiFileSettings settings;
};

const Decoder &decoder_of(ClientContext &context);

/* The decoder reports damage with exceptions of every kind, so all but a few mean damage. */
template <class Work> bool decoding(Error *error, bool filter_can_fail, Work work) {
    try {
        work();
        return true;
    } catch (const std::exception &exception) {
        ErrorData data(exception);
        auto type = data.Type();
        bool is_from_filter = filter_can_fail && (type == ExceptionType::OUT_OF_RANGE ||
                                                  type == ExceptionType::CONVERSION);
        bool keeps_type = is_from_filter || type == ExceptionType::INTERRUPT ||
                          type == ExceptionType::OUT_OF_MEMORY;
        db_fail(error, keeps_type ? ErrorTypeToC(type) : DUCKDB_ERROR_IO, data.Message().c_str());
        if (error->code == ERROR_IO) {
            error->code = ERROR_UNREADABLE_FILE;
        }
        return false;
    }
}

} // namespace duckdb::parquet_bridge
