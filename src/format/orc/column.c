/* The tree of column readers: their streams, NULLs, nesting and seeking. */
#include "format/orc/column.h"

#include "format/orc/statistics.h"

enum {
    ENCODING_HAS_DICTIONARY = 1,
    ENCODING_IS_VERSION_2 = 2,
    LAST_ENCODING = 3,
    MASK_WORDS = BATCH_CAPACITY / 64,
    /* In one list or map column of one batch. */
    ELEMENT_LIMIT = 1 << 26,
};

bool orc_column_fail(const OrcColumn *column, const char *cause, Error *error) {
    const OrcTail *tail = column->stripe->file->tail;
    const char *name = "";
    for (size_t i = 0; i < tail->columns.count && tail->column_ids[i] <= column->id; i++) {
        name = tail->columns.items[i].name;
    }
    return storage_fail_damaged(column->stripe->file->source.file, error, "ORC column '%s' has %s",
                                name, cause);
}

static OrcStream *open_stream(const OrcColumn *column, OrcStreamKind kind, OrcStreams *streams) {
    OrcStream *stream = orc_stripe_stream(column->stripe, column->id, kind);
    vector_push(column->stripe->arena, streams, stream);
    return stream;
}

static OrcBits *open_bits(const OrcColumn *column, OrcStreamKind kind, OrcStreams *streams) {
    OrcBits *bits = arena_new(column->stripe->arena, OrcBits);
    bits->bytes.stream = open_stream(column, kind, streams);
    return bits;
}

static uint32_t encoding_of(const OrcColumn *column) {
    return column->stripe->footer->encodings[column->id]->kind;
}

static OrcIntegers *open_unsigned(const OrcColumn *column, OrcStreamKind kind,
                                  OrcStreams *streams) {
    OrcIntegers *integers = arena_new(column->stripe->arena, OrcIntegers);
    integers->stream = open_stream(column, kind, streams);
    integers->is_version_2 = encoding_of(column) & ENCODING_IS_VERSION_2;
    return integers;
}

static OrcIntegers *open_signed(const OrcColumn *column, OrcStreamKind kind, OrcStreams *streams) {
    OrcIntegers *integers = open_unsigned(column, kind, streams);
    integers->is_signed = true;
    return integers;
}

static bool is_string(const OrcColumn *column) {
    return column->type.kind == TYPE_TEXT || column->type.kind == TYPE_BLOB;
}

static void open_value_streams(OrcColumn *column, OrcStreams *streams) {
    if (is_string(column) && (encoding_of(column) & ENCODING_HAS_DICTIONARY)) {
        column->integers = open_unsigned(column, ORC_STREAM_DATA, streams);
        column->entry_bytes = open_stream(column, ORC_STREAM_DICTIONARY, streams);
        column->entry_lengths = open_unsigned(column, ORC_STREAM_LENGTH, streams);
    } else if (is_string(column)) {
        column->raw = open_stream(column, ORC_STREAM_DATA, streams);
        column->integers = open_unsigned(column, ORC_STREAM_LENGTH, streams);
    } else if (column->kind == ORC_BOOLEAN) {
        column->booleans = open_bits(column, ORC_STREAM_DATA, streams);
    } else if (column->kind == ORC_BYTE) {
        column->bytes = arena_new(column->stripe->arena, OrcBytes);
        column->bytes->stream = open_stream(column, ORC_STREAM_DATA, streams);
    } else if (column->kind == ORC_FLOAT || column->kind == ORC_DOUBLE) {
        column->raw = open_stream(column, ORC_STREAM_DATA, streams);
    } else if (column->kind == ORC_DECIMAL) {
        column->raw = open_stream(column, ORC_STREAM_DATA, streams);
        column->integers = open_signed(column, ORC_STREAM_SECONDARY, streams);
    } else if (column->kind == ORC_TIMESTAMP || column->kind == ORC_INSTANT) {
        column->integers = open_signed(column, ORC_STREAM_DATA, streams);
        column->nanoseconds = open_unsigned(column, ORC_STREAM_SECONDARY, streams);
    } else if (column->kind == ORC_LIST || column->kind == ORC_MAP) {
        column->integers = open_unsigned(column, ORC_STREAM_LENGTH, streams);
    } else if (column->kind != ORC_STRUCT) {
        column->integers = open_signed(column, ORC_STREAM_DATA, streams);
    }
}

static void open_present_stream(OrcColumn *column, OrcStreams *streams) {
    if (column->stripe->extents[column->id][ORC_STREAM_PRESENT].length > 0) {
        column->present = open_bits(column, ORC_STREAM_PRESENT, streams);
    }
}

/* Given a NULL struct inside one that is never NULL, pyarrow stores values for its fields anyway.
 * Every later value would be read into the wrong row. */
static bool has_surplus_values(const OrcColumn *parent, const OrcColumn *column) {
    const Orc__Footer *footer = column->stripe->file->tail->footer;
    return footer->writer == ORC_WRITER_CPP && parent->kind == ORC_STRUCT && parent->present &&
           footer->n_statistics == footer->n_types &&
           footer->statistics[column->id]->value_count >
               footer->statistics[parent->id]->value_count;
}

static bool check_column(const OrcColumn *parent, const OrcColumn *column, Error *error) {
    const OrcStripe *stripe = column->stripe;
    if (has_surplus_values(parent, column)) {
        return orc_column_fail(column,
                               "values for the fields of NULL structs, which is a fault of its "
                               "writer; write the file again with another",
                               error);
    }
    uint32_t encoding = encoding_of(column);
    if (encoding > LAST_ENCODING || ((encoding & ENCODING_HAS_DICTIONARY) && !is_string(column))) {
        return orc_column_fail(column, "an encoding that its type cannot have", error);
    }
    if (column->kind == ORC_TIMESTAMP && !stripe->zone) {
        Buffer *cause = buffer_create(stripe->arena);
        buffer_append_text(cause, "times in the unknown zone ");
        buffer_append_as_utf8(cause, orc_slice(stripe->footer->writer_zone));
        return orc_column_fail(column, buffer_text(cause), error);
    }
    return true;
}

static bool add_child(OrcColumn *parent, uint32_t id, bool is_top_level, OrcStreams *streams,
                      Error *error) {
    const OrcStripe *stripe = parent->stripe;
    const Orc__Type *type = stripe->file->tail->footer->types[id];
    OrcColumn *column = arena_new(stripe->arena, OrcColumn);
    *column = (OrcColumn){.stripe = stripe,
                          .id = id,
                          .kind = type->kind,
                          .type = stripe->file->tail->types[id],
                          .is_top_level = is_top_level};
    if (is_top_level) {
        column->promised = orc_promised_bounds(stripe->file->tail, id);
    }
    vector_push(stripe->arena, &parent->children, column);
    /* A column with a union somewhere inside may be read for its other parts. */
    if (column->type.kind == TYPE_UNSUPPORTED) {
        return true;
    }
    if (!check_column(parent, column, error)) {
        return false;
    }
    open_present_stream(column, streams);
    open_value_streams(column, streams);
    for (size_t i = 0; i < type->n_children; i++) {
        if (!add_child(column, type->children[i], false, streams, error)) {
            return false;
        }
    }
    return true;
}

OrcColumn *orc_row_create(const OrcStripe *stripe, const FormatRequest *request,
                          OrcStreams *streams, Error *error) {
    const OrcTail *tail = stripe->file->tail;
    OrcColumn *row = arena_new(stripe->arena, OrcColumn);
    *row = (OrcColumn){.stripe = stripe, .kind = ORC_STRUCT};
    if (tail->footer->types[0]->kind == ORC_STRUCT) {
        open_present_stream(row, streams);
    }
    for (size_t i = 0; i < request->column_count; i++) {
        if (!add_child(row, tail->column_ids[request->columns[i]], true, streams, error)) {
            return NULL;
        }
    }
    return row;
}

/* Narrows `rows` from the parent's to the column's own, which has a bit only where the parent has
 * a value. `mask` is room for the result. */
static bool read_presence(OrcColumn *column, OrcRows *rows, uint64_t *mask, Error *error) {
    uint64_t dense[MASK_WORDS + 2] = {0};
    if (!column->present) {
        return true;
    }
    if (!orc_bits_take(column->present, rows->value_count, rows->mask ? dense : mask, error)) {
        return false;
    }
    if (rows->mask) {
        orc_deposit_mask(dense, rows->mask, rows->count, mask);
    }
    rows->value_count = orc_count_mask(mask, rows->count);
    rows->mask = rows->value_count < rows->count ? mask : NULL;
    return true;
}

/* Rows begin valid, and only those of this read may change: later reads share their words. */
static void set_validity(const OrcRows *rows) {
    duckdb_vector_ensure_validity_writable(rows->vector);
    uint64_t *validity = duckdb_vector_get_validity(rows->vector) + rows->first / 64;
    size_t shift = rows->first % 64;
    for (size_t i = 0; i < mask_words(rows->count); i++) {
        size_t remaining = rows->count - 64 * i;
        uint64_t nulls = ~rows->mask[i] & UINT64_MAX >> (64 - MINIMUM(remaining, 64));
        validity[i] &= ~(nulls << shift);
        if (shift > 0 && nulls >> (64 - shift) != 0) {
            validity[i + 1] &= ~(nulls >> (64 - shift));
        }
    }
}

static bool read_column(OrcColumn *column, OrcRows rows, Error *error);

static bool read_fields(OrcColumn *column, OrcRows rows, Error *error) {
    duckdb_vector parent = rows.vector;
    for (size_t i = 0; i < column->children.count; i++) {
        rows.vector = duckdb_struct_vector_get_child(parent, i);
        if (!read_column(column->children.items[i], rows, error)) {
            return false;
        }
    }
    return true;
}

/* The vector grows only as elements prove to be there, whatever the lengths claim. */
static bool read_elements(OrcColumn *column, duckdb_vector list, size_t first, size_t end,
                          Error *error) {
    while (first < end) {
        size_t count = MINIMUM(end - first, BATCH_CAPACITY);
        duckdb_list_vector_reserve(list, first + count);
        duckdb_list_vector_set_size(list, first + count);
        OrcRows rows = {.vector = duckdb_list_vector_get_child(list),
                        .first = first,
                        .count = count,
                        .value_count = count};
        if (!(column->kind == ORC_MAP ? read_fields(column, rows, error)
                                      : read_column(column->children.items[0], rows, error))) {
            return false;
        }
        first += count;
    }
    return true;
}

static bool read_lists(OrcColumn *column, const OrcRows *rows, Error *error) {
    const uint64_t *lengths = orc_integers_take(column->integers, rows->value_count, error);
    if (!lengths) {
        return false;
    }
    duckdb_list_entry *entries = duckdb_vector_get_data(rows->vector);
    size_t first = rows->first == 0 ? 0 : duckdb_list_vector_get_size(rows->vector);
    size_t end = first;
    for (size_t row = 0; row < rows->count; row++) {
        uint64_t length = !rows->mask || mask_has(rows->mask, row) ? *lengths++ : 0;
        if (length > ELEMENT_LIMIT - end) {
            return orc_column_fail(column, "over 67108864 elements in one batch of rows", error);
        }
        entries[rows->first + row] = (duckdb_list_entry){.offset = end, .length = length};
        end += length;
    }
    return read_elements(column, rows->vector, first, end, error);
}

static bool fail_promise(const OrcColumn *column, Error *error) {
    return orc_column_fail(column, "a value that the file's own statistics rule out", error);
}

static bool read_simple(OrcColumn *column, const OrcRows *rows, Error *error) {
    size_t size = orc_value_size(column);
    char *values = (char *)duckdb_vector_get_data(rows->vector) + rows->first * size;
    if (!orc_read_values(column, rows->value_count, values, error)) {
        return false;
    }
    const Bounds *promised = &column->promised;
    if (promised->least.kind != VALUE_NULL &&
        !orc_are_within(values, size, rows->value_count, orc_bound_number(promised->least),
                        orc_bound_number(promised->greatest))) {
        return fail_promise(column, error);
    }
    if (rows->mask) {
        orc_spread(values, size, rows->mask, rows->count);
    }
    return true;
}

/* `rows` comes with its parent's mask. */
static bool read_column(OrcColumn *column, OrcRows rows, Error *error) {
    uint64_t mask[MASK_WORDS] = {0};
    if (column->type.kind == TYPE_UNSUPPORTED) {
        rows.mask = mask;
    }
    if (!read_presence(column, &rows, mask, error)) {
        return false;
    }
    if (rows.mask && column->promised.no_nulls) {
        return fail_promise(column, error);
    }
    if (rows.mask) {
        set_validity(&rows);
    }
    switch (column->type.kind) {
    case TYPE_UNSUPPORTED:
        return true;
    case TYPE_STRUCT:
        return read_fields(column, rows, error);
    case TYPE_ARRAY:
    case TYPE_MAP:
        return read_lists(column, &rows, error);
    default:
        return is_string(column) ? orc_read_strings(column, &rows, error)
                                 : read_simple(column, &rows, error);
    }
}

bool orc_row_read(OrcColumn *row, const duckdb_vector *vectors, size_t count, Error *error) {
    uint64_t mask[MASK_WORDS] = {0};
    OrcRows rows = {.count = count, .value_count = count};
    bool done = read_presence(row, &rows, mask, error);
    for (size_t i = 0; done && i < row->children.count; i++) {
        rows.vector = vectors[i];
        done = read_column(row->children.items[i], rows, error);
    }
    return done;
}

static size_t position_count(const OrcColumn *column) {
    size_t place = orc_position_count(column->stripe->file->source);
    return (column->present ? place + 2 : 0) + (column->booleans ? place + 2 : 0) +
           (column->bytes ? place + 1 : 0) + (column->raw ? place : 0) +
           (column->integers ? place + 1 : 0) + (column->nanoseconds ? place + 1 : 0);
}

void orc_column_list(const OrcColumn *column, OrcColumnIds *ids) {
    if (position_count(column) > 0) {
        vector_push(column->stripe->arena, ids, column->id);
    }
    for (size_t i = 0; i < column->children.count; i++) {
        orc_column_list(column->children.items[i], ids);
    }
}

bool orc_column_can_seek(const OrcColumn *column, size_t group_count) {
    const Orc__RowIndex *index = column->stripe->indexes[column->id];
    size_t needed = position_count(column);
    bool can_seek = needed == 0 || index->n_groups == group_count;
    for (size_t i = 0; can_seek && needed > 0 && i < group_count; i++) {
        can_seek = index->groups[i]->n_positions == needed;
    }
    for (size_t i = 0; can_seek && i < column->children.count; i++) {
        can_seek = orc_column_can_seek(column->children.items[i], group_count);
    }
    return can_seek;
}

static bool seek_streams(OrcColumn *column, const uint64_t *positions, Error *error) {
    return (!column->present || orc_bits_seek(column->present, &positions, error)) &&
           (!column->booleans || orc_bits_seek(column->booleans, &positions, error)) &&
           (!column->bytes || orc_bytes_seek(column->bytes, &positions, error)) &&
           (!column->raw || orc_stream_seek(column->raw, &positions, error)) &&
           (!column->integers || orc_integers_seek(column->integers, &positions, error)) &&
           (!column->nanoseconds || orc_integers_seek(column->nanoseconds, &positions, error));
}

bool orc_column_seek(OrcColumn *column, size_t group, Error *error) {
    const Orc__RowIndex *index = column->stripe->indexes[column->id];
    bool done =
        position_count(column) == 0 || seek_streams(column, index->groups[group]->positions, error);
    for (size_t i = 0; done && i < column->children.count; i++) {
        done = orc_column_seek(column->children.items[i], group, error);
    }
    return done;
}
