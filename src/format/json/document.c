#include "format/json/document.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool accept_any(Slice text, size_t *position, const char *choices) {
    bool found =
        *position < text.length && text.data[*position] && strchr(choices, text.data[*position]);
    *position += found;
    return found;
}

static bool pass_digits(Slice text, size_t *position) {
    size_t start = *position;
    while (*position < text.length && isdigit((uint8_t)text.data[*position])) {
        ++*position;
    }
    return *position > start;
}

static bool pass_number(Slice text, size_t *position) {
    accept_any(text, position, "-");
    if (!pass_digits(text, position) ||
        (accept_any(text, position, ".") && !pass_digits(text, position))) {
        return false;
    }
    if (!accept_any(text, position, "eE")) {
        return true;
    }
    accept_any(text, position, "+-");
    return pass_digits(text, position);
}

static void pass_string(Slice text, size_t *position) {
    size_t end = *position + 1;
    while (end < text.length && text.data[end] != '"') {
        end += text.data[end] == '\\' ? 2 : 1;
    }
    *position = MINIMUM(end + 1, text.length);
}

static bool index_numbers(JsonDocument *document, Slice line, Error *error) {
    Buffer *indexed = document->indexed;
    size_t copied = 0;
    for (size_t position = 0; position < line.length;) {
        size_t start = position;
        char byte = line.data[start];
        if (byte == '"') {
            pass_string(line, &position);
        } else if (byte != '-' && !isdigit((uint8_t)byte)) {
            position++;
        } else if (pass_number(line, &position)) {
            buffer_append_as_utf8(indexed, (Slice){line.data + copied, start - copied});
            buffer_printf(indexed, "%zu ", document->numbers.count);
            vector_push(document->arena, &document->numbers,
                        (Slice){line.data + start, position - start});
            copied = position;
        } else {
            return fail(error, ERROR_UNREADABLE_FILE, "a malformed number");
        }
    }
    buffer_append_as_utf8(indexed, (Slice){line.data + copied, line.length - copied});
    return true;
}

json_t *json_document_parse(JsonDocument *document, Slice line, Error *error) {
    if (!document->indexed) {
        document->indexed = buffer_create(document->arena);
    }
    document->indexed->length = 0;
    document->numbers.count = 0;
    if (!index_numbers(document, line, error)) {
        return NULL;
    }
    json_error_t failure;
    json_t *root = json_loadb(document->indexed->data, document->indexed->length,
                              JSON_ALLOW_NUL | JSON_DECODE_ANY, &failure);
    if (!root) {
        /* What it quotes after this may be an index, not the user's number. */
        const char *quotation = strstr(failure.text, " near '");
        int length = (int)(quotation ? (size_t)(quotation - failure.text) : strlen(failure.text));
        error_set(error, ERROR_UNREADABLE_FILE, "%.*s", length, failure.text);
    }
    return root;
}

static int append_piece(const char *piece, size_t size, void *buffer) {
    buffer_append(buffer, piece, size);
    return 0;
}

/* Jansson's own text of the node, with each index turned back into its number. */
static void append_compact(const JsonDocument *document, const json_t *node, Buffer *output) {
    Buffer dumped = {0};
    json_dump_callback(node, append_piece, &dumped, JSON_COMPACT | JSON_ENCODE_ANY);
    Slice text = {buffer_text(&dumped), dumped.length};
    for (size_t position = 0; position < text.length;) {
        size_t start = position;
        if (pass_digits(text, &position)) {
            buffer_append_slice(output,
                                document->numbers.items[strtoull(text.data + start, NULL, 10)]);
            continue;
        }
        if (text.data[start] == '"') {
            pass_string(text, &position);
        } else {
            position++;
        }
        buffer_append(output, text.data + start, position - start);
    }
    buffer_release(&dumped);
}

Slice json_document_text(const JsonDocument *document, Arena *arena, const json_t *node) {
    if (json_is_string(node)) {
        return arena_slice(arena, (Slice){json_string_value(node), json_string_length(node)});
    }
    if (json_is_integer(node)) {
        return document->numbers.items[json_integer_value(node)];
    }
    if (json_is_boolean(node)) {
        return slice_of(json_is_true(node) ? "true" : "false");
    }
    Buffer text = {0};
    append_compact(document, node, &text);
    return slice_of(buffer_finish(&text, arena));
}
