/* Writes a plan as Spark SQL with the same meaning, or says which part of it has no such form.
 * Sources and outputs are numbered as in engine/emit.h. Private to engine/. */
#pragma once

#include "base/properties.h"
#include "plan/plan.h"

typedef struct SparkEmitter {
    Arena *arena;
    Buffer *sql;
    const char *iceberg_catalog; /* Spark's name for its catalog of Iceberg tables */
    const char *obstacle;        /* the first thing that has no form; then `sql` is of no use */
    int depth;
} SparkEmitter;

/* Under which the SQL means what the plan does. */
Properties spark_settings(Arena *arena);

/* The query has been pruned, and reads only lake tables. Its result is as client.h wants it. */
void spark_emit_result(SparkEmitter *emitter, const Query *query);

void spark_emit_query(SparkEmitter *emitter, const Query *query);
void spark_emit_expression(SparkEmitter *emitter, const Expression *expression);
void spark_emit_expressions(SparkEmitter *emitter, const Expressions *expressions,
                            const char *separator);
/* What follows a sort key. */
void spark_emit_direction(SparkEmitter *emitter, const Ordering *ordering);
void spark_emit_text(SparkEmitter *emitter, const char *text);
void spark_refuse(SparkEmitter *emitter, const char *format, ...) PRINTF_LIKE(2, 3);

/* Refuses a type that Spark lacks or that Tarn could not take back. */
const char *spark_type(SparkEmitter *emitter, Type type);
/* A template like Expression.sql for a call, an aggregate or a window function, whose result is
 * still to be cast to its type. NULL if it has none. */
const char *spark_form(SparkEmitter *emitter, const Expression *call);
