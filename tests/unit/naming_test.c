/* How hazards are named: locations, fingerprints, owners, and which failed calls count. */
#include "analyzer/checks/api_errors.h"
#include "analyzer/database/causes.h"
#include "analyzer/database/fingerprints.h"
#include "analyzer/model/owners.h"
#include "support/message.h"
#include "support/paths.h"
#include "tests/support/unit.h"

static uint32_t push(struct locations *locations, uint32_t caller, const char *function,
                     const char *file, uint64_t line, const char *module) {
    add_frame(locations, &(struct rt_frame){0, caller, function, file, line, "", module, 0});
    return (uint32_t)locations->frames.count - 1;
}

static void system_headers_are_known_by_their_paths(void **state) {
    (void)state;
    assert_true(is_system_source("/usr/local/cuda/bin/../targets/x86_64-linux/include/cub/a.cuh"));
    assert_true(is_system_source("/home/ada/env/targets/sbsa-linux/include/sm_60_atomic.hpp"));
    assert_true(is_system_source("/usr/include/c++/12/bits/stl_algo.h"));
    assert_true(is_system_source("/env/site-packages/nvidia/cuda_runtime/include/cuda_fp16.hpp"));
    assert_true(is_system_source("/srv/wheels/nvidia/cu13/include/cuda_fp16.hpp"));
    assert_false(is_system_source("/home/nvidia/cuda_filters/include/kernels.cuh"));
    assert_false(is_system_source("/home/ada/cuda/include/kernels.cuh"));
    assert_false(is_system_source("/usr/local/src/solver.cu"));
}

static void the_user_frame_is_past_headers_and_stubs(void **state) {
    (void)state;
    struct locations locations;
    locations_init(&locations);
    uint32_t caller = push(&locations, 0, "main", "/a.cu", 30, "a");
    uint32_t frame = push(&locations, caller, "_Z11main_kernelPi", "/a.cu", 5, "a");
    frame = push(&locations, frame, "_Z32__device_stub__Z11main_kernelPiPi", "", 0, "a");
    frame = push(&locations, frame, "cudaLaunchKernel", "", 0, "a");
    assert_int_equal(user_frame(&locations, frame), caller);
    frame = push(&locations, caller, "_Z32__device_stub__Z11main_kernelPiPi", "", 0, "a");
    assert_int_equal(user_frame(&locations, frame), caller);
    frame = push(&locations, 0, "_Z9atomicAddPii", "/usr/include/atomic.hpp", 7, "");
    assert_int_equal(user_frame(&locations, frame), frame);
    locations_release(&locations);
}

/* Of a race between a write on line `racy` and itself, among writes on all of the lines. */
static uint64_t fingerprint_in(const char *file, const char *function, const char *const *lines,
                               size_t racy) {
    struct locations locations;
    locations_init(&locations);
    struct party party = {.writes = true};
    for (uint32_t line = 0; lines[line]; line++) {
        add_frame(&locations,
                  &(struct rt_frame){0, 0, function, file, line + 1, lines[line], "", 0});
        uint32_t location = locate(&locations, line + 1, USE_WRITE);
        party.location = line == racy ? location : party.location;
    }
    struct fingerprinter fingerprinter;
    fingerprinter_init(&fingerprinter, &locations);
    uint64_t fingerprint = fingerprint_of(
        &fingerprinter, &(struct finding_key){CLASS_RACE, RT_SPACE_SHARED, {party, party}});
    fingerprinter_release(&fingerprinter);
    locations_release(&locations);
    return fingerprint;
}

#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void fingerprints_follow_the_line(void **state) {
    (void)state;
    uint64_t original = fingerprint_in("/a.cu", "_Z1kIfEvPT_", LINES("x = 1;", "y = 2;"), 1);
    assert_true(original == fingerprint_in("/moved/b.cu", "_Z1kIdEvPT_",
                                           LINES("w = 0;", "x = 1;", "y=2;  // why"), 2));
    assert_true(original != fingerprint_in("/a.cu", "_Z1kIfEvPT_", LINES("x = 1;", "y = 2;"), 0));
    assert_true(original != fingerprint_in("/a.cu", "_Z1jIfEvPT_", LINES("x = 1;", "y = 2;"), 1));
    assert_true(original != fingerprint_in("/a.cu", "_Z1kIfEvPT_", LINES("y = 2;", "y = 2;"), 1));
    assert_true(fingerprint_in("/a.cu", "k", LINES("", ""), 0) !=
                fingerprint_in("/a.cu", "k", LINES("", ""), 1));
}

/* The outcome may be 0. */
static bool is_hazard_after(const char *function, uint64_t code, const char *calling_module,
                            enum rt_outcome outcome) {
    struct locations locations;
    struct process process = {.program = "app"};
    locations_init(&locations);
    uint32_t frame = push(&locations, 0, "main", "/a.cu", 3, "app");
    frame = push(&locations, frame, "work", "", 0, calling_module);
    frame = push(&locations, frame, function, "", 0, "libcudart.so.13");
    PUSH(process.api_errors) = (struct rt_api_error){RT_API_RUNTIME, function, code, "", frame};
    if (outcome)
        PUSH(process.api_outcomes) = (struct rt_api_outcome){frame, code, outcome};
    struct findings findings = find_api_hazards(&process, &locations);
    bool found = findings.list.count > 0;
    RELEASE(process.api_errors);
    RELEASE(process.api_outcomes);
    findings_release(&findings);
    locations_release(&locations);
    return found;
}

static bool is_hazard(const char *function, uint64_t code, const char *calling_module) {
    return is_hazard_after(function, code, calling_module, 0);
}

static void calls_after_any_fault_follow_from_the_first(void **state) {
    (void)state;
    static const uint64_t codes[] = {700, 702, 710, 714, 715, 716, 717, 718, 719, 721};
    for (const uint64_t *code = codes; code < codes + COUNT_OF(codes); code++) {
        struct locations locations;
        struct process process = {.program = "app"};
        locations_init(&locations);
        for (uint64_t line = 1; line <= 3; line++)
            PUSH(process.api_errors) =
                (struct rt_api_error){RT_API_RUNTIME, "cudaMemcpy", line == 1 ? 1 : *code, "",
                                      push(&locations, 0, "main", "/a.cu", line, "app")};
        struct findings findings = find_api_hazards(&process, &locations);
        assert_int_equal(findings.list.count, 3);
        const struct finding *found = findings.list.items;
        struct grouped_hazard hazards[] = {{&found[2]}, {&found[1]}, {&found[0]}};
        find_causes(&locations, hazards, COUNT_OF(hazards));
        assert_int_equal(hazards[0].cause, 1);
        assert_int_equal(hazards[1].cause, 1);
        assert_int_equal(hazards[2].cause, 2);
        RELEASE(process.api_errors);
        findings_release(&findings);
        locations_release(&locations);
    }
}

static void probing_is_no_hazard(void **state) {
    (void)state;
    assert_true(is_hazard("cudaMemcpy", 1, "app"));
    assert_true(is_hazard("cudaMemcpy", 1, "libcublas.so.13"));
    assert_true(is_hazard("cudaGetDeviceProperties", 101, "app"));
    assert_false(is_hazard("cudaGetDeviceProperties", 101, "libcublas.so.13"));
    assert_false(is_hazard("cudaEventQuery", 600, "app"));
    assert_false(is_hazard("cudaGetLastError", 1, "app"));
    assert_false(is_hazard("cudaPointerGetAttributes", 1, "app"));
    assert_false(is_hazard("cuModuleGetFunction", 500, "app"));
    assert_false(is_hazard("cudaHostRegister", 712, "app"));
    assert_true(is_hazard("cuMemCreate", 800, "app"));
    assert_false(is_hazard("cuMemCreate", 800, "libc10_cuda.so"));
    assert_true(is_hazard("cudaMalloc", 2, "app"));
    assert_true(is_hazard("cudaMalloc", 2, "libcublas.so.13"));
    assert_false(is_hazard("cudaMalloc", 2, "libc10_cuda.so"));
    assert_true(is_hazard("cudaMalloc", 700, "libc10_cuda.so"));
    assert_false(is_hazard_after("cudaMalloc", 2, "app", RT_OUTCOME_RETRIED));
    assert_false(is_hazard("cudaGraphExecUpdate", 910, "app"));
    assert_true(is_hazard_after("cudaGraphExecUpdate", 910, "app", RT_OUTCOME_IGNORED));
}

struct call {
    const char *function, *file, *module;
};

#define STACK(...) ((const struct call[]){__VA_ARGS__, {NULL}})

/* Of an access in `file`, in a kernel launched from the stack, which is given outermost first. */
static void expect_owner(const char *wanted, const char *kernel_name, const char *file,
                         const struct call *stack) {
    struct locations locations;
    locations_init(&locations);
    struct kernel kernel = {.name = kernel_name};
    struct launch launch = {.process = &(struct process){0}, .kernel = &kernel};
    for (; stack->function; stack++)
        launch.frame =
            push(&locations, launch.frame, stack->function, stack->file, 7, stack->module);
    uint32_t site = push(&locations, 0, kernel_name, file, 9, "");
    char *library = library_of(&locations, &launch, site);
    const char *caller = locations.frames.items[calling_frame(&locations, launch.frame)].file;
    char *owner = library ? format_text("%s from %s", library, caller) : format_text("user");
    assert_string_equal(owner, wanted);
    free(owner);
    free(library);
    launch.graph_launch = 1;
    assert_true(*file || !library_of(&locations, &launch, site));
    locations_release(&locations);
}

static void libraries_are_told_from_the_users_code(void **state) {
    (void)state;
    const struct call program = {"main", "/a.cu", "app"};
    const struct call python = {"_PyEval", "/build/Python/ceval.c", "libpython3.12.so.1.0"};
    const struct call torch = {"at::mm", "", "libtorch_cuda.so"};
    const char *header = "/usr/local/cuda/include/cub/agent.cuh";
    expect_owner("libcublasLt from /a.cu", "k", "",
                 STACK(program, {"cublasSgemm", "", "libcublas.so.13"},
                       {"", "", "libcublasLt.so.13"}, {"cudaLaunchKernel", "", "libcudart.so.13"}));
    expect_owner("libcufft from /a.cu", "k", "",
                 STACK(program, {"cufftExecC2C", "", "app"}, {"", "", "app"}));
    expect_owner("libtorch_cuda from ", "k", "", STACK(python, torch));
    expect_owner("cub from /a.cu", "_ZN3cub4SortEv", header, STACK(program, {"f", header, "app"}));
    expect_owner("user", "_ZN3cub4SortEv", "/functor.cu", STACK(program));
    expect_owner("user", "_ZN3cub4SortEv", "", STACK(program));
    expect_owner("user", "k", header, STACK(program));
    expect_owner("user", "k", "/model.py", STACK(python, torch));
    expect_owner("user", "k", "", STACK(python, torch, {"f", "", "mine.cpython-312.so"}));
    expect_owner("user", "k", "", STACK(python, {"ffi_call", "", "libffi.so.8"}));
    expect_owner("user", "k", "", STACK(program, {"f", "/mine.cu", "libmine.so"}));
}

static void only_known_code_is_someone_elses(void **state) {
    (void)state;
    static const char *const others[] = {"libcublasLt", "libcudnn", "libcudnn_engines_precompiled",
                                         "libnppif",    "thrust",   "libtorch_cuda_linalg"};
    static const char *const users[] = {"libmine", "libcufft_helper", "libcudnn_ops_test",
                                        "libtorch_python", NULL};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_not_equal(origin_of(others[i]), ORIGIN_USER);
    for (size_t i = 0; i < COUNT_OF(users); i++)
        assert_int_equal(origin_of(users[i]), ORIGIN_USER);
    const struct call launcher = {"launch", "", "__triton_launcher.cpython-312.so"};
    const char *generated = "/cache/ab/cabcdefghijklmnopqrstuvwxyz234567abcdefghijklmnopqrs.py";
    expect_owner("inductor from ", "triton_red_fused_sum_0", generated, STACK(launcher));
    expect_owner("user", "triton_red_fused_sum_0", "/src/copy.py", STACK(launcher));
    expect_owner("user", "triton_add", generated, STACK(launcher));
    expect_owner("user", "triton_per_token_quant", generated, STACK(launcher));
    expect_owner("inductor from ", "triton_poi__3", generated, STACK(launcher));
}

/* The checks of tensors' bounds ask about the kernel as a whole. */
static void the_files_of_a_kernel_tell_whether_inductor_wrote_it(void **state) {
    (void)state;
    const char *const files[] = {"/src/matmul.py",
                                 "/cache/cabcdefghijklmnopqrstuvwxyz234567abcdefghijklmnopqrs.py"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct locations locations;
        locations_init(&locations);
        struct kernel kernel = {.name = "triton_mm"};
        uint32_t sum = push(&locations, 0, "", "/env/triton/language/standard.py", 9, "");
        PUSH(kernel.sites) = (struct site){sum};
        PUSH(kernel.sites) = (struct site){push(&locations, 0, "", files[i], 9, "")};
        struct launch launch = {.kernel = &kernel};
        assert_int_equal(origin_at(&locations, &launch, 0), i ? ORIGIN_COMPILER : ORIGIN_USER);
        assert_int_equal(origin_at(&locations, &launch, sum), i ? ORIGIN_COMPILER : ORIGIN_USER);
        RELEASE(kernel.sites);
        locations_release(&locations);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(system_headers_are_known_by_their_paths),
        cmocka_unit_test(the_user_frame_is_past_headers_and_stubs),
        cmocka_unit_test(fingerprints_follow_the_line),
        cmocka_unit_test(calls_after_any_fault_follow_from_the_first),
        cmocka_unit_test(probing_is_no_hazard),
        cmocka_unit_test(only_known_code_is_someone_elses),
        cmocka_unit_test(the_files_of_a_kernel_tell_whether_inductor_wrote_it),
        cmocka_unit_test(libraries_are_told_from_the_users_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
