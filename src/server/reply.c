#include "server/reply.h"

#include "server/column.h"

uint16_t reply_status(const Client *client, bool more) {
    const Session *session = client->session;
    bool plain_backslashes = session->settings.sql_mode & MODE_NO_BACKSLASH_ESCAPES;
    return (uint16_t)((session->transaction.active ? STATUS_IN_TRANSACTION : 0) |
                      (session->settings.autocommit ? STATUS_AUTOCOMMIT : 0) |
                      (plain_backslashes ? STATUS_NO_BACKSLASH_ESCAPES : 0) |
                      (more ? STATUS_MORE_RESULTS : 0));
}

static uint64_t warning_count(const Client *client) {
    return MINIMUM(client->session->warning_count, UINT16_MAX);
}

void reply_ok(Client *client, const Outcome *outcome, bool more) {
    uint64_t rows = outcome->affected_rows;
    if (client->capabilities & CLIENT_FOUND_ROWS) {
        rows = MAXIMUM(rows, outcome->matched_rows);
    }
    Buffer *packet = channel_begin(&client->channel);
    buffer_append_byte(packet, REPLY_OK);
    wire_append_length(packet, rows);
    wire_append_length(packet, outcome->last_insert_id);
    buffer_append_little_endian(packet, reply_status(client, more), 2);
    buffer_append_little_endian(packet, warning_count(client), 2);
    if (outcome->info) {
        wire_append_text(packet, outcome->info);
    }
    channel_end(&client->channel);
}

void reply_error(Channel *channel, const Error *error) {
    Buffer *packet = channel_begin(channel);
    buffer_append_byte(packet, REPLY_ERROR);
    buffer_append_little_endian(packet, error->code, 2);
    buffer_printf(packet, "#%s%s", error_sqlstate(error->code), error->message);
    channel_end(channel);
}

void reply_end(Client *client, bool more) {
    reply_end_with(client, reply_status(client, more));
}

void reply_end_with(Client *client, uint16_t status) {
    Buffer *packet = channel_begin(&client->channel);
    buffer_append_byte(packet, REPLY_END);
    buffer_append_little_endian(packet, warning_count(client), 2);
    buffer_append_little_endian(packet, status, 2);
    channel_end(&client->channel);
}

void reply_columns(Client *client, const ResultColumns *columns, bool more) {
    for (size_t i = 0; i < columns->count; i++) {
        column_append_definition(channel_begin(&client->channel), &columns->items[i]);
        channel_end(&client->channel);
    }
    reply_end(client, more);
}
