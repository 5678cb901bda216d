#include "catalog/locations.h"

#include "base/memory.h"
#include "catalog/access.h"
#include "catalog/secret.h"
#include "catalog/system.h"
#include "net/thrift.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define LOCATIONS SYSTEM_SCHEMA ".locations"

enum {
    MAX_NAME_CHARACTERS = 128,
    STORED_CREDENTIAL = 1, /* the one field of a Thrift struct; its secrets are sealed */
};

struct Locations {
    Instance *instance;
    pthread_mutex_t lock; /* guards the connection, and keeps storage in step with the table */
    DbConnection *connection;
};

static bool check_right(void *session, const char *location, bool writing, Error *error) {
    /* It notes only tables in the session, so for a location any thread may call it. */
    return access_check_on(session, writing ? PRIVILEGE_WRITE : PRIVILEGE_READ,
                           securable_location(location), error);
}

StorageAccess *locations_access(Session *session, Arena *arena) {
    return storage_access_with(arena, session->instance->storage, &session->cancel,
                               (StorageRights){check_right, session});
}

static CredentialKey key_of(const char *url, const char *name) {
    const CredentialKey *key = storage_credential_keys(url, &(Error){0});
    while (key && key->name && strcmp(key->name, name) != 0) {
        key++;
    }
    return key ? *key : (CredentialKey){0};
}

bool location_key_is_secret(const StorageLocation *location, const char *key) {
    return key_of(location->url, key).is_secret;
}

typedef const char *(*Cipher)(Arena *arena, const char *data_folder, const char *text,
                              Error *error);

static bool convert_secrets(const Locations *locations, Arena *arena, StorageLocation *location,
                            Cipher cipher, Error *error) {
    for (size_t i = 0; i < location->credential.count; i++) {
        Property *property = &location->credential.items[i];
        if (location_key_is_secret(location, property->key)) {
            property->value =
                cipher(arena, locations->instance->options.data_folder, property->value, error);
            if (!property->value) {
                error_prefix(error, "Location '%s'", location->name);
                return false;
            }
        }
    }
    return true;
}

static int compare_names(const void *a, const void *b) {
    return name_compare(((const StorageLocation *)a)->name, ((const StorageLocation *)b)->name);
}

static bool read_all(Locations *locations, Arena *arena, LocationList *list, Error *error) {
    DbRows rows = {0};
    if (!db_query(locations->connection, arena, "SELECT name, url, credential FROM " LOCATIONS,
                  DB_NO_PARAMETERS, &rows, error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const Value *row = rows.items[i];
        ThriftFields fields = thrift_fields((ThriftValue){THRIFT_STRUCT, row[2].bytes});
        StorageLocation location = {
            .name = arena_slice_text(arena, row[0].bytes),
            .url = arena_slice_text(arena, row[1].bytes),
            .credential = thrift_text_map(arena, fields.at[STORED_CREDENTIAL]),
        };
        if (!convert_secrets(locations, arena, &location, secret_unseal, error)) {
            return false;
        }
        vector_push(arena, list, location);
    }
    if (list->count > 1) {
        qsort(list->items, list->count, sizeof *list->items, compare_names);
    }
    return true;
}

bool locations_list(Locations *locations, Arena *arena, LocationList *list, Error *error) {
    pthread_mutex_lock(&locations->lock);
    bool listed = read_all(locations, arena, list, error);
    pthread_mutex_unlock(&locations->lock);
    return listed;
}

static const StorageLocation *find_in(const LocationList *list, const char *name, Error *error) {
    for (size_t i = 0; i < list->count; i++) {
        if (name_equals(list->items[i].name, name)) {
            return &list->items[i];
        }
    }
    error_set(error, ERROR_UNKNOWN_LOCATION, "Unknown location '%s'; SHOW LOCATIONS lists them",
              name);
    return NULL;
}

const StorageLocation *locations_find(Locations *locations, Arena *arena, const char *name,
                                      Error *error) {
    LocationList list = {0};
    return locations_list(locations, arena, &list, error) ? find_in(&list, name, error) : NULL;
}

Locations *locations_open(Instance *instance, Error *error) {
    Locations *locations = memory_allocate(sizeof *locations);
    *locations = (Locations){.instance = instance,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .connection = db_connect(instance->database, NULL, error)};
    Arena *arena = arena_create();
    LocationList list = {0};
    bool loaded = locations->connection &&
                  db_run(locations->connection,
                         "CREATE TABLE IF NOT EXISTS " LOCATIONS
                         " (name VARCHAR, url VARCHAR, credential BLOB)",
                         error) &&
                  read_all(locations, arena, &list, error);
    for (size_t i = 0; i < list.count; i++) {
        storage_put_location(instance->storage, &list.items[i]);
    }
    arena_destroy(arena);
    if (!loaded) {
        locations_close(locations);
        return NULL;
    }
    return locations;
}

void locations_close(Locations *locations) {
    if (locations) {
        db_disconnect(locations->connection);
        free(locations);
    }
}

/* One change, under the lock. */
typedef struct Change {
    Locations *locations;
    Arena *arena;
    LocationList list;
} Change;

static bool begin_change(Locations *locations, Change *change, Error *error) {
    *change = (Change){.locations = locations, .arena = arena_create()};
    pthread_mutex_lock(&locations->lock);
    return read_all(locations, change->arena, &change->list, error);
}

static bool end_change(Change *change, bool succeeded) {
    pthread_mutex_unlock(&change->locations->lock);
    arena_destroy(change->arena);
    return succeeded;
}

/* Every path under a URL is shown and logged, so it may hold no secret. */
static const char *check_url(Arena *arena, const char *url, Error *error) {
    const char *normal = utf8_is_valid(slice_of(url)) ? path_normalise(arena, url, error) : NULL;
    if (!normal || strchr(normal, '?') ||
        (strchr(normal, '@') && strchr(normal, '@') < path_inside(normal))) {
        error_set(error, ERROR_BAD_ARGUMENT,
                  "Incorrect URL: write it as s3://bucket/path, oss://bucket/path or "
                  "hdfs://host:port/path, and give users and keys in CREDENTIAL");
        return NULL;
    }
    return normal;
}

static bool refuse_key(Arena *arena, const CredentialKey *keys, const char *name, Error *error) {
    Buffer *valid = buffer_create(arena);
    for (const CredentialKey *key = keys; key->name; key++) {
        buffer_printf(valid, "%s%s", key == keys ? "" : ", ", key->name);
    }
    return fail(error, ERROR_BAD_ARGUMENT, "Unknown key %s in CREDENTIAL; %s%s", name,
                keys->name ? "the valid ones are " : "this URL takes none", buffer_text(valid));
}

static bool check_value(Storage *storage, const CredentialKey *key, const char *value,
                        Error *error) {
    if (key->is_secret && strcmp(value, SECRET_MASK) == 0) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect %s: " SECRET_MASK
                    " is how a secret is shown; give the secret itself",
                    key->name);
    }
    if (!utf8_is_valid(slice_of(value))) {
        return fail(error, ERROR_BAD_ARGUMENT, "Incorrect %s: it is not UTF-8", key->name);
    }
    return !key->is_server_file || storage_check_server_file(storage, key->name, value, error);
}

/* Copies the credential in the order of the kind's keys, without the unset. */
static bool check_credential(const Change *change, const Properties *given,
                             StorageLocation *location, Error *error) {
    Storage *storage = change->locations->instance->storage;
    const CredentialKey *keys = storage_credential_keys(location->url, error);
    if (!keys) {
        return false;
    }
    for (size_t i = 0; i < given->count; i++) {
        if (!key_of(location->url, given->items[i].key).name) {
            return refuse_key(change->arena, keys, given->items[i].key, error);
        }
    }
    for (const CredentialKey *key = keys; key->name; key++) {
        const char *value = properties_get(given, key->name);
        if (value && *value) {
            if (!check_value(storage, key, value, error)) {
                return false;
            }
            properties_set(change->arena, &location->credential, key->name, value);
        }
    }
    return storage_check_location(storage, location, error);
}

static bool check_url_is_free(const Change *change, const StorageLocation *location, Error *error) {
    for (size_t i = 0; i < change->list.count; i++) {
        const StorageLocation *other = &change->list.items[i];
        if (strcmp(other->name, location->name) != 0 &&
            location_url_covers(other->url, location->url) &&
            location_url_covers(location->url, other->url)) {
            return fail(error, ERROR_BAD_ARGUMENT,
                        "Location '%s' has the URL '%s' already, and a path can take the "
                        "credentials of only one",
                        other->name, other->url);
        }
    }
    return true;
}

static bool store(const Change *change, const StorageLocation *given, bool exists, Error *error) {
    Locations *locations = change->locations;
    Arena *arena = change->arena;
    StorageLocation location = {.name = given->name, .url = check_url(arena, given->url, error)};
    if (!location.url || !check_credential(change, &given->credential, &location, error) ||
        !check_url_is_free(change, &location, error)) {
        return false;
    }
    StorageLocation sealed = location;
    sealed.credential = properties_copy(arena, &location.credential);
    if (!convert_secrets(locations, arena, &sealed, secret_seal, error)) {
        return false;
    }
    Buffer *stored = buffer_create(arena);
    thrift_put_text_map(stored, STORED_CREDENTIAL, &sealed.credential);
    thrift_end(stored);
    if (!db_execute(locations->connection,
                    exists ? "UPDATE " LOCATIONS " SET url = $2, credential = $3 WHERE name = $1"
                           : "INSERT INTO " LOCATIONS " VALUES ($1, $2, $3)",
                    DB_PARAMETERS(value_text(location.name), value_text(location.url),
                                  value_bytes(buffer_slice(stored))),
                    NULL, error)) {
        return false;
    }
    storage_put_location(locations->instance->storage, &location);
    return true;
}

static bool define(const Change *change, StorageLocation location, bool replacing, Error *error) {
    size_t length = utf8_character_count(slice_of(location.name));
    if (length == 0 || length > MAX_NAME_CHARACTERS) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect location name '%s': give 1 to 128 characters", location.name);
    }
    const StorageLocation *old = find_in(&change->list, location.name, &(Error){0});
    if (old && !replacing) {
        return fail(error, ERROR_LOCATION_EXISTS, "Location '%s' already exists", location.name);
    }
    location.name = old ? old->name : location.name;
    return store(change, &location, old != NULL, error);
}

bool locations_define(Locations *locations, const StorageLocation *given, bool replacing,
                      Error *error) {
    Change change;
    return end_change(&change, begin_change(locations, &change, error) &&
                                   define(&change, *given, replacing, error));
}

static bool changes_key(const StorageLocation *old, const Properties *changes, const char *key) {
    const char *before = properties_get(&old->credential, key);
    const char *after = properties_get(changes, key);
    return after && strcmp(before ? before : "", after) != 0;
}

static bool alter(const Change *change, const StorageLocation *changes, bool *cleared_secrets,
                  Error *error) {
    const StorageLocation *old = find_in(&change->list, changes->name, error);
    if (!old) {
        return false;
    }
    const Properties *given = &changes->credential;
    /* Otherwise whoever may alter a location could have its secrets sent to a host of theirs. */
    bool moves = false;
    for (size_t i = 0; i < given->count; i++) {
        const char *key = given->items[i].key;
        moves |= key_of(old->url, key).is_endpoint && changes_key(old, given, key);
    }
    StorageLocation merged = {.name = old->name, .url = changes->url ? changes->url : old->url};
    for (size_t i = 0; i < old->credential.count; i++) {
        Property property = old->credential.items[i];
        /* A token belongs to its keys. */
        bool is_stale =
            strcmp(property.key, "STSTOKEN") == 0 && changes_key(old, given, "ACCESSID");
        if (moves && location_key_is_secret(old, property.key)) {
            *cleared_secrets |= !is_stale && !properties_get(given, property.key);
        } else if (!is_stale) {
            vector_push(change->arena, &merged.credential, property);
        }
    }
    for (size_t i = 0; i < given->count; i++) {
        properties_set(change->arena, &merged.credential, given->items[i].key,
                       given->items[i].value);
    }
    return store(change, &merged, true, error);
}

bool locations_alter(Locations *locations, const StorageLocation *changes, bool *cleared_secrets,
                     Error *error) {
    Change change;
    return end_change(&change, begin_change(locations, &change, error) &&
                                   alter(&change, changes, cleared_secrets, error));
}

static bool drop(const Change *change, const char *name, Error *error) {
    const StorageLocation *old = find_in(&change->list, name, error);
    if (!old ||
        !db_execute(change->locations->connection, "DELETE FROM " LOCATIONS " WHERE name = ?",
                    DB_PARAMETERS(value_text(old->name)), NULL, error)) {
        return false;
    }
    storage_remove_location(change->locations->instance->storage, name);
    return true;
}

bool locations_drop(Locations *locations, const char *name, Error *error) {
    Change change;
    return end_change(&change,
                      begin_change(locations, &change, error) && drop(&change, name, error));
}
