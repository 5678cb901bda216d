#include "format/orc/write/column.h"

#include "base/calendar.h"
#include "format/orc/write/message.h"

#include <math.h>
#include <stdlib.h>

enum {
    STREAM_PRESENT = 0,
    STREAM_DATA = 1,
    STREAM_LENGTH = 2,
    STREAM_DICTIONARY = 3,
    STREAM_SECONDARY = 5,

    ENCODING_DIRECT = 0,
    ENCODING_DIRECT_V2 = 2,
    ENCODING_DICTIONARY_V2 = 3,

    EPOCH_SECONDS = 1420070400, /* 2015 */
    /* As in Hive, a dictionary is used while at most this share of the values is distinct. */
    MOST_DISTINCT_PERCENT = 80,
};

static bool is_string(OrcKind kind) {
    return kind == ORC_STRING || kind == ORC_VARCHAR || kind == ORC_CHAR;
}

static void create_outputs(OrcColumnWriter *column) {
    static const struct {
        OrcForm data;
        OrcForm second;
        uint32_t second_kind;
    } layouts[] = {
        [ORC_BOOLEAN] = {.data = ORC_FORM_BITS},
        [ORC_BYTE] = {.data = ORC_FORM_BYTES},
        [ORC_SHORT] = {.data = ORC_FORM_SIGNED},
        [ORC_INT] = {.data = ORC_FORM_SIGNED},
        [ORC_LONG] = {.data = ORC_FORM_SIGNED},
        [ORC_DATE] = {.data = ORC_FORM_SIGNED},
        [ORC_FLOAT] = {.data = ORC_FORM_RAW},
        [ORC_DOUBLE] = {.data = ORC_FORM_RAW},
        [ORC_STRING] = {ORC_FORM_RAW, ORC_FORM_UNSIGNED, STREAM_LENGTH},
        [ORC_VARCHAR] = {ORC_FORM_RAW, ORC_FORM_UNSIGNED, STREAM_LENGTH},
        [ORC_CHAR] = {ORC_FORM_RAW, ORC_FORM_UNSIGNED, STREAM_LENGTH},
        [ORC_BINARY] = {ORC_FORM_RAW, ORC_FORM_UNSIGNED, STREAM_LENGTH},
        [ORC_DECIMAL] = {ORC_FORM_RAW, ORC_FORM_SIGNED, STREAM_SECONDARY},
        [ORC_TIMESTAMP] = {ORC_FORM_SIGNED, ORC_FORM_UNSIGNED, STREAM_SECONDARY},
        [ORC_INSTANT] = {ORC_FORM_SIGNED, ORC_FORM_UNSIGNED, STREAM_SECONDARY},
        [ORC_LIST] = {ORC_FORM_UNUSED, ORC_FORM_UNSIGNED, STREAM_LENGTH},
        [ORC_MAP] = {ORC_FORM_UNUSED, ORC_FORM_UNSIGNED, STREAM_LENGTH},
    };
    OrcKind kind = column->node->kind;
    column->present = orc_output_create(column->arena, ORC_FORM_BITS, STREAM_PRESENT);
    column->outputs[0] = orc_output_create(column->arena, layouts[kind].data, STREAM_DATA);
    column->outputs[1] =
        orc_output_create(column->arena, layouts[kind].second, layouts[kind].second_kind);
}

OrcColumnWriter *orc_columns_create(Arena *arena, const OrcNodes *nodes) {
    OrcColumnWriter *columns = arena_array(arena, OrcColumnWriter, nodes->count);
    for (size_t i = 0; i < nodes->count; i++) {
        columns[i] = (OrcColumnWriter){
            .arena = arena,
            .node = &nodes->items[i],
            .all = columns,
            .words = {.in_use = is_string(nodes->items[i].kind), .sequence = buffer_create(arena)},
            .chosen = buffer_create(arena),
        };
        create_outputs(&columns[i]);
    }
    return columns;
}

static void review_words(OrcWords *words) {
    size_t value_count = words->sequence->length / sizeof(uint32_t);
    if (words->words.count * 100 > value_count * MOST_DISTINCT_PERCENT) {
        words->in_use = false;
    }
}

void orc_column_start_group(OrcColumnWriter *column) {
    review_words(&column->words);
    orc_output_mark(column->arena, &column->present);
    orc_output_mark(column->arena, &column->outputs[0]);
    orc_output_mark(column->arena, &column->outputs[1]);
    vector_push(column->arena, &column->groups, (OrcSummary){0});
}

/* Room for that many more items, which the caller fills. */
static void *extend(Buffer *buffer, size_t count, size_t size) {
    void *room = buffer_reserve(buffer, count * size);
    buffer->length += count * size;
    return room;
}

/* Some rows of a vector, none of them NULL, and what is learnt of their values. */
typedef struct Rows {
    BatchColumn source;
    const size_t *numbers;
    size_t count;
    OrcSummary summary;
} Rows;

static inline Int128 integer_at(const BatchColumn *source, size_t row) {
    switch (source->storage) {
    case DUCKDB_TYPE_BOOLEAN:
    case DUCKDB_TYPE_TINYINT:
        return ((const int8_t *)source->data)[row];
    case DUCKDB_TYPE_SMALLINT:
        return ((const int16_t *)source->data)[row];
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_DATE:
        return ((const int32_t *)source->data)[row];
    case DUCKDB_TYPE_HUGEINT:
        return batch_get(source, row).unscaled;
    default:
        return ((const int64_t *)source->data)[row];
    }
}

static inline Int128 take_integer(Rows *rows, size_t index) {
    Int128 value = integer_at(&rows->source, rows->numbers[index]);
    OrcSummary *summary = &rows->summary;
    summary->least = index == 0 ? value : MINIMUM(summary->least, value);
    summary->greatest = index == 0 ? value : MAXIMUM(summary->greatest, value);
    return value;
}

static void add_integers(OrcColumnWriter *column, Rows *rows) {
    OrcOutput *data = &column->outputs[0];
    bool is_wide = data->form == ORC_FORM_SIGNED;
    void *values = extend(data->values, rows->count, is_wide ? sizeof(int64_t) : 1);
    for (size_t i = 0; i < rows->count; i++) {
        int64_t value = (int64_t)take_integer(rows, i);
        rows->summary.sum += value;
        if (is_wide) {
            ((int64_t *)values)[i] = value;
        } else {
            ((int8_t *)values)[i] = (int8_t)value;
        }
    }
}

static void add_decimals(OrcColumnWriter *column, Rows *rows) {
    int64_t *scales = extend(column->outputs[1].values, rows->count, sizeof *scales);
    for (size_t i = 0; i < rows->count; i++) {
        Int128 value = take_integer(rows, i);
        append_varint(column->outputs[0].values, (UInt128)value << 1 ^ (UInt128)(value >> 127));
        scales[i] = column->node->field->type.scale;
    }
}

/* The low three bits say how many trailing zeros are left out, less one. */
static int64_t encode_nanoseconds(int64_t nanos) {
    if (nanos == 0) {
        return 0;
    }
    int64_t zeros = 1;
    for (nanos /= 100; nanos % 10 == 0 && zeros < 7; nanos /= 10) {
        zeros++;
    }
    return nanos << 3 | zeros;
}

/* Readers take a second off a time before 1970 that has milliseconds, since the first writer
 * rounded those up. The last second before 1970 would then have to be written as second 0. */
static bool add_times(OrcColumnWriter *column, Rows *rows, Error *error) {
    int64_t *seconds = extend(column->outputs[0].values, rows->count, sizeof *seconds);
    int64_t *nanos = extend(column->outputs[1].values, rows->count, sizeof *nanos);
    for (size_t i = 0; i < rows->count; i++) {
        int64_t micros = (int64_t)take_integer(rows, i);
        int64_t second = floor_divide(micros, MICROS_PER_SECOND);
        int64_t fraction = floor_remainder(micros, MICROS_PER_SECOND);
        bool rounds_up = second < 0 && fraction >= 1000;
        if (rounds_up && second == -1) {
            return fail(error, ERROR_INCORRECT_VALUE,
                        "ORC cannot hold a time between 1969-12-31 23:59:59.001 and 1970, as '%s' "
                        "has; use Parquet",
                        column->node->field->name);
        }
        seconds[i] = second + rounds_up - EPOCH_SECONDS;
        nanos[i] = encode_nanoseconds(fraction * 1000);
    }
    return true;
}

static void add_reals(OrcColumnWriter *column, Rows *rows) {
    bool is_float = column->node->kind == ORC_FLOAT;
    size_t size = is_float ? sizeof(float) : sizeof(double);
    char *bytes = extend(column->outputs[0].values, rows->count, size);
    OrcSummary *summary = &rows->summary;
    summary->least_real = (double)INFINITY;
    summary->greatest_real = -(double)INFINITY;
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = rows->numbers[i];
        double value = is_float ? (double)((const float *)rows->source.data)[row]
                                : ((const double *)rows->source.data)[row];
        memcpy(bytes + i * size, (const char *)rows->source.data + row * size, size);
        summary->least_real = value < summary->least_real ? value : summary->least_real;
        summary->greatest_real = value > summary->greatest_real ? value : summary->greatest_real;
        summary->real_sum += value;
    }
}

static void add_word(Arena *arena, OrcWords *words, Slice text) {
    const uint32_t *number = map_get(&words->numbers, text);
    if (!number) {
        uint32_t *added = arena_new(arena, uint32_t);
        *added = (uint32_t)words->words.count;
        Slice word = arena_slice(arena, text);
        vector_push(arena, &words->words, word);
        map_put(arena, &words->numbers, word, added);
        number = added;
    }
    buffer_append(words->sequence, number, sizeof *number);
}

static void add_strings(OrcColumnWriter *column, Rows *rows) {
    int64_t *lengths = extend(column->outputs[1].values, rows->count, sizeof *lengths);
    OrcSummary *summary = &rows->summary;
    bool has_bounds = is_string(column->node->kind);
    for (size_t i = 0; i < rows->count; i++) {
        Slice text = batch_get(&rows->source, rows->numbers[i]).bytes;
        buffer_append_slice(column->outputs[0].values, text);
        lengths[i] = (int64_t)text.length;
        summary->sum += lengths[i];
        if (has_bounds && (i == 0 || slice_compare(text, summary->least_text) < 0)) {
            summary->least_text = text;
        }
        if (has_bounds && (i == 0 || slice_compare(text, summary->greatest_text) > 0)) {
            summary->greatest_text = text;
        }
        if (column->words.in_use) {
            add_word(column->arena, &column->words, text);
        }
    }
}

static bool add_parts(OrcColumnWriter *column, duckdb_vector vector, const size_t *rows,
                      size_t count, Error *error) {
    const OrcNode *node = column->node;
    for (size_t i = 0; i < node->children.count; i++) {
        duckdb_vector part =
            node->kind == ORC_LIST ? vector : duckdb_struct_vector_get_child(vector, i);
        if (!orc_column_add(&column->all[node->children.items[i]], part, rows, count, error)) {
            return false;
        }
    }
    return true;
}

static bool add_lists(OrcColumnWriter *column, const Rows *rows, Error *error) {
    int64_t *lengths = extend(column->outputs[1].values, rows->count, sizeof *lengths);
    Buffer items = {0};
    for (size_t i = 0; i < rows->count; i++) {
        duckdb_list_entry list = ((const duckdb_list_entry *)rows->source.data)[rows->numbers[i]];
        size_t *numbers = extend(&items, list.length, sizeof *numbers);
        for (size_t item = 0; item < list.length; item++) {
            numbers[item] = list.offset + item;
        }
        lengths[i] = (int64_t)list.length;
    }
    bool added =
        add_parts(column, duckdb_list_vector_get_child(rows->source.vector),
                  (const size_t *)(void *)items.data, items.length / sizeof(size_t), error);
    buffer_release(&items);
    return added;
}

static bool add_values(OrcColumnWriter *column, Rows *rows, Error *error) {
    OrcKind kind = column->node->kind;
    if (kind == ORC_STRUCT) {
        return add_parts(column, rows->source.vector, rows->numbers, rows->count, error);
    }
    if (kind == ORC_LIST || kind == ORC_MAP) {
        return add_lists(column, rows, error);
    }
    if (kind == ORC_TIMESTAMP || kind == ORC_INSTANT) {
        return add_times(column, rows, error);
    }
    if (is_string(kind) || kind == ORC_BINARY) {
        add_strings(column, rows);
    } else if (kind == ORC_FLOAT || kind == ORC_DOUBLE) {
        add_reals(column, rows);
    } else if (kind == ORC_DECIMAL) {
        add_decimals(column, rows);
    } else {
        add_integers(column, rows);
    }
    return true;
}

bool orc_column_add(OrcColumnWriter *column, duckdb_vector vector, const size_t *rows, size_t count,
                    Error *error) {
    if (count == 0) {
        return true;
    }
    Rows kept = {.source = batch_column(vector)};
    uint8_t *present = extend(column->present.values, count, 1);
    size_t *numbers = (size_t *)(void *)buffer_reserve(column->chosen, count * sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        present[i] = !batch_is_null(&kept.source, rows[i]);
        numbers[kept.count] = rows[i];
        kept.count += present[i];
    }
    kept.numbers = numbers;
    kept.summary = (OrcSummary){.value_count = kept.count, .has_null = kept.count < count};
    if (!add_values(column, &kept, error)) {
        return false;
    }
    orc_summary_merge(column->arena, &column->groups.items[column->groups.count - 1],
                      &kept.summary);
    return true;
}

static int compare_words(const void *a, const void *b) {
    return slice_compare(*(const Slice *)a, *(const Slice *)b);
}

/* Replaces the plain streams. A file's dictionary is sorted, so the words are numbered anew. */
static void use_dictionary(OrcColumnWriter *column) {
    Arena *arena = column->arena;
    OrcWords *words = &column->words;
    column->dictionary[0] = orc_output_create(arena, ORC_FORM_RAW, STREAM_DICTIONARY);
    column->dictionary[1] = orc_output_create(arena, ORC_FORM_UNSIGNED, STREAM_LENGTH);
    qsort(words->words.items, words->words.count, sizeof(Slice), compare_words);
    uint32_t *places = arena_array(arena, uint32_t, words->words.count);
    int64_t *lengths = extend(column->dictionary[1].values, words->words.count, sizeof *lengths);
    for (size_t i = 0; i < words->words.count; i++) {
        Slice word = words->words.items[i];
        places[*(const uint32_t *)map_get(&words->numbers, word)] = (uint32_t)i;
        buffer_append_slice(column->dictionary[0].values, word);
        lengths[i] = (int64_t)word.length;
    }
    column->outputs[0] = orc_output_create(arena, ORC_FORM_UNSIGNED, STREAM_DATA);
    column->outputs[1] = (OrcOutput){0};
    const uint32_t *sequence = (const uint32_t *)(void *)words->sequence->data;
    for (size_t group = 0; group < column->groups.count; group++) {
        size_t count = column->groups.items[group].value_count;
        orc_output_mark(arena, &column->outputs[0]);
        int64_t *values = extend(column->outputs[0].values, count, sizeof *values);
        for (size_t i = 0; i < count; i++) {
            values[i] = places[*sequence++];
        }
    }
}

void orc_column_finish(OrcColumnWriter *column, Buffer *encoding) {
    review_words(&column->words);
    if (column->words.in_use && column->words.words.count > 0) {
        use_dictionary(column);
        message_number(encoding, 1, ENCODING_DICTIONARY_V2);
        message_number(encoding, 2, column->words.words.count);
        return;
    }
    bool has_integers =
        column->outputs[0].form == ORC_FORM_SIGNED || column->outputs[1].form != ORC_FORM_UNUSED;
    message_number(encoding, 1, has_integers ? ENCODING_DIRECT_V2 : ENCODING_DIRECT);
}
