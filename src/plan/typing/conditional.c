/* CASE and the functions that pick one of their arguments, and the type that holds any of them. */
#include "plan/hive/hive.h"
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

/* What is known of some values, of which bare NULLs say nothing. */
typedef struct Survey {
    size_t count;
    size_t numbers;
    size_t wholes;
    size_t temporals;
    size_t nested;
    Type first;
    bool same_type;
    bool same_kind;
    bool any_floating;
    bool any_double; /* or an exact number that a float cannot hold */

    TypeKind widest_signed; /* TYPE_NULL if there is none */
    TypeKind widest_unsigned;

    int whole_digits;
    int scale;
    uint64_t length;
} Survey;

static void survey_whole(Survey *survey, Type type) {
    TypeKind kind = type.kind == TYPE_BOOLEAN ? TYPE_TINYINT : type.kind;
    if (kind == TYPE_YEAR || kind == TYPE_BIT) {
        kind = kind == TYPE_YEAR ? TYPE_SMALLINT : TYPE_BIGINT;
    }
    bool is_unsigned = value_kind_of(type) == VALUE_UNSIGNED;
    TypeKind *widest = is_unsigned ? &survey->widest_unsigned : &survey->widest_signed;
    *widest = MAXIMUM(*widest, kind);

    survey->wholes++;
}

static Survey take_survey(Expressions values) {
    Survey survey = {.same_type = true, .same_kind = true};
    for (size_t i = 0; i < values.count; i++) {
        const Expression *value = values.items[i];
        Type type = value->type;
        if (type.kind == TYPE_NULL) {
            continue;
        }
        survey.first = survey.count++ == 0 ? type : survey.first;
        survey.same_type &= type_equals(type, survey.first);
        survey.same_kind &= type.kind == survey.first.kind;
        survey.numbers += type_is_numeric(type);
        survey.temporals += type_is_temporal(type);
        survey.nested += type_is_nested(type);
        survey.any_floating |= type_is_floating(type);
        survey.any_double |= type.kind > TYPE_MEDIUMINT && type.kind != TYPE_FLOAT;

        survey.whole_digits = MAXIMUM(survey.whole_digits, whole_digits(value));
        survey.scale = MAXIMUM(survey.scale, type.scale);
        survey.length = MAXIMUM(survey.length, text_length(value));
        if (is_whole(type)) {
            survey_whole(&survey, type);
        }
    }
    return survey;
}

static Type common_number_type(const Survey *survey) {
    if (survey->any_floating) {
        return type_of(survey->any_double ? TYPE_DOUBLE : TYPE_FLOAT);
    }
    if (survey->wholes < survey->count) {
        return capped_decimal(survey->whole_digits, survey->scale);
    }
    if (survey->widest_signed == TYPE_NULL) {
        return type_unsigned(survey->widest_unsigned);
    }
    if (survey->widest_unsigned < TYPE_BIGINT) {
        TypeKind wider = survey->widest_unsigned + (survey->widest_unsigned != TYPE_NULL);
        return type_of(MAXIMUM(survey->widest_signed, wider));
    }
    return capped_decimal(survey->whole_digits, 0);
}

static bool common_nested_type(Typing *typing, Expressions values, Type *type, Error *error) {
    for (size_t i = 0; i < values.count; i++) {
        if (!merge_nested_types(typing, *type, values.items[i]->type, type)) {
            return fail(error, ERROR_BAD_ARGUMENT,
                        "Arrays, maps and structs of different shapes have no common type. Cast "
                        "them to JSON");
        }
    }
    return true;
}

bool typing_common_type(Typing *typing, Expressions values, Type *type, Error *error) {
    if (typing_is_hive(typing)) {
        return hive_common_type(typing, values, type, error);
    }
    Survey survey = take_survey(values);
    *type = survey.first;
    if (survey.same_type) {
        return true;
    }
    if (survey.nested == survey.count) {
        return common_nested_type(typing, values, type, error);
    }
    if (survey.numbers == survey.count) {
        *type = common_number_type(&survey);
    } else if (survey.temporals == survey.count) {
        *type = type_temporal(survey.same_kind ? type->kind : TYPE_DATETIME, survey.scale);
    } else {
        bool bytes = common_is_bytes(values);
        *type = string_type(bytes, survey.length * (bytes ? 4 : 1));
        type->collation = bytes ? COLLATION_BINARY : common_collation(values);
    }
    return true;
}

/* Converts the values in place. */
static bool unify(Typing *typing, Expressions values, Type *type, Error *error) {
    if (!typing_common_type(typing, values, type, error)) {
        return false;
    }
    if (type->kind == TYPE_ENUM || type->kind == TYPE_SET) {
        Collation collation = type->collation;
        *type = string_type(false, take_survey(values).length);
        type->collation = collation;
    }
    for (size_t i = 0; i < values.count; i++) {
        values.items[i] = typing_convert(typing, values.items[i], *type);
    }
    return true;
}

/* CASE on a volatile operand, which must be evaluated once. All of the results are evaluated. */
static Expression *pick_by_position(Typing *typing, Expression *operand, Expressions whens,
                                    Expressions results, Type type) {
    Expressions compared = {0};
    for (size_t i = 0; i < whens.count; i++) {
        Expression *left = operand;
        typing_make_comparable(typing, &left, &whens.items[i]);
        if (i == 0) {
            vector_push(typing->arena, &compared, left);
        }
        if (!expression_equals(compared.items[0], left) || type_is_nested(left->type)) {
            return volatile_refusal(typing, type);
        }
        vector_push(typing->arena, &compared, whens.items[i]);
    }
    const char *list = list_template(typing, "", ",", "", 1, whens.count);
    const char *sql = arena_printf(typing->arena, "list_extract([$%zu,%s],$%zu+1)", results.count,
                                   list, results.count + 1);
    Expression *position = position_among(typing, compared);
    vector_push(typing->arena, &results, position);
    return expression_call(typing->arena, sql, type, results);
}

static Expression *write_case(Typing *typing, Expressions whens, Expressions results, Type type) {
    Buffer sql = {0};
    Expressions arguments = {0};
    buffer_append_text(&sql, "CASE");
    bool nullable = false;
    for (size_t i = 0; i < results.count; i++) {
        if (i < whens.count) {
            vector_push(typing->arena, &arguments, whens.items[i]);
            buffer_printf(&sql, " WHEN $%zu THEN $%zu", arguments.count, arguments.count + 1);
        } else {
            buffer_printf(&sql, " ELSE $%zu END", arguments.count + 1);
        }
        vector_push(typing->arena, &arguments, results.items[i]);
        nullable |= results.items[i]->nullable;
    }
    Expression *call =
        expression_call(typing->arena, buffer_finish(&sql, typing->arena), type, arguments);
    call->nullable = nullable;
    return call;
}

Expression *typing_case(Typing *typing, Expression *operand, Expressions branches,
                        Expression *otherwise, Error *error) {
    Expressions whens = {0};
    Expressions results = {0};
    for (size_t i = 0; i < branches.count; i++) {
        vector_push(typing->arena, i % 2 == 0 ? &whens : &results, branches.items[i]);
    }
    otherwise = otherwise ? otherwise : typing_constant(typing, (Value){0});
    vector_push(typing->arena, &results, otherwise);
    Type type = {0};
    if (!unify(typing, results, &type, error)) {
        return NULL;
    }
    if (operand && operand->is_volatile && whens.count > 1) {
        return pick_by_position(typing, operand, whens, results, type);
    }
    /* DuckDB would copy the operand too. Written out, the copies count against the plan's limit. */
    for (size_t i = 0; i < whens.count; i++) {
        whens.items[i] = operand ? typing_compare(typing, OPERATION_EQUAL, operand, whens.items[i])
                                 : typing_condition(typing, whens.items[i]);
    }
    if (!all_constant(whens) || !all_constant(results)) {
        return write_case(typing, whens, results, type);
    }
    size_t taken = 0;
    while (taken < whens.count &&
           (expression_is_null(whens.items[taken]) || !whens.items[taken]->value.integer)) {
        taken++;
    }
    return retyped(typing, results.items[taken], type);
}

static Expression *build_if(Typing *typing, const Function *function, Expressions arguments,
                            Error *error) {
    (void)function;
    return typing_case(typing, NULL, EXPRESSIONS(arguments.items[0], arguments.items[1]),
                       arguments.items[2], error);
}

static Expression *build_nullif(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    (void)function;
    Expression *value = arguments.items[0];
    Expression *equal = typing_compare(typing, OPERATION_EQUAL, value, arguments.items[1]);
    return typing_case(typing, NULL, EXPRESSIONS(equal, typing_constant(typing, (Value){0})), value,
                       error);
}

static Value first_not_null(Call *call) {
    size_t index = 0;
    while (index + 1 < call->count && call->arguments[index].kind == VALUE_NULL) {
        index++;
    }
    return call->arguments[index];
}

static Expression *build_coalesce(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    Type type = {0};
    if (!unify(typing, arguments, &type, error)) {
        return NULL;
    }
    const char *sql = list_template(typing, "coalesce(", ",", ")", 1, arguments.count);
    Expression *call = function_apply_as(typing, function, sql, type, arguments);
    for (size_t i = 0; i < arguments.count; i++) {
        call->nullable &= arguments.items[i]->nullable;
    }
    return call;
}

static int compare_folded(Value left, Value right) {
    Buffer first = {0};
    Buffer second = {0};
    append_mapped(&first, left.bytes, character_fold);
    append_mapped(&second, right.bytes, character_fold);
    int order = slice_compare(buffer_slice(&first), buffer_slice(&second));
    buffer_release(&first);
    buffer_release(&second);
    return order;
}

/* The last argument says whether to ignore case. */
static Value pick_extreme(Call *call) {
    bool ignores_case = call->arguments[call->count - 1].integer;
    Value best = call->arguments[0];
    for (size_t i = 1; i + 1 < call->count; i++) {
        int order = (ignores_case ? compare_folded : value_compare)(call->arguments[i], best);
        best = (call->function->variant > 0 ? order > 0 : order < 0) ? call->arguments[i] : best;
    }
    return best;
}

/* Beside a date, other values are compared as dates. Returns whether any was converted. */
static bool convert_beside_dates(Typing *typing, Expressions arguments) {
    TypeKind kind = TYPE_NULL;
    for (size_t i = 0; i < arguments.count; i++) {
        TypeKind own = arguments.items[i]->type.kind;
        if (own == TYPE_DATETIME || own == TYPE_TIMESTAMP || (own == TYPE_DATE && !kind)) {
            kind = own == TYPE_DATE ? TYPE_DATE : TYPE_DATETIME;
        }
    }
    bool converted = false;
    for (size_t i = 0; kind != TYPE_NULL && i < arguments.count; i++) {
        Type type = arguments.items[i]->type;
        if (!type_is_temporal(type) && type.kind != TYPE_NULL) {
            arguments.items[i] = as_temporal(typing, arguments.items[i], kind);
            converted = true;
        }
    }
    return converted;
}

static Expression *build_extreme(Typing *typing, const Function *function, Expressions arguments,
                                 Error *error) {
    bool as_string = convert_beside_dates(typing, arguments);
    Type type = {0};
    if (!unify(typing, arguments, &type, error)) {
        return NULL;
    }
    if (type_is_nested(type)) {
        return wrong_argument(function->name, "arrays, maps and structs have no order", error);
    }
    Expression *ignores_case = integer_constant(typing, type.collation == COLLATION_IGNORING_CASE);
    vector_push(typing->arena, &arguments, ignores_case);
    Expression *extreme = function_apply(typing, function, type, arguments);
    return as_string ? as_text(typing, extreme) : extreme;
}

static Expression *build_isnull(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    (void)function;
    (void)error;
    return typing_is_null(typing, arguments.items[0], false);
}

static Expression *build_xor(Typing *typing, const Function *function, Expressions arguments,
                             Error *error) {
    (void)function;
    (void)error;
    return typing_compare(typing, OPERATION_NOT_EQUAL, typing_condition(typing, arguments.items[0]),
                          typing_condition(typing, arguments.items[1]));
}

const Function conditional_functions[] = {
    {"if", "aaa", .build = build_if},
    {"nullif", "aa", .build = build_nullif},
    {"coalesce", "a*", .evaluate = first_not_null, .build = build_coalesce,
     .flags = FUNCTION_TAKES_NULL},
    {"ifnull", "aa", .evaluate = first_not_null, .build = build_coalesce,
     .flags = FUNCTION_TAKES_NULL},
    {"any_value", "a", .evaluate = first_not_null, .build = build_coalesce,
     .flags = FUNCTION_TAKES_NULL},
    {"greatest", "aa*", .evaluate = pick_extreme, .build = build_extreme, .flags = FUNCTION_TOTAL,
     .variant = 1},
    {"least", "aa*", .evaluate = pick_extreme, .build = build_extreme, .flags = FUNCTION_TOTAL,
     .variant = -1},
    {"isnull", "a", .build = build_isnull},
    {"xor", "aa", .build = build_xor},
    {0},
};
