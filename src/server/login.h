/* The handshake: capabilities, password and first database. */
#pragma once

#include "server/client.h"

/* The caller sends the closing OK or the error. */
MUST_USE bool login(Client *client, Error *error);
