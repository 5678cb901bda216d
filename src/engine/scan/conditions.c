/* From the binder's filters and DuckDB's to predicates. What has no such form becomes NULL, the
 * predicate that always holds. */
#include "engine/scan/state.h"

#include <math.h>

typedef struct Translation {
    Arena *arena;
    bool exact;
} Translation;

static const Predicate *give_up(Translation *translation) {
    translation->exact = false;
    return NULL;
}

static bool is_nan(Value value) {
    return (value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE) && isnan(value.real);
}

/* The same number in the kind and scale of the type, if it has one there. */
static bool fit_number(Value *value, Type type) {
    Int128 unscaled = value->kind == VALUE_INTEGER ? value->integer : value->unscaled;
    if (!decimal_rescale(unscaled, value->kind == VALUE_DECIMAL ? value->scale : 0, type.scale,
                         &unscaled)) {
        return false;
    }
    Value fitted = type.kind == TYPE_DECIMAL ? value_decimal(unscaled, type.scale)
                                             : value_integer((int64_t)unscaled);
    bool same = value_compare(fitted, *value) == 0;
    *value = fitted;
    return same;
}

static bool is_signed_exact(ValueKind kind) {
    return kind == VALUE_INTEGER || kind == VALUE_DECIMAL;
}

static bool fit_value(Value *value, Type type) {
    if (is_signed_exact(value->kind) && is_signed_exact(value_kind_of(type))) {
        return fit_number(value, type);
    }
    return value->kind == value_kind_of(type) && !is_nan(*value);
}

static const Predicate *compare(Translation *translation, PredicateKind kind,
                                const Expression *column, Expression *const *operands,
                                size_t count) {
    if (column->kind != EXPRESSION_COLUMN) {
        return give_up(translation);
    }
    Values values = {0};
    for (size_t i = 0; i < count; i++) {
        Value value = operands[i]->value;
        if (expression_is_null(operands[i]) && kind != PREDICATE_IN) {
            return predicate_never();
        }
        if (expression_is_null(operands[i])) {
            continue;
        }
        if (!expression_is_constant(operands[i]) || !fit_value(&value, column->type)) {
            return give_up(translation);
        }
        vector_push(translation->arena, &values, value);
    }
    if (kind == PREDICATE_IN && values.count == 0) {
        return predicate_never();
    }
    /* Bounds cannot tell of NaN. */
    translation->exact = translation->exact && !type_is_floating(column->type);
    return predicate_leaf(translation->arena, kind, column->column->index, values.items,
                          values.count);
}

/* For each operation on a column and constants: where it is true, and where it is false. */
static const struct {
    Operation operation;
    PredicateKind kinds[2];
} comparisons[] = {
    {OPERATION_EQUAL, {PREDICATE_IN, PREDICATE_NOT_IN}},
    {OPERATION_IN, {PREDICATE_IN, PREDICATE_NOT_IN}},
    {OPERATION_NOT_EQUAL, {PREDICATE_NOT_IN, PREDICATE_IN}},
    {OPERATION_LESS, {PREDICATE_LESS, PREDICATE_GREATER_OR_EQUAL}},
    {OPERATION_LESS_OR_EQUAL, {PREDICATE_LESS_OR_EQUAL, PREDICATE_GREATER}},
    {OPERATION_GREATER, {PREDICATE_GREATER, PREDICATE_LESS_OR_EQUAL}},
    {OPERATION_GREATER_OR_EQUAL, {PREDICATE_GREATER_OR_EQUAL, PREDICATE_LESS}},
    {OPERATION_IS_NULL, {PREDICATE_IS_NULL, PREDICATE_IS_NOT_NULL}},
    {OPERATION_IS_NOT_NULL, {PREDICATE_IS_NOT_NULL, PREDICATE_IS_NULL}},
};

static const Predicate *between(Translation *translation, Expression *const *arguments,
                                bool negated) {
    const Predicate *sides[] = {
        compare(translation, negated ? PREDICATE_LESS : PREDICATE_GREATER_OR_EQUAL, arguments[0],
                arguments + 1, 1),
        compare(translation, negated ? PREDICATE_GREATER : PREDICATE_LESS_OR_EQUAL, arguments[0],
                arguments + 2, 1),
    };
    return predicate_join(translation->arena, negated ? PREDICATE_OR : PREDICATE_AND, sides, 2);
}

/* Holds wherever the filter is true or, if `negated`, false. */
static const Predicate *translate(Translation *translation, const Expression *filter,
                                  bool negated) {
    Operation operation = filter->kind == EXPRESSION_CALL ? filter->operation : OPERATION_OTHER;
    Expression *const *arguments = filter->arguments.items;
    size_t count = filter->arguments.count;
    if (operation == OPERATION_NOT) {
        return translate(translation, arguments[0], !negated);
    }
    if (operation == OPERATION_BETWEEN) {
        return between(translation, arguments, negated);
    }
    if (operation == OPERATION_AND || operation == OPERATION_OR) {
        const Predicate **parts = arena_array(translation->arena, const Predicate *, count);
        for (size_t i = 0; i < count; i++) {
            parts[i] = translate(translation, arguments[i], negated);
        }
        bool needs_all = (operation == OPERATION_AND) != negated;
        return predicate_join(translation->arena, needs_all ? PREDICATE_AND : PREDICATE_OR, parts,
                              count);
    }
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (comparisons[i].operation == operation) {
            return compare(translation, comparisons[i].kinds[negated], arguments[0], arguments + 1,
                           count - 1);
        }
    }
    return give_up(translation);
}

const Predicate *scan_predicate_of(Arena *arena, const Expression *filter, bool *exact) {
    Translation translation = {.arena = arena, .exact = true};
    const Predicate *predicate = translate(&translation, filter, false);
    *exact = translation.exact;
    return predicate;
}

typedef struct Pushed {
    Arena *arena;
    size_t column;
    Type type;
    const Predicate *predicate;
} Pushed;

static void add_comparison(void *context, DbComparison comparison, duckdb_vector vector,
                           size_t count) {
    static const PredicateKind kinds[] = {
        [DB_IN] = PREDICATE_IN,
        [DB_LESS] = PREDICATE_LESS,
        [DB_LESS_OR_EQUAL] = PREDICATE_LESS_OR_EQUAL,
        [DB_GREATER] = PREDICATE_GREATER,
        [DB_GREATER_OR_EQUAL] = PREDICATE_GREATER_OR_EQUAL,
    };
    Pushed *pushed = context;
    BatchColumn column;
    if (!batch_column_as(vector, pushed->type, &column)) {
        return;
    }
    Value *values = arena_array(pushed->arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = value_copy(pushed->arena, batch_get(&column, i));
        if (values[i].kind == VALUE_NULL || is_nan(values[i])) {
            return;
        }
    }
    const Predicate *leaf =
        predicate_leaf(pushed->arena, kinds[comparison], pushed->column, values, count);
    pushed->predicate = predicate_and(pushed->arena, pushed->predicate, leaf);
}

const Predicate *scan_predicate_of_pushed(Arena *arena, const DbFilter *filter, size_t column,
                                          Type type) {
    Pushed pushed = {.arena = arena, .column = column, .type = type};
    db_filter_comparisons(filter, add_comparison, &pushed);
    return pushed.predicate;
}
