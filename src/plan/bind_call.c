/* A call by name: of a scalar, aggregate or window function. */
#include "plan/binder.h"

#include <string.h>

static bool add_star(Scope *scope, const TextList *qualifier, Expressions *values, Error *error) {
    FromItem starred = {0};
    if (!scope_expand_star(scope, qualifier, &starred, error)) {
        return false;
    }
    for (size_t i = 0; i < starred.columns.count; i++) {
        Expression *value =
            bind_output(scope, &(Output){.visible = starred.columns.items[i]}, error);
        if (!value) {
            return false;
        }
        vector_push(scope->arena, values, value);
    }
    return true;
}

bool bind_arguments(Scope *scope, const Nodes *nodes, Expressions *values, Error *error) {
    for (size_t i = 0; i < nodes->count; i++) {
        const Node *node = nodes->items[i];
        if (node->kind == NODE_STAR
                ? !add_star(scope, &node->column.parts, values, error)
                : !bind_expressions(scope, &(Nodes){.items = &node, .count = 1}, values, error)) {
            return false;
        }
    }
    return true;
}

static Expression *bind_any_value(Scope *scope, const Node *operand, Error *error) {
    bool was_in_any_value = scope->in_any_value;
    scope->in_any_value = true;
    Expression *value = bind_expression(scope, operand, error);
    scope->in_any_value = was_in_any_value;
    return value;
}

static bool is_called(const FunctionCall *call, const char *name) {
    return strcmp(call->name, name) == 0;
}

/* LIKE ANY and LIKE ALL: (text, pattern, ...) */
static Expression *like_several(Scope *scope, Operation junction, Expressions values,
                                Error *error) {
    Expressions matches = {0};
    for (size_t i = 1; i < values.count; i++) {
        Expression *match = typing_call(scope->typing, "like",
                                        EXPRESSIONS(values.items[0], values.items[i]), error);
        if (!match) {
            return NULL;
        }
        vector_push(scope->arena, &matches, match);
    }
    return typing_logic(scope->typing, junction, matches);
}

static Expression *bind_scalar_call(Scope *scope, const FunctionCall *call, Error *error) {
    const Nodes *arguments = &call->arguments;
    bool adds = is_called(call, "date_add") || is_called(call, "adddate");
    if ((adds || is_called(call, "date_sub") || is_called(call, "subdate")) &&
        arguments->count == 2 && arguments->items[1]->kind == NODE_INTERVAL) {
        return bind_shift(scope, arguments->items[0], arguments->items[1], !adds, error);
    }
    Expressions values = {0};
    if (!bind_arguments(scope, arguments, &values, error)) {
        return NULL;
    }
    if ((is_called(call, "likeany") || is_called(call, "likeall")) && values.count > 1) {
        return like_several(scope, is_called(call, "likeany") ? OPERATION_OR : OPERATION_AND,
                            values, error);
    }
    return typing_call(scope->typing, call->name, values, error);
}

bool is_built_in(Typing *typing, const char *name) {
    static const char *const the_binders[] = {"any_value",   "grouping", "grouping__id",
                                              "grouping_id", "likeall",  "likeany"};
    for (size_t i = 0; i < COUNT_OF(the_binders); i++) {
        if (name_equals(name, the_binders[i])) {
            return true;
        }
    }
    return typing_has_function(typing, name);
}

Expression *bind_function(Scope *scope, const Node *node, Error *error) {
    const FunctionCall *call = &node->function;
    Expression *inlined = NULL;
    if (!is_built_in(scope->typing, call->name) &&
        (!bind_stored_call(scope, call, &inlined, error) || inlined)) {
        return inlined;
    }
    if (call->window || typing_is_window_function(call->name)) {
        return bind_window_call(scope, node, error);
    }
    if (is_called(call, "any_value") && call->arguments.count == 1 && !call->distinct) {
        return bind_any_value(scope, call->arguments.items[0], error);
    }
    if (typing_is_aggregate(scope->typing, call->name)) {
        return bind_aggregate(scope, node, error);
    }
    if ((call->distinct || call->order.count > 0 || call->separator) &&
        (!typing_is_hive(scope->typing) || typing_has_function(scope->typing, call->name))) {
        error_set(error, ERROR_SYNTAX, "%s is no aggregate, so it takes no DISTINCT or ORDER BY",
                  call->name);
        return NULL;
    }
    if (is_called(call, "grouping") || is_called(call, "grouping__id") ||
        is_called(call, "grouping_id")) {
        return bind_grouping_function(scope, node, error);
    }
    return bind_scalar_call(scope, call, error);
}
