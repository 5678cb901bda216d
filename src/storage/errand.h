/* A job for the storage's workers that belongs to a statement: its arena withdraws it, or else
 * cancels it and waits. Only the statement's threads call these. Private to storage/. */
#pragma once

#include "storage/access.h"

/* The first member of the errand's own struct. The starter sets `work`, `parent` and `path`. */
typedef struct Errand {
    Job job;
    void (*work)(struct Errand *errand, const Cancel *cancel);
    StorageAccess *parent;
    const char *path;
    Cancel cancel;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool has_ended;
} Errand;

void errand_start(Arena *arena, Errand *errand, bool is_urgent);
/* Does the work on this thread if no worker has begun it. False if `cancel` came first. */
bool errand_await(Errand *errand, const Cancel *cancel);
/* Cancels it, and returns once it is over. Its work may never have begun. */
void errand_stop(Errand *errand);
