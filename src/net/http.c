/* Each transfer borrows a libcurl multi handle, which keeps the connection between transfers and
 * lets the calling thread pull the body and watch its Cancel. */
#include "net/http.h"

#include "base/calendar.h"
#include "base/random.h"

#include <ctype.h>
#include <curl/curl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    IDLE_LIMIT = 64,
    DEFAULT_TIMEOUT_MICROS = 30 * 1000 * 1000,
    DEFAULT_BODY_LIMIT = 64 << 20,
    ERROR_BODY_LIMIT = 1 << 20,
    TRANSFER_BUFFER_SIZE = 256 << 10,
    FIRST_PAUSE_MICROS = 50 * 1000,
    MOST_DOUBLINGS = 6,
    CONNECT_ATTEMPTS = 4,
    HEADER_LIMIT = 1000,
};

struct HttpClient {
    pthread_mutex_t lock;
    CURLM *idle[IDLE_LIMIT];
    size_t idle_count;
};

struct HttpStream {
    HttpClient *client;
    Arena *arena;
    HttpRequest request;
    HttpResponse *response; /* only until the headers are in */
    CURLM *multi;           /* NULL between transfers */
    CURL *easy;
    struct curl_slist *headers;
    Buffer received;
    uint64_t sent;
    int64_t last_heard;
    bool has_headers;
    bool done;
    CURLcode result;
    Error source_error;
    char cause[CURL_ERROR_SIZE];
};

static void destroy_client(void *object) {
    HttpClient *client = object;
    for (size_t i = 0; i < client->idle_count; i++) {
        curl_multi_cleanup(client->idle[i]);
    }
    pthread_mutex_destroy(&client->lock);
}

static void start_library(void) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

HttpClient *http_client_create(Arena *arena) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    HttpClient *client = arena_new(arena, HttpClient);
    pthread_mutex_init(&client->lock, NULL);
    arena_defer(arena, destroy_client, client);
    return client;
}

static CURLM *borrow_handle(HttpClient *client) {
    pthread_mutex_lock(&client->lock);
    CURLM *multi = client->idle_count ? client->idle[--client->idle_count] : NULL;
    pthread_mutex_unlock(&client->lock);
    return multi ? multi : curl_multi_init();
}

static void return_handle(HttpClient *client, CURLM *multi) {
    pthread_mutex_lock(&client->lock);
    bool kept = client->idle_count < IDLE_LIMIT;
    if (kept) {
        client->idle[client->idle_count++] = multi;
    }
    pthread_mutex_unlock(&client->lock);
    if (!kept) {
        curl_multi_cleanup(multi);
    }
}

/* libcurl closes the connection if the transfer is unfinished. */
static void end_transfer(HttpStream *stream) {
    if (stream->multi) {
        curl_multi_remove_handle(stream->multi, stream->easy);
        curl_easy_cleanup(stream->easy);
        return_handle(stream->client, stream->multi);
        stream->multi = NULL;
    }
}

static void close_stream(void *object) {
    HttpStream *stream = object;
    end_transfer(stream);
    curl_slist_free_all(stream->headers);
    buffer_release(&stream->received);
}

static size_t on_header(char *data, size_t size, size_t count, void *context) {
    HttpStream *stream = context;
    stream->last_heard = clock_monotonic();
    if (stream->has_headers) {
        return size * count;
    }
    HttpResponse *response = stream->response;
    Slice line = slice_trim((Slice){data, size * count});
    Slice name;
    if (line.length == 0) {
        long status = 0;
        curl_easy_getinfo(stream->easy, CURLINFO_RESPONSE_CODE, &status);
        response->status = (int)status;
        stream->has_headers = status >= 200;
    } else if (memchr(line.data, ':', line.length) && slice_split(&line, ':', &name)) {
        char *key = arena_slice_text(stream->arena, name);
        for (char *at = key; *at; at++) {
            *at = (char)tolower((uint8_t)*at);
        }
        properties_set(stream->arena, &response->headers, key,
                       arena_slice_text(stream->arena, slice_trim(line)));
    }
    return response->headers.count <= HEADER_LIMIT ? size * count : 0;
}

static size_t on_body(char *data, size_t size, size_t count, void *context) {
    HttpStream *stream = context;
    stream->last_heard = clock_monotonic();
    buffer_append(&stream->received, data, size * count);
    return size * count;
}

static uint64_t body_size(const HttpRequest *request) {
    return request->source.read ? request->source.size : request->body.length;
}

static size_t on_send(char *room, size_t size, size_t count, void *context) {
    HttpStream *stream = context;
    const HttpSource *source = &stream->request.source;
    size_t length = MINIMUM(size * count, body_size(&stream->request) - stream->sent);
    if (length > 0 && !source->read) {
        memcpy(room, stream->request.body.data + stream->sent, length);
    } else if (length > 0 &&
               !source->read(source->context, stream->sent, room, length, &stream->source_error)) {
        return CURL_READFUNC_ABORT;
    }
    stream->sent += length;
    stream->last_heard = clock_monotonic();
    return length;
}

static int on_rewind(void *context, curl_off_t offset, int origin) {
    (void)origin;
    ((HttpStream *)context)->sent = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

static bool has_control(const char *text) {
    for (; *text; text++) {
        if ((uint8_t)*text < ' ' || *text == 0x7f) {
            return true;
        }
    }
    return false;
}

static bool make_headers(HttpStream *stream, Error *error) {
    const Properties *headers = &stream->request.headers;
    /* An empty value keeps libcurl from waiting for "100 Continue". */
    stream->headers = curl_slist_append(NULL, "Expect:");
    for (size_t i = 0; i < headers->count; i++) {
        const Property *header = &headers->items[i];
        if (has_control(header->key) || strpbrk(header->key, ": ") || has_control(header->value)) {
            return fail(error, ERROR_BAD_ARGUMENT,
                        "the value for the HTTP header %s has a line break or a control character",
                        header->key);
        }
        const char *line = arena_printf(stream->arena, "%s%s%s", header->key,
                                        *header->value ? ": " : ";", header->value);
        stream->headers = curl_slist_append(stream->headers, line);
    }
    return true;
}

static void set_method(HttpStream *stream) {
    const HttpRequest *request = &stream->request;
    CURL *easy = stream->easy;
    if (strcmp(request->method, "HEAD") == 0) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (strcmp(request->method, "GET") != 0) {
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
        /* libcurl would send it again by itself if a reused connection broke. */
        curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)(request->attempts <= 1));
        if (body_size(request) > 0 || strcmp(request->method, "DELETE") != 0) {
            curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
            curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)body_size(request));
        }
    }
}

static void set_options(HttpStream *stream) {
    CURL *easy = stream->easy;
    curl_easy_setopt(easy, CURLOPT_URL, stream->request.url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* else KILL would wait for a name's look-up */
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "Tarn");
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)TRANSFER_BUFFER_SIZE);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, stream->cause);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, stream->headers);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, stream);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, stream);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_send);
    curl_easy_setopt(easy, CURLOPT_READDATA, stream);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_rewind);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, stream);
    const char *authorities = getenv("SSL_CERT_FILE");
    if (authorities) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, authorities);
    }
    set_method(stream);
}

static void begin_transfer(HttpStream *stream) {
    stream->multi = borrow_handle(stream->client);
    stream->easy = curl_easy_init();
    stream->received.length = 0;
    stream->sent = 0;
    stream->last_heard = clock_monotonic();
    stream->has_headers = stream->done = false;
    stream->result = CURLE_OK;
    stream->cause[0] = '\0';
    set_options(stream);
    curl_multi_add_handle(stream->multi, stream->easy);
}

static bool has_headers(const HttpStream *stream) {
    return stream->has_headers;
}

static bool has_bytes(const HttpStream *stream) {
    return stream->received.length > 0;
}

static bool is_past_limit(const HttpStream *stream) {
    return stream->received.length > stream->request.body_limit;
}

/* Drives the transfer until it ends or `enough` holds. */
static bool advance(HttpStream *stream, bool (*enough)(const HttpStream *), Error *error) {
    while (!stream->done && !enough(stream)) {
        int count = 0;
        if (!cancel_check(stream->request.cancel, error)) {
            return false;
        }
        curl_multi_perform(stream->multi, &count);
        const CURLMsg *message = curl_multi_info_read(stream->multi, &count);
        if (message) {
            stream->done = true;
            stream->result = message->data.result;
        } else if (clock_monotonic() - stream->last_heard > stream->request.timeout_micros) {
            return fail(error, ERROR_CONNECTION_LOST, "no answer within %g s",
                        (double)stream->request.timeout_micros / (double)MICROS_PER_SECOND);
        } else if (!enough(stream)) {
            curl_multi_poll(stream->multi, NULL, 0, CANCEL_POLL_MICROS / 1000, NULL);
        }
    }
    if (stream->source_error.code) {
        *error = stream->source_error;
        return false;
    }
    return stream->result == CURLE_OK ||
           fail(error, ERROR_CONNECTION_LOST, "%s",
                stream->cause[0] ? stream->cause : curl_easy_strerror(stream->result));
}

static bool receive(HttpStream *stream, bool whole, Error *error) {
    bool ok = advance(stream, has_headers, error);
    /* What went wrong after the headers, http_read reports in its place. */
    if (!whole && stream->has_headers && stream->response->status / 100 == 2) {
        return true;
    }
    if (!ok || !advance(stream, is_past_limit, error)) {
        return false;
    }
    return !is_past_limit(stream) ||
           fail(error, ERROR_CONNECTION_LOST, "the answer is larger than %zu bytes",
                stream->request.body_limit);
}

static bool may_pass(const HttpStream *stream, bool answered, const Error *error) {
    int status = stream->response->status;
    if (answered) {
        return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    }
    /* Patience helps with a busy server, but hardly with one that is not there. */
    bool is_absent = stream->response->unsent && stream->response->attempts >= CONNECT_ATTEMPTS;
    return error->code == ERROR_CONNECTION_LOST && !is_absent && !is_past_limit(stream) &&
           stream->result != CURLE_PEER_FAILED_VERIFICATION &&
           stream->result != CURLE_URL_MALFORMAT;
}

bool http_back_off(const Cancel *cancel, unsigned attempt, Error *error) {
    int64_t pause = (int64_t)FIRST_PAUSE_MICROS << MINIMUM(attempt - 1, (unsigned)MOST_DOUBLINGS);
    return cancel_sleep(cancel, pause / 2 + random_id() % (pause / 2), error);
}

static bool exchange(HttpStream *stream, bool whole, Error *error) {
    HttpResponse *response = stream->response;
    const HttpRequest *request = &stream->request;
    int64_t deadline = clock_monotonic() + request->timeout_micros;
    for (;;) {
        *response = (HttpResponse){
            .body = slice_of(""), .attempts = response->attempts + 1, .unsent = response->unsent};
        begin_transfer(stream);
        bool answered = receive(stream, whole, error);
        long bytes_sent = 0;
        curl_easy_getinfo(stream->easy, CURLINFO_REQUEST_SIZE, &bytes_sent);
        response->unsent = response->unsent && bytes_sent == 0 && !answered;
        if (response->attempts >= request->attempts || clock_monotonic() >= deadline ||
            !may_pass(stream, answered, error)) {
            return answered;
        }
        end_transfer(stream);
        if (!http_back_off(request->cancel, response->attempts, error)) {
            return false;
        }
    }
}

static HttpStream *start(HttpClient *client, Arena *arena, const HttpRequest *request, bool whole,
                         HttpResponse *response, Error *error) {
    HttpStream *stream = arena_new(arena, HttpStream);
    *stream =
        (HttpStream){.client = client, .arena = arena, .request = *request, .response = response};
    arena_defer(arena, close_stream, stream);
    HttpRequest *own = &stream->request;
    own->method = own->method ? own->method : "GET";
    own->timeout_micros = own->timeout_micros ? own->timeout_micros : DEFAULT_TIMEOUT_MICROS;
    if (own->body_limit == 0) {
        own->body_limit = whole ? DEFAULT_BODY_LIMIT : ERROR_BODY_LIMIT;
    }
    *response = (HttpResponse){.unsent = true};
    if (!make_headers(stream, error) || !exchange(stream, whole, error)) {
        end_transfer(stream);
        return NULL;
    }
    if (whole || response->status / 100 != 2) {
        end_transfer(stream);
        response->body = (Slice){buffer_text(&stream->received), stream->received.length};
    }
    return stream;
}

bool http_send(HttpClient *client, Arena *arena, const HttpRequest *request, HttpResponse *response,
               Error *error) {
    return start(client, arena, request, true, response, error) != NULL;
}

HttpStream *http_open(HttpClient *client, Arena *arena, const HttpRequest *request,
                      HttpResponse *response, Error *error) {
    return start(client, arena, request, false, response, error);
}

bool http_read(HttpStream *stream, Slice *piece, Error *error) {
    *piece = slice_of("");
    if (!stream->multi) {
        return true;
    }
    /* The time that the caller spent elsewhere was no silence of the server's. */
    stream->last_heard = clock_monotonic();
    bool ok = advance(stream, has_bytes, error);
    if (has_bytes(stream)) {
        *piece = buffer_slice(&stream->received);
        stream->received.length = 0;
        return true;
    }
    if (ok) {
        end_transfer(stream);
    }
    return ok;
}
