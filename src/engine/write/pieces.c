#include "engine/write/pieces.h"

typedef struct Cutter {
    const Encoding *encoding;
    DbBlock *block;
    PieceTaker take;
    void *context;
    Piece *piece;  /* the one being filled, or NULL */
    DbBlock *rows; /* its rows; the whole block if that needs no cutting */
} Cutter;

static BatchColumn identities(const Encoding *encoding, duckdb_data_chunk batch) {
    return batch_column(duckdb_data_chunk_get_vector(batch, encoding->select.width - 1));
}

/* Where the run of one key that starts at `first` ends. */
static size_t run_end(const BatchColumn *identity, size_t first, size_t count) {
    Slice key = batch_get(identity, first).bytes;
    size_t end = first + 1;
    while (end < count && slice_equals(batch_get(identity, end).bytes, key)) {
        end++;
    }
    return end;
}

typedef struct Counter {
    const Encoding *encoding;
    size_t count;
} Counter;

static bool count_changes(void *context, duckdb_data_chunk batch, Error *error) {
    (void)error;
    Counter *counter = context;
    BatchColumn identity = identities(counter->encoding, batch);
    size_t size = duckdb_data_chunk_get_size(batch);
    for (size_t row = run_end(&identity, 0, size); row < size;
         row = run_end(&identity, row, size)) {
        counter->count++;
    }
    return true;
}

/* Changes that fall between two batches are missed, which does no harm. */
bool pieces_count(const Encoding *encoding, DbBlock *block, size_t *count, Error *error) {
    Counter counter = {.encoding = encoding, .count = 1};
    bool counted =
        encoding->request->keys.count == 0 || db_block_visit(block, count_changes, &counter, error);
    *count = counter.count;
    return counted;
}

static bool read_key(Piece *piece, const Encoding *encoding, duckdb_data_chunk batch, size_t row,
                     Error *error) {
    const WriteKeys *keys = &encoding->request->keys;
    piece->key = arena_array(piece->arena, Value, keys->count);
    for (size_t i = 0; i < keys->count; i++) {
        BatchColumn column;
        if (!batch_column_as(duckdb_data_chunk_get_vector(batch, encoding->select.first_key + i),
                             keys->items[i].type, &column)) {
            return fail(error, ERROR_INTERNAL, "Partition key %zu does not have its type, %s",
                        i + 1, type_name(piece->arena, keys->items[i].type));
        }
        piece->key[i] = value_copy(piece->arena, batch_get(&column, row));
    }
    return true;
}

static bool start_piece(Cutter *cutter, duckdb_data_chunk batch, size_t row, Slice identity,
                        Error *error) {
    const Encoding *encoding = cutter->encoding;
    Arena *arena = arena_create();
    Piece *piece = arena_new(arena, Piece);
    *piece = (Piece){
        .arena = arena,
        .identity = arena_slice(arena, identity),
        .metrics = metrics_create(arena, &encoding->measured),
    };
    cutter->piece = piece;
    cutter->rows = cutter->block;
    size_t width = encoding->request->shape.columns.count;
    if (width < encoding->select.width) {
        cutter->rows = db_block_create(cutter->block, width, error);
        arena_defer(arena, db_block_free, cutter->rows);
    }
    return cutter->rows && read_key(piece, encoding, batch, row, error);
}

static bool finish_piece(Cutter *cutter, Error *error) {
    Piece *piece = cutter->piece;
    const Encoding *encoding = cutter->encoding;
    if (!piece) {
        return true;
    }
    if (!cancel_check(storage_cancel(encoding->request->access), error)) {
        return false;
    }
    piece->encoded = encoding->request->shape.format->encode(piece->arena, encoding->shared,
                                                             cutter->rows, error);
    if (!piece->encoded) {
        return false;
    }
    cutter->piece = NULL;
    return cutter->take(cutter->context, piece, error);
}

static bool add_rows(Cutter *cutter, duckdb_data_chunk batch, RowRange rows, Error *error) {
    const Encoding *encoding = cutter->encoding;
    const Fields *columns = &encoding->request->shape.columns;
    Piece *piece = cutter->piece;
    ColumnMetrics *metrics = piece->metrics;
    for (size_t i = 0; i < columns->count; i++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(batch, encoding->select.plain[i]);
        if (!metrics_check_required(&columns->items[i], vector, rows, error)) {
            return false;
        }
        if (encoding->measured.count > 0) {
            metrics = metrics_add_rows(piece->arena, metrics, columns->items[i].type, vector, rows);
        }
    }
    piece->row_count += rows.end - rows.first;
    return cutter->rows == cutter->block ||
           db_block_append(cutter->rows, batch, rows.first, rows.end - rows.first, error);
}

static bool cut_batch(void *context, duckdb_data_chunk batch, Error *error) {
    Cutter *cutter = context;
    size_t size = duckdb_data_chunk_get_size(batch);
    bool keyed = cutter->encoding->request->keys.count > 0;
    BatchColumn identity = keyed ? identities(cutter->encoding, batch) : (BatchColumn){0};
    for (RowRange rows = {0}; rows.first < size; rows.first = rows.end) {
        Slice key = keyed ? batch_get(&identity, rows.first).bytes : slice_of("");
        rows.end = keyed ? run_end(&identity, rows.first, size) : size;
        bool continues = cutter->piece && slice_equals(cutter->piece->identity, key);
        if (!continues &&
            !(finish_piece(cutter, error) && start_piece(cutter, batch, rows.first, key, error))) {
            return false;
        }
        if (!add_rows(cutter, batch, rows, error)) {
            return false;
        }
    }
    return true;
}

bool pieces_encode(const Encoding *encoding, DbBlock *block, PieceTaker take, void *context,
                   Error *error) {
    Cutter cutter = {.encoding = encoding, .block = block, .take = take, .context = context};
    bool encoded = db_block_visit(block, cut_batch, &cutter, error) && finish_piece(&cutter, error);
    if (cutter.piece) {
        arena_destroy(cutter.piece->arena);
    }
    return encoded;
}
