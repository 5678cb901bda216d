/* Listening sockets on the server's --bind address. */
#pragma once

#include "catalog/instance.h"

#include <sys/socket.h>

bool address_is_loopback(const struct sockaddr *address);
/* A socket that does not block, or -1. `flag` is the option that chose the port. */
int listen_on(const Instance *instance, uint16_t port, const char *flag, Error *error);
