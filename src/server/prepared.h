/* Server-side prepared statements. A request is a command's packet after its first byte.
 * The caller sends any error. */
#pragma once

#include "base/cursor.h"
#include "server/client.h"

MUST_USE bool prepared_create(Client *client, Arena *arena, Slice text, Error *error);
MUST_USE bool prepared_execute(Client *client, Arena *arena, Cursor *request, Error *error);
MUST_USE bool prepared_fetch(Client *client, Cursor *request, Error *error);
MUST_USE bool prepared_reset(Client *client, Cursor *request, Error *error);
/* The protocol gives these two no reply. */
void prepared_add_long_data(Client *client, Cursor *request);
void prepared_close(Client *client, Cursor *request);
void prepared_close_all(Client *client);
