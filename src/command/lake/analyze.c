/* ANALYZE TABLE on a Hive table: counts its files and rows, and describes its columns. */
#include "base/map.h"
#include "command/lake/lake.h"
#include "command/lake/target.h"
#include "command/names.h"
#include "engine/engine.h"
#include "metastore/lock.h"
#include "metastore/partition_name.h"
#include "sql/parse.h"
#include "table/hive/listing.h"
#include "table/hive/partition.h"
#include "table/hive/statistics.h"

/* What the query gives for each column, after a group's keys and row count. */
enum {
    FIGURE_VALUES,
    FIGURE_DISTINCT,
    FIGURE_LEAST, /* of a string, the average length; of a boolean, the count of true */
    FIGURE_GREATEST,
    FIGURES_PER_COLUMN,
};

/* A partition, or a table without any. */
typedef struct Part {
    const char *name; /* NULL for the table */
    Properties *parameters;
    const Value *figures; /* the row count, then the columns'; NULL if it has no rows */
} Part;

typedef struct Analysis {
    LakeTarget target;
    Arena *arena;
    const MaintainStatement *statement;
    const HiveTable *hive;
    MetaTable table;
    MetaPartitions partitions;
    VECTOR(Part) parts;
    VECTOR(FolderListing) folders; /* one for each part */
    Map by_key;                    /* of parts */
    VECTOR(size_t) columns;
} Analysis;

static bool choose_columns(Analysis *analysis, Error *error) {
    const MaintainStatement *statement = analysis->statement;
    const HiveTable *hive = analysis->hive;
    const Fields data = {.items = hive->table.columns.items, .count = hive->data_column_count};
    bool wanted = !statement->compute_statistics || statement->for_columns;
    bool *named = arena_array(analysis->arena, bool, data.count);
    for (size_t i = 0; i < statement->columns.count; i++) {
        const Field *field = fields_find(&data, statement->columns.items[i]);
        if (!field || value_kind_of(field->type) == VALUE_NULL) {
            return fail(error, field ? ERROR_NOT_SUPPORTED : ERROR_UNKNOWN_COLUMN,
                        "Table '%s' has no column '%s' of a type that has statistics",
                        hive->table.name, statement->columns.items[i]);
        }
        named[field - data.items] = true;
    }
    for (size_t i = 0; wanted && i < data.count; i++) {
        bool plain = value_kind_of(data.items[i].type) != VALUE_NULL;
        if (statement->columns.count > 0 ? named[i] : plain) {
            vector_push(analysis->arena, &analysis->columns, i);
        }
    }
    return true;
}

/* Texts that differ may stand for one value, as 1 and 01 do. */
static Slice key_of(const Analysis *analysis, const Value *values) {
    TextList texts = {0};
    for (size_t key = 0; key < analysis->hive->keys.count; key++) {
        vector_push(analysis->arena, &texts,
                    hive_partition_text(analysis->hive, analysis->arena, values[key]));
    }
    return slice_of(partition_name_make(analysis->arena, &analysis->hive->keys, &texts));
}

static bool is_grouped(const Analysis *analysis) {
    return analysis->hive->keys.count > 0;
}

static bool find_parts(Analysis *analysis, Error *error) {
    const HiveTable *hive = analysis->hive;
    Arena *arena = analysis->arena;
    if (!is_grouped(analysis) && analysis->statement->partition.count == 0) {
        vector_push(arena, &analysis->parts, (Part){.parameters = &analysis->table.parameters});
        vector_push(arena, &analysis->folders, (FolderListing){.path = hive->location});
        map_put(arena, &analysis->by_key, key_of(analysis, NULL), analysis->parts.items);
        return true;
    }
    Partitions matches = {0};
    if (!lake_match_partitions(analysis->target.command, hive, &analysis->statement->partition,
                               &matches, error)) {
        return false;
    }
    const MetaPartition **definitions = arena_array(arena, const MetaPartition *, matches.count);
    if (matches.count > 0 &&
        !hive_fetch_partitions(hive, arena, matches.items, matches.count, definitions, error)) {
        return false;
    }
    analysis->parts.items = arena_array(arena, Part, matches.count);
    analysis->partitions.items = arena_array(arena, MetaPartition, matches.count);
    for (size_t i = 0; i < matches.count; i++) {
        const char *name = ((const HivePartition *)matches.items[i].handle)->name;
        Slice key = key_of(analysis, matches.items[i].values);
        if (map_get(&analysis->by_key, key)) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Partition '%s' of table '%s' has the same values as another, so Tarn "
                        "cannot count their rows apart",
                        name, hive->table.name);
        }
        if (!definitions[i] || !definitions[i]->storage.location) {
            continue;
        }
        MetaPartition *partition = &analysis->partitions.items[analysis->partitions.count++];
        *partition = *definitions[i];
        Part *part = &analysis->parts.items[analysis->parts.count++];
        *part = (Part){.name = name, .parameters = &partition->parameters};
        map_put(arena, &analysis->by_key, key, part);
        vector_push(arena, &analysis->folders,
                    (FolderListing){.path = partition->storage.location});
    }
    return true;
}

static void append_figures(Buffer *sql, Type type, size_t column) {
    ValueKind kind = value_kind_of(type);
    buffer_printf(sql, ", count(o%zu), approx_count_distinct(o%zu)", column, column);
    if (kind == VALUE_TEXT || kind == VALUE_BYTES) {
        const char *length = kind == VALUE_TEXT ? "strlen" : "octet_length";
        buffer_printf(sql, ", avg(%s(o%zu)), max(%s(o%zu))", length, column, length, column);
    } else if (kind == VALUE_BOOLEAN) {
        buffer_printf(sql, ", count(CASE WHEN o%zu THEN 1 END), NULL", column);
    } else if (kind == VALUE_FLOAT || kind == VALUE_DOUBLE) {
        /* A metastore's database cannot hold NaN or infinity. */
        for (int bound = 0; bound < 2; bound++) {
            buffer_printf(sql, ", %s(o%zu::DOUBLE) FILTER (isfinite(o%zu))", bound ? "max" : "min",
                          column, column);
        }
    } else {
        buffer_printf(sql, ", min(o%zu), max(o%zu)", column, column);
    }
}

static void append_quoted(Buffer *text, const char *before, const char *name) {
    buffer_append_text(text, before);
    buffer_append_quoted(text, slice_of(name), '`');
}

/* The keys and the chosen columns, through the binder, so that rights and pruning apply. */
static const char *select_rows(Analysis *analysis, Error *error) {
    Command *command = analysis->target.command;
    const HiveTable *hive = analysis->hive;
    const KeyChoice *choices =
        lake_read_partition(command, hive, &analysis->statement->partition, error);
    if (!choices) {
        return NULL;
    }
    Buffer *text = buffer_create(analysis->arena);
    buffer_append_text(text, "SELECT ");
    for (size_t key = 0; key < hive->keys.count; key++) {
        append_quoted(text, "", hive->keys.items[key].name);
        buffer_append_text(text, ", ");
    }
    for (size_t i = 0; i < analysis->columns.count; i++) {
        append_quoted(text, "", hive->table.columns.items[analysis->columns.items[i]].name);
        buffer_append_text(text, ", ");
    }
    append_quoted(text, "1 FROM ", analysis->target.name.catalog);
    append_quoted(text, ".", analysis->target.name.database);
    append_quoted(text, ".", analysis->target.name.table);
    Values values = {0};
    for (size_t key = 0; key < hive->keys.count; key++) {
        if (choices[key].has_value) {
            append_quoted(text, values.count > 0 ? " AND " : " WHERE ", hive->keys.items[key].name);
            buffer_append_text(text, " <=> ?");
            vector_push(analysis->arena, &values, choices[key].value);
        }
    }
    const Node *node = parse_query(analysis->arena, buffer_slice(text),
                                   (ParseOptions){.allow_parameters = true}, error);
    Binder *binder = binder_create(command->session, analysis->arena, values);
    Query *query = node ? bind_query(binder, node, error) : NULL;
    return query ? engine_sql(binder, query, error) : NULL;
}

static bool scan(Analysis *analysis, Error *error) {
    const HiveTable *hive = analysis->hive;
    const char *rows_sql = select_rows(analysis, error);
    if (!rows_sql) {
        return false;
    }
    Buffer *sql = buffer_create(analysis->arena);
    buffer_append_text(sql, "SELECT ");
    for (size_t key = 0; key < hive->keys.count; key++) {
        buffer_printf(sql, "o%zu, ", key);
    }
    buffer_append_text(sql, "count(*)");
    for (size_t i = 0; i < analysis->columns.count; i++) {
        append_figures(sql, hive->table.columns.items[analysis->columns.items[i]].type,
                       hive->keys.count + i);
    }
    buffer_printf(sql, " FROM (%s)%s", rows_sql, is_grouped(analysis) ? " GROUP BY ALL" : "");
    DbRows rows = {0};
    if (!db_query(analysis->target.command->session->connection, analysis->arena, buffer_text(sql),
                  DB_NO_PARAMETERS, &rows, error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        Part *part = map_get(&analysis->by_key, key_of(analysis, rows.items[i]));
        if (part) {
            part->figures = rows.items[i] + hive->keys.count;
        }
    }
    return true;
}

static MetaColumnStatistics describe_column(const Analysis *analysis, const Part *part,
                                            size_t index) {
    static const Value none[FIGURES_PER_COLUMN] = {0};
    const Field *field = &analysis->hive->table.columns.items[analysis->columns.items[index]];
    const Value *figures = part->figures ? part->figures + 1 + index * FIGURES_PER_COLUMN : none;
    int64_t values = figures[FIGURE_VALUES].integer;
    MetaColumnStatistics column = {
        .column = field->name,
        .partition = part->name,
        .null_count = part->figures ? part->figures[0].integer - values : 0,
        .distinct_count = MINIMUM(figures[FIGURE_DISTINCT].integer, values),
    };
    ValueKind kind = value_kind_of(field->type);
    if (kind == VALUE_TEXT || kind == VALUE_BYTES) {
        column.average_length = figures[FIGURE_LEAST].real;
        column.maximum_length = figures[FIGURE_GREATEST].integer;
    } else if (kind == VALUE_BOOLEAN) {
        column.true_count = figures[FIGURE_LEAST].integer;
        column.false_count = values - column.true_count;
    } else if (kind != VALUE_DATETIME && kind != VALUE_TIMESTAMP) {
        column.least = figures[FIGURE_LEAST];
        column.greatest = figures[FIGURE_GREATEST];
    }
    return column;
}

static void state_figures(const Analysis *analysis, const Part *part, const FolderListing *folder) {
    HiveFigures figures = {.row_count = part->figures ? part->figures[0].integer : 0,
                           .file_count = (int64_t)folder->entries.count};
    for (size_t i = 0; i < folder->entries.count; i++) {
        figures.byte_count += (int64_t)folder->entries.items[i].size;
    }
    if (analysis->statement->no_scan) {
        HiveFigures old = hive_stated_figures(part->parameters);
        bool same = old.file_count == figures.file_count && old.byte_count == figures.byte_count;
        figures.row_count = same ? old.row_count : -1;
    }
    hive_forget_statistics(part->parameters);
    hive_state_figures(analysis->arena, part->parameters, figures);
}

static bool store(Analysis *analysis, Error *error) {
    MetaCall *call = &analysis->target.call;
    MetaStatistics columns = {0};
    for (size_t i = 0; i < analysis->parts.count; i++) {
        const Part *part = &analysis->parts.items[i];
        state_figures(analysis, part, &analysis->folders.items[i]);
        for (size_t column = 0; column < analysis->columns.count; column++) {
            vector_push(analysis->arena, &columns, describe_column(analysis, part, column));
        }
    }
    bool stored =
        is_grouped(analysis)
            ? analysis->partitions.count == 0 ||
                  metastore_alter_partitions(call, &analysis->table, &analysis->partitions, error)
            : metastore_alter_table(call, &analysis->table, error);
    return stored && (columns.count == 0 ||
                      metastore_set_statistics(call, &analysis->table, &columns, error));
}

static bool analyze_locked(Analysis *analysis, Error *error) {
    const HiveTable *hive = analysis->hive = lake_open_target(&analysis->target, "analyze", error);
    if (!hive) {
        return false;
    }
    if (hive->write_ids || (is_grouped(analysis) && hive->untracked)) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support ANALYZE of '%s', since %s",
                    hive->table.name,
                    hive->write_ids ? "it is transactional" : "the metastore lacks its partitions");
    }
    analysis->table = *hive->table.definition;
    analysis->table.parameters = properties_copy(analysis->arena, &analysis->table.parameters);
    return choose_columns(analysis, error) && find_parts(analysis, error) &&
           hive_list_data_files(hive, analysis->arena, analysis->folders.items,
                                analysis->folders.count, &(TextList){0}, error) &&
           (analysis->statement->no_scan || scan(analysis, error)) && store(analysis, error);
}

/* Under the lock, so that the figures are of the files that are there when they are stored. */
static bool analyze(Command *command, TableName name, Error *error) {
    Analysis analysis = {.arena = command->arena, .statement = command->statement->maintain};
    LakeTarget *target = &analysis.target;
    if (!lake_begin_change(command, name, target, error) ||
        !lake_find_target(target, "analyze", error) || !lake_lock(target, error)) {
        return false;
    }
    MetaLock *lock =
        metastore_lock(&target->call, target->name.database, target->name.table, NULL, error);
    bool analyzed = lock && analyze_locked(&analysis, error);
    metastore_unlock(lock);
    lake_unlock(target);
    return analyzed;
}

/* A local table keeps its statistics by itself. */
static bool analyze_any(Command *command, TableName name, Error *error) {
    if (is_external(command->session, name)) {
        return analyze(command, name, error);
    }
    Resolved resolved = {0};
    return resolve_table(command->session, command->arena,
                         (ObjectName){name.catalog, name.database, name.table}, &resolved, error) &&
           (!resolved.lake ||
            fail(error, ERROR_NOT_SUPPORTED,
                 "Table '%s' is read-only under this name; run SET CATALOG first", name.table));
}

bool command_analyze_tables(Command *command, Error *error) {
    static const char *const heading[] = {"Table", "Op", "Msg_type", "Msg_text"};
    const MaintainStatement *statement = command->statement->maintain;
    bool fine = true;
    for (size_t i = 0; fine && i < statement->names.count; i++) {
        fine = analyze_any(command, statement->names.items[i], error);
    }
    if (!fine || statement->compute_statistics) {
        return fine;
    }
    fine = rows_begin_text(command->sink, command->arena, heading, COUNT_OF(heading), error);
    for (size_t i = 0; fine && i < statement->names.count; i++) {
        TableName name = statement->names.items[i];
        const char *database = name.database ? name.database : command->session->database;
        Value row[] = {value_text(arena_printf(command->arena, "%s.%s", database, name.table)),
                       value_text("analyze"), value_text("status"), value_text("OK")};
        fine = command->sink->row(command->sink, row, error);
    }
    return fine;
}
