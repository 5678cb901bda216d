/* What a finished plan may leave unread. Neither pass changes a query's answer. */
#pragma once

#include "plan/plan.h"

/* Marks the columns that the query's result depends on, counts each query's readers, and lists the
 * local and lake tables read. Fails if one of those columns has a type that Tarn cannot read. */
MUST_USE bool plan_prune(Arena *arena, Query *query, Sources *tables, Error *error);

/* After plan_prune: gives each lake source its filters and limit. They are copies, and the
 * query still applies them all. */
void plan_push_down(Arena *arena, Query *query);
