#include "table/iceberg/write/commit.h"

#include "base/log.h"
#include "base/random.h"
#include "metastore/failure.h"
#include "table/iceberg/write/entry.h"

#include <string.h>

enum {
    MAX_ATTEMPTS = 20,
    BACKOFF_MICROS = 20000,
};

typedef enum Fate {
    FATE_COMMITTED,
    FATE_FAILED,
    FATE_OVERTAKEN, /* it may be proposed again */
    FATE_UNKNOWN,
} Fate;

typedef struct Attempt {
    IcebergTarget *target;
    MetaLock *lock;
    MetaCall call;               /* which KILL does not reach, since that would hide the outcome */
    const IcebergMetadata *base; /* NULL for a new table */
    const IcebergMetadata *next;
    const char *location; /* of `next`; NULL where the catalog writes it */
    TextList expired;
} Attempt;

/* Takes "00012-<uuid>.metadata.json" and "v12.metadata.json". */
static int64_t next_version(const char *location) {
    const char *name = location ? path_name(location) : "";
    name += *name == 'v';
    int64_t version = 0;
    bool numbered = slice_to_integer((Slice){name, strcspn(name, "-.")}, &version);
    return numbered && version >= 0 && version < INT32_MAX ? version + 1 : 0;
}

static bool write_metadata(Attempt *attempt, Error *error) {
    IcebergTarget *target = attempt->target;
    Arena *arena = target->call.arena;
    IcebergTarget after = *target;
    after.files.metadata = attempt->next;
    const char *prefix = arena_printf(arena, "%s/%05d-", iceberg_metadata_folder(&after),
                                      (int)next_version(target->metadata_location));
    attempt->location = iceberg_new_file_name(target, arena, prefix, ".metadata.json");
    return iceberg_write_file(target, attempt->location, json_to_slice(arena, attempt->next->json),
                              error);
}

/* A metastore compares columns by position, and refuses most changes of type, which dropping or
 * moving a column looks like. So those after the first such change follow in a second step; until
 * then the entry lacks them, which no reader of Iceberg notices. */
static bool swap_entry(Attempt *attempt, MetaTable *entry, Error *error) {
    const MetaColumns *before = &attempt->target->definition->storage.columns;
    MetaColumns *columns = &entry->storage.columns;
    size_t count = columns->count;
    for (size_t i = 0; i < MINIMUM(before->count, columns->count); i++) {
        if (strcmp(before->items[i].type, columns->items[i].type) != 0) {
            columns->count = i;
        }
    }
    if (!metastore_swap_table(&attempt->call, entry, attempt->target->metadata_location, error)) {
        return false;
    }
    if (columns->count < count) {
        columns->count = count;
        if (!metastore_swap_table(&attempt->call, entry, attempt->location, error)) {
            log_event(LOG_WARNING, "The metastore's entry for '%s' lacks some columns: %s",
                      attempt->target->name, error->message);
        }
    }
    return true;
}

static bool send_change(Attempt *attempt, const json_t *updates, Error *error) {
    const IcebergTarget *target = attempt->target;
    Arena *arena = target->call.arena;
    if (!attempt->location) {
        const json_t *request =
            json_own(arena, json_pack("{s:O, s:O}", "requirements",
                                      iceberg_requirements(arena, attempt->base, updates),
                                      "updates", updates));
        return metastore_update_iceberg(&attempt->call, target->definition->database,
                                        target->definition->name, json_to_slice(arena, request),
                                        error);
    }
    MetaTable entry = iceberg_entry_of(arena, target->definition, attempt->base, attempt->next,
                                       attempt->location);
    return attempt->base ? swap_entry(attempt, &entry, error)
                         : metastore_create_table(&attempt->call, &entry, error);
}

static bool has_same(const json_t *a, const json_t *b, const char *key) {
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* Whether the table, read again, shows the attempt. */
static bool shows_attempt(const Attempt *attempt, const IcebergTarget *now) {
    const IcebergMetadata *metadata = now->files.metadata;
    const IcebergMetadata *next = attempt->next;
    if (!attempt->base) {
        return true; /* It has the new table's UUID. */
    }
    if (next->snapshot && !iceberg_find_snapshot(attempt->base, next->snapshot->id)) {
        return iceberg_find_snapshot(metadata, next->snapshot->id) != NULL;
    }
    if (!attempt->location) {
        return metadata->format_version == next->format_version &&
               metadata->snapshots.count == next->snapshots.count &&
               has_same(metadata->json, next->json, "properties") &&
               has_same(metadata->json, next->json, "location") &&
               has_same(metadata->schema->json, next->schema->json, "fields") &&
               json_equal(metadata->spec->fields_json, next->spec->fields_json);
    }
    bool found = strcmp(now->metadata_location, attempt->location) == 0;
    const json_t *log = json_object_get(metadata->json, "metadata-log");
    for (size_t i = 0; !found && i < json_array_size(log); i++) {
        const char *path = json_text_at(json_array_get(log, i), "metadata-file");
        found = path && strcmp(path, attempt->location) == 0;
    }
    return found;
}

/* After a failure that may have come after the change. `error` is that failure. */
static Fate learn_fate(const Attempt *attempt, Error *error) {
    IcebergTarget now = *attempt->target;
    now.call = attempt->call;
    now.files.access = storage_access_child(now.call.arena, now.files.access, NULL);
    Error look = {0};
    bool seen = iceberg_target_reload(&now, &look);
    if (seen && shows_attempt(attempt, &now)) {
        return FATE_COMMITTED;
    }
    bool absent = seen || (!attempt->base &&
                           (look.code == ERROR_NO_SUCH_TABLE || look.code == ERROR_CONFLICT));
    if (absent && !attempt->call.pending) {
        return error->code == ERROR_CONFLICT ? FATE_OVERTAKEN : FATE_FAILED;
    }
    error_set(error, ERROR_METASTORE,
              "It is unknown whether the change to table '%s' was committed, so no file was "
              "deleted. Check the table before you run the statement again. The cause: %s",
              now.name, error->message);
    return FATE_UNKNOWN;
}

static Fate try_commit(Attempt *attempt, IcebergProposer propose, void *context, Error *error) {
    IcebergTarget *target = attempt->target;
    Arena *arena = target->call.arena;
    json_t *updates = json_own(arena, json_array());
    if (target->creation) {
        json_array_extend(updates, target->creation);
    } else if (iceberg_target_reload(target, error)) {
        attempt->base = target->files.metadata;
    } else {
        return FATE_FAILED;
    }
    if (propose && !propose(context, target, updates, error)) {
        return FATE_FAILED;
    }
    if (json_array_size(updates) == 0) {
        return FATE_COMMITTED;
    }
    if (attempt->base && !attempt->base->uuid) {
        iceberg_add_update(updates, "assign-uuid", "{s:s}", "uuid", iceberg_new_uuid(arena));
    }
    attempt->next = iceberg_apply_updates(arena, attempt->base, target->metadata_location, updates,
                                          &attempt->expired, error);
    if (!attempt->next ||
        (!metastore_takes_updates(target->call.store) && !write_metadata(attempt, error)) ||
        (target->before_commit && !target->before_commit(target->before_commit_context, error)) ||
        (attempt->lock && !metastore_check_lock(&target->call, attempt->lock, error)) ||
        !cancel_check(target->call.cancel, error)) {
        return FATE_FAILED;
    }
    if (send_change(attempt, updates, error)) {
        return FATE_COMMITTED;
    }
    if (attempt->call.in_doubt) {
        return learn_fate(attempt, error);
    }
    if (error->code == ERROR_CONFLICT && !attempt->base) {
        meta_refuse_table(&target->call, ERROR_TABLE_EXISTS, target->definition->database,
                          target->definition->name, error);
    }
    return error->code == ERROR_CONFLICT ? FATE_OVERTAKEN : FATE_FAILED;
}

static void settle(const Attempt *attempt) {
    IcebergTarget *target = attempt->target;
    if (!attempt->next) {
        return;
    }
    if (attempt->location &&
        iceberg_flag_property(attempt->next, "write.metadata.delete-after-commit.enabled", false)) {
        iceberg_delete_files(target, &attempt->expired);
    }
    target->files.metadata = attempt->next;
    target->metadata_location = attempt->location;
    target->creation = NULL;
}

static Fate commit_until_settled(IcebergTarget *target, MetaLock *lock, IcebergProposer propose,
                                 void *context, Error *error) {
    size_t prepared = target->written.count;
    for (int64_t number = 1;; number++) {
        Attempt attempt = {.target = target, .lock = lock, .call = target->call};
        attempt.call.cancel = NULL;
        Fate fate = try_commit(&attempt, propose, context, error);
        if (fate == FATE_COMMITTED) {
            settle(&attempt);
        }
        if (fate != FATE_OVERTAKEN || number == MAX_ATTEMPTS) {
            return fate;
        }
        iceberg_abandon(target, prepared);
        if (!cancel_sleep(target->call.cancel, random_id() % (number * BACKOFF_MICROS), error)) {
            return FATE_FAILED;
        }
    }
}

bool iceberg_commit(IcebergTarget *target, IcebergProposer propose, void *context, Error *error) {
    MetaLock *own = NULL;
    bool wants_lock =
        !target->lock && !target->creation &&
        iceberg_flag_property(target->files.metadata, "engine.hive.lock-enabled", true);
    if (wants_lock) {
        own = metastore_lock(&target->call, target->definition->database, target->definition->name,
                             NULL, error);
    }
    Fate fate = wants_lock && !own ? FATE_FAILED
                                   : commit_until_settled(target, own ? own : target->lock, propose,
                                                          context, error);
    metastore_unlock(own);
    if (fate == FATE_COMMITTED || fate == FATE_UNKNOWN) {
        target->written.count = 0;
    }
    iceberg_abandon(target, 0);
    return fate == FATE_COMMITTED;
}

static json_t *properties_json(const Properties *properties) {
    json_t *object = json_object();
    for (size_t i = 0; i < properties->count; i++) {
        if (json_object_set_new(object, properties->items[i].key,
                                json_string(properties->items[i].value)) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static const char *default_location(IcebergTarget *target, Error *error) {
    const MetaTable *definition = target->definition;
    MetaDatabase *database = NULL;
    if (!metastore_find_database(&target->call, definition->database, &database, error)) {
        return NULL;
    }
    if (!database) {
        meta_refuse_database(&target->call, ERROR_UNKNOWN_DATABASE, definition->database, error);
        return NULL;
    }
    if (!database->location) {
        error_set(error, ERROR_METASTORE,
                  "Database '%s' has no location; give the table a LOCATION", database->name);
        return NULL;
    }
    return path_join(target->call.arena, database->location, definition->name);
}

/* As much of the metadata as iceberg_add_creation reads. */
static json_t *draft_metadata(IcebergTarget *target, const IcebergBlueprint *blueprint,
                              Error *error) {
    Arena *arena = target->call.arena;
    const char *location =
        blueprint->location ? blueprint->location : default_location(target, error);
    if (!location) {
        return NULL;
    }
    json_t *draft =
        json_pack("{s:s, s:i, s:s, s:[O], s:[{s:i, s:O}], s:o}", "table-uuid",
                  iceberg_new_uuid(arena), "format-version", blueprint->format_version, "location",
                  location, "schemas", blueprint->schema, "partition-specs", "spec-id", 0, "fields",
                  blueprint->spec_fields, "properties", properties_json(&blueprint->properties));
    if (!draft) {
        error_set(error, ERROR_INVALID_CHARACTERS, "A property or the location is not UTF-8");
    }
    return json_own(arena, draft);
}

/* The catalog may choose other ids, and adds properties of its own. */
static json_t *ask_for_metadata(IcebergTarget *target, const IcebergBlueprint *blueprint,
                                bool staged, Error *error) {
    Arena *arena = target->call.arena;
    Properties properties = properties_copy(arena, &blueprint->properties);
    properties_set(arena, &properties, "format-version",
                   arena_printf(arena, "%d", blueprint->format_version));
    const json_t *request =
        json_own(arena, json_pack("{s:s, s:s*, s:O, s:{s:i, s:O}, s:b, s:o}", "name",
                                  target->definition->name, "location", blueprint->location,
                                  "schema", blueprint->schema, "partition-spec", "spec-id", 0,
                                  "fields", blueprint->spec_fields, "stage-create", staged,
                                  "properties", properties_json(&properties)));
    Slice metadata = {0};
    if (!request) {
        error_set(error, ERROR_INVALID_CHARACTERS, "A property or the location is not UTF-8");
        return NULL;
    }
    if (!metastore_create_iceberg(&target->call, target->definition->database,
                                  target->definition->name, json_to_slice(arena, request),
                                  &metadata, error)) {
        return NULL;
    }
    return json_own(arena, json_loadb(metadata.data, metadata.length, JSON_ALLOW_NUL, NULL));
}

bool iceberg_begin_table(IcebergTarget *target, const IcebergBlueprint *blueprint, bool filled,
                         Error *error) {
    Arena *arena = target->call.arena;
    bool remote = metastore_takes_updates(target->call.store);
    const json_t *draft = remote ? ask_for_metadata(target, blueprint, filled, error)
                                 : draft_metadata(target, blueprint, error);
    if (!draft) {
        return false;
    }
    json_t *creation = json_own(arena, json_array());
    iceberg_add_creation(creation, draft);
    target->files.metadata = iceberg_apply_updates(arena, NULL, NULL, creation, NULL, error);
    target->creation = remote && !filled ? NULL : creation;
    return target->files.metadata != NULL;
}
