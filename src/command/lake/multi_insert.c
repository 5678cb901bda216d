/* INSERT OVERWRITE DIRECTORY, and Hive's several INSERTs after one FROM. All branches are staged
 * before the first commits, so each reads the tables as they were. */
#include "catalog/locations.h"
#include "command/files.h"
#include "command/lake/create.h"
#include "command/lake/insert.h"
#include "command/names.h"
#include "metastore/hive_type.h"
#include "table/hive/layout.h"

/* A table that exists only to give a directory's files their columns. */
static HiveTable *sketch_table(Arena *arena, const Query *query, bool is_text) {
    HiveTable *hive = arena_new(arena, HiveTable);
    for (size_t i = 0; i < query->columns.count; i++) {
        Type type = query->columns.items[i].type;
        const char *name = query->columns.items[i].name;
        bool keeps_name = is_text && !fields_find(&hive->table.columns, name);
        Field field = {
            .name = keeps_name ? name : arena_printf(arena, "_col%zu", i),
            .type = type.kind == TYPE_NULL ? type_of(TYPE_TEXT)
                                           : hive_type_parse(arena, hive_type_text(arena, type)),
        };
        vector_push(arena, &hive->table.columns, field);
    }
    hive->data_column_count = query->columns.count;
    return hive;
}

static bool bind_directory(Command *command, Binder *binder, const DirectoryStatement *statement,
                           LakeInsert *insert, Error *error) {
    Arena *arena = command->arena;
    MetaTable definition = {.name = statement->lake.location};
    const Query *query = bind_query(binder, statement->query, error);
    if (!query || !lake_define_format(arena, &statement->lake, &definition, error)) {
        return false;
    }
    const HiveFormat *format = hive_format_of_storage(&definition.storage, "The directory", error);
    if (!format->writer) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support writing a directory as %s",
                    format->name);
    }
    HiveTable *hive = sketch_table(arena, query, format->match == MATCH_BY_POSITION);
    insert->target.command = command;
    insert->target.access = locations_access(command->session, arena);
    hive->location = lake_check_location(&insert->target, statement->lake.location, error);
    WrittenColumn *columns = arena_array(arena, WrittenColumn, hive->data_column_count);
    for (size_t i = 0; i < hive->data_column_count; i++) {
        columns[i] = (WrittenColumn){.from_query = true, .output = i};
    }
    insert->is_static = true;
    insert->write = (LakeWrite){.command = command, .commit = {.intent = {.overwrite = true}}};
    insert->rows = (LakeRows){
        .hive = hive,
        .shape = {.format = format->writer,
                  .columns = hive->table.columns,
                  .options = definition.storage.serde_parameters,
                  .zone = time_zone_system()},
        .binder = binder,
        .columns = columns,
    };
    insert->rows.query =
        hive->location ? bind_query_into(binder, statement->query, &hive->table.columns, error)
                       : NULL;
    return insert->rows.query != NULL;
}

static bool bind_branch(Command *command, Binder *binder, const Node *branch, LakeInsert *insert,
                        Error *error) {
    if (branch->kind == NODE_INSERT_DIRECTORY) {
        return bind_directory(command, binder, branch->directory, insert, error);
    }
    if (!is_external(command->session, branch->insert->table)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn supports several INSERTs after one FROM only into Hive tables, and '%s' "
                    "is local",
                    branch->insert->table.table);
    }
    if (!lake_begin_change(command, branch->insert->table, &insert->target, error)) {
        return false;
    }
    const MetaTable *definition = lake_find_target(&insert->target, "write to", error);
    return definition && lake_insert_bind(insert, definition, binder, branch->insert, error);
}

bool command_multi_insert(Command *command, Error *error) {
    const Node *statement = command->statement;
    Nodes branches = statement->kind == NODE_MULTI_INSERT
                         ? statement->list
                         : (Nodes){.items = &statement, .count = 1};
    LakeInsert *inserts = arena_array(command->arena, LakeInsert, branches.count);
    Binder *binder = binder_create(command->session, command->arena, command->parameters);
    for (size_t i = 0; i < branches.count; i++) {
        if (!bind_branch(command, binder, branches.items[i], &inserts[i], error)) {
            return false;
        }
    }
    bool fine = true;
    size_t begun = 0;
    while (fine && begun < branches.count) {
        fine = lake_insert_stage(&inserts[begun++], error);
    }
    for (size_t i = 0; i < begun; i++) {
        bool was_fine = fine;
        fine = lake_write_end(&inserts[i].write, fine, error);
        if (was_fine && !fine && i > 0) {
            error_prefix(error, "The first %zu of the INSERTs are committed, and the rest are not",
                         i);
        }
    }
    return fine;
}
