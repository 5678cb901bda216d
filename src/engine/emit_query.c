/* The clauses of a query, as DuckDB SQL. */
#include "catalog/local/table.h"
#include "engine/emit.h"

#include <inttypes.h>

enum {
    /* DuckDB takes quadratic time over a flat union, so a long one is written in groups. */
    UNION_GROUP_SIZE = 64,
    /* And over the conjuncts of a filter, so those past this many are hidden from its optimiser. */
    OPTIMISED_CONJUNCTS = 256,
};

static void emit_nested(Emitter *emitter, const Query *query) {
    emit_text(emitter, "(");
    emit_query(emitter, query);
    emit_text(emitter, ")");
}

static void emit_source(Emitter *emitter, const Source *source);

static void emit_join(Emitter *emitter, const Source *source) {
    bool crossed = source->join.kind == SOURCE_JOIN_INNER && !source->join.condition;
    bool nested = source->join.right->kind == SOURCE_JOIN;
    emit_source(emitter, source->join.left);
    buffer_printf(emitter->sql, " %s ",
                  crossed ? "CROSS JOIN" : source_join_words(source->join.kind));
    emit_text(emitter, nested ? "(" : "");
    emit_source(emitter, source->join.right);
    emit_text(emitter, nested ? ")" : "");
    if (source->join.condition) {
        emit_text(emitter, " ON ");
        emit_expression(emitter, source->join.condition);
    } else if (!crossed) {
        emit_text(emitter, " ON true");
    }
}

static void emit_source(Emitter *emitter, const Source *source) {
    switch (source->kind) {
    case SOURCE_JOIN:
        emit_join(emitter, source);
        return;
    case SOURCE_LOCAL:
        local_append_table(emitter->sql, source->local);
        break;
    case SOURCE_LAKE:
        emit_text(emitter, source->lake.sql);
        break;
    case SOURCE_PREPARED:
        emit_text(emitter, source->prepared);
        break;
    case SOURCE_QUERY:
        emit_nested(emitter, source->derived);
        break;
    case SOURCE_COMMON:
        buffer_printf(emitter->sql, "%sw%d", source->all_steps ? "recurring." : "",
                      source->common->id);
        break;
    case SOURCE_UNNEST:
        emit_text(emitter, "unnest(");
        emit_expression(emitter, source->unnested);
        buffer_printf(emitter->sql, ") WITH ORDINALITY r%d(o0, o1)", source->id);
        return;
    }
    buffer_printf(emitter->sql, " r%d", source->id);
}

static void emit_outputs(Emitter *emitter, const Query *query) {
    size_t written = 0;
    for (size_t i = 0; i < query->outputs.count; i++) {
        if (query->needed.items[i]) {
            emit_text(emitter, written++ > 0 ? ", " : "");
            emit_expression(emitter, query->outputs.items[i]);
            buffer_printf(emitter->sql, " AS o%zu", i);
        }
    }
    emit_text(emitter, written == 0 ? "1" : "");
}

static void emit_where(Emitter *emitter, const Expressions *conjuncts) {
    for (size_t i = 0; i < conjuncts->count; i++) {
        emit_text(emitter, i == 0 ? " WHERE " : " AND ");
        emit_text(emitter, i == OPTIMISED_CONJUNCTS ? "coalesce(" : "");
        if (!emit_long_list(emitter, conjuncts->items[i])) {
            emit_expression(emitter, conjuncts->items[i]);
        }
    }
    emit_text(emitter, conjuncts->count > OPTIMISED_CONJUNCTS ? ", false)" : "");
}

static void emit_grouping_sets(Emitter *emitter, const Query *query) {
    for (size_t i = 0; i < query->grouping_sets.count; i++) {
        emit_text(emitter, i == 0 ? " GROUP BY GROUPING SETS ((" : "), (");
        const char *separator = "";
        for (size_t key = 0; key < query->group_keys.count; key++) {
            if (query->grouping_sets.items[i] >> key & 1) {
                emit_text(emitter, separator);
                emit_expression(emitter, query->group_keys.items[key]);
                separator = ", ";
            }
        }
    }
    emit_text(emitter, "))");
}

static void emit_grouping(Emitter *emitter, const Query *query) {
    if (query->grouping_sets.count > 0) {
        emit_grouping_sets(emitter, query);
    } else if (query->rollup) {
        emit_text(emitter, " GROUP BY ROLLUP (");
        emit_expressions(emitter, &query->group_keys, ", ");
        /* Of no rows, MySQL makes no grand total. */
        emit_text(emitter, ") HAVING count(*) > 0");
    } else if (query->grouped) {
        emit_text(emitter, query->group_keys.count > 0 ? " GROUP BY " : " GROUP BY ()");
        emit_expressions(emitter, &query->group_keys, ", ");
    }
}

/* A key that is an output goes by that name, so that it is computed once. */
static void emit_sort_key(Emitter *emitter, const Query *query, const Expression *key) {
    for (size_t i = 0; i < query->outputs.count; i++) {
        if (query->outputs.items[i] == key && query->needed.items[i]) {
            buffer_printf(emitter->sql, "o%zu", i);
            return;
        }
    }
    emit_expression(emitter, key);
}

static void emit_order_and_limit(Emitter *emitter, const Query *query) {
    for (size_t i = 0; i < query->order.count; i++) {
        emit_text(emitter, i == 0 ? " ORDER BY " : ", ");
        emit_sort_key(emitter, query, query->order.items[i].key);
        emit_direction(emitter, &query->order.items[i]);
    }
    if (query->limit >= 0) {
        buffer_printf(emitter->sql, " LIMIT %" PRId64, query->limit);
    }
    /* DuckDB 2.0 drops a LIMIT with no OFFSET if it reckons that fewer rows can come, and it
     * reckons none for a join with something that aggregates or pads no rows. */
    if (query->limit >= 0 || query->offset > 0) {
        buffer_printf(emitter->sql, " OFFSET %" PRId64, query->offset);
    }
}

static void emit_select(Emitter *emitter, const Query *query) {
    emit_text(emitter, query->distinct ? "SELECT DISTINCT " : "SELECT ");
    if (query->distinct_on.count > 0) {
        emit_text(emitter, "ON (");
        emit_expressions(emitter, &query->distinct_on, ", ");
        emit_text(emitter, ") ");
    }
    emit_outputs(emitter, query);
    if (query->from) {
        emit_text(emitter, " FROM ");
        emit_source(emitter, query->from);
    }
    emit_where(emitter, &query->where);
    emit_grouping(emitter, query);
    emit_order_and_limit(emitter, query);
}

static void emit_values(Emitter *emitter, const Query *query) {
    emit_text(emitter, "FROM (VALUES ");
    for (size_t i = 0; i < query->rows.count; i++) {
        Expressions row = {.items = query->rows.items[i], .count = query->columns.count};
        emit_text(emitter, i > 0 ? ", (" : "(");
        emit_expressions(emitter, &row, ", ");
        emit_text(emitter, ")");
    }
    for (size_t i = 0; i < query->columns.count; i++) {
        buffer_printf(emitter->sql, "%so%zu", i == 0 ? ") v(" : ", ", i);
    }
    emit_text(emitter, ")");
}

static bool stands_alone(const Query *query) {
    return query->kind == QUERY_SELECT && query->with.count == 0 && query->order.count == 0 &&
           query->limit < 0 && query->offset == 0;
}

static void emit_set_operation(Emitter *emitter, const Query *query) {
    size_t count = query->operands.count;
    bool in_groups = query->kind == QUERY_UNION && count > UNION_GROUP_SIZE;
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            buffer_printf(emitter->sql, " %s ", query_operator_word(query->kind));
            emit_text(emitter, query->distinct ? "" : "ALL ");
        }
        emit_text(emitter, in_groups && i % UNION_GROUP_SIZE == 0 ? "(" : "");
        if (stands_alone(query->operands.items[i])) {
            emit_query(emitter, query->operands.items[i]);
        } else {
            emit_nested(emitter, query->operands.items[i]);
        }
        bool ends_group = (i + 1) % UNION_GROUP_SIZE == 0 || i + 1 == count;
        emit_text(emitter, in_groups && ends_group ? ")" : "");
    }
}

static void emit_common_tables(Emitter *emitter, const Query *query) {
    size_t written = 0;
    for (size_t i = 0; i < query->with.count; i++) {
        const CommonTable *common = query->with.items[i];
        if (common->query->readers > 0) {
            emit_text(emitter, written++ == 0 ? "WITH RECURSIVE " : ", ");
            buffer_printf(emitter->sql, "w%d AS ", common->id);
            emit_nested(emitter, common->query);
            emit_text(emitter, " ");
        }
    }
}

void emit_query(Emitter *emitter, const Query *query) {
    if (emit_is_full(emitter)) {
        return;
    }
    emit_common_tables(emitter, query);
    if (query->kind == QUERY_SELECT) {
        emit_select(emitter, query);
    } else if (query->kind == QUERY_VALUES) {
        emit_values(emitter, query);
    } else {
        emit_set_operation(emitter, query);
    }
}
