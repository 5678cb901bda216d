/* What each kind of storage implements. Paths arrive normalised. Private to storage/. */
#pragma once

#include "storage/storage.h"

typedef struct Backend Backend;

/* The first member of a back end's own struct. */
struct StorageFile {
    const Backend *backend;
    StorageAccess *access;
    const char *path;
    uint64_t size;
    const char *version; /* differs whenever the contents may */
};

struct StorageWriter {
    const Backend *backend;
};

/* The methods are those of storage.h, and each checks for itself that the path may be reached. */
typedef struct BackendMethods {
    bool (*check)(const Backend *backend, const char *path, Error *error);
    bool (*stat)(const Backend *backend, StorageEntry *entry, Error *error);
    /* In any order. */
    bool (*list)(const Backend *backend, Arena *arena, const char *folder, StorageEntries *entries,
                 bool *found, Error *error);
    /* Sets the size and the version. */
    StorageFile *(*open)(const Backend *backend, Arena *arena, const char *path, Error *error);
    bool (*read)(StorageFile *file, uint64_t offset, void *bytes, size_t size, Error *error);
    StorageWriter *(*create)(const Backend *backend, Arena *arena, const char *path, Error *error);
    bool (*write)(StorageWriter *writer, Slice bytes, Error *error);
    bool (*finish)(StorageWriter *writer, Error *error);
    bool (*make_folder)(const Backend *backend, const char *path, Error *error);
    bool (*rename)(const Backend *backend, const char *from, const char *to, Error *error);
    bool (*remove)(const Backend *backend, const char *path, Error *error);
} BackendMethods;

struct Backend {
    const BackendMethods *methods;
};

#define LOCAL_SCHEME "file:"

const Backend *local_backend_create(Arena *arena, const StorageOptions *options, Error *error);
