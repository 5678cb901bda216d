/* A view in a metastore, as a table that has columns but no rows of its own: the binder reads its
 * text. Statements that describe a table therefore describe a view too. */
#pragma once

#include "table/table.h"

bool definition_is_view(const MetaTable *definition);
/* As table_open. */
Table *view_table_open(Arena *arena, const TableContext *context, const MetaTable *definition);
