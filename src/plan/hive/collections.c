/* Arrays, maps and structs. DuckDB computes these, with a lambda for work on each element. */
#include "metastore/hive_type.h"
#include "plan/hive/rules.h"
#include "plan/plan.h"

#include <string.h>

static const char *name_of(const Function *function) {
    return function->name + strlen(HIVE_PREFIX);
}

static Type element_of(const Expression *array) {
    return array->type.fields.items[0].type;
}

/* A body reads only its own lambda's variable, so one name serves however they nest. */
Expression *hive_item(Typing *typing, Type type) {
    return hive_native(typing, "item", type, (Expressions){0});
}

Expression *hive_transform(Typing *typing, Expression *array, Expression *body) {
    return hive_native(typing, "list_transform($1,lambda item: $2)",
                       type_array(typing->arena, body->type), EXPRESSIONS(array, body));
}

Expression *hive_field(Typing *typing, Expression *value, size_t index) {
    return hive_native(typing, arena_printf(typing->arena, "struct_extract_at($1,%zu)", index + 1),
                       value->type.fields.items[index].type, EXPRESSIONS(value));
}

Expression *hive_map_part(Typing *typing, Expression *map, size_t index) {
    return hive_native(typing, index == 0 ? "map_keys($1)" : "map_values($1)",
                       type_array(typing->arena, map->type.fields.items[index].type),
                       EXPRESSIONS(map));
}

Expression *hive_struct(Typing *typing, Fields fields, Expressions values) {
    Type type = {.kind = TYPE_STRUCT, .fields = fields};
    const char *sql = list_template(typing, "row(", ",", ")", 1, values.count);
    return native_cast(typing, hive_native(typing, sql, type, values), type);
}

Expression *hive_field_of_each(Typing *typing, Expression *array, const char *name, Error *error) {
    Expression *field = typing_field(typing, hive_item(typing, element_of(array)), name, error);
    return field ? hive_transform(typing, array, field) : NULL;
}

Expression *hive_subscript(Typing *typing, Expression *value, Expression *index, Error *error) {
    if (value->type.kind == TYPE_MAP) {
        Type key = element_of(value);
        Typing mysql = typing_as_mysql(typing);
        bool both_numbers = type_is_numeric(key) && type_is_numeric(index->type);
        index = both_numbers
                    ? index
                    : hive_cast(typing, index, key.kind == TYPE_VARCHAR ? type_of(TYPE_TEXT) : key,
                                error);
        return index ? typing_subscript(&mysql, value, index, error) : NULL;
    }
    if (value->type.kind != TYPE_ARRAY) {
        return wrong_argument("[]", "only an array or a map takes a subscript", error);
    }
    index = hive_cast(typing, index, type_of(TYPE_BIGINT), error);
    /* DuckDB counts from 1, and a negative index from the end. Its `greatest` drops a NULL. */
    return index ? hive_native(typing, "list_extract($1,least(greatest($2,-1),4294967295)+1)",
                               element_of(value), EXPRESSIONS(value, index))
                 : NULL;
}

static Expression *build_index(Typing *typing, const Function *function, Expressions arguments,
                               Error *error) {
    (void)function;
    return hive_subscript(typing, arguments.items[0], arguments.items[1], error);
}

/* Hive has no type for NULL within an array or a map, and makes it a string. */
static Expression *build_array(Typing *typing, const Function *function, Expressions arguments,
                               Error *error) {
    (void)function;
    Expression *array = nested_array(typing, arguments, error);
    return array && element_of(array).kind == TYPE_NULL && !is_spark(typing)
               ? native_cast(typing, array, type_array(typing->arena, type_of(TYPE_TEXT)))
               : array;
}

/* A key that is given twice keeps its first place and its last value. */
static Expression *build_map(Typing *typing, const Function *function, Expressions arguments,
                             Error *error) {
    Expressions halves[2] = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        vector_push(typing->arena, &halves[i % 2], arguments.items[i]);
    }
    if (arguments.count % 2 != 0) {
        return wrong_argument_count(name_of(function), error);
    }
    Expression *keys = build_array(typing, function, halves[0], error);
    Expression *values = keys ? build_array(typing, function, halves[1], error) : NULL;
    if (!values) {
        return NULL;
    }
    Expression *null_key = deferred_failure(typing, type_of(TYPE_BOOLEAN), ERROR_NOT_SUPPORTED,
                                            "Tarn does not support NULL as the key of a map");
    const char *sql = arena_printf(
        typing->arena,
        "CASE WHEN list_unique($1) = %zu THEN map($1,$2) WHEN list_count($1) = %zu THEN "
        "list_reduce(list_transform(list_zip($1,$2),lambda item: map_from_entries([item])),"
        "lambda earlier,later: map_concat(earlier,later)) WHEN $3 THEN NULL END",
        halves[0].count, halves[0].count);
    return hive_native(typing, sql, type_map(typing->arena, element_of(keys), element_of(values)),
                       EXPRESSIONS(keys, values, null_key));
}

static Expression *build_struct(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    (void)function, (void)error;
    Fields fields = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        const Expression *value = arguments.items[i];
        bool keeps_name = is_spark(typing) && value->kind == EXPRESSION_COLUMN &&
                          *value->column->field.name &&
                          !fields_find(&fields, value->column->field.name);
        const char *name =
            keeps_name ? value->column->field.name : arena_printf(typing->arena, "col%zu", i + 1);
        vector_push(typing->arena, &fields, (Field){.name = name, .type = value->type});
    }
    return hive_struct(typing, fields, arguments);
}

static Expression *build_named_struct(Typing *typing, const Function *function,
                                      Expressions arguments, Error *error) {
    for (size_t i = 0; !is_spark(typing) && i < arguments.count; i += 2) {
        if (is_text_constant(arguments.items[i])) {
            const char *name = arena_slice_text(typing->arena, arguments.items[i]->value.bytes);
            arguments.items[i] = text_constant(typing, hive_name_fold(typing->arena, name));
        }
    }
    Typing mysql = typing_as_mysql(typing);
    return typing_call(&mysql, name_of(function), arguments, error);
}

static Expression *build_size(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    TypeKind kind = arguments.items[0]->type.kind;
    Expression *of_null = typing->ansi ? null_constant(typing, type_of(TYPE_INT))
                                       : hive_literal(typing, value_integer(-1));
    if (kind == TYPE_NULL) {
        return of_null;
    }
    if (kind != TYPE_ARRAY && kind != TYPE_MAP) {
        return wrong_argument(name_of(function), "it takes an array or a map", error);
    }
    return hive_native(typing,
                       kind == TYPE_ARRAY ? "coalesce(CAST(len($1) AS INTEGER),$2)"
                                          : "coalesce(CAST(cardinality($1) AS INTEGER),$2)",
                       type_of(TYPE_INT), EXPRESSIONS(arguments.items[0], of_null));
}

/* `variant` is the index of the map's field. */
static Expression *build_map_part(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    return arguments.items[0]->type.kind == TYPE_MAP
               ? hive_map_part(typing, arguments.items[0], (size_t)function->variant)
               : wrong_argument(name_of(function), "it takes a map", error);
}

static bool check_array(const Function *function, const Expression *value, Error *error) {
    return value->type.kind == TYPE_ARRAY ||
           wrong_argument(name_of(function), "it takes an array", error);
}

/* Hive's is never NULL. Spark's is, where a NULL might be the value. */
static Expression *build_contains(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    Expression *array = arguments.items[0];
    Expression *wanted = arguments.items[1];
    Type common = {0};
    if (!check_array(function, array, error) ||
        !hive_common_type(typing, EXPRESSIONS(hive_item(typing, element_of(array)), wanted),
                          &common, error)) {
        return NULL;
    }
    const char *sql = is_spark(typing)
                          ? "(list_contains($1,$2) OR (list_count($1) < len($1) AND NULL))"
                          : "coalesce(list_contains($1,$2),false)";
    return hive_native(typing, sql, type_of(TYPE_BOOLEAN),
                       EXPRESSIONS(hive_convert(typing, array, type_array(typing->arena, common)),
                                   hive_convert(typing, wanted, common)));
}

static Expression *build_sort(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    return check_array(function, arguments.items[0], error)
               ? hive_native(typing, "list_sort($1,'ASC','NULLS FIRST')", arguments.items[0]->type,
                             arguments)
               : NULL;
}

/* (array of structs, field, ...[, 'ASC' or 'DESC']) */
static Expression *build_sort_by(Typing *typing, const Function *function, Expressions arguments,
                                 Error *error) {
    Expression *array = arguments.items[0];
    if (!check_array(function, array, error)) {
        return NULL;
    }
    Expressions keys = {0};
    bool descending = false;
    for (size_t i = 1; i < arguments.count; i++) {
        if (!is_text_constant(arguments.items[i])) {
            return wrong_argument(name_of(function), "the fields' names must be constants", error);
        }
        const char *name = arena_slice_text(typing->arena, arguments.items[i]->value.bytes);
        bool is_last = i > 1 && i + 1 == arguments.count;
        descending = is_last && name_equals(name, "desc");
        if (descending || (is_last && name_equals(name, "asc"))) {
            break;
        }
        Expression *key = typing_field(typing, hive_item(typing, element_of(array)), name, error);
        if (!key) {
            return NULL;
        }
        vector_push(typing->arena, &keys, key);
    }
    /* Within a struct DuckDB puts NULL last, so each key follows a flag. */
    Buffer sql = {0};
    buffer_printf(&sql, "list_select($%zu,list_grade_up(list_transform($%zu,lambda item: row(",
                  keys.count + 1, keys.count + 1);
    for (size_t i = 1; i <= keys.count; i++) {
        buffer_printf(&sql, "%s$%zu IS NOT NULL,$%zu", i > 1 ? "," : "", i, i);
    }
    buffer_printf(&sql, ")),'%s'))", descending ? "DESC" : "ASC");
    vector_push(typing->arena, &keys, array);
    return hive_native(typing, buffer_finish(&sql, typing->arena), array->type, keys);
}

const Function hive_collection_functions[] = {
    {"hive.array", "|a*", .build = build_array},
    {"hive.map", "|a*", .build = build_map},
    {"hive.struct", "a*", .build = build_struct},
    {"hive.named_struct", "aa*", .build = build_named_struct},
    {"hive.index", "aa", .build = build_index},
    {"hive.size", "a", .build = build_size},
    {"hive.map_keys", "a", .build = build_map_part, .variant = 0},
    {"hive.map_values", "a", .build = build_map_part, .variant = 1},
    {"hive.array_contains", "aa", .build = build_contains},
    {"hive.sort_array", "a", .build = build_sort},
    {"hive.sort_array_by", "at*", .build = build_sort_by},
    {0},
};
