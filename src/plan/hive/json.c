/* get_json_object and json_tuple. Text that is not JSON gives NULL. */
#include "plan/hive/rules.h"
#include "plan/hive/text_form.h"
#include "plan/typing/json_text.h"

#include <ctype.h>
#include <string.h>

enum {
    FLAGS = JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL,
    LONG_DIGITS = 19,
};

/* Marks a string that stands for an integer too long for Jansson: two of Unicode's noncharacters.
 */
#define LONG_INTEGER "\xEF\xBF\xBF\xEF\xBF\xBE"

/* Hive takes integers of any length, and tabs and line ends within strings. */
static void mend(Buffer *out, Slice text) {
    bool in_string = false;
    for (size_t i = 0, length = 1; i < text.length; i += length) {
        const char *next = text.data + i;
        length = in_string && *next == '\\' && i + 1 < text.length ? 2 : 1;
        in_string ^= *next == '"';
        bool whole = !in_string && (*next == '-' || isdigit((uint8_t)*next));
        for (bool number = whole; number && i + length < text.length; length += number) {
            number =
                isdigit((uint8_t)next[length]) || (next[length] && strchr(".eE+-", next[length]));
            whole &= !number || isdigit((uint8_t)next[length]);
        }
        if (whole && length >= LONG_DIGITS) {
            buffer_printf(out, "\"" LONG_INTEGER "%.*s\"", (int)length, next);
        } else if (in_string && (uint8_t)*next < ' ') {
            buffer_printf(out, "\\u%04x", *next);
        } else {
            buffer_append(out, next, length);
        }
    }
}

static json_t *parse(Slice text) {
    json_t *document = text.length > 0 ? json_loadb(text.data, text.length, FLAGS, NULL) : NULL;
    if (!document && text.length > 0) {
        Buffer mended = {0};
        mend(&mended, text);
        document = json_loadb(mended.data, mended.length, FLAGS, NULL);
        buffer_release(&mended);
    }
    return document;
}

/* As Jackson writes it, with no spaces. A string at the top goes without its quotes. */
static void append_json(Buffer *out, json_t *json, bool at_top) {
    if (json_is_object(json) || json_is_array(json)) {
        buffer_append_text(out, json_is_array(json) ? "[" : "{");
        for (size_t i = 0; i < json_array_size(json); i++) {
            buffer_append(out, ",", i > 0);
            append_json(out, json_array_get(json, i), false);
        }
        for (void *entry = json_object_iter(json); entry;
             entry = json_object_iter_next(json, entry)) {
            buffer_append(out, ",", entry != json_object_iter(json));
            json_append_string(
                out, (Slice){json_object_iter_key(entry), json_object_iter_key_len(entry)});
            buffer_append_byte(out, ':');
            append_json(out, json_object_iter_value(entry), false);
        }
        buffer_append_text(out, json_is_array(json) ? "]" : "}");
    } else if (json_is_string(json)) {
        Slice text = {json_string_value(json), json_string_length(json)};
        if (text_starts_with(text.data, LONG_INTEGER)) {
            buffer_append_text(out, text.data + strlen(LONG_INTEGER));
        } else {
            (at_top ? buffer_append_slice : json_append_string)(out, text);
        }
    } else if (json_is_real(json)) {
        hive_append_value(out, value_double(json_real_value(json)));
    } else {
        json_append_document(out, json);
    }
}

/* These two return a new reference, or NULL for nothing. */

/* Of an array, the members of its objects, with those that are arrays run together. */
static json_t *select_member(json_t *json, Slice key) {
    if (!json_is_array(json)) {
        return json_incref(json_object_getn(json, key.data, key.length));
    }
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_t *member = json_object_getn(json_array_get(json, i), key.data, key.length);
        if (member && !json_is_null(member)) {
            (json_is_array(member) ? json_array_extend : json_array_append)(found, member);
        }
    }
    json_t *result = json_array_size(found) > 0 ? json_incref(found) : NULL;
    json_decref(found);
    return result;
}

/* `indexes` is a run such as [0][*]. Several results make an array. */
static json_t *select_elements(json_t *json, Slice indexes) {
    json_t *found = json_pack("[O]", json);
    for (Slice piece = {0}; slice_split(&indexes, ']', &piece) && indexes.data;) {
        Slice inside = piece.length > 0 ? (Slice){piece.data + 1, piece.length - 1} : piece;
        int64_t index = -1;
        bool all = slice_is(inside, "*");
        bool valid = all || slice_to_integer(inside, &index);
        json_t *next = json_array();
        for (size_t i = 0; valid && i < json_array_size(found); i++) {
            json_t *array = json_array_get(found, i);
            if (all) {
                json_array_extend(next, array);
            } else {
                json_array_append(next, json_array_get(array, (size_t)index));
            }
        }
        json_decref(found);
        found = next;
    }
    json_t *result = json_incref(json_array_size(found) > 1 ? found : json_array_get(found, 0));
    json_decref(found);
    return result;
}

static json_t *replaced(json_t *old, json_t *new) {
    json_decref(old);
    return new;
}

/* (document, path), where a path is $ and then any of .key, [n] and [*]. */
static Value get_object(Call *call) {
    Slice path = call->arguments[1].bytes;
    if (path.length == 0 || *path.data != '$') {
        return (Value){0};
    }
    json_t *json = parse(call->arguments[0].bytes);
    Slice step = {0};
    for (size_t depth = 0; json && slice_split(&path, '.', &step); depth++) {
        const char *bracket = memchr(step.data, '[', step.length);
        Slice key = {step.data, bracket ? (size_t)(bracket - step.data) : step.length};
        bool at_root = depth == 0 ? key.length == 1 : depth == 1 && key.length == 0 && bracket;
        if (!at_root) {
            /* Hive reads a document as an array only for a path that begins with an index. */
            bool follows_root = step.data == call->arguments[1].bytes.data + 2;
            bool valid = depth > 0 && !(follows_root && json_is_array(json));
            json = replaced(json, valid ? select_member(json, key) : NULL);
        }
        if (json && bracket) {
            json =
                replaced(json, select_elements(json, (Slice){bracket, step.length - key.length}));
        }
    }
    bool found = json && !json_is_null(json);
    if (found) {
        append_json(call->buffer, json, true);
    }
    json_decref(json);
    return found ? call_string(call) : (Value){0};
}

/* (document, key, ...): an array with an item for each key. */
static Value get_fields(Call *call) {
    json_t *json = parse(call->arguments[0].bytes);
    Buffer text = {0};
    for (size_t i = 1; i < call->count; i++) {
        Slice key = call->arguments[i].bytes;
        json_t *member = key.data ? json_object_getn(json, key.data, key.length) : NULL;
        Value item = {0};
        if (member && !json_is_null(member)) {
            text.length = 0;
            append_json(&text, member, true);
            item = value_text_slice(arena_slice(call->arena, buffer_slice(&text)));
        }
        call_add_item(call, item);
    }
    buffer_release(&text);
    json_decref(json);
    return call_array(call);
}

const Function hive_json_functions[] = {
    {"hive.get_json_object", "tt", RESULT_TEXT, .evaluate = get_object},
    {"hive.json_fields", .evaluate = get_fields, .flags = FUNCTION_TAKES_NULL},
    {0},
};
