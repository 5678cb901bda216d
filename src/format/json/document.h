/* Parses a line of JSON, keeping its numbers as they were written. Jansson would round a decimal to
 * a double, so it is given each number's index in its place. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <jansson.h>

/* `{0}` with an arena is ready to parse, again and again. */
typedef struct JsonDocument {
    Arena *arena;
    Buffer *indexed;
    VECTOR(Slice) numbers; /* views of the line */
} JsonDocument;

/* The caller releases the result. A failure has the parser's words, and no file name. */
json_t *json_document_parse(JsonDocument *document, Slice line, Error *error);
/* A string's contents, a number or truth value as written, or compact JSON for the rest. It lies
 * in `arena` or in the line. */
Slice json_document_text(const JsonDocument *document, Arena *arena, const json_t *node);
