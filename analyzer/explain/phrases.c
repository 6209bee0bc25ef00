#include "analyzer/explain/wording.h"

#include "support/message.h"

#define AFTER_BARRIER "Both come after {barrier before}, the last point that the two threads share"
#define THROUGH_FLAG "{first} is to reach the other thread through {signal}, "

static const struct phrases remedies[REMEDY_COUNT] = {
    [REMEDY_NEEDLESS] =
        {"none",
         "Nothing orders the two, but they look like a volatile flag, which is meant to race.",
         "none is needed. A cuda::atomic_ref with release and acquire would say what is meant."},
    [REMEDY_PROXY_FENCE] =
        {"proxy-fence",
         "{first} does come before {second}, but that one goes through the async proxy, which sees "
         "ordinary writes only after a proxy fence.",
         "put fence.proxy.async after {first}, before any barrier that leads to {second}."},
    [REMEDY_WAIT] = {"wait",
                     "{first} runs apart from its thread. No barrier ends it, and no wait for it "
                     "comes before {second}.",
                     "wait for {first} with {wait}, before {deadline}."},
    [REMEDY_SCOPE] = {"scope",
                      "The threads are in different blocks, and {narrow} has a scope that does not "
                      "reach the other one.",
                      "widen the scope of {narrow} to the device: no _block suffix, and "
                      "cuda::thread_scope_device."},
    [REMEDY_ACQUIRE] = {"fence",
                        THROUGH_FLAG "and is released. But the other thread does not acquire: no "
                                     "fence follows {poll}, so {second} may overtake that.",
                        "put {fence} after {poll} and before {second}, or let that read acquire."},
    [REMEDY_RELEASE] =
        {"fence", THROUGH_FLAG "but no fence lies between the two, so the flag may arrive first.",
         "put {fence} after {first} and before {signal}, or let that write release."},
    [REMEDY_FENCES] =
        {"fence",
         THROUGH_FLAG "but neither thread has a fence, and relaxed accesses order nothing.",
         "put {fence} between {first} and {signal}, and another between {poll} and {second}."},
    [REMEDY_SYNCWARP_BEFORE_SIGNAL] =
        {"syncwarp",
         "One lane signals for its whole warp. A signal speaks only for its own thread, and the "
         "lanes do not meet between {first} and it.",
         "put __syncwarp() after {first}, before one lane arrives or releases for the warp."},
    [REMEDY_BARRIER_BEFORE_SIGNAL] =
        {"syncthreads",
         "One thread sets {signal} for its whole block, without waiting for the thread of {first}.",
         "put __syncthreads() after {first}, before one thread releases {signal}."},
    [REMEDY_BARRIER_AFTER_POLL] =
        {"syncthreads",
         "Another thread of the block acquires with {poll}, but the thread of {second} does not "
         "wait for that one.",
         "put __syncthreads() between {poll}, with its fence, and {second}."},
    [REMEDY_MOVE_UP] = {"reorder",
                        "The thread signals before {first}, and a signal passes on only what came "
                        "before it.",
                        "move {first} above the arrival or release that precedes it."},
    [REMEDY_MOVE_DOWN] = {"reorder", "The wait that would order the two comes only after {second}.",
                          "move {second} below the wait that follows it."},
    [REMEDY_ATOMIC] = {"atomic",
                       "Both threads update the same bytes, and {update} are two steps. What the "
                       "other thread writes between them is lost.",
                       "replace {update} by one atomic operation, such as atomicAdd."},
    [REMEDY_SYNCWARP] = {"syncwarp",
                         AFTER_BARRIER ". Lanes need not run in lockstep, and shuffles and votes "
                                       "order no memory, so either may be first.",
                         "put __syncwarp() between {first} and {second}."},
    [REMEDY_SYNCTHREADS] = {"syncthreads",
                            AFTER_BARRIER
                            ". They are in different warps, and no barrier between the "
                            "two accesses holds both, so either may be first.",
                            "put __syncthreads() between {first} and {second}."},
    [REMEDY_CLUSTER_BARRIER] =
        {"cluster-barrier",
         AFTER_BARRIER
         ". They are in two blocks of a cluster, which __syncthreads() does not join.",
         "put a cluster barrier, cluster.sync(), between {first} and {second}."},
    [REMEDY_ONE_WRITER] = {"one-writer",
                           "Both threads make {first} to the same bytes, and which value stays is "
                           "left to chance.",
                           "give each thread its own address, or let only one make {first}. If any "
                           "of the values will do, use atomicExch."},
    [REMEDY_NO_BARRIER] =
        {"no-barrier",
         "Blocks run in any order, and no flag with a release and an acquire lies between {first} "
         "and {second}.",
         "no barrier can help, because the threads are in different blocks. Give each block its "
         "own bytes, use atomics, or put a grid sync or a new launch between the two."},
    [REMEDY_EVENT] = {"event",
                      "{first work} and {second work} are in different streams, and neither an "
                      "event nor the host makes one wait for the other.",
                      "record an event after {first work}, and let the other stream wait for it "
                      "with cudaStreamWaitEvent before {second work}."},
    [REMEDY_GRAPH_EDGE] =
        {"graph-edge", "The two are nodes of one graph, and no path of edges joins them.",
         "add an edge from the node of {first} to that of {second}; in a capture, "
         "with an event."},
    [REMEDY_GRID_WAIT] = {"grid-wait",
                          "{second work} may start while {first work} still runs, and {second} "
                          "comes before its wait for that grid.",
                          "put cudaGridDependencySynchronize() before {second}."},
    [REMEDY_HOST_WAIT] = {"host-wait",
                          "The host comes to {second} without having waited for {first work}, "
                          "which may still use those bytes.",
                          "synchronise the stream of {first work}, or an event after it, before "
                          "{second}."},
    [REMEDY_UPLOAD_WAIT] = {"upload-wait",
                            "{first} is from pageable memory, so its call returns before the data "
                            "has landed, and the stream of {second work} does not wait for it.",
                            "make {first} with cudaMemcpyAsync in the stream of {second work}, or "
                            "synchronise the default stream after it."},
    [REMEDY_COHERENT_LOAD] =
        {"coherent-load",
         "{first} does come before {second}, but that one is a non-coherent load, ld.global.nc, "
         "which need not see any write of its own launch, whatever lies between them.",
         "make {second} an ordinary load: no __ldg, and no const __restrict__ on its pointer."},
    [REMEDY_ONE_SIZE] = {"one-size",
                         "{first} and {second} are both strong, but of different sizes. Only "
                         "accesses to exactly the same bytes may meet without a race.",
                         "give {first} and {second} one size, or order them."},
    [REMEDY_BARRIER_ID] =
        {"barrier-id",
         "The barrier between {first} and {second} only counts arrivals, and more warps can come "
         "to it than it counts. So either thread may pass it with other warps.",
         "give each group of warps a barrier number of its own, and a count of all its threads."},
    [REMEDY_EXPECT_BYTES] =
        {"expect-bytes",
         "The mbarrier's phase expects fewer bytes than its copies bring, so it can end while "
         "{first} is still on its way.",
         "let expect_tx name the bytes of all copies of the phase, before its last arrival."},
    [REMEDY_FULL_FENCE] = {"fence",
                           "A fence between {first} and {second} is restricted to mbarrier.init "
                           "or to shared memory, and does not cover these bytes.",
                           "use a fence without a restriction, or an arrival that releases."},
    [REMEDY_ORDERED_ARRIVAL] =
        {"fence",
         "An arrival or a wait between {first} and {second} is relaxed, and so orders no memory.",
         "drop .relaxed, or put a fence before the arrival and after the wait."},
    [REMEDY_MBARRIER_SCOPE] =
        {"scope",
         "{first} is to reach another block through an mbarrier, but the arrival or the wait has "
         "the scope .cta, which is the default.",
         "give the arrival .release.cluster, and the wait .acquire.cluster."},
    [REMEDY_EXIT_BARRIER] =
        {"cluster-barrier",
         "{first} is to another block's shared memory, which ends when that block exits. Nothing "
         "keeps it from exiting first.",
         "put a cluster barrier, cluster.sync(), after {first} and before the blocks exit."},
    [REMEDY_EXIT_WAIT] =
        {"wait",
         "{first} belongs to a bulk copy, which runs apart from its thread. The block may exit "
         "first, and its shared memory go to another.",
         "wait for that copy before the block exits: with cp.async.bulk.wait_group.read, or if it "
         "is to another block, with a cluster barrier after its mbarrier."},
    [REMEDY_RECORD_STREAM] =
        {"record-stream",
         "{tensor} was freed while {first work} could still use it in another stream than its "
         "own. The allocator did not know of that stream, and gave the memory to the tensor of "
         "{second work}.",
         "call record_stream on {tensor} before it is freed, with the stream of {first work}. Or "
         "keep it alive until its own stream has waited for that one."},
};

static const struct phrases same_value = {
    "none", "The lanes store one value with one instruction, so their order does not matter.",
    "none is needed. Letting one lane store would say what is meant."};

static const struct phrases same_values = {
    "none", "Nothing orders the two, but in this run they stored only the same values.",
    "none is needed while that holds for all inputs. Letting one thread store would say what is "
    "meant."};

static const struct phrases one_value = {
    "none",
    "Nothing orders the two, but they store the same value, so their order does not matter.",
    "none is needed. Letting one thread store would say what is meant."};

static const struct phrases discarded = {
    "none",
    "The code loads two variables and then chooses one of the values, so the thread may never use "
    "this one.",
    "none is needed if the source reads only the thread's own variable there."};

static const struct phrases divergent = {
    "one-barrier",
    "Threads of one block meet at the barriers at {first place} and {second place}. CUDA defines "
    "__syncthreads() only where all come to the same one.",
    "move the barrier out of the branch or loop that only some threads take."};

static const struct phrases wrong_mask = {
    "mask", "A lane calls __syncwarp at {first place} with a mask that does not name it.",
    "make the mask name exactly the lanes that call it, as __ballot_sync does before the branch."};

static const struct phrases unnamed_lane = {
    "mask", "A lane takes part in the shuffle or vote at {first place}, but the mask lacks it.",
    "make the mask name exactly the lanes that come here, as __ballot_sync does before the "
    "branch."};

static const struct phrases absent_lane = {
    "mask",
    "The mask at {first place} names lanes that neither come to it with the same mask nor exit.",
    "move the call out of the branch, or take its mask from __ballot_sync before the branch."};

static const struct phrases absent_source = {
    "mask",
    "The shuffle at {first place} reads a lane that takes no part, so the value is undefined.",
    "let all lanes take part, those without data with a neutral value, or discard that value."};

static const struct phrases unwritten = {
    "initialize", "No thread, copy or fill wrote these bytes before {first}.",
    "write them first, or keep {first} to the part that is written."};

static const struct phrases out_of_bounds = {
    "bounds", "{first} lies outside the memory that is allocated at that time.",
    "check the index of {first} against the size, and that the memory is not freed yet."};

static const struct phrases overrun = {
    "bounds",
    "{first} goes on beyond the edge of its buffer, into another allocation that happens to lie "
    "there.",
    "check the index of {first} against the size of its own buffer."};

static const struct phrases misaligned = {
    "bounds", "The address of {first} is no multiple of its size, so the kernel has faulted.",
    "align the pointer, or let {first} use a narrower type."};

static const struct phrases outside_local = {
    "bounds", "{first} lies outside the thread's local memory, so the kernel has faulted.",
    "check the index of {first} against the size of its array, and the depth of any recursion."};

static const struct phrases failed_call = {
    "check-call", "The call at {first place} returned an error, so it has not done its work.",
    "correct its arguments, or the earlier fault that it reports, and check its result."};

static const struct phrases leak = {
    "free", "The memory that is allocated at {first place} is not freed when the process ends.",
    "free it once the GPU is done with it, and before any cudaDeviceReset."};

const struct phrases *phrases_for(const struct finding *finding) {
    static const struct phrases *const of_class[] = {[CLASS_BARRIER] = &wrong_mask,
                                                     [CLASS_API] = &failed_call,
                                                     [CLASS_UNINIT] = &unwritten,
                                                     [CLASS_BOUNDS] = &out_of_bounds,
                                                     [CLASS_LEAK] = &leak};
    static const struct {
        const char *cause;
        const struct phrases *phrases;
    } of_cause[] = {{CAUSE_ONE_VALUE, &one_value},
                    {CAUSE_DISCARDED, &discarded},
                    {CAUSE_OVERRUN, &overrun},
                    {CAUSE_MISALIGNED, &misaligned},
                    {CAUSE_LOCAL_MEMORY, &outside_local},
                    {CAUSE_UNNAMED_LANE, &unnamed_lane},
                    {CAUSE_ABSENT_LANE, &absent_lane},
                    {CAUSE_ABSENT_SOURCE, &absent_source}};
    const struct finding_key *key = &finding->key;
    if (key->class_id == CLASS_BARRIER && key->parties[1].location)
        return &divergent;
    const struct witness *witness = best_witness(finding);
    for (size_t i = 0; i < COUNT_OF(of_cause); i++)
        if (has_cause(witness, of_cause[i].cause))
            return of_cause[i].phrases;
    if (key->class_id != CLASS_RACE)
        return of_class[key->class_id];
    if (witness->has_same_values)
        return &same_values;
    assert(witness->explanation);
    bool is_same_value = witness->explanation->remedy == REMEDY_NEEDLESS &&
                         is_same_party(key->parties[0], key->parties[1]) &&
                         witness == &finding->witnesses[REACH_WARP];
    return is_same_value ? &same_value : &remedies[witness->explanation->remedy];
}

const char *const wait_phrases[LOGICAL_THREAD_KINDS] = {
    [BY_THREAD] = "its own wait",
    [BY_COPIES] = "a cp.async.wait_group or __pipeline_wait_prior that covers its group",
    [BY_MATRICES] = "wgmma.wait_group",
    [BY_MBARRIER] = "its mbarrier",
    [BY_BULK_READS] = "a cp.async.bulk.wait_group.read that covers its group",
    [BY_BULK_WRITES] = "cp.async.bulk.wait_group, without .read",
};

const char *const timeline_phrases[TIMELINE_KINDS] = {
    [TIMELINE_GAP] = "...",
    [TIMELINE_READ] = "read",
    [TIMELINE_WRITE] = "write",
    [TIMELINE_ATOMIC] = "atomic",
    [TIMELINE_FLAG_READ] = "strong read",
    [TIMELINE_FLAG_WRITE] = "strong write",
    [TIMELINE_START] = "start of the launch",
    [TIMELINE_END] = "end of the launch",
    [TIMELINE_SYNCWARP] = "__syncwarp",
    [TIMELINE_SYNCTHREADS] = "__syncthreads",
    [TIMELINE_NAMED_BARRIER] = "named barrier",
    [TIMELINE_BARRIER_ARRIVAL] = "bar.arrive",
    [TIMELINE_CLUSTER_ARRIVAL] = "cluster arrival",
    [TIMELINE_CLUSTER_BARRIER] = "cluster barrier",
    [TIMELINE_MBARRIER_ARRIVAL] = "mbarrier arrival",
    [TIMELINE_MBARRIER_WAIT] = "mbarrier wait",
    [TIMELINE_COPY_WAIT] = "wait for copies",
    [TIMELINE_MATRIX_WAIT] = "wait for wgmma",
    [TIMELINE_FENCE] = "fence",
    [TIMELINE_RELEASE] = "release",
    [TIMELINE_ACQUIRE] = "acquire",
    [TIMELINE_PROXY_FENCE] = "proxy fence",
    [TIMELINE_GRID_WAIT] = "wait for the previous grid",
    [TIMELINE_LAUNCH] = "launch",
    [TIMELINE_COPY] = "copy",
    [TIMELINE_FILL] = "fill",
    [TIMELINE_CALL] = "allocation or free",
};
