/* The data folder: one server at a time, and only of a format that this server knows. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Raised by any change of a stored form that an older server would misread. */
enum {
    FOLDER_FORMAT_VERSION = 2
};

/* Creates the folder if need be, and makes `*path` absolute. Closing `*lock`, a descriptor that is
 * set even on failure (or -1), lets the folder go. A refused folder is left untouched. */
MUST_USE bool folder_open(Arena *arena, const char **path, int *lock, Error *error);
