/* SHOW CREATE TABLE for a lake table. The columns are MySQL's, one a line, and Hive's clauses all
 * stand on the last line, where MySQL's tools expect table options and skip those unknown. */
#include "catalog/registry.h"
#include "command/iceberg/iceberg.h"
#include "command/lake/lake.h"
#include "command/lake/target.h"
#include "metastore/hive_type.h"
#include "table/hive/layout.h"

#include <stdlib.h>
#include <string.h>

static void append_name(Buffer *text, const char *name) {
    buffer_append_quoted(text, slice_of(name), '`');
}

/* Only the texts of properties take Hive's octal escapes. */
static void append_string(Buffer *text, const char *string, bool octal) {
    buffer_append_byte(text, '\'');
    for (const uint8_t *next = (const uint8_t *)string; *next; next++) {
        if (*next == '\n' || *next == '\r' || *next == '\t') {
            buffer_printf(text, "\\%c", *next == '\n' ? 'n' : *next == '\r' ? 'r' : 't');
        } else if (next[0] == 0xC0 && next[1] == 0x80) { /* how metastore/ spells a NUL */
            buffer_append_text(text, octal ? "\\000" : "\\0");
            next++;
        } else if (octal && *next < ' ') {
            buffer_printf(text, "\\%03o", *next);
        } else {
            if (*next == '\'' || *next == '\\') {
                buffer_append_byte(text, *next);
            }
            buffer_append_byte(text, *next);
        }
    }
    buffer_append_byte(text, '\'');
}

static void append_column(Buffer *text, Arena *arena, const Field *field) {
    buffer_append_text(text, "  ");
    append_name(text, field->name);
    const char *comment = field->comment && field->comment[0] ? field->comment : NULL;
    bool as_json = type_is_nested(field->type) || field->type.kind == TYPE_UNSUPPORTED;
    if (as_json) {
        const char *type =
            type_is_nested(field->type) ? hive_type_text(arena, field->type) : field->type.name;
        comment = comment ? arena_printf(arena, "%s: %s", type, comment) : type;
    }
    buffer_printf(text, " %s %s", as_json ? "json" : type_name(arena, field->type),
                  field->required ? "NOT NULL" : "DEFAULT NULL");
    if (comment) {
        buffer_append_text(text, " COMMENT ");
        append_string(text, comment, false);
    }
}

/* What another clause shows, or an engine keeps for itself. */
static bool is_bookkeeping(const Property *property) {
    static const char *const keys[] = {
        "EXTERNAL",
        "comment",
        "transient_lastDdlTime",
        "numFiles",
        "numRows",
        "totalSize",
        "rawDataSize",
        "COLUMN_STATS_ACCURATE",
        "numPartitions",
        "last_modified_by",
        "last_modified_time",
        "numFilesErasureCoded",
        "spark.sql.create.version",
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(property->key, keys[i]) == 0) {
            return true;
        }
    }
    return text_starts_with(property->key, "spark.sql.statistics.") ||
           text_starts_with(property->key, "spark.sql.sources.schema") ||
           (strcmp(property->key, "serialization.format") == 0 &&
            strcmp(property->value, "1") == 0);
}

static bool is_secret(Arena *arena, const Property *property) {
    static const char *const words[] = {"password", "secret", "token", "credential", "access.key"};
    const char *key = hive_name_fold(arena, property->key);
    const char *value = hive_name_fold(arena, property->value);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strstr(key, words[i]) || strstr(value, arena_printf(arena, "%s=", words[i]))) {
            return true;
        }
    }
    return registry_key_is_secret(slice_of(property->key));
}

const char *lake_shown_value(Arena *arena, const Property *property) {
    Buffer text = {0};
    buffer_append_as_utf8(&text,
                          slice_of(is_secret(arena, property) ? "********" : property->value));
    return buffer_finish(&text, arena);
}

static TextList shown_keys(Arena *arena, const Properties *properties) {
    TextList keys = {0};
    for (size_t i = 0; i < properties->count; i++) {
        if (!is_bookkeeping(&properties->items[i])) {
            vector_push(arena, &keys, properties->items[i].key);
        }
    }
    if (keys.count > 1) {
        qsort((void *)keys.items, keys.count, sizeof *keys.items, text_pointer_compare);
    }
    return keys;
}

static void append_properties(Buffer *text, Arena *arena, const char *clause,
                              const Properties *properties) {
    TextList keys = shown_keys(arena, properties);
    for (size_t i = 0; i < keys.count; i++) {
        Property property = {keys.items[i], properties_get(properties, keys.items[i])};
        buffer_append_text(text, i == 0 ? arena_printf(arena, " %s (", clause) : ", ");
        append_string(text, property.key, true);
        buffer_append_byte(text, '=');
        append_string(text, is_secret(arena, &property) ? "********" : property.value, true);
    }
    buffer_append_text(text, keys.count > 0 ? ")" : "");
}

static void append_clause(Buffer *text, const char *clause, const char *string) {
    if (string) {
        buffer_printf(text, " %s", clause);
        append_string(text, string, false);
    }
}

static void append_format(Buffer *text, Arena *arena, const MetaStorage *storage) {
    Error ignored = {0};
    const HiveFormat *format = hive_format_of_storage(storage, "", &ignored);
    if (!format || !format->is_default_serde ||
        shown_keys(arena, &storage->serde_parameters).count > 0) {
        append_clause(text, "ROW FORMAT SERDE ", storage->serde);
        append_properties(text, arena, "WITH SERDEPROPERTIES", &storage->serde_parameters);
    }
    if (format) {
        buffer_printf(text, " STORED AS %s", format->name);
    } else if (storage->input_format) {
        append_clause(text, "STORED AS INPUTFORMAT ", storage->input_format);
        append_clause(text, "OUTPUTFORMAT ", storage->output_format);
    }
}

static void append_names(Buffer *text, const char *clause, const TextList *names) {
    buffer_printf(text, " %s (", clause);
    for (size_t i = 0; i < names->count; i++) {
        buffer_append_text(text, i > 0 ? ", " : "");
        append_name(text, names->items[i]);
    }
    buffer_append_byte(text, ')');
}

static void append_hive_clauses(Buffer *text, Arena *arena, const Table *table) {
    const MetaTable *definition = table->definition;
    const MetaStorage *storage = &definition->storage;
    append_clause(text, "COMMENT=", properties_get(&definition->parameters, "comment"));
    const IcebergTable *iceberg = iceberg_table_of(table);
    if (iceberg) {
        Properties properties = command_iceberg_shown_properties(arena, iceberg);
        buffer_append_text(text, command_iceberg_shown_format(arena, iceberg));
        append_clause(text, "LOCATION ", iceberg->files.metadata->location);
        append_properties(text, arena, "TBLPROPERTIES", &properties);
        return;
    }
    TextList keys = {0};
    for (size_t i = 0; i < table->partition_columns.count; i++) {
        vector_push(arena, &keys, table->columns.items[table->partition_columns.items[i]].name);
    }
    if (keys.count > 0) {
        append_names(text, "PARTITIONED BY", &keys);
    }
    if (storage->bucket_count > 0) {
        append_names(text, "CLUSTERED BY", &storage->bucket_columns);
        buffer_printf(text, " INTO %d BUCKETS", storage->bucket_count);
    }
    append_format(text, arena, storage);
    const HiveTable *hive = hive_table_of(table);
    append_clause(text, "LOCATION ", hive ? hive->location : storage->location);
    append_properties(text, arena, "TBLPROPERTIES", &definition->parameters);
}

static const char *table_definition(Arena *arena, const Table *table) {
    Buffer text = {0};
    bool external = strcmp(table->definition->kind, META_EXTERNAL_TABLE) == 0;
    buffer_printf(&text, "CREATE %sTABLE ", external ? "EXTERNAL " : "");
    append_name(&text, table->definition->name);
    for (size_t i = 0; i < table->columns.count; i++) {
        buffer_append_text(&text, i == 0 ? " (\n" : ",\n");
        append_column(&text, arena, &table->columns.items[i]);
    }
    buffer_append_text(&text, "\n)");
    append_hive_clauses(&text, arena, table);
    return buffer_finish(&text, arena);
}

static const char *view_definition(Arena *arena, const MetaTable *view) {
    Buffer text = {0};
    buffer_append_text(&text, "CREATE VIEW ");
    append_name(&text, view->name);
    buffer_printf(&text, " AS %s", view->view_text);
    return buffer_finish(&text, arena);
}

bool command_lake_show_create_table(Command *command, Error *error) {
    static const char *const heading[] = {"Table", "Create Table"};
    const Table *table = lake_shown_table(command, error);
    if (!table) {
        return false;
    }
    const MetaTable *definition = table->definition;
    bool is_view = strcmp(definition->kind, META_VIEW) == 0 && definition->view_text;
    Value row[] = {
        value_text(definition->name),
        value_text(is_view ? view_definition(command->arena, definition)
                           : table_definition(command->arena, table)),
    };
    return rows_begin_text(command->sink, command->arena, heading, COUNT_OF(heading), error) &&
           command->sink->row(command->sink, row, error);
}
