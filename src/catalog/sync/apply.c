/* Local DDL under sync: the order of each statement's steps. */
#include "catalog/sync/apply.h"

#include "catalog/sync/placeholder.h"
#include "catalog/sync/remote.h"
#include "catalog/sync/settle.h"
#include "metastore/hive_type.h"

/* The last step of CREATE and ALTER: the local commit closes the intent. */
static bool conclude(SyncWork *work, Intent *intent, bool applied, const LocalChange *change,
                     Error *error) {
    LocalHook hook = {intent_erase_hook, intent};
    if (applied && (change ? local_apply(work->session, work->arena, change, 1, &hook, error)
                           : intent_erase(work->sync, intent, error))) {
        return true;
    }
    settle_failed_statement(work, intent, applied);
    return false;
}

bool apply_create_database(SyncWork *work, const char *name, const LocalChange *change,
                           Error *error) {
    Intent intent = intent_make(work, INTENT_CREATE_DATABASE, name, NULL);
    return placeholder_check_database_name(name, error) &&
           settle_name(work, name, NULL, &(bool){false}, error) &&
           intent_write(work->sync, &intent, error) &&
           conclude(work, &intent, remote_register_database(work, name, intent.id, error), change,
                    error);
}

bool apply_create_placeholder(SyncWork *work, const LocalTable *table, const LocalChange *change,
                              Error *error) {
    Intent intent = intent_make(work, INTENT_CREATE_TABLE, table->database, table->name);
    intent.table_id = table->id;
    return intent_write(work->sync, &intent, error) &&
           conclude(work, &intent, remote_create_placeholder(work, table, error), change, error);
}

bool apply_update_placeholder(SyncWork *work, const LocalTable *table, const MetaTable *entry,
                              const LocalChange *change, Error *error) {
    Intent intent = intent_make(work, INTENT_ALTER_TABLE, table->database, table->name);
    intent.table_id = table->id;
    intent.schema_version = change ? change->before->schema_version : table->schema_version;
    intent.old_definition = entry->original;
    MetaTable *wanted = placeholder_make(work->sync, work->arena, table, entry);
    placeholder_set_number(work->arena, &wanted->parameters, PARAMETER_CHANGE_ID, intent.id);

    work->sync->alters_running++;
    bool updated =
        intent_write(work->sync, &intent, error) &&
        conclude(work, &intent, remote_replace_placeholder(work, wanted, intent.id, error), change,
                 error);
    work->sync->last_alter_ended = clock_wall();
    work->sync->alters_running--;
    return updated;
}

/* The remote half of a DROP whose intent is written. */
static bool finish_drop(SyncWork *work, Intent *intent, bool *found, Error *error) {
    if (settle_remotely(work, intent, found, error)) {
        settle_forget(work, intent);
        return true;
    }
    settle_later(work, intent, true);
    return false;
}

bool apply_remove_orphan(SyncWork *work, const MetaTable *entry, Error *error) {
    Intent intent = intent_make(work, INTENT_DROP_TABLE, entry->database, entry->name);
    intent.table_id = placeholder_number(&entry->parameters, PARAMETER_TABLE_ID);
    return intent_write(work->sync, &intent, error) &&
           finish_drop(work, &intent, &(bool){false}, error);
}

static void warn_only_local(SyncWork *work, const LocalTable *table, const char *done) {
    sync_warn(
        work, ERROR_METASTORE,
        "Table '%s.%s' was %s only locally: catalog '%s' holds no placeholder of it; see SHOW "
        "SYNC STATUS",
        table->database, table->name, done, work->target->name);
}

static bool can_be_remote(const LocalTable *table) {
    return hive_name_is_valid(table->database) && hive_name_is_valid(table->name);
}

static bool create_table(SyncWork *work, const LocalChange *change, Error *error) {
    const LocalTable *table = change->after;
    return (!change->query || sync_allow_create_as_select(work->sync, error)) &&
           placeholder_check_names(table, error) &&
           settle_name(work, table->database, table->name, &(bool){false}, error) &&
           apply_create_placeholder(work, table, change, error);
}

static bool alter_table(SyncWork *work, const LocalChange *change, Error *error) {
    const LocalTable *table = change->before;
    if ((!name_equals(table->database, change->after->database) ||
         !name_equals(table->name, change->after->name)) &&
        !sync_allow_rename(work->sync, error)) {
        return false;
    }
    MetaTable *entry = NULL;
    if (can_be_remote(table) &&
        !(settle_name(work, table->database, table->name, &(bool){false}, error) &&
          metastore_find_table(&work->call, table->database, table->name, &entry, error))) {
        return false;
    }
    if (entry && placeholder_stands_for(work->sync, entry, table->id)) {
        return placeholder_check_names(change->after, error) &&
               apply_update_placeholder(work, change->after, entry, change, error);
    }
    if (!local_apply(work->session, work->arena, change, 1, NULL, error)) {
        return false;
    }
    warn_only_local(work, table, "altered");
    return true;
}

static bool drop_table(SyncWork *work, const LocalChange *change, Error *error) {
    const LocalTable *table = change->before;
    Intent intent = intent_make(work, INTENT_DROP_TABLE, table->database, table->name);
    intent.table_id = table->id;
    LocalHook hook = {intent_write_hook, &intent};
    bool remote = can_be_remote(table);
    if (!local_apply(work->session, work->arena, change, 1, remote ? &hook : NULL, error)) {
        return false;
    }
    bool found = false;
    if (remote && !finish_drop(work, &intent, &found, error)) {
        error_prefix(error,
                     "The local table '%s.%s' is gone (dropped), but its placeholder may remain; "
                     "repeat the DROP TABLE to remove that",
                     table->database, table->name);
        return false;
    }
    if (!found) {
        warn_only_local(work, table, "dropped");
    }
    return true;
}

static bool check_holds_only_own(SyncWork *work, const char *database, Error *error) {
    MetaTables tables = {0};
    if (!remote_tables(work, database, &tables, error)) {
        return false;
    }
    for (size_t i = 0; i < tables.count; i++) {
        const MetaTable *entry = &tables.items[i];
        if (!placeholder_is_own(work->sync, entry)) {
            return fail(error, ERROR_DATABASE_NOT_EMPTY,
                        "Can't drop database '%s': in catalog '%s' it holds '%s', %s; drop that "
                        "first, or turn sync off to drop only the local database",
                        database, work->target->name, entry->name,
                        placeholder_describe(work->sync, work->arena, entry));
        }
    }
    return true;
}

typedef struct DatabaseDrop {
    const char *name;
    Intent *intent; /* NULL if the drop is only local */
} DatabaseDrop;

static bool record_database_drop(void *context, DbConnection *connection, Error *error) {
    const DatabaseDrop *drop = context;
    return dropped_databases_add(connection, drop->name, error) &&
           (!drop->intent || intent_write_hook(drop->intent, connection, error));
}

static bool drop_local_database(Session *session, Arena *arena, const LocalChange *change,
                                Intent *intent, Error *error) {
    LocalHook hook = {record_database_drop, &(DatabaseDrop){change->database->name, intent}};
    return local_apply(session, arena, change, 1, &hook, error);
}

static bool drop_database(SyncWork *work, const LocalChange *change, Error *error) {
    const char *name = change->database->name;
    if (!hive_name_is_valid(name)) {
        return drop_local_database(work->session, work->arena, change, NULL, error);
    }
    Intent intent = intent_make(work, INTENT_DROP_DATABASE, name, NULL);
    if (!check_holds_only_own(work, name, error) ||
        !drop_local_database(work->session, work->arena, change, &intent, error)) {
        return false;
    }
    if (!finish_drop(work, &intent, &(bool){false}, error)) {
        error_prefix(error,
                     "The local database '%s' is gone (dropped), but it may remain in the "
                     "metastore; repeat the DROP DATABASE to remove it there",
                     name);
        return false;
    }
    return true;
}

static bool is_synced_kind(const LocalChange *change) {
    const LocalTable *table = change->after ? change->after : change->before;
    return change->kind != LOCAL_TRUNCATE_TABLE &&
           (!table || (!table->view && !table->external && !table->temporary));
}

bool sync_apply(Session *session, Arena *arena, const LocalChange *change, Error *error) {
    Sync *sync = session->instance->sync;
    const Catalog *target = is_synced_kind(change) ? sync_target(sync, arena) : NULL;
    if (!target) {
        return change->kind == LOCAL_DROP_DATABASE
                   ? drop_local_database(session, arena, change, NULL, error)
                   : local_apply(session, arena, change, 1, NULL, error);
    }
    if (!metastore_check_writable(target->metastore, error)) {
        error_prefix(error, "Cannot sync this statement");
        return false;
    }
    SyncWork work = sync_work(sync, arena, session, target);
    switch (change->kind) {
    case LOCAL_CREATE_DATABASE:
        return apply_create_database(&work, change->database->name, change, error);
    case LOCAL_DROP_DATABASE:
        return drop_database(&work, change, error);
    case LOCAL_CREATE_TABLE:
        return create_table(&work, change, error);
    case LOCAL_ALTER_TABLE:
        return alter_table(&work, change, error);
    default:
        return drop_table(&work, change, error);
    }
}

static bool drop_missing_table(SyncWork *work, const char *database, const char *table,
                               bool *removed, Error *error) {
    MetaTable *entry = NULL;
    if (!metastore_find_table(&work->call, database, table, &entry, error)) {
        return false;
    }
    if (entry && placeholder_is_own(work->sync, entry)) {
        *removed = true;
        return metastore_check_writable(work->call.store, error) &&
               apply_remove_orphan(work, entry, error);
    }
    return !entry || *removed ||
           fail(error, ERROR_NOT_SUPPORTED,
                "Table '%s.%s' is not local, and is read-only through 'internal': in catalog '%s' "
                "it is %s; use SET CATALOG %s to work on it there",
                database, table, work->target->name,
                placeholder_describe(work->sync, work->arena, entry), work->target->name);
}

static bool drop_missing_database(SyncWork *work, const char *name, bool *removed, Error *error) {
    MetaDatabase *database = NULL;
    if (!metastore_find_database(&work->call, name, &database, error)) {
        return false;
    }
    if (!database || *removed) {
        return true;
    }
    if (placeholder_number(&database->parameters, PARAMETER_TENANT_ID) != work->sync->tenant_id) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Database '%s' is not local, and is read-only through 'internal'; use SET "
                    "CATALOG %s to drop it there",
                    name, work->target->name);
    }
    *removed = true;
    Intent intent = intent_make(work, INTENT_DROP_DATABASE, name, NULL);
    return metastore_check_writable(work->call.store, error) &&
           check_holds_only_own(work, name, error) && intent_write(work->sync, &intent, error) &&
           finish_drop(work, &intent, &(bool){false}, error);
}

bool sync_drop_missing(Session *session, Arena *arena, const char *database, const char *table,
                       bool *removed, Error *error) {
    *removed = false;
    const Catalog *target = sync_target(session->instance->sync, arena);
    if (!target) {
        return true;
    }
    SyncWork work = sync_work(session->instance->sync, arena, session, target);
    return settle_name(&work, database, table, removed, error) &&
           (table ? drop_missing_table(&work, database, table, removed, error)
                  : drop_missing_database(&work, database, removed, error));
}
