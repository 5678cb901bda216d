#include "format/text/cell.h"

static inline bool is_null(const TextDialect *dialect, Slice cell) {
    Slice null_text = dialect->null_text;
    if (!cell.data || !null_text.data || cell.length != null_text.length) {
        return !cell.data;
    }
    return cell.length == 0 || (cell.data[0] == null_text.data[0] && slice_equals(cell, null_text));
}

static inline bool has_escapes(const TextDialect *dialect, Slice cell) {
    return dialect->has_escape && memchr(cell.data, dialect->escape, cell.length);
}

static Slice unescape(const CellDecoder *decoder, Slice cell) {
    char *text = arena_allocate(decoder->scratch, cell.length, 1);
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i++) {
        char byte = cell.data[i];
        if (byte == decoder->dialect->escape && i + 1 < cell.length) {
            byte = cell.data[++i];
            if (byte == 'n' || byte == 'r') {
                byte = byte == 'n' ? '\n' : '\r';
            }
        }
        text[length++] = byte;
    }
    return (Slice){text, length};
}

/* Hive takes the escapes out of strings only. */
static inline void parse(const CellDecoder *decoder, const Type *type, Slice cell, Value *value) {
    if (has_escapes(decoder->dialect, cell) && type_is_text(*type)) {
        cell = unescape(decoder, cell);
    }
    scalar_parse(decoder->scratch, decoder->rules, type, cell, value);
}

/* Takes what comes before the next separator off `rest`. Both have no data once it is used up. */
static Slice take_part(const TextDialect *dialect, Slice *rest, size_t level) {
    Slice part = *rest;
    *rest = (Slice){0};
    for (size_t i = 0; i < part.length; i++) {
        if (part.data[i] == dialect->separators[level]) {
            *rest = (Slice){part.data + i + 1, part.length - i - 1};
            return (Slice){part.data, i};
        }
        i += dialect->has_escape && part.data[i] == dialect->escape;
    }
    return part;
}

static bool decode_struct(const CellDecoder *decoder, Builder *builder, size_t row, Slice cell,
                          size_t level, Error *error) {
    for (size_t i = 0; i < builder->type.fields.count; i++) {
        Slice part = take_part(decoder->dialect, &cell, level);
        if (!cell_decode(decoder, &builder->children[i], row, part, level + 1, error)) {
            return false;
        }
    }
    return true;
}

static bool decode_array(const CellDecoder *decoder, Builder *builder, size_t row, Slice cell,
                         size_t level, Error *error) {
    while (cell.data) {
        Slice part = take_part(decoder->dialect, &cell, level);
        size_t item = 0;
        if (!builder_add_item(builder, row, &item, error) ||
            !cell_decode(decoder, builder->children, item, part, level + 1, error)) {
            return false;
        }
    }
    return true;
}

/* An entry with a NULL key, or a key seen before, is left out. */
static bool decode_map(const CellDecoder *decoder, Builder *builder, size_t row, Slice cell,
                       size_t level, Error *error) {
    Map seen = {0};
    while (cell.data) {
        Slice entry = take_part(decoder->dialect, &cell, level);
        Slice key_text = take_part(decoder->dialect, &entry, level + 1);
        Value key = {0};
        if (!is_null(decoder->dialect, key_text)) {
            parse(decoder, &builder->children[0].type, key_text, &key);
        }
        if (!scalar_is_new_key(decoder->scratch, &seen, &key)) {
            continue;
        }
        size_t item = 0;
        if (!builder_add_item(builder, row, &item, error) ||
            !cell_decode(decoder, &builder->children[1], item, entry, level + 2, error)) {
            return false;
        }
        builder_set(&builder->children[0], item, &key);
    }
    return true;
}

static bool decode_nested(const CellDecoder *decoder, Builder *builder, size_t row, Slice cell,
                          size_t level, Error *error) {
    if (level + 1 >= SEPARATOR_COUNT) {
        return fail(error, ERROR_UNREADABLE_FILE, "a type nests deeper than text can hold");
    }
    if (builder->type.kind == TYPE_STRUCT) {
        return decode_struct(decoder, builder, row, cell, level, error);
    }
    builder_open_list(builder, row);
    if (cell.length == 0) {
        return true;
    }
    return builder->type.kind == TYPE_ARRAY
               ? decode_array(decoder, builder, row, cell, level, error)
               : decode_map(decoder, builder, row, cell, level, error);
}

bool cell_decode(const CellDecoder *decoder, Builder *builder, size_t row, Slice cell, size_t level,
                 Error *error) {
    if (is_null(decoder->dialect, cell)) {
        builder_set_null(builder, row);
    } else if (builder->column.kind == VALUE_NULL) {
        return decode_nested(decoder, builder, row, cell, level, error);
    } else if (builder->type.kind == TYPE_TEXT && decoder->is_known_utf8 && level == 1 &&
               !has_escapes(decoder->dialect, cell)) {
        builder_set_bytes(builder, row, cell);
    } else {
        Value value;
        parse(decoder, &builder->type, cell, &value);
        builder_set(builder, row, &value);
    }
    return true;
}
