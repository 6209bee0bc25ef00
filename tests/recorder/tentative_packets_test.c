/* What reaches the trace of the tentative packets, once a kernel has faulted. */
#include "recorder/abi/state.h"
#include "recorder/output/output.h"
#include "recorder/transport/tentative_packets.h"
#include "tests/recorder/launches_in_flight.h"
#include "tests/support/part_reader.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <stdio.h>

#define PATCHED binary_launch_tag(3, 9)
#define REWRITTEN inline_launch_tag(9)

static struct tentative_packets tentative;

static uint64_t place_of(uint64_t block, uint64_t thread) {
    return rt_pack(block, RT_PACKET_BLOCK) | rt_pack(thread / RT_WARP_LANES, RT_PACKET_WARP);
}

static void note(uint64_t tag, uint64_t block, uint64_t thread, enum rt_space space,
                 uint64_t address, uint64_t size) {
    uint64_t access = rt_pack(size, ACCESS_BYTES) | rt_pack(space, ACCESS_SPACE);
    const uint64_t packet[] = {tag | rt_pack(1, RING_PACKET_IS_NOTE) |
                                   rt_pack(NOTE_WORDS, RT_PACKET_WORDS),
                               place_of(block, thread),
                               8 | rt_pack(access, NOTE_ACCESS) | rt_pack(thread, NOTE_LANE) |
                                   rt_pack(address >> 63, NOTE_TOP_BIT),
                               address & INT64_MAX};
    tentative_packets_take(&tentative, packet);
}

static void events(uint64_t tag, enum rt_packet_kind kind, uint64_t block, uint64_t words) {
    const uint64_t packet[8] = {tag | rt_pack(kind, RING_PACKET_KIND) |
                                    rt_pack(words, RT_PACKET_WORDS),
                                place_of(block, 0)};
    tentative_packets_take(&tentative, packet);
}

static void print_packet(void *text, const struct rt_packet *packet) {
    fprintf(text, "%u:%u#%u*%u ", packet->launch, (unsigned)packet->block, packet->sequence,
            packet->word_count);
}

static void print_fault(void *text, const struct rt_record *record) {
    const struct rt_fault *fault = &record->fault;
    if (record->kind == RT_RECORD_FAULT)
        fprintf(text, "%" PRIu64 ":%" PRIu64 ".%" PRIu64 "@%" PRIx64 "%s ", fault->launch,
                fault->block, fault->thread, fault->address, fault->is_misaligned ? "!" : "");
}

static void assert_written(const char *directory, const char *expected) {
    static struct in_flight in_flight;
    char printed[256] = "";
    in_flight_init(&in_flight);
    in_flight_add(&in_flight, PATCHED, 1, 1, NULL);
    in_flight_add(&in_flight, REWRITTEN, 2, 1, NULL);
    assert_true(output_open(directory));
    write_tentative_packets(&tentative, &in_flight);
    output_close();
    in_flight_destroy(&in_flight);
    FILE *text = fmemopen(printed, sizeof printed, "w");
    assert_true(read_first_part(directory, (struct part_visitor){print_fault, print_packet, text}));
    fclose(text);
    assert_string_equal(printed, expected);
}

static void each_launch_names_its_lowest_thread(void **directory) {
    note(PATCHED, 4, 0, RT_SPACE_GLOBAL, 0x100, 4);
    note(REWRITTEN, 0, 70, RT_SPACE_SHARED, 0x1000402, 4);
    note(PATCHED, 2, 37, RT_SPACE_GLOBAL, -UINT64_C(8), 4);
    note(inline_launch_tag(10), 0, 0, RT_SPACE_GLOBAL, 0, 4);
    assert_written(*directory, "1:2.37@fffffffffffffff8 2:0.70@402! ");
}

static void a_false_alarm_withdraws_all_before_it(void **directory) {
    note(PATCHED, 0, 0, RT_SPACE_GLOBAL, 0x100, 4);
    events(REWRITTEN, RT_PACKET_LOG, 0, 3);
    note(PATCHED, 0, 0, RT_SPACE_NONE, 0, 0);
    events(REWRITTEN, RT_PACKET_LOG, 1, 3);
    assert_written(*directory, "2:1#0*3 ");
}

static void all_logs_are_kept_but_only_the_last_copy_of_a_page(void **directory) {
    events(PATCHED, RT_PACKET_TOKENS, 0, 4);
    events(REWRITTEN, RT_PACKET_LOG, 0, 3);
    events(REWRITTEN, RT_PACKET_LOG, 0, 5);
    events(PATCHED, RT_PACKET_TOKENS, 0, 6);
    assert_written(*directory, "2:0#0*3 2:0#1*5 1:0#0*6 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_launch_names_its_lowest_thread, make_directory,
                                        remove_directory),
        cmocka_unit_test_setup_teardown(a_false_alarm_withdraws_all_before_it, make_directory,
                                        remove_directory),
        cmocka_unit_test_setup_teardown(all_logs_are_kept_but_only_the_last_copy_of_a_page,
                                        make_directory, remove_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
