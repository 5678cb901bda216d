/* From a statement's column definitions to those of a Hive table. Private to command/. */
#pragma once

#include "algebra/node.h"
#include "algebra/rows.h"

/* Checks the column, and that `others` has none of its name. */
MUST_USE bool lake_define_column(Arena *arena, const ColumnDefinition *column, const Fields *others,
                                 Field *field, Error *error);
/* The columns that hold a query's result: each has the narrowest Hive type for its values. */
MUST_USE bool lake_columns_of_result(Arena *arena, const ResultColumns *result,
                                     ColumnDefinitions *columns, Error *error);
