/* The text of a view as Hive stores it, which means the same in any database and after any table
 * has gained a column: tables are qualified, `*` is spelled out, and expressions have names. */
#include "plan/binder.h"
#include "sql/parse.h"

#include <stdlib.h>
#include <string.h>

typedef struct Edit {
    Slice replaced; /* a part of the text, which may be empty */
    const char *text;
} Edit;

typedef struct Expansion {
    ObjectName view;
    Slice text;
    VECTOR(Edit) edits;
} Expansion;

static void append_name(Buffer *text, const char *name) {
    buffer_append_quoted(text, slice_of(name), '`');
}

/* A node that the binder made up has no text. */
static void add_edit(const Scope *scope, Slice replaced, Buffer *text) {
    Expansion *expansion = scope->binder->expansion;
    Edit edit = {.replaced = replaced, .text = buffer_finish(text, scope->arena)};
    uintptr_t offset = (uintptr_t)replaced.data - (uintptr_t)expansion->text.data;
    if (offset <= expansion->text.length) {
        vector_push(scope->arena, &expansion->edits, edit);
    }
}

bool expand_table(const Scope *scope, const Node *relation, const Source *source, Error *error) {
    const Expansion *expansion = scope->binder->expansion;
    if (!expansion || !source->name) {
        return true;
    }
    if (object_names_equal(expansion->view,
                           (ObjectName){source->catalog, source->database, source->name})) {
        return fail(error, ERROR_VIEW_RECURSION, "The view '%s.%s' would read itself",
                    source->database, source->name);
    }
    if (scope->view) {
        return true;
    }
    const Relation *written = &relation->relation;
    if (written->name.catalog || source->kind == SOURCE_LOCAL || written->version ||
        written->timestamp || !name_equals(source->catalog, expansion->view.catalog)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Hive could not read '%s' in a view. Run SET CATALOG %s, and name only that "
                    "catalog's own tables, without the catalog",
                    source->name, expansion->view.catalog);
    }
    if (!written->name.database) {
        Buffer text = {0};
        append_name(&text, source->database);
        buffer_append_byte(&text, '.');
        add_edit(scope, (Slice){relation->text.data, 0}, &text);
    }
    return true;
}

/* What the query calls the table that a column comes from; NULL if it has no such name. */
static const char *qualifier_of(const Scope *scope, const Visible *visible) {
    for (size_t i = 0; !visible->otherwise && i < scope->from.tables.count; i++) {
        const Source *table = scope->from.tables.items[i];
        for (size_t column = 0; column < table->columns.count; column++) {
            if (table->columns.items[column] == visible->column) {
                return strchr(table->alias, ' ') ? NULL : table->alias;
            }
        }
    }
    return NULL;
}

void expand_target(const Scope *scope, const Node *target, size_t first) {
    if (!scope->binder->expansion || scope->view || !target->text.data) {
        return;
    }
    const Node *expression = target->target.expression;
    Buffer text = {0};
    for (size_t i = first; expression->kind == NODE_STAR && i < scope->outputs.count; i++) {
        const Output *output = &scope->outputs.items[i];
        const char *qualifier = qualifier_of(scope, &output->visible);
        buffer_append_text(&text, i > first ? ", " : "");
        if (qualifier) {
            append_name(&text, qualifier);
            buffer_append_byte(&text, '.');
        }
        append_name(&text, output->name);
    }
    if (expression->kind == NODE_STAR) {
        add_edit(scope, target->text, &text);
    } else if (!target->target.alias && expression->kind != NODE_COLUMN) {
        buffer_append_text(&text, " AS ");
        append_name(&text, scope->outputs.items[first].name);
        add_edit(scope, (Slice){target->text.data + target->text.length, 0}, &text);
    }
}

static int compare_edits(const void *a, const void *b) {
    const char *first = ((const Edit *)a)->replaced.data;
    const char *second = ((const Edit *)b)->replaced.data;
    return (first > second) - (first < second);
}

/* A part that was bound twice has the same edit twice. */
static void append_edited(Buffer *out, Expansion *expansion) {
    const Edit *edits = expansion->edits.items;
    if (edits) {
        qsort(expansion->edits.items, expansion->edits.count, sizeof *edits, compare_edits);
    }
    const char *copied = expansion->text.data;
    for (size_t i = 0; edits && i < expansion->edits.count; i++) {
        if (i == 0 || compare_edits(&edits[i - 1], &edits[i]) != 0) {
            buffer_append(out, copied, (size_t)(edits[i].replaced.data - copied));
            buffer_append_text(out, edits[i].text);
            copied = edits[i].replaced.data + edits[i].replaced.length;
        }
    }
    buffer_append(out, copied, (size_t)(expansion->text.data + expansion->text.length - copied));
}

Query *bind_view_to_store(Binder *binder, ObjectName view, const char *text,
                          const TextList *columns, const char **expanded, Error *error) {
    Expansion expansion = {.view = view, .text = slice_of(text)};
    const Node *node =
        parse_query(binder->arena, expansion.text, (ParseOptions){.hive = true}, error);
    binder->expansion = &expansion;
    Query *query = node ? bind_query(binder, node, error) : NULL;
    binder->expansion = NULL;
    if (!query || !name_columns(binder, query, view.table, &(TextList){0}, error)) {
        return NULL;
    }
    Buffer *out = buffer_create(binder->arena);
    for (size_t i = 0; i < MINIMUM(columns->count, query->columns.count); i++) {
        buffer_append_text(out, i == 0 ? "SELECT " : ", ");
        append_name(out, query->columns.items[i].name);
        buffer_append_text(out, " AS ");
        append_name(out, columns->items[i]);
    }
    buffer_append_text(out, columns->count > 0 ? " FROM (" : "");
    append_edited(out, &expansion);
    if (columns->count > 0) {
        buffer_append_text(out, ") ");
        append_name(out, view.table);
    }
    *expanded = buffer_text(out);
    return name_columns(binder, query, view.table, columns, error) ? query : NULL;
}
