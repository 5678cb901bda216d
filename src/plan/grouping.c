/* GROUP BY and aggregates. The rows are grouped in an inner query, and each key, aggregate and
 * dependent column that a later clause asks for becomes one of its outputs. */
#include "plan/binder.h"
#include "plan/dependence.h"

enum {
    MAX_GROUPING_ARGUMENTS = 63,
    MAX_CUBE_KEYS = 12,
};

typedef struct GroupKey {
    const Node *node;  /* NULL for a column that `*` gave */
    Expression *value; /* in a row */
    Expression *key;
    Expression *result; /* in a group */
} GroupKey;

struct Grouping {
    Query *query;
    Source *source; /* that query, as the outer one reads it */
    VECTOR(GroupKey) keys;
    PlanColumns key_columns;
};

static Grouping *start_grouping(Scope *scope) {
    if (!scope->grouping) {
        Query *query = query_create(scope->binder, QUERY_SELECT);
        query->grouped = true;
        query->from = scope->query->from;
        query->where = scope->query->where;
        scope->grouping = arena_new(scope->arena, Grouping);
        *scope->grouping =
            (Grouping){.query = query, .source = source_of_query(scope->binder, query)};
        scope->query->from = scope->grouping->source;
        scope->query->where = (Expressions){0};
    }
    return scope->grouping;
}

/* Has the inner query compute a value, unless it does already, and returns the outer one's
 * column for it. */
static Expression *publish(Scope *scope, Expression *value, bool nullable) {
    Grouping *grouping = scope->grouping;
    const Expressions *outputs = &grouping->query->outputs;
    for (size_t i = 0; !value->is_volatile && i < outputs->count; i++) {
        if (expression_equals(outputs->items[i], value)) {
            return plan_column_expression(scope->arena, grouping->source->columns.items[i]);
        }
    }
    query_add_output(scope->binder, grouping->query, "", value);
    const char *name = grouping->query->columns.items[outputs->count - 1].column;
    return source_add_column(
        scope->binder, grouping->source,
        (Field){.name = name ? name : "", .type = value->type, .required = !nullable});
}

static Expression *aggregate_call(Scope *scope, const char *sql, Type type, Expressions arguments) {
    Expression *call = expression_call(scope->arena, sql, type, arguments);
    call->kind = EXPRESSION_AGGREGATE;
    return call;
}

/* first() keeps NULLs, so all such columns of a group come from one row. */
static Expression *publish_first(Scope *scope, Expression *value) {
    bool may_be_empty = scope->grouping->query->group_keys.count == 0;
    return publish(scope, aggregate_call(scope, "first($1)", value->type, EXPRESSIONS(value)),
                   value->nullable || may_be_empty);
}

/* A key that no grouping set has is NULL in every group. */
static bool is_never_grouped(const Query *query, size_t key) {
    bool never = query->grouping_sets.count > 0;
    for (size_t i = 0; never && i < query->grouping_sets.count; i++) {
        never = !(query->grouping_sets.items[i] >> key & 1);
    }
    return never;
}

static Expression *publish_key(Scope *scope, Expression *value, Expression *key) {
    if (is_never_grouped(scope->grouping->query, scope->grouping->keys.count)) {
        return expression_call(
            scope->arena, "$1", value->type,
            EXPRESSIONS(expression_constant(scope->arena, (Value){0}, value->type)));
    }
    if (key == value) {
        return publish(scope, key, value->nullable || scope->grouping->query->rollup);
    }
    if (!scope->grouping->query->rollup) {
        return publish_first(scope, value);
    }
    return publish(scope,
                   aggregate_call(scope, "CASE WHEN grouping($1) = 0 THEN first($2) END",
                                  value->type, EXPRESSIONS(key, value)),
                   true);
}

/* In Hive a number is a constant, unless a setting says otherwise. A view has no settings, and a
 * constant would serve no purpose in one. */
static bool groups_by_position(const Scope *scope) {
    static const char *const settings[] = {"hiveconf:hive.groupby.position.alias",
                                           "hiveconf:hive.groupby.orderby.position.alias"};
    bool by_position = scope->typing->dialect != DIALECT_HIVE || scope->view;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *value = properties_get(variables_of_hive(scope->binder->session), settings[i]);
        by_position |= value && name_equals(value, "true");
    }
    return by_position;
}

/* The output that an item of GROUP BY names, if it names no column of FROM. */
static bool find_grouped_output(Scope *scope, const Node *node, Output **output, Error *error) {
    if (node->kind != NODE_COLUMN || node->column.parts.count > 1) {
        return !groups_by_position(scope) || scope_find_ordinal(scope, node, output, error);
    }
    Visible found = {0};
    size_t fields = 0;
    bool clear = scope_find_column(scope, &node->column.parts, &found, &fields, error);
    return (clear && found.column) ||
           scope_find_output(scope, node->column.parts.items[0], output, error);
}

static bool add_key(Scope *scope, const Node *node, Error *error) {
    Output *output = NULL;
    if (!find_grouped_output(scope, node, &output, error)) {
        return false;
    }
    Expression *value =
        output ? bind_output(scope, output, error) : bind_expression(scope, node, error);
    if (!value) {
        bool misplaced =
            error->code == ERROR_BAD_AGGREGATE_USE || error->code == ERROR_BAD_WINDOW_USE;
        return output && misplaced &&
               fail(error, ERROR_BAD_GROUP_KEY, "Can't group on '%s'", output->name);
    }
    Grouping *grouping = scope->grouping;
    Expression *key = binder_group_key(scope->binder, value);
    vector_push(scope->arena, &grouping->query->group_keys, key);
    if (value->kind == EXPRESSION_COLUMN) {
        vector_push(scope->arena, &grouping->key_columns, value->column);
    }
    GroupKey added = {.node = output ? output->node : node,
                      .value = value,
                      .key = key,
                      .result = publish_key(scope, value, key)};
    vector_push(scope->arena, &grouping->keys, added);
    return true;
}

/* The keys that a grouping set names. */
static bool read_set(Scope *scope, const Aggregation *aggregation, const Nodes *set, uint64_t *keys,
                     Error *error) {
    *keys = 0;
    for (size_t i = 0; i < set->count; i++) {
        size_t key = 0;
        while (key < aggregation->groups.count &&
               !scope_nodes_equal(scope, aggregation->groups.items[key], set->items[i])) {
            key++;
        }
        if (key == aggregation->groups.count) {
            return fail(error, ERROR_BAD_GROUP_KEY,
                        "A grouping set holds an expression that is not in GROUP BY");
        }
        *keys |= UINT64_C(1) << key;
    }
    return true;
}

static bool bind_grouping_sets(Scope *scope, const Aggregation *aggregation, Error *error) {
    Query *query = scope->grouping->query;
    size_t count = aggregation->groups.count;
    int most = aggregation->cube ? MAX_CUBE_KEYS : MAX_GROUPING_ARGUMENTS;
    if (count > (size_t)most) {
        return fail(error, ERROR_TOO_MANY_COLUMNS, "%s takes at most %d expressions",
                    aggregation->cube ? "CUBE" : "GROUPING SETS or ROLLUP", most);
    }
    for (uint64_t keys = UINT64_C(1) << count; aggregation->cube && keys-- > 0;) {
        vector_push(scope->arena, &query->grouping_sets, keys);
    }
    for (size_t kept = count + 1; aggregation->rollup && kept-- > 0;) {
        vector_push(scope->arena, &query->grouping_sets, (UINT64_C(1) << kept) - 1);
    }
    for (size_t i = 0; i < aggregation->sets.count; i++) {
        uint64_t keys = 0;
        if (!read_set(scope, aggregation, &aggregation->sets.items[i]->list, &keys, error)) {
            return false;
        }
        vector_push(scope->arena, &query->grouping_sets, keys);
    }
    return true;
}

bool bind_group_by(Scope *scope, const Aggregation *aggregation, Error *error) {
    /* Unlike MySQL's ROLLUP, Hive's has a grand total even of no rows. */
    bool has_sets = aggregation->cube || aggregation->sets.count > 0 ||
                    (aggregation->rollup && typing_is_hive(scope->typing));
    start_grouping(scope)->query->rollup = aggregation->rollup || has_sets;
    scope->clause = CLAUSE_GROUP;
    if (has_sets && !bind_grouping_sets(scope, aggregation, error)) {
        return false;
    }
    for (size_t i = 0; i < aggregation->groups.count; i++) {
        if (!add_key(scope, aggregation->groups.items[i], error)) {
            return false;
        }
    }
    return true;
}

Expression *grouping_find_key(Scope *scope, const Node *node) {
    if (!scope->grouping || !scope_sees_groups(scope)) {
        return NULL;
    }
    for (size_t i = 0; i < scope->grouping->keys.count; i++) {
        const GroupKey *key = &scope->grouping->keys.items[i];
        /* A column is matched once its name is resolved; a constant is a key only in its place. */
        bool by_text = key->node && key->value->kind != EXPRESSION_COLUMN &&
                       !expression_is_constant(key->value);
        if (key->node == node || (by_text && scope_nodes_equal(scope, key->node, node))) {
            return key->result;
        }
    }
    return NULL;
}

bool grouping_has_column(const Scope *scope, const PlanColumn *column) {
    for (size_t i = 0; scope->grouping && i < scope->grouping->key_columns.count; i++) {
        if (scope->grouping->key_columns.items[i] == column) {
            return true;
        }
    }
    return false;
}

bool grouping_find_column(const Scope *scope, const char *name, PlanColumn **found) {
    size_t matches = 0;
    for (size_t i = 0; i < scope->from.columns.count; i++) {
        PlanColumn *column = scope->from.columns.items[i].column;
        if (name_equals(column->field.name, name) && grouping_has_column(scope, column)) {
            *found = column;
            matches++;
        }
    }
    return matches == 1;
}

static bool check_dependent(const Scope *scope, const PlanColumn *column, Error *error) {
    const Grouping *grouping = scope->grouping;
    if (scope->in_any_value || !scope_has_mode(scope, MODE_ONLY_FULL_GROUP_BY) ||
        (!grouping->query->rollup &&
         plan_is_determined(grouping->query, &grouping->key_columns, column))) {
        return true;
    }
    if (typing_is_hive(scope->typing)) {
        return fail(error, ERROR_NOT_IN_GROUP_BY,
                    "The %s has the column '%s', which is not in GROUP BY. Group by it, or put it "
                    "in an aggregate",
                    clause_name(scope->clause), column->field.name);
    }
    bool keyed = grouping->keys.count > 0;
    return fail(
        error, keyed ? ERROR_NOT_IN_GROUP_BY : ERROR_MIXED_AGGREGATE,
        "The %s contains nonaggregated column '%s.%s', %s; this is incompatible with "
        "sql_mode=only_full_group_by. Group by it, or put it in an aggregate or ANY_VALUE()",
        clause_name(scope->clause), column->source->alias ? column->source->alias : "",
        column->field.name,
        keyed ? "which is not functionally dependent on columns in GROUP BY clause"
              : "in an aggregated query without GROUP BY");
}

Expression *grouping_read(Scope *scope, Expression *value, const PlanColumn *column, Error *error) {
    for (size_t i = 0; i < scope->grouping->keys.count; i++) {
        const GroupKey *key = &scope->grouping->keys.items[i];
        if (expression_equals(key->value, value)) {
            return key->result;
        }
    }
    return check_dependent(scope, column, error) ? publish_first(scope, value) : NULL;
}

/* The search for the query that an aggregate belongs to: the innermost whose columns it uses. */
typedef struct OwnerSearch {
    Scope *start;
    Scope *owner; /* NULL until a column is met */
} OwnerSearch;

static bool has_column(const Scope *scope, const TextList *parts) {
    Visible found = {0};
    size_t fields = 0;
    Error ambiguity;
    return !scope_find_column(scope, parts, &found, &fields, &ambiguity) || found.column;
}

static bool search_owner(const Node *node, void *context) {
    OwnerSearch *search = context;
    if (node_is_query(node)) {
        search->owner = search->start;
    } else if (node->kind == NODE_COLUMN) {
        for (Scope *level = search->start; level && level != search->owner; level = level->parent) {
            if (has_column(level, &node->column.parts)) {
                search->owner = level;
                break;
            }
        }
    }
    return search->owner != search->start && node_each_child(node, search_owner, search);
}

bool bind_call_arguments(Scope *scope, const FunctionCall *call, AggregateCall *bound,
                         Error *error) {
    *bound = (AggregateCall){.name = call->name, .distinct = call->distinct};
    if (!bind_arguments(scope, &call->arguments, &bound->arguments, error)) {
        return false;
    }
    for (size_t i = 0; i < call->order.count; i++) {
        const SortKey *key = &call->order.items[i]->sort_key;
        if (key->nulls != NULLS_LOWEST) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "NULLS FIRST or LAST within %s is not supported", call->name);
        }
        size_t place = 0;
        if (!read_ordinal(key->key, bound->arguments.count, CLAUSE_ORDER, &place, error)) {
            return false;
        }
        Expression *value =
            place > 0 ? bound->arguments.items[place - 1] : bind_expression(scope, key->key, error);
        if (!value) {
            return false;
        }
        vector_push(scope->arena, &bound->order,
                    (AggregateOrder){.key = value, .descending = key->descending});
    }
    bound->separator = call->separator ? bind_expression(scope, call->separator, error) : NULL;
    return bound->separator || !call->separator;
}

/* Hive's users sort the rows of a subquery in order to collect them in that order. DuckDB's threads
 * would not keep it, so the aggregate is given the subquery's keys. */
static void inherit_order(Scope *scope, AggregateCall *call) {
    Source *from = scope->grouping->query->from;
    Query *sorted = from && from->kind == SOURCE_QUERY ? from->derived : NULL;
    if (!sorted || sorted->distinct || !text_starts_with(call->name, "collect_")) {
        return;
    }
    for (size_t i = 0; i < sorted->order.count; i++) {
        Ordering ordering = sorted->order.items[i];
        query_add_output(scope->binder, sorted, "", ordering.key);
        Expression *key =
            source_add_column(scope->binder, from, (Field){.name = "", .type = ordering.key->type});
        key->column->hidden = true;
        vector_push(scope->arena, &call->order,
                    (AggregateOrder){.key = key,
                                     .descending = ordering.descending,
                                     .nulls_first = ordering.nulls_first});
    }
}

/* A copy that reads its aggregates from the inner query. */
static Expression *lift_aggregates(Scope *scope, Expression *value) {
    if (value->kind == EXPRESSION_AGGREGATE) {
        return publish(scope, value, value->nullable);
    }
    Expression *copy = arena_copy(scope->arena, value, sizeof *copy);
    copy->is_volatile = false;
    copy->arguments = (Expressions){0};
    for (size_t i = 0; i < value->arguments.count; i++) {
        Expression *argument = lift_aggregates(scope, value->arguments.items[i]);
        vector_push(scope->arena, &copy->arguments, argument);
    }
    return copy;
}

Expression *bind_aggregate(Scope *scope, const Node *node, Error *error) {
    OwnerSearch search = {.start = scope};
    node_each_child(node, search_owner, &search);
    Scope *owner = search.owner ? search.owner : scope;
    if (!scope_sees_groups(owner)) {
        error_set(error, ERROR_BAD_AGGREGATE_USE, "Invalid use of group function %s in %s",
                  node->function.name,
                  owner->in_aggregate ? "another one" : clause_name(owner->clause));
        return NULL;
    }
    start_grouping(owner);
    AggregateCall call = {0};
    owner->in_aggregate = true;
    bool bound = bind_call_arguments(owner, &node->function, &call, error);
    owner->in_aggregate = false;
    if (bound) {
        inherit_order(owner, &call);
    }
    Expression *value = bound ? typing_aggregate(scope->typing, &call, error) : NULL;
    return value ? lift_aggregates(owner, value) : NULL;
}

static Expression *publish_grouping(Scope *scope, const GroupKey *key) {
    const Grouping *grouping = scope->grouping;
    if (is_never_grouped(grouping->query, (size_t)(key - grouping->keys.items))) {
        return typing_constant(scope->typing, value_integer(1));
    }
    return publish(scope,
                   aggregate_call(scope, "CAST(grouping($1) AS BIGINT)", type_of(TYPE_BIGINT),
                                  EXPRESSIONS(key->key)),
                   false);
}

static const GroupKey *key_read_by(const Grouping *grouping, const Expression *value) {
    for (size_t i = 0; i < grouping->keys.count; i++) {
        if (expression_equals(grouping->keys.items[i].result, value)) {
            return &grouping->keys.items[i];
        }
    }
    return NULL;
}

static Expression *add_grouping_bit(Scope *scope, Expression *bits, const GroupKey *key) {
    Expression *bit = publish_grouping(scope, key);
    return bits ? expression_call(scope->arena, "($1 * 2 + $2)", bit->type, EXPRESSIONS(bits, bit))
                : bit;
}

/* GROUPING__ID is GROUPING() of all the keys. */
static Expression *bind_grouping_id(Scope *scope) {
    Expression *bits = typing_constant(scope->typing, value_integer(0));
    for (size_t i = 0; i < scope->grouping->keys.count; i++) {
        bits = add_grouping_bit(scope, bits, &scope->grouping->keys.items[i]);
    }
    return bits;
}

Expression *bind_grouping_function(Scope *scope, const Node *node, Error *error) {
    const Nodes *arguments = &node->function.arguments;
    if (!scope_sees_groups(scope) || !scope->grouping ||
        !(scope->grouping->query->rollup || typing_is_hive(scope->typing))) {
        error_set(error, ERROR_BAD_AGGREGATE_USE,
                  "Invalid use of group function: GROUPING() needs GROUP BY ... WITH ROLLUP");
        return NULL;
    }
    if (arguments->count == 0 && !name_equals(node->function.name, "grouping") &&
        scope->grouping->keys.count <= MAX_GROUPING_ARGUMENTS) {
        return bind_grouping_id(scope);
    }
    if (arguments->count == 0 || arguments->count > MAX_GROUPING_ARGUMENTS) {
        error_set(error, ERROR_ARGUMENT_COUNT, "GROUPING() takes from 1 to %d arguments",
                  MAX_GROUPING_ARGUMENTS);
        return NULL;
    }
    Expression *bits = NULL;
    for (size_t i = 0; i < arguments->count; i++) {
        const Expression *value = bind_expression(scope, arguments->items[i], error);
        const GroupKey *key = value ? key_read_by(scope->grouping, value) : NULL;
        if (!key) {
            if (value) {
                error_set(error, ERROR_BAD_ARGUMENT,
                          "Argument #%zu of GROUPING function is not in GROUP BY", i + 1);
            }
            return NULL;
        }
        bits = add_grouping_bit(scope, bits, key);
    }
    return bits;
}

void grouping_order_totals(Scope *scope) {
    const Grouping *grouping = scope->grouping;
    for (size_t i = 0; i < grouping->keys.count; i++) {
        const GroupKey *key = &grouping->keys.items[i];
        add_ordering(scope, &scope->query->order, &(SortKey){0}, publish_grouping(scope, key));
        add_ordering(scope, &scope->query->order, &(SortKey){0}, key->result);
    }
}
