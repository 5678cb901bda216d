/* Building predicates, and checking them against bounds. */
#include "format/predicate.h"

#include <math.h>

static bool is_floating(Value value) {
    return value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE;
}

static bool is_nan(Value value) {
    return is_floating(value) && isnan(value.real);
}

Bounds bounds_of_value(Value value) {
    if (value.kind == VALUE_NULL) {
        return (Bounds){.only_nulls = true};
    }
    return (Bounds){.least = value, .greatest = value, .no_nulls = true, .no_nans = !is_nan(value)};
}

Bounds bounds_of_no_rows(void) {
    return (Bounds){.no_nulls = true, .only_nulls = true};
}

/* The one that lies further in `direction`, or NULL if either is unknown. */
static Value outermost(Value a, Value b, int direction) {
    if (!value_is_comparable(a, b)) {
        return (Value){0};
    }
    return (value_compare(a, b) > 0) == (direction > 0) ? a : b;
}

Bounds bounds_union(Bounds a, Bounds b) {
    Bounds both = a.only_nulls ? b : a;
    both.no_nulls = a.no_nulls && b.no_nulls;
    if (!a.only_nulls && !b.only_nulls) {
        both.least = outermost(a.least, b.least, -1);
        both.greatest = outermost(a.greatest, b.greatest, 1);
        both.no_nans = a.no_nans && b.no_nans;
    }
    return both;
}

/* How a bound compares with a value, or `unknown`. Some writers record NaN as a bound. */
static int order(Value bound, Value value, int unknown) {
    return value_is_comparable(bound, value) && !is_nan(bound) ? value_compare(bound, value)
                                                               : unknown;
}

static int order_of_least(const Bounds *bounds, Value value) {
    return order(bounds->least, value, -1);
}

static int order_of_greatest(const Bounds *bounds, Value value) {
    return is_floating(value) && !bounds->no_nans ? 1 : order(bounds->greatest, value, 1);
}

static bool may_hold(const Bounds *bounds, Value value) {
    return order_of_least(bounds, value) <= 0 && order(bounds->greatest, value, 1) >= 0;
}

static bool holds_only(const Bounds *bounds, Value value) {
    return order_of_least(bounds, value) == 0 && order_of_greatest(bounds, value) == 0;
}

static bool any_value(const Bounds *bounds, const Values *values,
                      bool (*test)(const Bounds *, Value)) {
    for (size_t i = 0; i < values->count; i++) {
        if (test(bounds, values->items[i])) {
            return true;
        }
    }
    return false;
}

bool bounds_may_match(const Bounds *bounds, const Predicate *leaf) {
    if (leaf->kind == PREDICATE_IS_NULL) {
        return !bounds->no_nulls;
    }
    if (bounds->only_nulls) {
        return false;
    }
    switch (leaf->kind) {
    case PREDICATE_IN:
        return any_value(bounds, &leaf->values, may_hold);
    case PREDICATE_NOT_IN:
        return !any_value(bounds, &leaf->values, holds_only);
    case PREDICATE_LESS:
        return order_of_least(bounds, leaf->values.items[0]) < 0;
    case PREDICATE_LESS_OR_EQUAL:
        return order_of_least(bounds, leaf->values.items[0]) <= 0;
    case PREDICATE_GREATER:
        return order_of_greatest(bounds, leaf->values.items[0]) > 0;
    case PREDICATE_GREATER_OR_EQUAL:
        return order_of_greatest(bounds, leaf->values.items[0]) >= 0;
    default:
        return true;
    }
}

static bool is_leaf(const Predicate *predicate) {
    return predicate->kind != PREDICATE_AND && predicate->kind != PREDICATE_OR;
}

bool predicate_may_match(const Predicate *predicate, PredicateTest test, void *context) {
    if (!predicate) {
        return true;
    }
    if (is_leaf(predicate)) {
        return test(context, predicate);
    }
    bool decisive = predicate->kind == PREDICATE_OR;
    for (size_t i = 0; i < predicate->children.count; i++) {
        if (predicate_may_match(predicate->children.items[i], test, context) == decisive) {
            return decisive;
        }
    }
    return !decisive;
}

const Predicate *predicate_rewrite(Arena *arena, const Predicate *predicate,
                                   PredicateRewrite rewrite, void *context) {
    if (!predicate) {
        return NULL;
    }
    if (is_leaf(predicate)) {
        return rewrite(context, arena, predicate);
    }
    Predicates children = {0};
    for (size_t i = 0; i < predicate->children.count; i++) {
        const Predicate *child =
            predicate_rewrite(arena, predicate->children.items[i], rewrite, context);
        vector_push(arena, &children, child);
    }
    return predicate_join(arena, predicate->kind, children.items, children.count);
}

const Predicate *predicate_leaf(Arena *arena, PredicateKind kind, size_t column,
                                const Value *values, size_t count) {
    Predicate *leaf = arena_new(arena, Predicate);
    *leaf = (Predicate){.kind = kind, .column = column};
    for (size_t i = 0; i < count; i++) {
        vector_push(arena, &leaf->values, values[i]);
    }
    return leaf;
}

const Predicate *predicate_never(void) {
    static const Predicate never = {.kind = PREDICATE_OR};
    return &never;
}

const Predicate *predicate_join(Arena *arena, PredicateKind kind, const Predicate *const *children,
                                size_t count) {
    const Predicate *decisive = kind == PREDICATE_AND ? predicate_never() : NULL;
    const Predicate *neutral = kind == PREDICATE_AND ? NULL : predicate_never();
    Predicate *joined = arena_new(arena, Predicate);
    joined->kind = kind;
    for (size_t i = 0; i < count; i++) {
        if (children[i] == decisive) {
            return decisive;
        }
        if (children[i] != neutral) {
            vector_push(arena, &joined->children, children[i]);
        }
    }
    if (joined->children.count == 0) {
        return neutral;
    }
    return joined->children.count == 1 ? joined->children.items[0] : joined;
}

const Predicate *predicate_and(Arena *arena, const Predicate *a, const Predicate *b) {
    return predicate_join(arena, PREDICATE_AND, (const Predicate *[]){a, b}, 2);
}
