#include "catalog/sync/placeholder.h"

#include "catalog/locks.h"
#include "metastore/hive_type.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define PARAMETER_SCHEMA_VERSION "ob.schema_version"
#define SERDE_URL "url"
#define SERDE_SCHEMA "customSchema"

/* No such class exists. An engine that would read the entry's empty folder fails on it instead,
 * and the name is what its error shows. */
#define INPUT_FORMAT "tarn.placeholder.ReadThroughJdbcInputFormat"
#define OUTPUT_FORMAT "tarn.placeholder.WriteThroughJdbcOutputFormat"
#define SERDE "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

/* Connector/J otherwise assumes that the connection is in the reader's zone, and shifts every
 * TIMESTAMP where it is not. */
#define URL_OPTIONS "forceConnectionTimeZoneToSession=true"

/* The metastore's limits, in Java's characters. */
enum {
    MAX_COLUMN_COMMENT = 256,
    MAX_PARAMETER = 4000,
};

static const Property FIXED_PARAMETERS[] = {
    {"EXTERNAL", "TRUE"},
    {"ob.type", "placeholder"},
    {"ob.protected", "true"},
    {"PROTECT_MODE", "NO_DROP"},
    {"external.table.purge", "false"},
    {"spark.sql.sources.provider", "jdbc"},
};

int64_t placeholder_number(const Properties *parameters, const char *key) {
    const char *text = properties_get(parameters, key);
    int64_t number = 0;
    return text && slice_to_integer(slice_of(text), &number) ? number : 0;
}

void placeholder_set_number(Arena *arena, Properties *parameters, const char *key, int64_t number) {
    properties_set(arena, parameters, key, arena_printf(arena, "%" PRId64, number));
}

static bool same_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

bool sync_is_placeholder(const MetaTable *table) {
    return same_text(properties_get(&table->parameters, "ob.type"), "placeholder");
}

bool placeholder_is_own(const Sync *sync, const MetaTable *entry) {
    return entry && sync_is_placeholder(entry) &&
           placeholder_number(&entry->parameters, PARAMETER_TENANT_ID) == sync->tenant_id;
}

bool placeholder_stands_for(const Sync *sync, const MetaTable *entry, int64_t table_id) {
    return placeholder_is_own(sync, entry) &&
           placeholder_number(&entry->parameters, PARAMETER_TABLE_ID) == table_id;
}

const LocalTable *placeholder_live_table(const Sync *sync, Arena *arena, const MetaTable *entry) {
    const LocalTable *table =
        local_find_table(sync->instance->local, arena, entry->database, entry->name);
    return table && placeholder_stands_for(sync, entry, table->id) ? table : NULL;
}

const char *placeholder_describe(const Sync *sync, Arena *arena, const MetaTable *entry) {
    if (!sync_is_placeholder(entry)) {
        return strcmp(entry->kind, META_VIEW) == 0 ? "a view that is no placeholder"
                                                   : "a table that is no placeholder";
    }
    int64_t tenant = placeholder_number(&entry->parameters, PARAMETER_TENANT_ID);
    if (tenant == sync->tenant_id) {
        return arena_printf(arena, "a placeholder of this server (tenant %" PRId64 ")", tenant);
    }
    const char *url = properties_get(&entry->storage.serde_parameters, SERDE_URL);
    url = url ? url : "no address";
    return arena_printf(arena, "a placeholder of another server (tenant %" PRId64 ", %.*s)", tenant,
                        (int)strcspn(url, "?"), url);
}

static bool check_name(const char *what, const char *name, ErrorCode code, Error *error) {
    return hive_name_is_valid(name) ||
           fail(error, code,
                "Incorrect %s name '%s' for catalog sync: a metastore holds only names of ASCII "
                "letters, digits and underscores",
                what, name);
}

bool placeholder_check_database_name(const char *name, Error *error) {
    return check_name("database", name, ERROR_BAD_DATABASE_NAME, error);
}

bool placeholder_check_names(const LocalTable *table, Error *error) {
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *name = table->columns.items[i].field.name;
        if (strchr(name, ',')) {
            return fail(error, ERROR_BAD_COLUMN_NAME,
                        "Incorrect column name '%s' for catalog sync: Hive puts commas between "
                        "column names, so none may hold one",
                        name);
        }
    }
    return placeholder_check_database_name(table->database, error) &&
           check_name("table", table->name, ERROR_BAD_TABLE_NAME, error);
}

static const char *fit_comment(Arena *arena, const char *comment, size_t limit) {
    if (!comment || !*comment) {
        return NULL;
    }
    size_t length = 0;
    for (size_t units = 0; comment[length]; length++) {
        uint8_t byte = (uint8_t)comment[length];
        units += (size_t)((byte & 0xC0) != 0x80) + (byte >= 0xF0);
        if (units > limit) {
            break;
        }
    }
    return arena_slice_text(arena, (Slice){comment, length});
}

static void set_or_remove(Arena *arena, Properties *properties, const char *key,
                          const char *value) {
    if (value) {
        properties_set(arena, properties, key, value);
    } else {
        properties_remove(properties, key);
    }
}

/* Left alone, Spark would read TIME as a timestamp, YEAR as a date and BIT(n) as bytes. */
static const char *spark_overrides(Arena *arena, const Fields *fields) {
    Buffer *schema = buffer_create(arena);
    for (size_t i = 0; i < fields->count; i++) {
        const Field *field = &fields->items[i];
        TypeKind kind = field->type.kind;
        if (kind == TYPE_TIME || kind == TYPE_YEAR ||
            (kind == TYPE_BIT && field->type.length > 1)) {
            buffer_append_text(schema, schema->length > 0 ? "," : "");
            buffer_append_quoted(schema, slice_of(field->name), '`');
            buffer_printf(schema, " %s", hive_type_text(arena, field->type));
        }
    }
    return schema->length > 0 ? buffer_text(schema) : NULL;
}

static void describe_storage(const Sync *sync, Arena *arena, const LocalTable *table,
                             MetaStorage *storage) {
    Fields fields = local_fields(arena, table);
    storage->columns = hive_columns_from_fields(arena, &fields);
    for (size_t i = 0; i < storage->columns.count; i++) {
        MetaColumn *column = &storage->columns.items[i];
        column->comment = fit_comment(arena, column->comment, MAX_COLUMN_COMMENT);
    }
    storage->input_format = INPUT_FORMAT;
    storage->output_format = OUTPUT_FORMAT;
    storage->serde = SERDE;
    storage->serde_parameters = properties_copy(arena, &storage->serde_parameters);
    Properties *options = &storage->serde_parameters;
    properties_set(arena, options, SERDE_URL,
                   arena_printf(arena, "jdbc:mysql://%s/%s?" URL_OPTIONS, sync_address(sync, arena),
                                table->database));
    properties_set(arena, options, "dbtable",
                   arena_printf(arena, "`%s`.`%s`", table->database, table->name));
    set_or_remove(arena, options, SERDE_SCHEMA, spark_overrides(arena, &fields));
}

MetaTable *placeholder_make(const Sync *sync, Arena *arena, const LocalTable *table,
                            const MetaTable *existing) {
    MetaTable *entry = arena_new(arena, MetaTable);
    if (existing) {
        *entry = *existing;
        entry->parameters = properties_copy(arena, &existing->parameters);
    }
    entry->database = hive_name_fold(arena, table->database);
    entry->name = hive_name_fold(arena, table->name);
    entry->kind = META_EXTERNAL_TABLE;
    describe_storage(sync, arena, table, &entry->storage);

    Properties *parameters = &entry->parameters;
    for (size_t i = 0; i < COUNT_OF(FIXED_PARAMETERS); i++) {
        properties_set(arena, parameters, FIXED_PARAMETERS[i].key, FIXED_PARAMETERS[i].value);
    }
    placeholder_set_number(arena, parameters, PARAMETER_TENANT_ID, sync->tenant_id);
    placeholder_set_number(arena, parameters, PARAMETER_TABLE_ID, table->id);
    placeholder_set_number(arena, parameters, PARAMETER_SCHEMA_VERSION, table->schema_version);
    set_or_remove(arena, parameters, "comment", fit_comment(arena, table->comment, MAX_PARAMETER));
    return entry;
}

/* Comments are left out: some metastores' databases cannot keep every character. */
static bool same_columns(const MetaColumns *a, const MetaColumns *b) {
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        if (!name_equals(a->items[i].name, b->items[i].name) ||
            !same_text(a->items[i].type, b->items[i].type)) {
            return false;
        }
    }
    return a->count == b->count;
}

static const char *parameter_difference(Arena *arena, const Properties *wanted,
                                        const Properties *found) {
    for (size_t i = 0; i < wanted->count; i++) {
        Property property = wanted->items[i];
        const char *value = properties_get(found, property.key);
        if (strcmp(property.key, "comment") != 0 && !same_text(value, property.value)) {
            return arena_printf(arena, "the placeholder's %s is '%s', not '%s'", property.key,
                                value ? value : "", property.value);
        }
    }
    return NULL;
}

const char *placeholder_difference(const Sync *sync, Arena *arena, const LocalTable *table,
                                   const MetaTable *entry) {
    if (!placeholder_stands_for(sync, entry, table->id)) {
        return "the placeholder is that of an earlier table of this name";
    }
    const MetaTable *wanted = placeholder_make(sync, arena, table, entry);
    if (!same_columns(&wanted->storage.columns, &entry->storage.columns)) {
        return "the placeholder's columns are not the table's";
    }
    if (!same_text(entry->storage.input_format, INPUT_FORMAT)) {
        return "the placeholder's input format was changed";
    }
    const char *difference = parameter_difference(arena, &wanted->parameters, &entry->parameters);
    return difference ? difference
                      : parameter_difference(arena, &wanted->storage.serde_parameters,
                                             &entry->storage.serde_parameters);
}

static bool is_out_of_date(Session *session, Arena *arena, const LocalTable *table,
                           const MetaTable *entry) {
    const Sync *sync = session->instance->sync;
    if (sync->alters_running > 0 || sync->last_alter_ended >= session->statement_time) {
        return false;
    }
    Fields fields = local_fields(arena, table);
    MetaColumns columns = hive_columns_from_fields(arena, &fields);
    return !same_columns(&columns, &entry->storage.columns);
}

const LocalTable *sync_follow_placeholder(Session *session, Arena *arena, const MetaTable *table,
                                          Error *error) {
    const Sync *sync = session->instance->sync;
    const LocalTable *live = placeholder_live_table(sync, arena, table);
    if (live && !is_out_of_date(session, arena, live, table)) {
        return live;
    }
    const char *whose = placeholder_describe(sync, arena, table);
    if (placeholder_is_own(sync, table)) {
        error_set(error, ERROR_DEFINITION_CHANGED,
                  "Table '%s.%s' is %s, but a stale one: its local table %s; run REPAIR SYNC",
                  table->database, table->name, whose, live ? "has other columns now" : "is gone");
    } else {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Table '%s.%s' is %s: its rows can be read only there", table->database,
                  table->name, whose);
    }
    return NULL;
}

bool sync_protect_placeholder(Session *session, Arena *arena, const MetaTable *table,
                              const char *action, Error *error) {
    Sync *sync = session->instance->sync;
    if (!sync_is_placeholder(table)) {
        return true;
    }
    bool own = placeholder_is_own(sync, table);
    if (own && strcmp(action, "drop") == 0) {
        /* A CREATE TABLE that is under way has made the placeholder, but not yet the table. */
        if (!sync_lock_name(sync, session, table, table->database, table->name, error)) {
            return false;
        }
        bool live = placeholder_live_table(sync, arena, table) != NULL;
        locks_release(sync->instance->locks, table, LOCK_DEFINE);
        if (!live) {
            return true;
        }
    }
    return fail(error, ERROR_NOT_SUPPORTED,
                "Cannot %s table '%s.%s' through an external catalog: it is %s, and protected; "
                "use the table in catalog 'internal'%s",
                action, table->database, table->name, placeholder_describe(sync, arena, table),
                own ? "" : " of that server");
}

bool sync_check_user_parameters(const Properties *parameters, Error *error) {
    for (size_t i = 0; i < parameters->count; i++) {
        if (strncasecmp(parameters->items[i].key, "ob.", 3) == 0) {
            return fail(error, ERROR_BAD_ARGUMENT,
                        "Parameter '%s' cannot be set: catalog sync reserves the ob.* parameters",
                        parameters->items[i].key);
        }
    }
    return true;
}
