#include "storage/hdfs/peers.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    SLOT_COUNT = 64,
    ADDRESS_SIZE = 264,
    FAILURE_MEMORY_MICROS = 120 * 1000000,
};

typedef struct Slot {
    char address[ADDRESS_SIZE];
    int64_t until; /* on clock_monotonic; 0 while the slot is free */
    Socket socket; /* of an idle connection */
} Slot;

struct Peers {
    pthread_mutex_t mutex;
    Slot idle[SLOT_COUNT];
    Slot failed[SLOT_COUNT];
};

static void drop(Slot *slot) {
    if (slot->until != 0) {
        socket_close(&slot->socket);
        slot->until = 0;
    }
}

static void close_all(void *object) {
    Peers *peers = object;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        drop(&peers->idle[i]);
    }
}

Peers *peers_create(Arena *arena) {
    Peers *peers = arena_new(arena, Peers);
    pthread_mutex_init(&peers->mutex, NULL);
    arena_defer(arena, close_all, peers);
    return peers;
}

/* The latest for the address. Drops those that have run out. */
static Slot *find(Slot *slots, const NetAddress *address) {
    int64_t now = clock_monotonic();
    Slot *latest = NULL;
    for (Slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
        if (slot->until <= now) {
            drop(slot);
        } else if (strcmp(slot->address, address->text) == 0 &&
                   (!latest || slot->until > latest->until)) {
            latest = slot;
        }
    }
    return latest;
}

/* In place of the one that would run out first. */
static void put(Slot *slots, const NetAddress *address, Socket socket, int64_t micros) {
    Slot *first = slots;
    for (Slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
        first = slot->until < first->until ? slot : first;
    }
    drop(first);
    snprintf(first->address, sizeof first->address, "%s", address->text);
    first->until = clock_monotonic() + micros;
    first->socket = socket;
}

bool peers_take(Peers *peers, const NetAddress *address, Socket *socket) {
    pthread_mutex_lock(&peers->mutex);
    Slot *slot = NULL;
    while ((slot = find(peers->idle, address)) && !socket_is_quiet(&slot->socket)) {
        drop(slot);
    }
    if (slot) {
        socket->descriptor = slot->socket.descriptor;
        socket->layer = slot->socket.layer;
        slot->until = 0;
    }
    pthread_mutex_unlock(&peers->mutex);
    return slot != NULL;
}

void peers_keep(Peers *peers, const NetAddress *address, Socket *socket, int64_t micros) {
    pthread_mutex_lock(&peers->mutex);
    put(peers->idle, address, *socket, micros);
    pthread_mutex_unlock(&peers->mutex);
    socket->descriptor = -1;
    socket->layer = NULL;
}

void peers_note_failure(Peers *peers, const NetAddress *address) {
    pthread_mutex_lock(&peers->mutex);
    if (!find(peers->failed, address)) {
        put(peers->failed, address, (Socket){.descriptor = -1}, FAILURE_MEMORY_MICROS);
    }
    pthread_mutex_unlock(&peers->mutex);
}

bool peers_failed_lately(Peers *peers, const NetAddress *address) {
    pthread_mutex_lock(&peers->mutex);
    bool failed = find(peers->failed, address) != NULL;
    pthread_mutex_unlock(&peers->mutex);
    return failed;
}
