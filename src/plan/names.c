/* What a column's name means, clause by clause, as in MySQL. */
#include "plan/binder.h"

const char *clause_name(Clause clause) {
    static const char *const names[] = {
        [CLAUSE_FROM] = "from clause",          [CLAUSE_ON] = "on clause",
        [CLAUSE_WHERE] = "where clause",        [CLAUSE_VALUE] = "field list",
        [CLAUSE_CHANGE_ORDER] = "order clause", [CLAUSE_GROUP] = "group statement",
        [CLAUSE_SELECT] = "field list",         [CLAUSE_HAVING] = "having clause",
        [CLAUSE_ORDER] = "order clause",
    };
    return names[clause];
}

static const char *dotted_name(Arena *arena, const TextList *parts) {
    Buffer text = {0};
    for (size_t i = 0; i < parts->count; i++) {
        buffer_printf(&text, "%s%s", i > 0 ? "." : "", parts->items[i]);
    }
    return buffer_finish(&text, arena);
}

static bool fail_unknown(const Scope *scope, const TextList *parts, Error *error) {
    const char *name = parts->items[parts->count - 1];
    if (typing_is_hive(scope->typing) &&
        (name_equals(name, "input__file__name") ||
         name_equals(name, "block__offset__inside__file") || name_equals(name, "row__id"))) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support Hive's virtual column %s",
                    name);
    }
    return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in '%s'",
                dotted_name(scope->arena, parts), clause_name(scope->clause));
}

static bool fail_ambiguous(const Scope *scope, const char *name, Error *error) {
    return fail(error, ERROR_AMBIGUOUS_COLUMN, "Column '%s' in %s is ambiguous", name,
                clause_name(scope->clause));
}

bool source_is_named(const Source *source, const char *const *qualifier, size_t count) {
    const char *const names[] = {source->alias, source->database, source->catalog};
    bool named = count <= COUNT_OF(names);
    for (size_t i = 0; named && i < count; i++) {
        named = names[i] && name_equals(names[i], qualifier[count - 1 - i]);
    }
    return named;
}

/* Whether the column is the part after `qualifiers` names, and has fields if any part follows. */
static bool is_meant(const PlanColumn *column, const TextList *parts, size_t qualifiers) {
    TypeKind kind = column->field.type.kind;
    return !column->hidden && name_equals(column->field.name, parts->items[qualifiers]) &&
           (qualifiers == parts->count - 1 || kind == TYPE_STRUCT || kind == TYPE_ARRAY ||
            kind == TYPE_VARIANT || kind == TYPE_UNSUPPORTED);
}

static size_t match_named_only(const FromItem *from, const TextList *parts, size_t qualifiers,
                               Visible *found) {
    size_t matches = 0;
    for (size_t i = 0; qualifiers == parts->count - 1 && i < from->tables.count; i++) {
        const Source *table = from->tables.items[i];
        size_t count = source_is_named(table, parts->items, qualifiers) ? table->columns.count : 0;
        for (size_t place = 0; place < count; place++) {
            PlanColumn *column = table->columns.items[place];
            if (column->named_only && name_equals(column->field.name, parts->items[qualifiers])) {
                *found = (Visible){.column = column};
                matches++;
            }
        }
    }
    return matches;
}

/* Returns how many columns fit. */
static size_t match_columns(const FromItem *from, const TextList *parts, size_t qualifiers,
                            Visible *found) {
    size_t matches = 0;
    for (size_t i = 0; qualifiers == 0 && i < from->columns.count; i++) {
        if (is_meant(from->columns.items[i].column, parts, 0)) {
            *found = from->columns.items[i];
            matches++;
        }
    }
    for (size_t i = 0; qualifiers > 0 && i < from->tables.count; i++) {
        const Source *table = from->tables.items[i];
        size_t count = source_is_named(table, parts->items, qualifiers) ? table->columns.count : 0;
        for (size_t column = 0; column < count; column++) {
            if (is_meant(table->columns.items[column], parts, qualifiers)) {
                *found = (Visible){.column = table->columns.items[column]};
                matches++;
            }
        }
    }
    return matches > 0 ? matches : match_named_only(from, parts, qualifiers, found);
}

bool scope_find_column(const Scope *scope, const TextList *parts, Visible *found, size_t *fields,
                       Error *error) {
    *found = (Visible){0};
    for (*fields = 0; *fields < parts->count; ++*fields) {
        size_t matches = match_columns(&scope->from, parts, parts->count - 1 - *fields, found);
        if (matches > 0) {
            return matches == 1 || fail_ambiguous(scope, dotted_name(scope->arena, parts), error);
        }
    }
    *fields = 0;
    return true;
}

PlanColumn *scope_require_column(const Scope *scope, const TextList *parts, Error *error) {
    Visible found = {0};
    size_t fields = 0;
    if (!scope_find_column(scope, parts, &found, &fields, error)) {
        return NULL;
    }
    if (!found.column || fields > 0) {
        fail_unknown(scope, parts, error);
        return NULL;
    }
    return found.column;
}

bool scope_expand_star(Scope *scope, const TextList *qualifier, FromItem *columns, Error *error) {
    const FromItem *from = &scope->from;
    if (qualifier->count == 0) {
        *columns = *from;
        return from->source || fail(error, ERROR_NO_TABLES_USED, "No tables used");
    }
    for (size_t i = 0; i < from->tables.count; i++) {
        if (source_is_named(from->tables.items[i], qualifier->items, qualifier->count)) {
            *columns = from_item_of(scope->binder, from->tables.items[i]);
            return true;
        }
    }
    return fail(error, ERROR_UNKNOWN_TABLE, "Unknown table '%s'",
                dotted_name(scope->arena, qualifier));
}

/* The column of FROM that a node is, or NULL. */
static PlanColumn *plain_column(const Scope *scope, const Node *node) {
    Visible found = {0};
    size_t fields = 0;
    Error ambiguity;
    bool plain = node->kind == NODE_COLUMN &&
                 scope_find_column(scope, &node->column.parts, &found, &fields, &ambiguity);
    return plain && fields == 0 ? found.column : NULL;
}

static const PlanColumn *column_of_output(const Scope *scope, const Output *output) {
    return output->node ? plain_column(scope, output->node) : output->visible.column;
}

static bool same_column(const Node *a, const Node *b, void *context) {
    const PlanColumn *column = plain_column(context, a);
    return column ? column == plain_column(context, b) : node_equals(a, b, NULL, NULL);
}

bool scope_nodes_equal(Scope *scope, const Node *a, const Node *b) {
    return a == b || node_equals(a, b, same_column, scope);
}

static bool outputs_equal(Scope *scope, const Output *a, const Output *b) {
    if (a->node && b->node) {
        return scope_nodes_equal(scope, a->node, b->node);
    }
    return column_of_output(scope, a) == column_of_output(scope, b);
}

bool scope_find_output(Scope *scope, const char *name, Output **found, Error *error) {
    *found = NULL;
    for (size_t i = 0; i < scope->outputs.count; i++) {
        Output *output = &scope->outputs.items[i];
        if (!name_equals(output->name, name)) {
            continue;
        }
        if (*found && !outputs_equal(scope, *found, output)) {
            return fail_ambiguous(scope, name, error);
        }
        *found = *found ? *found : output;
    }
    return true;
}

bool scope_sees_groups(const Scope *scope) {
    return scope->clause >= CLAUSE_SELECT && !scope->in_aggregate;
}

static Expression *refuse_volatile(const char *name, Error *error) {
    error_set(error, ERROR_NOT_SUPPORTED,
              "'%s' is a random value, and using it again by name is not supported. Compute it in "
              "a derived table",
              name);
    return NULL;
}

Expression *bind_row_value(Scope *scope, const Visible *visible, Error *error) {
    PlanColumn *column = visible->column;
    Expression *assigned = column->source == scope->updated ? scope->assigned[column->index] : NULL;
    if (assigned) {
        return assigned->is_volatile ? refuse_volatile(column->field.name, error) : assigned;
    }
    Expression *value = plan_column_expression(scope->arena, column);
    if (!visible->otherwise) {
        return value;
    }
    Expression *otherwise = bind_row_value(scope, visible->otherwise, error);
    return otherwise ? typing_call(scope->typing, "coalesce", EXPRESSIONS(value, otherwise), error)
                     : NULL;
}

static Expression *bind_visible(Scope *scope, const Visible *visible, Error *error) {
    Expression *value = bind_row_value(scope, visible, error);
    if (!value || !scope_sees_groups(scope)) {
        return value;
    }
    if (scope->grouping) {
        return grouping_read(scope, value, visible->column, error);
    }
    scope->read_rows = true;
    return value;
}

Expression *bind_output(Scope *scope, const Output *output, Error *error) {
    if (!output->node) {
        return bind_visible(scope, &output->visible, error);
    }
    /* A select list does not see its own aliases, whichever clause has asked for it. */
    bool was_in_output = scope->in_output;
    scope->in_output = true;
    Expression *value = output->node->kind == NODE_COLUMN
                            ? bind_column(scope, output->node, error)
                            : bind_expression(scope, output->node, error);
    scope->in_output = was_in_output;
    return value;
}

static Expression *read_output(Scope *scope, const Output *output, Error *error) {
    if (!scope_sees_groups(scope)) {
        return bind_output(scope, output, error);
    }
    if (output->windowed && scope->clause != CLAUSE_ORDER) {
        error_set(error, ERROR_BAD_WINDOW_USE,
                  "You cannot use the alias '%s' of an expression containing a window function in "
                  "this context",
                  output->name);
        return NULL;
    }
    return output->bound->is_volatile ? refuse_volatile(output->name, error) : output->bound;
}

/* What a name has been found to mean in one scope: an output, a column, or nothing. */
typedef struct Meaning {
    Output *output;
    Visible visible;
    size_t fields;
} Meaning;

static bool is_selected(const Scope *scope, const PlanColumn *column) {
    for (size_t i = 0; i < scope->outputs.count; i++) {
        if (column_of_output(scope, &scope->outputs.items[i]) == column) {
            return true;
        }
    }
    return false;
}

/* HAVING sees only grouping columns and the select list, in that order. */
static bool look_up_for_having(Scope *scope, const TextList *parts, Meaning *meaning,
                               Error *error) {
    bool clear = scope_find_column(scope, parts, &meaning->visible, &meaning->fields, error);
    const PlanColumn *column = clear ? meaning->visible.column : NULL;
    if (column && grouping_has_column(scope, column)) {
        return true;
    }
    if (parts->count == 1 && !scope_find_output(scope, parts->items[0], &meaning->output, error)) {
        return false;
    }
    if (!meaning->output && !clear) {
        return grouping_find_column(scope, parts->items[0], &meaning->visible.column);
    }
    if (column && meaning->fields == 0 && !is_selected(scope, column)) {
        meaning->visible.column = NULL;
    }
    return true;
}

static bool look_up(Scope *scope, bool from_subquery, const TextList *parts, Meaning *meaning,
                    Error *error) {
    if (scope->clause == CLAUSE_HAVING && !scope->in_aggregate) {
        return look_up_for_having(scope, parts, meaning, error);
    }
    bool clear = scope_find_column(scope, parts, &meaning->visible, &meaning->fields, error);
    bool sees_aliases = scope->clause == CLAUSE_SELECT
                            ? from_subquery && !scope->in_aggregate
                            : scope->clause >= CLAUSE_GROUP && !scope->in_output;
    if (!clear || meaning->visible.column || !sees_aliases || parts->count > 1) {
        return clear;
    }
    if (!scope_find_output(scope, parts->items[0], &meaning->output, error)) {
        return false;
    }
    if (meaning->output && scope_sees_groups(scope) && !meaning->output->bound) {
        meaning->output = NULL;
    }
    return true;
}

Expression *bind_column(Scope *scope, const Node *node, Error *error) {
    const TextList *parts = &node->column.parts;
    Expression *key = parts->count > 1 ? grouping_find_key(scope, node) : NULL;
    if (key) {
        return key;
    }
    Scope *body = scope;
    while (body->parent) {
        body = body->parent;
    }
    /* As in MySQL, a parameter hides a column of its name. */
    Expression *argument = NULL;
    if (body->arguments && (!bind_argument(scope, body, parts, &argument, error) || argument)) {
        return argument;
    }
    for (Scope *level = scope; level; level = level->parent) {
        Meaning meaning = {0};
        if (!look_up(level, level != scope, parts, &meaning, error)) {
            return NULL;
        }
        if (meaning.output) {
            return read_output(level, meaning.output, error);
        }
        if (meaning.visible.column) {
            Expression *value = bind_visible(level, &meaning.visible, error);
            for (size_t i = parts->count - meaning.fields; value && i < parts->count; i++) {
                value = typing_field(scope->typing, value, parts->items[i], error);
            }
            return value;
        }
    }
    fail_unknown(scope, parts, error);
    return NULL;
}
