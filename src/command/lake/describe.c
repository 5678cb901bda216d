/* DESCRIBE FORMATTED, in Hive's three columns and sections, and SHOW TBLPROPERTIES. */
#include "base/calendar.h"
#include "command/lake/lake.h"
#include "command/lake/target.h"
#include "metastore/hive_type.h"
#include "table/hive/partition.h"

#include <string.h>

typedef struct Report {
    Command *command;
    Error *error;
    bool fine;
} Report;

static void add(Report *report, const char *first, const char *second, const char *third) {
    Value row[] = {value_text(first), value_text(second), value_text(third)};
    RowSink *sink = report->command->sink;
    report->fine = report->fine && sink->row(sink, row, report->error);
}

static void add_heading(Report *report, const char *heading) {
    add(report, "", NULL, NULL);
    add(report, heading, NULL, NULL);
}

static void add_column(Report *report, const Field *field) {
    const char *type = field->type.kind == TYPE_UNSUPPORTED
                           ? field->type.name
                           : hive_type_text(report->command->arena, field->type);
    add(report, field->name, type, field->comment ? field->comment : "");
}

static void add_properties(Report *report, const char *heading, const Properties *properties) {
    add(report, heading, NULL, NULL);
    for (size_t i = 0; i < properties->count; i++) {
        add(report, "", properties->items[i].key,
            lake_shown_value(report->command->arena, &properties->items[i]));
    }
}

static void add_table(Report *report, const MetaTable *table, const char *location) {
    Buffer *created = buffer_create(report->command->arena);
    value_append_text(
        created,
        (Value){.kind = VALUE_TIMESTAMP, .integer = table->create_time * MICROS_PER_SECOND},
        report->command->session->settings.time_zone);
    add_heading(report, "# Detailed Table Information");
    add(report, "Database:", table->database, NULL);
    add(report, "Owner:", table->owner, NULL);
    add(report, "CreateTime:", buffer_text(created), NULL);
    add(report, "Location:", location, NULL);
    add(report, "Table Type:", table->kind, NULL);
    add_properties(report, "Table Parameters:", &table->parameters);
}

static void add_storage(Report *report, const MetaStorage *storage) {
    add_heading(report, "# Storage Information");
    add(report, "SerDe Library:", storage->serde, NULL);
    add(report, "InputFormat:", storage->input_format, NULL);
    add(report, "OutputFormat:", storage->output_format, NULL);
    add(report, "Num Buckets:",
        arena_printf(report->command->arena, "%d",
                     storage->bucket_count > 0 ? storage->bucket_count : -1),
        NULL);
    add_properties(report, "Storage Desc Params:", &storage->serde_parameters);
}

static bool find_partition(Command *command, const HiveTable *hive, const MetaPartition **partition,
                           Error *error) {
    Partitions matches = {0};
    if (hive && (!lake_match_partitions(command, hive, &command->statement->show->partition,
                                        &matches, error) ||
                 (matches.count == 1 && !hive_fetch_partitions(hive, command->arena, matches.items,
                                                               1, partition, error)))) {
        return false;
    }
    return *partition || fail(error, ERROR_UNKNOWN_PARTITION,
                              "PARTITION (...) must name one partition of the Hive table '%s'",
                              command->statement->show->name.table);
}

bool command_lake_describe(Command *command, Error *error) {
    static const char *const heading[] = {"col_name", "data_type", "comment"};
    const Table *table = lake_shown_table(command, error);
    const HiveTable *hive = table ? hive_table_of(table) : NULL;
    const MetaPartition *partition = NULL;
    if (!table || (command->statement->show->partition.count > 0 &&
                   !find_partition(command, hive, &partition, error))) {
        return false;
    }
    Report report = {
        command, error,
        rows_begin_text(command->sink, command->arena, heading, COUNT_OF(heading), error)};
    for (size_t i = 0; i < table->columns.count; i++) {
        if (hive && i == hive->data_column_count) {
            add_heading(&report, "# Partition Information");
        }
        if (i == 0 || (hive && i == hive->data_column_count)) {
            add(&report, "# col_name", "data_type", "comment");
        }
        add_column(&report, &table->columns.items[i]);
    }
    const MetaTable *definition = table->definition;
    if (partition) {
        add_heading(&report, "# Detailed Partition Information");
        add(&report, "Location:", partition->storage.location, NULL);
        add_properties(&report, "Partition Parameters:", &partition->parameters);
    } else {
        add_table(&report, definition, hive ? hive->location : definition->storage.location);
    }
    add_storage(&report, partition ? &partition->storage : &definition->storage);
    return report.fine;
}

bool command_lake_show_properties(Command *command, Error *error) {
    static const char *const heading[] = {"prpt_name", "prpt_value"};
    const Table *table = lake_shown_table(command, error);
    if (!table) {
        return false;
    }
    const char *wanted = command->statement->show->like;
    const Properties *properties = &table->definition->parameters;
    Report report = {
        command, error,
        rows_begin_text(command->sink, command->arena, heading, COUNT_OF(heading), error)};
    for (size_t i = 0; i < properties->count; i++) {
        if (!wanted || strcmp(wanted, properties->items[i].key) == 0) {
            add(&report, properties->items[i].key,
                lake_shown_value(command->arena, &properties->items[i]), NULL);
        }
    }
    return report.fine;
}
