/* A MaxCompute project as a read-only metastore. Its schemas are databases, and the types of its
 * columns are in MaxCompute's spelling. */
#pragma once

#include "metastore/metastore.h"
#include "metastore/odps/client.h"

#include <jansson.h>

/* The only database of a project that has no schemas. */
#define ODPS_DEFAULT_SCHEMA "default"
/* A table's kind; MaxCompute gives out no rows of one. */
#define ODPS_VIEW "ODPS_VIEW"

/* As odps_client_create. */
Metastore *odps_metastore_open(Arena *arena, const Properties *properties);
/* NULL if the metastore is of another kind. */
OdpsClient *odps_client_of(const Metastore *store);

/* The value lasts as long as the arena. */
const json_t *odps_parse_json(Arena *arena, Slice text, Error *error);
/* `key` is "columns" or "partitionKeys", in the schema of a table or a Tunnel session. */
MUST_USE bool odps_read_columns(Arena *arena, const json_t *schema, const char *key,
                                MetaColumns *columns, Error *error);
/* DATETIME is TIMESTAMP(3), and TIMESTAMP_NTZ is DATETIME(6). */
Type odps_type_parse(Arena *arena, const char *text);

/* A partition's keys and values, in order. */
typedef VECTOR(Properties) OdpsPartitions;
MUST_USE bool odps_list_partitions(MetaCall *call, const char *schema, const char *table,
                                   OdpsPartitions *partitions, Error *error);
/* ERROR_NO_SUCH_TABLE if it is absent. */
MUST_USE bool odps_require_table(MetaCall *call, const char *schema, const char *name,
                                 MetaTable **table, Error *error);
