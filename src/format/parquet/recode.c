/* DuckDB's decoder lacks BYTE_STREAM_SPLIT for values of a fixed length, such as decimals. */
#include "format/parquet/view.h"

#include "base/compression.h"
#include "base/cursor.h"
#include "format/parquet/page.h"

/* Parquet's numbers. */
enum {
    ENCODING_PLAIN = 0,
    ENCODING_RLE = 3,
    ENCODING_BYTE_STREAM_SPLIT = 9,
};

static bool fail_page(Error *error) {
    return fail(error, ERROR_UNREADABLE_FILE, "a page is damaged");
}

/* Appends exactly `size` bytes. */
static bool expand(int codec_number, Slice stored, size_t size, Buffer *body, Error *error) {
    static const Codec codecs[] = {
        [1] = CODEC_SNAPPY, [2] = CODEC_GZIP, [6] = CODEC_ZSTD, [7] = CODEC_LZ4};
    size_t end = body->length + size;
    size_t length = 0;
    bool ok = true;
    if (codec_number == 0 || stored.length == 0) {
        buffer_append_slice(body, stored);
    } else if ((size_t)codec_number >= COUNT_OF(codecs) || codecs[codec_number] == CODEC_NONE) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "Tarn reads BYTE_STREAM_SPLIT of fixed-length values only with Snappy, gzip, "
                    "zstd, LZ4_RAW or no compression");
    } else if (codecs[codec_number] == CODEC_GZIP) {
        ok = decompress_all(CODEC_GZIP, stored, end, body, error);
    } else {
        ok = decompress_block(codecs[codec_number], stored, buffer_reserve(body, size), size,
                              &length, error);
        body->length += ok ? length : 0;
    }
    return ok && (body->length == end || fail_page(error));
}

/* A page of the second version keeps its levels in front, and never compresses them. */
static bool read_body(const DbParquetChunk *chunk, const PageHeader *header, Slice stored,
                      Buffer *body, Error *error) {
    size_t size = (size_t)header->page.values[PAGE_UNCOMPRESSED_SIZE];
    const PageFields *details = &header->details;
    body->length = 0;
    if (header->details_id != PAGE_DATA_V2) {
        return expand(chunk->codec, stored, size, body, error);
    }
    Cursor cursor = cursor_over(stored);
    buffer_append_slice(body, cursor_take(&cursor, (uint64_t)details->values[V2_REPETITION_SIZE]));
    buffer_append_slice(body, cursor_take(&cursor, (uint64_t)details->values[V2_DEFINITION_SIZE]));
    bool is_compressed = !details->has[V2_IS_COMPRESSED] || details->values[V2_IS_COMPRESSED];
    return cursor.failed || body->length > size
               ? fail_page(error)
               : expand(is_compressed ? chunk->codec : 0, cursor_take(&cursor, cursor.remaining),
                        size - body->length, body, error);
}

static void skip_levels(const DbParquetChunk *chunk, const PageHeader *header, Cursor *body) {
    const int32_t *details = header->details.values;
    if (header->details_id == PAGE_DATA_V2) {
        cursor_take(body, (uint64_t)details[V2_REPETITION_SIZE]);
        cursor_take(body, (uint64_t)details[V2_DEFINITION_SIZE]);
        return;
    }
    const bool has[] = {chunk->is_repeated, chunk->is_optional};
    const int32_t encodings[] = {details[DATA_REPETITION_ENCODING],
                                 details[DATA_DEFINITION_ENCODING]};
    for (size_t i = 0; i < COUNT_OF(has); i++) {
        if (has[i] && encodings[i] != ENCODING_RLE) {
            cursor_fail(body);
        } else if (has[i]) {
            cursor_take(body, cursor_little_endian(body, 4));
        }
    }
}

static bool write_page(const DbParquetChunk *chunk, PageHeader header, Slice body, Buffer *recoded,
                       Error *error) {
    int32_t *encoding =
        &header.details.values[header.details_id == PAGE_DATA_V2 ? V2_ENCODING : DATA_ENCODING];
    bool is_split = *encoding == ENCODING_BYTE_STREAM_SPLIT;
    *encoding = is_split ? ENCODING_PLAIN : *encoding;
    header.page.has[PAGE_CHECKSUM] = false;
    header.page.values[PAGE_STORED_SIZE] = header.page.values[PAGE_UNCOMPRESSED_SIZE];
    page_header_write(recoded, &header);
    buffer_append_slice(recoded, body);
    if (!is_split) {
        return true;
    }
    Cursor streams = cursor_over(body);
    skip_levels(chunk, &header, &streams);
    if (streams.failed || streams.remaining % chunk->width != 0) {
        return fail_page(error);
    }
    size_t count = streams.remaining / chunk->width;
    uint8_t *values = (uint8_t *)recoded->data + recoded->length - streams.remaining;
    for (size_t value = 0; value < count; value++) {
        for (size_t byte = 0; byte < chunk->width; byte++) {
            *values++ = streams.next[byte * count + value];
        }
    }
    return true;
}

bool parquet_recode(const DbParquetChunk *chunk, Slice stored, Buffer *recoded, Error *error) {
    Cursor pages = cursor_over(stored);
    Buffer body = {0};
    bool ok = true;
    while (ok && pages.remaining > 0) {
        PageHeader header = {0};
        ok = page_header_read((Slice){(const char *)pages.next, pages.remaining}, &header);
        cursor_take(&pages, header.size);
        Slice page = cursor_take(&pages, (uint64_t)header.page.values[PAGE_STORED_SIZE]);
        size_t size = header.size + (size_t)header.page.values[PAGE_UNCOMPRESSED_SIZE];
        ok = ok && !pages.failed && recoded->length + size <= chunk->recoded_size
                 ? read_body(chunk, &header, page, &body, error) &&
                       write_page(chunk, header, buffer_slice(&body), recoded, error)
                 : fail_page(error);
    }
    buffer_release(&body);
    return ok;
}
