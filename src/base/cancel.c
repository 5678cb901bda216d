#include "base/cancel.h"

#include <time.h>
#include <unistd.h>

void cancel_request(Cancel *cancel) {
    cancel->requested = true;
}

void cancel_reset(Cancel *cancel, int64_t limit_micros) {
    cancel->requested = false;
    cancel->deadline = limit_micros > 0 ? clock_monotonic() + limit_micros : 0;
}

bool cancel_check(const Cancel *cancel, Error *error) {
    if (!cancel) {
        return true;
    }
    if (cancel->requested || cancel->outdated) {
        return fail(error, ERROR_INTERRUPTED, "Query execution was interrupted");
    }
    int64_t deadline = cancel->deadline;
    if (deadline != 0 && clock_monotonic() >= deadline) {
        return fail(error, ERROR_TIMEOUT,
                    "Query execution was interrupted, maximum statement execution time exceeded");
    }
    return true;
}

bool cancel_sleep(const Cancel *cancel, int64_t micros, Error *error) {
    int64_t start = clock_monotonic();
    while (cancel_check(cancel, error)) {
        int64_t left = micros - (clock_monotonic() - start);
        if (left <= 0) {
            return true;
        }
        usleep((useconds_t)MINIMUM(left, CANCEL_POLL_MICROS));
    }
    return false;
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_monotonic(void) {
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_wall(void) {
    return read_clock(CLOCK_REALTIME);
}
