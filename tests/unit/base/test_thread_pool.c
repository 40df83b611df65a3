#include "support/support.h"

#include "base/thread_pool.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

static void count_visits(void *context, size_t begin, size_t end, int) {
    atomic_int *visit_counts = context;
    for (size_t i = begin; i < end; i++)
        visit_counts[i]++;
}

static void test_pool_runs_each_index_once(void **) {
    constexpr int INDEX_COUNT = 1000;
    constexpr int LOOP_COUNT = 500;
    static atomic_int visit_counts[INDEX_COUNT];
    ThreadPool *pool = thread_pool_create(7, nullptr);
    assert_non_null(pool);
    for (size_t loop_index = 0; loop_index < LOOP_COUNT; loop_index++)
        thread_pool_run(pool, INDEX_COUNT, 1 + loop_index % 40, count_visits, visit_counts);
    thread_pool_destroy(pool);
    for (int i = 0; i < INDEX_COUNT; i++)
        assert_int_equal(visit_counts[i], LOOP_COUNT);
}

constexpr int BARRIER_THREAD_COUNT = 3;

// Returns only if BARRIER_THREAD_COUNT tasks run concurrently.
static void wait_at_barrier(void *context, size_t, size_t, int) {
    atomic_int *arrival_count = context;
    for (++*arrival_count; *arrival_count < BARRIER_THREAD_COUNT;)
        sched_yield();
}

static void run_barrier(ThreadPool *pool) {
    atomic_int arrival_count = 0;
    thread_pool_run(pool, BARRIER_THREAD_COUNT, 1, wait_at_barrier, &arrival_count);
}

static void test_forked_child_runs_and_destroys_inherited_pool(void **) {
#if __has_feature(thread_sanitizer)
    skip(); // ThreadSanitizer does not support new threads after a multithreaded fork
#endif
    ThreadPool *pool = thread_pool_create(BARRIER_THREAD_COUNT, nullptr);
    assert_non_null(pool);
    for (int child_run_count = 0; child_run_count < 2; child_run_count++) {
        run_barrier(pool);
        const pid_t child_pid = fork();
        if (child_pid == 0) {
            alarm(60);
            if (child_run_count > 0)
                run_barrier(pool);
            thread_pool_destroy(pool);
            _exit(0);
        }
        int wait_status = -1;
        assert_int_equal(waitpid(child_pid, &wait_status, 0), child_pid);
        assert_int_equal(wait_status, 0);
    }
    thread_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pool_runs_each_index_once),
        cmocka_unit_test(test_forked_child_runs_and_destroys_inherited_pool),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
