/* One connected client, as the files of server/ share it. It belongs to its own thread. */
#pragma once

#include "catalog/session.h"
#include "server/channel.h"

#include <netdb.h>

typedef struct Prepared Prepared;

typedef struct Client {
    Channel channel;
    char address[NI_MAXHOST];
    bool from_loopback;
    atomic_bool disconnected; /* by KILL or shutdown, from another thread */
    uint64_t capabilities;
    Session *session;
    Buffer request;
    LIST_HEAD(, Prepared) prepared;
    size_t prepared_count;
    uint32_t last_prepared_id;
} Client;

/* Logs the client in and answers its commands until it leaves or is disconnected. */
void client_serve(Client *client);
