#include "format/text/dialect.h"

#include "format/text/scalar.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

static const char *either(const Properties *options, const char *key, const char *other_key) {
    const char *text = properties_get(options, key);
    return text ? text : properties_get(options, other_key);
}

/* A number that fits Java's byte is a code. Else Hive takes the low byte of the first `char`. */
static char byte_of(const char *text, char otherwise) {
    if (!text || !text[0]) {
        return otherwise;
    }
    int64_t code = 0;
    if (slice_to_integer(slice_of(text), &code) && code >= INT8_MIN && code <= INT8_MAX) {
        return (char)code;
    }
    int32_t position = 0;
    UChar32 character = 0;
    U8_NEXT_OR_FFFD((const uint8_t *)text, position, -1, character);
    return (char)(U_IS_BMP(character) ? character : U16_LEAD(character));
}

/* Deeper levels take the control characters that text seldom holds, then the bytes past ASCII. */
static void read_separators(const Properties *options, TextDialect *dialect) {
    char *separators = dialect->separators;
    separators[0] = byte_of(either(options, "field.delim", "serialization.format"), 1);
    /* Hive misspelt this key until version 3. */
    separators[1] = byte_of(either(options, "collection.delim", "colelction.delim"), 2);
    separators[2] = byte_of(properties_get(options, "mapkey.delim"), 3);
    size_t level = 3;
    for (int byte = 4; byte <= UINT8_MAX; byte++) {
        bool is_common = byte == '\t' || byte == '\n' || byte == '\f' || byte == '\r' ||
                         byte == '\033' || (byte >= ' ' && byte <= INT8_MAX);
        if (!is_common) {
            separators[level++] = (char)byte;
        }
    }
}

static bool read_lazy(const Properties *options, TextDialect *dialect, Error *error) {
    const char *null_text = properties_get(options, "serialization.null.format");
    const char *escape = properties_get(options, "escape.delim");
    read_separators(options, dialect);
    dialect->null_text = slice_of(null_text ? null_text : "\\N");
    dialect->has_escape = escape != NULL;
    dialect->escape = byte_of(escape, '\\');
    if (dialect->serde == SERDE_LAZY_SIMPLE) {
        dialect->last_column_takes_rest =
            scalar_flag(options, "serialization.last.column.takes.rest", false);
        return true;
    }
    const char *delimiter = properties_get(options, "field.delim");
    dialect->delimiter = slice_of(delimiter ? delimiter : "");
    return dialect->delimiter.length > 0 ||
           fail(error, ERROR_NOT_SUPPORTED, "MultiDelimitSerDe needs the property field.delim");
}

static bool read_ascii(const Properties *options, const char *key, char *byte, Error *error) {
    const char *text = properties_get(options, key);
    if (!text) {
        return true;
    }
    *byte = text[0];
    return (text[0] && U8_IS_SINGLE(text[0])) ||
           fail(error, ERROR_NOT_SUPPORTED,
                "%s '%s' is not supported: it must be an ASCII character", key, text);
}

static bool read_csv(const Properties *options, TextDialect *dialect, Error *error) {
    const char *separator = properties_get(options, "separatorChar");
    Slice text = slice_of(separator ? separator : ",");
    if (text.length == 0) {
        return fail(error, ERROR_NOT_SUPPORTED, "separatorChar must not be empty");
    }
    size_t length = 1 + (size_t)U8_COUNT_TRAIL_BYTES(text.data[0]);
    dialect->delimiter = (Slice){text.data, MINIMUM(length, text.length)};
    dialect->quote = '"';
    dialect->escape = '"';
    if (!read_ascii(options, "quoteChar", &dialect->quote, error) ||
        !read_ascii(options, "escapeChar", &dialect->escape, error)) {
        return false;
    }
    /* Hive takes a double quote here to mean that none was chosen. */
    if (dialect->escape == '"') {
        dialect->escape = '\\';
    }
    return (text.data[0] != dialect->quote && text.data[0] != dialect->escape &&
            dialect->quote != dialect->escape) ||
           fail(error, ERROR_NOT_SUPPORTED, "separatorChar, quoteChar and escapeChar must differ");
}

bool text_dialect_read(TextSerde serde, const Properties *options, TextDialect *dialect,
                       Error *error) {
    *dialect = (TextDialect){.serde = serde};
    return serde == SERDE_OPEN_CSV ? read_csv(options, dialect, error)
                                   : read_lazy(options, dialect, error);
}
