/* Runs independent tasks, such as folder listings, on several threads. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* `arena` is private to the calling thread and lives as long as parallel_for's. */
typedef bool (*ParallelTask)(void *context, size_t index, Arena *arena, Error *error);

/* Calls the task for each index below `count`, on at most `threads` threads, the caller's among
 * them. After a failure no new task starts, and the first error is returned. */
MUST_USE bool parallel_for(Arena *arena, size_t count, size_t threads, ParallelTask task,
                           void *context, Error *error);

size_t processor_count(void);
