/* The packets that answer a command. `more` says that another result follows. */
#pragma once

#include "algebra/rows.h"
#include "server/client.h"

uint16_t reply_status(const Client *client, bool more);
void reply_ok(Client *client, const Outcome *outcome, bool more);
void reply_error(Channel *channel, const Error *error);
/* Ends a list of columns or rows. */
void reply_end(Client *client, bool more);
/* Each definition, then their end. */
void reply_columns(Client *client, const ResultColumns *columns, bool more);
void reply_end_with(Client *client, uint16_t status);
