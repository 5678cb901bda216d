/* A record of checking the way to a catalog's data, one hop at a time. */
#pragma once

#include "net/kerberos.h"
#include "net/socket.h"

typedef enum HopResult {
    HOP_OK,
    HOP_WARNING, /* it failed, but another can stand in for it */
    HOP_FAILED,
} HopResult;

typedef struct Hop {
    const char *name;
    const char *target;
    HopResult result;
    const char *detail; /* of a failure, the cause and the remedy */
} Hop;

typedef struct Hops {
    Arena *arena;
    const Cancel *cancel;
    VECTOR(Hop) list;
} Hops;

/* These add hops, and tell whether the way goes on. */
bool hops_pass(Hops *hops, const char *name, const char *target, const char *detail);
bool hops_fail(Hops *hops, const char *name, const char *target, const Error *error);
/* One name that resolves is enough. */
bool hops_look_up(Hops *hops, const NetAddress *addresses, size_t count, int64_t timeout_micros);
/* Logs in afresh. Without an identity there is no such hop. */
bool hops_log_in(Hops *hops, KerberosIdentity *identity, int64_t timeout_micros);
