/* Runs one parsed statement for a session. */
#pragma once

#include "algebra/node.h"
#include "algebra/rows.h"
#include "catalog/session.h"

/* All that a statement needs while it runs. */
typedef struct Command {
    Session *session;
    Arena *arena; /* ends with the statement */
    const Node *statement;
    Values parameters; /* of a prepared statement */
    RowSink *sink;     /* begun only by a statement that has a result */
    Outcome outcome;
} Command;

/* Also keeps the session's warnings, transaction and time limit. The caller has reset the
 * session's Cancel. */
MUST_USE bool command_execute(Command *command, Error *error);

/* For PREPARE, with every parameter NULL: checks the statement, and begins the sink with the
 * columns of a query. It changes nothing and reads no rows. */
MUST_USE bool command_describe(Command *command, Error *error);
