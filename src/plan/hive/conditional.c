/* The functions that test or pick among their arguments, and those that tell of the session. */
#include "plan/hive/rules.h"

#include <string.h>

/* MySQL's row of the name in `sql`, whose builder finds a common type by the dialect's rules. */
static Expression *build_shared(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    const Function *shared = function_find(slice_of(function->sql));
    return shared->build(typing, shared, arguments, error);
}

static Expression *build_is_not_null(Typing *typing, const Function *function,
                                     Expressions arguments, Error *error) {
    (void)function, (void)error;
    return typing_is_null(typing, arguments.items[0], true);
}

enum {
    TEST_TRUTH = 1,
    TEST_NEGATED = 2,
};

static Expression *build_truth_test(Typing *typing, const Function *function, Expressions arguments,
                                    Error *error) {
    (void)error;
    return typing_is_truth(typing, arguments.items[0], function->variant & TEST_TRUTH,
                           function->variant & TEST_NEGATED);
}

/* Text beside a number is a number here, as it is in a comparison. Spark passes over NULLs. */
static Expression *build_extreme(Typing *typing, const Function *function, Expressions arguments,
                                 Error *error) {
    for (size_t i = 0; i < arguments.count; i++) {
        for (size_t other = 0; type_is_text(arguments.items[i]->type) && other < arguments.count;
             other++) {
            Type beside = arguments.items[other]->type;
            if (type_is_numeric(beside) || type_is_temporal(beside)) {
                arguments.items[i] =
                    hive_convert(typing, arguments.items[i],
                                 type_is_numeric(beside) ? type_of(TYPE_DOUBLE) : beside);
            }
        }
    }
    if (!is_spark(typing)) {
        return build_shared(typing, function, arguments, error);
    }
    Type type = {0};
    if (!hive_common_type(typing, arguments, &type, error)) {
        return NULL;
    }
    for (size_t i = 0; i < arguments.count; i++) {
        arguments.items[i] = hive_convert(typing, arguments.items[i], type);
    }
    const char *opening = arena_printf(typing->arena, "%s(", function->sql);
    return hive_native(typing, list_template(typing, opening, ",", ")", 1, arguments.count), type,
                       arguments);
}

static Value assert_true(Call *call) {
    Value truth = call->arguments[0];
    return truth.kind != VALUE_NULL && truth.integer
               ? (Value){0}
               : call_fail(call, ERROR_BAD_ARGUMENT, "ASSERT_TRUE(): assertion failed");
}

static Expression *build_current_user(Typing *typing, const Function *function,
                                      Expressions arguments, Error *error) {
    (void)function, (void)arguments, (void)error;
    const char *at = strrchr(typing->current_user, '@');
    return hive_literal(typing, value_text_slice((Slice){typing->current_user,
                                                         (size_t)(at - typing->current_user)}));
}

#define SHARED(name) .sql = (name), .build = build_shared

const Function hive_conditional_functions[] = {
    {"hive.if", "caa", SHARED("if")},
    {"hive.coalesce", "a*", SHARED("coalesce")},
    {"hive.nvl", "aa", SHARED("coalesce")},
    {"hive.nullif", "aa", SHARED("nullif")},
    {"hive.isnull", "a", SHARED("isnull")},
    {"hive.isnotnull", "a", .build = build_is_not_null},
    {"hive.istrue", "c", .build = build_truth_test, .variant = TEST_TRUTH},
    {"hive.isnottrue", "c", .build = build_truth_test, .variant = TEST_TRUTH | TEST_NEGATED},
    {"hive.isfalse", "c", .build = build_truth_test},
    {"hive.isnotfalse", "c", .build = build_truth_test, .variant = TEST_NEGATED},
    {"hive.greatest", "pp*", .sql = "greatest", .build = build_extreme},
    {"hive.least", "pp*", .sql = "least", .build = build_extreme},
    {"hive.assert_true", "c", RESULT_BOOLEAN, assert_true, .flags = FUNCTION_TAKES_NULL},
    {"hive.current_user", "", .build = build_current_user},
    {"hive.current_database", "", RESULT_TEXT, AS_MYSQL("database")},
    {"hive.current_catalog", "", RESULT_TEXT, AS_MYSQL("current_catalog")},
    {"hive.connection_id", "", RESULT_INTEGER, AS_MYSQL("connection_id")},
    {"hive.version", "", RESULT_TEXT, AS_MYSQL("version")},
    {"hive.uuid", "", RESULT_TEXT, AS_MYSQL("uuid")},
    {0},
};
