/* LOAD DATA INFILE. The file's records become INSERTs of rows of literals, which all belong to this
 * one statement, and so are undone together. */
#include "catalog/locations.h"
#include "catalog/resolve.h"
#include "command/files.h"
#include "command/lake/lake.h"
#include "command/names.h"
#include "engine/engine.h"
#include "format/text/records.h"

#include <inttypes.h>

enum {
    READ_SIZE = 1 << 20,
    BATCH_BYTES = 16 << 20,
    /* A lake table commits each INSERT by itself, so it gets only one. */
    LAKE_BATCH_BYTES = 256 << 20,
};

/* A place in a SET expression where a field of the record goes. */
typedef struct Slot {
    Node *node;
    size_t field;
} Slot;

typedef struct Load {
    Command *command;
    const LoadStatement *statement;
    StorageFile *file; /* NULL with LOCAL */
    uint64_t offset;
    char *piece;
    InsertStatement insert;
    VECTOR(Slot) slots;
    Arena *batch; /* holds the next two */
    Nodes rows;
    VECTOR(uint64_t) lines;
    uint64_t record_count;
} Load;

static bool read_piece(void *context, Slice *piece, Error *error) {
    Load *load = context;
    if (!load->file) {
        return load->command->client_file->read(load->command->client_file, piece, error);
    }
    size_t size = MINIMUM(storage_file_size(load->file) - load->offset, READ_SIZE);
    *piece = (Slice){load->piece, size};
    load->offset += size;
    return size == 0 || storage_read(load->file, load->offset - size, load->piece, size, error);
}

static bool open_file(Load *load, Error *error) {
    Command *command = load->command;
    if (load->statement->local) {
        return command->client_file
                   ? command->client_file->request(command->client_file, load->statement->path,
                                                   error)
                   : fail(error, ERROR_NOT_SUPPORTED, "LOAD DATA LOCAL needs a client connection");
    }
    load->piece = arena_allocate(command->arena, READ_SIZE, 1);
    load->file = storage_open(locations_access(command->session, command->arena), command->arena,
                              load->statement->path, error);
    return load->file != NULL;
}

static const char *name_of(const Node *node) {
    return node->kind == NODE_VARIABLE ? node->variable.name
                                       : node->column.parts.items[node->column.parts.count - 1];
}

static bool find_slots(const Node *node, void *context) {
    Load *load = context;
    const Nodes *fields = &load->statement->fields;
    bool is_name = node->kind == NODE_COLUMN ||
                   (node->kind == NODE_VARIABLE && node->variable.scope == NAMED_USER);
    for (size_t i = fields->count; is_name && i > 0; i--) {
        const Node *field = fields->items[i - 1];
        if (field->kind == node->kind && name_equals(name_of(field), name_of(node))) {
            vector_push(load->command->arena, &load->slots, (Slot){(Node *)node, i - 1});
            return true;
        }
    }
    return node_each_child(node, find_slots, context);
}

static bool is_loaded_directly(const LoadStatement *statement, const Node *field) {
    for (size_t i = 0; i < statement->assignments.count; i++) {
        if (name_equals(name_of(statement->assignments.items[i].column), name_of(field))) {
            return false;
        }
    }
    return field->kind == NODE_COLUMN;
}

static bool plan(Load *load, Error *error) {
    const LoadStatement *statement = load->statement;
    Arena *arena = load->command->arena;
    if (statement->assignments.count > 0 && statement->fields.count == 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn supports LOAD DATA's SET only after a list of the file's columns");
    }
    load->insert = (InsertStatement){.table = statement->table,
                                     .partition = statement->partition,
                                     .ignore = statement->ignore,
                                     .replace = statement->replace};
    for (size_t i = 0; i < statement->fields.count; i++) {
        if (is_loaded_directly(statement, statement->fields.items[i])) {
            vector_push(arena, &load->insert.columns, name_of(statement->fields.items[i]));
        }
    }
    for (size_t i = 0; i < statement->assignments.count; i++) {
        vector_push(arena, &load->insert.columns, name_of(statement->assignments.items[i].column));
        find_slots(statement->assignments.items[i].value, load);
    }
    return true;
}

static const Node *new_node(Arena *arena, Node node) {
    node.text = slice_of("");
    return arena_copy(arena, &node, sizeof node);
}

static bool add_assigned(Load *load, const Record *record, Nodes *cells, Error *error) {
    const Assignments *assignments = &load->statement->assignments;
    for (size_t i = 0; i < load->slots.count; i++) {
        Slot slot = load->slots.items[i];
        slot.node->kind = NODE_LITERAL;
        slot.node->literal = (Literal){.value = record->fields.items[slot.field]};
    }
    bool fine = true;
    for (size_t i = 0; fine && i < assignments->count; i++) {
        const Node *cell = assignments->items[i].value;
        if (cell->kind != NODE_DEFAULT) {
            Arena *scratch = arena_create();
            Value value = {0};
            fine = engine_evaluate(binder_create(load->command->session, scratch, (Values){0}),
                                   cell, NULL, &value, NULL, error);
            cell =
                new_node(load->batch, (Node){.kind = NODE_LITERAL,
                                             .literal = {.value = value_copy(load->batch, value)}});
            arena_destroy(scratch);
        }
        vector_push(load->batch, cells, cell);
    }
    return fine;
}

static bool add_row(Load *load, const Record *record, Error *error) {
    const Nodes *fields = &load->statement->fields;
    if (fields->count > 0 && record->fields.count != fields->count) {
        return fail(error, ERROR_VALUE_COUNT, "Line %" PRIu64 " has %zu fields, not %zu",
                    record->line, record->fields.count, fields->count);
    }
    Nodes cells = {0};
    for (size_t i = 0; i < record->fields.count; i++) {
        if (fields->count == 0 || is_loaded_directly(load->statement, fields->items[i])) {
            Node cell = {.kind = NODE_LITERAL, .literal = {.value = record->fields.items[i]}};
            vector_push(load->batch, &cells, new_node(load->batch, cell));
        }
    }
    if (!add_assigned(load, record, &cells, error)) {
        error_prefix(error, "Line %" PRIu64, record->line);
        return false;
    }
    vector_push(load->batch, &load->rows,
                new_node(load->batch, (Node){.kind = NODE_ROW, .list = cells}));
    vector_push(load->batch, &load->lines, record->line);
    load->record_count++;
    return true;
}

static const Node *insert_of(Load *load, Arena *arena, size_t first, size_t count) {
    InsertStatement *insert = arena_copy(arena, &load->insert, sizeof *insert);
    Nodes rows = {.items = load->rows.items + first, .count = count};
    insert->source = new_node(arena, (Node){.kind = NODE_VALUES, .list = rows});
    return new_node(arena, (Node){.kind = NODE_INSERT, .insert = insert});
}

static bool is_lake(const Load *load) {
    return is_external(load->command->session, load->statement->table);
}

static bool check_rows(Load *load, size_t first, size_t count, Error *error) {
    Command part = *load->command;
    part.arena = arena_create();
    part.statement = insert_of(load, part.arena, first, count);
    bool fine = is_lake(load)
                    ? command_lake_check_insert(&part, error)
                    : engine_check_modify(binder_create(part.session, part.arena, (Values){0}),
                                          part.statement, error);
    arena_destroy(part.arena);
    return fine;
}

/* Binding converts each literal, so halving finds the first row that does not fit. */
static void name_line(Load *load, Error *error) {
    size_t first = 0;
    size_t count = load->rows.count;
    while (count > 1) {
        bool fine = check_rows(load, first, count / 2, &(Error){0});
        first += fine ? count / 2 : 0;
        count = fine ? count - count / 2 : count / 2;
    }
    Error own = {0};
    if (check_rows(load, first, 1, &own) || own.code != error->code) {
        error_prefix(error, "Lines %" PRIu64 " to %" PRIu64, load->lines.items[0],
                     load->lines.items[load->lines.count - 1]);
    } else if (own.code == ERROR_VALUE_COUNT) {
        error_set(error, own.code,
                  "Line %" PRIu64 " has %zu fields, which is not one for each column; check FIELDS "
                  "TERMINATED BY and ENCLOSED BY",
                  load->lines.items[first], load->rows.items[first]->list.count);
    } else {
        error_set(error, own.code, "Line %" PRIu64 ": %s", load->lines.items[first], own.message);
    }
}

static bool flush(Load *load, Error *error) {
    Command part = *load->command;
    part.arena = arena_create();
    part.outcome = (Outcome){0};
    part.statement = insert_of(load, part.arena, 0, load->rows.count);
    bool inserted = is_lake(load)
                        ? command_lake_insert(&part, error)
                        : engine_modify(binder_create(part.session, part.arena, (Values){0}),
                                        part.statement, &part.outcome, error);
    arena_destroy(part.arena);
    if (!inserted) {
        name_line(load, error);
    }
    load->command->outcome.affected_rows += part.outcome.affected_rows;
    arena_reset(load->batch);
    load->rows = (Nodes){0};
    load->lines = (__typeof__(load->lines)){0};
    return inserted;
}

static bool make_room(Load *load, Error *error) {
    if (!is_lake(load)) {
        return arena_size(load->batch) < BATCH_BYTES || load->rows.count == 0 || flush(load, error);
    }
    return arena_size(load->batch) < LAKE_BATCH_BYTES ||
           fail(error, ERROR_NOT_SUPPORTED,
                "Tarn does not support a file this large for a lake table; load it into a local "
                "table, and INSERT from there");
}

static bool load_records(Load *load, RecordReader *reader, Error *error) {
    for (uint64_t seen = 0;; seen++) {
        Record record = {0};
        if (!cancel_check(&load->command->session->cancel, error) || !make_room(load, error) ||
            !record_reader_next(reader, load->batch, &record, error)) {
            return false;
        }
        if (record.fields.count == 0) {
            return load->rows.count == 0 || flush(load, error);
        }
        if (!record.is_blank && seen >= load->statement->skipped_lines &&
            !add_row(load, &record, error)) {
            return false;
        }
        if (load->rows.count == 0) {
            arena_reset(load->batch);
        }
    }
}

bool command_load_data(Command *command, Error *error) {
    Load load = {.command = command,
                 .statement = command->statement->load,
                 .batch = arena_create_child(command->arena)};
    TableName name = load.statement->table;
    Resolved resolved = {0};
    if (!resolve_definition(command->session, command->arena,
                            (ObjectName){name.catalog, name.database, name.table}, &resolved,
                            error) ||
        !plan(&load, error) || !open_file(&load, error)) {
        return false;
    }
    RecordReader *reader =
        record_reader_open(command->arena, &load.statement->layout, read_piece, &load, error);
    if (!reader || !load_records(&load, reader, error)) {
        error_prefix(error, "Cannot load '%s'", load.statement->path);
        return false;
    }
    command->outcome.info = arena_printf(command->arena, "Records: %" PRIu64, load.record_count);
    return true;
}
