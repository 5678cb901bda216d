/* SHOW TABLE STATS and SHOW COLUMN STATS, for any kind of lake table. */
#include "command/lake/lake.h"
#include "command/lake/target.h"

enum {
    /* Of more partitions or files than this, an even sample stands for all. */
    SAMPLE_SIZE = 256
};

static Value known_count(int64_t count) {
    return count >= 0 ? value_integer(count) : (Value){0};
}

static bool begin_result(Command *command, const ResultColumn *columns, size_t count,
                         Error *error) {
    ResultColumns *result = arena_new(command->arena, ResultColumns);
    for (size_t i = 0; i < count; i++) {
        vector_push(command->arena, result, columns[i]);
    }
    return command->sink->begin(command->sink, result, error);
}

/* Sets -1 for a file whose rows only reading it would count. */
static bool count_file_rows(const Table *table, const DataFile *file, int64_t *rows, Error *error) {
    *rows = -1;
    if (!file->layout->format->has_footer) {
        return true;
    }
    Arena *arena = arena_create();
    Fields no_columns = {0};
    const FileReader *reader =
        reader_open(arena, &table->context.files, file, &no_columns, NULL, error);
    if (reader) {
        *rows = reader_row_count(reader);
    }
    arena_destroy(arena);
    return reader != NULL;
}

static bool estimate_rows(const Table *table, const Splits *splits, double *rows, Error *error) {
    size_t size = MINIMUM(splits->count, SAMPLE_SIZE);
    double sum = 0;
    for (size_t i = 0; i < size; i++) {
        int64_t count = 0;
        if (!count_file_rows(table, &splits->items[i * splits->count / size].file, &count, error)) {
            return false;
        }
        if (count < 0) {
            *rows = -1;
            return true;
        }
        sum += (double)count;
    }
    *rows = size > 0 ? sum * (double)splits->count / (double)size : 0;
    return true;
}

/* Fills in what the table did not say of itself. */
static bool measure_files(Command *command, const Table *table, const TableRequest *request,
                          const Partitions *partitions, TableStatistics *statistics, Error *error) {
    size_t size = MINIMUM(partitions->count, SAMPLE_SIZE);
    Partition sample[SAMPLE_SIZE];
    for (size_t i = 0; i < size; i++) {
        sample[i] = partitions->items[i * partitions->count / size];
    }
    SplitList list = {0};
    if ((size > 0 || table->partition_columns.count == 0) &&
        !table->methods->list_splits(table, command->arena, request, sample, size, &list, error)) {
        return false;
    }
    for (size_t i = 0; i < list.warnings.count; i++) {
        session_warn(command->session, WARNING_WARNING, ERROR_UNREADABLE_FILE, "%s",
                     list.warnings.items[i]);
    }
    double scale = size > 0 ? (double)partitions->count / (double)size : 1;
    double bytes = 0;
    for (size_t i = 0; i < list.splits.count; i++) {
        bytes += (double)list.splits.items[i].file.size;
    }
    statistics->byte_count = (int64_t)(bytes * scale);
    statistics->file_count = (int64_t)((double)list.splits.count * scale);
    if (statistics->row_count >= 0) {
        return true;
    }
    double rows = 0;
    if (!estimate_rows(table, &list.splits, &rows, error)) {
        return false;
    }
    statistics->row_count = rows >= 0 && rows * scale < 0x1p63 ? (int64_t)(rows * scale) : -1;
    return true;
}

bool command_lake_show_table_statistics(Command *command, Error *error) {
    const Table *table = lake_shown_table(command, error);
    if (!table) {
        return false;
    }
    TableRequest request = {.needed = arena_array(command->arena, bool, table->columns.count)};
    TableStatistics statistics = {0};
    Partitions partitions = {0};
    bool partitioned = table->partition_columns.count > 0;
    if (!table_get_statistics(table, command->arena, request.needed, &statistics, error) ||
        (partitioned &&
         !table->methods->list_partitions(table, command->arena, &request, &partitions, error))) {
        return false;
    }
    bool rows_stated = statistics.row_count >= 0;
    if ((!rows_stated || statistics.byte_count < 0 || statistics.file_count < 0) &&
        !measure_files(command, table, &request, &partitions, &statistics, error)) {
        return false;
    }
    Type count = type_of(TYPE_BIGINT);
    const ResultColumn columns[] = {
        {.name = "Rows", .type = count},
        {.name = "Partitions", .type = count},
        {.name = "Files", .type = count},
        {.name = "Bytes", .type = count},
        {.name = "Source", .type = type_sized(TYPE_VARCHAR, 16)},
    };
    Value row[] = {
        known_count(statistics.row_count),
        known_count(partitioned ? (int64_t)partitions.count : -1),
        known_count(statistics.file_count),
        known_count(statistics.byte_count),
        value_text(rows_stated ? "metastore" : "files"),
    };
    return begin_result(command, columns, COUNT_OF(columns), error) &&
           command->sink->row(command->sink, row, error);
}

static Value bound_text(Command *command, Value bound) {
    if (bound.kind == VALUE_NULL) {
        return bound;
    }
    Buffer *text = buffer_create(command->arena);
    value_append_text(text, bound, command->session->settings.time_zone);
    return value_text_slice(buffer_slice(text));
}

bool command_lake_show_column_statistics(Command *command, Error *error) {
    const Table *table = lake_shown_table(command, error);
    TableStatistics statistics = {0};
    Type text = type_sized(TYPE_VARCHAR, 255);
    const ResultColumn columns[] = {
        {.name = "Column", .type = text},
        {.name = "Type", .type = text},
        {.name = "Distinct", .type = type_of(TYPE_BIGINT)},
        {.name = "Nulls", .type = type_of(TYPE_BIGINT)},
        {.name = "Min", .type = text},
        {.name = "Max", .type = text},
    };
    if (!table || !table_get_statistics(table, command->arena, NULL, &statistics, error) ||
        !begin_result(command, columns, COUNT_OF(columns), error)) {
        return false;
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        const Field *field = &table->columns.items[i];
        const ColumnStatistics *column = &statistics.columns[i];
        Value row[] = {
            value_text(field->name),
            value_text(type_name(command->arena, field->type)),
            known_count(column->distinct_count),
            known_count(column->null_count),
            bound_text(command, column->least),
            bound_text(command, column->greatest),
        };
        if (!command->sink->row(command->sink, row, error)) {
            return false;
        }
    }
    return true;
}
