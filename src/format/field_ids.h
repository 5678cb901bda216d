/* How a table that knows its fields by id, as Iceberg does, finds them in a file. */
#pragma once

#include "format/nested_value.h"

/* Iceberg's reserved ids. A BIGINT column that has one is computed by the reader. */
enum {
    FIELD_ID_POSITION = 2147483645, /* the row's, in its file, from 0 */
    FIELD_ID_ROW_ID = 2147483540,   /* the file's own value, else first_row_id plus the position */
    FIELD_ID_LAST_UPDATED = 2147483539, /* the file's own value, else sequence_number */
};

/* The ids of a file that has none. An array's child is "element", and a map's "key" and "value". */
typedef struct MappedName MappedName;
typedef VECTOR(MappedName) NameMapping;
struct MappedName {
    TextList names;
    int32_t id; /* or 0 */
    NameMapping fields;
};

/* What a field, at any depth, reads as in a file that lacks it. */
typedef struct FieldDefault {
    int32_t id;
    NestedValue value;
} FieldDefault;
typedef VECTOR(FieldDefault) FieldDefaults;

typedef struct FieldIds {
    const NameMapping *mapping; /* without one, a file that has no ids is refused */
    FieldDefaults defaults;     /* the first for an id counts */
} FieldIds;

/* How the fields at one level of one file are found. `{0}` finds them by name. */
typedef struct FieldFinder {
    const FieldIds *ids;
    const NameMapping *mapping; /* of this level; NULL if the file has ids of its own */
} FieldFinder;

/* False if the file has no ids, and there is no mapping. `ids` may be NULL. */
MUST_USE bool field_finder_by_id(const Fields *stored, const FieldIds *ids, FieldFinder *finder);
/* NULL if the file lacks it. */
const Field *field_find(FieldFinder finder, const Fields *stored, const Field *wanted);
/* For what is nested in the file's field of this name. */
FieldFinder field_finder_within(FieldFinder finder, const char *name);
/* NULL if there is none. */
const NestedValue *field_default(FieldFinder finder, const Field *wanted);
