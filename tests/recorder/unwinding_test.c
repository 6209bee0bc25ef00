/* A stack that is known again must be the one that the C library finds, with no other's id. */
#include "recorder/allocators/libraries.h"
#include "recorder/output/stacks.h"

#include "tests/support/unit.h"

#include <alloca.h>
#include <execinfo.h>
#include <signal.h>

enum {
    ROUNDS = 3,
};

/* NOLINTBEGIN(misc-no-recursion) */

/* The sanitizers' backtrace adds a frame of its own, and the two calls return to two places. */
__attribute__((noinline)) static void compare_here(void) {
    void *wanted[MAX_STACK_DEPTH + 1] = {0};
    backtrace(wanted, MAX_STACK_DEPTH + 1);
    struct unwound *found = unwind();
    uint64_t hash = 0;
    size_t caller = wanted[1] == __builtin_return_address(0) ? 1 : 2;
    for (size_t i = 1; i < MAX_STACK_DEPTH; i++) {
        assert_int_equal(found->addresses[i], (uintptr_t)wanted[caller + i - 1]);
        hash = hash * 31 + found->addresses[i];
    }
    assert_true(found->id == 0 || found->id == hash);
    found->id = hash;
}

/* Each bit of the path chooses one of two calls, so paths of one length differ in no size. */
__attribute__((noinline)) static void descend(unsigned length, unsigned path) {
    volatile unsigned after_call = 0;
    if (!length) {
        compare_here();
        after_call = 1;
    } else if (path % 2) {
        descend(length - 1, path / 2);
        after_call = 2;
    } else {
        descend(length - 1, path / 2);
        after_call = 3;
    }
    (void)after_call;
}

/* NOLINTEND(misc-no-recursion) */

__attribute__((noinline)) static void pad(size_t bytes, void (*next)(size_t), size_t next_bytes) {
    volatile char *room = alloca(bytes);
    *room = 0;
    next(next_bytes);
    *room = 1;
}

static void compare_below(size_t unused) {
    (void)unused;
    compare_here();
}

static void pad_again(size_t bytes) {
    pad(bytes, compare_below, 0);
}

static void stacks_of_one_size_are_told_apart(void **state) {
    (void)state;
    for (unsigned length = 0; length < 7; length++)
        for (unsigned path = 0; path < (unsigned)ROUNDS << length; path++)
            descend(length, path);
}

static void a_deep_stack_gives_its_inner_frames(void **state) {
    (void)state;
    for (unsigned length = 40; length < 2 * MAX_STACK_DEPTH; length++)
        for (unsigned path = 0; path < 2 * ROUNDS; path++)
            descend(length, path % 2);
}

static void frames_may_change_their_size(void **state) {
    (void)state;
    for (size_t i = 0; i < (size_t)8 * ROUNDS; i++)
        pad(64 * (1 + i % 8), pad_again, 64 * (8 - i % 8));
}

static void on_signal(int number) {
    descend(1, (unsigned)number);
}

static void a_signal_handler_has_its_stack(void **state) {
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    for (int round = 0; round < ROUNDS; round++)
        raise(SIGUSR1);
}

static void only_the_next_frame_is_the_caller(void **state) {
    (void)state;
    const char *program = "";
    const char *runner = "*/lib@(cublas|cmocka)*([!/])";
    assert_true(has_called(program, runner));
    assert_false(has_called("*/libc.so*", runner)); /* It has called main. */
    assert_false(has_called(runner, runner));
    assert_non_null(find_library(&(struct library_search){"*/ld-*"}).segments);
    assert_false(has_called(program, "*/ld-*"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_of_one_size_are_told_apart),
        cmocka_unit_test(a_deep_stack_gives_its_inner_frames),
        cmocka_unit_test(frames_may_change_their_size),
        cmocka_unit_test(a_signal_handler_has_its_stack),
        cmocka_unit_test(only_the_next_frame_is_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
