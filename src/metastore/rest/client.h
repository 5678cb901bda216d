/* One exchange with a REST catalog: its configuration, its token, and its errors. */
#pragma once

#include "metastore/rest/rest.h"
#include "net/http.h"

#include <jansson.h>

typedef struct RestClient {
    Metastore store;
    RestOptions options;
    bool usable;
    Error fault; /* in the options, unless `usable` */
    HttpClient *http;

    pthread_mutex_t mutex; /* for the rest, whose texts are on the heap */
    char *base;            /* the URL up to the prefix; NULL until the configuration is read */
    char *separator;       /* between a namespace's levels, escaped */
    char *token;
    int64_t token_expiry; /* on clock_monotonic */
} RestClient;

typedef struct RestExchange {
    const char *method; /* NULL for GET */
    const char *path;   /* after the prefix, escaped */
    Slice body;

    int status;          /* 0 if no answer came */
    const json_t *reply; /* an object in the call's arena; NULL after a 204 */
    const char *refusal; /* the error's type, such as "NoSuchTableException", or "" */
} RestExchange;

/* Any status but 2xx is ERROR_METASTORE. Sets the call's `in_doubt` and `pending`. */
MUST_USE bool rest_send(MetaCall *call, RestExchange *exchange, Error *error);
/* "namespaces/<name>". Dots in the name divide its levels. */
const char *rest_namespace_path(MetaCall *call, const char *name, Error *error);
/* For a reply that lacks `what`. Returns false. */
bool rest_refuse_reply(const MetaCall *call, const char *what, Error *error);
void rest_close(Metastore *store);
