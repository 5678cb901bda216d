#include "metastore/partition_name.h"

#include "metastore/hive_type.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void append_escaped(Buffer *name, const char *text) {
    for (const char *next = text; *next; next++) {
        uint8_t byte = (uint8_t)*next;
        if (byte < ' ' || byte == 0x7F || strchr("\"#%'*/:=?\\{[]^", byte)) {
            buffer_printf(name, "%%%02X", byte);
        } else {
            buffer_append_byte(name, byte);
        }
    }
}

const char *partition_name_make(Arena *arena, const MetaColumns *keys, const TextList *values) {
    Buffer name = {0};
    for (size_t i = 0; i < keys->count && i < values->count; i++) {
        buffer_append_text(&name, i > 0 ? "/" : "");
        append_escaped(&name, hive_name_fold(arena, keys->items[i].name));
        buffer_append_byte(&name, '=');
        append_escaped(&name, *values->items[i] ? values->items[i] : META_NULL_PARTITION);
    }
    return buffer_finish(&name, arena);
}

const char *partition_name_unescape(Arena *arena, Slice text) {
    char *plain = arena_array(arena, char, text.length + 2);
    char *end = plain;
    for (size_t i = 0; i < text.length; i++) {
        const char *at = &text.data[i];
        if (*at != '%' || i + 2 >= text.length || !isxdigit((uint8_t)at[1]) ||
            !isxdigit((uint8_t)at[2])) {
            *end++ = *at;
            continue;
        }
        /* Hive reads the two digits as a character, not as a byte of UTF-8. */
        long code = strtol((char[]){at[1], at[2], 0}, NULL, 16);
        if (code == 0 || code >= 0x80) {
            *end++ = (char)(0xC0 | code >> 6);
            code = 0x80 | (code & 0x3F);
        }
        *end++ = (char)code;
        i += 2;
    }
    return plain;
}

bool partition_name_parse(Arena *arena, const MetaColumns *keys, const char *name,
                          TextList *values) {
    *values =
        (TextList){.items = arena_array(arena, const char *, keys->count), .capacity = keys->count};
    Slice rest = slice_of(name);
    Slice part;
    while (slice_split(&rest, '/', &part)) {
        const char *equals = memchr(part.data, '=', part.length);
        if (!equals || values->count == keys->count) {
            return false;
        }
        Slice key = {part.data, (size_t)(equals - part.data)};
        const char *expected = keys->items[values->count].name;
        if (!slice_is_word(key, expected) &&
            !name_equals(partition_name_unescape(arena, key), expected)) {
            return false;
        }
        Slice value = {equals + 1, part.length - key.length - 1};
        values->items[values->count++] = partition_name_unescape(arena, value);
    }
    return values->count == keys->count;
}
