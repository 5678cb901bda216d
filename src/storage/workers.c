#include "storage/workers.h"

#include <pthread.h>

enum {
    MOST_THREADS = 24
};

struct Workers {
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    TAILQ_HEAD(, Job) queue;
    size_t queued_count;
    size_t idle_count;
    size_t thread_count;
    pthread_t threads[MOST_THREADS];
    bool is_ending;
};

static void dequeue(Workers *workers, Job *job) {
    TAILQ_REMOVE(&workers->queue, job, link);
    job->is_queued = false;
    workers->queued_count--;
}

static void *work(void *argument) {
    Workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_ending) {
        Job *job = TAILQ_FIRST(&workers->queue);
        if (!job) {
            pthread_cond_wait(&workers->changed, &workers->lock);
            continue;
        }
        dequeue(workers, job);
        workers->idle_count--;
        pthread_mutex_unlock(&workers->lock);
        job->run(job);
        pthread_mutex_lock(&workers->lock);
        workers->idle_count++;
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

static void end_workers(void *object) {
    Workers *workers = object;
    pthread_mutex_lock(&workers->lock);
    workers->is_ending = true;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->thread_count; i++) {
        pthread_join(workers->threads[i], NULL);
    }
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->lock);
}

Workers *workers_create(Arena *arena) {
    Workers *workers = arena_new(arena, Workers);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->changed, NULL);
    TAILQ_INIT(&workers->queue);
    arena_defer(arena, end_workers, workers);
    return workers;
}

void workers_submit(Workers *workers, Job *job, bool is_urgent) {
    pthread_mutex_lock(&workers->lock);
    job->is_queued = true;
    if (is_urgent) {
        TAILQ_INSERT_HEAD(&workers->queue, job, link);
    } else {
        TAILQ_INSERT_TAIL(&workers->queue, job, link);
    }
    if (++workers->queued_count > workers->idle_count && workers->thread_count < MOST_THREADS &&
        pthread_create(&workers->threads[workers->thread_count], NULL, work, workers) == 0) {
        workers->thread_count++;
        workers->idle_count++;
    }
    pthread_cond_signal(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
}

bool workers_withdraw(Workers *workers, Job *job) {
    pthread_mutex_lock(&workers->lock);
    bool was_queued = job->is_queued;
    if (was_queued) {
        dequeue(workers, job);
    }
    pthread_mutex_unlock(&workers->lock);
    return was_queued;
}
