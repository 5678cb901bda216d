/* ALTER TABLE and RENAME TABLE in an external catalog. */
#include "command/lake/alter.h"
#include "command/iceberg/iceberg.h"

#include "catalog/sync/sync.h"
#include "command/lake/lake.h"
#include "metastore/cache.h"
#include "metastore/hive_type.h"
#include "metastore/lock.h"
#include "table/hive/intent.h"
#include "table/hive/layout.h"
#include "table/hive/spark.h"
#include "table/hive/statistics.h"

#include <string.h>

typedef struct Alteration {
    LakeTarget *target;
    Arena *arena;
    const HiveTable *hive;
    MetaTable table; /* as it will be */
    bool changes_columns;
    bool cascade;
} Alteration;

/* Those that would change what kind of table it is. */
static bool check_property(const Alteration *alteration, const char *key, Error *error) {
    static const char *const fixed[] = {
        META_METADATA_LOCATION,     "table_type",        "storage_handler", "transactional",
        "transactional_properties", HIVE_UNFINISHED_KEY,
    };
    bool is_fixed = text_starts_with(key, "spark.sql.sources.");
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        is_fixed = is_fixed || name_equals(key, fixed[i]);
    }
    return !is_fixed ||
           fail(error, ERROR_NOT_SUPPORTED,
                "Tarn does not support changing the property '%s' of the Hive table '%s'", key,
                alteration->hive->table.name);
}

static bool change_properties(Alteration *alteration, const AlterAction *action, Error *error) {
    Properties *parameters = &alteration->table.parameters;
    if (!sync_check_user_parameters(&action->properties, error)) {
        return false;
    }
    for (size_t i = 0; i < action->properties.count; i++) {
        const Property *property = &action->properties.items[i];
        if (!check_property(alteration, property->key, error)) {
            return false;
        }
        if (action->kind == ALTER_SET_PROPERTIES) {
            properties_set(alteration->arena, parameters, property->key, property->value);
        } else if (action->if_exists || properties_get(parameters, property->key)) {
            properties_remove(parameters, property->key);
        } else {
            return fail(error, ERROR_BAD_ARGUMENT, "Table '%s' has no property '%s'",
                        alteration->hive->table.name, property->key);
        }
        if (strcmp(property->key, "EXTERNAL") == 0) {
            alteration->table.kind =
                hive_flag(parameters, "EXTERNAL") ? META_EXTERNAL_TABLE : META_MANAGED_TABLE;
        }
    }
    return true;
}

static bool refuse(const Alteration *alteration, const char *what, Error *error) {
    return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support %s on the Hive table '%s'", what,
                alteration->hive->table.name);
}

static bool set_options(Alteration *alteration, const TableOptions *options, Error *error) {
    if (options->engine || options->collation || options->auto_increment) {
        return refuse(alteration, "ENGINE, COLLATE or AUTO_INCREMENT", error);
    }
    if (options->comment) {
        properties_set(alteration->arena, &alteration->table.parameters, "comment",
                       options->comment);
    }
    return true;
}

static bool set_location(Alteration *alteration, const AlterAction *action, Error *error) {
    MetaStorage *storage = &alteration->table.storage;
    storage->location = lake_check_location(alteration->target, action->location, error);
    if (storage->location && alteration->hive->provider &&
        properties_get(&storage->serde_parameters, "path")) {
        properties_set(alteration->arena, &storage->serde_parameters, "path", storage->location);
    }
    hive_forget_statistics(&alteration->table.parameters);
    return storage->location != NULL;
}

static bool change_columns(Alteration *alteration, const AlterAction *action, Error *error) {
    const Properties *parameters = &alteration->table.parameters;
    const Properties *serde = &alteration->table.storage.serde_parameters;
    static const char *const declared[] = {"avro.schema.literal", "avro.schema.url"};
    for (size_t i = 0; i < COUNT_OF(declared); i++) {
        if (properties_get(parameters, declared[i]) || properties_get(serde, declared[i])) {
            return refuse(alteration, "changing columns that an Avro schema declares", error);
        }
    }
    alteration->changes_columns = true;
    alteration->cascade = alteration->cascade || action->cascade;
    return lake_alter_columns(alteration->arena, alteration->hive, action,
                              &alteration->table.storage.columns, error);
}

static bool apply(Alteration *alteration, const AlterAction *action, Error *error) {
    switch (action->kind) {
    case ALTER_ADD_COLUMN:
    case ALTER_CHANGE_COLUMN:
    case ALTER_DROP_COLUMN:
    case ALTER_RENAME_COLUMN:
    case ALTER_SET_COLUMN_TYPE:
    case ALTER_SET_COLUMN_COMMENT:
    case ALTER_MOVE_COLUMN:
    case ALTER_REPLACE_COLUMNS:
        return change_columns(alteration, action, error);
    case ALTER_SET_PROPERTIES:
    case ALTER_UNSET_PROPERTIES:
        return change_properties(alteration, action, error);
    case ALTER_SET_OPTIONS:
        return set_options(alteration, &action->options, error);
    case ALTER_SET_LOCATION:
        return action->partition.count == 0
                   ? set_location(alteration, action, error)
                   : refuse(alteration, "moving a partition beside other changes", error);
    case ALTER_SET_PARTITION_SPEC:
        return refuse(alteration, "SET PARTITION SPEC, which is Iceberg's,", error);
    case ALTER_SET_DEFAULT:
    case ALTER_SET_NULLABILITY:
        return refuse(alteration, "DEFAULT or NOT NULL", error);
    case ALTER_ADD_KEY:
    case ALTER_DROP_KEY:
    case ALTER_RENAME_KEY:
        return refuse(alteration, "a key or index", error);
    default:
        return refuse(alteration, "RENAME, ADD PARTITION or DROP PARTITION beside other changes",
                      error);
    }
}

static size_t position_of(const MetaColumns *columns, const char *name) {
    size_t index = 0;
    while (index < columns->count && !name_equals(columns->items[index].name, name)) {
        index++;
    }
    return index;
}

static bool is_renamed(const AlterTableStatement *statement, const char *name) {
    for (size_t i = 0; i < statement->actions.count; i++) {
        const AlterAction *action = &statement->actions.items[i];
        bool renames = action->kind == ALTER_RENAME_COLUMN || action->kind == ALTER_CHANGE_COLUMN;
        if (renames && name_equals(action->name, name)) {
            return true;
        }
    }
    return false;
}

/* Old files stay as they are. Hive says nothing when they then read differently; Tarn refuses to
 * shift values into other columns, and warns when a column's old values are no longer found. */
static bool check_old_files(const Alteration *alteration, Error *error) {
    const HiveTable *hive = alteration->hive;
    Command *command = alteration->target->command;
    const MetaStorage *storage = &hive->table.definition->storage;
    const MetaColumns *after = &alteration->table.storage.columns;
    DataFile file = {0};
    if (!hive_describe_files(hive, alteration->arena, storage, "The table", &file, error)) {
        return false;
    }
    for (size_t i = 0; i < hive->data_column_count; i++) {
        const char *name = hive->table.columns.items[i].name;
        size_t position = position_of(after, name);
        bool kept = position < after->count;
        if (file.match == MATCH_BY_POSITION && kept && position != i) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "The files of table '%s' are read by position, so column '%s' would get "
                        "another's values; add and drop columns only at the end",
                        hive->table.name, name);
        }
        if (file.match != MATCH_BY_POSITION && !kept &&
            is_renamed(command->statement->alter_table, name)) {
            session_warn(command->session, WARNING_WARNING, ERROR_UNKNOWN_COLUMN,
                         "Existing files of table '%s' that call the column '%s' read as NULL "
                         "under its new name, as in Hive",
                         hive->table.name, name);
        }
    }
    return true;
}

static bool cascade(Alteration *alteration, Error *error) {
    enum {
        BATCH = 500
    };
    MetaCall *call = &alteration->target->call;
    const MetaTable *table = &alteration->table;
    TextList names = {0};
    bool fine = metastore_list_partitions(call, table, NULL, &names, error);
    for (size_t start = 0; fine && start < names.count; start += BATCH) {
        TextList batch = {.items = names.items + start,
                          .count = MINIMUM(BATCH, names.count - start)};
        MetaPartitions partitions = {0};
        fine = metastore_get_partitions(call, table, &batch, &partitions, error);
        for (size_t i = 0; i < partitions.count; i++) {
            partitions.items[i].storage.columns = table->storage.columns;
        }
        fine = fine && metastore_alter_partitions(call, table, &partitions, error);
    }
    if (!fine) {
        error_prefix(error, "Table '%s' has its new columns, but some of its partitions do not",
                     alteration->hive->table.name);
    }
    return fine;
}

static MetaColumns copy_columns(const HiveTable *hive, Arena *arena) {
    if (hive->has_spark_schema) {
        Fields data = {.items = hive->table.columns.items, .count = hive->data_column_count};
        return hive_columns_from_fields(arena, &data);
    }
    const MetaColumns *stored = &hive->table.definition->storage.columns;
    MetaColumns columns = {0};
    for (size_t i = 0; i < stored->count; i++) {
        vector_push(arena, &columns, stored->items[i]);
    }
    return columns;
}

static bool alter_definition(LakeTarget *target, const HiveTable *hive, Error *error) {
    const AlterTableStatement *statement = target->command->statement->alter_table;
    Arena *arena = target->command->arena;
    Alteration alteration = {
        .target = target, .arena = arena, .hive = hive, .table = *hive->table.definition};
    MetaTable *table = &alteration.table;
    table->parameters = properties_copy(arena, &table->parameters);
    table->storage.columns = copy_columns(hive, arena);
    if (hive->write_ids) {
        return refuse(&alteration, "ALTER, since it is transactional,", error);
    }
    for (size_t i = 0; i < statement->actions.count; i++) {
        if (!apply(&alteration, &statement->actions.items[i], error)) {
            return false;
        }
    }
    if (!alteration.changes_columns) {
        table->storage.columns = hive->table.definition->storage.columns;
    } else if (!check_old_files(&alteration, error) ||
               (hive->has_spark_schema && !spark_extend_schema(hive, arena, table, error))) {
        return false;
    }
    bool has_partitions = hive->keys.count > 0 && !hive->untracked;
    return metastore_alter_table(&target->call, table, error) &&
           (!alteration.cascade || !has_partitions || cascade(&alteration, error));
}

static bool rename_table(LakeTarget *target, TableName given, Error *error) {
    Command *command = target->command;
    ObjectName to = {given.catalog, given.database, given.table};
    to.catalog = to.catalog ? to.catalog : target->name.catalog;
    bool is_current = name_equals(to.catalog, command->session->catalog);
    to.database = to.database || (is_current && command->session->database) ? to.database
                                                                            : target->name.database;
    if (!resolve_qualify(command->session, &to, error) ||
        !lake_check_name("table", to.table, ERROR_BAD_TABLE_NAME, error)) {
        return false;
    }
    if (!name_equals(to.catalog, target->name.catalog)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support moving table '%s' to another catalog; use CREATE TABLE "
                    "... AS SELECT",
                    target->name.table);
    }
    const MetaTable *definition = lake_find_target(target, "rename", error);
    return definition && lake_check_deletable(target, definition, error) &&
           metastore_rename_table(&target->call, definition,
                                  hive_name_fold(command->arena, to.database),
                                  hive_name_fold(command->arena, to.table), error);
}

static bool all_actions_are(const AlterTableStatement *statement, AlterKind kind) {
    for (size_t i = 0; i < statement->actions.count; i++) {
        if (statement->actions.items[i].kind != kind) {
            return false;
        }
    }
    return statement->actions.count > 0;
}

static bool alter_hive_table(LakeTarget *target, Error *error) {
    const AlterTableStatement *statement = target->command->statement->alter_table;
    const HiveTable *hive = lake_open_target(target, "alter", error);
    if (!hive) {
        return false;
    }
    if (all_actions_are(statement, ALTER_ADD_PARTITION) ||
        all_actions_are(statement, ALTER_DROP_PARTITION)) {
        return lake_alter_partitions(target, hive, error);
    }
    if (statement->actions.count == 1 && all_actions_are(statement, ALTER_SET_LOCATION) &&
        statement->actions.items[0].partition.count > 0) {
        return lake_move_partition(target, hive, &statement->actions.items[0], error);
    }
    return alter_definition(target, hive, error);
}

/* `new_name` is NULL for any other change. */
static bool change_under_lock(LakeTarget *target, const TableName *new_name, Error *error) {
    if (!lake_lock(target, error)) {
        return false;
    }
    meta_cache_clear(target->call.store->cache);
    MetaLock *lock =
        metastore_lock(&target->call, target->name.database, target->name.table, NULL, error);
    bool changed = lock && (new_name ? rename_table(target, *new_name, error)
                                     : alter_hive_table(target, error));
    metastore_unlock(lock);
    lake_unlock(target);
    return changed;
}

bool command_lake_alter_table(Command *command, Error *error) {
    const AlterTableStatement *statement = command->statement->alter_table;
    LakeTarget target = {0};
    if (!lake_begin_change(command, statement->name, &target, error)) {
        return false;
    }
    if (statement->actions.count == 1 && all_actions_are(statement, ALTER_RENAME_TABLE)) {
        return change_under_lock(&target, &statement->actions.items[0].new_table, error);
    }
    const MetaTable *definition = lake_find_target(&target, "alter", error);
    if (definition && iceberg_is_table(definition)) {
        return command_iceberg_alter_table(&target, error);
    }
    return definition && change_under_lock(&target, NULL, error);
}

bool command_lake_rename_table(Command *command, Error *error) {
    const TablesStatement *statement = command->statement->tables;
    if (statement->names.count > 1) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "A metastore renames one table at a time, so Tarn does not support several in "
                    "one RENAME TABLE");
    }
    LakeTarget target = {0};
    return lake_begin_change(command, statement->names.items[0], &target, error) &&
           change_under_lock(&target, &statement->new_names.items[0], error);
}
