/* Runs a library call that has no time limit of its own, such as a name look-up, on a thread that
 * the caller can leave behind. */
#pragma once

#include "base/cancel.h"

typedef struct Errand {
    void (*run)(void *data);
    void (*release)(void *data);
    void *data; /* must point to nothing of the caller's that could go before `release` */
    int64_t timeout_micros;
    const Cancel *cancel; /* or NULL */
} Errand;

/* True once `run` has returned, and the data is the caller's again. After false the caller must not
 * touch the data, which is released when `run` returns. The error is the Cancel's, or
 * ERROR_CONNECTION_LOST with the bare cause. */
MUST_USE bool errand_run(const Errand *errand, Error *error);
