/* The analysis of a simulated inline launch whose packets or steps are damaged. Most of its warps
 * are silent, and one that is lost must never pass for one of them. */
#include "analyzer/model/gaps.h"
#include "tests/support/simulated_runtime.h"
#include "tests/support/simulated_trace.h"
#include "tests/support/unit.h"

#include <string.h>

#define BASE UINT64_C(0x7f0000000000)

enum {
    BLOCKS = 64,
    THREADS = 64,
    STEPS = 4,
    PACKETS = 9,
    REST = PACKETS - 1,
    NONE = -1,
    /* In both, the second warp stores far from the others. In one, the first flushes midway. */
    ODD_BLOCK = 9,
    HALF_SILENT_BLOCK = 20,
};

/* Each thread stores to shared memory, meets the others, loads what one of the other warp stored,
 * and stores to global memory. */
static const struct rt_step steps[STEPS] = {
    {1, 0, 0, .flags = RT_ACCESS_WRITE | RT_ACCESS_SHARED, .bytes = 0xf, .address_cell = 2},
    {1, 0, 8, RT_EVENT_BARRIER},
    {1, 1, 16, .flags = RT_ACCESS_READ | RT_ACCESS_SHARED, .bytes = 0xf, .address_cell = 2},
    {1, 1, 24, .flags = RT_ACCESS_WRITE, .bytes = 0xf, .address_cell = 3},
};
static const enum rt_operation operations[STEPS] = {RT_OP_STORE, RT_OP_BARRIER, RT_OP_LOAD,
                                                    RT_OP_STORE};

struct sent {
    int lost_step;
    struct {
        bool is_lost;
        uint64_t words[32];
    } packets[PACKETS];
};

struct verdict {
    size_t hazards;
    bool is_whole;
    uint32_t gaps;
    uint64_t events;
};

static struct sent intact;

static void run_warp(uint32_t block, uint32_t number, uint64_t block_bytes) {
    static struct logging_warp warp;
    uint64_t own = UINT64_C(4) * RT_WARP_LANES * number;
    uint64_t output = BASE + block * block_bytes + own;
    bool flushes = block == ODD_BLOCK && number == 0;
    warp.block = block;
    warp.number = number;
    open_entry(&warp, UINT32_MAX, 0, 3);
    add_strided_cells(&warp, UINT32_MAX, 0, 0);
    add_strided_cells(&warp, UINT32_MAX, 16 + own, 4);
    if (flushes)
        flush_lanes(&warp, UINT32_MAX, false);
    open_entry(&warp, UINT32_MAX, 1, 4);
    add_strided_cells(&warp, UINT32_MAX, 0, 0);
    add_strided_cells(&warp, UINT32_MAX, 16 + UINT64_C(4) * (THREADS - 1) - own, -4);
    bool strays = (block == ODD_BLOCK || block == HALF_SILENT_BLOCK) && number == 1;
    add_strided_cells(&warp, UINT32_MAX, strays ? output + (1 << 20) : output, 4);
    finish_lanes(&warp, UINT32_MAX, flushes);
}

/* Block 0 ends last, so that the reference blocks come first. */
static struct sent simulate(uint64_t block_bytes) {
    begin_logged_launch(1, (uint32_t[]){BLOCKS, 1, 1}, THREADS);
    for (uint32_t block = 1; block <= BLOCKS; block++)
        for (uint32_t number = 0; number < THREADS / RT_WARP_LANES; number++)
            run_warp(block % BLOCKS, number, block_bytes);
    struct packets packets = end_logged_launch();
    struct rt_cursor cursor = cursor_of(&packets);
    struct sent sent = {NONE};
    for (size_t i = 0; i < PACKETS; i++) {
        struct rt_packet packet;
        assert_int_equal(rt_next_packet(&cursor, &packet), RT_OK);
        assert_int_equal(packet.kind == RT_PACKET_REST, i == REST);
        memcpy(sent.packets[i].words, packet.words, packet.word_count * sizeof *packet.words);
    }
    RELEASE(packets.words);
    return sent;
}

static void write_kernel(struct rt_writer *writer, int lost_step) {
    for (uint32_t i = 0; i < STEPS; i++) {
        struct rt_frame frame = {i + 1, 0, "simulated", "logged.cu", i + 1, .offset = i};
        struct rt_site site = {1, steps[i].site, operations[i], RT_SPACE_GENERIC, .frame = i + 1};
        write_simulated_record(writer, (struct rt_record){RT_RECORD_FRAME, .frame = frame});
        write_simulated_record(writer, (struct rt_record){RT_RECORD_SITE, .site = site});
        if ((int)i != lost_step)
            write_simulated_record(writer, (struct rt_record){RT_RECORD_STEP, .step = steps[i]});
    }
    struct rt_kernel kernel = {1, "simulated", RT_ENGINE_INLINE, .steps = STEPS};
    struct rt_launch launch = {1, 1, .grid = {BLOCKS, 1, 1}, .block = {THREADS, 1, 1}};
    write_simulated_record(writer, (struct rt_record){RT_RECORD_KERNEL, .kernel = kernel});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
}

static uint32_t length_of(const uint64_t *packet) {
    return (uint32_t)rt_unpack(packet[0], RT_PACKET_WORDS);
}

static struct verdict judge(void **directory, const struct sent *sent) {
    struct rt_writer *writer = begin_simulation(*directory);
    write_kernel(writer, sent->lost_step);
    for (size_t i = 0; i < PACKETS; i++) {
        const uint64_t *words = sent->packets[i].words;
        if (!sent->packets[i].is_lost)
            assert_int_equal(rt_write_packets(writer, words, length_of(words)), RT_OK);
    }
    struct results *results = analyze_simulation(*directory, writer, 1);
    const struct launch *launch = simulated_launch(results, 0);
    struct verdict verdict = {findings_of(results, launch)->list.count,
                              !results->problems.texts.count, result_of(results, launch)->gaps,
                              result_of(results, launch)->warp_events};
    end_simulation(results);
    return verdict;
}

static void assert_incomplete(void **directory, const struct sent *sent) {
    struct verdict verdict = judge(directory, sent);
    assert_false(verdict.is_whole);
    assert_true(verdict.gaps & GAP_INCOMPLETE);
    assert_int_equal(verdict.hazards, 0);
}

static void set_field(uint64_t *word, uint64_t value, unsigned shift, unsigned width) {
    *word = (*word & ~rt_pack(UINT64_MAX, shift, width)) | rt_pack(value, shift, width);
}

static void silent_warps_are_checked(void **directory) {
    struct verdict verdict = judge(directory, &intact);
    assert_true(verdict.is_whole);
    assert_int_equal(verdict.gaps, 0);
    assert_int_equal(verdict.hazards, 0);
    assert_int_equal(verdict.events, 1 + (STEPS + 1) * BLOCKS * THREADS / RT_WARP_LANES);

    struct sent overlapping = simulate(UINT64_C(4) * (THREADS - 1));
    assert_int_equal(judge(directory, &overlapping).hazards, 1);
}

static void a_lost_packet_is_noticed(void **directory) {
    for (size_t lost = 0; lost < PACKETS; lost++) {
        struct sent sent = intact;
        sent.packets[lost].is_lost = true;
        assert_incomplete(directory, &sent);
    }
}

/* As when it is lost before the drain numbers it. */
static void a_lost_exit_is_noticed_without_a_gap_in_the_numbers(void **directory) {
    for (size_t lost = 0; lost < REST; lost++) {
        struct sent sent = intact;
        sent.packets[lost].is_lost = true;
        for (size_t i = lost + 1; i < PACKETS; i++)
            set_field(&sent.packets[i].words[1], i - 1, RT_PACKET_SEQUENCE);
        if (rt_unpack(sent.packets[lost].words[0], RT_PACKET_LAST))
            assert_incomplete(directory, &sent);
    }
}

static void a_rest_that_does_not_add_up_predicts_nothing(void **directory) {
    const int64_t errors[] = {-RT_WARP_LANES, -1, 1, RT_WARP_LANES, INT64_C(1) << 32};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        struct sent sent = intact;
        sent.packets[REST].words[2] += (uint64_t)errors[i];
        assert_incomplete(directory, &sent);
    }
}

static void nothing_is_predicted_without_its_reference_logs(void **directory) {
    const uint32_t references = 2 * THREADS / RT_WARP_LANES;
    for (uint32_t missing = 1; missing < 1U << references; missing++) {
        struct sent sent = intact;
        FOR_EACH_BIT (i, missing)
            set_field(sent.packets[i].words, RT_PACKET_LOG, RT_PACKET_KIND);
        assert_incomplete(directory, &sent);
    }
}

static void a_missing_step_leaves_the_launch_unchecked(void **directory) {
    struct sent sent = intact;
    for (sent.lost_step = 0; sent.lost_step < STEPS; sent.lost_step++) {
        struct verdict verdict = judge(directory, &sent);
        assert_true(verdict.gaps & GAP_UNKNOWN_SITE);
        assert_int_equal(verdict.hazards, 0);
    }
}

/* Each packet ends with an entry of at least three words. */
static void a_packet_that_ends_within_an_entry_is_noticed(void **directory) {
    for (size_t i = 0; i < REST; i++) {
        for (uint32_t cut = 1; cut <= 2; cut++) {
            struct sent sent = intact;
            uint64_t *words = sent.packets[i].words;
            set_field(words, length_of(words) - cut, RT_PACKET_WORDS);
            assert_incomplete(directory, &sent);
        }
    }
}

static uint64_t random_word(void) {
    return (uint64_t)random_below(INT32_MAX) << 32 | random_below(UINT32_MAX);
}

static void random_words_are_noticed(void **directory) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct sent sent = intact;
        uint64_t *words = sent.packets[seed % REST].words;
        seed_random(seed);
        for (uint32_t i = RT_LOG_HEADER_WORDS; i < length_of(words); i++)
            words[i] = random_word();
        assert_incomplete(directory, &sent);
    }
}

/* Only a chunk's checksum can tell one address from another, so the verdict is open. But no lane
 * can take a step twice. */
static void flipped_bits_add_few_events(void **directory) {
    for (uint64_t seed = 0; seed < 90; seed++) {
        struct sent sent = intact;
        uint64_t *words = sent.packets[seed % PACKETS].words;
        seed_random(seed);
        for (uint32_t flips = 1 + random_below(3); flips > 0; flips--)
            words[1 + random_below(length_of(words) - 1)] ^= UINT64_C(1) << random_below(63);
        assert_in_range(judge(directory, &sent).events, 0, (STEPS + 1) * BLOCKS * THREADS);
    }
}

static int simulate_intact(void **state) {
    (void)state;
    intact = simulate(UINT64_C(4) * THREADS);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(silent_warps_are_checked),
        TEST_IN_DIRECTORY(a_lost_packet_is_noticed),
        TEST_IN_DIRECTORY(a_lost_exit_is_noticed_without_a_gap_in_the_numbers),
        TEST_IN_DIRECTORY(a_rest_that_does_not_add_up_predicts_nothing),
        TEST_IN_DIRECTORY(nothing_is_predicted_without_its_reference_logs),
        TEST_IN_DIRECTORY(a_missing_step_leaves_the_launch_unchecked),
        TEST_IN_DIRECTORY(a_packet_that_ends_within_an_entry_is_noticed),
        TEST_IN_DIRECTORY(random_words_are_noticed),
        TEST_IN_DIRECTORY(flipped_bits_add_few_events),
    };
    return cmocka_run_group_tests(tests, simulate_intact, NULL);
}
