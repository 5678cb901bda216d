/* A value of any type, for defaults and for rows that are made in memory. */
#pragma once

#include "format/builder.h"

/* `{0}` is NULL. */
typedef struct NestedValue NestedValue;
struct NestedValue {
    Value scalar;   /* of its type's kind and scale */
    bool is_nested; /* an array, a map or a struct, which may be empty */
    /* A struct's fields, all and in order; an array's elements; a map's keys and values in turn. */
    VECTOR(NestedValue) items;
};
typedef VECTOR(NestedValue) NestedValues;

/* Sets a row of the builder. Strings are not copied. */
MUST_USE bool nested_value_write(const NestedValue *value, Builder *builder, size_t row,
                                 Error *error);
