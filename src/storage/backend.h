/* What each kind of storage implements. Paths arrive normalised, and the statement's rights on
 * their location are checked already. Any thread may call a method at any time. Private to
 * storage/. */
#pragma once

#include "storage/location.h"

typedef struct Backend Backend;
typedef struct CachedFile CachedFile;
typedef struct Mount Mount;

/* The first member of a back end's own struct. */
struct StorageFile {
    uint64_t size;
    const char *version; /* differs whenever the contents may */
    /* storage.c sets the rest, once `open` returns. */
    const Backend *backend;
    const Mount *mount;
    StorageAccess *access;
    const Cancel *cancel;
    const char *path;
    const char *identity; /* the key of what is cached of it */
    CachedFile *cached;   /* NULL if reads go straight to the back end */
};

struct StorageWriter {
    const Backend *backend;
    const Mount *mount;
    StorageAccess *access;
};

/* The methods are those of storage.h. `cancel` may be NULL, and outlives a file or a writer.
 * Errors name the path; storage.c adds the location's name. */
typedef struct BackendMethods {
    /* Optional. Asks no server. */
    bool (*check)(const Backend *backend, const char *path, Error *error);
    /* `entry->path` is set. */
    bool (*stat)(const Backend *backend, const Cancel *cancel, Arena *arena, StorageEntry *entry,
                 Error *error);
    /* In any order. `found` starts as true. */
    bool (*list)(const Backend *backend, const Cancel *cancel, Arena *arena, const char *folder,
                 StorageEntries *entries, bool *found, Error *error);
    /* Sets the size and the version. */
    StorageFile *(*open)(const Backend *backend, const Cancel *cancel, Arena *arena,
                         const char *path, Error *error);
    /* Several threads may read one file at once. The range lies within it. `following` is a hint,
     * as for storage_read_on. */
    bool (*read)(StorageFile *file, uint64_t offset, void *bytes, size_t size, uint64_t following,
                 Error *error);
    StorageWriter *(*create)(const Backend *backend, const Cancel *cancel, Arena *arena,
                             const char *path, Error *error);
    bool (*write)(StorageWriter *writer, Slice bytes, Error *error);
    bool (*finish)(StorageWriter *writer, Error *error);
    /* These take no Cancel, so that a cancelled statement can still clean up. */
    bool (*make_folder)(const Backend *backend, const char *path, Error *error);
    bool (*rename)(const Backend *backend, const char *from, const char *to, Error *error);
    bool (*remove)(const Backend *backend, const char *path, Error *error);
    /* Both or neither: without them, storage_trash removes. */
    bool (*trash)(const Backend *backend, const char *path, Error *error);
    bool (*prepare_trash)(const Backend *backend, const char *folder, Error *error);
} BackendMethods;

struct Backend {
    const BackendMethods *methods;
    StorageTraits traits;
    bool uses_block_cache; /* reads then come in aligned blocks, some ahead of need */
    bool opens_by_version; /* a bare StorageFile with a listing's size and version can be read */
};

/* What a remote back end is made from. It lasts as long as the back end's arena. */
typedef struct BackendSetup {
    const char *scheme;    /* "hdfs" */
    const char *authority; /* "namenode:8020", or a bucket; empty if the path names none */
    Properties credential; /* keys in upper case, and no empty values; none if anonymous */
    const StorageOptions *options;
} BackendSetup;

/* A remote kind of storage; kinds.c lists them. There is one back end for each location, and one
 * for each authority that is reached with none. */
typedef struct BackendKind {
    const char *scheme;
    const CredentialKey *keys; /* ends with a NULL name */
    /* For CREATE LOCATION: whether the values make sense together. Connects to nothing. */
    bool (*check)(Arena *arena, const BackendSetup *setup, Error *error);
    /* On first use. Connects to nothing either: the methods do. The arena destroys it. */
    const Backend *(*create)(Arena *arena, const BackendSetup *setup, Error *error);
} BackendKind;

/* By the scheme of a normalised path. */
const BackendKind *backend_kind(const char *path, Error *error);

#define LOCAL_SCHEME "file:"

const Backend *local_backend_create(Arena *arena, const StorageOptions *options, Error *error);
