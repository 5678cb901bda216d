#include "engine/compile.h"

#include "engine/emit.h"
#include "plan/optimize.h"

enum {
    MOST_LOOKUP_CONDITIONS = 4
};

static bool plan_scan(Binder *binder, Source *source, bool explained, Compiled *compiled,
                      Error *error) {
    Arena *arena = binder_arena(binder);
    const Expressions *filters = &source->lake.filters;
    const char **filter_sql = arena_array(arena, const char *, filters->count);
    for (size_t i = 0; i < filters->count; i++) {
        filter_sql[i] = emit_expression_sql(arena, filters->items[i], error);
        if (!filter_sql[i]) {
            return false;
        }
    }
    ScanOptions options = {
        .source = source,
        .filter_sql = filter_sql,
        .alias = arena_printf(arena, "r%d", source->id),
        .joined = compiled->tables.count > 1,
        .explained = explained,
    };
    Scan *scan = scan_plan(binder_session(binder), arena, &options, error);
    if (scan) {
        source->lake.sql = scan_sql(scan);
        vector_push(arena, &compiled->scans, scan);
    }
    return scan;
}

bool compile_query(Binder *binder, Query *query, bool explained, Compiled *compiled, Error *error) {
    Arena *arena = binder_arena(binder);
    *compiled = (Compiled){0};
    if (!plan_prune(arena, query, &compiled->tables, error)) {
        return false;
    }
    for (size_t i = 0; i < compiled->tables.count; i++) {
        Source *source = compiled->tables.items[i];
        if (source->kind != SOURCE_LAKE) {
            continue;
        }
        if (compiled->scans.count == 0) {
            plan_push_down(arena, query);
        }
        if (!plan_scan(binder, source, explained, compiled, error)) {
            return false;
        }
    }
    Emitter emitter = {.sql = buffer_create(arena)};
    emit_query(&emitter, query);
    compiled->sql = buffer_text(emitter.sql);
    return emit_check(&emitter, error);
}

/* The constant of `column = constant`, or NULL. */
static Expression *looked_up(const Expression *condition) {
    if (condition->kind != EXPRESSION_CALL || condition->operation != OPERATION_EQUAL ||
        condition->arguments.items[0]->kind != EXPRESSION_COLUMN) {
        return NULL;
    }
    Expression *key = condition->arguments.items[1];
    bool is_plain = expression_is_constant(key) &&
                    (key->value.kind == VALUE_INTEGER || key->value.kind == VALUE_TEXT);
    return is_plain ? key : NULL;
}

static bool is_lookup(const Query *query) {
    bool is = query->kind == QUERY_SELECT && query->from && query->from->kind == SOURCE_LOCAL &&
              !query->grouped && query->with.count == 0 && query->order.count == 0 &&
              query->where.count > 0 && query->where.count <= MOST_LOOKUP_CONDITIONS;
    for (size_t i = 0; is && i < query->outputs.count; i++) {
        is = query->outputs.items[i]->kind == EXPRESSION_COLUMN;
    }
    for (size_t i = 0; is && i < query->where.count; i++) {
        is = looked_up(query->where.items[i]) != NULL;
    }
    return is;
}

const char *compile_lookup(Binder *binder, Query *query, DbParameters *parameters) {
    Arena *arena = binder_arena(binder);
    if (!is_lookup(query) || !plan_prune(arena, query, &(Sources){0}, &(Error){0})) {
        return NULL;
    }
    Emitter emitter = {.sql = buffer_create(arena)};
    Values values = {0};
    for (size_t i = 0; i < query->where.count; i++) {
        Expression *key = looked_up(query->where.items[i]);
        vector_push(arena, &emitter.parameters, key);
        vector_push(arena, &values, key->value);
    }
    emit_query(&emitter, query);
    *parameters = (DbParameters){values.items, values.count};
    return buffer_text(emitter.sql);
}

void compiled_finish(const Compiled *compiled) {
    for (size_t i = 0; i < compiled->scans.count; i++) {
        scan_finish(compiled->scans.items[i]);
    }
}

static bool are_constants(Expression *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!expression_is_constant(values[i])) {
            return false;
        }
    }
    return true;
}

bool query_is_constant(const Query *query) {
    if (query->kind == QUERY_SELECT) {
        return !query->from && query->where.count == 0 && query->limit != 0 && query->offset == 0 &&
               are_constants(query->outputs.items, query->outputs.count);
    }
    bool constant = query->kind == QUERY_VALUES;
    for (size_t i = 0; constant && i < query->rows.count; i++) {
        constant = are_constants(query->rows.items[i], query->columns.count);
    }
    return constant;
}
