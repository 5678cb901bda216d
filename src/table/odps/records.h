/* Tunnel's stream of records. It resembles Protocol Buffers, but no parser of those can read it:
 * some values have no length, and each record ends with the CRC-32C of its decoded values. */
#pragma once

#include "base/cursor.h"
#include "format/builder.h"

#include <isa-l/crc.h>

/* Field numbers, beside those of the columns, which count from 1. */
enum {
    RECORD_END = 33553408,
    METRICS_END = 33554176,
    STREAM_COUNT = 33554430,
    STREAM_CHECKSUM = 33554431,
};

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED_64 = 1,
    WIRE_DELIMITED = 2,
    WIRE_FIXED_32 = 5,
    WIRE_TYPE_BITS = 3,
    UNSUMMED_CHECKSUMS = 64,
};

/* `{0}` begins a stream. Its owner releases `summed`. */
typedef struct RecordTally {
    Buffer summed; /* what the current record's checksum is of */
    /* The records' checksums are summed some at a time, since each call has a cost. */
    uint32_t checksum_of_checksums;
    uint32_t unsummed[UNSUMMED_CHECKSUMS];
    uint64_t count;
} RecordTally;

static inline uint32_t record_crc(uint32_t crc, const void *bytes, size_t size) {
    return ~crc32_iscsi((unsigned char *)bytes, (int)size, ~crc);
}

static inline void record_count(RecordTally *tally, uint32_t checksum) {
    tally->unsummed[tally->count++ % UNSUMMED_CHECKSUMS] = checksum;
    if (tally->count % UNSUMMED_CHECKSUMS == 0) {
        tally->checksum_of_checksums =
            record_crc(tally->checksum_of_checksums, tally->unsummed, sizeof tally->unsummed);
    }
}

static inline uint32_t record_stream_checksum(const RecordTally *tally) {
    return record_crc(tally->checksum_of_checksums, tally->unsummed,
                      tally->count % UNSUMMED_CHECKSUMS * sizeof *tally->unsummed);
}

/* MaxCompute's DATETIME, the only time that is one number. */
static inline bool record_is_millis(const Type *source) {
    return source->kind == TYPE_TIMESTAMP && source->scale < TIME_MAX_SCALE;
}

typedef enum RecordStatus {
    RECORD_READ,
    RECORD_INCOMPLETE, /* the bytes end too soon; nothing was taken */
    RECORD_STREAM_ENDED,
    RECORD_FAILED,
} RecordStatus;

typedef struct RecordDecoder {
    RecordTally tally;
    Fields sources; /* the stream's columns: Tarn's names, and MaxCompute's types */
    Builder *builders;
    const struct Shortcut *shortcuts; /* record_decoder_prepare's */
    Arena *scratch;                   /* lasts as long as the batch */
} RecordDecoder;

/* Once the sources and builders are set. */
void record_decoder_prepare(RecordDecoder *decoder, Arena *arena);
/* Takes a record off `input` and sets a row, whose strings are views of the input; or takes the
 * trailer. An incomplete record may be given again, longer, for the same row of a new batch. */
RecordStatus record_decode(RecordDecoder *decoder, Slice *input, size_t row, Error *error);

/* For decode.c. Takes the fields from number `first` on, with their tags, while each is there and
 * has a shortcut. Returns the number of the next. */
uint32_t record_take_shortcuts(RecordDecoder *decoder, Cursor *input, uint32_t first, size_t row);

/* A flat vector, as the field of a record or a part of one. */
typedef struct RecordField RecordField;
struct RecordField {
    uint32_t number;
    Field source; /* Tarn's name, and MaxCompute's type */
    BatchColumn column;
    RecordField *parts;
};

RecordField record_field(Arena *arena, uint32_t number, Field source, duckdb_vector vector);
/* The fields' numbers ascend. A value that MaxCompute cannot hold is ERROR_ODPS_TYPE_MISMATCH. */
MUST_USE bool record_encode(Buffer *stream, RecordTally *tally, const RecordField *fields,
                            size_t count, size_t row, Error *error);
void record_end_stream(Buffer *stream, const RecordTally *tally);
