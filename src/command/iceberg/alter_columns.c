/* Schema evolution: each action edits the JSON of the next schema, and no file is rewritten. */
#include "command/iceberg/definition.h"

#include <string.h>

/* A field's place in its struct. */
typedef struct Place {
    json_t *fields;
    size_t index;
} Place;

/* The array's size if there is none. */
static size_t index_of(const json_t *fields, const char *name) {
    size_t index = 0;
    while (index < json_array_size(fields) &&
           !name_equals(json_text_at(json_array_get(fields, index), "name"), name)) {
        index++;
    }
    return index;
}

static bool refuse_unknown(const SchemaEdit *edit, ErrorCode code, const char *name, Error *error) {
    return fail(error, code, "Unknown column '%s' in '%s'", name, edit->run->target->name);
}

/* A path passes through a list as `element` and a map as `value`; keys cannot change. */
static json_t *find_struct(const SchemaEdit *edit, const TextList *parents, Error *error) {
    const json_t *type = edit->schema;
    for (size_t i = 0; type && i < parents->count; i++) {
        const char *name = parents->items[i];
        const json_t *fields = json_object_get(type, "fields");
        if (fields) {
            type = json_object_get(json_array_get(fields, index_of(fields, name)), "type");
        } else {
            type = strcmp(name, "element") == 0 || strcmp(name, "value") == 0
                       ? json_object_get(type, name)
                       : NULL;
        }
    }
    json_t *fields = json_object_get(type, "fields");
    if (!fields) {
        error_set(error, ERROR_UNKNOWN_COLUMN, "Table '%s' has no struct '%s'",
                  edit->run->target->name, parents->items[parents->count - 1]);
    }
    return fields;
}

static bool check_free(const json_t *fields, const char *name, size_t own, Error *error) {
    size_t index = index_of(fields, name);
    return index == json_array_size(fields) || index == own ||
           fail(error, ERROR_DUPLICATE_COLUMN, "Duplicate column name '%s'", name);
}

static bool set_text(json_t *field, const char *key, const char *text, Error *error) {
    return json_object_set_new(field, key, json_string(text)) == 0 ||
           fail(error, ERROR_INVALID_CHARACTERS, "A column's name or comment is not UTF-8");
}

static bool move(const SchemaEdit *edit, Place place, const AlterAction *action, Error *error) {
    if (!action->first && !action->after) {
        return true;
    }
    json_t *field =
        json_own(edit->run->arena, json_incref(json_array_get(place.fields, place.index)));
    json_array_remove(place.fields, place.index);
    size_t index = action->first ? 0 : index_of(place.fields, action->after) + 1;
    return json_array_insert(place.fields, index, field) == 0 ||
           refuse_unknown(edit, ERROR_UNKNOWN_COLUMN, action->after, error);
}

/* Its default is what the existing rows read as, too. */
static bool add(SchemaEdit *edit, json_t *fields, const AlterAction *action, Error *error) {
    Field column;
    if (!iceberg_read_column(edit->run->arena, &action->column, &column, error) ||
        !check_free(fields, column.name, SIZE_MAX, error)) {
        return false;
    }
    json_t *added = json_own(
        edit->run->arena,
        iceberg_fields_json(&edit->numbering, &(Fields){.items = &column, .count = 1}, error));
    json_t *field = json_array_get(added, 0);
    if (!field || !iceberg_set_default(edit->run, edit->numbering.format_version, field,
                                       action->column.default_value, error)) {
        return false;
    }
    json_t *fallback = json_object_get(field, "write-default");
    if (fallback) {
        json_object_set(field, "initial-default", fallback);
    } else if (column.required) {
        return fail(
            error, ERROR_INVALID_NULL,
            "Column '%s' cannot be added as NOT NULL without a DEFAULT for the existing rows",
            column.name);
    }
    json_array_append(fields, field);
    return move(edit, (Place){fields, json_array_size(fields) - 1}, action, error);
}

static bool is_same_type(Arena *arena, const json_t *a, const json_t *b) {
    IcebergType first;
    IcebergType second;
    return iceberg_type_parse(arena, a, &first, &(Error){0}) &&
           iceberg_type_parse(arena, b, &second, &(Error){0}) &&
           type_equals(iceberg_sql_type(arena, &first), iceberg_sql_type(arena, &second));
}

static bool set_type(const SchemaEdit *edit, json_t *field, const Field *column, Error *error) {
    Arena *arena = edit->run->arena;
    IcebergNumbering scratch = edit->numbering;
    const json_t *before = json_object_get(field, "type");
    json_t *type = json_own(arena, iceberg_type_json(&scratch, column, error));
    if (!type || is_same_type(arena, before, type)) {
        return type != NULL;
    }
    if (!iceberg_can_promote(arena, before, type)) {
        return fail(error, ERROR_WRONG_USAGE,
                    "Cannot change column '%s' to %s: Iceberg only widens INT to BIGINT, FLOAT to "
                    "DOUBLE, and a DECIMAL's precision",
                    json_text_at(field, "name"), type_name(arena, column->type));
    }
    json_object_set(field, "type", type);
    return true;
}

static bool set_required(json_t *field, bool required, Error *error) {
    if (required && !json_is_true(json_object_get(field, "required"))) {
        return fail(
            error, ERROR_INVALID_NULL,
            "Column '%s' of an Iceberg table cannot become NOT NULL, as files may hold NULLs",
            json_text_at(field, "name"));
    }
    json_object_set_new(field, "required", json_boolean(required));
    return true;
}

/* CHANGE and MODIFY state the column anew, but its comment stays unless they give one. */
static bool redefine(SchemaEdit *edit, Place place, const AlterAction *action, Error *error) {
    json_t *field = json_array_get(place.fields, place.index);
    Field column;
    return iceberg_read_column(edit->run->arena, &action->column, &column, error) &&
           check_free(place.fields, column.name, place.index, error) &&
           set_type(edit, field, &column, error) && set_required(field, column.required, error) &&
           set_text(field, "name", column.name, error) &&
           (!column.comment || set_text(field, "doc", column.comment, error)) &&
           iceberg_set_default(edit->run, edit->numbering.format_version, field,
                               action->column.default_value, error) &&
           move(edit, place, action, error);
}

static bool change(SchemaEdit *edit, Place place, const AlterAction *action, Error *error) {
    json_t *field = json_array_get(place.fields, place.index);
    switch (action->kind) {
    case ALTER_DROP_COLUMN:
        json_array_remove(place.fields, place.index);
        return json_array_size(place.fields) > 0 ||
               fail(error, ERROR_CANNOT_DROP_ALL_COLUMNS,
                    "You can't delete all columns of a table or a struct with ALTER TABLE");
    case ALTER_RENAME_COLUMN:
        return check_free(place.fields, action->new_name, place.index, error) &&
               set_text(field, "name", action->new_name, error);
    case ALTER_SET_DEFAULT:
        return iceberg_set_default(edit->run, edit->numbering.format_version, field,
                                   action->column.default_value, error);
    case ALTER_SET_COLUMN_TYPE:
        return set_type(edit, field, &(Field){.name = action->name, .type = action->column.type},
                        error);
    case ALTER_SET_COLUMN_COMMENT:
        return set_text(field, "doc", action->column.comment, error);
    case ALTER_SET_NULLABILITY:
        return set_required(field, action->column.not_null, error);
    case ALTER_MOVE_COLUMN:
        return move(edit, place, action, error);
    default:
        return redefine(edit, place, action, error);
    }
}

static const char *unsupported_action(AlterKind kind) {
    switch (kind) {
    case ALTER_ADD_COLUMN:
    case ALTER_CHANGE_COLUMN:
    case ALTER_DROP_COLUMN:
    case ALTER_RENAME_COLUMN:
    case ALTER_SET_DEFAULT:
    case ALTER_SET_COLUMN_TYPE:
    case ALTER_SET_COLUMN_COMMENT:
    case ALTER_SET_NULLABILITY:
    case ALTER_MOVE_COLUMN:
        return NULL;
    case ALTER_REPLACE_COLUMNS:
        return "REPLACE COLUMNS";
    case ALTER_RENAME_TABLE:
        return "RENAME TO together with another change";
    default:
        return "a key or index";
    }
}

bool iceberg_alter_column(SchemaEdit *edit, const AlterAction *action, Error *error) {
    const char *unsupported = unsupported_action(action->kind);
    if (unsupported) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support %s on the Iceberg table '%s'", unsupported,
                    edit->run->target->name);
    }
    json_t *fields = find_struct(edit, &action->parents, error);
    if (!fields || action->kind == ALTER_ADD_COLUMN) {
        return fields && add(edit, fields, action, error);
    }
    Place place = {fields, index_of(fields, action->name)};
    return place.index < json_array_size(fields)
               ? change(edit, place, action, error)
               : refuse_unknown(edit,
                                action->kind == ALTER_DROP_COLUMN ? ERROR_CANNOT_DROP
                                                                  : ERROR_UNKNOWN_COLUMN,
                                action->name, error);
}
