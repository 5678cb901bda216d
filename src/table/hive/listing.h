/* Which files below a table's or partition's folder hold its rows. */
#pragma once

#include "table/hive/table.h"

/* Whether a file or folder of this name is skipped, at any depth below the root. */
bool hive_is_hidden(const char *name);

typedef struct FolderListing {
    const char *path;
    bool found;
    StorageEntries entries; /* a path that is a file lists itself */
} FolderListing;

/* Fills in each listing from its `path`, in parallel. Hidden entries are included. */
MUST_USE bool hive_list_folders(const HiveTable *hive, Arena *arena, FolderListing *listings,
                                size_t count, Error *error);
/* The same, but the entries are the data files, those of subfolders too. */
MUST_USE bool hive_list_data_files(const HiveTable *hive, Arena *arena, FolderListing *roots,
                                   size_t count, TextList *warnings, Error *error);
