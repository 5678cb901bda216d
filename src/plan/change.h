/* What binding a change to a local table and one to a lake table share. Private to plan/. */
#pragma once

#include "plan/binder.h"

/* Binds the common tables of a With, if the node is one, and returns the statement. */
const Node *bind_change_prelude(Scope *root, const Node *node, Error *error);
/* Gives `scope` a query with the statement's FROM, WHERE, ORDER BY and LIMIT, and no outputs.
 * Returns the table that it changes. */
Source *bind_changed_rows(Scope *scope, const Node *node, Error *error);
/* After a join, keeps one row for each of the target's, which `identity` tells apart. */
void change_each_row_once(Scope *scope, Expressions identity);
