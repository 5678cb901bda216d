/* Stops DuckDB from predicting the range of a SUM.
 * It multiplies the operand's range by a bound on the rows, then picks a narrower sum and decides
 * filters by the product. In 2.0 that bound is too low after ROLLUP, UNNEST and some outer joins,
 * so sums wrap and HAVING loses rows. See test_a_sum_is_never_bounded_wrongly. */
#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "db/bridge/shared.hpp"

namespace duckdb {
namespace {

bind_aggregate_function_t own_decimal_bind;

/* The decimal overload picks its implementation, and with it the prediction, when it is bound. */
unique_ptr<FunctionData> bind_decimal_sum(BindAggregateFunctionInput &input) {
    auto data = own_decimal_bind(input);
    input.GetBoundFunction().SetStatisticsCallback(nullptr);
    return data;
}

void drop_prediction(AggregateFunction &overload) {
    overload.SetStatisticsCallback(nullptr);
    if (overload.HasBindCallback()) {
        own_decimal_bind = overload.GetBindCallback();
        overload.SetBindCallback(bind_decimal_sum);
    }
}

} // namespace
} // namespace duckdb

bool bridge_mend_sum(duckdb_database database, Error *error) {
    return tarn::guarded(error, [&] {
        auto sum =
            duckdb::ExtensionLoader(tarn::instance_of(database), "tarn").TryGetFunction("sum");
        sum->Cast<duckdb::AggregateFunctionCatalogEntry>().functions.ApplyToFunctions(
            duckdb::drop_prediction);
    });
}
