/* The stored form is binary, because file names need not be UTF-8. */
#include "table/hive/intent.h"

#include "base/buffer.h"
#include "base/calendar.h"
#include "base/cursor.h"
#include "base/random.h"

#include <inttypes.h>
#include <string.h>

enum {
    FORM_VERSION = 1
};

const char *hive_intent_id(Arena *arena) {
    return arena_printf(arena, "%" PRId64 "-%016" PRIx64, clock_wall() / MICROS_PER_SECOND,
                        (uint64_t)random_id());
}

int64_t hive_intent_time(const char *id) {
    const char *dash = strchr(id, '-');
    int64_t seconds = 0;
    bool valid = dash && slice_to_integer((Slice){id, (size_t)(dash - id)}, &seconds) &&
                 seconds < INT64_MAX / MICROS_PER_SECOND;
    return valid ? seconds * MICROS_PER_SECOND : 0;
}

static void put_number(Buffer *bytes, int64_t number) {
    buffer_append_little_endian(bytes, (uint64_t)number, sizeof number);
}

static int64_t take_number(Cursor *cursor) {
    return (int64_t)cursor_little_endian(cursor, sizeof(int64_t));
}

static void put_text(Buffer *bytes, const char *text) {
    put_number(bytes, text ? (int64_t)strlen(text) : -1);
    buffer_append_text(bytes, text ? text : "");
}

static const char *take_text(Arena *arena, Cursor *cursor) {
    int64_t length = take_number(cursor);
    return length < 0 ? NULL : arena_slice_text(arena, cursor_take(cursor, (uint64_t)length));
}

static void put_texts(Buffer *bytes, const TextList *texts) {
    put_number(bytes, (int64_t)texts->count);
    for (size_t i = 0; i < texts->count; i++) {
        put_text(bytes, texts->items[i]);
    }
}

static TextList take_texts(Arena *arena, Cursor *cursor) {
    TextList texts = {0};
    for (int64_t left = take_number(cursor); left > 0 && !cursor->failed; left--) {
        vector_push(arena, &texts, take_text(arena, cursor));
    }
    return texts;
}

static void put_destination(Buffer *bytes, const HiveDestination *destination) {
    put_texts(bytes, &destination->values);
    put_text(bytes, destination->folder);
    buffer_append_byte(bytes, destination->is_new);
    buffer_append_byte(bytes, destination->had_folder);
    buffer_append_byte(bytes, destination->marked);
    put_texts(bytes, &destination->files);
    put_number(bytes, destination->row_count);
    put_number(bytes, destination->file_count);
    put_number(bytes, destination->byte_count);
    put_number(bytes, (int64_t)destination->old.count);
    for (size_t i = 0; i < destination->old.count; i++) {
        const StorageEntry *entry = &destination->old.items[i];
        put_text(bytes, entry->path);
        buffer_append_byte(bytes, (uint8_t)entry->kind);
        put_number(bytes, (int64_t)entry->size);
        put_number(bytes, entry->modified);
    }
}

static HiveDestination take_destination(Arena *arena, Cursor *cursor) {
    HiveDestination destination = {.values = take_texts(arena, cursor)};
    destination.folder = take_text(arena, cursor);
    destination.is_new = cursor_byte(cursor);
    destination.had_folder = cursor_byte(cursor);
    destination.marked = cursor_byte(cursor);
    destination.files = take_texts(arena, cursor);
    destination.row_count = take_number(cursor);
    destination.file_count = take_number(cursor);
    destination.byte_count = take_number(cursor);
    for (int64_t left = take_number(cursor); left > 0 && !cursor->failed; left--) {
        StorageEntry entry = {.path = take_text(arena, cursor)};
        entry.kind = (EntryKind)cursor_byte(cursor);
        entry.size = (uint64_t)take_number(cursor);
        entry.modified = take_number(cursor);
        vector_push(arena, &destination.old, entry);
    }
    return destination;
}

Slice hive_intent_encode(Arena *arena, const HiveIntent *intent) {
    Buffer *bytes = buffer_create(arena);
    buffer_append_byte(bytes, FORM_VERSION);
    put_text(bytes, intent->id);
    put_text(bytes, intent->database);
    put_text(bytes, intent->table);
    put_text(bytes, intent->location);
    put_number(bytes, intent->create_time);
    put_text(bytes, intent->staging);
    buffer_append_byte(bytes, (uint8_t)intent->phase);
    buffer_append_byte(bytes, intent->overwrite);
    buffer_append_byte(bytes, intent->creates_table);
    put_number(bytes, (int64_t)intent->destinations.count);
    for (size_t i = 0; i < intent->destinations.count; i++) {
        put_destination(bytes, &intent->destinations.items[i]);
    }
    return buffer_slice(bytes);
}

bool hive_intent_decode(Arena *arena, Slice bytes, HiveIntent *intent, Error *error) {
    Cursor cursor = cursor_over(bytes);
    if (cursor_byte(&cursor) != FORM_VERSION) {
        cursor_fail(&cursor);
    }
    *intent = (HiveIntent){.id = take_text(arena, &cursor)};
    intent->database = take_text(arena, &cursor);
    intent->table = take_text(arena, &cursor);
    intent->location = take_text(arena, &cursor);
    intent->create_time = take_number(&cursor);
    intent->staging = take_text(arena, &cursor);
    intent->phase = (HivePhase)cursor_byte(&cursor);
    intent->overwrite = cursor_byte(&cursor);
    intent->creates_table = cursor_byte(&cursor);
    for (int64_t left = take_number(&cursor); left > 0 && !cursor.failed; left--) {
        vector_push(arena, &intent->destinations, take_destination(arena, &cursor));
    }
    return !cursor.failed ||
           fail(error, ERROR_INTERNAL, "The record of an unfinished Hive write is damaged");
}
