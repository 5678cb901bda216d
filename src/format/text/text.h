/* Delimited text, as Hive's SerDes of these names read it. */
#pragma once

#include "format/format.h"

extern const Format lazy_simple_format;
extern const Format multi_delimit_format;
extern const Format open_csv_format;
/* With the options sep, quote, escape and nullvalue. */
extern const Format spark_csv_format;
