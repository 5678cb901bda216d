#include "server/upload.h"

#include "server/protocol.h"

enum {
    FILE_REQUEST = 0xFB
};

static bool request(ClientFile *file, const char *path, Error *error) {
    Upload *upload = (Upload *)file;
    Channel *channel = &upload->client->channel;
    if (!(upload->client->capabilities & CLIENT_LOCAL_FILES)) {
        return fail(error, ERROR_LOCAL_FILES_DISABLED,
                    "The client does not allow LOAD DATA LOCAL. Turn on its local-infile option");
    }
    Buffer *packet = channel_begin(channel);
    buffer_append_byte(packet, FILE_REQUEST);
    buffer_append_text(packet, path);
    channel_end(channel);
    channel_flush(channel);
    upload->sending = true;
    return true;
}

static bool read_piece(ClientFile *file, Slice *piece, Error *error) {
    Upload *upload = (Upload *)file;
    Client *client = upload->client;
    upload->piece.length = 0;
    if (upload->sending &&
        !channel_receive(&client->channel, client->session->settings.max_allowed_packet,
                         &upload->piece, error)) {
        upload->sending = false;
        client->disconnected = true;
        return false;
    }
    upload->sending = upload->piece.length > 0;
    *piece = buffer_slice(&upload->piece);
    return true;
}

Upload upload_start(Client *client) {
    return (Upload){.file = {.request = request, .read = read_piece}, .client = client};
}

void upload_finish(Upload *upload) {
    Slice piece;
    while (upload->sending && read_piece(&upload->file, &piece, &(Error){0})) {
    }
    buffer_release(&upload->piece);
}
