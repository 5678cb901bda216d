#include "server/query.h"

#include "base/log.h"
#include "catalog/parameters.h"
#include "command/command.h"
#include "server/protocol.h"
#include "server/reply.h"
#include "server/row.h"
#include "server/row_cursor.h"
#include "server/upload.h"

enum {
    SHOWN_STATEMENT_SIZE = 4096
};

typedef struct WireSink {
    RowSink sink;
    Client *client;
    const QueryRequest *request;
    bool begun;
    ResultColumns columns;
    uint64_t row_count;
} WireSink;

static bool check_client(const Client *client, Error *error) {
    return (!client->channel.broken && !client->disconnected) ||
           fail(error, ERROR_CONNECTION_LOST, "The client has gone, or has stopped reading");
}

static bool send_columns(RowSink *sink, const ResultColumns *columns, Error *error) {
    WireSink *wire = (WireSink *)sink;
    Channel *channel = &wire->client->channel;
    wire->begun = true;
    wire->columns = *columns;
    if (wire->request->cursor) {
        return true;
    }
    wire_append_length(channel_begin(channel), columns->count);
    channel_end(channel);
    reply_columns(wire->client, columns, !wire->request->statement.is_last);
    return check_client(wire->client, error);
}

static bool send_row(RowSink *sink, const Value *values, Error *error) {
    WireSink *wire = (WireSink *)sink;
    Channel *channel = &wire->client->channel;
    const TimeZone *zone = wire->client->session->settings.time_zone;
    if (wire->request->cursor) {
        wire->row_count++;
        return row_cursor_add(wire->request->cursor, &wire->columns, values, zone, error);
    }
    Buffer *packet = channel_begin(channel);
    if (!wire->request->binary_rows) {
        row_append_text(packet, &wire->columns, values, zone);
    } else if (!row_append_binary(packet, &wire->columns, values, zone, error)) {
        channel_abandon(channel);
        return false;
    }
    channel_end(channel);
    wire->row_count++;
    return check_client(wire->client, error);
}

static void log_if_slow(const WireSink *wire, const char *text, int64_t micros,
                        const Error *failure) {
    const Session *session = wire->client->session;
    int64_t slow = parameters_number(session->instance->parameters, PARAMETER_SLOW_QUERY);
    if (slow == 0 || micros / 1000 < slow) {
        return;
    }
    wire->client->services->metrics.slow_statements++;
    log_details(LOG_WARNING, "Slow statement",
                json_pack("{sI so sI sI si so}", "connection", (json_int_t)session->id, "user",
                          log_text(session->user), "milliseconds", (json_int_t)(micros / 1000),
                          "rows", (json_int_t)wire->row_count, "error",
                          failure ? (int)failure->code : 0, "statement", log_text(text)));
}

static void record(const WireSink *wire, const char *text, int64_t micros, const Error *failure) {
    Services *services = wire->client->services;
    Metrics *metrics = &services->metrics;
    metrics_count_duration(metrics, micros);
    metrics->rows_sent += wire->row_count;
    metrics->failed_statements += failure != NULL;
    metrics->denials += failure && audit_is_denial(failure->code);
    audit_statement(services->audit, wire->client->session, text, failure);
    log_if_slow(wire, text, micros, failure);
}

const char *query_shown_text(Arena *arena, const QueryRequest *request) {
    return parse_mask_secrets(arena, request->statement.text, request->options,
                              SHOWN_STATEMENT_SIZE);
}

bool query_run(Client *client, Arena *arena, const QueryRequest *request, Error *error) {
    Session *session = client->session;
    WireSink wire = {
        .sink = {.begin = send_columns, .row = send_row}, .client = client, .request = request};
    Upload upload = upload_start(client);
    Command command = {.session = session,
                       .arena = arena,
                       .statement = request->statement.node,
                       .parameters = request->parameters,
                       .sink = &wire.sink,
                       .client_file = &upload.file};
    /* The reset may wipe out the cancellation that came with a disconnect, hence the check. */
    cancel_reset(&session->cancel, 0);
    const char *text = query_shown_text(arena, request);
    session_show_statement(session, slice_of(text));
    session->touched = (TouchedTables){.arena = arena};
    int64_t started = clock_monotonic();
    bool ran = check_client(client, error) && command_execute(&command, error);
    upload_finish(&upload);
    record(&wire, text, clock_monotonic() - started, ran ? NULL : error);
    session->touched = (TouchedTables){0};
    session_show_statement(session, (Slice){0});
    if (ran && wire.begun && request->cursor) {
        row_cursor_open(request->cursor, client, &wire.columns);
    } else if (ran && wire.begun) {
        reply_end(client, !request->statement.is_last);
    } else if (ran) {
        reply_ok(client, &command.outcome, !request->statement.is_last);
    }
    return ran;
}

ParseOptions query_parse_options(const Session *session) {
    return session_parse_options(session);
}

bool query_parse(Client *client, Arena *arena, Script *script, bool alone, QueryRequest *request,
                 Error *error) {
    bool parsed = parse_next_statement(arena, script, request->options, &request->statement, error);
    if (parsed && alone && !request->statement.is_last) {
        parsed = fail(error, ERROR_SYNTAX,
                      "You have an error in your SQL syntax: a second statement follows the first. "
                      "Send one at a time, or turn on the driver's option for multi-statements");
    }
    if (!parsed) {
        session_record_error(client->session, error);
    }
    return parsed;
}

bool query_run_script(Client *client, Slice text, Error *error) {
    bool alone = !(client->capabilities & CLIENT_MULTI_STATEMENTS);
    Script script = {.text = text};
    QueryRequest request = {0};
    bool ran = true;
    while (ran && !request.statement.is_last) {
        Arena *arena = arena_create();
        request.options = query_parse_options(client->session);
        ran = query_parse(client, arena, &script, alone, &request, error) &&
              query_run(client, arena, &request, error);
        arena_destroy(arena);
    }
    return ran;
}
