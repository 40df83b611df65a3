// Worker threads for parallel loops, with work stealing. A pool remains usable in a forked child.
#pragma once

#include "base/error.h"

typedef struct ThreadPool ThreadPool;

// Processes indices `begin` to `end - 1`. `worker_index` is less than the thread count, and unique among
// running tasks.
typedef void (*ParallelTask)(void *context, size_t begin, size_t end, int worker_index);

// `thread_count` includes the calling thread, which is worker 0.
ThreadPool *thread_pool_create(int thread_count, TinctError *error);
void thread_pool_destroy(ThreadPool *pool);

// In the functions below, a `pool` of nullptr selects serial execution on the calling thread.
int thread_pool_get_thread_count(const ThreadPool *pool);

// Runs `task` over `index_count` indices in ranges that begin at multiples of `grain_size`, and waits for
// completion. The function is neither thread-safe nor reentrant.
void thread_pool_run(ThreadPool *pool, size_t index_count, size_t grain_size, ParallelTask task,
                     void *context);

// The accumulated wall-clock time of the loops that were distributed to the workers of `pool`.
double thread_pool_get_parallel_seconds(const ThreadPool *pool);
