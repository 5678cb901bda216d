/* Carries filters and limits down to the lake tables that a query reads, so that their scans can
 * skip partitions and files. */
#include "plan/optimize.h"

/* Bounds on the work, past which a filter is simply not pushed. */
enum {
    MAX_FILTERS = 256,
    MAX_COPIED_EXPRESSIONS = 100000,
    MAX_COPY_DEPTH = 200,
};

/* A conjunct that every needed row of a FROM item satisfies. */
typedef struct Conjunct {
    Expression *condition;
    /* An outer join lies between: a row that is skipped comes back as NULLs, so the condition
     * serves only if it is false for those. */
    bool padded;
} Conjunct;
typedef VECTOR(Conjunct) Conjuncts;

/* A query, with what its only reader demands of its rows. */
typedef struct Demand {
    Query *query;
    Expressions filters; /* over the reader's columns */
    int64_t limit;
} Demand;

typedef struct Pushing {
    Arena *arena;
    VECTOR(Demand) demands; /* still to be handled */
    size_t copied;
} Pushing;

static void demand(Pushing *pushing, Query *query, Expressions filters, int64_t limit) {
    if (query->pushed_down) {
        return;
    }
    query->pushed_down = true;
    bool alone = query->readers == 1;
    vector_push(pushing->arena, &pushing->demands,
                (Demand){.query = query,
                         .filters = alone ? filters : (Expressions){0},
                         .limit = alone ? limit : -1});
}

static void find_subqueries(Pushing *pushing, const Expression *expression) {
    if (expression->kind == EXPRESSION_SUBQUERY) {
        demand(pushing, expression->subquery->query, (Expressions){0}, -1);
    }
    for (size_t i = 0; i < expression->arguments.count; i++) {
        find_subqueries(pushing, expression->arguments.items[i]);
    }
}

/* Whether the value follows from one row of the source alone; any source's, if it is NULL. */
static bool is_row_function(const Expression *expression, const Source *source) {
    if (expression->kind == EXPRESSION_COLUMN) {
        return !source || expression->column->source == source;
    }
    bool plain = !expression->is_volatile &&
                 (expression->kind == EXPRESSION_CONSTANT || expression->kind == EXPRESSION_CALL);
    for (size_t i = 0; plain && i < expression->arguments.count; i++) {
        plain = is_row_function(expression->arguments.items[i], source);
    }
    return plain;
}

/* Whether a condition on one source cannot be true when all its columns are NULL. */
static bool rejects_nulls(const Expression *condition) {
    const Expressions *arguments = &condition->arguments;
    size_t rejecting = 0;
    switch (condition->operation) {
    case OPERATION_AND:
    case OPERATION_OR:
        for (size_t i = 0; i < arguments->count; i++) {
            rejecting += rejects_nulls(arguments->items[i]);
        }
        return condition->operation == OPERATION_AND ? rejecting > 0
                                                     : rejecting == arguments->count;
    case OPERATION_EQUAL:
    case OPERATION_NOT_EQUAL:
    case OPERATION_LESS:
    case OPERATION_LESS_OR_EQUAL:
    case OPERATION_GREATER:
    case OPERATION_GREATER_OR_EQUAL:
        return plan_compared_column(arguments->items[0]) ||
               plan_compared_column(arguments->items[1]);
    case OPERATION_IN:
    case OPERATION_BETWEEN:
    case OPERATION_LIKE:
    case OPERATION_IS_NOT_NULL:
        return plan_compared_column(arguments->items[0]);
    default:
        return false;
    }
}

/* What a condition implies about one source, or NULL if nothing. From
 * (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) follows a.x = 1 OR a.x = 3. */
static Expression *implied_for(Pushing *pushing, Expression *condition, const Source *source) {
    if (is_row_function(condition, source)) {
        return condition;
    }
    if (condition->operation != OPERATION_AND && condition->operation != OPERATION_OR) {
        return NULL;
    }
    Expressions parts = {0};
    for (size_t i = 0; i < condition->arguments.count; i++) {
        Expression *part = implied_for(pushing, condition->arguments.items[i], source);
        if (part) {
            vector_push(pushing->arena, &parts, part);
        } else if (condition->operation == OPERATION_OR) {
            return NULL;
        }
    }
    return parts.count > 0 ? plan_junction(pushing->arena, condition->operation, &parts) : NULL;
}

/* A copy of a row function, with each column replaced by the expression at its index. NULL if one
 * of those is missing. */
static Expression *substitute(Pushing *pushing, const Expression *expression,
                              Expression *const *replacements, int depth) {
    if (expression->kind == EXPRESSION_COLUMN) {
        return replacements[expression->column->index];
    }
    if (depth > MAX_COPY_DEPTH || ++pushing->copied > MAX_COPIED_EXPRESSIONS) {
        return NULL;
    }
    Expression *copy = arena_copy(pushing->arena, expression, sizeof *copy);
    copy->arguments = (Expressions){0};
    for (size_t i = 0; i < expression->arguments.count; i++) {
        Expression *argument =
            substitute(pushing, expression->arguments.items[i], replacements, depth + 1);
        if (!argument) {
            return NULL;
        }
        vector_push(pushing->arena, &copy->arguments, argument);
    }
    return copy;
}

/* From `own = other` and a filter on `other` follows the same filter on `own`. */
static void add_transferred(Pushing *pushing, const Conjuncts *filters, Expression *own,
                            const Expression *other, Expressions *result) {
    const Source *source = other->column->source;
    /* Floating numbers can be equal and yet differ: 0 and -0. */
    if (source == own->column->source || !type_equals(own->type, other->type) ||
        type_is_floating(own->type)) {
        return;
    }
    Expression **replacements = arena_array(pushing->arena, Expression *, source->columns.count);
    replacements[other->column->index] = own;
    for (size_t i = 0; i < filters->count; i++) {
        const Expression *condition = filters->items[i].condition;
        if (is_row_function(condition, source) && rejects_nulls(condition)) {
            Expression *moved = substitute(pushing, condition, replacements, 0);
            if (moved) {
                vector_push(pushing->arena, result, moved);
            }
        }
    }
}

static Expressions filters_for(Pushing *pushing, const Source *source, const Conjuncts *filters) {
    Expressions result = {0};
    for (size_t i = 0; i < filters->count; i++) {
        Conjunct filter = filters->items[i];
        Expression *implied = implied_for(pushing, filter.condition, source);
        if (implied && (!filter.padded || rejects_nulls(implied))) {
            plan_add_conjuncts(pushing->arena, &result, implied);
        }
        if (filter.condition->operation != OPERATION_EQUAL) {
            continue;
        }
        Expression *const *sides = filter.condition->arguments.items;
        for (size_t own = 0; own < 2; own++) {
            if (sides[0]->kind == EXPRESSION_COLUMN && sides[1]->kind == EXPRESSION_COLUMN &&
                sides[own]->column->source == source) {
                add_transferred(pushing, filters, sides[own], sides[1 - own], &result);
            }
        }
    }
    return result;
}

static void add_filters(Pushing *pushing, Conjuncts *filters, const Expressions *conjuncts) {
    for (size_t i = 0; i < conjuncts->count && filters->count < MAX_FILTERS; i++) {
        vector_push(pushing->arena, filters, (Conjunct){.condition = conjuncts->items[i]});
    }
}

/* ON says nothing about a side whose rows are kept without a match. */
static Conjuncts filters_of_side(Pushing *pushing, const Conjuncts *above, const Expressions *on,
                                 bool kept, bool padded) {
    Conjuncts filters = {0};
    for (size_t i = 0; i < above->count; i++) {
        Conjunct filter = above->items[i];
        filter.padded |= padded;
        vector_push(pushing->arena, &filters, filter);
    }
    if (!kept) {
        add_filters(pushing, &filters, on);
    }
    return filters;
}

static void push_to_source(Pushing *pushing, Source *source, const Conjuncts *filters,
                           int64_t limit) {
    if (source->kind == SOURCE_JOIN) {
        Expressions on = {0};
        if (source->join.condition) {
            plan_add_conjuncts(pushing->arena, &on, source->join.condition);
            find_subqueries(pushing, source->join.condition);
        }
        bool left_kept = source_join_keeps_left(source->join.kind);
        bool right_kept = source_join_keeps_right(source->join.kind);
        Conjuncts left = filters_of_side(pushing, filters, &on, left_kept, right_kept);
        Conjuncts right = filters_of_side(pushing, filters, &on, right_kept, left_kept);
        push_to_source(pushing, source->join.left, &left, -1);
        push_to_source(pushing, source->join.right, &right, -1);
    } else if (source->kind == SOURCE_LAKE) {
        source->lake.filters = filters_for(pushing, source, filters);
        source->lake.limit = limit;
    } else if (source_query(source)) {
        demand(pushing, source_query(source), filters_for(pushing, source, filters), limit);
    }
}

static Expressions translate(Pushing *pushing, const Query *query, const Expressions *filters) {
    Expressions translated = {0};
    if (query->limit >= 0 || query->offset > 0 || query->windowed || query->rollup ||
        query->distinct_on.count > 0 || (query->grouped && query->group_keys.count == 0)) {
        return translated;
    }
    for (size_t i = 0; i < filters->count; i++) {
        Expression *filter = substitute(pushing, filters->items[i], query->outputs.items, 0);
        if (filter && is_row_function(filter, NULL)) {
            vector_push(pushing->arena, &translated, filter);
        }
    }
    return translated;
}

static int64_t limit_of_input(const Query *query, int64_t demanded) {
    if (query->where.count > 0 || query->grouped || query->windowed || query->distinct ||
        query->explodes || query->order.count > 0) {
        return -1;
    }
    int64_t limit =
        query->limit < 0 || (demanded >= 0 && demanded < query->limit) ? demanded : query->limit;
    return limit < 0 || limit > INT64_MAX - query->offset ? -1 : limit + query->offset;
}

static void push_to_query(Pushing *pushing, Demand demanded) {
    Query *query = demanded.query;
    int64_t limit = limit_of_input(query, demanded.limit);
    for (size_t i = 0; i < query->operands.count; i++) {
        demand(pushing, query->operands.items[i], demanded.filters,
               query->kind == QUERY_UNION ? limit : -1);
    }
    for (size_t i = 0; i < query->outputs.count; i++) {
        find_subqueries(pushing, query->outputs.items[i]);
    }
    for (size_t i = 0; i < query->where.count; i++) {
        find_subqueries(pushing, query->where.items[i]);
    }
    if (query->from) {
        Conjuncts filters = {0};
        Expressions inherited = translate(pushing, query, &demanded.filters);
        add_filters(pushing, &filters, &query->where);
        add_filters(pushing, &filters, &inherited);
        push_to_source(pushing, query->from, &filters, limit);
    }
}

void plan_push_down(Arena *arena, Query *query) {
    Pushing pushing = {.arena = arena};
    demand(&pushing, query, (Expressions){0}, -1);
    while (pushing.demands.count > 0) {
        push_to_query(&pushing, pushing.demands.items[--pushing.demands.count]);
    }
}
