/* A statement's names, as the catalog takes them. */
#pragma once

#include "algebra/node.h"
#include "catalog/resolve.h"

static inline ObjectName object_name(TableName name) {
    return (ObjectName){name.catalog, name.database, name.table};
}

static inline bool is_external(const Session *session, TableName name) {
    return !catalog_is_internal(name.catalog ? name.catalog : session->catalog);
}
