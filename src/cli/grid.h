/* A result as a boxed table, for a terminal. */
#pragma once

#include "algebra/rows.h"

#include <stdio.h>

void grid_print(FILE *output, const RowCollector *result, const TimeZone *zone);
