#include "format/column_cache.h"

#include "base/digest.h"
#include "db/bridge/columns.h"

enum {
    /* Opening a smaller file costs as much as decoding it. */
    SMALLEST_FILE = 256 * 1024,
};

struct CachedUnit {
    const FileReader *reader;
    size_t index;
    const FormatRequest *request;
    const bool *changed;
    DbColumn **columns; /* for each requested one; NULL if the cache has no part in this unit */
    void *decoder;      /* the format's state; NULL if the rows come from the cache */
    uint64_t rows_given;
};

/* The columns that one reader has claimed, and is decoding to keep. */
typedef struct Filling {
    VECTOR(size_t) file_columns;
    VECTOR(DbColumn *) columns;
    Fields fields;
    uint64_t row_count;
    uint64_t first_position;
    uint64_t bytes;
} Filling;

uint64_t column_cache_scan_limit(const FormatContext *context) {
    return db_columns_capacity(db_connection_handle(context->connection)) / 2;
}

static const Format *format_of(const CachedUnit *unit) {
    return unit->reader->data->layout->format;
}

static const Field *field_at(const CachedUnit *unit, size_t place) {
    return &unit->reader->file->columns.items[unit->request->columns[place]];
}

/* A unit that its statistics rule out is left to the format, which skips it. */
static bool is_cacheable(Arena *arena, const CachedUnit *unit) {
    const FileReader *reader = unit->reader;
    const FormatRequest *request = unit->request;
    bool cacheable = request->cache != COLUMN_CACHE_OFF && request->column_count > 0 &&
                     reader->stored && !reader->file->depends_on_other_files &&
                     storage_file_size(reader->stored) >= SMALLEST_FILE;
    for (size_t i = 0; cacheable && i < request->column_count; i++) {
        cacheable = !type_is_nested(field_at(unit, i)->type);
    }
    const Format *format = format_of(unit);
    return cacheable && (!format->may_match ||
                         format->may_match(arena, reader->file, unit->index, request->predicate));
}

static void append_word(Buffer *text, const char *word) {
    buffer_append(text, word, slice_of(word).length);
    buffer_append_byte(text, '\0');
}

static void append_fields(Arena *arena, Buffer *text, const Fields *fields) {
    buffer_printf(text, "%zu ", fields->count);
    for (size_t i = 0; i < fields->count; i++) {
        append_word(text, fields->items[i].name);
        append_word(text, type_name(arena, fields->items[i].type));
    }
}

/* Stands for all that decides which values a unit's bytes give. Asking for positions is part of
 * that, since Avro then divides a file differently. */
static const char *unit_key(Arena *arena, const CachedUnit *unit) {
    const FileReader *reader = unit->reader;
    const FileLayout *layout = reader->data->layout;
    Buffer *text = buffer_create(arena);
    append_word(text, storage_file_identity(reader->stored));
    append_word(text, layout->format->name);
    append_word(text, layout->zone ? time_zone_name(layout->zone) : "");
    buffer_printf(text, "%zu %d %d %zu ", unit->index, unit->request->positions != NULL,
                  layout->is_iceberg, layout->options.count);
    for (size_t i = 0; i < layout->options.count; i++) {
        append_word(text, layout->options.items[i].key);
        append_word(text, layout->options.items[i].value);
    }
    append_fields(arena, text, &layout->columns);
    return digest_hex(arena, digest_hash(arena, DIGEST_SHA256, buffer_slice(text)));
}

static void find_columns(Arena *arena, CachedUnit *unit) {
    duckdb_connection connection = db_connection_handle(unit->reader->context->connection);
    const char *prefix = unit_key(arena, unit);
    unit->columns = arena_array(arena, DbColumn *, unit->request->column_count);
    for (size_t i = 0; i < unit->request->column_count; i++) {
        const char *key = arena_printf(arena, "%s %zu", prefix, unit->request->columns[i]);
        unit->columns[i] = db_column_find(connection, key);
        arena_defer(arena, db_column_release, unit->columns[i]);
    }
}

static size_t count_in_state(const CachedUnit *unit, DbColumnState state) {
    size_t count = 0;
    for (size_t i = 0; i < unit->request->column_count; i++) {
        count += db_column_state(unit->columns[i]) == state;
    }
    return count;
}

static void unclaim(const Filling *filling) {
    for (size_t i = 0; i < filling->columns.count; i++) {
        db_column_unclaim(filling->columns.items[i]);
    }
}

/* Takes all that are not kept, or none. */
static bool claim(Arena *arena, const CachedUnit *unit, Filling *filling) {
    for (size_t i = 0; i < unit->request->column_count; i++) {
        if (db_column_state(unit->columns[i]) == DB_COLUMN_KEPT) {
            continue;
        }
        if (!db_column_claim(unit->columns[i])) {
            unclaim(filling);
            return false;
        }
        vector_push(arena, &filling->file_columns, unit->request->columns[i]);
        vector_push(arena, &filling->columns, unit->columns[i]);
        vector_push(arena, &filling->fields, *field_at(unit, i));
    }
    return true;
}

/* Running out of room is no error, and leaves `error` alone. */
static bool decode_whole(Arena *arena, const CachedUnit *unit, Filling *filling, Error *error) {
    size_t width = filling->columns.count;
    FormatRequest request = {
        .columns = filling->file_columns.items,
        .column_count = width,
        .filters = arena_array(arena, const DbFilter *, width),
        .positions = unit->request->positions,
    };
    void *decoder = format_of(unit)->start(arena, unit->reader->file, unit->index, &request, error);
    duckdb_data_chunk batch = batch_create(arena, filling->fields.items, width);
    duckdb_vector *vectors = arena_array(arena, duckdb_vector, width);
    uint64_t most_bytes = column_cache_scan_limit(unit->reader->context);
    bool going = decoder != NULL;
    for (size_t count = 1; going && count > 0; filling->row_count += count) {
        duckdb_data_chunk_reset(batch);
        for (size_t i = 0; i < width; i++) {
            vectors[i] = duckdb_data_chunk_get_vector(batch, i);
        }
        going = cancel_check(storage_cancel(unit->reader->context->access), error) &&
                format_of(unit)->next(decoder, vectors, &count, error);
        if (request.positions && filling->row_count == 0) {
            filling->first_position = (uint64_t)request.positions[0];
        }
        duckdb_data_chunk_set_size(batch, going ? count : 0);
        for (size_t i = 0; going && count > 0 && i < width; i++) {
            going =
                db_column_append(filling->columns.items[i], vectors[i], count, &filling->bytes) &&
                filling->bytes <= most_bytes;
        }
    }
    return going && filling->row_count > 0;
}

/* Whatever goes wrong, the unit is then read as if there were no cache: damage fails a query only
 * if it needs those rows. Columns that were too large stay claimed, so that none tries again. */
static void fill(const CachedUnit *unit) {
    Arena *arena = arena_create();
    Filling filling = {0};
    Error error = {0};
    bool kept = claim(arena, unit, &filling) && decode_whole(arena, unit, &filling, &error);
    for (size_t i = 0; kept && i < filling.columns.count; i++) {
        kept = db_column_keep(filling.columns.items[i], filling.first_position);
    }
    if (error.code != ERROR_NONE) {
        unclaim(&filling);
    }
    arena_destroy(arena);
}

static bool is_kept(const CachedUnit *unit) {
    bool kept = count_in_state(unit, DB_COLUMN_KEPT) == unit->request->column_count;
    for (size_t i = 1; kept && i < unit->request->column_count; i++) {
        kept = db_column_row_count(unit->columns[i]) == db_column_row_count(unit->columns[0]);
    }
    return kept;
}

CachedUnit *cached_unit_start(Arena *arena, const FileReader *reader, size_t index,
                              const FormatRequest *request, const bool *changed, Error *error) {
    CachedUnit *unit = arena_new(arena, CachedUnit);
    *unit = (CachedUnit){.reader = reader, .index = index, .request = request, .changed = changed};
    if (is_cacheable(arena, unit)) {
        find_columns(arena, unit);
        if (request->cache == COLUMN_CACHE_FILL && count_in_state(unit, DB_COLUMN_SEEN) > 0) {
            fill(unit);
        }
        if (is_kept(unit)) {
            (*request->units_from_cache)++;
            return unit;
        }
    }
    unit->decoder = format_of(unit)->start(arena, reader->file, index, request, error);
    return unit->decoder ? unit : NULL;
}

static bool next_decoded(CachedUnit *unit, const duckdb_vector *vectors, size_t *count,
                         Error *error) {
    if (!format_of(unit)->next(unit->decoder, vectors, count, error)) {
        return false;
    }
    bool marks = *count == 0 && unit->columns && unit->request->cache == COLUMN_CACHE_FILL;
    for (size_t i = 0; marks && i < unit->request->column_count; i++) {
        db_column_mark_seen(unit->columns[i]);
    }
    return true;
}

bool cached_unit_next(CachedUnit *unit, const duckdb_vector *vectors, size_t *count, Error *error) {
    if (unit->decoder) {
        return next_decoded(unit, vectors, count, error);
    }
    uint64_t first = unit->rows_given;
    *count = (size_t)MINIMUM(db_column_row_count(unit->columns[0]) - first, BATCH_CAPACITY);
    unit->rows_given += *count;
    format_number_rows(unit->request->positions, db_column_first_position(unit->columns[0]) + first,
                       *count);
    for (size_t i = 0; *count > 0 && i < unit->request->column_count; i++) {
        if (!db_column_read(unit->columns[i], first, *count, unit->changed[i], vectors[i], error)) {
            return false;
        }
    }
    return true;
}
