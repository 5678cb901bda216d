/* The protocols: an input is all that the peer sends. The linker puts this file's socket_connect in
 * the place of the real one, so whatever address an input names, no connection leaves the program.
 */
#include "fuzz.h"

#include "cli/cli.h"
#include "metastore/codec.h"
#include "metastore/hive_type.h"
#include "server/client.h"
#include "storage/backend.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PATIENCE_MICROS = 1000000,
    PATIENCE_FOR_A_CLIENT_MILLISECONDS = 200,
    MOST_BYTES_READ = 65536,
};

/* The pieces are the connections, in turn. When they run out, the work is cancelled. */
static struct {
    Arena *arena;
    Slice rest;
    Cancel cancel;
} peer;

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

/* Returns the end that the program reads. */
static int open_pair(Arena *arena, Slice sent, int *other_end) {
    int *ends = arena_array(arena, int, 2);
    fuzz_require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
                     send(ends[1], sent.data, sent.length, MSG_DONTWAIT) == (ssize_t)sent.length &&
                     shutdown(ends[1], SHUT_WR) == 0,
                 "a pair of sockets with room for the input");
    arena_defer(arena, close_descriptor, &ends[1]);
    *other_end = ends[1];
    return ends[0];
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for it
bool __wrap_socket_connect(Socket *socket, const NetAddress *address, Error *error) {
    (void)address;
    if (peer.rest.length == 0) {
        cancel_request(&peer.cancel);
        return cancel_check(&peer.cancel, error);
    }
    socket->descriptor = open_pair(peer.arena, fuzz_take_piece(peer.arena, &peer.rest), &(int){0});
    return fcntl(socket->descriptor, F_SETFL, O_NONBLOCK) == 0;
}

static void play(Arena *arena, Slice input) {
    peer.arena = arena;
    peer.rest = input;
    cancel_reset(&peer.cancel, PATIENCE_MICROS);
}

static void read_and_write_back(Arena *arena, const MetaTable *table, const ThriftFields *reply) {
    Error ignored = {0};
    Buffer *again = buffer_create(arena);
    meta_write_table(again, table, NULL);
    fuzz_require(
        meta_read_table(arena, (ThriftValue){THRIFT_STRUCT, buffer_slice(again)}, &ignored),
        "a table that was written is read again");
    Fields columns = hive_columns_to_fields(arena, &table->storage.columns);
    hive_columns_from_fields(arena, &columns);
    MetaPartition partition;
    if (meta_read_partition(arena, reply->at[1], table, &partition, &ignored)) {
        meta_write_partition(again, table, &partition, NULL);
    }
    meta_read_database(arena, reply->at[2], &ignored);
    meta_read_function(arena, reply->at[3], &ignored);
    meta_read_statistics(arena, reply->at[4], NULL, &(MetaStatistics){0});
}

/* The reply's fields are a table, a partition, a database, a function and statistics. */
bool fuzz_thrift(Arena *arena, Slice input, Error *error) {
    play(arena, input);
    Socket socket = {.timeout_micros = PATIENCE_MICROS, .descriptor = -1};
    Buffer *reply = buffer_create(arena);
    bool rejected = false;
    bool answered = socket_connect(&socket, &(NetAddress){0}, error) &&
                    thrift_call(&socket, "m", (Slice){"", 1}, reply, &rejected, error);
    socket_close(&socket);
    if (!answered) {
        return false;
    }
    ThriftFields fields = thrift_fields((ThriftValue){THRIFT_STRUCT, buffer_slice(reply)});
    const MetaTable *table = meta_read_table(arena, fields.at[0], error);
    if (table) {
        read_and_write_back(arena, table, &fields);
    }
    return table;
}

/* Lists a folder, opens a file, and reads it. */
bool fuzz_hdfs(Arena *arena, Slice input, Error *error) {
    static const char path[] = "hdfs://127.0.0.1:1/f";
    play(arena, input);
    BackendSetup setup = {
        .scheme = "hdfs", .authority = "127.0.0.1:1", .options = &(StorageOptions){0}};
    Arena *own = arena_create();
    const Backend *backend = backend_kind(path, error)->create(own, &setup, error);
    fuzz_require(backend, error->message);
    const BackendMethods *methods = backend->methods;
    StorageFile *file =
        methods->list(backend, &peer.cancel, own, path, &(StorageEntries){0}, &(bool){true}, error)
            ? methods->open(backend, &peer.cancel, own, path, error)
            : NULL;
    size_t size = file ? MINIMUM(file->size, MOST_BYTES_READ) : 0;
    if (file) {
        file->backend = backend;
        file->cancel = &peer.cancel;
        file->path = path;
    }
    bool read =
        file && (size == 0 || methods->read(file, 0, arena_array(own, char, size), size, 0, error));
    arena_destroy(own);
    return read;
}

static void disconnect(void *client) {
    ((Client *)client)->disconnected = true;
    shutdown(((Client *)client)->channel.socket, SHUT_RDWR);
}

typedef struct Reader {
    int socket;
    uint32_t session;
} Reader;

/* Drops the replies, and ends a connection that sleeps or sends without end. */
static void *read_replies(void *argument) {
    const Reader *reader = argument;
    int64_t deadline = clock_monotonic() + PATIENCE_FOR_A_CLIENT_MILLISECONDS * 1000;
    char bytes[4096];
    struct pollfd watched = {.fd = reader->socket, .events = POLLIN};
    while (poll(&watched, 1, PATIENCE_FOR_A_CLIENT_MILLISECONDS) == 0 ||
           recv(reader->socket, bytes, sizeof bytes, 0) > 0) {
        if (clock_monotonic() > deadline) {
            sessions_kill(fuzz_instance()->sessions, reader->session, true);
        }
    }
    return NULL;
}

bool fuzz_mysql_packets(Arena *arena, Slice input, Error *error) {
    static Arena *lasting;
    static Services services;
    if (!lasting) {
        lasting = arena_create();
        services.audit = audit_open(lasting, fuzz_instance(), error);
    }
    Client *client = arena_new(arena, Client);
    Reader reader = {0};
    *client =
        (Client){.services = &services, .address = DEFAULT_BIND_ADDRESS, .from_loopback = true};
    client->channel.socket = open_pair(arena, input, &reader.socket);
    client->session = session_open(fuzz_instance(), client->address, disconnect, client, error);
    fuzz_require(services.audit && client->session, error->message);
    reader.session = client->session->id;
    uint64_t rows_before = services.metrics.rows_sent;
    pthread_t thread;
    fuzz_require(pthread_create(&thread, NULL, read_replies, &reader) == 0, "a thread");
    client_serve(client);
    session_close(client->session);
    close(client->channel.socket);
    channel_release(&client->channel);
    pthread_join(thread, NULL);
    return services.metrics.rows_sent > rows_before ||
           fail(error, ERROR_EMPTY_QUERY, "No row was sent");
}
