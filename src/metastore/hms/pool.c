#include "metastore/hms/pool.h"

#include "base/condition.h"
#include "net/sasl.h"
#include "net/thrift.h"

#include <string.h>
#include <sys/queue.h>

/* The longest that a read holds back for an equal one under way, gathering company. */
enum {
    MAX_GATHERING_MICROS = 1000000
};

typedef struct Connection {
    Socket socket;
    size_t address;
} Connection;

/* A read that others may share. They join only until it is sent: a reply to an earlier request
 * could miss a commit that finished before their queries began. The first to ask owns the flight,
 * and stays until the others have copied its outcome. */
typedef struct Flight {
    const MetaCall *call;
    const HmsExchange *exchange;
    const Error *error;
    bool sent;
    bool landed;
    bool succeeded;
    size_t passengers;
    LIST_ENTRY(Flight) link;
} Flight;

struct HmsPool {
    HmsOptions options;
    const char *user;
    _Atomic size_t preferred; /* the address to try first */

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    size_t busy;
    Connection *idle;
    size_t idle_count;
    LIST_HEAD(, Flight) flights;
};

HmsPool *hms_pool_create(Arena *arena, const HmsOptions *options) {
    HmsPool *pool = arena_new(arena, HmsPool);
    *pool = (HmsPool){
        .options = *options,
        .user = kerberos_user_name(arena, options->identity),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .idle = arena_array(arena, Connection, options->pool_size),
    };
    return pool;
}

void hms_pool_close(HmsPool *pool) {
    while (pool->idle_count > 0) {
        socket_close(&pool->idle[--pool->idle_count].socket);
    }
}

const HmsOptions *hms_pool_options(const HmsPool *pool) {
    return &pool->options;
}

const char *hms_pool_user(const HmsPool *pool) {
    return pool->user;
}

/* Takes one of the pool's places, with an open connection if there is one. Holds the mutex. */
static bool take_place(HmsPool *pool, MetaCall *call, Connection *connection, Error *error) {
    int64_t deadline = clock_monotonic() + pool->options.timeout_micros;
    while (pool->busy == pool->options.pool_size) {
        if (!cancel_check(call->cancel, error)) {
            return false;
        }
        int64_t left = deadline - clock_monotonic();
        if (left <= 0) {
            call->timed_out = true;
            return fail(error, ERROR_METASTORE,
                        "Metastore of catalog '%s' failed: all %zu connections to %s stayed busy "
                        "for SOCKET_TIMEOUT; try again, or raise MAX_CLIENT_POOL_SIZE",
                        call->store->catalog, pool->options.pool_size,
                        pool->options.addresses.items[pool->preferred].text);
        }
        condition_wait(&pool->changed, &pool->mutex, MINIMUM(left, CANCEL_POLL_MICROS));
    }
    pool->busy++;
    *connection = (Connection){.socket.descriptor = -1};
    if (pool->idle_count > 0) {
        *connection = pool->idle[--pool->idle_count];
    }
    connection->socket.timeout_micros = pool->options.timeout_micros;
    connection->socket.cancel = call->cancel;
    return true;
}

/* Holds the mutex. */
static void give_place_back(HmsPool *pool, const Connection *connection) {
    pool->busy--;
    if (connection->socket.descriptor >= 0) {
        pool->idle[pool->idle_count++] = *connection;
    }
    pthread_cond_broadcast(&pool->changed);
}

/* The metastore makes folders as the user that set_ugi names. One that is set up not to may refuse
 * the call, which does no harm. */
static bool name_user(HmsPool *pool, Socket *socket, Error *error) {
    Buffer arguments = {0};
    thrift_put_text(&arguments, 1, pool->user);
    thrift_put_text_list(&arguments, 2, &(TextList){0});
    thrift_end(&arguments);
    Buffer reply = {0};
    bool rejected = false;
    bool named = thrift_call(socket, "set_ugi", buffer_slice(&arguments), &reply, &rejected, error);
    buffer_release(&arguments);
    buffer_release(&reply);
    if (!named && error->code == ERROR_CONNECTION_LOST && !socket->timed_out) {
        error_set(error, error->code,
                  "%s (one that wants Kerberos needs PRINCIPAL, KEYTAB and KRB5CONF)",
                  error->message);
    }
    return named;
}

/* The metastore's own hadoop.rpc.protection decides the level. */
static bool log_in(HmsPool *pool, MetaCall *call, Socket *socket, const NetAddress *address,
                   Error *error) {
    const char *pattern = pool->options.service_principal;
    pattern = pattern ? pattern : arena_printf(call->arena, "%s/_HOST", pool->user);
    KerberosRequest request = {
        .identity = pool->options.identity,
        .service = kerberos_service_name(call->arena, pattern, address->host),
        .timeout_micros = pool->options.timeout_micros,
        .cancel = call->cancel,
    };
    Sasl *sasl = sasl_gssapi(&request, SASL_ANY_PROTECTION, error);
    if (sasl && sasl_open_thrift(socket, sasl, error)) {
        return true;
    }
    if (error->code == ERROR_LOGIN_DENIED) {
        kerberos_forget_tickets(request.identity);
        error_set(error, ERROR_KERBEROS,
                  "%s refused the Kerberos login of '%s' to '%s': %s; check HMS_PRINCIPAL, and "
                  "that the metastore uses Kerberos",
                  address->text, kerberos_principal(request.identity), request.service,
                  error->message);
    } else if (error->code == ERROR_CONNECTION_LOST) {
        error_set(error, error->code, "%s (during the Kerberos login, which it may not expect)",
                  error->message);
    }
    if (error->code == ERROR_KERBEROS) {
        error_prefix(error, "Metastore of catalog '%s'", call->store->catalog);
    }
    return false;
}

static bool open_connection(HmsPool *pool, MetaCall *call, Connection *connection, Error *error) {
    Socket *socket = &connection->socket;
    const NetAddress *address = &pool->options.addresses.items[connection->address];
    return socket_connect(socket, address, error) &&
           (pool->options.identity ? log_in(pool, call, socket, address, error)
                                   : name_user(pool, socket, error));
}

/* One try on one address. A failure leaves the connection closed. */
static bool attempt(HmsPool *pool, MetaCall *call, Connection *connection, HmsExchange *exchange,
                    Error *error) {
    Socket *socket = &connection->socket;
    Buffer reply = {0};
    exchange->address = &pool->options.addresses.items[connection->address];
    exchange->sent_at = clock_monotonic();
    bool ready = cancel_check(call->cancel, error) &&
                 (socket->descriptor >= 0 || open_connection(pool, call, connection, error));
    bool answered = ready && thrift_call(socket, exchange->method, exchange->arguments, &reply,
                                         &exchange->rejected, error);
    if (answered) {
        exchange->reply = arena_slice(call->arena, buffer_slice(&reply));
    } else {
        socket_close(socket);
    }
    call->in_doubt = ready && !answered && exchange->changes;
    call->pending = call->in_doubt;
    call->timed_out = !answered && socket->timed_out;
    buffer_release(&reply);
    return answered;
}

static bool may_try_again(const MetaCall *call, const Error *error) {
    return error->code == ERROR_CONNECTION_LOST && !call->in_doubt;
}

static bool attempt_address(HmsPool *pool, MetaCall *call, Connection *connection, size_t address,
                            HmsExchange *exchange, Error *error) {
    /* A metastore that has restarted has hung up on the idle connections. */
    if (connection->address != address || !socket_is_quiet(&connection->socket)) {
        socket_close(&connection->socket);
    }
    connection->address = address;
    bool reused = connection->socket.descriptor >= 0;
    if (attempt(pool, call, connection, exchange, error)) {
        return true;
    }
    return reused && !call->timed_out && may_try_again(call, error) &&
           attempt(pool, call, connection, exchange, error);
}

static bool attempt_each_address(HmsPool *pool, MetaCall *call, Connection *connection,
                                 HmsExchange *exchange, Error *error) {
    size_t count = pool->options.addresses.count;
    size_t first = pool->preferred;
    const char *causes = "";
    for (size_t i = 0; i < count; i++) {
        size_t address = (first + i) % count;
        if (attempt_address(pool, call, connection, address, exchange, error)) {
            pool->preferred = address;
            return true;
        }
        if (error->code != ERROR_CONNECTION_LOST) {
            return false;
        }
        pool->preferred = (address + 1) % count;
        causes = arena_printf(call->arena, "%s%s: %s; ", causes, exchange->address->text,
                              error->message);
        if (!may_try_again(call, error)) {
            break;
        }
    }
    return fail(error, ERROR_METASTORE, "Metastore of catalog '%s' failed in %s: %s%s",
                call->store->catalog, exchange->method, causes,
                call->timed_out ? "check the metastore, or raise SOCKET_TIMEOUT"
                                : "check that it is running, and the catalog's URI");
}

/* Holds the mutex, except while it talks. */
static bool carry(HmsPool *pool, MetaCall *call, HmsExchange *exchange, bool *sent, Error *error) {
    Connection connection;
    if (!take_place(pool, call, &connection, error)) {
        return false;
    }
    *sent = true;
    pthread_mutex_unlock(&pool->mutex);
    bool answered = attempt_each_address(pool, call, &connection, exchange, error);
    pthread_mutex_lock(&pool->mutex);
    give_place_back(pool, &connection);
    return answered;
}

static Flight *find_flight(HmsPool *pool, const HmsExchange *exchange, bool sent) {
    Flight *flight = NULL;
    LIST_FOREACH(flight, &pool->flights, link) {
        if (flight->sent == sent && strcmp(flight->exchange->method, exchange->method) == 0 &&
            slice_equals(flight->exchange->arguments, exchange->arguments)) {
            break;
        }
    }
    return flight;
}

static bool gather(HmsPool *pool, const MetaCall *call, const HmsExchange *exchange, Error *error) {
    int64_t patience = MINIMUM(pool->options.timeout_micros / 10, MAX_GATHERING_MICROS);
    int64_t deadline = clock_monotonic() + patience;
    while (cancel_check(call->cancel, error)) {
        int64_t left = deadline - clock_monotonic();
        if (left <= 0 || !find_flight(pool, exchange, true)) {
            return true;
        }
        condition_wait(&pool->changed, &pool->mutex, MINIMUM(left, CANCEL_POLL_MICROS));
    }
    return false;
}

static bool lead_flight(HmsPool *pool, MetaCall *call, HmsExchange *exchange, Error *error) {
    Flight flight = {.call = call, .exchange = exchange, .error = error};
    LIST_INSERT_HEAD(&pool->flights, &flight, link);
    flight.succeeded =
        gather(pool, call, exchange, error) && carry(pool, call, exchange, &flight.sent, error);
    flight.landed = true;
    LIST_REMOVE(&flight, link);
    pthread_cond_broadcast(&pool->changed);
    while (flight.passengers > 0) {
        pthread_cond_wait(&pool->changed, &pool->mutex);
    }
    return flight.succeeded;
}

/* False if the flight's owner was cancelled, so that this caller must ask again. */
static bool ride_flight(HmsPool *pool, Flight *flight, MetaCall *call, HmsExchange *exchange,
                        bool *succeeded, Error *error) {
    flight->passengers++;
    while (!flight->landed && cancel_check(call->cancel, error)) {
        condition_wait(&pool->changed, &pool->mutex, CANCEL_POLL_MICROS);
    }
    bool settled = !flight->landed || flight->succeeded || flight->error->code == ERROR_METASTORE ||
                   flight->error->code == ERROR_KERBEROS;
    *succeeded = flight->succeeded;
    if (flight->succeeded) {
        Slice arguments = exchange->arguments;
        *exchange = *flight->exchange;
        exchange->arguments = arguments;
        exchange->reply = arena_slice(call->arena, exchange->reply);
    } else if (flight->landed && settled) {
        *error = *flight->error;
        call->timed_out = flight->call->timed_out;
    }
    flight->passengers--;
    pthread_cond_broadcast(&pool->changed);
    return settled;
}

static bool share_read(HmsPool *pool, MetaCall *call, HmsExchange *exchange, Error *error) {
    Flight *flight = NULL;
    while ((flight = find_flight(pool, exchange, false))) {
        bool succeeded = false;
        if (ride_flight(pool, flight, call, exchange, &succeeded, error)) {
            return succeeded;
        }
    }
    return lead_flight(pool, call, exchange, error);
}

bool hms_pool_exchange(HmsPool *pool, MetaCall *call, HmsExchange *exchange, Error *error) {
    bool sent = false;
    pthread_mutex_lock(&pool->mutex);
    bool answered = exchange->changes ? carry(pool, call, exchange, &sent, error)
                                      : share_read(pool, call, exchange, error);
    pthread_mutex_unlock(&pool->mutex);
    return answered;
}
