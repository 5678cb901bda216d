#include "table/iceberg/splits.h"

#include "table/iceberg/columns.h"
#include "table/iceberg/deletes.h"
#include "table/iceberg/prune.h"

Fields iceberg_hidden_columns(Arena *arena, int format_version, const Fields *columns) {
    static const struct {
        const char *name;
        TypeKind kind;
        int32_t id;
        int since;
    } all[] = {
        {"_file", TYPE_TEXT, ICEBERG_FILE_ID, 1},
        {"_pos", TYPE_BIGINT, FIELD_ID_POSITION, 1},
        {"_spec_id", TYPE_INT, ICEBERG_SPEC_ID_ID, 1},
        {"_row_id", TYPE_BIGINT, FIELD_ID_ROW_ID, 3},
        {"_last_updated_sequence_number", TYPE_BIGINT, FIELD_ID_LAST_UPDATED, 3},
    };
    Fields hidden = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (format_version >= all[i].since && !fields_find(columns, all[i].name)) {
            vector_push(
                arena, &hidden,
                (Field){.name = all[i].name, .type = type_of(all[i].kind), .id = all[i].id});
        }
    }
    return hidden;
}

static void fill_hidden(const Table *table, Arena *arena, const bool *needed,
                        const IcebergFile *file, Split *split) {
    for (size_t i = 0; i < table->hidden_columns.count; i++) {
        size_t column = table->columns.count + i;
        int32_t id = table->hidden_columns.items[i].id;
        if (needed[column] && id == ICEBERG_FILE_ID) {
            vector_push(arena, &split->fills, (Fill){column, value_text(file->entry->path)});
        } else if (needed[column] && id == ICEBERG_SPEC_ID_ID) {
            vector_push(arena, &split->fills, (Fill){column, value_integer(file->spec->id)});
        }
    }
}

/* A field inside a struct cannot be filled, so its value stands in where the file lacks it. */
static void prefer_default(Arena *arena, int32_t id, Value value, DataFile *file) {
    FieldIds *ids = arena_new(arena, FieldIds);
    ids->mapping = file->ids->mapping;
    vector_push(arena, &ids->defaults, (FieldDefault){.id = id, .value.scalar = value});
    for (size_t i = 0; i < file->ids->defaults.count; i++) {
        vector_push(arena, &ids->defaults, file->ids->defaults.items[i]);
    }
    file->ids = ids;
}

static bool fill_identity(const IcebergTable *table, Arena *arena, const bool *needed,
                          const IcebergFile *file, size_t place, Split *split, Error *error) {
    const IcebergFields *columns = &table->schema->fields;
    int32_t id = file->spec->fields.items[place].source_id;
    for (size_t i = 0; i < columns->count; i++) {
        const IcebergField *column = &columns->items[i];
        const IcebergField *source =
            column->id == id ? column : iceberg_find_field(&column->type.fields, id);
        if (!source || !needed[i]) {
            continue;
        }
        Value value = {0};
        if (!iceberg_value_to_sql(arena, &source->type, file->entry->partition[place], &value) ||
            (value.kind == VALUE_TEXT && !utf8_is_valid(value.bytes))) {
            return fail(error, ERROR_UNREADABLE_FILE,
                        "Cannot read '%s': the partition value of '%s' for '%s' is no %s",
                        file->manifest->path, source->name, file->entry->path, source->type.name);
        }
        if (source == column) {
            vector_push(arena, &split->fills, (Fill){i, value});
        } else {
            prefer_default(arena, id, value, &split->file);
        }
    }
    return true;
}

static bool make_split(const IcebergTable *table, Arena *arena, const bool *needed,
                       const IcebergTask *task, Split *split, Error *error) {
    const IcebergFile *file = &task->file;
    *split = (Split){
        .file = iceberg_data_file(&table->files, arena, file->entry, &table->ids),
        .has_deletes = iceberg_task_has_deletes(task),
        .handle = task,
    };
    /* Imports of Avro files record -1. */
    if (file->entry->record_count >= 0) {
        split->counted = split->has_deletes ? ROW_COUNT_AT_MOST : ROW_COUNT_EXACT;
        split->row_count = (uint64_t)file->entry->record_count;
    }
    if (file->first_row_id != ICEBERG_NONE) {
        split->file.first_row_id = value_integer(file->first_row_id);
        split->file.sequence_number = value_integer(file->sequence_number);
    }
    fill_hidden(&table->base, arena, needed, file, split);
    for (size_t i = 0; i < file->spec->fields.count; i++) {
        if (file->spec->fields.items[i].transform.kind == TRANSFORM_IDENTITY &&
            !fill_identity(table, arena, needed, file, i, split, error)) {
            return false;
        }
    }
    return true;
}

bool iceberg_list_splits(const Table *base, Arena *arena, const TableRequest *request,
                         const Partition *partitions, size_t count, SplitList *list, Error *error) {
    (void)partitions;
    (void)count;
    const IcebergTable *table = (const IcebergTable *)base;
    IcebergPlan plan = {0};
    if (!iceberg_plan(&table->files, arena, table->snapshot, table->schema, request->predicate,
                      &plan, error)) {
        return false;
    }
    for (size_t i = 0; i < plan.tasks.count; i++) {
        Split split = {0};
        if (!make_split(table, arena, request->needed, &plan.tasks.items[i], &split, error)) {
            return false;
        }
        vector_push(arena, &list->splits, split);
    }
    list->skipped_files += plan.skipped_files;
    list->skipped_bytes += plan.skipped_bytes;
    list->figures = arena_printf(arena, "manifests %zu kept, %zu skipped; delete files %zu",
                                 plan.manifests.count - plan.skipped_manifests,
                                 plan.skipped_manifests, plan.deletes.count);
    return true;
}

bool iceberg_load_deletes(const Table *base, Arena *arena, const Split *split, Deletes *deletes,
                          Error *error) {
    return iceberg_deletes_load(((const IcebergTable *)base)->deletes, arena, split->handle,
                                deletes, error);
}

/* An imported file reads as the name mapping now says, whatever was measured on import. */
Bounds iceberg_split_bounds(const Table *base, const Split *split, size_t column) {
    const IcebergTable *table = (const IcebergTable *)base;
    const IcebergTask *task = split->handle;
    return table->ids.mapping
               ? (Bounds){0}
               : iceberg_entry_bounds(task->file.entry, &table->schema->fields.items[column]);
}

bool iceberg_split_may_match(const Table *base, Arena *arena, const Split *split,
                             const Predicate *predicate) {
    const IcebergTable *table = (const IcebergTable *)base;
    const IcebergFile *file = &((const IcebergTask *)split->handle)->file;
    return iceberg_partition_may_match(
        iceberg_pruner_create(arena, table->files.metadata, table->schema, predicate), file->spec,
        file->entry->partition);
}
