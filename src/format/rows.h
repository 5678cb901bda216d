/* Rows in memory, as a file that a scan can read. */
#pragma once

#include "format/reader.h"

/* `cells` has each row's value for every column, row after row. Nothing is copied. */
DataFile rows_as_file(Arena *arena, const char *name, const Fields *columns, NestedValues cells);
