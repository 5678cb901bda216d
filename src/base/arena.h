/* Memory that is released all at once. An arena belongs to one thread at a time.
 * Allocation never fails (see memory.h), so bound every size that comes from outside first. */
#pragma once

#include "base/text.h"

#include <stdarg.h>

typedef struct Arena Arena;

Arena *arena_create(void) __attribute__((returns_nonnull));
/* An arena that its parent destroys, for example to hand to another thread. */
Arena *arena_create_child(Arena *parent) __attribute__((returns_nonnull));
/* Runs the deferred calls, last first, then frees the memory. Takes NULL. */
void arena_destroy(Arena *arena);
/* As arena_destroy, but the arena stays usable. */
void arena_reset(Arena *arena);
void arena_defer(Arena *arena, void (*release)(void *), void *object);
/* The bytes held, without those of children. */
size_t arena_size(const Arena *arena);

/* Zeroed, and aligned for any type. */
void *arena_allocate(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define arena_new(arena, T) ((T *)arena_allocate((arena), 1, sizeof(T)))
#define arena_array(arena, T, count) ((T *)arena_allocate((arena), (count), sizeof(T)))

/* Each copy is followed by a NUL. arena_text(NULL) is NULL. */
void *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
char *arena_text(Arena *arena, const char *text);
char *arena_slice_text(Arena *arena, Slice slice) __attribute__((returns_nonnull));
Slice arena_slice(Arena *arena, Slice slice);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* A growing array in an arena; `{0}` is empty. A push may move the items. */
#define VECTOR(T)                                                                                  \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* The item must not itself push to the vector. */
#define vector_push(arena, vector, ...)                                                            \
    do {                                                                                           \
        __typeof__(vector) pushed_to_ = (vector);                                                  \
        pushed_to_->items = arena_grow((arena), pushed_to_->items, pushed_to_->count,              \
                                       &pushed_to_->capacity, sizeof *pushed_to_->items);          \
        pushed_to_->items[pushed_to_->count] = (__VA_ARGS__);                                      \
        pushed_to_->count++;                                                                       \
    } while (0)

/* Returns `items`, or a copy of them, with room for one more than `count`. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

typedef VECTOR(const char *) TextList;
