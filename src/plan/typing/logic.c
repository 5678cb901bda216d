/* Truth values and SQL's three-valued logic. */
#include "plan/hive/hive.h"
#include "plan/typing/operand.h"

static Expression *truth_constant(Typing *typing, bool truth) {
    return typing_constant(typing, value_boolean(truth));
}

Expression *typing_condition(Typing *typing, Expression *value) {
    if (value->type.kind == TYPE_BOOLEAN || value->type.kind == TYPE_NULL ||
        typing_is_hive(typing)) {
        return typing_convert(typing, value, type_of(TYPE_BOOLEAN));
    }
    value = value->origin == ORIGIN_FORMULA ? as_double(typing, value) : as_number(typing, value);
    return typing_compare(typing, OPERATION_NOT_EQUAL, value, integer_constant(typing, 0));
}

static Expression *fold_logic(Typing *typing, bool decisive, Expressions constants) {
    bool unknown = false;
    for (size_t i = 0; i < constants.count; i++) {
        const Expression *constant = constants.items[i];
        if (!expression_is_null(constant) && constant->value.integer == decisive) {
            return truth_constant(typing, decisive);
        }
        unknown |= expression_is_null(constant);
    }
    return unknown ? null_constant(typing, type_of(TYPE_BOOLEAN))
                   : truth_constant(typing, !decisive);
}

Expression *typing_logic(Typing *typing, Operation operation, Expressions values) {
    Expressions conditions = {0};
    for (size_t i = 0; i < values.count; i++) {
        Expression *condition = typing_condition(typing, values.items[i]);
        if (values.count == 1) {
            return condition;
        }
        vector_push(typing->arena, &conditions, condition);
    }
    if (all_constant(conditions)) {
        return fold_logic(typing, operation == OPERATION_OR, conditions);
    }
    const char *separator = operation == OPERATION_OR ? " OR " : " AND ";
    return predicate(typing, operation,
                     list_template(typing, "(", separator, ")", 1, conditions.count), conditions);
}

Expression *typing_not(Typing *typing, Expression *value) {
    value = typing_condition(typing, value);
    if (!expression_is_constant(value)) {
        return predicate(typing, OPERATION_NOT, "(NOT $1)", EXPRESSIONS(value));
    }
    return expression_is_null(value) ? value : truth_constant(typing, !value->value.integer);
}

Expression *typing_is_null(Typing *typing, Expression *value, bool negated) {
    if (expression_is_constant(value)) {
        return truth_constant(typing, expression_is_null(value) != negated);
    }
    Expression *test =
        negated ? predicate(typing, OPERATION_IS_NOT_NULL, "($1 IS NOT NULL)", EXPRESSIONS(value))
                : predicate(typing, OPERATION_IS_NULL, "($1 IS NULL)", EXPRESSIONS(value));
    test->nullable = false;
    return test;
}

Expression *typing_is_truth(Typing *typing, Expression *value, bool truth, bool negated) {
    Expression *test =
        typing_compare(typing, OPERATION_NULL_SAFE_EQUAL, typing_condition(typing, value),
                       truth_constant(typing, truth));
    return negated ? typing_not(typing, test) : test;
}
