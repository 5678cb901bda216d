/* The binder's state, its entry points for queries, and the making of a plan's parts. */
#include "plan/binder.h"

#include "catalog/information/describe.h"
#include "plan/hive/hive.h"

static void warn(void *context, const Error *warning) {
    session_warn(context, WARNING_WARNING, warning->code, "%s", warning->message);
}

Binder *binder_create(Session *session, Arena *arena, Values parameters) {
    Binder *binder = arena_new(arena, Binder);
    *binder = (Binder){.session = session,
                       .arena = arena,
                       .parameters = parameters,
                       .tables = {.names = true},
                       .fetched = {.names = true},
                       .functions = {.names = true}};
    binder->typing = (Typing){
        .arena = arena,
        .dialect = session->settings.hive ? DIALECT_HIVE : DIALECT_MYSQL,
        .zone = session->settings.time_zone,
        .now = session->statement_time,
        .warn = warn,
        .warn_context = session,
        .catalog = session->catalog,
        .database = session->database,
        .user = arena_printf(arena, "%s@%s", session->user, session->address),
        .current_user = arena_printf(arena, "%s@%s", session->account.user, session->account.host),
        .version = SERVER_VERSION,
        .connection_id = session->id,
        .last_insert_id = session->last_insert_id,
        .row_count = session->row_count,
        .found_rows = (int64_t)session->found_rows,
        .group_concat_max_len = session->settings.group_concat_max_len,
    };
    return binder;
}

Session *binder_session(const Binder *binder) {
    return binder->session;
}

Arena *binder_arena(const Binder *binder) {
    return binder->arena;
}

Typing *binder_typing(Binder *binder) {
    return &binder->typing;
}

bool binder_check_size(const Binder *binder, Error *error) {
    if (binder->parts > MAX_QUERY_PARTS) {
        return fail(error, ERROR_TOO_MANY_TABLES,
                    "Too many tables: with its views, the statement has over %d tables and "
                    "subqueries",
                    MAX_QUERY_PARTS);
    }
    if (binder->query_depth > MAX_QUERY_DEPTH) {
        return fail(error, ERROR_TOO_DEEP, "Queries and views are nested over %d deep",
                    MAX_QUERY_DEPTH);
    }
    return cancel_check(&binder->session->cancel, error);
}

Scope scope_root(Binder *binder) {
    return (Scope){.binder = binder,
                   .arena = binder->arena,
                   .typing = &binder->typing,
                   .clause = CLAUSE_VALUE};
}

Scope scope_inside(Scope *parent) {
    Scope scope = scope_root(parent->binder);
    scope.parent = parent;
    scope.view = parent->view;
    return scope;
}

bool scope_has_mode(const Scope *scope, uint32_t mode) {
    uint32_t modes =
        scope->view ? scope->view->sql_mode : scope->binder->session->settings.sql_mode;
    return mode & (typing_is_hive(scope->typing) ? MODE_ONLY_FULL_GROUP_BY : modes);
}

Query *query_create(Binder *binder, QueryKind kind) {
    Query *query = arena_new(binder->arena, Query);
    *query = (Query){.kind = kind, .limit = -1};
    binder->parts++;
    return query;
}

void query_add_column(Binder *binder, Query *query, ResultColumn column) {
    vector_push(binder->arena, &query->columns, column);
    vector_push(binder->arena, &query->needed, false);
}

static ResultColumn origin_of(const PlanColumn *column) {
    const Source *source = column->source;
    if (!source->alias && source->kind == SOURCE_QUERY) {
        return source->derived->columns.items[column->index];
    }
    bool is_stored = source->kind == SOURCE_LOCAL && column->index < source->local->columns.count;
    const LocalColumn *stored = is_stored ? &source->local->columns.items[column->index] : NULL;
    return (ResultColumn){.database = source->database,
                          .table_alias = source->alias,
                          .table = source->name,
                          .column = column->field.name,
                          .key = stored ? describe_key(source->local, stored) : NULL,
                          .auto_increment = stored && stored->auto_increment};
}

void query_set_output(Query *query, size_t index, Expression *value) {
    ResultColumn column =
        value->kind == EXPRESSION_COLUMN ? origin_of(value->column) : (ResultColumn){0};
    column.name = query->columns.items[index].name;
    column.type = value->type;
    column.required = !value->nullable;
    query->columns.items[index] = column;
    query->outputs.items[index] = value;
}

void query_add_output(Binder *binder, Query *query, const char *name, Expression *value) {
    query_add_column(binder, query, (ResultColumn){.name = name});
    vector_push(binder->arena, &query->outputs, value);
    query_set_output(query, query->outputs.count - 1, value);
}

Source *source_create(Binder *binder, SourceKind kind) {
    Source *source = arena_new(binder->arena, Source);
    source->kind = kind;
    source->id = ++binder->parts;
    return source;
}

Expression *source_add_column(Binder *binder, Source *source, Field field) {
    PlanColumn *column = arena_new(binder->arena, PlanColumn);
    *column = (PlanColumn){.source = source, .index = source->columns.count, .field = field};
    vector_push(binder->arena, &source->columns, column);
    return plan_column_expression(binder->arena, column);
}

void source_take_columns(Binder *binder, Source *source, const Query *query) {
    for (size_t i = 0; i < query->columns.count; i++) {
        const ResultColumn *column = &query->columns.items[i];
        source_add_column(
            binder, source,
            (Field){.name = column->name, .type = column->type, .required = column->required});
    }
}

Source *source_of_query(Binder *binder, Query *query) {
    Source *source = source_create(binder, SOURCE_QUERY);
    source->derived = query;
    source_take_columns(binder, source, query);
    return source;
}

Query *query_wrap(Binder *binder, Query *query) {
    Query *wrapper = query_create(binder, QUERY_SELECT);
    wrapper->from = source_of_query(binder, query);
    for (size_t i = 0; i < query->columns.count; i++) {
        PlanColumn *column = wrapper->from->columns.items[i];
        query_add_output(binder, wrapper, column->field.name,
                         plan_column_expression(binder->arena, column));
    }
    return wrapper;
}

Query *query_open(Binder *binder, Query *query) {
    bool open = query->kind == QUERY_SELECT && !query->distinct && query->order.count == 0 &&
                !query->explodes && query->limit < 0 && query->offset == 0;
    return open ? query : query_wrap(binder, query);
}

Expression *binder_group_key(Binder *binder, Expression *value) {
    Expression *key = typing_group_key(&binder->typing, value);
    return expression_is_constant(key)
               ? expression_call(binder->arena, "coalesce($1)", key->type, EXPRESSIONS(key))
               : key;
}

void query_make_distinct(Binder *binder, Query *select) {
    select->distinct = true;
    bool plain = true;
    for (size_t i = 0; plain && i < select->outputs.count; i++) {
        Expression *output = select->outputs.items[i];
        plain = typing_group_key(&binder->typing, output) == output;
    }
    for (size_t i = 0; !plain && i < select->outputs.count; i++) {
        Expression *key = binder_group_key(binder, select->outputs.items[i]);
        vector_push(binder->arena, &select->distinct_on, key);
    }
}

Query *query_assign(Binder *binder, Query *query, const Fields *targets, Error *error) {
    query = query_open(binder, query);
    for (size_t i = 0; i < query->outputs.count; i++) {
        Expression *value =
            typing_assign(&binder->typing, query->outputs.items[i], &targets->items[i], error);
        if (!value) {
            return NULL;
        }
        query->columns.items[i].name = targets->items[i].name;
        query_set_output(query, i, value);
    }
    return query;
}

Expression *bind_mysql_expression(Scope *scope, const Node *node, Error *error) {
    Dialect dialect = scope->typing->dialect;
    scope->typing->dialect = DIALECT_MYSQL;
    Expression *value = bind_expression(scope, node, error);
    scope->typing->dialect = dialect;
    return value;
}

Query *bind_query(Binder *binder, const Node *node, Error *error) {
    Scope root = scope_root(binder);
    bind_fetch_ahead(binder, node);
    Query *query = bind_nested_query(&root, node, error);
    if (query && binder->typing.strict &&
        binder->session->settings.execution_engine != EXECUTION_LOCAL) {
        query = query_wrap(binder, query);
        query->from->is_inserted = true;
    }
    return query;
}

Query *bind_for_client(Binder *binder, Query *query) {
    uint64_t limit = binder->session->settings.sql_select_limit;
    if (query->limit < 0 && limit < MAX_ROW_COUNT) {
        query = query->kind == QUERY_SELECT ? query : query_wrap(binder, query);
        query->limit = (int64_t)limit;
    }
    bool opened = false;
    for (size_t i = 0; i < query->columns.count; i++) {
        Type type = query->columns.items[i].type;
        bool hive = typing_is_hive(&binder->typing);
        if (type_is_nested(type) || (hive && (type.kind == TYPE_FLOAT || type.kind == TYPE_CHAR))) {
            query = opened ? query : query_open(binder, query);
            opened = true;
            Expression *value = query->outputs.items[i];
            query_set_output(query, i,
                             hive ? hive_for_client(&binder->typing, value)
                                  : typing_convert(&binder->typing, value, type_of(TYPE_JSON)));
        }
    }
    return query;
}

Query *bind_value(Binder *binder, const Node *expression, const Field *target, Error *error) {
    Scope root = scope_root(binder);
    bool was_strict = binder->typing.strict;
    binder->typing.strict = target != NULL;
    Expression *value = bind_expression(&root, expression, error);
    if (value && target) {
        /* A default or a partition's value must fit, in either dialect. */
        Typing mysql = typing_as_mysql(&binder->typing);
        value = typing_assign(&mysql, value, target, error);
    }
    binder->typing.strict = was_strict;
    if (!value) {
        return NULL;
    }
    Query *query = query_create(binder, QUERY_SELECT);
    query_add_output(binder, query, "value", value);
    return query;
}

Query *query_of_rows(Binder *binder, const RowCollector *rows) {
    const ResultColumns *columns = &rows->columns;
    Query *values = query_create(binder, QUERY_VALUES);
    for (size_t i = 0; i < columns->count; i++) {
        query_add_column(binder, values, columns->items[i]);
    }
    for (size_t row = 0; row < MAXIMUM(rows->rows.count, 1); row++) {
        Expression **cells = arena_array(binder->arena, Expression *, columns->count);
        for (size_t i = 0; i < columns->count; i++) {
            Value value = rows->rows.count > 0 ? rows->rows.items[row][i] : (Value){0};
            cells[i] = expression_constant(binder->arena, value, columns->items[i].type);
        }
        vector_push(binder->arena, &values->rows, cells);
    }
    Query *query = query_wrap(binder, values);
    /* VALUES cannot be empty, so a row of NULLs stands in and is cut off. */
    query->limit = rows->rows.count > 0 ? -1 : 0;
    return query;
}

Query *bind_filtered_rows(Binder *binder, const RowCollector *rows, const Node *condition,
                          Error *error) {
    Query *query = query_of_rows(binder, rows);
    Scope scope = scope_root(binder);
    scope.from = from_item_of(binder, query->from);
    scope.clause = CLAUSE_WHERE;
    return bind_conjuncts(&scope, condition, &query->where, error) ? query : NULL;
}
