#include "command/show/show.h"

#include "command/catalog.h"
#include "command/diagnose.h"
#include "command/function.h"
#include "command/lake/lake.h"
#include "command/process.h"
#include "command/show/parts.h"
#include "command/sync.h"
#include "engine/engine.h"

#include <string.h>

enum {
    HEADING_LENGTH = 4096
};

static bool (*const producers[])(Command *command, Error *error) = {
    [SHOW_CATALOGS] = command_catalog,
    [SHOW_CREATE_CATALOG] = command_catalog,
    [SHOW_HOPS] = command_diagnose,
    [SHOW_DATABASES] = show_databases,
    [SHOW_CREATE_DATABASE] = show_create_database,
    [SHOW_TABLES] = show_tables,
    [SHOW_TABLE_STATUS] = show_information,
    [SHOW_COLUMNS] = show_columns,
    [SHOW_INDEX] = show_index,
    [SHOW_CREATE_TABLE] = show_create_table,
    [SHOW_CREATE_VIEW] = show_create_table,
    [SHOW_FORMATTED] = command_lake_describe,
    [SHOW_PROPERTIES] = command_lake_show_properties,
    [SHOW_PARTITIONS] = command_lake_show_partitions,
    [SHOW_TABLE_STATS] = command_lake_show_table_statistics,
    [SHOW_COLUMN_STATS] = command_lake_show_column_statistics,
    [SHOW_VARIABLES] = show_variables,
    [SHOW_STATUS] = show_status,
    [SHOW_WARNINGS] = show_warnings,
    [SHOW_ERRORS] = show_warnings,
    [SHOW_PROCESSLIST] = command_show_processes,
    [SHOW_PARAMETERS] = show_parameters,
    [SHOW_SYNC_STATUS] = command_sync,
    [SHOW_FUNCTIONS] = command_show_functions,
    [SHOW_ENGINES] = show_information,
    [SHOW_CHARACTER_SETS] = show_information,
    [SHOW_TRIGGERS] = show_information,
    [SHOW_EVENTS] = show_information,
    [SHOW_FUNCTION_STATUS] = show_information,
    [SHOW_PROCEDURE_STATUS] = show_information,
    [SHOW_CREATE_FUNCTION] = show_create_function,
    [SHOW_PLUGINS] = show_information,
    [SHOW_COLLATIONS] = show_information,
};

bool show_begin(const Command *command, const Heading *headings, size_t count, Error *error) {
    ResultColumns *columns = arena_new(command->arena, ResultColumns);
    for (size_t i = 0; i < count; i++) {
        Type type = headings[i].is_number ? type_unsigned(TYPE_BIGINT)
                                          : type_sized(TYPE_VARCHAR, HEADING_LENGTH);
        vector_push(command->arena, columns,
                    (ResultColumn){.name = headings[i].name, .type = type});
    }
    return command->sink->begin(command->sink, columns, error);
}

static bool is_like(Arena *arena, const char *name, const ShowStatement *show) {
    if (!show->hive_pattern) {
        return name_like(name, show->like);
    }
    Slice rest = slice_of(show->like);
    for (Slice choice; slice_split(&rest, '|', &choice);) {
        char *pattern = arena_slice_text(arena, slice_trim(choice));
        for (char *star = strchr(pattern, '*'); star; star = strchr(star, '*')) {
            *star = '%';
        }
        if (name_like(name, pattern)) {
            return true;
        }
    }
    return false;
}

static bool send_like(const Command *command, const RowCollector *all, Error *error) {
    RowSink *sink = command->sink;
    size_t named = command->statement->show->kind == SHOW_FUNCTION_STATUS ? 1 : 0;
    bool sent = sink->begin(sink, &all->columns, error);
    for (size_t i = 0; sent && i < all->rows.count; i++) {
        const Value *row = all->rows.items[i];
        if (row[named].kind == VALUE_TEXT &&
            is_like(command->arena, arena_slice_text(command->arena, row[named].bytes),
                    command->statement->show)) {
            sent = sink->row(sink, row, error);
        }
    }
    return sent;
}

static bool send_where(const Command *command, RowCollector *all, Error *error) {
    /* The rows hold names, which compare without case. */
    for (size_t i = 0; i < all->columns.count; i++) {
        Type *type = &all->columns.items[i].type;
        type->collation = type_is_text(*type) ? COLLATION_IGNORING_CASE : COLLATION_BINARY;
    }
    Binder *binder = binder_create(command->session, command->arena, command->parameters);
    Query *query = bind_filtered_rows(binder, all, command->statement->show->where, error);
    return query && engine_run(binder, query, command->sink, error);
}

bool command_show(Command *command, Error *error) {
    const ShowStatement *show = command->statement->show;
    if (show->kind >= COUNT_OF(producers) || !producers[show->kind]) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support this form of SHOW or DESCRIBE");
    }
    /* SHOW TBLPROPERTIES has a key in `like`, not a pattern. */
    if (show->kind == SHOW_PROPERTIES || (!show->like && !show->where)) {
        return producers[show->kind](command, error);
    }
    RowCollector *all = row_collector_create(command->arena);
    Command collecting = *command;
    collecting.sink = &all->sink;
    return producers[show->kind](&collecting, error) &&
           (show->like ? send_like(command, all, error) : send_where(command, all, error));
}
