/* How one of Hive's three delimited SerDes lays out a line, from the table's properties. */
#pragma once

#include "base/error.h"
#include "base/properties.h"

typedef enum TextSerde {
    SERDE_LAZY_SIMPLE,
    SERDE_MULTI_DELIMIT,
    SERDE_OPEN_CSV,
} TextSerde;

enum {
    SEPARATOR_COUNT = 154
};

typedef struct TextDialect {
    TextSerde serde;
    /* Between columns, then for each level of nesting. A map takes two levels. */
    char separators[SEPARATOR_COUNT];
    /* Between columns, unless the SerDe is LazySimpleSerDe. */
    Slice delimiter;
    Slice null_text; /* `data` is NULL if there is none */
    bool has_escape;
    char escape;
    char quote;
    bool last_column_takes_rest;
} TextDialect;

MUST_USE bool text_dialect_read(Arena *arena, TextSerde serde, const Properties *properties,
                                TextDialect *dialect, Error *error);
