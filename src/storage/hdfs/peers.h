/* What a client remembers of NameNodes and DataNodes between calls: its idle connections to them,
 * and which have lately failed. Any thread may use it. */
#pragma once

#include "net/socket.h"

typedef struct Peers Peers;

/* The arena closes the connections. */
Peers *peers_create(Arena *arena);

/* Opens the closed socket with an idle connection, if one is left. Its limits stay as they are. */
bool peers_take(Peers *peers, const NetAddress *address, Socket *socket);
/* Keeps the socket's connection for up to `micros`, and leaves the socket closed. */
void peers_keep(Peers *peers, const NetAddress *address, Socket *socket, int64_t micros);

void peers_note_failure(Peers *peers, const NetAddress *address);
bool peers_failed_lately(Peers *peers, const NetAddress *address);
