/* Binds an expression's operands, and hands them to typing/. */
#include "plan/binder.h"
#include "plan/hive/hive.h"

/* Each view may add a whole tree's depth, so the sum has a limit of its own. */
enum {
    MAX_EXPRESSION_DEPTH = 2 * NODE_MAX_DEPTH
};

bool bind_expressions(Scope *scope, const Nodes *nodes, Expressions *values, Error *error) {
    for (size_t i = 0; i < nodes->count; i++) {
        Expression *value = bind_expression(scope, nodes->items[i], error);
        if (!value) {
            return false;
        }
        vector_push(scope->arena, values, value);
    }
    return true;
}

typedef struct Operands {
    Scope *scope;
    Expressions values;
    Error *error;
} Operands;

static Expression *unit_constant(Scope *scope, TimeUnit unit) {
    return typing_constant(scope->typing, value_text(time_unit_name(unit)));
}

static Expression *bind_constant(Scope *scope, Value value) {
    return (typing_is_hive(scope->typing) ? hive_literal : typing_constant)(scope->typing, value);
}

/* Takes NULL. */
static bool add_operand(Operands *operands, const Node *node) {
    Expression *value = node ? bind_expression(operands->scope, node, operands->error) : NULL;
    if (value) {
        vector_push(operands->scope->arena, &operands->values, value);
    }
    return value || !node;
}

static Expression *bind_call(Scope *scope, const char *name, const Node *first, const Node *second,
                             const Node *third, Error *error) {
    Operands operands = {.scope = scope, .error = error};
    bool bound = add_operand(&operands, first) && add_operand(&operands, second) &&
                 add_operand(&operands, third);
    return bound ? typing_call(scope->typing, name, operands.values, error) : NULL;
}

Expression *bind_shift(Scope *scope, const Node *time, const Node *interval, bool backwards,
                       Error *error) {
    if (typing_is_hive(scope->typing)) {
        return bind_call(scope, backwards ? "-" : "+", time, interval, NULL, error);
    }
    Operands operands = {.scope = scope, .error = error};
    if (!add_operand(&operands, time) || !add_operand(&operands, interval->temporal.left)) {
        return NULL;
    }
    vector_push(scope->arena, &operands.values, unit_constant(scope, interval->temporal.unit));
    return typing_call(scope->typing, backwards ? "date_sub" : "date_add", operands.values, error);
}

static Expression *bind_with_unit(Scope *scope, const char *name, const Temporal *temporal,
                                  Error *error) {
    Operands operands = {.scope = scope, .error = error};
    vector_push(scope->arena, &operands.values, unit_constant(scope, temporal->unit));
    bool bound = add_operand(&operands, temporal->left) && add_operand(&operands, temporal->right);
    return bound ? typing_call(scope->typing, name, operands.values, error) : NULL;
}

static Expression *bind_operator(Scope *scope, const Node *node, Error *error) {
    static const char *const names[] = {
        [NODE_XOR] = "xor",        [NODE_PLUS] = "+",        [NODE_MINUS] = "-",
        [NODE_MULTIPLY] = "*",     [NODE_DIVIDE] = "/",      [NODE_INTEGER_DIVIDE] = "div",
        [NODE_MODULO] = "%",       [NODE_BIT_AND] = "&",     [NODE_CONCATENATE] = "concat",
        [NODE_BIT_OR] = "|",       [NODE_BIT_XOR] = "^",     [NODE_SHIFT_LEFT] = "<<",
        [NODE_SHIFT_RIGHT] = ">>", [NODE_REGEXP] = "regexp",
    };
    if (node->kind == NODE_INTERVAL && typing_is_hive(scope->typing)) {
        Expression *amount = bind_expression(scope, node->temporal.left, error);
        return amount ? hive_interval(scope->typing, amount, time_unit_name(node->temporal.unit),
                                      error)
                      : NULL;
    }
    if ((size_t)node->kind >= COUNT_OF(names) || !names[node->kind]) {
        error_set(error, ERROR_SYNTAX, "%s cannot stand as a value, at line %u, column %u",
                  node_kind_name(node->kind), node->position.line, node->position.column);
        return NULL;
    }
    const Node *left = node->binary.left;
    const Node *right = node->binary.right;
    if (node->kind == NODE_PLUS && left->kind == NODE_INTERVAL) {
        return bind_shift(scope, right, left, false, error);
    }
    if ((node->kind == NODE_PLUS || node->kind == NODE_MINUS) && right->kind == NODE_INTERVAL) {
        return bind_shift(scope, left, right, node->kind == NODE_MINUS, error);
    }
    return bind_call(scope, names[node->kind], left, right, NULL, error);
}

static bool add_junction(Operands *operands, NodeKind kind, const Node *node) {
    if (node->kind != kind || grouping_find_key(operands->scope, node)) {
        return add_operand(operands, node);
    }
    return add_junction(operands, kind, node->binary.left) &&
           add_junction(operands, kind, node->binary.right);
}

static Expression *bind_junction(Scope *scope, const Node *node, Error *error) {
    Operands operands = {.scope = scope, .error = error};
    if (!add_junction(&operands, node->kind, node)) {
        return NULL;
    }
    return typing_logic(scope->typing, node->kind == NODE_AND ? OPERATION_AND : OPERATION_OR,
                        operands.values);
}

static Expression *bind_test(Scope *scope, const Node *node, bool negated, Error *error) {
    Expression *value = bind_expression(scope, node->unary.operand, error);
    if (!value) {
        return NULL;
    }
    return node->kind == NODE_IS_NULL
               ? typing_is_null(scope->typing, value, negated)
               : typing_is_truth(scope->typing, value, node->kind == NODE_IS_TRUE, negated);
}

static Expression *bind_not(Scope *scope, const Node *operand, Error *error) {
    if (operand->kind == NODE_IS_NULL && !grouping_find_key(scope, operand)) {
        return bind_test(scope, operand, true, error);
    }
    Expression *value = bind_expression(scope, operand, error);
    return value ? typing_not(scope->typing, value) : NULL;
}

static Expression *bind_between(Scope *scope, const Between *between, Error *error) {
    Expression *value = bind_expression(scope, between->operand, error);
    Expression *low = value ? bind_expression(scope, between->low, error) : NULL;
    Expression *high = low ? bind_expression(scope, between->high, error) : NULL;
    return high ? typing_between(scope->typing, value, low, high) : NULL;
}

static Expression *bind_case(Scope *scope, const CaseWhen *node, Error *error) {
    Expression *operand = node->operand ? bind_expression(scope, node->operand, error) : NULL;
    bool bound = operand || !node->operand;
    Operands branches = {.scope = scope, .error = error};
    for (size_t i = 0; bound && i < node->branches.count; i++) {
        const Binary *branch = &node->branches.items[i]->binary;
        bound = add_operand(&branches, branch->left) && add_operand(&branches, branch->right);
    }
    Expression *otherwise = NULL;
    if (bound && node->otherwise) {
        otherwise = bind_expression(scope, node->otherwise, error);
        bound = otherwise;
    }
    return bound ? typing_case(scope->typing, operand, branches.values, otherwise, error) : NULL;
}

static Expression *bind_postfix(Scope *scope, const Node *node, const Node *operand, Error *error) {
    Expression *value = bind_expression(scope, operand, error);
    if (!value) {
        return NULL;
    }
    if (node->kind == NODE_CAST) {
        return typing_cast(scope->typing, value, *node->cast.type, error);
    }
    if (node->kind == NODE_SUBSCRIPT) {
        Expression *index = bind_expression(scope, node->binary.right, error);
        return index ? typing_subscript(scope->typing, value, index, error) : NULL;
    }
    return node->kind == NODE_COLLATE
               ? typing_collate(scope->typing, value, node->named.name, error)
               : typing_field(scope->typing, value, node->named.name, error);
}

static Expression *bind_variable(Scope *scope, const VariableReference *variable, Error *error) {
    Session *session = scope->binder->session;
    if (variable->scope == NAMED_USER) {
        return typing_constant(scope->typing,
                               variables_get_user(session, scope->arena, variable->name));
    }
    VariableLevel level = variable->scope == NAMED_SESSION ? VARIABLE_SESSION : VARIABLE_ANY;
    level = variable->scope == NAMED_GLOBAL ? VARIABLE_GLOBAL : level;
    Value value = {0};
    return variables_get(session, scope->arena, level, variable->name, &value, error)
               ? typing_constant(scope->typing, value)
               : NULL;
}

static Expression *bind_parameter(Scope *scope, size_t index, Error *error) {
    const Values *parameters = &scope->binder->parameters;
    if (index >= parameters->count) {
        error_set(error, ERROR_BAD_ARGUMENT, "Parameter %zu has no value", index + 1);
        return NULL;
    }
    return bind_constant(scope, parameters->items[index]);
}

static Expression *bind_default_of(Scope *scope, const TextList *parts, Error *error) {
    if (parts->count == 0) {
        error_set(error, ERROR_SYNTAX, "DEFAULT must be the whole value that a column is given");
        return NULL;
    }
    const PlanColumn *column = scope_require_column(scope, parts, error);
    if (column && column->source->kind != SOURCE_LOCAL) {
        error_set(error, ERROR_NOT_SUPPORTED, "DEFAULT(%s) needs a column of a local table",
                  column->field.name);
        return NULL;
    }
    return column ? bind_default(scope->binder,
                                 &column->source->local->columns.items[column->index], error)
                  : NULL;
}

static Expression *bind_proposed(const Scope *scope, const TextList *parts, Error *error) {
    while (scope && !scope->proposed) {
        scope = scope->parent;
    }
    if (!scope) {
        error_set(error, ERROR_SYNTAX, "VALUES() belongs in ON DUPLICATE KEY UPDATE");
        return NULL;
    }
    const PlanColumn *column = scope_require_column(scope, parts, error);
    return column
               ? plan_column_expression(scope->arena, scope->proposed->columns.items[column->index])
               : NULL;
}

/* Only a select list may carry a column that Tarn cannot read, in case nothing uses it. */
static Expression *bind_readable_column(Scope *scope, const Node *node, Error *error) {
    Expression *value = bind_column(scope, node, error);
    if (value && value->kind == EXPRESSION_COLUMN && !type_is_supported(value->type)) {
        plan_refuse_column(scope->arena, value->column, error);
        return NULL;
    }
    return value;
}

static Expression *bind_by_kind(Scope *scope, const Node *node, Error *error) {
    switch (node->kind) {
    case NODE_LITERAL:
        return node->literal.is_bit_pattern
                   ? typing_hex_literal(scope->typing, node->literal.value.bytes)
                   : bind_constant(scope, node->literal.value);
    case NODE_PARAMETER:
        return bind_parameter(scope, node->parameter.index, error);
    case NODE_COLUMN:
        return bind_readable_column(scope, node, error);
    case NODE_DEFAULT:
        return bind_default_of(scope, &node->column.parts, error);
    case NODE_INSERTED:
        return bind_proposed(scope, &node->column.parts, error);
    case NODE_VARIABLE:
        return bind_variable(scope, &node->variable, error);
    case NODE_NOT:
        return bind_not(scope, node->unary.operand, error);
    case NODE_NEGATE:
    case NODE_BIT_NOT:
        return bind_call(scope, node->kind == NODE_NEGATE ? "-" : "~", node->unary.operand, NULL,
                         NULL, error);
    case NODE_IS_NULL:
    case NODE_IS_TRUE:
    case NODE_IS_FALSE:
        return bind_test(scope, node, false, error);
    case NODE_EXISTS:
        return bind_exists(scope, node, error);
    case NODE_SUBQUERY:
    case NODE_ROW:
        return bind_single_value(scope, node, error);
    case NODE_AND:
    case NODE_OR:
        return bind_junction(scope, node, error);
    case NODE_EQUALS:
    case NODE_NULL_SAFE_EQUALS:
    case NODE_NOT_EQUALS:
    case NODE_LESS:
    case NODE_LESS_OR_EQUALS:
    case NODE_GREATER:
    case NODE_GREATER_OR_EQUALS:
        return bind_comparison(scope, node, error);
    case NODE_IN_SUBQUERY:
        return bind_in_subquery(scope, node, false, error);
    case NODE_IN_LIST:
        return bind_in_list(scope, node, error);
    case NODE_QUANTIFIED:
        return bind_quantified(scope, node, error);
    case NODE_BETWEEN:
        return bind_between(scope, &node->between, error);
    case NODE_LIKE:
        return bind_call(scope, "like", node->like.operand, node->like.pattern, node->like.escape,
                         error);
    case NODE_CASE:
        return bind_case(scope, &node->case_when, error);
    case NODE_CAST:
        return bind_postfix(scope, node, node->cast.operand, error);
    case NODE_SUBSCRIPT:
        return bind_postfix(scope, node, node->binary.left, error);
    case NODE_COLLATE:
    case NODE_FIELD:
        return bind_postfix(scope, node, node->named.operand, error);
    case NODE_EXTRACT:
        return bind_with_unit(scope, "extract", &node->temporal, error);
    case NODE_TIMESTAMP_DIFF:
        return bind_with_unit(scope, "timestampdiff", &node->temporal, error);
    case NODE_FUNCTION:
        return bind_function(scope, node, error);
    default:
        return bind_operator(scope, node, error);
    }
}

Expression *bind_expression(Scope *scope, const Node *node, Error *error) {
    Expression *value = node->kind == NODE_COLUMN ? NULL : grouping_find_key(scope, node);
    if (value) {
        return value;
    }
    if (scope->binder->expression_depth == MAX_EXPRESSION_DEPTH) {
        error_set(error, ERROR_TOO_DEEP, "With its views, an expression is nested over %d deep",
                  MAX_EXPRESSION_DEPTH);
        return NULL;
    }
    scope->binder->expression_depth++;
    value = bind_by_kind(scope, node, error);
    scope->binder->expression_depth--;
    return value;
}

bool bind_conjuncts(Scope *scope, const Node *node, Expressions *conjuncts, Error *error) {
    bool is_key = grouping_find_key(scope, node);
    if (node->kind == NODE_AND && !is_key) {
        return bind_conjuncts(scope, node->binary.left, conjuncts, error) &&
               bind_conjuncts(scope, node->binary.right, conjuncts, error);
    }
    Expression *value = node->kind == NODE_IN_SUBQUERY && !is_key
                            ? bind_in_subquery(scope, node, true, error)
                            : bind_expression(scope, node, error);
    if (value) {
        plan_add_conjuncts(scope->arena, conjuncts, typing_condition(scope->typing, value));
    }
    return value;
}

bool bind_count(Scope *scope, const Node *node, const char *clause, int64_t *count, Error *error) {
    const Expression *bound = bind_expression(scope, node, error);
    if (!bound) {
        return false;
    }
    Value value = bound->value;
    if (value.kind == VALUE_UNSIGNED) {
        value = value_integer((int64_t)MINIMUM(value.natural, MAX_ROW_COUNT));
    } else if (value.kind == VALUE_NULL && node->kind == NODE_PARAMETER) {
        /* PREPARE binds a statement with no values. */
        value = value_integer(0);
    } else if (value.kind == VALUE_TEXT && node->kind == NODE_PARAMETER) {
        int64_t integer = 0;
        value = slice_to_integer(value.bytes, &integer) ? value_integer(integer) : value;
    }
    if (!expression_is_constant(bound) || value.kind != VALUE_INTEGER || value.integer < 0) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect arguments to %s: it takes a whole number that is not negative",
                    clause);
    }
    *count = MINIMUM(value.integer, MAX_ROW_COUNT);
    return true;
}

void add_ordering(Scope *scope, Orderings *order, const SortKey *key, Expression *value) {
    Ordering ordering = {
        .key = typing_sort_key(scope->typing, value),
        .descending = key->descending,
        .nulls_first = key->nulls == NULLS_LOWEST ? !key->descending : key->nulls == NULLS_FIRST,
    };
    if (!expression_is_constant(ordering.key)) {
        vector_push(scope->arena, order, ordering);
    }
}
