/* ALTER TABLE. All of a statement's actions are one commit, worked out on the newest metadata. */
#include "command/iceberg/definition.h"

typedef struct Alteration {
    SchemaEdit edit;
    const IcebergMetadata *metadata;
    json_t *updates;
    const PartitionTransforms *transforms; /* of the new spec, or NULL */
} Alteration;

static bool set_properties(Alteration *alteration, const Properties *given, Error *error) {
    IcebergRun *run = alteration->edit.run;
    Properties properties = properties_copy(run->arena, given);
    int *version = &alteration->edit.numbering.format_version;
    int before = *version;
    if (!iceberg_read_properties(run, &properties, version, error)) {
        return false;
    }
    if (*version < before) {
        return fail(error, ERROR_WRONG_USAGE,
                    "Table '%s' has format version %d, and that can only be raised",
                    run->target->name, before);
    }
    if (*version > before) {
        iceberg_add_update(alteration->updates, "upgrade-format-version", "{s:i}", FORMAT_VERSION,
                           *version);
    }
    for (size_t i = 0; i < properties.count; i++) {
        iceberg_add_update(alteration->updates, "set-properties", "{s:{s:s}}", "updates",
                           properties.items[i].key, properties.items[i].value);
    }
    return true;
}

static bool unset_properties(Alteration *alteration, const AlterAction *action, Error *error) {
    for (size_t i = 0; i < action->properties.count; i++) {
        const char *key = action->properties.items[i].key;
        if (properties_get(&alteration->metadata->properties, key)) {
            iceberg_add_update(alteration->updates, "remove-properties", "{s:[s]}", "removals",
                               key);
        } else if (!action->if_exists) {
            return fail(error, ERROR_CANNOT_DROP, "Table '%s' has no property '%s' to unset",
                        alteration->edit.run->target->name, key);
        }
    }
    return true;
}

static bool set_options(Alteration *alteration, const TableOptions *options, Error *error) {
    if (options->engine || options->collation || options->auto_increment != 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Of the table options, Tarn supports only COMMENT on an Iceberg table");
    }
    Property comment = {"comment", options->comment};
    return set_properties(alteration,
                          &(Properties){.items = &comment, .count = comment.value != NULL}, error);
}

/* Files stay where they are; new ones go there. */
static bool set_location(Alteration *alteration, const char *location, Error *error) {
    const char *path = lake_check_location(alteration->edit.run->lake, location, error);
    if (path) {
        iceberg_add_update(alteration->updates, "set-location", "{s:s}", "location", path);
    }
    return path != NULL;
}

static bool apply_action(Alteration *alteration, const AlterAction *action, Error *error) {
    if (action->partition.count > 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support ALTER TABLE on a PARTITION of an Iceberg table, whose "
                    "partitions come and go with their rows; use INSERT or DELETE");
    }
    switch (action->kind) {
    case ALTER_SET_PROPERTIES:
        return set_properties(alteration, &action->properties, error);
    case ALTER_UNSET_PROPERTIES:
        return unset_properties(alteration, action, error);
    case ALTER_SET_OPTIONS:
        return set_options(alteration, &action->options, error);
    case ALTER_SET_LOCATION:
        return set_location(alteration, action->location, error);
    case ALTER_SET_PARTITION_SPEC:
        alteration->transforms = &action->transforms;
        return true;
    default:
        return iceberg_alter_column(&alteration->edit, action, error);
    }
}

static bool refuse_drop(const Alteration *alteration, int32_t id, const char *use, Error *error) {
    const IcebergField *field = iceberg_find_field(&alteration->metadata->schema->fields, id);
    return fail(error, ERROR_WRONG_USAGE,
                "Cannot change column '%s' of table '%s' so: it is in its %s",
                field ? field->name : "", alteration->edit.run->target->name, use);
}

/* `fields` is a spec's or a sort order's. */
static bool check_sources(const Alteration *alteration, const IcebergSchema *schema,
                          const json_t *fields, const char *use, Error *error) {
    for (size_t i = 0; i < json_array_size(fields); i++) {
        int32_t id =
            (int32_t)json_integer_value(json_object_get(json_array_get(fields, i), "source-id"));
        if (!iceberg_find_field(&schema->fields, id) &&
            iceberg_find_field(&alteration->metadata->schema->fields, id)) {
            return refuse_drop(alteration, id, use, error);
        }
    }
    return true;
}

static bool check_uses(const Alteration *alteration, const IcebergSchema *schema,
                       const json_t *spec, Error *error) {
    const json_t *metadata = alteration->metadata->json;
    const json_t *orders = json_object_get(metadata, "sort-orders");
    const json_t *identifiers = json_object_get(schema->json, "identifier-field-ids");
    for (size_t i = 0; i < json_array_size(identifiers); i++) {
        int32_t id = (int32_t)json_integer_value(json_array_get(identifiers, i));
        const IcebergField *field = iceberg_find_field(&schema->fields, id);
        if (!field || !field->required) {
            return refuse_drop(alteration, id, "identifier fields", error);
        }
    }
    for (size_t i = 0; i < json_array_size(orders); i++) {
        const json_t *order = json_array_get(orders, i);
        if (json_equal(json_object_get(order, "order-id"),
                       json_object_get(metadata, "default-sort-order-id")) &&
            !check_sources(alteration, schema, json_object_get(order, "fields"), "sort order",
                           error)) {
            return false;
        }
    }
    return check_sources(alteration, schema, spec, "partition spec", error);
}

/* Other engines refuse a column that has the name of a partition field of another source. */
static bool check_partition_names(const IcebergMetadata *metadata, const IcebergSchema *schema,
                                  const json_t *spec, Error *error) {
    for (size_t i = 0; i < json_array_size(spec); i++) {
        const json_t *field = json_array_get(spec, i);
        for (size_t j = 0; j < schema->fields.count; j++) {
            const IcebergField *column = &schema->fields.items[j];
            const IcebergField *before = iceberg_find_field(&metadata->schema->fields, column->id);
            if (name_equals(column->name, json_text_at(field, "name")) &&
                column->id != json_integer_value(json_object_get(field, "source-id")) &&
                !(before && name_equals(before->name, column->name))) {
                return fail(error, ERROR_DUPLICATE_COLUMN,
                            "Duplicate column name '%s': a partition field has it", column->name);
            }
        }
    }
    return true;
}

static void add_spec(const Alteration *alteration, json_t *fields) {
    const IcebergMetadata *metadata = alteration->metadata;
    int32_t id = 0;
    for (size_t i = 0; i < metadata->specs.count; i++) {
        const IcebergSpec *spec = &metadata->specs.items[i];
        if (json_equal(fields, spec->fields_json)) {
            if (spec->id != metadata->spec->id) {
                iceberg_add_update(alteration->updates, "set-default-spec", "{s:i}", "spec-id",
                                   spec->id);
            }
            return;
        }
        id = MAXIMUM(id, spec->id + 1);
    }
    iceberg_add_update(alteration->updates, "add-spec", "{s:{s:i, s:O}}", "spec", "spec-id", id,
                       "fields", fields);
    iceberg_add_update(alteration->updates, "set-default-spec", "{s:i}", "spec-id",
                       ICEBERG_LAST_ADDED);
}

static bool propose(void *context, IcebergTarget *target, json_t *updates, Error *error) {
    IcebergRun *run = context;
    const AlterTableStatement *statement = run->lake->command->statement->alter_table;
    const IcebergMetadata *metadata = target->files.metadata;
    Alteration alteration = {
        .edit = {.run = run,
                 .schema = json_own(run->arena, json_deep_copy(metadata->schema->json)),
                 .numbering = {iceberg_last_column_id(metadata), metadata->format_version}},
        .metadata = metadata,
        .updates = updates,
    };
    for (size_t i = 0; i < statement->actions.count; i++) {
        if (!apply_action(&alteration, &statement->actions.items[i], error)) {
            return false;
        }
    }
    IcebergSchema schema = {0};
    if (!iceberg_schema_parse(run->arena, alteration.edit.schema, &schema, error)) {
        return false;
    }
    json_t *spec =
        alteration.transforms
            ? iceberg_spec_json(run->arena, metadata, &schema, alteration.transforms, error)
            : json_own(run->arena, iceberg_spec_fields_json(metadata->spec));
    if (!spec || !check_uses(&alteration, &schema, spec, error) ||
        !check_partition_names(metadata, &schema, spec, error)) {
        return false;
    }
    iceberg_add_schema(updates, metadata, alteration.edit.schema,
                       alteration.edit.numbering.last_id);
    if (alteration.transforms) {
        add_spec(&alteration, spec);
    }
    return true;
}

static bool alter(IcebergRun *run, Error *error) {
    return iceberg_run_open(run, error) && iceberg_commit(run->target, propose, run, error);
}

bool command_iceberg_alter_table(LakeTarget *lake, Error *error) {
    return iceberg_run(lake, alter, NULL, error);
}
