#include "command/lake/target.h"

#include "catalog/locations.h"
#include "catalog/locks.h"
#include "catalog/sync/sync.h"
#include "catalog/transaction.h"
#include "metastore/hive_type.h"
#include "table/hive/partition.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool lake_begin_change(Command *command, TableName name, LakeTarget *target, Error *error) {
    Session *session = command->session;
    *target = (LakeTarget){.command = command, .name = {name.catalog, name.database, name.table}};
    if (!resolve_qualify(session, &target->name, error)) {
        return false;
    }
    const Catalog *catalog =
        registry_find(session->instance->registry, command->arena, target->name.catalog, error);
    if (!catalog || !metastore_check_writable(catalog->metastore, error) ||
        !transaction_check_writable(session, error)) {
        return false;
    }
    if (session->transaction.wrote) {
        return fail(error, ERROR_IN_TRANSACTION,
                    "A write to catalog '%s' commits by itself, and this transaction has "
                    "uncommitted local writes; COMMIT or ROLLBACK first",
                    catalog->name);
    }
    target->call = (MetaCall){
        .store = catalog->metastore,
        .arena = command->arena,
        .cancel = &session->cancel,
        .fresh = true,
    };
    target->catalog = catalog;
    target->access = locations_access(session, command->arena);
    target->call.access = target->access;
    return true;
}

MetaTable *lake_find_target(LakeTarget *target, const char *action, Error *error) {
    Command *command = target->command;
    ObjectName name = target->name;
    MetaTable *definition = NULL;
    if (!metastore_find_table(&target->call, name.database, name.table, &definition, error)) {
        return NULL;
    }
    if (!definition) {
        error_set(error, ERROR_NO_SUCH_TABLE, "Table '%s.%s.%s' doesn't exist", name.catalog,
                  name.database, name.table);
        return NULL;
    }
    bool allowed =
        sync_protect_placeholder(command->session, command->arena, definition, action, error);
    return allowed ? definition : NULL;
}

TableContext lake_table_context(const LakeTarget *target) {
    const Session *session = target->command->session;
    return (TableContext){
        .store = target->call.store,
        .files = {.access = target->access, .connection = session->connection},
        .watches = session->instance->hive_watches,
    };
}

const HiveTable *lake_open_definition(LakeTarget *target, const MetaTable *definition,
                                      const char *action, Error *error) {
    TableContext context = lake_table_context(target);
    const Table *table = table_open(target->command->arena, &context, definition, error);
    const HiveTable *hive = table ? hive_table_of(table) : NULL;
    if (table && !hive) {
        error_set(error, ERROR_NOT_SUPPORTED, "Tarn cannot %s the %s table '%s'", action,
                  table->methods->kind, table->name);
    }
    return hive && hive_check_plain(hive, error) && hive_check_finished(hive, error) ? hive : NULL;
}

const HiveTable *lake_open_target(LakeTarget *target, const char *action, Error *error) {
    const MetaTable *definition = lake_find_target(target, action, error);
    return definition ? lake_open_definition(target, definition, action, error) : NULL;
}

bool lake_lock(LakeTarget *target, Error *error) {
    Session *session = target->command->session;
    /* Without the catalog, since two may name one metastore. */
    LockName name = {
        .database = arena_printf(target->command->arena, "lake.%s", target->name.database),
        .table = target->name.table,
    };
    LockRequest request = {
        .owner = target,
        .mode = LOCK_DEFINE,
        .names = &name,
        .count = 1,
        .cancel = &session->cancel,
        .timeout_seconds = session->settings.lock_wait_timeout,
    };
    return locks_acquire(session->instance->locks, &request, error);
}

void lake_unlock(LakeTarget *target) {
    locks_release(target->command->session->instance->locks, target, LOCK_DEFINE);
}

static bool holds_data_folder(const Command *command, const char *path) {
    char real[PATH_MAX];
    if (!text_starts_with(path, "file:") || !realpath(path + strlen("file:"), real)) {
        return false;
    }
    const char *folder = strcmp(real, "/") == 0 ? real : arena_printf(command->arena, "%s/", real);
    return text_starts_with(command->session->instance->options.data_folder, folder);
}

const char *lake_check_location(LakeTarget *target, const char *location, Error *error) {
    const char *path = path_normalise(target->command->arena, location, error);
    if (!path || !storage_check(target->access, path, error)) {
        return NULL;
    }
    /* A metastore on this machine would delete it whole at DROP. */
    if (holds_data_folder(target->command, path)) {
        error_set(error, ERROR_OPTION_PREVENTS,
                  "The location '%s' holds the server's --data folder; choose another", path);
        return NULL;
    }
    return path;
}

/* Storage that Tarn cannot reach at all is the metastore's business alone. */
bool lake_check_deletable(LakeTarget *target, const MetaTable *table, Error *error) {
    return !hive_owns_files(table) || !table->storage.location ||
           storage_check_write(target->access, table->storage.location, error) ||
           error->code != ERROR_LOCATION_ACCESS_DENIED;
}

bool lake_check_name(const char *kind, const char *name, ErrorCode code, Error *error) {
    return hive_name_is_valid(name) ||
           fail(error, code,
                "A metastore cannot hold the %s name '%s'; use up to 128 ASCII letters, digits "
                "and underscores",
                kind, name);
}

bool lake_check_partitioned(const HiveTable *hive, Error *error) {
    return hive->keys.count > 0 ||
           fail(error, ERROR_NOT_PARTITIONED, "Table '%s' is not partitioned", hive->table.name);
}

static bool fits_key(Slice text, Type type) {
    bool is_sized = type.kind == TYPE_CHAR || type.kind == TYPE_VARCHAR;
    bool has_fraction = type_is_integer(type) && memchr(text.data, '.', text.length);
    return text.length > 0 && !memchr(text.data, '\0', text.length) && !has_fraction &&
           (!is_sized || utf8_character_count(text) <= type.length);
}

static bool read_key_value(const Command *command, const HiveTable *hive, size_t key,
                           const Node *node, Value *value, Error *error) {
    Value given = node->kind == NODE_PARAMETER ? command->parameters.items[node->parameter.index]
                                               : node->literal.value;
    const Field *field = &hive->table.columns.items[hive->data_column_count + key];
    *value = (Value){0};
    if (given.kind == VALUE_NULL) {
        return true;
    }
    if (field->type.kind == TYPE_BOOLEAN && given.kind == VALUE_INTEGER &&
        (given.integer == 0 || given.integer == 1)) {
        given = value_boolean(given.integer);
    }
    bool is_string = given.kind == VALUE_TEXT || given.kind == VALUE_BYTES;
    Slice text = is_string ? arena_slice(command->arena, given.bytes)
                           : slice_of(hive_partition_text(hive, command->arena, given));
    bool is_null = slice_is(text, META_NULL_PARTITION);
    if (!is_null &&
        !(fits_key(text, field->type) &&
          hive_partition_value(hive, key, arena_slice_text(command->arena, text), value))) {
        return fail(error, ERROR_INCORRECT_VALUE,
                    "Incorrect %s value '%.*s' for partition key '%s' of table '%s'",
                    type_name(command->arena, field->type), SLICE_FORMAT(text), field->name,
                    hive->table.name);
    }
    return true;
}

static bool read_choice(const Command *command, const HiveTable *hive, const PartitionKey *entry,
                        KeyChoice *choices, bool *named, Error *error) {
    size_t key = 0;
    while (key < hive->keys.count && !name_equals(hive->keys.items[key].name, entry->column)) {
        key++;
    }
    if (key == hive->keys.count) {
        return fail(error, ERROR_UNKNOWN_COLUMN, "'%s' is not a partition key of table '%s'",
                    entry->column, hive->table.name);
    }
    if (named[key]) {
        return fail(error, ERROR_COLUMN_SPECIFIED_TWICE, "Partition key '%s' specified twice",
                    entry->column);
    }
    named[key] = true;
    choices[key].has_value = entry->value != NULL;
    return !entry->value ||
           read_key_value(command, hive, key, entry->value, &choices[key].value, error);
}

KeyChoice *lake_read_partition(const Command *command, const HiveTable *hive,
                               const PartitionKeys *clause, Error *error) {
    if (clause->count > 0 && !lake_check_partitioned(hive, error)) {
        return NULL;
    }
    KeyChoice *choices = arena_array(command->arena, KeyChoice, hive->keys.count);
    bool *named = arena_array(command->arena, bool, hive->keys.count);
    for (size_t i = 0; i < clause->count; i++) {
        if (!read_choice(command, hive, &clause->items[i], choices, named, error)) {
            return NULL;
        }
    }
    return choices;
}

bool lake_partition_texts(const HiveTable *hive, Arena *arena, const KeyChoice *choices,
                          TextList *texts) {
    for (size_t key = 0; key < hive->keys.count; key++) {
        if (!choices[key].has_value) {
            return false;
        }
        const char *text = hive_partition_text(hive, arena, choices[key].value);
        vector_push(arena, texts, text);
    }
    return true;
}

/* NULL names only the default partition, not one whose text is no value of the key's type. */
static bool has_value(const Partition *partition, size_t key, Value wanted) {
    const HivePartition *handle = partition->handle;
    if (wanted.kind == VALUE_NULL) {
        return strcmp(handle->texts.items[key], META_NULL_PARTITION) == 0;
    }
    Value value = partition->values[key];
    return value.kind != VALUE_NULL && value_compare(value, wanted) == 0;
}

bool lake_match_partitions(const Command *command, const HiveTable *hive,
                           const PartitionKeys *clause, Partitions *matches, Error *error) {
    const KeyChoice *choices = lake_read_partition(command, hive, clause, error);
    Partitions all = {0};
    if (!choices ||
        !hive_list_partitions(&hive->table, command->arena, &(TableRequest){0}, &all, error)) {
        return false;
    }
    for (size_t i = 0; i < all.count; i++) {
        bool matching = true;
        for (size_t key = 0; matching && key < hive->keys.count; key++) {
            matching = !choices[key].has_value || has_value(&all.items[i], key, choices[key].value);
        }
        if (matching) {
            vector_push(command->arena, matches, all.items[i]);
        }
    }
    return true;
}

const Table *lake_shown_table(Command *command, Error *error) {
    TableName name = command->statement->show->name;
    Resolved resolved = {0};
    if (!resolve_table(command->session, command->arena,
                       (ObjectName){name.catalog, name.database, name.table}, &resolved, error)) {
        return NULL;
    }
    if (!resolved.lake) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "'%s' is a local table or view, and Tarn supports this statement only for lake "
                  "tables",
                  name.table);
    }
    return resolved.lake;
}
