/* Grows the set of columns that are fixed within a group, by keys and equalities, until it stops
 * growing. */
#include "plan/dependence.h"

#include "base/map.h"
#include "catalog/local/table.h"

/* Each level of derived tables repeats the work of those inside it. */
enum {
    MAX_LEVELS = 6
};

typedef struct Closure {
    Arena *arena;
    Map fixed; /* by a column's address */
    VECTOR(const Source *) sources;
    int level;
} Closure;

static Slice address_of(const PlanColumn *const *column) {
    return (Slice){(const char *)column, sizeof *column};
}

static bool is_own(const Closure *closure, const Source *source) {
    for (size_t i = 0; i < closure->sources.count; i++) {
        if (closure->sources.items[i] == source) {
            return true;
        }
    }
    return false;
}

/* A column of an enclosing query is a constant here. */
static bool is_fixed(const Closure *closure, const PlanColumn *column) {
    return map_get(&closure->fixed, address_of(&column)) || !is_own(closure, column->source);
}

static void fix(Closure *closure, const PlanColumn *column) {
    if (!is_fixed(closure, column)) {
        const PlanColumn **kept = arena_copy(closure->arena, &column, sizeof column);
        map_put(closure->arena, &closure->fixed, address_of(kept), kept);
    }
}

static bool contains(const Source *tree, const Source *source) {
    return tree == source || (tree->kind == SOURCE_JOIN && (contains(tree->join.left, source) ||
                                                            contains(tree->join.right, source)));
}

/* The columns of `ignored`, which may be NULL, pass as fixed. */
static bool is_fixed_value(const Closure *closure, const Expression *value, const Source *ignored) {
    if (value->kind == EXPRESSION_COLUMN) {
        return is_fixed(closure, value->column) ||
               (ignored && contains(ignored, value->column->source));
    }
    bool fixed = !value->is_volatile &&
                 (value->kind == EXPRESSION_CONSTANT || value->kind == EXPRESSION_CALL);
    for (size_t i = 0; fixed && i < value->arguments.count; i++) {
        fixed = is_fixed_value(closure, value->arguments.items[i], ignored);
    }
    return fixed;
}

/* Fixes the columns of `side` that the condition equates to fixed values. */
static void follow_equalities(Closure *closure, const Expression *condition, const Source *side) {
    for (size_t i = 0; i < condition->arguments.count; i++) {
        const Expression *argument = condition->arguments.items[i];
        if (condition->operation == OPERATION_AND) {
            follow_equalities(closure, argument, side);
        } else if (condition->operation == OPERATION_EQUAL) {
            const PlanColumn *column = plan_compared_column(argument);
            if (column && contains(side, column->source) &&
                is_fixed_value(closure, condition->arguments.items[1 - i], NULL)) {
                fix(closure, column);
            }
        }
    }
}

static void follow_keys(Closure *closure, const Source *source) {
    const LocalTable *table = source->local;
    for (size_t i = 0; i < table->keys.count; i++) {
        const LocalKey *key = &table->keys.items[i];
        bool identifies = key->kind != LOCAL_KEY_PLAIN;
        for (size_t part = 0; identifies && part < key->parts.count; part++) {
            const LocalColumn *column = local_column_by_id(table, key->parts.items[part].column_id);
            identifies = column->field.required &&
                         is_fixed(closure, source->columns.items[column - table->columns.items]);
        }
        for (size_t column = 0; identifies && column < source->columns.count; column++) {
            fix(closure, source->columns.items[column]);
        }
    }
}

static void collect_sources(Closure *closure, const Source *source) {
    if (source->kind == SOURCE_JOIN) {
        collect_sources(closure, source->join.left);
        collect_sources(closure, source->join.right);
    } else {
        vector_push(closure->arena, &closure->sources, source);
    }
}

static void complete(Closure *closure, const Query *select);

static bool is_one_group(const Closure *closure, const Query *query) {
    bool one = query->grouped && !query->rollup;
    for (size_t i = 0; one && i < query->group_keys.count; i++) {
        const PlanColumn *column = plan_compared_column(query->group_keys.items[i]);
        one = column && is_fixed(closure, column);
    }
    return one;
}

static void follow_query(Closure *closure, const Source *source, bool padded) {
    const Query *query = source_query(source);
    if (query->kind != QUERY_SELECT || query->rollup || query->explodes ||
        closure->level == MAX_LEVELS) {
        return;
    }
    Closure inner = {.arena = closure->arena, .level = closure->level + 1};
    if (query->from) {
        collect_sources(&inner, query->from);
    }
    for (size_t i = 0; i < source->columns.count; i++) {
        const Expression *output = query->outputs.items[i];
        if (output->kind == EXPRESSION_COLUMN && is_fixed(closure, source->columns.items[i])) {
            fix(&inner, output->column);
        }
    }
    /* A constant is not one where an outer join may put NULL in its place. */
    if (padded && inner.fixed.count == 0) {
        return;
    }
    complete(&inner, query);
    bool one_row = is_one_group(&inner, query);
    for (size_t i = 0; i < source->columns.count; i++) {
        if (one_row || is_fixed_value(&inner, query->outputs.items[i], NULL)) {
            fix(closure, source->columns.items[i]);
        }
    }
}

static void follow_source(Closure *closure, const Source *source, bool padded) {
    if (source->kind == SOURCE_LOCAL) {
        follow_keys(closure, source);
    } else if (source_query(source)) {
        follow_query(closure, source, padded);
    }
    if (source->kind != SOURCE_JOIN) {
        return;
    }
    SourceJoin kind = source->join.kind;
    const Expression *condition = source->join.condition;
    follow_source(closure, source->join.left, padded || source_join_keeps_right(kind));
    follow_source(closure, source->join.right, padded || source_join_keeps_left(kind));
    if (!condition || kind >= SOURCE_JOIN_FULL || padded) {
        return;
    }
    const Source *optional = kind == SOURCE_JOIN_LEFT ? source->join.right : source->join.left;
    if (kind == SOURCE_JOIN_INNER) {
        follow_equalities(closure, condition, source);
    } else if (is_fixed_value(closure, condition, optional)) {
        follow_equalities(closure, condition, optional);
    }
}

static void complete(Closure *closure, const Query *select) {
    size_t before = SIZE_MAX;
    while (select->from && before != closure->fixed.count) {
        before = closure->fixed.count;
        for (size_t i = 0; i < select->where.count; i++) {
            follow_equalities(closure, select->where.items[i], select->from);
        }
        follow_source(closure, select->from, false);
    }
}

bool plan_is_determined(const Query *select, const PlanColumns *keys, const PlanColumn *column) {
    Closure closure = {.arena = arena_create()};
    collect_sources(&closure, select->from);
    for (size_t i = 0; i < keys->count; i++) {
        fix(&closure, keys->items[i]);
    }
    complete(&closure, select);
    bool determined = is_fixed(&closure, column);
    arena_destroy(closure.arena);
    return determined;
}
