#include "storage/ahead.h"

#include "storage/errand.h"

#include <inttypes.h>
#include <string.h>

/* Whichever comes first, the reader or the store's answer, moves a listing on from AWAITED. */
typedef enum ListingState {
    LISTING_AWAITED,
    LISTING_GUESSED,
    LISTING_ANSWERED,
} ListingState;

struct EarlyListing {
    Errand errand;
    Arena *arena; /* the errand's, until it has ended */
    Route route;
    uint64_t changes;           /* the storage's count when it began */
    const char *key;            /* of `last` in the cache */
    const StorageEntries *last; /* what the folder held when it was last listed, or NULL */
    StorageGuesses *guesses;    /* or NULL */
    _Atomic ListingState state;
    StorageEntries entries;
    bool found;
    bool is_as_last;
    Error failure;
};

struct StorageGuesses {
    Arena *arena;
    Cancel *cancel;
    bool are_allowed;
    VECTOR(EarlyListing *) made;
};

/* Only an object store is slow enough to answer, and cheap enough to ask in vain. */
static bool route_to_objects(StorageAccess *access, Arena *arena, const char *path, Route *route) {
    return path[0] != '/' && !path_is_local(path) &&
           access_route(access, arena, path, false, route, &(Error){0}) &&
           route->backend->opens_by_version;
}

static void copy_entries(Arena *arena, const StorageEntries *from, StorageEntries *to) {
    for (size_t i = 0; i < from->count; i++) {
        StorageEntry entry = from->items[i];
        entry.path = arena_text(arena, entry.path);
        entry.version = arena_text(arena, entry.version);
        vector_push(arena, to, entry);
    }
}

static bool same_entry(const StorageEntry *a, const StorageEntry *b) {
    return strcmp(a->path, b->path) == 0 && a->kind == b->kind && a->size == b->size &&
           a->modified == b->modified &&
           strcmp(a->version ? a->version : "", b->version ? b->version : "") == 0;
}

static bool same_entries(const StorageEntries *a, const StorageEntries *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = same_entry(&a->items[i], &b->items[i]);
    }
    return same;
}

/* A missing folder is kept as no listing at all, so that it hides the one before it. */
static void remember(const EarlyListing *listing) {
    Arena *home = arena_create();
    StorageEntries *kept = listing->found ? arena_new(home, StorageEntries) : NULL;
    if (kept) {
        copy_entries(home, &listing->entries, kept);
    }
    cache_add(listing->errand.parent->storage->cache, listing->arena, listing->key, kept, home, 0);
}

static void list_early(Errand *errand, const Cancel *cancel) {
    EarlyListing *listing = (EarlyListing *)errand;
    const Backend *backend = listing->route.backend;
    Error error = {0};
    if (!backend->methods->list(backend, cancel, listing->arena, errand->path, &listing->entries,
                                &listing->found, &error)) {
        listing->failure = error;
    } else if (listing->last && listing->found && same_entries(listing->last, &listing->entries)) {
        listing->is_as_last = true;
    } else if (listing->last || listing->found) {
        remember(listing);
    }
    ListingState before = atomic_exchange(&listing->state, LISTING_ANSWERED);
    if (before == LISTING_GUESSED && !listing->is_as_last) {
        listing->guesses->cancel->outdated = true;
    }
}

void storage_list_ahead(StorageAccess *access, Arena *arena, const char *folder,
                        StorageGuesses *guesses) {
    Route route;
    if (!route_to_objects(access, arena, folder, &route)) {
        return;
    }
    const char *key = arena_printf(arena, "listing %" PRId64 " %s", route.mount->id, route.path);
    EarlyListing *listing = arena_new(arena, EarlyListing);
    *listing = (EarlyListing){
        .errand = {.work = list_early, .parent = access, .path = route.path},
        .arena = arena_create_child(arena),
        .route = route,
        .changes = access->storage->changes,
        .key = key,
        .last = cache_find(access->storage->cache, arena, key),
        .guesses = guesses,
        .found = true,
    };
    access->early_listing = listing;
    errand_start(arena, &listing->errand, true);
}

static bool guess(EarlyListing *listing) {
    StorageGuesses *guesses = listing->guesses;
    if (!listing->last || !guesses || !guesses->are_allowed) {
        return false;
    }
    ListingState state = LISTING_AWAITED;
    if (atomic_compare_exchange_strong(&listing->state, &state, LISTING_GUESSED)) {
        vector_push(guesses->arena, &guesses->made, listing);
    }
    return state != LISTING_ANSWERED;
}

/* A reader may have waited for one of this server's writers since the listing began. */
static bool is_current(const EarlyListing *listing) {
    return listing->changes == listing->errand.parent->storage->changes;
}

bool ahead_take_listing(StorageAccess *access, Arena *arena, const char *folder,
                        StorageEntries *entries, bool *found, bool *taken, Error *error) {
    const StorageAccess *holder = access;
    while (holder->parent && !holder->early_listing) {
        holder = holder->parent;
    }
    EarlyListing *listing = holder->early_listing;
    bool fits = listing && strcmp(listing->route.path, folder) == 0 && is_current(listing);
    bool is_guess = fits && guess(listing);
    *taken =
        is_guess || (fits && errand_await(&listing->errand, access->cancel) && is_current(listing));
    if (!*taken) {
        return cancel_check(access->cancel, error);
    }
    if (!is_guess && listing->failure.code != ERROR_NONE) {
        *error = listing->failure;
        return false;
    }
    *found = is_guess || listing->found;
    copy_entries(arena, is_guess ? listing->last : &listing->entries, entries);
    return true;
}

StorageGuesses *storage_guesses_create(Arena *arena, Cancel *cancel) {
    StorageGuesses *guesses = arena_new(arena, StorageGuesses);
    *guesses = (StorageGuesses){.arena = arena, .cancel = cancel};
    return guesses;
}

void storage_guesses_allow(StorageGuesses *guesses) {
    guesses->are_allowed = true;
}

GuessVerdict storage_guesses_check(StorageGuesses *guesses, Error *error) {
    guesses->are_allowed = false;
    GuessVerdict verdict = GUESSES_HELD;
    for (size_t i = 0; verdict == GUESSES_HELD && i < guesses->made.count; i++) {
        EarlyListing *listing = guesses->made.items[i];
        if (!errand_await(&listing->errand, guesses->cancel) || !listing->is_as_last) {
            verdict = GUESSES_WRONG;
        }
    }
    /* With every errand over, none can stop the next attempt. */
    for (size_t i = 0; verdict != GUESSES_HELD && i < guesses->made.count; i++) {
        EarlyListing *listing = guesses->made.items[i];
        errand_stop(&listing->errand);
        ErrorCode code = listing->failure.code;
        if (code != ERROR_NONE && code != ERROR_INTERRUPTED && verdict != GUESSES_FAILED) {
            *error = listing->failure;
            access_name_location(listing->route.mount, error);
            verdict = GUESSES_FAILED;
        }
    }
    guesses->cancel->outdated = verdict != GUESSES_HELD;
    return verdict;
}

/* A failure shows when the file is really read. */
static void fetch_end(Errand *errand, const Cancel *cancel) {
    Arena *arena = arena_create();
    StorageAccess *access = storage_access_child(arena, errand->parent, cancel);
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
        errand_start(arena, errand, false);
    }
    arena_destroy(scratch);
}
