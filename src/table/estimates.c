#include "table/estimates.h"

#include "base/cursor.h"
#include "base/digest.h"
#include "metastore/cache.h"

static Slice key_of(const Table *table, Arena *arena, const bool *needed) {
    const Properties *parameters = &table->definition->parameters;
    Buffer *text = buffer_create(arena);
    buffer_append_quoted(text, slice_of(table->name), '"');
    for (size_t i = 0; i < table->columns.count; i++) {
        buffer_append_quoted(text, slice_of(needed[i] ? table->columns.items[i].name : ""), '\'');
        buffer_append_byte(text, ',');
    }
    for (size_t i = 0; i < parameters->count; i++) {
        buffer_append_quoted(text, slice_of(parameters->items[i].key), '"');
        buffer_append_quoted(text, slice_of(parameters->items[i].value), '\'');
    }
    return digest_hash(arena, DIGEST_SHA256, buffer_slice(text));
}

static Slice encode(const Table *table, Arena *arena, const TableStatistics *statistics) {
    Buffer *bytes = buffer_create(arena);
    buffer_append_zigzag(bytes, statistics->row_count);
    buffer_append_zigzag(bytes, statistics->byte_count);
    for (size_t i = 0; i < table->columns.count; i++) {
        buffer_append_zigzag(bytes, statistics->columns[i].distinct_count);
    }
    return buffer_slice(bytes);
}

static TableStatistics decode(const Table *table, Arena *arena, Slice bytes) {
    TableStatistics statistics = table_unknown_statistics(table, arena);
    Cursor cursor = cursor_over(bytes);
    statistics.row_count = cursor_zigzag(&cursor);
    statistics.byte_count = cursor_zigzag(&cursor);
    for (size_t i = 0; i < table->columns.count; i++) {
        statistics.columns[i].distinct_count = cursor_zigzag(&cursor);
    }
    return statistics;
}

bool table_get_estimates(const Table *table, Arena *arena, const bool *needed,
                         TableStatistics *statistics, Error *error) {
    if (!table->methods->statistics_are_fetched) {
        return table_get_statistics(table, arena, needed, statistics, error);
    }
    MetaCache *cache = meta_cache_of_estimates(table->context.store->cache);
    Slice key = key_of(table, arena, needed);
    Slice bytes;
    if (!meta_cache_find(cache, arena, key, &bytes)) {
        int64_t asked_at = clock_monotonic();
        if (!table_get_statistics(table, arena, needed, statistics, error)) {
            return false;
        }
        bytes = encode(table, arena, statistics);
        meta_cache_keep(cache, key, bytes, asked_at);
    }
    *statistics = decode(table, arena, bytes);
    return true;
}
