/* Expressions, as DuckDB SQL. What each writes needs no parentheses around it. */
#include "catalog/local/table.h"
#include "db/quote.h"
#include "engine/emit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SQL_MEGABYTES = 128,
    /* Above the depth that DuckDB takes, and far below what the stack would. */
    MAX_SQL_DEPTH = 2000,
    /* DuckDB's parser would take gigabytes for more, outside its memory limit. */
    MAX_SQL_EXPRESSIONS = 500000,
    LONG_JUNCTION = 64,
};

bool emit_is_full(const Emitter *emitter) {
    return emitter->too_deep || emitter->expression_count > MAX_SQL_EXPRESSIONS ||
           emitter->sql->length > (size_t)MAX_SQL_MEGABYTES << 20;
}

bool emit_check(const Emitter *emitter, Error *error) {
    return !emit_is_full(emitter) ||
           fail(error, ERROR_TOO_DEEP,
                "The statement is too complex: it expands to over %d MB, %d terms or %d levels. "
                "Split it up",
                MAX_SQL_MEGABYTES, MAX_SQL_EXPRESSIONS, MAX_SQL_DEPTH);
}

void emit_text(Emitter *emitter, const char *text) {
    buffer_append_text(emitter->sql, text);
}

static void emit_constant(Emitter *emitter, const Expression *constant) {
    for (size_t i = 0; i < emitter->parameters.count; i++) {
        if (emitter->parameters.items[i] == constant) {
            buffer_printf(emitter->sql, "$%zu::", i + 1);
            sql_append_type(emitter->sql, constant->type);
            return;
        }
    }
    sql_append_value(emitter->sql, constant->value, constant->type);
}

static void emit_column(Emitter *emitter, const PlanColumn *column) {
    const Source *source = column->source;
    emitter->oldest_source = MINIMUM(emitter->oldest_source, source->id);
    buffer_printf(emitter->sql, "r%d.", source->id);
    if (source->kind != SOURCE_LOCAL) {
        buffer_printf(emitter->sql, "%c%zu", source->kind == SOURCE_LAKE ? 'c' : 'o',
                      column->index);
    } else if (column->index < source->local->columns.count) {
        local_append_column(emitter->sql, &source->local->columns.items[column->index]);
    } else {
        emit_text(emitter, "rowid");
    }
}

static void emit_call(Emitter *emitter, const Expression *call) {
    /* DuckDB looks for common factors in an OR in quadratic time, and cannot be interrupted
     * meanwhile. It does so only where the OR is a whole filter. */
    bool shielded = call->operation == OPERATION_OR && call->arguments.count > LONG_JUNCTION;
    emit_text(emitter, shielded ? "coalesce(" : "");
    const char *rest = call->sql;
    for (const char *mark = strchr(rest, '$'); mark; mark = strchr(rest, '$')) {
        buffer_append(emitter->sql, rest, (size_t)(mark - rest));
        char *end = NULL;
        size_t number = strtoul(mark + 1, &end, 10);
        emit_expression(emitter, call->arguments.items[number - 1]);
        rest = end;
    }
    emit_text(emitter, rest);
    emit_text(emitter, shielded ? ", NULL::BOOLEAN)" : "");
}

void emit_direction(Emitter *emitter, const Ordering *ordering) {
    emit_text(emitter, ordering->descending ? " DESC" : "");
    if (ordering->nulls_first == ordering->descending) {
        emit_text(emitter, ordering->nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
}

static void emit_edge(Emitter *emitter, const WindowEdge *edge) {
    static const char *const words[] = {
        [WINDOW_FROM_START] = "UNBOUNDED PRECEDING",
        [WINDOW_PRECEDING] = " PRECEDING",
        [WINDOW_CURRENT] = "CURRENT ROW",
        [WINDOW_FOLLOWING] = " FOLLOWING",
        [WINDOW_TO_END] = "UNBOUNDED FOLLOWING",
    };
    if (edge->unit) {
        emit_text(emitter, "INTERVAL (");
        emit_expression(emitter, edge->offset);
        buffer_printf(emitter->sql, ") %s", edge->unit);
    } else if (edge->offset) {
        emit_expression(emitter, edge->offset);
    }
    emit_text(emitter, words[edge->kind]);
}

static void emit_window(Emitter *emitter, const Window *window) {
    emit_text(emitter, window->partition.count > 0 ? " OVER (PARTITION BY " : " OVER (");
    emit_expressions(emitter, &window->partition, ", ");
    for (size_t i = 0; i < window->order.count; i++) {
        emit_text(emitter, i == 0 ? " ORDER BY " : ", ");
        emit_expression(emitter, window->order.items[i].key);
        emit_direction(emitter, &window->order.items[i]);
    }
    if (window->framed) {
        emit_text(emitter, window->by_range ? " RANGE BETWEEN " : " ROWS BETWEEN ");
        emit_edge(emitter, &window->start);
        emit_text(emitter, " AND ");
        emit_edge(emitter, &window->end);
    }
    emit_text(emitter, ")");
}

/* DuckDB answers an uncorrelated EXISTS through a LIMIT of its own, which it may drop as it does
 * others (see emit_query.c), and then says false of two rows. So this one gets a lasting LIMIT. */
static void emit_exists(Emitter *emitter, const Query *query) {
    int oldest_outside = emitter->oldest_source;
    emitter->oldest_source = INT_MAX;
    emit_text(emitter, "EXISTS (");
    emit_query(emitter, query);
    bool correlated = emitter->oldest_source <= query->older_sources;
    emit_text(emitter, correlated || query->limit >= 0 ? ")" : " LIMIT 1 OFFSET 0)");
    emitter->oldest_source = MINIMUM(emitter->oldest_source, oldest_outside);
}

static void emit_subquery(Emitter *emitter, const Expression *expression) {
    const Subquery *subquery = expression->subquery;
    if (subquery->kind == SUBQUERY_EXISTS) {
        emit_exists(emitter, subquery->query);
        return;
    }
    emit_text(emitter, "(");
    if (subquery->kind == SUBQUERY_ANY) {
        emit_expression(emitter, expression->arguments.items[0]);
        buffer_printf(emitter->sql, " %s ANY (", subquery->comparison);
    }
    emit_query(emitter, subquery->query);
    emit_text(emitter, subquery->kind == SUBQUERY_ANY ? "))" : ")");
}

void emit_expression(Emitter *emitter, const Expression *expression) {
    emitter->too_deep |= emitter->depth == MAX_SQL_DEPTH;
    if (emit_is_full(emitter)) {
        return;
    }
    emitter->depth++;
    emitter->expression_count++;
    switch (expression->kind) {
    case EXPRESSION_CONSTANT:
        emit_constant(emitter, expression);
        break;
    case EXPRESSION_COLUMN:
        emit_column(emitter, expression->column);
        break;
    case EXPRESSION_CALL:
    case EXPRESSION_AGGREGATE:
        emit_call(emitter, expression);
        break;
    case EXPRESSION_WINDOW:
        emit_call(emitter, expression);
        emit_window(emitter, expression->window);
        break;
    case EXPRESSION_SUBQUERY:
        emit_subquery(emitter, expression);
        break;
    }
    emitter->depth--;
}

void emit_expressions(Emitter *emitter, const Expressions *expressions, const char *separator) {
    for (size_t i = 0; i < expressions->count; i++) {
        emit_text(emitter, i > 0 ? separator : "");
        emit_expression(emitter, expressions->items[i]);
    }
}

const char *emit_expression_sql(Arena *arena, const Expression *expression, Error *error) {
    Emitter emitter = {.sql = buffer_create(arena)};
    emit_expression(&emitter, expression);
    return emit_check(&emitter, error) ? buffer_text(emitter.sql) : NULL;
}
