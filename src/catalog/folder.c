#include "catalog/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The version is outside the DuckDB file, because opening that already changes it. */
static const char format_file[] = "format";

static bool fail_on(const char *action, const char *path, Error *error) {
    return fail(error, ERROR_IO, "Cannot %s the data folder %s: %s", action, path, strerror(errno));
}

static bool make_folders(Arena *arena, const char *path, Error *error) {
    char *part = arena_text(arena, path);
    for (char *slash = strchr(part + (*part == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(part, 0777); /* A failure that matters shows again below. */
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST || fail_on("create", path, error);
}

static bool is_unused(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) {
        return false;
    }
    bool unused = true;
    for (const struct dirent *entry = readdir(folder); entry && unused; entry = readdir(folder)) {
        unused = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                 strcmp(entry->d_name, "lost+found") == 0 ||
                 strcmp(entry->d_name, format_file) == 0;
    }
    closedir(folder);
    return unused;
}

static bool write_format(int folder, const char *path, Error *error) {
    int file = openat(folder, format_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) {
        return fail_on("write to", path, error);
    }
    bool written = (dprintf(file, "%d\n", FOLDER_FORMAT_VERSION) > 0 && fsync(file) == 0 &&
                    fsync(folder) == 0) ||
                   fail_on("write to", path, error);
    close(file);
    return written;
}

static bool start_folder(int folder, const char *path, Error *error) {
    if (!is_unused(path)) {
        return fail(error, ERROR_IO,
                    "%s is not empty, and is not a Tarn data folder. Give --data a new or empty "
                    "folder",
                    path);
    }
    if (fchmod(folder, 0700) != 0) {
        return fail_on("restrict access to", path, error);
    }
    return write_format(folder, path, error);
}

static bool check_format(int folder, const char *path, Error *error) {
    char text[32];
    ssize_t length = 0;
    int file = openat(folder, format_file, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        length = read(file, text, sizeof text);
        close(file);
    }
    if (length < 0 || (file < 0 && errno != ENOENT)) {
        return fail_on("read", path, error);
    }
    if (length == 0) {
        return start_folder(folder, path, error);
    }
    int64_t version = 0;
    if (!slice_to_integer(slice_trim((Slice){text, (size_t)length}), &version) || version < 1) {
        return fail(error, ERROR_IO, "%s is not a Tarn data folder: its file '%s' holds no version",
                    path, format_file);
    }
    if (version > FOLDER_FORMAT_VERSION) {
        return fail(error, ERROR_IO,
                    "The data folder %s has format %lld, and this Tarn reads up to %d. Run the "
                    "newer Tarn that wrote it",
                    path, (long long)version, FOLDER_FORMAT_VERSION);
    }
    /* Before any module upgrades its tables, so that an older Tarn never opens those. */
    return version == FOLDER_FORMAT_VERSION || write_format(folder, path, error);
}

bool folder_open(Arena *arena, const char **path, int *lock, Error *error) {
    *lock = -1;
    if (!make_folders(arena, *path, error)) {
        return false;
    }
    char absolute[PATH_MAX];
    if (!realpath(*path, absolute)) {
        return fail_on("find", *path, error);
    }
    *path = arena_text(arena, absolute);
    *lock = open(*path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0) {
        return fail_on("open", *path, error);
    }
    if (flock(*lock, LOCK_EX | LOCK_NB) == 0) {
        return check_format(*lock, *path, error);
    }
    if (errno != EWOULDBLOCK) {
        return fail_on("lock", *path, error);
    }
    return fail(error, ERROR_IO,
                "The data folder %s is in use by another Tarn server. Stop that one, or give "
                "--data another folder",
                *path);
}
