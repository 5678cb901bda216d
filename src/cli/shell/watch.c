#include "cli/shell/watch.h"

#include "base/cancel.h"
#include "base/memory.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum {
    QUIET_MILLIS = 500,
    TICK_MILLIS = 200,
    BAR_WIDTH = 30,
    /* Of SHOW PROCESSLIST. */
    COLUMN_ID = 0,
    COLUMN_STATE = 6,
    COLUMN_PROGRESS = 8,
};

struct Watch {
    Link *link;
    unsigned long connection_id;
    int socket;
    int64_t started;
    sigset_t mask_before;
    int signals;
    int stop;
    pthread_t thread;
    bool running;
    atomic_int interruptions;

    pthread_mutex_t mutex;
    atomic_bool may_draw;
    bool drawn;
    bool shares_terminal;
};

static void draw(Watch *watch, const char *state, const char *progress) {
    double percent = progress ? strtod(progress, NULL) : 0;
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++) {
        bar[i] = i < percent * BAR_WIDTH / 100 ? '#' : '.';
    }
    double seconds = (double)(clock_monotonic() - watch->started) / 1e6;
    pthread_mutex_lock(&watch->mutex);
    if (watch->may_draw && progress) {
        fprintf(stderr, CLEAR_LINE "[%s] %3.0f%%  %.1f s", bar, percent, seconds);
    } else if (watch->may_draw) {
        fprintf(stderr, CLEAR_LINE "[%s] %s  %.1f s", bar, state ? state : "", seconds);
    }
    watch->drawn = watch->drawn || watch->may_draw;
    pthread_mutex_unlock(&watch->mutex);
}

static void show_progress(Watch *watch, Arena *arena) {
    MYSQL *side = link_side(watch->link);
    TextRows rows = {0};
    if (!side || !link_query(side, arena, "SHOW PROCESSLIST", &rows, &(Error){0}) ||
        mysql_field_count(side) <= COLUMN_PROGRESS) {
        watch->may_draw = false;
        return;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const char **row = rows.items[i];
        if (row[COLUMN_ID] && strtoul(row[COLUMN_ID], NULL, 10) == watch->connection_id) {
            draw(watch, row[COLUMN_STATE], row[COLUMN_PROGRESS]);
        }
    }
}

/* Repeated at each tick, since the first may reach the server before the statement does. With no
 * second connection, hanging up has the server cancel the statement. */
static void kill_statement(Watch *watch, Arena *arena) {
    MYSQL *side = link_side(watch->link);
    if (!side || mysql_query(side, arena_printf(arena, "KILL QUERY %lu", watch->connection_id))) {
        shutdown(watch->socket, SHUT_RDWR);
    }
}

static void *run_watch(void *argument) {
    Watch *watch = argument;
    struct pollfd watched[] = {{.fd = watch->stop, .events = POLLIN},
                               {.fd = watch->signals, .events = POLLIN}};
    Arena *arena = arena_create();
    for (int wait = QUIET_MILLIS; !watched[0].revents; wait = TICK_MILLIS) {
        poll(watched, COUNT_OF(watched), wait);
        struct signalfd_siginfo signal;
        watch->interruptions += read(watch->signals, &signal, sizeof signal) > 0;
        if (!watched[0].revents && watch->interruptions > 0) {
            kill_statement(watch, arena);
        } else if (!watched[0].revents && watch->may_draw) {
            show_progress(watch, arena);
        }
        arena_reset(arena);
    }
    arena_destroy(arena);
    return NULL;
}

Watch *watch_start(Link *link) {
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    const char *terminal = getenv("TERM");
    Watch *watch = memory_allocate(sizeof *watch);
    *watch = (Watch){
        .link = link,
        .connection_id = mysql_thread_id(link->main),
        .socket = mysql_get_socket(link->main),
        .started = clock_monotonic(),
        .signals = signalfd(-1, &interrupt, SFD_CLOEXEC | SFD_NONBLOCK),
        .stop = eventfd(0, EFD_CLOEXEC),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .may_draw = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .shares_terminal = isatty(STDOUT_FILENO),
    };
    pthread_sigmask(SIG_BLOCK, &interrupt, &watch->mask_before);
    watch->running = watch->stop >= 0 && watch->signals >= 0 &&
                     pthread_create(&watch->thread, NULL, run_watch, watch) == 0;
    return watch;
}

bool watch_was_interrupted(const Watch *watch) {
    return watch->interruptions > 0;
}

static void erase(Watch *watch) {
    pthread_mutex_lock(&watch->mutex);
    if (watch->drawn) {
        fputs(CLEAR_LINE, stderr);
    }
    watch->may_draw = watch->drawn = false;
    pthread_mutex_unlock(&watch->mutex);
}

void watch_make_room(Watch *watch) {
    if (watch->shares_terminal) {
        erase(watch);
    }
}

bool watch_stop(Watch *watch) {
    if (watch->running) {
        eventfd_write(watch->stop, 1);
        pthread_join(watch->thread, NULL);
    }
    erase(watch);
    close(watch->signals);
    close(watch->stop);
    pthread_sigmask(SIG_SETMASK, &watch->mask_before, NULL);
    bool interrupted = watch_was_interrupted(watch);
    free(watch);
    return interrupted;
}
