#include "analyzer/base/spill.h"

#include "analyzer/base/exit_status.h"
#include "support/message.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum {
    ARENA_BITS = 40,
    FEWEST_ARENA_BITS = 30,
    LARGE_BITS = 20, /* From here on, a free block gives up its place on the disk. */
    GROWTH_BYTES = 64 << 20,
    POLL_NANOSECONDS = 500000,
    LOOSE_BOUND_BYTES = 1 << 30, /* It leaves room for fewer polls. */
    LOOSE_POLL_NANOSECONDS = 2000000,
    STATM_BYTES = 128,
    STREAMED_BYTES = 48 << 20,   /* Of all files, that stay resident while the heap has room. */
    DISK_SHARE = 8,              /* A block that need not spill takes no more of what is free, */
    SPARED_DISK_BYTES = 1 << 30, /* and leaves this much for the database. */
};

/* Blocks are powers of two. The file is sparse, so their unused ends cost nothing. */
struct block {
    struct block *next_free;
    uint32_t bits;
    bool is_dirty; /* Otherwise all after this header is zero. */
};

static char directory_path[PATH_MAX];
static uint64_t max_resident_pages, max_streamed_pages;
static long poll_nanoseconds;
static atomic_bool is_heap_full;
static int statm;
static char *_Atomic arena;
static uint64_t arena_bytes; /* Set before `arena`. */
static _Atomic uint64_t file_bytes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static int file;
static uint64_t used_bytes;
static struct block *free_blocks[ARENA_BITS + 1];

static void mask_timer(int how) {
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGPROF);
    pthread_sigmask(how, &timer, NULL);
}

void spill_configure(const char *directory, uint64_t max_resident_bytes) {
    snprintf(directory_path, sizeof directory_path, "%s", directory);
    max_resident_pages = max_resident_bytes / (unsigned)getpagesize();
    max_streamed_pages = STREAMED_BYTES / (unsigned)getpagesize();
    poll_nanoseconds =
        max_resident_bytes < LOOSE_BOUND_BYTES ? POLL_NANOSECONDS : LOOSE_POLL_NANOSECONDS;
    mask_timer(SIG_UNBLOCK);
}

bool is_spilled(const void *memory) {
    const char *start = atomic_load_explicit(&arena, memory_order_acquire);
    return start && (uintptr_t)memory - (uintptr_t)start < arena_bytes;
}

static _Noreturn void fail_to_spill(int error) {
    message("cannot spill to a file in %s: %s. Raise --memory, or set TMPDIR to another place",
            directory_path, strerror(error));
    end_with_error();
}

/* A write to the mapping raises SIGBUS if the disk is full. */
static void on_bus_error(int number, siginfo_t *info, void *unused) {
    (void)unused;
    if (is_spilled(info->si_addr))
        fail_to_spill(ENOSPC);
    signal(number, SIG_DFL);
}

/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): none of these calls takes a lock. */
static void limit_resident_pages(int number) {
    (void)number;
    int error = errno;
    char text[STATM_BYTES] = "";
    char *next = pread(statm, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    if (next && (strtoull(next, &next, 10) > max_resident_pages ||
                 (!is_heap_full && strtoull(next, NULL, 10) > max_streamed_pages)))
        madvise(arena, file_bytes, MADV_DONTNEED);
    errno = error;
}
/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */

/* A loop over an array can map tens of megabytes in a millisecond. So a signal interrupts it: a
 * thread that polled would fall behind on a busy machine. */
static bool watch_resident_pages(void) {
    const struct timespec interval = {0, poll_nanoseconds};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    timer_t timer = NULL;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
        return false;
    statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    sigaction(SIGPROF,
              &(struct sigaction){.sa_handler = limit_resident_pages, .sa_flags = SA_RESTART},
              NULL);
    return timer_settime(timer, 0, &(struct itimerspec){interval, interval}, NULL) == 0;
}

/* Under `ulimit -v`, or with the 39 address bits of some Arm kernels, there is less room. */
static void *map_file(void) {
    void *start = MAP_FAILED;
    for (unsigned bits = ARENA_BITS; start == MAP_FAILED && bits >= FEWEST_ARENA_BITS; bits--) {
        arena_bytes = UINT64_C(1) << bits;
        start = mmap(NULL, arena_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    return start;
}

/* This and the next set errno when they fail. */
static bool open_arena(void) {
    char path[sizeof directory_path + sizeof "/.racetape-XXXXXX"];
    snprintf(path, sizeof path, "%s/.racetape-XXXXXX", directory_path);
    file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return false;
    void *start = unlink(path) == 0 ? map_file() : MAP_FAILED;
    if (start != MAP_FAILED && watch_resident_pages()) {
        arena = start;
        sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
                  NULL);
        return true;
    }
    int error = errno;
    if (start != MAP_FAILED)
        munmap(start, arena_bytes);
    close(file);
    errno = error;
    return false;
}

static struct block *fresh_block(uint64_t bytes) {
    if (!arena && !open_arena())
        return NULL;
    uint64_t start = used_bytes + (bytes >> LARGE_BITS ? -used_bytes % (1U << LARGE_BITS) : 0);
    uint64_t end = start + bytes;
    errno = EFBIG;
    if (end + GROWTH_BYTES >= arena_bytes)
        return NULL;
    if (end > file_bytes) {
        if (ftruncate(file, (off_t)(end + GROWTH_BYTES)) != 0)
            return NULL;
        file_bytes = end + GROWTH_BYTES;
    }
    used_bytes = end;
    return (struct block *)(void *)(arena + start);
}

static void *take_block(size_t room, size_t zeroed_bytes) {
    unsigned bits = 64 - (unsigned)__builtin_clzll(room + sizeof(struct block) - 1);
    errno = EFBIG;
    if (bits > ARENA_BITS)
        return NULL;
    pthread_mutex_lock(&lock);
    struct block *reused = free_blocks[bits];
    struct block *block = reused ? reused : fresh_block(UINT64_C(1) << bits);
    if (reused)
        free_blocks[bits] = reused->next_free;
    pthread_mutex_unlock(&lock);
    if (!block)
        return NULL;
    block->bits = bits;
    return block->is_dirty ? memset(block + 1, 0, zeroed_bytes) : block + 1;
}

void *spill_allocate(size_t bytes, bool zeroes) {
    is_heap_full = true;
    void *memory = take_block(bytes, zeroes ? bytes : 0);
    if (!memory)
        fail_to_spill(errno);
    return memory;
}

static bool is_unlimited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

static bool has_room_for(size_t bytes) {
    struct statvfs disk;
    return is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_FSIZE) &&
           statvfs(directory_path, &disk) == 0 &&
           DISK_SHARE * (uint64_t)bytes + SPARED_DISK_BYTES <=
               (uint64_t)disk.f_bavail * disk.f_frsize;
}

/* Others may fill the disk before the bytes are written. On tmpfs, the timer would interrupt it. */
static bool reserve_on_disk(const void *memory, size_t bytes) {
    mask_timer(SIG_BLOCK);
    bool is_reserved = fallocate(file, 0, (const char *)memory - arena, (off_t)bytes) == 0;
    mask_timer(SIG_UNBLOCK);
    return is_reserved;
}

void *spill_if_possible(size_t bytes, size_t most_bytes) {
    void *memory = has_room_for(bytes) ? take_block(most_bytes, bytes) : NULL;
    if (!memory || reserve_on_disk(memory, bytes))
        return memory;
    spill_free(memory);
    return NULL;
}

bool grow_in_place(const void *memory, size_t bytes) {
    const struct block *end_of_header = memory;
    return is_spilled(memory) &&
           bytes + sizeof(struct block) <= UINT64_C(1) << end_of_header[-1].bits &&
           has_room_for(bytes) && reserve_on_disk(memory, bytes);
}

void spill_free(void *memory) {
    struct block *block = (struct block *)memory - 1;
    uint32_t bits = block->bits;
    assert(is_spilled(memory) && bits <= ARENA_BITS);
    bool is_removed = bits >= LARGE_BITS && madvise(block, UINT64_C(1) << bits, MADV_REMOVE) == 0;
    block->is_dirty = !is_removed;
    pthread_mutex_lock(&lock);
    block->next_free = free_blocks[bits];
    free_blocks[bits] = block;
    pthread_mutex_unlock(&lock);
}
