/* From algebra to a plan: resolves names, and has typing/ type every expression.
 * Whatever these calls return lives in the statement's arena. */
#pragma once

#include "algebra/node.h"
#include "catalog/functions.h"
#include "plan/plan.h"
#include "plan/typing/typing.h"

/* One for each statement. It opens each table once, so all uses of a table see one snapshot. */
typedef struct Binder Binder;

Binder *binder_create(Session *session, Arena *arena, Values parameters);
Session *binder_session(const Binder *binder);
Arena *binder_arena(const Binder *binder);
Typing *binder_typing(Binder *binder);

/* `query->columns` then describes the result. Reads definitions, but no rows. */
Query *bind_query(Binder *binder, const Node *node, Error *error);

/* A bound query as a client gets it: within sql_select_limit, with nested values as JSON. */
Query *bind_for_client(Binder *binder, Query *query);

/* As bind_query, for the rows of an INSERT (a query or VALUES): they must have one column for each
 * of `targets`, and each is converted to its target's type as a strict assignment does. */
Query *bind_query_into(Binder *binder, const Node *node, const Fields *targets, Error *error);

/* Binds the HiveQL text of a view that is to be stored in a metastore, under the given column names
 * if there are any. `*expanded` gets the text to store. */
Query *bind_view_to_store(Binder *binder, ObjectName view, const char *text,
                          const TextList *columns, const char **expanded, Error *error);

/* For CREATE FUNCTION: checks that the name is free and that the body binds. */
MUST_USE bool bind_check_function(Binder *binder, const StoredFunction *function, Error *error);

/* Rows in memory, kept where `condition` holds: for SHOW ... WHERE. */
Query *bind_filtered_rows(Binder *binder, const RowCollector *rows, const Node *condition,
                          Error *error);

/* A query of one row and column, for an expression outside any FROM; it may hold subqueries.
 * With a `target`, the value is converted to its type as a strict assignment does. */
Query *bind_value(Binder *binder, const Node *expression, const Field *target, Error *error);
