/* What the files of aggregate functions share. */
#pragma once

#include "plan/typing/typing.h"

/* One DuckDB call, "<function>([DISTINCT] <parameters>)": an aggregate, or a window function if the
 * call has a window. It is nullable. */
Expression *aggregate_node(Typing *typing, const AggregateCall *call, const char *function,
                           const char *parameters, Type type, Expressions arguments);

Expression *aggregate_group_concat(Typing *typing, const AggregateCall *call, Error *error);
