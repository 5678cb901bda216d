/* Which local paths are data: those under a file root, once links are resolved, and never the
 * server's own files. Private to storage/. */
#pragma once

#include "storage/storage.h"

#include <limits.h>

typedef struct Roots {
    TextList folders;        /* with links resolved */
    const char *data_folder; /* the same, or NULL */
} Roots;

typedef struct RealPath {
    char text[PATH_MAX];
} RealPath;

typedef enum Reach {
    REACH_TARGET, /* whatever the path leads to */
    REACH_ENTRY,  /* the name itself, to move or remove it: a last link is not followed */
} Reach;

MUST_USE bool roots_open(Arena *arena, const StorageOptions *options, Roots *roots, Error *error);

/* From a normalised file: path, which need not exist, to the name to give the system. */
MUST_USE bool roots_resolve(const Roots *roots, const char *path, Reach reach, RealPath *real,
                            Error *error);
