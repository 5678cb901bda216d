#include "catalog/sync/remote.h"

#include "catalog/sync/placeholder.h"

#include <stdlib.h>
#include <string.h>

/* After a timeout the statement has waited long enough, and the settler looks instead. */
static bool should_look(const SyncWork *work) {
    return work->call.in_doubt && !work->call.timed_out;
}

/* These two keep what the call says about the change that failed. */
static bool look_at_table(SyncWork *work, const char *database, const char *name,
                          MetaTable **entry) {
    MetaCall look = work->call;
    bool seen = metastore_find_table(&look, database, name, entry, &(Error){0});
    work->call.timed_out = look.timed_out;
    return seen;
}

static bool look_at_database(SyncWork *work, const char *name, MetaDatabase **database) {
    MetaCall look = work->call;
    bool seen = metastore_find_database(&look, name, database, &(Error){0});
    work->call.timed_out = look.timed_out;
    return seen;
}

bool remote_register_database(SyncWork *work, const char *name, int64_t change_id, Error *error) {
    MetaDatabase database = {.name = name};
    placeholder_set_number(work->arena, &database.parameters, PARAMETER_TENANT_ID,
                           work->sync->tenant_id);
    if (change_id != 0) {
        placeholder_set_number(work->arena, &database.parameters, PARAMETER_CHANGE_ID, change_id);
    }
    MetaDatabase *found = NULL;
    return metastore_create_database(&work->call, &database, error) ||
           error->code == ERROR_DATABASE_EXISTS ||
           (should_look(work) && look_at_database(work, name, &found) && found);
}

bool remote_create_placeholder(SyncWork *work, const LocalTable *table, Error *error) {
    const MetaTable *wanted = placeholder_make(work->sync, work->arena, table, NULL);
    if (metastore_create_table(&work->call, wanted, error)) {
        return true;
    }
    if (error->code == ERROR_UNKNOWN_DATABASE) {
        if (!remote_register_database(work, table->database, 0, error)) {
            /* Whatever came of that, no placeholder was made. */
            work->call.in_doubt = false;
            return false;
        }
        if (metastore_create_table(&work->call, wanted, error)) {
            return true;
        }
    }
    /* "It exists" may be the metastore's own retry meeting its first attempt. */
    MetaTable *found = NULL;
    if ((error->code != ERROR_TABLE_EXISTS && !should_look(work)) ||
        !look_at_table(work, table->database, table->name, &found) || !found) {
        return false;
    }
    return placeholder_stands_for(work->sync, found, table->id) ||
           fail(error, ERROR_TABLE_EXISTS,
                "Table '%s.%s' already exists in catalog '%s', the sync target: it is %s%s",
                table->database, table->name, work->target->name,
                placeholder_describe(work->sync, work->arena, found),
                placeholder_is_own(work->sync, found) ? ", left over; DROP TABLE removes it" : "");
}

static bool alter_entry(SyncWork *work, const MetaTable *wanted, Error *error) {
    MetaTable *found = NULL;
    return metastore_alter_table(&work->call, wanted, error) ||
           (should_look(work) && look_at_table(work, wanted->database, wanted->name, &found) &&
            placeholder_is_own(work->sync, found) &&
            placeholder_number(&found->parameters, PARAMETER_CHANGE_ID) ==
                placeholder_number(&wanted->parameters, PARAMETER_CHANGE_ID) &&
            found->storage.columns.count == wanted->storage.columns.count);
}

bool remote_replace_placeholder(SyncWork *work, const MetaTable *wanted, int64_t change_id,
                                Error *error) {
    if (alter_entry(work, wanted, error)) {
        return true;
    }
    if (error->code != ERROR_WRONG_USAGE) {
        return false;
    }
    /* The metastore compares old and new types position by position, as far as the shorter list
     * goes. Passing through no columns gets round that. Dropping and creating would too, but it
     * would free the name for a moment and lose the entry's grants. */
    MetaTable bridge = *wanted;
    bridge.storage.columns = (MetaColumns){0};
    bridge.parameters = properties_copy(work->arena, &wanted->parameters);
    placeholder_set_number(work->arena, &bridge.parameters, PARAMETER_CHANGE_ID, change_id);
    if (!alter_entry(work, &bridge, error)) {
        return false;
    }
    bool replaced = alter_entry(work, wanted, error);
    work->call.in_doubt = !replaced;
    return replaced;
}

bool remote_remove_placeholder(SyncWork *work, const MetaTable *entry, Error *error) {
    MetaTable *found = NULL;
    int64_t table_id = placeholder_number(&entry->parameters, PARAMETER_TABLE_ID);
    return metastore_drop_table(&work->call, entry->database, entry->name, false, error) ||
           error->code == ERROR_NO_SUCH_TABLE ||
           (should_look(work) && look_at_table(work, entry->database, entry->name, &found) &&
            !placeholder_stands_for(work->sync, found, table_id));
}

bool remote_remove_database(SyncWork *work, const char *name, Error *error) {
    if (name_equals(name, "default")) {
        sync_warn(work, ERROR_METASTORE, "Database 'default' stays in catalog '%s': it is built in",
                  work->target->name);
        return true;
    }
    if (metastore_drop_database(&work->call, name, false, error)) {
        return true;
    }
    if (error->code == ERROR_DATABASE_NOT_EMPTY) {
        sync_warn(work, error->code,
                  "Database '%s' stays in catalog '%s': someone else has just put a table in it",
                  name, work->target->name);
        return true;
    }
    MetaDatabase *found = NULL;
    return error->code == ERROR_UNKNOWN_DATABASE ||
           (should_look(work) && look_at_database(work, name, &found) && !found);
}

static int compare_tables(const void *a, const void *b) {
    return strcmp(((const MetaTable *)a)->name, ((const MetaTable *)b)->name);
}

static bool fetch_tables(MetaCall *call, const char *database, MetaTables *tables, Error *error) {
    TextList names = {0};
    if (!metastore_list_tables(call, database, &names, error) ||
        !metastore_get_tables(call, database, &names, tables, error)) {
        return false;
    }
    if (tables->count > 1) {
        qsort(tables->items, tables->count, sizeof *tables->items, compare_tables);
    }
    return true;
}

bool remote_tables(SyncWork *work, const char *database, MetaTables *tables, Error *error) {
    *tables = (MetaTables){0};
    return fetch_tables(&work->call, database, tables, error) ||
           error->code == ERROR_UNKNOWN_DATABASE;
}

bool sync_list_remote_tables(MetaCall *call, const char *database, RemoteNames *names,
                             Error *error) {
    MetaTables tables = {0};
    if (!fetch_tables(call, database, &tables, error)) {
        return false;
    }
    for (size_t i = 0; i < tables.count; i++) {
        RemoteName name = {
            .name = tables.items[i].name,
            .view = strcmp(tables.items[i].kind, META_VIEW) == 0,
            .placeholder = sync_is_placeholder(&tables.items[i]),
        };
        vector_push(call->arena, names, name);
    }
    return true;
}
