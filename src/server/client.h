/* One connected client, as the files of server/ share it. It belongs to its own thread. */
#pragma once

#include "catalog/session.h"
#include "server/audit.h"
#include "server/channel.h"
#include "server/metrics.h"

#include <netdb.h>

typedef struct Prepared Prepared;

/* What all clients share. */
typedef struct Services {
    SSL_CTX *tls; /* NULL without a certificate */
    Audit *audit;
    Metrics metrics;
} Services;

typedef struct Client {
    Services *services;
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
