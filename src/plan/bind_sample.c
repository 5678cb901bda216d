/* TABLESAMPLE, as a filter or a limit on the table's rows. */
#include "plan/binder.h"
#include "plan/hive/hive.h"
#include "table/table.h"

#include <string.h>

/* Without ON, the keys are the columns by which the table is clustered. */
static bool bind_bucket_keys(Scope *scope, const Source *table, const Sample *sample,
                             Expressions *keys, Error *error) {
    if (sample->keys.count > 0) {
        return bind_expressions(scope, &sample->keys, keys, error);
    }
    const TextList *names = table->kind == SOURCE_LAKE
                                ? &table->lake.table->definition->storage.bucket_columns
                                : &(TextList){0};
    for (size_t i = 0; i < names->count; i++) {
        PlanColumn *column =
            scope_require_column(scope, &(TextList){.items = &names->items[i], .count = 1}, error);
        if (!column) {
            return false;
        }
        vector_push(scope->arena, keys, plan_column_expression(scope->arena, column));
    }
    return keys->count > 0 ||
           fail(error, ERROR_BAD_ARGUMENT,
                "'%s' is not bucketed, so TABLESAMPLE (BUCKET ...) needs ON and a column or rand()",
                table->alias);
}

static Expression *bind_bucket(Scope *scope, const Source *table, const Sample *sample,
                               Error *error) {
    Expressions keys = {0};
    if (!bind_bucket_keys(scope, table, sample, &keys, error)) {
        return NULL;
    }
    const char *version =
        table->kind == SOURCE_LAKE
            ? properties_get(&table->lake.table->definition->parameters, "bucketing_version")
            : NULL;
    Typing hive = *scope->typing;
    hive.dialect = DIALECT_HIVE;
    return hive_is_in_bucket(&hive, keys, version && strcmp(version, "2") == 0,
                             sample->amount->literal.value.integer - 1,
                             sample->buckets->literal.value.integer, error);
}

/* Each row is kept by chance, where Hive takes whole blocks of the files. */
static Expression *bind_percent(Scope *scope, const Sample *sample, Error *error) {
    Typing mysql = typing_as_mysql(scope->typing);
    Expression *chance = typing_call(&mysql, "rand", (Expressions){0}, error);
    chance = typing_call(&mysql, "*",
                         EXPRESSIONS(chance, typing_constant(&mysql, value_double(100))), error);
    return typing_compare(&mysql, OPERATION_LESS, chance,
                          typing_constant(&mysql, sample->amount->literal.value));
}

Source *bind_sample(Scope *outer, Source *table, const Sample *sample, Error *error) {
    if (sample->kind == SAMPLE_BYTES) {
        error_set(
            error, ERROR_NOT_SUPPORTED,
            "Tarn does not support TABLESAMPLE by a number of bytes. Use ROWS, PERCENT or BUCKET");
        return NULL;
    }
    Binder *binder = outer->binder;
    Scope scope = scope_inside(outer);
    scope.from = from_item_of(binder, table);
    scope.clause = CLAUSE_FROM;
    Query *query = query_create(binder, QUERY_SELECT);
    query->from = table;
    for (size_t i = 0; i < scope.from.columns.count; i++) {
        PlanColumn *column = scope.from.columns.items[i].column;
        query_add_output(binder, query, column->field.name,
                         plan_column_expression(scope.arena, column));
    }
    if (sample->kind == SAMPLE_ROWS) {
        if (!bind_count(&scope, sample->amount, "TABLESAMPLE", &query->limit, error)) {
            return NULL;
        }
    } else {
        Expression *kept = sample->kind == SAMPLE_BUCKET ? bind_bucket(&scope, table, sample, error)
                                                         : bind_percent(&scope, sample, error);
        if (!kept) {
            return NULL;
        }
        vector_push(scope.arena, &query->where, kept);
    }
    Source *sampled = source_of_query(binder, query);
    sampled->alias = table->alias;
    sampled->catalog = table->catalog;
    sampled->database = table->database;
    sampled->name = table->name;
    return sampled;
}
