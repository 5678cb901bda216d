/* EXPLAIN: each lake scan's figures, then DuckDB's plan as an indented tree. ANALYZE runs the
 * query, and adds what each part did. */
#include "base/json.h"
#include "catalog/local/table.h"
#include "engine/compile.h"
#include "engine/engine.h"
#include "engine/spark/offload.h"

#include <ctype.h>
#include <string.h>

typedef struct Explaining {
    Arena *arena;
    RowSink *sink;
    const Sources *tables;
} Explaining;

static bool send_line(const Explaining *explaining, Slice line, Error *error) {
    Value value = value_text_slice(line);
    return explaining->sink->row(explaining->sink, &value, error);
}

static bool is_table_named(const Source *source, const char *text) {
    Buffer name = {0};
    local_append_table(&name, source->local);
    bool named = strstr(text, buffer_text(&name));
    buffer_release(&name);
    return named;
}

/* The table that a scan reads; for other operators, the only table below them, if it is local. */
static const Source *table_of(const Explaining *explaining, const json_t *node) {
    const char *name =
        json_string_value(json_object_get(json_object_get(node, "extra_info"), "Table"));
    for (size_t i = 0; name && i < explaining->tables->count; i++) {
        const Source *source = explaining->tables->items[i];
        if (source->kind == SOURCE_LOCAL && is_table_named(source, name)) {
            return source;
        }
    }
    const json_t *children = json_object_get(node, "children");
    return json_array_size(children) == 1 ? table_of(explaining, json_array_get(children, 0))
                                          : NULL;
}

static const char *column_named(const Source *source, Slice word) {
    int64_t number = 0;
    if (word.data[0] != 'c' ||
        !slice_to_integer((Slice){word.data + 1, word.length - 1}, &number) || number > INT32_MAX) {
        return NULL;
    }
    if (source->kind == SOURCE_LAKE) {
        bool read = (size_t)number < source->columns.count && source->columns.items[number]->needed;
        return read ? source->columns.items[number]->field.name : NULL;
    }
    const LocalColumn *column = local_column_by_id(source->local, (int32_t)number);
    bool read = column && source->columns.items[column - source->local->columns.items]->needed;
    return read ? column->field.name : NULL;
}

/* The user's name for a physical column, or NULL unless just one fits. */
static const char *user_name(const Explaining *explaining, const Source *table, Slice word) {
    const char *found = NULL;
    for (size_t i = 0; i < explaining->tables->count; i++) {
        const Source *source = explaining->tables->items[i];
        bool possible = !table || (source->kind == SOURCE_LOCAL && source->local == table->local);
        const char *name = possible ? column_named(source, word) : NULL;
        if (name && found && !name_equals(name, found)) {
            return NULL;
        }
        found = name ? name : found;
    }
    return found;
}

static void append_renamed(const Explaining *explaining, const Source *table, const char *text,
                           Buffer *line) {
    bool quoted = false;
    while (*text) {
        Slice word = {text, 1};
        while (isalnum((unsigned char)*text) &&
               (isalnum((unsigned char)text[word.length]) || text[word.length] == '_')) {
            word.length++;
        }
        quoted ^= *text == '\'';
        const char *name = quoted ? NULL : user_name(explaining, table, word);
        name = *text == '\n' ? " " : name;
        buffer_append_slice(line, name ? slice_of(name) : word);
        text += word.length;
    }
}

static void append_details(const Explaining *explaining, const json_t *node, Buffer *line) {
    const Source *table = table_of(explaining, node);
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(node, "extra_info"), key, value) {
        buffer_printf(line, "  [%s: ", key);
        if (table && strcmp(key, "Table") == 0) {
            buffer_printf(line, "%s.%s", table->database, table->name);
        } else if (json_is_string(value)) {
            append_renamed(explaining, table, json_string_value(value), line);
        }
        for (size_t i = 0; i < json_array_size(value); i++) {
            const char *part = json_string_value(json_array_get(value, i));
            buffer_append_text(line, i > 0 ? ", " : "");
            append_renamed(explaining, table, part ? part : "", line);
        }
        buffer_append_text(line, "]");
    }
}

static void append_work(const json_t *node, Buffer *line) {
    const json_t *seconds = json_object_get(node, "timing");
    if (seconds) {
        buffer_printf(line, "  (%lld rows, %.1f ms)",
                      json_integer_value(json_object_get(node, "intermediate_rows")),
                      json_number_value(seconds) * 1000);
    }
}

/* A profile begins with the operators that gather it. */
static const json_t *profiled_operators(const json_t *profile) {
    const json_t *nodes = json_object_get(profile, "operator");
    for (;;) {
        const json_t *first = json_array_get(nodes, 0);
        const char *type = json_text_at(first, "type");
        if (!type ||
            (strcmp(type, "RESULT_COLLECTOR") != 0 && strcmp(type, "EXPLAIN_ANALYZE") != 0)) {
            return nodes;
        }
        nodes = json_object_get(first, "children");
    }
}

static bool send_nodes(const Explaining *explaining, const json_t *nodes, int depth, Error *error) {
    bool sent = true;
    for (size_t i = 0; sent && i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        const char *name = json_text_at(node, json_object_get(node, "timing") ? "type" : "name");
        Buffer line = {0};
        buffer_printf(&line, "%*s%s", 2 * depth, "", name ? name : "");
        append_work(node, &line);
        append_details(explaining, node, &line);
        sent = send_line(explaining, buffer_slice(&line), error) &&
               send_nodes(explaining, json_object_get(node, "children"), depth + 1, error);
        buffer_release(&line);
    }
    return sent;
}

static bool send_scans(const Explaining *explaining, const Compiled *compiled, bool analyze,
                       Error *error) {
    bool sent = true;
    for (size_t i = 0; sent && i < compiled->scans.count; i++) {
        Scan *scan = compiled->scans.items[i];
        sent =
            send_line(explaining, slice_of(scan_describe(scan, explaining->arena)), error) &&
            (!analyze ||
             send_line(explaining, slice_of(scan_describe_work(scan, explaining->arena)), error));
    }
    return sent;
}

static bool begin_plan(const Explaining *explaining, const Offload *offload, Error *error) {
    return rows_begin_text(explaining->sink, explaining->arena, (const char *[]){"Query Plan"}, 1,
                           error) &&
           (!offload->reason || send_line(explaining, slice_of(offload->reason), error));
}

bool engine_explain(Binder *binder, Query *query, bool analyze, RowSink *sink, Error *error) {
    Arena *arena = binder_arena(binder);
    int64_t start = clock_monotonic();
    Compiled compiled = {0};
    DbRows rows = {0};
    Offload offload = {0};
    if (!offload_compile(binder, query, true, &compiled, &offload, error)) {
        return false;
    }
    Explaining explaining = {.arena = arena, .sink = sink, .tables = &compiled.tables};
    if (offload.sql) {
        return (!analyze ||
                fail(error, ERROR_NOT_SUPPORTED,
                     "Tarn does not support EXPLAIN ANALYZE of a query that runs on Spark")) &&
               begin_plan(&explaining, &offload, error) &&
               send_scans(&explaining, &compiled, false, error) &&
               send_line(&explaining, slice_of(offload.sql), error);
    }
    if (!db_query(binder_session(binder)->connection, arena,
                  arena_printf(arena, "EXPLAIN (%sFORMAT json) %s", analyze ? "ANALYZE, " : "",
                               compiled.sql),
                  DB_NO_PARAMETERS, &rows, error)) {
        return false;
    }
    const char *total =
        arena_printf(arena, "Total: %.1f ms", (double)(clock_monotonic() - start) / 1000);
    compiled_finish(&compiled);
    Slice text = rows.items[0][1].bytes;
    json_error_t problem;
    const json_t *plan =
        json_own(arena, json_loadb(text.data, text.length, JSON_ALLOW_NUL, &problem));
    if (!plan) {
        return fail(error, ERROR_INTERNAL, "The plan cannot be shown: %s", problem.text);
    }
    return begin_plan(&explaining, &offload, error) &&
           send_scans(&explaining, &compiled, analyze, error) &&
           send_nodes(&explaining, analyze ? profiled_operators(plan) : plan, 0, error) &&
           (!analyze || send_line(&explaining, slice_of(total), error));
}
