#include "base/errand.h"

#include "base/condition.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Whichever of the two threads is last to need this frees it. */
typedef struct Shared {
    Errand errand;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool finished;
    bool abandoned;
} Shared;

static void *run_thread(void *argument) {
    Shared *shared = argument;
    shared->errand.run(shared->errand.data);
    pthread_mutex_lock(&shared->mutex);
    shared->finished = true;
    bool abandoned = shared->abandoned;
    pthread_cond_signal(&shared->changed);
    pthread_mutex_unlock(&shared->mutex);
    if (abandoned) {
        shared->errand.release(shared->errand.data);
        free(shared);
    }
    return NULL;
}

/* Holds the mutex. */
static bool wait_for(Shared *shared, Error *error) {
    int64_t deadline = clock_monotonic() + shared->errand.timeout_micros;
    while (!shared->finished) {
        if (!cancel_check(shared->errand.cancel, error)) {
            return false;
        }
        int64_t left = deadline - clock_monotonic();
        if (left <= 0) {
            return fail(error, ERROR_CONNECTION_LOST, "no answer within %g s",
                        (double)shared->errand.timeout_micros / 1e6);
        }
        condition_wait(&shared->changed, &shared->mutex, MINIMUM(left, CANCEL_POLL_MICROS));
    }
    return true;
}

bool errand_run(const Errand *errand, Error *error) {
    Shared *shared = memory_allocate(sizeof *shared);
    *shared = (Shared){
        .errand = *errand,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run_thread, shared);
    if (failure != 0) {
        errand->release(errand->data);
        free(shared);
        return fail(error, ERROR_CONNECTION_LOST, "%s", strerror(failure));
    }
    pthread_mutex_lock(&shared->mutex);
    bool finished = wait_for(shared, error);
    shared->abandoned = !finished;
    pthread_mutex_unlock(&shared->mutex);
    if (finished) {
        pthread_join(thread, NULL);
        free(shared);
    } else {
        pthread_detach(thread);
    }
    return finished;
}
