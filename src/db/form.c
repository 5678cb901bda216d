#include "db/form.h"

#define FORM(name)                                                                                 \
    { DUCKDB_TYPE_##name, #name }

static const DbForm forms[TYPE_UNSUPPORTED + 1] = {
    [TYPE_NULL] = FORM(INTEGER),
    [TYPE_BOOLEAN] = FORM(BOOLEAN),
    [TYPE_TINYINT] = FORM(TINYINT),
    [TYPE_SMALLINT] = FORM(SMALLINT),
    [TYPE_MEDIUMINT] = FORM(INTEGER),
    [TYPE_INT] = FORM(INTEGER),
    [TYPE_BIGINT] = FORM(BIGINT),
    [TYPE_YEAR] = FORM(SMALLINT),
    [TYPE_BIT] = FORM(UBIGINT),
    [TYPE_FLOAT] = FORM(FLOAT),
    [TYPE_DOUBLE] = FORM(DOUBLE),
    [TYPE_DECIMAL] = FORM(DECIMAL),
    [TYPE_DATE] = FORM(DATE),
    [TYPE_TIME] = FORM(BIGINT),
    [TYPE_DATETIME] = FORM(TIMESTAMP),
    [TYPE_TIMESTAMP] = {DUCKDB_TYPE_TIMESTAMP_TZ, "TIMESTAMPTZ"},
    [TYPE_ARRAY] = FORM(LIST),
    [TYPE_MAP] = FORM(MAP),
    [TYPE_STRUCT] = FORM(STRUCT),
    [TYPE_VARIANT] = FORM(VARCHAR),
    [TYPE_UNSUPPORTED] = FORM(INTEGER),
};

static const DbForm unsigned_forms[] = {
    [TYPE_TINYINT] = FORM(UTINYINT),   [TYPE_SMALLINT] = FORM(USMALLINT),
    [TYPE_MEDIUMINT] = FORM(UINTEGER), [TYPE_INT] = FORM(UINTEGER),
    [TYPE_BIGINT] = FORM(UBIGINT),
};

DbForm db_form(Type type) {
    if (type_is_text(type)) {
        return (DbForm)FORM(VARCHAR);
    }
    if (type_is_binary(type)) {
        return (DbForm)FORM(BLOB);
    }
    return type_is_integer(type) && type.is_unsigned ? unsigned_forms[type.kind] : forms[type.kind];
}
