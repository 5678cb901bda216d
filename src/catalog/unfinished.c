#include "catalog/unfinished.h"

#include "base/json.h"
#include "storage/storage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ID_LENGTH = 36,
    MAX_DEPTH = 32,
};

static const char *folder_of(const Instance *instance, Arena *arena) {
    return path_join(arena, instance->options.data_folder, "unfinished");
}

static bool refuse(const char *path, Error *error) {
    return fail(error, errno == ENOSPC ? ERROR_DISK_FULL : ERROR_IO, "Cannot write '%s': %s", path,
                strerror(errno));
}

/* Not made durable: losing a record only leaves garbage. */
bool unfinished_note(const Instance *instance, const char *id, const TextList *folders,
                     Error *error) {
    Arena *arena = arena_create();
    const char *folder = folder_of(instance, arena);
    json_t *record = json_own(arena, json_pack("{s:s, s:[]}", "owner", folder, "folders"));
    for (size_t i = 0; i < folders->count; i++) {
        json_array_append_new(json_object_get(record, "folders"), json_string(folders->items[i]));
    }
    bool noted = ((mkdir(folder, 0700) == 0 || errno == EEXIST) &&
                  json_dump_file(record, path_join(arena, folder, id), 0) == 0) ||
                 refuse(folder, error);
    arena_destroy(arena);
    return noted;
}

bool unfinished_forget(const Instance *instance, const char *id, Error *error) {
    Arena *arena = arena_create();
    const char *folder = folder_of(instance, arena);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool forgotten = (descriptor >= 0 && (unlinkat(descriptor, id, 0) == 0 ? fsync(descriptor) == 0
                                                                           : errno == ENOENT)) ||
                     refuse(folder, error);
    if (descriptor >= 0) {
        close(descriptor);
    }
    arena_destroy(arena);
    return forgotten;
}

TextList unfinished_list(const Instance *instance, Arena *arena) {
    TextList ids = {0};
    DIR *folder = opendir(folder_of(instance, arena));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strlen(entry->d_name) == ID_LENGTH) {
            vector_push(arena, &ids, arena_text(arena, entry->d_name));
        }
    }
    if (folder) {
        closedir(folder);
    }
    return ids;
}

static bool sweep(StorageAccess *access, const char *folder, const char *id, int depth,
                  Error *error) {
    Arena *arena = arena_create();
    StorageEntries entries = {0};
    bool found = false;
    bool swept = storage_list(access, arena, folder, &entries, &found, error);
    for (size_t i = 0; swept && i < entries.count; i++) {
        const StorageEntry *entry = &entries.items[i];
        if (entry->kind == ENTRY_FOLDER && depth < MAX_DEPTH) {
            swept = sweep(access, entry->path, id, depth + 1, error);
        } else if (entry->kind == ENTRY_FILE && strstr(path_name(entry->path), id)) {
            swept = storage_delete(access, entry->path, error);
        }
    }
    arena_destroy(arena);
    return swept;
}

bool unfinished_clean(const Instance *instance, const Cancel *cancel, const char *id,
                      Error *error) {
    Arena *arena = arena_create();
    const char *folder = folder_of(instance, arena);
    const json_t *record = json_own(arena, json_load_file(path_join(arena, folder, id), 0, NULL));
    const char *owner = json_text_at(record, "owner");
    /* In a copy of a running server's folder, the write may have been committed since. */
    const json_t *folders =
        owner && strcmp(owner, folder) == 0 ? json_object_get(record, "folders") : NULL;
    StorageAccess *access = storage_access(arena, instance->storage, cancel);
    bool cleaned = true;
    for (size_t i = 0; cleaned && i < json_array_size(folders); i++) {
        const char *path = json_string_value(json_array_get(folders, i));
        cleaned = !path || sweep(access, path, id, 0, error);
    }
    arena_destroy(arena);
    return cleaned && unfinished_forget(instance, id, error);
}
