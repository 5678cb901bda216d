/* SQL's types and values in the JSON of an Iceberg schema. Results are new references. */
#pragma once

#include "algebra/value.h"
#include "table/iceberg/write/updates.h"

/* Gives out field ids, and says which types the table's format version has. */
typedef struct IcebergNumbering {
    int32_t last_id;
    int format_version;
} IcebergNumbering;

/* The narrowest type that holds every value. NULL, with the column named, if there is none. */
json_t *iceberg_type_json(IcebergNumbering *numbering, const Field *column, Error *error);
/* The "fields" of a struct. As in Iceberg's own library, siblings are numbered before children. */
json_t *iceberg_fields_json(IcebergNumbering *numbering, const Fields *fields, Error *error);
/* Whether values of the first type may be read as the second without rewriting them. */
bool iceberg_can_promote(Arena *arena, const json_t *from, const json_t *to);
/* A scalar default. */
json_t *iceberg_value_json(Arena *arena, Value value);
/* "a.b" for a nested field; NULL if none has the id. */
const char *iceberg_dotted_name(Arena *arena, const IcebergFields *fields, int32_t id);
