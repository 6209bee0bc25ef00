#include "analyzer/reader/tensor_copies.h"

enum {
    UNIT_BYTES = 16,
    MAX_ELEMENT_BYTES = 8,
    MAX_BOX_SIDE = 256,
    MAX_STEP = 8,
    MAX_BOX_BYTES = 1 << 20, /* More than any block's shared memory. */
};

#define MAX_TENSOR_SIDE (UINT64_C(1) << 32)

static bool is_from_one_to(uint64_t value, uint64_t most) {
    return value >= 1 && value <= most;
}

/* What a copy takes up in shared memory, or 0 for a map that no driver would have encoded. */
static uint64_t bytes_of_box(const struct rt_tensor_map *map) {
    if (!is_from_one_to(map->rank, RT_TENSOR_DIMENSIONS) ||
        !is_from_one_to(map->element_bytes, MAX_ELEMENT_BYTES) ||
        map->strides[0] != map->element_bytes || map->steps[0] != 1)
        return 0;
    uint64_t bytes = map->element_bytes;
    for (size_t axis = 0; axis < map->rank; axis++) {
        if (!is_from_one_to(map->sizes[axis], MAX_TENSOR_SIDE) ||
            !is_from_one_to(map->box[axis], MAX_BOX_SIDE) ||
            !is_from_one_to(map->steps[axis], MAX_STEP))
            return 0;
        bytes *= (map->box[axis] + map->steps[axis] - 1) / map->steps[axis];
    }
    return bytes <= MAX_BOX_BYTES ? bytes : 0;
}

/* How many of a box's places along one axis lie below `limit`. */
static int64_t places_below(int64_t limit, int64_t corner, int64_t side, int64_t step) {
    int64_t length = limit - corner < side ? limit - corner : side;
    return length > 0 ? (length + step - 1) / step : 0;
}

static bool move_along(uint64_t *address, uint64_t places, uint64_t stride) {
    uint64_t distance = 0;
    return !__builtin_mul_overflow(places, stride, &distance) &&
           !__builtin_add_overflow(*address, distance, address);
}

/* False if the rows lie beyond all addresses. */
static bool clip_box(const struct rt_tensor_map *map, const uint64_t *coordinates,
                     struct tensor_rows *rows) {
    *rows = (struct tensor_rows){map->address, .counts = {1, 1, 1, 1, 1}, .count = 1};
    uint64_t last = map->address;
    bool fits = true;
    for (size_t axis = 0; axis < map->rank; axis++) {
        int64_t corner = rt_unpack_signed(coordinates[axis], 0, 32);
        int64_t side = (int64_t)map->box[axis];
        int64_t step = (int64_t)map->steps[axis];
        int64_t first = places_below(0, corner, side, step);
        int64_t end = places_below((int64_t)map->sizes[axis], corner, side, step);
        if (first == end) {
            rows->count = 0;
            return true;
        }
        fits &= move_along(&rows->address, (uint64_t)(corner + first * step), map->strides[axis]);
        fits &= move_along(&last, (uint64_t)(corner + (end - 1) * step), map->strides[axis]);
        rows->strides[axis] = map->strides[axis] * map->steps[axis];
        rows->counts[axis] = (uint32_t)(end - first);
        rows->count *= axis ? rows->counts[axis] : 1;
    }
    rows->row_bytes = rows->counts[0] * (uint32_t)map->element_bytes;
    return fits && last <= rt_field_max(RT_SHAPE_ADDRESS) - map->element_bytes;
}

/* Leaves `box_bytes` 0 if the accesses are unknown. */
static void measure(struct tensor_copy *copy, const struct process *process,
                    const struct rt_event *event) {
    const uint64_t *operands = event->all_operands;
    size_t place = map_get(&process->tensor_map_index, operands[RT_TENSOR_FINGERPRINT]);
    const struct rt_tensor_map *map = place ? &process->tensor_maps.items[place - 1] : NULL;
    uint64_t bytes = map ? bytes_of_box(map) : 0;
    if (bytes && bytes % UNIT_BYTES == 0 &&
        event->operand_count == RT_TENSOR_COORDINATES + map->rank &&
        rt_unpack(copy->box, RT_SHARED_OFFSET) + bytes <= rt_field_max(RT_SHARED_OFFSET) &&
        clip_box(map, operands + RT_TENSOR_COORDINATES, &copy->rows))
        copy->box_bytes = (uint32_t)bytes;
}

/* The source is free again when one receiver has it: the sender, if it is one. */
static void choose_reader(struct tensor_copy *copy, const struct launch_layout *layout,
                          uint32_t block) {
    uint32_t first_block = first_block_of_cluster(layout, block);
    copy->reader = (uint32_t)__builtin_ctz(copy->receivers);
    FOR_EACH_BIT (rank, copy->receivers)
        if (rank < layout->cluster_blocks && block_of_rank(layout, first_block, rank) == block)
            copy->reader = rank;
}

static bool is_well_formed(const struct rt_event *event) {
    return event->argument >= RT_TENSOR_LOAD && event->argument <= RT_TENSOR_REDUCE &&
           event->operand_count >= RT_TENSOR_COORDINATES &&
           __builtin_popcount(event->shape.lanes) == 1;
}

static void take_operands(struct tensor_copy *copy, const struct launch *launch, uint32_t block,
                          const struct rt_event *event) {
    const uint64_t *operands = event->all_operands;
    copy->action = (enum rt_tensor_action)event->argument;
    copy->ticket = operands[RT_TENSOR_TICKET];
    copy->mbarrier = (uint32_t)rt_unpack(operands[RT_TENSOR_MBARRIER], RT_MBARRIER_ADDRESS);
    copy->box = (uint32_t)operands[RT_TENSOR_SHARED_ADDRESS];
    measure(copy, launch->process, event);
    if (copy->action != RT_TENSOR_LOAD) {
        copy->stage = copy->box_bytes ? TENSOR_BOX : TENSOR_DONE;
        return;
    }
    copy->stage = TENSOR_TRANSFER;
    copy->receivers = (uint32_t)rt_unpack(operands[RT_TENSOR_MBARRIER], RT_TENSOR_RECEIVERS);
    if (copy->receivers)
        choose_reader(copy, launch->layout, block);
}

const struct rt_event *tensor_copy_begin(struct tensor_copy *copy, const struct launch *launch,
                                         uint32_t block, const struct rt_event *event,
                                         uint32_t site) {
    *copy = (struct tensor_copy){TENSOR_DONE, site, .event = *event};
    if (is_well_formed(event))
        take_operands(copy, launch, block, event);
    copy->event.argument |= copy->box_bytes ? 0 : TENSOR_NOT_FOLLOWED;
    return &copy->event;
}

static uint64_t in_receiver(const struct tensor_copy *copy, uint32_t address) {
    if (!copy->receivers)
        return address;
    return rt_unpack(address, RT_SHARED_OFFSET) |
           rt_pack(1 + (uint64_t)__builtin_ctz(copy->receivers), RT_SHARED_PEER);
}

static void end_receiver(struct tensor_copy *copy) {
    copy->receivers &= copy->receivers - 1;
    copy->stage = copy->receivers ? TENSOR_TRANSFER : TENSOR_DONE;
}

/* Without a number of bytes, it belongs to the phase that is open. */
static void make_transfer(struct tensor_copy *copy) {
    struct rt_event *event = &copy->event;
    event->kind = RT_EVENT_MBARRIER;
    event->argument = (uint32_t)(rt_pack(RT_MBARRIER_TRANSFER, RT_MBARRIER_ACTION) |
                                 rt_pack(copy->box_bytes, RT_MBARRIER_VALUE));
    event->operands[0] = copy->ticket;
    event->operands[1] = in_receiver(copy, copy->mbarrier);
    event->all_operands = event->operands;
    event->operand_count = 2;
    if (copy->box_bytes)
        copy->stage = TENSOR_BOX;
    else
        end_receiver(copy);
}

/* Of all whole units, or if there is none, of the rest. Returns the bytes that it covers. */
static uint32_t make_access(struct rt_event *event, unsigned flags, uint64_t address,
                            uint32_t bytes) {
    uint32_t width = bytes < UNIT_BYTES ? bytes : UNIT_BYTES;
    event->kind = RT_EVENT_ACCESS;
    event->flags = (uint8_t)flags;
    event->address = address;
    event->byte_mask = (uint16_t)((1U << width) - 1);
    event->stride = UNIT_BYTES;
    event->count = bytes < UNIT_BYTES ? 1 : bytes / UNIT_BYTES;
    return event->count * width;
}

/* A swizzle only moves bytes within a row of the box. */
static void make_box(struct tensor_copy *copy) {
    bool is_clipped = copy->rows.count * copy->rows.row_bytes < copy->box_bytes;
    unsigned flags = copy->action == RT_TENSOR_LOAD
                         ? RT_ACCESS_WRITE
                         : RT_ACCESS_READ | (is_clipped ? ACCESS_PARTLY_UNUSED : 0);
    make_access(&copy->event, flags | RT_ACCESS_SHARED, in_receiver(copy, copy->box),
                copy->box_bytes);
    bool has_rows = !copy->receivers || (uint32_t)__builtin_ctz(copy->receivers) == copy->reader;
    if (has_rows && copy->rows.count)
        copy->stage = TENSOR_ROWS;
    else
        end_receiver(copy);
}

static uint64_t address_of_row(const struct tensor_rows *rows, uint32_t row) {
    uint64_t address = rows->address;
    for (size_t axis = 1; row; row /= rows->counts[axis++])
        address += row % rows->counts[axis] * rows->strides[axis];
    return address;
}

static void make_row(struct tensor_copy *copy) {
    static const uint8_t flags[] = {
        [RT_TENSOR_LOAD] = RT_ACCESS_READ,
        [RT_TENSOR_STORE] = RT_ACCESS_WRITE,
        [RT_TENSOR_REDUCE] = RT_ACCESS_READ | RT_ACCESS_WRITE,
    };
    const struct tensor_rows *rows = &copy->rows;
    copy->done_of_row += make_access(&copy->event, flags[copy->action],
                                     address_of_row(rows, copy->next_row) + copy->done_of_row,
                                     rows->row_bytes - copy->done_of_row);
    if (copy->done_of_row < rows->row_bytes)
        return;
    copy->done_of_row = 0;
    if (++copy->next_row == rows->count)
        end_receiver(copy);
}

const struct rt_event *tensor_copy_next(struct tensor_copy *copy) {
    assert(copy->stage != TENSOR_DONE);
    copy->event = (struct rt_event){.site = copy->event.site, .shape = copy->event.shape};
    if (copy->stage == TENSOR_TRANSFER)
        make_transfer(copy);
    else if (copy->stage == TENSOR_BOX)
        make_box(copy);
    else
        make_row(copy);
    return &copy->event;
}
