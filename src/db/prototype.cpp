#include "db/prototype.h"

#include <duckdb/function/scalar_function.hpp>
#include <duckdb/planner/expression.hpp>

static void resolve_types(duckdb::ResolveScalarFunctionTypesInput &input) {
    input.GetBoundFunction().SetReturnType(input.GetArguments()[0]->GetReturnType());
}

void db_return_type_of_first_argument(duckdb_scalar_function function) {
    reinterpret_cast<duckdb::ScalarFunction *>(function)->SetResolveTypesCallback(resolve_types);
}
