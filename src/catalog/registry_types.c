#include "catalog/registry_types.h"

#include "catalog/system.h"
#include "metastore/cache.h"
#include "metastore/embedded/embedded.h"
#include "metastore/file_tree.h"
#include "metastore/hive_type.h"
#include "metastore/hms/hms.h"
#include "metastore/odps/odps.h"
#include "metastore/rest/rest.h"
#include "storage/location.h"

#include <inttypes.h>
#include <string.h>

#define EMBEDDED_TABLE SYSTEM_SCHEMA ".embedded_metastore"
#define MICROS_PER_DAY INT64_C(86400000000)

#define COMPRESSIONS "zlib, zstd, lz4, odps_lz4"

static const CatalogKey HMS_KEYS[] = {
    {"URI", KEY_ENDPOINT, .required = true},
    {"PRINCIPAL", .kind = KEY_TEXT},
    {"KEYTAB", .kind = KEY_TEXT},
    {"KRB5CONF", .kind = KEY_TEXT},
    {"HMS_PRINCIPAL", .kind = KEY_TEXT},
    {"MAX_CLIENT_POOL_SIZE", KEY_NUMBER, .least = 1, .greatest = 10000, .default_number = 20},
    {"SOCKET_TIMEOUT", KEY_NUMBER, .least = 1, .greatest = MICROS_PER_DAY,
     .default_number = 10000000},
    {"HMS_CATALOG_NAME", .kind = KEY_TEXT},
    {"CACHE_REFRESH_INTERVAL_SEC", KEY_NUMBER, .greatest = INT32_MAX},
    {"TIME_ZONE", .kind = KEY_TEXT},
    {"READ_ONLY", .kind = KEY_BOOLEAN},
    {0},
};

static const CatalogKey TARN_KEYS[] = {
    {"WAREHOUSE", KEY_TEXT, .required = true},
    {"STORE", .kind = KEY_ENDPOINT},
    {"USER", .kind = KEY_TEXT},
    {"PASSWORD", .kind = KEY_SECRET},
    {"READ_ONLY", .kind = KEY_BOOLEAN},
    {0},
};

static const CatalogKey ODPS_KEYS[] = {
    {"ACCESSTYPE", KEY_CHOICE, .choices = "aliyun, sts, app"},
    {"ACCESSID", .kind = KEY_SECRET},
    {"ACCESSKEY", .kind = KEY_SECRET},
    {"STSTOKEN", .kind = KEY_SECRET},
    {"ENDPOINT", KEY_ENDPOINT, .required = true},
    {"TUNNEL_ENDPOINT", .kind = KEY_ENDPOINT},
    {"PROJECT_NAME", KEY_TEXT, .required = true},
    {"QUOTA_NAME", .kind = KEY_TEXT},
    {"REGION", .kind = KEY_TEXT},
    {"COMPRESSION", KEY_CHOICE, .choices = COMPRESSIONS},
    {"COMPRESSION_CODE", KEY_CHOICE, .choices = COMPRESSIONS},
    {"READ_ONLY", .kind = KEY_BOOLEAN},
    {0},
};

static const CatalogKey FILESYSTEM_KEYS[] = {
    {"WAREHOUSE", KEY_TEXT, .required = true},
    {"READ_ONLY", .kind = KEY_BOOLEAN},
    {0},
};

static const CatalogKey REST_KEYS[] = {
    {"URI", KEY_ENDPOINT, .required = true},
    {"WAREHOUSE", .kind = KEY_TEXT},
    {"PREFIX", .kind = KEY_TEXT},
    {"AUTH_TYPE", KEY_CHOICE, .choices = "none, oauth2"},
    {"ACCESSID", .kind = KEY_SECRET},
    {"ACCESSKEY", .kind = KEY_SECRET},
    {"SCOPE", .kind = KEY_TEXT},
    {"OAUTH2_SVR_URI", .kind = KEY_ENDPOINT},
    {"TOKEN", .kind = KEY_SECRET},
    {"READ_ONLY", .kind = KEY_BOOLEAN},
    {0},
};

static const CatalogKey *find_key(const CatalogKey *keys, const char *name) {
    while (keys->name && !name_equals(keys->name, name)) {
        keys++;
    }
    return keys->name ? keys : NULL;
}

/* Of a checked definition. 0 if its type has no such key. */
static int64_t number_of(const CatalogKey *keys, const Properties *properties, const char *name) {
    const char *text = properties_get(properties, name);
    int64_t number = 0;
    if (text && slice_to_integer(slice_of(text), &number)) {
        return number;
    }
    const CatalogKey *key = find_key(keys, name);
    return key ? key->default_number : 0;
}

static bool parse_uris(Arena *arena, const Properties *properties, NetAddresses *addresses,
                       Error *error) {
    return hms_parse_uris(arena, properties_get(properties, "URI"), addresses) ||
           fail(error, ERROR_BAD_ARGUMENT,
                "Incorrect URI: give thrift://host:port, or several with commas between");
}

static bool check_kerberos(const Storage *storage, const Properties *properties, Error *error) {
    const char *keytab = properties_get(properties, "KEYTAB");
    const char *configuration = properties_get(properties, "KRB5CONF");
    return kerberos_check_keys(properties, properties_get(properties, "HMS_PRINCIPAL"), error) &&
           (!keytab || (storage_check_server_file(storage, "KEYTAB", keytab, error) &&
                        storage_check_server_file(storage, "KRB5CONF", configuration, error)));
}

static bool check_hms(const CatalogHost *host, Arena *arena, const Properties *properties,
                      Error *error) {
    const char *zone = properties_get(properties, "TIME_ZONE");
    if (zone && !time_zone_find(slice_of(zone))) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect TIME_ZONE '%s': give a name such as Asia/Shanghai, or an offset",
                    zone);
    }
    const char *hive_catalog = properties_get(properties, "HMS_CATALOG_NAME");
    if (hive_catalog && !hive_name_is_valid(hive_catalog)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect HMS_CATALOG_NAME '%s': give letters, digits and underscores",
                    hive_catalog);
    }
    return parse_uris(arena, properties, &(NetAddresses){0}, error) &&
           check_kerberos(host->instance->storage, properties, error);
}

static bool open_hms(CatalogHost *host, Arena *arena, Catalog *catalog, Error *error) {
    (void)host;
    const Properties *properties = &catalog->properties;
    HmsOptions options = {
        .pool_size = (size_t)number_of(HMS_KEYS, properties, "MAX_CLIENT_POOL_SIZE"),
        .timeout_micros = number_of(HMS_KEYS, properties, "SOCKET_TIMEOUT"),
        .hive_catalog = properties_get(properties, "HMS_CATALOG_NAME"),
        .identity = kerberos_identity(arena, properties),
        .service_principal = properties_get(properties, "HMS_PRINCIPAL"),
    };
    if (!parse_uris(arena, properties, &options.addresses, error)) {
        return false;
    }
    catalog->metastore = hms_open(arena, &options);
    catalog->store_key = arena_printf(arena, "%s#%s", properties_get(properties, "URI"),
                                      options.hive_catalog ? options.hive_catalog : "");
    return true;
}

/* A remote one is not looked at, since its location may be created later. */
static bool check_warehouse(const CatalogHost *host, Arena *arena, const Properties *properties,
                            Error *error) {
    const char *path = path_normalise(arena, properties_get(properties, "WAREHOUSE"), error);
    return path &&
           (path_is_local(path)
                ? storage_check(storage_access(arena, host->instance->storage, NULL), path, error)
                : storage_credential_keys(path, error) != NULL);
}

/* NULL for the embedded store. */
static const char *store_url(const Properties *properties) {
    const char *store = properties_get(properties, "STORE");
    return store && !name_equals(store, "embedded") ? store : NULL;
}

static bool read_mysql_options(Arena *arena, const Properties *properties,
                               MysqlStoreOptions *options, Error *error) {
    options->user = properties_get(properties, "USER");
    options->password = properties_get(properties, "PASSWORD");
    if (!mysql_store_parse_url(arena, store_url(properties), options)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect STORE: give 'embedded' or mysql://host:port/database, with "
                    "?ssl=true after it for TLS");
    }
    return options->user || fail(error, ERROR_BAD_ARGUMENT, "A STORE in MySQL needs the key USER");
}

static bool check_tarn(const CatalogHost *host, Arena *arena, const Properties *properties,
                       Error *error) {
    if (store_url(properties)) {
        if (!read_mysql_options(arena, properties, &(MysqlStoreOptions){0}, error)) {
            return false;
        }
    } else if (properties_get(properties, "USER") || properties_get(properties, "PASSWORD")) {
        return fail(error, ERROR_BAD_ARGUMENT, "USER and PASSWORD are only for a STORE in MySQL");
    }
    return check_warehouse(host, arena, properties, error);
}

static RecordDriver *open_mysql_store(Arena *arena, Catalog *catalog, Error *error) {
    MysqlStoreOptions options = {0};
    if (!read_mysql_options(arena, &catalog->properties, &options, error)) {
        return NULL;
    }
    catalog->store_key =
        arena_printf(arena, "mysql://%s/%s", options.address.text, options.database);
    return mysql_store_open(arena, &options);
}

/* The store outlives its catalog, as a Hive Metastore would: creating the catalog again with the
 * same name and WAREHOUSE finds it. */
static RecordDriver *open_embedded_store(CatalogHost *host, Arena *arena, Catalog *catalog,
                                         const char *warehouse) {
    if (!catalog->store_key || !strchr(catalog->store_key, '@')) {
        catalog->store_key =
            arena_printf(arena, "%s@%s", hive_name_fold(arena, catalog->name), warehouse);
    }
    DuckDbStoreOptions options = {
        .database = host->instance->database,
        .table = EMBEDDED_TABLE,
        .lock = &host->embedded_lock,
        .key = catalog->store_key,
    };
    return duckdb_store_open(arena, &options);
}

static bool open_tarn(CatalogHost *host, Arena *arena, Catalog *catalog, Error *error) {
    EmbeddedOptions options = {
        .storage = host->instance->storage,
        .warehouse =
            path_normalise(arena, properties_get(&catalog->properties, "WAREHOUSE"), error),
    };
    if (!options.warehouse) {
        return false;
    }
    options.driver = store_url(&catalog->properties)
                         ? open_mysql_store(arena, catalog, error)
                         : open_embedded_store(host, arena, catalog, options.warehouse);
    catalog->metastore = options.driver ? embedded_open(arena, &options) : NULL;
    return options.driver != NULL;
}

static bool open_file_tree(CatalogHost *host, Arena *arena, Catalog *catalog, Error *error) {
    const char *warehouse =
        path_normalise(arena, properties_get(&catalog->properties, "WAREHOUSE"), error);
    if (warehouse) {
        catalog->metastore = file_tree_open(arena, host->instance->storage, warehouse);
        catalog->store_key = warehouse;
    }
    return warehouse != NULL;
}

static bool check_odps(const CatalogHost *host, Arena *arena, const Properties *properties,
                       Error *error) {
    (void)host;
    return odps_check_properties(arena, properties, error);
}

static bool open_odps(CatalogHost *host, Arena *arena, Catalog *catalog, Error *error) {
    (void)host;
    (void)error;
    catalog->metastore = odps_metastore_open(arena, &catalog->properties);
    return true;
}

static bool check_rest(const CatalogHost *host, Arena *arena, const Properties *properties,
                       Error *error) {
    (void)host;
    return rest_read_options(arena, properties, &(RestOptions){0}, error);
}

/* An earlier version stored any keys, so a catalog whose keys are wrong fails only when used. */
static bool open_rest(CatalogHost *host, Arena *arena, Catalog *catalog, Error *error) {
    (void)host;
    (void)error;
    catalog->metastore = rest_open(arena, &catalog->properties);
    return true;
}

static const CatalogType TYPES[] = {
    {"HMS", HMS_KEYS, check_hms, open_hms},
    {"TARN", TARN_KEYS, check_tarn, open_tarn},
    {"ODPS", ODPS_KEYS, check_odps, open_odps},
    {"FILESYSTEM", FILESYSTEM_KEYS, check_warehouse, open_file_tree},
    {"REST", REST_KEYS, check_rest, open_rest},
};

bool catalog_types_prepare(DbConnection *connection, Error *error) {
    return duckdb_store_create_table(connection, EMBEDDED_TABLE, error);
}

const CatalogType *catalog_type_of(const Properties *properties, Error *error) {
    const char *name = properties_get(properties, "TYPE");
    Buffer valid = {0};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (name && name_equals(name, TYPES[i].name)) {
            buffer_release(&valid);
            return &TYPES[i];
        }
        buffer_printf(&valid, "%s%s", i > 0 ? ", " : "", TYPES[i].name);
    }
    error_set(error, ERROR_BAD_ARGUMENT, "Incorrect TYPE '%s': a catalog needs one of %s",
              name ? name : "", buffer_text(&valid));
    buffer_release(&valid);
    return NULL;
}

const CatalogKey *catalog_type_key(const CatalogType *type, const char *name) {
    return find_key(type->keys, name);
}

bool registry_key_is_secret(Slice key) {
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        for (const CatalogKey *known = TYPES[i].keys; known->name; known++) {
            if (known->kind == KEY_SECRET && slice_is_word(key, known->name)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_among(const char *value, const char *choices) {
    Slice rest = slice_of(choices);
    Slice choice;
    while (slice_split(&rest, ',', &choice)) {
        if (slice_is_word(slice_trim(choice), value)) {
            return true;
        }
    }
    return false;
}

static bool check_value(const CatalogKey *key, const char *value, Error *error) {
    const char *choices = key->kind == KEY_BOOLEAN ? "true, false, 1, 0" : key->choices;
    if (choices && !is_among(value, choices)) {
        return fail(error, ERROR_BAD_ARGUMENT, "Incorrect %s '%s': give one of %s", key->name,
                    value, choices);
    }
    int64_t number = 0;
    if (key->kind == KEY_NUMBER && (!slice_to_integer(slice_of(value), &number) ||
                                    number < key->least || number > key->greatest)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect %s '%s': give a whole number from %" PRId64 " to %" PRId64,
                    key->name, value, key->least, key->greatest);
    }
    return utf8_is_valid(slice_of(value)) ||
           fail(error, ERROR_BAD_ARGUMENT, "Incorrect %s: it is not UTF-8", key->name);
}

static bool refuse_key(Arena *arena, const CatalogType *type, const char *name, Error *error) {
    Buffer *valid = buffer_create(arena);
    for (const CatalogKey *key = type->keys; key->name; key++) {
        buffer_printf(valid, ", %s", key->name);
    }
    return fail(error, ERROR_BAD_ARGUMENT,
                "Unknown key %s for a catalog of TYPE %s; the valid ones are TYPE%s", name,
                type->name, buffer_text(valid));
}

bool catalog_type_check(const CatalogHost *host, Arena *arena, const Properties *given,
                        Properties *checked, Error *error) {
    const CatalogType *type = catalog_type_of(given, error);
    if (!type) {
        return false;
    }
    for (size_t i = 0; i < given->count; i++) {
        const char *name = given->items[i].key;
        if (strcmp(name, "TYPE") != 0 && !catalog_type_key(type, name)) {
            return refuse_key(arena, type, name, error);
        }
    }
    properties_set(arena, checked, "TYPE", type->name);
    for (const CatalogKey *key = type->keys; key->name; key++) {
        const char *value = properties_get(given, key->name);
        if (value && *value) {
            if (!check_value(key, value, error)) {
                return false;
            }
            properties_set(arena, checked, key->name, arena_text(arena, value));
        } else if (key->required) {
            return fail(error, ERROR_BAD_ARGUMENT, "A catalog of TYPE %s needs the key %s",
                        type->name, key->name);
        }
    }
    return !type->check || type->check(host, arena, checked, error);
}

static void close_metastore(void *object) {
    Metastore *store = object;
    if (store->methods->close) {
        store->methods->close(store);
    }
}

bool catalog_type_open(CatalogHost *host, Arena *arena, Catalog *catalog, Error *error) {
    const Properties *properties = &catalog->properties;
    const CatalogType *type = catalog_type_of(properties, error);
    if (!type || !type->open(host, arena, catalog, error)) {
        return false;
    }
    catalog->type = type->name;
    const char *read_only = properties_get(properties, "READ_ONLY");
    const char *zone_name = properties_get(properties, "TIME_ZONE");
    const TimeZone *zone = zone_name ? time_zone_find(slice_of(zone_name)) : NULL;
    Metastore *store = catalog->metastore;
    store->catalog = catalog->name;
    store->read_only |= read_only && is_among(read_only, "true, 1");
    store->time_zone = zone ? zone : time_zone_system();
    store->cache = meta_cache_create(
        arena, number_of(type->keys, properties, "CACHE_REFRESH_INTERVAL_SEC") * 1000000);
    arena_defer(arena, close_metastore, store);
    return true;
}
