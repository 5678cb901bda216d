/* LOAD DATA LOCAL: a file that the client sends in the middle of a statement. */
#pragma once

#include "command/command.h"
#include "server/client.h"

typedef struct Upload {
    ClientFile file;
    Client *client;
    bool sending; /* the client has been asked, and has not yet sent the end */
    Buffer piece;
} Upload;

Upload upload_start(Client *client);
/* Drops what the statement left unread, as the client takes no reply until it has sent all. */
void upload_finish(Upload *upload);
