/* Partition transforms, over stored values (value.h). */
#pragma once

#include "table/iceberg/value.h"

typedef enum IcebergTransformKind {
    TRANSFORM_UNKNOWN,
    TRANSFORM_IDENTITY,
    TRANSFORM_BUCKET,
    TRANSFORM_TRUNCATE,
    TRANSFORM_YEAR,
    TRANSFORM_MONTH,
    TRANSFORM_DAY,
    TRANSFORM_HOUR,
    TRANSFORM_VOID,
} IcebergTransformKind;

typedef struct IcebergTransform {
    IcebergTransformKind kind;
    int32_t parameter; /* the count of buckets, or the width; positive */
    const char *name;  /* as the JSON spells it: "bucket[16]" */
} IcebergTransform;

/* Keeps the text. What it cannot make sense of is TRANSFORM_UNKNOWN. */
IcebergTransform iceberg_transform_parse(const char *text);
/* Whether the specification defines it for that type. Never for TRANSFORM_UNKNOWN. */
bool iceberg_transform_accepts(IcebergTransform transform, const IcebergType *source);
/* `day` gives a date; an unknown transform, ICEBERG_UNSUPPORTED. */
IcebergType iceberg_transform_type(IcebergTransform transform, const IcebergType *source);
/* The transform must accept the type. NULL gives NULL; strings and bytes are views. */
Value iceberg_transform_apply(IcebergTransform transform, const IcebergType *source, Value stored);
/* A partition value as folder names show it, unescaped: "2025-01" for a month, "null". */
void iceberg_transform_append_text(Buffer *buffer, IcebergTransform transform,
                                   const IcebergType *source, Value partition_value);
