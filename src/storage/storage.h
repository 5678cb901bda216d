/* The one way to lake files. A path is a URL as a metastore holds it ("file:/a/b", "file:///a/b")
 * or a bare absolute path; nothing in it is escaped. Every error names the path.
 * Any thread may use a Storage, a StorageAccess or a StorageFile. */
#pragma once

#include "base/arena.h"
#include "base/cancel.h"

typedef struct Storage Storage;
typedef struct StorageAccess StorageAccess;
typedef struct StorageFile StorageFile;
typedef struct StorageWriter StorageWriter;

typedef struct StorageOptions {
    TextList file_roots;       /* local data must lie under one of these; each must exist */
    const char *data_folder;   /* the server's own: never data, unless under a root inside it */
    const char *conf_folder;   /* --conf-dir, or NULL */
    size_t block_memory_bytes; /* these two bound the block cache; 0 for the default */
    uint64_t block_disk_bytes;
    bool no_block_disk;
} StorageOptions;

/* A local file whose name begins so is part of a backup, and never data. */
#define STORAGE_BACKUP_PREFIX "tarn-backup."

/* One for the server. What the options point to must outlive it. */
Storage *storage_create(const StorageOptions *options, Error *error);
/* After every arena that holds something of it. Takes NULL. */
void storage_destroy(Storage *storage);

/* Who may use a location's credentials. Any thread may be the caller. */
typedef struct StorageRights {
    bool (*check)(void *context, const char *location, bool writing, Error *error);
    void *context;
} StorageRights;

/* What the server itself may reach: every location. A statement gets its access from
 * catalog/locations.h instead. `cancel` may be NULL. */
StorageAccess *storage_access(Arena *arena, Storage *storage, const Cancel *cancel);
/* The rights are checked for each path, before any cache is asked. */
StorageAccess *storage_access_with(Arena *arena, Storage *storage, const Cancel *cancel,
                                   StorageRights rights);
/* The same rights with another Cancel (NULL to clean up after a KILL), and figures of its own,
 * which count towards the parent's too. The parent must outlive it. */
StorageAccess *storage_access_child(Arena *arena, StorageAccess *parent, const Cancel *cancel);
const Cancel *storage_cancel(const StorageAccess *access);

typedef struct StorageFigures {
    uint64_t files_opened;
    uint64_t bytes_read;    /* what readers asked for */
    uint64_t bytes_fetched; /* what came from remote storage, read-ahead included */
    uint64_t bytes_written;
    uint64_t cache_hits; /* blocks of remote files, from memory or disk */
    uint64_t cache_misses;
} StorageFigures;

/* So far; and of the whole server since it started. */
StorageFigures storage_figures(const StorageAccess *access);
StorageFigures storage_total_figures(const Storage *storage);

/* The one spelling of a path: "file:/a/b", "s3://bucket/a". Fails if it is relative. */
const char *path_normalise(Arena *arena, const char *path, Error *error);
const char *path_join(Arena *arena, const char *folder, const char *name);
/* A view of the last segment. */
const char *path_name(const char *path);
const char *path_parent(Arena *arena, const char *path);
/* The rest take normalised paths. */
bool path_is_local(const char *path);
/* Views of "bucket" and of "/a" in "s3://bucket/a". */
Slice path_authority(const char *path);
const char *path_inside(const char *path);
/* Whether it is the folder or lies under it. */
bool path_is_within(const char *path, const char *folder);

/* For a keytab or the like, named under `key`: it must be a local file that is never data. */
MUST_USE bool storage_check_server_file(const Storage *storage, const char *key, const char *name,
                                        Error *error);

typedef enum EntryKind {
    ENTRY_MISSING,
    ENTRY_FILE,
    ENTRY_FOLDER,
} EntryKind;

typedef struct StorageEntry {
    const char *path; /* normalised */
    EntryKind kind;
    uint64_t size;
    int64_t modified;    /* microseconds since 1970 */
    const char *version; /* an object's ETag; else NULL */
} StorageEntry;
typedef VECTOR(StorageEntry) StorageEntries;

/* Only whether the statement may reach the path, which need not exist. */
MUST_USE bool storage_check(StorageAccess *access, const char *path, Error *error);
/* The same, for changing it. */
MUST_USE bool storage_check_write(StorageAccess *access, const char *path, Error *error);

typedef struct StorageTraits {
    /* Without it, a rename copies and then deletes, file by file: write files in place instead. */
    bool atomic_rename;
    /* Without them, a file needs no folder made, and a folder that was never made with
     * storage_make_folder exists only while it holds a file. */
    bool real_folders;
} StorageTraits;

MUST_USE bool storage_traits(StorageAccess *access, const char *path, StorageTraits *traits,
                             Error *error);
/* A missing path is no failure: see `entry->kind`. */
MUST_USE bool storage_stat(StorageAccess *access, Arena *arena, const char *path,
                           StorageEntry *entry, Error *error);
/* Appends the folder's own entries, in order of name. A link to nothing, or a file that has just
 * gone, is ENTRY_MISSING. With `found`, a missing folder sets it to false instead of failing. */
MUST_USE bool storage_list(StorageAccess *access, Arena *arena, const char *folder,
                           StorageEntries *entries, bool *found, Error *error);

/* A statement that can be run again need not wait for an object store's listings. It goes by each
 * folder's last one, and checks these guesses before anything that it found leaves the server.
 * Only its own thread calls these, and lists those folders. */
typedef struct StorageGuesses StorageGuesses;

typedef enum GuessVerdict {
    GUESSES_HELD,
    GUESSES_WRONG,  /* or unchecked: run it again, without guesses */
    GUESSES_FAILED, /* a folder cannot be listed now, for the reason in the error */
} GuessVerdict;

/* Guesses that do not hold set `cancel->outdated`. After the check, the caller clears it once all
 * of the statement's work has stopped. */
StorageGuesses *storage_guesses_create(Arena *arena, Cancel *cancel);
/* From now until the check. */
void storage_guesses_allow(StorageGuesses *guesses);
/* Waits for the store's answers. */
GuessVerdict storage_guesses_check(StorageGuesses *guesses, Error *error);

/* Hints, which spare an object store's reader from waiting for one answer after another. The first
 * begins the next storage_list of that folder: give it the access's own arena, before any other
 * thread has the access; `guesses` may be NULL. The second fetches the end of a file, where its
 * footer is; the path must last as long as the arena. */
void storage_list_ahead(StorageAccess *access, Arena *arena, const char *folder,
                        StorageGuesses *guesses);
void storage_open_ahead(StorageAccess *access, Arena *arena, const char *path);

/* Entries of an earlier listing that the statement goes by. Opening those versions from an object
 * store then needs no request, and reading one that is gone is an error. */
void storage_declare_listed(StorageAccess *access, const StorageEntry *entries, size_t count);
/* Promises that no other contents will ever have this path, as with the uniquely named files of an
 * Iceberg table. Opening it from an object store then needs no request. `size` is 0 if unknown. */
void storage_declare_immutable(StorageAccess *access, const char *path, uint64_t size);

/* The arena closes the file. A missing file is ERROR_UNREADABLE_FILE. */
StorageFile *storage_open(StorageAccess *access, Arena *arena, const char *path, Error *error);
const char *storage_file_path(const StorageFile *file);
/* Text that differs for each version of each file, and for each location's credentials. */
const char *storage_file_identity(const StorageFile *file);
/* As it was when opened, whatever a listing said. */
uint64_t storage_file_size(const StorageFile *file);
/* Reads exactly `size` bytes: a range past the end is ERROR_UNREADABLE_FILE. */
MUST_USE bool storage_read(StorageFile *file, uint64_t offset, void *bytes, size_t size,
                           Error *error);
/* The same, for a reader that expects to go on with the `following` bytes. */
MUST_USE bool storage_read_on(StorageFile *file, uint64_t offset, void *bytes, size_t size,
                              uint64_t following, Error *error);
/* The same, into the arena; the range is checked before anything is allocated. */
MUST_USE bool storage_read_slice(StorageFile *file, Arena *arena, uint64_t offset, uint64_t size,
                                 Slice *bytes, Error *error);
/* A hint that the range will be read soon. A remote file starts to fetch it. */
void storage_prefetch(StorageFile *file, uint64_t offset, uint64_t size);
/* Sets ERROR_UNREADABLE_FILE with the file's path and this cause, and returns false. */
bool storage_fail_damaged(const StorageFile *file, Error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Something immutable that was decoded from a file, such as a footer. It is built in `arena`,
 * which the cache owns; `extra_bytes` is for memory that it holds elsewhere. It must keep no
 * pointer to the file or the statement. */
typedef const void *(*StorageDecoder)(void *context, StorageFile *file, Arena *arena,
                                      size_t *extra_bytes, Error *error);
/* Decodes, or finds what this decoder made of the same version of the file.
 * The result lasts as long as `arena`. Failures are not kept. */
const void *storage_cached(StorageFile *file, Arena *arena, StorageDecoder decode, void *context,
                           Error *error);

/* Makes a new file, in a folder that exists; fails if the name is taken, on an object store only
 * when it is finished. The arena removes the file unless it was finished.
 * A writer serves one thread at a time. */
StorageWriter *storage_create_file(StorageAccess *access, Arena *arena, const char *path,
                                   Error *error);
MUST_USE bool storage_write(StorageWriter *writer, Slice bytes, Error *error);
/* Makes the file durable. */
MUST_USE bool storage_finish(StorageWriter *writer, Error *error);

/* With any missing parents; the folder may exist. */
MUST_USE bool storage_make_folder(StorageAccess *access, const char *path, Error *error);
/* A file or a folder. Fails if `to` exists. */
MUST_USE bool storage_rename(StorageAccess *access, const char *from, const char *to, Error *error);
/* A file, or a folder with all in it; links are removed, not followed. It may be missing. */
MUST_USE bool storage_delete(StorageAccess *access, const char *path, Error *error);
/* The same, but into the trash where there is one. */
MUST_USE bool storage_trash(StorageAccess *access, const char *path, Error *error);
/* Makes the trash that the folder's entries would go to, so that a write can fail before it
 * commits rather than after. */
MUST_USE bool storage_prepare_trash(StorageAccess *access, const char *folder, Error *error);
