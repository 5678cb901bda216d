/* Views, local or in a metastore. Each is read in the dialect in which it was written. */
#include "plan/binder.h"
#include "sql/parse.h"
#include "table/table.h"

#include <string.h>

/* What Spark calls the catalog of its own metastore. */
#define SPARK_CATALOG "spark_catalog"

typedef struct View {
    ViewFrame frame;
    const char *text;
    ParseOptions options;
    Dialect dialect;
    bool ansi;
    TextList columns;
    TextList
        query_columns; /* what its query called those when it was stored; none to go by place */
} View;

static bool has_names(const Query *query, const TextList *names) {
    bool same = query->columns.count == names->count;
    for (size_t i = 0; same && i < names->count; i++) {
        same = name_equals(query->columns.items[i].name, names->items[i]);
    }
    return same;
}

/* A view has the columns that it was created with, whatever a `*` in it stands for by now. */
static Query *pick_columns(Binder *binder, Query *query, const TextList *names, Error *error) {
    if (has_names(query, names)) {
        return query;
    }
    Query *picked = query_create(binder, QUERY_SELECT);
    picked->from = source_of_query(binder, query);
    Scope scope = scope_root(binder);
    scope.from = from_item_of(binder, picked->from);
    for (size_t i = 0; i < names->count; i++) {
        TextList name = {.items = &names->items[i], .count = 1};
        PlanColumn *column = scope_require_column(&scope, &name, error);
        if (!column) {
            return NULL;
        }
        query_add_output(binder, picked, names->items[i],
                         plan_column_expression(binder->arena, column));
    }
    return picked;
}

/* Spark has its own names for expressions, which Tarn does not know. So where the counts agree,
 * a name that the query lacks is taken to be that of the column in its place. */
static void adopt_names(Query *query, const TextList *names) {
    for (size_t i = 0; query->columns.count == names->count && i < names->count; i++) {
        bool known = false;
        for (size_t other = 0; other < query->columns.count; other++) {
            known |= name_equals(query->columns.items[other].name, names->items[i]);
        }
        if (!known && !query->columns.items[i].column) {
            query->columns.items[i].name = names->items[i];
        }
    }
}

static Query *bind_text(Binder *binder, const View *view, Error *error) {
    Scope root = scope_root(binder);
    root.view = &view->frame;
    const Node *node = parse_query(binder->arena, slice_of(view->text), view->options, error);
    Typing outside = binder->typing;
    binder->typing.dialect = view->dialect;
    binder->typing.ansi = view->ansi;
    Query *query = node ? bind_nested_query(&root, node, error) : NULL;
    binder->typing = outside;
    if (query && view->dialect == DIALECT_SPARK) {
        adopt_names(query, &view->query_columns);
    }
    if (query && view->query_columns.count > 0) {
        query = pick_columns(binder, query, &view->query_columns, error);
    }
    if (query && query->columns.count != view->columns.count) {
        error_set(error, ERROR_UNKNOWN_COLUMN, "it has %zu columns, and its query now gives %zu",
                  view->columns.count, query->columns.count);
        return NULL;
    }
    return query;
}

bool object_names_equal(ObjectName a, ObjectName b) {
    return name_equals(a.table, b.table) && name_equals(a.database, b.database) &&
           name_equals(a.catalog, b.catalog);
}

bool scope_is_within(const Scope *scope, const ViewFrame *frame) {
    const ViewFrame *outer = scope->view;
    while (outer && !(outer->is_function == frame->is_function &&
                      object_names_equal(outer->name, frame->name))) {
        outer = outer->outer;
    }
    return outer;
}

static Source *bind_view(Scope *scope, View *view, Error *error) {
    ObjectName name = view->frame.name;
    if (scope_is_within(scope, &view->frame)) {
        error_set(error, ERROR_VIEW_RECURSION, "View '%s.%s' contains view recursion",
                  name.database, name.table);
        return NULL;
    }
    view->frame.outer = scope->view;
    Query *query = bind_text(scope->binder, view, error);
    if (query) {
        for (size_t i = 0; i < query->columns.count; i++) {
            query->columns.items[i].name = view->columns.items[i];
        }
        return source_of_query(scope->binder, query);
    }
    if (error->code == ERROR_NO_SUCH_TABLE || error->code == ERROR_UNKNOWN_DATABASE ||
        error->code == ERROR_UNKNOWN_COLUMN || error->code == ERROR_AMBIGUOUS_COLUMN) {
        error_set(error, ERROR_INVALID_VIEW,
                  "View '%s.%s' references invalid table(s) or column(s): %s", name.database,
                  name.table, error->message);
    } else if (error->code == ERROR_SYNTAX || error->code == ERROR_NOT_SUPPORTED ||
               error->code == ERROR_UNKNOWN_FUNCTION) {
        error->code = error->code == ERROR_SYNTAX ? ERROR_NOT_SUPPORTED : error->code;
        error_prefix(error, "Tarn cannot read the view '%s.%s'", name.database, name.table);
    }
    return NULL;
}

Source *bind_local_view(Scope *scope, const LocalTable *table, Error *error) {
    const LocalView *stored = table->view;
    View view = {
        .frame = {.name = {INTERNAL_CATALOG, table->database, table->name},
                  .catalog = stored->catalog,
                  .database = stored->database,
                  .sql_mode = sql_mode_flags(stored->sql_mode)},
        .text = stored->text,
        .options = parse_options_of(stored->sql_mode),
        .query_columns = stored->query_columns,
    };
    view.options.hive = strcmp(stored->dialect, "hive") == 0;
    view.dialect = view.options.hive ? DIALECT_HIVE : DIALECT_MYSQL;
    for (size_t i = 0; i < table->columns.count; i++) {
        vector_push(scope->arena, &view.columns, table->columns.items[i].field.name);
    }
    return bind_view(scope, &view, error);
}

/* Spark stores a query as it was written, with what it needs to read it again. */
static void read_spark_properties(Arena *arena, const Properties *properties, View *view) {
    const char *database = properties_get(properties, "view.catalogAndNamespace.part.1");
    const char *catalog = properties_get(properties, "view.catalogAndNamespace.part.0");
    database = database ? database : properties_get(properties, "view.default.database");
    view->frame.database = database ? database : view->frame.database;
    if (catalog && !name_equals(catalog, SPARK_CATALOG)) {
        view->frame.catalog = catalog;
    }
    for (size_t i = 0;; i++) {
        const char *name =
            properties_get(properties, arena_printf(arena, "view.query.out.col.%zu", i));
        if (!name) {
            break;
        }
        vector_push(arena, &view->query_columns, name);
    }
    const char *ansi = properties_get(properties, "view.sqlConfig.spark.sql.ansi.enabled");
    const char *version = properties_get(properties, "spark.sql.create.version");
    view->ansi = ansi ? name_equals(ansi, "true") : version && *version >= '4';
    view->dialect = DIALECT_SPARK;
}

Source *bind_metastore_view(Scope *scope, const Resolved *resolved, Error *error) {
    const Table *table = resolved->lake;
    const Properties *properties = &table->definition->parameters;
    if (properties_get(properties, "presto_view") || !table->definition->view_text) {
        error_set(
            error, ERROR_NOT_SUPPORTED,
            "'%s' is a view of Trino's, or has no text. Tarn reads the views of Hive and Spark",
            table->name);
        return NULL;
    }
    View view = {
        .frame = {.name = resolved->name,
                  .catalog = resolved->name.catalog,
                  .database = resolved->name.database,
                  .in_metastore = true},
        .text = table->definition->view_text,
        .options = {.hive = true},
        .dialect = DIALECT_HIVE,
    };
    if (properties_get(properties, "view.query.out.numCols")) {
        read_spark_properties(scope->arena, properties, &view);
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        vector_push(scope->arena, &view.columns, table->columns.items[i].name);
    }
    return bind_view(scope, &view, error);
}

bool scope_qualify(const Scope *scope, TableName written, ObjectName *name, Error *error) {
    const ViewFrame *view = scope->view;
    *name = (ObjectName){written.catalog, written.database, written.table};
    if (view) {
        name->catalog = name->catalog ? name->catalog : view->catalog;
        name->database = name->database ? name->database : view->database;
        if (view->in_metastore && name_equals(name->catalog, SPARK_CATALOG)) {
            name->catalog = view->name.catalog;
        }
    }
    return resolve_qualify(scope->binder->session, name, error);
}
