/* The steps that convert.c plans, and convert_rows.c takes. */
#pragma once

#include "format/convert.h"

typedef enum Method {
    METHOD_NONE,
    METHOD_CONSTANT, /* NULL, or the default of a field that the file lacks */
    METHOD_RELABEL,  /* another type of the same form */
    METHOD_UUID,
    METHOD_VARIANT,
    METHOD_CAST, /* by DuckDB */
    METHOD_STRING,
    METHOD_TIME,
    METHOD_LIST, /* and maps, which are lists of structs */
    METHOD_STRUCT,
    METHOD_WRAP, /* into a struct, from its lone field */
} Method;

struct Conversion {
    Method method;
    Type from;
    Type to;
    const TimeZone *zone;
    FieldFinder finder; /* for what is nested in it */
    const NestedValue *default_value;
    duckdb_value constant;
    size_t source; /* in a struct, which of the file's fields this one reads */
    Conversion *children;
};
