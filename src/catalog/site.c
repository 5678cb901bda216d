#include "catalog/site.h"

#include "base/calendar.h"
#include "base/xml.h"
#include "net/kerberos.h"
#include "storage/storage.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Reading {
    Arena *arena;
    InstanceOptions *options;
    Properties settings; /* of the file being read */
    Properties *keys;
} Reading;

/* Under its name, else under one that an older or newer release gives it. NULL if empty. */
static const char *setting(const Reading *reading, const char *name, const char *other_name) {
    const char *value = properties_get(&reading->settings, name);
    if ((!value || !*value) && other_name) {
        value = properties_get(&reading->settings, other_name);
    }
    return value && *value ? value : NULL;
}

static void set_key(const Reading *reading, const char *key, const char *value) {
    if (value) {
        properties_set(reading->arena, reading->keys, key, value);
    }
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(path, 0777); /* A failure shows when the root is opened. */
}

/* Hive's is not made, since there a bare path more often means one on HDFS. */
static void add_root(const Reading *reading, const char *warehouse, bool make) {
    const char *path = warehouse ? path_normalise(reading->arena, warehouse, &(Error){0}) : NULL;
    if (!path || !path_is_local(path)) {
        return;
    }
    char *folder = arena_text(reading->arena, path_inside(path));
    if (make) {
        make_folders(folder);
    }
    if (make || access(folder, F_OK) == 0) {
        /* The list is the caller's, so it is copied by growing it. */
        TextList *roots = &reading->options->file_roots;
        roots->capacity = roots->count;
        vector_push(reading->arena, roots, folder);
    }
}

static bool read_timeout(const Reading *reading, Error *error) {
    static const struct {
        const char *prefix;
        int64_t micros;
    } units[] = {{"ms", 1000},
                 {"s", MICROS_PER_SECOND},
                 {"m", MICROS_PER_MINUTE},
                 {"h", MICROS_PER_HOUR},
                 {"d", MICROS_PER_DAY}};
    const char *text =
        setting(reading, "hive.metastore.client.socket.timeout", "metastore.client.socket.timeout");
    if (!text) {
        return true;
    }
    Slice digits = {text, strspn(text, "0123456789")};
    const char *unit = text + digits.length + strspn(text + digits.length, " ");
    int64_t count = 0;
    for (size_t i = 0; i < COUNT_OF(units) && slice_to_integer(digits, &count); i++) {
        if (strncasecmp(*unit ? unit : "s", units[i].prefix, strlen(units[i].prefix)) == 0) {
            bool is_endless = count == 0 || count > MICROS_PER_DAY / units[i].micros;
            set_key(reading, "SOCKET_TIMEOUT",
                    arena_printf(reading->arena, "%" PRId64,
                                 is_endless ? MICROS_PER_DAY : count * units[i].micros));
            return true;
        }
    }
    return fail(error, ERROR_BAD_ARGUMENT,
                "Incorrect hive.metastore.client.socket.timeout '%s': give a time such as 600s",
                text);
}

/* Tarn logs in as Hive's own services do, from the keytab that the file names. */
static bool read_kerberos(const Reading *reading, Error *error) {
    const char *enabled = setting(reading, "hive.metastore.sasl.enabled", "metastore.sasl.enabled");
    if (!enabled || !name_equals(enabled, "true")) {
        return true;
    }
    const char *service =
        setting(reading, "hive.metastore.kerberos.principal", "metastore.kerberos.principal");
    const char *client = setting(reading, "hive.metastore.client.kerberos.principal",
                                 "metastore.client.kerberos.principal");
    const char *keytab =
        setting(reading, "hive.metastore.kerberos.keytab.file", "metastore.kerberos.keytab.file");
    if (!service || !keytab) {
        return fail(
            error, ERROR_BAD_ARGUMENT,
            "with hive.metastore.sasl.enabled, Tarn needs hive.metastore.kerberos.principal "
            "and hive.metastore.kerberos.keytab.file");
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    const char *configuration = getenv("KRB5_CONFIG");
    set_key(reading, "HMS_PRINCIPAL", service);
    set_key(reading, "PRINCIPAL",
            kerberos_service_name(reading->arena, client ? client : service, host));
    set_key(reading, "KEYTAB", keytab);
    set_key(reading, "KRB5CONF", configuration ? configuration : "/etc/krb5.conf");
    return true;
}

static bool read_hive_site(Reading *reading, const char *path, Error *error) {
    const char *uris = setting(reading, "hive.metastore.uris", "metastore.thrift.uris");
    if (!uris) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "'%s' %s. Tarn needs a metastore service, and does not open Hive's database "
                    "itself: run `hive --service metastore`, and name it there",
                    path,
                    access(path, F_OK) == 0 ? "has no hive.metastore.uris"
                                            : "is missing, so there is no hive.metastore.uris");
    }
    const char *hive_catalog = setting(reading, "metastore.catalog.default", NULL);
    set_key(reading, "TYPE", "HMS");
    set_key(reading, "URI", uris);
    set_key(reading, "HMS_CATALOG_NAME",
            hive_catalog && !name_equals(hive_catalog, "hive") ? hive_catalog : NULL);
    add_root(reading, setting(reading, "hive.metastore.warehouse.dir", "metastore.warehouse.dir"),
             false);
    add_root(reading, setting(reading, "hive.metastore.warehouse.external.dir", NULL), false);
    return read_timeout(reading, error) && read_kerberos(reading, error);
}

static bool read_hive_store(Reading *reading, Error *error) {
    const char *folder = getenv("HIVE_CONF_DIR");
    const char *home = getenv("HIVE_HOME");
    if ((!folder || !*folder) && (!home || !*home)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "set HIVE_HOME or HIVE_CONF_DIR, so that hive-site.xml is found");
    }
    const char *path = folder && *folder
                           ? arena_printf(reading->arena, "%s/hive-site.xml", folder)
                           : arena_printf(reading->arena, "%s/conf/hive-site.xml", home);
    reading->settings = (Properties){0};
    return xml_read_site_file(reading->arena, path, &reading->settings, error) &&
           read_hive_site(reading, path, error);
}

/* Of a JDBC URL's options, only those that ask for TLS mean anything here. */
static bool asks_for_tls(const char *options) {
    static const char *const asking[] = {"useSSL=true", "requireSSL=true", "sslMode=REQUIRED",
                                         "sslMode=VERIFY", "sslMode=trust"};
    for (size_t i = 0; i < COUNT_OF(asking); i++) {
        if (strcasestr(options, asking[i])) {
            return true;
        }
    }
    return false;
}

static bool read_mysql_store(const Reading *reading, Error *error) {
    const char *uri = setting(reading, "tajo.catalog.uri", "tajo.catalog.jdbc.uri");
    const char *user =
        setting(reading, "tajo.catalog.connection.id", "tajo.catalog.jdbc.connection.id");
    if (!uri || !user ||
        !(text_starts_with(uri, "jdbc:mysql://") || text_starts_with(uri, "jdbc:mariadb://"))) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "give tajo.catalog.uri as jdbc:mysql://host:port/database, and "
                    "tajo.catalog.connection.id");
    }
    const char *address = strstr(uri, "//");
    size_t length = strcspn(address, "?");
    set_key(reading, "STORE",
            arena_printf(reading->arena, "mysql:%.*s%s", (int)length, address,
                         asks_for_tls(address + length) ? "?ssl=true" : ""));
    set_key(reading, "USER", user);
    set_key(reading, "PASSWORD",
            setting(reading, "tajo.catalog.connection.password",
                    "tajo.catalog.jdbc.connection.password"));
    return true;
}

static bool read_store(Reading *reading, const char *class_name, SiteCatalog *site, Error *error) {
    const char *kind = strrchr(class_name, '.') ? strrchr(class_name, '.') + 1 : class_name;
    const char *warehouse = setting(reading, "tajo.warehouse.directory", NULL);
    bool is_hive = strcmp(kind, "HCatalogStore") == 0 || strcmp(kind, "HiveCatalogStore") == 0;
    bool is_mysql = strcmp(kind, "MySQLStore") == 0 || strcmp(kind, "MariaDBStore") == 0;
    if (!is_hive && !is_mysql && strcmp(kind, "DerbyStore") != 0) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Tarn does not support the store '%s'; give HiveCatalogStore, HCatalogStore, "
                    "DerbyStore, MySQLStore or MariaDBStore",
                    kind);
    }
    add_root(reading, warehouse, true);
    site->name = is_hive ? "hive" : "tajo";
    if (is_hive) {
        return read_hive_store(reading, error);
    }
    set_key(reading, "TYPE", "TARN");
    set_key(reading, "WAREHOUSE", warehouse);
    return (warehouse || fail(error, ERROR_BAD_ARGUMENT, "give tajo.warehouse.directory")) &&
           (!is_mysql || read_mysql_store(reading, error));
}

bool site_read(Arena *arena, InstanceOptions *options, SiteCatalog *site, Error *error) {
    *site = (SiteCatalog){0};
    if (!options->conf_folder) {
        return true;
    }
    Reading reading = {.arena = arena, .options = options, .keys = &site->properties};
    const char *path = arena_printf(arena, "%s/catalog-site.xml", options->conf_folder);
    if (!xml_read_site_file(arena, path, &reading.settings, error)) {
        return false;
    }
    const char *class_name = setting(&reading, "tajo.catalog.store.class", NULL);
    if (class_name && !read_store(&reading, class_name, site, error)) {
        error_prefix(error, "'%s'", path);
        return false;
    }
    return true;
}
