/* PUBLISH TABLE and UNPUBLISH TABLE. */
#include "command/lake/target.h"
#include "command/names.h"
#include "command/publish/publish.h"
#include "command/publish/snapshot.h"
#include "metastore/hive_type.h"

static bool unpublish(Command *command, const LocalTable *table, Error *error) {
    uint64_t count = 0;
    if (!publications_remove(command->session->instance->sync, table->id, &count, error)) {
        return false;
    }
    if (count == 0) {
        session_warn(command->session, WARNING_NOTE, ERROR_WRONG_OBJECT,
                     "Table '%s.%s' was not published", table->database, table->name);
    }
    return true;
}

static bool publish(Command *command, const LocalTable *table, Error *error) {
    const PublishStatement *statement = command->statement->publish;
    Arena *arena = command->arena;
    Sync *sync = command->session->instance->sync;
    const Catalog *target = sync_target(sync, arena);
    if (!target) {
        return fail(error, ERROR_OPTION_PREVENTS,
                    "Tables are published to the target of catalog sync, which is off; turn it on "
                    "with ALTER SYSTEM SET catalog_sync_target");
    }
    Publication publication = {
        .table_id = table->id,
        .catalog = target->name,
        .name = hive_name_fold(arena, statement->name
                                          ? statement->name
                                          : arena_printf(arena, "%s_published", table->name)),
        .every_seconds = statement->every_seconds,
        .tried_at = clock_wall(),
    };
    if (local_find_table(command->session->instance->local, arena, table->database,
                         publication.name)) {
        return fail(error, ERROR_TABLE_EXISTS,
                    "Cannot publish as '%s': a local table has that name. Publish AS another",
                    publication.name);
    }
    Publications earlier = {0};
    if (!lake_check_name("database", table->database, ERROR_BAD_DATABASE_NAME, error) ||
        !lake_check_name("table", publication.name, ERROR_BAD_TABLE_NAME, error) ||
        !publications_list(sync, arena, table->id, &earlier, error)) {
        return false;
    }
    /* Publishing once more, now, does not end a schedule. */
    for (size_t i = 0; i < earlier.count && statement->every_seconds == 0; i++) {
        if (name_equals(earlier.items[i].name, publication.name) &&
            name_equals(earlier.items[i].catalog, publication.catalog)) {
            publication.every_seconds = earlier.items[i].every_seconds;
        }
    }
    return publish_snapshot(command, table, &publication, statement->location, error) &&
           publication_store(sync, &publication, error);
}

bool command_publish(Command *command, Error *error) {
    ObjectName name = object_name(command->statement->publish->table);
    if (!resolve_qualify(command->session, &name, error)) {
        return false;
    }
    if (!catalog_is_internal(name.catalog)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Only local tables can be published, and '%s' is in catalog '%s'", name.table,
                    name.catalog);
    }
    const LocalTable *table = publish_lock_table(command, name.database, name.table, error);
    return table && (command->statement->kind == NODE_PUBLISH_TABLE ? publish : unpublish)(
                        command, table, error);
}
