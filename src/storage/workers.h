/* Threads that wait on remote storage ahead of need. They start as jobs come. Any thread may call.
 * Private to storage/. */
#pragma once

#include "base/arena.h"

#include <sys/queue.h>

typedef struct Workers Workers;

/* The first member of the job's own struct, which `run` may free. */
typedef struct Job {
    void (*run)(struct Job *job);
    bool is_queued;
    TAILQ_ENTRY(Job) link;
} Job;

/* The arena ends the threads, once no job is left. */
Workers *workers_create(Arena *arena);
void workers_submit(Workers *workers, Job *job, bool is_urgent);
/* Takes a job back, unless it has started. Whoever needs a job's result tries this before waiting,
 * since every thread may be held up by some other store. */
MUST_USE bool workers_withdraw(Workers *workers, Job *job);
