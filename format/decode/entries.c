#include "format/decode/entries.h"

#include "format/decode/rows.h"
#include "racetape/matrices.h"
#include "support/bits.h"

#include <assert.h>
#include <string.h>

enum {
    SHAPE_WORDS = RT_WARP_LANES / 2,
    UNIT_BYTES = 16,
    LONGEST_SPAN = 1 << 24,
    ACCESS_FLAGS = RT_ACCESS_READ | RT_ACCESS_WRITE | RT_ACCESS_SHARED,
};

void shape_pool_release(struct shape_pool *pool) {
    FOR_EACH (page, pool->pages)
        discard(*page);
    RELEASE(pool->pages);
}

/* Room for the offsets of one shape, or NULL. */
static uint64_t *take_offsets(struct shape_pool *pool) {
    size_t page = pool->used_words / OFFSET_PAGE_WORDS;
    if (page == pool->pages.count) {
        if (!TRY_RESERVE(pool->pages, page + 1) ||
            !(pool->pages.items[page] = try_zeroed(OFFSET_PAGE_WORDS, sizeof(uint64_t))))
            return NULL;
        pool->pages.count++;
    }
    uint64_t *offsets = pool->pages.items[page] + pool->used_words % OFFSET_PAGE_WORDS;
    pool->used_words += SHAPE_WORDS;
    return offsets;
}

static bool is_one_word(uint64_t row) {
    uint64_t form = rt_unpack(row, RT_ROW_FORM);
    return form == RT_ROW_UNIFORM || form == RT_ROW_SHORT_STRIDED;
}

const uint64_t *entry_end(const uint64_t *words, const uint64_t *end) {
    uint64_t length = rt_unpack(*words++, RT_ENTRY_LENGTH);
    struct rt_row row;
    for (uint64_t cell = 1; words && cell < length; cell++)
        words = words < end && is_one_word(*words) ? words + 1 : rt_read_row(words, end, &row);
    return length <= RT_ENTRY_CELLS ? words : NULL;
}

uint64_t entry_count_steps(const struct code_table *table, const uint64_t *words,
                           const uint64_t *end) {
    const struct log_stretch *stretch = stretch_of_header(table, *words);
    struct rt_row path;
    if (!stretch || !stretch->repeats || !rt_read_row(words + 1, end, &path))
        return stretch ? stretch->steps.count : 0;
    int64_t paths[RT_WARP_LANES] = {path.base};
    unsigned count = path.rest || path.stride ? RT_WARP_LANES : 1;
    if (count > 1)
        rt_row_values(&path, paths);
    uint64_t most = 1;
    for (unsigned lane = 0; lane < count; lane++) {
        uint64_t rounds = rt_unpack((uint64_t)paths[lane], RT_PATH_ROUNDS);
        most = rounds > most ? rounds : most;
    }
    return most * stretch->steps.count;
}

static bool is_uniform(const struct rt_row *row) {
    return !row->rest && !row->stride && row->lanes == UINT32_MAX;
}

/* Then each lane has that stride or none. */
static bool has_one_stride(const struct rt_row *row) {
    return !row->rest && !row->stride && rt_fits_signed(row->base, RT_RUN_STRIDE);
}

bool entry_load_path(struct log_entry *entry, const struct code_table *table, const uint64_t *words,
                     const uint64_t *end) {
    entry->stretch = stretch_of_header(table, *words);
    entry->length = (uint32_t)rt_unpack(*words++, RT_ENTRY_LENGTH);
    if (!entry->stretch || entry->length < entry->stretch->cells)
        return false;
    static_assert(RT_PATH_CELL == 1, "the path follows the header");
    struct rt_row *path = &entry->cells[RT_PATH_CELL].row;
    entry->rows[RT_PATH_CELL] = words;
    entry->rows[RT_PATH_CELL + 1] = rt_read_row(words, end, path);
    entry->has_one_path = is_uniform(path);
    entry->paths[0] = path->base;
    if (!entry->has_one_path)
        rt_row_values(path, entry->paths);
    entry->cached_bits = 1;
    entry->lanes_of_bit[0] = UINT32_MAX;
    return true;
}

bool entry_load(struct log_entry *entry, const struct code_table *table, const uint64_t *words,
                const uint64_t *end) {
    if (!entry_load_path(entry, table, words, end))
        return false;
    const struct log_stretch *stretch = entry->stretch;
    uint32_t length = entry->length;
    assert(length <= RT_ENTRY_CELLS);
    entry->has_runs = !stretch->needs_order;
    entry->cells[0].row = (struct rt_row){.lanes = UINT32_MAX};
    FOR_EACH_BIT (cell, stretch->stride_cells >> length << length)
        entry->cells[cell].row = entry->cells[0].row;
    for (uint32_t cell = RT_PATH_CELL; cell < length; cell++) {
        if (cell > RT_PATH_CELL)
            entry->rows[cell + 1] = rt_read_row(entry->rows[cell], end, &entry->cells[cell].row);
        entry->cells[cell].shape.lanes = 0;
        if (stretch->stride_cells >> cell & 1)
            entry->has_runs &= has_one_stride(&entry->cells[cell].row);
    }
    uint64_t any_path = (uint64_t)entry->paths[0];
    for (unsigned lane = 1; !entry->has_one_path && !stretch->repeats && lane < RT_WARP_LANES;
         lane++)
        any_path |= (uint64_t)entry->paths[lane];
    entry->is_cut = !stretch->repeats && rt_unpack(any_path, RT_PATH_ROUNDS);
    return true;
}

uint32_t entry_find_lanes_of_bit(struct log_entry *entry, unsigned bit) {
    uint32_t lanes = (uint64_t)entry->paths[0] >> (bit - 1) & 1 ? UINT32_MAX : 0;
    if (!entry->has_one_path) {
        lanes = 0;
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            lanes |= ((uint32_t)entry->paths[lane] >> (bit - 1) & 1) << lane;
    }
    entry->cached_bits |= 1U << bit;
    return entry->lanes_of_bit[bit] = lanes;
}

uint32_t entry_lanes_beyond(const struct log_entry *entry, uint32_t lanes, uint32_t rounds,
                            uint32_t *fewest) {
    uint32_t beyond = 0;
    *fewest = UINT32_MAX;
    FOR_EACH_BIT (lane, entry->has_one_path ? 1 : lanes) {
        uint32_t own = (uint32_t)rt_unpack((uint64_t)entry->paths[lane], RT_PATH_ROUNDS);
        beyond |= (uint32_t)(own > rounds) << lane;
        *fewest = own > rounds && own < *fewest ? own : *fewest;
    }
    return entry->has_one_path && beyond ? lanes : beyond;
}

static int64_t value_in_lane(const struct rt_row *row, unsigned lane) {
    if (!(row->lanes >> lane & 1))
        return 0;
    if (!row->rest)
        return row->base + (int64_t)row->stride * ((int)lane - __builtin_ctz(row->lanes));
    int64_t values[RT_WARP_LANES];
    rt_row_values(row, values);
    return values[lane];
}

static void set_stride(struct rt_shape *shape, uint32_t lanes, int32_t stride) {
    int64_t reach = (int64_t)stride * (31 - __builtin_clz(lanes) - __builtin_ctz(lanes));
    *shape = (struct rt_shape){lanes, reach ? stride : 0, NULL, reach < 0 ? reach : 0,
                               reach > 0 ? reach : 0};
}

/* Takes the lanes that are within reach of the first. False if memory runs out. */
static bool fit_shape(struct log_cell *cell, struct shape_pool *pool, uint32_t lanes,
                      const int64_t values[RT_WARP_LANES]) {
    unsigned first = (unsigned)__builtin_ctz(lanes);
    uint32_t others = lanes & (lanes - 1);
    unsigned second = others ? (unsigned)__builtin_ctz(others) : first;
    uint64_t base = (uint64_t)(cell->first = values[first]);
    int32_t stride = (int32_t)((uint64_t)values[second] - base);
    int32_t gap = (int32_t)(second - first);
    stride = gap > 1 ? stride / gap : stride;
    uint32_t halves[RT_WARP_LANES + 1];
    unsigned count = 0;
    struct rt_shape shape = {0};
    int64_t deviations = 0;
    FOR_EACH_BIT (lane, lanes) {
        int64_t offset = (int64_t)((uint64_t)values[lane] - base);
        if (!rt_fits_signed(offset, RT_SHAPE_OFFSET))
            continue;
        shape.lanes |= 1U << lane;
        shape.lowest = offset < shape.lowest ? offset : shape.lowest;
        shape.highest = offset > shape.highest ? offset : shape.highest;
        deviations |= offset - (int64_t)stride * (int32_t)(lane - first);
        halves[count++] = (uint32_t)rt_pack((uint64_t)offset, RT_SHAPE_OFFSET);
    }
    if (!deviations) {
        set_stride(&cell->shape, shape.lanes, stride);
        return true;
    }
    uint64_t *offsets = take_offsets(pool);
    if (!offsets)
        return false;
    halves[count] = 0;
    for (unsigned rank = 0; rank < count; rank += 2)
        offsets[rank / 2] = halves[rank] | (uint64_t)halves[rank + 1] << 32;
    cell->shape = shape;
    cell->shape.offsets = offsets;
    return true;
}

/* As fit_shape for a whole warp, but far quicker. False leaves the work to fit_shape. */
static bool fit_warp_shape(struct log_cell *cell, struct shape_pool *pool, const struct rt_row *row,
                           const struct rt_row *strides, uint32_t round) {
    struct row_offsets offsets;
    if (!find_row_offsets(row, strides, round, &offsets))
        return false;
    cell->first = (int64_t)((uint64_t)row->base + (strides ? round * (uint64_t)strides->base : 0));
    if (offsets.is_strided) {
        set_stride(&cell->shape, UINT32_MAX, offsets.stride);
        return true;
    }
    uint64_t *kept = take_offsets(pool);
    if (!kept)
        return false;
    memcpy(kept, offsets.halves, sizeof offsets.halves);
    cell->shape = (struct rt_shape){UINT32_MAX, 0, kept, offsets.lowest, offsets.highest};
    return true;
}

/* Leaves the shape in `found`. `strides` is NULL if all lanes have the same. False if memory runs
 * out. */
static bool find_shape(const struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                       const struct rt_row *strides, uint32_t round, struct log_cell *found) {
    const struct rt_row *row = &entry->cells[step->address_cell].row;
    if (!strides && !row->rest) {
        lanes = lanes_like_first(lanes, row->lanes);
        found->first = value_in_lane(row, (unsigned)__builtin_ctz(lanes));
        set_stride(&found->shape, lanes, lanes & row->lanes ? row->stride : 0);
        return true;
    }
    if (lanes == UINT32_MAX && fit_warp_shape(found, entry->pool, row, strides, round))
        return true;
    int64_t values[RT_WARP_LANES];
    rt_row_values(row, values);
    if (strides) {
        int64_t moves[RT_WARP_LANES];
        rt_row_values(strides, moves);
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            values[lane] = (int64_t)((uint64_t)values[lane] + round * (uint64_t)moves[lane]);
    }
    return fit_shape(found, entry->pool, lanes, values);
}

/* A lane below address zero, or beyond the highest, would have faulted. */
static inline enum decoded place_access(const struct log_step *step, uint64_t value,
                                        struct rt_event *event) {
    if (!value && (step->flags & RT_STEP_OPTIONAL))
        return DECODED_NOTHING;
    uint64_t highest = rt_field_max(RT_SHAPE_ADDRESS);
    if ((step->flags & RT_STEP_GENERIC) && rt_unpack(value, RT_CELL_SHARED))
        event->flags |= RT_ACCESS_SHARED;
    if (event->flags & RT_ACCESS_SHARED)
        highest = step->flags & (RT_STEP_GENERIC | RT_STEP_CLUSTER)
                      ? UINT32_MAX
                      : rt_field_max(RT_SHARED_OFFSET);
    event->address = (value + (uint64_t)(int64_t)step->offset) & highest;
    uint64_t lowest = event->address + (uint64_t)event->shape.lowest;
    uint64_t travel = (uint64_t)((int64_t)event->stride * (event->count - 1));
    return (lowest | (lowest + travel)) <= highest ? DECODED_EVENT : DECODED_DAMAGE;
}

/* A range of bytes of one lane becomes a run of units. */
static enum decoded make_span(const struct log_entry *entry, const struct log_step *step,
                              uint64_t value, struct rt_event *event) {
    unsigned lane = (unsigned)__builtin_ctz(event->shape.lanes);
    uint32_t bytes =
        step->argument + (uint32_t)value_in_lane(&entry->cells[step->argument_cell].row, lane);
    event->stride = UNIT_BYTES;
    event->count = bytes / UNIT_BYTES;
    if (bytes > LONGEST_SPAN)
        return DECODED_DAMAGE;
    return event->count ? place_access(step, value, event) : DECODED_NOTHING;
}

enum decoded entry_make_access(struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                               uint32_t round, uint32_t count, struct rt_event *event) {
    uint32_t same = step->same_value_bit ? entry_lanes_with_bit(entry, step->same_value_bit) : 0;
    lanes = step->flags & RT_STEP_SPAN ? lanes & -lanes : lanes_like_first(lanes, same);
    const struct rt_row *strides = &entry->cells[step->stride_cell].row;
    struct log_cell *cell = &entry->cells[step->address_cell];
    struct log_cell of_round;
    int64_t stride = 0;
    if (has_one_stride(strides)) {
        lanes = lanes_like_first(lanes, strides->lanes);
        stride = lanes & strides->lanes ? strides->base : 0;
    } else if (round) {
        cell = &of_round;
        if (!find_shape(entry, step, lanes, strides, round, cell))
            return DECODED_NO_MEMORY;
    }
    if (cell != &of_round && cell->shape.lanes != lanes &&
        !find_shape(entry, step, lanes, NULL, 0, cell))
        return DECODED_NO_MEMORY;
    event->kind = RT_EVENT_ACCESS;
    event->shape = cell->shape;
    event->count = stride ? count : 1;
    event->stride = event->count > 1 ? (int32_t)stride : 0;
    event->byte_mask = step->bytes;
    event->flags = (step->flags & ACCESS_FLAGS) | (lanes & same ? RT_ACCESS_SAME_VALUE : 0);
    event->argument = event->operand_count = 0;
    uint64_t value = (uint64_t)cell->first + (uint64_t)(stride * round);
    return step->flags & RT_STEP_SPAN ? make_span(entry, step, value, event)
                                      : place_access(step, value, event);
}

/* Narrows `lanes` to those that have the value of the first. */
static inline uint64_t common_value(const struct rt_row *row, uint32_t *lanes) {
    if (is_uniform(row))
        return (uint64_t)row->base;
    int64_t values[RT_WARP_LANES];
    rt_row_values(row, values);
    int64_t value = values[__builtin_ctz(*lanes)];
    FOR_EACH_BIT (lane, *lanes)
        *lanes &= ~((uint32_t)(values[lane] != value) << lane);
    return (uint64_t)value;
}

uint64_t entry_value(const struct log_entry *entry, const struct log_step *step, uint32_t round,
                     uint32_t *lanes) {
    uint64_t first = common_value(&entry->cells[step->address_cell].row, lanes);
    return round ? first + round * common_value(&entry->cells[step->stride_cell].row, lanes)
                 : first;
}

enum decoded entry_make_matrix(struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                               uint32_t round, struct rt_event *event) {
    uint64_t descriptor = entry_value(entry, step, round, &lanes);
    struct rt_matrix_piece piece =
        rt_matrix_piece(descriptor, step->argument, (uint32_t)step->offset, 0);
    reset_event(event, RT_EVENT_ACCESS, lanes);
    if (!piece.count || !(lanes & piece.lanes))
        return DECODED_NOTHING;
    int64_t addresses[RT_WARP_LANES];
    FOR_EACH_BIT (lane, lanes & piece.lanes)
        addresses[lane] =
            (int64_t)RT_MATRIX_UNIT_BYTES *
            rt_matrix_piece(descriptor, step->argument, (uint32_t)step->offset, lane).unit;
    struct log_cell found;
    if (!fit_shape(&found, entry->pool, lanes & piece.lanes, addresses))
        return DECODED_NO_MEMORY;
    event->shape = found.shape;
    event->address = (uint64_t)found.first;
    event->count = piece.stride ? piece.count : 1;
    event->stride = event->count > 1 ? (int32_t)piece.stride * RT_MATRIX_UNIT_BYTES : 0;
    event->byte_mask = UINT16_MAX;
    event->flags = RT_ACCESS_READ | RT_ACCESS_SHARED;
    return DECODED_EVENT;
}

enum decoded entry_make_event(struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                              uint64_t operands[MAX_LOGGED_OPERANDS], struct rt_event *event) {
    enum decoded outcome = DECODED_EVENT;
    if (step->kind == RT_EVENT_TENSOR_COPY)
        lanes &= -lanes;
    if (step->address_cell) { /* A publish or an observe has the lanes of its access. */
        outcome = entry_make_access(entry, step, lanes, 0, 1, event);
        if (outcome == DECODED_NO_MEMORY)
            return outcome;
        lanes = event->shape.lanes;
    }
    uint64_t argument =
        step->argument + common_value(&entry->cells[step->argument_cell].row, &lanes);
    operands[0] = operands[1] = 0;
    for (unsigned i = 0; i < step->operand_count; i++)
        operands[i] = common_value(&entry->cells[step->operand_cell + i].row, &lanes) & INT64_MAX;
    reset_event(event, (enum rt_event_kind)step->kind, lanes);
    event->argument = (uint32_t)argument & INT32_MAX;
    event->operands[0] = operands[0];
    event->operands[1] = operands[1];
    event->all_operands = operands;
    event->operand_count = step->operand_count;
    return outcome;
}
