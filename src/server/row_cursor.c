#include "server/row_cursor.h"

#include "server/column.h"
#include "server/protocol.h"
#include "server/reply.h"
#include "server/row.h"

enum {
    MOST_BYTES = 256 << 20,
};

bool row_cursor_add(RowCursor *cursor, const ResultColumns *columns, const Value *values,
                    const TimeZone *zone, Error *error) {
    Buffer row = {0};
    bool added = row_append_binary(&row, columns, values, zone, error);
    if (added && cursor->others_size + cursor->rows.length + row.length > MOST_BYTES) {
        added = fail(error, ERROR_TOO_BIG_SELECT,
                     "A connection's cursors hold at most %d MB of rows. Stream the result without "
                     "a cursor (in Connector/J, with a fetch size of Integer.MIN_VALUE)",
                     MOST_BYTES >> 20);
    }
    if (added) {
        wire_append_length(&cursor->rows, row.length);
        buffer_append_slice(&cursor->rows, buffer_slice(&row));
    }
    buffer_release(&row);
    return added;
}

void row_cursor_open(RowCursor *cursor, Client *client, const ResultColumns *columns) {
    cursor->open = true;
    wire_append_length(channel_begin(&client->channel), columns->count);
    channel_end(&client->channel);
    for (size_t i = 0; i < columns->count; i++) {
        column_append_definition(channel_begin(&client->channel), &columns->items[i]);
        channel_end(&client->channel);
    }
    reply_end_with(client, reply_status(client, false) | STATUS_CURSOR_EXISTS);
}

/* As in MySQL, the client learns of the end from a fetch that comes up short. */
void row_cursor_fetch(RowCursor *cursor, Client *client, uint64_t count) {
    Cursor rest = cursor_over(buffer_slice(&cursor->rows));
    cursor_take(&rest, cursor->fetched);
    for (; count > 0 && rest.remaining > 0; count--) {
        buffer_append_slice(channel_begin(&client->channel), wire_take_bytes(&rest));
        channel_end(&client->channel);
    }
    cursor->fetched = cursor->rows.length - rest.remaining;
    uint16_t state = count > 0 ? STATUS_LAST_ROW_SENT : STATUS_CURSOR_EXISTS;
    if (count > 0) {
        row_cursor_close(cursor);
    }
    reply_end_with(client, reply_status(client, false) | state);
}

void row_cursor_close(RowCursor *cursor) {
    buffer_release(&cursor->rows);
    *cursor = (RowCursor){0};
}
