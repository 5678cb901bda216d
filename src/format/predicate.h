/* Simple conditions on columns, by which partitions, files and stripes are skipped.
 * A predicate holds for at least every row that the query needs; rows are filtered again later. */
#pragma once

#include "algebra/value.h"

typedef enum PredicateKind {
    PREDICATE_AND,
    PREDICATE_OR, /* with no children, it holds for no row */
    PREDICATE_IS_NULL,
    PREDICATE_IS_NOT_NULL,
    PREDICATE_IN, /* equality too */
    PREDICATE_NOT_IN,
    PREDICATE_LESS, /* these four have one value */
    PREDICATE_LESS_OR_EQUAL,
    PREDICATE_GREATER,
    PREDICATE_GREATER_OR_EQUAL,
} PredicateKind;

/* A NULL pointer is the predicate that always holds. There is no NOT. */
typedef struct Predicate Predicate;
typedef VECTOR(const Predicate *) Predicates;
struct Predicate {
    PredicateKind kind;
    Predicates children; /* AND, OR */
    size_t column;       /* the other kinds, the leaves: a top-level column's index */
    /* Never NULL or NaN. Of the column's ValueKind and, for a decimal, scale; but a format may get
     * a wider kind than its file has (DOUBLE for FLOAT, DECIMAL for INTEGER, another scale). */
    Values values;
};

/* What is known of a column within some rows. `{0}` knows nothing. */
typedef struct Bounds {
    Value least; /* NULL if unknown. Neither need be a value that occurs. NaN does not count. */
    Value greatest;
    bool no_nulls;
    bool only_nulls;
    bool no_nans; /* matters only for floating columns: NaN is above every number */
} Bounds;

/* Of rows that all have this value, which may be NULL. */
Bounds bounds_of_value(Value value);
Bounds bounds_of_no_rows(void);
Bounds bounds_union(Bounds a, Bounds b);
/* False only if no row within the bounds can satisfy the leaf. */
bool bounds_may_match(const Bounds *bounds, const Predicate *leaf);

/* False only if no row can match. `test` answers that for one leaf: by bounds_may_match, a bloom
 * filter, or both. */
typedef bool (*PredicateTest)(void *context, const Predicate *leaf);
bool predicate_may_match(const Predicate *predicate, PredicateTest test, void *context);

/* Replaces each leaf with what `rewrite` returns, which may be NULL. */
typedef const Predicate *(*PredicateRewrite)(void *context, Arena *arena, const Predicate *leaf);
const Predicate *predicate_rewrite(Arena *arena, const Predicate *predicate,
                                   PredicateRewrite rewrite, void *context);

/* Copies the array, but not the values' text. */
const Predicate *predicate_leaf(Arena *arena, PredicateKind kind, size_t column,
                                const Value *values, size_t count);
const Predicate *predicate_never(void);
const Predicate *predicate_and(Arena *arena, const Predicate *a, const Predicate *b);
/* The AND or the OR of any number. */
const Predicate *predicate_join(Arena *arena, PredicateKind kind, const Predicate *const *children,
                                size_t count);
