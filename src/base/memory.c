#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *required(void *memory) {
    if (!memory) {
        fputs("tarn: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_allocate(size_t size) {
    return required(calloc(1, MAXIMUM(size, 1)));
}

void *memory_resize(void *memory, size_t size) {
    return required(realloc(memory, MAXIMUM(size, 1)));
}

char *memory_copy_text(const char *text) {
    return required(strdup(text));
}
