#include "base/condition.h"

#include "base/cancel.h"

#include <time.h>

void condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t micros) {
    int64_t until = clock_monotonic() + micros;
    struct timespec deadline = {.tv_sec = until / 1000000, .tv_nsec = until % 1000000 * 1000};
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline);
}
