#include "catalog/registry.h"

#include "base/memory.h"
#include "catalog/functions.h"
#include "catalog/registry_types.h"
#include "catalog/secret.h"
#include "catalog/session.h"
#include "catalog/system.h"
#include "net/thrift.h"

#include <stdlib.h>
#include <string.h>

#define CATALOGS SYSTEM_SCHEMA ".catalogs"

/* The fields of a catalog's stored form, a Thrift struct. */
enum {
    STORED_NAME = 1,
    STORED_STORE_KEY = 2,
    STORED_PROPERTIES = 3,
    STORED_SECRETS = 4,
};

enum {
    MAX_NAME_CHARACTERS = 128
};

/* It lives in its own arena, until the registry and every statement have let go of it. */
typedef struct Entry {
    Catalog catalog;
    Arena *arena;
    atomic_int holders;
    LIST_ENTRY(Entry) link;
} Entry;

struct Registry {
    CatalogHost host;
    pthread_mutex_t change_lock; /* held through a change; guards the connection */
    DbConnection *connection;
    pthread_mutex_t lock; /* guards the list; a change takes it last, and briefly */
    LIST_HEAD(, Entry) entries;
    const Entry *configured; /* that of catalog-site.xml, which is not stored; or NULL */
};

static Entry *create_entry(void) {
    Arena *arena = arena_create();
    Entry *entry = arena_new(arena, Entry);
    entry->arena = arena;
    entry->holders = 1;
    return entry;
}

static void release_entry(void *object) {
    Entry *entry = object;
    if (entry && --entry->holders == 0) {
        arena_destroy(entry->arena);
    }
}

static const Catalog *hold_entry(Entry *entry, Arena *arena) {
    entry->holders++;
    arena_defer(arena, release_entry, entry);
    return &entry->catalog;
}

/* Under either lock. */
static Entry *find_entry(Registry *registry, const char *name) {
    Entry *entry = NULL;
    LIST_FOREACH(entry, &registry->entries, link) {
        if (name_equals(entry->catalog.name, name)) {
            break;
        }
    }
    return entry;
}

static const char *data_folder(const Registry *registry) {
    return registry->host.instance->options.data_folder;
}

static bool encode(Registry *registry, Entry *entry, Error *error) {
    Catalog *catalog = &entry->catalog;
    Properties plain = {0};
    Properties secrets = {0};
    for (size_t i = 0; i < catalog->properties.count; i++) {
        Property property = catalog->properties.items[i];
        bool secret = registry_key_is_secret(slice_of(property.key));
        if (secret) {
            property.value =
                secret_seal(entry->arena, data_folder(registry), property.value, error);
            if (!property.value) {
                return false;
            }
            vector_push(entry->arena, &secrets, property);
        }
        /* A secret keeps its place in the order. */
        vector_push(entry->arena, &plain, (Property){property.key, secret ? "" : property.value});
    }
    Buffer *out = buffer_create(entry->arena);
    thrift_put_text(out, STORED_NAME, catalog->name);
    thrift_put_text(out, STORED_STORE_KEY, catalog->store_key);
    thrift_put_text_map(out, STORED_PROPERTIES, &plain);
    thrift_put_text_map(out, STORED_SECRETS, &secrets);
    thrift_end(out);
    catalog->stored = buffer_slice(out);
    return true;
}

static bool decode(Registry *registry, Arena *arena, Slice stored, Catalog *catalog, Error *error) {
    ThriftFields fields = thrift_fields((ThriftValue){THRIFT_STRUCT, stored});
    *catalog = (Catalog){
        .name = thrift_text(arena, fields.at[STORED_NAME]),
        .store_key = thrift_text(arena, fields.at[STORED_STORE_KEY]),
        .properties = thrift_text_map(arena, fields.at[STORED_PROPERTIES]),
        .stored = arena_slice(arena, stored),
    };
    Properties secrets = thrift_text_map(arena, fields.at[STORED_SECRETS]);
    for (size_t i = 0; i < secrets.count; i++) {
        const char *secret =
            secret_unseal(arena, data_folder(registry), secrets.items[i].value, error);
        if (!secret) {
            error_prefix(error, "Catalog '%s'", catalog->name);
            return false;
        }
        properties_set(arena, &catalog->properties, secrets.items[i].key, secret);
    }
    return catalog_type_open(&registry->host, arena, catalog, error);
}

static bool load(Registry *registry, Arena *arena, Error *error) {
    DbRows rows = {0};
    if (!db_run(registry->connection,
                "CREATE TABLE IF NOT EXISTS " CATALOGS " (name VARCHAR, definition BLOB)", error) ||
        !catalog_types_prepare(registry->connection, error) ||
        !functions_prepare(registry->connection, error) ||
        !db_query(registry->connection, arena, "SELECT definition FROM " CATALOGS, DB_NO_PARAMETERS,
                  &rows, error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        Entry *entry = create_entry();
        LIST_INSERT_HEAD(&registry->entries, entry, link);
        if (!decode(registry, entry->arena, rows.items[i][0].bytes, &entry->catalog, error)) {
            return false;
        }
    }
    return true;
}

Registry *registry_open(Instance *instance, Error *error) {
    Registry *registry = memory_allocate(sizeof *registry);
    *registry = (Registry){
        .host = {.instance = instance, .embedded_lock = PTHREAD_MUTEX_INITIALIZER},
        .change_lock = PTHREAD_MUTEX_INITIALIZER,
        .connection = db_connect(instance->database, NULL, error),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    Arena *arena = arena_create();
    bool loaded = registry->connection && load(registry, arena, error);
    arena_destroy(arena);
    if (!loaded) {
        registry_close(registry);
        return NULL;
    }
    return registry;
}

void registry_close(Registry *registry) {
    if (!registry) {
        return;
    }
    Entry *entry = LIST_FIRST(&registry->entries);
    while (entry) {
        Entry *next = LIST_NEXT(entry, link);
        release_entry(entry);
        entry = next;
    }
    db_disconnect(registry->connection);
    free(registry);
}

static bool refuse_internal(const char *name, Error *error) {
    return !name_equals(name, INTERNAL_CATALOG) ||
           fail(error, ERROR_INTERNAL_CATALOG,
                "Catalog 'internal' is built in: it cannot be created, altered, shown or dropped");
}

static Entry *require_entry(Registry *registry, const char *name, Error *error) {
    Entry *entry = find_entry(registry, name);
    if (refuse_internal(name, error) && !entry) {
        error_set(error, ERROR_UNKNOWN_CATALOG, "Unknown catalog '%s'; SHOW CATALOGS lists them",
                  name);
    }
    return entry;
}

const Catalog *registry_find(Registry *registry, Arena *arena, const char *name, Error *error) {
    pthread_mutex_lock(&registry->lock);
    Entry *entry = require_entry(registry, name, error);
    const Catalog *catalog = entry ? hold_entry(entry, arena) : NULL;
    pthread_mutex_unlock(&registry->lock);
    return catalog;
}

const Catalog *registry_revive(Registry *registry, Arena *arena, Slice stored, Error *error) {
    Catalog *revived = arena_new(arena, Catalog);
    if (!decode(registry, arena, stored, revived, error)) {
        return NULL;
    }
    /* The catalog as it is now has a pool of connections, and a cache to keep up to date. */
    const Catalog *current = registry_find(registry, arena, revived->name, &(Error){0});
    bool same = current && !current->metastore->read_only &&
                strcmp(current->store_key, revived->store_key) == 0;
    return same ? current : revived;
}

bool registry_contains(Registry *registry, const char *name) {
    pthread_mutex_lock(&registry->lock);
    bool found = find_entry(registry, name) != NULL;
    pthread_mutex_unlock(&registry->lock);
    return found;
}

TextList registry_names(Registry *registry, Arena *arena) {
    TextList names = {0};
    pthread_mutex_lock(&registry->lock);
    const Entry *entry = NULL;
    LIST_FOREACH(entry, &registry->entries, link) {
        vector_push(arena, &names, arena_text(arena, entry->catalog.name));
    }
    pthread_mutex_unlock(&registry->lock);
    return names;
}

/* Either may be NULL. */
static void swap_entries(Registry *registry, Entry *old, Entry *new) {
    pthread_mutex_lock(&registry->lock);
    if (old) {
        LIST_REMOVE(old, link);
    }
    if (new) {
        LIST_INSERT_HEAD(&registry->entries, new, link);
    }
    pthread_mutex_unlock(&registry->lock);
    release_entry(old);
}

static bool fill_entry(Registry *registry, Entry *entry, const char *name,
                       const Properties *properties, Error *error) {
    Catalog *catalog = &entry->catalog;
    catalog->name = arena_text(entry->arena, name);
    return catalog_type_check(&registry->host, entry->arena, properties, &catalog->properties,
                              error) &&
           catalog_type_open(&registry->host, entry->arena, catalog, error) &&
           encode(registry, entry, error);
}

bool registry_configure(Registry *registry, const SiteCatalog *site, Error *error) {
    if (!site->name) {
        return true;
    }
    if (registry_contains(registry, site->name)) {
        return fail(
            error, ERROR_CATALOG_EXISTS,
            "catalog-site.xml defines the catalog '%s', but one of that name is stored. Start "
            "once without the file, and drop that catalog",
            site->name);
    }
    Entry *entry = create_entry();
    if (!fill_entry(registry, entry, site->name, &site->properties, error)) {
        error_prefix(error, "The catalog '%s' of catalog-site.xml", site->name);
        release_entry(entry);
        return false;
    }
    registry->configured = entry;
    swap_entries(registry, NULL, entry);
    return true;
}

const char *registry_first_catalog(const Registry *registry) {
    return registry->configured ? registry->configured->catalog.name : NULL;
}

static Entry *require_stored_entry(Registry *registry, const char *name, Error *error) {
    Entry *entry = require_entry(registry, name, error);
    if (entry && entry == registry->configured) {
        error_set(error, ERROR_OPTION_PREVENTS,
                  "Catalog '%s' comes from catalog-site.xml; change that file, and restart", name);
        return NULL;
    }
    return entry;
}

/* Stores a new catalog, or a new definition in place of `old`. */
static bool define(Registry *registry, Entry *old, const char *name, const Properties *properties,
                   Error *error) {
    Entry *entry = create_entry();
    Catalog *catalog = &entry->catalog;
    catalog->store_key = old ? arena_text(entry->arena, old->catalog.store_key) : NULL;
    bool defined =
        fill_entry(registry, entry, name, properties, error) &&
        db_execute(registry->connection,
                   old ? "UPDATE " CATALOGS " SET definition = $2 WHERE name = $1"
                       : "INSERT INTO " CATALOGS " VALUES ($1, $2)",
                   DB_PARAMETERS(value_text(name), value_bytes(catalog->stored)), NULL, error);
    if (defined) {
        swap_entries(registry, old, entry);
    } else {
        release_entry(entry);
    }
    return defined;
}

/* A client names its first database as "catalog.database", so a dot would be ambiguous. */
static bool check_name(const char *name, Error *error) {
    size_t length = utf8_character_count(slice_of(name));
    return (length > 0 && length <= MAX_NAME_CHARACTERS && !strchr(name, '.') &&
            !text_ends_with(name, " ")) ||
           fail(
               error, ERROR_BAD_ARGUMENT,
               "Incorrect catalog name '%s': give 1 to 128 characters, with no dot and no space at "
               "the end",
               name);
}

bool registry_create(Registry *registry, const char *name, const Properties *properties,
                     Error *error) {
    pthread_mutex_lock(&registry->change_lock);
    bool created = refuse_internal(name, error) && check_name(name, error) &&
                   (!find_entry(registry, name) ||
                    fail(error, ERROR_CATALOG_EXISTS, "Catalog '%s' already exists", name)) &&
                   define(registry, NULL, name, properties, error);
    pthread_mutex_unlock(&registry->change_lock);
    return created;
}

static bool moves_endpoint(const CatalogType *type, const Properties *old,
                           const Properties *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        const CatalogKey *key = catalog_type_key(type, changes->items[i].key);
        const char *before = properties_get(old, changes->items[i].key);
        if (key && key->kind == KEY_ENDPOINT &&
            strcmp(before ? before : "", changes->items[i].value) != 0) {
            return true;
        }
    }
    return false;
}

static bool alter(Registry *registry, Arena *arena, Entry *entry, const Properties *changes,
                  Error *error) {
    const Catalog *old = &entry->catalog;
    const CatalogType *type = catalog_type_of(&old->properties, error);
    if (!type) {
        return false;
    }
    const char *new_type = properties_get(changes, "TYPE");
    if (new_type && !name_equals(new_type, type->name)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "The TYPE of catalog '%s' cannot change; drop it and create it again",
                    old->name);
    }
    /* Otherwise whoever may alter a catalog could have its secrets sent to a host of theirs. */
    bool clear_secrets = moves_endpoint(type, &old->properties, changes);
    Properties merged = {0};
    for (size_t i = 0; i < old->properties.count; i++) {
        Property property = old->properties.items[i];
        if (!clear_secrets || !registry_key_is_secret(slice_of(property.key))) {
            vector_push(arena, &merged, property);
        }
    }
    for (size_t i = 0; i < changes->count; i++) {
        properties_set(arena, &merged, changes->items[i].key, changes->items[i].value);
    }
    return define(registry, entry, old->name, &merged, error);
}

bool registry_alter(Registry *registry, const char *name, const Properties *changes, Error *error) {
    Arena *arena = arena_create();
    pthread_mutex_lock(&registry->change_lock);
    Entry *entry = require_stored_entry(registry, name, error);
    bool altered = entry && alter(registry, arena, entry, changes, error);
    pthread_mutex_unlock(&registry->change_lock);
    arena_destroy(arena);
    return altered;
}

bool registry_drop(Registry *registry, const char *name, Error *error) {
    pthread_mutex_lock(&registry->change_lock);
    Entry *entry = require_stored_entry(registry, name, error);
    bool dropped =
        entry && db_execute(registry->connection, "DELETE FROM " CATALOGS " WHERE name = ?",
                            DB_PARAMETERS(value_text(entry->catalog.name)), NULL, error);
    if (dropped) {
        swap_entries(registry, entry, NULL);
    }
    pthread_mutex_unlock(&registry->change_lock);
    return dropped;
}
