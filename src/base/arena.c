#include "base/arena.h"

#include "base/memory.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK_SIZE = 2048,
    LARGEST_BLOCK_SIZE = 256 * 1024
};

/* Under AddressSanitizer a poisoned gap follows each allocation, so that overruns show. */
#ifdef TARN_SANITIZE
enum {
    GAP = 16
};
#else
enum {
    GAP = 0
};
#endif

typedef struct Block {
    struct Block *previous;
    alignas(max_align_t) char bytes[];
} Block;

typedef struct Deferred {
    struct Deferred *previous;
    void (*release)(void *);
    void *object;
} Deferred;

struct Arena {
    Block *blocks;
    Deferred *deferred;
    char *next;
    size_t room;
    size_t size;
};

Arena *arena_create(void) {
    return memory_allocate(sizeof(Arena));
}

static void destroy_child(void *child) {
    arena_destroy(child);
}

Arena *arena_create_child(Arena *parent) {
    Arena *child = arena_create();
    arena_defer(parent, destroy_child, child);
    return child;
}

void arena_reset(Arena *arena) {
    while (arena->deferred) {
        Deferred *deferred = arena->deferred;
        arena->deferred = deferred->previous;
        deferred->release(deferred->object);
    }
    while (arena->blocks) {
        Block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (Arena){0};
}

void arena_destroy(Arena *arena) {
    if (arena) {
        arena_reset(arena);
        free(arena);
    }
}

void arena_defer(Arena *arena, void (*release)(void *), void *object) {
    Deferred *deferred = arena_new(arena, Deferred);
    *deferred = (Deferred){.previous = arena->deferred, .release = release, .object = object};
    arena->deferred = deferred;
}

size_t arena_size(const Arena *arena) {
    return arena->size;
}

static char *add_block(Arena *arena, size_t size) {
    Block *block = memory_allocate(sizeof(Block) + size);
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    return block->bytes;
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) {
        abort();
    }
    if (bytes > LARGEST_BLOCK_SIZE / 4) {
        return add_block(arena, bytes);
    }
    size_t taken = (MAXIMUM(bytes, 1) + GAP + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (taken > arena->room) {
        size_t usual = MINIMUM(arena->size + FIRST_BLOCK_SIZE, LARGEST_BLOCK_SIZE);
        arena->room = MAXIMUM(usual, taken);
        arena->next = add_block(arena, arena->room);
        ASAN_POISON_MEMORY_REGION(arena->next, arena->room);
    }
    char *memory = arena->next;
    arena->next += taken;
    arena->room -= taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_allocate(arena, size + 1, 1);
    if (size > 0) {
        memcpy(copy, data, size);
    }
    return copy;
}

char *arena_text(Arena *arena, const char *text) {
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_slice_text(Arena *arena, Slice slice) {
    return arena_copy(arena, slice.data, slice.length);
}

Slice arena_slice(Arena *arena, Slice slice) {
    return (Slice){arena_slice_text(arena, slice), slice.length};
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    va_end(measured);
    char *text = arena_allocate(arena, size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (items && count < *capacity) {
        return items;
    }
    *capacity = MAXIMUM(count * 2, 4);
    void *grown = arena_allocate(arena, *capacity, item_size);
    if (items) {
        memcpy(grown, items, count * item_size);
    }
    return grown;
}
