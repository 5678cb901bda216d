/* Carries calls to a Hive Metastore: a bounded pool of connections, failover between addresses,
 * and one fetch for concurrent equal reads. Any thread may use it. */
#pragma once

#include "metastore/hms/hms.h"

typedef struct HmsPool HmsPool;

typedef struct HmsExchange {
    const char *method;
    Slice arguments;
    bool changes; /* then it is never shared, and never sent twice */

    Slice reply;   /* a struct, in the call's arena */
    bool rejected; /* the reply is a TApplicationException */
    const NetAddress *address;
    int64_t sent_at; /* on clock_monotonic */
} HmsExchange;

HmsPool *hms_pool_create(Arena *arena, const HmsOptions *options);
void hms_pool_close(HmsPool *pool);
const HmsOptions *hms_pool_options(const HmsPool *pool);
/* The name that the metastore knows this process by. */
const char *hms_pool_user(const HmsPool *pool);

/* Sets the call's `in_doubt`, `pending` and `timed_out`. */
MUST_USE bool hms_pool_exchange(HmsPool *pool, MetaCall *call, HmsExchange *exchange, Error *error);
