#include "table/view.h"

#include "metastore/hive_type.h"

#include <string.h>

bool definition_is_view(const MetaTable *definition) {
    return strcmp(definition->kind, META_VIEW) == 0;
}

static bool list_splits(const Table *table, Arena *arena, const TableRequest *request,
                        const Partition *partitions, size_t count, SplitList *list, Error *error) {
    (void)arena, (void)request, (void)partitions, (void)count, (void)list;
    return fail(error, ERROR_WRONG_OBJECT, "'%s' is a view, and has no files", table->name);
}

static bool get_statistics(const Table *table, Arena *arena, const bool *needed,
                           TableStatistics *statistics, Error *error) {
    (void)arena, (void)needed, (void)statistics;
    return fail(error, ERROR_WRONG_OBJECT, "'%s' is a view, and has no statistics", table->name);
}

static const TableMethods methods = {
    .kind = "view", .list_splits = list_splits, .get_statistics = get_statistics};

Table *view_table_open(Arena *arena, const TableContext *context, const MetaTable *definition) {
    Table *view = arena_new(arena, Table);
    *view = table_base(arena, &methods, context, definition);
    view->columns = hive_columns_to_fields(arena, &definition->storage.columns);
    /* A partitioned view's keys are the last columns of its query. */
    Fields keys = hive_columns_to_fields(arena, &definition->partition_keys);
    for (size_t i = 0; i < keys.count; i++) {
        vector_push(arena, &view->columns, keys.items[i]);
    }
    return view;
}
