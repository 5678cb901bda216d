#include "plan/time_travel.h"

#include "table/iceberg/inspect.h"

static Expression *bind_instant(Scope *scope, Expression *value, Error *error) {
    Field target = {.name = "TIMESTAMP AS OF",
                    .type = type_temporal(TYPE_TIMESTAMP, TIME_MAX_SCALE)};
    return typing_assign(scope->typing, value, &target, error);
}

static bool bind_moment(Binder *binder, const Relation *relation, Value *when, Error *error) {
    Scope root = scope_root(binder);
    Expression *value =
        bind_expression(&root, relation->version ? relation->version : relation->timestamp, error);
    value = value && relation->timestamp ? bind_instant(&root, value, error) : value;
    if (!value) {
        return false;
    }
    *when = value->value;
    bool fits = relation->timestamp || when->kind == VALUE_NULL || when->kind == VALUE_INTEGER ||
                when->kind == VALUE_TEXT;
    return (expression_is_constant(value) && fits) ||
           fail(error, ERROR_BAD_ARGUMENT, "Incorrect arguments to %s",
                relation->timestamp ? "TIMESTAMP AS OF: it takes a constant time"
                                    : "VERSION AS OF: it takes a snapshot id, a branch or a tag");
}

Source *bind_time_travel(Scope *scope, const Relation *relation, Source *source,
                         Source *(*source_of_lake)(Binder *binder, Table *table), Error *error) {
    if (!source || (!relation->version && !relation->timestamp)) {
        return source;
    }
    if (source->kind != SOURCE_LAKE) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Time travel (AS OF) on '%s' is not supported: it is not an Iceberg table",
                  relation->name.table);
        return NULL;
    }
    Value when = {0};
    Table *table = bind_moment(scope->binder, relation, &when, error)
                       ? iceberg_travel(scope->arena, source->lake.table, when, error)
                       : NULL;
    if (!table) {
        return NULL;
    }
    Source *past = source_of_lake(scope->binder, table);
    past->catalog = source->catalog;
    past->database = source->database;
    past->name = source->name;
    return past;
}
