/* Commits to an Iceberg table: under its lock, on its newest metadata, and with an outcome that is
 * either known or said to be unknown. */
#pragma once

#include "table/iceberg/write/target.h"

/* Appends the updates that make the change on the target's metadata; none if there is nothing to
 * do. It is asked again after each commit that another writer wins, and the files that it wrote
 * meanwhile are deleted. */
typedef bool (*IcebergProposer)(void *context, IcebergTarget *target, json_t *updates,
                                Error *error);

/* On failure the written files are deleted, unless the outcome is unknown. `propose` may be NULL
 * for a new table. ERROR_CONFLICT means that the change no longer fits the table. */
MUST_USE bool iceberg_commit(IcebergTarget *target, IcebergProposer propose, void *context,
                             Error *error);

/* A table that is yet to be made. */
typedef struct IcebergBlueprint {
    json_t *schema;
    json_t *spec_fields;
    Properties properties;
    int format_version;
    const char *location; /* NULL for the catalog's choice */
} IcebergBlueprint;

/* Gives a target from iceberg_target_create its first metadata; iceberg_commit then makes the
 * table. Without `filled`, a REST catalog makes it at once, and the commit has nothing to do. */
MUST_USE bool iceberg_begin_table(IcebergTarget *target, const IcebergBlueprint *blueprint,
                                  bool filled, Error *error);
