/* Finds a function's row, converts its arguments, and folds or defers the call. */
#include "plan/typing/function.h"

#include "db/quote.h"
#include "plan/hive/rules.h"
#include "plan/typing/operand.h"

#include <ctype.h>
#include <string.h>

enum {
    /* A longer string is not worth its place in the emitted SQL, if shorter ones can make it. */
    MAX_FOLDED_GROWTH = 1 << 16
};

/* The busiest come first. */
static const Function *const families[] = {
    conversion_functions,   assignment_functions,  arithmetic_functions, formula_functions,
    comparison_functions,   conditional_functions, like_functions,       text_functions,
    search_functions,       rounding_functions,    math_functions,       interval_functions,
    date_part_functions,    date_format_functions, clock_functions,      regexp_functions,
    encoding_functions,     json_functions,        nested_functions,     information_functions,
    group_concat_functions, membership_functions,
};

static const char *const aliases[][2] = {
    {"mod", "%"},
    {"pow", "power"},
    {"ceil", "ceiling"},
    {"substr", "substring"},
    {"mid", "substring"},
    {"lcase", "lower"},
    {"ucase", "upper"},
    {"octet_length", "length"},
    {"character_length", "char_length"},
    {"position", "locate"},
    {"regexp", "regexp_like"},
    {"rlike", "regexp_like"},
    {"sha", "sha1"},
    {"day", "dayofmonth"},
    {"adddate", "date_add"},
    {"subdate", "date_sub"},
    {"current_timestamp", "now"},
    {"localtime", "now"},
    {"localtimestamp", "now"},
    {"current_date", "curdate"},
    {"current_time", "curtime"},
    {"schema", "database"},
    {"session_user", "user"},
    {"system_user", "user"},
    {"size", "cardinality"},
};

static const Function *find_mysql(Slice name) {
    for (size_t i = 0; name.length > 0 && i < COUNT_OF(families); i++) {
        for (const Function *function = families[i]; function->name; function++) {
            if (function->name[0] == name.data[0] && slice_is(name, function->name)) {
                return function;
            }
        }
    }
    return NULL;
}

const Function *function_find(Slice name) {
    size_t prefix = strlen(HIVE_PREFIX);
    return name.length > prefix && memcmp(name.data, HIVE_PREFIX, prefix) == 0
               ? hive_function_find((Slice){name.data + prefix, name.length - prefix})
               : find_mysql(name);
}

static const Function *find_callable(Arena *arena, const char *name) {
    char *lowered = arena_text(arena, name);
    for (char *next = lowered; *next; next++) {
        *next = (char)tolower((unsigned char)*next);
    }
    const Function *function = find_mysql(slice_of(lowered));
    for (size_t i = 0; !function && i < COUNT_OF(aliases); i++) {
        if (strcmp(lowered, aliases[i][0]) == 0) {
            function = find_mysql(slice_of(aliases[i][1]));
        }
    }
    return function && function->signature ? function : NULL;
}

bool typing_has_function(Typing *typing, const char *name) {
    return typing_is_aggregate(typing, name) || typing_is_window_function(name) ||
           (typing_is_hive(typing) ? hive_has_function(typing->arena, name)
                                   : find_callable(typing->arena, name) != NULL);
}

char function_parameter(const Function *function, size_t index) {
    for (const char *next = function->signature; *next; next++) {
        if (*next == '*') {
            return next[-1];
        }
        if (*next != '|' && index-- == 0) {
            return *next;
        }
    }
    return 0;
}

bool function_takes_count(const Function *function, size_t count) {
    return count >= strcspn(function->signature, "|*") &&
           (count == 0 || function_parameter(function, count - 1) != 0);
}

static Expression *convert_argument(Typing *typing, Expression *argument, char letter,
                                    bool wants_bytes) {
    switch (letter) {
    case 'n':
        return as_number(typing, argument);
    case 'i':
        return as_integer(typing, argument);
    case 'u':
        return as_bits(typing, argument, type_unsigned(TYPE_BIGINT));
    case 'd':
        return as_double(typing, argument);
    case 't':
        return as_text(typing, argument);
    case 'b':
        return as_string(typing, argument);
    case 's':
        return wants_bytes ? as_bytes(typing, argument) : as_text(typing, argument);
    case 'D':
        return as_temporal(typing, argument, TYPE_DATE);
    case 'T':
        return as_temporal(typing, argument, TYPE_DATETIME);
    case 'H':
        return as_temporal(typing, argument, TYPE_TIME);
    default:
        return argument;
    }
}

static Expressions convert_arguments(Typing *typing, const Function *function,
                                     Expressions arguments) {
    Expressions strings = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        if (function_parameter(function, i) == 's') {
            vector_push(typing->arena, &strings, arguments.items[i]);
        }
    }
    bool wants_bytes = common_is_bytes(strings);
    Expressions converted = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        Expression *argument = convert_argument(typing, arguments.items[i],
                                                function_parameter(function, i), wants_bytes);
        vector_push(typing->arena, &converted, argument);
    }
    return converted;
}

static Type string_result_type(const Function *function, Expressions arguments) {
    bool is_bytes = function->result == RESULT_BYTES;
    uint64_t length = function->length;
    for (size_t i = 0; i < arguments.count; i++) {
        char letter = function_parameter(function, i);
        is_bytes |= function->result == RESULT_STRING && letter == 's' &&
                    type_is_binary(arguments.items[i]->type);
        if (letter != 'i') {
            length += function->growth * text_length(arguments.items[i]);
        }
    }
    if (function->length == 0 && function->growth == 0) {
        length = MEDIUMTEXT_LENGTH;
    }
    Type type = string_type(is_bytes, length);
    if (!is_bytes && function->result == RESULT_STRING) {
        type.collation = common_collation(arguments);
    }
    return type;
}

static int greatest_time_scale(Expressions arguments) {
    int scale = 0;
    for (size_t i = 0; i < arguments.count; i++) {
        Type type = arguments.items[i]->type;
        scale = MAXIMUM(scale, type_is_floating(type) ? TIME_MAX_SCALE : type.scale);
    }
    return MINIMUM(scale, TIME_MAX_SCALE);
}

Type function_result_type(const Function *function, Expressions arguments) {
    switch (function->result) {
    case RESULT_BOOLEAN:
        return type_of(TYPE_BOOLEAN);
    case RESULT_INTEGER:
        return type_of(TYPE_BIGINT);
    case RESULT_UNSIGNED:
        return type_unsigned(TYPE_BIGINT);
    case RESULT_DOUBLE:
        return type_of(TYPE_DOUBLE);
    case RESULT_DATE:
        return type_of(TYPE_DATE);
    case RESULT_TIME:
        return type_temporal(TYPE_TIME, greatest_time_scale(arguments));
    case RESULT_DATETIME:
        return type_temporal(TYPE_DATETIME, greatest_time_scale(arguments));
    case RESULT_JSON:
        return type_of(TYPE_JSON);
    default:
        return string_result_type(function, arguments);
    }
}

Expression *typing_call(Typing *typing, const char *name, Expressions arguments, Error *error) {
    if (typing_is_hive(typing)) {
        return hive_function_call(typing, name, arguments, error);
    }
    const Function *function = find_callable(typing->arena, name);
    if (!function) {
        bool qualifies = typing->database && !strchr(name, '.');
        error_set(error, ERROR_UNKNOWN_FUNCTION, "FUNCTION %s%s%s does not exist",
                  qualifies ? typing->database : "", qualifies ? "." : "", name);
        return NULL;
    }
    if (!function_takes_count(function, arguments.count)) {
        return wrong_argument_count(name, error);
    }
    arguments = convert_arguments(typing, function, arguments);
    if (function->build) {
        return function->build(typing, function, arguments, error);
    }
    Expression *call =
        function_apply(typing, function, function_result_type(function, arguments), arguments);
    for (size_t i = 0; function->result == RESULT_STRING && i < arguments.count; i++) {
        if (arguments.items[i]->origin == ORIGIN_COLLATE) {
            call->origin = ORIGIN_COLLATE;
        }
    }
    return call;
}

Value function_evaluate(Call *call) {
    for (size_t i = 0; !(call->function->flags & FUNCTION_TAKES_NULL) && i < call->count; i++) {
        if (call->arguments[i].kind == VALUE_NULL) {
            return (Value){0};
        }
    }
    call->buffer->length = 0;
    Value result = call->function->evaluate(call);
    if (result.kind != VALUE_NULL) {
        result.kind = call->kind;
        result.scale = (uint8_t)call->scale;
    }
    return result;
}

Expression *function_fold(Typing *typing, const Function *function, Type type,
                          Expressions arguments, Error *error) {
    Value *values = arena_array(typing->arena, Value, arguments.count);
    for (size_t i = 0; i < arguments.count; i++) {
        values[i] = arguments.items[i]->value;
    }
    Buffer buffer = {0};
    Error failure = {0};
    Error warning = {0};
    Call call = {.function = function,
                 .arguments = values,
                 .count = arguments.count,
                 .kind = value_kind_of(type),
                 .precision = type.precision,
                 .scale = type.scale,
                 .buffer = &buffer,
                 .arena = typing->arena,
                 .strict = typing->strict,
                 .error = &failure,
                 .warning = &warning};
    Value result = value_copy(typing->arena, function_evaluate(&call));
    buffer_release(&buffer);
    if (failure.code != ERROR_NONE) {
        *error = failure;
        return NULL;
    }
    if (warning.code != ERROR_NONE && typing->warn) {
        typing->warn(typing->warn_context, &warning);
    }
    return expression_constant(typing->arena, result, type);
}

char function_shape(Type type) {
    if (type.kind == TYPE_TIME) {
        return (char)(SHAPE_TIME + type.scale);
    }
    if (type.kind == TYPE_DATETIME || type.kind == TYPE_TIMESTAMP) {
        return (char)(SHAPE_MOMENT + type.scale);
    }
    return is_json(type) ? SHAPE_JSON : SHAPE_PLAIN;
}

static void append_shapes(Buffer *sql, Type type, Expressions arguments) {
    buffer_printf(sql, ":%c", function_shape(type));
    for (size_t i = 0; i < arguments.count; i++) {
        buffer_append_byte(sql, (uint8_t)function_shape(arguments.items[i]->type));
    }
    while (sql->data[sql->length - 1] == SHAPE_PLAIN) {
        sql->length--;
    }
}

static Expression *make_call(Typing *typing, const Function *function, const char *sql, Type type,
                             Expressions arguments) {
    Expression *call = expression_call(typing->arena, sql, type, arguments);
    call->function = function->name;
    call->nullable |= !(function->flags & FUNCTION_TOTAL);
    call->is_volatile |= (function->flags & FUNCTION_VOLATILE) != 0;
    return call;
}

Expression *function_defer(Typing *typing, const Function *function, Type type,
                           Expressions arguments) {
    Buffer sql = {0};
    if (function->flags & FUNCTION_VOLATILE) {
        buffer_append_text(&sql, "tarn_volatile(NULL::");
    } else {
        buffer_append_text(&sql, typing->strict ? "tarn_strict(NULL::" : "tarn(NULL::");
    }
    sql_append_type(&sql, type);
    buffer_printf(&sql, ",'%s", function->name);
    append_shapes(&sql, type, arguments);
    buffer_append_byte(&sql, '\'');
    for (size_t i = 0; i < arguments.count; i++) {
        buffer_printf(&sql, ",$%zu", i + 1);
    }
    buffer_append_byte(&sql, ')');
    return make_call(typing, function, buffer_finish(&sql, typing->arena), type, arguments);
}

static size_t string_size(const Expression *constant) {
    ValueKind kind = constant->value.kind;
    return kind == VALUE_TEXT || kind == VALUE_BYTES ? constant->value.bytes.length : 0;
}

static Expression *try_to_fold(Typing *typing, const Function *function, Type type,
                               Expressions arguments) {
    if (!function->evaluate || function->flags & FUNCTION_VOLATILE || !all_constant(arguments) ||
        type_is_nested(type)) {
        return NULL;
    }
    size_t allowed = MAX_FOLDED_GROWTH;
    for (size_t i = 0; i < arguments.count; i++) {
        allowed += string_size(arguments.items[i]);
    }
    Error ignored;
    Expression *folded = function_fold(typing, function, type, arguments, &ignored);
    return folded && string_size(folded) <= allowed ? folded : NULL;
}

Expression *function_apply_as(Typing *typing, const Function *function, const char *sql, Type type,
                              Expressions arguments) {
    Expression *folded = try_to_fold(typing, function, type, arguments);
    if (folded) {
        return folded;
    }
    if (!sql || (function->evaluate && all_constant(arguments) && !type_is_nested(type))) {
        return function_defer(typing, function, type, arguments);
    }
    return make_call(typing, function, sql, type, arguments);
}

Expression *function_apply(Typing *typing, const Function *function, Type type,
                           Expressions arguments) {
    const char *sql = function->sql;
    for (size_t i = 0; function->evaluate && i < arguments.count; i++) {
        sql = type_is_binary(arguments.items[i]->type) ? NULL : sql;
    }
    return function_apply_as(typing, function, sql, type, arguments);
}

Expression *function_apply_named(Typing *typing, const char *name, Type type,
                                 Expressions arguments) {
    return function_apply(typing, function_find(slice_of(name)), type, arguments);
}
