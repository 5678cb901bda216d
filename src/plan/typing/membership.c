/* One value against several: IN, BETWEEN, FIELD and INTERVAL.
 * DuckDB copies the operand of IN and BETWEEN for each comparison. A volatile one would then differ
 * between them, and nested ones grow exponentially; Tarn's own functions take such operands. */
#include "plan/hive/hive.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

enum {
    MAX_COPIED_TERMS = 16,
    /* DuckDB joins with this many constants, and copies nothing. */
    JOINED_LIST_LENGTH = 8,
};

/* Takes the expression's terms from the budget. False if they exceed it. */
static bool fits_budget(const Expression *value, int *budget) {
    bool fits = --*budget >= 0 && value->kind != EXPRESSION_SUBQUERY;
    for (size_t i = 0; fits && i < value->arguments.count; i++) {
        fits = fits_budget(value->arguments.items[i], budget);
    }
    return fits;
}

static bool may_be_copied(const Expression *value) {
    int budget = MAX_COPIED_TERMS;
    /* No Value holds a nested one, so DuckDB must have it. */
    return type_is_nested(value->type) || (!value->is_volatile && fits_budget(value, &budget));
}

Expression *volatile_refusal(Typing *typing, Type type) {
    return deferred_failure(typing, type, ERROR_NOT_SUPPORTED,
                            "Tarn cannot compare a volatile value, such as RAND(), with values of "
                            "several types at once. Cast them to one type");
}

/* A truth value would stay one beside 1 and become a number beside 2, and so be needed twice. */
static Expression *as_one_class(Typing *typing, Expression *value) {
    return value->type.kind == TYPE_BOOLEAN ? as_number(typing, value) : value;
}

/* The operand, then the list. */
static Expression *in_group(Typing *typing, Expressions group) {
    Expressions list = {.items = group.items + 1, .count = group.count - 1};
    if (!may_be_copied(group.items[0]) &&
        (list.count < JOINED_LIST_LENGTH || !all_constant(list))) {
        return function_apply_named(typing, "in_list", type_of(TYPE_BOOLEAN), group);
    }
    return predicate(typing, OPERATION_IN,
                     list_template(typing, "($1 IN (", ",", "))", 2, group.count), group);
}

/* Each item is compared by its own type. Those that convert the value alike share one IN. */
Expression *typing_in(Typing *typing, Expression *value, Expressions list) {
    value = as_one_class(typing, value);
    VECTOR(Expressions) groups = {0};
    Expressions alternatives = {0};
    for (size_t i = 0; i < list.count; i++) {
        Expression *left = value;
        Expression *item = list.items[i];
        if (typing->dialect == DIALECT_HIVE && type_is_text(left->type) &&
            type_is_numeric(item->type)) {
            item = hive_convert(typing, item, type_of(TYPE_TEXT));
        }
        typing_make_comparable(typing, &left, &item);
        if (expression_is_constant(left) || list.count == 1) {
            Expression *equal = compare_plainly(typing, OPERATION_EQUAL, left, item);
            vector_push(typing->arena, &alternatives, equal);
            continue;
        }
        size_t group = 0;
        while (group < groups.count && !expression_equals(groups.items[group].items[0], left)) {
            group++;
        }
        if (group == groups.count) {
            vector_push(typing->arena, &groups, (Expressions){0});
            vector_push(typing->arena, &groups.items[group], left);
        }
        vector_push(typing->arena, &groups.items[group], item);
    }
    if (groups.count > 1 && value->is_volatile) {
        return volatile_refusal(typing, type_of(TYPE_BOOLEAN));
    }
    for (size_t i = 0; i < groups.count; i++) {
        Expression *member = in_group(typing, groups.items[i]);
        vector_push(typing->arena, &alternatives, member);
    }
    return typing_logic(typing, OPERATION_OR, alternatives);
}

Expression *typing_between(Typing *typing, Expression *value, Expression *least,
                           Expression *greatest) {
    /* MySQL picks one class for all three, so one number makes numbers of two strings. */
    if (is_string(value->type) && type_is_numeric(least->type) != type_is_numeric(greatest->type) &&
        (is_string(least->type) || is_string(greatest->type))) {
        value = as_double(typing, value);
    }
    value = as_one_class(typing, value);
    Expression *above = value;
    Expression *below = value;
    typing_make_comparable(typing, &above, &least);
    typing_make_comparable(typing, &below, &greatest);
    if (!expression_is_constant(above) && expression_equals(above, below)) {
        Expressions operands = EXPRESSIONS(above, least, greatest);
        return may_be_copied(above)
                   ? predicate(typing, OPERATION_BETWEEN, "($1 BETWEEN $2 AND $3)", operands)
                   : function_apply_named(typing, "in_range", type_of(TYPE_BOOLEAN), operands);
    }
    if (value->is_volatile) {
        return volatile_refusal(typing, type_of(TYPE_BOOLEAN));
    }
    return typing_logic(
        typing, OPERATION_AND,
        EXPRESSIONS(compare_plainly(typing, OPERATION_GREATER_OR_EQUAL, above, least),
                    compare_plainly(typing, OPERATION_LESS_OR_EQUAL, below, greatest)));
}

Expression *position_among(Typing *typing, Expressions values) {
    return function_apply_named(typing, "field", type_of(TYPE_BIGINT), values);
}

static Value compare_strings(Call *call) {
    int order = value_compare(call->arguments[0], call->arguments[1]);
    return value_integer((order > 0) - (order < 0));
}

/* FIELD: the position of the first argument among the others. */
static Value find_equal(Call *call) {
    for (size_t i = 1; call->arguments[0].kind != VALUE_NULL && i < call->count; i++) {
        if (call->arguments[i].kind != VALUE_NULL &&
            value_compare(call->arguments[0], call->arguments[i]) == 0) {
            return value_integer((int64_t)i);
        }
    }
    return value_integer(0);
}

/* INTERVAL: how many of the ascending bounds the first argument has reached. */
static Value find_interval(Call *call) {
    if (call->arguments[0].kind == VALUE_NULL) {
        return value_integer(-1);
    }
    size_t next = 1;
    while (next < call->count && (call->arguments[next].kind == VALUE_NULL ||
                                  value_compare(call->arguments[next], call->arguments[0]) <= 0)) {
        next++;
    }
    return value_integer((int64_t)next - 1);
}

/* Compares all arguments as strings, as exact numbers, or else as doubles. */
static Expression *build_comparing(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    (void)error;
    bool strings = true;
    bool exact = true;
    for (size_t i = 0; i < arguments.count; i++) {
        Type type = arguments.items[i]->type;
        strings &= !type_is_numeric(type);
        exact &= is_exact(type) || type.kind == TYPE_NULL;
    }
    bool folds =
        !common_is_bytes(arguments) && common_collation(arguments) == COLLATION_IGNORING_CASE;
    for (size_t i = 0; !exact && i < arguments.count; i++) {
        Expression **argument = &arguments.items[i];
        *argument = strings ? as_string(typing, *argument) : as_double(typing, *argument);
        *argument = strings && folds ? as_folded(typing, *argument) : *argument;
    }
    return function_apply(typing, function, type_of(TYPE_BIGINT), arguments);
}

/* NULL if an argument is. */
static Value unless_null(const Call *call, bool truth) {
    for (size_t i = 0; i < call->count; i++) {
        if (call->arguments[i].kind == VALUE_NULL) {
            return (Value){0};
        }
    }
    return value_boolean(truth);
}

static Value in_list(Call *call) {
    return find_equal(call).integer > 0 ? value_boolean(true) : unless_null(call, false);
}

static bool is_known_below(Value left, Value right) {
    return left.kind != VALUE_NULL && right.kind != VALUE_NULL && value_compare(left, right) < 0;
}

static Value in_range(Call *call) {
    bool outside = is_known_below(call->arguments[0], call->arguments[1]) ||
                   is_known_below(call->arguments[2], call->arguments[0]);
    return outside ? value_boolean(false) : unless_null(call, true);
}

const Function membership_functions[] = {
    {"in_list", .evaluate = in_list, .flags = FUNCTION_TAKES_NULL | FUNCTION_TOTAL},
    {"in_range", .evaluate = in_range, .flags = FUNCTION_TAKES_NULL | FUNCTION_TOTAL},
    {"strcmp", "ss", .evaluate = compare_strings, .build = build_comparing,
     .flags = FUNCTION_TOTAL},
    {"field", "aa*", .evaluate = find_equal, .build = build_comparing,
     .flags = FUNCTION_TAKES_NULL},
    {"interval", "nn*", .evaluate = find_interval, .build = build_comparing,
     .flags = FUNCTION_TAKES_NULL},
    {0},
};
