#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct Work {
    ParallelTask task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    Error *error;
} Work;

typedef struct Worker {
    Work *work;
    Arena *arena;
    pthread_t thread;
} Worker;

static void *run_worker(void *argument) {
    const Worker *worker = argument;
    Work *work = worker->work;
    Error error = {0};
    for (size_t index = work->next++; index < work->count && !work->failed; index = work->next++) {
        if (!work->task(work->context, index, worker->arena, &error) &&
            !atomic_exchange(&work->failed, true)) {
            *work->error = error;
        }
    }
    return NULL;
}

bool parallel_for(Arena *arena, size_t count, size_t threads, ParallelTask task, void *context,
                  Error *error) {
    Work work = {.task = task, .context = context, .count = count, .error = error};
    threads = MINIMUM(threads, count);
    Worker *workers = arena_array(arena, Worker, threads);
    size_t started = 0;
    for (; started + 1 < threads; started++) {
        Worker *worker = &workers[started];
        *worker = (Worker){.work = &work, .arena = arena_create_child(arena)};
        if (pthread_create(&worker->thread, NULL, run_worker, worker) != 0) {
            break; /* the threads that did start take its share */
        }
    }
    run_worker(&(Worker){.work = &work, .arena = arena_create_child(arena)});
    for (size_t i = 0; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    return !work.failed;
}

size_t processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}
