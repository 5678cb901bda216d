#include "format/orc/stripe.h"

/* Streams lie one after another, in the order that the footer lists them. */
static bool place_streams(OrcStripe *stripe, const Orc__StripePlace *place) {
    size_t column_count = stripe->file->tail->footer->n_types;
    uint64_t offset = place->offset;
    uint64_t end = offset + place->index_length + place->data_length;
    stripe->extents = arena_allocate(stripe->arena, column_count, sizeof *stripe->extents);
    for (size_t i = 0; i < stripe->footer->n_streams; i++) {
        const Orc__Stream *stream = stripe->footer->streams[i];
        if (stream->length > end - offset || stream->column >= column_count) {
            return false;
        }
        if (stream->kind < ORC_STREAM_KINDS) {
            OrcExtent *extent = &stripe->extents[stream->column][stream->kind];
            if (extent->length > 0) {
                return false;
            }
            *extent = (OrcExtent){.offset = offset, .length = stream->length};
        }
        offset += stream->length;
    }
    return offset == end && stripe->footer->n_encodings >= column_count;
}

OrcStripe *orc_stripe_open(Arena *arena, const OrcFile *file, size_t index, Error *error) {
    const Orc__StripePlace *place = file->tail->footer->stripes[index];
    OrcExtent extent = {.offset = place->offset + place->index_length + place->data_length,
                        .length = place->footer_length};
    const Orc__StripeFooter *footer =
        orc_stream_parse(orc_stream_create(arena, file->source, extent), arena,
                         &orc__stripe_footer__descriptor, "stripe footer", error);
    if (!footer) {
        return NULL;
    }
    Slice zone = orc_slice(footer->writer_zone);
    OrcStripe *stripe = arena_new(arena, OrcStripe);
    *stripe = (OrcStripe){
        .arena = arena,
        .file = file,
        .row_count = place->row_count,
        .footer = footer,
        .zone = zone.length > 0 ? time_zone_find(zone) : file->default_zone,
        .indexes = arena_array(arena, const Orc__RowIndex *, file->tail->footer->n_types)};
    if (!place_streams(stripe, place)) {
        storage_fail_damaged(file->source.file, error, "the footer of ORC stripe %zu is damaged",
                             index);
        return NULL;
    }
    return stripe;
}

OrcStream *orc_stripe_stream(const OrcStripe *stripe, uint32_t column, OrcStreamKind kind) {
    return orc_stream_create(stripe->arena, stripe->file->source, stripe->extents[column][kind]);
}

bool orc_stripe_load_indexes(OrcStripe *stripe, const OrcColumnIds *columns, Error *error) {
    Arena *scratch = arena_create();
    OrcStream **by_column = arena_array(scratch, OrcStream *, stripe->file->tail->footer->n_types);
    OrcStreams streams = {0};
    for (size_t i = 0; i < columns->count; i++) {
        uint32_t id = columns->items[i];
        if (!stripe->indexes[id] && !by_column[id]) {
            by_column[id] = orc_stream_create(scratch, stripe->file->source,
                                              stripe->extents[id][ORC_STREAM_ROW_INDEX]);
            vector_push(scratch, &streams, by_column[id]);
        }
    }
    bool done = orc_streams_preload(scratch, &streams, error);
    for (size_t i = 0; done && i < columns->count; i++) {
        uint32_t id = columns->items[i];
        if (!stripe->indexes[id]) {
            stripe->indexes[id] = orc_stream_parse(by_column[id], stripe->arena,
                                                   &orc__row_index__descriptor, "row index", error);
            done = stripe->indexes[id] != NULL;
        }
    }
    arena_destroy(scratch);
    return done;
}
