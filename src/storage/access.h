/* The server's Storage and a statement's access to it, as the files of storage/ share them. */
#pragma once

#include "base/map.h"
#include "storage/blocks.h"
#include "storage/cache.h"
#include "storage/mounts.h"

#include <pthread.h>

typedef struct EarlyListing EarlyListing;
typedef struct Versions Versions;

typedef enum Figure {
    FIGURE_FILES_OPENED,
    FIGURE_BYTES_READ,
    FIGURE_BYTES_FETCHED,
    FIGURE_BYTES_WRITTEN,
    FIGURE_CACHE_HITS,
    FIGURE_CACHE_MISSES,
    FIGURE_COUNT,
} Figure;

struct Storage {
    Arena *arena;
    StorageOptions options;
    const Backend *local;
    Mounts *mounts;
    Cache *cache;
    Workers *workers;
    Blocks *blocks;
    _Atomic uint64_t changes; /* how many this server has made to files and folders */
    _Atomic uint64_t figures[FIGURE_COUNT];
};

struct StorageAccess {
    Storage *storage;
    StorageAccess *parent;
    const Cancel *cancel;
    StorageRights rights;
    Versions *versions;
    EarlyListing *early_listing; /* or NULL */
    _Atomic uint64_t figures[FIGURE_COUNT];
};

/* Where a path leads. It lasts as long as the arena that it was found with. */
typedef struct Route {
    const char *path; /* normalised */
    const Backend *backend;
    const Mount *mount; /* NULL for a local path that no location has */
} Route;

/* Checks the statement's right to read there, or to write. */
MUST_USE bool access_route(const StorageAccess *access, Arena *arena, const char *path,
                           bool writing, Route *route, Error *error);
/* As storage_open, but the file is not counted. */
StorageFile *access_open(StorageAccess *access, Arena *arena, const char *path, Error *error);
/* Adds the location's name to a back end's error, and returns false. Takes NULL. */
bool access_name_location(const Mount *mount, Error *error);
void access_count(StorageAccess *access, Figure figure, uint64_t amount);
