/* Runs one parsed statement for a session. */
#pragma once

#include "algebra/node.h"
#include "algebra/rows.h"
#include "catalog/session.h"

/* LOAD DATA LOCAL's file, which the client sends once asked. */
typedef struct ClientFile ClientFile;
struct ClientFile {
    bool (*request)(ClientFile *file, const char *path, Error *error);
    /* A piece lasts until the next call, and is empty only at the end. A statement that fails need
     * not read the rest. */
    bool (*read)(ClientFile *file, Slice *piece, Error *error);
};

/* All that a statement needs while it runs. */
typedef struct Command {
    Session *session;
    Arena *arena; /* ends with the statement */
    const Node *statement;
    Values parameters;       /* of a prepared statement */
    RowSink *sink;           /* begun only by a statement that has a result */
    ClientFile *client_file; /* NULL if there is no client */
    Outcome outcome;
} Command;

/* Also keeps the session's warnings, transaction and time limit. The caller has reset the
 * session's Cancel. */
MUST_USE bool command_execute(Command *command, Error *error);

/* For PREPARE, with every parameter NULL: checks the statement, and begins the sink with the
 * columns of a query. It changes nothing and reads no rows. */
MUST_USE bool command_describe(Command *command, Error *error);
