/* The header of a Parquet page, in Thrift's compact protocol. DuckDB exports no codec for it. */
#pragma once

#include "base/buffer.h"

/* Thrift's field ids. */
enum {
    PAGE_TYPE = 1,
    PAGE_UNCOMPRESSED_SIZE = 2,
    PAGE_STORED_SIZE = 3,
    PAGE_CHECKSUM = 4,
    /* One of these structs has the details. */
    PAGE_DATA = 5,
    PAGE_DICTIONARY = 7,
    PAGE_DATA_V2 = 8,

    DATA_ENCODING = 2,
    DATA_DEFINITION_ENCODING = 3,
    DATA_REPETITION_ENCODING = 4,
    V2_ENCODING = 4,
    V2_DEFINITION_SIZE = 5,
    V2_REPETITION_SIZE = 6,
    V2_IS_COMPRESSED = 7,

    PAGE_FIELD_LIMIT = 8,
};

/* A struct's 32-bit integers and booleans, by field id. */
typedef struct PageFields {
    bool has[PAGE_FIELD_LIMIT];
    int32_t values[PAGE_FIELD_LIMIT];
} PageFields;

typedef struct PageHeader {
    PageFields page;
    int details_id; /* or 0 */
    PageFields details;
    size_t size; /* its own, in the file */
} PageHeader;

/* False if the bytes end too soon, or are no header. */
MUST_USE bool page_header_read(Slice bytes, PageHeader *header);
/* Without statistics. */
void page_header_write(Buffer *buffer, const PageHeader *header);
