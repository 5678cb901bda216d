/* Window functions: named windows, partitions, orders and frames. */
#include "plan/binder.h"

static const WindowSpecification *find_window(const Scope *scope, const char *name) {
    for (size_t i = 0; i < scope->windows.count; i++) {
        if (name_equals(scope->windows.items[i]->window.name, name)) {
            return &scope->windows.items[i]->window;
        }
    }
    return NULL;
}

/* Adds what a window takes from the ones that it builds on. */
static bool inherit(const Scope *scope, WindowSpecification *window, Error *error) {
    for (size_t steps = 0; window->base; steps++) {
        const WindowSpecification *base = find_window(scope, window->base);
        if (!base) {
            return fail(error, ERROR_UNKNOWN_WINDOW, "Window name '%s' is not defined",
                        window->base);
        }
        if (steps == scope->windows.count) {
            return fail(error, ERROR_UNKNOWN_WINDOW, "Window '%s' is defined by itself",
                        base->name);
        }
        bool adds = window->order.count > 0 || window->frame;
        if (window->partition.count > 0 || (base->frame && adds) ||
            (base->order.count > 0 && window->order.count > 0)) {
            return fail(error, ERROR_BAD_WINDOW_USE,
                        "A window that builds on '%s' may only add the ORDER BY or frame it lacks",
                        base->name);
        }
        window->base = base->base;
        window->partition = base->partition;
        window->order = window->order.count > 0 ? window->order : base->order;
        window->frame = window->frame ? window->frame : base->frame;
    }
    return true;
}

bool check_window_names(const Scope *scope, Error *error) {
    for (size_t i = 0; i < scope->windows.count; i++) {
        WindowSpecification window = scope->windows.items[i]->window;
        if (find_window(scope, window.name) != &scope->windows.items[i]->window) {
            return fail(error, ERROR_BAD_WINDOW_USE, "Window '%s' is defined twice", window.name);
        }
        if (!inherit(scope, &window, error)) {
            return false;
        }
    }
    return true;
}

static bool bind_interval_offset(Scope *scope, const Temporal *interval, Type key, WindowEdge *edge,
                                 Error *error) {
    bool in_months = false;
    Expression *amount = bind_expression(scope, interval->left, error);
    Typing mysql = typing_as_mysql(scope->typing);
    edge->offset =
        amount ? typing_interval(&mysql, amount, time_unit_name(interval->unit), &in_months, error)
               : NULL;
    if (!edge->offset) {
        return false;
    }
    if (key.kind != TYPE_TIME) {
        edge->unit = in_months ? "MONTH" : "MICROSECOND";
    } else if (in_months) {
        return fail(error, ERROR_BAD_WINDOW_FRAME, "A RANGE frame over a TIME takes no months");
    }
    return true;
}

/* DuckDB adds the offset in the key's type, which must therefore have room for the sum. */
static void widen_range_key(Scope *scope, Ordering *ordering, Type offset) {
    Type type = ordering->key->type;
    if (type.kind == TYPE_TIMESTAMP || type.kind == TYPE_DATE) {
        type = type_temporal(TYPE_DATETIME, TIME_MAX_SCALE);
    } else if (type_is_floating(type) || type_is_floating(offset)) {
        type = type_of(TYPE_DOUBLE);
    } else if (type_is_numeric(type)) {
        type = type_decimal(DECIMAL_MAX_PRECISION, MAXIMUM(type.scale, offset.scale));
    }
    ordering->key = typing_convert(scope->typing, ordering->key, type);
}

static bool bind_range_offset(Scope *scope, const Node *node, Window *window, WindowEdge *edge,
                              Error *error) {
    Ordering *ordering = window->order.count == 1 ? window->order.items : NULL;
    /* In HiveQL a plain offset counts a date's days, and a timestamp's seconds. */
    Node interval = {.kind = NODE_INTERVAL, .temporal = {.unit = UNIT_SECOND, .left = node}};
    if (ordering && typing_is_hive(scope->typing) && type_is_temporal(ordering->key->type) &&
        node->kind != NODE_INTERVAL) {
        interval.temporal.unit = ordering->key->type.kind == TYPE_DATE ? UNIT_DAY : UNIT_SECOND;
        node = &interval;
    }
    bool is_interval = node->kind == NODE_INTERVAL;
    if (!ordering || !(is_interval ? type_is_temporal : type_is_numeric)(ordering->key->type)) {
        return fail(error, ERROR_BAD_WINDOW_FRAME,
                    "A RANGE frame with an offset needs exactly one ORDER BY expression: a number, "
                    "or with INTERVAL a time");
    }
    edge->offset = is_interval ? NULL : bind_expression(scope, node, error);
    if (is_interval
            ? !bind_interval_offset(scope, &node->temporal, ordering->key->type, edge, error)
            : !edge->offset) {
        return false;
    }
    Expression *zero = typing_constant(scope->typing, value_integer(0));
    const Expression *negative = typing_compare(scope->typing, OPERATION_LESS, edge->offset, zero);
    /* PREPARE binds a statement with no values. */
    bool unset = node->kind == NODE_PARAMETER && expression_is_null(edge->offset);
    if (!unset && (!type_is_numeric(edge->offset->type) || !expression_is_constant(negative) ||
                   expression_is_null(negative) || negative->value.integer)) {
        return fail(error, ERROR_BAD_WINDOW_FRAME,
                    "A RANGE frame's offset must be a constant that is not negative");
    }
    widen_range_key(scope, ordering, edge->offset->type);
    return true;
}

static bool bind_edge(Scope *scope, FrameEdge kind, const Node *offset, Window *window,
                      WindowEdge *edge, Error *error) {
    static const WindowEdgeKind kinds[] = {
        [EDGE_UNBOUNDED_PRECEDING] = WINDOW_FROM_START,
        [EDGE_PRECEDING] = WINDOW_PRECEDING,
        [EDGE_CURRENT_ROW] = WINDOW_CURRENT,
        [EDGE_FOLLOWING] = WINDOW_FOLLOWING,
        [EDGE_UNBOUNDED_FOLLOWING] = WINDOW_TO_END,
    };
    edge->kind = kinds[kind];
    if (!offset) {
        return true;
    }
    if (window->by_range) {
        return bind_range_offset(scope, offset, window, edge, error);
    }
    int64_t count = 0;
    if (offset->kind == NODE_INTERVAL || !bind_count(scope, offset, "ROWS", &count, error)) {
        return fail(error, ERROR_BAD_WINDOW_FRAME,
                    "A ROWS frame's offset must be a whole number that is not negative");
    }
    edge->offset = typing_constant(scope->typing, value_integer(count));
    return true;
}

static bool bind_window(Scope *scope, WindowSpecification written, Window *window, Error *error) {
    if (!inherit(scope, &written, error) ||
        !bind_expressions(scope, &written.partition, &window->partition, error)) {
        return false;
    }
    for (size_t i = 0; i < window->partition.count; i++) {
        window->partition.items[i] = typing_group_key(scope->typing, window->partition.items[i]);
    }
    for (size_t i = 0; i < written.order.count; i++) {
        const SortKey *key = &written.order.items[i]->sort_key;
        Expression *value = bind_expression(scope, key->key, error);
        if (!value) {
            return false;
        }
        add_ordering(scope, &window->order, key, value);
    }
    if (!written.frame) {
        return true;
    }
    const Frame *frame = &written.frame->frame;
    window->framed = true;
    window->by_range = frame->is_range;
    return bind_edge(scope, frame->start, frame->start_offset, window, &window->start, error) &&
           bind_edge(scope, frame->end, frame->end_offset, window, &window->end, error);
}

Expression *bind_window_call(Scope *scope, const Node *node, Error *error) {
    const FunctionCall *written = &node->function;
    if (!written->window) {
        error_set(error, ERROR_SYNTAX, "The window function %s needs OVER", written->name);
        return NULL;
    }
    if (!scope_sees_groups(scope) || scope->clause == CLAUSE_HAVING || scope->in_window) {
        error_set(error, ERROR_BAD_WINDOW_USE,
                  "You cannot use the window function '%s' in this context", written->name);
        return NULL;
    }
    AggregateCall call = {0};
    Window *window = arena_new(scope->arena, Window);
    scope->in_window = true;
    bool bound = bind_call_arguments(scope, written, &call, error) &&
                 bind_window(scope, written->window->window, window, error);
    scope->in_window = false;
    scope->window_calls++;
    call.window = window;
    return bound ? typing_aggregate(scope->typing, &call, error) : NULL;
}
