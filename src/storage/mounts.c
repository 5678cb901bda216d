#include "storage/mounts.h"

#include "base/buffer.h"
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
    pthread_mutex_t lock;     /* guards the next two */
    Arena *backend_arena;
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

static const char *identity_of(Arena *arena, const StorageLocation *location) {
    Buffer text = {0};
    buffer_append_quoted(&text, slice_of(location->name ? location->name : ""), '\'');
    const CredentialKey *key = storage_credential_keys(location->url, &(Error){0});
    for (; key && key->name; key++) {
        const char *value = properties_get(&location->credential, key->name);
        if (value && !key->is_secret) {
            buffer_append_text(&text, key->name);
            buffer_append_quoted(&text, slice_of(value), '\'');
        }
    }
    return buffer_finish(&text, arena);
}

static Entry *make_entry(const Mounts *mounts, const StorageLocation *location) {
    Arena *home = arena_create();
    Entry *entry = arena_new(home, Entry);
    entry->mount = (Mount){.location = arena_text(home, location->name),
                           .url = arena_text(home, location->url),
                           .identity = identity_of(home, location),
                           .id = random_id()};
    entry->home = home;
    entry->setup = mount_setup(home, location, mounts->options);
    entry->backend_arena = arena_create_child(home);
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

/* A NameNode's name has no case, and its usual port may be left out. */
static bool is_same_authority(const char *a, const char *b) {
    static const char usual_port[] = ":8020";
    Slice names[] = {path_authority(a), path_authority(b)};
    if (!text_starts_with(a, "hdfs:")) {
        return slice_equals(names[0], names[1]);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *colon = memrchr(names[i].data, ':', names[i].length);
        size_t length = colon ? (size_t)(colon - names[i].data) : 0;
        if (colon && slice_is((Slice){colon, names[i].length - length}, usual_port)) {
            names[i].length = length;
        }
    }
    return names[0].length == names[1].length &&
           strncasecmp(names[0].data, names[1].data, names[0].length) == 0;
}

bool location_url_covers(const char *url, const char *path) {
    return strncmp(url, path, strcspn(url, ":") + 1) == 0 && is_same_authority(url, path) &&
           path_is_within(path_inside(path), path_inside(url));
}

static Entry *longest_match(const Entries *entries, const char *path) {
    Entry *best = NULL;
    for (Entry *entry = TAILQ_FIRST(entries); entry; entry = TAILQ_NEXT(entry, link)) {
        if (location_url_covers(entry->mount.url, path) &&
            (!best ||
             strlen(path_inside(entry->mount.url)) > strlen(path_inside(best->mount.url)))) {
            best = entry;
        }
    }
    return best;
}

const Mount *mounts_find(Mounts *mounts, Arena *user, const char *path) {
    Entry *evicted = NULL;
    pthread_mutex_lock(&mounts->lock);
    Entry *entry = longest_match(&mounts->named, path);
    if (!entry && path_is_local(path)) {
        pthread_mutex_unlock(&mounts->lock);
        return NULL;
    }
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
        entry->backend = kind->create(entry->backend_arena, &entry->setup, error);
        if (!entry->backend) {
            arena_reset(entry->backend_arena);
        }
    }
    const Backend *backend = entry->backend;
    pthread_mutex_unlock(&entry->lock);
    return backend;
}
