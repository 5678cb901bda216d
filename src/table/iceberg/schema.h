/* Iceberg's types and schemas, and the SQL types that they are shown as. All of it is immutable,
 * and points into the JSON that it was parsed from. */
#pragma once

#include "algebra/type.h"
#include "base/error.h"

#include <jansson.h>

typedef enum IcebergKind {
    ICEBERG_UNKNOWN, /* V3's type of columns that are always NULL */
    ICEBERG_BOOLEAN,
    ICEBERG_INT,
    ICEBERG_LONG,
    ICEBERG_FLOAT,
    ICEBERG_DOUBLE,
    ICEBERG_DECIMAL,
    ICEBERG_DATE,
    ICEBERG_TIME,
    ICEBERG_TIMESTAMP,
    ICEBERG_TIMESTAMPTZ,
    ICEBERG_TIMESTAMP_NS,
    ICEBERG_TIMESTAMPTZ_NS,
    ICEBERG_STRING,
    ICEBERG_UUID,
    ICEBERG_FIXED,
    ICEBERG_BINARY,
    ICEBERG_VARIANT,
    ICEBERG_STRUCT,
    ICEBERG_LIST,        /* one field, "element" */
    ICEBERG_MAP,         /* two fields, "key" and "value" */
    ICEBERG_UNSUPPORTED, /* geometry, geography, and whatever a later version adds */
} IcebergKind;

/* The ids that the specification reserves. */
enum {
    ICEBERG_FILE_ID = 2147483646,
    ICEBERG_POSITION_ID = 2147483645,
    ICEBERG_SPEC_ID_ID = 2147483643,
    ICEBERG_DELETE_PATH_ID = 2147483546,
    ICEBERG_DELETE_POSITION_ID = 2147483545,
    ICEBERG_ROW_ID_ID = 2147483540,
    ICEBERG_LAST_UPDATED_ID = 2147483539,
};

typedef struct IcebergField IcebergField;
typedef VECTOR(IcebergField) IcebergFields;

typedef struct IcebergType {
    IcebergKind kind;
    const char *name; /* as the JSON spells it: "decimal(9, 2)", "struct" */
    uint8_t precision;
    uint8_t scale;
    uint32_t length; /* of a fixed */
    IcebergFields fields;
} IcebergType;

struct IcebergField {
    int32_t id;
    const char *name;
    IcebergType type;
    bool required;
    const char *doc;               /* or NULL */
    const json_t *initial_default; /* these two are NULL for none */
    const json_t *write_default;
};

typedef struct IcebergSchema {
    int32_t id;
    IcebergFields fields;
    const json_t *json;
} IcebergSchema;

/* These fail with ERROR_UNREADABLE_FILE; the caller says whose JSON it is. */
MUST_USE bool iceberg_type_parse(Arena *arena, const json_t *json, IcebergType *type, Error *error);
MUST_USE bool iceberg_schema_parse(Arena *arena, const json_t *json, IcebergSchema *schema,
                                   Error *error);

/* The numbers in a name such as "decimal(9, 2)", whose prefix is "decimal(". */
MUST_USE bool iceberg_parse_parameters(const char *text, const char *prefix, int32_t *numbers,
                                       size_t count);

/* At any depth. NULL if absent. */
const IcebergField *iceberg_find_field(const IcebergFields *fields, int32_t id);

/* With field ids at every depth. */
Type iceberg_sql_type(Arena *arena, const IcebergType *type);
Fields iceberg_sql_fields(Arena *arena, const IcebergFields *fields);
