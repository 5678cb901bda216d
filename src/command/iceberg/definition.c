#include "command/iceberg/definition.h"

#include "catalog/access.h"
#include "catalog/sync/sync.h"
#include "command/lake/columns.h"
#include "engine/engine.h"
#include "table/iceberg/write/entry.h"

#include <string.h>

/* SHOW CREATE TABLE writes a nested column as JSON, with its type in the comment. */
static bool take_nested_type(Arena *arena, Field *field) {
    ColumnDefinition shown = {.name = "nested", .type = field->type, .comment = field->comment};
    Field nested;
    if (!lake_define_column(arena, &shown, &(Fields){0}, &nested, &(Error){0})) {
        return false;
    }
    field->type = nested.type;
    field->comment = nested.comment;
    return true;
}

bool iceberg_read_column(Arena *arena, const ColumnDefinition *column, Field *field, Error *error) {
    const char *attribute = column->on_update ? "ON UPDATE" : NULL;
    attribute = column->auto_increment ? "AUTO_INCREMENT" : attribute;
    attribute = column->type.collation == COLLATION_IGNORING_CASE ? "a _ci collation" : attribute;
    *field = (Field){
        .name = column->name,
        .type = column->type,
        .required = column->not_null,
        .comment = column->comment,
    };
    TypeKind kind = field->type.kind;
    if ((kind == TYPE_JSON && !take_nested_type(arena, field)) || kind == TYPE_ENUM ||
        kind == TYPE_SET) {
        attribute = "JSON, ENUM or SET (use STRING)";
    }
    return !attribute || fail(error, ERROR_NOT_SUPPORTED,
                              "Tarn does not support %s on column '%s' of an Iceberg table",
                              attribute, column->name);
}

static bool is_literal(const Node *node) {
    return node->kind == NODE_LITERAL ||
           (node->kind == NODE_NEGATE && node->unary.operand->kind == NODE_LITERAL);
}

bool iceberg_set_default(IcebergRun *run, int format_version, json_t *field, const Node *literal,
                         Error *error) {
    const char *name = json_text_at(field, "name");
    json_object_del(field, "write-default");
    if (!literal || (literal->kind == NODE_LITERAL && literal->literal.value.kind == VALUE_NULL)) {
        return true;
    }
    IcebergType type;
    if (!iceberg_type_parse(run->arena, json_object_get(field, "type"), &type, error)) {
        return false;
    }
    if (format_version < 3 || !is_literal(literal) || type.kind >= ICEBERG_VARIANT) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support this DEFAULT of column '%s': Iceberg has them from "
                    "format version 3 on, as constants of types that are not nested",
                    name);
    }
    Field target = {.name = name, .type = iceberg_sql_type(run->arena, &type)};
    Value value;
    return engine_evaluate(run->binder, literal, &target, &value, NULL, error) &&
           (json_object_set_new(field, "write-default", iceberg_value_json(run->arena, value)) ==
                0 ||
            fail(error, ERROR_INVALID_DEFAULT, "Invalid default value for '%s'", name));
}

static bool check_property(IcebergRun *run, Property property, Error *error) {
    if (iceberg_is_reserved_property(property.key) || strcmp(property.key, ICEBERG_RELOCATE) == 0) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "The property '%s' of an Iceberg table cannot be set", property.key);
    }
    if (text_starts_with(property.key, "encryption.")) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support encrypted tables ('%s')",
                    property.key);
    }
    if (strcmp(property.key, "write.format.default") == 0 &&
        !name_equals(property.value, "parquet") && !name_equals(property.value, "orc")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not write Iceberg tables as %s; use PARQUET or ORC", property.value);
    }
    bool is_path =
        text_starts_with(property.key, "write.") && text_ends_with(property.key, ".path");
    return !is_path || (access_check(run->session, PRIVILEGE_FILE, error) &&
                        lake_check_location(run->lake, property.value, error));
}

bool iceberg_read_properties(IcebergRun *run, Properties *properties, int *format_version,
                             Error *error) {
    const char *version = properties_get(properties, FORMAT_VERSION);
    int64_t number = 0;
    if (version && (!slice_to_integer(slice_of(version), &number) || number < 1 || number > 3)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support Iceberg's format version '%s'; give 1, 2 or 3", version);
    }
    *format_version = version ? (int)number : *format_version;
    properties_remove(properties, FORMAT_VERSION);
    bool valid = sync_check_user_parameters(properties, error);
    for (size_t i = 0; valid && i < properties->count; i++) {
        valid = check_property(run, properties->items[i], error);
    }
    return valid;
}
