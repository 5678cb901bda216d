/* Avro schemas, and the types that Hive gives them. */
#pragma once

#include "algebra/type.h"
#include "base/error.h"

#include <jansson.h>

typedef enum AvroKind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_FIXED,
    AVRO_ENUM,
    AVRO_RECORD,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
    AVRO_RECURSION, /* a record's name within itself */
} AvroKind;

/* The logical types that change how a value reads. Hive reads the others as what they annotate. */
typedef enum AvroLogical {
    AVRO_PLAIN,
    AVRO_DECIMAL,
    AVRO_DATE,
    AVRO_TIMESTAMP,
    AVRO_LOCAL_TIMESTAMP,
    AVRO_CHAR,
    AVRO_VARCHAR,
} AvroLogical;

typedef struct AvroAnnotation {
    AvroLogical logical;
    uint8_t precision;
    uint8_t scale; /* of a timestamp too: 3, 6 or 9 */
    uint32_t length;
} AvroAnnotation;

typedef struct AvroSchema AvroSchema;

typedef struct AvroField {
    const char *name;
    const AvroSchema *schema;
    const json_t *json; /* for its default, aliases and comment */
    /* If `data` is set, the file lacks this field, and these bytes encode its value. */
    Slice constant;
} AvroField;

struct AvroSchema {
    AvroKind kind;
    AvroAnnotation annotation;
    const json_t *json;
    size_t size;              /* of a fixed */
    const AvroSchema *target; /* an array's items, a map's values, a recursion's record */
    VECTOR(AvroField) fields; /* a record's; a union's branches, without names */
    TextList symbols;
    /* With every name written out, but for recursions. Both are bounded. */
    size_t node_count;
    size_t depth;
};

/* Fails with ERROR_UNREADABLE_FILE; the caller says whose schema it is. */
const AvroSchema *avro_schema_parse(Arena *arena, Slice text, Error *error);
/* A union's one branch besides null. Any other schema is returned as it is. */
const AvroSchema *avro_schema_without_null(const AvroSchema *schema);
/* Timestamps are wall-clock times, as in Hive. Unions of several types and recursions are
 * TYPE_UNSUPPORTED. */
Type avro_schema_type(Arena *arena, const AvroSchema *schema);
