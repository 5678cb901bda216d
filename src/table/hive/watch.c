#include "table/hive/watch.h"

#include "base/map.h"
#include "base/memory.h"
#include "storage/storage.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

typedef struct Announcement {
    HiveWatches *watches;
    const HiveChange *change;
    LIST_ENTRY(Announcement) link;
} Announcement;

struct HiveWatch {
    HiveWatches *watches;
    const char *database;
    const char *table;
    Arena *news; /* holds the next two; NULL until there is some */
    TextList ids;
    Map replaced;
    LIST_ENTRY(HiveWatch) link;
};

struct HiveWatches {
    pthread_mutex_t lock; /* guards the lists, and every watch's news */
    LIST_HEAD(, Announcement) commits;
    LIST_HEAD(, HiveWatch) readers;
};

HiveWatches *hive_watches_create(void) {
    HiveWatches *watches = memory_allocate(sizeof *watches);
    *watches = (HiveWatches){.lock = PTHREAD_MUTEX_INITIALIZER};
    return watches;
}

void hive_watches_destroy(HiveWatches *watches) {
    free(watches);
}

static void tell(HiveWatch *watch, const HiveChange *change) {
    if (!name_equals(watch->table, change->table) ||
        !name_equals(watch->database, change->database)) {
        return;
    }
    watch->news = watch->news ? watch->news : arena_create();
    vector_push(watch->news, &watch->ids, arena_text(watch->news, change->id));
    for (size_t i = 0; i < change->replaced.count; i++) {
        Slice folder = arena_slice(watch->news, slice_of(change->replaced.items[i]));
        map_put(watch->news, &watch->replaced, folder, watch);
    }
}

static void withdraw(void *object) {
    Announcement *announcement = object;
    pthread_mutex_lock(&announcement->watches->lock);
    LIST_REMOVE(announcement, link);
    pthread_mutex_unlock(&announcement->watches->lock);
}

void hive_watches_announce(HiveWatches *watches, Arena *arena, const HiveChange *change) {
    Announcement *announcement = arena_new(arena, Announcement);
    *announcement = (Announcement){.watches = watches, .change = change};
    pthread_mutex_lock(&watches->lock);
    LIST_INSERT_HEAD(&watches->commits, announcement, link);
    HiveWatch *watch = NULL;
    LIST_FOREACH(watch, &watches->readers, link) {
        tell(watch, change);
    }
    pthread_mutex_unlock(&watches->lock);
    arena_defer(arena, withdraw, announcement);
}

static void stop_watching(void *object) {
    HiveWatch *watch = object;
    pthread_mutex_lock(&watch->watches->lock);
    LIST_REMOVE(watch, link);
    pthread_mutex_unlock(&watch->watches->lock);
    arena_destroy(watch->news);
}

HiveWatch *hive_watch(HiveWatches *watches, Arena *arena, const char *database, const char *table) {
    HiveWatch *watch = arena_new(arena, HiveWatch);
    *watch = (HiveWatch){.watches = watches, .database = database, .table = table};
    pthread_mutex_lock(&watches->lock);
    LIST_INSERT_HEAD(&watches->readers, watch, link);
    const Announcement *announcement = NULL;
    LIST_FOREACH(announcement, &watches->commits, link) {
        tell(watch, announcement->change);
    }
    pthread_mutex_unlock(&watches->lock);
    arena_defer(arena, stop_watching, watch);
    return watch;
}

bool hive_watch_hides(HiveWatch *watch, const char *file_name) {
    if (!watch) {
        return false;
    }
    bool hidden = false;
    pthread_mutex_lock(&watch->watches->lock);
    for (size_t i = 0; !hidden && i < watch->ids.count; i++) {
        hidden = strstr(file_name, watch->ids.items[i]) != NULL;
    }
    pthread_mutex_unlock(&watch->watches->lock);
    return hidden;
}

bool hive_watch_saw_replaced(HiveWatch *watch, Arena *arena, const char *folder) {
    if (!watch) {
        return false;
    }
    pthread_mutex_lock(&watch->watches->lock);
    const char *path =
        watch->replaced.count > 0 ? path_normalise(arena, folder, &(Error){0}) : NULL;
    bool replaced = path && map_get(&watch->replaced, slice_of(path));
    pthread_mutex_unlock(&watch->watches->lock);
    return replaced;
}
