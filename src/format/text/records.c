#include "format/text/records.h"

#include "base/buffer.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_RECORD = 64 << 20,
    /* More than a byte order mark, a "sep=" line or a terminator needs to be recognised. */
    LOOK_AHEAD = 4096,
};

struct RecordReader {
    TextLayout layout;
    bool has_plain_lines; /* any of LF, CRLF and CR ends one */
    RecordSource read;
    void *context;
    bool exhausted;
    iconv_t decoder; /* NULL for UTF-8 */
    Buffer *undecoded;
    Buffer *text;
    size_t position;
    uint64_t line;
    Buffer *field;
    Error failure; /* of reading; the text then seems to end */
};

bool record_encoding(const char *character_set, const char **encoding, Error *error) {
    static const Property names[] = {
        {"utf8mb4", NULL},        {"utf8mb3", NULL},        {"utf8", NULL},
        {"binary", NULL},         {"ascii", "ASCII"},       {"latin1", "CP1252"},
        {"latin2", "ISO-8859-2"}, {"latin5", "ISO-8859-9"}, {"greek", "ISO-8859-7"},
        {"hebrew", "ISO-8859-8"}, {"cp1250", "CP1250"},     {"cp1251", "CP1251"},
        {"cp1256", "CP1256"},     {"cp1257", "CP1257"},     {"cp850", "CP850"},
        {"cp866", "CP866"},       {"koi8r", "KOI8-R"},      {"macroman", "MACINTOSH"},
        {"gbk", "GBK"},           {"gb2312", "GB2312"},     {"gb18030", "GB18030"},
        {"big5", "BIG5"},         {"sjis", "CP932"},        {"cp932", "CP932"},
        {"ujis", "EUC-JP"},       {"euckr", "CP949"},       {"utf16", "UTF-16BE"},
        {"utf16le", "UTF-16LE"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!character_set || strcmp(character_set, names[i].key) == 0) {
            *encoding = names[i].value;
            return true;
        }
    }
    return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support files in the character set '%s'",
                character_set);
}

static void drop_front(Buffer *buffer, size_t count) {
    if (count > 0) {
        buffer->length -= count;
        memmove(buffer->data, buffer->data + count, buffer->length);
    }
}

static void decode(RecordReader *reader) {
    char *input = reader->undecoded->data;
    size_t left = reader->undecoded->length;
    size_t room = 4 * left + 4;
    char *output = buffer_reserve(reader->text, room);
    bool stopped = left > 0 && iconv(reader->decoder, &input, &left, &output, &room) == (size_t)-1;
    if (stopped && (errno == EILSEQ || reader->exhausted)) {
        error_set(&reader->failure, ERROR_INVALID_CHARACTERS,
                  "it has bytes that are not of its character set");
        reader->exhausted = true;
    }
    reader->text->length = (size_t)(output - reader->text->data);
    drop_front(reader->undecoded, reader->undecoded->length - left);
}

/* Makes that many bytes available, unless the text ends first. */
static Slice peek(RecordReader *reader, size_t count) {
    while (reader->text->length - reader->position < count && !reader->exhausted) {
        drop_front(reader->text, reader->position);
        reader->position = 0;
        Slice piece = {0};
        reader->exhausted =
            !reader->read(reader->context, &piece, &reader->failure) || piece.length == 0;
        buffer_append_slice(reader->decoder ? reader->undecoded : reader->text, piece);
        if (reader->decoder) {
            decode(reader);
        }
    }
    Slice text = buffer_slice(reader->text);
    return (Slice){text.data + reader->position, text.length - reader->position};
}

static bool is_at(RecordReader *reader, size_t offset, Slice wanted) {
    Slice text = peek(reader, offset + wanted.length);
    return wanted.length > 0 && text.length >= offset + wanted.length &&
           text.data[offset] == wanted.data[0] &&
           memcmp(text.data + offset, wanted.data, wanted.length) == 0;
}

static bool take(RecordReader *reader, Slice wanted) {
    bool found = is_at(reader, 0, wanted);
    reader->position += found ? wanted.length : 0;
    return found;
}

/* The length of a line's end at that offset, or 0. */
static size_t line_end_at(RecordReader *reader, size_t offset) {
    if (!reader->has_plain_lines) {
        Slice end = reader->layout.line_terminator;
        return is_at(reader, offset, end) ? end.length : 0;
    }
    size_t length = is_at(reader, offset, (Slice){"\r", 1});
    return length + is_at(reader, offset + length, (Slice){"\n", 1});
}

static bool take_line_end(RecordReader *reader) {
    size_t length = line_end_at(reader, 0);
    reader->position += length;
    reader->line += length > 0;
    return length > 0;
}

static bool ends_field(RecordReader *reader, size_t offset) {
    return peek(reader, offset + 1).length <= offset || line_end_at(reader, offset) > 0 ||
           is_at(reader, offset, reader->layout.field_terminator);
}

static void close_decoder(void *decoder) {
    iconv_close(decoder);
}

/* A byte order mark outranks the declared character set. */
static bool read_prologue(Arena *arena, RecordReader *reader, const char *encoding, Error *error) {
    peek(reader, LOOK_AHEAD);
    encoding = take(reader, slice_of("\xEF\xBB\xBF")) ? NULL
               : take(reader, slice_of("\xFF\xFE"))   ? "UTF-16LE"
               : take(reader, slice_of("\xFE\xFF"))   ? "UTF-16BE"
                                                      : encoding;
    if (encoding) {
        reader->decoder = iconv_open("UTF-8", encoding);
        if ((intptr_t)reader->decoder == -1) {
            return fail(error, ERROR_NOT_SUPPORTED, "This system cannot decode %s", encoding);
        }
        arena_defer(arena, close_decoder, reader->decoder);
        buffer_append_slice(reader->undecoded, peek(reader, 0));
        reader->text->length = reader->position = 0;
        decode(reader);
    }
    Slice hint = slice_of("sep=");
    if (is_at(reader, 0, hint) && line_end_at(reader, hint.length + 1) > 0) {
        reader->layout.field_terminator =
            arena_slice(arena, (Slice){peek(reader, 0).data + hint.length, 1});
        reader->position += hint.length + 1;
        take_line_end(reader);
    }
    return true;
}

RecordReader *record_reader_open(Arena *arena, const TextLayout *layout, RecordSource read,
                                 void *context, Error *error) {
    if (layout->field_terminator.length == 0 || layout->line_terminator.length == 0) {
        error_set(error, ERROR_NOT_SUPPORTED, "Tarn does not support an empty TERMINATED BY");
        return NULL;
    }
    RecordReader *reader = arena_new(arena, RecordReader);
    *reader = (RecordReader){
        .layout = *layout,
        .has_plain_lines =
            slice_is(layout->line_terminator, "\n") || slice_is(layout->line_terminator, "\r\n"),
        .read = read,
        .context = context,
        .undecoded = buffer_create(arena),
        .text = buffer_create(arena),
        .line = 1,
        .field = buffer_create(arena),
    };
    if (slice_equals(layout->escape, layout->enclosure)) {
        reader->layout.escape.length = 0;
    }
    const char *encoding = NULL;
    return record_encoding(layout->character_set, &encoding, error) &&
                   read_prologue(arena, reader, encoding, error)
               ? reader
               : NULL;
}

/* Moves one character, or one escape, to the field. Returns whether it was the escape for NULL. */
static bool take_character(RecordReader *reader) {
    static const char letters[] = "0bnrtZ";
    static const char meanings[] = "\0\b\n\r\t\032";
    bool escaped = peek(reader, 2).length >= 2 && take(reader, reader->layout.escape);
    char byte = reader->text->data[reader->position++];
    const char *letter = escaped ? memchr(letters, byte, sizeof letters - 1) : NULL;
    reader->line += byte == '\n' && reader->has_plain_lines;
    buffer_append(reader->field, letter ? &meanings[letter - letters] : &byte, 1);
    return escaped && byte == 'N';
}

static bool read_field(RecordReader *reader, Arena *arena, Value *value, Error *error) {
    Slice quote = reader->layout.enclosure;
    bool quoted = take(reader, quote);
    bool is_null = false;
    reader->field->length = 0;
    while (quoted || !ends_field(reader, 0)) {
        if (peek(reader, 1).length == 0 || reader->field->length > LONGEST_RECORD) {
            return quoted ? fail(error, ERROR_INCORRECT_VALUE, "its opening %c is never closed",
                                 quote.data[0])
                          : fail(error, ERROR_DATA_TOO_LONG, "it is longer than 64 MB");
        }
        if (quoted && is_at(reader, 0, quote) && !is_at(reader, 1, quote) &&
            ends_field(reader, 1)) {
            reader->position++;
            break;
        }
        reader->position += quoted && is_at(reader, 0, quote) && is_at(reader, 1, quote);
        is_null = take_character(reader);
    }
    Slice text = arena_slice(arena, buffer_slice(reader->field));
    is_null =
        (is_null && text.length == 1) || (!quoted && quote.length > 0 && slice_is(text, "NULL"));
    *value = is_null               ? (Value){0}
             : utf8_is_valid(text) ? value_text_slice(text)
                                   : value_bytes(text);
    return true;
}

static bool read_record(RecordReader *reader, Arena *arena, Record *record, Error *error) {
    enum {
        MOST_FIELDS = 65536
    };
    while (reader->layout.line_start.length > 0 && peek(reader, 1).length > 0 &&
           !take(reader, reader->layout.line_start)) {
        reader->position += !take_line_end(reader);
    }
    *record = (Record){.line = reader->line, .is_blank = line_end_at(reader, 0) > 0};
    if (peek(reader, 1).length == 0) {
        return true;
    }
    do {
        Value value = {0};
        if (!read_field(reader, arena, &value, error)) {
            return false;
        }
        if (record->fields.count == MOST_FIELDS) {
            return fail(error, ERROR_VALUE_COUNT, "the line has too many fields");
        }
        vector_push(arena, &record->fields, value);
    } while (!take_line_end(reader) && take(reader, reader->layout.field_terminator));
    return true;
}

bool record_reader_next(RecordReader *reader, Arena *arena, Record *record, Error *error) {
    bool read = read_record(reader, arena, record, error);
    if (reader->failure.code != ERROR_NONE && peek(reader, 1).length == 0) {
        *error = reader->failure;
        error_prefix(error, "Line %" PRIu64, reader->line);
        return false;
    }
    if (!read) {
        error_prefix(error, "Line %" PRIu64 ", column %zu", record->line, record->fields.count + 1);
    }
    return read;
}
