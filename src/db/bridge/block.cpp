/* A COPY format that hands blocks of rows to C. The C API's formats get one batch at a time, on one
 * thread. */
#include <duckdb/function/copy_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/parsed_data/copy_info.hpp>

#include "db/bridge/block.hpp"

namespace duckdb {
namespace {

using tarn::check;

struct BoundSink : TableFunctionData {
    DbSink *sink = nullptr;
    mutex appending;

    bool SupportStatementCache() const override {
        return false;
    }
};

struct Prepared : PreparedBatchData {
    Prepared(void *made, void (*release)(void *)) : object(made, release) {
    }
    std::unique_ptr<void, void (*)(void *)> object;
};

void list_options(ClientContext &, CopyOptionsInput &input) {
    for (const char *name : {"sink", "batch_size", "batch_size_bytes"}) {
        input.options[name] = CopyOption(LogicalType::UBIGINT, CopyOptionMode::WRITE_ONLY);
    }
}

unique_ptr<FunctionData> bind(ClientContext &context, CopyFunctionBindInput &input,
                              const vector<Identifier> &, const vector<LogicalType> &) {
    auto bound = make_uniq<BoundSink>();
    auto number = input.info.options.at("sink").at(0).GetValue<uint64_t>();
    bound->sink = static_cast<DbSink *>(tarn::find_object(context, number));
    return unique_ptr<FunctionData>(bound.release());
}

unique_ptr<GlobalFunctionData> start(ClientContext &, FunctionData &, const string &) {
    return make_uniq<GlobalFunctionData>();
}

unique_ptr<LocalFunctionData> start_thread(ExecutionContext &, FunctionData &) {
    return make_uniq<LocalFunctionData>();
}

CopyFunctionExecutionMode choose_mode(bool ordered, bool has_batch_index) {
    if (!ordered) {
        return CopyFunctionExecutionMode::PARALLEL_COPY_TO_FILE;
    }
    return has_batch_index ? CopyFunctionExecutionMode::BATCH_COPY_TO_FILE
                           : CopyFunctionExecutionMode::REGULAR_COPY_TO_FILE;
}

unique_ptr<PreparedBatchData> prepare(ClientContext &context, FunctionData &bound,
                                      GlobalFunctionData &, unique_ptr<ColumnDataCollection> rows) {
    DbSink *sink = bound.Cast<BoundSink>().sink;
    Error error;
    void *made = sink->prepare(sink->context, new DbBlock{context, std::move(rows)}, &error);
    check(made != nullptr, error);
    return make_uniq<Prepared>(made, sink->release);
}

void append(ClientContext &, FunctionData &data, GlobalFunctionData &, PreparedBatchData &batch) {
    auto &bound = data.Cast<BoundSink>();
    lock_guard<mutex> guard(bound.appending);
    Error error;
    check(bound.sink->append(bound.sink->context, batch.Cast<Prepared>().object.get(), &error),
          error);
}

void finish(ClientContext &, FunctionData &bound, GlobalFunctionData &) {
    DbSink *sink = bound.Cast<BoundSink>().sink;
    Error error;
    check(sink->finish(sink->context, &error), error);
}

} // namespace
} // namespace duckdb

bool bridge_install_sink(duckdb_database database, Error *error) {
    return tarn::guarded(error, [&] {
        duckdb::CopyFunction function("tarn_sink");
        function.copy_options = duckdb::list_options;
        function.copy_to_bind = duckdb::bind;
        function.copy_to_initialize_global = duckdb::start;
        function.copy_to_initialize_local = duckdb::start_thread;
        function.execution_mode = duckdb::choose_mode;
        function.prepare_batch = duckdb::prepare;
        function.flush_batch = duckdb::append;
        function.copy_to_finalize = duckdb::finish;
        duckdb::ExtensionLoader(tarn::instance_of(database), "tarn").RegisterFunction(function);
    });
}

bool db_block_visit(DbBlock *block, DbBlockVisitor visit, void *context, Error *error) {
    bool going = true;
    auto scan = [&] {
        duckdb::ColumnDataScanState state;
        duckdb::DataChunk batch;
        block->rows->InitializeScan(state);
        block->rows->InitializeScanChunk(batch);
        while (going && block->rows->Scan(state, batch)) {
            going = visit(context, reinterpret_cast<duckdb_data_chunk>(&batch), error);
        }
    };
    return tarn::guarded(error, scan) && going;
}

DbBlock *db_block_create(const DbBlock *model, size_t width, Error *error) {
    DbBlock *block = nullptr;
    tarn::guarded(error, [&] {
        auto types = model->rows->Types();
        types.resize(width);
        auto rows = duckdb::make_uniq<duckdb::ColumnDataCollection>(model->context, types);
        block = new DbBlock{model->context, std::move(rows)};
    });
    return block;
}

bool db_block_append(DbBlock *block, duckdb_data_chunk batch, size_t first, size_t count,
                     Error *error) {
    return tarn::guarded(error, [&] {
        auto &whole = *reinterpret_cast<duckdb::DataChunk *>(batch);
        duckdb::DataChunk part;
        part.InitializeEmpty(block->rows->Types());
        for (size_t i = 0; i < part.ColumnCount(); i++) {
            part.data[i].Slice(whole.data[i], first, first + count);
        }
        part.CheckCardinality(count);
        block->rows->Append(part);
    });
}

void db_block_free(void *block) {
    delete static_cast<DbBlock *>(block);
}
