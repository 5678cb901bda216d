/* Single values as Iceberg stores them in partition tuples and bounds. A stored value is a Value
 * that loses nothing:
 *   int, long, date, time, timestamps   VALUE_INTEGER, in the type's own unit
 *   uuid, fixed, binary                 VALUE_BYTES
 *   boolean, float, double, decimal, string   as in SQL (a string's UTF-8 is not checked) */
#pragma once

#include "algebra/value.h"
#include "table/iceberg/schema.h"

/* The SQL value of a stored one, which may be of a type that was since widened to `type`.
 * False if it cannot be of that type. NULL stays NULL. */
MUST_USE bool iceberg_value_to_sql(Arena *arena, const IcebergType *type, Value stored, Value *sql);
/* From a value of the type's SQL type. False if it has no stored form, as text that is no UUID. */
MUST_USE bool iceberg_value_from_sql(Arena *arena, const IcebergType *type, Value sql,
                                     Value *stored);

/* The binary form, of bounds. Decoding gives a view, or NULL if the bytes cannot be of the type
 * or of one that widens to it. The value to encode is not NULL. */
Value iceberg_value_decode(const IcebergType *type, Slice bytes);
void iceberg_value_encode(Buffer *buffer, const IcebergType *type, Value stored);

/* The JSON form of a value that is not nested, as in defaults. Gives the SQL value. */
MUST_USE bool iceberg_value_from_json(Arena *arena, const IcebergType *type, const json_t *json,
                                      Value *sql);
