#include "format/orc/write/stream.h"

#include "format/orc/write/message.h"
#include "format/orc/write/runs.h"

enum {
    CHUNK_HEADER_SIZE = 3
};

OrcOutput orc_output_create(Arena *arena, OrcForm form, uint32_t kind) {
    Buffer *values = buffer_create(arena);
    return (OrcOutput){.form = form,
                       .kind = kind,
                       .values = values,
                       .encoded = form == ORC_FORM_RAW ? values : buffer_create(arena)};
}

/* Bits run on across groups, so the last few wait for their byte to fill. */
static void encode_bits(OrcOutput *output) {
    uint8_t *values = (uint8_t *)output->values->data;
    size_t whole = output->values->length / 8;
    if (whole == 0) {
        return;
    }
    for (size_t i = 0; i < whole; i++) {
        uint8_t byte = 0;
        for (size_t bit = 0; bit < 8; bit++) {
            byte = (uint8_t)(byte << 1 | values[i * 8 + bit]);
        }
        values[i] = byte;
    }
    orc_encode_bytes(values, whole, output->encoded);
    output->values->length %= 8;
    memmove(values, values + whole * 8, output->values->length);
}

static void encode(OrcOutput *output) {
    Buffer *values = output->values;
    if (output->form == ORC_FORM_BITS) {
        encode_bits(output);
    } else if (output->form == ORC_FORM_BYTES) {
        orc_encode_bytes((const uint8_t *)values->data, values->length, output->encoded);
        values->length = 0;
    } else if (output->form != ORC_FORM_RAW) {
        orc_encode_integers((const int64_t *)(void *)values->data, values->length / sizeof(int64_t),
                            output->form == ORC_FORM_SIGNED, output->encoded);
        values->length = 0;
    }
}

void orc_output_mark(Arena *arena, OrcOutput *output) {
    if (output->form != ORC_FORM_UNUSED) {
        encode(output);
        size_t bit = output->form == ORC_FORM_BITS ? output->values->length : 0;
        vector_push(arena, &output->marks, (OrcMark){output->encoded->length, bit});
    }
}

static void store_chunk(Compressor *compressor, Slice chunk, Buffer *stored) {
    size_t header = stored->length;
    buffer_append_little_endian(stored, 0, CHUNK_HEADER_SIZE);
    bool shrank = compress_block(compressor, chunk, stored);
    if (!shrank) {
        buffer_append_slice(stored, chunk);
    }
    size_t word = (stored->length - header - CHUNK_HEADER_SIZE) << 1 | !shrank;
    for (size_t i = 0; i < CHUNK_HEADER_SIZE; i++) {
        stored->data[header + i] = (char)(word >> 8 * i);
    }
}

static Slice chunk_at(Slice bytes, size_t offset) {
    return (Slice){bytes.data + offset, MINIMUM(bytes.length - offset, ORC_CHUNK_SIZE)};
}

void orc_store_bytes(Compressor *compressor, Slice bytes, Buffer *stored) {
    if (!compressor) {
        buffer_append_slice(stored, bytes);
    }
    for (size_t offset = 0; compressor && offset < bytes.length; offset += ORC_CHUNK_SIZE) {
        store_chunk(compressor, chunk_at(bytes, offset), stored);
    }
}

void orc_output_store(Arena *arena, OrcOutput *output, Compressor *compressor, Buffer *stored) {
    while (output->form == ORC_FORM_BITS && output->values->length % 8 != 0) {
        buffer_append_byte(output->values, 0);
    }
    encode(output);
    Slice bytes = buffer_slice(output->encoded);
    size_t start = stored->length;
    for (size_t offset = 0; offset < bytes.length; offset += ORC_CHUNK_SIZE) {
        vector_push(arena, &output->chunk_starts, stored->length - start);
        orc_store_bytes(compressor, chunk_at(bytes, offset), stored);
    }
    vector_push(arena, &output->chunk_starts, stored->length - start);
}

void orc_output_position(const OrcOutput *output, size_t group, bool compressed,
                         Buffer *positions) {
    OrcMark mark = output->marks.items[group];
    if (compressed && mark.offset == output->encoded->length) {
        /* Readers take the end of the stream, but not the end of its last chunk. */
        append_varint(positions, output->chunk_starts.items[output->chunk_starts.count - 1]);
        mark.offset = 0;
    } else if (compressed) {
        append_varint(positions, output->chunk_starts.items[mark.offset / ORC_CHUNK_SIZE]);
        mark.offset %= ORC_CHUNK_SIZE;
    }
    append_varint(positions, mark.offset);
    if (output->form != ORC_FORM_RAW) {
        append_varint(positions, 0); /* Each group starts a run. */
    }
    if (output->form == ORC_FORM_BITS) {
        append_varint(positions, mark.bit);
    }
}
