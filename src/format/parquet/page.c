#include "format/parquet/page.h"

#include "base/cursor.h"

enum {
    COMPACT_TRUE = 1,
    COMPACT_FALSE = 2,
    COMPACT_I16 = 4,
    COMPACT_I32 = 5,
    COMPACT_I64 = 6,
    COMPACT_BINARY = 8,
    COMPACT_STRUCT = 12,
    /* A header holds details, and those hold statistics. */
    DEEPEST_STRUCT = 4,
};

static void read_struct(Cursor *cursor, PageHeader *header, PageFields *fields, int depth) {
    int64_t id = 0;
    for (uint8_t tag = cursor_byte(cursor); tag != 0; tag = cursor_byte(cursor)) {
        int type = tag & 0x0F;
        id = tag >> 4 ? id + (tag >> 4) : (int16_t)cursor_zigzag(cursor);
        int64_t value = type == COMPACT_TRUE;
        if (type >= COMPACT_I16 && type <= COMPACT_I64) {
            value = cursor_zigzag(cursor);
        } else if (type == COMPACT_BINARY) {
            cursor_take(cursor, cursor_varint(cursor));
        } else if (type == COMPACT_STRUCT && depth < DEEPEST_STRUCT) {
            bool is_details = depth == 0 && id >= PAGE_DATA && id <= PAGE_DATA_V2;
            header->details_id = is_details ? (int)id : header->details_id;
            read_struct(cursor, header, is_details ? &header->details : &(PageFields){0},
                        depth + 1);
        } else if (type != COMPACT_TRUE && type != COMPACT_FALSE) {
            cursor_fail(cursor);
        }
        if (type <= COMPACT_I32 && id > 0 && id < PAGE_FIELD_LIMIT) {
            fields->has[id] = true;
            fields->values[id] = (int32_t)value;
        }
    }
}

bool page_header_read(Slice bytes, PageHeader *header) {
    Cursor cursor = cursor_over(bytes);
    *header = (PageHeader){0};
    read_struct(&cursor, header, &header->page, 0);
    header->size = bytes.length - cursor.remaining;
    const PageFields *page = &header->page;
    return !cursor.failed && page->has[PAGE_STORED_SIZE] && page->values[PAGE_STORED_SIZE] >= 0 &&
           page->values[PAGE_UNCOMPRESSED_SIZE] >= 0;
}

/* Returns the last id written. */
static int write_fields(Buffer *buffer, const PageFields *fields, int limit) {
    int last = 0;
    for (int id = 1; id < limit; id++) {
        if (fields->has[id]) {
            buffer_append_byte(buffer, (uint8_t)((id - last) << 4 | COMPACT_I32));
            buffer_append_zigzag(buffer, fields->values[id]);
            last = id;
        }
    }
    return last;
}

void page_header_write(Buffer *buffer, const PageHeader *header) {
    int last = write_fields(buffer, &header->page, PAGE_DATA);
    if (header->details_id != 0) {
        buffer_append_byte(buffer, (uint8_t)((header->details_id - last) << 4 | COMPACT_STRUCT));
        /* What follows these in each kind is optional. */
        int limit = header->details_id == PAGE_DICTIONARY ? DATA_ENCODING + 1 : V2_IS_COMPRESSED;
        write_fields(buffer, &header->details, limit);
        buffer_append_byte(buffer, 0);
    }
    buffer_append_byte(buffer, 0);
}
