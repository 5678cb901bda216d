/* One evaluation of a function that Tarn computes itself. The same C code folds constants while
 * binding and computes rows inside DuckDB, and sees the same Values in both. */
#pragma once

#include "algebra/value.h"
#include "base/cancel.h"

enum {
    /* MySQL's max_allowed_packet: a longer string result is NULL, with a warning. */
    CALL_MAX_RESULT_LENGTH = 64 << 20
};

typedef struct Function Function;

typedef struct Call {
    const Function *function;
    const Value *arguments;
    size_t count;

    /* Of the result. Any Value that fills the right member will do: its kind is set afterwards. */
    ValueKind kind;
    int precision;
    int scale;

    Buffer *buffer; /* empty at each row; a string result may be a view of it, or of an argument */
    Arena *arena;   /* lasts for a batch of rows */
    void *state;    /* the function's own, NULL at the first row of a batch */
    /* A volatile function's own too: 0 at first, and kept for all the rows that one thread
     * computes. */
    uint64_t *lasting;
    const Cancel *cancel;

    bool strict;
    Error *error;   /* its code is set once the call has failed */
    Error *warning; /* takes the first warning; NULL if nobody listens */
} Call;

/* These all return NULL, for the function to return if it has nothing better. */
Value call_fail(Call *call, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);
/* A failure if the call is strict. */
Value call_warn(Call *call, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Warns "<complaint> value: '<value>'". */
Value call_reject(Call *call, const char *complaint, Value value);
Value call_out_of_range(Call *call);
Value call_divided_by_zero(Call *call);
Value call_too_long(Call *call);

/* The buffer as the result. */
Value call_string(Call *call);
/* The start of a value's text, fit for a message. */
const char *call_show(Call *call, Value value);
/* An optional integer argument. */
int64_t call_integer(const Call *call, size_t index, int64_t otherwise);
/* An array or a map of plain values is a VALUE_BYTES that holds the Values of its items: of a map,
 * each key and then its value. Those of an argument are the call's to change; a NULL has none. */
Values call_items(Value array);
/* These two build such a result in the buffer. An item's text must last until the row is done. */
void call_add_item(Call *call, Value item);
Value call_array(Call *call);
/* The zone that a constant argument names; UTC if there is no such argument. It uses `state`. */
const TimeZone *call_zone(Call *call, size_t index);
