/* The embedded store's functions. */
#include "metastore/embedded/records.h"
#include "metastore/failure.h"
#include "metastore/hive_type.h"

RecordParent embedded_functions_of(const char *database) {
    return (RecordParent){database, "#functions"};
}

bool embedded_list_functions(MetaCall *call, const char *database, TextList *names, Error *error) {
    Records records;
    bool done = records_begin(call, false, &records, error) &&
                embedded_require_database(&records, database, error) &&
                records_names(&records, embedded_functions_of(database), names, error);
    return records_end(&records, done, error);
}

static bool read_function(Records *records, const char *database, const char *name,
                          MetaFunction **function, Error *error) {
    TextList names = records_only_name(records->arena, name);
    RecordList found = {0};
    *function = NULL;
    return records_get(records, embedded_functions_of(database), &names, &found, error) &&
           (found.count == 0 ||
            (*function = meta_read_function(records->arena, found.items[0].definition, error)));
}

bool embedded_find_function(MetaCall *call, const char *database, const char *name,
                            MetaFunction **function, Error *error) {
    Records records;
    bool done = records_begin(call, false, &records, error) &&
                read_function(&records, database, name, function, error);
    return records_end(&records, done, error);
}

static bool add_function(Records *records, MetaFunction function, Error *error) {
    MetaFunction *existing = NULL;
    if (!embedded_require_database(records, function.database, error) ||
        !embedded_check_name(function.name, ERROR_BAD_ARGUMENT, error) ||
        !read_function(records, function.database, function.name, &existing, error)) {
        return false;
    }
    if (existing) {
        return meta_refuse_function(records->call, ERROR_FUNCTION_EXISTS, function.database,
                                    function.name, error);
    }
    function.database = hive_name_fold(records->arena, function.database);
    function.name = hive_name_fold(records->arena, function.name);
    Buffer *definition = buffer_create(records->arena);
    meta_write_function(definition, &function);
    return records_insert_one(records, embedded_functions_of(function.database), function.name,
                              definition, error);
}

bool embedded_create_function(MetaCall *call, const MetaFunction *function, Error *error) {
    Records records;
    bool done =
        records_begin(call, true, &records, error) && add_function(&records, *function, error);
    return records_end(&records, done, error);
}

bool embedded_drop_function(MetaCall *call, const char *database, const char *name, Error *error) {
    Records records;
    TextList names = records_only_name(call->arena, name);
    MetaFunction *function = NULL;
    bool done =
        records_begin(call, true, &records, error) &&
        read_function(&records, database, name, &function, error) &&
        (function || meta_refuse_function(call, ERROR_UNKNOWN_FUNCTION, database, name, error)) &&
        records_delete(&records, embedded_functions_of(database), &names, error);
    return records_end(&records, done, error);
}
