/* Arrays, maps and structs: reaching into them, building them, and their common types. */
#include "plan/hive/hive.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

static void append_leaf_shapes(Buffer *shapes, Type type) {
    if (!type_is_nested(type)) {
        buffer_append_byte(shapes, (uint8_t)function_shape(type));
    }
    for (size_t i = 0; type_is_nested(type) && i < type.fields.count; i++) {
        append_leaf_shapes(shapes, type.fields.items[i].type);
    }
}

Expression *nested_as_json(Typing *typing, Expression *value) {
    Buffer shapes = {0};
    append_leaf_shapes(&shapes, value->type);
    Expression *leaves = text_constant(typing, buffer_finish(&shapes, typing->arena));
    return function_apply_named(typing, typing_is_hive(typing) ? "nested_hive_json" : "nested_json",
                                type_of(TYPE_JSON),
                                EXPRESSIONS(value, leaves, zone_constant(typing)));
}

static bool have_same_layout(Type a, Type b) {
    bool same = a.kind == b.kind && a.fields.count == b.fields.count;
    for (size_t i = 0; same && a.kind == TYPE_STRUCT && i < a.fields.count; i++) {
        same = name_equals(a.fields.items[i].name, b.fields.items[i].name);
    }
    return same;
}

static bool is_plain_text(Type type) {
    return type.kind >= TYPE_CHAR && type.kind <= TYPE_TEXT;
}

bool nested_type_assigns(Type from, Type to) {
    if (from.kind == TYPE_NULL || type_equals(from, to)) {
        return true;
    }
    if (type_is_nested(from) || type_is_nested(to)) {
        bool assigns = have_same_layout(from, to);
        for (size_t i = 0; assigns && i < from.fields.count; i++) {
            assigns = nested_type_assigns(from.fields.items[i].type, to.fields.items[i].type);
        }
        return assigns;
    }
    /* DuckDB fails for a number that does not fit, but knows nothing of lengths. */
    return (type_is_numeric(from) && type_is_numeric(to)) ||
           (from.kind == to.kind && type_is_temporal(from) && from.scale <= to.scale) ||
           (((is_plain_text(from) && is_plain_text(to)) ||
             (type_is_binary(from) && type_is_binary(to))) &&
            (from.length <= to.length || to.length >= MEDIUMTEXT_LENGTH));
}

bool merge_nested_types(Typing *typing, Type a, Type b, Type *merged) {
    if (a.kind == TYPE_NULL || b.kind == TYPE_NULL) {
        *merged = a.kind == TYPE_NULL ? b : a;
        return true;
    }
    if (!type_is_nested(a) && !type_is_nested(b)) {
        Expressions pair = EXPRESSIONS(null_constant(typing, a), null_constant(typing, b));
        Error ignored;
        return typing_common_type(typing, pair, merged, &ignored) &&
               nested_type_assigns(a, *merged) && nested_type_assigns(b, *merged);
    }
    if (!have_same_layout(a, b)) {
        return false;
    }
    *merged = type_copy(typing->arena, a);
    for (size_t i = 0; i < a.fields.count; i++) {
        Field *field = &merged->fields.items[i];
        field->required &= b.fields.items[i].required;
        if (!merge_nested_types(typing, field->type, b.fields.items[i].type, &field->type)) {
            return false;
        }
    }
    return true;
}

static Expression *nullable_call(Typing *typing, const char *sql, Type type,
                                 Expressions arguments) {
    Expression *call = expression_call(typing->arena, sql, type, arguments);
    call->nullable = true;
    return call;
}

Expression *typing_field(Typing *typing, Expression *value, const char *name, Error *error) {
    if (value->type.kind == TYPE_ARRAY && typing_is_hive(typing)) {
        return hive_field_of_each(typing, value, name, error);
    }
    const Field *field =
        value->type.kind == TYPE_STRUCT ? fields_find(&value->type.fields, name) : NULL;
    if (!field) {
        error_set(error, ERROR_UNKNOWN_COLUMN, "Unknown field '%s': %s", name,
                  value->type.kind == TYPE_STRUCT ? "the struct has no such field"
                                                  : "only a struct has fields");
        return NULL;
    }
    return nullable_call(typing, "struct_extract($1,$2)", field->type,
                         EXPRESSIONS(value, text_constant(typing, field->name)));
}

/* A key in the map's own key type, or NULL where no key of that type could equal it. */
static Expression *as_key(Typing *typing, Expression *key, Type type) {
    if (!type_is_numeric(type) || type_is_floating(type)) {
        return type_is_text(type) ? as_text(typing, key) : typing_convert(typing, key, type);
    }
    Expression *near = native_cast(typing, as_number(typing, key), type);
    near = nullable_call(typing, "TRY($1)", type, EXPRESSIONS(near));
    return nullable_call(typing, "CASE WHEN $1 THEN $2 END", type,
                         EXPRESSIONS(typing_compare(typing, OPERATION_EQUAL, near, key), near));
}

Expression *typing_subscript(Typing *typing, Expression *value, Expression *index, Error *error) {
    if (typing_is_hive(typing)) {
        return hive_subscript(typing, value, index, error);
    }
    Type type = value->type;
    if (type.kind == TYPE_MAP) {
        return nullable_call(typing, "map_extract_value($1,$2)", type.fields.items[1].type,
                             EXPRESSIONS(value, as_key(typing, index, type.fields.items[0].type)));
    }
    if (type.kind != TYPE_ARRAY) {
        return wrong_argument("[]", "only an array or a map takes a subscript", error);
    }
    /* DuckDB would count a negative index from the end. */
    return nullable_call(typing, "list_extract($1,greatest($2,0))", type.fields.items[0].type,
                         EXPRESSIONS(value, as_integer(typing, index)));
}

Expression *nested_array(Typing *typing, Expressions arguments, Error *error) {
    Type element = {0};
    if (!typing_common_type(typing, arguments, &element, error)) {
        return NULL;
    }
    Expressions elements = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        Expression *converted = typing_convert(typing, arguments.items[i], element);
        vector_push(typing->arena, &elements, converted);
    }
    const char *sql = elements.count == 0
                          ? "CAST([] AS INTEGER[])"
                          : list_template(typing, "list_value(", ",", ")", 1, elements.count);
    return nullable_call(typing, sql, type_array(typing->arena, element), elements);
}

static Expression *build_array(Typing *typing, const Function *function, Expressions arguments,
                               Error *error) {
    (void)function;
    return nested_array(typing, arguments, error);
}

/* Takes the arguments apart: name, value, name, value. */
static bool split_pairs(Typing *typing, Expressions arguments, Expressions halves[2]) {
    for (size_t i = 0; i < arguments.count; i++) {
        vector_push(typing->arena, &halves[i % 2], arguments.items[i]);
    }
    return arguments.count % 2 == 0;
}

static Expression *build_map(Typing *typing, const Function *function, Expressions arguments,
                             Error *error) {
    Expressions halves[2] = {0};
    if (!split_pairs(typing, arguments, halves)) {
        return wrong_argument_count(function->name, error);
    }
    Expression *keys = build_array(typing, function, halves[0], error);
    Expression *values = keys ? build_array(typing, function, halves[1], error) : NULL;
    if (!values) {
        return NULL;
    }
    /* DuckDB would fail on these keys with an error of its own. */
    Expression *bad_keys =
        deferred_failure(typing, type_of(TYPE_BOOLEAN), ERROR_BAD_ARGUMENT,
                         "Incorrect arguments to map: keys must differ, and none may be NULL");
    Type type =
        type_map(typing->arena, keys->type.fields.items[0].type, values->type.fields.items[0].type);
    const char *sql = arena_printf(
        typing->arena, "CASE WHEN list_unique($1) = %zu THEN map($2,$3) WHEN $4 THEN NULL END",
        halves[0].count);
    return nullable_call(typing, sql, type, EXPRESSIONS(keys, keys, values, bad_keys));
}

static Expression *build_struct(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    Expressions halves[2] = {0};
    if (!split_pairs(typing, arguments, halves)) {
        return wrong_argument_count(function->name, error);
    }
    Type type = {.kind = TYPE_STRUCT};
    for (size_t i = 0; i < halves[0].count; i++) {
        const Expression *label = halves[0].items[i];
        const char *name =
            is_text_constant(label) ? arena_slice_text(typing->arena, label->value.bytes) : "";
        if (!*name || fields_find(&type.fields, name)) {
            return wrong_argument(function->name, "each field needs a constant name of its own",
                                  error);
        }
        vector_push(typing->arena, &type.fields,
                    (Field){.name = name, .type = halves[1].items[i]->type});
    }
    const char *sql = list_template(typing, "row(", ",", ")", 1, halves[1].count);
    return native_cast(typing, nullable_call(typing, sql, type, halves[1]), type);
}

static Expression *build_cardinality(Typing *typing, const Function *function,
                                     Expressions arguments, Error *error) {
    TypeKind kind = arguments.items[0]->type.kind;
    if (kind != TYPE_ARRAY && kind != TYPE_MAP) {
        return wrong_argument(function->name, "it takes an array or a map", error);
    }
    return nullable_call(typing, kind == TYPE_ARRAY ? "len($1)" : "CAST(cardinality($1) AS BIGINT)",
                         type_of(TYPE_BIGINT), arguments);
}

/* `variant` is the index of the map's field. */
static Expression *build_map_part(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    Type map = arguments.items[0]->type;
    if (map.kind != TYPE_MAP) {
        return wrong_argument(function->name, "it takes a map", error);
    }
    return nullable_call(typing, function->sql,
                         type_array(typing->arena, map.fields.items[function->variant].type),
                         arguments);
}

static Expression *build_array_contains(Typing *typing, const Function *function,
                                        Expressions arguments, Error *error) {
    Expression *array = arguments.items[0];
    Type common = {0};
    Type wanted = type_array(typing->arena, arguments.items[1]->type);
    if (!merge_nested_types(typing, array->type, wanted, &common) ||
        array->type.kind == TYPE_NULL) {
        return wrong_argument(function->name,
                              "it takes an array, and a value of its elements' kind", error);
    }
    return nullable_call(
        typing, "list_contains($1,$2)", type_of(TYPE_BOOLEAN),
        EXPRESSIONS(typing_convert(typing, array, common),
                    typing_convert(typing, arguments.items[1], common.fields.items[0].type)));
}

const Function nested_functions[] = {
    /* No Value holds its argument, so engine/functions computes it. */
    {"nested_json", .flags = FUNCTION_TOTAL, .variant = DIALECT_MYSQL},
    {"nested_hive_json", .flags = FUNCTION_TOTAL, .variant = DIALECT_HIVE},
    {"array", "|a*", .build = build_array},
    {"map", "|a*", .build = build_map},
    {"named_struct", "aa*", .build = build_struct},
    {"cardinality", "a", .build = build_cardinality},
    {"map_keys", "a", .sql = "map_keys($1)", .build = build_map_part, .variant = 0},
    {"map_values", "a", .sql = "map_values($1)", .build = build_map_part, .variant = 1},
    {"array_contains", "aa", .build = build_array_contains},
    {0},
};
