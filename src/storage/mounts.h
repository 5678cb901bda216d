/* Which back end serves a path: that of the location with the longest matching URL, or an
 * anonymous one. Any thread may call. Private to storage/. */
#pragma once

#include "storage/backend.h"

typedef struct Mounts Mounts;

struct Mount {
    const char *location; /* its name; NULL if anonymous */
    const char *url;
    /* Lasts across restarts and new keys, but not a new endpoint or user: what is cached under it
     * was read by the same party. */
    const char *identity;
    int64_t id; /* new whenever the credentials are */
};

/* The options must outlive it. */
Mounts *mounts_create(Arena *arena, const StorageOptions *options);
void mounts_put(Mounts *mounts, const StorageLocation *location);
void mounts_remove(Mounts *mounts, const char *name);

/* For a normalised path; NULL for a local one that no location has. It lasts as long as `user`,
 * whatever becomes of the location. */
const Mount *mounts_find(Mounts *mounts, Arena *user, const char *path);
/* Makes it on first use. It lasts as long as the mount. */
const Backend *mount_backend(const Mount *mount, Error *error);

BackendSetup mount_setup(Arena *arena, const StorageLocation *location,
                         const StorageOptions *options);
