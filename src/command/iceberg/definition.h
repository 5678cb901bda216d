/* What CREATE TABLE and ALTER TABLE share. Private to command/iceberg/. */
#pragma once

#include "command/iceberg/run.h"
#include "table/iceberg/write/spec.h"
#include "table/iceberg/write/types.h"

#define FORMAT_VERSION "format-version"

/* Refuses by name what an Iceberg column cannot have. */
MUST_USE bool iceberg_read_column(Arena *arena, const ColumnDefinition *column, Field *field,
                                  Error *error);
/* Sets the write default in a schema's field, or removes it if `literal` is NULL. */
MUST_USE bool iceberg_set_default(IcebergRun *run, int format_version, json_t *field,
                                  const Node *literal, Error *error);
/* Whether the session may set these. Takes the format version out of them, if it is there. */
MUST_USE bool iceberg_read_properties(IcebergRun *run, Properties *properties, int *format_version,
                                      Error *error);

/* alter_columns.c: the next schema, while it is edited. */
typedef struct SchemaEdit {
    IcebergRun *run;
    json_t *schema;
    IcebergNumbering numbering;
} SchemaEdit;

MUST_USE bool iceberg_alter_column(SchemaEdit *edit, const AlterAction *action, Error *error);
