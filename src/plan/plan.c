#include "plan/plan.h"

#include "plan/typing/typing.h"

Query *source_query(const Source *source) {
    if (source->kind == SOURCE_COMMON) {
        return source->common->query;
    }
    return source->kind == SOURCE_QUERY ? source->derived : NULL;
}

bool source_join_keeps_left(SourceJoin kind) {
    return kind == SOURCE_JOIN_LEFT || kind == SOURCE_JOIN_FULL || kind == SOURCE_JOIN_ANTI;
}

bool source_join_keeps_right(SourceJoin kind) {
    return kind == SOURCE_JOIN_RIGHT || kind == SOURCE_JOIN_FULL;
}

const char *source_join_words(SourceJoin kind) {
    static const char *const words[] = {
        [SOURCE_JOIN_INNER] = "JOIN",       [SOURCE_JOIN_LEFT] = "LEFT JOIN",
        [SOURCE_JOIN_RIGHT] = "RIGHT JOIN", [SOURCE_JOIN_FULL] = "FULL JOIN",
        [SOURCE_JOIN_SEMI] = "SEMI JOIN",   [SOURCE_JOIN_ANTI] = "ANTI JOIN",
    };
    return words[kind];
}

const char *query_operator_word(QueryKind kind) {
    static const char *const words[] = {
        [QUERY_UNION] = "UNION", [QUERY_INTERSECT] = "INTERSECT", [QUERY_EXCEPT] = "EXCEPT"};
    return words[kind];
}

Expression *plan_column_expression(Arena *arena, PlanColumn *column) {
    return expression_column(arena, column, column->field.type, !column->field.required);
}

void plan_add_conjuncts(Arena *arena, Expressions *conjuncts, Expression *condition) {
    if (condition->operation != OPERATION_AND) {
        vector_push(arena, conjuncts, condition);
        return;
    }
    for (size_t i = 0; i < condition->arguments.count; i++) {
        plan_add_conjuncts(arena, conjuncts, condition->arguments.items[i]);
    }
}

Expression *plan_junction(Arena *arena, Operation operation, const Expressions *conditions) {
    /* Conditions are booleans already, so nothing else of a statement's typing bears on them. */
    return typing_logic(&(Typing){.arena = arena}, operation, *conditions);
}

const PlanColumn *plan_compared_column(const Expression *operand) {
    while (operand->operation == OPERATION_CAST) {
        operand = operand->arguments.items[0];
    }
    return operand->kind == EXPRESSION_COLUMN ? operand->column : NULL;
}

bool plan_refuse_column(Arena *arena, const PlanColumn *column, Error *error) {
    const Source *source = column->source;
    return fail(error, ERROR_NOT_SUPPORTED,
                "Column '%s' of '%s' has the type %s, which Tarn cannot read. Leave it out of the "
                "query",
                column->field.name, source->name ? source->name : source->alias,
                type_name(arena, column->field.type));
}
