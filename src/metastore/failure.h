/* The refusals that every kind of metastore words alike. Each sets the error and returns false. */
#pragma once

#include "metastore/metastore.h"

/* ERROR_UNKNOWN_DATABASE, ERROR_DATABASE_EXISTS or ERROR_DATABASE_NOT_EMPTY. */
bool meta_refuse_database(const MetaCall *call, ErrorCode code, const char *database, Error *error);
/* ERROR_NO_SUCH_TABLE or ERROR_TABLE_EXISTS. */
bool meta_refuse_table(const MetaCall *call, ErrorCode code, const char *database,
                       const char *table, Error *error);
/* ERROR_UNKNOWN_FUNCTION or ERROR_FUNCTION_EXISTS. */
bool meta_refuse_function(const MetaCall *call, ErrorCode code, const char *database,
                          const char *function, Error *error);
/* ERROR_CONFLICT, for a swap whose base is out of date. */
bool meta_refuse_swap(const MetaCall *call, const char *database, const char *table, Error *error);
/* ERROR_UNKNOWN_PARTITION or ERROR_PARTITION_EXISTS. */
bool meta_refuse_partition(const MetaCall *call, ErrorCode code, const MetaTable *table,
                           const TextList *values, Error *error);
