/* External tables of `internal`, which stand for MaxCompute's. Each is stored as a local table that
 * never has rows, so that it is named, listed, granted and dropped as one. */
#pragma once

#include "catalog/local/table.h"
#include "catalog/session.h"
#include "table/odps/table.h"

/* Checks CREATE's properties, and copies them in order, without the unset. */
MUST_USE bool external_check_properties(const Session *session, Arena *arena,
                                        const Properties *given, Properties *checked, Error *error);
/* Asks MaxCompute for the table that checked properties name. */
MetaTable *external_fetch_source(Session *session, Arena *arena, const Properties *properties,
                                 Error *error);

/* What one column stands for. */
typedef struct ExternalColumn {
    const char *mapped_to; /* as in AS (external$tablecol1) */
    MetaColumn source;     /* as it was at CREATE */
} ExternalColumn;

typedef struct ExternalTable {
    Properties properties;
    VECTOR(ExternalColumn) columns; /* one for each of the local table's */
} ExternalTable;

#define EXTERNAL_DATA_COLUMN "external$tablecol"
#define EXTERNAL_PARTITION_COLUMN "metadata$partition_list_col"

/* For LocalTable.external. Secrets are encrypted. */
const char *external_store(const Session *session, Arena *arena, const ExternalTable *external,
                           Error *error);
/* Leaves the secrets encrypted. */
MUST_USE bool external_load(Arena *arena, const LocalTable *table, ExternalTable *external,
                            Error *error);
/* It does not connect. */
Table *external_open(Session *session, Arena *arena, const LocalTable *table, Error *error);
