/* The recorder's watch on the host, with real page protection. Anonymous memory stands in for
 * pinned and managed memory, and the tests write the records of CUDA's calls themselves. */
#include "recorder/host/watch.h"

#include "recorder/host/accesses.h"
#include "recorder/host/sections.h"
#include "recorder/host/watchpoints.h"
#include "recorder/output/stacks.h"
#include "support/system.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <signal.h>

enum {
    SIZE = 1024 * PAGE_BYTES,
    MAX_SEEN = 1 << 16,
    IN_POKE = 7, /* The id of any stack whose access is poke's. */
    DEVICE = 1 << 20,
};

static struct rt_host_access seen[MAX_SEEN];
static atomic_size_t seen_count;
static char *pinned;

static __attribute__((noinline, no_sanitize("address", "undefined"))) void poke(char *byte) {
    *(volatile char *)byte = 1;
}

static __attribute__((noinline)) char peek(const char *byte) {
    return *(volatile const char *)byte;
}

uint64_t current_section(void) {
    return 0;
}

uint64_t capture_stack(void) {
    const struct unwound *stack = unwind();
    for (size_t i = 0; i < MAX_STACK_DEPTH; i++)
        if (stack->addresses[i] - (uintptr_t)poke - 1 < 48)
            return IN_POKE;
    return 1;
}

void keep_record(const struct rt_record *record) __asm__("__wrap_output_record");
void keep_record(const struct rt_record *record) {
    size_t index =
        record->host_access.flags & (RT_HOST_OPENED | RT_HOST_CLOSED) ? MAX_SEEN : seen_count++;
    if (index < MAX_SEEN)
        seen[index] = record->host_access;
}

static void put(struct rt_record record) {
    watch_record(&record);
}

static void allocate(const void *start, size_t size, enum rt_memory memory, uint64_t flags) {
    put((struct rt_record){RT_RECORD_ALLOCATION,
                           .allocation = {(uintptr_t)start, size, memory, .flags = flags}});
}

static void release(const void *start) {
    put((struct rt_record){RT_RECORD_FREE, .free = {(uintptr_t)start}});
}

static void copy(uint64_t stream, const void *bytes, size_t size, bool downloads) {
    static uint64_t stack;
    struct rt_transfer transfer = {1,
                                   stream,
                                   ++stack,
                                   .width = size,
                                   .height = 1,
                                   .source = downloads ? DEVICE : (uintptr_t)bytes,
                                   .target = downloads ? (uintptr_t)bytes : DEVICE};
    put((struct rt_record){RT_RECORD_TRANSFER, .transfer = transfer});
}

static void launch(uint64_t stream, const void *argument) {
    static uint64_t id;
    watch_kernel_arguments(&argument, sizeof argument);
    id++;
    put((struct rt_record){RT_RECORD_LAUNCH, .launch = {id, 1, 1, stream, id << 20}});
}

static void wait_for(uint64_t stream) {
    put((struct rt_record){RT_RECORD_SYNC, .sync = {1, stream}});
}

/* Exactly one access has been seen since the last look. */
static void expect(const void *start, size_t size, uint64_t flags) {
    assert_int_equal(atomic_exchange(&seen_count, 0), 1);
    assert_int_equal(seen[0].address, (uintptr_t)start);
    assert_int_equal(seen[0].size, size);
    assert_int_equal(seen[0].flags, flags);
}

static void expect_none(void) {
    assert_int_equal(atomic_exchange(&seen_count, 0), 0);
}

static int set_up(void **state) {
    (void)state;
    pinned = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    allocate(pinned, SIZE, RT_MEMORY_HOST, 0);
    spend_allowance(-1e3); /* No test may depend on time. */
    seen_count = 0;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    release(pinned);
    return munmap(pinned, SIZE);
}

static void an_upload_shows_writes_and_a_download_reads_too(void **state) {
    (void)state;
    copy(1, pinned, 100, false);
    peek(pinned);
    expect_none();
    poke(pinned + 5);
    assert_int_equal(seen[0].stack, IN_POKE);
    expect(pinned + 5, 1, RT_HOST_WRITE);
    copy(1, pinned, 100, true);
    assert_int_equal(peek(pinned + 5), 1);
    expect(pinned + 5, 1, 0);
    poke(pinned + PAGE_BYTES);
    wait_for(1);
    poke(pinned);
    expect_none();
}

static void other_data_on_the_page_hides_nothing(void **state) {
    (void)state;
    copy(1, pinned, 100, false);
    for (size_t i = 200; i-- > 99;)
        poke(pinned + i);
    assert_int_equal(seen_count, 101);
    assert_int_equal(seen[100].address, (uintptr_t)pinned + 99);
}

static void only_a_wait_that_follows_the_work_ends_the_watch(void **state) {
    (void)state;
    for (uint64_t id = 1; id <= 3; id++)
        put((struct rt_record){RT_RECORD_STREAM, .stream = {id, id - 1}});
    put((struct rt_record){RT_RECORD_EVENT_RECORD, .event_use = {8, 1, 1}});
    copy(1, pinned, 100, false);
    put((struct rt_record){RT_RECORD_EVENT_RECORD, .event_use = {9, 1, 1}});
    put((struct rt_record){RT_RECORD_EVENT_WAIT, .event_use = {8}});
    wait_for(2);
    poke(pinned);
    expect(pinned, 1, RT_HOST_WRITE);
    put((struct rt_record){RT_RECORD_EVENT_WAIT, .event_use = {9, 1, 2}});
    wait_for(2);
    poke(pinned);
    copy(1, pinned, 100, false);
    wait_for(3); /* The legacy stream. */
    poke(pinned);
    expect_none();
}

static void a_kernel_closes_what_its_arguments_point_into(void **state) {
    (void)state;
    launch(1, NULL);
    peek(pinned);
    expect_none();
    launch(1, pinned + SIZE - 1);
    peek(pinned);
    expect(pinned, 1, 0);
    wait_for(1);
    watch_in_all_kernels(pinned);
    launch(1, NULL);
    peek(pinned);
    expect(pinned, 1, 0);
}

static void a_kernel_closes_all_managed_memory(void **state) {
    (void)state;
    int key = pkey_alloc(0, 0);
    if (key < 0)
        skip();
    pkey_set(key, PKEY_DISABLE_ACCESS);
    pkey_free(key);
    release(pinned);
    allocate(pinned, SIZE, RT_MEMORY_MANAGED, 0);
    launch(1, NULL);
    poke(pinned + SIZE - 1);
    expect(pinned + SIZE - 1, 1, RT_HOST_WRITE);
    int zeros = open("/dev/zero", O_RDONLY);
    assert_int_equal(read(zeros, pinned, 9), 9);
    close(zeros);
    expect(pinned, 9, RT_HOST_WRITE);
    wait_for(1);
    peek(pinned);
    expect_none();
}

static void memory_goes_with_its_context(void **state) {
    (void)state;
    release(pinned);
    put((struct rt_record){RT_RECORD_ALLOCATION,
                           .allocation = {(uintptr_t)pinned, SIZE, RT_MEMORY_HOST, .context = 2}});
    watch_in_all_kernels(pinned);
    for (uint64_t context = 1; context <= 2; context++) {
        watch_context_ending(context);
        launch(1, NULL);
        peek(pinned);
        assert_int_equal(atomic_exchange(&seen_count, 0), context == 1);
    }
    allocate(pointer_to(DEVICE), SIZE, RT_MEMORY_DEVICE, 0);
}

static void system_calls_succeed_and_are_seen(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    copy(1, pinned, SIZE, true);
    assert_int_equal(write(ends[0], pinned + 1, 50), 50);
    expect(pinned + 1, 50, 0);
    assert_int_equal(read(ends[1], pinned + 2, 10), 10);
    expect(pinned + 2, 10, RT_HOST_WRITE);
    char other[10];
    assert_int_equal(readv(ends[1], (struct iovec[]){{other, 10}, {pinned, 10}}, 2), 20);
    expect(pinned, 10, RT_HOST_WRITE);
    assert_int_equal(syscall(SYS_read, ends[1], pinned, 5), 5);
    assert_int_equal(recv(ends[1], pinned, SIZE, 0), 15);
    expect(pinned, 15, RT_HOST_WRITE);
    FILE *zeros = fopen("/dev/zero", "re");
    assert_int_equal(fread(pinned, 2, SIZE / 2, zeros), SIZE / 2);
    expect(pinned, SIZE, RT_HOST_WRITE);
    poke(pinned);
    expect(pinned, 1, RT_HOST_WRITE);
    fclose(zeros);
    close(ends[0]);
    close(ends[1]);
}

static void a_string_instruction_is_one_access(void **state) {
    (void)state;
#ifdef __x86_64__
    copy(1, pinned + PAGE_BYTES, 100, false);
    char *target = pinned + PAGE_BYTES;
    size_t count = 3000;
    __asm__ volatile("rep stosq" : "+D"(target), "+c"(count) : "a"(-1L) : "memory");
    expect(pinned + PAGE_BYTES, 24000, RT_HOST_WRITE);
    assert_int_equal(pinned[PAGE_BYTES + 23999], -1);
#endif
}

static void a_long_loop_takes_few_faults_once_time_is_short(void **state) {
    (void)state;
    copy(1, pinned, SIZE, false);
    spend_allowance(1e4);
    for (size_t i = 0; i < SIZE; i++)
        poke(pinned + i);
    spend_allowance(-1e4);
    assert_in_range(atomic_exchange(&seen_count, 0), 1, 60);
    copy(1, pinned, SIZE, false);
    poke(pinned + SIZE / 2);
    expect(pinned + SIZE / 2, 1, RT_HOST_WRITE);
}

static void *set_flag_later(void *alias) {
    while (!seen_count)
        sched_yield();
    sleep_microseconds(20000);
    poke(alias);
    return NULL;
}

static void a_read_is_a_poll_once_its_value_changes(void **state) {
    (void)state;
    char *alias = mremap(pinned, 0, PAGE_BYTES, MREMAP_MAYMOVE);
    copy(1, pinned, 4, true);
    for (int i = 0; i < 100; i++)
        peek(pinned + 1);
    expect(pinned + 1, 1, 0);
    pthread_t gpu;
    pthread_create(&gpu, NULL, set_flag_later, alias);
    while (!peek(pinned))
        continue;
    pthread_join(gpu, NULL);
    assert_int_equal(seen_count, 2);
    assert_int_equal(seen[1].flags, RT_HOST_POLL);
    munmap(alias, PAGE_BYTES);
}

/* As compilers write loops, with the flag in rdi and the value at 1. */
static void a_poll_that_succeeds_at_once_is_known_by_its_loop(void **state) {
    (void)state;
#ifdef __x86_64__
#define READS_AS(flags, code)                                                                      \
    copy(1, pinned, 4, true);                                                                      \
    __asm__ volatile(code : : "D"(pinned) : "eax", "cc", "memory");                                \
    expect(pinned, 1, flags)
    pinned[0] = 1;
    READS_AS(RT_HOST_POLL, "1: mov (%%rdi), %%eax; test %%eax, %%eax; je 1b");
    READS_AS(RT_HOST_POLL,
             "1: mov (%%rdi), %%eax; cmp $1, %%eax; setne %%al; test %%al, %%al; jne 1b");
    READS_AS(RT_HOST_POLL, "1: cmpl $0, (%%rdi); jne 2f; pause; jmp 1b; 2:");
    READS_AS(0, "mov (%%rdi), %%eax; test %%eax, %%eax; jne 2f; pause; 2:");
    READS_AS(0, "1: mov (%%rdi), %%eax; add %%eax, %%eax; je 1b");
    wait_for(1);
    pinned[0] = 0; /* A loop over no elements. */
    READS_AS(0, "1: mov (%%rdi), %%eax; test %%eax, %%eax; jg 1b");
#endif
}

static void *count_without_signals(void *counter) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    for (int i = 0; i < 500; i++)
        ++*(volatile int *)counter;
    return NULL;
}

static void threads_that_block_signals_share_a_page(void **state) {
    (void)state;
    pthread_t threads[4];
    int *counters = (int *)(void *)pinned;
    copy(1, pinned, 100, true);
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, count_without_signals, &counters[i]);
    for (int i = 0; i < 500; i++) {
        wait_for(1);
        copy(1, pinned, 100, true);
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(counters[i], 500);
    }
}

static void *lock_and_unlock(void *mutex) {
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    return NULL;
}

static void a_mutex_on_a_closed_page_works(void **state) {
    (void)state;
    pthread_mutex_t *mutex = (void *)(pinned + 512);
    pthread_t other;
    pthread_mutex_lock(mutex);
    copy(1, pinned, 100, true);
    pthread_create(&other, NULL, lock_and_unlock, mutex);
    sleep_microseconds(10000);
    pthread_mutex_unlock(mutex);
    assert_int_equal(pthread_join(other, NULL), 0);
    assert_true(has_held_pages());
    pages_release((struct extent){(uintptr_t)pinned, (uintptr_t)pinned + 1});
}

static char *trap_page;
static volatile int own_faults;

static void open_trap_page(int number, siginfo_t *info, void *context) {
    (void)number;
    (void)context;
    own_faults += info->si_addr == trap_page ? 1 : 100;
    poke(pinned + 1);
    mprotect(trap_page, PAGE_BYTES, PROT_READ | PROT_WRITE);
}

static void the_programs_handler_gets_only_its_own_faults(void **state) {
    (void)state;
    static char alternate[1 << 16];
    struct sigaction own = {.sa_sigaction = open_trap_page, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction old;
    sigfillset(&own.sa_mask);
    sigaltstack(&(stack_t){alternate, 0, sizeof alternate}, NULL);
    trap_page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    copy(1, pinned, 100, false);
    sigaction(SIGSEGV, &own, &old);
    poke(pinned);
    expect(pinned, 1, RT_HOST_WRITE);
    poke(trap_page);
    expect(pinned + 1, 1, RT_HOST_WRITE);
    assert_int_equal(own_faults, 1);
    sigaction(SIGSEGV, &old, &own);
    assert_true(own.sa_sigaction == open_trap_page);
    munmap(trap_page, PAGE_BYTES);
}

static int status_of_child(void (*run)(void)) {
    int status = 0;
    pid_t child = fork();
    if (!child) {
        signal(SIGSEGV, SIG_DFL);
        run();
        _exit(0);
    }
    waitpid(child, &status, 0);
    return status;
}

static void use_pinned(void) {
    poke(pinned);
    if (pipe((int *)(void *)pinned) != 0)
        _exit(1);
}

static void crash_while_watched(void) {
    expect_accesses();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    poke(mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static void a_child_is_left_alone_and_a_crash_stays_one(void **state) {
    (void)state;
    copy(1, pinned, 100, true);
    assert_int_equal(status_of_child(use_pinned), 0);
    assert_int_equal(WTERMSIG(status_of_child(crash_while_watched)), SIGSEGV);
}

static void shared_pages_of_registered_memory_are_compared(void **state) {
    (void)state;
    char on_stack[3 * PAGE_BYTES] = {0};
    release(pinned);
    allocate(pinned + 100, sizeof on_stack, RT_MEMORY_HOST, RT_ALLOCATION_REGISTERED);
    allocate(on_stack, sizeof on_stack, RT_MEMORY_HOST, RT_ALLOCATION_REGISTERED);
    copy(1, pinned + 100, sizeof on_stack, false);
    copy(2, on_stack, sizeof on_stack, false);
    assert_int_equal(pipe((int *)(void *)pinned), 0);
    poke(pinned + PAGE_BYTES);
    expect(pinned + PAGE_BYTES, 1, RT_HOST_WRITE);
    poke(pinned + 101);
    poke(on_stack + PAGE_BYTES);
    expect_none();
    wait_for(1);
    expect(pinned + 101, 1, RT_HOST_WRITE | RT_HOST_COMPARED);
    release(on_stack);
    expect(on_stack + PAGE_BYTES, 1, RT_HOST_WRITE | RT_HOST_COMPARED);

    copy(1, pinned + 100, 8, false);
    copy(1, pinned + 100, 8, true);
    poke(pinned + 102); /* As the download would. */
    release(pinned + 100);
    expect_none();
}

static void watchpoints_guard_the_ends_of_registered_memory(void **state) {
    (void)state;
    char on_stack[64] = {0};
    struct watchpoint *probe = watchpoint_set((uintptr_t)pinned, true);
    if (!probe)
        skip();
    watchpoint_clear(probe);
    allocate(on_stack, sizeof on_stack, RT_MEMORY_HOST, RT_ALLOCATION_REGISTERED);
    copy(1, on_stack, 8, false);
    peek(on_stack);
    poke(on_stack);
    assert_int_equal(seen[0].stack, IN_POKE);
    wait_for(1);
    expect(on_stack, 1, RT_HOST_WRITE);
    copy(1, on_stack + 8, 8, true);
    peek(on_stack + 8);
    expect(on_stack + 8, 1, 0);
    release(on_stack);
    peek(on_stack + 8);
    expect_none();
}

static void read_only_memory_stays_so(void **state) {
    (void)state;
    release(pinned);
    mprotect(pinned, SIZE, PROT_READ);
    allocate(pinned, SIZE, RT_MEMORY_HOST, RT_ALLOCATION_REGISTERED);
    launch(1, pinned);
    wait_for(1);
    assert_int_equal(pipe((int *)(void *)pinned), -1);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(an_upload_shows_writes_and_a_download_reads_too),
        TEST(other_data_on_the_page_hides_nothing),
        TEST(only_a_wait_that_follows_the_work_ends_the_watch),
        TEST(a_kernel_closes_what_its_arguments_point_into),
        TEST(a_kernel_closes_all_managed_memory),
        TEST(memory_goes_with_its_context),
        TEST(system_calls_succeed_and_are_seen),
        TEST(a_string_instruction_is_one_access),
        TEST(a_long_loop_takes_few_faults_once_time_is_short),
        TEST(a_read_is_a_poll_once_its_value_changes),
        TEST(a_poll_that_succeeds_at_once_is_known_by_its_loop),
        TEST(threads_that_block_signals_share_a_page),
        TEST(a_mutex_on_a_closed_page_works),
        TEST(the_programs_handler_gets_only_its_own_faults),
        TEST(a_child_is_left_alone_and_a_crash_stays_one),
        TEST(shared_pages_of_registered_memory_are_compared),
        TEST(watchpoints_guard_the_ends_of_registered_memory),
        TEST(read_only_memory_stays_so),
    };
    if (!can_see_accesses())
        return 77;
    watch_start();
    allocate(pointer_to(DEVICE), SIZE, RT_MEMORY_DEVICE, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
