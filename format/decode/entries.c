#include "format/decode/entries.h"

#include "racetape/matrices.h"

#include <assert.h>

enum {
    UNIT_BYTES = 16,
    LONGEST_SPAN = 1 << 24,
    ACCESS_FLAGS = RT_ACCESS_READ | RT_ACCESS_WRITE | RT_ACCESS_SHARED,
};

void shape_pool_release(struct shape_pool *pool) {
    FOR_EACH (page, pool->pages)
        discard(*page);
    RELEASE(pool->pages);
}

/* Room for the offsets of one shape, or NULL. keep_offsets takes it, if the shape has used it. */
static uint64_t *find_room(struct shape_pool *pool) {
    size_t page = pool->used_words / OFFSET_PAGE_WORDS;
    if (page == pool->pages.count) {
        if (!TRY_RESERVE(pool->pages, page + 1) ||
            !(pool->pages.items[page] = try_zeroed(OFFSET_PAGE_WORDS, sizeof(uint64_t))))
            return NULL;
        pool->pages.count++;
    }
    return pool->pages.items[page] + pool->used_words % OFFSET_PAGE_WORDS;
}

static void keep_offsets(struct shape_pool *pool, const struct rt_shape *shape) {
    pool->used_words += shape->offsets ? SHAPE_OFFSET_WORDS : 0;
}

/* Offsets below 2^31 add at most one round, and only in a damaged entry. */
static bool has_rounds_of_base(const struct rt_row *path) {
    return rt_unpack((uint64_t)path->base, RT_PATH_ROUNDS) &&
           (is_constant(path) ||
            (path->per_word && rt_packed_bits(path->per_word) + path->shift <= 32));
}

uint64_t entry_count_steps(const struct log_stretch *stretch, const uint64_t *words,
                           const uint64_t *end) {
    struct rt_row path;
    if (!stretch || !stretch->repeats || words + 1 == end || !read_row(words + 1, end, &path))
        return stretch ? stretch->steps.count : 0;
    if (has_rounds_of_base(&path))
        return rt_unpack((uint64_t)path.base, RT_PATH_ROUNDS) * stretch->steps.count;
    int64_t paths[RT_WARP_LANES];
    rt_row_values(&path, paths);
    uint64_t most = 1;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
        uint64_t rounds = rt_unpack((uint64_t)paths[lane], RT_PATH_ROUNDS);
        most = rounds > most ? rounds : most;
    }
    return most * stretch->steps.count;
}

/* Then each lane has that stride or none. */
static inline bool has_one_stride(const struct rt_row *row) {
    return is_constant(row) && rt_fits_signed(row->base, RT_RUN_STRIDE);
}

/* Returns the bits that any lane has, and narrows `all` to those that each has. */
static uint64_t spread_paths(struct log_entry *entry, struct rt_row path, uint64_t *all) {
    rt_row_values(&path, entry->paths);
    uint64_t in_any = 0;
    uint64_t in_all = UINT64_MAX;
    FOR_ALL_LANES (lane) {
        in_any |= (uint64_t)entry->paths[lane];
        in_all &= (uint64_t)entry->paths[lane];
        entry->taken[lane] = (uint32_t)entry->paths[lane];
    }
    *all = in_all;
    return in_any;
}

static ALWAYS_INLINE bool load_path(struct log_entry *entry, const struct log_stretch *stretch,
                                    const uint64_t *words, const uint64_t *end) {
    entry->stretch = stretch;
    entry->length = (uint32_t)rt_unpack(*words, RT_ENTRY_LENGTH);
    if (!stretch || entry->length < stretch->cells)
        return false;
    static_assert(RT_PATH_CELL == 1, "the path follows the header");
    struct rt_row path;
    entry->rows[RT_PATH_CELL] = words + 1;
    entry->rows[RT_PATH_CELL + 1] = read_row(words + 1, end, &path);
    entry->end = end;
    entry->paths[0] = path.base;
    uint64_t all = (uint64_t)path.base;
    bool is_common = is_constant(&path) && !(rt_unpack(*words, RT_ENTRY_LANES) & ~path.lanes);
    uint64_t any = is_common ? all : spread_paths(entry, path, &all);
    entry->common_bits = (uint32_t)all << 1 | 1;
    entry->mixed_bits = (uint32_t)(any ^ all) << 1;
    entry->cached_bits = 0;
    entry->has_one_count = !rt_unpack(any ^ all, RT_PATH_ROUNDS);
    entry->is_cut = !stretch->repeats && rt_unpack(any, RT_PATH_ROUNDS);
    return true;
}

bool entry_load_path(struct log_entry *entry, const struct code_table *table, const uint64_t *words,
                     const uint64_t *end) {
    return load_path(entry, stretch_of_header(table, *words), words, end);
}

bool entry_load(struct log_entry *entry, const struct log_stretch *stretch, const uint64_t *words,
                const uint64_t *end) {
    if (!load_path(entry, stretch, words, end))
        return false;
    uint32_t length = entry->length;
    assert(length <= RT_ENTRY_CELLS);
    const uint64_t *next = entry->rows[RT_PATH_CELL + 1];
    bool are_single_words = end - next == length - RT_PATH_CELL - 1;
    for (uint32_t cell = RT_PATH_CELL + 2; cell <= length; cell++)
        entry->rows[cell] = next = are_single_words ? next + 1 : skip_row(next, end);
    entry->shaped_cells = 0;
    bool has_runs = stretch->repeats && !stretch->needs_order;
    FOR_EACH_BIT (cell, has_runs ? stretch->stride_cells & ((1U << length) - 1) : 0) {
        struct rt_row strides = entry_row(entry, cell);
        has_runs &= has_one_stride(&strides);
    }
    entry->has_runs = has_runs;
    return true;
}

static inline int64_t strided_value(const struct rt_row *row, unsigned lane) {
    return row->lanes >> lane & 1
               ? row->base + (int64_t)row->stride * ((int)lane - __builtin_ctz(row->lanes))
               : 0;
}

static uint64_t find_common_value(const struct log_entry *entry, unsigned cell, uint32_t *lanes) {
    struct rt_row row = entry_row(entry, cell);
    unsigned first = (unsigned)__builtin_ctz(*lanes);
    if (!(*lanes & (*lanes - 1)) && !row.rest)
        return (uint64_t)strided_value(&row, first);
    int64_t values[RT_WARP_LANES];
    rt_row_values(&row, values);
    FOR_EACH_BIT (lane, *lanes)
        *lanes &= ~((uint32_t)(values[lane] != values[first]) << lane);
    return (uint64_t)values[first];
}

/* Narrows `lanes` to those that have the value of the first. */
static ALWAYS_INLINE uint64_t common_value(const struct log_entry *entry, unsigned cell,
                                           uint32_t *lanes) {
    struct rt_row row = entry_row(entry, cell);
    return is_constant(&row) && !(*lanes & ~row.lanes) ? (uint64_t)row.base
                                                       : find_common_value(entry, cell, lanes);
}

/* For lanes that have strides of their own in that round, if it is not 0. NULL if memory runs out.
 */
static const struct placed_shape *fit_cell(struct log_entry *entry, const struct log_step *step,
                                           uint32_t lanes, uint32_t round) {
    struct rt_row addresses = entry_row(entry, step->address_cell);
    struct rt_row strides = entry_row(entry, round ? step->stride_cell : 0);
    unsigned cell = round ? 0 : step->address_cell; /* Cell 0 never has addresses. */
    uint64_t *room = find_room(entry->pool);
    if (!room)
        return NULL;
    fit_rows(&addresses, round ? &strides : NULL, round, lanes, room, &entry->shapes[cell]);
    keep_offsets(entry->pool, &entry->shapes[cell].shape);
    entry->shaped_cells |= 1U << cell;
    return &entry->shapes[cell];
}

/* A lane below address zero, or beyond the highest, would have faulted. */
static ALWAYS_INLINE enum decoded place_access(const struct log_step *step, unsigned flags,
                                               uint64_t value, struct rt_event *event) {
    if (!value && (flags & RT_STEP_OPTIONAL))
        return DECODED_NOTHING;
    uint64_t highest = rt_field_max(RT_SHAPE_ADDRESS);
    if ((flags & RT_STEP_GENERIC) && rt_unpack(value, RT_CELL_SHARED))
        event->flags |= RT_ACCESS_SHARED;
    if (event->flags & RT_ACCESS_SHARED)
        highest = flags & (RT_STEP_GENERIC | RT_STEP_CLUSTER) ? UINT32_MAX
                                                              : rt_field_max(RT_SHARED_OFFSET);
    event->address = (value + (uint64_t)(int64_t)step->offset) & highest;
    uint64_t lowest = event->address + (uint64_t)event->shape.lowest;
    uint64_t travel = (uint64_t)((int64_t)event->stride * (event->count - 1));
    return (lowest | (lowest + travel)) <= highest ? DECODED_EVENT : DECODED_DAMAGE;
}

/* A range of bytes of one lane becomes a run of units. */
static enum decoded make_span(const struct log_entry *entry, const struct log_step *step,
                              uint64_t value, struct rt_event *event) {
    uint32_t lane = event->shape.lanes;
    uint32_t bytes =
        step->argument + (uint32_t)find_common_value(entry, step->argument_cell, &lane);
    event->stride = UNIT_BYTES;
    event->count = bytes / UNIT_BYTES;
    if (bytes > LONGEST_SPAN)
        return DECODED_DAMAGE;
    return event->count ? place_access(step, step->flags, value, event) : DECODED_NOTHING;
}

/* What the cells of an access hold. */
struct access_cells {
    struct rt_row addresses, strides;
    uint32_t same; /* The lanes whose stores to one address have one value. */
    unsigned flags;
};

static ALWAYS_INLINE enum decoded make_access(struct log_entry *entry, const struct log_step *step,
                                              uint32_t lanes, uint32_t round, uint32_t count,
                                              struct rt_event *event, struct access_cells cells) {
    lanes = cells.flags & RT_STEP_SPAN ? lanes & -lanes : lanes_like_first(lanes, cells.same);
    struct rt_row strides = cells.strides;
    int64_t stride = 0;
    uint32_t own_round = round; /* That lanes with strides of their own have come to. */
    if (has_one_stride(&strides)) {
        lanes = lanes_like_first(lanes, strides.lanes);
        stride = lanes & strides.lanes ? strides.base : 0;
        own_round = 0;
    }
    struct rt_row row = cells.addresses;
    uint64_t value = (uint64_t)(stride * round);
    if (!own_round && !row.rest) {
        lanes = lanes_like_first(lanes, row.lanes);
        value += (uint64_t)strided_value(&row, (unsigned)__builtin_ctz(lanes));
        event->shape = strided_shape(lanes, lanes & row.lanes ? row.stride : 0);
    } else {
        const struct placed_shape *placed = &entry->shapes[step->address_cell];
        if ((own_round || !(entry->shaped_cells >> step->address_cell & 1) ||
             placed->shape.lanes != lanes) &&
            !(placed = fit_cell(entry, step, lanes, own_round)))
            return DECODED_NO_MEMORY;
        value += (uint64_t)placed->first;
        event->shape = placed->shape;
    }
    event->kind = RT_EVENT_ACCESS;
    event->count = stride ? count : 1;
    event->stride = event->count > 1 ? (int32_t)stride : 0;
    event->byte_mask = step->bytes;
    event->flags = (cells.flags & ACCESS_FLAGS) | (lanes & cells.same ? RT_ACCESS_SAME_VALUE : 0);
    event->argument = event->operand_count = 0;
    return cells.flags & RT_STEP_SPAN ? make_span(entry, step, value, event)
                                      : place_access(step, cells.flags, value, event);
}

static __attribute__((noinline)) enum decoded
make_any_access(struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                uint32_t round, uint32_t count, struct rt_event *event) {
    uint32_t same = step->same_value_bit ? entry_lanes_with_bit(entry, step->same_value_bit) : 0;
    return make_access(entry, step, lanes, round, count, event,
                       (struct access_cells){entry_row(entry, step->address_cell),
                                             entry_row(entry, step->stride_cell), same,
                                             step->flags});
}

/* Most accesses are plain and have rows of one word. For those, the compiler can drop most tests.
 */
enum decoded entry_make_access(struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                               uint32_t round, uint32_t count, struct rt_event *event) {
    uint64_t addresses = *entry->rows[step->address_cell];
    uint64_t strides = has_cell(entry, step->stride_cell) ? *entry->rows[step->stride_cell] : 0;
    int64_t stride = rt_unpack_signed(strides, RT_ROW_BASE);
    if (!is_one_word(addresses) || rt_unpack(strides, RT_ROW_FORM) != RT_ROW_UNIFORM ||
        stride != (int32_t)stride || (entry->mixed_bits >> step->same_value_bit & 1) ||
        (step->flags & (RT_STEP_GENERIC | RT_STEP_OPTIONAL | RT_STEP_SPAN)))
        return make_any_access(entry, step, lanes, round, count, event);
    struct access_cells cells = {
        one_word_row(addresses),
        {(int32_t)stride, .lanes = UINT32_MAX},
        -((entry->common_bits & ~1U) >> step->same_value_bit & 1),
        step->flags & (ACCESS_FLAGS | RT_STEP_CLUSTER),
    };
    return make_access(entry, step, lanes, round, count, event, cells);
}

uint64_t entry_value(const struct log_entry *entry, const struct log_step *step, uint32_t round,
                     uint32_t *lanes) {
    uint64_t first = common_value(entry, step->address_cell, lanes);
    return round ? first + round * common_value(entry, step->stride_cell, lanes) : first;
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
    struct placed_shape found;
    uint64_t *room = find_room(entry->pool);
    if (!room)
        return DECODED_NO_MEMORY;
    fit_values(addresses, lanes & piece.lanes, room, &found);
    keep_offsets(entry->pool, &found.shape);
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
    uint64_t argument = step->argument + common_value(entry, step->argument_cell, &lanes);
    operands[0] = operands[1] = 0;
    for (unsigned i = 0; i < step->operand_count; i++)
        operands[i] = common_value(entry, step->operand_cell + i, &lanes) & INT64_MAX;
    reset_event(event, (enum rt_event_kind)step->kind, lanes);
    event->argument = (uint32_t)argument & INT32_MAX;
    event->operands[0] = operands[0];
    event->operands[1] = operands[1];
    event->all_operands = operands;
    event->operand_count = step->operand_count;
    return outcome;
}
