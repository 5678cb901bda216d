/* One JSON object a line, as Hive's JsonSerDe reads it. */
#pragma once

#include "format/format.h"

extern const Format json_format;
