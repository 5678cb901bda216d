#include "fuzz.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    FuzzTarget run;
} targets[] = {
    {"mysql_packets", fuzz_mysql_packets},
    {"mysql_dialect", fuzz_mysql_dialect},
    {"hiveql", fuzz_hiveql},
    {"algebra", fuzz_algebra},
    {"thrift", fuzz_thrift},
    {"hdfs", fuzz_hdfs},
    {"orc", fuzz_orc},
    {"avro", fuzz_avro},
    {"text", fuzz_text},
    {"puffin", fuzz_puffin},
    {"iceberg", fuzz_iceberg},
    {"tunnel", fuzz_tunnel},
};

static FuzzTarget chosen;
static size_t taken_count;

void fuzz_require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "Expected: %s\n", what);
        abort();
    }
}

Slice fuzz_take_piece(Arena *arena, Slice *rest) {
    static const char mark[] = "<piece>";
    const char *end = memmem(rest->data, rest->length, mark, strlen(mark));
    size_t length = end ? (size_t)(end - rest->data) : rest->length;
    char *copy = memory_allocate(length);
    arena_defer(arena, free, copy);
    memcpy(copy, rest->data, length);
    size_t used = length + (end ? strlen(mark) : 0);
    *rest = (Slice){rest->data + used, rest->length - used};
    return (Slice){copy, length};
}

/* A target that refuses its own seeds tests nothing, and this lets the tests see that. */
static void report(void) {
    fprintf(stderr, "inputs taken: %zu\n", taken_count);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    const char *name = getenv("TARN_FUZZ_TARGET");
    for (size_t i = 0; name && i < COUNT_OF(targets); i++) {
        chosen = strcmp(name, targets[i].name) == 0 ? targets[i].run : chosen;
    }
    fuzz_require(chosen && getenv("TARN_FUZZ_FOLDER"), "TARN_FUZZ_TARGET and TARN_FUZZ_FOLDER");
    fuzz_instance();
    return atexit(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena *arena = arena_create();
    Error error = {0};
    bool taken = chosen(arena, (Slice){(const char *)data, size}, &error);
    fuzz_require(taken || (error.code != ERROR_NONE && error.message[0]), "a refusal says why");
    if (!taken && getenv("TARN_FUZZ_VERBOSE")) {
        fprintf(stderr, "refused: %s\n", error.message);
    }
    taken_count += taken;
    arena_destroy(arena);
    return 0;
}
