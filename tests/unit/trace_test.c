/* Records, chunks and files: what is written can be read, and damage is noticed. */
#include "format/container.h"
#include "format/files.h"
#include "racetape/reader.h"
#include "racetape/writer.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNKS = 4,
};

struct reading {
    enum rt_status status;
    unsigned records; /* A bit for each one found. */
    bool whole;
};

static void write_sample(const char *trace) {
    struct rt_writer *writer = NULL;
    assert_int_equal(rt_writer_open(trace, "part", 3, &writer), RT_OK);
    for (uint64_t i = 0; i < CHUNKS; i++) {
        struct rt_record record = {RT_RECORD_VARIABLE,
                                   .variable = {i, "na\xefve", 0, UINT64_MAX - i, 300}};
        assert_int_equal(rt_write_record(writer, &record), RT_OK);
        assert_int_equal(rt_writer_flush(writer), RT_OK);
    }
    assert_int_equal(rt_writer_close(writer), RT_OK);
}

static struct reading read_sample(const char *path) {
    struct rt_trace *trace = NULL;
    struct reading reading = {.status = rt_trace_open(path, &trace)};
    if (!trace)
        return reading;
    const struct rt_part *part = trace->parts;
    reading.whole = part->closed && !part->missing_chunks && !part->skipped_bytes;
    for (size_t i = 0; i < part->chunk_count; i++) {
        uint8_t content[64];
        assert_true(part->chunks[i].size <= sizeof content);
        struct rt_cursor cursor = {content, content + part->chunks[i].size};
        bool readable = rt_read_chunk(trace, part, &part->chunks[i], content) == RT_OK;
        reading.whole &= readable;
        for (struct rt_record record; readable && rt_next_record(&cursor, &record) == RT_OK;) {
            assert_string_equal(record.variable.name, "na\xefve");
            assert_true(record.variable.address == UINT64_MAX - record.variable.kernel);
            assert_int_equal(record.variable.size, 300);
            reading.records |= 1U << record.variable.kernel;
        }
    }
    rt_trace_close(trace);
    return reading;
}

static int open_sample(const char *trace) {
    write_sample(trace);
    char *path = rt_segment_path(trace, "part", 0);
    int file = open(path, O_RDWR);
    free(path);
    return file;
}

static void a_cut_keeps_the_chunks_before_it(void **trace) {
    int file = open_sample(*trace);
    struct rt_trace *whole = NULL;
    assert_int_equal(rt_trace_open(*trace, &whole), RT_OK);
    assert_true(read_sample(*trace).whole);
    for (off_t size = lseek(file, 0, SEEK_END); size-- > 0;) {
        assert_int_equal(ftruncate(file, size), 0);
        unsigned expected = 0;
        for (size_t i = 0; i < CHUNKS; i++) {
            const struct rt_chunk *chunk = &whole->parts[0].chunks[i];
            expected |= (unsigned)(chunk->offset + chunk->stored_size <= (uint64_t)size) << i;
        }
        struct reading reading = read_sample(*trace);
        assert_int_equal(reading.records, expected);
        assert_false(reading.whole);
    }
    rt_trace_close(whole);
    close(file);
}

static void flip(int file, off_t offset) {
    uint8_t byte = 0;
    assert_int_equal(pread(file, &byte, 1, offset), 1);
    byte ^= 0x10;
    assert_int_equal(pwrite(file, &byte, 1, offset), 1);
}

static void a_damaged_byte_costs_one_chunk_at_most(void **trace) {
    int file = open_sample(*trace);
    for (off_t offset = lseek(file, 0, SEEK_END); offset-- > 0;) {
        flip(file, offset);
        struct reading reading = read_sample(*trace);
        assert_int_equal(reading.status, RT_OK);
        assert_false(reading.whole);
        assert_in_range(__builtin_popcount(reading.records), CHUNKS - 1, CHUNKS);
        flip(file, offset);
    }
    close(file);
}

static void other_things_than_traces_are_told_apart(void **trace) {
    assert_int_equal(read_sample(*trace).status, RT_EMPTY);
    int file = open_sample(*trace);
    char *part = rt_join_path(*trace, "part");
    char *segment = rt_segment_path(*trace, "part", 0);
    assert_int_equal(read_sample(part).status, RT_FOREIGN);
    assert_int_equal(read_sample(segment).status, RT_FOREIGN);
    struct segment_header header = {SEGMENT_MAGIC, FORMAT_VERSION + 1, 0, 0};
    header.header_checksum = HEADER_CHECKSUM(&header);
    assert_int_equal(pwrite(file, &header, sizeof header, 0), sizeof header);
    assert_int_equal(read_sample(*trace).status, RT_TOO_NEW);
    free(part);
    free(segment);
    close(file);
}

static void records_may_grow_and_shrink(void **state) {
    (void)state;
    /* clang-format off */
    const uint8_t bytes[] = {
        99, 2, 1, 2,                      /* An unknown kind. */
        RT_RECORD_FREE, 5, 5, 6, 7, 8, 9, /* Two unknown fields. */
        RT_RECORD_KERNEL, 1, 9,           /* All but the first missing. */
        RT_RECORD_FAILURE, 2, 'n', 'o',   /* A string without its end. */
    };
    /* clang-format on */
    struct rt_cursor cursor = {bytes, bytes + sizeof bytes};
    struct rt_record record;
    assert_int_equal(rt_next_record(&cursor, &record), RT_OK);
    assert_true(record.kind == RT_RECORD_FREE && record.free.address == 5);
    assert_int_equal(rt_next_record(&cursor, &record), RT_OK);
    assert_true(record.kernel.id == 9 && !record.kernel.name[0] && record.kernel.shared_end == 0);
    assert_int_equal(rt_next_record(&cursor, &record), RT_CORRUPT);
}

/* Into exactly as many bytes as were promised, so that a sanitizer sees one too many. */
static void expect_round_trip(uint64_t id, const char *name) {
    const struct rt_record written = {RT_RECORD_KERNEL, .kernel = {id, name, .steps = ~id}};
    size_t size = rt_encoded_record_size(&written);
    uint8_t *bytes = malloc(size);
    rt_encode_record(&written, bytes);
    struct rt_cursor cursor = {bytes, bytes + size};
    struct rt_record read;
    assert_int_equal(rt_next_record(&cursor, &read), RT_OK);
    assert_ptr_equal(cursor.next, cursor.end);
    assert_true(read.kernel.id == id && read.kernel.steps == ~id);
    assert_string_equal(read.kernel.name, name);
    free(bytes);
}

static void numbers_and_lengths_of_each_size_survive(void **state) {
    (void)state;
    static char name[(1 << 14) + 2];
    for (unsigned bit = 0; bit < 64; bit++) {
        expect_round_trip(UINT64_C(1) << bit, name);
        expect_round_trip((UINT64_C(1) << bit) - 1, name);
    }
    for (size_t i = 0; i < sizeof name - 1; i++) {
        name[i] = (char)('a' + i % 26);
        expect_round_trip(1, name);
    }
}

static void nothing_but_a_trace_is_removed(void **directory) {
    char *trace = rt_join_path(*directory, "run.tape");
    char *notes = rt_join_path(trace, "part/notes.txt");
    struct rt_writer *writer = NULL;
    assert_int_equal(mkdir(trace, 0777), 0);
    write_sample(trace);
    assert_int_equal(rt_writer_open(trace, "part", 1, &writer), RT_SYSTEM);
    assert_int_equal(errno, EEXIST);
    close(creat(notes, 0666));
    assert_int_equal(rt_trace_remove(trace), RT_FOREIGN);
    assert_true(read_sample(trace).whole);
    assert_int_equal(unlink(notes), 0);
    assert_int_equal(rt_trace_remove(trace), RT_OK);
    assert_int_not_equal(access(trace, F_OK), 0);
    free(trace);
    free(notes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(a_cut_keeps_the_chunks_before_it),
        TEST_IN_DIRECTORY(a_damaged_byte_costs_one_chunk_at_most),
        TEST_IN_DIRECTORY(other_things_than_traces_are_told_apart),
        cmocka_unit_test(records_may_grow_and_shrink),
        cmocka_unit_test(numbers_and_lengths_of_each_size_survive),
        TEST_IN_DIRECTORY(nothing_but_a_trace_is_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
