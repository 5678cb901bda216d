#include "catalog/admission.h"

#include "base/condition.h"
#include "base/memory.h"
#include "catalog/parameters.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct Ticket {
    Session *session;
    bool running;
    TAILQ_ENTRY(Ticket) link;
} Ticket;

struct Admission {
    pthread_mutex_t lock;
    pthread_cond_t admitted;
    TAILQ_HEAD(, Ticket) tickets; /* in order of arrival */
    AdmissionCounts counts;
};

Admission *admission_create(void) {
    Admission *admission = memory_allocate(sizeof *admission);
    *admission =
        (Admission){.lock = PTHREAD_MUTEX_INITIALIZER, .admitted = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&admission->tickets);
    return admission;
}

void admission_destroy(Admission *admission) {
    free(admission);
}

static bool is_under(const Instance *instance, uint64_t count, Parameter limit) {
    int64_t most = parameters_number(instance->parameters, limit);
    return most == 0 || count < (uint64_t)most;
}

static uint64_t running_for_user(const Admission *admission, const Session *session) {
    uint64_t count = 0;
    const Ticket *ticket = NULL;
    TAILQ_FOREACH(ticket, &admission->tickets, link) {
        count += ticket->running && strcmp(ticket->session->user, session->user) == 0;
    }
    return count;
}

/* One user's queries at their limit do not hold up those behind them. */
static void admit_waiting(const Instance *instance) {
    Admission *admission = instance->admission;
    AdmissionCounts *counts = &admission->counts;
    Ticket *ticket = NULL;
    TAILQ_FOREACH(ticket, &admission->tickets, link) {
        if (!ticket->running && is_under(instance, counts->running, PARAMETER_MAX_QUERIES) &&
            is_under(instance, running_for_user(admission, ticket->session),
                     PARAMETER_MAX_USER_QUERIES)) {
            ticket->running = true;
            counts->running++;
            counts->queued--;
            pthread_cond_broadcast(&admission->admitted);
        }
    }
}

static void leave(void *object) {
    Ticket *ticket = object;
    const Instance *instance = ticket->session->instance;
    Admission *admission = instance->admission;
    pthread_mutex_lock(&admission->lock);
    TAILQ_REMOVE(&admission->tickets, ticket, link);
    admission->counts.running -= ticket->running;
    admission->counts.queued -= !ticket->running;
    admit_waiting(instance);
    pthread_mutex_unlock(&admission->lock);
}

static bool wait_for_turn(Ticket *ticket, Error *error) {
    Session *session = ticket->session;
    const Instance *instance = session->instance;
    Admission *admission = instance->admission;
    int64_t most = parameters_number(instance->parameters, PARAMETER_MAX_QUEUED);
    if (admission->counts.queued > (uint64_t)most) {
        return fail(error, ERROR_USER_LIMIT,
                    "Too many queries are running, and %" PRId64 " wait already. Try again later, "
                    "or raise max_concurrent_queries or max_queued_queries",
                    most);
    }
    session->queued = true;
    while (!ticket->running && cancel_check(&session->cancel, error)) {
        condition_wait(&admission->admitted, &admission->lock, CANCEL_POLL_MICROS);
        admit_waiting(instance); /* a limit may have been raised */
    }
    session->queued = false;
    return ticket->running;
}

bool admission_enter(Session *session, Arena *arena, Error *error) {
    Admission *admission = session->instance->admission;
    Ticket *ticket = arena_new(arena, Ticket);
    ticket->session = session;
    arena_defer(arena, leave, ticket);
    pthread_mutex_lock(&admission->lock);
    TAILQ_INSERT_TAIL(&admission->tickets, ticket, link);
    admission->counts.queued++;
    admit_waiting(session->instance);
    bool admitted = ticket->running || wait_for_turn(ticket, error);
    pthread_mutex_unlock(&admission->lock);
    return admitted;
}

AdmissionCounts admission_count(Admission *admission) {
    pthread_mutex_lock(&admission->lock);
    AdmissionCounts counts = admission->counts;
    pthread_mutex_unlock(&admission->lock);
    return counts;
}
