/* The guard on local paths. */
#include "storage/roots.h"

#include "storage/backend.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *real_folder(Arena *arena, const char *what, const char *folder, Error *error) {
    RealPath real;
    struct stat status;
    if (!realpath(folder, real.text) || stat(real.text, &status) != 0) {
        error_set(error, ERROR_BAD_ARGUMENT, "Cannot use '%s' as %s: %s", folder, what,
                  strerror(errno));
        return NULL;
    }
    if (!S_ISDIR(status.st_mode)) {
        error_set(error, ERROR_BAD_ARGUMENT, "Cannot use '%s' as %s: it is not a folder", folder,
                  what);
        return NULL;
    }
    return arena_text(arena, real.text);
}

bool roots_open(Arena *arena, const StorageOptions *options, Roots *roots, Error *error) {
    for (size_t i = 0; i < options->file_roots.count; i++) {
        const char *root = real_folder(arena, "--file-root", options->file_roots.items[i], error);
        if (!root) {
            return false;
        }
        vector_push(arena, &roots->folders, root);
    }
    if (!options->data_folder) {
        return true;
    }
    roots->data_folder = real_folder(arena, "--data", options->data_folder, error);
    return roots->data_folder != NULL;
}

static bool is_within(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* Resolves the longest start of the path that can be, and keeps the rest as written. Whatever is
 * wrong with the rest shows when it is used, and only after the guard has had its say. */
static bool resolve_links(const char *name, Reach reach, RealPath *real) {
    RealPath start;
    size_t length = strlen(name);
    if (length >= sizeof start.text) {
        return false;
    }
    memcpy(start.text, name, length + 1);
    bool resolved = reach == REACH_TARGET && realpath(start.text, real->text);
    while (!resolved && length > 0) {
        length = (size_t)(path_name(start.text) - start.text) - 1;
        start.text[length] = '\0';
        resolved = length > 0 && realpath(start.text, real->text);
    }
    size_t used = resolved && strcmp(real->text, "/") != 0 ? strlen(real->text) : 0;
    size_t room = sizeof real->text - used;
    return (size_t)snprintf(real->text + used, room, "%s", name + length) < room;
}

bool roots_resolve(const Roots *roots, const char *path, Reach reach, RealPath *real,
                   Error *error) {
    if (!resolve_links(path + strlen(LOCAL_SCHEME), reach, real)) {
        return fail(error, ERROR_BAD_ARGUMENT, "The path '%.200s...' is too long", path);
    }
    if (text_starts_with(path_name(real->text), STORAGE_BACKUP_PREFIX)) {
        return fail(error, ERROR_OPTION_PREVENTS,
                    "Cannot use '%s': a backup holds the server's secrets, and is never lake data",
                    path);
    }
    const char *own = roots->data_folder;
    bool is_own =
        own && (is_within(real->text, own) || (reach == REACH_ENTRY && is_within(own, real->text)));
    for (size_t i = 0; i < roots->folders.count; i++) {
        const char *root = roots->folders.items[i];
        bool is_lake_inside = is_own && is_within(root, own) && strcmp(root, own) != 0;
        if (is_within(real->text, root) && (!is_own || is_lake_inside)) {
            return true;
        }
    }
    if (is_own) {
        return fail(error, ERROR_OPTION_PREVENTS,
                    "Cannot use '%s': the server's own data folder is never lake data, whatever "
                    "--file-root says",
                    path);
    }
    return fail(error, ERROR_OPTION_PREVENTS,
                "Cannot use '%s': with links resolved, it is under no file root; start the server "
                "with --file-root for a folder that holds it",
                path);
}
