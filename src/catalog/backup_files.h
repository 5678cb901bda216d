/* The files of a backup, and copying them. Private to backup.c and restore.c. */
#pragma once

#include "base/arena.h"
#include "base/cancel.h"
#include "storage/storage.h"

#define BACKUP_DATABASE STORAGE_BACKUP_PREFIX "duckdb"
#define BACKUP_KEY STORAGE_BACKUP_PREFIX "key"
/* Written last. Its lines are "format <version>", "<file> <size> <checksum>" for each file, and
 * "end". */
#define BACKUP_MANIFEST STORAGE_BACKUP_PREFIX "manifest"

/* A folder that is being filled. Unless it is kept, its arena removes the files made in it. */
typedef struct NewFolder {
    Arena *arena;
    const char *path;
    const Cancel *cancel; /* or NULL */
    TextList files;
    bool is_kept;
} NewFolder;

/* The folder must exist. It is closed to other users. */
NewFolder *new_folder_open(Arena *arena, const char *path, const Cancel *cancel, Error *error);
/* Copies all of an open file, and gives "<size> <checksum>". */
const char *new_folder_copy(NewFolder *folder, const char *name, int source, Error *error);
/* Writes the file that marks the folder as whole, and makes all durable. */
MUST_USE bool new_folder_finish(NewFolder *folder, const char *name, const char *text,
                                Error *error);

/* Whether a folder is absent or has nothing in it. */
bool backup_folder_is_free(const char *path);
/* A descriptor that the arena closes, or -1 with errno. */
int backup_open_file(Arena *arena, const char *folder, const char *name);
