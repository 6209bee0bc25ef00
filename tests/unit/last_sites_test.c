/* The device's code for tickets and fences, run on the CPU. */
#include "racetape/events.h"
#include "recorder/device/last_sites.h"
#include "tests/support/simulated_warp.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum site {
    STORE = 10,
    POLL,
    COUNT,
    LOAD,
    CAPACITY = 64,
    DEVICE_WIDE = 0x7, /* In unary. */
};

static struct packets packets;
static struct device_state state;
static struct warp_slot slot;
static struct {
    struct annotation_table head;
    struct annotation entries[CAPACITY];
} table;

DEVICE void publish_packet(struct device_ring *ring, uint32_t lanes, const uint64_t *words,
                           uint32_t count) {
    (void)ring, (void)lanes;
    for (uint32_t i = 0; i < count; i++)
        PUSH(packets.words) = words[i];
}

DEVICE uint64_t take_ticket(struct device_state *counter) {
    return ++counter->last_ticket;
}

static int begin(void **unused) {
    (void)unused;
    memset(&table, 0, sizeof table);
    table.head.capacity = CAPACITY;
    slot.state = &state;
    slot.table = &table.head;
    state.last_ticket = slot.last_sites.lanes = slot.last_sites.count = 0;
    encoder_start(&slot.encoder, 1, 0, 0);
    return 0;
}

static void annotate(uint32_t from, uint32_t to, uint64_t value) {
    uint64_t key = annotation_key(from, to);
    table.entries[annotation_index(&table.head, key)] = (struct annotation){key, value};
}

static void annotate_paths(uint32_t from, uint32_t to, uint64_t possible, uint64_t certain) {
    annotate(from, to, possible | rt_pack(certain, PATH_CERTAIN) | rt_pack(1, PATH_EXISTS));
}

static void run(uint32_t lanes, enum site site, uint64_t address) {
    struct call turn = {&slot, lanes, site};
    uint32_t own = find_annotation(&table.head, THE_SITE_ITSELF, site);
    uint64_t addresses[RT_WARP_LANES];
    for (size_t lane = 0; lane < RT_WARP_LANES; lane++)
        addresses[lane] = address;
    if (own & (SITE_PUBLISHES | SITE_OBSERVES)) {
        make_strong_access(turn, own, access_key(site, 1, 0), addresses);
        return;
    }
    reach_site(turn, 0, own);
    encode_access(&slot.encoder, lanes, access_key(site, 1, 0), addresses);
    make_room(turn);
}

static void print_event(FILE *out, const struct rt_event *event) {
    static const char *const sites[] = {"store", "poll", "count", "load"};
    if (event->kind == RT_EVENT_ACCESS)
        fputs(sites[event->site - STORE], out);
    else if (event->kind == RT_EVENT_FENCE)
        fprintf(out, "%s%s%" PRIu64, rt_unpack(event->argument, RT_FENCE_UNCERTAIN) ? "?" : "",
                rt_unpack(event->argument, RT_FENCE_RELEASES) ? "release" : "acquire",
                rt_unpack(event->argument, RT_ORDER_SCOPE));
    else if (rt_has_ticket(event->kind))
        fprintf(out, "%s#%" PRIu64, event->kind == RT_EVENT_PUBLISH ? "publish" : "observe",
                event->operands[0]);
    else if (event->kind == RT_EVENT_PROXY_FENCE)
        fprintf(out, "%sproxy%" PRIu64, rt_unpack(event->argument, RT_FENCE_UNCERTAIN) ? "?" : "",
                rt_unpack(event->argument, RT_PROXY_SPACES));
    else
        fputs(event->kind == RT_EVENT_COMMIT_BULK ? "commit" : "mask", out);
    if (event->count > 1)
        fprintf(out, "*%" PRIu32, event->count);
    fprintf(out, ":%" PRIx32 " ", event->shape.lanes);
}

static void expect(const char *wanted) {
    static struct rt_decoder decoder;
    char *text = NULL;
    size_t size = 0;
    FILE *out = not_null(open_memstream(&text, &size));
    encoder_flush(&slot.encoder, NULL, UINT32_MAX, true);
    struct rt_cursor cursor = cursor_of(&packets);
    rt_decoder_reset(&decoder);
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;) {
        rt_decoder_feed(&decoder, &packet);
        for (const struct rt_event *event; rt_next_event(&decoder, &event) == RT_OK;)
            print_event(out, event);
    }
    fclose(out);
    assert_string_equal(text, wanted);
    free(text);
    RELEASE(packets.words);
}

static void only_lanes_that_came_by_a_fence_get_it(void **unused) {
    (void)unused;
    annotate(THE_SITE_ITSELF, STORE, SITE_STARTS_PATHS);
    annotate_paths(STORE, LOAD, DEVICE_WIDE | rt_pack(3, PATH_COMMITS), 1);
    run(0x3, STORE, 0);
    run(0x2, POLL, 0);
    run(0xf, LOAD, 0);
    run(0xf, LOAD, 4);
    expect("store:3 poll:2 release1:1 ?release3:1 commit:1 commit:1 load:f load:f ");
}

static void a_path_tells_of_proxy_fences_and_narrow_masks(void **unused) {
    (void)unused;
    const uint64_t certain = rt_pack(1, PATH_PROXIES) | rt_pack(1, PATH_HAS_NARROW_MASK);
    annotate(THE_SITE_ITSELF, STORE, SITE_STARTS_PATHS);
    annotate_paths(STORE, LOAD, certain | rt_pack(2, PATH_PROXIES), certain);
    annotate(NARROW_MASK, LOAD, UINT64_C(0x3) << 32 | POLL);
    run(0x7, STORE, 0);
    run(0xf, LOAD, 0);
    expect("store:7 proxy1:7 ?proxy3:7 mask:4 load:f ");
}

static void a_spin_leaves_its_first_write_and_its_last_read(void **unused) {
    (void)unused;
    const uint64_t acquire = rt_pack(DEVICE_WIDE, PATH_ACQUIRES);
    annotate(THE_SITE_ITSELF, POLL, SITE_PUBLISHES | SITE_OBSERVES);
    annotate_paths(POLL, POLL, acquire, acquire);
    for (int round = 0; round < 1000; round++)
        run(round < 500 ? 0x3 : 0x1, POLL, 8);
    run(0x2, LOAD, 0);
    run(0x1, POLL, 12);
    run(0x1, LOAD, 4);
    expect("publish#1:3 poll:3 observe#2:2 acquire3:2 load:2 observe#3:1 acquire3:1 publish#4:1 "
           "poll:1 observe#5:1 load:1 ");
}

static void lower_lanes_that_may_have_voted_share_an_atomic(void **unused) {
    (void)unused;
    const uint64_t acquire = rt_pack(DEVICE_WIDE, PATH_ACQUIRES);
    annotate(THE_SITE_ITSELF, STORE, SITE_STARTS_PATHS);
    annotate(THE_SITE_ITSELF, COUNT, SITE_PUBLISHES | SITE_OBSERVES | SITE_MERGED);
    annotate_paths(STORE, COUNT, DEVICE_WIDE, DEVICE_WIDE);
    annotate_paths(COUNT, LOAD, acquire, acquire);
    run(0x1d, STORE, 0);
    run(0x08, COUNT, 8);
    run(0x1f, LOAD, 0);
    expect("store:1d release3:d publish#1:d count:8 observe#2:5 acquire3:5 observe#3:8 acquire3:8 "
           "load:1f ");
}

static void every_lane_may_have_a_last_site_of_its_own(void **unused) {
    (void)unused;
    annotate(THE_SITE_ITSELF, STORE, SITE_STARTS_PATHS);
    annotate(THE_SITE_ITSELF, COUNT, SITE_PUBLISHES | SITE_OBSERVES | SITE_MERGED);
    annotate_paths(STORE, COUNT, 0, 0);
    seed_random(1);
    for (int round = 0; round < 10000; round++) {
        run(one_in(20) ? random_subset(UINT32_MAX) : 1U << random_below(RT_WARP_LANES),
            one_in(4) ? COUNT : STORE, random_below(2));
        uint32_t lanes = 0;
        assert_in_range(slot.last_sites.count, 1, RT_WARP_LANES);
        for (uint32_t i = 0; i < slot.last_sites.count; i++) {
            assert_true(slot.last_sites.list[i].lanes && !(slot.last_sites.list[i].lanes & lanes));
            lanes |= slot.last_sites.list[i].lanes;
        }
        assert_int_equal(lanes, slot.last_sites.lanes);
    }
    RELEASE(packets.words);
}

static void a_span_is_a_shape_and_a_run(void **unused) {
    (void)unused;
    uint64_t address = 256;
    for (uint32_t count = 1; count <= 5; count += 2, address += 4096)
        encode_span(&slot.encoder, 1, access_key(LOAD, 0xffff, 0), address, 16, count);
    expect("load:1 load:1 load*2:1 load:1 load*4:1 ");
}

static void an_access_whose_entry_a_span_took_starts_anew(void **unused) {
    (void)unused;
    uint32_t site = 1;
    while (find_entry(&slot.encoder, access_key(site, 1, 0)) != SPAN_ENTRY)
        site++;
    for (uint64_t address = 0; address <= 4; address += 4) {
        uint64_t end = slot.encoder.end;
        encode_access(&slot.encoder, 1, access_key(site, 1, 0), &address);
        assert_int_equal(slot.encoder.end - end, SHAPE_WORDS);
        if (address == 0)
            encode_span(&slot.encoder, 1, access_key(LOAD, 0xffff, 0), 256, 16, 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(only_lanes_that_came_by_a_fence_get_it, begin),
        cmocka_unit_test_setup(a_path_tells_of_proxy_fences_and_narrow_masks, begin),
        cmocka_unit_test_setup(a_spin_leaves_its_first_write_and_its_last_read, begin),
        cmocka_unit_test_setup(lower_lanes_that_may_have_voted_share_an_atomic, begin),
        cmocka_unit_test_setup(every_lane_may_have_a_last_site_of_its_own, begin),
        cmocka_unit_test_setup(a_span_is_a_shape_and_a_run, begin),
        cmocka_unit_test_setup(an_access_whose_entry_a_span_took_starts_anew, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
