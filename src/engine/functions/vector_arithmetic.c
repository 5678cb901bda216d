/* Products of decimals and the operators on doubles, a vector at a time. NULL rows are computed
 * too, from whatever they hold: at worst that sends the batch the slow way. */
#include "engine/functions/batch_call.h"

#include <math.h>

static Int128 load(const BatchColumn *column, size_t row) {
    if (column->storage == DUCKDB_TYPE_BIGINT) {
        return ((const int64_t *)column->data)[row];
    }
    if (column->storage == DUCKDB_TYPE_HUGEINT) {
        duckdb_hugeint halves = ((const duckdb_hugeint *)column->data)[row];
        return (Int128)((UInt128)halves.upper << 64 | halves.lower);
    }
    return column->storage == DUCKDB_TYPE_INTEGER ? ((const int32_t *)column->data)[row]
                                                  : ((const int16_t *)column->data)[row];
}

/* Operands of 64 bits give under 2^126, which has fewer than 38 digits. */
static bool multiply_decimals(BatchCall *batch) {
    const BatchColumn left = batch->arguments[0];
    const BatchColumn right = batch->arguments[1];
    duckdb_hugeint *products = batch->result.data;
    Int128 limit = power_of_ten(DECIMAL_MAX_PRECISION);
    for (size_t row = 0; row < batch->rows; row++) {
        Int128 first = load(&left, row);
        Int128 second = load(&right, row);
        Int128 product = 0;
        if (first == (int64_t)first && second == (int64_t)second) {
            product = (Int128)(int64_t)first * (int64_t)second;
        } else if (__builtin_mul_overflow(first, second, &product) || product >= limit ||
                   product <= -limit) {
            return false;
        }
        products[row] =
            (duckdb_hugeint){.lower = (uint64_t)product, .upper = (int64_t)(product >> 64)};
    }
    return true;
}

static bool compute_doubles(BatchCall *batch, int symbol) {
    const double *left = batch->arguments[0].data;
    const double *right = batch->arguments[1].data;
    double *results = batch->result.data;
    for (size_t row = 0; row < batch->rows; row++) {
        if (symbol == '+' || symbol == '-') {
            results[row] = symbol == '+' ? left[row] + right[row] : left[row] - right[row];
        } else {
            results[row] = symbol == '*' ? left[row] * right[row] : left[row] / right[row];
        }
        if (!isfinite(results[row]) && !batch_is_null(&batch->arguments[0], row) &&
            !batch_is_null(&batch->arguments[1], row)) {
            return false;
        }
    }
    return true;
}

static void pass_on_nulls(BatchCall *batch, const uint64_t *validity) {
    if (!validity) {
        return;
    }
    duckdb_vector_ensure_validity_writable(batch->result.vector);
    uint64_t *result = duckdb_vector_get_validity(batch->result.vector);
    for (size_t word = 0; word < (batch->rows + 63) / 64; word++) {
        result[word] &= validity[word];
    }
}

bool batch_compute_arithmetic(BatchCall *batch) {
    const char *name = batch->call.function->name;
    char symbol = name[1] == '\0' ? name[0] : '\0';
    bool computed = false;
    if (batch->result.kind == VALUE_DOUBLE) {
        computed = (symbol == '+' || symbol == '-' || symbol == '*' || symbol == '/') &&
                   compute_doubles(batch, symbol);
    } else if (symbol == '*' && batch->result.storage == DUCKDB_TYPE_HUGEINT) {
        computed = multiply_decimals(batch);
    }
    if (computed) {
        pass_on_nulls(batch, batch->arguments[0].validity);
        pass_on_nulls(batch, batch->arguments[1].validity);
    }
    return computed;
}
