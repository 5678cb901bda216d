#include "format/text/lines.h"

#include "format/text/charset.h"
#include "format/text/marks.h"
#include "format/text/source.h"

#include <string.h>

enum {
    UNIT_SIZE = 8 * 1024 * 1024,
    LINE_LIMIT = 64 * 1024 * 1024,
    /* Enough for any signature below. */
    OPENING_SIZE = 8,
};

struct LineReader {
    const LineFile *file;
    TextSource *source;
    bool is_at_start; /* of the file */
    bool is_at_end;   /* of the source */
    size_t header_left;
    Buffer *bytes;
    size_t taken; /* how many of `bytes` have gone into `block` */
    Charset *charset;
    Buffer *decoded;
    Slice block; /* whole lines that are yet to be handed out */
    Slice lines[BATCH_CAPACITY];
};

static bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool fail_long_line(const LineFile *file, Error *error) {
    return storage_fail_damaged(file->storage, error,
                                "a line or the footer is longer than the limit of %d MiB",
                                LINE_LIMIT >> 20);
}

/* Moves `offset` past the next `count` line ends, or to the end of the file. */
static bool pass_lines(const LineFile *file, size_t count, uint64_t *offset, Error *error) {
    uint64_t size = storage_file_size(file->storage);
    uint64_t line_start = *offset;
    char previous = 0;
    char piece[4096];
    while (*offset < size) {
        size_t length = MINIMUM(sizeof piece, size - *offset);
        if (!cancel_check(file->cancel, error) ||
            !storage_read(file->storage, *offset, piece, length, error)) {
            return false;
        }
        for (size_t i = 0; i < length; i++, ++*offset) {
            if (previous == '\n' || (previous == '\r' && piece[i] != '\n')) {
                line_start = *offset;
                if (--count == 0) {
                    return true;
                }
            }
            previous = piece[i];
        }
        if (*offset - line_start > LINE_LIMIT) {
            return fail_long_line(file, error);
        }
    }
    return true;
}

/* A unit has the lines that start in its range of bytes, and the first has all of the header. */
static bool find_unit_start(const LineFile *file, size_t unit, uint64_t *offset, Error *error) {
    if (unit == 0 || unit == file->base.unit_count) {
        *offset = unit == 0 ? 0 : storage_file_size(file->storage);
        return true;
    }
    *offset = MAXIMUM(unit * UNIT_SIZE, file->header_end) - 1;
    return pass_lines(file, 1, offset, error);
}

static bool read_count(const Properties *options, const char *key, size_t *count, Error *error) {
    const char *text = properties_get(options, key);
    int64_t number = 0;
    if (text && (!slice_to_integer(slice_of(text), &number) || number < 0)) {
        return fail(error, ERROR_NOT_SUPPORTED, "%s must be a number of lines, not '%s'", key,
                    text);
    }
    *count = (size_t)number;
    return true;
}

static bool check_line_end(const Properties *options, const char *key, Error *error) {
    const char *text = properties_get(options, key);
    return !text || strcmp(text, "\n") == 0 || strcmp(text, "\r\n") == 0 ||
           (strcmp(text, "10") == 0 && strcmp(key, "line.delim") == 0) ||
           fail(error, ERROR_NOT_SUPPORTED, "%s '%s' is not supported: lines end in LF, CR or CRLF",
                key, text);
}

static bool read_options(Arena *arena, const Properties *options, LineFile *file, Error *error) {
    const char *encoding = properties_get(options, "serialization.encoding");
    if (encoding && !name_equals(encoding, "UTF-8") && !name_equals(encoding, "UTF8")) {
        file->encoding = encoding;
    }
    return (!file->encoding || charset_open(arena, encoding, error)) &&
           read_count(options, "skip.header.line.count", &file->header_count, error) &&
           read_count(options, "skip.footer.line.count", &file->footer_count, error) &&
           check_line_end(options, "line.delim", error) &&
           check_line_end(options, "textinputformat.record.delimiter", error);
}

bool line_file_open(Arena *arena, const FormatContext *context, const FileLayout *layout,
                    StorageFile *storage, LineFile *file, Error *error) {
    *file = (LineFile){
        .base = {.columns = layout->columns, .unit_count = 1, .row_count = -1},
        .storage = storage,
        .cancel = storage_cancel(context->access),
    };
    if (!read_options(arena, &layout->options, file, error)) {
        error_prefix(error, "Cannot read '%s'", storage_file_path(storage));
        return false;
    }
    if (!text_codec_of(storage_file_path(storage), &file->codec, error)) {
        return false;
    }
    if (file->codec == CODEC_NONE && file->footer_count == 0) {
        file->base.unit_count = (storage_file_size(storage) + UNIT_SIZE - 1) / UNIT_SIZE;
    }
    return file->base.unit_count == 1 || file->header_count == 0 ||
           pass_lines(file, file->header_count, &file->header_end, error);
}

LineReader *line_reader_start(Arena *arena, const LineFile *file, size_t unit, Error *error) {
    uint64_t start = 0;
    uint64_t end = 0;
    if (!find_unit_start(file, unit, &start, error) ||
        !find_unit_start(file, unit + 1, &end, error)) {
        return NULL;
    }
    LineReader *reader = arena_new(arena, LineReader);
    reader->file = file;
    reader->source = text_source_open(arena, file->storage, file->codec, start, end);
    reader->is_at_start = unit == 0;
    reader->header_left = unit == 0 ? file->header_count : 0;
    reader->bytes = buffer_create(arena);
    reader->decoded = buffer_create(arena);
    reader->charset = file->encoding ? charset_open(arena, file->encoding, error) : NULL;
    return reader->charset || !file->encoding ? reader : NULL;
}

static void drop_front(Buffer *bytes, size_t count) {
    if (count > 0) {
        bytes->length -= count;
        memmove(bytes->data, bytes->data + count, bytes->length);
    }
}

static bool starts_with(const Buffer *bytes, const char *prefix) {
    return bytes->length >= strlen(prefix) && memcmp(bytes->data, prefix, strlen(prefix)) == 0;
}

/* Hive would give rows of noise for these. */
static bool check_opening(LineReader *reader, Error *error) {
    static const Property signatures[] = {
        {"\xFF\xFE", "it is UTF-16 or UTF-32; save it as UTF-8"},
        {"\xFE\xFF", "it is UTF-16; save it as UTF-8"},
        {"\x1F\x8B\x08", "it holds gzip data; end its name in .gz"},
        {"\x28\xB5\x2F\xFD", "it holds zstd data; end its name in .zst"},
        {"PK\x03\x04", "it is a ZIP archive or a workbook, not text"},
        {"PAR1\x15", "it is Parquet, not text"},
        {"Obj\x01\x02\x16", "it is Avro, not text"},
        {"Obj\x01\x04\x14", "it is Avro, not text"},
        {"Obj\x01\x04\x16", "it is Avro, not text"},
    };
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (starts_with(reader->bytes, signatures[i].key)) {
            return storage_fail_damaged(reader->file->storage, error, "%s", signatures[i].value);
        }
    }
    if (starts_with(reader->bytes, byte_order_mark)) {
        drop_front(reader->bytes, strlen(byte_order_mark));
    }
    reader->is_at_start = false;
    return true;
}

/* Doubles what is held, so that a long line is not searched again for each small piece. */
static bool read_more(LineReader *reader, Error *error) {
    Buffer *bytes = reader->bytes;
    if (bytes->length > LINE_LIMIT) {
        return fail_long_line(reader->file, error);
    }
    size_t goal = MINIMUM(2 * bytes->length + OPENING_SIZE, LINE_LIMIT + 1);
    while (bytes->length < goal && !reader->is_at_end) {
        size_t before = bytes->length;
        if (!cancel_check(reader->file->cancel, error) ||
            !text_source_read(reader->source, bytes, error)) {
            return false;
        }
        reader->is_at_end = bytes->length == before;
    }
    buffer_reserve(bytes, MARKS_WINDOW);
    return !reader->is_at_start || check_opening(reader, error);
}

static size_t after_last_break(const char *text, size_t length) {
    while (length > 0 && !is_line_break(text[length - 1])) {
        length--;
    }
    return length;
}

/* How many of the held bytes are whole lines that cannot be part of the footer. */
static size_t ready_length(const LineReader *reader) {
    const char *text = reader->bytes->data;
    size_t length = reader->bytes->length;
    if (!reader->is_at_end) {
        /* A last CR may be half of a CRLF. */
        length = after_last_break(text, length - (length > 0 && text[length - 1] == '\r'));
    }
    for (size_t i = 0; i < reader->file->footer_count && length > 0; i++) {
        length -= text[length - 1] == '\n';
        length -= length > 0 && text[length - 1] == '\r';
        length = after_last_break(text, length);
    }
    return length;
}

static bool load_block(LineReader *reader, Error *error) {
    drop_front(reader->bytes, reader->taken);
    if (!read_more(reader, error)) {
        return false;
    }
    reader->taken = ready_length(reader);
    reader->block = (Slice){reader->bytes->data, reader->taken};
    if (reader->charset) {
        reader->decoded->length = 0;
        charset_decode(reader->charset, reader->block, reader->decoded);
        buffer_reserve(reader->decoded, MARKS_WINDOW);
        reader->block = (Slice){reader->decoded->data, reader->decoded->length};
    }
    return true;
}

static void take_lines(LineReader *reader, LineBatch *batch) {
    Marks marks = marks_of('\n', '\r', '\r');
    const char *next = reader->block.data;
    const char *end = next + reader->block.length;
    size_t count = 0;
    while (next < end && count < BATCH_CAPACITY) {
        const char *line_end = marks_find(&marks, next, end);
        if (reader->header_left > 0) {
            reader->header_left--;
        } else {
            reader->lines[count++] = (Slice){next, (size_t)(line_end - next)};
        }
        next = line_end + (line_end < end);
        next += next < end && *line_end == '\r' && *next == '\n';
    }
    batch->count = count;
    batch->text = (Slice){reader->block.data, (size_t)(next - reader->block.data)};
    reader->block = (Slice){next, (size_t)(end - next)};
}

bool line_reader_next(LineReader *reader, LineBatch *batch, Error *error) {
    *batch = (LineBatch){.lines = reader->lines};
    while (batch->count == 0 && (reader->block.length > 0 || !reader->is_at_end)) {
        if (reader->block.length == 0 && !load_block(reader, error)) {
            return false;
        }
        take_lines(reader, batch);
    }
    return true;
}
