/* Aggregate and window functions. */
#include "plan/typing/aggregate.h"

#include "plan/hive/hive.h"
#include "plan/typing/formula.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

enum {
    SUM_EXTRA_DIGITS = 22, /* what MySQL adds to the precision of a sum */
    AVERAGE_EXTRA_SCALE = 4,
    QUOTIENT_EXTRA_SCALE = 5, /* about what MySQL keeps of quotients while it adds them */
};

typedef struct Aggregate Aggregate;
struct Aggregate {
    const char *name;
    size_t fewest; /* arguments */
    size_t most;
    Expression *(*build)(Typing *typing, const Aggregate *aggregate, const AggregateCall *call,
                         Error *error);
    const char *function; /* DuckDB's, if it has another name */
    bool takes_distinct;
    bool needs_window;
    TypeKind result; /* of a function with no arguments */
};

Expression *aggregate_node(Typing *typing, const AggregateCall *call, const char *function,
                           const char *parameters, Type type, Expressions arguments) {
    const char *sql = arena_printf(typing->arena, "%s(%s%s)", function,
                                   call->distinct ? "DISTINCT " : "", parameters);
    Expression *node = expression_call(typing->arena, sql, type, arguments);
    node->kind = call->window ? EXPRESSION_WINDOW : EXPRESSION_AGGREGATE;
    node->function = function;
    node->window = call->window;
    node->nullable = true;
    return node;
}

static Expression *plain_node(Typing *typing, const Aggregate *aggregate, const AggregateCall *call,
                              Type type, Expressions arguments) {
    return aggregate_node(typing, call, aggregate->function ? aggregate->function : aggregate->name,
                          list_template(typing, "", ",", "", 1, arguments.count), type, arguments);
}

static Expression *count_node(Typing *typing, const AggregateCall *call, Expressions arguments) {
    Expression *count = aggregate_node(typing, call, "count", arguments.count > 0 ? "$1" : "*",
                                       type_of(TYPE_BIGINT), arguments);
    count->nullable = false;
    return count;
}

static Expression *build_count(Typing *typing, const Aggregate *aggregate,
                               const AggregateCall *call, Error *error) {
    if (!call->distinct) {
        return call->arguments.count > 1 ? wrong_argument_count(aggregate->name, error)
                                         : count_node(typing, call, call->arguments);
    }
    Expressions keys = {0};
    for (size_t i = 0; i < call->arguments.count; i++) {
        Expression *key = typing_group_key(typing, call->arguments.items[i]);
        vector_push(typing->arena, &keys, key);
    }
    if (keys.count <= 1) {
        return keys.count == 0 ? wrong_argument_count(aggregate->name, error)
                               : count_node(typing, call, keys);
    }
    const char *parameter =
        arena_printf(typing->arena, "CASE WHEN %s THEN %s END",
                     list_template(typing, "", " IS NOT NULL AND ", " IS NOT NULL", 1, keys.count),
                     list_template(typing, "row(", ",", ")", 1, keys.count));
    Expression *count =
        aggregate_node(typing, call, "count", parameter, type_of(TYPE_BIGINT), keys);
    count->nullable = false;
    return count;
}

/* An exact operand of SUM or AVG. */
static Expression *summand(Typing *typing, const AggregateCall *call, Expression *value) {
    int scale = value->type.scale + QUOTIENT_EXTRA_SCALE;
    bool has_room = whole_digits(value) + scale < DECIMAL_MAX_PRECISION;
    return value->origin == ORIGIN_FORMULA && has_room && !call->distinct
               ? formula_as(typing, value, capped_decimal(whole_digits(value), scale))
               : value;
}

/* DuckDB's is a HUGEINT for integers. */
static Expression *exact_sum(Typing *typing, const AggregateCall *call, Expression *value) {
    return aggregate_node(typing, call, "sum", "$1",
                          type_decimal(DECIMAL_MAX_PRECISION, value->type.scale),
                          EXPRESSIONS(value));
}

static Expression *build_sum(Typing *typing, const Aggregate *aggregate, const AggregateCall *call,
                             Error *error) {
    (void)error;
    Expression *value = as_number(typing, call->arguments.items[0]);
    if (value->type.kind == TYPE_DOUBLE) {
        return plain_node(typing, aggregate, call, value->type, EXPRESSIONS(value));
    }
    Type type = capped_decimal(whole_digits(value) + SUM_EXTRA_DIGITS, value->type.scale);
    Expression *sum = exact_sum(typing, call, summand(typing, call, value));
    bool has_form = value->type.kind == TYPE_DECIMAL && type_equals(sum->type, type);
    return has_form ? sum : native_cast(typing, sum, type);
}

static Expression *build_average(Typing *typing, const Aggregate *aggregate,
                                 const AggregateCall *call, Error *error) {
    (void)error;
    Expression *value = as_number(typing, call->arguments.items[0]);
    if (value->type.kind == TYPE_DOUBLE) {
        return plain_node(typing, aggregate, call, value->type, EXPRESSIONS(value));
    }
    int most_scale = MAXIMUM(DECIMAL_MAX_SCALE, value->type.scale);
    Type type = capped_decimal(whole_digits(value),
                               MINIMUM(value->type.scale + AVERAGE_EXTRA_SCALE, most_scale));
    value = summand(typing, call, value);
    /* The sum of no values is NULL, so a count of 0 never divides. */
    return formula_apply(
        typing, '/', type,
        EXPRESSIONS(exact_sum(typing, call, value), count_node(typing, call, EXPRESSIONS(value))));
}

static Expression *build_extreme(Typing *typing, const Aggregate *aggregate,
                                 const AggregateCall *call, Error *error) {
    (void)error;
    AggregateCall all = *call;
    all.distinct = false;
    Expression *value = call->arguments.items[0];
    /* MySQL compares an ENUM by its text here. */
    Expression *key = (is_json(value->type) ? typing_sort_key : typing_group_key)(typing, value);
    if (key == value) {
        return plain_node(typing, aggregate, &all, value->type, EXPRESSIONS(value));
    }
    return aggregate_node(typing, &all, arena_printf(typing->arena, "arg_%s", aggregate->name),
                          "$1,$2", value->type, EXPRESSIONS(value, key));
}

static Expression *build_statistic(Typing *typing, const Aggregate *aggregate,
                                   const AggregateCall *call, Error *error) {
    (void)error;
    return plain_node(typing, aggregate, call, type_of(TYPE_DOUBLE),
                      EXPRESSIONS(as_double(typing, call->arguments.items[0])));
}

static Expression *build_bits(Typing *typing, const Aggregate *aggregate, const AggregateCall *call,
                              Error *error) {
    Type type = type_unsigned(TYPE_BIGINT);
    Expression *bits = plain_node(typing, aggregate, call, type,
                                  EXPRESSIONS(as_bits(typing, call->arguments.items[0], type)));
    Value of_no_rows = value_unsigned(name_equals(aggregate->name, "bit_and") ? UINT64_MAX : 0);
    return typing_call(typing, "coalesce", EXPRESSIONS(bits, typing_constant(typing, of_no_rows)),
                       error);
}

static Expression *build_group_concat(Typing *typing, const Aggregate *aggregate,
                                      const AggregateCall *call, Error *error) {
    (void)aggregate;
    return aggregate_group_concat(typing, call, error);
}

/* Each row gives an array or object of one item. Their insides are joined; an object is then
 * parsed, to order its keys and keep the last of each. */
static Expression *build_json_aggregate(Typing *typing, const Aggregate *aggregate,
                                        const AggregateCall *call, Error *error) {
    bool is_array = aggregate->most == 1;
    Expression *item =
        typing_call(typing, is_array ? "json_array" : "json_object", call->arguments, error);
    if (!item) {
        return NULL;
    }
    Expression *items = aggregate_node(typing, call, "string_agg", "($1)[2:-2],', '",
                                       type_of(TYPE_TEXT), EXPRESSIONS(item));
    Expression *text =
        expression_call(typing->arena, is_array ? "('['||$1||']')" : "('{'||$1||'}')",
                        type_of(TYPE_TEXT), EXPRESSIONS(items));
    return (is_array ? retyped : typing_convert)(typing, text, type_of(TYPE_JSON));
}

static Expression *build_ranking(Typing *typing, const Aggregate *aggregate,
                                 const AggregateCall *call, Error *error) {
    if (call->arguments.count > 0 && !is_constant_within(call->arguments.items[0], 1, INT64_MAX)) {
        return wrong_argument(aggregate->name, "it takes a positive integer constant", error);
    }
    Expressions arguments = call->arguments.count > 0
                                ? EXPRESSIONS(as_integer(typing, call->arguments.items[0]))
                                : (Expressions){0};
    Expression *rank = plain_node(typing, aggregate, call, type_of(aggregate->result), arguments);
    rank->nullable = false;
    return rank;
}

/* (value[, how far[, default]]) */
static Expression *build_neighbour(Typing *typing, const Aggregate *aggregate,
                                   const AggregateCall *call, Error *error) {
    Expression **given = call->arguments.items;
    size_t count = call->arguments.count;
    int64_t nearest = aggregate->fewest == 2;
    if (count > 1 && !is_constant_within(given[1], nearest, INT32_MAX)) {
        return wrong_argument(aggregate->name,
                              nearest ? "its position must be a positive integer constant"
                                      : "its distance must be an integer constant, 0 or more",
                              error);
    }
    Type type = given[0]->type;
    if (count > 2 && !typing_common_type(typing, EXPRESSIONS(given[0], given[2]), &type, error)) {
        return NULL;
    }
    Expressions arguments = {0};
    for (size_t i = 0; i < count; i++) {
        Expression *argument =
            i == 1 ? as_integer(typing, given[i]) : typing_convert(typing, given[i], type);
        vector_push(typing->arena, &arguments, argument);
    }
    return plain_node(typing, aggregate, call, type, arguments);
}

static const Aggregate aggregates[] = {
    {"count", 0, SIZE_MAX, build_count, .takes_distinct = true},
    {"sum", 1, 1, build_sum, .takes_distinct = true},
    {"avg", 1, 1, build_average, .takes_distinct = true},
    {"min", 1, 1, build_extreme, .takes_distinct = true},
    {"max", 1, 1, build_extreme, .takes_distinct = true},
    {"group_concat", 1, SIZE_MAX, build_group_concat, .takes_distinct = true},
    {"std", 1, 1, build_statistic, .function = "stddev_pop"},
    {"stddev", 1, 1, build_statistic, .function = "stddev_pop"},
    {"stddev_pop", 1, 1, .build = build_statistic},
    {"stddev_samp", 1, 1, .build = build_statistic},
    {"variance", 1, 1, build_statistic, .function = "var_pop"},
    {"var_pop", 1, 1, .build = build_statistic},
    {"var_samp", 1, 1, .build = build_statistic},
    {"bit_and", 1, 1, .build = build_bits},
    {"bit_or", 1, 1, .build = build_bits},
    {"bit_xor", 1, 1, .build = build_bits},
    {"json_arrayagg", 1, 1, .build = build_json_aggregate},
    {"json_objectagg", 2, 2, .build = build_json_aggregate},
    {"row_number", 0, 0, build_ranking, .needs_window = true, .result = TYPE_BIGINT},
    {"rank", 0, 0, build_ranking, .needs_window = true, .result = TYPE_BIGINT},
    {"dense_rank", 0, 0, build_ranking, .needs_window = true, .result = TYPE_BIGINT},
    {"percent_rank", 0, 0, build_ranking, .needs_window = true, .result = TYPE_DOUBLE},
    {"cume_dist", 0, 0, build_ranking, .needs_window = true, .result = TYPE_DOUBLE},
    {"ntile", 1, 1, build_ranking, .needs_window = true, .result = TYPE_BIGINT},
    {"lag", 1, 3, build_neighbour, .needs_window = true},
    {"lead", 1, 3, build_neighbour, .needs_window = true},
    {"first_value", 1, 1, build_neighbour, .needs_window = true},
    {"last_value", 1, 1, build_neighbour, .needs_window = true},
    {"nth_value", 2, 2, build_neighbour, .needs_window = true},
};

static const Aggregate *find_aggregate(const char *name) {
    for (size_t i = 0; i < COUNT_OF(aggregates); i++) {
        if (slice_is_word(slice_of(name), aggregates[i].name)) {
            return &aggregates[i];
        }
    }
    return NULL;
}

bool typing_is_aggregate(const Typing *typing, const char *name) {
    if (typing_is_hive(typing)) {
        return hive_is_aggregate(name);
    }
    const Aggregate *aggregate = find_aggregate(name);
    return aggregate && !aggregate->needs_window;
}

bool typing_is_window_function(const char *name) {
    const Aggregate *aggregate = find_aggregate(name);
    return aggregate && aggregate->needs_window;
}

Expression *typing_aggregate(Typing *typing, const AggregateCall *call, Error *error) {
    if (typing_is_hive(typing)) {
        return hive_aggregate(typing, call, error);
    }
    const Aggregate *aggregate = find_aggregate(call->name);
    if (!aggregate || (aggregate->needs_window && !call->window)) {
        error_set(error, ERROR_BAD_WINDOW_USE,
                  aggregate ? "The window function '%s' needs an OVER clause"
                            : "'%s' is neither an aggregate nor a window function",
                  call->name);
        return NULL;
    }
    if (call->arguments.count < aggregate->fewest || call->arguments.count > aggregate->most) {
        return wrong_argument_count(call->name, error);
    }
    if (call->distinct && !aggregate->takes_distinct) {
        return wrong_argument(call->name, "it does not take DISTINCT", error);
    }
    if ((call->order.count > 0 || call->separator) && aggregate->build != build_group_concat) {
        return wrong_argument(call->name, "only GROUP_CONCAT takes ORDER BY or SEPARATOR", error);
    }
    return aggregate->build(typing, aggregate, call, error);
}
