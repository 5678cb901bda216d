#include "plan/expression.h"

#include <string.h>

Expression *expression_constant(Arena *arena, Value value, Type type) {
    Expression *constant = arena_new(arena, Expression);
    *constant = (Expression){.kind = EXPRESSION_CONSTANT,
                             .type = type,
                             .nullable = value.kind == VALUE_NULL,
                             .value = value};
    return constant;
}

Expression *expression_column(Arena *arena, struct PlanColumn *column, Type type, bool nullable) {
    Expression *reference = arena_new(arena, Expression);
    *reference = (Expression){
        .kind = EXPRESSION_COLUMN, .type = type, .nullable = nullable, .column = column};
    return reference;
}

Expression *expression_call(Arena *arena, const char *sql, Type type, Expressions arguments) {
    Expression *call = arena_new(arena, Expression);
    *call = (Expression){.kind = EXPRESSION_CALL, .type = type, .sql = sql};
    for (size_t i = 0; i < arguments.count; i++) {
        vector_push(arena, &call->arguments, arguments.items[i]);
        call->nullable |= arguments.items[i]->nullable;
        call->is_volatile |= arguments.items[i]->is_volatile;
    }
    return call;
}

bool expression_equals(const Expression *a, const Expression *b) {
    if (a == b) {
        return true;
    }
    if (a->kind != b->kind || !type_equals(a->type, b->type) || a->column != b->column ||
        a->window != b->window || a->subquery != b->subquery) {
        return false;
    }
    if (a->kind == EXPRESSION_CONSTANT) {
        return a->value.kind == b->value.kind &&
               (a->value.kind == VALUE_NULL || value_compare(a->value, b->value) == 0);
    }
    bool equal = a->arguments.count == b->arguments.count &&
                 strcmp(a->sql ? a->sql : "", b->sql ? b->sql : "") == 0;
    for (size_t i = 0; equal && i < a->arguments.count; i++) {
        equal = expression_equals(a->arguments.items[i], b->arguments.items[i]);
    }
    return equal;
}
