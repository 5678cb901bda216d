#include "storage/errand.h"

#include "base/condition.h"

static void mark_ended(Errand *errand) {
    pthread_mutex_lock(&errand->lock);
    errand->has_ended = true;
    pthread_cond_broadcast(&errand->ended);
    pthread_mutex_unlock(&errand->lock);
}

static void run_job(Job *job) {
    Errand *errand = (Errand *)job;
    errand->work(errand, &errand->cancel);
    mark_ended(errand);
}

static bool withdraw(Errand *errand) {
    return workers_withdraw(errand->parent->storage->workers, &errand->job);
}

bool errand_await(Errand *errand, const Cancel *cancel) {
    if (withdraw(errand)) {
        errand->work(errand, cancel);
        mark_ended(errand);
    }
    pthread_mutex_lock(&errand->lock);
    while (!errand->has_ended && cancel_check(cancel, &(Error){0})) {
        condition_wait(&errand->ended, &errand->lock, CANCEL_POLL_MICROS);
    }
    bool has_ended = errand->has_ended;
    pthread_mutex_unlock(&errand->lock);
    return has_ended;
}

void errand_stop(Errand *errand) {
    cancel_request(&errand->cancel);
    if (withdraw(errand)) {
        mark_ended(errand);
    }
    errand_await(errand, NULL);
}

static void end_errand(void *object) {
    Errand *errand = object;
    errand_stop(errand);
    pthread_cond_destroy(&errand->ended);
    pthread_mutex_destroy(&errand->lock);
}

void errand_start(Arena *arena, Errand *errand, bool is_urgent) {
    errand->job.run = run_job;
    pthread_mutex_init(&errand->lock, NULL);
    pthread_cond_init(&errand->ended, NULL);
    arena_defer(arena, end_errand, errand);
    workers_submit(errand->parent->storage->workers, &errand->job, is_urgent);
}
