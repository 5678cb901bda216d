/* Finds the row of one of Hive's functions, and converts its arguments. */
#include "plan/hive/rules.h"

#include "metastore/hive_type.h"

#include <string.h>

/* A row whose name goes on with this takes the place of Hive's in a view of Spark's. */
#define SPARK_PREFIX "spark_"

/* The busiest come first. */
static const Function *const families[] = {
    hive_cast_functions,        hive_arithmetic_functions, hive_string_functions,
    hive_regexp_functions,      hive_date_functions,       hive_date_pattern_functions,
    hive_json_functions,        hive_rounding_functions,   hive_math_functions,
    hive_conditional_functions, hive_collection_functions, hive_hash_functions,
    hive_url_functions,         hive_encoding_functions,   hive_formatting_functions,
    hive_mask_functions,        hive_percentile_functions, hive_xpath_functions,
    hive_interval_functions,
};

static const char *const aliases[][2] = {
    {"mod", "%"},
    {"negative", "-"},
    {"pow", "power"},
    {"ceil", "ceiling"},
    {"substring", "substr"},
    {"lcase", "lower"},
    {"ucase", "upper"},
    {"char_length", "character_length"},
    {"rlike", "regexp"},
    {"sha", "sha1"},
    {"dayofmonth", "day"},
    {"ifnull", "nvl"},
    {"now", "current_timestamp"},
    {"database", "current_database"},
    {"logged_in_user", "current_user"},
    {"to_unix_timestamp", "unix_timestamp"},
    {"xpath_number", "xpath_double"},
    {"<<", "shiftleft"},
    {">>", "shiftright"},
};

static const char *const java_functions[] = {"reflect", "reflect2", "java_method", NULL};

static const char *const missing_functions[] = {
    "bloom_filter",   "compute_stats", "context_ngrams", "create_union",      "current_authorizer",
    "current_groups", "extract_union", "get_splits",     "histogram_numeric", "in_bloom_filter",
    "in_file",        "ngrams",        "replicate_rows", "sentences",         NULL,
};

/* Spark has functions of these names, with other results. */
static const char *const unlike_spark[] = {
    "aes_decrypt", "aes_encrypt", "ascii",   "base64",  "hash",
    "mask",        "printf",      "soundex", "version", NULL,
};

static bool is_listed(const char *const *names, const char *name) {
    while (*names && strcmp(*names, name) != 0) {
        names++;
    }
    return *names;
}

const Function *hive_function_find(Slice name) {
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (const Function *function = families[i]; function->name; function++) {
            if (slice_is(name, function->name + strlen(HIVE_PREFIX))) {
                return function;
            }
        }
    }
    return NULL;
}

static const Function *find_callable(const char *name) {
    if (text_starts_with(name, SPARK_PREFIX)) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        name = strcmp(name, aliases[i][0]) == 0 ? aliases[i][1] : name;
    }
    const Function *function = hive_function_find(slice_of(name));
    return function && function->signature ? function : NULL;
}

bool hive_has_function(Arena *arena, const char *name) {
    name = hive_name_fold(arena, name);
    return find_callable(name) || is_listed(java_functions, name) ||
           is_listed(missing_functions, name) || hive_is_generator(name);
}

Expression *hive_refuse(const char *what, const char *remedy, Error *error) {
    error_set(error, ERROR_NOT_SUPPORTED, "Tarn does not support %s. %s", what, remedy);
    return NULL;
}

static Expression *fail_unknown(Typing *typing, const char *name, Error *error) {
    if (hive_is_generator(name)) {
        error_set(error, ERROR_SYNTAX,
                  "%s is a table function: it belongs in LATERAL VIEW, or alone in a select list",
                  name);
    } else if (is_listed(java_functions, name)) {
        error_set(error, ERROR_NOT_SUPPORTED, "%s calls Java code, which Tarn does not run", name);
    } else if (is_listed(missing_functions, name)) {
        error_set(error, ERROR_NOT_SUPPORTED, "Tarn does not support Hive's function %s", name);
    } else {
        error_set(error, ERROR_UNKNOWN_FUNCTION, "FUNCTION %s does not exist in %s", name,
                  is_spark(typing) ? "the part of Spark SQL that Tarn reads" : "HiveQL");
    }
    return NULL;
}

static Expression *convert_argument(Typing *typing, const char *name, Expression *argument,
                                    char letter, Error *error) {
    if (letter == 'a') {
        return hive_value(typing, argument);
    }
    if (type_is_nested(argument->type)) {
        return wrong_argument(name, "it takes no array, map or struct there", error);
    }
    switch (letter) {
    case 'n':
        return hive_number(typing, name, argument, error);
    case 'i':
        return hive_cast(typing, argument, type_of(TYPE_BIGINT), error);
    case 'd':
        return hive_cast(typing, argument, type_of(TYPE_DOUBLE), error);
    case 'c':
        return hive_cast(typing, argument, type_of(TYPE_BOOLEAN), error);
    case 'b':
    case 't':
        return letter == 'b' && type_is_binary(argument->type)
                   ? argument
                   : hive_cast(typing, argument, type_of(TYPE_TEXT), error);
    case 'D':
        return hive_lenient_time(typing, argument, type_of(TYPE_DATE), error);
    case 'T':
        return hive_lenient_time(typing, argument, hive_timestamp_type(), error);
    default:
        return hive_value(typing, argument);
    }
}

Type hive_result_type(Typing *typing, const Function *function) {
    static const TypeKind kinds[] = {
        [RESULT_BOOLEAN] = TYPE_BOOLEAN, [RESULT_INT] = TYPE_INT,   [RESULT_INTEGER] = TYPE_BIGINT,
        [RESULT_DOUBLE] = TYPE_DOUBLE,   [RESULT_DATE] = TYPE_DATE, [RESULT_TEXT] = TYPE_TEXT,
        [RESULT_BYTES] = TYPE_BLOB,
    };
    if (function->result == RESULT_TEXT_ARRAY) {
        return type_array(typing->arena, type_of(TYPE_TEXT));
    }
    return function->result == RESULT_DATETIME ? hive_timestamp_type()
                                               : type_of(kinds[function->result]);
}

Expression *hive_function_call(Typing *typing, const char *name, Expressions arguments,
                               Error *error) {
    name = hive_name_fold(typing->arena, name);
    const Function *function = find_callable(name);
    if (!function) {
        return fail_unknown(typing, name, error);
    }
    if (is_spark(typing) && is_listed(unlike_spark, name)) {
        return hive_refuse(arena_printf(typing->arena, "Spark's function %s", name),
                           "Its results differ from those of Hive's", error);
    }
    const Function *amended =
        is_spark(typing)
            ? hive_function_find(slice_of(arena_printf(typing->arena, SPARK_PREFIX "%s", name)))
            : NULL;
    function = amended ? amended : function;
    if (!function_takes_count(function, arguments.count)) {
        return wrong_argument_count(name, error);
    }
    if (arguments.count == 1 && hive_is_interval(arguments.items[0]->type) &&
        function->result == RESULT_INT && strchr("Dp", function_parameter(function, 0))) {
        return hive_interval_part(typing, arguments.items[0], function->name + strlen(HIVE_PREFIX),
                                  error);
    }
    Expressions converted = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        Expression *argument = convert_argument(typing, name, arguments.items[i],
                                                function_parameter(function, i), error);
        if (!argument) {
            return NULL;
        }
        vector_push(typing->arena, &converted, argument);
    }
    return function->build
               ? function->build(typing, function, converted, error)
               : hive_apply(typing, function, hive_result_type(typing, function), converted);
}

Expression *hive_apply_as(Typing *typing, const Function *function, const char *sql, Type type,
                          Expressions arguments) {
    Typing applying = *typing;
    applying.strict = typing->ansi;
    applying.warn = NULL;
    return function_apply_as(&applying, function, sql, type, arguments);
}

Expression *hive_apply(Typing *typing, const Function *function, Type type, Expressions arguments) {
    return hive_apply_as(typing, function, function->sql, type, arguments);
}

Expression *hive_apply_named(Typing *typing, const char *name, Type type, Expressions arguments) {
    return hive_apply(typing, hive_function_find(slice_of(name)), type, arguments);
}

Expression *hive_native(Typing *typing, const char *sql, Type type, Expressions arguments) {
    Expression *call = expression_call(typing->arena, sql, type, arguments);
    call->nullable = true;
    return call;
}

Expression *hive_build_as_mysql(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    Typing mysql = typing_as_mysql(typing);
    mysql.strict = false;
    mysql.warn = NULL;
    Expression *call = typing_call(&mysql, function->sql, arguments, error);
    return call ? hive_convert(typing, call, hive_result_type(typing, function)) : NULL;
}
