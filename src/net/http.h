/* HTTP requests, on libcurl. Connections are reused, and TLS is always verified: against the
 * system's authorities, or those in the file that SSL_CERT_FILE names. Redirects are not followed,
 * and neither proxies nor credentials come from the environment.
 *
 * Any status is an answer, and the caller judges it. Getting no whole answer is
 * ERROR_CONNECTION_LOST with the bare cause, or the Cancel's error. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"
#include "base/properties.h"

/* A pool of connections, best kept for one service. Any thread may use it. */
typedef struct HttpClient HttpClient;
/* A response's body, as it arrives. One thread at a time uses it. */
typedef struct HttpStream HttpStream;

/* A request's body, made as it is sent. Fills exactly `size` bytes; a retry goes back to 0. */
typedef struct HttpSource {
    bool (*read)(void *context, uint64_t offset, void *bytes, size_t size, Error *error);
    void *context;
    uint64_t size;
} HttpSource;

typedef struct HttpRequest {
    const char *method; /* NULL for GET */
    const char *url;    /* http or https, already escaped; sent as it is, dots included */
    Properties headers; /* a control character in one is ERROR_BAD_ARGUMENT */
    Slice body;
    HttpSource source;      /* instead of `body`, if `read` is set */
    const Cancel *cancel;   /* or NULL */
    int64_t timeout_micros; /* the longest silence to put up with; 0 for 30 s */
    /* Above 1, a broken connection and the statuses 408, 429, 500, 502, 503 and 504 are tried again
     * after growing pauses, until `timeout_micros` has passed. Otherwise anything but a GET or HEAD
     * reaches the server at most once. */
    unsigned attempts;
    size_t body_limit; /* http_send's, on the response; 0 for 64 MiB */
} HttpRequest;

typedef struct HttpResponse {
    int status;
    Properties headers; /* names in lower case */
    Slice body;         /* followed by a NUL */
    unsigned attempts;  /* how many it took; set on failure too */
    bool unsent;        /* after a failure: no attempt can have reached the server */
} HttpResponse;

/* The arena closes it, after the arenas of its streams. */
HttpClient *http_client_create(Arena *arena);

/* The response lives in the arena. */
MUST_USE bool http_send(HttpClient *client, Arena *arena, const HttpRequest *request,
                        HttpResponse *response, Error *error);

/* Returns once the headers are in. A 2xx status leaves the body to http_read; any other has it in
 * `response`. The arena closes the stream. */
HttpStream *http_open(HttpClient *client, Arena *arena, const HttpRequest *request,
                      HttpResponse *response, Error *error);
/* The next piece, valid until the next call; empty at the end. A body cut short is a failure. */
MUST_USE bool http_read(HttpStream *stream, Slice *piece, Error *error);

/* The pause after failed attempt number `attempt` (from 1), for callers that retry themselves. */
MUST_USE bool http_back_off(const Cancel *cancel, unsigned attempt, Error *error);

/* Percent-encodes all but letters, digits, "-._~" and the characters of `kept`. */
const char *http_escape(Arena *arena, const char *text, const char *kept);
/* As a form is decoded: '+' is a space. */
const char *http_unescape(Arena *arena, const char *text);

typedef struct HttpUrl {
    const char *scheme;    /* "http" or "https" */
    const char *host;      /* an IPv6 address keeps its brackets */
    const char *authority; /* the host, and the port unless it is the scheme's own */
    const char *path;      /* without a last slash, so perhaps empty */
} HttpUrl;

/* A service's address; a bare host means https. False if it has a user, query or fragment. */
MUST_USE bool http_parse_url(Arena *arena, const char *text, HttpUrl *url);
