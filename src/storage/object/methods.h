/* The methods of the object stores' back end, and what their files share.
 * Private to storage/object/. */
#pragma once

#include "storage/object/bucket.h"

/* Listing. The calls need their first five fields. */

typedef struct ObjectListing {
    bool is_deep;           /* no `folders` then, but the keys at every depth */
    bool is_probe;          /* one key is enough */
    StorageEntries objects; /* `path` is the key */
    TextList folders;       /* each ends in a slash */
} ObjectListing;

/* What lies under the call's path. */
MUST_USE bool object_list_keys(const ObjectCall *about, ObjectListing *listing, Error *error);
/* Sets the kind to ENTRY_FILE, or leaves it. The call keeps the answer. */
MUST_USE bool object_head(ObjectCall *call, StorageEntry *entry, Error *error);
/* What tells this content from another, in an answer about an object. */
const char *object_version(const ObjectCall *call);

bool object_stat(const Backend *backend, const Cancel *cancel, Arena *arena, StorageEntry *entry,
                 Error *error);
bool object_list(const Backend *backend, const Cancel *cancel, Arena *arena, const char *folder,
                 StorageEntries *entries, bool *found, Error *error);

/* Writing */

StorageWriter *object_create(const Backend *backend, const Cancel *cancel, Arena *arena,
                             const char *path, Error *error);
bool object_write(StorageWriter *base, Slice bytes, Error *error);
bool object_finish(StorageWriter *base, Error *error);
/* Within the store. `source->path` is a key; the call's key is the target. */
MUST_USE bool object_copy(const ObjectCall *about, const StorageEntry *source, Error *error);
