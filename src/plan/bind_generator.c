/* Hive's table functions: LATERAL VIEW, and one that stands in a select list. DuckDB's unnest() in
 * a select list keeps the rows in order and needs no join, so what came before the function goes
 * into a subquery, and each of its tables' names is pointed at that subquery's columns. */
#include "metastore/hive_type.h"
#include "plan/binder.h"
#include "plan/hive/hive.h"

/* What the rewritten SELECT calls the function's rows. */
#define LIFTED_ALIAS "table function"

/* The columns of a FROM clause, as the outputs of a query over it. */
typedef struct Carried {
    Binder *binder;
    Query *query;
    Map places; /* of size_t, by the address of a PlanColumn */
} Carried;

static Slice key_of(PlanColumn *const *column) {
    return (Slice){(const char *)column, sizeof(PlanColumn *)};
}

static void carry_tables(Carried *carried, const Sources *tables) {
    Arena *arena = carried->binder->arena;
    for (size_t i = 0; i < tables->count; i++) {
        const PlanColumns *columns = &tables->items[i]->columns;
        for (size_t column = 0; column < columns->count; column++) {
            size_t place = carried->query->outputs.count;
            map_put(arena, &carried->places, key_of(&columns->items[column]),
                    arena_copy(arena, &place, sizeof place));
            query_add_output(carried->binder, carried->query, columns->items[column]->field.name,
                             plan_column_expression(arena, columns->items[column]));
        }
    }
}

static PlanColumn *moved_column(const Carried *carried, const Source *result, PlanColumn *column) {
    PlanColumn *moved =
        result->columns.items[*(size_t *)map_get(&carried->places, key_of(&column))];
    moved->hidden = column->hidden;
    moved->named_only = column->named_only;
    return moved;
}

static Visible moved_visible(const Carried *carried, const Source *result, Visible visible) {
    Visible moved = {.column = moved_column(carried, result, visible.column)};
    if (visible.otherwise) {
        Visible otherwise = moved_visible(carried, result, *visible.otherwise);
        moved.otherwise = arena_copy(carried->binder->arena, &otherwise, sizeof otherwise);
    }
    return moved;
}

/* The tables of the result are only names: no plan holds them. */
static FromItem moved_item(const Carried *carried, Source *result, const FromItem *item) {
    Arena *arena = carried->binder->arena;
    FromItem moved = {.source = result};
    for (size_t i = 0; i < item->tables.count; i++) {
        const Source *table = item->tables.items[i];
        Source *name = arena_copy(arena, table, sizeof *table);
        name->columns = (PlanColumns){0};
        for (size_t column = 0; column < table->columns.count; column++) {
            vector_push(arena, &name->columns,
                        moved_column(carried, result, table->columns.items[column]));
        }
        vector_push(arena, &moved.tables, name);
    }
    for (size_t i = 0; i < item->columns.count; i++) {
        vector_push(arena, &moved.columns, moved_visible(carried, result, item->columns.items[i]));
    }
    return moved;
}

static bool bind_generated(Scope *outer, const LateralView *view, const FromItem *item,
                           Generated *generated, Error *error) {
    const FunctionCall *call = &view->function->function;
    Scope scope = scope_inside(outer);
    scope.from = *item;
    scope.clause = CLAUSE_FROM;
    Expressions arguments = {0};
    if (view->function->kind != NODE_FUNCTION || call->distinct || call->window) {
        return fail(error, ERROR_SYNTAX, "LATERAL VIEW takes a plain call of a table function");
    }
    if (!bind_arguments(&scope, &call->arguments, &arguments, error) ||
        !hive_generate(scope.typing, call->name, arguments, view->outer, generated, error)) {
        return false;
    }
    if (view->columns.count > 0 && view->columns.count != generated->columns.count) {
        return fail(error, ERROR_COLUMN_LIST_COUNT, "%s gives %zu columns here, but AS names %zu",
                    call->name, generated->columns.count, view->columns.count);
    }
    return true;
}

bool bind_lateral_view(Scope *outer, const LateralView *view, FromItem *item, Error *error) {
    Binder *binder = outer->binder;
    Generated generated = {0};
    if (!bind_generated(outer, view, item, &generated, error)) {
        return false;
    }
    Carried carried = {.binder = binder, .query = query_create(binder, QUERY_SELECT)};
    carried.query->from = item->source;
    carried.query->explodes = true;
    carry_tables(&carried, &item->tables);
    Expression *element =
        expression_call(outer->arena, "unnest($1)", generated.array->type.fields.items[0].type,
                        EXPRESSIONS(generated.array));
    element->nullable = true;
    element->is_volatile = true;
    query_add_output(binder, carried.query, "", element);

    Query *rows = query_wrap(binder, carried.query);
    size_t first = rows->outputs.count;
    for (size_t i = 0; i < generated.columns.count; i++) {
        const char *name =
            view->columns.count > 0 ? view->columns.items[i] : generated.columns.items[i].name;
        query_add_output(
            binder, rows, hive_name_fold(outer->arena, name),
            hive_generated_column(outer->typing, &generated, rows->outputs.items[first - 1], i));
    }
    Source *result = source_of_query(binder, rows);
    *item = moved_item(&carried, result, item);
    Source *name = source_create(binder, SOURCE_UNNEST);
    name->alias =
        view->alias ? view->alias : arena_printf(outer->arena, "lateral view %d", name->id);
    for (size_t i = first; i < result->columns.count; i++) {
        vector_push(outer->arena, &name->columns, result->columns.items[i]);
        vector_push(outer->arena, &item->columns, (Visible){.column = result->columns.items[i]});
    }
    vector_push(outer->arena, &item->tables, name);
    return true;
}

static bool is_generator(const Scope *scope, const Node *target) {
    const Node *node = target->target.expression;
    return target->target.aliases.count > 0 ||
           (typing_is_hive(scope->typing) && node->kind == NODE_FUNCTION &&
            hive_is_generator(node->function.name));
}

static bool has_star(const Nodes *nodes) {
    bool found = false;
    for (size_t i = 0; i < nodes->count; i++) {
        found |= nodes->items[i]->kind == NODE_STAR;
    }
    return found;
}

static Node *made(Arena *arena, Node node) {
    return arena_copy(arena, &node, sizeof node);
}

static const Node *made_target(Arena *arena, const Node *expression, const char *alias) {
    return made(arena,
                (Node){.kind = NODE_TARGET,
                       .target = {.expression = expression, .alias = alias, .label = alias}});
}

static const Node *made_name(Arena *arena, NodeKind kind, const char *name) {
    Node *node = made(arena, (Node){.kind = kind});
    vector_push(arena, &node->column.parts, name);
    return node;
}

/* Moves an expression into the inner select list, and returns the outer one's column for it. */
static const Node *lower(Arena *arena, Projection *inner, const Node *expression) {
    const char *name = arena_printf(arena, "argument %zu", inner->targets.count + 1);
    vector_push(arena, &inner->targets, made_target(arena, expression, name));
    return made_name(arena, NODE_COLUMN, name);
}

static const Node *lift_call(Arena *arena, Projection *inner, const Target *target, Node *child) {
    Node *call = made(arena, *target->expression);
    call->function.arguments = (Nodes){0};
    for (size_t i = 0; i < target->expression->function.arguments.count; i++) {
        const Node *argument = target->expression->function.arguments.items[i];
        argument = argument->kind == NODE_LITERAL ? argument : lower(arena, inner, argument);
        vector_push(arena, &call->function.arguments, argument);
    }
    LateralView view = {
        .child = child, .function = call, .alias = LIFTED_ALIAS, .columns = target->aliases};
    if (target->alias) {
        vector_push(arena, &view.columns, target->alias);
    }
    return made(arena, (Node){.kind = NODE_LATERAL_VIEW, .lateral_view = view});
}

/* Puts copies of a SELECT's LIMIT and ORDER BY over `from`, and returns what was under them. */
static const Node *lift_order(Arena *arena, const Node *node, const Node *from,
                              const Node **lifted) {
    *lifted = from;
    if (!node || (node->kind != NODE_LIMIT && node->kind != NODE_SORT)) {
        return node;
    }
    Node *copy = made(arena, *node);
    const Node **child = node->kind == NODE_LIMIT ? &copy->limit.child : &copy->sort.child;
    *lifted = copy;
    return lift_order(arena, *child, from, child);
}

/* SELECT a, f(x) FROM t GROUP BY g LIMIT n is
 * SELECT a, v.* FROM (SELECT a, x FROM t GROUP BY g) LATERAL VIEW f(x) v LIMIT n. */
const Projection *lift_generator(Scope *scope, const Projection *projection, Error *error) {
    Arena *arena = scope->arena;
    const Nodes *targets = &projection->targets;
    size_t found = 0;
    bool plain = true;
    for (size_t i = 0; i < targets->count; i++) {
        NodeKind kind = targets->items[i]->target.expression->kind;
        bool generates = is_generator(scope, targets->items[i]);
        found += generates;
        plain &= generates
                     ? kind == NODE_FUNCTION &&
                           !has_star(&targets->items[i]->target.expression->function.arguments)
                     : kind != NODE_STAR;
    }
    if (found == 0) {
        return projection;
    }
    if (found > 1 || !plain) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "A select list takes one table function, and no * in it or beside it. Use "
                  "LATERAL VIEW");
        return NULL;
    }
    Node *inner = made(
        arena, (Node){.kind = NODE_PROJECTION, .projection = {.windows = projection->windows}});
    Node *rows = made(
        arena, (Node){.kind = NODE_DERIVED, .derived = {.query = inner, .alias = "arguments"}});
    Projection *outer = arena_new(arena, Projection);
    outer->distinct = projection->distinct;
    lower(arena, &inner->projection, made(arena, (Node){.kind = NODE_LITERAL}));
    for (size_t i = 0; i < targets->count; i++) {
        const Target *target = &targets->items[i]->target;
        const Node *output = NULL;
        if (is_generator(scope, targets->items[i])) {
            const Node *view = lift_call(arena, &inner->projection, target, rows);
            inner->projection.child = lift_order(arena, projection->child, view, &outer->child);
            output = made_target(arena, made_name(arena, NODE_STAR, LIFTED_ALIAS), NULL);
        } else {
            output = made_target(arena, lower(arena, &inner->projection, target->expression),
                                 output_name(scope, target, i));
        }
        vector_push(arena, &outer->targets, output);
    }
    return outer;
}
