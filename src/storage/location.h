/* Locations as storage knows them: which credentials serve the paths under a URL. */
#pragma once

#include "base/properties.h"
#include "storage/storage.h"

typedef struct CredentialKey {
    const char *name;
    bool is_secret;
    bool is_endpoint;    /* says where secrets are sent */
    bool is_server_file; /* names one of the server's files, which takes the FILE privilege */
} CredentialKey;

typedef struct StorageLocation {
    const char *name;
    const char *url;       /* normalised */
    Properties credential; /* as in BackendSetup */
} StorageLocation;

/* The keys that a normalised URL's kind of storage takes, up to one with a NULL name. */
const CredentialKey *storage_credential_keys(const char *url, Error *error);
/* Whether its values make sense together. Connects to nothing. */
MUST_USE bool storage_check_location(Storage *storage, const StorageLocation *location,
                                     Error *error);

/* Adds a copy, in place of any of that name. Files that are open keep the old credentials. */
void storage_put_location(Storage *storage, const StorageLocation *location);
void storage_remove_location(Storage *storage, const char *name);
/* Whether a location with this URL could serve the path. Both are normalised. */
bool location_url_covers(const char *url, const char *path);
