/* Finds the columns that a query needs. It keeps lists of work in place of recursion, since a
 * chain of views or common tables can be much deeper than any one statement's text. */
#include "plan/optimize.h"

/* Shared expressions count each time that they are used. */
enum {
    MAX_EXPRESSIONS = 4000000
};

typedef struct Pruning {
    Arena *arena;
    Expressions expressions; /* still to be looked at */
    Queries queries;
    Sources *tables;
    size_t visited;
} Pruning;

static void add_expression(Pruning *pruning, Expression *expression) {
    if (expression) {
        vector_push(pruning->arena, &pruning->expressions, expression);
    }
}

static void add_expressions(Pruning *pruning, const Expressions *expressions) {
    for (size_t i = 0; i < expressions->count; i++) {
        add_expression(pruning, expressions->items[i]);
    }
}

static void add_order(Pruning *pruning, const Orderings *order) {
    for (size_t i = 0; i < order->count; i++) {
        add_expression(pruning, order->items[i].key);
    }
}

static void add_reader(Pruning *pruning, Query *query) {
    if (query->readers++ == 0) {
        vector_push(pruning->arena, &pruning->queries, query);
    }
}

static void need_output(Pruning *pruning, Query *query, size_t index) {
    if (query->needed.items[index]) {
        return;
    }
    query->needed.items[index] = true;
    if (query->kind == QUERY_SELECT) {
        add_expression(pruning, query->outputs.items[index]);
    }
    for (size_t i = 0; i < query->rows.count; i++) {
        add_expression(pruning, query->rows.items[i][index]);
    }
    for (size_t i = 0; i < query->operands.count; i++) {
        need_output(pruning, query->operands.items[i], index);
    }
}

static void need_all_outputs(Pruning *pruning, Query *query) {
    for (size_t i = 0; i < query->columns.count; i++) {
        need_output(pruning, query, i);
    }
}

static void visit_source(Pruning *pruning, Source *source) {
    if (source->kind == SOURCE_JOIN) {
        add_expression(pruning, source->join.condition);
        visit_source(pruning, source->join.left);
        visit_source(pruning, source->join.right);
    } else if (source->kind == SOURCE_UNNEST) {
        add_expression(pruning, source->unnested);
    } else if (source_query(source)) {
        add_reader(pruning, source_query(source));
        if (source->kind == SOURCE_COMMON && source->common->recursive) {
            need_all_outputs(pruning, source->common->query);
        }
    } else if (source->kind != SOURCE_PREPARED) {
        vector_push(pruning->arena, pruning->tables, source);
    }
}

/* The operands of a UNION must all have the same columns, so one that keeps them decides. */
static bool keeps_all_outputs(const Query *query) {
    bool keeps = query->distinct || (query->kind != QUERY_SELECT && query->kind != QUERY_UNION);
    for (size_t i = 0; !keeps && i < query->operands.count; i++) {
        keeps = keeps_all_outputs(query->operands.items[i]);
    }
    return keeps;
}

static void visit_query(Pruning *pruning, Query *query) {
    if (keeps_all_outputs(query)) {
        need_all_outputs(pruning, query);
    }
    for (size_t i = 0; i < query->operands.count; i++) {
        add_reader(pruning, query->operands.items[i]);
    }
    if (query->explodes) {
        need_output(pruning, query, query->outputs.count - 1);
    }
    if (query->from) {
        visit_source(pruning, query->from);
    }
    add_expressions(pruning, &query->where);
    add_expressions(pruning, &query->group_keys);
    add_expressions(pruning, &query->distinct_on);
    add_order(pruning, &query->order);
}

static bool need_column(Pruning *pruning, PlanColumn *column, Error *error) {
    Source *source = column->source;
    column->needed = true;
    if (source_query(source)) {
        need_output(pruning, source_query(source), column->index);
    } else if (!type_is_supported(column->field.type)) {
        return plan_refuse_column(pruning->arena, column, error);
    }
    return true;
}

static bool visit_expression(Pruning *pruning, Expression *expression, Error *error) {
    if (expression_is_constant(expression)) {
        return true;
    }
    if (++pruning->visited > MAX_EXPRESSIONS) {
        return fail(error, ERROR_TOO_DEEP,
                    "The statement is too complex: it expands to over %d terms. Split it up",
                    MAX_EXPRESSIONS);
    }
    add_expressions(pruning, &expression->arguments);
    if (expression->window) {
        add_expressions(pruning, &expression->window->partition);
        add_order(pruning, &expression->window->order);
    }
    if (expression->kind == EXPRESSION_SUBQUERY) {
        add_reader(pruning, expression->subquery->query);
        if (expression->subquery->kind != SUBQUERY_EXISTS) {
            need_all_outputs(pruning, expression->subquery->query);
        }
    }
    return expression->kind != EXPRESSION_COLUMN || need_column(pruning, expression->column, error);
}

bool plan_prune(Arena *arena, Query *query, Sources *tables, Error *error) {
    Pruning pruning = {.arena = arena, .tables = tables};
    add_reader(&pruning, query);
    need_all_outputs(&pruning, query);
    while (pruning.queries.count > 0 || pruning.expressions.count > 0) {
        if (pruning.queries.count > 0) {
            visit_query(&pruning, pruning.queries.items[--pruning.queries.count]);
        } else if (!visit_expression(
                       &pruning, pruning.expressions.items[--pruning.expressions.count], error)) {
            return false;
        }
    }
    return true;
}
