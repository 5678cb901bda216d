/* The options of Spark's csv and json data sources, as format/ takes them. */
#include "metastore/hive_type.h"
#include "table/hive/spark.h"

#include <string.h>

static bool changes_no_row(const char *key, const char *value) {
    /* A NULL value stands for any. */
    static const Property harmless[] = {
        {"path", NULL},
        {"serialization.format", NULL},
        {"compression", NULL},
        {"codec", NULL},
        {"inferschema", NULL},
        {"samplingratio", NULL},
        {"quoteall", NULL},
        {"ignorenullfields", NULL},
        {"recursivefilelookup", NULL},
        {"header", "false"},
        {"multiline", "false"},
        {"mode", "permissive"},
        {"enforceschema", "true"},
        {"encoding", "utf-8"},
        {"charset", "utf-8"},
    };
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        if (strcmp(key, harmless[i].key) == 0) {
            return !harmless[i].value || name_equals(value, harmless[i].value);
        }
    }
    return false;
}

static bool take_csv_option(Arena *arena, const char *key, const char *value, Properties *options) {
    bool is_character = strlen(value) == 1;
    if (strcmp(key, "header") == 0 && name_equals(value, "true")) {
        properties_set(arena, options, "skip.header.line.count", "1");
    } else if (strcmp(key, "sep") == 0 || strcmp(key, "delimiter") == 0) {
        value = strcmp(value, "\\t") == 0 ? "\t" : value;
        properties_set(arena, options, "sep", value);
        return value[0] != '\0' && !strchr(value, '\\');
    } else if (strcmp(key, "encoding") == 0 || strcmp(key, "charset") == 0) {
        properties_set(arena, options, "serialization.encoding", value);
    } else if (strcmp(key, "nullvalue") == 0 ||
               (is_character && (strcmp(key, "quote") == 0 || strcmp(key, "escape") == 0))) {
        properties_set(arena, options, key, value);
    } else {
        return false;
    }
    return true;
}

bool spark_text_options(const HiveTable *hive, Arena *arena, Properties *options, Error *error) {
    const Properties *given = &hive->table.definition->storage.serde_parameters;
    bool is_csv = strcmp(hive->provider, "csv") == 0;
    *options = (Properties){0};
    for (size_t i = 0; i < given->count; i++) {
        const char *key = hive_name_fold(arena, given->items[i].key);
        const char *value = given->items[i].value;
        if (!changes_no_row(key, value) &&
            !(is_csv && take_csv_option(arena, key, value, options))) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Table '%s' has Spark's option %s, which Tarn does not support",
                        hive->table.name, given->items[i].key);
        }
    }
    return !fields_find(&hive->table.columns, "_corrupt_record") ||
           fail(error, ERROR_NOT_SUPPORTED,
                "Table '%s' has Spark's column _corrupt_record, which Tarn does not support",
                hive->table.name);
}
