#include "storage/diagnose.h"

#include "storage/access.h"
#include "storage/hdfs/client.h"

#include <string.h>

enum {
    MOST_SAMPLES = 20,
    MOST_LISTINGS = 100,
};

/* Some of the folders that one back end serves with one set of credentials. */
typedef struct Place {
    const char *name;
    const char *location; /* or NULL */
    TextList folders;
} Place;

typedef struct Walk {
    Hops *hops;
    const Place *place;
    const Backend *backend;
    size_t match; /* the index of the place's first hop */
} Walk;

static bool is_refusal(const Error *error) {
    return error->code == ERROR_HDFS_PERMISSION || error->code == ERROR_HDFS_AUTHENTICATION ||
           error->code == ERROR_OBJECT_PERMISSION || error->code == ERROR_OBJECT_AUTHENTICATION;
}

/* A server that turns a stranger away works as it should: the fault is the missing location. */
static void fail_hop(const Walk *walk, const char *name, Error *error) {
    Hops *hops = walk->hops;
    if (!walk->place->location && is_refusal(error)) {
        hops->list.count = walk->match;
        error_set(error, error->code,
                  "no location matches, and anonymous access is refused; run CREATE LOCATION name "
                  "URL = '%s' CREDENTIAL = (...). %s",
                  walk->place->name, error->message);
        name = "location";
    }
    hops_fail(hops, error->code == ERROR_KERBEROS ? "KDC" : name, walk->place->name, error);
}

/* Depth first, for a file that is not empty. A folder that is denied or is no folder is a table's
 * fault, unless all are. */
static bool find_file(const Walk *walk, const char **file, Error *error) {
    Arena *arena = walk->hops->arena;
    TextList pending = {0};
    for (size_t i = walk->place->folders.count; i > 0; i--) {
        vector_push(arena, &pending, walk->place->folders.items[i - 1]);
    }
    bool any_listed = false;
    for (int i = 0; i < MOST_LISTINGS && pending.count > 0 && !*file; i++) {
        StorageEntries entries = {0};
        if (walk->backend->methods->list(walk->backend, walk->hops->cancel, arena,
                                         pending.items[--pending.count], &entries, &(bool){true},
                                         error)) {
            any_listed = true;
        } else if (error->code != ERROR_HDFS_PERMISSION && error->code != ERROR_UNREADABLE_FILE &&
                   error->code != ERROR_OBJECT_PERMISSION) {
            return false;
        }
        for (size_t j = 0; j < entries.count; j++) {
            if (entries.items[j].kind == ENTRY_FOLDER) {
                vector_push(arena, &pending, entries.items[j].path);
            } else if (entries.items[j].size > 0) {
                *file = entries.items[j].path;
            }
        }
    }
    return any_listed;
}

static void read_a_byte(const Walk *walk, const char *hop, const char *path) {
    Hops *hops = walk->hops;
    const BackendMethods *methods = walk->backend->methods;
    Error error = {0};
    StorageFile *file = methods->open(walk->backend, hops->cancel, hops->arena, path, &error);
    if (file) {
        file->backend = walk->backend;
        file->cancel = hops->cancel;
        file->path = path;
    }
    char byte = 0;
    if (file && methods->read(file, 0, &byte, MINIMUM(file->size, 1), 0, &error)) {
        hops_pass(hops, hop, walk->place->name, arena_printf(hops->arena, "read from %s", path));
    } else if (!file && (error.code == ERROR_NOT_SUPPORTED || error.code == ERROR_HDFS_PERMISSION ||
                         error.code == ERROR_UNREADABLE_FILE)) {
        error_prefix(&error, "not tried");
        hops_fail(hops, hop, walk->place->name, &error);
        hops->list.items[hops->list.count - 1].result = HOP_WARNING;
    } else {
        fail_hop(walk, hop, &error);
    }
}

static bool check_way_to_name_nodes(const Walk *walk) {
    const HdfsSettings *settings = &((const Hdfs *)walk->backend)->settings;
    return hops_look_up(walk->hops, settings->name_nodes.items, settings->name_nodes.count,
                        settings->connect_micros) &&
           hops_log_in(walk->hops, settings->identity, settings->connect_micros);
}

static void check_remote(const Walk *walk) {
    bool is_hdfs = text_starts_with(walk->place->name, "hdfs:");
    const char *lister = is_hdfs ? "NameNode" : "bucket";
    const char *file = NULL;
    Error error = {0};
    if (is_hdfs && !check_way_to_name_nodes(walk)) {
        return;
    }
    if (!find_file(walk, &file, &error)) {
        fail_hop(walk, lister, &error);
        return;
    }
    hops_pass(walk->hops, lister, walk->place->name,
              file ? "lists files" : "answers, but no file was found to read");
    if (file) {
        read_a_byte(walk, is_hdfs ? "DataNode" : "bucket", file);
    }
}

static void check_place(StorageAccess *access, const Place *place, Hops *hops) {
    const char *folder = place->folders.items[0];
    Route route;
    Error error = {0};
    if (!storage_check(access, folder, &error) ||
        !access_route(access, hops->arena, folder, false, &route, &error)) {
        hops_fail(hops, "location", place->name, &error);
        return;
    }
    Walk walk = {.hops = hops, .place = place, .backend = route.backend, .match = hops->list.count};
    if (path_is_local(route.path)) {
        hops_pass(hops, "location", place->name, "lies under a --file-root");
        return;
    }
    hops_pass(hops, "location", place->name,
              place->location ? arena_printf(hops->arena, "matches '%s'", place->location)
                              : "none matches, so access is anonymous");
    check_remote(&walk);
}

static Place place_of(StorageAccess *access, Arena *arena, const char *folder) {
    if (path_is_local(folder)) {
        bool allowed = storage_check(access, folder, &(Error){0});
        return (Place){.name = allowed ? "local files" : "other local files"};
    }
    const Mount *mount = mounts_find(access->storage->mounts, arena, folder);
    Slice root = {folder, (size_t)(path_inside(folder) - folder)};
    return mount && mount->location ? (Place){.name = mount->url, .location = mount->location}
                                    : (Place){.name = arena_slice_text(arena, root)};
}

void storage_diagnose(StorageAccess *access, const TextList *folders, Hops *hops) {
    Arena *arena = hops->arena;
    Map by_name = {0};
    VECTOR(Place *) places = {0};
    for (size_t i = 0; i < folders->count; i++) {
        /* A path that makes no sense is its own table's fault. */
        const char *folder = path_normalise(arena, folders->items[i], &(Error){0});
        if (!folder) {
            continue;
        }
        Place found = place_of(access, arena, folder);
        Place *place = map_get(&by_name, slice_of(found.name));
        if (!place) {
            place = arena_copy(arena, &found, sizeof found);
            map_put(arena, &by_name, slice_of(place->name), place);
            vector_push(arena, &places, place);
        }
        if (place->folders.count < MOST_SAMPLES) {
            vector_push(arena, &place->folders, folder);
        }
    }
    for (size_t i = 0; i < places.count && cancel_check(hops->cancel, &(Error){0}); i++) {
        check_place(access, places.items[i], hops);
    }
}
