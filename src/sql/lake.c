/* Hive's clauses for tables and partitions. */
#include "sql/parser.h"

#include <ctype.h>

enum {
    MAX_PROPERTIES = 1000,
};

void parser_set_property(Parser *parser, Properties *properties, const char *key,
                         const char *value) {
    if (properties_get(properties, key)) {
        parser_fail(parser, ERROR_BAD_ARGUMENT, "The property %s is given twice", key);
    } else if (properties->count == MAX_PROPERTIES) {
        parser_fail(parser, ERROR_BAD_ARGUMENT, "More than %d properties are given",
                    MAX_PROPERTIES);
    }
    properties_set(parser->arena, properties, key, value);
}

const char *read_property_value(Parser *parser,
                                const char *(*read_string)(Parser *, const char *)) {
    const char *truth = TAKE_ANY(parser, "TRUE", "FALSE");
    if (truth) {
        return parser_recase(parser, truth, tolower);
    }
    bool is_negative = peek_at(parser, 1)->kind == TOKEN_NUMBER && take(parser, "-");
    if (peek(parser)->kind == TOKEN_NUMBER) {
        Slice digits = take_token(parser).text;
        return arena_printf(parser->arena, "%s%.*s", is_negative ? "-" : "", SLICE_FORMAT(digits));
    }
    return read_string(parser, "a value in quotes or a number");
}

Properties read_hive_properties(Parser *parser) {
    Properties properties = {0};
    expect(parser, "(");
    do {
        const char *key = read_hive_text(parser, "a key in quotes");
        expect(parser, "=");
        parser_set_property(parser, &properties, key, read_property_value(parser, read_hive_text));
    } while (take(parser, ","));
    expect(parser, ")");
    return properties;
}

PartitionKeys read_partition_keys(Parser *parser, bool needs_values) {
    PartitionKeys keys = {0};
    expect(parser, "(");
    do {
        PartitionKey key = {.column = read_name(parser, "a partition column")};
        if (TAKE_ANY(parser, "<", "<=", ">", ">=", "<>", "!=")) {
            parser_refuse(parser, "comparisons other than = in PARTITION (...)");
        }
        if (needs_values || next_is(parser, "=")) {
            expect(parser, "=");
            key.value = read_constant(parser);
        }
        vector_push(parser->arena, &keys, key);
    } while (take(parser, ","));
    expect(parser, ")");
    return keys;
}

static PartitionTransform read_transform(Parser *parser) {
    if (!token_is(peek_at(parser, 1), "(")) {
        return (PartitionTransform){.name = "identity",
                                    .column = read_name(parser, "a column name")};
    }
    PartitionTransform transform = {.name = read_lower_word(parser, "a transform")};
    expect(parser, "(");
    if (peek(parser)->kind == TOKEN_NUMBER) {
        uint64_t argument = read_count(parser, "a whole number");
        if (argument == 0 || argument > INT32_MAX) {
            parser_fail(parser, ERROR_BAD_ARGUMENT, "The argument of %s() must be from 1 to %d",
                        transform.name, INT32_MAX);
        }
        transform.argument = (int64_t)argument;
        expect(parser, ",");
    }
    transform.column = read_name(parser, "a column name");
    expect(parser, ")");
    return transform;
}

/* After SPEC. */
static PartitionTransforms read_partition_transforms(Parser *parser) {
    PartitionTransforms transforms = {0};
    expect(parser, "(");
    for (bool more = !next_is(parser, ")"); more; more = take(parser, ",")) {
        vector_push(parser->arena, &transforms, read_transform(parser));
    }
    expect(parser, ")");
    return transforms;
}

static void read_partitioning(Parser *parser, LakeOptions *lake) {
    if (take(parser, "SPEC")) {
        lake->partition_transforms = read_partition_transforms(parser);
        return;
    }
    expect(parser, "(");
    bool has_types = peek_at(parser, 1)->kind == TOKEN_WORD;
    KeyDefinitions keys = {0};
    do {
        if (has_types) {
            vector_push(parser->arena, &lake->partition_columns,
                        read_column_definition(parser, &keys));
        } else {
            vector_push(parser->arena, &lake->partition_names, read_name(parser, "a column name"));
        }
    } while (take(parser, ","));
    expect(parser, ")");
    if (keys.count > 0) {
        parser_refuse(parser, "a key on a partition column");
    }
}

static bool try_delimiter(Parser *parser, LakeOptions *lake) {
    static const Property CLAUSES[] = {
        {"field.delim", "FIELDS TERMINATED BY"},
        {"escape.delim", "ESCAPED BY"},
        {"collection.delim", "COLLECTION ITEMS TERMINATED BY"},
        {"mapkey.delim", "MAP KEYS TERMINATED BY"},
        {"line.delim", "LINES TERMINATED BY"},
        {"serialization.null.format", "NULL DEFINED AS"},
    };
    for (size_t i = 0; i < COUNT_OF(CLAUSES); i++) {
        if (take(parser, CLAUSES[i].value)) {
            parser_set_property(parser, &lake->serde_properties, CLAUSES[i].key,
                                read_hive_text(parser, "a delimiter in quotes"));
            return true;
        }
    }
    return false;
}

static void read_serde_properties(Parser *parser, LakeOptions *lake) {
    if (take(parser, "WITH SERDEPROPERTIES")) {
        lake->serde_properties = read_hive_properties(parser);
    }
}

static void read_row_format(Parser *parser, LakeOptions *lake) {
    if (take(parser, "SERDE")) {
        lake->serde = read_text(parser, "a class name in quotes");
        read_serde_properties(parser, lake);
        return;
    }
    expect(parser, "DELIMITED");
    lake->delimited = true;
    while (try_delimiter(parser, lake)) {
    }
}

static void read_stored_as(Parser *parser, LakeOptions *lake) {
    if (take(parser, "INPUTFORMAT")) {
        lake->input_format = read_text(parser, "a class name in quotes");
        expect(parser, "OUTPUTFORMAT");
        lake->output_format = read_text(parser, "a class name in quotes");
    } else {
        lake->stored_as = read_lower_word(parser, "a file format");
    }
}

static void read_stored_by(Parser *parser, LakeOptions *lake) {
    const char *handler = read_word(parser, "ICEBERG or a class name in quotes");
    lake->stored_by = name_equals(handler, "iceberg") ? "iceberg" : handler;
    read_serde_properties(parser, lake);
}

static void read_location(Parser *parser, LakeOptions *lake) {
    lake->location = read_text(parser, "a path in quotes");
}

static void read_table_properties(Parser *parser, LakeOptions *lake) {
    lake->properties = read_hive_properties(parser);
}

bool try_lake_clause(Parser *parser, LakeOptions *lake, unsigned *seen) {
    static const struct {
        const char *phrase;
        void (*read)(Parser *parser, LakeOptions *lake);
    } CLAUSES[] = {
        {"PARTITIONED BY", read_partitioning}, {"ROW FORMAT", read_row_format},
        {"STORED AS", read_stored_as},         {"STORED BY", read_stored_by},
        {"LOCATION", read_location},           {"TBLPROPERTIES", read_table_properties},
    };
    REFUSE_ANY(parser, "CLUSTERED BY", "SKEWED BY");
    if (next_is(parser, "USING")) {
        parser_refuse(parser, "CREATE TABLE ... USING; write STORED AS or STORED BY ICEBERG");
    }
    for (size_t i = 0; i < COUNT_OF(CLAUSES); i++) {
        if (!(*seen & 1U << i) && take(parser, CLAUSES[i].phrase)) {
            *seen |= 1U << i;
            lake->first_clause = lake->first_clause ? lake->first_clause : CLAUSES[i].phrase;
            CLAUSES[i].read(parser, lake);
            return true;
        }
    }
    return false;
}

static void read_unset_properties(Parser *parser, AlterAction *action) {
    action->if_exists = take(parser, "IF EXISTS");
    expect(parser, "(");
    do {
        parser_set_property(parser, &action->properties, read_hive_text(parser, "a key in quotes"),
                            "");
    } while (take(parser, ","));
    expect(parser, ")");
}

static void read_replaced_columns(Parser *parser, AlterAction *action) {
    KeyDefinitions keys = {0};
    expect(parser, "(");
    do {
        vector_push(parser->arena, &action->columns, read_column_definition(parser, &keys));
    } while (take(parser, ","));
    expect(parser, ")");
    parser_refuse(parser, keys.count > 0 ? "a key in REPLACE COLUMNS" : NULL);
}

bool try_lake_action(Parser *parser, AlterAction *action) {
    *action = (AlterAction){.kind = ALTER_SET_LOCATION};
    if (take(parser, "PARTITION")) {
        action->partition = read_partition_keys(parser, true);
        if (!next_is(parser, "SET LOCATION")) {
            parser_refuse(parser, "ALTER TABLE ... PARTITION (...) with anything but SET LOCATION");
        }
    }
    if (take(parser, "SET LOCATION")) {
        action->location = read_text(parser, "a path in quotes");
    } else if (take(parser, "SET TBLPROPERTIES")) {
        action->kind = ALTER_SET_PROPERTIES;
        action->properties = read_hive_properties(parser);
    } else if (take(parser, "UNSET TBLPROPERTIES")) {
        action->kind = ALTER_UNSET_PROPERTIES;
        read_unset_properties(parser, action);
    } else if (take(parser, "SET PARTITION SPEC")) {
        action->kind = ALTER_SET_PARTITION_SPEC;
        action->transforms = read_partition_transforms(parser);
    } else if (take(parser, "REPLACE COLUMNS")) {
        action->kind = ALTER_REPLACE_COLUMNS;
        read_replaced_columns(parser, action);
    } else {
        return false;
    }
    return true;
}
