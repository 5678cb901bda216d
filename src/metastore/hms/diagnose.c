#include "metastore/hms/diagnose.h"

#include "metastore/hms/client.h"

bool hms_check_way(Metastore *store, Hops *hops) {
    const HmsOptions *options = hms_pool_options(((HmsClient *)store)->pool);
    return hops_look_up(hops, options->addresses.items, options->addresses.count,
                        options->timeout_micros) &&
           hops_log_in(hops, options->identity, options->timeout_micros);
}

/* Its getVersion says "3.0" in releases from 0.x on, so the methods that it has must tell. */
const char *hms_describe_version(MetaCall *call, Error *error) {
    static const struct {
        const char *method;
        const char *release;
    } novelties[] = {
        {"get_dataconnectors", "Hive Metastore 4.x"},
        {"get_catalogs", "Hive Metastore 3.x"},
        {"get_tables_by_type", "Hive Metastore 2.3"},
    };
    for (size_t i = 0; i < COUNT_OF(novelties); i++) {
        HmsRequest request;
        if (!hms_begin(call, &request, error)) {
            return NULL;
        }
        /* The methods that take no arguments ignore these. */
        thrift_put_text(request.arguments, 1, "default");
        thrift_put_text(request.arguments, 2, "tarn_doctor");
        thrift_put_text(request.arguments, 3, META_VIEW);
        bool answered = hms_send(&request, &(HmsMethod){.name = novelties[i].method}, error);
        if (!answered && request.exception == HMS_UNANSWERED) {
            return NULL;
        }
        if (answered || request.exception != HMS_UNKNOWN_METHOD) {
            return novelties[i].release;
        }
    }
    return "Hive Metastore before 2.3";
}
