#include "catalog/backup_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 1 << 20
};

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

static int open_in_arena(Arena *arena, const char *path, int flags) {
    int descriptor = open(path, flags | O_CLOEXEC, 0600);
    if (descriptor >= 0) {
        arena_defer(arena, close_descriptor, arena_copy(arena, &descriptor, sizeof descriptor));
    }
    return descriptor;
}

int backup_open_file(Arena *arena, const char *folder, const char *name) {
    return open_in_arena(arena, path_join(arena, folder, name), O_RDONLY);
}

bool backup_folder_is_free(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) {
        return errno == ENOENT;
    }
    const struct dirent *entry = readdir(folder);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                     strcmp(entry->d_name, "lost+found") == 0)) {
        entry = readdir(folder);
    }
    closedir(folder);
    return !entry;
}

static bool fail_on(const char *verb, const char *path, Error *error) {
    return fail(error, errno == ENOSPC || errno == EDQUOT ? ERROR_DISK_FULL : ERROR_IO,
                "Cannot %s '%s': %s", verb, path, strerror(errno));
}

static void remove_unless_kept(void *object) {
    const NewFolder *folder = object;
    for (size_t i = 0; !folder->is_kept && i < folder->files.count; i++) {
        unlink(folder->files.items[i]);
    }
}

NewFolder *new_folder_open(Arena *arena, const char *path, const Cancel *cancel, Error *error) {
    if (chmod(path, 0700) != 0) {
        fail_on("restrict access to", path, error);
        return NULL;
    }
    NewFolder *folder = arena_new(arena, NewFolder);
    *folder = (NewFolder){.arena = arena, .path = path, .cancel = cancel};
    arena_defer(arena, remove_unless_kept, folder);
    return folder;
}

/* -1 on failure. */
static int create_file(NewFolder *folder, const char *path, Error *error) {
    int file = open_in_arena(folder->arena, path, O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0) {
        fail_on("create", path, error);
    } else {
        vector_push(folder->arena, &folder->files, path);
    }
    return file;
}

static bool write_all(int file, Slice bytes) {
    for (size_t done = 0; done < bytes.length;) {
        ssize_t wrote = write(file, bytes.data + done, bytes.length - done);
        if (wrote < 0) {
            return false;
        }
        done += (size_t)wrote;
    }
    return true;
}

const char *new_folder_copy(NewFolder *folder, const char *name, int source, Error *error) {
    const char *path = path_join(folder->arena, folder->path, name);
    int file = create_file(folder, path, error);
    char *piece = arena_array(folder->arena, char, PIECE_SIZE);
    uint64_t size = 0;
    uint32_t checksum = UINT32_MAX;
    while (file >= 0 && cancel_check(folder->cancel, error)) {
        ssize_t got = pread(source, piece, PIECE_SIZE, (off_t)size);
        if (got < 0 || !write_all(file, (Slice){piece, (size_t)got}) ||
            (got == 0 && fsync(file) != 0)) {
            fail_on("copy to", path, error);
            break;
        }
        if (got == 0) {
            return arena_printf(folder->arena, "%" PRIu64 " %08" PRIx32, size, checksum);
        }
        checksum = crc32_iscsi((unsigned char *)piece, (int)got, checksum);
        size += (uint64_t)got;
    }
    return NULL;
}

bool new_folder_finish(NewFolder *folder, const char *name, const char *text, Error *error) {
    const char *path = path_join(folder->arena, folder->path, name);
    int directory = open_in_arena(folder->arena, folder->path, O_RDONLY | O_DIRECTORY);
    if (directory < 0 || fsync(directory) != 0) {
        return fail_on("write to", folder->path, error);
    }
    int file = create_file(folder, path, error);
    folder->is_kept =
        file >= 0 &&
        ((write_all(file, slice_of(text)) && fsync(file) == 0 && fsync(directory) == 0) ||
         fail_on("write", path, error));
    return folder->is_kept;
}
