#include "storage/hdfs/settings.h"

#include "base/xml.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_PORT = 8020,
    BLOCK_UNIT = 512,
};

typedef struct Reader {
    Arena *arena;
    Properties keys;
    Error *error;
} Reader;

static bool read_site_files(Reader *reader, const char *folder) {
    Arena *arena = reader->arena;
    return !folder || !*folder ||
           (xml_read_site_file(arena, path_join(arena, folder, "core-site.xml"), &reader->keys,
                               reader->error) &&
            xml_read_site_file(arena, path_join(arena, folder, "hdfs-site.xml"), &reader->keys,
                               reader->error));
}

static const char *trimmed(Reader *reader, Slice text) {
    return arena_slice_text(reader->arena, slice_trim(text));
}

static bool read_configs(Reader *reader, const char *configs) {
    Slice rest = slice_of(configs ? configs : "");
    for (Slice pair; slice_split(&rest, '#', &pair);) {
        Slice value = pair;
        Slice key = {0};
        if (slice_trim(pair).length == 0) {
            continue;
        }
        if (!slice_split(&value, '=', &key) || !value.data || slice_trim(key).length == 0) {
            return fail(reader->error, ERROR_BAD_ARGUMENT,
                        "Incorrect CONFIGS at '%.*s': give key=value pairs with # between them",
                        SLICE_FORMAT(pair));
        }
        properties_set(reader->arena, &reader->keys, trimmed(reader, key), trimmed(reader, value));
    }
    return true;
}

/* The last that is set. A name service's name comes from a URL, where case does not count. */
static const char *get(const Reader *reader, const char *key) {
    for (size_t i = reader->keys.count; i > 0; i--) {
        const Property *property = &reader->keys.items[i - 1];
        if (strcasecmp(property->key, key) == 0) {
            return *property->value ? property->value : NULL;
        }
    }
    return NULL;
}

static bool fail_value(const Reader *reader, const char *key, const char *wanted) {
    return fail(reader->error, ERROR_BAD_ARGUMENT, "Incorrect value '%s' for %s: give %s",
                get(reader, key), key, wanted);
}

/* Takes Hadoop's binary suffixes, as in "128m". 0 leaves the default. */
static bool read_number(const Reader *reader, const char *key, int64_t greatest, int64_t *number) {
    static const char suffixes[] = "kmg";
    const char *text = get(reader, key);
    if (!text) {
        return true;
    }
    Slice digits = slice_of(text);
    const char *suffix = strchr(suffixes, tolower((unsigned char)text[digits.length - 1]));
    int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;
    digits.length -= suffix != NULL;
    int64_t value = 0;
    if (!slice_to_integer(digits, &value) || value < 0 || value > greatest >> shift) {
        return fail_value(reader, key,
                          arena_printf(reader->arena, "a number up to %" PRId64, greatest));
    }
    *number = value > 0 ? value << shift : *number;
    return true;
}

static bool read_timeout(const Reader *reader, const char *key, int64_t millis, int64_t *micros) {
    bool read = read_number(reader, key, INT32_MAX, &millis);
    *micros = millis * 1000;
    return read;
}

static bool read_protection(const Reader *reader, const char *key, unsigned *levels) {
    const char *text = get(reader, key);
    *levels = text ? sasl_parse_protection(text) : *levels;
    return !text || *levels != 0 ||
           fail_value(reader, key, "authentication, integrity or privacy, or a list of them");
}

static bool read_flag(const Reader *reader, const char *key, bool *flag) {
    const char *text = get(reader, key);
    *flag = text ? strcasecmp(text, "true") == 0 : *flag;
    return !text || *flag || strcasecmp(text, "false") == 0 ||
           fail_value(reader, key, "true or false");
}

static bool read_umask(const Reader *reader, unsigned *umask) {
    const char *key = "fs.permissions.umask-mode";
    const char *text = get(reader, key);
    char *end = NULL;
    unsigned long mask = strtoul(text ? text : "022", &end, 8);
    *umask = (unsigned)mask;
    return (*end == '\0' && mask <= 0777) || fail_value(reader, key, "an octal mask such as 022");
}

static bool add_name_node(Reader *reader, const char *text, HdfsSettings *settings) {
    NetAddress address;
    if (!net_address_parse(reader->arena, slice_of(text), DEFAULT_PORT, &address)) {
        return fail(reader->error, ERROR_BAD_ARGUMENT,
                    "Incorrect NameNode address '%s': give host:port", text);
    }
    vector_push(reader->arena, &settings->name_nodes, address);
    return true;
}

static bool fail_missing(const Reader *reader, const char *service, const char *key) {
    return fail(reader->error, ERROR_BAD_ARGUMENT,
                "The name service '%s' lacks %s: set it in CONFIGS or hdfs-site.xml", service, key);
}

static bool is_name_service(const Reader *reader, const char *name) {
    const char *services = get(reader, "dfs.nameservices");
    Slice rest = slice_of(services ? services : "");
    for (Slice service; slice_split(&rest, ',', &service);) {
        if (slice_is_word(slice_trim(service), name)) {
            return true;
        }
    }
    return false;
}

static bool find_name_nodes(Reader *reader, const char *authority, HdfsSettings *settings) {
    Arena *arena = reader->arena;
    const char *service = arena_slice_text(arena, (Slice){authority, strcspn(authority, ":")});
    const char *list_key = arena_printf(arena, "dfs.ha.namenodes.%s", service);
    const char *address_key = arena_printf(arena, "dfs.namenode.rpc-address.%s", service);
    const char *list = get(reader, list_key);
    if (!list) {
        const char *only = get(reader, address_key);
        return only || !is_name_service(reader, service)
                   ? add_name_node(reader, only ? only : authority, settings)
                   : fail_missing(reader, service, list_key);
    }
    Slice rest = slice_of(list);
    for (Slice name; slice_split(&rest, ',', &name);) {
        const char *key = arena_printf(arena, "%s.%s", address_key, trimmed(reader, name));
        const char *address = get(reader, key);
        if (!(address ? add_name_node(reader, address, settings)
                      : fail_missing(reader, service, key))) {
            return false;
        }
    }
    return true;
}

static bool find_cluster(Reader *reader, const char *authority, HdfsSettings *settings) {
    if (*authority) {
        return find_name_nodes(reader, authority, settings);
    }
    const char *url = get(reader, "fs.defaultFS");
    if (!url || !text_starts_with(url, "hdfs://") || path_authority(url).length == 0) {
        return fail(reader->error, ERROR_BAD_ARGUMENT,
                    "The HDFS path names no NameNode: give hdfs://host:port/path, or set "
                    "fs.defaultFS in core-site.xml");
    }
    return find_name_nodes(reader, arena_slice_text(reader->arena, path_authority(url)), settings);
}

static bool read_user(Arena *arena, const Properties *credential, HdfsSettings *settings,
                      Error *error) {
    const char *user = properties_get(credential, "USER");
    const char *alias = properties_get(credential, "USERNAME");
    if (!kerberos_check_keys(credential, false, error)) {
        return false;
    }
    settings->identity = kerberos_identity(arena, credential);
    if ((user != NULL) + (alias != NULL) + (settings->identity != NULL) > 1) {
        return fail(error, ERROR_BAD_ARGUMENT, "Give only one of USER, USERNAME and PRINCIPAL");
    }
    settings->user = user ? user : alias ? alias : kerberos_user_name(arena, settings->identity);
    return true;
}

static bool read_block_size(const Reader *reader, int64_t *size) {
    const char *key = "dfs.blocksize";
    return read_number(reader, key, INT64_C(1) << 40, size) &&
           (*size % BLOCK_UNIT == 0 || fail_value(reader, key, "a multiple of 512"));
}

bool hdfs_read_settings(Arena *arena, const BackendSetup *setup, HdfsSettings *settings,
                        Error *error) {
    Reader *reader = &(Reader){.arena = arena, .error = error};
    if (!read_site_files(reader, getenv("HADOOP_CONF_DIR")) ||
        !read_site_files(reader, setup->options->conf_folder) ||
        !read_configs(reader, properties_get(&setup->credential, "CONFIGS"))) {
        return false;
    }
    const char *trash = get(reader, "fs.trash.interval");
    const char *homes = get(reader, "dfs.user.home.dir.prefix");
    *settings = (HdfsSettings){
        .service_principal = get(reader, "dfs.namenode.kerberos.principal"),
        .rpc_protection = SASL_ANY_PROTECTION,
        .use_block_cache = true,
        .trash = trash && strtod(trash, NULL) > 0,
        .homes = homes ? homes : "/user",
    };
    return read_user(arena, &setup->credential, settings, error) &&
           find_cluster(reader, setup->authority, settings) &&
           read_protection(reader, "hadoop.rpc.protection", &settings->rpc_protection) &&
           read_protection(reader, "dfs.data.transfer.protection",
                           &settings->transfer_protection) &&
           read_timeout(reader, "ipc.client.connect.timeout", 10000, &settings->connect_micros) &&
           read_timeout(reader, "ipc.client.rpc-timeout.ms", 60000, &settings->rpc_micros) &&
           read_timeout(reader, "dfs.client.socket-timeout", 60000, &settings->transfer_micros) &&
           read_number(reader, "dfs.replication", INT16_MAX, &settings->replication) &&
           read_flag(reader, "dfs.client.use.datanode.hostname", &settings->use_host_names) &&
           read_flag(reader, "tarn.block.cache", &settings->use_block_cache) &&
           read_block_size(reader, &settings->block_size) && read_umask(reader, &settings->umask);
}
