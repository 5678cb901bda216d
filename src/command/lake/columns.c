#include "command/lake/columns.h"

#include "command/lake/target.h"
#include "metastore/hive_type.h"

#include <string.h>

static const char *unsupported_attribute(const ColumnDefinition *column) {
    const Node *fallback = column->default_value;
    if (column->not_null) {
        return "NOT NULL";
    }
    if (fallback &&
        !(fallback->kind == NODE_LITERAL && fallback->literal.value.kind == VALUE_NULL)) {
        return "DEFAULT";
    }
    if (column->auto_increment) {
        return "AUTO_INCREMENT";
    }
    if (column->on_update) {
        return "ON UPDATE";
    }
    return column->type.collation == COLLATION_IGNORING_CASE ? "a _ci collation" : NULL;
}

/* SHOW CREATE TABLE writes a nested column as json, with "<type>" or "<type>: <comment>". */
static bool take_type_from_comment(Arena *arena, Field *field) {
    const char *text = field->comment ? field->comment : "";
    const char *end = strstr(text, ">: ");
    Slice name = end ? (Slice){text, (size_t)(end - text) + 1} : slice_of(text);
    Type type = hive_type_parse(arena, arena_slice_text(arena, name));
    if (type_is_nested(type)) {
        field->type = type;
        field->comment = end ? end + strlen(">: ") : NULL;
    }
    return type_is_nested(type);
}

static bool hive_lacks(Type type) {
    for (size_t i = 0; type_is_nested(type) && i < type.fields.count; i++) {
        if (hive_lacks(type.fields.items[i].type)) {
            return true;
        }
    }
    return type.kind == TYPE_TIME || type.kind == TYPE_ENUM || type.kind == TYPE_SET ||
           type.kind == TYPE_JSON || type.kind == TYPE_VARIANT || type.kind == TYPE_UNSUPPORTED;
}

bool lake_define_column(Arena *arena, const ColumnDefinition *column, const Fields *others,
                        Field *field, Error *error) {
    if (!lake_check_name("column", column->name, ERROR_BAD_COLUMN_NAME, error)) {
        return false;
    }
    if (fields_find(others, column->name)) {
        return fail(error, ERROR_DUPLICATE_COLUMN, "Duplicate column name '%s'", column->name);
    }
    const char *attribute = unsupported_attribute(column);
    if (attribute) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support %s on column '%s' of a lake table", attribute,
                    column->name);
    }
    *field = (Field){
        .name = hive_name_fold(arena, column->name),
        .type = column->type,
        .comment = column->comment,
    };
    if (!(field->type.kind == TYPE_JSON && take_type_from_comment(arena, field)) &&
        hive_lacks(field->type)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Hive has no type for column '%s' %s; use STRING, or ARRAY, MAP or STRUCT",
                    column->name, type_name(arena, column->type));
    }
    return true;
}

bool lake_columns_of_result(Arena *arena, const ResultColumns *result, ColumnDefinitions *columns,
                            Error *error) {
    for (size_t i = 0; i < result->count; i++) {
        const ResultColumn *column = &result->items[i];
        if (!hive_name_is_valid(column->name)) {
            return fail(error, ERROR_BAD_COLUMN_NAME,
                        "A metastore cannot hold the column name '%s'; give it another with AS",
                        column->name);
        }
        Type type = column->type.kind == TYPE_NULL
                        ? type_of(TYPE_TEXT)
                        : hive_type_parse(arena, hive_type_text(arena, column->type));
        vector_push(arena, columns, (ColumnDefinition){.name = column->name, .type = type});
    }
    return true;
}
