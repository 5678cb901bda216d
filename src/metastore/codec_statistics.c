/* Column statistics in the Hive Metastore's Thrift structs. */
#include "metastore/codec.h"
#include "metastore/hive_type.h"

#include <math.h>
#include <string.h>

enum {
    STATISTICS_COLUMN = 1,
    STATISTICS_TYPE = 2,
    STATISTICS_DATA = 3,
};

/* The members of the union ColumnStatisticsData. */
typedef enum StatisticsKind {
    STATISTICS_OF_NOTHING = 0,
    STATISTICS_OF_BOOLEAN = 1,
    STATISTICS_OF_INTEGER = 2,
    STATISTICS_OF_DOUBLE = 3,
    STATISTICS_OF_STRING = 4,
    STATISTICS_OF_BINARY = 5,
    STATISTICS_OF_DECIMAL = 6,
    STATISTICS_OF_DATE = 7,
    STATISTICS_OF_TIMESTAMP = 8,
} StatisticsKind;

/* Decimal is {1: big-endian two's complement, 3: scale}. */
static Value read_decimal(ThriftValue value) {
    ThriftFields fields = thrift_fields(value);
    Slice bytes = thrift_bytes(fields.at[1]);
    int64_t scale = thrift_integer(fields.at[3], -1);
    if (bytes.length == 0 || bytes.length > sizeof(Int128) || scale < 0 ||
        scale > DECIMAL_MAX_PRECISION) {
        return (Value){0};
    }
    UInt128 unscaled = (uint8_t)bytes.data[0] >= 0x80 ? ~(UInt128)0 : 0;
    for (size_t i = 0; i < bytes.length; i++) {
        unscaled = unscaled << 8 | (uint8_t)bytes.data[i];
    }
    return value_decimal((Int128)unscaled, (int)scale);
}

static Value read_bound(StatisticsKind kind, ThriftValue bound) {
    if (bound.type == THRIFT_ABSENT) {
        return (Value){0};
    }
    switch (kind) {
    case STATISTICS_OF_INTEGER:
        return value_integer(thrift_integer(bound, 0));
    case STATISTICS_OF_DOUBLE:
        return value_double(thrift_double(bound, 0));
    case STATISTICS_OF_DECIMAL:
        return read_decimal(bound);
    case STATISTICS_OF_DATE: {
        int64_t days = thrift_integer(thrift_fields(bound).at[1], INT64_MAX);
        return days == (int32_t)days ? (Value){.kind = VALUE_DATE, .integer = days} : (Value){0};
    }
    default:
        return (Value){0};
    }
}

/* Each kind has the null count as field 3 and, if it has one, the distinct count as field 4. */
static void read_column_data(StatisticsKind kind, ThriftValue data, MetaColumnStatistics *column) {
    ThriftFields fields = thrift_fields(data);
    column->null_count = thrift_integer(fields.at[3], -1);
    column->distinct_count = thrift_integer(fields.at[4], -1);
    if (kind == STATISTICS_OF_BOOLEAN) {
        int64_t trues = thrift_integer(fields.at[1], -1);
        int64_t falses = thrift_integer(fields.at[2], -1);
        column->true_count = trues;
        column->false_count = falses;
        column->distinct_count = trues < 0 || falses < 0 ? -1 : (trues > 0) + (falses > 0);
    } else if (kind == STATISTICS_OF_STRING || kind == STATISTICS_OF_BINARY) {
        column->maximum_length = thrift_integer(fields.at[1], -1);
        column->average_length = thrift_double(fields.at[2], -1);
    } else {
        column->least = read_bound(kind, fields.at[1]);
        column->greatest = read_bound(kind, fields.at[2]);
    }
}

void meta_read_statistics(Arena *arena, ThriftValue list, const char *partition,
                          MetaStatistics *statistics) {
    ThriftItems items = thrift_items(list);
    ThriftValue item;
    while (thrift_next(&items, &item)) {
        ThriftFields fields = thrift_fields(item);
        ThriftFields data = thrift_fields(fields.at[STATISTICS_DATA]);
        for (int kind = STATISTICS_OF_BOOLEAN; kind <= STATISTICS_OF_TIMESTAMP; kind++) {
            if (data.at[kind].type == THRIFT_STRUCT) {
                const char *name = thrift_text(arena, fields.at[STATISTICS_COLUMN]);
                MetaColumnStatistics column = {
                    .column = name ? name : "",
                    .partition = partition,
                    .average_length = -1,
                    .maximum_length = -1,
                };
                read_column_data((StatisticsKind)kind, data.at[kind], &column);
                vector_push(arena, statistics, column);
            }
        }
    }
}

/* Every release takes a timestamp's statistics as integers. */
static StatisticsKind kind_of(const char *type) {
    static const struct {
        const char *type;
        StatisticsKind kind;
    } KINDS[] = {
        {"boolean", STATISTICS_OF_BOOLEAN},  {"tinyint", STATISTICS_OF_INTEGER},
        {"smallint", STATISTICS_OF_INTEGER}, {"int", STATISTICS_OF_INTEGER},
        {"bigint", STATISTICS_OF_INTEGER},   {"timestamp", STATISTICS_OF_INTEGER},
        {"float", STATISTICS_OF_DOUBLE},     {"double", STATISTICS_OF_DOUBLE},
        {"string", STATISTICS_OF_STRING},    {"varchar", STATISTICS_OF_STRING},
        {"char", STATISTICS_OF_STRING},      {"binary", STATISTICS_OF_BINARY},
        {"decimal", STATISTICS_OF_DECIMAL},  {"date", STATISTICS_OF_DATE},
    };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (slice_is_word((Slice){type, strcspn(type, "(")}, KINDS[i].type)) {
            return KINDS[i].kind;
        }
    }
    return STATISTICS_OF_NOTHING;
}

static void put_double(Buffer *out, int id, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    buffer_append_byte(out, THRIFT_DOUBLE);
    buffer_append_big_endian(out, (uint64_t)id, 2);
    buffer_append_big_endian(out, bits, 8);
}

static void put_decimal(Buffer *out, int id, Value value) {
    thrift_begin_struct(out, id);
    buffer_append_byte(out, THRIFT_STRING);
    buffer_append_big_endian(out, 1, 2);
    buffer_append_big_endian(out, sizeof(Int128), 4);
    buffer_append_big_endian(out, (uint64_t)((UInt128)value.unscaled >> 64), 8);
    buffer_append_big_endian(out, (uint64_t)value.unscaled, 8);
    thrift_put_integer(out, 3, THRIFT_I16, value.scale);
    thrift_end(out);
}

/* A metastore's database cannot hold an infinity or NaN, so those stay unknown. */
static void put_bound(Buffer *out, int id, StatisticsKind kind, Value bound) {
    if (kind == STATISTICS_OF_INTEGER && bound.kind == VALUE_INTEGER) {
        thrift_put_integer(out, id, THRIFT_I64, bound.integer);
    } else if (kind == STATISTICS_OF_DOUBLE && bound.kind == VALUE_DOUBLE && isfinite(bound.real)) {
        put_double(out, id, bound.real);
    } else if (kind == STATISTICS_OF_DECIMAL && bound.kind == VALUE_DECIMAL) {
        put_decimal(out, id, bound);
    } else if (kind == STATISTICS_OF_DATE && bound.kind == VALUE_DATE) {
        thrift_begin_struct(out, id);
        thrift_put_integer(out, 1, THRIFT_I64, bound.integer);
        thrift_end(out);
    }
}

static void put_column_data(Buffer *out, StatisticsKind kind, const MetaColumnStatistics *column) {
    thrift_begin_struct(out, (int)kind);
    if (kind == STATISTICS_OF_BOOLEAN) {
        thrift_put_integer(out, 1, THRIFT_I64, column->true_count);
        thrift_put_integer(out, 2, THRIFT_I64, column->false_count);
    } else if (kind == STATISTICS_OF_STRING || kind == STATISTICS_OF_BINARY) {
        thrift_put_integer(out, 1, THRIFT_I64, MAXIMUM(column->maximum_length, 0));
        put_double(out, 2, MAXIMUM(column->average_length, 0));
    } else {
        put_bound(out, 1, kind, column->least);
        put_bound(out, 2, kind, column->greatest);
    }
    thrift_put_integer(out, 3, THRIFT_I64, column->null_count);
    if (kind != STATISTICS_OF_BOOLEAN && kind != STATISTICS_OF_BINARY) {
        thrift_put_integer(out, 4, THRIFT_I64, column->distinct_count);
    }
    thrift_end(out);
}

static const MetaColumn *find_column(const MetaTable *table, const char *name) {
    for (size_t i = 0; i < table->storage.columns.count; i++) {
        if (name_equals(table->storage.columns.items[i].name, name)) {
            return &table->storage.columns.items[i];
        }
    }
    return NULL;
}

void meta_put_statistics(Arena *arena, Buffer *out, int id, const MetaTable *table,
                         const MetaStatistics *statistics, size_t *next) {
    const char *partition = statistics->items[*next].partition;
    Buffer *items = buffer_create(arena);
    size_t count = 0;
    for (; *next < statistics->count; ++*next) {
        const MetaColumnStatistics *entry = &statistics->items[*next];
        if (partition && strcmp(entry->partition, partition) != 0) {
            break;
        }
        const MetaColumn *column = find_column(table, entry->column);
        StatisticsKind kind = column ? kind_of(column->type) : STATISTICS_OF_NOTHING;
        if (kind != STATISTICS_OF_NOTHING) {
            thrift_put_text(items, STATISTICS_COLUMN, column->name);
            thrift_put_text(items, STATISTICS_TYPE, column->type);
            thrift_begin_struct(items, STATISTICS_DATA);
            put_column_data(items, kind, entry);
            thrift_end(items);
            thrift_end(items);
            count++;
        }
    }
    thrift_begin_list(out, id, THRIFT_STRUCT, count);
    buffer_append_slice(out, buffer_slice(items));
    buffer_release(items);
}
