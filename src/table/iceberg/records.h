/* Reads the rows of Iceberg's own Avro files as flat arrays of the fields that a caller wants.
 * Private to the readers of manifests and manifest lists. */
#pragma once

#include "format/avro/container.h"

typedef enum RecordShape {
    SHAPE_NUMBER, /* VALUE_INTEGER */
    SHAPE_BYTES,  /* VALUE_TEXT or VALUE_BYTES */
    SHAPE_COUNTS, /* these three: VALUE_BYTES, an array as IcebergEntry keeps it */
    SHAPE_BOUNDS,
    SHAPE_NUMBERS,
    SHAPE_INLINE,  /* a record, whose fields are looked for among the wanted ones too */
    SHAPE_ENCODED, /* VALUE_BYTES: the value as written, for the caller to decode */
} RecordShape;

/* Found by its id, or by name in a file that has no ids. */
typedef struct RecordField {
    int32_t id;
    const char *name;
    RecordShape shape;
    bool required;
} RecordField;

/* One for each wanted field; an absent one is NULL in both. They last only for the call. */
typedef struct Record {
    const Value *values;
    const AvroSchema *const *schemas;
} Record;

typedef bool (*RecordVisitor)(void *context, const Record *record, Error *error);

/* Every failure names the file, the visitor's too. */
MUST_USE bool records_read(const AvroContainer *container, const RecordField *fields, size_t count,
                           RecordVisitor visit, void *context, Error *error);

/* A value that is not nested, in its stored form (value.h). */
Value record_read_value(AvroInput *input, const AvroSchema *schema);
/* ICEBERG_NONE for NULL. */
int64_t record_number(Value value);
/* Copies; NULL gives NULL, or a NULL `data`. */
const char *record_text(Arena *arena, Value value);
Slice record_bytes(Arena *arena, Value value);
/* Fails with ERROR_NOT_SUPPORTED if the file at `path` has key metadata. */
MUST_USE bool record_check_unencrypted(Value key_metadata, const char *path, Error *error);
