/* Runs a client's statements and streams their results to it. The caller sends any error. */
#pragma once

#include "server/client.h"
#include "sql/parse.h"

/* COM_QUERY: each statement in turn, until one fails. */
MUST_USE bool query_run_script(Client *client, Slice text, Error *error);

typedef struct QueryRequest {
    ParsedStatement statement;
    ParseOptions options; /* that it was parsed with */
    Values parameters;
    bool binary_rows;
    struct RowCursor *cursor; /* takes the rows in place of the client; or NULL */
} QueryRequest;

MUST_USE bool query_run(Client *client, Arena *arena, const QueryRequest *request, Error *error);

/* What the session's sql_mode asks for. */
ParseOptions query_parse_options(const Session *session);
/* Parses the script's next statement into the request. With `alone`, none may follow it. */
MUST_USE bool query_parse(Client *client, Arena *arena, Script *script, bool alone,
                          QueryRequest *request, Error *error);
/* For the process list and the logs: cut short, and with secrets masked. */
const char *query_shown_text(Arena *arena, const QueryRequest *request);
