/* The back end for file: paths. */
#include "storage/backend.h"
#include "storage/roots.h"

#include "base/calendar.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* The umask narrows these. */
    FILE_MODE = 0666,
    FOLDER_MODE = 0777,
    WALK_DESCRIPTORS = 16,
};

typedef struct LocalBackend {
    Backend base;
    Roots roots;
} LocalBackend;

typedef struct LocalFile {
    StorageFile base;
    int descriptor;
} LocalFile;

typedef struct LocalWriter {
    StorageWriter base;
    const char *path;
    RealPath real;
    int descriptor;
    bool finished;
} LocalWriter;

static bool resolve(const Backend *backend, const char *path, Reach reach, RealPath *real,
                    Error *error) {
    return roots_resolve(&((const LocalBackend *)backend)->roots, path, reach, real, error);
}

static bool fail_to_read(const char *path, Error *error) {
    return fail(error, ERROR_UNREADABLE_FILE, "Cannot read '%s': %s", path, strerror(errno));
}

static bool fail_to_change(const char *verb, const char *path, Error *error) {
    ErrorCode code = errno == ENOSPC || errno == EDQUOT ? ERROR_DISK_FULL : ERROR_IO;
    return fail(error, code, "Cannot %s '%s': %s", verb, path, strerror(errno));
}

static bool local_check(const Backend *backend, const char *path, Error *error) {
    RealPath real;
    return resolve(backend, path, REACH_TARGET, &real, error);
}

static bool describe(int folder, const char *name, StorageEntry *entry, Error *error) {
    struct stat status;
    if (fstatat(folder, name, &status, 0) != 0) {
        return errno == ENOENT || errno == ENOTDIR || fail_to_read(entry->path, error);
    }
    entry->kind = S_ISDIR(status.st_mode) ? ENTRY_FOLDER : ENTRY_FILE;
    entry->size = entry->kind == ENTRY_FILE ? (uint64_t)status.st_size : 0;
    entry->modified = status.st_mtim.tv_sec * MICROS_PER_SECOND + status.st_mtim.tv_nsec / 1000;
    return true;
}

static bool local_stat(const Backend *backend, const Cancel *cancel, Arena *arena,
                       StorageEntry *entry, Error *error) {
    (void)cancel;
    (void)arena;
    RealPath real;
    return resolve(backend, entry->path, REACH_TARGET, &real, error) &&
           describe(AT_FDCWD, real.text, entry, error);
}

static bool read_entries(DIR *stream, Arena *arena, const char *folder, StorageEntries *entries,
                         Error *error) {
    for (;;) {
        errno = 0;
        const struct dirent *item = readdir(stream);
        if (!item) {
            return errno == 0 || fail_to_read(folder, error);
        }
        if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0) {
            continue;
        }
        StorageEntry entry = {.path = path_join(arena, folder, item->d_name)};
        if (!describe(dirfd(stream), item->d_name, &entry, error)) {
            return false;
        }
        vector_push(arena, entries, entry);
    }
}

static bool local_list(const Backend *backend, const Cancel *cancel, Arena *arena,
                       const char *folder, StorageEntries *entries, bool *found, Error *error) {
    (void)cancel;
    RealPath real;
    if (!resolve(backend, folder, REACH_TARGET, &real, error)) {
        return false;
    }
    DIR *stream = opendir(real.text);
    if (!stream) {
        *found = false;
        return errno == ENOENT || fail_to_read(folder, error);
    }
    bool ok = read_entries(stream, arena, folder, entries, error);
    closedir(stream);
    return ok;
}

static void close_file(void *object) {
    close(((LocalFile *)object)->descriptor);
}

static StorageFile *local_open(const Backend *backend, const Cancel *cancel, Arena *arena,
                               const char *path, Error *error) {
    (void)cancel;
    RealPath real;
    if (!resolve(backend, path, REACH_TARGET, &real, error)) {
        return NULL;
    }
    LocalFile *file = arena_new(arena, LocalFile);
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    file->descriptor = open(real.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file->descriptor < 0) {
        fail_to_read(path, error);
        return NULL;
    }
    arena_defer(arena, close_file, file);
    struct stat status;
    if (fstat(file->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(error, ERROR_UNREADABLE_FILE, "Cannot read '%s': it is not a plain file", path);
        return NULL;
    }
    file->base.size = (uint64_t)status.st_size;
    /* The change time, because `cp -p` and `rsync` keep the modification time. */
    file->base.version = arena_printf(arena, "%" PRIu64 " %" PRId64 ".%ld", (uint64_t)status.st_ino,
                                      (int64_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    return &file->base;
}

static bool local_read(StorageFile *file, uint64_t offset, void *bytes, size_t size,
                       uint64_t following, Error *error) {
    (void)following;
    int descriptor = ((LocalFile *)file)->descriptor;
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0) {
            return storage_fail_damaged(file, error, "it became shorter while it was being read");
        }
        if (got < 0 && errno != EINTR) {
            return fail_to_read(file->path, error);
        }
        done += (size_t)MAXIMUM(got, 0);
    }
    return true;
}

static void close_writer(void *object) {
    LocalWriter *writer = object;
    close(writer->descriptor);
    if (!writer->finished) {
        unlink(writer->real.text);
    }
}

static StorageWriter *local_create(const Backend *backend, const Cancel *cancel, Arena *arena,
                                   const char *path, Error *error) {
    (void)cancel;
    LocalWriter *writer = arena_new(arena, LocalWriter);
    if (!resolve(backend, path, REACH_ENTRY, &writer->real, error)) {
        return NULL;
    }
    writer->path = path;
    writer->descriptor =
        open(writer->real.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (writer->descriptor < 0) {
        fail_to_change("create", path, error);
        return NULL;
    }
    arena_defer(arena, close_writer, writer);
    return &writer->base;
}

static bool local_write(StorageWriter *base, Slice bytes, Error *error) {
    const LocalWriter *writer = (LocalWriter *)base;
    for (size_t done = 0; done < bytes.length;) {
        ssize_t wrote = write(writer->descriptor, bytes.data + done, bytes.length - done);
        if (wrote < 0 && errno != EINTR) {
            return fail_to_change("write", writer->path, error);
        }
        done += (size_t)MAXIMUM(wrote, 0);
    }
    return true;
}

/* Makes a new name durable. */
static bool sync_parent(RealPath real) {
    real.text[path_name(real.text) - real.text] = '\0';
    int folder = open(real.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return false;
    }
    bool ok = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return ok;
}

static bool local_finish(StorageWriter *base, Error *error) {
    LocalWriter *writer = (LocalWriter *)base;
    writer->finished = fsync(writer->descriptor) == 0 && sync_parent(writer->real);
    return writer->finished || fail_to_change("write", writer->path, error);
}

static bool local_make_folder(const Backend *backend, const char *path, Error *error) {
    RealPath real;
    if (!resolve(backend, path, REACH_TARGET, &real, error)) {
        return false;
    }
    for (char *end = real.text; *end;) {
        end = strchrnul(end + 1, '/');
        char after = *end;
        *end = '\0';
        struct stat status;
        bool exists = stat(real.text, &status) == 0;
        if (exists && !S_ISDIR(status.st_mode)) {
            return fail(error, ERROR_IO, "Cannot make the folder '%s': a file is in the way", path);
        }
        if (!exists &&
            !((mkdir(real.text, FOLDER_MODE) == 0 || errno == EEXIST) && sync_parent(real))) {
            return fail_to_change("make the folder", path, error);
        }
        *end = after;
    }
    return true;
}

static bool rename_to_new_name(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) {
        return true;
    }
    /* NFS and some others lack that flag. */
    if (errno != EINVAL) {
        return false;
    }
    if (access(to, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(from, to) == 0;
}

static bool local_rename(const Backend *backend, const char *from, const char *to, Error *error) {
    RealPath source;
    RealPath target;
    if (!resolve(backend, from, REACH_ENTRY, &source, error) ||
        !resolve(backend, to, REACH_ENTRY, &target, error)) {
        return false;
    }
    return (rename_to_new_name(source.text, target.text) && sync_parent(target)) ||
           fail_to_change("move a file to", to, error);
}

static int remove_one(const char *name, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(name) == 0 || errno == ENOENT ? 0 : -1;
}

static bool local_remove(const Backend *backend, const char *path, Error *error) {
    RealPath real;
    if (!resolve(backend, path, REACH_ENTRY, &real, error)) {
        return false;
    }
    return nftw(real.text, remove_one, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS) == 0 ||
           errno == ENOENT || fail_to_change("delete", path, error);
}

static const BackendMethods local_methods = {
    .check = local_check,
    .stat = local_stat,
    .list = local_list,
    .open = local_open,
    .read = local_read,
    .create = local_create,
    .write = local_write,
    .finish = local_finish,
    .make_folder = local_make_folder,
    .rename = local_rename,
    .remove = local_remove,
};

const Backend *local_backend_create(Arena *arena, const StorageOptions *options, Error *error) {
    LocalBackend *backend = arena_new(arena, LocalBackend);
    backend->base = (Backend){.methods = &local_methods,
                              .traits = {.atomic_rename = true, .real_folders = true}};
    return roots_open(arena, options, &backend->roots, error) ? &backend->base : NULL;
}
