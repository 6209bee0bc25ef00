#include "analyzer/summary/known_warps.h"

#include "format/decode/log_forms.h"
#include "format/decode/token_forms.h"

enum {
    MAX_WARPS = 1 << 12,
    MAX_ACCESSES = 1 << 16,
    /* In an irregular kernel, only one warp in so many is looked up after so many misses. */
    PATIENT_MISSES = 256,
    RETRY_PERIOD = 17,
};

static bool strip_tokens(struct known_warps *known, const struct warp_decoder *decoder) {
    struct token_variables variables = {0};
    FOR_EACH (packet, decoder->packets) {
        size_t count = packet->word_count - RT_PACKET_HEADER_WORDS;
        if (count > DIGESTER_WORDS / 2 || variables.address_count + count > UINT16_MAX)
            return false;
        if (packet + 1 < decoder->packets.items + decoder->packets.count)
            prefetch_words(packet[1].words, packet[1].word_count);
        RESERVE(known->addresses, variables.address_count + count);
        RESERVE(known->tickets, variables.ticket_count + count);
        variables.addresses = known->addresses.items;
        variables.tickets = known->tickets.items;
        uint64_t *words = digester_extend(&known->digester, count);
        memcpy(words, packet->words + RT_PACKET_HEADER_WORDS, count * sizeof *words);
        if (!strip_variables(words, count, &variables))
            return false;
    }
    known->addresses.count = variables.address_count;
    known->tickets.count = variables.ticket_count;
    return true;
}

/* The first variable is 0, for the addresses that are part of the form. */
static uint64_t *begin_log_variables(struct known_warps *known, size_t count) {
    RESERVE(known->addresses, 1 + count);
    known->addresses.count = 1 + count;
    known->addresses.items[0] = known->tickets.count = 0;
    return known->addresses.items + 1;
}

static bool strip_log(struct known_warps *known, const struct log_decoder *log) {
    if (log->status != RT_OK || log->owes_shared_size || log->entries.count > RT_SHAPE_ENTRIES)
        return false;
    RESERVE(known->rows, log->entries.count * RT_ENTRY_CELLS);
    const uint64_t **next = known->rows.items;
    for (size_t i = 0; i < log->entries.count; i++) {
        const struct entry_words *entry = &log->entries.items[i];
        known->shapes[i] = (uint16_t)(1 + (next - known->rows.items));
        if (entry->count > DIGESTER_WORDS / 2)
            return false;
        if (!entry->words)
            *digester_extend(&known->digester, 1) = ~(uint64_t)entry->lanes;
        else
            next = strip_entry(entry, digester_extend(&known->digester, entry->count), next);
        if (!next)
            return false;
    }
    known->rows.count = (size_t)(next - known->rows.items);
    uint64_t *address = begin_log_variables(known, known->rows.count);
    FOR_EACH (row, known->rows)
        *address++ = **row & base_bits(**row);
    return true;
}

static bool find_form(struct known_warps *known, const struct block_events *events, unsigned warp) {
    const struct warp_decoder *decoder = &events->decoder.warps[warp];
    known->log = decoder->is_logged ? &decoder->log : NULL;
    known->digester.count = 0;
    uint64_t *words = digester_extend(&known->digester, 2);
    words[0] = events->kernel->index * RT_BLOCK_WARPS + warp;
    words[1] = known->log ? known->log->live : 0;
    if (!(known->log ? strip_log(known, known->log) : strip_tokens(known, decoder)))
        return false;
    known->form = digester_end(&known->digester);
    return true;
}

/* The decoder takes other addresses for damage. */
static bool is_addressable(const struct known_warps *known, const struct known_warp *warp) {
    uint64_t bits = 0;
    for (size_t i = 0; i < warp->access_count; i++) {
        struct range extent = access_of_known_warp(known, warp, i).extent;
        bits |= extent.start | extent.end;
    }
    return bits <= rt_field_max(RT_SHAPE_ADDRESS);
}

static void begin_new_warp(struct known_warps *known) {
    if (known->list.count == MAX_WARPS || known->accesses.count > MAX_ACCESSES) {
        digest_table_release(&known->index);
        known->list.count = known->accesses.count = 0;
        for (unsigned warp = 0; warp < RT_BLOCK_WARPS; warp++)
            known->last_logs[warp].place = 0;
    }
    known->is_new = true;
    known->first_access = known->accesses.count;
    known->shape_count = 0;
}

/* Which load feeds a compare-and-swap depends on their addresses. */
static bool may_be_known(const struct block_events *events, unsigned warp) {
    return events->decoder.warps[warp].status == RT_OK && !events->translates &&
           !events->kernel->has_compare_and_swap;
}

/* NULL unless it has the warp's whole log. The first warp of a launch has one more event. */
static const struct rt_packet *only_log_packet(const struct block_events *events, unsigned warp) {
    const struct warp_decoder *decoder = &events->decoder.warps[warp];
    return decoder->is_logged && decoder->packets.count == 1 && decoder->packets.items->last &&
                   (events->block || warp)
               ? decoder->packets.items
               : NULL;
}

static void keep_last_log(struct known_warps *known, const struct block_events *events,
                          unsigned warp, size_t place) {
    const struct rt_packet *packet = only_log_packet(events, warp);
    struct last_log *last = &known->last_logs[warp];
    if (!packet)
        return;
    last->place = place;
    last->kernel = events->kernel;
    last->lanes = lanes_of_warp(events->decoder.layout, warp);
    RESERVE(last->words, packet->word_count);
    memcpy(last->words.items, packet->words, packet->word_count * sizeof *packet->words);
    last->words.count = packet->word_count;
    last->variables.count = 0;
    FOR_EACH (row, known->rows)
        PUSH(last->variables) = (uint16_t)(*row - packet->words);
}

const struct known_warp *find_last_log(struct known_warps *known, const struct block_events *events,
                                       unsigned warp) {
    const struct rt_packet *packet = only_log_packet(events, warp);
    const struct last_log *last = &known->last_logs[warp];
    known->is_new = false;
    if (!packet || !last->place || last->kernel != events->kernel ||
        last->words.count != packet->word_count ||
        last->lanes != lanes_of_warp(events->decoder.layout, warp) || !may_be_known(events, warp))
        return NULL;
    uint64_t *address = begin_log_variables(known, last->variables.count);
    uint64_t *words = last->words.items;
    FOR_EACH (at, last->variables) {
        uint64_t bits = base_bits(words[*at]);
        *address = packet->words[*at] & bits;
        words[*at] = (words[*at] & ~bits) | *address++;
    }
    const struct known_warp *found = &known->list.items[last->place - 1];
    if (memcmp(words + RT_PACKET_HEADER_WORDS, packet->words + RT_PACKET_HEADER_WORDS,
               (packet->word_count - RT_PACKET_HEADER_WORDS) * sizeof *words) != 0 ||
        !is_addressable(known, found))
        return NULL;
    known->misses = 0;
    return found;
}

const struct known_warp *find_known_warp(struct known_warps *known,
                                         const struct block_events *events, unsigned warp) {
    known->is_new = false;
    if (!may_be_known(events, warp) ||
        (++known->misses > PATIENT_MISSES && known->misses % RETRY_PERIOD) ||
        !find_form(known, events, warp))
        return NULL;
    size_t place = digest_table_get(&known->index, known->form);
    if (!place) {
        begin_new_warp(known);
        return NULL;
    }
    known->misses = 0;
    keep_last_log(known, events, warp, place);
    const struct known_warp *found = &known->list.items[place - 1];
    return is_addressable(known, found) ? found : NULL;
}

/* False if the access follows from no variable, and not from the form alone either. */
static bool find_variable(struct known_warps *known, const struct rt_event *event,
                          uint16_t *index) {
    if (!known->log) {
        if (!event->continues)
            known->shapes[event->entry] = (uint16_t)known->shape_count++;
        *index = known->shapes[event->entry];
        return true;
    }
    unsigned own = variable_of_access(known->log);
    *index = own < FROM_NO_VARIABLE ? (uint16_t)(known->shapes[known->log->loaded - 1] + own) : 0;
    return own != FROM_ABSENT_LANES;
}

void note_global_access(struct known_warps *known, const struct rt_event *event,
                        struct global_access access) {
    if (!(known->is_new = find_variable(known, event, &access.shape)))
        return;
    assert(access.shape < known->addresses.count);
    uint64_t base = known->addresses.items[access.shape];
    access.address -= base;
    access.extent = (struct range){access.extent.start - base, access.extent.end - base};
    PUSH(known->accesses) = access;
    known->is_new = known->accesses.count - known->first_access <= MAX_ACCESSES;
}

/* An access with an unknown site is not noted, so such a warp cannot be kept. */
void keep_known_warp(struct known_warps *known, const struct event_totals *totals) {
    if (totals->gaps || totals->warp_events > decoding_limits.warp_events)
        return;
    assert(known->log || known->shape_count == known->addresses.count);
    PUSH(known->list) = (struct known_warp){*totals, known->first_access,
                                            known->accesses.count - known->first_access};
    digest_table_put(&known->index, known->form, known->list.count);
}

void known_warps_release(struct known_warps *known) {
    digest_table_release(&known->index);
    RELEASE(known->list);
    RELEASE(known->accesses);
    RELEASE(known->addresses);
    RELEASE(known->tickets);
    RELEASE(known->rows);
    for (unsigned warp = 0; warp < RT_BLOCK_WARPS; warp++) {
        RELEASE(known->last_logs[warp].words);
        RELEASE(known->last_logs[warp].variables);
    }
}
