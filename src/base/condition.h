/* Waiting on a condition variable for a limited time. */
#pragma once

#include "base/common.h"

#include <pthread.h>

/* May return early, as any wait on a condition may. */
void condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t micros);
