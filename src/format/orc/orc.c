/* Reads the chosen rows of one stripe, a batch at a time. */
#include "format/orc/orc.h"

#include "format/orc/column.h"
#include "format/orc/prune.h"
#include "format/orc/statistics.h"

typedef struct StripeReader {
    const OrcFile *file;
    OrcColumn *row;
    OrcRowRanges ranges;
    size_t next_range;
    uint64_t next_row;
    uint64_t range_end;
    uint64_t first_position; /* the stripe's, in the file */
    int64_t *positions;
} StripeReader;

/* Without a place to resume at in every stream, skipped groups must be read after all. */
static bool prepare_seeking(StripeReader *reader, OrcStripe *stripe, Error *error) {
    OrcRowRanges *ranges = &reader->ranges;
    if (ranges->count == 1 && ranges->items[0].first == 0) {
        return true;
    }
    OrcColumnIds ids = {0};
    orc_column_list(reader->row, &ids);
    if (!orc_stripe_load_indexes(stripe, &ids, error)) {
        return false;
    }
    if (!orc_column_can_seek(reader->row, orc_group_count(stripe))) {
        ranges->items[0] = (OrcRowRange){.end = ranges->items[ranges->count - 1].end};
        ranges->count = 1;
    }
    return true;
}

static bool open_stripe(StripeReader *reader, Arena *arena, size_t index,
                        const FormatRequest *request, Error *error) {
    OrcStripe *stripe = orc_stripe_open(arena, reader->file, index, error);
    if (!stripe || !orc_choose_rows(stripe, request->predicate, &reader->ranges, error)) {
        return false;
    }
    if (reader->ranges.count == 0) {
        return true;
    }
    OrcStreams streams = {0};
    reader->row = orc_row_create(stripe, request, &streams, error);
    return reader->row && prepare_seeking(reader, stripe, error) &&
           orc_streams_preload(arena, &streams, error);
}

static void *start_stripe(Arena *arena, const FormatFile *base, size_t index,
                          const FormatRequest *request, Error *error) {
    const OrcFile *file = (const OrcFile *)base;
    StripeReader *reader = arena_new(arena, StripeReader);
    reader->file = file;
    reader->positions = request->positions;
    for (size_t i = 0; i < index; i++) {
        reader->first_position += file->tail->footer->stripes[i]->row_count;
    }
    bool is_needed = file->tail->footer->stripes[index]->row_count > 0;
    if (is_needed &&
        !orc_stripe_may_match(arena, file, index, request->predicate, &is_needed, error)) {
        return NULL;
    }
    return !is_needed || open_stripe(reader, arena, index, request, error) ? reader : NULL;
}

/* Statistics that cannot be read fail the start of the stripe. */
static bool stripe_may_match(Arena *arena, const FormatFile *base, size_t index,
                             const Predicate *predicate) {
    bool may_match = false;
    return orc_stripe_may_match(arena, (const OrcFile *)base, index, predicate, &may_match,
                                &(Error){0}) &&
           may_match;
}

static bool enter_next_range(StripeReader *reader, Error *error) {
    OrcRowRange range = reader->ranges.items[reader->next_range++];
    reader->next_row = range.first;
    reader->range_end = range.end;
    return range.first == 0 ||
           orc_column_seek(reader->row, range.first / reader->file->tail->footer->rows_per_group,
                           error);
}

static bool next_batch(void *state, const duckdb_vector *vectors, size_t *count, Error *error) {
    StripeReader *reader = state;
    if (reader->next_row == reader->range_end && reader->next_range < reader->ranges.count &&
        !enter_next_range(reader, error)) {
        return false;
    }
    *count = MINIMUM(reader->range_end - reader->next_row, BATCH_CAPACITY);
    format_number_rows(reader->positions, reader->first_position + reader->next_row, *count);
    reader->next_row += *count;
    return *count == 0 || orc_row_read(reader->row, vectors, *count, error);
}

static Bounds column_bounds(const FormatFile *base, size_t column) {
    const OrcTail *tail = ((const OrcFile *)base)->tail;
    return orc_promised_bounds(tail, tail->column_ids[column]);
}

const Format orc_format = {
    .name = "ORC",
    .has_footer = true,
    .open = orc_open,
    .bounds = column_bounds,
    .may_match = stripe_may_match,
    .start = start_stripe,
    .next = next_batch,
};
