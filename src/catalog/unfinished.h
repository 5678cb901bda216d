/* Writes to Iceberg tables that have begun to make files and have not yet asked for a commit. Such
 * files lie in their final place, so after a crash only this record tells that they are garbage.
 * It is a file in the data folder rather than a system table, so that no backup carries it to a
 * time when the write has been committed. Any thread may call these. */
#pragma once

#include "catalog/instance.h"

/* Every file of the write has `id` in its name, and lies under one of the folders. */
MUST_USE bool unfinished_note(const Instance *instance, const char *id, const TextList *folders,
                              Error *error);
/* Durable once it returns. The record may be gone already. */
MUST_USE bool unfinished_forget(const Instance *instance, const char *id, Error *error);

/* The writes that an earlier run left. Ask before any statement runs. */
TextList unfinished_list(const Instance *instance, Arena *arena);
/* Deletes such a write's files, and then its record. */
MUST_USE bool unfinished_clean(const Instance *instance, const Cancel *cancel, const char *id,
                               Error *error);
