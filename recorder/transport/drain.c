#include "recorder/transport/drain.h"

#include "recorder/abi/state.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "support/system.h"

#include <assert.h>
#include <stdlib.h>

enum {
    BATCH_WORDS = 32768,
    PREFETCH_WORDS = 512, /* What the GPU has written is in no cache. */
    BUSY_POLL_MICROSECONDS = 20,
    IDLE_POLL_MICROSECONDS = 500,
};

/* What a killed program loses: this much of a running kernel, and less of one that has ended. */
#define BUSY_FLUSH_SECONDS 0.5
#define IDLE_FLUSH_SECONDS 0.01
#define SWEEP_SECONDS 0.5

/* Polling takes some percent of a core, which may be the program's. After this long without a
 * packet the next launch wakes the drain instead; it still polls now and then, for unannounced
 * packets. */
#define QUIET_SECONDS 0.05
#define AWAIT_SECONDS 0.02

/* As the drained position, it lets every warp go on. They add the capacity to it. */
#define NEVER_FULL ((uint64_t)INT64_MAX)

struct drain {
    const uint64_t *words;
    uint64_t capacity;
    uint64_t *drained;
    struct in_flight *in_flight;
    struct tentative_packets *tentative;
    pthread_t thread;
    double quiet_seconds;   /* These three are set before `stopping`. */
    double deadline;        /* Or 0. */
    uint64_t stop_position; /* The position at which it stops although packets still arrive. */
    atomic_bool stopping;

    uint64_t position; /* UINT64_MAX once it has found the pool damaged. */
    struct launch_in_flight *recent;
    double swept_at;
    uint64_t batch[BATCH_WORDS];
};

/* Copies words without their lap bits, and tells whether all of them had arrived. */
static bool copy_words(const struct drain *drain, uint64_t position, uint32_t count,
                       uint64_t *out) {
    assert(position % RING_ALIGN_WORDS == 0 && count % RING_ALIGN_WORDS == 0);
    uint64_t stale = 0;
    for (uint32_t done = 0; done < count; done += RING_ALIGN_WORDS) {
        const uint64_t *line = &drain->words[(position + done) & (drain->capacity - 1)];
        __builtin_prefetch(
            &drain->words[(position + done + PREFETCH_WORDS) & (drain->capacity - 1)]);
        uint64_t lap = ring_lap_bit(position + done, drain->capacity);
#pragma GCC unroll 8
        for (uint32_t i = 0; i < RING_ALIGN_WORDS; i++) {
            uint64_t word = __atomic_load_n(&line[i], __ATOMIC_RELAXED) ^ lap;
            out[done + i] = word;
            stale |= word;
        }
    }
    return stale >> 63 == 0;
}

/* How many warps, or with the inline engine threads, a packet reports as ended. */
static uint64_t ended_by(const uint64_t *packet, enum rt_packet_kind kind) {
    if (kind == RT_PACKET_REST)
        return packet[2];
    if (!rt_unpack(packet[0], RT_PACKET_LAST))
        return 0;
    return kind == RT_PACKET_TOKENS ? 1 : (uint64_t)__builtin_popcount((uint32_t)packet[2]);
}

/* Replaces the tag in a packet's header by its launch's id, or by 0 if no launch has that tag. The
 * inline engine cannot number its packets on the GPU, so each launch's are numbered here.
 * False if the packet is to be dropped, as that of a probe and a tentative one always are. */
static bool resolve_header(struct drain *drain, uint64_t *packet) {
    if (rt_unpack(packet[0], RING_PACKET_IS_TENTATIVE)) {
        tentative_packets_take(drain->tentative, packet);
        return false;
    }
    uint64_t tag = packet[0] & inline_launch_tag(UINT64_MAX);
    enum rt_packet_kind kind = (enum rt_packet_kind)rt_unpack(packet[0], RING_PACKET_KIND);
    if (!drain->recent || drain->recent->tag != tag)
        drain->recent = in_flight_find(drain->in_flight, tag);
    struct launch_in_flight *launch = drain->recent;
    if (rt_unpack(packet[0], RING_PACKET_IS_PROBE)) {
        probed_launch_take(launch ? launch->probed : NULL, packet,
                           rt_unpack(packet[0], RT_PACKET_WORDS));
        return false;
    }
    packet[0] &= rt_pack(UINT64_MAX, RT_PACKET_WORDS) | rt_pack(1, RT_PACKET_LAST);
    packet[0] |= rt_pack(kind, RT_PACKET_KIND);
    if (!launch)
        return !drain->in_flight->drops_unannounced;
    bool is_kept = launch->id != OMITTED_LAUNCH;
    packet[0] |= rt_pack(launch->id, RT_PACKET_LAUNCH);
    if (kind != RT_PACKET_TOKENS)
        packet[1] |= rt_pack(launch->packets++, RT_PACKET_SEQUENCE);
    if (launch->stores)
        watch_stores(launch->stores, packet);
    if ((launch->left -= ended_by(packet, kind)) == 0) {
        probed_launch_write(launch->probed);
        in_flight_remove(drain->in_flight, launch);
        drain->recent = NULL;
    }
    return is_kept;
}

/* Moves the next packet to `out`, and returns its length, or 0 if it has not arrived. */
static uint32_t take_packet(struct drain *drain, uint64_t *out) {
    if (!copy_words(drain, drain->position, RING_ALIGN_WORDS, out))
        return 0;
    uint32_t count = (uint32_t)rt_unpack(out[0], RT_PACKET_WORDS);
    if (count < RT_PACKET_HEADER_WORDS || count > LONGEST_PACKET) {
        drain->position = UINT64_MAX;
        return 0;
    }
    uint32_t footprint = ring_footprint(count);
    if (!copy_words(drain, drain->position + RING_ALIGN_WORDS, footprint - RING_ALIGN_WORDS,
                    out + RING_ALIGN_WORDS))
        return 0;
    drain->position += footprint;
    return count;
}

static bool move_batch(struct drain *drain) {
    uint32_t taken = 0;
    uint32_t kept = 0;
    for (uint32_t count = 0; taken + LONGEST_PACKET <= BATCH_WORDS; taken += count) {
        if ((count = take_packet(drain, drain->batch + kept)) == 0)
            break;
        kept += resolve_header(drain, drain->batch + kept) ? count : 0;
    }
    assert(kept <= taken && taken <= BATCH_WORDS);
    if (!taken)
        return false;
    __atomic_store_n(drain->drained, drain->position < NEVER_FULL ? drain->position : NEVER_FULL,
                     __ATOMIC_RELEASE);
    if (kept)
        output_packets(drain->batch, kept);
    return true;
}

/* Only with an empty pool, where no packet of a cancelled launch is waiting. */
static void sweep(struct drain *drain, double now) {
    if (now - drain->swept_at < SWEEP_SECONDS)
        return;
    drain->swept_at = now;
    drain->recent = NULL;
    in_flight_sweep(drain->in_flight);
}

static bool is_overdue(const struct drain *drain, double now) {
    bool is_late = drain->deadline > 0 && now >= drain->deadline;
    if (is_late)
        message("the program has exited, and its kernels are still running: the trace ends here");
    return is_late;
}

static void pause_drain(struct drain *drain, bool is_idle, double silent_seconds) {
    if (is_idle && silent_seconds > QUIET_SECONDS)
        in_flight_await(drain->in_flight, AWAIT_SECONDS);
    else
        sleep_microseconds(is_idle ? IDLE_POLL_MICROSECONDS : BUSY_POLL_MICROSECONDS);
}

static void *run(void *argument) {
    struct drain *drain = argument;
    double arrived_at = seconds_now();
    double flushed_at = arrived_at;
    double stopped_at = 0;
    while (drain->position != UINT64_MAX) {
        bool moved = move_batch(drain);
        if (in_flight_end_repetitions(drain->in_flight, drain->position, drain->capacity, moved))
            drain->recent = NULL;
        bool idle = drain->in_flight->count == 0;
        double now = seconds_now();
        arrived_at = moved ? now : arrived_at;
        if (now - flushed_at > BUSY_FLUSH_SECONDS ||
            (idle && flushed_at <= arrived_at && now - arrived_at > IDLE_FLUSH_SECONDS)) {
            output_flush();
            flushed_at = now;
        }
        if (drain->stopping) {
            stopped_at = stopped_at > 0 ? stopped_at : now;
            if (drain->position >= drain->stop_position || is_overdue(drain, now) ||
                (!moved && (idle || (now - stopped_at >= drain->quiet_seconds &&
                                     now - arrived_at >= drain->quiet_seconds))))
                break;
        }
        if (!moved) {
            sweep(drain, now);
            pause_drain(drain, idle, now - arrived_at);
        }
    }
    __atomic_store_n(drain->drained, NEVER_FULL, __ATOMIC_RELEASE);
    if (drain->position == UINT64_MAX)
        recording_failed("the program has overwritten the recorder's memory");
    return NULL;
}

struct drain *drain_start(const uint64_t *words, uint64_t capacity, uint64_t *drained,
                          struct in_flight *in_flight, struct tentative_packets *tentative) {
    assert(capacity >= RING_ALIGN_WORDS && (capacity & (capacity - 1)) == 0);
    struct drain *drain = allocate_or_fail(1, sizeof *drain);
    if (!drain)
        return NULL;
    drain->words = words;
    drain->capacity = capacity;
    drain->drained = drained;
    drain->in_flight = in_flight;
    drain->tentative = tentative;
    if (start_thread(&drain->thread, run, drain))
        return drain;
    free(drain);
    return NULL;
}

bool drain_stop_at(struct drain *drain, uint64_t position, double quiet_seconds) {
    if (!drain)
        return false;
    assert(!drain->stopping);
    drain->quiet_seconds = quiet_seconds;
    drain->stop_position = position;
    drain->stopping = true;
    in_flight_end_wait(drain->in_flight);
    pthread_join(drain->thread, NULL);
    bool is_reached = drain->position >= position && drain->position != UINT64_MAX;
    free(drain);
    return is_reached;
}

void drain_stop(struct drain *drain, double quiet_seconds) {
    drain_stop_at(drain, UINT64_MAX, quiet_seconds);
}

void drain_set_deadline(struct drain *drain, double seconds) {
    drain->deadline = seconds_now() + seconds;
}

uint64_t drain_horizon(const struct drain *drain) {
    return __atomic_load_n(drain->drained, __ATOMIC_ACQUIRE) + drain->capacity;
}
