#include "format/text/dialect.h"

#include "format/text/scalar.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

typedef struct Options {
    Arena *arena;
    const Properties *properties;
} Options;

/* Properties hold a NUL as the bytes C0 80. If the key is absent, gives `otherwise`. */
static Slice option(Options options, const char *key, Slice otherwise) {
    const char *text = properties_get(options.properties, key);
    if (!text) {
        return otherwise;
    }
    char *bytes = arena_text(options.arena, text);
    size_t length = 0;
    while (*text) {
        bool is_nul = text_starts_with(text, "\xC0\x80");
        bytes[length++] = (char)(is_nul ? 0 : *text);
        text += 1 + is_nul;
    }
    return (Slice){bytes, length};
}

static Slice either(Options options, const char *key, const char *other_key) {
    return option(options, key, option(options, other_key, (Slice){0}));
}

/* A number that fits Java's byte is a code. Else Hive takes the low byte of the first `char`. */
static char byte_of(Slice text, char otherwise) {
    if (text.length == 0) {
        return otherwise;
    }
    int64_t code = 0;
    if (slice_to_integer(text, &code) && code >= INT8_MIN && code <= INT8_MAX) {
        return (char)code;
    }
    size_t position = 0;
    UChar32 character = 0;
    U8_NEXT_OR_FFFD((const uint8_t *)text.data, position, text.length, character);
    return (char)(U_IS_BMP(character) ? character : U16_LEAD(character));
}

/* Deeper levels take the control characters that text seldom holds, then the bytes past ASCII. */
static void read_separators(Options options, TextDialect *dialect) {
    char *separators = dialect->separators;
    separators[0] = byte_of(either(options, "field.delim", "serialization.format"), 1);
    /* Hive misspelt this key until version 3. */
    separators[1] = byte_of(either(options, "collection.delim", "colelction.delim"), 2);
    separators[2] = byte_of(option(options, "mapkey.delim", (Slice){0}), 3);
    size_t level = 3;
    for (int byte = 4; byte <= UINT8_MAX; byte++) {
        bool is_common = byte == '\t' || byte == '\n' || byte == '\f' || byte == '\r' ||
                         byte == '\033' || (byte >= ' ' && byte <= INT8_MAX);
        if (!is_common) {
            separators[level++] = (char)byte;
        }
    }
}

static bool read_lazy(Options options, TextDialect *dialect, Error *error) {
    Slice escape = option(options, "escape.delim", (Slice){0});
    read_separators(options, dialect);
    dialect->null_text = option(options, "serialization.null.format", slice_of("\\N"));
    dialect->has_escape = escape.data != NULL;
    dialect->escape = byte_of(escape, '\\');
    if (dialect->serde == SERDE_LAZY_SIMPLE) {
        dialect->last_column_takes_rest =
            scalar_flag(options.properties, "serialization.last.column.takes.rest", false);
        return true;
    }
    dialect->delimiter = option(options, "field.delim", (Slice){0});
    return dialect->delimiter.length > 0 ||
           fail(error, ERROR_NOT_SUPPORTED, "MultiDelimitSerDe needs the property field.delim");
}

static bool read_ascii(Options options, const char *key, char *byte, Error *error) {
    Slice text = option(options, key, slice_of("\""));
    if (text.length == 0 || !U8_IS_SINGLE(text.data[0])) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s '%.*s' is not supported: it must be an ASCII character", key,
                    SLICE_FORMAT(text));
    }
    *byte = text.data[0];
    return true;
}

static bool read_csv(Options options, TextDialect *dialect, Error *error) {
    Slice text = option(options, "separatorChar", slice_of(","));
    if (text.length == 0) {
        return fail(error, ERROR_NOT_SUPPORTED, "separatorChar must not be empty");
    }
    size_t length = 1 + (size_t)U8_COUNT_TRAIL_BYTES(text.data[0]);
    dialect->delimiter = (Slice){text.data, MINIMUM(length, text.length)};
    if (!read_ascii(options, "quoteChar", &dialect->quote, error) ||
        !read_ascii(options, "escapeChar", &dialect->escape, error)) {
        return false;
    }
    /* Hive takes a double quote here to mean that none was chosen. */
    if (dialect->escape == '"') {
        dialect->escape = '\\';
    }
    /* Users set both to NUL to turn quoting off. */
    return (text.data[0] != dialect->quote && text.data[0] != dialect->escape &&
            (dialect->quote != dialect->escape || dialect->quote == 0)) ||
           fail(error, ERROR_NOT_SUPPORTED, "separatorChar, quoteChar and escapeChar must differ");
}

bool text_dialect_read(Arena *arena, TextSerde serde, const Properties *properties,
                       TextDialect *dialect, Error *error) {
    Options options = {.arena = arena, .properties = properties};
    *dialect = (TextDialect){.serde = serde};
    return serde == SERDE_OPEN_CSV ? read_csv(options, dialect, error)
                                   : read_lazy(options, dialect, error);
}
