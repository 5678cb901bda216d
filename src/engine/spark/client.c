#include "engine/spark/client.h"

#include "engine/spark/rows.h"
#include "net/sasl.h"

#include <string.h>

#define SECONDS(count) (INT64_C(1000000) * (count))
#define CONNECT_MICROS SECONDS(10)
#define CALL_MICROS SECONDS(120)
#define CLEAN_UP_MICROS SECONDS(5)
/* A server with incrementalCollect runs the job while rows are fetched. */
#define FETCH_MICROS SECONDS(24 * 3600)

enum {
    DEFAULT_PORT = 10000,
    PROTOCOL_V10 = 9,
    PROTOCOL_WITH_COLUMNS = 5,
    POLL_MICROS = 20000,
    FIRST_BATCH_ROWS = 500,
    MOST_BATCH_ROWS = 50000,
    BATCH_BYTES = 4 << 20,
    LONGEST_CAUSE = 800,
};

enum {
    STATUS_SUCCESS_WITH_INFO = 1
};

enum {
    STATE_INITIALIZED = 0,
    STATE_RUNNING = 1,
    STATE_FINISHED = 2,
    STATE_PENDING = 7,
};

typedef struct Server {
    NetAddress address;
    const char *principal; /* NULL without Kerberos */
} Server;

typedef struct Conversation {
    const SparkRun *run;
    Arena *arena;
    Server server;
    KerberosIdentity *identity;
    Socket socket;
    Buffer *request;
    Buffer *reply;
    Slice session; /* these two are the server's handles; empty until it has given them */
    Slice operation;
} Conversation;

static bool parse_uri(Arena *arena, const char *uri, Server *server, Error *error) {
    *server = (Server){0};
    const char *start = strstr(uri, "://");
    Slice rest = slice_of(start ? start + 3 : "");
    Slice piece = {0};
    bool valid = (text_starts_with(uri, "thrift://") || text_starts_with(uri, "jdbc:hive2://")) &&
                 slice_split(&rest, ';', &piece);
    piece.length -= piece.length > 0 && piece.data[piece.length - 1] == '/';
    valid = valid && net_address_parse(arena, piece, DEFAULT_PORT, &server->address);
    while (valid && slice_split(&rest, ';', &piece)) {
        Slice key = {0};
        valid = slice_split(&piece, '=', &key) && slice_is_word(key, "principal") && piece.length;
        server->principal = valid ? arena_slice_text(arena, piece) : NULL;
    }
    return valid || fail(error, ERROR_BAD_ARGUMENT,
                         "Incorrect spark_thrift_uri: give thrift://host:port, and for Kerberos "
                         "add ;principal=service/_HOST@REALM");
}

bool spark_check_uri(const char *uri, Error *error) {
    Arena *arena = arena_create();
    bool valid = parse_uri(arena, uri, &(Server){0}, error);
    arena_destroy(arena);
    return valid;
}

static Sasl *choose_login(Conversation *talk, Error *error) {
    if (!talk->server.principal) {
        /* A server without authentication wants a password all the same. */
        return sasl_plain(kerberos_user_name(talk->arena, NULL), "none");
    }
    if (!talk->identity) {
        error_set(error, ERROR_SPARK,
                  "it takes Kerberos, so the catalog needs PRINCIPAL, KEYTAB and KRB5CONF");
        return NULL;
    }
    KerberosRequest request = {
        .identity = talk->identity,
        .service =
            kerberos_service_name(talk->arena, talk->server.principal, talk->server.address.host),
        .timeout_micros = talk->socket.timeout_micros,
        .cancel = talk->socket.cancel,
    };
    return sasl_gssapi(&request, SASL_ANY_PROTECTION, error);
}

static bool open_connection(Conversation *talk, int64_t timeout_micros, Error *error) {
    talk->socket.timeout_micros = timeout_micros;
    Sasl *sasl = socket_connect(&talk->socket, &talk->server.address, error)
                     ? choose_login(talk, error)
                     : NULL;
    if (sasl && sasl_open_thrift(&talk->socket, sasl, error)) {
        return true;
    }
    socket_close(&talk->socket);
    return false;
}

/* Each method takes one struct, whose first field is most often a handle. */
static Buffer *begin_request(Conversation *talk, Slice handle) {
    talk->request->length = 0;
    thrift_begin_struct(talk->request, 1);
    if (handle.length > 0) {
        thrift_begin_struct(talk->request, 1);
        buffer_append_slice(talk->request, handle);
    }
    return talk->request;
}

/* Spark wraps its own words in Hive's, and follows them with a plan or a stack. */
static bool fail_with(ThriftValue message, const char *otherwise, Error *error) {
    static const char wrapper[] = "Error running query: ";
    Slice text = message.type == THRIFT_STRING ? thrift_bytes(message) : slice_of(otherwise);
    const char *inner = memmem(text.data, text.length, wrapper, strlen(wrapper));
    size_t skipped = inner ? (size_t)(inner - text.data) + strlen(wrapper) : 0;
    Slice rest = {text.data + skipped, text.length - skipped};
    Slice line = {0};
    slice_split(&rest, '\n', &line);
    line.length = utf8_valid_length((Slice){line.data, MINIMUM(line.length, LONGEST_CAUSE)});
    return fail(error, ERROR_SPARK, "%.*s", SLICE_FORMAT(line));
}

/* The response's fields are views, until the next call. A call that goes unanswered closes the
 * connection. */
static bool call(Conversation *talk, const char *method, int64_t timeout_micros,
                 ThriftFields *response, Error *error) {
    thrift_end(talk->request);
    thrift_end(talk->request);
    talk->socket.timeout_micros = timeout_micros;
    bool rejected = false;
    if (!thrift_call(&talk->socket, method, buffer_slice(talk->request), talk->reply, &rejected,
                     error)) {
        socket_close(&talk->socket);
        return false;
    }
    ThriftFields result = thrift_fields((ThriftValue){THRIFT_STRUCT, buffer_slice(talk->reply)});
    if (rejected) {
        return fail_with(result.at[1], "it rejected the call", error);
    }
    *response = thrift_fields(result.at[0]);
    ThriftFields status = thrift_fields(response->at[1]);
    return thrift_integer(status.at[1], INT32_MAX) <= STATUS_SUCCESS_WITH_INFO ||
           fail_with(status.at[5], "it gave no reason", error);
}

static bool open_session(Conversation *talk, Error *error) {
    Properties settings = {0};
    for (size_t i = 0; i < talk->run->settings.count; i++) {
        const Property *setting = &talk->run->settings.items[i];
        properties_set(talk->arena, &settings,
                       arena_printf(talk->arena, "set:hiveconf:%s", setting->key), setting->value);
    }
    properties_set(talk->arena, &settings, "set:hiveconf:spark.sql.variable.substitute", "false");
    Buffer *request = begin_request(talk, (Slice){0});
    thrift_put_integer(request, 1, THRIFT_I32, PROTOCOL_V10);
    thrift_put_text_map(request, 4, &settings);
    ThriftFields response;
    if (!call(talk, "OpenSession", CALL_MICROS, &response, error)) {
        return false;
    }
    talk->session = arena_slice(talk->arena, response.at[3].bytes);
    return thrift_integer(response.at[2], 0) >= PROTOCOL_WITH_COLUMNS ||
           fail(error, ERROR_SPARK, "its protocol is older than that of Hive 0.13");
}

static bool execute(Conversation *talk, Error *error) {
    Buffer *request = begin_request(talk, talk->session);
    thrift_put_text(request, 2, talk->run->sql);
    thrift_put_integer(request, 4, THRIFT_BOOL, true);
    ThriftFields response;
    if (!call(talk, "ExecuteStatement", CALL_MICROS, &response, error)) {
        return false;
    }
    talk->operation = arena_slice(talk->arena, response.at[2].bytes);
    do {
        begin_request(talk, talk->operation);
        if (!call(talk, "GetOperationStatus", CALL_MICROS, &response, error)) {
            return false;
        }
        int64_t state = thrift_integer(response.at[2], -1);
        if (state != STATE_INITIALIZED && state != STATE_RUNNING && state != STATE_PENDING) {
            return state == STATE_FINISHED ||
                   fail_with(response.at[5], "the job was cancelled there", error);
        }
    } while (cancel_sleep(talk->run->cancel, POLL_MICROS, error));
    return false;
}

/* Only an empty batch marks the end: the flag for that is never set. */
static bool fetch(Conversation *talk, Error *error) {
    const SparkRun *run = talk->run;
    Arena *arena = arena_create_child(talk->arena);
    for (size_t wanted = FIRST_BATCH_ROWS;; arena_reset(arena)) {
        Buffer *request = begin_request(talk, talk->operation);
        thrift_put_integer(request, 2, THRIFT_I32, 0);
        thrift_put_integer(request, 3, THRIFT_I64, (int64_t)wanted);
        ThriftFields response;
        size_t count = 0;
        if (!call(talk, "FetchResults", FETCH_MICROS, &response, error) ||
            !spark_send_rows(arena, response.at[3], run->columns, run->sink, &count, error)) {
            return false;
        }
        if (count == 0) {
            return true;
        }
        wanted = MINIMUM(count * BATCH_BYTES / talk->reply->length + 1, MOST_BATCH_ROWS);
    }
}

/* A cancelled call has taken its connection with it, but handles hold on any other. */
static void clean_up(Conversation *talk, bool succeeded) {
    Error ignored = {0};
    ThriftFields response;
    talk->socket.cancel = NULL;
    if (talk->session.length == 0 ||
        (talk->socket.descriptor < 0 && !open_connection(talk, CLEAN_UP_MICROS, &ignored))) {
        return;
    }
    if (!succeeded && talk->operation.length > 0) {
        begin_request(talk, talk->operation);
        call(talk, "CancelOperation", CLEAN_UP_MICROS, &response, &ignored);
    }
    if (talk->socket.descriptor >= 0) {
        begin_request(talk, talk->session);
        call(talk, "CloseSession", CLEAN_UP_MICROS, &response, &ignored);
    }
}

static void explain(const Conversation *talk, Error *error) {
    if (error->code == ERROR_LOGIN_DENIED) {
        error_set(error, talk->server.principal ? ERROR_KERBEROS : ERROR_SPARK,
                  "it refused the login: %s; check the principal in spark_thrift_uri",
                  error->message);
    } else if (error->code == ERROR_CONNECTION_LOST) {
        bool in_doubt = !talk->run->columns && talk->session.length > 0;
        error_set(error, ERROR_SPARK, "%s; %s", error->message,
                  in_doubt ? "the statement may have taken effect, so look before running it again"
                           : "check that the Thrift server is running, and spark_thrift_uri");
    }
    if (error->code == ERROR_SPARK || error->code == ERROR_KERBEROS) {
        error_prefix(error, "Spark at %s failed", talk->server.address.text);
    }
}

bool spark_run(const SparkRun *run, Error *error) {
    Arena *arena = arena_create();
    Conversation talk = {
        .run = run,
        .arena = arena,
        .identity = run->keys ? kerberos_identity(arena, run->keys) : NULL,
        .socket = {.descriptor = -1, .cancel = run->cancel},
        .request = buffer_create(arena),
        .reply = buffer_create(arena),
    };
    bool ok = parse_uri(arena, run->uri, &talk.server, error) &&
              open_connection(&talk, CONNECT_MICROS, error) && open_session(&talk, error) &&
              execute(&talk, error) &&
              (!run->columns ||
               (run->sink->begin(run->sink, run->columns, error) && fetch(&talk, error)));
    if (!ok) {
        explain(&talk, error);
    }
    clean_up(&talk, ok);
    socket_close(&talk.socket);
    arena_destroy(arena);
    return ok;
}
