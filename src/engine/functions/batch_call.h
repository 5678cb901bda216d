/* One of Tarn's functions applied to a batch of rows. */
#pragma once

#include "db/batch.h"
#include "plan/typing/function.h"

typedef struct BatchCall {
    Call call;
    BatchColumn *arguments; /* as many as call.count */
    BatchColumn result;
    size_t rows;
} BatchCall;

/* Gives the column the kind and scale that a SHAPE_ character says. */
void batch_apply_shape(BatchColumn *column, char shape);

/* Arrays and maps of plain values, in the form that call_items reads. */
bool batch_is_listed(const BatchColumn *column);
/* Of an array. The result is a view of `room`. */
Value batch_get_items(const BatchColumn *column, size_t row, Buffer *room);
/* Rows are set in order. */
void batch_set_items(BatchColumn *column, size_t row, Values items);

/* Computes the busiest arithmetic a vector at a time. False, with the result still to be written,
 * for any other call and for a batch in which some row needs an error or a warning. */
bool batch_compute_arithmetic(BatchCall *batch);

/* nested_json(value, the shapes of its leaves, zone), whose first argument no Value can hold. */
void batch_write_nested_json(BatchCall *batch);
