/* Stands between the scan and the format while one unit is read: converts columns, computes row
 * lineage, and finds the rows that are deleted. */
#include "format/column_cache.h"
#include "format/key_set.h"
#include "format/match.h"

enum {
    SELECTION_STEP = 32
};

/* A file's column, which the format is asked for once however many outputs it feeds. */
typedef struct Input {
    size_t file_column;
    size_t first_output;
    duckdb_data_chunk staging; /* in the file's type; NULL if it goes straight to its output */
} Input;

/* A requested column, or after those, a column of a key. */
typedef struct Output {
    const Match *match;
    size_t input;
    duckdb_data_chunk own; /* a key's */
} Output;

struct UnitReader {
    const FileReader *reader;
    FormatRequest request;
    FormatRequest inner;
    CachedUnit *state; /* NULL if the unit is skipped */
    VECTOR(Input) inputs;
    VECTOR(Output) outputs;
    duckdb_vector *input_vectors;
    duckdb_vector *output_vectors;
    roaring_uint32_iterator_t next_deleted;
    uint32_t *selection; /* only with deletes */
    size_t selected_count;
};

static const Predicate *leaf_for_file(void *context, Arena *arena, const Predicate *leaf) {
    const UnitReader *unit = context;
    bool is_requested = false;
    for (size_t i = 0; i < unit->request.column_count; i++) {
        is_requested = is_requested || unit->request.columns[i] == leaf->column;
    }
    const Match *match = &unit->reader->matches[leaf->column];
    if (!is_requested || match->reserved_id) {
        return NULL;
    }
    if (match->is_stored) {
        return conversion_leaf_for_file(match->conversion, arena, leaf, match->file_column);
    }
    Bounds bounds = conversion_constant_bounds(match->conversion);
    return bounds_may_match(&bounds, leaf) ? NULL : predicate_never();
}

static void add_output(Arena *arena, UnitReader *unit, Output output) {
    const Match *match = output.match;
    while (output.input < unit->inputs.count &&
           unit->inputs.items[output.input].file_column != match->file_column) {
        output.input++;
    }
    if (match->is_stored && output.input == unit->inputs.count) {
        vector_push(
            arena, &unit->inputs,
            (Input){.file_column = match->file_column, .first_output = unit->outputs.count});
    }
    if (match->is_stored) {
        Input *input = &unit->inputs.items[output.input];
        bool is_direct = input->first_output == unit->outputs.count && !match->reserved_id &&
                         conversion_is_needless(match->conversion);
        if (!is_direct && !input->staging) {
            input->staging =
                batch_create(arena, &unit->reader->file->columns.items[match->file_column], 1);
        }
    }
    if (match->reserved_id && !unit->inner.positions) {
        unit->inner.positions = arena_array(arena, int64_t, BATCH_CAPACITY);
    }
    vector_push(arena, &unit->outputs, output);
}

static void add_outputs(Arena *arena, UnitReader *unit) {
    const FileReader *reader = unit->reader;
    for (size_t i = 0; i < unit->request.column_count; i++) {
        add_output(arena, unit, (Output){.match = &reader->matches[unit->request.columns[i]]});
    }
    for (size_t i = 0; i < reader->keyed.count; i++) {
        const KeyedDeletes *keyed = &reader->keyed.items[i];
        for (size_t column = 0; column < keyed->key.count; column++) {
            add_output(arena, unit,
                       (Output){.match = &keyed->matches[column],
                                .own = batch_create(arena, &keyed->key.items[column], 1)});
        }
    }
    unit->input_vectors = arena_array(arena, duckdb_vector, unit->inputs.count);
    unit->output_vectors = arena_array(arena, duckdb_vector, unit->outputs.count);
}

/* A filter is in the column's type, so the format sees it only if it fills that very vector. */
static const DbFilter **filter_of(const UnitReader *unit, const Input *input) {
    return input->staging || input->first_output >= unit->request.column_count
               ? NULL
               : &unit->request.filters[input->first_output];
}

static bool start_format(Arena *arena, UnitReader *unit, size_t index, Error *error) {
    FormatRequest *inner = &unit->inner;
    size_t *columns = arena_array(arena, size_t, unit->inputs.count);
    bool *converted = arena_array(arena, bool, unit->inputs.count);
    inner->columns = columns;
    inner->bytes_received = unit->request.bytes_received;
    inner->cache = unit->request.cache;
    inner->units_from_cache = unit->request.units_from_cache;
    inner->column_count = unit->inputs.count;
    inner->filters = arena_array(arena, const DbFilter *, unit->inputs.count);
    for (size_t i = 0; i < unit->inputs.count; i++) {
        const DbFilter **filter = filter_of(unit, &unit->inputs.items[i]);
        columns[i] = unit->inputs.items[i].file_column;
        converted[i] = unit->inputs.items[i].staging != NULL;
        inner->filters[i] = filter ? *filter : NULL;
    }
    unit->state = cached_unit_start(arena, unit->reader, index, inner, converted, error);
    for (size_t i = 0; i < unit->inputs.count; i++) {
        const DbFilter **filter = filter_of(unit, &unit->inputs.items[i]);
        if (filter) {
            *filter = inner->filters[i];
        }
    }
    return unit->state != NULL;
}

UnitReader *reader_start(Arena *arena, const FileReader *reader, size_t unit,
                         const FormatRequest *request, Error *error) {
    UnitReader *started = arena_new(arena, UnitReader);
    *started = (UnitReader){.reader = reader, .request = *request};
    started->inner.predicate = predicate_rewrite(arena, request->predicate, leaf_for_file, started);
    if (started->inner.predicate == predicate_never()) {
        return started;
    }
    if (reader->deleted) {
        started->inner.positions = arena_array(arena, int64_t, BATCH_CAPACITY);
        roaring_init_iterator(reader->deleted, &started->next_deleted);
    }
    if (reader->deleted || reader->keyed.count > 0) {
        started->selection = arena_array(arena, uint32_t, BATCH_CAPACITY + SELECTION_STEP);
    }
    add_outputs(arena, started);
    return start_format(arena, started, unit, error) ? started : NULL;
}

/* Puts what a row inherits in the place of each NULL. */
static void compute_lineage(const UnitReader *unit, int32_t id, duckdb_vector vector,
                            size_t count) {
    const DataFile *file = unit->reader->data;
    Value base = id == FIELD_ID_ROW_ID ? file->first_row_id : file->sequence_number;
    if (id == FIELD_ID_POSITION) {
        base = value_integer(0);
    } else if (file->first_row_id.kind == VALUE_NULL || base.kind == VALUE_NULL) {
        return;
    }
    db_vector_flatten(vector);
    BatchColumn column = batch_column(vector);
    uint64_t *values = column.data;
    for (size_t row = 0; row < count; row++) {
        if (batch_is_null(&column, row)) {
            int64_t offset = id == FIELD_ID_LAST_UPDATED ? 0 : unit->inner.positions[row];
            values[row] = base.natural + (uint64_t)offset;
            column.validity[row / 64] |= UINT64_C(1) << (row % 64);
        }
    }
}

static bool complete_output(const UnitReader *unit, size_t place, size_t count, Error *error) {
    const Output *output = &unit->outputs.items[place];
    const Match *match = output->match;
    duckdb_vector source = NULL;
    if (match->is_stored) {
        duckdb_data_chunk staging = unit->inputs.items[output->input].staging;
        if (!staging) {
            return true;
        }
        duckdb_data_chunk_set_size(staging, count);
        source = unit->input_vectors[output->input];
    }
    if (!conversion_apply(match->conversion, source, unit->output_vectors[place], count)) {
        return reader_fail_to_fit(unit->reader, match, "every value of the", error);
    }
    if (match->reserved_id) {
        compute_lineage(unit, match->reserved_id, unit->output_vectors[place], count);
    }
    return true;
}

/* Appends the rows from `first` up to `end`. It writes in whole steps, which is faster than to stop
 * exactly, and the selection has room for that. */
static size_t select_rows(uint32_t *selection, size_t kept, uint32_t first, uint32_t end) {
    for (uint32_t done = 0; first + done < end; done += SELECTION_STEP) {
        for (uint32_t i = 0; i < SELECTION_STEP; i++) {
            selection[kept + done + i] = first + done + i;
        }
    }
    return kept + (end - first);
}

static size_t select_undeleted(UnitReader *unit, uint32_t count) {
    const int64_t *positions = unit->inner.positions;
    roaring_uint32_iterator_t *deleted = &unit->next_deleted;
    if (deleted->has_value && deleted->current_value < positions[0]) {
        roaring_move_uint32_iterator_equalorlarger(deleted, (uint32_t)positions[0]);
    }
    size_t kept = 0;
    uint32_t first = 0; /* of the rows since the last deleted one */
    for (uint32_t row = 0; deleted->has_value && deleted->current_value <= positions[count - 1];
         roaring_advance_uint32_iterator(deleted)) {
        /* Unless a filter has left gaps, this is the row; else it lies no further on. */
        int64_t furthest = row + (deleted->current_value - positions[row]);
        if (furthest >= row && furthest < count && positions[furthest] == deleted->current_value) {
            row = (uint32_t)furthest;
        }
        while (positions[row] < deleted->current_value) {
            row++;
        }
        if (positions[row] == deleted->current_value) {
            kept = select_rows(unit->selection, kept, first, row);
            first = row + 1;
        }
    }
    return select_rows(unit->selection, kept, first, count);
}

static bool apply_deletes(UnitReader *unit, size_t count, Error *error) {
    const FileReader *reader = unit->reader;
    if (!reader->deleted) {
        unit->selected_count = select_rows(unit->selection, 0, 0, (uint32_t)count);
    } else if (unit->inner.positions[count - 1] <= UINT32_MAX) {
        unit->selected_count = select_undeleted(unit, (uint32_t)count);
    } else {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Cannot read '%s': it has deletes and over 2^32 rows; compact the table",
                    reader->path);
    }
    const duckdb_vector *key = unit->output_vectors + unit->request.column_count;
    for (size_t i = 0; i < reader->keyed.count; i++) {
        const KeyedDeletes *keyed = &reader->keyed.items[i];
        unit->selected_count =
            key_sets_reject(&keyed->sets, key, unit->selection, unit->selected_count);
        key += keyed->key.count;
    }
    return true;
}

static duckdb_vector emptied(duckdb_data_chunk batch) {
    duckdb_data_chunk_reset(batch);
    return duckdb_data_chunk_get_vector(batch, 0);
}

bool reader_next(UnitReader *unit, const duckdb_vector *vectors, size_t *count, Error *error) {
    *count = 0;
    if (!unit->state) {
        return true;
    }
    for (size_t i = 0; i < unit->outputs.count; i++) {
        duckdb_data_chunk own = unit->outputs.items[i].own;
        unit->output_vectors[i] = own ? emptied(own) : vectors[i];
    }
    for (size_t i = 0; i < unit->inputs.count; i++) {
        const Input *input = &unit->inputs.items[i];
        unit->input_vectors[i] =
            input->staging ? emptied(input->staging) : unit->output_vectors[input->first_output];
    }
    bool ok = cached_unit_next(unit->state, unit->input_vectors, count, error);
    for (size_t i = 0; ok && *count > 0 && i < unit->outputs.count; i++) {
        ok = complete_output(unit, i, *count, error);
        if (unit->outputs.items[i].own) {
            duckdb_data_chunk_set_size(unit->outputs.items[i].own, *count);
        }
    }
    return ok && (*count == 0 || !unit->selection || apply_deletes(unit, *count, error));
}

const uint32_t *reader_selection(const UnitReader *unit, size_t *count) {
    *count = unit->selected_count;
    return unit->selection;
}
