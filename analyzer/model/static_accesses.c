#include "analyzer/model/static_accesses.h"

#include "analyzer/model/aliases.h"
#include "analyzer/model/owners.h"
#include "racetape/tokens.h"

enum {
    MAX_TENSOR_ROWS = 1 << 22, /* A tensor with more counts with the gaps between them. */
    UNSET_MAP = 1,             /* In the process's tensor_arguments; a map has 2 + its index. */
};

static void add_access(struct kernel *kernel, uint64_t key, struct static_access access) {
    uint32_t number = map_get(&kernel->code.site_index, key);
    access.site = number - 1;
    if (number)
        PUSH(kernel->static_accesses) = access;
}

void add_constant_read(struct kernel *kernel, const struct rt_constant_read *read) {
    enum certainty certainty = read->flags & RT_CONSTANT_GUESSED   ? MAY_ACCESS
                               : read->flags & RT_CONSTANT_INDEXED ? ACCESSES_SOME
                                                                   : ACCESSES_ALL;
    if (read->address <= INT64_MAX && read->size <= INT64_MAX - read->address)
        add_access(kernel, read->site,
                   (struct static_access){.part = FOOTPRINT_READS,
                                          .bytes = {read->address, read->address + read->size},
                                          .certainty = certainty});
}

void add_tensor_use(struct kernel *kernel, const struct rt_tensor_use *use) {
    enum footprint_part part = use->action == RT_TENSOR_LOAD     ? FOOTPRINT_READS
                               : use->action == RT_TENSOR_REDUCE ? FOOTPRINT_ATOMICS
                                                                 : FOOTPRINT_WRITES;
    /* An unrolled loop has many sites for one map, and the first stands for all. */
    FOR_EACH (known, kernel->static_accesses)
        if (known->is_tensor && known->part == part && known->parameter == use->parameter)
            return;
    add_access(kernel, use->site,
               (struct static_access){.part = part, .is_tensor = true, use->parameter});
}

void add_tensor_argument(struct process *process, const struct rt_tensor_argument *argument) {
    uint32_t number = map_get(&process->tensor_map_index, argument->fingerprint);
    struct box box;
    if (!argument->fingerprint ||
        (number && find_box_of_tensor(&process->tensor_maps.items[number - 1], &box)))
        PUSH_LONG(process->tensor_arguments) =
            (struct tensor_argument){argument->launch, argument->parameter,
                                     UNSET_MAP + (argument->fingerprint ? number : 0)};
}

static int compare_arguments(const void *left, const void *right) {
    return COMPARE(((const struct tensor_argument *)left)->launch,
                   ((const struct tensor_argument *)right)->launch);
}

/* They are in order unless threads have launched at once. */
static void sort_arguments(struct process *process) {
    FOR_EACH (each, process->tensor_arguments) {
        if (each > process->tensor_arguments.items && compare_arguments(each - 1, each) > 0) {
            SORT(process->tensor_arguments, compare_arguments);
            return;
        }
    }
}

static uint32_t tensor_argument(const struct launch *launch, const struct static_access *access) {
    const struct tensor_argument *all = launch->process->tensor_arguments.items;
    size_t count = launch->process->tensor_arguments.count;
    uint64_t id = arguments_of(launch);
    size_t at = 0;
    SKIP_WHILE(at, count, all[at].launch < id);
    while (at < count && all[at].launch == id && all[at].parameter != access->parameter)
        at++;
    return at < count && all[at].launch == id ? all[at].number : 0;
}

static bool has_all_tensors(const struct launch *launch) {
    bool has_any = false;
    FOR_EACH (access, launch->kernel->static_accesses) {
        if (access->is_tensor && !tensor_argument(launch, access))
            return false;
        has_any |= access->is_tensor;
    }
    return has_any;
}

void find_whole_tensors(struct process *process, const struct locations *locations) {
    sort_arguments(process);
    FOR_EACH (launch, process->launches)
        if (has_all_tensors(launch) && is_nvidia_launch(locations, launch))
            launch->has_whole_tensors = true;
}

enum certainty find_static_box(const struct launch *launch, const struct static_access *access,
                               struct box *box) {
    *box = box_of_range(access->bytes);
    uint32_t number = access->is_tensor ? tensor_argument(launch, access) : 0;
    if (number <= UNSET_MAP)
        return access->certainty;
    struct rt_tensor_map tensor = launch->process->tensor_maps.items[number - UNSET_MAP - 1];
    tensor.address = canonical_address(launch->config->aliases, launch->config->alias_count,
                                       tensor.address, NULL);
    find_box_of_tensor(&tensor, box);
    if (box->rows <= MAX_TENSOR_ROWS)
        return launch->has_whole_tensors ? ACCESSES_ALL : ACCESSES_SOME;
    *box = box_of_range(extent_of_box(box));
    return ACCESSES_SOME;
}
