/* The locations of CREATE LOCATION, and a statement's way to lake files through them. */
#pragma once

#include "catalog/session.h"
#include "storage/storage.h"

/* What the session's statement may reach, with its Cancel: READ or WRITE is checked on the
 * location of each path. */
StorageAccess *locations_access(Session *session, Arena *arena);
