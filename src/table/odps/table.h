/* A MaxCompute table: all of it in a catalog, or the columns that an external table maps.
 * A partition's handle is its name, as in "day=1,city=a". */
#pragma once

#include "metastore/odps/odps.h"
#include "table/table.h"

typedef struct OdpsColumn {
    Field field;        /* as Tarn shows it */
    const char *source; /* MaxCompute's name for it */
    bool is_partition;
} OdpsColumn;
typedef VECTOR(OdpsColumn) OdpsColumns;

typedef struct OdpsTable {
    Table table;
    OdpsClient *client;
    const char *schema; /* these two are MaxCompute's */
    const char *name;
    OdpsColumns columns;
    struct OdpsDownloads *downloads;
} OdpsTable;

MUST_USE bool odps_check_downloadable(const MetaTable *definition, Error *error);
/* A catalog's table. */
Table *odps_table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                       Error *error);
/* Each of the definition's columns, and then its partition keys. */
OdpsColumns odps_columns_of(Arena *arena, const MetaTable *definition);
/* `definition` only names it to the user. */
OdpsTable *odps_table_create(Arena *arena, const TableContext *context, const MetaTable *definition,
                             const char *schema, const char *name, OdpsColumns columns);
/* NULL if the table is of another kind. */
const OdpsTable *odps_table_of(const Table *table);
