/* A change to a table's metadata is an array of the REST protocol's updates. A REST catalog is
 * sent them; for any other, they are applied here. */
#pragma once

#include "base/json.h"
#include "table/iceberg/metadata.h"

/* The id of the schema, spec or order that the same commit adds. */
#define ICEBERG_LAST_ADDED (-1)

/* Appends {"action": action, ...}, whose other members are given as to json_pack, in braces. */
void iceberg_add_update(json_t *updates, const char *action, const char *members, ...);
/* Appends those that make this schema the current one, and sets its id; none if it is already. */
void iceberg_add_schema(json_t *updates, const IcebergMetadata *metadata, json_t *schema,
                        int32_t last_column_id);
/* Appends the updates that make a table of this metadata from nothing. */
void iceberg_add_creation(json_t *updates, const json_t *metadata);

/* The next version. `base` is NULL for a new table; else `base_location` joins the log, and
 * `expired` receives the metadata files that leave it. */
const IcebergMetadata *iceberg_apply_updates(Arena *arena, const IcebergMetadata *base,
                                             const char *base_location, const json_t *updates,
                                             TextList *expired, Error *error);
/* What a REST catalog must check, so that the updates meet the metadata that they were made for. */
json_t *iceberg_requirements(Arena *arena, const IcebergMetadata *base, const json_t *updates);

/* New references. */
json_t *iceberg_spec_fields_json(const IcebergSpec *spec);
/* The greatest ids that the table has ever given out. */
int32_t iceberg_last_column_id(const IcebergMetadata *metadata);
int32_t iceberg_last_partition_id(const IcebergMetadata *metadata);

/* A table property; `absent` too if it is no number. */
int64_t iceberg_number_property(const IcebergMetadata *metadata, const char *key, int64_t absent);
bool iceberg_flag_property(const IcebergMetadata *metadata, const char *key, bool absent);
int64_t iceberg_target_file_size(const IcebergMetadata *metadata);
/* Now, but never before the table's last change, whatever the writers' clocks say. */
int64_t iceberg_commit_time(const IcebergMetadata *base);
