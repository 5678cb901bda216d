/* Reading objects, and what stands in for folders and renames. */
#include "storage/object/object.h"

#include "base/parallel.h"
#include "storage/object/methods.h"

#include <inttypes.h>
#include <string.h>

enum {
    READ_ATTEMPTS = 4, /* for a body that is cut short */
    CHANGE_THREADS = 16,
};

static StorageFile *open_object(const Backend *backend, const Cancel *cancel, Arena *arena,
                                const char *path, Error *error) {
    StorageEntry entry = {.path = path};
    if (!object_stat(backend, cancel, arena, &entry, error)) {
        return NULL;
    }
    if (entry.kind != ENTRY_FILE) {
        error_set(error, ERROR_UNREADABLE_FILE, "Cannot read '%s': %s", path,
                  entry.kind == ENTRY_FOLDER ? "it is a folder" : "it does not exist");
        return NULL;
    }
    StorageFile *file = arena_new(arena, StorageFile);
    *file = (StorageFile){.size = entry.size, .version = entry.version};
    return file;
}

/* What is still to be read. */
typedef struct Range {
    uint64_t offset;
    char *bytes;
    size_t size;
} Range;

static bool check_answer(const ObjectCall *call, const StorageFile *file, const Range *range,
                         Error *error) {
    const char *version = object_version(call);
    if (!version || !name_equals(version, file->version)) {
        return storage_fail_damaged(
            file, error,
            "it changed while it was being read; run the statement again, after REFRESH TABLE "
            "if the catalog has a cache interval");
    }
    const char *given = properties_get(&call->response.headers, "content-range");
    const char *expected = arena_printf(call->arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64,
                                        range->offset, range->offset + range->size - 1, file->size);
    bool fits = call->response.status == 206 ? given && strcmp(given, expected) == 0
                                             : range->size == file->size;
    return fits || object_fail_garbled(call, "is not the range of bytes that was asked for", error);
}

static bool receive_range(const ObjectCall *call, HttpStream *stream, Range *range, Error *error) {
    Slice piece;
    do {
        if (!http_read(stream, &piece, error)) {
            return object_fail_unanswered(call, error);
        }
        if (piece.length > range->size || (piece.length == 0 && range->size > 0)) {
            return object_fail_garbled(call, "has another length than it states", error);
        }
        memcpy(range->bytes, piece.data, piece.length);
        *range = (Range){range->offset + piece.length, range->bytes + piece.length,
                         range->size - piece.length};
    } while (piece.length > 0);
    return true;
}

static bool read_object(StorageFile *file, uint64_t offset, void *bytes, size_t size,
                        uint64_t following, Error *error) {
    (void)following;
    Range range = {offset, bytes, size};
    for (unsigned attempt = 1;; attempt++) {
        ObjectCall call = {.bucket = (const Bucket *)file->backend,
                           .arena = arena_create(),
                           .cancel = file->cancel,
                           .verb = "read",
                           .path = file->path,
                           .method = "GET"};
        properties_set(call.arena, &call.headers, "range",
                       arena_printf(call.arena, "bytes=%" PRIu64 "-%" PRIu64, range.offset,
                                    range.offset + range.size - 1));
        HttpStream *stream = object_open(&call, error);
        bool ok = stream && check_answer(&call, file, &range, error) &&
                  receive_range(&call, stream, &range, error);
        arena_destroy(call.arena);
        if (ok || !stream || error->code != ERROR_OBJECT_CONNECT || range.size == 0 ||
            attempt == READ_ATTEMPTS || !http_back_off(file->cancel, attempt, error)) {
            return ok;
        }
    }
}

static ObjectCall begin_change(const Backend *backend, const char *verb, const char *path) {
    return (ObjectCall){
        .bucket = (const Bucket *)backend, .arena = arena_create(), .verb = verb, .path = path};
}

static bool make_folder(const Backend *backend, const char *path, Error *error) {
    if (!*object_key(path)) {
        return true;
    }
    ObjectCall call = begin_change(backend, "make the folder", path);
    call.method = "PUT";
    call.key = arena_printf(call.arena, "%s/", object_key(path));
    bool ok = object_send(&call, error);
    arena_destroy(call.arena);
    return ok;
}

/* The objects that a path stands for: its own, and all under it. */
typedef struct Tree {
    ObjectCall about;
    StorageEntries objects; /* `path` is the key */
    const char *target;     /* the key that a rename moves the path to */
} Tree;

static bool find_tree(Tree *tree, Error *error) {
    ObjectListing listing = {.is_deep = true};
    ObjectCall head = tree->about;
    StorageEntry own = {.path = object_key(head.path)};
    if (!*own.path) {
        return fail(error, ERROR_IO, "Cannot %s '%s': it is a whole bucket", head.verb, head.path);
    }
    if (!object_head(&head, &own, error) || !object_list_keys(&tree->about, &listing, error)) {
        return false;
    }
    tree->objects = listing.objects;
    if (own.kind == ENTRY_FILE) {
        vector_push(head.arena, &tree->objects, own);
    }
    return true;
}

static const char *moved_key(const Tree *tree, Arena *arena, size_t index) {
    const char *key = tree->objects.items[index].path;
    return arena_printf(arena, "%s%s", tree->target, key + strlen(object_key(tree->about.path)));
}

static bool delete_one(void *context, size_t index, Arena *arena, Error *error) {
    (void)arena;
    const Tree *tree = context;
    ObjectCall call = tree->about;
    call.arena = arena_create();
    call.method = "DELETE";
    call.key = tree->objects.items[index].path;
    bool ok = object_send(&call, error) || call.response.status == 404;
    arena_destroy(call.arena);
    return ok;
}

static bool copy_one(void *context, size_t index, Arena *arena, Error *error) {
    (void)arena;
    const Tree *tree = context;
    ObjectCall call = tree->about;
    call.arena = arena_create();
    call.key = moved_key(tree, call.arena, index);
    bool ok = object_copy(&call, &tree->objects.items[index], error);
    arena_destroy(call.arena);
    return ok;
}

static bool for_each_object(Tree *tree, ParallelTask task, Error *error) {
    return parallel_for(tree->about.arena, tree->objects.count, CHANGE_THREADS, task, tree, error);
}

static bool remove_tree(const Backend *backend, const char *path, Error *error) {
    Tree tree = {.about = begin_change(backend, "delete", path)};
    bool ok = find_tree(&tree, error) && for_each_object(&tree, delete_one, error);
    arena_destroy(tree.about.arena);
    return ok;
}

/* Nothing is deleted until everything is copied. */
static bool move_tree(Tree *tree, const char *to, Error *error) {
    const Backend *backend = &tree->about.bucket->base;
    StorageEntry target = {.path = to};
    if (!find_tree(tree, error) || !object_stat(backend, NULL, tree->about.arena, &target, error)) {
        return false;
    }
    const char *obstacle = tree->objects.count == 0               ? "there is nothing to move"
                           : target.kind != ENTRY_MISSING         ? "that exists"
                           : path_is_within(to, tree->about.path) ? "that lies inside it"
                                                                  : NULL;
    if (obstacle) {
        return fail(error, ERROR_IO, "Cannot move '%s' to '%s': %s", tree->about.path, to,
                    obstacle);
    }
    if (!for_each_object(tree, copy_one, error)) {
        remove_tree(backend, to, &(Error){0});
        return false;
    }
    return for_each_object(tree, delete_one, error);
}

static bool rename_tree(const Backend *backend, const char *from, const char *to, Error *error) {
    Tree tree = {.about = begin_change(backend, "move", from), .target = object_key(to)};
    bool ok = move_tree(&tree, to, error);
    arena_destroy(tree.about.arena);
    return ok;
}

static const BackendMethods methods = {
    .stat = object_stat,
    .list = object_list,
    .open = open_object,
    .read = read_object,
    .create = object_create,
    .write = object_write,
    .finish = object_finish,
    .make_folder = make_folder,
    .rename = rename_tree,
    .remove = remove_tree,
};

static bool check_setup(Arena *arena, const BackendSetup *setup, Error *error) {
    return bucket_configure(arena, setup, &(Bucket){0}, error);
}

static const Backend *create_backend(Arena *arena, const BackendSetup *setup, Error *error) {
    Bucket *bucket = arena_new(arena, Bucket);
    if (!bucket_configure(arena, setup, bucket, error)) {
        return NULL;
    }
    bucket->base =
        (Backend){.methods = &methods, .uses_block_cache = true, .opens_by_version = true};
    bucket->client = http_client_create(arena);
    return &bucket->base;
}

static const CredentialKey keys[] = {
    {"ACCESSID", .is_secret = true},
    {"ACCESSKEY", .is_secret = true},
    {"HOST", .is_endpoint = true},
    {"S3_REGION", .is_endpoint = false},
    {"STSTOKEN", .is_secret = true},
    {"ADDRESSING", .is_endpoint = false},
    {0},
};

const BackendKind s3_kind = {
    .scheme = "s3", .keys = keys, .check = check_setup, .create = create_backend};
const BackendKind oss_kind = {
    .scheme = "oss", .keys = keys, .check = check_setup, .create = create_backend};
