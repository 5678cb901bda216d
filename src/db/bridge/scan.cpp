/* The table function tarn_scan(id), with the filters and vectors that it hands to C. */
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/partition_stats.hpp>
#include <duckdb/function/table_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/table_filter_set.hpp>
#include <duckdb/planner/table_filter_state.hpp>
#include <duckdb/storage/table/column_segment.hpp>

#include "db/bridge/shared.hpp"

#include <atomic>

extern "C" {
#include "db/bridge/scan.h"
}

namespace duckdb {
namespace {

using tarn::unwrap;

/* DuckDB's queue already orders the binding before the tasks that use it. ThreadSanitizer cannot
 * see into that queue, and the atomic shows it the same order. */
struct Bound : FunctionData {
    explicit Bound(DbScan &source) {
        scan.store(&source);
    }
    unique_ptr<FunctionData> Copy() const override {
        return make_uniq<Bound>(*scan.load());
    }
    bool Equals(const FunctionData &other) const override {
        return scan.load() == other.Cast<Bound>().scan.load();
    }
    std::atomic<DbScan *> scan{nullptr};
};

DbScan &scan_of(optional_ptr<const FunctionData> data) {
    return *data->Cast<Bound>().scan.load();
}

const LogicalType &type_of(const DbScanColumn &column) {
    return *reinterpret_cast<LogicalType *>(column.type);
}

const ExpressionFilter &expression_of(const DbFilter *filter) {
    return ExpressionFilter::GetExpressionFilter(filter->filter, "tarn_scan");
}

using Owned = std::unique_ptr<void, void (*)(void *)>;

struct Run : GlobalTableFunctionState {
    idx_t MaxThreads() const override {
        return thread_limit;
    }
    idx_t thread_limit = 1;
    vector<size_t> columns;
    vector<LogicalType> types;
    vector<unique_ptr<DbFilter>> owned_filters;
    vector<const DbFilter *> filters;
    vector<optional_idx> outputs; /* for each output, its place in `columns` */
    DbScanRequest request = {};
    Owned state = {nullptr, nullptr};
};

/* One column's filter, as one thread has found it to behave. */
struct FilterUse {
    idx_t column;
    unique_ptr<TableFilterState> state;
    idx_t rows_in = 1;
    idx_t rows_out = 1;

    double passing_share() const {
        return double(rows_out) / double(rows_in);
    }
};

struct Thread : LocalTableFunctionState {
    DataChunk chunk;
    vector<duckdb_vector> vectors;
    vector<FilterUse> filters; /* in the order of their use */
    bool may_reorder = true;
    idx_t batch_count = 0;
    uint64_t sequence = 0;
    Owned state = {nullptr, nullptr};
};

unique_ptr<FunctionData> bind(ClientContext &context, TableFunctionBindInput &input,
                              vector<LogicalType> &types, vector<Identifier> &names) {
    auto &scan =
        *static_cast<DbScan *>(tarn::find_object(context, input.inputs[0].GetValue<uint64_t>()));
    for (size_t i = 0; i < scan.column_count; i++) {
        names.emplace_back(scan.columns[i].name);
        types.push_back(type_of(scan.columns[i]));
    }
    if (names.empty()) {
        names.emplace_back("nothing");
        types.emplace_back(LogicalType::BOOLEAN);
    }
    return make_uniq<Bound>(scan);
}

/* Lets COUNT(*) ask for no column. */
virtual_column_map_t virtual_columns(ClientContext &, optional_ptr<FunctionData>) {
    virtual_column_map_t columns;
    columns.emplace(COLUMN_IDENTIFIER_EMPTY, TableColumn("", LogicalType::BOOLEAN));
    return columns;
}

unique_ptr<GlobalTableFunctionState> begin_run(ClientContext &context,
                                               TableFunctionInitInput &input) {
    auto &scan = scan_of(input.bind_data);
    auto run = make_uniq<Run>();
    run->thread_limit = scan.thread_limit;
    vector<optional_idx> places;
    for (idx_t i = 0; i < input.column_ids.size(); i++) {
        column_t column = input.column_ids[i];
        if (column >= scan.column_count) {
            places.emplace_back();
            continue;
        }
        places.emplace_back(run->columns.size());
        run->columns.push_back(column);
        run->types.push_back(type_of(scan.columns[column]));
        run->filters.push_back(nullptr);
        if (input.filters && input.filters->HasFilter(ProjectionIndex(i))) {
            const auto &filter = input.filters->GetFilterByColumnIndex(ProjectionIndex(i));
            run->owned_filters.push_back(
                make_uniq<DbFilter>(DbFilter{context, filter, run->types.back()}));
            run->filters.back() = run->owned_filters.back().get();
        }
    }
    for (idx_t projected : input.projection_ids) {
        run->outputs.push_back(places[projected]);
    }
    if (input.projection_ids.empty()) {
        run->outputs = places;
    }
    run->request = {run->columns.data(), run->columns.size(), run->filters.data()};
    run->state = Owned(scan.methods->begin_run(&scan, &run->request), scan.methods->end_run);
    return unique_ptr<GlobalTableFunctionState>(run.release());
}

unique_ptr<LocalTableFunctionState> begin_thread(ExecutionContext &context,
                                                 TableFunctionInitInput &input,
                                                 GlobalTableFunctionState *global) {
    const auto &methods = *scan_of(input.bind_data).methods;
    const auto &run = global->Cast<Run>();
    auto thread = make_uniq<Thread>();
    if (!run.types.empty()) {
        thread->chunk.Initialize(context.client, run.types);
    }
    for (auto &column : thread->chunk.data) {
        thread->vectors.push_back(tarn::wrap(column));
    }
    for (idx_t i = 0; i < run.filters.size(); i++) {
        if (run.filters[i] &&
            !ExpressionFilter::IsRootNonSelectivityOptionalFilter(run.filters[i]->filter)) {
            thread->filters.push_back({i, nullptr});
            /* Whether one fails must not depend on which others ran before it. */
            thread->may_reorder =
                thread->may_reorder && !expression_of(run.filters[i]).expr->CanThrow();
        }
    }
    thread->state = Owned(methods.begin_thread(run.state.get()), methods.end_thread);
    return unique_ptr<LocalTableFunctionState>(thread.release());
}

/* Puts those first that have left the fewest rows. */
void reorder_filters(Thread &thread) {
    constexpr idx_t BATCHES_BETWEEN = 16;
    if (thread.may_reorder && ++thread.batch_count % BATCHES_BETWEEN == 0) {
        std::sort(thread.filters.begin(), thread.filters.end(), [](const auto &a, const auto &b) {
            return a.passing_share() < b.passing_share();
        });
    }
}

/* Returns how many rows are left. */
idx_t apply_filters(Thread &thread, const DbFilter *const *filters, const DbScanBatch &batch) {
    SelectionVector selection;
    idx_t count = batch.count;
    idx_t kept = batch.selection ? batch.selected_count : count;
    if (kept < count) {
        selection.Initialize(count);
        std::copy_n(batch.selection, kept, selection.data());
    }
    for (auto &use : thread.filters) {
        const DbFilter *filter = filters[use.column];
        if (!filter || kept == 0) {
            continue;
        }
        if (!use.state) {
            use.state = TableFilterState::Initialize(filter->context, filter->filter);
        }
        use.rows_in += kept;
        ColumnSegment::FilterSelection(selection, thread.chunk.data[use.column], *use.state, count,
                                       kept);
        use.rows_out += kept;
    }
    reorder_filters(thread);
    if (kept > 0 && kept < count) {
        thread.chunk.Slice(selection, kept);
    }
    return kept;
}

void next(ClientContext &, TableFunctionInput &input, DataChunk &output) {
    const auto &methods = *scan_of(input.bind_data).methods;
    const auto &run = input.global_state->Cast<Run>();
    auto &thread = input.local_state->Cast<Thread>();
    idx_t count = 0;
    while (count == 0) {
        thread.chunk.Reset();
        DbScanBatch batch = {};
        Error error = {};
        tarn::check(methods.next(thread.state.get(), thread.vectors.data(), &batch, &error), error);
        if (batch.finished) {
            return;
        }
        if (batch.count == 0) {
            continue;
        }
        thread.sequence = batch.sequence;
        thread.chunk.SetChildCardinality(batch.count);
        count = apply_filters(thread, batch.filters_left ? batch.filters_left : run.filters.data(),
                              batch);
    }
    for (idx_t i = 0; i < output.ColumnCount(); i++) {
        if (run.outputs[i].IsValid()) {
            output.data[i].Reference(thread.chunk.data[run.outputs[i].GetIndex()]);
        } else {
            db_vector_set_constant(tarn::wrap(output.data[i]), nullptr, count);
        }
    }
    output.SetChildCardinality(count);
}

OperatorPartitionData sequence(ClientContext &, TableFunctionGetPartitionInput &input) {
    return OperatorPartitionData(input.local_state->Cast<Thread>().sequence);
}

double progress(ClientContext &, const FunctionData *data, const GlobalTableFunctionState *global) {
    auto share = scan_of(data).methods->progress;
    return share && global ? 100 * share(global->Cast<Run>().state.get()) : -1;
}

unique_ptr<NodeStatistics> cardinality(ClientContext &, const FunctionData *data) {
    const auto &scan = scan_of(data);
    return scan.row_estimate_is_bound
               ? make_uniq<NodeStatistics>(scan.row_estimate, scan.row_estimate)
               : make_uniq<NodeStatistics>(scan.row_estimate);
}

unique_ptr<BaseStatistics> statistics(ClientContext &, const FunctionData *data, column_t index) {
    const auto &scan = scan_of(data);
    if (index >= scan.column_count) {
        return nullptr;
    }
    const auto &column = scan.columns[index];
    auto result = BaseStatistics::CreateUnknown(type_of(column));
    if (column.least && result.GetStatsType() == StatisticsType::NUMERIC_STATS) {
        /* A file may hold values that its column cannot, which is an error once they are read. */
        auto least = unwrap(column.least).DefaultTryCastAs(type_of(column));
        auto greatest = unwrap(column.greatest).DefaultTryCastAs(type_of(column));
        if (least && greatest) {
            NumericStats::SetMin(result, *least);
            NumericStats::SetMax(result, *greatest);
        }
    }
    if (column.no_nulls && !type_of(column).IsNested()) {
        result.Set(StatsInfo::CANNOT_HAVE_NULL_VALUES);
    }
    result.SetDistinctCount(column.distinct_count);
    return result.ToUnique();
}

InsertionOrderPreservingMap<string> describe(TableFunctionToStringInput &input) {
    InsertionOrderPreservingMap<string> lines;
    lines["Table"] = scan_of(input.bind_data).table;
    lines["Reads"] = scan_of(input.bind_data).figures;
    return lines;
}

TableFunction scan_function() {
    TableFunction function("tarn_scan", {LogicalType::BIGINT}, next, bind, begin_run, begin_thread);
    function.projection_pushdown = true;
    function.filter_pushdown = true;
    function.filter_prune = true;
    function.pushdown_expression = [](ClientContext &, const LogicalGet &, Expression &) {
        return true;
    };
    function.get_virtual_columns = virtual_columns;
    function.get_partition_data = sequence;
    function.table_scan_progress = progress;
    function.cardinality = cardinality;
    function.statistics = statistics;
    function.to_string = describe;
    return function;
}

/* Finds the plain comparisons among a filter's conjuncts. */
struct ComparisonFinder {
    const LogicalType &type;
    DbComparisonVisitor visit;
    void *context;

    void report(DbComparison comparison, const vector<const Expression *> &constants) const {
        Vector values(type, constants.size());
        for (idx_t i = 0; i < constants.size(); i++) {
            if (constants[i]->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT ||
                constants[i]->GetReturnType() != type) {
                return;
            }
            values.SetValue(i, constants[i]->Cast<BoundConstantExpression>().GetValue());
        }
        visit(context, comparison, tarn::wrap(values), constants.size());
    }

    void find_in_comparison(const BoundFunctionExpression &call) const {
        static const pair<ExpressionType, DbComparison> kinds[] = {
            {ExpressionType::COMPARE_EQUAL, DB_IN},
            {ExpressionType::COMPARE_LESSTHAN, DB_LESS},
            {ExpressionType::COMPARE_LESSTHANOREQUALTO, DB_LESS_OR_EQUAL},
            {ExpressionType::COMPARE_GREATERTHAN, DB_GREATER},
            {ExpressionType::COMPARE_GREATERTHANOREQUALTO, DB_GREATER_OR_EQUAL},
        };
        ExpressionType kind = ExpressionType::INVALID;
        auto constant = ExpressionFilter::TryGetColumnConstantComparison(call, kind);
        for (const auto &known : kinds) {
            if (constant && known.first == kind) {
                report(known.second, {constant.get()});
            }
        }
    }

    void find_in_list(const vector<unique_ptr<Expression>> &operands) const {
        vector<const Expression *> list;
        for (idx_t i = 1; i < operands.size(); i++) {
            list.push_back(operands[i].get());
        }
        if (ExpressionFilter::IsSimpleFilterColumnRef(*operands[0])) {
            report(DB_IN, list);
        }
    }

    void find(const Expression &expression) const {
        if (auto inner = ExpressionFilter::GetOptionalFilterChild(expression)) {
            find(*inner);
        } else if (expression.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
            for (const auto &child : expression.Cast<BoundConjunctionExpression>().GetChildren()) {
                find(*child);
            }
        } else if (expression.GetExpressionType() == ExpressionType::COMPARE_IN) {
            find_in_list(expression.Cast<BoundOperatorExpression>().GetChildren());
        } else if (BoundComparisonExpression::IsComparison(expression)) {
            find_in_comparison(expression.Cast<BoundFunctionExpression>());
        }
    }
};

Value constant_of(duckdb_value value, const LogicalType &type) {
    return value ? unwrap(value).DefaultCastAs(type) : Value(type);
}

} // namespace
} // namespace duckdb

bool bridge_install_scan(duckdb_database database, Error *error) {
    return tarn::guarded(error, [&] {
        duckdb::ExtensionLoader(tarn::instance_of(database), "tarn")
            .RegisterFunction(duckdb::scan_function());
    });
}

void db_vector_flatten(duckdb_vector vector) {
    tarn::unwrap(vector).Flatten();
}

void db_vector_set_constant(duckdb_vector vector, duckdb_value value, size_t count) {
    auto &target = tarn::unwrap(vector);
    target.Reference(duckdb::constant_of(value, target.GetType()), duckdb::count_t(count));
}

duckdb_value db_vector_first_value(duckdb_vector vector) {
    return reinterpret_cast<duckdb_value>(new duckdb::Value(tarn::unwrap(vector).GetValue(0)));
}

bool db_vector_cast(duckdb_vector from, duckdb_vector to, size_t count) {
    duckdb::string message;
    return duckdb::VectorOperations::DefaultTryCast(tarn::unwrap(from), tarn::unwrap(to), count,
                                                    &message);
}

bool db_filter_may_pass(const DbFilter *filter, duckdb_value value) {
    using duckdb::FilterPropagateResult;
    try {
        auto only = duckdb::BaseStatistics::FromConstant(duckdb::constant_of(value, filter->type));
        auto result = duckdb::expression_of(filter).CheckStatistics(filter->context, only);
        return result != FilterPropagateResult::FILTER_ALWAYS_FALSE &&
               result != FilterPropagateResult::FILTER_FALSE_OR_NULL;
    } catch (const std::exception &) {
        return true; /* It will fail again if a row does have that value. */
    }
}

void db_filter_comparisons(const DbFilter *filter, DbComparisonVisitor visit, void *context) {
    if (!filter->type.IsNested()) {
        duckdb::ComparisonFinder{filter->type, visit, context}.find(
            *duckdb::expression_of(filter).expr);
    }
}
