#include "metastore/failure.h"

#include "metastore/partition_name.h"

bool meta_refuse_database(const MetaCall *call, ErrorCode code, const char *database,
                          Error *error) {
    const char *catalog = call->store->catalog;
    switch (code) {
    case ERROR_DATABASE_EXISTS:
        return fail(error, code, "Can't create database '%s'; database exists in catalog '%s'",
                    database, catalog);
    case ERROR_DATABASE_NOT_EMPTY:
        return fail(error, code, "Can't drop database '%s' of catalog '%s': drop its tables first",
                    database, catalog);
    default:
        return fail(error, code, "Unknown database '%s' in catalog '%s'", database, catalog);
    }
}

bool meta_refuse_table(const MetaCall *call, ErrorCode code, const char *database,
                       const char *table, Error *error) {
    return fail(error, code, "Table '%s.%s' %s in catalog '%s'", database, table,
                code == ERROR_TABLE_EXISTS ? "already exists" : "doesn't exist",
                call->store->catalog);
}

bool meta_refuse_function(const MetaCall *call, ErrorCode code, const char *database,
                          const char *function, Error *error) {
    return fail(error, code, "FUNCTION %s.%s %s in catalog '%s'", database, function,
                code == ERROR_FUNCTION_EXISTS ? "already exists" : "does not exist",
                call->store->catalog);
}

bool meta_refuse_swap(const MetaCall *call, const char *database, const char *table, Error *error) {
    return fail(error, ERROR_CONFLICT,
                "Another writer committed to table '%s.%s.%s' first; run the statement again",
                call->store->catalog, database, table);
}

bool meta_refuse_partition(const MetaCall *call, ErrorCode code, const MetaTable *table,
                           const TextList *values, Error *error) {
    return fail(error, code, "Partition '%s' of table '%s.%s.%s' %s",
                partition_name_make(call->arena, &table->partition_keys, values),
                call->store->catalog, table->database, table->name,
                code == ERROR_PARTITION_EXISTS ? "already exists" : "doesn't exist");
}
