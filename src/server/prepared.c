/* A prepared statement keeps only its algebra. It is bound anew at each execution, with its
 * parameters as constants, so it sees today's tables and prunes as well as any other. */
#include "server/prepared.h"

#include "command/command.h"
#include "server/parameter.h"
#include "server/query.h"
#include "server/reply.h"
#include "server/row_cursor.h"

#include <inttypes.h>

enum {
    MOST_PREPARED = 16382,
    READ_ONLY_CURSOR = 1,
    UNSIGNED_FLAG = 0x80
};

typedef struct ParameterSlot {
    ParameterType type;
    Buffer long_data; /* `data` is NULL unless some was sent */
} ParameterSlot;

struct Prepared {
    Arena *arena; /* holds this struct too */
    uint32_t id;
    QueryRequest request;
    ParameterSlot *slots;
    bool has_types;
    RowCursor cursor;
    uint64_t long_data_size;
    LIST_ENTRY(Prepared) link;
};

static size_t parameter_count(const Prepared *prepared) {
    return prepared->request.statement.parameter_count;
}

static void drop_long_data(void *object) {
    Prepared *prepared = object;
    for (size_t i = 0; i < parameter_count(prepared); i++) {
        buffer_release(&prepared->slots[i].long_data);
    }
    prepared->long_data_size = 0;
}

static void close_cursor(void *cursor) {
    row_cursor_close(cursor);
}

static void reply_prepared(Client *client, Arena *arena, const Prepared *prepared,
                           const ResultColumns *columns) {
    Buffer *packet = channel_begin(&client->channel);
    buffer_append_byte(packet, REPLY_OK);
    buffer_append_little_endian(packet, prepared->id, 4);
    buffer_append_little_endian(packet, columns->count, 2);
    buffer_append_little_endian(packet, parameter_count(prepared), 2);
    buffer_append_little_endian(packet, 0, 3); /* a filler, and no warnings */
    channel_end(&client->channel);

    ResultColumns markers = {0};
    for (size_t i = 0; i < parameter_count(prepared); i++) {
        vector_push(arena, &markers, (ResultColumn){.name = "?", .type = type_of(TYPE_VARCHAR)});
    }
    if (markers.count > 0) {
        reply_columns(client, &markers, false);
    }
    if (columns->count > 0) {
        reply_columns(client, columns, false);
    }
}

static bool parse(Client *client, Prepared *prepared, Slice text, Error *error) {
    Script script = {.text = arena_slice(prepared->arena, text)};
    prepared->request =
        (QueryRequest){.options = query_parse_options(client->session), .binary_rows = true};
    prepared->request.options.allow_parameters = true;
    return query_parse(client, prepared->arena, &script, true, &prepared->request, error) &&
           (parameter_count(prepared) <= UINT16_MAX ||
            fail(error, ERROR_TOO_MANY_PARAMETERS,
                 "A prepared statement takes at most %d parameters", UINT16_MAX));
}

static bool describe(Client *client, Arena *arena, const Prepared *prepared, RowSink *sink,
                     Error *error) {
    size_t count = parameter_count(prepared);
    Command command = {.session = client->session,
                       .arena = arena,
                       .statement = prepared->request.statement.node,
                       .parameters = {.items = arena_array(arena, Value, count), .count = count},
                       .sink = sink};
    cancel_reset(&client->session->cancel, 0);
    client->session->touched = (TouchedTables){.arena = arena};
    bool described = command_describe(&command, error);
    if (!described && audit_is_denial(error->code)) {
        audit_statement(client->services->audit, client->session,
                        query_shown_text(arena, &prepared->request), error);
    }
    client->session->touched = (TouchedTables){0};
    return described;
}

bool prepared_create(Client *client, Arena *arena, Slice text, Error *error) {
    if (client->prepared_count >= MOST_PREPARED) {
        return fail(error, ERROR_TOO_MANY_STATEMENTS,
                    "A connection can hold %d prepared statements. Close some", MOST_PREPARED);
    }
    Arena *own_arena = arena_create();
    Prepared *prepared = arena_new(own_arena, Prepared);
    prepared->arena = own_arena;
    RowCollector *result = row_collector_create(arena);
    if (!parse(client, prepared, text, error) ||
        !describe(client, arena, prepared, &result->sink, error)) {
        arena_destroy(own_arena);
        return false;
    }
    prepared->id = ++client->last_prepared_id;
    prepared->slots = arena_array(own_arena, ParameterSlot, parameter_count(prepared));
    arena_defer(own_arena, drop_long_data, prepared);
    arena_defer(own_arena, close_cursor, &prepared->cursor);
    LIST_INSERT_HEAD(&client->prepared, prepared, link);
    client->prepared_count++;
    reply_prepared(client, arena, prepared, &result->columns);
    return true;
}

static Prepared *find(Client *client, Cursor *request, Error *error) {
    uint64_t id = cursor_little_endian(request, 4);
    Prepared *prepared = NULL;
    LIST_FOREACH(prepared, &client->prepared, link) {
        if (prepared->id == id) {
            return prepared;
        }
    }
    error_set(error, ERROR_UNKNOWN_STATEMENT, "Unknown prepared statement handler (%" PRIu64 ")",
              id);
    return NULL;
}

/* A client sends the types only when they differ from the last execution's. */
static void take_types(Prepared *prepared, Cursor *request) {
    if (cursor_byte(request)) {
        for (size_t i = 0; i < parameter_count(prepared); i++) {
            prepared->slots[i].type.type = (WireType)cursor_byte(request);
            prepared->slots[i].type.is_unsigned = cursor_byte(request) & UNSIGNED_FLAG;
        }
        prepared->has_types = !request->failed;
    }
    if (!prepared->has_types) {
        cursor_fail(request);
    }
}

static bool take_parameters(Prepared *prepared, Arena *arena, Cursor *request, Values *values,
                            Error *error) {
    size_t count = parameter_count(prepared);
    Slice null_bits = cursor_take(request, (count + 7) / 8);
    if (count > 0) {
        take_types(prepared, request);
    }
    for (size_t i = 0; i < count && !request->failed; i++) {
        const ParameterSlot *slot = &prepared->slots[i];
        bool is_null = (uint8_t)null_bits.data[i / 8] >> (i % 8) & 1;
        Value value = {0};
        if (slot->long_data.data) {
            value = parameter_from_bytes(slot->type, buffer_slice(&slot->long_data));
        } else if (!is_null && !parameter_take(request, slot->type, &value, error)) {
            return false;
        }
        vector_push(arena, values, value);
    }
    return !request->failed ||
           fail(error, ERROR_MALFORMED_PACKET, "Malformed communication packet");
}

static size_t cursors_size(const Client *client) {
    size_t size = 0;
    const Prepared *prepared = NULL;
    LIST_FOREACH(prepared, &client->prepared, link) {
        size += prepared->cursor.rows.length;
    }
    return size;
}

bool prepared_execute(Client *client, Arena *arena, Cursor *request, Error *error) {
    Prepared *prepared = find(client, request, error);
    if (!prepared) {
        return false;
    }
    QueryRequest query = prepared->request;
    row_cursor_close(&prepared->cursor);
    if (cursor_byte(request) & READ_ONLY_CURSOR) {
        prepared->cursor.others_size = cursors_size(client);
        query.cursor = &prepared->cursor;
    }
    cursor_take(request, sizeof(uint32_t));
    bool ran = (prepared->long_data_size <= client->session->settings.max_allowed_packet ||
                fail(error, ERROR_PACKET_TOO_LARGE,
                     "The parameters are longer than 'max_allowed_packet' bytes")) &&
               take_parameters(prepared, arena, request, &query.parameters, error) &&
               query_run(client, arena, &query, error);
    drop_long_data(prepared);
    if (!ran) {
        row_cursor_close(&prepared->cursor);
    }
    return ran;
}

bool prepared_fetch(Client *client, Cursor *request, Error *error) {
    Prepared *prepared = find(client, request, error);
    if (!prepared) {
        return false;
    }
    if (!prepared->cursor.open) {
        return fail(error, ERROR_NO_OPEN_CURSOR, "The statement (%" PRIu32 ") has no open cursor",
                    prepared->id);
    }
    row_cursor_fetch(&prepared->cursor, client, cursor_little_endian(request, 4));
    return true;
}

bool prepared_reset(Client *client, Cursor *request, Error *error) {
    Prepared *prepared = find(client, request, error);
    if (prepared) {
        drop_long_data(prepared);
        row_cursor_close(&prepared->cursor);
    }
    return prepared != NULL;
}

void prepared_add_long_data(Client *client, Cursor *request) {
    Prepared *prepared = find(client, request, &(Error){0});
    size_t index = cursor_little_endian(request, 2);
    if (!prepared || index >= parameter_count(prepared)) {
        return;
    }
    Slice piece = cursor_take(request, request->remaining);
    prepared->long_data_size += piece.length;
    if (prepared->long_data_size <= client->session->settings.max_allowed_packet) {
        buffer_reserve(&prepared->slots[index].long_data, piece.length);
        buffer_append_slice(&prepared->slots[index].long_data, piece);
    }
}

void prepared_close(Client *client, Cursor *request) {
    Prepared *prepared = find(client, request, &(Error){0});
    if (prepared) {
        LIST_REMOVE(prepared, link);
        client->prepared_count--;
        arena_destroy(prepared->arena);
    }
}

void prepared_close_all(Client *client) {
    Prepared *prepared = LIST_FIRST(&client->prepared);
    while (prepared) {
        Prepared *next = LIST_NEXT(prepared, link);
        arena_destroy(prepared->arena);
        prepared = next;
    }
    LIST_INIT(&client->prepared);
    client->prepared_count = 0;
}
