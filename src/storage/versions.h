/* What is known of objects without asking their store: what the statement's own listings said, and
 * what the server has learnt of files that never change. Any thread may call.
 * Private to storage/. */
#pragma once

#include "storage/access.h"

/* For a statement's access and all of its children. */
Versions *versions_create(Arena *arena);

void versions_note_listing(Versions *versions, const StorageEntry *entries, size_t count);
void versions_note_immutable(Versions *versions, const char *path, uint64_t size);
/* After the statement has changed something. */
void versions_forget_listings(Versions *versions);

/* Opens the file as the back end would, but with no request if its version is known. */
StorageFile *versions_open(StorageAccess *access, Arena *arena, const Route *route, Error *error);
