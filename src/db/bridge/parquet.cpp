/* Drives the function that DuckDB's read_parquet runs for each file, with footers that Tarn caches.
 * The library exports nothing else of its Parquet reader. */
#include "db/bridge/parquet.hpp"

struct DbParquetGroup {
    explicit DbParquetGroup(duckdb::ClientContext &client) : context(client), thread(client) {
    }
    duckdb::ClientContext &context;
    duckdb::ThreadContext thread;
    duckdb::table_function_t decode = nullptr;
    const duckdb::FunctionData *bound = nullptr;
    duckdb::unique_ptr<duckdb::GlobalTableFunctionState> global;
    duckdb::unique_ptr<duckdb::LocalTableFunctionState> local;
    duckdb::DataChunk chunk;
    bool filter_can_fail = false;
    int64_t *positions = nullptr; /* from the chunk's last column */

    duckdb::TableFunctionInput input() {
        return {bound, local.get(), global.get()};
    }
};

namespace duckdb::parquet_bridge {

Binding bind_function(ClientContext &context, const TableFunction &unbound, const string &name,
                      named_argument_map_t options, const FunctionData *earlier) {
    vector<Value> arguments = {Value(name)};
    vector<LogicalType> no_types;
    vector<Identifier> no_names;
    BoundTableFunction function(unbound);
    TableFunctionRef reference;
    TableFunctionBindInput input(arguments, options, no_types, no_names, nullptr, nullptr, function,
                                 reference);
    TableFunctionFileBindInput file_input;
    file_input.schema_only = true;
    file_input.file_bind_data = earlier;
    input.multi_file_input = &file_input;
    Binding binding;
    binding.data = function.bind(context, input, binding.types, binding.names);
    return binding;
}

/* read_parquet shows its parts only once it is bound, here to no files. */
const Decoder &decoder_of(ClientContext &context) {
    static const char key[] = "tarn_parquet";
    if (!context.registered_state->Get<Decoder>(key)) {
        auto &entry = ExtensionLoader(*context.db, "tarn").GetTableFunction("read_parquet");
        named_argument_map_t options;
        options["allow_empty"] = Value::BOOLEAN(true);
        auto binding = bind_function(context, *entry.functions.GetFunctionByOffset(0),
                                     BRIDGE_SCHEME "*", options, nullptr);
        const auto &parts = static_cast<TableFunctionMultiFileWrapper &>(
            *binding.data->Cast<MultiFileBindData>().interface);
        auto decoder = make_shared_ptr<Decoder>();
        decoder->function = parts.function;
        decoder->settings = parts.settings;
        context.registered_state->Insert(key, std::move(decoder));
    }
    return *context.registered_state->Get<Decoder>(key);
}

namespace {

void begin_decoding(DbParquetGroup &group, const DbParquetRequest &request,
                    const TableFunction &function) {
    vector<column_t> columns;
    vector<LogicalType> types;
    TableFilterSet filters;
    vector<MultiFileGlobalIndex> filtered;
    for (size_t i = 0; i < request.column_count; i++) {
        columns.push_back(request.columns[i]);
        types.push_back(request.footer->types[request.columns[i]]);
        if (request.filters[i]) {
            const auto &filter =
                ExpressionFilter::GetExpressionFilter(request.filters[i]->filter, "Parquet");
            group.filter_can_fail = group.filter_can_fail || filter.expr->CanThrow();
            filters.PushFilter(ProjectionIndex(i), filter.Copy());
            filtered.emplace_back(i);
        }
    }
    if (request.positions) {
        columns.push_back(MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
        types.emplace_back(LogicalType::BIGINT);
        group.positions = request.positions;
    }
    group.chunk.Initialize(group.context, types);
    TableFunctionFileInitInput file_input;
    file_input.filter_global_indices = &filtered;
    TableFunctionInitInput input(group.bound, columns, {}, filtered.empty() ? nullptr : &filters);
    input.multi_file_input = &file_input;
    group.global = function.init_global(group.context, input);
    ExecutionContext execution(group.context, group.thread, nullptr);
    group.local = function.init_local(execution, input, group.global.get());
}

void start(DbParquetGroup &group, const DbParquetRequest &request) {
    tarn::Loan loan(group.context, request.file);
    const auto &decoder = decoder_of(group.context);
    group.decode = decoder.function.function;
    group.bound = request.footer->bound.get();
    begin_decoding(group, request, decoder.function);
    auto input = group.input();
    /* A claim only counts on to the next row group. */
    for (size_t i = 0; i <= request.group; i++) {
        decoder.settings.claim_batch(group.context, input);
    }
    decoder.settings.prepare_batch(group.context, input);
    auto reading = decoder.settings.schedule_io(group.context, input);
    if (reading.GetResultType() == AsyncResultType::BLOCKED) {
        reading.ExecuteTasksSynchronously();
    }
}

size_t decode(DbParquetGroup &group, const duckdb_vector *vectors) {
    auto input = group.input();
    group.chunk.Reset();
    group.decode(group.context, input, group.chunk);
    idx_t count = group.chunk.size();
    idx_t width = group.chunk.ColumnCount();
    if (group.positions && count > 0) {
        auto &numbers = group.chunk.data[--width];
        numbers.Flatten();
        std::copy_n(FlatVector::GetData<int64_t>(numbers), count, group.positions);
    }
    for (idx_t i = 0; count > 0 && i < width; i++) {
        auto &target = tarn::unwrap(vectors[i]);
        if (target.GetType() == group.chunk.data[i].GetType()) {
            target.Reference(group.chunk.data[i]);
        } else {
            VectorOperations::DefaultCast(group.chunk.data[i], target, count); /* INT96 */
        }
    }
    return count;
}

} // namespace
} // namespace duckdb::parquet_bridge

namespace bridge = duckdb::parquet_bridge;

DbParquetGroup *db_parquet_open_group(duckdb_connection connection, const DbParquetRequest *request,
                                      Error *error) {
    auto group = std::make_unique<DbParquetGroup>(tarn::context_of(connection));
    bool ok = bridge::decoding(error, false, [&] { bridge::start(*group, *request); });
    return ok ? group.release() : nullptr;
}

bool db_parquet_next(DbParquetGroup *group, const duckdb_vector *vectors, size_t *count,
                     Error *error) {
    return bridge::decoding(error, group->filter_can_fail,
                            [&] { *count = bridge::decode(*group, vectors); });
}

void db_parquet_close_group(void *group) {
    delete static_cast<DbParquetGroup *>(group);
}
