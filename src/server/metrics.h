/* Counts what the server does, and serves that over HTTP for Prometheus, with a health check. */
#pragma once

#include "catalog/instance.h"

enum {
    DURATION_BUCKETS = 7
};

/* `{0}` to begin with. Any thread may count. */
typedef struct Metrics {
    _Atomic uint64_t failed_statements;
    _Atomic uint64_t denials;
    _Atomic uint64_t refused_connections;
    _Atomic uint64_t slow_statements;
    _Atomic uint64_t rows_sent;
    _Atomic uint64_t statement_micros;
    _Atomic uint64_t durations[DURATION_BUCKETS]; /* under 1 ms, 10 ms and so on; the last, any */
} Metrics;

void metrics_count_duration(Metrics *metrics, int64_t micros);

/* Answers on `listener`, which it takes over, from a thread of its own until the arena ends. */
MUST_USE bool metrics_serve(Arena *arena, Instance *instance, const Metrics *metrics, int listener,
                            Error *error);
