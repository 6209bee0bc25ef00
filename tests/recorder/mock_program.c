#include "tests/recorder/mock_program.h"

#include "recorder/code/images/forms.h"
#include "recorder/code/rewrite/rewrite.h"
#include "recorder/intercept/api_calls.h"
#include "recorder/transport/in_flight.h"
#include "support/system.h"
#include "support/text.h"
#include "tests/support/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct module_files module_files;
static _Atomic uint64_t last_grid = 100;
static CUgraphExec instance = (CUgraphExec)&last_grid;

static void report(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data) {
    if (mock.callback)
        mock.callback(NULL, domain, id, data);
}

/* Only a call with an id below MAX_CALLS can take the recorder's short path. */
static Sanitizer_CallbackId id_of_call(const char *name) {
    return XXH32(name, strlen(name), 0) % MAX_CALLS;
}

void report_call(const char *name, void *parameters, Sanitizer_ApiCallbackSite site) {
    CUresult result = mock.has_faulted    ? CUDA_ERROR_ILLEGAL_ADDRESS
                      : mock.lacks_memory ? CUDA_ERROR_OUT_OF_MEMORY
                                          : CUDA_SUCCESS;
    report(strstr(name, "cuda") ? SANITIZER_CB_DOMAIN_RUNTIME_API : SANITIZER_CB_DOMAIN_DRIVER_API,
           id_of_call(name),
           &(Sanitizer_CallbackData){site, name, parameters, &result, NULL, MOCK_CONTEXT});
}

void call(const char *name, void *parameters) {
    report_call(name, parameters, SANITIZER_API_ENTER);
    report_call(name, parameters, SANITIZER_API_EXIT);
}

void create_context(CUcontext handle) {
    report(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED,
           &(Sanitizer_ResourceContextData){handle});
}

void destroy_context(void) {
    report(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
           &(Sanitizer_ResourceContextData){MOCK_CONTEXT});
    mock_free_context();
}

void load_module(void) {
    char *image = read_file(module_files.image, NULL);
    char *original = read_file(module_files.cubin, NULL);
    char *units[4] = {0};
    for (size_t i = 0; module_files.units[i]; i++)
        units[i] = read_file(module_files.units[i], NULL);
    struct {
        uint32_t magic, version;
        void *fatbin, *units;
    } wrapper = {0x466243b1, 2, image, (void *)units};
    void *given = *units ? (void *)&wrapper : image;
    void *parameters[] = {NULL, given};
    report_call("cuModuleLoadData", parameters, SANITIZER_API_ENTER);
    *mock.modules = (struct mock_module){parameters[1] != given};
    const char *cubin = mock.modules->is_rewritten ? parameters[1] : original;
    report(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED,
           &(Sanitizer_ResourceModuleData){MOCK_CONTEXT, MOCK_MODULE,
                                           elf_image_size(cubin, SIZE_MAX), cubin});
    report_call("cuModuleLoadData", parameters, SANITIZER_API_EXIT);
    free(image);
    free(original);
    for (size_t i = 0; units[i]; i++)
        free(units[i]);
}

void unload_module(void) {
    report(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
           &(Sanitizer_ResourceModuleData){MOCK_CONTEXT, MOCK_MODULE});
}

/* As a warp does, it waits for room. The first word comes last, so all lines arrive at once. */
void publish(const uint64_t *words, size_t count) {
    struct device_ring *ring = &mock.state->ring;
    uint64_t start = __atomic_fetch_add(&ring->reserved, count, __ATOMIC_RELAXED);
    while (start + count > __atomic_load_n(ring->drained, __ATOMIC_ACQUIRE) + ring->capacity)
        sleep_microseconds(100);
    for (size_t i = count; i-- > 0;)
        __atomic_store_n(&ring->words[(start + i) & (ring->capacity - 1)],
                         words[i] | ring_lap_bit(start + i, ring->capacity), __ATOMIC_RELEASE);
}

/* The one warp of each block in the sample only exits. */
static void send_packets(uint64_t name, bool is_rewritten) {
    for (uint64_t block = 0; block < MOCK_BLOCKS; block++) {
        uint64_t words[RING_ALIGN_WORDS] = {
            name | rt_pack(is_rewritten ? 3 : 4, RT_PACKET_WORDS) | rt_pack(1, RT_PACKET_LAST),
            block,
            is_rewritten
                ? UINT32_MAX
                : rt_pack(RT_TOKEN_EVENT, RT_TOKEN_TYPE) | rt_pack(RT_EVENT_EXIT, RT_EVENT_KIND),
            UINT32_MAX};
        if (rt_is_sampled(block, mock.state->block_step))
            publish(words, RING_ALIGN_WORDS);
    }
}

static void print_bound_variables(const struct mock_module *module) {
    for (const struct mock_variable *variable = module->variables; *variable->name; variable++) {
        const char *name = variable->name + strlen(BINDING_PREFIX);
        if (starts_with(variable->name, BINDING_PREFIX) &&
            variable->value == (uintptr_t)&mock_variable(mock.modules, name)->value)
            printf("@%s", name);
    }
}

static void run(const Sanitizer_LaunchData *launch) {
    const struct mock_function *function = (const void *)launch->function;
    struct mock_module *module = function->module;
    const char *unwanted = getenv("UNWANTED");
    bool sends = module->is_rewritten
                     ? mock_variable(module, STATE_VARIABLE)->value &&
                           !strstr(function->name, CLONE_PREFIX) &&
                           !(unwanted && strcmp(unwanted, function->name) == 0)
                     : module->is_patched && rt_unpack(mock_launch.callback_word, CALLBACK_GENUINE);
    printf("%s%s%s%.0d", module == mock.modules ? "" : "2:", function->name,
           sends                ? "+"
           : module->is_patched ? "-"
                                : "",
           function->attributes[SHARED_BYTES]);
    print_bound_variables(module);
    putchar('\n');
    uint32_t serial = (uint32_t)rt_unpack(mock_launch.callback_word, CALLBACK_SERIAL);
    if (sends && !mock.is_busy && !mock.lacks_memory)
        send_packets(module->is_rewritten ? inline_launch_tag(launch->gridId) |
                                                rt_pack(RT_PACKET_LOG, RING_PACKET_KIND)
                                          : binary_launch_tag(serial, launch->gridId),
                     module->is_rewritten);
}

static Sanitizer_LaunchData launch_of(CUfunction function, uint64_t grid) {
    return (Sanitizer_LaunchData){MOCK_CONTEXT,
                                  .module = (CUmodule)((struct mock_function *)function)->module,
                                  function,
                                  ((struct mock_function *)function)->name,
                                  MOCK_BLOCKS,
                                  1,
                                  1,
                                  RT_WARP_LANES,
                                  1,
                                  1,
                                  .gridId = grid};
}

void launch(const char *name) {
    CUlaunchAttribute cooperative = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                     .value.cooperative = *name == '&'};
    CUlaunchConfig config = {MOCK_BLOCKS, 1, 1, RT_WARP_LANES, 1, 1, .attrs = &cooperative, 1};
    void *parameters[] = {&config, mock_function(name + (*name == '&')), mock_arguments, NULL};
    report_call("cudaLaunchKernel", NULL, SANITIZER_API_ENTER);
    call("cuKernelGetFunction", NULL);
    report_call("cuLaunchKernelEx", parameters, SANITIZER_API_ENTER);
    Sanitizer_LaunchData data = launch_of(parameters[1], ++last_grid);
    mock_launch = (struct mock_launch){true};
    if (!mock.is_capturing) {
        report(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, &data);
        run(&data);
    }
    mock_launch.has_begun = false;
    report_call("cuLaunchKernelEx", parameters, SANITIZER_API_EXIT);
    report_call("cudaLaunchKernel", NULL, SANITIZER_API_EXIT);
}

void instantiate_graph(void) {
    report_call("cuGraphInstantiateWithFlags", NULL, SANITIZER_API_ENTER);
    report(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED,
           &(Sanitizer_GraphExecData){.graph = (CUgraph)&module_files, .graphExec = instance});
    report_call("cuGraphInstantiateWithFlags", NULL, SANITIZER_API_EXIT);
}

void update_graph(void) {
    memset((void *)mock.stand_ins, 0, sizeof mock.stand_ins);
    call("cuGraphExecUpdate_v2", (void *[]){instance, &module_files, NULL});
}

void destroy_graph(void) {
    report(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_DESTROYING,
           &(Sanitizer_GraphExecData){.graphExec = instance});
}

void launch_graph(const char *names) {
    Sanitizer_GraphNodeLaunchData nodes[8];
    void *parameters[] = {instance, NULL};
    report_call("cudaGraphLaunch", NULL, SANITIZER_API_ENTER);
    report_call("cuGraphLaunch", (void *)parameters, SANITIZER_API_ENTER);
    mock_launch = (struct mock_launch){true};
    report(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN,
           &(Sanitizer_GraphLaunchData){MOCK_CONTEXT, .graphExec = instance});
    for (size_t i = 0; names[i]; i++) {
        nodes[i] = (Sanitizer_GraphNodeLaunchData){
            instance, .node = mock_node(i), CU_GRAPH_NODE_TYPE_KERNEL,
            .launchData = launch_of(mock.stand_ins[i] ? mock.stand_ins[i]
                                                      : mock_function((char[]){names[i], '\0'}),
                                    i)};
        report(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, &nodes[i]);
    }
    for (size_t i = 0; names[i]; i++)
        run(&nodes[i].launchData);
    mock_launch.has_begun = false;
    report_call("cuGraphLaunch", (void *)parameters, SANITIZER_API_EXIT);
    report_call("cudaGraphLaunch", NULL, SANITIZER_API_EXIT);
}
