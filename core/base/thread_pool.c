#include "base/thread_pool.h"

#include "base/cpu.h"
#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

// The loops of a frame follow each other faster than a blocked thread wakes, so an idle thread spins
// (yielding its core) for SPIN_SECONDS before it blocks.
constexpr double SPIN_SECONDS = 100e-6;
constexpr size_t WORKER_STACK_SIZE = 1 << 20;
constexpr size_t SIGNAL_STACK_SIZE = 64 << 10;

typedef struct Worker {
    alignas(64) atomic_size_t next_index; // in this worker's partition of the loop
    size_t end_index;
    ThreadPool *pool;
    int index;
    pthread_t thread;
} Worker;

struct ThreadPool {
    pthread_mutex_t mutex;
    pthread_cond_t loop_started, loop_finished;
    atomic_uint generation;          // odd while workers may join a loop
    atomic_uint active_worker_count; // workers inside the loop
    atomic_bool is_stopping;

    ParallelTask task;
    void *context;
    size_t grain_size;

    double parallel_seconds;
    pid_t process_id;         // of the process that owns the threads
    int started_thread_count; // including worker 0
    int thread_count;
    Worker workers[];
};

// Each thread starts on the same partition in every frame, for cache locality.
static void partition_loop(ThreadPool *pool, size_t index_count) {
    const size_t range_count = (index_count + pool->grain_size - 1) / pool->grain_size;
    const size_t thread_count = (size_t)pool->thread_count;
    size_t begin = 0;
    for (size_t i = 0; i < thread_count; i++) {
        pool->workers[i].next_index = begin;
        begin = pool->workers[i].end_index =
            MIN(range_count * (i + 1) / thread_count * pool->grain_size, index_count);
    }
}

// Processes the partition of `worker_index`, then steals ranges from the other partitions.
static void process_ranges(ThreadPool *pool, int worker_index) {
    for (int i = 0; i < pool->thread_count; i++) {
        Worker *partition_owner = &pool->workers[(worker_index + i) % pool->thread_count];
        while (partition_owner->next_index < partition_owner->end_index) {
            const size_t begin = atomic_fetch_add(&partition_owner->next_index, pool->grain_size);
            if (begin < partition_owner->end_index)
                pool->task(pool->context, begin, MIN(begin + pool->grain_size, partition_owner->end_index),
                           worker_index);
        }
    }
}

static void broadcast_condition(ThreadPool *pool, pthread_cond_t *condition) {
    pthread_mutex_lock(&pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_broadcast(condition);
}

static void wait_until_changed(ThreadPool *pool, const atomic_uint *counter, unsigned previous_value,
                               pthread_cond_t *condition) {
    const double deadline = get_monotonic_seconds() + SPIN_SECONDS;
    while (*counter == previous_value && get_monotonic_seconds() < deadline)
        sched_yield();
    if (*counter != previous_value)
        return;
    pthread_mutex_lock(&pool->mutex);
    while (*counter == previous_value)
        pthread_cond_wait(condition, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
}

static void run_worker_loop(ThreadPool *pool, int worker_index) {
    for (unsigned generation = pool->generation; !pool->is_stopping; generation = pool->generation) {
        if (generation % 2 == 1) {
            pool->active_worker_count++;
            // The loop may have finished between the two reads of the generation.
            if (pool->generation == generation)
                process_ranges(pool, worker_index);
            if (--pool->active_worker_count == 0)
                broadcast_condition(pool, &pool->loop_finished);
        }
        wait_until_changed(pool, &pool->generation, generation, &pool->loop_started);
    }
}

static void *run_worker_thread(void *argument) {
    const Worker *worker = argument;
    // An alternate stack lets the program's crash handler run after a stack overflow in a task.
    char signal_stack[SIGNAL_STACK_SIZE];
    stack_t previous_stack = {.ss_flags = SS_DISABLE};
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &previous_stack);
    run_worker_loop(worker->pool, worker->index);
    sigaltstack(&previous_stack, nullptr);
    return nullptr;
}

// Workers block asynchronous signals, so that the kernel delivers them to the host program's threads.
static void block_asynchronous_signals(sigset_t *previous_mask) {
    static constexpr int SYNCHRONOUS_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t signal_mask;
    sigfillset(&signal_mask);
    for (size_t i = 0; i < COUNT_OF(SYNCHRONOUS_SIGNALS); i++)
        sigdelset(&signal_mask, SYNCHRONOUS_SIGNALS[i]);
    pthread_sigmask(SIG_SETMASK, &signal_mask, previous_mask);
}

// Returns an errno value. The synchronization state is reset, since fork may have copied it in any state.
static int start_workers(ThreadPool *pool) {
    pthread_mutex_init(&pool->mutex, nullptr);
    pthread_cond_init(&pool->loop_started, nullptr);
    pthread_cond_init(&pool->loop_finished, nullptr);
    pool->generation = pool->active_worker_count = 0;
    pool->process_id = getpid();
    pool->started_thread_count = 1;

    sigset_t previous_mask;
    block_asynchronous_signals(&previous_mask);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE + SIGNAL_STACK_SIZE);
    int error_number = 0;
    while (error_number == 0 && pool->started_thread_count < pool->thread_count) {
        Worker *worker = &pool->workers[pool->started_thread_count];
        worker->pool = pool;
        worker->index = pool->started_thread_count;
        error_number = pthread_create(&worker->thread, &attributes, run_worker_thread, worker);
        pool->started_thread_count += error_number == 0;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    return error_number;
}

static void stop_workers(ThreadPool *pool) {
    pool->is_stopping = true;
    pool->generation += 2;
    broadcast_condition(pool, &pool->loop_started);
    for (int i = 1; i < pool->started_thread_count; i++)
        pthread_join(pool->workers[i].thread, nullptr);
    pthread_cond_destroy(&pool->loop_finished);
    pthread_cond_destroy(&pool->loop_started);
    pthread_mutex_destroy(&pool->mutex);
}

// fork copies only the calling thread.
static bool is_inherited(const ThreadPool *pool) {
    return pool->process_id != getpid();
}

ThreadPool *thread_pool_create(int thread_count, TinctError *error) {
    thread_count = MAX(thread_count, 1);
    const size_t pool_size = sizeof(ThreadPool) + (size_t)thread_count * sizeof(Worker);
    ThreadPool *pool = allocate_aligned(1, pool_size);
    if (!pool) {
        set_memory_error(error);
        return nullptr;
    }
    memset(pool, 0, pool_size);
    pool->thread_count = thread_count;
    const int error_number = start_workers(pool);
    if (error_number != 0) {
        set_error(error, TINCT_ERROR_IO, "cannot start %d threads: %s; lower the thread count", thread_count,
                  strerror(error_number));
        thread_pool_destroy(pool);
        return nullptr;
    }
    return pool;
}

void thread_pool_destroy(ThreadPool *pool) {
    if (pool && !is_inherited(pool))
        stop_workers(pool);
    free(pool);
}

int thread_pool_get_thread_count(const ThreadPool *pool) {
    return pool ? pool->thread_count : 1;
}

void thread_pool_run(ThreadPool *pool, size_t index_count, size_t grain_size, ParallelTask task,
                     void *context) {
    if (!pool || index_count <= grain_size) {
        for (size_t begin = 0; begin < index_count; begin += grain_size)
            task(context, begin, MIN(begin + grain_size, index_count), 0);
        return;
    }
    if (is_inherited(pool))
        start_workers(pool); // running workers steal the partitions of workers that fail to start
    const double start_time = get_monotonic_seconds();
    pool->task = task;
    pool->context = context;
    pool->grain_size = grain_size;
    partition_loop(pool, index_count);
    pool->generation++;
    broadcast_condition(pool, &pool->loop_started);
    process_ranges(pool, 0);
    pool->generation++;
    for (unsigned active_worker_count = pool->active_worker_count; active_worker_count > 0;
         active_worker_count = pool->active_worker_count)
        wait_until_changed(pool, &pool->active_worker_count, active_worker_count, &pool->loop_finished);
    pool->parallel_seconds += get_monotonic_seconds() - start_time;
}

double thread_pool_get_parallel_seconds(const ThreadPool *pool) {
    return pool ? pool->parallel_seconds : 0;
}
