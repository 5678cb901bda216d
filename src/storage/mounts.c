#include "storage/mounts.h"

#include "base/random.h"

#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

enum {
    ANONYMOUS_LIMIT = 64
};

typedef struct Entry {
    Mount mount;
    Arena *home;
    BackendSetup setup;
    atomic_size_t references; /* one is the list's */
    pthread_mutex_t lock;     /* guards `backend`, and `home` once it is shared */
    const Backend *backend;
    TAILQ_ENTRY(Entry) link;
} Entry;

typedef TAILQ_HEAD(Entries, Entry) Entries;

struct Mounts {
    const StorageOptions *options;
    pthread_mutex_t lock;
    Entries named;
    Entries anonymous; /* oldest first */
    size_t anonymous_count;
};

static void release_entry(void *object) {
    Entry *entry = object;
    if (entry && atomic_fetch_sub(&entry->references, 1) == 1) {
        pthread_mutex_destroy(&entry->lock);
        arena_destroy(entry->home);
    }
}

static void release_all(Entries *entries) {
    for (Entry *entry = TAILQ_FIRST(entries), *next = NULL; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        release_entry(entry);
    }
}

static void destroy_mounts(void *object) {
    Mounts *mounts = object;
    release_all(&mounts->named);
    release_all(&mounts->anonymous);
    pthread_mutex_destroy(&mounts->lock);
}

Mounts *mounts_create(Arena *arena, const StorageOptions *options) {
    Mounts *mounts = arena_new(arena, Mounts);
    mounts->options = options;
    pthread_mutex_init(&mounts->lock, NULL);
    TAILQ_INIT(&mounts->named);
    TAILQ_INIT(&mounts->anonymous);
    arena_defer(arena, destroy_mounts, mounts);
    return mounts;
}

BackendSetup mount_setup(Arena *arena, const StorageLocation *location,
                         const StorageOptions *options) {
    const char *url = location->url;
    return (BackendSetup){
        .scheme = arena_slice_text(arena, (Slice){url, strcspn(url, ":")}),
        .authority = arena_slice_text(arena, path_authority(url)),
        .credential = properties_copy(arena, &location->credential),
        .options = options,
    };
}

static Entry *make_entry(const Mounts *mounts, const StorageLocation *location) {
    Arena *home = arena_create();
    Entry *entry = arena_new(home, Entry);
    entry->mount = (Mount){.location = arena_text(home, location->name),
                           .url = arena_text(home, location->url),
                           .id = random_id()};
    entry->home = home;
    entry->setup = mount_setup(home, location, mounts->options);
    atomic_init(&entry->references, 1);
    pthread_mutex_init(&entry->lock, NULL);
    return entry;
}

static void replace(Mounts *mounts, const char *name, Entry *successor) {
    pthread_mutex_lock(&mounts->lock);
    Entry *old = TAILQ_FIRST(&mounts->named);
    while (old && !name_equals(old->mount.location, name)) {
        old = TAILQ_NEXT(old, link);
    }
    if (old) {
        TAILQ_REMOVE(&mounts->named, old, link);
    }
    if (successor) {
        TAILQ_INSERT_TAIL(&mounts->named, successor, link);
    }
    pthread_mutex_unlock(&mounts->lock);
    release_entry(old);
}

void mounts_put(Mounts *mounts, const StorageLocation *location) {
    replace(mounts, location->name, make_entry(mounts, location));
}

void mounts_remove(Mounts *mounts, const char *name) {
    replace(mounts, name, NULL);
}

static Entry *longest_match(const Entries *entries, const char *path) {
    Entry *best = NULL;
    for (Entry *entry = TAILQ_FIRST(entries); entry; entry = TAILQ_NEXT(entry, link)) {
        if (path_is_within(path, entry->mount.url) &&
            (!best || strlen(entry->mount.url) > strlen(best->mount.url))) {
            best = entry;
        }
    }
    return best;
}

const Mount *mounts_find(Mounts *mounts, Arena *user, const char *path) {
    Entry *evicted = NULL;
    pthread_mutex_lock(&mounts->lock);
    Entry *entry = longest_match(&mounts->named, path);
    entry = entry ? entry : longest_match(&mounts->anonymous, path);
    if (!entry) {
        Slice root = {path, (size_t)(path_inside(path) + 1 - path)};
        entry = make_entry(mounts, &(StorageLocation){.url = arena_slice_text(user, root)});
        TAILQ_INSERT_TAIL(&mounts->anonymous, entry, link);
        if (++mounts->anonymous_count > ANONYMOUS_LIMIT) {
            evicted = TAILQ_FIRST(&mounts->anonymous);
            TAILQ_REMOVE(&mounts->anonymous, evicted, link);
            mounts->anonymous_count--;
        }
    }
    atomic_fetch_add(&entry->references, 1);
    pthread_mutex_unlock(&mounts->lock);
    release_entry(evicted);
    arena_defer(user, release_entry, entry);
    return &entry->mount;
}

const Backend *mount_backend(const Mount *mount, Error *error) {
    Entry *entry = (Entry *)mount;
    pthread_mutex_lock(&entry->lock);
    const BackendKind *kind = entry->backend ? NULL : backend_kind(mount->url, error);
    if (kind) {
        Arena *arena = arena_create();
        entry->backend = kind->create(arena, &entry->setup, error);
        if (entry->backend) {
            arena_defer(entry->home, (void (*)(void *))arena_destroy, arena);
        } else {
            arena_destroy(arena);
        }
    }
    const Backend *backend = entry->backend;
    pthread_mutex_unlock(&entry->lock);
    return backend;
}
