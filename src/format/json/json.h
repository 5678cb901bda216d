/* One JSON object a line, as Hive's JsonSerDe reads it. */
#pragma once

#include "format/format.h"

extern const Format json_format;
/* Spark's data source. Names keep their case, and a value must be of its column's JSON type. */
extern const Format spark_json_format;
