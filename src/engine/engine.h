/* Runs bound plans on the session's DuckDB connection, in whatever transaction is open there.
 * A bound query is run, or turned into SQL, once. */
#pragma once

#include "plan/bind.h"

/* Streams a query's result, as bind_for_client shapes it, to the sink. */
MUST_USE bool engine_run(Binder *binder, Query *query, RowSink *sink, Error *error);

/* EXPLAIN: one text column, a row for each line. With `analyze`, it runs the query. */
MUST_USE bool engine_explain(Binder *binder, Query *query, bool analyze, RowSink *sink,
                             Error *error);

/* The query as a DuckDB SELECT whose columns are named o0, o1, ..., each in its type's form.
 * It can be run on the session's connection until the statement's arena ends. */
const char *engine_sql(Binder *binder, Query *query, Error *error);

/* bind_value, then its value, in the statement's arena. `target` and `type` may be NULL. */
MUST_USE bool engine_evaluate(Binder *binder, const Node *expression, const Field *target,
                              Value *value, Type *type, Error *error);

/* DuckDB SQL that converts `sql`, an expression of type `from`, as a strict assignment to `target`
 * does: for ALTER TABLE. */
const char *engine_conversion_sql(Binder *binder, const char *sql, Type from, const Field *target,
                                  Error *error);

/* Runs an INSERT, UPDATE or DELETE whose target is a local table. The caller commits, or rolls
 * back if it fails. */
MUST_USE bool engine_modify(Binder *binder, const Node *statement, Outcome *outcome, Error *error);
/* Only binds it: for PREPARE. */
MUST_USE bool engine_check_modify(Binder *binder, const Node *statement, Error *error);
