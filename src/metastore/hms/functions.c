/* The Java functions of an HMS catalog. */
#include "metastore/hms/client.h"
#include "metastore/hms/writers.h"

static const HmsMethod GET_FUNCTIONS = {"get_functions", THRIFT_LIST, {0}, false};
static const HmsMethod GET_FUNCTION = {"get_function", THRIFT_STRUCT, {[2] = HMS_ABSENT}, false};

bool hms_list_functions(MetaCall *call, const char *database, TextList *names, Error *error) {
    HmsRequest request;
    if (!hms_begin(call, &request, error)) {
        return false;
    }
    hms_put_database(&request, 1, database);
    thrift_put_text(request.arguments, 2, "*");
    if (!hms_send(&request, &GET_FUNCTIONS, error)) {
        return false;
    }
    *names = thrift_text_list(call->arena, request.result);
    return true;
}

/* Before Hive 3, asking for an absent function gives the same exception as any fault. */
bool hms_find_function(MetaCall *call, const char *database, const char *name,
                       MetaFunction **function, Error *error) {
    TextList names = {0};
    HmsRequest request;
    if (!hms_list_functions(call, database, &names, error) || !hms_begin(call, &request, error)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        if (name_equals(names.items[i], name)) {
            hms_put_table_arguments(&request, database, names.items[i]);
            if (!hms_send(&request, &GET_FUNCTION, error)) {
                return request.exception == HMS_ABSENT;
            }
            *function = meta_read_function(call->arena, request.result, error);
            return *function != NULL;
        }
    }
    return true;
}
