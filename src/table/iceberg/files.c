#include "table/iceberg/files.h"

#include <string.h>

enum {
    UUID_LENGTH = 36
};

/* "hdfs://host:1/a" is "hdfs", "host:1" and "/a". */
typedef struct Url {
    Slice scheme;
    Slice authority;
    Slice path;
} Url;

static bool starts_with(Slice text, Slice prefix) {
    return text.length >= prefix.length && memcmp(text.data, prefix.data, prefix.length) == 0;
}

static Slice after(Slice text, size_t length) {
    return (Slice){text.data + length, text.length - length};
}

static size_t segment_length(Slice text) {
    const char *slash = memchr(text.data, '/', text.length);
    return slash ? (size_t)(slash - text.data) : text.length;
}

static Url url_of(Slice text) {
    Url url = {.scheme = {text.data, 0}, .authority = {text.data, 0}, .path = text};
    size_t first = segment_length(text);
    if (first > 1 && text.data[first - 1] == ':') {
        url.scheme.length = first - 1;
        url.path = after(text, first);
    }
    if (url.scheme.length > 0 && starts_with(url.path, slice_of("//"))) {
        url.path = after(url.path, 2);
        url.authority = (Slice){url.path.data, segment_length(url.path)};
        url.path = after(url.path, url.authority.length);
    }
    if (starts_with(url.path, slice_of("./"))) {
        url.path = after(url.path, 2);
    }
    return url;
}

Slice iceberg_path_key(Slice path) {
    Url url = url_of(path);
    if (url.authority.length == 0 || slice_is_word(url.scheme, "hdfs")) {
        return url.path;
    }
    return after(path, (size_t)(url.authority.data - path.data));
}

/* What follows the folder and its slash, or NULL if the path is not under it. */
static const char *below(Slice folder, Slice path) {
    return starts_with(path, folder) && path.data[folder.length] == '/'
               ? path.data + folder.length + 1
               : NULL;
}

static const char *if_present(const IcebergFiles *files, Arena *arena, const char *folder,
                              const char *name) {
    const char *path = path_join(arena, folder, name);
    StorageEntry entry = {0};
    Error ignored = {0};
    return storage_stat(files->access, arena, path, &entry, &ignored) && entry.kind == ENTRY_FILE
               ? path
               : NULL;
}

/* Data that lay beside the table's folder is taken from beside the copy, if it came along. */
static const char *relocate_sibling(const IcebergFiles *files, Arena *arena, Slice location,
                                    Slice path) {
    const char *folder = files->relocated_to;
    for (const char *slash = memrchr(location.data, '/', location.length);
         slash && slash > location.data; slash = memrchr(location.data, '/', location.length)) {
        location.length = (size_t)(slash - location.data);
        folder = path_parent(arena, folder);
        const char *rest = below(location, path);
        if (rest) {
            return if_present(files, arena, folder, rest);
        }
    }
    return NULL;
}

/* It began at the writer's working folder, so its longest tail that the copy has is taken. */
static const char *relocate_relative(const IcebergFiles *files, Arena *arena, const char *path) {
    const char *found = if_present(files, arena, files->relocated_to, path);
    for (const char *slash = strchr(path, '/'); !found && slash; slash = strchr(slash + 1, '/')) {
        found = if_present(files, arena, files->relocated_to, slash + 1);
    }
    return found;
}

static const char *relocate(const IcebergFiles *files, Arena *arena, Slice path) {
    Slice location = url_of(slice_of(files->metadata->location)).path;
    while (location.length > 0 && location.data[location.length - 1] == '/') {
        location.length--;
    }
    const char *rest = below(location, path);
    if (rest) {
        return path_join(arena, files->relocated_to, rest);
    }
    const char *sibling = relocate_sibling(files, arena, location, path);
    return sibling || path.data[0] == '/' ? sibling : relocate_relative(files, arena, path.data);
}

static const char *locate(const IcebergFiles *files, Arena *arena, const char *recorded) {
    const char *moved =
        files->relocated_to ? relocate(files, arena, url_of(slice_of(recorded)).path) : NULL;
    if (moved || recorded[0] != '/' || !files->metadata_path) {
        return moved ? moved : recorded;
    }
    Url home = url_of(slice_of(files->metadata_path));
    return home.authority.length == 0
               ? recorded
               : arena_printf(arena, "%.*s://%.*s%s", SLICE_FORMAT(home.scheme),
                              SLICE_FORMAT(home.authority), recorded);
}

/* The recorded size is not passed on, since some writers get it wrong. */
void iceberg_declare_if_unique(StorageAccess *access, const char *path) {
    for (const char *name = path_name(path); *name; name++) {
        if (strspn(name, "0123456789abcdef-") >= UUID_LENGTH) {
            storage_declare_immutable(access, path, 0);
            return;
        }
    }
}

const char *iceberg_locate(const IcebergFiles *files, Arena *arena, const char *recorded) {
    const char *path = locate(files, arena, recorded);
    iceberg_declare_if_unique(files->access, path);
    return path;
}

StorageFile *iceberg_open(const IcebergFiles *files, Arena *arena, const char *recorded,
                          Error *error) {
    return storage_open(files->access, arena, iceberg_locate(files, arena, recorded), error);
}

const void *iceberg_cached(const IcebergFiles *files, Arena *arena, const char *recorded,
                           StorageDecoder decode, void *context, Error *error) {
    Arena *scratch = arena_create();
    StorageFile *file = iceberg_open(files, scratch, recorded, error);
    const void *decoded = file ? storage_cached(file, arena, decode, context, error) : NULL;
    arena_destroy(scratch);
    return decoded;
}
