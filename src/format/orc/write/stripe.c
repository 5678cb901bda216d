#include "format/orc/write/stripe.h"

#include "format/orc/write/column.h"
#include "format/orc/write/message.h"

/* Field numbers of StripeFooter, and the kind of an index stream. */
enum {
    FOOTER_STREAMS = 1,
    FOOTER_ENCODINGS = 2,
    FOOTER_ZONE = 3,
    STREAM_INDEX = 6,
};

typedef struct Encoder {
    Arena *scratch;
    const OrcPlan *plan;
    OrcColumnWriter *columns;
    Compressor *compressor;
    OrcWrittenStripe *stripe;
    size_t rows[BATCH_CAPACITY]; /* 0, 1, ... */
    /* Parts of the footer, which lists the streams in their order in the file. */
    Buffer *index_streams;
    Buffer *data_streams;
    Buffer *encodings;
} Encoder;

static bool add_batch(void *context, duckdb_data_chunk batch, Error *error) {
    Encoder *encoder = context;
    const OrcPlan *plan = encoder->plan;
    OrcColumnWriter *row = encoder->columns;
    size_t size = duckdb_data_chunk_get_size(batch);
    for (size_t first = 0, count = 0; first < size; first += count) {
        size_t filled = encoder->stripe->row_count % plan->rows_per_group;
        for (size_t id = 0; filled == 0 && id < plan->nodes.count; id++) {
            orc_column_start_group(&encoder->columns[id]);
        }
        count = MINIMUM(size - first, plan->rows_per_group - filled);
        for (size_t i = 0; i < row->node->children.count; i++) {
            if (!orc_column_add(&encoder->columns[row->node->children.items[i]],
                                duckdb_data_chunk_get_vector(batch, i), encoder->rows + first,
                                count, error)) {
                return false;
            }
        }
        row->groups.items[row->groups.count - 1].value_count += count;
        encoder->stripe->row_count += count;
    }
    return true;
}

static void list_stream(Buffer *streams, uint32_t kind, size_t id, size_t length) {
    Buffer stream = {0};
    message_number(&stream, 1, kind);
    message_number(&stream, 2, id);
    message_number(&stream, 3, length);
    message_nest(streams, FOOTER_STREAMS, &stream);
}

static void store_stream(Encoder *encoder, size_t id, OrcOutput *output) {
    if (output->form == ORC_FORM_UNUSED) {
        return;
    }
    Buffer *data = encoder->stripe->data;
    size_t start = data->length;
    orc_output_store(encoder->scratch, output, encoder->compressor, data);
    list_stream(encoder->data_streams, output->kind, id, data->length - start);
    encoder->stripe->sizes[id] += data->length - start;
}

static void store_index(Encoder *encoder, size_t id) {
    const OrcColumnWriter *column = &encoder->columns[id];
    const OrcOutput *outputs[] = {&column->present, &column->outputs[0], &column->outputs[1]};
    Buffer index = {0};
    for (size_t group = 0; group < column->groups.count; group++) {
        Buffer entry = {0};
        Buffer positions = {0};
        for (size_t i = 0; i < COUNT_OF(outputs); i++) {
            if (outputs[i]->form != ORC_FORM_UNUSED) {
                orc_output_position(outputs[i], group, encoder->compressor != NULL, &positions);
            }
        }
        if (positions.length > 0) {
            message_nest(&entry, 1, &positions);
        }
        orc_summary_append(&column->groups.items[group], column->node, &entry, 2);
        message_nest(&index, 1, &entry);
    }
    Buffer *stored = encoder->stripe->index;
    size_t start = stored->length;
    orc_store_bytes(encoder->compressor, buffer_slice(&index), stored);
    list_stream(encoder->index_streams, STREAM_INDEX, id, stored->length - start);
    buffer_release(&index);
}

static void store_column(Encoder *encoder, Arena *arena, size_t id) {
    OrcColumnWriter *column = &encoder->columns[id];
    OrcSummary *summary = &encoder->stripe->summaries[id];
    for (size_t group = 0; group < column->groups.count; group++) {
        orc_summary_merge(arena, summary, &column->groups.items[group]);
    }
    Buffer encoding = {0};
    orc_column_finish(column, &encoding);
    message_nest(encoder->encodings, FOOTER_ENCODINGS, &encoding);
    if (!summary->has_null) {
        column->present.form = ORC_FORM_UNUSED;
    }
    store_stream(encoder, id, &column->present);
    store_stream(encoder, id, &column->outputs[0]);
    store_stream(encoder, id, &column->outputs[1]);
    store_stream(encoder, id, &column->dictionary[0]);
    store_stream(encoder, id, &column->dictionary[1]);
    store_index(encoder, id);
}

static void store_footer(Encoder *encoder) {
    Buffer *footer = encoder->index_streams;
    buffer_append_slice(footer, buffer_slice(encoder->data_streams));
    buffer_append_slice(footer, buffer_slice(encoder->encodings));
    message_bytes(footer, FOOTER_ZONE, slice_of("UTC"));
    orc_store_bytes(encoder->compressor, buffer_slice(footer), encoder->stripe->footer);
}

OrcWrittenStripe *orc_encode_stripe(Arena *arena, const OrcPlan *plan, DbBlock *block,
                                    Error *error) {
    OrcWrittenStripe *stripe = arena_new(arena, OrcWrittenStripe);
    *stripe = (OrcWrittenStripe){
        .index = buffer_create(arena),
        .data = buffer_create(arena),
        .footer = buffer_create(arena),
        .summaries = arena_array(arena, OrcSummary, plan->nodes.count),
        .sizes = arena_array(arena, uint64_t, plan->nodes.count),
    };
    Arena *scratch = arena_create();
    Encoder encoder = {
        .scratch = scratch,
        .plan = plan,
        .columns = orc_columns_create(scratch, &plan->nodes),
        .compressor = compressor_create(scratch, plan->codec),
        .stripe = stripe,
        .index_streams = buffer_create(scratch),
        .data_streams = buffer_create(scratch),
        .encodings = buffer_create(scratch),
    };
    for (size_t i = 0; i < BATCH_CAPACITY; i++) {
        encoder.rows[i] = i;
    }
    bool added = db_block_visit(block, add_batch, &encoder, error);
    if (added) {
        for (size_t id = 0; id < plan->nodes.count; id++) {
            store_column(&encoder, arena, id);
        }
        store_footer(&encoder);
    }
    arena_destroy(scratch);
    return added ? stripe : NULL;
}
