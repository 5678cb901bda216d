/* Opens a file, and matches a table's columns with its own. */
#include "format/reader.h"

#include "base/map.h"
#include "format/key_set.h"
#include "format/match.h"

#include <string.h>

enum {
    /* Each row is looked up in each set, so more than this are merged for the file. */
    MOST_KEY_SETS = 8,
    MOST_COLUMNS_SEARCHED = 64,
};

static bool is_unnamed(const Fields *columns) {
    static const char prefix[] = "_col";
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;
        int64_t number = 0;
        if (!text_starts_with(name, prefix) ||
            !slice_to_integer(slice_of(name + strlen(prefix)), &number)) {
            return false;
        }
    }
    return true;
}

bool reader_fail_to_fit(const FileReader *reader, const Match *match, const char *what,
                        Error *error) {
    Arena *arena = arena_create();
    Type stored = reader->file->columns.items[match->file_column].type;
    if (match->conversion && conversion_reads_variants(match->conversion)) {
        error_set(error, ERROR_UNREADABLE_FILE,
                  "Cannot read '%s': column '%s' has a variant that is damaged, or nests too deep",
                  reader->path, match->field->name);
    } else {
        error_set(error, ERROR_FILE_TYPE_MISMATCH,
                  "Column '%s' is %s, which cannot hold %s %s that '%s' has for it; change the "
                  "column's type or rewrite the file",
                  match->field->name, conversion_type_name(arena, match->field->type), what,
                  conversion_type_name(arena, stored), reader->path);
    }
    arena_destroy(arena);
    return false;
}

static int32_t reserved_id(const FileReader *reader, const Field *field) {
    bool is_reserved = field->id == FIELD_ID_POSITION || field->id == FIELD_ID_ROW_ID ||
                       field->id == FIELD_ID_LAST_UPDATED;
    return is_reserved && reader->finder.ids ? field->id : 0;
}

/* `found` is the file's column, or NULL. */
static bool match_column(Arena *arena, const FileReader *reader, const Field *wanted,
                         const Field *found, Match *match, Error *error) {
    *match = (Match){.field = wanted, .reserved_id = reserved_id(reader, wanted)};
    if (!found && wanted->required && reader->finder.ids && !match->reserved_id &&
        !field_default(reader->finder, wanted)) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "Cannot read '%s': it lacks the required column '%s' (field id %d), which has "
                    "no default",
                    reader->path, wanted->name, wanted->id);
    }
    if (found && found->type.kind != TYPE_NULL && wanted->type.kind != TYPE_NULL &&
        match->reserved_id != FIELD_ID_POSITION) {
        match->is_stored = true;
        match->file_column = (size_t)(found - reader->file->columns.items);
    }
    static const Field nulls = {.name = "", .type.kind = TYPE_NULL};
    const TimeZone *zone = reader->file->zone ? reader->file->zone : reader->data->layout->zone;
    match->conversion = conversion_plan(arena, found && !match->is_stored ? &nulls : found, wanted,
                                        reader->finder, zone ? zone : time_zone_utc());
    return match->conversion || reader_fail_to_fit(reader, match, "the", error);
}

/* Of two that differ only in case, the first counts. */
static Map index_by_name(Arena *arena, const Fields *stored) {
    Map index = {.names = true};
    for (size_t i = stored->count; i-- > 0;) {
        map_put(arena, &index, slice_of(stored->items[i].name), &stored->items[i]);
    }
    return index;
}

static bool match_columns(Arena *arena, FileReader *reader, const Fields *columns,
                          const bool *needed, Error *error) {
    const Fields *stored = &reader->file->columns;
    MatchBy by = reader->data->match;
    if (by == MATCH_BY_ID && !field_finder_by_id(stored, reader->data->ids, &reader->finder)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Cannot read '%s': it has no field ids, and the table has no name mapping; set "
                    "the table property schema.name-mapping.default",
                    reader->path);
    }
    bool by_position =
        by == MATCH_BY_POSITION || (by == MATCH_BY_NAME_UNLESS_UNNAMED && is_unnamed(stored));
    bool by_index = !reader->finder.ids && stored->count > MOST_COLUMNS_SEARCHED;
    Map index = by_index ? index_by_name(arena, stored) : (Map){0};
    for (size_t i = 0; i < columns->count; i++) {
        if (!needed[i]) {
            continue;
        }
        const Field *placed = i < stored->count ? &stored->items[i] : NULL;
        const Field *found = by_position ? placed
                             : by_index  ? map_get(&index, slice_of(columns->items[i].name))
                                         : field_find(reader->finder, stored, &columns->items[i]);
        if (!match_column(arena, reader, &columns->items[i], found, &reader->matches[i], error)) {
            return false;
        }
    }
    return true;
}

static const FormatFile *open_stored(Arena *arena, const FormatContext *context, FileReader *reader,
                                     Error *error) {
    static const FormatFile empty = {0};
    const FileLayout *layout = reader->data->layout;
    StorageFile *opened = storage_open(context->access, arena, reader->path, error);
    if (!opened) {
        return NULL;
    }
    reader->stored = opened;
    reader->path = storage_file_path(opened);
    if (storage_file_size(opened) > 0) {
        return layout->format->open(arena, context, layout, opened, error);
    }
    /* Hive leaves empty files about, but Iceberg lists only what it wrote whole. */
    return !layout->is_iceberg || storage_fail_damaged(opened, error, "it is empty") ? &empty
                                                                                     : NULL;
}

FileReader *reader_open(Arena *arena, const FormatContext *context, const DataFile *file,
                        const Fields *columns, const bool *needed, Error *error) {
    FileReader *reader = arena_new(arena, FileReader);
    *reader = (FileReader){
        .data = arena_copy(arena, file, sizeof *file),
        .context = context,
        .path = file->path,
        .matches = arena_array(arena, Match, columns->count),
    };
    reader->file = file->opened ? file->opened : open_stored(arena, context, reader, error);
    return reader->file && match_columns(arena, reader, columns, needed, error) ? reader : NULL;
}

static KeyedDeletes *deletes_with_key(Arena *arena, FileReader *reader, Fields key) {
    for (size_t i = 0; i < reader->keyed.count; i++) {
        if (key_equals(&reader->keyed.items[i].key, &key)) {
            return &reader->keyed.items[i];
        }
    }
    vector_push(arena, &reader->keyed, (KeyedDeletes){.key = key});
    return &reader->keyed.items[reader->keyed.count - 1];
}

static bool prepare_keyed(Arena *arena, const FileReader *reader, KeyedDeletes *keyed,
                          Error *error) {
    keyed->matches = arena_array(arena, Match, keyed->key.count);
    for (size_t i = 0; i < keyed->key.count; i++) {
        const Field *wanted = &keyed->key.items[i];
        const Field *found = field_find(reader->finder, &reader->file->columns, wanted);
        if (!match_column(arena, reader, wanted, found, &keyed->matches[i], error)) {
            return false;
        }
    }
    if (keyed->sets.count > MOST_KEY_SETS) {
        keyed->sets.items[0] = key_sets_merge(arena, &keyed->sets);
        keyed->sets.count = 1;
    }
    return true;
}

static const FieldIds *with_constants(Arena *arena, const FieldIds *ids, FieldDefaults constants) {
    FieldIds *both = arena_new(arena, FieldIds);
    for (size_t i = 0; i < constants.count + ids->defaults.count; i++) {
        vector_push(arena, &both->defaults,
                    i < constants.count ? constants.items[i]
                                        : ids->defaults.items[i - constants.count]);
    }
    return both;
}

FileReader *reader_with_deletes(Arena *arena, const FileReader *whole, const Deletes *deletes,
                                FieldDefaults constants, Error *error) {
    FileReader *reader = arena_copy(arena, whole, sizeof *whole);
    reader->finder.ids = with_constants(arena, whole->finder.ids, constants);
    if (deletes->positions && !roaring_bitmap_is_empty(deletes->positions)) {
        reader->deleted = deletes->positions;
    }
    for (size_t i = 0; i < deletes->keys.count; i++) {
        KeySet *set = deletes->keys.items[i];
        if (!key_set_load(set, error)) {
            return NULL;
        }
        vector_push(arena, &deletes_with_key(arena, reader, key_set_key(set))->sets, set);
    }
    for (size_t i = 0; i < reader->keyed.count; i++) {
        if (!prepare_keyed(arena, reader, &reader->keyed.items[i], error)) {
            return NULL;
        }
    }
    return reader;
}

size_t reader_unit_count(const FileReader *reader) {
    return reader->file->unit_count;
}

int64_t reader_row_count(const FileReader *reader) {
    return reader->file->row_count;
}

Bounds reader_bounds(const FileReader *reader, size_t column) {
    const Match *match = &reader->matches[column];
    const Format *format = reader->data->layout->format;
    if (!match->conversion || match->reserved_id) {
        return (Bounds){0};
    }
    if (!match->is_stored) {
        return conversion_constant_bounds(match->conversion);
    }
    return format->bounds && conversion_keeps_values(match->conversion)
               ? format->bounds(reader->file, match->file_column)
               : (Bounds){0};
}
