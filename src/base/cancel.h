/* How KILL, shutdown and time limits reach running work. Any thread may use a Cancel.
 * Whatever can wait or loop for long checks it at least every CANCEL_POLL_MICROS. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

enum {
    CANCEL_POLL_MICROS = 50000
};

/* `{0}` is not cancelled and has no deadline. */
typedef struct Cancel {
    atomic_bool requested;
    atomic_bool outdated;     /* the work is to start again; apart, so that this forgets no KILL */
    _Atomic int64_t deadline; /* on clock_monotonic; 0 for none */
} Cancel;

void cancel_request(Cancel *cancel);
/* Starts afresh, with a time limit unless it is 0. */
void cancel_reset(Cancel *cancel, int64_t limit_micros);
/* True to go on; else fails with ERROR_INTERRUPTED or ERROR_TIMEOUT. NULL never cancels. */
MUST_USE bool cancel_check(const Cancel *cancel, Error *error);
MUST_USE bool cancel_sleep(const Cancel *cancel, int64_t micros, Error *error);

/* Microseconds, since an arbitrary moment and since 1970. */
int64_t clock_monotonic(void);
int64_t clock_wall(void);
