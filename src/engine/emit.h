/* Writes a plan as DuckDB SQL. Sources are named r<id>, common tables w<id> and outputs o<index>,
 * so that no name of a user's is needed. */
#pragma once

#include "plan/plan.h"

typedef struct Emitter {
    Buffer *sql;
    int depth;
    size_t expression_count;
    bool too_deep;
    int oldest_source; /* the least id among those read by the EXISTS being written */
    /* These constants are written as $1, $2 and so on. */
    Expressions parameters;
} Emitter;

/* Expressions are shared, so a short statement can stand for an enormous text. Writing stops when
 * the text passes a limit; this says whether it did. */
MUST_USE bool emit_check(const Emitter *emitter, Error *error);

/* The query has been pruned, and each of its lake sources has a FROM item. */
void emit_query(Emitter *emitter, const Query *query);

const char *emit_expression_sql(Arena *arena, const Expression *expression, Error *error);

void emit_text(Emitter *emitter, const char *text);
void emit_expression(Emitter *emitter, const Expression *expression);
void emit_expressions(Emitter *emitter, const Expressions *expressions, const char *separator);
/* Writes a conjunct of WHERE if it is [NOT] IN with a long list; else returns false. */
bool emit_long_list(Emitter *emitter, const Expression *conjunct);
/* What follows a sort key. */
void emit_direction(Emitter *emitter, const Ordering *ordering);
bool emit_is_full(const Emitter *emitter);
