#include "catalog/locations.h"

StorageAccess *locations_access(Session *session, Arena *arena) {
    return storage_access(arena, session->instance->storage, &session->cancel);
}
