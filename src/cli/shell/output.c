#include "cli/shell/output.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unicode/utf8.h>
#include <wchar.h>

enum {
    BINARY_CHARSET = 63,
    /* A table's widths are taken from this much. A wider value further on widens its column. */
    HELD_ROWS = 10000,
    HELD_BYTES = 32 << 20,
    WIDEST_PADDING = 1000,
};

typedef struct Cell {
    Slice text;
    size_t width;
} Cell;

typedef struct Output {
    const MYSQL_FIELD *fields;
    size_t count;
    Watch *watch;
    Arena *arena;
    Buffer *line;
    uint64_t rows;

    Cell *names;
    size_t *widths;
    Arena *held_arena;
    VECTOR(Cell *) held;
    bool has_heading;
} Output;

static bool is_number(const MYSQL_FIELD *field) {
    return IS_NUM(field->type);
}

static bool is_binary(const MYSQL_FIELD *field) {
    return field->type == MYSQL_TYPE_BIT ||
           (field->charsetnr == BINARY_CHARSET && field->type >= MYSQL_TYPE_TINY_BLOB);
}

static void flush_line(Output *output) {
    watch_make_room(output->watch);
    fwrite(buffer_text(output->line), 1, output->line->length, stdout);
    output->line->length = 0;
}

static void append_repeated(Buffer *line, char c, size_t count) {
    memset(buffer_reserve(line, count + 1), c, count);
    line->length += count;
}

/* Escapes what would break the layout or command the terminal. Returns the columns that it takes.
 */
static size_t append_visibly(Buffer *out, Slice text, bool keeps_lines) {
    size_t width = 0;
    for (size_t at = 0; at < text.length;) {
        size_t start = at;
        UChar32 character = 0;
        U8_NEXT((const uint8_t *)text.data, at, text.length, character);
        bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0);
        bool is_layout = character == '\n' || character == '\t';
        size_t before = out->length;
        if (!is_control || (is_layout && keeps_lines)) {
            buffer_append(out, text.data + start, at - start);
            int columns = wcwidth(character);
            width += columns < 0 ? 1 : (size_t)columns;
            continue;
        }
        if (is_layout) {
            buffer_append_text(out, character == '\n' ? "\\n" : "\\t");
        } else {
            buffer_printf(out, "\\x%02X", (uint8_t)text.data[at - 1]);
        }
        width += out->length - before;
    }
    return width;
}

static Cell make_cell(Arena *arena, Slice value, bool keeps_lines) {
    Buffer text = {0};
    size_t width = append_visibly(&text, value.data ? value : slice_of("NULL"), keeps_lines);
    return (Cell){.text = slice_of(buffer_finish(&text, arena)), .width = width};
}

static void write_rule(Output *output) {
    for (size_t i = 0; i < output->count; i++) {
        buffer_append_byte(output->line, '+');
        append_repeated(output->line, '-', output->widths[i] + 2);
    }
    buffer_append_text(output->line, "+\n");
    flush_line(output);
}

static void write_cells(Output *output, const Cell *cells) {
    for (size_t i = 0; i < output->count; i++) {
        size_t padding = output->widths[i] - MINIMUM(cells[i].width, output->widths[i]);
        size_t before = is_number(&output->fields[i]) && cells != output->names ? padding : 0;
        buffer_append_byte(output->line, '|');
        append_repeated(output->line, ' ', before + 1);
        buffer_append_slice(output->line, cells[i].text);
        append_repeated(output->line, ' ', padding - before + 1);
    }
    buffer_append_text(output->line, "|\n");
    flush_line(output);
}

static void write_held(Output *output) {
    if (!output->has_heading) {
        write_rule(output);
        write_cells(output, output->names);
        write_rule(output);
        output->has_heading = true;
    }
    for (size_t i = 0; i < output->held.count; i++) {
        write_cells(output, output->held.items[i]);
    }
    arena_reset(output->held_arena);
    memset(&output->held, 0, sizeof output->held);
}

static void table_row(Output *output, const Slice *values) {
    Cell *cells = arena_array(output->held_arena, Cell, output->count);
    for (size_t i = 0; i < output->count; i++) {
        cells[i] = make_cell(output->held_arena, values[i], false);
        output->widths[i] = MAXIMUM(output->widths[i], MINIMUM(cells[i].width, WIDEST_PADDING));
    }
    vector_push(output->held_arena, &output->held, cells);
    if (output->held.count == HELD_ROWS || arena_size(output->held_arena) > HELD_BYTES) {
        write_held(output);
    }
}

static void table_end(Output *output) {
    write_held(output);
    if (output->rows > 0) {
        write_rule(output);
    }
}

static void vertical_row(Output *output, const Slice *values) {
    size_t widest = 0;
    for (size_t i = 0; i < output->count; i++) {
        widest = MAXIMUM(widest, output->names[i].width);
    }
    const char *stars = "***************************";
    buffer_printf(output->line, "%s %" PRIu64 ". row %s\n", stars, output->rows + 1, stars);
    for (size_t i = 0; i < output->count; i++) {
        append_repeated(output->line, ' ', widest - output->names[i].width);
        buffer_printf(output->line, "%s: ", output->names[i].text.data);
        append_visibly(output->line, values[i].data ? values[i] : slice_of("NULL"), true);
        buffer_append_byte(output->line, '\n');
    }
    flush_line(output);
}

/* NULL is an empty field, and an empty text is "". */
static void csv_row(Output *output, const Slice *values) {
    for (size_t i = 0; i < output->count; i++) {
        Slice value = values[i];
        bool needs_quotes = value.data && value.length == 0;
        for (size_t at = 0; value.data && at < value.length && !needs_quotes; at++) {
            needs_quotes = strchr(",\"\r\n", value.data[at]) != NULL;
        }
        if (needs_quotes) {
            buffer_append_quoted(output->line, value, '"');
        } else {
            buffer_append_slice(output->line, value);
        }
        buffer_append_byte(output->line, i + 1 < output->count ? ',' : '\n');
    }
    flush_line(output);
}

static void csv_begin(Output *output) {
    Slice *names = arena_array(output->arena, Slice, output->count);
    for (size_t i = 0; i < output->count; i++) {
        names[i] = slice_of(output->fields[i].name);
    }
    csv_row(output, names);
}

static void append_json_text(Buffer *out, Slice text) {
    Buffer valid = {0};
    buffer_append_as_utf8(&valid, text);
    json_t *string = json_stringn(buffer_text(&valid), valid.length);
    size_t room = 6 * valid.length + 2;
    char *end = buffer_reserve(out, room);
    out->length += json_dumpb(string, end, room, JSON_ENCODE_ANY);
    json_decref(string);
    buffer_release(&valid);
}

/* Numbers keep their digits. NaN, the infinities and the year 0000 are not JSON's, and go as text.
 */
static bool is_json_already(const MYSQL_FIELD *field, Slice value) {
    if (!is_number(field)) {
        return field->type == MYSQL_TYPE_JSON;
    }
    json_t *number =
        json_loadb(value.data, value.length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    json_decref(number);
    return number != NULL;
}

static void json_row(Output *output, const Slice *values) {
    buffer_append_text(output->line, output->rows == 0 ? "[\n{" : ",\n{");
    for (size_t i = 0; i < output->count; i++) {
        append_json_text(output->line, slice_of(output->fields[i].name));
        buffer_append_text(output->line, ": ");
        if (!values[i].data) {
            buffer_append_text(output->line, "null");
        } else if (is_json_already(&output->fields[i], values[i])) {
            buffer_append_slice(output->line, values[i]);
        } else {
            append_json_text(output->line, values[i]);
        }
        buffer_append_text(output->line, i + 1 < output->count ? ", " : "}");
    }
    flush_line(output);
}

static void json_end(Output *output) {
    buffer_append_text(output->line, output->rows == 0 ? "[]\n" : "\n]\n");
    flush_line(output);
}

static const struct {
    void (*begin)(Output *output);
    void (*row)(Output *output, const Slice *values);
    void (*end)(Output *output);
} FORMATS[] = {
    [OUTPUT_TABLE] = {.row = table_row, .end = table_end},
    [OUTPUT_CSV] = {.begin = csv_begin, .row = csv_row},
    [OUTPUT_JSON] = {.row = json_row, .end = json_end},
    [OUTPUT_VERTICAL] = {.row = vertical_row},
};

/* NULL has no data, and bytes become hexadecimal. */
static Slice *read_values(Arena *arena, const Output *output, MYSQL_RES *result, MYSQL_ROW row) {
    const unsigned long *lengths = mysql_fetch_lengths(result);
    Slice *values = arena_array(arena, Slice, output->count);
    for (size_t i = 0; i < output->count; i++) {
        values[i] = (Slice){row[i], row[i] ? lengths[i] : 0};
        if (row[i] && is_binary(&output->fields[i])) {
            Buffer hex = {0};
            buffer_append_text(&hex, "0x");
            buffer_append_hex(&hex, values[i]);
            values[i] = slice_of(buffer_finish(&hex, arena));
        }
    }
    return values;
}

uint64_t output_result(MYSQL *connection, MYSQL_RES *result, OutputFormat format, Watch *watch) {
    Arena *arena = arena_create();
    size_t count = mysql_num_fields(result);
    Output output = {
        .fields = mysql_fetch_fields(result),
        .count = count,
        .watch = watch,
        .arena = arena,
        .line = buffer_create(arena),
        .names = arena_array(arena, Cell, count),
        .widths = arena_array(arena, size_t, count),
        .held_arena = arena_create_child(arena),
    };
    for (size_t i = 0; i < count; i++) {
        output.names[i] = make_cell(arena, slice_of(output.fields[i].name), false);
        output.widths[i] = output.names[i].width;
    }
    Arena *row_arena = arena_create_child(arena);
    MYSQL_ROW row = mysql_fetch_row(result);
    if (FORMATS[format].begin && mysql_errno(connection) == 0) {
        FORMATS[format].begin(&output);
    }
    for (; row && !watch_was_interrupted(watch) && !ferror(stdout); row = mysql_fetch_row(result)) {
        FORMATS[format].row(&output, read_values(row_arena, &output, result, row));
        output.rows++;
        arena_reset(row_arena);
    }
    if (FORMATS[format].end && !row && mysql_errno(connection) == 0) {
        FORMATS[format].end(&output);
    }
    arena_destroy(arena);
    return output.rows;
}
