/* Hive's table functions. Each comes down to an array, with an element for each row it makes. */
#include "plan/hive/rules.h"

#include <string.h>

typedef struct Generator Generator;
struct Generator {
    const char *name;
    size_t fewest; /* arguments */
    size_t most;
    bool (*build)(Typing *typing, const Generator *generator, Expressions arguments,
                  Generated *generated, Error *error);
    const char *function; /* of a tuple: the inner function that gives its fields as an array */
    bool numbered;
};

static void add_column(Typing *typing, Generated *generated, const char *name, Type type) {
    vector_push(typing->arena, &generated->columns, (Field){.name = name, .type = type});
}

static Type array_of_columns(Typing *typing, const Generated *generated) {
    return type_array(typing->arena, (Type){.kind = TYPE_STRUCT, .fields = generated->columns});
}

static bool build_explode(Typing *typing, const Generator *generator, Expressions arguments,
                          Generated *generated, Error *error) {
    Expression *value = arguments.items[0];
    bool is_map = value->type.kind == TYPE_MAP;
    if (!is_map && value->type.kind != TYPE_ARRAY) {
        return wrong_argument(generator->name, "it takes an array or a map", error);
    }
    const Field *parts = value->type.fields.items;
    if (generator->numbered) {
        add_column(typing, generated, "pos", type_of(TYPE_INT));
    }
    if (is_map) {
        add_column(typing, generated, "key", parts[0].type);
        add_column(typing, generated, "value", parts[1].type);
    } else {
        bool is_val = generator->numbered && !is_spark(typing);
        add_column(typing, generated, is_val ? "val" : "col", parts[0].type);
    }
    if (!generator->numbered && !is_map) {
        generated->array = value;
        return true;
    }
    const char *numbering =
        is_map ? "list_transform(map_entries($1),lambda item,place: struct_pack(pos := "
                 "CAST(place - 1 AS INTEGER),key := struct_extract_at(item,1),value := "
                 "struct_extract_at(item,2)))"
               : "list_transform($1,lambda item,place: struct_pack(pos := CAST(place - 1 AS "
                 "INTEGER),val := item))";
    generated->element_layout = TYPE_STRUCT;
    generated->array = hive_native(typing, generator->numbered ? numbering : "map_entries($1)",
                                   array_of_columns(typing, generated), arguments);
    return true;
}

static bool build_inline(Typing *typing, const Generator *generator, Expressions arguments,
                         Generated *generated, Error *error) {
    Type type = arguments.items[0]->type;
    if (type.kind != TYPE_ARRAY || type.fields.items[0].type.kind != TYPE_STRUCT) {
        return wrong_argument(generator->name, "it takes an array of structs", error);
    }
    generated->array = arguments.items[0];
    generated->columns = fields_copy(typing->arena, &type.fields.items[0].type.fields);
    generated->element_layout = TYPE_STRUCT;
    return true;
}

static bool build_stack(Typing *typing, const Generator *generator, Expressions arguments,
                        Generated *generated, Error *error) {
    enum {
        MAX_ROWS = 10000
    };
    if (!is_constant_within(arguments.items[0], 1, MAX_ROWS)) {
        return wrong_argument(generator->name,
                              "the number of rows must be a constant from 1 to 10000", error);
    }
    size_t height =
        (size_t)hive_convert(typing, arguments.items[0], type_of(TYPE_BIGINT))->value.integer;
    size_t width = (arguments.count - 1 + height - 1) / height;
    Expressions *rows = arena_array(typing->arena, Expressions, height);
    for (size_t column = 0; column < width; column++) {
        Expressions cells = {0};
        for (size_t index = 1 + column; cells.count < height; index += width) {
            Expression *cell = index < arguments.count ? arguments.items[index]
                                                       : typing_constant(typing, (Value){0});
            vector_push(typing->arena, &cells, cell);
        }
        Type type = {0};
        if (!hive_common_type(typing, cells, &type, error)) {
            return false;
        }
        add_column(typing, generated, arena_printf(typing->arena, "col%zu", column), type);
        for (size_t row = 0; row < height; row++) {
            Expression *cell = hive_convert(typing, cells.items[row], type);
            vector_push(typing->arena, &rows[row], cell);
        }
    }
    Expressions structs = {0};
    for (size_t row = 0; row < height; row++) {
        Expression *element = hive_struct(typing, generated->columns, rows[row]);
        vector_push(typing->arena, &structs, element);
    }
    generated->element_layout = TYPE_STRUCT;
    generated->array = nested_array(typing, structs, error);
    return generated->array;
}

static bool build_tuple(Typing *typing, const Generator *generator, Expressions arguments,
                        Generated *generated, Error *error) {
    Type text = type_of(TYPE_TEXT);
    for (size_t i = 0; i < arguments.count; i++) {
        arguments.items[i] = hive_cast(typing, arguments.items[i], text, error);
        if (!arguments.items[i]) {
            return false;
        }
        if (i > 0) {
            add_column(typing, generated, arena_printf(typing->arena, "c%zu", i - 1), text);
        }
    }
    Expression *row =
        hive_apply_named(typing, generator->function, type_array(typing->arena, text), arguments);
    generated->element_layout = TYPE_ARRAY;
    generated->array = nested_array(typing, EXPRESSIONS(row), error);
    return generated->array;
}

static const Generator generators[] = {
    {"explode", 1, 1, .build = build_explode},
    {"posexplode", 1, 1, build_explode, .numbered = true},
    {"inline", 1, 1, .build = build_inline},
    {"stack", 2, SIZE_MAX, .build = build_stack},
    {"json_tuple", 2, SIZE_MAX, build_tuple, .function = "json_fields"},
    {"parse_url_tuple", 2, SIZE_MAX, build_tuple, .function = "url_parts"},
};

static const Generator *find_generator(const char *name) {
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        if (strcmp(name, generators[i].name) == 0) {
            return &generators[i];
        }
    }
    return NULL;
}

bool hive_is_generator(const char *name) {
    return find_generator(name);
}

bool hive_generate(Typing *typing, const char *name, Expressions arguments, bool outer,
                   Generated *generated, Error *error) {
    const Generator *generator = find_generator(name);
    if (!generator) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s is not a table function that Tarn runs. Those are explode, posexplode, "
                    "inline, stack, json_tuple and parse_url_tuple",
                    name);
    }
    if (arguments.count < generator->fewest || arguments.count > generator->most) {
        return wrong_argument_count(name, error);
    }
    *generated = (Generated){0};
    if (!generator->build(typing, generator, arguments, generated, error)) {
        return false;
    }
    if (outer) {
        generated->array = hive_native(typing, "list_resize(coalesce($1,[]),greatest(len($1),1))",
                                       generated->array->type, EXPRESSIONS(generated->array));
    }
    return true;
}

Expression *hive_generated_column(Typing *typing, const Generated *generated, Expression *element,
                                  size_t index) {
    if (generated->element_layout == TYPE_ARRAY) {
        return hive_native(typing, arena_printf(typing->arena, "list_extract($1,%zu)", index + 1),
                           generated->columns.items[index].type, EXPRESSIONS(element));
    }
    return generated->element_layout == TYPE_STRUCT ? hive_field(typing, element, index) : element;
}
