#include "recorder/host/accesses.h"

#include "recorder/host/instructions.h"
#include "recorder/host/preload/preload.h"
#include "recorder/host/sections.h"
#include "recorder/host/watchpoints.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "recorder/output/threads.h"
#include "support/system.h"

#include <limits.h>
#include <stdatomic.h>

#define ALLOWED_SHARE 0.03
#define LARGEST_ALLOWANCE_SECONDS 0.15

double spend_allowance(double seconds) {
    static _Atomic double spent; /* Losing another thread's update does no harm. */
    double earned = ALLOWED_SHARE * seconds_now();
    double total = spent;
    spent = total = (total > earned ? total : earned) + seconds;
    return earned + LARGEST_ALLOWANCE_SECONDS - total;
}

void write_host_access(struct extent bytes, uint64_t flags) {
    struct rt_host_access access = {bytes.start, bytes.end - bytes.start, flags,
                                    flags == RT_HOST_OPENED ? 0 : capture_stack(),
                                    .section = current_section()};
    output_record(&(struct rt_record){RT_RECORD_HOST_ACCESS, .host_access = access});
}

#ifdef __x86_64__

#pragma weak racetape_set_watcher

#define LARGEST_BUFFER ((size_t)1 << 38)
#define SIGNAL_SECONDS 6e-6 /* For Linux to deliver a step's signals, which we cannot time. */

enum {
    TRAP_FLAG = 1 << 8,
    DIRECTION_FLAG = 1 << 10,
    FAULT_IS_WRITE = 1 << 1,
    MAX_HOLDS = 4, /* Two operands, each across the end of a page. */
    OPENINGS_PER_DOUBLING = 4,
    MAX_ORDER = 24,
    POLL_REPEATS = 16,
    MAX_HITS = 4 * POLL_REPEATS,
    FREE_STEPS = 4, /* In each epoch. */
};

/* The instruction that a thread is stepping over. */
struct step {
    size_t count; /* Of holds; 0 between steps. */
    struct extent holds[MAX_HOLDS];
    struct extent bytes[2]; /* That it reads, and writes. Mostly just the first byte is known. */
    uintptr_t instruction;
    bool is_string;
    uint64_t value; /* Of the word that it reads, before it does. */
    sigset_t mask;
    double began_at;
};

/* The last access of a thread, and how often in a row it has made it. */
struct repetition {
    uintptr_t next, address;
    uint64_t epoch, count, first_value;
    bool is_poll;
};

static _Thread_local struct step step;
static _Thread_local struct repetition repetition;

/* An epoch lasts until pages are closed for new work. */
static _Atomic uint64_t epoch;
static _Atomic double spent_in_epoch;
static atomic_uint steps_in_epoch, openings_in_epoch;

/* Accesses within an API call are the driver's, and part of the call's work. */
static void note_access(struct extent bytes, uint64_t flags) {
    struct thread_state *thread = &this_thread;
    if (is_empty(bytes) || thread->is_in_recorder ||
        (thread->call_depth && flags != RT_HOST_OPENED))
        return;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    thread->is_in_recorder = true;
    write_host_access(bytes, flags);
    thread->is_in_recorder = false;
    pthread_setcancelstate(cancel_state, NULL);
}

/* An epoch may use half of what is left, so that one long loop does not blind all later ones. */
static bool may_step(double seconds) {
    double spent = spent_in_epoch + seconds;
    spent_in_epoch = spent;
    return spend_allowance(seconds) > spent;
}

static void open_pages(struct extent extent) {
    if (!is_empty(extent))
        note_access(pages_open(extent), RT_HOST_OPENED);
}

static void open_around(uintptr_t address) {
    unsigned order = openings_in_epoch++ / OPENINGS_PER_DOUBLING;
    open_pages(block_around(address, order < MAX_ORDER ? order : MAX_ORDER));
}

/* The bytes from there to the end of their aligned word, of which a flag has at least the first. */
__attribute__((no_sanitize("address"))) static uint64_t value_at(uintptr_t address) {
    return *(volatile const uint32_t *)pointer_to(address & -sizeof(uint32_t)) >>
           address % sizeof(uint32_t) * CHAR_BIT;
}

static void hold(struct extent extent) {
    if (step.count == MAX_HOLDS) {
        pages_open(extent);
    } else {
        pages_hold(extent);
        step.holds[step.count++] = extent;
    }
}

/* It would trap after each element. */
static bool take_string_instruction(const greg_t *registers) {
    bool has_source = false;
    size_t element_bytes = string_element_bytes(pointer_to(step.instruction), &has_source);
    if (!element_bytes || (registers[REG_EFL] & DIRECTION_FLAG))
        return false;
    uintptr_t size = (uintptr_t)registers[REG_RCX] * element_bytes;
    uintptr_t starts[] = {(uintptr_t)registers[REG_RSI], (uintptr_t)registers[REG_RDI]};
    for (size_t writes = !has_source; writes < 2; writes++) {
        struct extent bytes = {starts[writes], starts[writes] + size};
        if (size <= LARGEST_BUFFER && has_watched_page(bytes))
            step.bytes[writes] = bytes;
    }
    return true;
}

static void begin_step(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    step = (struct step){.instruction = (uintptr_t)registers[REG_RIP], .began_at = seconds_now()};
    registers[REG_EFL] |= TRAP_FLAG;
    /* No other handler may run in the middle of a step. Linux's mask is shorter than sigset_t. */
    memcpy(&step.mask, &context->uc_sigmask, sizeof(uint64_t));
    uint64_t others = ~(UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGTRAP - 1) |
                        UINT64_C(1) << (SIGBUS - 1) | UINT64_C(1) << (SIGFPE - 1));
    memcpy(&context->uc_sigmask, &others, sizeof others);
}

static void end_step(ucontext_t *context) {
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    memcpy(&context->uc_sigmask, &step.mask, sizeof(uint64_t));
    while (step.count)
        pages_release(step.holds[--step.count]);
}

/* This may run on a small alternate stack, so the record is left to the trap. */
static bool take_fault(uintptr_t address, ucontext_t *context) {
    static _Thread_local uint64_t changes_at_retry;
    struct extent byte = {address, address + 1};
    uint64_t changes = 0;
    if (!is_page_closed(address, &changes)) {
        /* Another thread may have opened the page since the fault. */
        bool retries = changes != changes_at_retry;
        changes_at_retry = changes;
        return retries;
    }
    bool is_first = !step.count;
    if (is_first)
        begin_step(context);
    hold(byte);
    const greg_t *registers = context->uc_mcontext.gregs;
    bool writes = registers[REG_ERR] & FAULT_IS_WRITE;
    if (is_first) {
        step.is_string = take_string_instruction(registers);
        step.value = writes ? 0 : value_at(address);
    }
    if (is_empty(step.bytes[writes]))
        step.bytes[writes] = byte;
    return true;
}

/* A read is a poll if it is repeated until its value changes, or until we stop looking. One whose
 * flag is set already is not repeated, and is known by its code. `next` follows the instruction.
 * Returns whether to go on, which the first repeats do in any case. */
static bool note_read(struct extent bytes, uintptr_t next, uint64_t value_before, bool goes_on) {
    if (repetition.next != next || repetition.address != bytes.start || repetition.epoch != epoch)
        repetition = (struct repetition){next, bytes.start, epoch, 0, value_before};
    uint64_t value = value_at(bytes.start);
    if (repetition.count++ == 0) {
        repetition.is_poll = value && is_condition_of_short_loop(pointer_to(next));
        note_access(bytes, repetition.is_poll ? RT_HOST_POLL : 0);
        return goes_on;
    }
    goes_on |= repetition.count < POLL_REPEATS;
    if (!repetition.is_poll && (!goes_on || value != repetition.first_value)) {
        repetition.is_poll = true;
        note_access(bytes, RT_HOST_POLL);
    }
    return goes_on;
}

static uintptr_t next_instruction(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* Reading the byte here hits it again. */
static void take_watchpoint(const struct watchpoint *watchpoint, const ucontext_t *context) {
    static _Thread_local bool is_nested;
    if (is_nested)
        return;
    is_nested = true;
    bool is_first = watchpoint->hits == 1;
    struct extent byte = {watchpoint->address, watchpoint->address + 1};
    if (watchpoint->only_writes)
        note_access(byte, RT_HOST_WRITE);
    if (watchpoint->only_writes || watchpoint->hits > MAX_HITS ||
        !note_read(byte, next_instruction(context), value_at(byte.start), is_first))
        watchpoint_mute(watchpoint);
    is_nested = false;
}

static void take_trap(ucontext_t *context) {
    bool goes_on = steps_in_epoch++ < FREE_STEPS || may_step(0);
    struct extent byte = step.holds[0];
    if (is_empty(step.bytes[1]) && !step.is_string) {
        goes_on = note_read(step.bytes[0], next_instruction(context), step.value, goes_on);
    } else {
        repetition = (struct repetition){0};
        note_access(step.bytes[0], 0);
        note_access(step.bytes[1], RT_HOST_WRITE);
    }
    if (step.is_string) {
        open_pages(step.bytes[0]);
        open_pages(step.bytes[1]);
    } else if (is_locked_instruction(pointer_to(step.instruction))) {
        /* It may be a mutex's, whose word the C library hands to futex(2) at any later time. */
        pages_hold(byte);
        open_pages(byte);
    } else if (!goes_on) {
        open_around(byte.start);
    }
    end_step(context);
    may_step(seconds_now() - step.began_at + SIGNAL_SECONDS);
}

static bool take_signal(int number, const siginfo_t *info, ucontext_t *context) {
    uintptr_t address = (uintptr_t)info->si_addr;
    if (number == SIGSEGV && (info->si_code == SEGV_ACCERR || info->si_code == SEGV_PKUERR) &&
        has_watched_page((struct extent){address, address + 1}) && take_fault(address, context))
        return true;
    const struct watchpoint *watchpoint = watchpoint_of_signal(info);
    if (watchpoint) {
        take_watchpoint(watchpoint, context);
        return true;
    }
    if (!(context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG) || !step.count)
        return false;
    bool is_step = number == SIGTRAP && info->si_code == TRAP_TRACE;
    (is_step ? take_trap : end_step)(context);
    return is_step;
}

static struct extent buffer_of(uintptr_t start, size_t size) {
    return (struct extent){start, start + (size < LARGEST_BUFFER ? size : LARGEST_BUFFER)};
}

static bool begin_call(uintptr_t start, size_t size) {
    struct extent bytes = buffer_of(start, size);
    if (is_empty(bytes) || !has_watched_page(bytes))
        return false;
    pages_hold(bytes);
    return true;
}

static void end_call(uintptr_t start, size_t size, size_t used, bool writes) {
    if (pages_release(buffer_of(start, size)))
        note_access((struct extent){start, start + used}, writes ? RT_HOST_WRITE : 0);
}

bool can_see_accesses(void) {
    return racetape_set_watcher != NULL;
}

void expect_accesses(void) {
    static const struct watcher watcher = {take_signal, begin_call, end_call};
    racetape_set_watcher(&watcher);
    epoch++;
    spent_in_epoch = 0;
    steps_in_epoch = openings_in_epoch = 0;
}

#else

/* Arm has no trap flag, and a GPU that shares its page tables would fault on a closed page. */
bool can_see_accesses(void) {
    return false;
}

void expect_accesses(void) {
}

#endif
