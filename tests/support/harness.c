#include "tests/support/harness.h"

#include "core/context.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_TESTS = 8192, EXIT_SKIPPED = 77 };

ritz_context *ctx;
static ritz_context host_context; /* so that allocating does not clear the last error */
static rz_arena memory, host_memory = {&host_context};
static size_t bytes_before;
static SRunner *runner;
static struct {
    TTest test;
    const char *group_name;
    int first_variant, end_variant;
} tests[MAX_TESTS];
static int test_count;

void register_test(const TTest *test, int count, const char *const *case_names, size_t stride)
{
    for (int k = 0; k < (case_names ? count : 1); k++) {
        if (test_count == MAX_TESTS)
            abort();
        __typeof__(*tests) *entry = &tests[test_count++];
        *entry = (__typeof__(*tests)){.test = *test,
                                      .group_name = test->name,
                                      .first_variant = k,
                                      .end_variant = case_names ? k + 1 : count};
        if (case_names)
            entry->test.name = *(const char *const *)((const char *)case_names + k * stride);
    }
}

void *allocate_test_memory(size_t count, size_t size)
{
    void *pointer = rz_arena_allocate_host(&host_memory, (int64_t)count, size);
    ck_assert_ptr_nonnull(pointer);
    return pointer;
}

void *on_device(const void *host, size_t bytes)
{
    rz_begin_call(ctx);
    void *pointer = rz_arena_duplicate(&memory, host, (int64_t)bytes, 1);
    ASSERT_OK(ctx->status);
    return pointer;
}

bool is_testing_gpu(void)
{
    return ritz_context_describe(ctx).device == RITZ_DEVICE_GPU;
}

static void release_memory(void)
{
    rz_arena_free_all(&memory);
    rz_arena_free_all(&host_memory);
}

/* Ranks desynchronize after a failed test, so the first failure ends the run. */
static void set_up(void)
{
    if (ritz_context_transport(ctx) && srunner_ntests_failed(runner)) {
        srunner_print(runner, CK_NORMAL);
        exit(EXIT_FAILURE);
    }
    release_memory();
    rz_begin_call(ctx);
    ctx->allocations_until_failure = 0;
    ctx->memory_limit = 0;
    bytes_before = ritz_context_describe(ctx).bytes;
}

static void tear_down(void)
{
    release_memory();
    ASSERT_OK(ritz_wait(ctx));
    ck_assert_msg(ritz_context_describe(ctx).bytes == bytes_before, "device memory leaked");
}

/* The path below tests/, such as "krylov/cg.c". */
static const char *get_suite_name(const char *path)
{
    for (const char *found; (found = strstr(path, "tests/"));)
        path = found + strlen("tests/");
    return path;
}

static void gather_tests(void)
{
    runner = srunner_create(NULL);
    Suite *suite = NULL;
    for (int t = 0; t < test_count; t++) {
        const TTest *test = &tests[t].test;
        if (!t || strcmp(test->file, tests[t - 1].test.file) != 0) {
            suite = suite_create(get_suite_name(test->file));
            srunner_add_suite(runner, suite);
        }
        TCase *group = tcase_create(tests[t].group_name);
        tcase_add_checked_fixture(group, set_up, tear_down);
        tcase_add_loop_test(group, test, tests[t].first_variant, tests[t].end_variant);
        suite_add_tcase(suite, group);
    }
}

/* unit [cpu|gpu] [DIRECTORY/FILE.c [TEST]] */
int main(int argc, char **argv)
{
    bool gpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
    if (open_context(gpu ? RITZ_DEVICE_AUTO : RITZ_DEVICE_CPU)) {
        fprintf(stderr, "%s\n", ritz_error(ctx));
        return EXIT_FAILURE;
    }
    if (gpu && !is_testing_gpu()) { /* a GPU that is present must work */
        const char *reason = ritz_context_describe(ctx).fallback_reason;
        puts(reason ? reason : "another rank cannot use its GPU");
        close_context(true);
        return ritz_get_current_gpu() < 0 ? EXIT_SKIPPED : EXIT_FAILURE;
    }
    memory = (rz_arena){ctx};
    gather_tests();
    srunner_set_fork_status(runner, CK_NOFORK); /* neither CUDA nor OpenMP survives a fork */
    srunner_run(runner, argc > 2 ? argv[2] : NULL, argc > 3 ? argv[3] : NULL, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    release_memory();
    close_context(passed);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
