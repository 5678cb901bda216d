/* Each snapshot is a whole copy. What Tarn must remember is kept in the Iceberg table itself, so
 * that it changes in the same commit. */
#include "command/publish/snapshot.h"

#include "catalog/transaction.h"
#include "command/iceberg/run.h"
#include "engine/engine.h"
#include "sql/parse.h"
#include "table/iceberg/write/reachable.h"
#include "table/iceberg/write/types.h"

#include <string.h>

#define SOURCE_PROPERTY "tarn.publish.source"
/* The write id of the last commit, which the name of its metadata file holds too. */
#define COMMIT_PROPERTY "tarn.publish.commit"
/* A JSON object, from a local column's id to its field's. */
#define COLUMNS_PROPERTY "tarn.publish.columns"
/* In a snapshot's summary. */
#define DIGEST_KEY "tarn.publish.digest"

enum {
    FORMAT_VERSION = 2,
    KEPT_SNAPSHOTS = 10,
    KEPT_MILLISECONDS = 3600000, /* after a snapshot is superseded */
};

typedef struct Publishing {
    const LocalTable *table;
    Publication *publication;
    const char *location;
} Publishing;

typedef struct Copy {
    IcebergRun *run;
    const Publishing *request;
    json_t *updates;             /* of the schema and the properties */
    const IcebergMetadata *next; /* with those */
    IcebergChange *change;       /* NULL if the rows are as they were */
    TextList garbage;
} Copy;

static const char *source_of(const Copy *copy) {
    return publication_source(copy->run->session->instance->sync, copy->run->arena,
                              copy->request->table->id);
}

static bool check_own(const Copy *copy, const IcebergTarget *target, Error *error) {
    const Properties *properties = &target->files.metadata->properties;
    const char *source = properties_get(properties, SOURCE_PROPERTY);
    const char *commit = properties_get(properties, COMMIT_PROPERTY);
    bool own = source && strcmp(source, source_of(copy)) == 0;
    return (own && commit && strstr(path_name(target->metadata_location), commit)) ||
           fail(error, ERROR_TABLE_EXISTS,
                "Cannot publish to '%s': %s. Drop it, or publish AS another name", target->name,
                own ? "someone else has committed to it" : "it was not published from this table");
}

/* A column keeps its field while Iceberg lets the type follow; otherwise it gets a new one. All are
 * optional, and TIME, which can pass 24 hours, is text. */
static json_t *field_for(Arena *arena, const Field *column, const IcebergField *earlier,
                         IcebergNumbering *numbering, Error *error) {
    Field field = *column;
    field.required = false;
    field.type = field.type.kind == TYPE_TIME ? type_of(TYPE_TEXT) : field.type;
    IcebergNumbering after = *numbering;
    json_t *json = json_array_get(
        json_own(arena, iceberg_fields_json(&after, &(Fields){.items = &field, .count = 1}, error)),
        0);
    if (json && earlier &&
        iceberg_can_promote(arena, json_own(arena, json_string(earlier->type.name)),
                            json_object_get(json, "type"))) {
        json_object_set_new(json, "id", json_integer(earlier->id));
    } else {
        *numbering = after;
    }
    return json;
}

/* `metadata` is NULL for a new table. `ids` receives the value of COLUMNS_PROPERTY. */
static json_t *schema_for(const Copy *copy, const IcebergMetadata *metadata,
                          IcebergNumbering *numbering, json_t *ids, Error *error) {
    Arena *arena = copy->run->arena;
    const LocalColumns *columns = &copy->request->table->columns;
    const char *stored = metadata ? properties_get(&metadata->properties, COLUMNS_PROPERTY) : NULL;
    const json_t *known = json_own(arena, stored ? json_loads(stored, 0, NULL) : NULL);
    json_t *schema =
        json_own(arena, json_pack("{s:s, s:i, s:[]}", "type", "struct", "schema-id", 0, "fields"));
    for (size_t i = 0; i < columns->count; i++) {
        const Field *column = &columns->items[i].field;
        const char *key = arena_printf(arena, "%d", column->id);
        const IcebergField *earlier =
            metadata ? iceberg_find_field(&metadata->schema->fields,
                                          (int32_t)json_integer_value(json_object_get(known, key)))
                     : NULL;
        json_t *field = field_for(arena, column, earlier, numbering, error);
        if (!field) {
            return NULL;
        }
        json_array_append(json_object_get(schema, "fields"), field);
        json_object_set(ids, key, json_object_get(field, "id"));
    }
    return schema;
}

static bool begin_table(Copy *copy, Error *error) {
    IcebergRun *run = copy->run;
    Arena *arena = run->arena;
    MetaDatabase *database = NULL;
    IcebergBlueprint blueprint = {
        .schema = schema_for(copy, NULL, &(IcebergNumbering){.format_version = FORMAT_VERSION},
                             json_own(arena, json_object()), error),
        .spec_fields = json_own(arena, json_array()),
        .format_version = FORMAT_VERSION,
        .location = copy->request->location,
    };
    properties_set(arena, &blueprint.properties, SOURCE_PROPERTY, source_of(copy));
    properties_set(arena, &blueprint.properties, "write.metadata.delete-after-commit.enabled",
                   "true");
    properties_set(arena, &blueprint.properties, "write.metadata.previous-versions-max", "10");
    /* A database that is older than sync is not there yet. */
    return blueprint.schema &&
           metastore_find_database(&run->call, run->lake->name.database, &database, error) &&
           (database ||
            metastore_create_database(&run->call, &(MetaDatabase){.name = run->lake->name.database},
                                      error)) &&
           iceberg_begin_table(iceberg_run_create(run), &blueprint, true, error);
}

static bool open_table(Copy *copy, Error *error) {
    IcebergRun *run = copy->run;
    const char *location = copy->request->location;
    if (!iceberg_run_open(run, error)) {
        if (error->code == ERROR_NOT_SUPPORTED) {
            error->code = ERROR_TABLE_EXISTS;
        }
        return error->code == ERROR_NO_SUCH_TABLE && begin_table(copy, error);
    }
    const char *actual = run->target->files.metadata->location;
    return check_own(copy, run->target, error) &&
           (!location || strcmp(location, actual) == 0 ||
            fail(error, ERROR_WRONG_USAGE, "'%s' is published at '%s' already; leave LOCATION out",
                 run->target->name, actual));
}

static bool follow_definition(Copy *copy, Error *error) {
    Arena *arena = copy->run->arena;
    const IcebergTarget *target = copy->run->target;
    const IcebergMetadata *metadata = target->files.metadata;
    const IcebergMetadata *earlier = target->creation ? NULL : metadata;
    IcebergNumbering numbering = {earlier ? iceberg_last_column_id(earlier) : 0, FORMAT_VERSION};
    json_t *ids = json_own(arena, json_object());
    json_t *schema = schema_for(copy, earlier, &numbering, ids, error);
    if (!schema) {
        return false;
    }
    const char *comment = copy->request->table->comment;
    copy->updates = json_own(arena, json_array());
    iceberg_add_schema(copy->updates, metadata, schema, numbering.last_id);
    iceberg_add_update(copy->updates, "set-properties", "{s:{s:s, s:s, s:s*}}", "updates",
                       COMMIT_PROPERTY, target->write_id, COLUMNS_PROPERTY,
                       json_to_slice(arena, ids).data, "comment", comment);
    if (!comment) {
        iceberg_add_update(copy->updates, "remove-properties", "{s:[s]}", "removals", "comment");
    }
    copy->next = iceberg_apply_updates(arena, metadata, "", copy->updates, &(TextList){0}, error);
    return copy->next != NULL;
}

static const char *rows_sql(const Copy *copy, Error *error) {
    IcebergRun *run = copy->run;
    const LocalTable *table = copy->request->table;
    Buffer *text = buffer_create(run->arena);
    buffer_append_text(text, "SELECT * FROM " INTERNAL_CATALOG ".");
    buffer_append_quoted(text, slice_of(table->database), '`');
    buffer_append_byte(text, '.');
    buffer_append_quoted(text, slice_of(table->name), '`');
    Fields fields = iceberg_sql_fields(run->arena, &copy->next->schema->fields);
    const Node *node = parse_query(run->arena, buffer_slice(text), (ParseOptions){0}, error);
    Query *query = node ? bind_query_into(run->binder, node, &fields, error) : NULL;
    return query ? engine_sql(run->binder, query, error) : NULL;
}

/* Of the schema, the comment and the rows in any order. Nothing else tells, across restarts,
 * whether a table has changed. */
static const char *digest_of(const Copy *copy, const char *sql, Error *error) {
    Arena *arena = copy->run->arena;
    DbRows rows = {0};
    if (!db_query(copy->run->session->connection, arena,
                  arena_printf(arena,
                               "SELECT concat_ws('-', $1, hash($2::VARCHAR), count(*), "
                               "sum(hash(s::VARCHAR)::HUGEINT)) FROM (%s) AS s",
                               sql),
                  DB_PARAMETERS(value_integer(copy->next->schema->id),
                                value_text(copy->request->table->comment)),
                  &rows, error)) {
        return NULL;
    }
    return arena_slice_text(arena, rows.items[0][0].bytes);
}

static bool write_rows(Copy *copy, const char *sql, const char *digest, Error *error) {
    IcebergRun *run = copy->run;
    const IcebergMetadata *current = run->target->files.metadata;
    run->target->files.metadata = copy->next;
    IcebergChange *change = copy->change = iceberg_run_change(run, error);
    bool written = change &&
                   engine_write_iceberg(run->session, change, sql, LINEAGE_NEW,
                                        &run->lake->command->outcome.affected_rows, error) &&
                   iceberg_change_replace(change, NULL, error);
    run->target->files.metadata = current;
    if (written) {
        change->delta.overwrites = true;
        properties_set(run->arena, &change->delta.summary, DIGEST_KEY, digest);
    }
    return written;
}

static int64_t cutoff_of(const IcebergMetadata *metadata, bool adding) {
    int64_t cutoff = clock_wall() / 1000 - KEPT_MILLISECONDS;
    size_t kept = KEPT_SNAPSHOTS - adding;
    size_t count = metadata->snapshots.count;
    return count > kept ? MAXIMUM(cutoff, metadata->snapshots.items[count - kept].timestamp_ms + 1)
                        : cutoff;
}

static bool propose(void *context, IcebergTarget *target, json_t *updates, Error *error) {
    Copy *copy = context;
    const IcebergMetadata *current = target->files.metadata;
    if ((!target->creation && !check_own(copy, target, error)) ||
        !iceberg_propose_expiry(target, cutoff_of(current, copy->change), updates, &copy->garbage,
                                error)) {
        return false;
    }
    json_array_extend(updates, copy->updates);
    target->files.metadata = copy->next;
    bool proposed = !copy->change || iceberg_change_propose(copy->change, target, updates, error);
    target->files.metadata = current;
    return proposed;
}

static bool has_expired_snapshot(const IcebergMetadata *metadata) {
    return metadata->snapshots.count > 1 &&
           metadata->snapshots.items[1].timestamp_ms < cutoff_of(metadata, false);
}

static bool copy_table(IcebergRun *run, Error *error) {
    Copy copy = {.run = run, .request = run->context};
    /* One transaction, so that the digest is of the rows that are written. */
    const char *sql = open_table(&copy, error) && follow_definition(&copy, error) &&
                              transaction_begin(run->session, error)
                          ? rows_sql(&copy, error)
                          : NULL;
    const char *digest = sql ? digest_of(&copy, sql, error) : NULL;
    if (!digest) {
        return false;
    }
    const IcebergSnapshot *last = copy.next->snapshot;
    const char *published = last ? json_text_at(last->summary, DIGEST_KEY) : NULL;
    bool changed = !published || strcmp(published, digest) != 0;
    if ((changed && !write_rows(&copy, sql, digest, error)) ||
        ((changed || has_expired_snapshot(copy.next)) &&
         !iceberg_commit(run->target, propose, &copy, error))) {
        return false;
    }
    iceberg_delete_files(run->target, &copy.garbage);
    copy.request->publication->published_at =
        run->target->files.metadata->snapshot->timestamp_ms * 1000;
    return true;
}

const LocalTable *publish_lock_table(Command *command, const char *database, const char *name,
                                     Error *error) {
    Session *session = command->session;
    if (!session_lock(session, LOCK_DEFINE, &(LockName){database, name}, 1, error)) {
        return NULL;
    }
    const LocalTable *table =
        local_find_table(session->instance->local, command->arena, database, name);
    if (resolve_temporary(session, command->arena,
                          (ObjectName){INTERNAL_CATALOG, database, name}) ||
        (table && (table->view || table->external))) {
        error_set(error, ERROR_WRONG_OBJECT,
                  "'%s.%s' is a view, or is temporary or external, and only a base table can be "
                  "published",
                  database, name);
        return NULL;
    }
    if (!table) {
        error_set(error, ERROR_NO_SUCH_TABLE, "Local table '%s.%s' doesn't exist", database, name);
    }
    return table;
}

bool publish_snapshot(Command *command, const LocalTable *table, Publication *publication,
                      const char *location, Error *error) {
    LakeTarget lake;
    Publishing request = {.table = table, .publication = publication};
    TableName name = {publication->catalog, table->database, publication->name};
    bool published =
        lake_begin_change(command, name, &lake, error) &&
        (!location || (request.location = lake_check_location(&lake, location, error))) &&
        iceberg_run(&lake, copy_table, &request, error);
    transaction_roll_back(command->session);
    return published;
}
