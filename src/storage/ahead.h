/* Requests that start before they are needed, so that a statement waits for several at once.
 * Private to storage/. */
#pragma once

#include "storage/access.h"

/* Appends what storage_list_ahead found of this folder, or guesses that it will. Without a listing
 * that is as good as a new one, it gives true and leaves `taken` false. */
MUST_USE bool ahead_take_listing(StorageAccess *access, Arena *arena, const char *folder,
                                 StorageEntries *entries, bool *found, bool *taken, Error *error);
