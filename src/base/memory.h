/* Heap memory for the few things that outlive any arena. Release it with free().
 * Running out of memory ends the process: commits are durable, and input sizes are bounded
 * before anything is allocated for them. */
#pragma once

#include "base/common.h"

/* Zeroed. */
void *memory_allocate(size_t size) __attribute__((malloc, returns_nonnull));
void *memory_resize(void *memory, size_t size) __attribute__((returns_nonnull));
char *memory_copy_text(const char *text) __attribute__((malloc, returns_nonnull));
