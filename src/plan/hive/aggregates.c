/* Hive's aggregate and window functions. */
#include "plan/hive/rules.h"
#include "plan/typing/aggregate.h"

#include <string.h>

enum {
    SUM_EXTRA_DIGITS = 10,
    AVERAGE_EXTRA_SCALE = 4,
};

typedef struct Aggregate Aggregate;
struct Aggregate {
    const char *name;
    size_t fewest; /* arguments */
    size_t most;
    Expression *(*build)(Typing *typing, const Aggregate *aggregate, const AggregateCall *call,
                         Error *error);
    const char *function; /* DuckDB's, if it has another name */
    bool needs_window;
};

static Expression *build_as_mysql(Typing *typing, const Aggregate *aggregate,
                                  const AggregateCall *call, Error *error) {
    (void)aggregate;
    Typing mysql = typing_as_mysql(typing);
    AggregateCall unordered = *call;
    unordered.order.count = 0;
    return typing_aggregate(&mysql, &unordered, error);
}

static Expression *build_rank(Typing *typing, const Aggregate *aggregate, const AggregateCall *call,
                              Error *error) {
    Expression *rank = build_as_mysql(typing, aggregate, call, error);
    return rank ? native_cast(typing, rank, type_of(TYPE_INT)) : NULL;
}

/* (value[, how far[, default]]): the default takes the value's type. */
static Expression *build_neighbour(Typing *typing, const Aggregate *aggregate,
                                   const AggregateCall *call, Error *error) {
    Expression **given = call->arguments.items;
    if (call->arguments.count == 3) {
        given[2] = hive_cast(typing, given[2], given[0]->type, error);
        if (!given[2]) {
            return NULL;
        }
    }
    return build_as_mysql(typing, aggregate, call, error);
}

/* (value[, whether to pass over NULLs]) */
static Expression *build_end_value(Typing *typing, const Aggregate *aggregate,
                                   const AggregateCall *call, Error *error) {
    Expression **given = call->arguments.items;
    if (call->arguments.count == 2 && !is_constant_within(given[1], false, true)) {
        return wrong_argument(aggregate->name, "its second argument is TRUE or FALSE", error);
    }
    bool skips = call->arguments.count == 2 && given[1]->value.integer;
    return aggregate_node(typing, call, aggregate->name, skips ? "$1 IGNORE NULLS" : "$1",
                          given[0]->type, EXPRESSIONS(given[0]));
}

/* A timestamp counts as its seconds. */
static Expression *summand(Typing *typing, const AggregateCall *call, Error *error) {
    Expression *value = hive_value(typing, call->arguments.items[0]);
    if (value->type.kind != TYPE_DATETIME && value->type.kind != TYPE_TIMESTAMP) {
        value = hive_number(typing, call->name, value, error);
    }
    return !value || is_exact(value->type) ? value
                                           : hive_convert(typing, value, type_of(TYPE_DOUBLE));
}

/* Of an exact number, with all 38 digits. */
static Expression *exact_sum(Typing *typing, const AggregateCall *call, Expression *value) {
    Type type = type_decimal(DECIMAL_MAX_PRECISION, value->type.scale);
    Expression *sum = aggregate_node(typing, call, "sum", "$1", type, EXPRESSIONS(value));
    return value->type.kind == TYPE_DECIMAL ? sum : native_cast(typing, sum, type);
}

static Expression *build_sum(Typing *typing, const Aggregate *aggregate, const AggregateCall *call,
                             Error *error) {
    Expression *given = call->arguments.items[0];
    Expression *value = summand(typing, call, error);
    if (value && type_is_text(given->type) && !is_spark(typing)) {
        /* Text that is no number adds nothing, but the sum is then not NULL. */
        value = hive_native(typing, "CASE WHEN $1 IS NOT NULL THEN coalesce($2,0) END", value->type,
                            EXPRESSIONS(given, value));
    }
    if (!value || value->type.kind == TYPE_DOUBLE) {
        return value ? aggregate_node(typing, call, aggregate->name, "$1", value->type,
                                      EXPRESSIONS(value))
                     : NULL;
    }
    Expression *sum = exact_sum(typing, call, value);
    Type from = value->type;
    if (from.kind == TYPE_DECIMAL) {
        return hive_convert(
            typing, sum,
            capped_decimal(from.precision - from.scale + SUM_EXTRA_DIGITS, from.scale));
    }
    /* Spark's cast of a decimal wraps around, as the sum of Java's longs does. */
    return hive_apply_named(typing, "spark_cast", type_of(TYPE_BIGINT),
                            EXPRESSIONS(sum, integer_constant(typing, TYPE_BIGINT)));
}

static Expression *build_average(Typing *typing, const Aggregate *aggregate,
                                 const AggregateCall *call, Error *error) {
    Expression *value = summand(typing, call, error);
    if (!value || value->type.kind != TYPE_DECIMAL) {
        Type real = type_of(TYPE_DOUBLE);
        return value ? aggregate_node(typing, call, aggregate->name, "$1", real,
                                      EXPRESSIONS(hive_convert(typing, value, real)))
                     : NULL;
    }
    int whole = value->type.precision - value->type.scale;
    int scale = MINIMUM(value->type.scale + AVERAGE_EXTRA_SCALE, DECIMAL_MAX_PRECISION - whole);
    Expression *count =
        aggregate_node(typing, call, "count", "$1", type_of(TYPE_BIGINT), EXPRESSIONS(value));
    return hive_apply_named(typing, "/", capped_decimal(whole, scale),
                            EXPRESSIONS(exact_sum(typing, call, value), count));
}

/* Where the result is undefined, DuckDB may give NaN and Hive gives NULL. */
static Expression *build_statistic(Typing *typing, const Aggregate *aggregate,
                                   const AggregateCall *call, Error *error) {
    Type real = type_of(TYPE_DOUBLE);
    Expressions numbers = {0};
    for (size_t i = 0; i < call->arguments.count; i++) {
        Expression *number = hive_cast(typing, call->arguments.items[i], real, error);
        if (!number) {
            return NULL;
        }
        vector_push(typing->arena, &numbers, number);
    }
    const char *function = aggregate->function ? aggregate->function : aggregate->name;
    if (is_spark(typing) && aggregate->function) {
        function = *function == 'v' ? "var_samp" : "stddev_samp";
    }
    Expression *node =
        aggregate_node(typing, call, function, numbers.count == 1 ? "$1" : "$1,$2", real, numbers);
    if (strcmp(function, "regr_count") == 0) {
        return hive_native(typing, "CAST(coalesce($1,0) AS BIGINT)", type_of(TYPE_BIGINT),
                           EXPRESSIONS(node));
    }
    return numbers.count == 1
               ? node
               : hive_native(typing, "nullif($1,'NaN'::DOUBLE)", real, EXPRESSIONS(node));
}

/* NULLs are left out, and no rows give an empty array. Of rows in a known order, a set keeps the
 * first of equal values; any other is sorted, so that it is the same each time. */
static Expression *build_collect(Typing *typing, const Aggregate *aggregate,
                                 const AggregateCall *call, Error *error) {
    (void)error;
    Expression *value = call->arguments.items[0];
    Type type = type_array(typing->arena, value->type);
    Expressions arguments = {0};
    vector_push(typing->arena, &arguments, value);
    AggregateCall listing = *call;
    bool is_set = strcmp(aggregate->name, "collect_set") == 0 || call->distinct;
    bool ordered = call->order.count > 0 || call->window;
    listing.distinct = is_set && !ordered;
    Buffer *parameters = buffer_create(typing->arena);
    buffer_append_text(parameters, "$1");
    for (size_t i = 0; i < call->order.count; i++) {
        const AggregateOrder *order = &call->order.items[i];
        vector_push(typing->arena, &arguments, order->key);
        buffer_printf(parameters, "%s$%zu%s NULLS %s", i == 0 ? " ORDER BY " : ",", i + 2,
                      order->descending ? " DESC" : "", order->nulls_first ? "FIRST" : "LAST");
    }
    Expression *list =
        aggregate_node(typing, &listing, "list", buffer_text(parameters), type, arguments);
    const char *sql =
        is_set && ordered
            ? "coalesce(list_filter($1,lambda item,place: list_position($1,item) = place AND item "
              "IS NOT NULL),[])"
            : "coalesce(list_filter($1,lambda item: item IS NOT NULL),[])";
    list = listing.distinct ? hive_native(typing, "list_sort($1)", type, EXPRESSIONS(list)) : list;
    return hive_native(typing, sql, type, EXPRESSIONS(list));
}

/* (value, fraction or array of fractions[, accuracy]). Both kinds sort all of a group's values. */
static Expression *build_percentile(Typing *typing, const Aggregate *aggregate,
                                    const AggregateCall *call, Error *error) {
    Type real = type_of(TYPE_DOUBLE);
    Expression *fractions = call->arguments.items[1];
    bool several = fractions->type.kind == TYPE_ARRAY;
    Type type = several ? type_array(typing->arena, real) : real;
    if (is_spark(typing) && strcmp(aggregate->name, "percentile_approx") == 0) {
        return hive_refuse("Spark's function percentile_approx", "Use percentile", error);
    }
    Expression *value = hive_cast(typing, call->arguments.items[0], real, error);
    fractions = value ? hive_cast(typing, fractions, type, error) : NULL;
    if (!fractions) {
        return NULL;
    }
    Expression *values = aggregate_node(typing, call, "list", "$1", type_array(typing->arena, real),
                                        EXPRESSIONS(value));
    AggregateCall all = *call;
    all.distinct = false;
    fractions = aggregate_node(typing, &all, "first", "$1", type, EXPRESSIONS(fractions));
    return hive_apply_named(typing, aggregate->function, type, EXPRESSIONS(values, fractions));
}

#define STATISTIC(arguments) (arguments), (arguments), .build = build_statistic

static const Aggregate aggregates[] = {
    {"count", 0, SIZE_MAX, .build = build_as_mysql},
    {"min", 1, 1, .build = build_as_mysql},
    {"max", 1, 1, .build = build_as_mysql},
    {"sum", 1, 1, .build = build_sum},
    {"avg", 1, 1, .build = build_average},
    {"std", STATISTIC(1), .function = "stddev_pop"},
    {"stddev", STATISTIC(1), .function = "stddev_pop"},
    {"variance", STATISTIC(1), .function = "var_pop"},
    {"stddev_pop", STATISTIC(1)},
    {"stddev_samp", STATISTIC(1)},
    {"var_pop", STATISTIC(1)},
    {"var_samp", STATISTIC(1)},
    {"covar_pop", STATISTIC(2)},
    {"covar_samp", STATISTIC(2)},
    {"corr", STATISTIC(2)},
    {"regr_avgx", STATISTIC(2)},
    {"regr_avgy", STATISTIC(2)},
    {"regr_count", STATISTIC(2)},
    {"regr_intercept", STATISTIC(2)},
    {"regr_r2", STATISTIC(2)},
    {"regr_slope", STATISTIC(2)},
    {"regr_sxx", STATISTIC(2)},
    {"regr_sxy", STATISTIC(2)},
    {"regr_syy", STATISTIC(2)},
    {"collect_list", 1, 1, .build = build_collect},
    {"collect_set", 1, 1, .build = build_collect},
    {"percentile", 2, 2, build_percentile, .function = "exact_percentile"},
    {"percentile_approx", 2, 3, build_percentile, .function = "histogram_percentile"},
    {"row_number", 0, 0, build_rank, .needs_window = true},
    {"rank", 0, 0, build_rank, .needs_window = true},
    {"dense_rank", 0, 0, build_rank, .needs_window = true},
    {"ntile", 1, 1, build_rank, .needs_window = true},
    {"percent_rank", 0, 0, build_as_mysql, .needs_window = true},
    {"cume_dist", 0, 0, build_as_mysql, .needs_window = true},
    {"lag", 1, 3, build_neighbour, .needs_window = true},
    {"lead", 1, 3, build_neighbour, .needs_window = true},
    {"first_value", 1, 2, build_end_value, .needs_window = true},
    {"last_value", 1, 2, build_end_value, .needs_window = true},
};

static const Aggregate *find_aggregate(const char *name) {
    for (size_t i = 0; i < COUNT_OF(aggregates); i++) {
        if (slice_is_word(slice_of(name), aggregates[i].name)) {
            return &aggregates[i];
        }
    }
    return NULL;
}

bool hive_is_aggregate(const char *name) {
    const Aggregate *aggregate = find_aggregate(name);
    return aggregate && !aggregate->needs_window;
}

Expression *hive_aggregate(Typing *typing, const AggregateCall *call, Error *error) {
    const Aggregate *aggregate = find_aggregate(call->name);
    if (!aggregate) {
        error_set(error, ERROR_BAD_WINDOW_USE,
                  "'%s' is neither an aggregate nor a window function of HiveQL", call->name);
        return NULL;
    }
    if (call->arguments.count < aggregate->fewest || call->arguments.count > aggregate->most) {
        return wrong_argument_count(call->name, error);
    }
    if (call->distinct && aggregate->needs_window) {
        return wrong_argument(call->name, "it does not take DISTINCT", error);
    }
    return aggregate->build(typing, aggregate, call, error);
}
