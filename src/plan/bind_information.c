/* A view of information_schema in FROM. Its rows become constants of the plan. Conditions on the
 * names of databases and tables decide what is fetched, and are applied to the rows again. */
#include "catalog/information/information.h"
#include "plan/binder.h"

#include <string.h>

enum {
    MAX_EQUAL_COLUMNS = 16,
};

typedef struct NameFilter {
    Binder *binder;
    const char *alias;
    const InformationView *view;
    Nodes conditions;                           /* no row that fails one is needed */
    Nodes equal_columns[INFORMATION_TABLE + 1]; /* that the conditions equate with each name */
} NameFilter;

static void add_conditions(NameFilter *filter, const Node *condition) {
    if (condition && condition->kind == NODE_AND) {
        add_conditions(filter, condition->binary.left);
        add_conditions(filter, condition->binary.right);
    } else if (condition) {
        vector_push(filter->binder->arena, &filter->conditions, condition);
    }
}

/* Adds the ON of each join above the relation that may drop its rows. False if it is not in this
 * part of FROM, or if WHERE cannot see it. */
static bool add_join_conditions(NameFilter *filter, const Node *from, const Relation *relation) {
    for (size_t i = 0; from->kind == NODE_RELATION_LIST && i < from->list.count; i++) {
        if (add_join_conditions(filter, from->list.items[i], relation)) {
            return true;
        }
    }
    if (from->kind != NODE_JOIN) {
        return from->kind == NODE_RELATION && &from->relation == relation;
    }
    const Join *join = &from->join;
    bool is_left = add_join_conditions(filter, join->left, relation);
    if (!is_left &&
        (join->type >= JOIN_TYPE_SEMI || !add_join_conditions(filter, join->right, relation))) {
        return false;
    }
    if (join->type == JOIN_TYPE_INNER ||
        join->type == (is_left ? JOIN_TYPE_RIGHT : JOIN_TYPE_LEFT)) {
        add_conditions(filter, join->condition);
    }
    return true;
}

static bool is_call(const Node *node, const char *name, size_t arguments) {
    return node->kind == NODE_FUNCTION && strcmp(node->function.name, name) == 0 &&
           node->function.arguments.count == arguments;
}

/* Names are matched without case, so these change no match. */
static const Node *without_case_changes(const Node *node) {
    if (is_call(node, "lower", 1) || is_call(node, "upper", 1)) {
        return without_case_changes(node->function.arguments.items[0]);
    }
    return node->kind == NODE_COLLATE ? without_case_changes(node->named.operand) : node;
}

static bool stands_for(const NameFilter *filter, InformationName kind, const Node *node) {
    const char *column = information_name_column(filter->view, kind);
    node = without_case_changes(node);
    if (!column || node->kind != NODE_COLUMN) {
        return false;
    }
    const Nodes *equals = &filter->equal_columns[kind];
    for (size_t i = 0; i < equals->count; i++) {
        if (node_equals(node, equals->items[i], NULL, NULL)) {
            return true;
        }
    }
    const TextList *parts = &node->column.parts;
    return name_equals(parts->items[parts->count - 1], column) &&
           (parts->count == 1 ||
            (parts->count == 2 && name_equals(parts->items[0], filter->alias)));
}

static void find_equal_columns(NameFilter *filter, InformationName kind) {
    Nodes *equals = &filter->equal_columns[kind];
    for (size_t known = SIZE_MAX; known != equals->count;) {
        known = equals->count;
        for (size_t i = 0; i < filter->conditions.count && equals->count < MAX_EQUAL_COLUMNS; i++) {
            const Node *condition = filter->conditions.items[i];
            if (condition->kind != NODE_EQUALS || condition->binary.left->kind != NODE_COLUMN ||
                condition->binary.right->kind != NODE_COLUMN) {
                continue;
            }
            bool left_is_known = stands_for(filter, kind, condition->binary.left);
            if (left_is_known != stands_for(filter, kind, condition->binary.right)) {
                vector_push(filter->binder->arena, equals,
                            left_is_known ? condition->binary.right : condition->binary.left);
            }
        }
    }
}

/* `compare` is given the name and the node's text. True if the node is not known to be text. */
static bool may_fit(const NameFilter *filter, const Node *node, const char *name,
                    bool (*compare)(const char *, const char *)) {
    const Binder *binder = filter->binder;
    Value value = value_boolean(true);
    node = without_case_changes(node);
    if (node->kind == NODE_LITERAL) {
        value = node->literal.value;
    } else if (node->kind == NODE_PARAMETER) {
        size_t index = node->parameter.index;
        value = index < binder->parameters.count ? binder->parameters.items[index] : (Value){0};
    } else if (is_call(node, "database", 0) || is_call(node, "schema", 0)) {
        value = value_text(binder->session->database);
    }
    if (value.kind != VALUE_TEXT) {
        return value.kind != VALUE_NULL;
    }
    Buffer text = {0};
    buffer_append_slice(&text, value.bytes);
    bool fits = compare(name, buffer_text(&text));
    buffer_release(&text);
    return fits;
}

static bool may_hold(const NameFilter *filter, const Node *node, InformationName kind,
                     const char *name) {
    const Binary *sides = &node->binary;
    switch (node->kind) {
    case NODE_AND:
        return may_hold(filter, sides->left, kind, name) &&
               may_hold(filter, sides->right, kind, name);
    case NODE_OR:
        return may_hold(filter, sides->left, kind, name) ||
               may_hold(filter, sides->right, kind, name);
    case NODE_EQUALS:
        return (!stands_for(filter, kind, sides->left) ||
                may_fit(filter, sides->right, name, name_equals)) &&
               (!stands_for(filter, kind, sides->right) ||
                may_fit(filter, sides->left, name, name_equals));
    case NODE_LIKE:
        return node->like.escape || !stands_for(filter, kind, node->like.operand) ||
               may_fit(filter, node->like.pattern, name, name_like);
    case NODE_IN_LIST:
        for (size_t i = 0; i < node->in_list.values.count; i++) {
            if (may_fit(filter, node->in_list.values.items[i], name, name_equals)) {
                return true;
            }
        }
        return !stands_for(filter, kind, node->in_list.operand);
    default:
        return true;
    }
}

static bool wants(void *context, InformationName kind, const char *name) {
    const NameFilter *filter = context;
    for (size_t i = 0; i < filter->conditions.count; i++) {
        if (!may_hold(filter, filter->conditions.items[i], kind, name)) {
            return false;
        }
    }
    return true;
}

bool names_information(const Scope *scope, TableName written) {
    const char *current = scope->view ? scope->view->database : scope->binder->session->database;
    return information_is_schema(written.database ? written.database : current);
}

Source *bind_information(Scope *scope, const Relation *relation, Error *error) {
    const char *catalog =
        relation->name.catalog || !scope->view ? relation->name.catalog : scope->view->catalog;
    Binder *binder = scope->binder;
    NameFilter filter = {.binder = binder,
                         .alias = relation->alias ? relation->alias : relation->name.table,
                         .view = information_find_view(relation->name.table, error)};
    if (!filter.view) {
        return NULL;
    }
    if (scope->written.from && add_join_conditions(&filter, scope->written.from, relation)) {
        add_conditions(&filter, scope->written.where);
        find_equal_columns(&filter, INFORMATION_DATABASE);
        find_equal_columns(&filter, INFORMATION_TABLE);
    }
    InformationRequest request = {.session = binder->session,
                                  .arena = binder->arena,
                                  .catalog = catalog,
                                  .wants = wants,
                                  .context = &filter};
    const RowCollector *rows = information_rows(&request, filter.view, error);
    if (!rows) {
        return NULL;
    }
    Source *source = source_of_query(binder, query_of_rows(binder, rows));
    source->database = "information_schema";
    source->name = relation->name.table;
    return source;
}
