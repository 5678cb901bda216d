/* Text and binary values, direct or by dictionary. A top-level column stays a dictionary. */
#include "format/orc/column.h"

#include <string.h>

enum {
    INLINE_LENGTH = sizeof((duckdb_string_t){0}.value.inlined.inlined),
    /* The bytes of one read, and of one dictionary. */
    BYTES_LIMIT = INT32_MAX,
    ENTRY_LIMIT = 1 << 26,
};

/* DuckDB holds a short string in place, padded with zeros, and a long one as four bytes and a
 * pointer. Lengths vary at random, so this chooses without a branch. It reads into the padding of
 * `bytes`; a long string points at `home`, a lasting copy of them. */
static inline void point_at(const uint8_t *bytes, uintptr_t home, size_t length,
                            duckdb_string_t *string) {
    static const uint8_t kept[2 * INLINE_LENGTH] = {255, 255, 255, 255, 255, 255,
                                                    255, 255, 255, 255, 255, 255};
    const uint8_t *mask = kept + INLINE_LENGTH - MINIMUM(length, INLINE_LENGTH);
    uint32_t head[2];
    uint64_t rest[2];
    memcpy(&head[0], bytes, sizeof *head);
    memcpy(&head[1], mask, sizeof *head);
    memcpy(&rest[0], bytes + sizeof *head, sizeof *rest);
    memcpy(&rest[1], mask + sizeof *head, sizeof *rest);
    uint64_t is_long = -(uint64_t)(length > INLINE_LENGTH);
    uint64_t words[2] = {length | (uint64_t)(head[0] & head[1]) << 32,
                         (home & is_long) | (rest[0] & rest[1] & ~is_long)};
    memcpy(string, words, sizeof words);
}

/* Copies one value into the vector. A CHAR loses the spaces that Hive pads it with, and malformed
 * text gets U+FFFD, as in Hive. */
static void copy_string(const OrcColumn *column, duckdb_vector vector, size_t row, Slice value) {
    Buffer mended = {0};
    while (column->kind == ORC_CHAR && value.length > 0 && value.data[value.length - 1] == ' ') {
        value.length--;
    }
    if (column->kind != ORC_BINARY && !utf8_is_valid(value)) {
        buffer_append_as_utf8(&mended, value);
        value = buffer_slice(&mended);
    }
    duckdb_unsafe_vector_assign_string_element_len(vector, row, value.data, value.length);
    buffer_release(&mended);
}

/* Text that is valid as a whole is valid in pieces, unless one begins inside a character. */
static bool pieces_are_valid(const uint8_t *bytes, size_t size, const uint64_t *lengths,
                             size_t count) {
    if (orc_is_ascii(bytes, size)) {
        return true;
    }
    for (size_t i = 0, start = 0; i < count && start < size; start += lengths[i++]) {
        if ((bytes[start] & 0xC0) == 0x80) {
            return false;
        }
    }
    return utf8_is_valid((Slice){(const char *)bytes, size});
}

static duckdb_string_t *strings_of(const OrcRows *rows) {
    return (duckdb_string_t *)duckdb_vector_get_data(rows->vector) + rows->first;
}

/* Reads strings to the vector's rows from `first` on, whatever the mask. */
static bool read_pieces(const OrcColumn *column, OrcIntegers *length_decoder, OrcStream *stream,
                        const OrcRows *rows, Error *error) {
    size_t count = rows->value_count;
    const uint64_t *lengths = orc_integers_take(length_decoder, count, error);
    if (!lengths) {
        return false;
    }
    uint64_t size = 0;
    uint64_t high_bits = 0;
    for (size_t i = 0; i < count; i++) {
        size += lengths[i];
        high_bits |= lengths[i];
    }
    if ((size | high_bits) > BYTES_LIMIT) {
        return orc_column_fail(column, "over 2 GiB of strings in one batch of rows", error);
    }
    const uint8_t *bytes = orc_stream_take(stream, size, error);
    if (!bytes) {
        return false;
    }
    if (column->kind == ORC_CHAR ||
        (column->kind != ORC_BINARY && !pieces_are_valid(bytes, size, lengths, count))) {
        for (size_t i = 0; i < count; bytes += lengths[i++]) {
            copy_string(column, rows->vector, rows->first + i,
                        (Slice){(const char *)bytes, lengths[i]});
        }
        return true;
    }
    duckdb_string_t *strings = strings_of(rows);
    uintptr_t home = 0;
    if (high_bits > INLINE_LENGTH) {
        /* Storing them all as one string puts them in the vector's own memory with one copy. */
        duckdb_unsafe_vector_assign_string_element_len(rows->vector, rows->first,
                                                       (const char *)bytes, size);
        home = (uintptr_t)strings->value.pointer.ptr;
    }
    for (size_t i = 0, start = 0; i < count; start += lengths[i++]) {
        point_at(bytes + start, home + start, lengths[i], &strings[i]);
    }
    return true;
}

static size_t entry_count(const OrcColumn *column) {
    return column->stripe->footer->encodings[column->id]->dictionary_size;
}

static void release_dictionary(void *dictionary) {
    db_dictionary_release(dictionary);
}

static bool load_dictionary(OrcColumn *column, Error *error) {
    size_t count = entry_count(column);
    if (!orc_stream_fill(column->entry_bytes, BYTES_LIMIT, error)) {
        return false;
    }
    /* Entries differ, so at most one is empty. */
    size_t size = orc_stream_available(column->entry_bytes);
    if (count > size + 1 || count > ENTRY_LIMIT || size >= BYTES_LIMIT) {
        return orc_column_fail(column, "a dictionary that is damaged or too large", error);
    }
    bool has_nulls = column->present || column->stripe->extents[0][ORC_STREAM_PRESENT].length > 0;
    column->dictionary = db_dictionary_create(count, column->kind != ORC_BINARY, has_nulls);
    if (!column->dictionary) {
        return orc_column_fail(column, "a dictionary too large for memory", error);
    }
    arena_defer(column->stripe->arena, release_dictionary, column->dictionary);
    OrcRows rows = {.vector = db_dictionary_entries(column->dictionary)};
    for (; rows.first < count; rows.first += rows.value_count) {
        rows.value_count = MINIMUM(count - rows.first, BATCH_CAPACITY);
        if (!read_pieces(column, column->entry_lengths, column->entry_bytes, &rows, error)) {
            return false;
        }
    }
    buffer_release(column->entry_bytes->plain);
    return true;
}

static void select_entries(const OrcColumn *column, const OrcRows *rows, const uint64_t *entries) {
    uint32_t *selection = db_dictionary_select(column->dictionary, rows->vector, rows->count);
    if (!rows->mask) {
        for (size_t row = 0; row < rows->count; row++) {
            selection[row] = (uint32_t)entries[row];
        }
        return;
    }
    uint32_t null_entry = (uint32_t)entry_count(column);
    for (size_t row = 0; row < rows->count; row++) {
        bool has_value = mask_has(rows->mask, row);
        selection[row] = has_value ? (uint32_t)*entries : null_entry;
        entries += has_value;
    }
}

static void copy_entries(const OrcColumn *column, const OrcRows *rows, const uint64_t *entries) {
    const duckdb_string_t *all = duckdb_vector_get_data(db_dictionary_entries(column->dictionary));
    duckdb_string_t *strings = strings_of(rows);
    for (size_t i = 0; i < rows->value_count; i++) {
        strings[i] = all[entries[i]];
    }
    db_dictionary_lend(column->dictionary, rows->vector);
}

static const uint64_t *take_entries(OrcColumn *column, size_t count, Error *error) {
    const uint64_t *entries = orc_integers_take(column->integers, count, error);
    if (!entries || (!column->dictionary && !load_dictionary(column, error))) {
        return NULL;
    }
    if (count > 0 && orc_greatest(entries, count) >= entry_count(column)) {
        orc_column_fail(column, "a value that is not in its dictionary", error);
        return NULL;
    }
    return entries;
}

bool orc_read_strings(OrcColumn *column, const OrcRows *rows, Error *error) {
    if (column->entry_bytes) {
        const uint64_t *entries = take_entries(column, rows->value_count, error);
        if (!entries) {
            return false;
        }
        if (column->is_top_level) {
            select_entries(column, rows, entries);
            return true;
        }
        copy_entries(column, rows, entries);
    } else if (!read_pieces(column, column->integers, column->raw, rows, error)) {
        return false;
    }
    if (rows->mask) {
        orc_spread(strings_of(rows), sizeof(duckdb_string_t), rows->mask, rows->count);
    }
    return true;
}
