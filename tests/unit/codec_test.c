/* The decoder against the device's encoder. Between two events, the same lanes must touch the same
 * addresses from the same sites; order and repetition may differ. */
#include "racetape/events.h"
#include "tests/support/simulated_warp.h"
#include "tests/support/unit.h"

#include <string.h>

#define BASE UINT64_C(0x7f0000000000)

/* An access of one lane, or an event. No padding, so that it compares as bytes. */
struct fact {
    uint64_t segment, kind, site, lanes, detail, address, size;
};

struct facts {
    VECTOR(struct fact) list;
    uint64_t segment;
};

struct stream {
    struct packets packets;
    struct facts facts;
};

/* One for all tests, as a slot serves one warp after another. */
static struct encoder encoder;

static void note_event(struct facts *facts, const struct warp_event *event) {
    PUSH(facts->list) =
        (struct fact){facts->segment++, event->kind,        event->site,       event->lanes,
                      event->argument,  event->operands[0], event->operands[1]};
}

static void note_lane(struct facts *facts, const struct warp_access *access, unsigned lane,
                      uint64_t address) {
    PUSH(facts->list) = (struct fact){facts->segment, RT_EVENT_ACCESS, access->site,     1U << lane,
                                      access->flags,  address,         access->byte_mask};
}

static void put_access(struct stream *stream, const struct warp_access *access) {
    warp_access(&encoder, &stream->packets, access);
    FOR_EACH_BIT (lane, access->lanes)
        note_lane(&stream->facts, access, lane, access->addresses[lane]);
}

static void put_event(struct stream *stream, struct warp_event event) {
    warp_event(&encoder, &stream->packets, &event);
    note_event(&stream->facts, &event);
}

static void note_decoded(struct facts *facts, const struct rt_event *event) {
    if (event->kind != RT_EVENT_ACCESS) {
        note_event(facts, &(struct warp_event){
                              event->kind, event->site, event->shape.lanes, event->argument,
                              .operands = {event->operands[0], event->operands[1]}});
        return;
    }
    struct warp_access access = {event->site, 0, event->byte_mask, event->flags, {0}};
    FOR_EACH_BIT (lane, event->shape.lanes) {
        int64_t offset = rt_lane_offset(&event->shape, lane);
        assert_true(offset >= event->shape.lowest && offset <= event->shape.highest);
        for (int64_t i = 0; i < event->count; i++)
            note_lane(facts, &access, lane,
                      event->address + (uint64_t)(offset + i * event->stride));
    }
}

static int compare_facts(const void *left, const void *right) {
    return memcmp(left, right, sizeof(struct fact));
}

static void make_set(struct facts *facts) {
    SORT(facts->list, compare_facts);
    size_t kept = 0;
    FOR_EACH (fact, facts->list)
        if (!kept || compare_facts(fact, &facts->list.items[kept - 1]) != 0)
            facts->list.items[kept++] = *fact;
    facts->list.count = kept;
}

static void start(struct stream *stream) {
    *stream = (struct stream){0};
    warp_start(&encoder, 7, 123456, 31);
}

/* Returns the number of words. */
static size_t finish_and_compare(struct stream *stream) {
    static struct rt_decoder decoder;
    put_event(stream, (struct warp_event){RT_EVENT_EXIT, 1, UINT32_MAX, .last = true});
    FOR_EACH (word, stream->packets.words)
        assert_int_equal(*word >> 63, 0);
    struct facts decoded = {0};
    struct rt_cursor cursor = cursor_of(&stream->packets);
    struct rt_packet packet;
    rt_decoder_reset(&decoder);
    for (uint32_t sequence = 0; rt_next_packet(&cursor, &packet) == RT_OK; sequence++) {
        assert_true(packet.launch == 7 && packet.block == 123456 && packet.warp == 31);
        assert_true(packet.sequence == sequence && packet.word_count <= PAGE_WORDS);
        assert_int_equal(packet.last, cursor.next == cursor.end);
        rt_decoder_feed(&decoder, &packet);
        for (const struct rt_event *event; rt_next_event(&decoder, &event) == RT_OK;)
            note_decoded(&decoded, event);
    }
    make_set(&decoded);
    make_set(&stream->facts);
    assert_int_equal(decoded.list.count, stream->facts.list.count);
    assert_memory_equal(decoded.list.items, stream->facts.list.items,
                        decoded.list.count * sizeof(struct fact));
    size_t words = stream->packets.words.count;
    RELEASE(decoded.list);
    RELEASE(stream->facts.list);
    RELEASE(stream->packets.words);
    return words;
}

static int64_t random_stride(void) {
    static const int64_t strides[] = {0,
                                      4,
                                      -4,
                                      16,
                                      128,
                                      1 << 20,
                                      (1 << 30) - 1,
                                      1 << 30,
                                      -(1 << 30),
                                      INT32_MAX,
                                      INT32_MIN,
                                      INT64_C(1) << 32};
    return strides[random_below(one_in(4) ? sizeof strides / sizeof *strides : 5)];
}

static struct warp_access random_access(uint32_t sites) {
    uint32_t site = random_below(sites);
    struct warp_access access = {UINT32_MAX - site * 3,
                                 random_subset(UINT32_MAX),
                                 site % 2 ? 0xf : 0xffff,
                                 (uint8_t)(1 + site % 15),
                                 {0}};
    int64_t stride = random_stride();
    int64_t row_stride = random_stride();
    uint32_t kind = random_below(3);
    for (int64_t lane = 0; lane < RT_WARP_LANES; lane++) {
        int64_t offset = kind == 0   ? lane * stride
                         : kind == 1 ? lane % 8 * stride + lane / 8 * row_stride
                                     : stride * random_below(50);
        access.addresses[lane] = BASE + (uint64_t)offset;
    }
    return access;
}

static void put_random_loop(struct stream *stream, uint32_t sites) {
    struct warp_access body[40];
    int64_t strides[40];
    uint32_t length = 1 + random_below(one_in(4) ? 40 : 3);
    for (uint32_t i = 0; i < length; i++) {
        body[i] = random_access(sites);
        strides[i] = random_stride();
    }
    for (uint32_t round = random_below(8); round-- > 0;) {
        for (uint32_t i = 0; i < length; i++) {
            struct warp_access access = body[i];
            access.lanes = one_in(6) ? random_subset(access.lanes) : access.lanes;
            put_access(stream, &access);
            for (size_t lane = 0; lane < RT_WARP_LANES; lane++)
                body[i].addresses[lane] += (uint64_t)strides[i];
        }
        const struct warp_event events[] = {
            {RT_EVENT_BARRIER, round, random_subset(UINT32_MAX), random_below(1 << 24)},
            {RT_EVENT_SYNCWARP, round, 1, 0, .operands = {random_below(UINT32_MAX)}},
            {RT_EVENT_MALLOC, round, 2, 0, .operands = {BASE, round}},
        };
        if (one_in(3))
            put_event(stream, events[random_below(3)]);
    }
}

static void random_streams_survive(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        seed_random(seed);
        struct stream stream;
        start(&stream);
        for (uint32_t loops = random_below(40); loops > 0; loops--)
            put_random_loop(&stream, seed % 3 ? 5 : 600);
        finish_and_compare(&stream);
    }
}

/* Rows of 16 lanes, as in a block of 16 by 16 threads. */
static void put_tile_row(struct stream *stream, uint32_t site, uint64_t address, uint32_t lanes) {
    struct warp_access access = {site, lanes, 0xf, RT_ACCESS_READ, {0}};
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++)
        access.addresses[lane] = address + lane % 16 * 4 + lane / 16 * 4096;
    put_access(stream, &access);
}

static void an_unrolled_loop_folds(void **state) {
    (void)state;
    struct stream stream;
    start(&stream);
    for (uint64_t round = 0; round < 50; round++)
        for (uint32_t site = 0; site < 120; site++)
            put_tile_row(&stream, site, BASE + (round * 120 + site) * 64, UINT32_MAX);
    assert_in_range(finish_and_compare(&stream), 1, 120 * 6);
}

static void a_loop_with_a_barrier_costs_a_word_an_access(void **state) {
    (void)state;
    struct stream stream;
    start(&stream);
    for (uint64_t round = 0; round < 50; round++) {
        for (uint32_t site = 0; site < 88; site++)
            put_tile_row(&stream, site, BASE + site * UINT64_C(64), UINT32_MAX);
        put_event(&stream, (struct warp_event){RT_EVENT_BARRIER, 100, UINT32_MAX});
    }
    assert_in_range(finish_and_compare(&stream), 1, 50 * 88 * 11 / 10);
}

static void retries_cost_nothing(void **state) {
    (void)state;
    struct stream stream;
    start(&stream);
    for (uint32_t lanes = UINT32_MAX; lanes; lanes <<= 1)
        put_tile_row(&stream, 1, BASE, lanes);
    assert_int_equal(finish_and_compare(&stream), 2 + 3 + 16 + 2);
}

static void a_run_longer_than_its_count_field_continues(void **state) {
    (void)state;
    struct stream stream;
    start(&stream);
    for (uint64_t i = 0; i < rt_field_max(RT_RUN_COUNT) + 3; i++)
        put_access(&stream, &(struct warp_access){1, 1, 0xf, RT_ACCESS_READ, {BASE + 4 * i}});
    assert_int_equal(finish_and_compare(&stream), 2 + 3 + 2 + 2);
}

static void tokens_that_refer_to_nothing_are_corrupt(void **state) {
    (void)state;
    static struct rt_decoder decoder;
    const uint64_t shape = rt_pack(0xf, RT_SHAPE_BYTES);
    const uint64_t tokens[][3] = {
        {rt_pack(RT_TOKEN_RUN, RT_TOKEN_TYPE) | rt_pack(1, RT_RUN_COUNT)},
        {rt_pack(RT_TOKEN_PATTERNED, RT_TOKEN_TYPE) | shape, 1, BASE},
        {rt_pack(RT_TOKEN_SCATTERED, RT_TOKEN_TYPE) | shape, 0xff, BASE},
        {rt_pack(RT_TOKEN_STRIDED, RT_TOKEN_TYPE) | shape, 0, BASE},
        {rt_pack(RT_TOKEN_STRIDED, RT_TOKEN_TYPE) | shape,
         3 | rt_pack(UINT64_MAX, RT_SHAPE_LANE_STRIDE), 0},
        {rt_pack(RT_TOKEN_EVENT, RT_TOKEN_TYPE) | rt_pack(9, RT_EVENT_OPERANDS), 1},
        {0},
    };
    for (size_t i = 0; i < sizeof tokens / sizeof *tokens; i++) {
        const uint64_t words[] = {0, 0, tokens[i][0], tokens[i][1], tokens[i][2]};
        const struct rt_event *event = NULL;
        rt_decoder_reset(&decoder);
        rt_decoder_feed(&decoder, &(struct rt_packet){.words = words, .word_count = 5});
        assert_int_equal(rt_next_event(&decoder, &event), RT_CORRUPT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams_survive),
        cmocka_unit_test(an_unrolled_loop_folds),
        cmocka_unit_test(a_loop_with_a_barrier_costs_a_word_an_access),
        cmocka_unit_test(retries_cost_nothing),
        cmocka_unit_test(a_run_longer_than_its_count_field_continues),
        cmocka_unit_test(tokens_that_refer_to_nothing_are_corrupt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
