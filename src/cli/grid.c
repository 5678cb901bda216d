#include "cli/grid.h"

typedef struct Grid {
    FILE *output;
    const ResultColumns *columns;
    size_t *widths;
} Grid;

static void print_rule(const Grid *grid) {
    for (size_t i = 0; i < grid->columns->count; i++) {
        fputc('+', grid->output);
        for (size_t dash = 0; dash < grid->widths[i] + 2; dash++) {
            fputc('-', grid->output);
        }
    }
    fputs("+\n", grid->output);
}

static void print_line(const Grid *grid, const char *const *cells) {
    for (size_t i = 0; i < grid->columns->count; i++) {
        int padding = (int)(grid->widths[i] - utf8_character_count(slice_of(cells[i])));
        int before = type_is_numeric(grid->columns->items[i].type) ? padding : 0;
        fprintf(grid->output, "| %*s%s%*s ", before, "", cells[i], padding - before, "");
    }
    fputs("|\n", grid->output);
}

void grid_print(FILE *output, const RowCollector *result, const TimeZone *zone) {
    Arena *arena = arena_create();
    size_t width = result->columns.count;
    size_t lines = result->rows.count + 1;
    Grid grid = {
        .output = output, .columns = &result->columns, .widths = arena_array(arena, size_t, width)};
    const char **cells = arena_array(arena, const char *, width *lines);
    for (size_t i = 0; i < width * lines; i++) {
        size_t column = i % width;
        Buffer text = {0};
        value_append_text(&text,
                          i < width ? value_text(result->columns.items[column].name)
                                    : result->rows.items[i / width - 1][column],
                          zone);
        size_t length = utf8_character_count(buffer_slice(&text));
        grid.widths[column] = MAXIMUM(grid.widths[column], length);
        cells[i] = buffer_finish(&text, arena);
    }
    print_rule(&grid);
    for (size_t line = 0; line < lines; line++) {
        print_line(&grid, cells + line * width);
        if (line == 0 || line == lines - 1) {
            print_rule(&grid);
        }
    }
    arena_destroy(arena);
}
