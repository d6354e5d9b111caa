/* Every test registers itself, in a suite named after its file, and runs on the context `ctx`:
 * `tests/unit cpu` or `tests/unit gpu`. A test that leaves device memory behind fails. */
#ifndef HARNESS_H
#define HARNESS_H

#include <check.h>
#include <ritz.h>
#include <string.h>

extern ritz_context *ctx;

/* `case_names` is null, or points to the first of `count` names that lie `stride` bytes apart. */
void register_test(const TTest *test, int count, const char *const *case_names, size_t stride);

#define DEFINE_TEST(name, count, case_names, stride)                 \
    static void name(int variant);                                   \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        register_test(&test, count, case_names, stride);             \
    }                                                                \
    static void name(int variant __attribute__((unused)))

#define TEST(name) TEST_EACH(name, 1)

/* Runs its body with `variant` from 0 to count - 1: for one parameter, such as a type or a seed. */
#define TEST_EACH(name, count) DEFINE_TEST(name, count, NULL, 0)

/* Runs its body with `test_case` pointing to each element of an array of structs. Each has a member
 * `const char *name`, which a failure shows. */
#define TEST_CASES(test, cases)                                                           \
    static void test##_body(const __typeof__((cases)[0]) *test_case);                     \
    DEFINE_TEST(test, sizeof(cases) / sizeof *(cases), &(cases)[0].name, sizeof *(cases)) \
    {                                                                                     \
        test##_body(&(cases)[variant]);                                                   \
    }                                                                                     \
    static void test##_body(const __typeof__((cases)[0]) *test_case)

#define ASSERT_OK(call) ck_assert_msg((call) == RITZ_OK, "%s: %s", #call, ritz_error(ctx))

/* The call fails with this status, and the message contains `words`. */
#define ASSERT_FAILS(call, status, words)                               \
    ck_assert_msg((call) == (status) && strstr(ritz_error(ctx), words), \
                  "expected %s with \"%s\", got \"%s\"", #status, words, ritz_error(ctx))

/* Zeroed host memory, and a copy of an array on the context's device. Both are freed after the
 * test. */
void *allocate_test_memory(size_t count, size_t size);
void *on_device(const void *host, size_t bytes);

bool is_testing_gpu(void);

/* Each test program has its own way to set `ctx`, and to end. */
ritz_status open_context(ritz_device device);
void close_context(bool passed);

#endif
