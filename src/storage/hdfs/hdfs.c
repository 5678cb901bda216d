/* The back end, and its operations on names: stat, list, make a folder, rename, delete, trash. */
#include "storage/hdfs/hdfs.h"

#include "base/random.h"
#include "storage/hdfs/pipeline.h"

#include <inttypes.h>

enum {
    TYPE_FOLDER = 1,
    TRASH_TRIES = 3,
};

static void describe(const Hdfs__Status *status, StorageEntry *entry) {
    entry->kind = status->type == TYPE_FOLDER ? ENTRY_FOLDER : ENTRY_FILE;
    entry->size = status->size;
    entry->modified = (int64_t)(status->modified * 1000);
}

static bool stat_path(const Backend *backend, const Cancel *cancel, Arena *arena,
                      StorageEntry *entry, Error *error) {
    HdfsTask task = {.hdfs = (Hdfs *)backend, .cancel = cancel, .arena = arena};
    Hdfs__Name request = HDFS__NAME__INIT;
    request.name = (char *)path_inside(entry->path);
    const Hdfs__StatusReply *reply =
        name_node_call(&task, "getFileInfo", &request, &hdfs__status_reply__descriptor, error);
    if (reply && reply->status) {
        describe(reply->status, entry);
    }
    return reply || error->code == ERROR_HDFS_MISSING_PATH ||
           hdfs_name_path(error, "look at", entry->path);
}

static bool add_entries(Arena *arena, const char *folder, const Hdfs__Listing *listing,
                        StorageEntries *entries, Error *error) {
    for (size_t i = 0; i < listing->n_entries; i++) {
        Slice name = protobuf_slice(listing->entries[i]->name);
        /* A file lists as itself, without a name. */
        if (name.length == 0) {
            return fail(error, ERROR_UNREADABLE_FILE, "it is a file, not a folder");
        }
        StorageEntry entry = {.path = path_join(arena, folder, arena_slice_text(arena, name))};
        describe(listing->entries[i], &entry);
        vector_push(arena, entries, entry);
    }
    return true;
}

static bool list_folder(const Backend *backend, const Cancel *cancel, Arena *arena,
                        const char *folder, StorageEntries *entries, bool *found, Error *error) {
    HdfsTask task = {.hdfs = (Hdfs *)backend, .cancel = cancel, .arena = arena_create()};
    Hdfs__ListRequest request = HDFS__LIST_REQUEST__INIT;
    request.path = (char *)path_inside(folder);
    bool ok = true;
    for (bool more = true; more; arena_reset(task.arena)) {
        const Hdfs__ListReply *reply =
            name_node_call(&task, "getListing", &request, &hdfs__list_reply__descriptor, error);
        const Hdfs__Listing *listing = reply ? reply->listing : NULL;
        if (reply && !listing && request.after.len > 0) {
            ok = fail(error, ERROR_HDFS_MISSING_PATH, "it was removed while it was being listed");
        } else {
            *found = listing != NULL;
            ok = reply && (!listing || add_entries(arena, folder, listing, entries, error));
        }
        more = ok && listing && listing->remaining > 0 && listing->n_entries > 0;
        if (more) {
            request.after =
                protobuf_bytes(slice_of(path_name(entries->items[entries->count - 1].path)));
        }
    }
    arena_destroy(task.arena);
    return ok || hdfs_name_path(error, "list", folder);
}

Hdfs__Permission *hdfs_permission(Arena *arena, unsigned bits) {
    Hdfs__Permission *permission = arena_new(arena, Hdfs__Permission);
    hdfs__permission__init(permission);
    permission->bits = bits;
    return permission;
}

/* These three take paths inside the file system. */
static bool call_make_folder(HdfsTask *task, const char *path, unsigned bits, Error *error) {
    Hdfs__MakeFolderRequest request = HDFS__MAKE_FOLDER_REQUEST__INIT;
    request.path = (char *)path;
    request.masked = hdfs_permission(task->arena, bits & ~task->hdfs->settings.umask);
    request.unmasked = hdfs_permission(task->arena, bits);
    return name_node_call(task, "mkdirs", &request, &hdfs__outcome__descriptor, error) != NULL;
}

static bool call_rename(HdfsTask *task, const char *from, const char *to, bool to_trash,
                        Error *error) {
    Hdfs__RenameRequest request = HDFS__RENAME_REQUEST__INIT;
    request.source = (char *)from;
    request.target = (char *)to;
    request.to_trash = to_trash;
    return name_node_call(task, "rename2", &request, &hdfs__empty__descriptor, error) != NULL;
}

static bool call_delete(HdfsTask *task, const char *path, Error *error) {
    Hdfs__DeleteRequest request = HDFS__DELETE_REQUEST__INIT;
    request.path = (char *)path;
    return name_node_call(task, "delete", &request, &hdfs__outcome__descriptor, error) != NULL;
}

static HdfsTask begin_change(const Backend *backend) {
    return (HdfsTask){.hdfs = (Hdfs *)backend, .arena = arena_create()};
}

static bool end_change(HdfsTask *task, bool ok, const char *verb, const char *path, Error *error) {
    arena_destroy(task->arena);
    return ok || hdfs_name_path(error, verb, path);
}

static bool make_folder(const Backend *backend, const char *path, Error *error) {
    HdfsTask task = begin_change(backend);
    bool ok = call_make_folder(&task, path_inside(path), 0777, error);
    return end_change(&task, ok, "make the folder", path, error);
}

static bool rename_path(const Backend *backend, const char *from, const char *to, Error *error) {
    HdfsTask task = begin_change(backend);
    bool ok = call_rename(&task, path_inside(from), path_inside(to), false, error);
    return end_change(&task, ok, "move", from, error);
}

static bool remove_path(const Backend *backend, const char *path, Error *error) {
    HdfsTask task = begin_change(backend);
    bool ok = call_delete(&task, path_inside(path), error);
    return end_change(&task, ok, "delete", path, error);
}

/* Under its own path in the trash; if that is taken, with the time added, as Hadoop does. A file
 * in the way of the parent folders is got round by a folder named for the time. */
static bool move_to_trash(HdfsTask *task, const char *trash, const char *path, Error *error) {
    Arena *arena = task->arena;
    const char *target = arena_printf(arena, "%s/Current%s", trash, path);
    for (int i = 0; i < TRASH_TRIES; i++) {
        Slice parent = {target, (size_t)(path_name(target) - 1 - target)};
        bool has_parent = call_make_folder(task, arena_slice_text(arena, parent), 0700, error);
        if (has_parent && call_rename(task, path, target, true, error)) {
            return true;
        }
        if (!name_node_threw(task, "FileAlreadyExistsException") &&
            error->code != ERROR_HDFS_MISSING_PATH) {
            return false;
        }
        int64_t now = clock_wall() / 1000;
        target = has_parent ? arena_printf(arena, "%s%" PRId64, target, now)
                            : arena_printf(arena, "%s/Current/%" PRId64 "%s", trash, now, path);
    }
    return false;
}

/* Sets `trash` to NULL if the path would simply be deleted. */
static bool find_trash(HdfsTask *task, const char *path, const char **trash, Error *error) {
    const HdfsSettings *settings = &task->hdfs->settings;
    ClusterFacts facts;
    if (!name_node_facts(task, &facts, error)) {
        return false;
    }
    const char *own = arena_printf(task->arena, "%s/%s/.Trash", settings->homes, settings->user);
    *trash = (facts.trash || settings->trash) && !path_is_within(path, own) ? own : NULL;
    return true;
}

static bool trash_path(const Backend *backend, const char *path, Error *error) {
    HdfsTask task = begin_change(backend);
    const char *inside = path_inside(path);
    const char *trash = NULL;
    StorageEntry entry = {.path = path};
    bool ok = find_trash(&task, inside, &trash, error);
    if (trash) {
        ok = stat_path(backend, NULL, task.arena, &entry, error) &&
             (entry.kind == ENTRY_MISSING || move_to_trash(&task, trash, inside, error));
    } else {
        ok = ok && call_delete(&task, inside, error);
    }
    return end_change(&task, ok, "move to the trash", path, error);
}

static bool prepare_trash(const Backend *backend, const char *folder, Error *error) {
    HdfsTask task = begin_change(backend);
    const char *trash = NULL;
    bool ok = find_trash(&task, path_inside(folder), &trash, error);
    if (trash) {
        ok = call_make_folder(&task, arena_printf(task.arena, "%s/Current", trash), 0700, error);
    }
    return end_change(&task, ok, "make a trash folder for the files of", folder, error);
}

static const BackendMethods METHODS = {
    .stat = stat_path,
    .list = list_folder,
    .open = hdfs_open,
    .read = hdfs_read,
    .create = hdfs_create,
    .write = hdfs_write,
    .finish = hdfs_finish,
    .make_folder = make_folder,
    .rename = rename_path,
    .remove = remove_path,
    .trash = trash_path,
    .prepare_trash = prepare_trash,
};

static bool check_setup(Arena *arena, const BackendSetup *setup, Error *error) {
    return hdfs_read_settings(arena, setup, &(HdfsSettings){0}, error);
}

static const Backend *create_backend(Arena *arena, const BackendSetup *setup, Error *error) {
    Hdfs *hdfs = arena_new(arena, Hdfs);
    if (!hdfs_read_settings(arena, setup, &hdfs->settings, error)) {
        return NULL;
    }
    hdfs->backend = (Backend){
        .methods = &METHODS,
        .traits = {.atomic_rename = true, .real_folders = true},
        .uses_block_cache = hdfs->settings.use_block_cache,
    };
    random_bytes(hdfs->id, sizeof hdfs->id);
    hdfs->name = arena_printf(arena, "Tarn_%" PRId64, random_id());
    pthread_mutex_init(&hdfs->mutex, NULL);
    hdfs->peers = peers_create(arena);
    hdfs->keeper = keeper_create(arena, hdfs);
    return &hdfs->backend;
}

static const CredentialKey KEYS[] = {
    {.name = "USER"},
    {.name = "USERNAME"},
    {.name = "PRINCIPAL"},
    {.name = "KEYTAB", .is_server_file = true},
    {.name = "KRB5CONF", .is_server_file = true},
    {.name = "CONFIGS", .is_endpoint = true},
    {0},
};

const BackendKind hdfs_kind = {
    .scheme = "hdfs",
    .keys = KEYS,
    .check = check_setup,
    .create = create_backend,
};
