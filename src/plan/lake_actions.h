/* A change to an Iceberg table as actions on the rows of one query. Private to plan/. */
#pragma once

#include "plan/binder.h"

/* What one clause does to the rows that meet its condition. */
typedef struct Action {
    Expression *condition; /* NULL for all rows */
    bool removes;
    Expression **values; /* for each column, or NULL if no row comes */
} Action;
typedef VECTOR(Action) Actions;

typedef struct Changing {
    Scope *scope;
    Source *target;
    LocalColumns columns;
    Actions actions;
} Changing;

Expression *lake_column(Arena *arena, const Source *source, size_t index);
/* NULL if the table has none, as when one of its own columns has that name. */
Expression *lake_hidden_column(Arena *arena, const Source *source, const char *name);

/* Once `target` is bound: checks that the statement may change it, and reads its columns. */
MUST_USE bool changing_begin(Changing *changing, const Node *node, Error *error);
Expression **changing_old_values(const Changing *changing);
/* With `scope->assigned`, each assignment sees the values that those before it gave. */
MUST_USE bool changing_bind_set(const Changing *changing, Scope *scope,
                                const Assignments *assignments, Expression **values, Error *error);

/* bind_merge.c */
MUST_USE bool changing_bind_merge(Changing *changing, const Node *node, Error *error);
