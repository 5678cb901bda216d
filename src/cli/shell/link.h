/* How `tarn sql` and `tarn doctor` reach a server: one that is running, or with --data one of their
 * own, which no other process can reach. */
#pragma once

#include "cli/cli.h"

#include <mysql.h>

typedef struct LinkOptions {
    const char *host;
    uint16_t port;
    const char *user;
    const char *password;
    bool asks_password;
    const char *database;
    bool tls;
    const char *tls_authority;
    InstanceOptions own; /* `data_folder` is NULL for a running server */

    const char *script; /* these two are for `tarn sql` */
    const char *format;
    TextList arguments;
} LinkOptions;

MUST_USE bool link_read_options(Arena *arena, int argc, char **argv, LinkOptions *options,
                                Error *error);

typedef struct Link {
    LinkOptions options;
    const char *socket_path; /* of its own server */
    MYSQL *main;
    MYSQL *side;
} Link;

/* The arena closes it. */
Link *link_open(Arena *arena, const LinkOptions *options, Error *error);
/* A second connection, for use while the first is busy or in a transaction; NULL if none can be
 * had. One thread at a time may use it. */
MYSQL *link_side(Link *link);

/* Sets the error to the connection's last, and returns false. */
bool link_fail(MYSQL *connection, Error *error);
bool link_is_lost(MYSQL *connection);

typedef VECTOR(const char **) TextRows;

/* For small results. */
MUST_USE bool link_query(MYSQL *connection, Arena *arena, const char *sql, TextRows *rows,
                         Error *error);
const char *link_quote_name(Arena *arena, const char *name);
