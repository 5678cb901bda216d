/* FROM: joins, derived tables and UNNEST, and the columns that each makes visible. */
#include "plan/binder.h"

FromItem from_item_of(Binder *binder, Source *source) {
    FromItem item = {.source = source};
    vector_push(binder->arena, &item.tables, source);
    for (size_t i = 0; i < source->columns.count; i++) {
        if (!source->columns.items[i]->hidden) {
            vector_push(binder->arena, &item.columns,
                        (Visible){.column = source->columns.items[i]});
        }
    }
    return item;
}

bool name_columns(Binder *binder, Query *query, const char *table, const TextList *names,
                  Error *error) {
    if (names->count > 0 && names->count != query->columns.count) {
        return fail(error, ERROR_COLUMN_LIST_COUNT, "'%s' has %zu columns, but its list names %zu",
                    table, query->columns.count, names->count);
    }
    Map seen = {.names = true};
    for (size_t i = 0; i < query->columns.count; i++) {
        ResultColumn *column = &query->columns.items[i];
        column->name = names->count > 0 ? names->items[i] : column->name;
        if (map_get(&seen, slice_of(column->name))) {
            return fail(error, ERROR_DUPLICATE_COLUMN, "Duplicate column name '%s' in '%s'",
                        column->name, table);
        }
        map_put(binder->arena, &seen, slice_of(column->name), column);
    }
    return true;
}

static Source *named_source(Binder *binder, Query *query, const char *alias, const TextList *names,
                            Error *error) {
    if (!query || !name_columns(binder, query, alias, names, error)) {
        return NULL;
    }
    Source *source = source_of_query(binder, query);
    source->alias = alias;
    return source;
}

/* An array gives a column of its elements; a map, one of its keys and one of its values. */
static Query *bind_unnest(Scope *lateral, const Unnest *unnest, const char *alias, Error *error) {
    Binder *binder = lateral->binder;
    Scope scope = scope_inside(lateral);
    scope.clause = CLAUSE_FROM;
    Expression *value = bind_expression(&scope, unnest->operand, error);
    if (!value) {
        return NULL;
    }
    Type type = value->type;
    if (type.kind != TYPE_ARRAY && type.kind != TYPE_MAP) {
        error_set(error, ERROR_BAD_ARGUMENT, "UNNEST takes an array or a map, not %s",
                  type_name(scope.arena, type));
        return NULL;
    }
    Query *query = query_create(binder, QUERY_SELECT);
    query->from = source_create(binder, SOURCE_UNNEST);
    query->from->alias = alias;
    query->from->unnested = value;
    const Field *parts = type.fields.items;
    Type element_type = parts[0].type;
    if (type.kind == TYPE_MAP) {
        element_type = (Type){.kind = TYPE_STRUCT, .fields = type.fields};
        query->from->unnested =
            expression_call(scope.arena, "map_entries($1)", type_array(scope.arena, element_type),
                            EXPRESSIONS(value));
    }
    Expression *element =
        source_add_column(binder, query->from, (Field){.name = alias, .type = element_type});
    Expression *position = source_add_column(
        binder, query->from,
        (Field){.name = "ordinality", .type = type_of(TYPE_BIGINT), .required = true});
    if (type.kind == TYPE_MAP) {
        query_add_output(binder, query, "key",
                         expression_call(scope.arena, "struct_extract($1, 'key')", parts[0].type,
                                         EXPRESSIONS(element)));
        query_add_output(binder, query, "value",
                         expression_call(scope.arena, "struct_extract($1, 'value')", parts[1].type,
                                         EXPRESSIONS(element)));
    } else {
        query_add_output(binder, query, alias, element);
    }
    if (unnest->ordinality) {
        query_add_output(binder, query, "ordinality", position);
    }
    return query;
}

/* Tables of one name may stand together if they are in different databases. */
static bool names_clash(const Source *a, const Source *b) {
    return name_equals(a->alias, b->alias) &&
           (!a->database || !b->database ||
            (name_equals(a->database, b->database) && name_equals(a->catalog, b->catalog)));
}

static bool add_tables(Arena *arena, FromItem *joined, const FromItem *side, Error *error) {
    size_t earlier = joined->tables.count;
    for (size_t i = 0; i < side->tables.count; i++) {
        Source *table = side->tables.items[i];
        for (size_t other = 0; other < earlier; other++) {
            if (names_clash(table, joined->tables.items[other])) {
                return fail(error, ERROR_DUPLICATE_ALIAS, "Not unique table/alias: '%s'",
                            table->alias);
            }
        }
        vector_push(arena, &joined->tables, table);
    }
    return joined->tables.count <= MAX_JOINED_TABLES ||
           fail(error, ERROR_TOO_MANY_TABLES, "Too many tables: a join may have %d",
                MAX_JOINED_TABLES);
}

static bool is_listed(const TextList *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (name_equals(names->items[i], name)) {
            return true;
        }
    }
    return false;
}

static TextList shared_names(Arena *arena, const FromItem *left, const FromItem *right) {
    TextList right_names = {0};
    TextList shared = {0};
    for (size_t i = 0; i < right->columns.count; i++) {
        vector_push(arena, &right_names, right->columns.items[i].column->field.name);
    }
    for (size_t i = 0; i < left->columns.count; i++) {
        const char *name = left->columns.items[i].column->field.name;
        if (is_listed(&right_names, name)) {
            vector_push(arena, &shared, name);
        }
    }
    return shared;
}

static bool find_using_column(Scope *scope, const FromItem *side, const char *name, Visible *found,
                              Error *error) {
    Scope within = scope_inside(scope);
    within.from = *side;
    within.clause = CLAUSE_FROM;
    TextList parts = {.items = &name, .count = 1};
    size_t fields = 0;
    return scope_require_column(&within, &parts, error) &&
           scope_find_column(&within, &parts, found, &fields, error);
}

static bool equate_using(Scope *scope, const FromItem *left, const FromItem *right,
                         const char *name, Expressions *conditions, Error *error) {
    Visible sides[2] = {0};
    if (!find_using_column(scope, left, name, &sides[0], error) ||
        !find_using_column(scope, right, name, &sides[1], error)) {
        return false;
    }
    Expression *a = bind_row_value(scope, &sides[0], error);
    Expression *b = a ? bind_row_value(scope, &sides[1], error) : NULL;
    if (b) {
        vector_push(scope->arena, conditions, typing_compare(scope->typing, OPERATION_EQUAL, a, b));
    }
    return b;
}

static Visible coalesce_visible(Arena *arena, Visible first, const FromItem *second) {
    if (first.otherwise) {
        Visible rest = coalesce_visible(arena, *first.otherwise, second);
        first.otherwise = arena_copy(arena, &rest, sizeof rest);
        return first;
    }
    for (size_t i = 0; i < second->columns.count; i++) {
        if (name_equals(second->columns.items[i].column->field.name, first.column->field.name)) {
            first.otherwise = &second->columns.items[i];
        }
    }
    return first;
}

/* The shared columns once, in the first table's order; then the others of each table. */
static void add_columns(Arena *arena, FromItem *joined, const FromItem *first,
                        const FromItem *second, const TextList *shared) {
    bool full = joined->source->join.kind == SOURCE_JOIN_FULL;
    for (size_t i = 0; i < first->columns.count; i++) {
        Visible column = first->columns.items[i];
        if (is_listed(shared, column.column->field.name)) {
            vector_push(arena, &joined->columns,
                        full ? coalesce_visible(arena, column, second) : column);
        }
    }
    const FromItem *const sides[] = {first, second};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < sides[side]->columns.count; i++) {
            Visible column = sides[side]->columns.items[i];
            if (!is_listed(shared, column.column->field.name)) {
                vector_push(arena, &joined->columns, column);
            }
        }
    }
}

static void make_nullable(const FromItem *side) {
    for (size_t i = 0; i < side->tables.count; i++) {
        const PlanColumns *columns = &side->tables.items[i]->columns;
        for (size_t column = 0; column < columns->count; column++) {
            columns->items[column]->field.required = false;
        }
    }
}

static bool bind_item(Scope *outer, Scope *lateral, const Node *node, FromItem *item, Error *error);

static bool bind_join_condition(Scope *outer, const Join *join, const FromItem *left,
                                const FromItem *right, FromItem *joined, Error *error) {
    Arena *arena = outer->arena;
    Scope scope = scope_inside(outer);
    Expressions conditions = {0};
    TextList shared = join->natural ? shared_names(arena, left, right) : join->columns;
    for (size_t i = 0; i < shared.count; i++) {
        if (!equate_using(&scope, left, right, shared.items[i], &conditions, error)) {
            return false;
        }
    }
    bool right_first = join->type == JOIN_TYPE_RIGHT && shared.count > 0;
    add_columns(arena, joined, right_first ? right : left, right_first ? left : right, &shared);
    scope.from = *joined;
    scope.clause = CLAUSE_ON;
    if (join->condition && !bind_conjuncts(&scope, join->condition, &conditions, error)) {
        return false;
    }
    if (conditions.count > 0) {
        joined->source->join.condition = plan_junction(arena, OPERATION_AND, &conditions);
    }
    return true;
}

/* Joins `item`, which is bound, with the right side of `join`. */
static bool join_with(Scope *outer, Scope *lateral, const Join *join, FromItem *item,
                      Error *error) {
    static const SourceJoin kinds[] = {
        [JOIN_TYPE_INNER] = SOURCE_JOIN_INNER, [JOIN_TYPE_LEFT] = SOURCE_JOIN_LEFT,
        [JOIN_TYPE_RIGHT] = SOURCE_JOIN_RIGHT, [JOIN_TYPE_FULL] = SOURCE_JOIN_FULL,
        [JOIN_TYPE_SEMI] = SOURCE_JOIN_SEMI,   [JOIN_TYPE_ANTI] = SOURCE_JOIN_ANTI,
    };
    SourceJoin kind = kinds[join->type];
    FromItem left = *item;
    FromItem right = {0};
    Scope beside = scope_inside(lateral);
    beside.from = left;
    beside.clause = CLAUSE_FROM;
    /* Rows that are kept without a match cannot depend on the other side. */
    if (!bind_item(outer, source_join_keeps_right(kind) ? lateral : &beside, join->right, &right,
                   error)) {
        return false;
    }
    *item = (FromItem){.source = source_create(outer->binder, SOURCE_JOIN)};
    item->source->join.kind = kind;
    item->source->join.left = left.source;
    item->source->join.right = right.source;
    if (!add_tables(outer->arena, item, &left, error) ||
        !add_tables(outer->arena, item, &right, error) ||
        !bind_join_condition(outer, join, &left, &right, item, error)) {
        return false;
    }
    if (kind == SOURCE_JOIN_SEMI || kind == SOURCE_JOIN_ANTI) {
        item->tables = left.tables;
        item->columns = left.columns;
    } else if (source_join_keeps_left(kind)) {
        make_nullable(&right);
    }
    if (source_join_keeps_right(kind)) {
        make_nullable(&left);
    }
    return true;
}

static Source *bind_leaf(Scope *outer, Scope *lateral, const Node *node, Error *error) {
    if (node->kind == NODE_RELATION) {
        Source *table = bind_relation(outer, &node->relation, error);
        const Node *sample = node->relation.sample;
        if (!table || !expand_table(outer, node, table, error)) {
            return NULL;
        }
        return sample ? bind_sample(outer, table, &sample->sample, error) : table;
    }
    if (node->kind == NODE_UNNEST) {
        const char *alias = node->unnest.alias ? node->unnest.alias : "unnest";
        return named_source(outer->binder, bind_unnest(lateral, &node->unnest, alias, error), alias,
                            &node->unnest.columns, error);
    }
    const Derived *derived = &node->derived;
    Query *query = bind_nested_query(derived->lateral ? lateral : outer, derived->query, error);
    if (query && derived->columns.count == 0 && typing_is_hive(outer->typing)) {
        /* Columns may share a name, which is then ambiguous. */
        Source *source = source_of_query(outer->binder, query);
        source->alias = derived->alias;
        return source;
    }
    return named_source(outer->binder, query, derived->alias, &derived->columns, error);
}

/* `outer` has the names of enclosing queries; `lateral` has those and the tables to the left. */
static bool bind_item(Scope *outer, Scope *lateral, const Node *node, FromItem *item,
                      Error *error) {
    if (node->kind == NODE_JOIN) {
        return bind_item(outer, lateral, node->join.left, item, error) &&
               join_with(outer, lateral, &node->join, item, error);
    }
    if (node->kind == NODE_LATERAL_VIEW) {
        const Node *child = node->lateral_view.child;
        return (!child || bind_item(outer, lateral, child, item, error)) &&
               bind_lateral_view(outer, &node->lateral_view, item, error) &&
               binder_check_size(outer->binder, error);
    }
    if (node->kind == NODE_RELATION_LIST) {
        bool bound = bind_item(outer, lateral, node->list.items[0], item, error);
        for (size_t i = 1; bound && i < node->list.count; i++) {
            bound = join_with(outer, lateral, &(Join){.right = node->list.items[i]}, item, error);
        }
        return bound;
    }
    Source *source = bind_leaf(outer, lateral, node, error);
    if (source) {
        *item = from_item_of(outer->binder, source);
    }
    return source && binder_check_size(outer->binder, error);
}

bool bind_from(Scope *scope, const Node *node, Error *error) {
    if (!bind_item(scope->parent, scope->parent, node, &scope->from, error)) {
        return false;
    }
    scope->query->from = scope->from.source;
    return true;
}
