/* A connection's command loop. */
#include "server/client.h"

#include "catalog/resolve.h"
#include "server/login.h"
#include "server/prepared.h"
#include "server/protocol.h"
#include "server/query.h"
#include "server/reply.h"

#include <inttypes.h>

static bool use_database(Client *client, Arena *arena, Slice name, Error *error) {
    cancel_reset(&client->session->cancel, 0);
    const char *text = arena_slice_text(arena, name);
    bool used = resolve_use_text(client->session, text, error);
    if (!used && audit_is_denial(error->code)) {
        audit_statement(client->services->audit, client->session,
                        arena_printf(arena, "USE %s", text), error);
    }
    return used;
}

static bool reset_connection(Client *client, Error *error) {
    prepared_close_all(client);
    return session_reset(client->session, error);
}

static void set_option(Client *client, uint64_t option) {
    enum {
        MULTI_STATEMENTS_ON = 0
    };
    client->capabilities &= ~(uint64_t)CLIENT_MULTI_STATEMENTS;
    client->capabilities |= option == MULTI_STATEMENTS_ON ? CLIENT_MULTI_STATEMENTS : 0;
    reply_end(client, false);
}

static bool acknowledge(Client *client) {
    reply_ok(client, &(Outcome){0}, false);
    return true;
}

/* Sends the reply, unless it is an error. */
static bool answer(Client *client, Arena *arena, uint8_t command, Cursor *request, Error *error) {
    switch (command) {
    case COM_QUERY:
        return query_run_script(client, cursor_take(request, request->remaining), error);
    case COM_PROCESS_KILL:
        return query_run_script(
            client,
            slice_of(arena_printf(arena, "KILL %" PRIu64, cursor_little_endian(request, 4))),
            error);
    case COM_INIT_DB:
        return use_database(client, arena, cursor_take(request, request->remaining), error) &&
               acknowledge(client);
    case COM_PING:
        return acknowledge(client);
    case COM_RESET_CONNECTION:
        return reset_connection(client, error) && acknowledge(client);
    case COM_SET_OPTION:
        set_option(client, cursor_little_endian(request, 2));
        return true;
    case COM_STMT_PREPARE:
        return prepared_create(client, arena, cursor_take(request, request->remaining), error);
    case COM_STMT_EXECUTE:
        return prepared_execute(client, arena, request, error);
    case COM_STMT_FETCH:
        return prepared_fetch(client, request, error);
    case COM_STMT_RESET:
        return prepared_reset(client, request, error) && acknowledge(client);
    case COM_STMT_SEND_LONG_DATA:
        prepared_add_long_data(client, request);
        return true;
    case COM_STMT_CLOSE:
        prepared_close(client, request);
        return true;
    default:
        return fail(error, ERROR_UNKNOWN_COMMAND, "Unknown command %d", command);
    }
}

/* False when the connection is over. */
static bool serve_command(Client *client) {
    const Settings *settings = &client->session->settings;
    Error error = {0};
    channel_set_timeouts(&client->channel, settings->wait_timeout, settings->net_write_timeout);
    if (!channel_receive(&client->channel, settings->max_allowed_packet, &client->request,
                         &error)) {
        reply_error(&client->channel, &error);
        return false;
    }
    Cursor request = cursor_over(buffer_slice(&client->request));
    uint8_t command = cursor_byte(&request);
    if (command == COM_QUIT) {
        return false;
    }
    Arena *arena = arena_create();
    if (!answer(client, arena, command, &request, &error)) {
        reply_error(&client->channel, &error);
    }
    channel_flush(&client->channel);
    arena_destroy(arena);
    return !client->channel.broken && !client->disconnected;
}

void client_serve(Client *client) {
    Error error = {0};
    bool serving = login(client, &error) && acknowledge(client);
    if (!serving) {
        reply_error(&client->channel, &error);
    }
    channel_flush(&client->channel);
    while (serving) {
        serving = serve_command(client);
    }
    channel_flush(&client->channel);
    prepared_close_all(client);
    buffer_release(&client->request);
}
