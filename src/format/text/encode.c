#include "format/text/encode.h"

#include <openssl/evp.h>
#include <string.h>

CellSource cell_source(Arena *arena, const Type *type, duckdb_vector vector) {
    CellSource source = {.type = type, .column = batch_column(vector)};
    if (!type_is_nested(*type)) {
        return source;
    }
    duckdb_vector inner = type->kind == TYPE_STRUCT ? vector : duckdb_list_vector_get_child(vector);
    source.parts = arena_array(arena, CellSource, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++) {
        source.parts[i] = cell_source(
            arena, &type->fields.items[i].type,
            type->kind == TYPE_ARRAY ? inner : duckdb_struct_vector_get_child(inner, i));
    }
    return source;
}

/* Valid until the next call. */
static Slice text_of(const CellEncoder *encoder, Value value) {
    Buffer *text = encoder->scratch;
    text->length = 0;
    if (value.kind == VALUE_TEXT || (value.kind == VALUE_BYTES && !encoder->is_binary_base64)) {
        return value.bytes;
    }
    if (value.kind == VALUE_BYTES) {
        char *room = buffer_reserve(text, value.bytes.length / 3 * 4 + 5);
        text->length = (size_t)EVP_EncodeBlock((uint8_t *)room, (const uint8_t *)value.bytes.data,
                                               (int)value.bytes.length);
    } else if (value.kind == VALUE_DECIMAL) {
        value_append_text(text, value, NULL);
    } else {
        encoder->shape->append_text(text, value);
        buffer_append_text(text, value.kind == VALUE_TIMESTAMP ? " UTC" : "");
    }
    return buffer_slice(text);
}

static bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool refuse_byte(char byte, const char *remedy, Error *error) {
    return is_line_break(byte)
               ? fail(error, ERROR_INCORRECT_VALUE, "it holds a line break; %s", remedy)
               : fail(error, ERROR_INCORRECT_VALUE, "it holds the delimiter 0x%02X; %s",
                      (uint8_t)byte, remedy);
}

static bool encode_csv(const CellEncoder *encoder, Slice text, Error *error) {
    const TextDialect *dialect = encoder->dialect;
    bool quoted = dialect->quote != 0;
    buffer_append(encoder->line, &dialect->quote, quoted);
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        bool special = byte == dialect->quote || byte == dialect->escape;
        if (is_line_break(byte) || (!quoted && (special || byte == dialect->delimiter.data[0]))) {
            return refuse_byte(byte, "OpenCSV cannot store that, so use Parquet or ORC", error);
        }
        buffer_append(encoder->line, &dialect->escape, special);
        buffer_append_byte(encoder->line, (uint8_t)byte);
    }
    buffer_append(encoder->line, &dialect->quote, quoted);
    return true;
}

/* The separators below `level` end the value. Readers take escapes only out of strings. */
static bool encode_plain(const CellEncoder *encoder, Slice text, bool is_string, size_t level,
                         Error *error) {
    const TextDialect *dialect = encoder->dialect;
    /* MultiDelimitSerDe turns its delimiter into byte 1 before it splits, and heeds no escape. */
    bool is_multiple = dialect->serde == SERDE_MULTI_DELIMIT;
    size_t start = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        bool separates = is_multiple ? byte == 1 : byte == dialect->separators[0];
        for (size_t above = 1; above < level; above++) {
            separates = separates || byte == dialect->separators[above];
        }
        if (!separates && !is_line_break(byte) &&
            !(dialect->has_escape && byte == dialect->escape)) {
            continue;
        }
        if (!dialect->has_escape || !is_string || is_multiple) {
            return refuse_byte(byte,
                               is_string && !is_multiple
                                   ? "declare ESCAPED BY, or use Parquet or ORC"
                                   : "choose other delimiters",
                               error);
        }
        buffer_append(encoder->line, text.data + start, i - start);
        buffer_append_byte(encoder->line, (uint8_t)dialect->escape);
        buffer_append_byte(encoder->line, (uint8_t)(byte == '\n'   ? 'n'
                                                    : byte == '\r' ? 'r'
                                                                   : byte));
        start = i + 1;
    }
    buffer_append(encoder->line, text.data + start, text.length - start);
    return true;
}

static bool encode_at(const CellEncoder *encoder, const CellSource *source, size_t row,
                      size_t level, Error *error);

static bool encode_fields(const CellEncoder *encoder, const CellSource *source, size_t row,
                          size_t level, Error *error) {
    for (size_t i = 0; i < source->type->fields.count; i++) {
        buffer_append(encoder->line, &encoder->dialect->separators[level], i > 0);
        if (!encode_at(encoder, &source->parts[i], row, level + 1, error)) {
            return false;
        }
    }
    return true;
}

static bool encode_items(const CellEncoder *encoder, const CellSource *source, size_t row,
                         size_t level, Error *error) {
    duckdb_list_entry list = ((const duckdb_list_entry *)source->column.data)[row];
    size_t start = encoder->line->length;
    for (size_t item = list.offset; item < list.offset + list.length; item++) {
        buffer_append(encoder->line, &encoder->dialect->separators[level], item > list.offset);
        if (!(source->type->kind == TYPE_MAP
                  ? encode_fields(encoder, source, item, level + 1, error)
                  : encode_at(encoder, source->parts, item, level + 1, error))) {
            return false;
        }
    }
    return list.length == 0 || encoder->line->length > start ||
           fail(error, ERROR_INCORRECT_VALUE,
                "an array of one empty item would read back as an empty array; use Parquet or ORC");
}

static bool encode_value(const CellEncoder *encoder, const CellSource *source, size_t row,
                         size_t level, Error *error) {
    if (!source->parts) {
        Value value = batch_get(&source->column, row);
        return encode_plain(encoder, text_of(encoder, value), value.kind == VALUE_TEXT, level,
                            error);
    }
    if (level + 2 >= SEPARATOR_COUNT) {
        return fail(error, ERROR_NOT_SUPPORTED, "its type nests deeper than text can hold");
    }
    return source->type->kind == TYPE_STRUCT ? encode_fields(encoder, source, row, level, error)
                                             : encode_items(encoder, source, row, level, error);
}

static bool encode_at(const CellEncoder *encoder, const CellSource *source, size_t row,
                      size_t level, Error *error) {
    Slice null_text = encoder->dialect->null_text;
    Buffer *line = encoder->line;
    size_t start = line->length;
    if (batch_is_null(&source->column, row)) {
        buffer_append_slice(line, null_text);
        return true;
    }
    if (!encode_value(encoder, source, row, level, error)) {
        return false;
    }
    /* A table whose NULL is the empty text has chosen not to tell the two apart. */
    return null_text.length == 0 || line->length - start != null_text.length ||
           memcmp(line->data + start, null_text.data, null_text.length) != 0 ||
           fail(
               error, ERROR_INCORRECT_VALUE,
               "it would be written as '%.*s', the table's text for NULL; choose another with NULL "
               "DEFINED AS",
               SLICE_FORMAT(null_text));
}

/* Readers split at the first match, which may begin inside the value. */
static bool check_delimiter(const CellEncoder *encoder, size_t start, Error *error) {
    Slice delimiter = encoder->dialect->delimiter;
    Buffer *line = encoder->line;
    size_t end = line->length;
    buffer_append_slice(line, delimiter);
    const char *found =
        memmem(line->data + start, line->length - start, delimiter.data, delimiter.length);
    line->length = end;
    return found == line->data + end ||
           fail(error, ERROR_INCORRECT_VALUE,
                "it holds the delimiter '%.*s', or ends in part of it; choose another",
                SLICE_FORMAT(delimiter));
}

bool cell_encode(const CellEncoder *encoder, const CellSource *source, size_t row, Error *error) {
    TextSerde serde = encoder->dialect->serde;
    if (serde == SERDE_OPEN_CSV) {
        return batch_is_null(&source->column, row) ||
               encode_csv(encoder, text_of(encoder, batch_get(&source->column, row)), error);
    }
    size_t start = encoder->line->length;
    return encode_at(encoder, source, row, 1, error) &&
           (serde == SERDE_LAZY_SIMPLE || check_delimiter(encoder, start, error));
}
