/* The locations of CREATE LOCATION, and a statement's way to lake files through them. Any thread
 * may call these. Only locations_access checks privileges. */
#pragma once

#include "catalog/session.h"
#include "storage/location.h"

typedef struct Locations Locations;

/* What the session's statement may reach, with its Cancel: READ or WRITE is checked on the
 * location of each path. */
StorageAccess *locations_access(Session *session, Arena *arena);

/* Hands each stored location to the instance's storage. */
Locations *locations_open(Instance *instance, Error *error);
/* Takes NULL. */
void locations_close(Locations *locations);

typedef VECTOR(StorageLocation) LocationList;

/* Copies, with the secrets in the clear; in order of name. */
MUST_USE bool locations_list(Locations *locations, Arena *arena, LocationList *list, Error *error);
/* ERROR_UNKNOWN_LOCATION. */
const StorageLocation *locations_find(Locations *locations, Arena *arena, const char *name,
                                      Error *error);

/* Checks the location as a user wrote it. Without `replacing`, ERROR_LOCATION_EXISTS. */
MUST_USE bool locations_define(Locations *locations, const StorageLocation *given, bool replacing,
                               Error *error);
/* Takes the URL unless it is NULL, and the keys that are given; an empty value unsets its key. */
MUST_USE bool locations_alter(Locations *locations, const StorageLocation *changes,
                              bool *cleared_secrets, Error *error);
MUST_USE bool locations_drop(Locations *locations, const char *name, Error *error);

/* Whether the location's kind of storage keeps a secret under this key. */
bool location_key_is_secret(const StorageLocation *location, const char *key);
