/* GROUP_CONCAT. DuckDB's string_agg takes only text, and with DISTINCT can neither ignore case nor
 * sort by another value. In those cases it joins frames, "<key in hex>:<value in hex>", which are
 * unpacked here. */
#include "base/map.h"
#include "plan/typing/aggregate.h"
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

/* (value, keys...) */
static Value make_frame(Call *call) {
    for (size_t i = 1; i < call->count; i++) {
        buffer_append_hex(call->buffer, call->arguments[i].bytes);
        buffer_append_byte(call->buffer, '.');
    }
    buffer_append_byte(call->buffer, ':');
    buffer_append_hex(call->buffer, call->arguments[0].bytes);
    return value_text_slice(buffer_slice(call->buffer));
}

/* (frames, separator). Of frames with one key, the first is kept. */
static Value join_frames(Call *call) {
    Arena *arena = arena_create();
    Map seen = {0};
    Slice frames = call->arguments[0].bytes;
    bool first = true;
    for (Slice frame = {0}, key = {0}; slice_split(&frames, ',', &frame);) {
        if (!slice_split(&frame, ':', &key) || map_get(&seen, key)) {
            continue;
        }
        if (key.length > 0) {
            map_put(arena, &seen, key, &seen);
        }
        buffer_append_slice(call->buffer, first ? slice_of("") : call->arguments[1].bytes);
        first = !append_unhexed(call->buffer, frame);
    }
    arena_destroy(arena);
    return value_text_slice(buffer_slice(call->buffer));
}

/* (joined, group_concat_max_len). MySQL cuts it short, with a warning that no row could carry. */
static Value check_length(Call *call) {
    if (call->arguments[0].bytes.length <= call->arguments[1].natural) {
        return call->arguments[0];
    }
    return call_fail(call, ERROR_RESULT_TOO_LARGE,
                     "A result of GROUP_CONCAT() has %zu bytes. Raise group_concat_max_len",
                     call->arguments[0].bytes.length);
}

const Function group_concat_functions[] = {
    {"make_frame", .evaluate = make_frame},
    {"join_frames", .evaluate = join_frames},
    {"check_length", .evaluate = check_length},
    {0},
};

static Expression *join(Typing *typing, const AggregateCall *call, Expression *value,
                        Expression *separator, bool distinct) {
    Buffer parameters = {0};
    Expressions arguments = {0};
    vector_push(typing->arena, &arguments, value);
    vector_push(typing->arena, &arguments, separator);
    buffer_append_text(&parameters, "$1,$2");
    for (size_t i = 0; i < call->order.count; i++) {
        Expression *key = typing_sort_key(typing, call->order.items[i].key);
        vector_push(typing->arena, &arguments, key);
        buffer_printf(&parameters, "%s$%zu%s", i == 0 ? " ORDER BY " : ",", arguments.count,
                      call->order.items[i].descending ? " DESC" : "");
    }
    AggregateCall plain = {.distinct = distinct, .window = call->window};
    return aggregate_node(typing, &plain, "string_agg", buffer_finish(&parameters, typing->arena),
                          type_of(TYPE_TEXT), arguments);
}

static Expression *join_framed(Typing *typing, const AggregateCall *call, Expression *value,
                               Expression *separator, Type type) {
    Expressions parts = {0};
    vector_push(typing->arena, &parts, value);
    for (size_t i = 0; call->distinct && i < call->arguments.count; i++) {
        Expression *key = as_string(typing, typing_group_key(typing, call->arguments.items[i]));
        vector_push(typing->arena, &parts, key);
    }
    Expression *frame = function_apply_named(typing, "make_frame", type_of(TYPE_TEXT), parts);
    Expression *frames = join(typing, call, frame, text_constant(typing, ","), false);
    return function_apply_named(typing, "join_frames", type, EXPRESSIONS(frames, separator));
}

Expression *aggregate_group_concat(Typing *typing, const AggregateCall *call, Error *error) {
    Expression *value = call->arguments.count == 1
                            ? as_string(typing, call->arguments.items[0])
                            : typing_call(typing, "concat", call->arguments, error);
    if (!value) {
        return NULL;
    }
    Expression *separator =
        call->separator ? as_text(typing, call->separator) : text_constant(typing, ",");
    Type type = string_type(type_is_binary(value->type), MEDIUMTEXT_LENGTH);
    type.collation = value->type.collation;

    /* MySQL's distinct values come out sorted, and users count on it. */
    AggregateCall sorted = *call;
    for (size_t i = 0; call->distinct && call->order.count == 0 && i < call->arguments.count; i++) {
        vector_push(typing->arena, &sorted.order,
                    (AggregateOrder){.key = call->arguments.items[i]});
    }
    bool by_itself = call->arguments.count == 1 && sorted.order.count == 1 && !value->is_volatile &&
                     expression_equals(typing_sort_key(typing, sorted.order.items[0].key), value);
    Expression *joined = type_is_binary(type) || (call->distinct && !by_itself)
                             ? join_framed(typing, &sorted, value, separator, type)
                             : join(typing, &sorted, value, separator, call->distinct);
    if (typing->group_concat_max_len == 0) {
        return typing_convert(typing, joined, type);
    }
    Expression *limit = typing_constant(typing, value_unsigned(typing->group_concat_max_len));
    return function_apply_named(typing, "check_length", type, EXPRESSIONS(joined, limit));
}
