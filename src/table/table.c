/* Picks the kind of a lake table. */
#include "table/table.h"

#include "table/hive/table.h"
#include "table/iceberg/table.h"
#include "table/odps/table.h"
#include "table/view.h"

static const char *full_name(Arena *arena, const TableContext *context,
                             const MetaTable *definition) {
    return arena_printf(arena, "%s.%s.%s", context->store->catalog, definition->database,
                        definition->name);
}

Table *table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                  Error *error) {
    if (odps_client_of(context->store)) {
        return odps_table_open(arena, context, definition, error);
    }
    if (iceberg_is_table(definition)) {
        return iceberg_table_open(arena, context, definition, error);
    }
    return definition_is_view(definition) ? view_table_open(arena, context, definition)
                                          : hive_table_open(arena, context, definition, error);
}

Table table_base(Arena *arena, const TableMethods *methods, const TableContext *context,
                 const MetaTable *definition) {
    return (Table){
        .methods = methods,
        .context = *context,
        .definition = definition,
        .name = full_name(arena, context, definition),
    };
}

Fields table_all_columns(const Table *table, Arena *arena) {
    Fields all = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        vector_push(arena, &all, table->columns.items[i]);
    }
    for (size_t i = 0; i < table->hidden_columns.count; i++) {
        vector_push(arena, &all, table->hidden_columns.items[i]);
    }
    return all;
}

TableStatistics table_unknown_statistics(const Table *table, Arena *arena) {
    TableStatistics statistics = {
        .row_count = -1,
        .byte_count = -1,
        .file_count = -1,
        .columns = arena_array(arena, ColumnStatistics, table->columns.count),
    };
    for (size_t i = 0; i < table->columns.count; i++) {
        statistics.columns[i] = (ColumnStatistics){.distinct_count = -1, .null_count = -1};
    }
    return statistics;
}

bool table_get_statistics(const Table *table, Arena *arena, const bool *needed,
                          TableStatistics *statistics, Error *error) {
    *statistics = table_unknown_statistics(table, arena);
    if (!needed) {
        bool *all = arena_array(arena, bool, table->columns.count + table->hidden_columns.count);
        for (size_t i = 0; i < table->columns.count; i++) {
            all[i] = true;
        }
        needed = all;
        if (table->methods->measure_columns &&
            !table->methods->measure_columns(table, arena, statistics, error)) {
            return false;
        }
    }
    return table->methods->get_statistics(table, arena, needed, statistics, error);
}
