/* Changes one record or packet of a flat trace, and keeps the others readable. */
#include "format/container.h"
#include "racetape/events.h"
#include "tests/fuzz/flat_trace.h"
#include "tests/fuzz/fuzzer.h"

enum {
    LARGEST_PIECE = 1 << 13,
};

struct piece {
    size_t start, size;
};

static uint64_t changed_number(uint64_t number, unsigned *seed) {
    uint64_t bit = UINT64_C(1) << random_below(seed, 64);
    const uint64_t choices[] = {random_below(seed, 4),
                                random_below(seed, 40),
                                number + 1,
                                number - 1,
                                number ^ 1U << random_below(seed, 13),
                                number ^ bit,
                                bit,
                                bit - 1,
                                -bit};
    return choices[random_below(seed, sizeof choices / sizeof *choices)];
}

/* Frames and sites are most of the records, so each kind gets the same chance. */
static struct piece choose_record(const struct flat_trace *flat, unsigned *seed) {
    struct piece chosen[64] = {0};
    size_t seen[64] = {0};
    struct rt_cursor cursor = {flat->records, flat->records + flat->record_bytes};
    struct rt_record record;
    for (const uint8_t *at = cursor.next; rt_next_record(&cursor, &record) == RT_OK;
         at = cursor.next)
        if (random_below(seed, ++seen[record.kind]) == 0)
            chosen[record.kind] =
                (struct piece){(size_t)(at - flat->records), (size_t)(cursor.next - at)};
    struct piece piece = {0};
    for (size_t kind = 0, kinds = 0; kind < 64; kind++)
        if (seen[kind] && random_below(seed, ++kinds) == 0)
            piece = chosen[kind];
    return piece;
}

/* A record's members are its fields in order, of eight bytes each. */
static size_t change_record(const uint8_t *bytes, size_t size, uint8_t *out, unsigned *seed) {
    struct rt_cursor cursor = {bytes, bytes + size};
    struct rt_record record = {0};
    struct rt_field field;
    rt_next_record(&cursor, &record);
    size_t count = 0;
    while (rt_record_field(&record, count, &field))
        count++;
    size_t index = random_below(seed, count);
    rt_record_field(&record, index, &field);
    field.number = changed_number(field.number, seed);
    if (!field.text)
        memcpy((char *)&record.run + index * sizeof field.number, &field.number, 8);
    rt_encode_record(&record, out);
    size = rt_encoded_record_size(&record);
    if (field.text)
        LLVMFuzzerMutate(out, size, size);
    return size;
}

static struct piece choose_packet(const struct flat_trace *flat, unsigned *seed) {
    struct piece piece = {0};
    uint64_t word = 0;
    for (size_t at = 0, seen = 0; at + sizeof word <= flat->packet_bytes;) {
        memcpy(&word, flat->packets + at, sizeof word);
        size_t size = rt_unpack(word, RT_PACKET_WORDS) * sizeof word;
        if (!size || size > flat->packet_bytes - at)
            break;
        if (random_below(seed, ++seen) == 0)
            piece = (struct piece){flat->record_bytes + at, size};
        at += size;
    }
    return piece;
}

static size_t change_packet(const uint8_t *bytes, size_t size, uint8_t *out, unsigned *seed) {
    memcpy(out, bytes, size);
    uint8_t *word = out + random_below(seed, size / 8) * 8;
    size_t choice = random_below(seed, 4);
    if (choice == 0)
        LLVMFuzzerMutate(word, 8, 8);
    else if (choice == 1)
        memmove(word, bytes + random_below(seed, size / 8) * 8, 8);
    else
        word[random_below(seed, 8)] ^= (uint8_t)(1U << random_below(seed, 8));
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    struct flat_trace flat = split_flat_trace(data, size);
    bool is_record = random_below(&seed, 2);
    struct piece piece = (is_record ? choose_record : choose_packet)(&flat, &seed);
    if (!piece.size || piece.size > LARGEST_PIECE || size + piece.size + 256 > room)
        return LLVMFuzzerMutate(data, size, room);
    uint8_t changed[LARGEST_PIECE + 256];
    uint8_t *start = data + sizeof flat.record_bytes + piece.start;
    size_t added = (is_record ? change_record : change_packet)(start, piece.size, changed, &seed);
    size_t choice = random_below(&seed, 16);
    size_t removed = choice == 0 ? 0 : piece.size;
    added = choice == 1 ? 0 : added;
    memmove(start + added, start + removed, (size_t)(data + size - start) - removed);
    memcpy(start, changed, added);
    flat.record_bytes += is_record ? (uint32_t)(added - removed) : 0;
    memcpy(data, &flat.record_bytes, sizeof flat.record_bytes);
    return size + added - removed;
}
