#include "storage/ahead.h"

#include "base/condition.h"

#include <string.h>

/* A job that its arena withdraws, or else cancels and waits for. */
typedef struct Errand {
    Job job;
    void (*work)(struct Errand *errand);
    StorageAccess *parent;
    const char *path;
    Cancel cancel;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool has_ended;
    bool is_withdrawn;
} Errand;

struct EarlyListing {
    Errand errand;
    Arena *arena; /* the errand's, until it has ended */
    Route route;
    uint64_t changes; /* the storage's count when it began */
    StorageEntries entries;
    bool found;
    Error failure;
};

static void run_errand(Job *job) {
    Errand *errand = (Errand *)job;
    errand->work(errand);
    pthread_mutex_lock(&errand->lock);
    errand->has_ended = true;
    pthread_cond_broadcast(&errand->ended);
    pthread_mutex_unlock(&errand->lock);
}

/* False if it never ran, or `cancel` came first. */
static bool await_errand(Errand *errand, const Cancel *cancel) {
    bool is_withdrawn = workers_withdraw(errand->parent->storage->workers, &errand->job);
    pthread_mutex_lock(&errand->lock);
    if (is_withdrawn) {
        errand->is_withdrawn = errand->has_ended = true;
        pthread_cond_broadcast(&errand->ended);
    }
    while (!errand->has_ended && cancel_check(cancel, &(Error){0})) {
        condition_wait(&errand->ended, &errand->lock, CANCEL_POLL_MICROS);
    }
    bool has_run = errand->has_ended && !errand->is_withdrawn;
    pthread_mutex_unlock(&errand->lock);
    return has_run;
}

static void end_errand(void *object) {
    Errand *errand = object;
    cancel_request(&errand->cancel);
    await_errand(errand, NULL);
    pthread_cond_destroy(&errand->ended);
    pthread_mutex_destroy(&errand->lock);
}

static void start_errand(Arena *arena, Errand *errand, bool is_urgent) {
    errand->job.run = run_errand;
    pthread_mutex_init(&errand->lock, NULL);
    pthread_cond_init(&errand->ended, NULL);
    arena_defer(arena, end_errand, errand);
    workers_submit(errand->parent->storage->workers, &errand->job, is_urgent);
}

/* Only an object store is slow enough to answer, and cheap enough to ask in vain. */
static bool route_to_objects(StorageAccess *access, Arena *arena, const char *path, Route *route) {
    return path[0] != '/' && !path_is_local(path) &&
           access_route(access, arena, path, false, route, &(Error){0}) &&
           route->backend->opens_by_version;
}

static void list_early(Errand *errand) {
    EarlyListing *listing = (EarlyListing *)errand;
    const Backend *backend = listing->route.backend;
    Error error = {0};
    if (!backend->methods->list(backend, &errand->cancel, listing->arena, errand->path,
                                &listing->entries, &listing->found, &error)) {
        listing->failure = error;
    }
}

void storage_list_ahead(StorageAccess *access, Arena *arena, const char *folder) {
    Route route;
    if (!route_to_objects(access, arena, folder, &route)) {
        return;
    }
    EarlyListing *listing = arena_new(arena, EarlyListing);
    *listing = (EarlyListing){
        .errand = {.work = list_early, .parent = access, .path = route.path},
        .arena = arena_create_child(arena),
        .route = route,
        .changes = access->storage->changes,
        .found = true,
    };
    access->early_listing = listing;
    start_errand(arena, &listing->errand, true);
}

bool ahead_take_listing(StorageAccess *access, Arena *arena, const char *folder,
                        StorageEntries *entries, bool *found, bool *taken, Error *error) {
    const StorageAccess *holder = access;
    while (holder->parent && !holder->early_listing) {
        holder = holder->parent;
    }
    EarlyListing *listing = holder->early_listing;
    /* A reader may have waited for one of this server's writers since the listing began. */
    *taken = listing && strcmp(listing->route.path, folder) == 0 &&
             await_errand(&listing->errand, access->cancel) &&
             listing->changes == access->storage->changes;
    if (!*taken) {
        return cancel_check(access->cancel, error);
    }
    if (listing->failure.code != ERROR_NONE) {
        *error = listing->failure;
        return false;
    }
    *found = listing->found;
    for (size_t i = 0; i < listing->entries.count; i++) {
        StorageEntry entry = listing->entries.items[i];
        entry.path = arena_text(arena, entry.path);
        entry.version = arena_text(arena, entry.version);
        vector_push(arena, entries, entry);
    }
    return true;
}

/* A failure shows when the file is really read. */
static void fetch_end(Errand *errand) {
    Arena *arena = arena_create();
    StorageAccess *access = storage_access_child(arena, errand->parent, &errand->cancel);
    StorageFile *file = access_open(access, arena, errand->path, &(Error){0});
    if (file && file->size > 0) {
        blocks_fetch(file->cached, file->size - 1);
    }
    arena_destroy(arena);
}

void storage_open_ahead(StorageAccess *access, Arena *arena, const char *path) {
    Arena *scratch = arena_create();
    if (route_to_objects(access, scratch, path, &(Route){0})) {
        Errand *errand = arena_new(arena, Errand);
        *errand = (Errand){.work = fetch_end, .parent = access, .path = path};
        start_errand(arena, errand, false);
    }
    arena_destroy(scratch);
}
